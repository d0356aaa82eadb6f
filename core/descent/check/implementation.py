"""A descent program as data, so that a fault is a changed field. It steps many runs at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels.update import OptimizerState, solve_in_place
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.penalties import penalty_derivative
from descentlab.core.descent.training.line_search import LineSearch
from descentlab.core.descent.training.step import compute_step

# Of outputs (run_count, batch_size, output_count) and targets (run_count, batch_size).
type ErrorFunction = Callable[[FloatArray, FloatArray], FloatArray]
type SlopeFunction = Callable[[FloatArray, FloatArray], FloatArray]  # Of z and the activation a.


class RunStates(NamedTuple):
    """Each array has shape (run_count, parameter_count)."""

    parameters: FloatArray
    velocity: FloatArray
    squares: FloatArray
    gradient: FloatArray  # That the last step used.

    @classmethod
    def create(cls, parameters: FloatArray) -> RunStates:
        return cls(parameters, *np.zeros((3, *parameters.shape)))

    def select_runs(self, indices: IntArray) -> RunStates:
        return RunStates(*(array[indices] for array in self))


@dataclass(frozen=True, eq=False)
class Implementation:
    """With the defaults, it takes the same steps as the app."""

    objective: Objective
    config: TrainingConfig
    start: FloatArray
    gradient_scale: float = 1.0
    divisor: Literal["none", "batch", "rows"] | None = None  # Of the rows' sum; None as configured.
    row_weights: FloatArray | None = None  # Shape (sample_count,).
    compute_errors: ErrorFunction | None = None  # In place of the loss's derivative.
    compute_slopes: SlopeFunction | None = None  # In place of the activation's derivative.
    transposes_backward: bool = False  # Square layers pass errors back without the transpose.
    updates_before_backward: bool = False  # Errors pass back through the updated layer.
    penalizes_bias: bool = False
    frozen: tuple[int, ...] = ()  # Parameters that never change.
    update_groups: tuple[IntArray, ...] = ()  # Each is updated before the next one's gradient.
    gradient_reset: Literal["step", "epoch", "never"] = "step"
    step_offset: int = 0  # Added to the step number that the update rule receives.
    report_offset: int = 0  # A row holds the weights of this many rows later.
    _rates: dict[tuple[int, int], float] = field(default_factory=dict, init=False)

    @property
    def risk(self) -> EmpiricalRisk | None:
        return self.objective if isinstance(self.objective, EmpiricalRisk) else None

    @property
    def network(self) -> Network | None:
        return self.risk.model if self.risk and isinstance(self.risk.model, Network) else None

    @cached_property
    def batch_size(self) -> int:
        return self.config.get_batch_size(self.objective.sample_count)

    @cached_property
    def steps_per_epoch(self) -> int:
        return -(-self.objective.sample_count // self.batch_size)

    @property
    def step_count(self) -> int:
        return self.config.epochs * self.steps_per_epoch

    def split_layers[T: np.generic](self, vectors: NDArray[T]) -> list[NDArray[T]]:
        """Return each layer of `vectors`, in shape (..., unit_count, 1 + input_count)."""
        layers, begin = [], 0
        for units, width in self.risk.model.layout.shapes if self.risk else ():
            layer = vectors[..., begin : (begin := begin + units * width)]
            layers.append(layer.reshape(*vectors.shape[:-1], units, width))
        return layers

    def take_step(
        self, states: RunStates, samples: IntArray | None, step: int
    ) -> tuple[RunStates, float]:
        """Return the states after step number `step`, and its rate.

        Args:
            states: Before the step.
            samples: Each run's batch, in shape (run_count, batch_size); None for all samples.
            step: Counts from 1.
        """
        if not self.update_groups:
            return self._update_state(states, samples, step)
        for group in self.update_groups:
            updated, rate = self._update_state(states, samples, step)
            states = RunStates(*map(np.ndarray.copy, states))
            for array, source in zip(states, updated, strict=True):
                array[:, group] = source[:, group]
        return states, rate

    def _update_state(
        self, states: RunStates, samples: IntArray | None, step: int
    ) -> tuple[RunStates, float]:
        rate, state = self._get_rate(step), OptimizerState(*states[:3])
        gradient, l1_strengths = self._compute_gradients(states.parameters, samples, rate)
        is_epoch_start = (step - 1) % self.steps_per_epoch == 0
        if self.gradient_reset == "never" or (
            self.gradient_reset == "epoch" and not is_epoch_start
        ):
            gradient = gradient + states.gradient
        if self.frozen:
            gradient[:, self.frozen] = 0.0
        direction = gradient
        if OPTIMIZERS[self.config.optimizer].uses_hessian:
            direction = np.array(
                list(map(self._solve_newton_step, state.parameters, gradient, strict=True))
            )
        if self._uses_line_search:
            arguments = state.select_rows(0), step, direction[0], l1_strengths
            rate = LineSearch(self.objective, self.config, *arguments).find_rate(rate)
        number = step + self.step_offset
        state = compute_step(self.config, state, direction, rate, number, l1_strengths).state
        return RunStates(*state, gradient), rate

    @cached_property
    def _uses_line_search(self) -> bool:
        return self.config.uses_line_search

    def _get_rate(self, step: int) -> float:
        config = self.config
        epoch = 0 if config.schedule == "constant" else (step - 1) // self.steps_per_epoch
        key = epoch, sum(first_step <= step for first_step, _rate in config.rate_changes)
        if key not in self._rates:
            base_rate = float(config.get_base_rates(step))
            self._rates[key] = float(config.compute_learning_rates(epoch, 1, base_rate)[0])
        return self._rates[key]

    def _solve_newton_step(self, parameters: FloatArray, gradient: FloatArray) -> FloatArray:
        hessian, direction = self.objective.compute_hessian(parameters), gradient.copy()
        assert hessian is not None
        solve_in_place(np.vstack([hessian, gradient]), direction)
        return direction

    def _compute_gradients(
        self, parameters: FloatArray, samples: IntArray | None, rate: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the gradients, and the L1 strengths that a proximal step applies apart."""
        risk, l1_strengths = self.risk, np.empty(0)
        if risk is None:
            gradients = np.array([self.objective.compute_gradient(each) for each in parameters])
            return self.gradient_scale * gradients, l1_strengths
        count = risk.sample_count if samples is None else samples.shape[1]
        divisors = {"none": 1, "batch": count, "rows": risk.sample_count}
        scale = (
            self.gradient_scale / divisors[self.divisor or ("batch" if risk.is_mean else "none")]
        )
        gradients = self._backpropagate(risk, parameters, samples, scale, rate)
        if risk.penalty:
            share = 1.0 if risk.is_mean else count / risk.sample_count
            shares = share * (risk.model.layout.penalty_mask | self.penalizes_bias)
            l1, l2 = risk.penalty.l1, risk.penalty.l2
            if self.config.is_proximal and l1:
                l1, l1_strengths = 0.0, l1 * shares
            gradients += np.sign(scale) * shares * penalty_derivative(parameters, l1, l2)
        return gradients, l1_strengths

    def _backpropagate(
        self,
        risk: EmpiricalRisk,
        parameters: FloatArray,
        samples: IntArray | None,
        scale: float,
        rate: float,
    ) -> FloatArray:
        """Unlike `Model.backward`, each run has its own batch, and the fields can break a rule."""
        rows = np.s_[None, :] if samples is None else samples
        layers, network = self.split_layers(parameters), self.network
        inputs, sums = [risk.data.design_matrix[rows][..., 1:]], list[FloatArray]()
        for layer in layers:
            if network and sums:
                inputs.append(np.asarray(network.activation.function(sums[-1])))
            sums.append(inputs[-1] @ layer[..., 1:].mT + layer[:, None, :, 0])
        compute_errors = self.compute_errors or risk.loss.compute_derivatives
        errors = scale * compute_errors(sums[-1], risk.data.targets[rows])
        if self.row_weights is not None:
            errors = errors * self.row_weights[rows][..., None]
        gradients = np.empty_like(parameters)
        for index, gradient in reversed(list(enumerate(self.split_layers(gradients)))):
            gradient[..., 0], gradient[..., 1:] = errors.sum(axis=1), errors.mT @ inputs[index]
            if network and index:
                weights = layers[index][..., 1:]
                if self.updates_before_backward:
                    weights = weights - rate * gradient[..., 1:]
                if self.transposes_backward and weights.shape[1] == weights.shape[2]:
                    weights = weights.mT
                compute_slopes = self.compute_slopes or network.activation.derivative
                errors = (errors @ weights) * compute_slopes(sums[index - 1], inputs[index])
        return gradients
