"""Two sources of data leakage: duplicate rows, and a feature that determines the target."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.evaluation.diagnostics import PossibleTargetLeakage, TargetLeakage
from descentlab.core.evaluation.metrics import RocCurveBatch
from descentlab.core.evaluation.subset import Subset

_MIN_RATIO_TO_CHANCE = 4
_MIN_DUPLICATE_COUNT = 5  # Rounded, correlated measurements occasionally coincide.
_LEAKAGE_BALANCED_ACCURACY = 0.98
_SUSPICIOUS_AUC = 0.95
# A lower AUC suffices if one threshold isolates this fraction of a class without any error.
_SUSPICIOUS_ISOLATED_FRACTION, _MIN_ISOLATING_AUC = 0.6, 0.85
_MAX_SUSPICIOUS_COUNT = 3  # With more such features, the problem is simply easy.
_MIN_CLASS_SIZE = 8  # With fewer groups, some feature separates the classes by chance.
_MIN_ROWS_PER_CATEGORY = 5
_MAX_EXAMINED_ROW_COUNT = 20_000
_BATCH_CELL_COUNT = 50_000


def detect_duplicates(subset: Subset) -> IntArray | None:
    """Return a code for each row, equal for identical rows, or None if chance explains them.

    Chance is the number of duplicates left after shuffling each column within each class.
    Duplicates within one group of `subset` are not counted.
    """
    values = subset.X
    codes = _encode_rows(values)
    indices = np.sort(np.unique(codes * len(codes) + subset.groups, return_index=True)[1])
    duplicate_count = len(indices) - codes.max() - 1
    if duplicate_count < _MIN_DUPLICATE_COUNT:
        return None
    shuffled, labels, rng = values[indices], subset.labels[indices], np.random.default_rng(0)
    for label in np.unique(labels)[::-1]:
        shuffled[labels == label] = rng.permuted(shuffled[labels == label], axis=0)
    chance_count = len(indices) - _encode_rows(shuffled).max() - 1
    is_excessive = duplicate_count >= _MIN_DUPLICATE_COUNT + _MIN_RATIO_TO_CHANCE * chance_count
    return codes if is_excessive else None


def _encode_rows(values: FloatArray) -> IntArray:
    """Encode column by column, because sorting whole rows is slow and holds the GIL."""
    row_codes = np.zeros(len(values), dtype=np.int64)
    for column in values.T:
        codes = np.unique(column, return_inverse=True)[1]
        distinct, row_codes = np.unique(row_codes * len(values) + codes, return_inverse=True)
        if len(distinct) == len(values):
            break
    return row_codes


def merge_groups(first: IntArray, second: IntArray) -> IntArray:
    """Return the connected components of rows that share a code in `first` or in `second`."""
    offset = first.max() + 1
    node_count = offset + second.max() + 1
    edges = coo_array((np.ones(len(first)), (first, offset + second)), (node_count, node_count))
    return np.asarray(connected_components(edges, directed=False)[1][first], dtype=np.int64)


def detect_target_leakage(train: Subset) -> tuple[dict[str, float], list[object]]:
    """Return each feature's best single-rule balanced accuracy, and the leakage diagnostics.

    With several classes, that is the mean over their pairs, and leakage must separate every pair.
    """
    subset = train.subsample(_MAX_EXAMINED_ROW_COUNT, seed=0)
    min_size = min(_MIN_CLASS_SIZE, train.second_class_count)
    pairs = combinations(np.flatnonzero(train.class_counts >= min_size).tolist(), 2)
    pair_rows = [np.flatnonzero(np.isin(subset.y, pair)) for pair in pairs]
    indicators = [subset.labels[rows] == subset.labels[rows].max() for rows in pair_rows]
    features, columns, strengths, scores = subset.dataset.features, subset.X.T, {}, {}
    step = max(1, _BATCH_CELL_COUNT // len(subset))
    for start in range(0, len(features), step):
        batch = slice(start, start + step)
        is_categorical = [bool(feature.categories) for feature in features[batch]]
        by_pair = [
            _score_features(columns[batch, rows], indicator, is_categorical)
            for rows, indicator in zip(pair_rows, indicators, strict=True)
        ]
        for feature, values in zip(features[batch], np.stack(by_pair, axis=1), strict=True):
            strengths[feature.name] = float(values[:, 0].mean())
            scores[feature.name] = _FeatureScore(*values.min(axis=0).tolist())
    leakage: list[object] = []
    if min_size == _MIN_CLASS_SIZE:
        suspicious_count = sum(score.is_suspicious for score in scores.values())
        for name, score in scores.items():
            if score.balanced_accuracy >= _LEAKAGE_BALANCED_ACCURACY:
                leakage.append(TargetLeakage(name, score.balanced_accuracy))
            elif score.is_suspicious and suspicious_count <= _MAX_SUSPICIOUS_COUNT:
                leakage.append(PossibleTargetLeakage(name, score.auc))
    return strengths, leakage


@dataclass(frozen=True)
class _FeatureScore:
    balanced_accuracy: float  # Of the best threshold or subset of categories.
    auc: float
    isolated_fraction: float  # The highest recall of a class at a precision of 1.

    @property
    def is_suspicious(self) -> bool:
        is_isolating = self.isolated_fraction >= _SUSPICIOUS_ISOLATED_FRACTION
        return self.auc >= (_MIN_ISOLATING_AUC if is_isolating else _SUSPICIOUS_AUC)


def _score_features(
    columns: FloatArray, positive: BoolArray, is_categorical: list[bool]
) -> FloatArray:
    """Return the fields of a `_FeatureScore` for each of `columns`, which it overwrites."""
    for index in np.flatnonzero(is_categorical):
        codes = np.unique(columns[index], return_inverse=True)[1]
        has_enough_rows = (codes.max() + 1) * _MIN_ROWS_PER_CATEGORY <= len(codes)
        positive_rates = np.bincount(codes, positive) / np.bincount(codes)
        columns[index] = positive_rates[codes] if has_enough_rows else 0
    # A missing value counts as the lowest or the highest, whichever separates better.
    is_missing = np.isnan(columns)
    scores = _score_thresholds(np.where(is_missing, -np.inf, columns), positive)
    if not is_missing.any():
        return scores
    others = _score_thresholds(np.where(is_missing, np.inf, columns), positive)
    return np.where(others[:, :1] > scores[:, :1], others, scores)


def _score_thresholds(columns: FloatArray, positive: BoolArray) -> FloatArray:
    curves = RocCurveBatch(columns, positive)
    aucs, rates = np.array(curves.compute_aucs()), curves.rates * curves.is_point
    tails = np.concatenate([rates, 1 - rates], axis=2)  # Above, then below, each threshold.
    return np.column_stack(
        [
            0.5 + np.ptp(rates, axis=0).max(axis=1) / 2,
            np.maximum(aucs, 1 - aucs),
            np.where(tails.min(axis=0) == 0, tails.max(axis=0), 0).max(axis=1),
        ]
    )
