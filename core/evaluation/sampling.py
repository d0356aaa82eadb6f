"""Sampling variances that allow for groups and for serial dependence.

A statistic is represented by its influences, one for each row. For independent rows, their squares
add up to its variance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.evaluation.estimates import Estimate, compute_effective_size
from descentlab.core.evaluation.subset import Subset

# A long-run variance estimated from n effective rows has about n / 3 degrees of freedom.
_EFFECTIVE_ROWS_PER_DEGREE = 3


class Variance(NamedTuple):
    value: float
    degrees_of_freedom: float


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    groups: IntArray  # Per row, dense.
    is_chronological: bool  # Whether the rows are in the order of a time series.

    @classmethod
    def from_subset(cls, subset: Subset) -> Self:
        return cls(np.unique(subset.groups, return_inverse=True)[1], subset.time_ranks is not None)

    @cached_property
    def is_grouped(self) -> bool:
        return int(self.groups.max()) + 1 < len(self.groups)

    @property
    def is_independent(self) -> bool:
        return not (self.is_grouped or self.is_chronological)

    def count_groups(self, mask: BoolArray) -> float:
        """Return Kish's effective number of groups among the rows of `mask`."""
        sizes = np.bincount(self.groups, mask)
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def count_clusters(self, mask: BoolArray) -> float:
        """Return the effective size of `mask`, if its groups and its runs in time never vary."""
        return max(1.0, min(self.count_groups(mask), mask.sum() / self.estimate_inflation(mask)))

    def estimate_inflation(self, series: FloatArray | BoolArray) -> float:
        """Return the factor by which serial dependence inflates the variance of a sum."""
        if not self.is_chronological:
            return 1.0
        from descentlab.core.evaluation.dependence import estimate_variance_inflation  # SciPy.

        return estimate_variance_inflation(np.ones(len(series)), series.astype(float))

    def compute_influences(self, values: FloatArray | BoolArray, mask: BoolArray) -> FloatArray:
        """Return each row's influence on the mean of `values` over `mask`.

        They are scaled for the group's share of `mask`, which makes the variance unbiased.
        """
        count = mask.sum()
        other_counts = count - np.bincount(self.groups, mask)[self.groups]
        residuals = mask * (values - values[mask].mean())
        return np.asarray(residuals / np.sqrt(count * np.maximum(other_counts, 1)))

    def estimate_variance(self, influences: FloatArray, *strata: BoolArray) -> Variance:
        """Return the largest of the row-wise, cluster-robust and long-run variances.

        The smallest of `strata`, the masks of the rows that the statistic averages, gives the
        degrees of freedom.
        """
        sums, inflation = np.bincount(self.groups, influences), self.estimate_inflation(influences)
        variance = max(float(sums @ sums), inflation * float(influences @ influences))
        degrees_of_freedom = min(map(self.count_groups, strata)) - 1
        if self.is_chronological:
            serial_limit = len(influences) / inflation / _EFFECTIVE_ROWS_PER_DEGREE
            cluster_limit = min(map(self.count_clusters, strata))
            degrees_of_freedom = min(degrees_of_freedom, serial_limit, cluster_limit)
        return Variance(variance, degrees_of_freedom)

    def estimate_class_rates(
        self, predicted: IntArray, y: IntArray, class_count: int
    ) -> dict[str, list[Estimate]]:
        """Return each class's recall and precision, by their keys in `CLASS_METRICS`."""
        is_correct, classes = predicted == y, range(class_count)
        return {
            metric: [self.estimate_proportion(is_correct, values == index) for index in classes]
            for metric, values in (("recall", y), ("precision", predicted))
        }

    def estimate_proportion(self, successes: BoolArray, mask: BoolArray) -> Estimate:
        """Return the share of `successes` among the rows of `mask`, with Wilson's interval."""
        if not mask.any():
            return Estimate()
        proportion, size = float(successes[mask].mean()), float(mask.sum())
        if self.is_independent:
            return Estimate.from_proportion(proportion, size)
        if proportion in (0, 1):
            return Estimate.from_proportion(proportion, self.count_clusters(mask))
        variance = self.estimate_variance(self.compute_influences(successes, mask), mask)
        size = min(size, compute_effective_size(proportion, *variance))
        if not self.is_chronological:  # Identical rows within each group are the worst case.
            size = max(size, self.count_groups(mask))
        return Estimate.from_proportion(proportion, max(size, 1.0))
