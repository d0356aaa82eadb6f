"""The results of cross-validation, and inference from its scores."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.estimates import (
    Estimate,
    Performance,
    compute_effective_size,
    compute_t_p_value,
)
from descentlab.core.evaluation.sampling import Variance


@dataclass(frozen=True, eq=False)
class FoldDesign:
    """Folds share training rows, and repeats share all rows, so their scores are correlated.

    A variance is Nadeau and Bengio's, and at least twice that of one repeat's independent folds.
    Few or discrete scores can agree by accident, so the row counts set a further lower bound.
    """

    fold_count: int
    repeat_count: int
    row_count: int
    is_chronological: bool
    size_ratio: float  # Held-out rows over training rows.
    class_row_counts: IntArray  # Per class, the rows that some fold holds out.
    class_group_counts: IntArray

    def count_rows(self, metric: str) -> float:
        """Return the row count of a proportion that is as precise as `metric` can be."""
        counts = self.class_row_counts[self.class_row_counts > 0]
        harmonic_size = float(len(counts) ** 2 / (1 / counts).sum())
        sizes = {"balanced_accuracy": harmonic_size, "auc": 3 * harmonic_size / 2}
        return sizes.get(metric, float(counts.sum()))

    def count_auc_rows(self, class_index: int) -> float:
        """Return `count_rows("auc")` for one class against the rest."""
        count, total = int(self.class_row_counts[class_index]), int(self.class_row_counts.sum())
        return 6 * count * (total - count) / total

    def estimate_variance(self, scores: FloatArray) -> Variance:
        """Return the variance of the mean of `scores`, which has one value for each fold."""
        if len(scores) < 2:
            return Variance(0.0, 0.0)
        # Without a signal, two rows count twice: each trains the model that tests the other.
        factor = max(1 / len(scores) + self.size_ratio, 2 / self.fold_count)
        variance = factor * float(scores.var(ddof=1))
        return Variance(variance, min(len(scores), int(self.class_group_counts.sum())) - 1)

    def estimate_mean(self, scores: FloatArray, max_size: float) -> Estimate:
        """Return the mean of `scores`, with Wilson's interval for at most `max_size` rows."""
        if not len(scores):
            return Estimate()
        mean, variance = float(scores.mean()), self.estimate_variance(scores)
        if variance.value > 1e-20:
            size = compute_effective_size(mean, *variance)
        elif len(scores) > 1:
            size = max_size * self.class_group_counts.sum() / self.class_row_counts.sum()
        else:
            size = 1.0
        return Estimate.from_proportion(mean, max(1.0, min(float(size), max_size)))

    def estimate_ratio(self, successes: FloatArray, totals: FloatArray) -> Estimate:
        """Return the pooled share of `successes` in `totals`, which have a value for each fold."""
        if not totals.any():
            return Estimate()
        ratio = successes.sum() / totals.sum()
        linearized = ratio + (successes - ratio * totals) / totals.mean()
        estimate = self.estimate_mean(linearized, float(totals.sum()) / self.repeat_count)
        return Estimate(float(ratio), min(estimate.low, ratio), max(estimate.high, ratio))

    def compute_p_value(self, metric: str, differences: FloatArray) -> float:
        """Return the one-sided corrected resampled t test of each fold's gain in `metric`."""
        mean = float(differences.mean())
        variance, degrees_of_freedom = self.estimate_variance(differences)
        min_variance = abs(mean) / self.count_rows(metric)  # McNemar's, if no row is lost.
        return compute_t_p_value(mean, max(variance, min_variance), degrees_of_freedom)


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    scores: Mapping[str, FloatArray]  # By key of `MAIN_METRICS`, then by fold of each repeat.
    design: FoldDesign
    performance: Performance


def count_wins(scores: Mapping[str, FloatArray]) -> dict[str, int]:
    """Return the number of folds in which each model has the best score, ties included."""
    best = np.max(list(scores.values()), axis=0)
    return {
        model: int((fold_scores >= best - 1e-12).sum()) for model, fold_scores in scores.items()
    }
