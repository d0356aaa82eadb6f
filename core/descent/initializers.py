"""A network's starting weights: normal draws with mean 0, and zero biases."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.i18n import N_

_ZIGGURAT_TAIL = 3.6541528853610088


class Initializer(NamedTuple):
    title: str
    compute_deviation: Callable[[int, int], float]  # From a layer's input and unit counts.


INITIALIZERS = {
    "xavier": Initializer("Xavier", lambda inputs, units: math.sqrt(2 / (inputs + units))),
    "he": Initializer("He", lambda inputs, units: math.sqrt(2 / inputs)),
    "small": Initializer(N_("Small"), lambda inputs, units: 0.01),
    "zeros": Initializer(N_("Zeros"), lambda inputs, units: 0.0),
}


def draw_layer(
    initializer: Initializer, generator: np.random.Generator, input_count: int, unit_count: int
) -> FloatArray:
    """Return shape (`unit_count`, 1 + `input_count`), with the biases in the first column."""
    draws = generator.standard_normal((unit_count, input_count))
    # NumPy draws the tails with the system's logarithm, whose last digit is not portable.
    draws = np.where(np.abs(draws) > _ZIGGURAT_TAIL, np.rint(draws * 2**40) / 2**40, draws)
    layer = np.zeros((unit_count, 1 + input_count))
    layer[:, 1:] += initializer.compute_deviation(input_count, unit_count) * draws
    return layer
