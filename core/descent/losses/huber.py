"""The Huber loss: squared for residuals up to δ, and linear beyond."""

import numpy as np

from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import Loss, ParametricFunction
from descentlab.core.i18n import N_

DEFAULT_DELTA = 1.0


def huber_loss(output: Real, target: Real, delta: float) -> Real:
    distance = np.abs(output - target)
    clipped = np.minimum(distance, delta)
    return clipped * (distance - clipped / 2)


def huber_derivative(output: Real, target: Real, delta: float) -> Real:
    return np.minimum(np.maximum(output - target, -delta), delta)


def huber_second_derivative(output: Real, target: Real, delta: float) -> Real:
    return 1.0 * (np.abs(output - target) <= delta)


LOSS = Loss(
    "huber",
    N_("Huber"),
    sort_order=6,
    value=ParametricFunction(huber_loss, DEFAULT_DELTA),
    derivative=ParametricFunction(huber_derivative, DEFAULT_DELTA),
    second_derivative=ParametricFunction(huber_second_derivative, DEFAULT_DELTA),
    formula="E = e·(f − y − e/2), clip(z) = min(max(z, −1), 1)",
    derivative_formula="e = δ·clip((f − y) / δ)",
    tasks=(Task.REGRESSION,),
    has_linear_tails=True,
)
