"""The squared loss, with the factor ½."""

from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import Loss
from descentlab.core.i18n import N_


def squared_loss(output: Real, target: Real) -> Real:
    return (target - output) ** 2 / 2


def squared_derivative(output: Real, target: Real) -> Real:
    return output - target


def squared_second_derivative(output: Real, target: Real) -> Real:
    return 0 * output + 1.0


LOSS = Loss(
    "squared",
    N_("Squared"),
    sort_order=0,
    value=squared_loss,
    derivative=squared_derivative,
    second_derivative=squared_second_derivative,
    formula="E = (y − f)² / 2",
    derivative_formula="e = f − y",
    tasks=(Task.BINARY, Task.REGRESSION),
    is_quadratic=True,
)
