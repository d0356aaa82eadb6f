"""The steps of a comparison of classifiers, for the window and the command line.

Each task imports scikit-learn when it runs, so the UI thread never does.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from descentlab.app.runtime import kernel_cache
from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.decision_config import DecisionConfig
from descentlab.core.evaluation.estimators.base import SearchSpace
from descentlab.core.evaluation.fold_results import CrossValidationResult
from descentlab.core.evaluation.inspection_results import (
    DecisionRegion,
    FeatureDistribution,
    PermutationImportance,
    compute_distribution,
)
from descentlab.core.evaluation.learning_results import LearningCurve
from descentlab.core.evaluation.odds_ratios import OddsRatio, compute_odds_ratios
from descentlab.core.evaluation.results import Comparison, ModelResult, TrainTestSplit
from descentlab.core.evaluation.search_grid import SearchGrid
from descentlab.core.evaluation.summary_config import SummaryConfig
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.selection import PreparedData, prepare_dataset
from descentlab.data.table import Table


class TaskKind(Enum):
    SPLIT = auto()
    FIT = auto()
    CROSS_VALIDATION = auto()
    REGION = auto()
    IMPORTANCE = auto()
    ODDS_RATIOS = auto()
    DISTRIBUTIONS = auto()
    PREDICTION = auto()
    TABLE_PREDICTION = auto()
    LEARNING_CURVE = auto()


@dataclass(frozen=True)
class Task[T = object]:
    """Equal tasks have equal results, since `compute` captures only immutable values."""

    kind: TaskKind
    model: str | None
    cache_key: Hashable  # Every other input that the result depends on.
    compute: Callable[[Progress], T] = field(compare=False)
    search_space: SearchSpace | None = field(default=None, compare=False)  # What it tunes.

    def run(self, progress: Progress, in_background: bool = False) -> T:
        """Return the result. `in_background` is for a worker thread beside the UI thread."""
        if in_background and self.kind is TaskKind.SPLIT:
            # One thread imports everything first: two threads in one circular import can deadlock.
            # scikit-learn fails on a pandas that the table reader has partly imported.
            import pandas  # noqa: F401

            from descentlab.core.evaluation import comparison, inspection  # noqa: F401
        if self.search_space and self.search_space.create_path_predictor:
            kernel_cache.load_svm_path(progress, in_child=in_background)
        return self.compute(progress)


@dataclass(frozen=True, eq=False)
class SplitResult:
    prepared: PreparedData
    split: TrainTestSplit
    table: Table  # That `prepared` indexes. It includes the rows of a test table.

    def create_snapshot(
        self, state: ComparisonState, results: Mapping[str, ModelResult]
    ) -> ComparisonSnapshot:
        comparison = Comparison(self.split, state.config, results)
        if state.test_table is None:
            return ComparisonSnapshot(state, self.prepared, comparison)
        stacked = replace(state, table=self.table)
        return ComparisonSnapshot(stacked, self.prepared, comparison, training_table=state.table)


def find_error(outcomes: Iterable[object]) -> Exception | None:
    return next((outcome for outcome in outcomes if isinstance(outcome, Exception)), None)


def create_split_task(state: ComparisonState) -> Task[SplitResult]:
    def compute(progress: Progress) -> SplitResult:
        prepared = prepare_dataset(state.table, state.selection)
        from descentlab.core.evaluation import splits

        progress.check_cancelled()
        if state.test_table is not None:
            from descentlab.app.api.external_test import split_with_test_table

            return SplitResult(*split_with_test_table(state, state.test_table, prepared))
        split = splits.split_dataset(prepared.dataset, state.config.split)
        return SplitResult(prepared, split, state.table)

    cache_key = (state.table, state.selection, state.config.split, state.test_table)
    return Task(TaskKind.SPLIT, None, cache_key, compute)


def create_fit_task(
    model: str, split: TrainTestSplit, config: EvaluationConfig
) -> Task[ModelResult]:
    def compute(progress: Progress) -> ModelResult:
        from descentlab.core.evaluation.comparison import evaluate_model

        return evaluate_model(model, split, config, progress)

    return _create_fitting_task(TaskKind.FIT, model, config, split, compute)


def create_cross_validation_task(
    model: str, split: TrainTestSplit, config: EvaluationConfig
) -> Task[CrossValidationResult]:
    def compute(progress: Progress) -> CrossValidationResult:
        from descentlab.core.evaluation.cross_validation import cross_validate

        return cross_validate(model, split.development, config, progress)

    return _create_fitting_task(TaskKind.CROSS_VALIDATION, model, config, split, compute)


def create_region_task(
    model: str, split: TrainTestSplit, config: EvaluationConfig, pair: tuple[str, str]
) -> Task[DecisionRegion]:
    def compute(progress: Progress) -> DecisionRegion:
        from descentlab.core.evaluation import inspection

        x, y = map([feature.name for feature in split.full.dataset.features].index, pair)
        return inspection.compute_decision_region(model, split, (x, y), config, progress)

    return _create_fitting_task(TaskKind.REGION, model, config, (split, pair), compute)


def create_importance_task(
    result: ModelResult, comparison: Comparison
) -> Task[PermutationImportance]:
    def compute(progress: Progress) -> PermutationImportance:
        from descentlab.core.evaluation.inspection import compute_permutation_importance

        test, seed = comparison.split.test, comparison.config.split.seed
        return compute_permutation_importance(result.fitted, test, seed, progress)

    return Task(TaskKind.IMPORTANCE, result.model, result, compute)


def create_learning_curve_task(result: ModelResult, comparison: Comparison) -> Task[LearningCurve]:
    def compute(progress: Progress) -> LearningCurve:
        from descentlab.core.evaluation.learning_curve import compute_learning_curve

        train, config = comparison.split.train, comparison.config
        return compute_learning_curve(result.fitted, train, config, progress)

    return Task(TaskKind.LEARNING_CURVE, result.model, result, compute)


def create_odds_ratios_task(result: ModelResult) -> Task[list[OddsRatio]]:
    return Task(
        TaskKind.ODDS_RATIOS,
        result.model,
        result,
        lambda _progress: compute_odds_ratios(result.fitted),
    )


def create_distributions_task(split: TrainTestSplit) -> Task[list[FeatureDistribution]]:
    def compute(progress: Progress) -> list[FeatureDistribution]:
        distributions, feature_count = [], len(split.full.dataset.features)
        for index in range(feature_count):
            distributions.append(compute_distribution(split.full, index))
            progress.report(len(distributions) / feature_count)
        return distributions

    return Task(TaskKind.DISTRIBUTIONS, None, split, compute)


def create_prediction_task(
    result: ModelResult, values: tuple[float, ...]
) -> Task[tuple[FloatArray, int]]:
    def compute(progress: Progress) -> tuple[FloatArray, int]:
        scores, predicted = result.fitted.predict(np.array([values]), progress)
        return scores[0], int(predicted[0])

    return Task(TaskKind.PREDICTION, result.model, (result, values), compute)


def _create_fitting_task[T](
    kind: TaskKind,
    model: str,
    config: EvaluationConfig,
    inputs: Hashable,
    compute: Callable[[Progress], T],
) -> Task[T]:
    """Return a task whose key has `inputs`, and only the part of `config` that affects `model`."""
    space = config.get_estimator(model).search_space
    edited = config.get_edited_values(model)
    uses_decision = kind is not TaskKind.REGION and not config.get_estimator(model).is_baseline
    relevant = replace(
        config,
        grid=config.grid if space else SearchGrid(),
        models=(),
        model_values=(),
        decision=config.decision.reset_unused() if uses_decision else DecisionConfig(),
        summary=SummaryConfig(),
    )
    return Task(kind, model, (inputs, relevant, tuple(edited.items())), compute, space)
