"""Repeated cross-validation of all rows, with intervals and tests that allow for shared rows."""

import math
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.errors import NoValidFoldsError
from descentlab.core.evaluation.estimates import Estimate, Performance, average_estimates
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.fold_results import CrossValidationResult, FoldDesign
from descentlab.core.evaluation.metrics import (
    ConfusionMatrix,
    compute_brier_losses,
    compute_curves,
    compute_mean_auc,
    get_max_brier_loss,
)
from descentlab.core.evaluation.search_grid import FULL_SEARCH_ROWS
from descentlab.core.evaluation.splits import Fold, check_class_counts, count_folds, create_folds
from descentlab.core.evaluation.subset import Subset
from descentlab.core.progress import Progress

_FOLD_COUNT = 5
_REPEAT_COUNT = 5
_LARGE_TABLE_REPEAT_COUNT = 2
_MAX_ROW_COUNT = 2000


def cross_validate(
    model: str, full: Subset, config: EvaluationConfig, progress: Progress
) -> CrossValidationResult:
    """Score `model` on folds that are equal for all models. Tuning is nested, on a coarse grid."""
    sample = full.subsample(_MAX_ROW_COUNT, config.split.seed)
    check_class_counts(sample, 2)
    repeat_count = _REPEAT_COUNT if len(sample) <= FULL_SEARCH_ROWS else _LARGE_TABLE_REPEAT_COUNT
    folds = create_folds(sample, _FOLD_COUNT, repeat_count, config.split.seed)
    if not folds:
        raise NoValidFoldsError
    child_progress, confusions, rows, class_aucs = progress.create_child(None), [], [], []
    for train, held_out in folds:
        fitted = fit_model(model, train, config, child_progress, coarse_search=True)
        scores, predicted = fitted.predict(held_out.X, child_progress)
        confusion = ConfusionMatrix.from_predictions(predicted, held_out.y, held_out.class_count)
        curves = compute_curves(scores, held_out.y)
        brier = compute_brier_losses(scores, held_out.y).mean()
        rows.append(
            {
                "accuracy": confusion.accuracy,
                "balanced_accuracy": confusion.balanced_accuracy,
                "auc": compute_mean_auc(curves),
                "brier": brier if fitted.gives_probabilities else math.nan,
            }
        )
        confusions.append(confusion.counts)
        class_aucs.append([curve.auc for curve in curves])
        progress.report(len(rows) / len(folds))
    by_metric = {metric: np.array([row[metric] for row in rows]) for metric in rows[0]}
    design = _create_design(sample, folds, repeat_count)
    performance = _estimate_performance(
        design, folds, by_metric, np.array(confusions, dtype=float), np.array(class_aucs)
    )
    if fitted.spec.is_baseline:
        performance = performance.fix_chance_metrics()
    del by_metric["brier"]
    return CrossValidationResult(by_metric, design, performance)


def _create_design(sample: Subset, folds: list[Fold], repeat_count: int) -> FoldDesign:
    train_count, held_out_count = np.sum([list(map(len, fold)) for fold in folds], axis=0)
    tested_rows = np.concatenate([held_out.indices for _train, held_out in folds])
    tested = sample.take(np.flatnonzero(np.isin(sample.indices, tested_rows)))
    design = FoldDesign(
        fold_count=count_folds(sample, _FOLD_COUNT),
        repeat_count=repeat_count,
        row_count=len(sample),
        is_chronological=False,
        size_ratio=float(held_out_count / train_count),
        class_row_counts=np.bincount(tested.y, minlength=tested.class_count),
        class_group_counts=tested.class_counts,
    )
    if sample.time_ranks is None:
        return design
    return replace(design, fold_count=len(folds), repeat_count=1, is_chronological=True)


def _estimate_performance(
    design: FoldDesign,
    folds: list[Fold],
    scores: dict[str, FloatArray],
    confusions: FloatArray,
    class_aucs: FloatArray,
) -> Performance:
    """`confusions` is fold × actual class × predicted class, and `class_aucs` fold × class."""
    hits, supports = confusions.diagonal(axis1=1, axis2=2), confusions.sum(axis=2)
    max_loss = get_max_brier_loss(hits.shape[1])
    metrics = {
        metric: design.estimate_mean(values, design.count_rows(metric))
        for metric, values in scores.items()
        if metric != "brier"
    }
    metrics["brier"] = Estimate()
    if not np.isnan(scores["brier"]).any():
        losses = scores["brier"] / max_loss
        metrics["brier"] = design.estimate_mean(losses, design.count_rows("brier")).scale(max_loss)
    class_metrics = {
        "recall": list(map(design.estimate_ratio, hits.T, supports.T, strict=True)),
        "precision": list(
            map(design.estimate_ratio, hits.T, confusions.sum(axis=1).T, strict=True)
        ),
        "auc": [
            design.estimate_mean(aucs[~np.isnan(aucs)], design.count_auc_rows(index))
            for index, aucs in enumerate(class_aucs.T)
        ],
    }
    # A rare class's recall is skewed, which the spread of the folds' means does not show.
    balanced = metrics["balanced_accuracy"]
    pooled = average_estimates([each for each in class_metrics["recall"] if each.is_defined])
    metrics["balanced_accuracy"] = Estimate(
        balanced.value, min(balanced.low, pooled.low), max(balanced.high, pooled.high)
    )
    majority_counts = supports[range(len(folds)), [train.majority_class for train, _ in folds]]
    gains = scores["accuracy"] - majority_counts / supports.sum(axis=1)
    p_chance = design.compute_p_value("auc", scores["auc"] - 0.5)
    p_baseline = design.compute_p_value("accuracy", gains)
    if (majority_counts < supports.max(axis=1)).any():
        # Another class prevails in some fold, where even random guesses beat the baseline.
        p_baseline = max(p_baseline, p_chance)
    return Performance(metrics, class_metrics, p_baseline, p_chance)
