"""Estimates with 95% intervals, and the formulas of those intervals.

The UI thread imports this module before the first frame, so SciPy is imported in functions.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from descentlab.core.evaluation.metrics import list_scored_classes

MAIN_METRICS = ("accuracy", "balanced_accuracy", "auc")
CLASS_METRICS = ("recall", "precision", "auc")
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. All are NaN where the value is undefined."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def from_proportion(cls, proportion: float, sample_size: float) -> Self:
        return cls(proportion, *compute_wilson_interval(proportion, sample_size))

    @classmethod
    def from_constant(cls, value: float) -> Self:
        return cls(value, value, value)

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.value)

    def scale(self, factor: float) -> Estimate:
        return Estimate(factor * self.value, factor * self.low, factor * self.high)


@dataclass(frozen=True)
class Performance:
    """How well one model does, by its test rows or by cross-validation."""

    metrics: Mapping[str, Estimate]  # By key: `MAIN_METRICS` and "brier".
    class_metrics: Mapping[str, Sequence[Estimate]]  # By key of `CLASS_METRICS`, then by class.
    p_baseline: float  # Neither p-value is adjusted for the number of models.
    p_chance: float

    def fix_chance_metrics(self) -> Self:
        """Return the performance of a constant prediction, whose chance scores are certain."""
        fixed = {key: Estimate.from_constant(self.metrics[key].value) for key in MAIN_METRICS[1:]}
        aucs = [Estimate.from_constant(auc.value) for auc in self.class_metrics["auc"]]
        return replace(
            self,
            metrics={**self.metrics, **fixed},
            class_metrics={**self.class_metrics, "auc": aucs},
        )

    @property
    def f1(self) -> float:
        """The positive class's F1 score or, with several classes, the mean of those defined."""
        recalls, precisions = self.class_metrics["recall"], self.class_metrics["precision"]
        pairs = (
            (recalls[index].value, precisions[index].value)
            for index in list_scored_classes(len(recalls))
            if recalls[index].is_defined or precisions[index].is_defined
        )
        scores = [2 * math.prod(pair) / sum(pair) if sum(pair) > 0 else 0.0 for pair in pairs]
        return sum(scores) / len(scores) if scores else math.nan


def compute_wilson_interval(proportion: float, sample_size: float) -> tuple[float, float]:
    """Return the 95% Wilson interval of `proportion`, for an effective `sample_size`."""
    shrinkage = Z_95**2 / sample_size
    center = (proportion + shrinkage / 2) / (1 + shrinkage)
    half_width = math.sqrt(shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4) / (
        1 + shrinkage
    )
    low, high = min(proportion, center - half_width), max(proportion, center + half_width)
    return max(0.0, low), min(1.0, high)


def compute_critical_value(degrees_of_freedom: float) -> float:
    """Return the t quantile of a 95% interval, for at least one degree of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(max(degrees_of_freedom, 1.0), 0.975))


def compute_t_p_value(difference: float, variance: float, degrees_of_freedom: float) -> float:
    """Return the one-sided p-value of `difference` against 0. It is 1 without a variance."""
    from scipy.special import stdtr

    if not (variance > 0 and degrees_of_freedom >= 1):
        return 1.0
    return float(stdtr(degrees_of_freedom, -difference / math.sqrt(variance)))


def compute_effective_size(proportion: float, variance: float, degrees_of_freedom: float) -> float:
    """Return the row count at which a binomial `proportion` has `variance`, which is positive.

    This is Korn and Graubard's size, which is reduced for the uncertainty of `variance`.
    """
    correction = (Z_95 / compute_critical_value(degrees_of_freedom)) ** 2
    return max(correction * proportion * (1 - proportion) / variance, 1e-6)


def compute_newcombe_interval(
    auc: float, positive_count: float, negative_count: float
) -> tuple[float, float]:
    """Return Newcombe's score interval of `auc`, which needs no estimate of its variance."""
    from scipy.optimize import brentq

    def compute_excess(theta: float) -> float:
        mean_count = (positive_count + negative_count) / 2
        factor = 1 + (mean_count - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
        variance = theta * (1 - theta) * factor / (positive_count * negative_count)
        return (theta - auc) ** 2 - Z_95**2 * variance

    inner = min(max(auc, 1e-12), 1 - 1e-12)
    low = brentq(compute_excess, 0, inner) if auc > 0 else 0.0
    high = brentq(compute_excess, inner, 1) if auc < 1 else 1.0
    return float(low), float(high)


def average_estimates(estimates: Sequence[Estimate], inflation: float = 1.0) -> Estimate:
    """Return the mean of scores in [0, 1], with Zou and Donner's interval (MOVER).

    `inflation` is the variance of their sum over the sum of their variances.
    """
    values, lows, highs = np.array([(each.value, *each.interval) for each in estimates]).T
    mean, factor = float(values.mean()), math.sqrt(inflation) / len(estimates)
    below, above = (factor * float(np.linalg.norm(values - ends)) for ends in (lows, highs))
    return Estimate(mean, max(0.0, mean - below), min(1.0, mean + above))
