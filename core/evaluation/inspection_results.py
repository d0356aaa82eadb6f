"""The results of `inspection`, and histograms. Does not import scikit-learn."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.subset import Subset

_BIN_COUNT = 20
_MAX_BARS = 12
_MAX_LABELS = 8


@dataclass(frozen=True, eq=False)
class PermutationImportance:
    importances: FloatArray  # Features × shuffles: the test AUC lost by shuffling that feature.
    row_count: int


@dataclass(frozen=True, eq=False)
class DecisionRegion:
    """One model, refitted on two features."""

    x_grid: FloatArray
    y_grid: FloatArray
    scores: FloatArray  # y × x × class.
    points: FloatArray  # Test rows, with missing values imputed.
    labels: IntArray  # Their class indices.
    accuracy: float  # On those rows.
    baseline: float
    train_count: int


@dataclass(frozen=True, eq=False)
class FeatureDistribution:
    feature: str
    proportions: FloatArray  # Class × bar: the fraction of that class's non-missing values.
    edges: FloatArray  # Of a number's bins.
    categories: tuple[str, ...] = ()  # The commonest ones, or a number's few whole values.

    def get_bin_range(self, first: int, last: int) -> tuple[float, float]:
        """Return the minimum and maximum value of the bins `first` to `last`."""
        low, high = self.edges[first], self.edges[last + 1]
        is_integral = (self.edges % 1 == 0.5).all()
        return (low + 0.5, high - 0.5) if is_integral else (low, high)


def compute_distribution(sample: Subset, index: int) -> FeatureDistribution:
    feature, column = sample.dataset.features[index], sample.dataset.X[sample.indices, index]
    is_present = ~np.isnan(column)
    class_values = [column[is_present & (sample.y == each)] for each in range(sample.class_count)]
    sizes = np.maximum([[len(side)] for side in class_values], 1)
    if feature.categories:
        size = len(feature.categories)
        counts = np.array([np.bincount(side.astype(int), minlength=size) for side in class_values])
        top_codes = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:_MAX_BARS])
        names = tuple(feature.categories[code] for code in top_codes)
        return FeatureDistribution(feature.name, counts[:, top_codes] / sizes, np.empty(0), names)
    edges = _compute_bin_edges(column[is_present] if is_present.any() else np.zeros(1))
    counts = np.array([np.histogram(side, edges)[0] for side in class_values])
    if len(edges) <= _MAX_LABELS and (np.diff(edges) == 1).all():
        names = tuple(f"{edge + 0.5:.0f}" for edge in edges[:-1])
        return FeatureDistribution(feature.name, counts / sizes, edges, names)
    return FeatureDistribution(feature.name, counts / sizes, edges)


def _compute_bin_edges(values: FloatArray) -> FloatArray:
    minimum, maximum = float(values.min()), float(values.max())
    if maximum - minimum < 1e6 and abs(minimum) < 1e12 and (values == np.round(values)).all():
        # An integer width gives every bin the same number of possible values.
        width = (maximum - minimum) // _BIN_COUNT + 1
        return minimum - 0.5 + width * np.arange((maximum - minimum) // width + 2)
    half_width = 0.0 if maximum > minimum else max(abs(minimum) / 2, 1e-300)
    return np.unique(
        2 * np.linspace((minimum - half_width) / 2, (maximum + half_width) / 2, _BIN_COUNT + 1)
    )
