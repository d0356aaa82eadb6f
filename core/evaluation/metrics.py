"""Classification metrics. They use only NumPy, because the UI thread computes them too."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import batched, pairwise
from typing import Self

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray


def list_scored_classes(class_count: int) -> range:
    """Return the classes that are each scored against the rest: of two, only the positive one."""
    return range(class_count == 2, class_count)


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    counts: IntArray  # Actual class × predicted class.

    @classmethod
    def from_predictions(cls, predicted: IntArray, y: IntArray, class_count: int) -> Self:
        counts = np.bincount(class_count * y + predicted, minlength=class_count**2)
        return cls(counts.reshape(class_count, class_count))

    @property
    def supports(self) -> IntArray:
        """The row count of each actual class."""
        return np.asarray(self.counts.sum(axis=1))

    @property
    def correct_count(self) -> int:
        return int(self.counts.trace())

    @property
    def accuracy(self) -> float:
        return self.correct_count / int(self.counts.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows. NaN if only one has."""
        recalls = _divide_arrays(self.counts.diagonal(), self.supports)[self.supports > 0]
        return float(recalls.mean()) if len(recalls) > 1 else math.nan

    def isolate_class(self, class_index: int) -> BinaryConfusion:
        """Return the counts with the class `class_index` as positive, and the rest as negative."""
        hits = int(self.counts[class_index, class_index])
        misses = int(self.counts[class_index].sum()) - hits
        false_alarms = int(self.counts[:, class_index].sum()) - hits
        rejections = int(self.counts.sum()) - hits - misses - false_alarms
        return BinaryConfusion(rejections, false_alarms, misses, hits)


@dataclass(frozen=True)
class BinaryConfusion:
    """One class against the rest. A metric without a denominator is NaN."""

    true_negative: int
    false_positive: int
    false_negative: int
    true_positive: int

    @property
    def sensitivity(self) -> float:
        return _divide(self.true_positive, self.true_positive + self.false_negative)

    @property
    def specificity(self) -> float:
        return _divide(self.true_negative, self.true_negative + self.false_positive)

    @property
    def precision(self) -> float:
        return _divide(self.true_positive, self.true_positive + self.false_positive)

    def compute_mean_cost(self, cost_ratio: float) -> float:
        """Return the cost per row, if a false negative costs `cost_ratio` false positives."""
        return (self.false_positive + cost_ratio * self.false_negative) / sum(astuple(self))


def _divide(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else math.nan


@dataclass(frozen=True, eq=False)
class ThresholdCurve:
    """The ROC and precision-recall curves. A score at or above a threshold predicts positive."""

    thresholds: FloatArray  # Descending from infinity.
    true_positives: IntArray
    false_positives: IntArray

    @classmethod
    def from_scores(cls, scores: FloatArray, positive: BoolArray) -> ThresholdCurve:
        distinct, level = np.unique(scores, return_inverse=True)

        def count_at_or_above(rows: BoolArray) -> IntArray:
            return np.cumsum(np.bincount(level[rows], minlength=len(distinct) + 1)[::-1])

        return cls(
            np.append(np.inf, distinct[::-1]),
            count_at_or_above(positive),
            count_at_or_above(~positive),
        )

    @property
    def sensitivity(self) -> FloatArray:
        return _divide_arrays(self.true_positives, self.true_positives[-1])

    @property
    def false_positive_rate(self) -> FloatArray:
        return _divide_arrays(self.false_positives, self.false_positives[-1])

    @property
    def precision(self) -> FloatArray:
        return _divide_arrays(self.true_positives, self.true_positives + self.false_positives)

    def get_confusion(self, index: int) -> BinaryConfusion:
        """Return the counts at the curve's point `index`."""
        hits, false_alarms = int(self.true_positives[index]), int(self.false_positives[index])
        rejections = int(self.false_positives[-1]) - false_alarms
        return BinaryConfusion(rejections, false_alarms, int(self.true_positives[-1]) - hits, hits)

    def round_threshold(self, index: int) -> float:
        """Return a threshold with few digits that gives the curve's point `index`."""
        scores = self.thresholds
        if index == len(scores) - 1 and 0 <= scores[-1] < 0.01:
            return 0.0  # A threshold on probabilities must not be negative.
        high = scores[index] if index else scores[1] + 0.01
        low = scores[index + 1] if index + 1 < len(scores) else scores[-1] - 0.01
        middles = (float(f"{(high + low) / 2:.{digits}g}") for digits in range(2, 17))
        return next((middle for middle in middles if low < middle <= high), float(high))

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.sensitivity, self.false_positive_rate))

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.sensitivity) * self.precision[1:]).sum())


