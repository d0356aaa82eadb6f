"""The backtracking line search. It uses only the `Objective` interface, so it suits any kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.step import compute_step

MIN_RATE_RATIO = (
    1e-30  # Of the first trial's rate. Below it, the search gives up and takes no step.
)
LOSS_RESOLUTION = 1e-10  # Relative. A smaller difference of two losses has too few correct digits.


class Trial(NamedTuple):
    rate: float
    loss: float
    decrease: float  # From the loss before the step.
    required_decrease: float

    @property
    def is_accepted(self) -> bool:
        return self.decrease >= self.required_decrease


def compute_decrease(
    loss: float,
    new_loss: float,
    weights: FloatArray,
    new_weights: FloatArray,
    compute_gradient: Callable[[FloatArray], FloatArray],
) -> float:
    """loss − new_loss or, where rounding would dominate that, the trapezoid rule's estimate."""
    if not abs(loss - new_loss) < LOSS_RESOLUTION * abs(loss):
        return loss - new_loss
    gradient = (compute_gradient(weights) + compute_gradient(new_weights)) / 2
    return float(gradient @ (weights - new_weights))


@dataclass(frozen=True, eq=False)
class LineSearch:
    """Armijo's rule for full-batch step number `step`, from `state`."""

    objective: Objective
    config: TrainingConfig
    state: OptimizerState
    step: int
    rule_gradient: FloatArray  # What the update rule receives: H⁻¹g for Newton's method.
    l1_strengths: FloatArray  # Empty unless the step is proximal.

    def iterate_trials(self, initial_rate: float) -> Iterator[Trial]:
        """Yield trials at decreasing rates from `initial_rate`, up to the first accepted one."""
        objective, config, weights = self.objective, self.config, self.state.parameters
        loss, gradient, rate = objective.compute_loss(weights), self.rule_gradient, initial_rate
        if OPTIMIZERS[config.optimizer].uses_hessian:
            gradient = objective.compute_gradient(weights)
        while rate > MIN_RATE_RATIO * initial_rate:
            new_weights = compute_step(
                config, self.state, self.rule_gradient, rate, self.step, self.l1_strengths
            ).state.parameters
            predicted_decrease = gradient @ (weights - new_weights)
            if len(self.l1_strengths):
                predicted_decrease += self.l1_strengths @ (np.abs(weights) - np.abs(new_weights))
            new_loss = objective.compute_loss(new_weights)
            trial = Trial(
                rate,
                new_loss,
                compute_decrease(loss, new_loss, weights, new_weights, objective.compute_gradient),
                config.sufficient_decrease * abs(float(predicted_decrease)),
            )
            yield trial
            if trial.is_accepted:
                return
            rate *= config.backtracking_factor

    def find_rate(self, initial_rate: float) -> float:
        """Return the accepted rate, or 0 if none lowers the loss enough."""
        return next(
            (each.rate for each in self.iterate_trials(initial_rate) if each.is_accepted), 0.0
        )
