"""Rows of a second table that are also training rows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from descentlab.core.arrays import BoolArray, FloatArray, IntArray

_ALPHA = 0.001
_MIN_KEY_AGREEMENT = 0.9  # Two tables that each number their rows from 1 agree far less often.
_CORRELATION_ALLOWANCE = 4  # Correlated columns coincide more often than independent ones.
_NEGLIGIBLE_RATE = 1e-4
_MIN_COPY_COUNT = 5  # Rounded measurements, as in the Iris table, occasionally coincide.

type KeyPair = tuple[FloatArray | IntArray, FloatArray | IntArray]  # Of `rows`, then `train_rows`.


def find_shared_rows(
    rows: FloatArray, train_rows: FloatArray, keys: Iterable[KeyPair]
) -> BoolArray:
    """Return the mask of `rows` that equal one of `train_rows` more often than chance explains.

    Rows of few-valued columns coincide anyway. They are told apart by `keys`, such as record
    numbers, if nearly all the rows that share a key are equal.
    """
    is_shared = np.zeros(len(rows), bool)
    has_copy = _find_copies(rows, train_rows)
    if not has_copy.any():
        return is_shared
    probabilities = _estimate_match_probabilities(rows, train_rows, has_copy)
    for key, train_key in keys:
        has_key = np.isin(key, train_key)
        is_equal = has_key & _find_copies(np.c_[rows, key], np.c_[train_rows, train_key])
        is_consistent = is_equal.sum() >= _MIN_KEY_AGREEMENT * has_key.sum()
        if is_consistent and probabilities[is_equal].prod() < _ALPHA:
            is_shared |= is_equal
    if is_shared.all():
        return is_shared
    chance_rate = float(np.mean(1 - (1 - probabilities[~is_shared]) ** len(train_rows)))
    rate = min(_CORRELATION_ALLOWANCE * chance_rate, (1 + chance_rate) / 2)
    copy_count = int((has_copy & ~is_shared).sum())
    if chance_rate > _NEGLIGIBLE_RATE:
        if copy_count < _MIN_COPY_COUNT:
            return is_shared
        rate = max(rate, float(pd.DataFrame(train_rows).duplicated(keep=False).mean()))
    is_excessive = stats.binom.sf(copy_count - 1, int((~is_shared).sum()), rate) < _ALPHA
    return has_copy if is_excessive else is_shared


def _find_copies(rows: FloatArray, train_rows: FloatArray) -> BoolArray:
    frame = pd.DataFrame(np.concatenate([rows, train_rows]) + 0.0)  # Adding 0 turns -0 into 0.
    hashes = pd.util.hash_pandas_object(frame.fillna(np.inf), index=False).to_numpy()
    return np.isin(hashes[: len(rows)], hashes[len(rows) :])


def _estimate_match_probabilities(
    rows: FloatArray, train_rows: FloatArray, has_copy: BoolArray
) -> FloatArray:
    """Return the probability that each of `rows` equals one row of independent columns.

    A row's own copy is not counted among the training values.
    """
    probabilities = np.ones(len(rows))
    for values, train_values in zip(rows.T, train_rows.T, strict=True):
        levels, counts = np.unique(train_values, return_counts=True)
        match_counts = np.append(counts, 0)[pd.Index(levels).get_indexer(pd.Index(values))]
        probabilities *= (match_counts - has_copy) / len(train_values)
    return probabilities
