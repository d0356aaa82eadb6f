"""The loss of many samples on a plane, approximated from a few hundred clusters of samples.

A sample's margin is affine in the point. In a cluster it has a mean m and a variance s², and each
sample's loss is about κ·softplus(−m/κ), with κ² = w² + 3s²/π² for a loss of softplus width w. That
is convex in the point, so the approximation has no false minimum.
"""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.losses.logistic import logistic_loss
from descentlab.core.progress import Progress

_INDEX_PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
_INITIAL_BIN_COUNT = 6  # Along an axis.
_BLOCK_SIZE = 1 << 14


@dataclass(frozen=True)
class SoftplusSamples:
    """At a point (u, v) in [−1, 1]², the margins are (u, v, 1)·`coefficients`."""

    coefficients: FloatArray  # Shape (3, sample_count).
    sample_weight: float
    kink: float
    softplus_width: float


class MarginClusters:
    """`samples`, grouped by their nonnegative `labels`, with each cluster's moments."""

    def __init__(self, samples: SoftplusSamples, labels: IntArray) -> None:
        sizes = np.bincount(labels)
        labels, sizes = (np.cumsum(sizes > 0) - 1)[labels], sizes[sizes > 0]
        self._samples, self._labels = samples, labels
        self._weights = samples.sample_weight * sizes
        self._means = np.array([np.bincount(labels, row) for row in samples.coefficients]) / sizes
        centered = samples.coefficients - self._means[:, labels]
        products = [np.bincount(labels, centered[i] * centered[j]) for i, j in _INDEX_PAIRS]
        self._covariances = np.array(products) / sizes

    def __len__(self) -> int:
        return len(self._weights)

    def compute_losses(self, points: FloatArray, progress: Progress) -> FloatArray:
        """Return the approximate loss, without a penalty, at `points` of shape (count, 2)."""
        totals, point_count = np.empty(len(points)), max(1, _BLOCK_SIZE // len(self))
        linear, quadratic = _compute_monomials(points)
        for begin in range(0, len(points), point_count):
            progress.check_cancelled()
            block = slice(begin, begin + point_count)
            totals[block] = self._compute_means(linear[block], quadratic[block]) @ self._weights
        return totals

    def refine(self, points: FloatArray, tolerances: FloatArray) -> MarginClusters:
        """Split the clusters whose variance matters most at `points`, relative to `tolerances`."""
        linear, quadratic = _compute_monomials(points)
        effects = self._compute_means(linear, quadratic) - self._compute_means(
            linear, 0 * quadratic
        )
        effects *= self._weights / tolerances[:, None]
        priorities, worst_points = effects.max(axis=0), linear[effects.argmax(axis=0)].T
        thresholds = (worst_points * self._means).sum(axis=0)
        thresholds[priorities < min(np.median(priorities), priorities.mean())] = np.inf
        rows = zip(self._samples.coefficients, worst_points, strict=True)
        margins = sum(coefficients * coordinate[self._labels] for coefficients, coordinate in rows)
        return MarginClusters(
            self._samples, 2 * self._labels + (margins > thresholds[self._labels])
        )

    def _compute_means(self, linear: FloatArray, quadratic: FloatArray) -> FloatArray:
        """Return each cluster's mean loss, in shape (point_count, cluster_count)."""
        variances = np.abs(quadratic @ self._covariances)
        widths = np.sqrt(variances + (self._samples.softplus_width**2 or 1e-300))
        margins = linear @ self._means - self._samples.kink
        return np.asarray(widths * logistic_loss(margins / widths, 1.0))


def create_initial_clusters(samples: SoftplusSamples) -> MarginClusters:
    """Bin the coefficients into cubes, about as many as a flat sheet of samples would fill."""
    rows, labels = samples.coefficients, np.zeros(samples.coefficients.shape[1], dtype=np.int64)
    ranges = np.ptp(rows, axis=1)
    sheet_side = np.sqrt(np.prod(np.sort(ranges)[1:]))
    side = max(ranges.max() / 64, sheet_side / _INITIAL_BIN_COUNT, 1e-300)
    for row, value_range in zip(rows, ranges, strict=True):
        labels *= int(value_range / side) + 2
        labels += ((row - row.min()) / side).astype(np.int64)
    return MarginClusters(samples, labels)


def _compute_monomials(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    linear = np.column_stack([points, np.ones(len(points))])
    products = [linear[:, i] * linear[:, j] * (1 if i == j else 2) for i, j in _INDEX_PAIRS]
    return linear, np.column_stack(products) * (3 / np.pi**2)