def compute_curves(scores: FloatArray, y: IntArray) -> tuple[ThresholdCurve, ...]:
    """Return each class's curve against the rest. `scores` has shape (row_count, class_count)."""
    return tuple(
        ThresholdCurve.from_scores(column, y == index) for index, column in enumerate(scores.T)
    )


def compute_mean_auc(curves: Sequence[ThresholdCurve]) -> float:
    """Return the mean one-against-rest AUC of the classes that have rows. NaN if only one has."""
    aucs = [curves[index].auc for index in list_scored_classes(len(curves))]
    defined = [auc for auc in aucs if not math.isnan(auc)]
    return sum(defined) / len(defined) if defined else math.nan


class RocCurveBatch:
    """Many ROC curves at once, with the digits that `ThresholdCurve` gives for each."""

    def __init__(self, scores: FloatArray, positive: BoolArray) -> None:
        """`scores` has shape (curve_count, row_count), to which `positive` broadcasts."""
        order = np.argsort(-scores)
        is_positive = np.take_along_axis(np.broadcast_to(positive, scores.shape), order, axis=1)
        counts = np.zeros((2, len(scores), scores.shape[1] + 1))
        counts[..., 1:] = np.cumsum([is_positive, ~is_positive], axis=-1)
        # The sensitivity and the false positive rate, at the origin and then after each row.
        self.rates = counts / counts[..., -1:]
        # Of each run of equal scores, only the last row is a point of the curve.
        self.is_point, ordered = np.ones(counts.shape[1:], dtype=bool), np.sort(-scores)
        self.is_point[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]

    def compute_aucs(self) -> list[float]:
        heights, positions = (rates[self.is_point] for rates in self.rates)
        areas = np.diff(positions) * (heights[1:] + heights[:-1]) / 2
        bounds = [0, *self.is_point.sum(axis=1).cumsum().tolist()]
        return [float(areas[start : stop - 1].sum()) for start, stop in pairwise(bounds)]


def compute_mean_aucs(scores: FloatArray, y: IntArray) -> FloatArray:
    """Vectorize `compute_mean_auc` over `scores` of shape (batch_size, row_count, class_count).

    At least two classes must occur in `y`.
    """
    classes = [index for index in list_scored_classes(scores.shape[2]) if index in y]
    by_class = scores[..., classes].transpose(0, 2, 1).reshape(-1, len(y))
    positive = np.tile(y == np.c_[classes], (len(scores), 1))
    aucs = RocCurveBatch(by_class, positive).compute_aucs()
    return np.array([sum(row) / len(row) for row in batched(aucs, len(classes), strict=True)])


def apply_threshold(scores: FloatArray, class_index: int, threshold: float) -> IntArray:
    """Predict `class_index` where its score reaches `threshold`, and otherwise the best other."""
    others = np.delete(np.arange(scores.shape[1]), class_index)
    best_others = others[scores[:, others].argmax(axis=1)]
    return np.where(scores[:, class_index] >= threshold, class_index, best_others)


def _divide_arrays(numerators: IntArray, denominators: IntArray) -> FloatArray:
    with np.errstate(invalid="ignore"):
        return numerators / denominators


def get_max_brier_loss(class_count: int) -> int:
    """With two classes, scikit-learn counts the squared error of the positive class only."""
    return 1 if class_count == 2 else 2


def compute_brier_losses(probabilities: FloatArray, y: IntArray) -> FloatArray:
    """Return each row's squared error. Their mean is the Brier score."""
    class_count = probabilities.shape[1]
    errors = probabilities - (y[:, None] == np.arange(class_count))
    return np.asarray((errors**2).sum(axis=1) * get_max_brier_loss(class_count) / 2)
