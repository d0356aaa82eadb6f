"""One-sided tests against the baseline and against chance, for independent or clustered rows."""

import math

import numpy as np
from scipy import signal, stats

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.evaluation.metrics import list_scored_classes

_MIN_ASYMPTOTIC_CLASS_SIZE = 10
_MIN_ASYMPTOTIC_GROUP_COUNT = 200
_MAX_EXACT_SAMPLE_SIZE = 500
_RANK_SUM_DRAW_COUNT = 200_000
_RANDOMIZATION_DRAW_COUNT = 10_000
_PERMUTATION_BUDGET = 5_000_000  # Draws × rows.
_PERMUTATION_COUNT_BOUNDS = (1000, 10_000)


def compute_accuracy_p_value(differences: IntArray) -> float:
    """Return the exact sign-flip p-value of the sum of `differences`, one for each group.

    A difference is the model's correct row count minus the baseline's. With groups of equal
    weight, this is McNemar's exact test.
    """
    weights, counts = np.unique(np.abs(differences[differences != 0]), return_counts=True)
    if len(weights) <= 1:
        return float(stats.binom.sf((differences > 0).sum() - 1, counts.sum(), 0.5))
    distribution = np.ones(1)  # Of the sum of the positive differences.
    for weight, count in zip(weights, counts, strict=True):
        term = np.zeros(weight * count + 1)
        term[::weight] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        distribution = signal.convolve(distribution, term)
    return float(np.clip(distribution[differences[differences > 0].sum() :].sum(), 0, 1))


def compute_auc_p_value(scores: FloatArray, positive: BoolArray) -> float:
    """Return the p-value of the Mann-Whitney test of AUC against 0.5. NaN with one class."""
    minority_count = min(int(positive.sum()), int((~positive).sum()))
    if minority_count == 0:
        return math.nan
    if scores.min() == scores.max():
        return 1.0
    if minority_count < _MIN_ASYMPTOTIC_CLASS_SIZE:
        return _permute_rank_sum(scores, positive)
    test = stats.mannwhitneyu(scores[positive], scores[~positive], alternative="greater")
    return float(test.pvalue)


def _permute_rank_sum(scores: FloatArray, positive: BoolArray) -> float:
    """With a small class and tied scores, the normal approximation is anti-conservative."""
    if 2 * positive.sum() > len(positive):
        scores, positive = -scores, ~positive
    ranks, shape = stats.rankdata(scores), (_RANK_SUM_DRAW_COUNT, positive.sum())
    if len(ranks) <= _MAX_EXACT_SAMPLE_SIZE:
        return _enumerate_rank_sum((2 * ranks).astype(np.int64), positive)
    draws = np.sort(np.random.default_rng(0).integers(len(ranks), size=shape))
    sums = ranks[draws[(np.diff(draws) > 0).all(axis=1)]].sum(axis=1)
    return float((1 + (sums >= ranks[positive].sum()).sum()) / (1 + len(sums)))


def _enumerate_rank_sum(ranks: IntArray, positive: BoolArray) -> float:
    """Return the exact p-value, by counting the subsets of integer `ranks` by size and sum."""
    subset_size = int(positive.sum())
    counts = np.zeros((subset_size + 1, subset_size * ranks.max() + 1))
    counts[0, 0] = 1
    for rank in ranks:
        counts[1:, rank:] += counts[:-1, :-rank].copy()
    return float(counts[-1, ranks[positive].sum() :].sum() / counts[-1].sum())


