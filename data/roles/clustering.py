"""How much more similar rows are when they share the value of one column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.data.table import Column, ColumnKind

_MAX_ROWS = 5000
_MIN_PAIRS = 10
_MIN_Z_SCORE = 3.5
_MIN_MEAN_SCORE = 0.1
_MIN_COLUMN_SCORE = 0.3


@dataclass(frozen=True)
class Clustering:
    """A column's score is 0 if it is unrelated to the levels, and 1 if constant in each."""

    mean: float = 0.0
    maximum: float = 0.0
    is_significant: bool = False


def measure_clustering(
    column: Column, others: Sequence[Column], ignores_duplicates: bool
) -> Clustering:
    """Compare distances in `others` within the levels of `column` and between its levels.

    A numeric level is compared with the next higher one. Rows with adjacent values of a
    measurement are as similar as rows with equal values, so only an identifier scores highly.
    If `ignores_duplicates`, pairs of rows that are equal in all of `others` do not count.
    """
    rows, same_level, other_level, random_rows = _sample_pairs(column)
    if not others or len(rows) < _MIN_PAIRS:
        return Clustering()
    within, between, overall = (
        np.column_stack([_compute_distances(other, rows, partners) for other in others])
        for partners in (same_level, other_level, random_rows)
    )
    if ignores_duplicates:
        is_distinct = within.any(axis=1)
        within, between = within[is_distinct], between[is_distinct]
        if len(within) < _MIN_PAIRS:
            return Clustering()
    scale = np.maximum(overall.mean(axis=0), between.mean(axis=0))
    # A column that varies smoothly with the levels is a function of a measurement.
    is_informative = between.mean(axis=0) > 0.6 * scale
    gains = np.divide(between - within, scale, out=np.zeros_like(within), where=is_informative)
    scores = gains.mean(axis=0)
    has_clustered_column = (scores >= _MIN_COLUMN_SCORE) & _is_significant(gains)
    is_clustered_overall = scores.mean() >= _MIN_MEAN_SCORE and _is_significant(gains.mean(axis=1))
    return Clustering(
        float(scores.mean()),
        float(scores.max()),
        bool(has_clustered_column.any() or is_clustered_overall),
    )


def _sample_pairs(column: Column) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """Return rows of repeated levels, and for each a row of its own, another and any level."""
    generator = np.random.default_rng(0)
    levels, counts = column.value_counts
    # The lowest levels are sampled whole, which preserves repeats in a large shuffled table.
    level_count = min(max(int(np.searchsorted(np.cumsum(counts), _MAX_ROWS)) + 1, 20), len(levels))
    counts = counts[:level_count]
    rows = generator.permutation(np.flatnonzero(column.values <= levels[level_count - 1]))
    rows = rows[np.argsort(column.values[rows], kind="stable")]
    starts, codes = np.cumsum(counts) - counts, np.repeat(np.arange(level_count), counts)
    indices = generator.permutation(np.flatnonzero(counts[codes] > 1))[:_MAX_ROWS]
    codes = codes[indices]
    same_level = starts[codes] + (indices - starts[codes] + 1) % counts[codes]
    if column.kind is ColumnKind.NUMBER:
        other_codes = np.where(codes + 1 < level_count, codes + 1, codes - 1)
    else:
        other_codes = (codes + generator.integers(1, level_count, len(codes))) % level_count
    other_level = starts[other_codes] + generator.integers(counts[other_codes])
    return rows[indices], rows[same_level], rows[other_level], generator.choice(rows, len(indices))


def _compute_distances(column: Column, rows: IntArray, partners: IntArray) -> FloatArray:
    """Return a distance per pair, which is 0 where a value is missing or infinite."""
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.abs(column.values[rows] - column.values[partners])
    distances = np.minimum(np.nan_to_num(distances, posinf=0), 1e100)
    return distances if column.kind is ColumnKind.NUMBER else np.sign(distances)


def _is_significant(gains: FloatArray) -> np.ndarray:
    # Each row takes part in two pairs, which halves the effective sample size.
    standard_error = gains.std(axis=0) / np.sqrt(len(gains) / 2)
    return np.asarray(gains.mean(axis=0) > _MIN_Z_SCORE * standard_error)
