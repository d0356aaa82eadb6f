"""One update on whole vectors, proximal or not: what the kernels do element by element."""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.objectives.base import L1Split, Objective
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.penalties import select_l1_sign


class ProximalStep(NamedTuple):
    """How a proximal step chose the L1 penalty's derivative, `signs` · `l1_strengths`."""

    l1_strengths: FloatArray  # The batch's share; 0 for a bias.
    if_positive: FloatArray  # The new parameters if each sign is +1.
    if_negative: FloatArray
    signs: FloatArray  # 0 where a parameter stops at zero.


class Step(NamedTuple):
    state: OptimizerState  # After the step.
    proximal: ProximalStep | None = None


def split_objective(objective: Objective, config: TrainingConfig) -> L1Split:
    """Return the part of `objective` whose gradient a step uses, and the part left to its prox."""
    split = objective.split_l1_penalty() if config.is_proximal else None
    return split or L1Split(objective, np.empty(0), is_shared=False)


@np.errstate(all="ignore")
def compute_step(
    config: TrainingConfig,
    state: OptimizerState,
    gradient: FloatArray,
    rate: float,
    step: int,
    l1_strengths: FloatArray,
) -> Step:
    """Return step number `step` from `state`, as the kernels take it.

    `l1_strengths` is the batch's share of the penalty that `gradient` leaves out; empty if none.
    """
    rule, constants = OPTIMIZERS[config.optimizer].rule, config.rule_parameters

    def apply_gradient(gradient: FloatArray) -> OptimizerState:
        direction, *moments = rule(gradient, state.velocity, state.squares, float(step), constants)
        return OptimizerState(state.parameters - rate * direction, *map(np.asarray, moments))

    if not len(l1_strengths):
        return Step(apply_gradient(gradient))
    candidates = (
        apply_gradient(gradient + l1_strengths).parameters,
        apply_gradient(gradient - l1_strengths).parameters,
    )
    signs = np.where(l1_strengths > 0, select_l1_sign(*candidates), 1.0)
    parameters, velocity, squares = apply_gradient(gradient + signs * l1_strengths)
    stopped = OptimizerState(parameters * np.abs(signs), velocity * np.abs(signs), squares)
    return Step(stopped, ProximalStep(l1_strengths, *candidates, signs))