def compute_mean_auc_p_value(scores: FloatArray, y: IntArray) -> float:
    """Return the permutation p-value of the mean one-against-rest AUC. NaN with one class.

    `scores` has a column for each class, and each class has a row in `y`.
    """
    counts, row_count = np.bincount(y), len(y)
    if len(counts) < 2:
        return math.nan
    # The AUCs' total excess over 0.5 is the sum of each row's term for its own class.
    ranks = stats.rankdata(scores, axis=0) - (row_count + 1) / 2
    terms = ranks / (counts * (row_count - counts))
    observed = terms[np.arange(row_count), y].sum()
    residuals = terms - (terms @ counts / row_count)[:, None]
    variance = float((residuals**2 @ counts).sum() / (row_count - 1))  # Hoeffding's formula.
    if not variance > 0:
        return 1.0
    if counts.min() >= _MIN_ASYMPTOTIC_CLASS_SIZE:
        return float(stats.norm.sf(observed / math.sqrt(variance)))
    rng, rows = np.random.default_rng(0), np.arange(row_count)
    draw_count = int(np.clip(_PERMUTATION_BUDGET // row_count, *_PERMUTATION_COUNT_BOUNDS))
    shuffled = rng.permuted(np.broadcast_to(y.astype(np.int8), (draw_count, row_count)), axis=1)
    sums = np.concatenate([terms[rows, part].sum(axis=1) for part in np.array_split(shuffled, 20)])
    return float((1 + (sums >= observed - 1e-12).sum()) / (1 + draw_count))


def compute_clustered_auc_p_value(scores: FloatArray, y: IntArray, groups: IntArray) -> float:
    """Return the p-value of AUC against 0.5, with equal weight for each of the dense `groups`.

    `scores` has shape (row_count, class_count). With more than two classes, the AUC is the mean
    over those that occur in `y`.
    """
    classes = np.intersect1d(list_scored_classes(scores.shape[1]), y)
    if len(np.unique(y)) < 2:
        return math.nan
    sizes, ranks = np.bincount(groups), stats.rankdata(scores[:, classes], axis=0)
    indicators = y[:, None] == classes
    weights = 1 / indicators.var(axis=0)

    def average_groups(values: FloatArray | BoolArray) -> FloatArray:
        return np.column_stack([np.bincount(groups, column) / sizes for column in values.T])

    mean_ranks, rates = average_groups(ranks), average_groups(indicators)
    if not np.isin(rates, (0, 1)).all():
        products = (ranks - mean_ranks[groups]) * (indicators - rates[groups])
        p_value = _randomize_covariance(
            average_groups(products) @ weights,
            (mean_ranks - mean_ranks.mean(axis=0)) * weights,
            rates - rates.mean(axis=0),
        )
    elif len(classes) == 1:
        p_value = compute_auc_p_value(mean_ranks[:, 0], rates[:, 0] == 1)
    else:
        p_value = compute_mean_auc_p_value(mean_ranks, rates.argmax(axis=1))
    excesses = ((ranks - ranks.mean(axis=0)) * indicators).sum(axis=0)
    if len(sizes) < len(groups) and excesses @ weights < 0:
        return max(p_value, 0.5)  # The AUC that is reported weights rows, and is below 0.5.
    return p_value


def _randomize_covariance(within: FloatArray, mean_ranks: FloatArray, rates: FloatArray) -> float:
    """Test the covariance of rank and class: `within` groups plus between their centered means.

    `mean_ranks` and `rates` have shape (group_count, class_count). The first part has its signs
    flipped and the second is permuted. Studentizing keeps the test valid when group sizes differ.
    """

    def studentize(terms: FloatArray) -> FloatArray:
        return np.asarray(terms.sum(axis=-1) / np.maximum(np.linalg.norm(terms, axis=-1), 1e-9))

    observed = studentize(within + (mean_ranks * rates).sum(axis=1))
    if len(within) >= _MIN_ASYMPTOTIC_GROUP_COUNT:
        return float(stats.norm.sf(observed))
    rng, shape = np.random.default_rng(0), (_RANDOMIZATION_DRAW_COUNT, len(within))
    indices = np.arange(len(within))
    between = (mean_ranks @ rates.T)[indices, rng.permuted(np.broadcast_to(indices, shape), axis=1)]
    draws = studentize(rng.choice((-1.0, 1.0), shape) * within + between)
    return float((1 + (draws >= observed - 1e-9).sum()) / (1 + len(draws)))
