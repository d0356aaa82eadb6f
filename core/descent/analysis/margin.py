"""The margin of a support vector machine: the band in which −1 ≤ f ≤ 1."""

import math

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.descent.losses.base import Loss

_TOLERANCE = 1e-3  # In y·f; the default of scikit-learn's SVC.


def has_margin(loss: Loss) -> bool:
    return loss.kink == 1


def compute_margin_width(weights: FloatArray) -> float:
    """Return 2/‖w‖, without the bias `weights[0]`. It is infinite for zero weights."""
    norm = math.hypot(*weights[1:])
    return 2 / norm if norm else math.inf


def find_support_vectors(outputs: FloatArray, is_positive: BoolArray) -> BoolArray:
    """Return the mask of the samples with y·f ≤ 1: on the margin, inside it or misclassified."""
    return np.where(is_positive, outputs, -outputs) <= 1 + _TOLERANCE
