"""Which tasks a state needs, and how many earlier results are cached."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from descentlab.app.api import comparison_tasks as tasks
from descentlab.app.api.comparison_tasks import Task, TaskKind
from descentlab.app.api.table_prediction import create_table_prediction_task
from descentlab.app.api.task_runner import run_tasks
from descentlab.core.dataset import Feature
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import BASELINE, ESTIMATORS
from descentlab.core.evaluation.fold_results import CrossValidationResult
from descentlab.core.evaluation.metrics import ConfusionMatrix
from descentlab.core.evaluation.results import Comparison, ModelResult
from descentlab.core.hyperparameters import SettingValue
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.table import Table

CaseOverrides = Mapping[Feature, float]


def compute_snapshot(state: ComparisonState, progress: Progress) -> ComparisonSnapshot:
    """Split the rows and fit every model of `state`."""
    config, rows = state.config, tasks.create_split_task(state).run(progress)
    fit_tasks = [tasks.create_fit_task(model, rows.split, config) for model in config.all_models]
    return rows.create_snapshot(state, run_tasks(fit_tasks, progress))


def needs_cross_validation(comparison: Comparison) -> bool:
    """Return whether `comparison` is cross-validated without being asked."""
    return comparison.config.summary.needs_cross_validation(len(comparison.split.development))


def add_validations(
    snapshot: ComparisonSnapshot, outcomes: Mapping[str, object]
) -> ComparisonSnapshot:
    """Return `snapshot` with those `outcomes` of cross-validation tasks that are results."""
    validations = {
        model: outcome
        for model, outcome in outcomes.items()
        if isinstance(outcome, CrossValidationResult)
    }
    return replace(snapshot, comparison=replace(snapshot.comparison, validations=validations))


def add_inspections(
    snapshot: ComparisonSnapshot, outcomes: Mapping[Task, Any]
) -> ComparisonSnapshot:
    """Return `snapshot` with those of its importances and learning curves that `outcomes` has."""
    comparison = snapshot.comparison

    def collect_results[T](
        create_task: Callable[[ModelResult, Comparison], Task[T]],
    ) -> dict[str, T]:
        planned = (create_task(result, comparison) for result in comparison.candidates)
        return {
            task.model: outcomes[task]
            for task in planned
            if task.model and task in outcomes and not isinstance(outcomes[task], Exception)
        }

    return replace(
        snapshot,
        importances=collect_results(tasks.create_importance_task),
        learning_curves=collect_results(tasks.create_learning_curve_task),
    )


def collect_goal_metrics(
    comparison: Comparison, focused: ModelResult, threshold: float | None
) -> dict[str, SettingValue]:
    """Return the results that a lesson's goal can check, by lesson key."""
    accuracies = {model: result.accuracy for model, result in comparison.results.items()}
    best = max((result.accuracy for result in comparison.candidates), default=None)
    predictions = focused.predict_at(threshold, comparison.threshold_class)
    test = comparison.split.test
    confusion = ConfusionMatrix.from_predictions(
        predictions, test.y, test.class_count
    ).isolate_class(comparison.threshold_class)
    return {
        **{f"{model}_accuracy": accuracies.get(model) for model in ESTIMATORS},
        **{f"with_{model}": model in accuracies for model in ESTIMATORS},
        "lead": None if best is None else best - accuracies[BASELINE],
        "search_accuracy": float(comparison.search.scores.max()) if comparison.search else None,
        "sensitivity": confusion.sensitivity,
        "specificity": confusion.specificity,
    }


def get_cache_size(table: Table) -> int:
    """Return how many outdated results to keep for undo. Each may hold a copy of the data."""
    cell_count = len(table) * len(table.columns)
    return 40 if cell_count < 200_000 else 3 if cell_count < 20_000_000 else 0


def invalidates_fits(old: ComparisonState, new: ComparisonState) -> bool:
    return (
        replace(
            old,
            focused_model=new.focused_model,
            threshold=new.threshold,
            feature_pair=new.feature_pair,
        )
        != new
    )


def get_focused_model(config: EvaluationConfig, focus: str) -> str:
    """Return `focus`, or the last model if `focus` is not compared."""
    return focus if focus in config.all_models else config.all_models[-1]


def get_focused_result(comparison: Comparison, focus: str) -> ModelResult | None:
    return comparison.results.get(get_focused_model(comparison.config, focus))


def get_case_values(comparison: Comparison, overrides: CaseOverrides) -> tuple[float, ...]:
    """Return the new case: the training rows' imputation values, updated with `overrides`."""
    defaults = comparison.results[BASELINE].fitted.encoder.fill_values.tolist()
    return tuple(map(overrides.get, comparison.dataset.features, defaults, strict=True))


def plan_inspection(
    kind: TaskKind,
    snapshot: ComparisonSnapshot,
    focus: str,
    overrides: CaseOverrides,
    new_table: Table | None = None,
) -> list[Task]:
    """Return the tasks of `kind` for `snapshot`. There are none until their inputs exist.

    `new_table` is the table to predict, in place of the rows with a blank target.
    """
    comparison = snapshot.comparison
    split, config, models = comparison.split, comparison.config, comparison.config.all_models
    match kind:
        case TaskKind.CROSS_VALIDATION:
            return [tasks.create_cross_validation_task(model, split, config) for model in models]
        case TaskKind.REGION if pair := snapshot.feature_pair:
            return [tasks.create_region_task(model, split, config, pair) for model in models[1:]]
        case TaskKind.ODDS_RATIOS if comparison.linear_result:
            return [tasks.create_odds_ratios_task(comparison.linear_result)]
        case TaskKind.DISTRIBUTIONS:
            return [tasks.create_distributions_task(split)]
        case TaskKind.IMPORTANCE if focused := get_focused_result(comparison, focus):
            return [tasks.create_importance_task(focused, comparison)]
        case TaskKind.LEARNING_CURVE if focused := get_focused_result(comparison, focus):
            return [tasks.create_learning_curve_task(focused, comparison)]
        case TaskKind.TABLE_PREDICTION if focused := get_focused_result(comparison, focus):
            reference, selection = (
                snapshot.training_table or snapshot.state.table,
                snapshot.state.selection,
            )
            table, only_blank = new_table or reference, new_table is None
            return [
                create_table_prediction_task(
                    focused.fitted, reference, selection, table, only_blank
                )
            ]
        case TaskKind.PREDICTION:
            values = get_case_values(comparison, overrides)
            results = comparison.results.values()
            return [tasks.create_prediction_task(result, values) for result in results]
    return []
