"""Paired comparisons between the models: which one is best, and which tie with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from descentlab.core.evaluation.estimates import compute_t_p_value
from descentlab.core.evaluation.results import (
    ALPHA,
    Comparison,
    ModelResult,
    TrainTestSplit,
    adjust_p_values,
)


@dataclass(frozen=True)
class Ranking:
    """The model with the highest score, against each other model but the baseline."""

    leader: str
    differences: Mapping[str, float]  # The leader's score minus each model's.
    p_values: Mapping[str, float]  # Two-sided, and adjusted for all pairs of models.

    @property
    def tied_models(self) -> tuple[str, ...]:
        """The models that the data cannot tell from the leader."""
        return tuple(model for model, p in self.p_values.items() if p > ALPHA)


def rank_models(comparison: Comparison, metric: str) -> Ranking | None:
    """Rank by `metric`, one of `MAIN_METRICS`. Return None if no model has such a score yet.

    The leader is chosen after seeing the scores, so the adjustment covers every pair.
    """
    performances = comparison.candidate_performances
    scores = {
        model: performance.metrics[metric].value
        for model, performance in performances.items()
        if performance.metrics[metric].is_defined
    }
    if not scores:
        return None
    leader, *others = sorted(
        scores, key=lambda each: (-scores[each], performances[each].p_baseline)
    )
    raw = {
        pair: min(1.0, 2 * _compute_p_value(comparison, metric, *pair))
        for pair in combinations([leader, *others], 2)
    }
    model_count = len(comparison.config.all_models) - 1
    adjusted = adjust_p_values(raw, model_count * (model_count - 1) // 2)
    rivals = [model for model in scores if model != leader]
    return Ranking(
        leader,
        {model: scores[leader] - scores[model] for model in rivals},
        {model: adjusted[leader, model] for model in rivals},
    )


def _compute_p_value(comparison: Comparison, metric: str, higher: str, lower: str) -> float:
    """Return the one-sided p-value for the lead of the model `higher` over the model `lower`."""
    if comparison.config.summary.is_cross_validated:
        first, second = comparison.validations[higher], comparison.validations[lower]
        return first.design.compute_p_value(metric, first.scores[metric] - second.scores[metric])
    return _PAIRED_TESTS[metric](
        comparison.split, comparison.results[higher], comparison.results[lower]
    )


def _test_accuracy(split: TrainTestSplit, higher: ModelResult, lower: ModelResult) -> float:
    """McNemar's exact test, or its extensions to groups and to time."""
    from descentlab.core.evaluation.significance import compute_accuracy_p_value  # Loads SciPy.

    design, y = split.test_design, split.test.y
    gains = (higher.predictions == y).astype(np.int64) - (lower.predictions == y)
    p_value = compute_accuracy_p_value(np.bincount(design.groups, gains).astype(np.int64))
    if not design.is_chronological:
        return p_value
    variance = design.estimate_variance(1.0 * gains, np.ones(len(y), dtype=bool))
    return max(p_value, compute_t_p_value(float(gains.sum()), *variance))


def _test_balanced_accuracy(
    split: TrainTestSplit, higher: ModelResult, lower: ModelResult
) -> float:
    """McNemar's score test, with each row weighted by the inverse of its class's size."""
    y = split.test.y
    gains = (1.0 * (higher.predictions == y) - (lower.predictions == y)) / np.bincount(y)[y]
    variance = split.test_design.estimate_variance(gains, np.ones(len(y), dtype=bool))
    return compute_t_p_value(float(gains.sum()), *variance)


def _test_auc(split: TrainTestSplit, higher: ModelResult, lower: ModelResult) -> float:
    """DeLong's paired test."""
    y = split.test.y
    variance = split.test_design.estimate_variance(
        higher.auc_influences - lower.auc_influences, *(y == index for index in np.unique(y))
    )
    return compute_t_p_value(higher.auc - lower.auc, *variance)


_PAIRED_TESTS = {
    "accuracy": _test_accuracy,
    "balanced_accuracy": _test_balanced_accuracy,
    "auc": _test_auc,
}
