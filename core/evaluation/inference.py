"""A model's p-values and effective sample sizes, allowing for groups and serial dependence."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.evaluation import significance
from descentlab.core.evaluation.dependence import estimate_variance_inflation
from descentlab.core.evaluation.metrics import list_scored_classes
from descentlab.core.evaluation.results import MIN_INDEPENDENT_COUNT, TrainTestSplit


@dataclass(frozen=True)
class Inference:
    p_baseline: float
    p_chance: float
    effective_size: float  # The sample size for the accuracy's interval.
    independent_count: float  # The number of independent observations behind `p_chance`.


def compute_inference(split: TrainTestSplit, scores: FloatArray, predicted: IntArray) -> Inference:
    """Return the tests for `scores` and `predicted`, which have one row for each test row."""
    inference = _compute_tests(split, scores, predicted)
    if (split.test.y == split.majority_class).sum() == np.bincount(split.test.y).max():
        return inference
    # Another class prevails in the test rows, so even random guesses beat the baseline.
    p_chance = 1.0 if math.isnan(inference.p_chance) else inference.p_chance
    return replace(inference, p_baseline=max(inference.p_baseline, p_chance))


def _compute_tests(split: TrainTestSplit, scores: FloatArray, predicted: IntArray) -> Inference:
    test = split.test
    groups = np.unique(test.groups, return_inverse=True)[1]
    correct = predicted == test.y
    gains = correct.astype(np.int64) - (test.y == split.majority_class)
    clustered = Inference(
        significance.compute_accuracy_p_value(np.bincount(groups, gains).astype(np.int64)),
        significance.compute_clustered_auc_p_value(scores, test.y, groups),
        _estimate_clustered_size(correct, groups),
        test.group_count,
    )
    if split.is_blocked:
        p_serial = _compute_blocked_p_value(split, scores)
        return replace(clustered, p_chance=float(np.maximum(clustered.p_chance, p_serial)))
    if not split.is_chronological:
        return clustered
    serial = _compute_serial_inference(split, scores, predicted, gains)
    return Inference(
        max(clustered.p_baseline, serial.p_baseline),
        float(np.maximum(clustered.p_chance, serial.p_chance)),  # Propagates NaN.
        min(clustered.effective_size, serial.effective_size),
        min(clustered.independent_count, serial.independent_count),
    )


def _estimate_clustered_size(correct: BoolArray, groups: IntArray) -> float:
    """Return Korn and Graubard's effective size, from the delete-one-group jackknife.

    The lower bound is Kish's size, which holds when the rows of a group are identical.
    """
    sizes, row_count, accuracy = np.bincount(groups), len(groups), correct.mean()
    kish_size = float(row_count**2 / (sizes**2).sum())
    if len(sizes) in (1, row_count) or accuracy in (0, 1):
        return kish_size
    residuals = np.bincount(groups, correct - accuracy) / (row_count - sizes)
    variance = max(float(residuals @ residuals), 1e-300)
    size = min(accuracy * (1 - accuracy) / variance, row_count)
    return max(
        kish_size, float(size * (stats.norm.isf(0.025) / stats.t.isf(0.025, kish_size)) ** 2)
    )


def _compute_correlation_p_value(ranks: FloatArray, positive: BoolArray, size: float) -> float:
    """Return the one-sided t test of centered `ranks` against `positive`, at effective `size`."""
    if size < MIN_INDEPENDENT_COUNT or not ranks.any() or positive.all() or not positive.any():
        return 1.0
    correlation = float(np.corrcoef(ranks, positive)[0, 1])
    statistic = correlation * math.sqrt((size - 2) / max(1 - correlation**2, 1e-12))
    return float(stats.t.sf(statistic, size - 2))


def _center_ranks(scores: FloatArray, y: IntArray) -> dict[int, FloatArray]:
    """Return the centered ranks of `scores` by class, for the classes to test against the rest."""
    classes = list_scored_classes(scores.shape[1])
    return {
        index: stats.rankdata(scores[:, index]) - (len(scores) + 1) / 2
        for index in classes
        if len(classes) == 1 or index in y
    }


def _combine_p_values(p_values: list[float]) -> float:
    """Return Bonferroni's p-value for the hypothesis that no class is ranked above chance."""
    return min(1.0, len(p_values) * min(p_values))


def _compute_blocked_p_value(split: TrainTestSplit, scores: FloatArray) -> float:
    """Test `scores` against chance, allowing for the dependence that remains between blocks."""
    p_values, test = [], split.test
    for index, ranks in _center_ranks(scores, test.y).items():
        weights = np.zeros(len(split.full))
        weights[test.indices] = ranks
        size = len(ranks) / estimate_variance_inflation(weights, 1.0 * (split.full.y == index))
        p_values.append(_compute_correlation_p_value(ranks, test.y == index, size))
    return _combine_p_values(p_values)


def _compute_serial_inference(
    split: TrainTestSplit, scores: FloatArray, predicted: IntArray, gains: IntArray
) -> Inference:
    y, class_ranks = split.test.y, _center_ranks(scores, split.test.y)
    # The test period alone is too short to show slow drift in the target.
    targets = [np.concatenate([split.train.y, y]), y]

    def estimate_inflation(weights: FloatArray, index: int) -> float:
        return max(estimate_variance_inflation(weights, 1.0 * (each == index)) for each in targets)

    inflation = max(estimate_inflation(1.0 * np.abs(gains), index) for index in class_ranks)
    win_count, loss_count = ((gains == sign).sum() / inflation for sign in (1, -1))
    p_baseline = float(special.betainc(win_count, loss_count + 1, 0.5)) if win_count else 1.0

    sizes = {index: len(y) / estimate_inflation(each, index) for index, each in class_ranks.items()}
    p_chance = _combine_p_values(
        [
            _compute_correlation_p_value(ranks, y == index, sizes[index])
            for index, ranks in class_ranks.items()
        ]
    )
    independent_count = max(sizes.values())
    if independent_count < MIN_INDEPENDENT_COUNT:
        p_baseline = 1.0  # The inflation itself cannot be estimated from so little.

    inflation = max(
        *(estimate_inflation(2.0 * (predicted == index) - 1, index) for index in class_ranks),
        estimate_variance_inflation(np.ones(len(y)), 1.0 * (predicted == y)),
    )
    if not any(ranks.any() for ranks in class_ranks.values()):
        independent_count = len(y) / inflation
    return Inference(p_baseline, p_chance, len(y) / inflation, independent_count)
