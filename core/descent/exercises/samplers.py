"""Draws problems that resemble a run's, and are small and round enough for hand calculation."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from numpy.random import Generator

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Dataset, Feature, Task
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.exercises.questions import Question
from descentlab.core.descent.formulas.formula import parse_formula
from descentlab.core.descent.formulas.notation import format_text
from descentlab.core.descent.objectives.formula_function import FormulaFunction
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.problem import (
    DataProblem,
    FunctionProblem,
    Problem,
    build_problem,
)

_MAX_INPUTS, _MAX_CLASSES, _MAX_LAYERS, _MAX_UNITS, _MAX_BATCH_SIZE = 2, 3, 2, 2, 2
_MAX_MAGNITUDE, _MIN_DEVIATION = 10.0, 0.2  # Of a column that keeps its units.
_MAX_WEIGHT = 3.0
_TYPICAL_STRENGTH = 0.5


class Adaptation(StrEnum):
    """A difference between a run and its exercises, beyond fewer rows and rounding."""

    SYNTHETIC_ROWS = auto()
    SMALLER_MODEL = auto()
    STANDARDIZED = auto()
    NO_RANDOMNESS = auto()


@dataclass(frozen=True, eq=False)
class SourceRun:
    problem: Problem
    config: TrainingConfig
    weights: FloatArray  # The variants' weights are drawn around these.
    is_private: bool = False  # If so, no row of `problem` may appear in an exercise.


def round_significant(value: float, digit_count: int) -> float:
    return float(f"{value:.{digit_count}g}")


def interpolate_geometric(start: float, end: float, fraction: float) -> float:
    return float(start ** (1 - fraction) * end**fraction)


class Sampler(ABC):
    """`relaxation` goes from 0, nearest to the source, to 1, where a variant is easiest to find."""

    def __init__(self, source: SourceRun, question: Question) -> None:
        self.source, self.question = source, question
        self.adaptations: set[Adaptation] = set()
        config = source.config
        if config.gradient_noise or (config.is_network and config.dropout):
            self.adaptations.add(Adaptation.NO_RANDOMNESS)
        self.config = replace(
            config,
            initial_weights=(),
            epochs=max(config.epochs, 2),  # A scheduled step is in a later epoch than the first.
            dropout=0.0,
            gradient_noise=0.0,
            line_search=config.uses_line_search,
            huber_delta=round_significant(config.huber_delta, 2),
            optimizer_parameters=tuple(
                round_significant(value, 6) for value in config.optimizer_parameters
            ),
        )
        self.weight_scale: FloatArray | float = 1.0  # Of a step that is long but not extreme.
        self.rate_factor: float | None = 1.0  # For the source's rate; None if that does not suit.

    @abstractmethod
    def draw_problem(
        self, generator: Generator, relaxation: float
    ) -> tuple[Problem, TrainingConfig, FloatArray]:
        """Return a problem, its settings and the current weights."""


class FunctionSampler(Sampler):
    """Varies the point. The stable rate does not depend on that, so there it varies a factor."""

    def __init__(self, source: SourceRun, question: Question, function: FormulaFunction) -> None:
        super().__init__(source, question)
        self._function, self.config = function, replace(self.config, mode="batch")
        self.weight_scale = np.ptp(function.default_box, axis=0) / 4

    def draw_problem(
        self, generator: Generator, relaxation: float
    ) -> tuple[Problem, TrainingConfig, FloatArray]:
        function, extra_decimals = self._function, int(2 * relaxation)
        if self.question is Question.RATE:
            factor = round(generator.uniform(1.1, 9.9), 1 + extra_decimals)
            text = f"{factor}*({format_text(function.formula.expression)})"
            function = FormulaFunction.from_formula(parse_formula(text))
        center = self.source.weights
        if generator.random() < relaxation:
            center = self._function.initialize_parameters()
        point = generator.normal(center, self.weight_scale * 10 ** -generator.uniform(0, 0.6))
        decimals = 1 + extra_decimals - round(np.log10(np.min(self.weight_scale)))
        problem = FunctionProblem(self.source.problem.config, function)
        return problem, self.config, point.round(decimals)


class DataSampler(Sampler):
    def __init__(self, source: SourceRun, question: Question, problem: DataProblem) -> None:
        super().__init__(source, question)
        config, self._task = self.config, problem.task
        is_step = question is Question.WEIGHTS
        is_newton = is_step and OPTIMIZERS[config.optimizer].uses_hessian
        self._class_count = min(len(problem.dataset.class_names), _MAX_CLASSES)
        self._row_count = 4 if is_newton else 2 if config.is_network else 3
        mode = config.mode if is_step else "batch"
        if mode == "minibatch":
            self._row_count = max(self._row_count, _MAX_BATCH_SIZE + 1)
        self.config = replace(
            config,
            mode=mode,
            batch_size=min(config.batch_size, _MAX_BATCH_SIZE),
            hidden_sizes=tuple(min(size, _MAX_UNITS) for size in config.hidden_sizes[:_MAX_LAYERS]),
        )
        # One input gives a 2 × 2 Hessian, whose eigenvalues have a closed form.
        input_count = 1 if question is Question.RATE else _MAX_INPUTS
        is_single_unit = not config.is_network and problem.output_count == 1
        is_expanded = is_single_unit and not is_newton and question is not Question.RATE
        powers = problem.expansion.powers if is_expanded else ()
        self._preprocessing = PreprocessingConfig(
            standardize=False,
            expansion="chosen",
            has_squares=any(power[0] == 2 for power in powers),
            has_product=(1, 1) in powers,
        )
        inputs = problem.inputs[problem.train_indices, :input_count]
        self._inputs = self._rescale_columns(inputs, is_centered=is_newton or bool(powers))
        self._targets = problem.dataset.y[problem.train_indices].astype(float)
        if not self._class_count:
            self._targets = self._rescale_columns(self._targets[:, None], is_centered=False)[:, 0]
        if source.is_private:
            self.adaptations.add(Adaptation.SYNTHETIC_ROWS)
        self._adapt_weights_and_rate(len(problem.train))

    def _rescale_columns(self, columns: FloatArray, is_centered: bool) -> FloatArray:
        """Standardize each column that one decimal does not suit."""
        means, deviations = columns.mean(axis=0), columns.std(axis=0)
        is_rescaled = (np.hypot(means, deviations) > _MAX_MAGNITUDE) | (deviations < _MIN_DEVIATION)
        if is_centered:
            is_rescaled |= (np.abs(means) > deviations) | (deviations > 2)
        if is_rescaled.any():
            self.adaptations.add(Adaptation.STANDARDIZED)
        standardized = (columns - means) / np.where(deviations > 0, deviations, 1.0)
        return np.where(is_rescaled, standardized, columns)

    def _adapt_weights_and_rate(self, source_row_count: int) -> None:
        source, config = self.source, self.config
        problem = self._create_problem(np.random.default_rng(0), 1.0)
        count = problem.create_objective(config).parameter_count
        if count != len(source.weights):
            self.adaptations.add(Adaptation.SMALLER_MODEL)
        self._center = np.zeros(count)
        # Private data's weights are not used either: after one SGD step, they are a scaled row.
        if self.adaptations <= {Adaptation.NO_RANDOMNESS}:
            self._center = source.weights / max(1, np.abs(source.weights).max() / _MAX_WEIGHT)
        if OPTIMIZERS[config.optimizer].usual_rate:
            return
        if Adaptation.STANDARDIZED in self.adaptations:
            self.rate_factor = None
        elif not config.is_mean:  # A sum over fewer rows needs a larger rate for a similar step.
            batch_size = config.get_batch_size(self._row_count)
            self.rate_factor = source.config.get_batch_size(source_row_count) / batch_size

    def draw_problem(
        self, generator: Generator, relaxation: float
    ) -> tuple[Problem, TrainingConfig, FloatArray]:
        problem = self._create_problem(generator, relaxation)
        strength = interpolate_geometric(
            self.config.penalty_strength, _TYPICAL_STRENGTH, relaxation
        )
        config = replace(self.config, penalty_strength=round_significant(strength, 2))
        weights = generator.normal((1 - relaxation) * self._center, 0.6).round(1)
        return problem, config, np.where(weights == 0, 0.1, weights)  # Zero hides its input.

    def _create_problem(self, generator: Generator, relaxation: float) -> DataProblem:
        is_synthetic = self.source.is_private
        inputs, targets = (self._draw_synthetic if is_synthetic else self._draw_rows)(generator)
        if relaxation == 1:  # The source may have too few distinct rows.
            inputs = generator.normal(inputs, 0.3)
        dataset = Dataset(
            "",
            inputs.round(1),
            tuple(Feature(f"x{index}") for index in range(inputs.shape[1])),
            targets.astype(np.int64) if self._class_count else targets.round(1),
            tuple(map(str, range(self._class_count))),
        )
        return build_problem(dataset, self._preprocessing)

    def _draw_labels(self, generator: Generator) -> IntArray:
        """Return as many distinct classes as there are rows for."""
        labels = np.resize(generator.permutation(self._class_count), self._row_count)
        return generator.permutation(labels)

    def _draw_rows(self, generator: Generator) -> tuple[FloatArray, FloatArray]:
        rows = generator.integers(len(self._targets), size=self._row_count)
        if self._task is not Task.REGRESSION:
            for index, label in enumerate(self._draw_labels(generator)):
                if len(members := np.flatnonzero(self._targets == label)):
                    rows[index] = generator.choice(members)
        targets = self._targets[rows]
        return self._inputs[rows], targets % self._class_count if self._class_count else targets

    def _draw_synthetic(self, generator: Generator) -> tuple[FloatArray, FloatArray]:
        """Use only each column's mean and standard deviation, rounded to whole numbers."""
        columns = np.column_stack([self._inputs, self._targets])
        means, deviations = columns.mean(axis=0).round(), np.maximum(columns.std(axis=0).round(), 1)
        rows = generator.normal(means, deviations, (self._row_count, len(means)))
        if self._class_count:
            rows[:, -1] = self._draw_labels(generator)
        return rows[:, :-1], rows[:, -1]


def create_sampler(source: SourceRun, question: Question) -> Sampler:
    if isinstance(source.problem, DataProblem):
        return DataSampler(source, question, source.problem)
    function = source.problem.create_objective(source.config)
    assert isinstance(function, FormulaFunction)
    return FunctionSampler(source, question, function)
