"""Support for functions that are written once and run on floats, on arrays and compiled."""

import math

import numpy as np
from numpy.typing import NDArray

type Real = float | NDArray[np.floating]


def exp(x: Real) -> Real:
    """Return eˣ. A float uses the C library, as compiled code does: NumPy's last digit differs."""
    if isinstance(x, float):
        return math.inf if x > 709.78 else math.exp(x)
    return np.exp(x)
