"""The perceptron criterion."""

import numpy as np

from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import Loss
from descentlab.core.descent.losses.ramp import create_ramp_grid, ramp_second_derivative
from descentlab.core.i18n import N_


def perceptron_loss(output: Real, target: Real) -> Real:
    return np.maximum(-target * output, 0.0)


def perceptron_derivative(output: Real, target: Real) -> Real:
    """A sample on the boundary counts as misclassified, or zero weights would never move."""
    return -target * (target * output <= 0)


LOSS = Loss(
    "perceptron",
    N_("Perceptron"),
    sort_order=3,
    value=perceptron_loss,
    derivative=perceptron_derivative,
    second_derivative=ramp_second_derivative,
    formula="E = max(0, −y·f)",
    derivative_formula="e = −y·[y·f ≤ 0]",
    kink=0.0,
    fast_grid=create_ramp_grid(0.0),
)
