"""Imputing, one-hot encoding and standardizing, fitted on training rows only."""

from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.dataset import Feature

_BATCH_CELL_COUNT = 50_000


@dataclass(frozen=True, eq=False)
class Encoder:
    """Maps X (row_count, feature_count) to one column per number and per training category."""

    column_names: tuple[str, ...]
    feature_indices: IntArray  # Per column: the feature it comes from.
    category_codes: IntArray  # Per column: the category it stands for, or -1.
    fill_values: FloatArray  # Per feature: the median, or the commonest category.
    mean: FloatArray
    scale: FloatArray

    @property
    def feature_slices(self) -> list[slice]:
        """Per feature: its columns."""
        bounds = np.searchsorted(self.feature_indices, np.arange(len(self.fill_values) + 1))
        return list(starmap(slice, pairwise(bounds.tolist())))

    def encode_unscaled(self, values: FloatArray) -> FloatArray:
        columns = np.where(np.isnan(values), self.fill_values, values)[:, self.feature_indices]
        one_hot = self.category_codes >= 0
        columns[:, one_hot] = columns[:, one_hot] == self.category_codes[one_hot]
        return columns

    def transform(self, values: FloatArray) -> FloatArray:
        return (self.encode_unscaled(values) - self.mean) / self.scale


def fit_encoder(values: FloatArray, features: tuple[Feature, ...], standardize: bool) -> Encoder:
    """Fit an `Encoder` on `values`, shape (row_count, len(features)).

    `standardize` uses the population standard deviation, and leaves one-hot columns at 0 or 1.
    """
    fill, mean, scale = np.zeros(len(features)), np.zeros(len(features)), np.ones(len(features))
    numeric = np.flatnonzero([not feature.categories for feature in features])
    step = max(1, _BATCH_CELL_COUNT // len(values))
    for start in range(0, len(numeric), step):
        indices = numeric[start : start + step]
        # NumPy sums pairwise, and so most accurately, only along a contiguous axis.
        columns = np.ascontiguousarray(values.T[indices])
        is_missing = np.isnan(columns)
        fill[indices] = _compute_medians(columns, is_missing)
        if standardize:
            np.copyto(columns, fill[indices, None], where=is_missing)
            mean[indices], scale[indices] = _compute_means_and_scales(columns)
    names: list[str] = []
    source: list[int] = []
    category: list[int] = []
    for index, feature in enumerate(features):
        if feature.categories:
            column = values[:, index]
            levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            fill[index] = levels[np.argmax(counts)] if len(levels) else 0
            codes = [int(code) for code in levels]
            names += [f"{feature.name} = {feature.categories[code]}" for code in codes]
        else:
            codes = [-1]
            names.append(feature.name)
        source += [index] * len(codes)
        category += codes
    feature_indices, category_codes = np.array([source, category], dtype=np.int64)
    return Encoder(
        tuple(names),
        feature_indices,
        category_codes,
        fill,
        mean[feature_indices],
        scale[feature_indices],
    )


def _compute_medians(columns: FloatArray, is_missing: BoolArray) -> FloatArray:
    """Return `np.nanmedian` of each of `columns`, several times faster, or 0 if it is empty."""
    counts = columns.shape[1] - np.count_nonzero(is_missing, axis=1)
    lower, upper = np.sort(columns)[np.arange(len(columns)), [(counts - 1) // 2, counts // 2]]
    is_even = counts % 2 == 0
    lower[is_even] = (lower[is_even] + upper[is_even]) / 2
    return np.where(counts > 0, lower, 0.0)


def _compute_means_and_scales(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    minima, maxima = columns.min(axis=1), columns.max(axis=1)
    # A power of two changes no digit, and keeps the squares of 1e300 and 1e-300 in range.
    units = np.ldexp(1.0, np.frexp(np.maximum(-minima, maxima))[1] - 1)
    scaled, is_constant = columns / units[:, None], minima == maxima
    return (
        np.where(is_constant, minima, scaled.mean(axis=1) * units),
        np.where(is_constant, 1.0, scaled.std(axis=1) * units),
    )
