"""The given numbers of one exercise, and the answers of a correct and of each faulty program."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.check.faults import FAULTS
from descentlab.core.descent.check.implementation import Implementation, RunStates
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.descent.exercises.questions import Question
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.penalties import penalty_value
from descentlab.core.descent.preprocessing.problem import Problem


@dataclass(frozen=True, eq=False)
class Instance:
    """Every number in it is printed in full, so the printed question determines the answer."""

    question: Question
    problem: Problem
    program: Implementation  # The correct one.
    state: OptimizerState
    samples: IntArray | None = None  # The step's batch; None for all rows.
    step: int = 1  # The number of the step to take.

    @property
    def epoch(self) -> int:
        return (self.step - 1) // self.program.steps_per_epoch

    def compute_values(self, program: Implementation | None = None) -> FloatArray:
        """Return what `program` answers: a vector, or one number in shape (1,)."""
        program, weights = program or self.program, self.state.parameters
        match self.question:
            case Question.WEIGHTS:
                return np.asarray(self.take_step(program)[0].parameters[0])
            case Question.GRADIENT:
                return np.asarray(self.take_step(program)[0].gradient[0])
            case Question.LOSS:
                return np.array([_compute_loss(program, weights)])
            case Question.RATE:
                return np.array([_compute_stable_rate(program)])

    def take_step(self, program: Implementation) -> tuple[RunStates, float]:
        """Return the state after the step, as a single run, and the step's rate."""
        arrays = (*self.state, np.zeros_like(self.state.parameters))
        samples = None if self.samples is None else self.samples[None]
        return program.take_step(RunStates(*(each[None] for each in arrays)), samples, self.step)

    def iterate_faulty_values(self) -> Iterator[tuple[str, FloatArray]]:
        """Yield the code and the answer of each fault replay that suits the question."""
        for code, create_programs in FAULTS.items():
            for program in create_programs(self.program, self.problem):
                if self._is_relevant(code, program):
                    yield code, self.compute_values(program)

    def _is_relevant(self, code: str, program: Implementation) -> bool:
        loss = program.risk.loss if program.risk else None
        if code == "labels_zero_one" and loss and loss.link:
            return False  # This loss is printed with the labels 0 and 1.
        if self.question is not Question.WEIGHTS and program.update_groups:
            return False
        if self.question is Question.RATE:
            return program.compute_errors is None
        if self.question is Question.LOSS and program.gradient_scale != 1:
            # As losses, these are the log-likelihood and the square without the ½.
            return bool(loss and (loss.link if program.gradient_scale < 0 else loss.is_quadratic))
        return True


def create_gradient_config(config: TrainingConfig) -> TrainingConfig:
    """Return `config` with a step that only evaluates the whole gradient."""
    return replace(
        config,
        optimizer="plain",
        optimizer_parameters=(),
        learning_rate=LEARNING_RATE_BOUNDS[0],
        rate_changes=(),
        schedule="constant",
        line_search=False,
        is_proximal=False,
    )


def _compute_loss(program: Implementation, weights: FloatArray) -> float:
    if (risk := program.risk) is None:
        return program.objective.compute_loss(weights)
    losses = risk.loss.compute_values(risk.compute_outputs(weights, risk.data), risk.data.targets)
    if program.row_weights is not None:
        losses = losses * program.row_weights
    is_mean = risk.is_mean if program.divisor is None else program.divisor != "none"
    penalized = weights[risk.model.layout.penalty_mask | program.penalizes_bias]
    penalty = np.sum(penalty_value(penalized, risk.penalty.l1, risk.penalty.l2))
    return float(program.gradient_scale * (losses.mean() if is_mean else losses.sum()) + penalty)


def _compute_stable_rate(program: Implementation) -> float:
    """Return 2/λmax of the Jacobian of `program`'s affine gradient, or NaN if no rate is stable."""
    count = program.objective.parameter_count
    points = np.vstack([np.zeros(count), np.eye(count)])
    gradients = program.take_step(RunStates.create(points), None, 1)[0].gradient
    eigenvalues = np.linalg.eigvals(gradients[1:] - gradients[0]).real
    largest = float(eigenvalues.max())
    return 2 / largest if largest > 0 and eigenvalues.min() > -1e-9 * largest else np.nan
