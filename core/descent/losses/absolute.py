"""The absolute loss, whose minimizer follows the median."""

import numpy as np

from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import Loss
from descentlab.core.descent.losses.ramp import ramp_second_derivative
from descentlab.core.i18n import N_


def absolute_loss(output: Real, target: Real) -> Real:
    return np.abs(output - target)


def absolute_derivative(output: Real, target: Real) -> Real:
    """Zero at the kink, as in PyTorch."""
    return np.sign(output - target)


LOSS = Loss(
    "absolute",
    N_("Absolute"),
    sort_order=5,
    value=absolute_loss,
    derivative=absolute_derivative,
    second_derivative=ramp_second_derivative,
    formula="E = |f − y|",
    derivative_formula="e = sign(f − y)",
    tasks=(Task.REGRESSION,),
    has_residual_kink=True,
    has_linear_tails=True,
)
