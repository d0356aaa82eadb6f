"""The update: from a gradient to new parameters. It knows no model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.kernels.dispatch import create_dispatcher, jitable
from descentlab.core.descent.optimizers import OPTIMIZERS, Parameters, Update
from descentlab.core.descent.penalties import select_l1_sign

type RuleArguments = tuple[Real, Real, Real, float, Parameters]
type RuleDispatcher = Callable[[int, RuleArguments], Update]

COMPILED_RULES = list(dict.fromkeys(optimizer.rule for optimizer in OPTIMIZERS.values()))
_dispatch_rule = create_dispatcher(COMPILED_RULES)
jitable(select_l1_sign)


class OptimizerState(NamedTuple):
    """Three arrays of shape (parameter_count,), or (step_count, parameter_count) in a history."""

    parameters: FloatArray
    velocity: FloatArray
    squares: FloatArray

    def select_rows(self, rows: int | slice) -> OptimizerState:
        """Return one state of a history, or a shorter history."""
        return OptimizerState(self.parameters[rows], self.velocity[rows], self.squares[rows])


class UpdateArguments(NamedTuple):
    rule_index: int
    rule_parameters: Parameters
    is_plain_sgd: bool  # Use the objective's fused loop for single-sample steps.
    gradient: FloatArray  # A buffer of shape (parameter_count,).
    hessian: FloatArray  # A buffer for `solve_in_place`; no rows unless the optimizer uses it.
    # For the proximal step: each parameter's L1 strength, which the gradient then leaves out.
    l1_strengths: FloatArray = np.empty(0)
    is_penalty_shared: bool = False  # A batch takes only its fraction of `l1_strengths`.


@jitable
def call_compiled_rule(index: int, arguments: RuleArguments) -> Update:
    return _dispatch_rule(index, arguments)


@jitable
def apply_update(
    call_rule: RuleDispatcher,
    update: UpdateArguments,
    state: OptimizerState,
    learning_rate: float,
    step: float,
) -> None:
    """Change `state` in place by step number `step`, whose gradient is `update.gradient`."""
    parameters, velocity, squares = state
    for j in range(len(parameters)):
        arguments = (update.gradient[j], velocity[j], squares[j], step, update.rule_parameters)
        direction, velocity[j], squares[j] = call_rule(update.rule_index, arguments)
        parameters[j] -= learning_rate * direction


@jitable
def apply_proximal_update(
    call_rule: RuleDispatcher,
    update: UpdateArguments,
    state: OptimizerState,
    learning_rate: float,
    step: float,
    batch_fraction: float,
) -> None:
    """Like `apply_update`, with the L1 penalty's derivative taken at the new parameters.

    A parameter for which neither sign is consistent stops at zero and loses its velocity. For
    the plain rule this is soft thresholding.
    """
    parameters, velocity, squares = state
    index, constants = update.rule_index, update.rule_parameters
    for j in range(len(parameters)):
        gradient, moments = update.gradient[j], (velocity[j], squares[j], step, constants)
        strength = update.l1_strengths[j] * (batch_fraction if update.is_penalty_shared else 1.0)
        sign: Real = 1.0
        if strength > 0:
            sign = select_l1_sign(
                parameters[j]
                - learning_rate * call_rule(index, (gradient + strength, *moments))[0],
                parameters[j]
                - learning_rate * call_rule(index, (gradient - strength, *moments))[0],
            )
        direction, velocity[j], squares[j] = call_rule(
            index, (gradient + sign * strength, *moments)
        )
        parameters[j] -= learning_rate * direction
        if sign == 0:  # A subtraction, so that NaN stays NaN.
            parameters[j] -= parameters[j]
            velocity[j] = 0.0


def solve_in_place(hessian: FloatArray, gradient: FloatArray) -> None:
    """Overwrite `gradient` with H⁻¹g by Gaussian elimination; a zero pivot gives 0.

    `hessian` holds the upper triangle of the symmetric H, and a row for its diagonal. Rows are
    exchanged only once H proves to be indefinite, as at a saddle.
    """
    size, is_pivoting = len(gradient), False
    for j in range(size):
        hessian[size, j] = 1e-9 * abs(hessian[j, j])  # A bound on that element's rounding error.
    for j in range(size):
        for i in range(j + 1, size):
            bound = (abs(hessian[j, j]) + hessian[size, j]) ** 0.5
            bound *= (abs(hessian[i, i]) + hessian[size, i]) ** 0.5
            if not is_pivoting and abs(hessian[j, i]) > 2 * bound:
                is_pivoting = True
                for row in range(j, size):
                    for k in range(j, row):
                        hessian[row, k] = hessian[k, row]
        for i in range(j + 1, size):
            if is_pivoting and abs(hessian[i, j]) > abs(hessian[j, j]):
                gradient[i], gradient[j] = gradient[j], gradient[i]
                for k in range(j, size):
                    hessian[i, k], hessian[j, k] = hessian[j, k], hessian[i, k]
        if -hessian[size, j] <= hessian[j, j] <= 1e-4 * hessian[size, j]:
            hessian[j, j] = 0.0
            continue
        for i in range(j + 1, size):
            factor = (hessian[i, j] if is_pivoting else hessian[j, i]) / hessian[j, j]
            gradient[i] -= factor * gradient[j]
            for k in range(j + 1 if is_pivoting else i, size):
                hessian[i, k] -= factor * hessian[j, k]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            gradient[j] -= hessian[j, k] * gradient[k]
        gradient[j] = gradient[j] / hessian[j, j] if hessian[j, j] != 0 else 0.0


jitable(solve_in_place)  # Not as a decorator, because exported scripts quote the function.
