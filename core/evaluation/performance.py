"""A model's metrics on the test rows, each with an interval that suits the sampling design."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.evaluation.estimates import (
    Estimate,
    average_estimates,
    compute_critical_value,
    compute_effective_size,
    compute_newcombe_interval,
)
from descentlab.core.evaluation.metrics import (
    compute_brier_losses,
    get_max_brier_loss,
    list_scored_classes,
)
from descentlab.core.evaluation.sampling import SamplingDesign

# DeLong's variance is unreliable when the rarer class has fewer misranked rows than this.
_MIN_MISRANKED_COUNT = 5


def estimate_balanced_accuracy(
    design: SamplingDesign, predicted: IntArray, y: IntArray, recalls: Sequence[Estimate]
) -> Estimate:
    classes = np.unique(y).tolist()
    if len(classes) < 2:
        return Estimate()
    influences = [design.compute_influences(predicted == y, y == index) for index in classes]
    return _average_classes(design, [recalls[index] for index in classes], influences)


def estimate_aucs(
    design: SamplingDesign, scores: FloatArray, y: IntArray
) -> tuple[Estimate, list[Estimate], FloatArray]:
    """Return the mean AUC, each class's AUC against the rest, and the influences on the mean."""
    aucs, influences = [Estimate()] * scores.shape[1], {}
    for index in list_scored_classes(len(aucs)):
        if 0 < (y == index).sum() < len(y):
            aucs[index], influences[index] = _estimate_auc(design, scores[:, index], y == index)
    if len(aucs) == 2:
        aucs[0] = aucs[1]
    if not influences:
        return Estimate(), aucs, np.zeros(len(y))
    by_class = list(influences.values())
    mean = _average_classes(design, [aucs[index] for index in influences], by_class)
    return mean, aucs, np.mean(by_class, axis=0)


def _estimate_auc(
    design: SamplingDesign, scores: FloatArray, positive: BoolArray
) -> tuple[Estimate, FloatArray]:
    """Return the AUC, with DeLong's interval on the logit scale, and its influences."""
    negative, placements = ~positive, stats.rankdata(scores)
    for mask in (positive, negative):  # The share of the other class that scores lower.
        placements[mask] = (placements[mask] - stats.rankdata(scores[mask])) / (~mask).sum()
    auc = float(placements[positive].mean())
    influences = design.compute_influences(placements, positive)
    influences -= design.compute_influences(placements, negative)
    variance, degrees_of_freedom = design.estimate_variance(influences, positive, negative)
    ends = [auc]
    counts = [design.count_clusters(mask) for mask in (positive, negative)]
    if variance > 1e-20:
        margin = compute_critical_value(degrees_of_freedom) * math.sqrt(variance)
        logits = special.logit(auc) + np.array([-1, 1]) * margin / (auc * (1 - auc))
        if degrees_of_freedom >= 1:
            ends += special.expit(logits).tolist()
            design_effect = variance / float(influences @ influences)
            counts = [max(1.0, mask.sum() / design_effect) for mask in (positive, negative)]
    if len(ends) == 1 or min(counts) * min(auc, 1 - auc) < _MIN_MISRANKED_COUNT:
        ends += compute_newcombe_interval(auc, *counts)
    return Estimate(auc, min(ends), max(ends)), influences


def _average_classes(
    design: SamplingDesign, estimates: Sequence[Estimate], influences: Sequence[FloatArray]
) -> Estimate:
    """Return the mean of `estimates`. A positive correlation between them widens its interval."""
    all_rows = np.ones(len(design.groups), dtype=bool)
    total, *parts = (
        design.estimate_variance(each, all_rows).value
        for each in (np.sum(influences, axis=0), *influences)
    )
    return average_estimates(estimates, max(1.0, total / sum(parts)) if sum(parts) else 1.0)


def estimate_brier_score(
    design: SamplingDesign, probabilities: FloatArray, y: IntArray
) -> Estimate:
    """Return the Brier score, with Wilson's interval for a proportion of the same variance."""
    max_loss = get_max_brier_loss(probabilities.shape[1])
    losses, all_rows = compute_brier_losses(probabilities, y) / max_loss, np.ones(len(y), bool)
    mean = float(losses.mean())
    variance, degrees_of_freedom = design.estimate_variance(
        design.compute_influences(losses, all_rows), all_rows
    )
    # A confident error is rare but dominates the variance, so one is added.
    step = 1 / (len(y) + 1)
    size = compute_effective_size(
        min(max(mean, step), 1 - step), variance + step**2, degrees_of_freedom
    )
    return Estimate.from_proportion(mean, size).scale(max_loss)
