"""The hinge loss of a support vector machine."""

import numpy as np

from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import Loss
from descentlab.core.descent.losses.ramp import create_ramp_grid, ramp_second_derivative
from descentlab.core.i18n import N_


def hinge_loss(output: Real, target: Real) -> Real:
    return np.maximum(1 - target * output, 0.0)


def hinge_derivative(output: Real, target: Real) -> Real:
    return -target * (target * output < 1)


LOSS = Loss(
    "hinge",
    N_("Hinge"),
    sort_order=2,
    value=hinge_loss,
    derivative=hinge_derivative,
    second_derivative=ramp_second_derivative,
    formula="E = max(0, 1 − y·f)",
    derivative_formula="e = −y·[y·f < 1]",
    kink=1.0,
    fast_grid=create_ramp_grid(1.0),
)
