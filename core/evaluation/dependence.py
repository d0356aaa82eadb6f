"""Serial dependence: its detection, and the variance inflation that it causes."""

import numpy as np
from scipy import signal, stats

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Dataset

_LAG_WINDOWS = (1, 6, 30)  # Autocorrelation is pooled over lags 1 to each of these.
_SEGMENT_COUNT, _SEGMENT_LENGTH = 10, 1000  # A larger table is examined in contiguous segments.
_MIN_ROW_COUNT = 12
_TIE_BREAK_SEED = 918_273_645  # A common seed could replay the draws that simulated the table.
_STRICT_ALPHA = 0.001
_LENIENT_ALPHA = 0.15
_MIN_CORRELATION = 0.1
# Without timestamps, mild dependence is more often the order of data entry than a time series.
_MIN_FILE_ORDER_TARGET_CORRELATION = 0.13
_MIN_FILE_ORDER_FEATURE_CORRELATION = 0.4
_MAX_SORTED_RUNS_PER_CLASS = 3
_MAX_DISCRETE_LEVEL_COUNT = 20
_VARIOGRAM_LAG = 6
_BLOCK_COUNT, _MIN_BLOCK_LENGTH = 50, 10
_MAX_REMAINING_CORRELATION = 0.25  # At the length of a block, relative to that at lag 1.


def detect_time_order(
    dataset: Dataset, labels: IntArray, groups: IntArray
) -> tuple[IntArray | None, str | None]:
    """Return each row's dense rank in time, or None for a random split, and the time column.

    The column is None for the file's row order. Dependence among the rows of one of `groups` is
    ignored, because keeping them together removes it.
    """
    if dataset.is_time_disabled:
        return None, None
    if dataset.timestamps is not None:
        time_ranks = np.unique(dataset.timestamps, return_inverse=True)[1]
        if dataset.is_time_requested or (
            time_ranks.any() and _depends_on_time(dataset, labels, groups, time_ranks)
        ):
            return time_ranks, dataset.time_name
    if dataset.groups is None and _depends_on_file_order(dataset, labels, groups):
        return np.arange(len(dataset)), None
    return None, None


def assign_blocks(labels: IntArray) -> IntArray | None:
    """Return each row's block of consecutive rows, if such blocks are nearly independent.

    That requires the autocorrelation of `labels`, shape (row_count,), to decay within one block.
    """
    length = len(labels) // _BLOCK_COUNT
    if length < _MIN_BLOCK_LENGTH:
        return None
    correlations = np.mean(
        [compute_autocorrelation(series, 3 * length // 2) for series in _center_classes(labels)],
        axis=0,
    )
    if correlations[length // 2 :].mean() > _MAX_REMAINING_CORRELATION * correlations[0]:
        return None
    return np.arange(len(labels)) * _BLOCK_COUNT // len(labels)


def argsort_by_time(time_ranks: IntArray) -> IntArray:
    """Return chronological indices. Ties are shuffled: a file may sort them by class."""
    return np.lexsort((np.random.default_rng(_TIE_BREAK_SEED).random(len(time_ranks)), time_ranks))


def _depends_on_time(
    dataset: Dataset, labels: IntArray, groups: IntArray, time_ranks: IntArray
) -> bool:
    rows = _select_segments(argsort_by_time(time_ranks))
    if len(rows) < _MIN_ROW_COUNT:
        return False
    labels, test = labels[rows], _AutocorrelationTest(groups[rows])
    target = _center_classes(labels)
    is_target_sufficient = dataset.groups is None and not _is_sorted_by_class(labels)
    if is_target_sufficient and test.is_significant(target, _STRICT_ALPHA, _MIN_CORRELATION):
        return True
    return test.is_significant(target, _LENIENT_ALPHA, 0.0) and test.is_significant(
        _compute_residuals(dataset, rows, labels), _STRICT_ALPHA, _MIN_CORRELATION
    )


def _depends_on_file_order(dataset: Dataset, labels: IntArray, groups: IntArray) -> bool:
    rows = _select_segments(np.sort(np.unique(groups, return_index=True)[1]))
    # With one run for each class, the order is a sort, however smooth the features are.
    if len(rows) < _MIN_ROW_COUNT or _count_runs(labels[rows]) == len(np.unique(labels[rows])):
        return False
    labels, test = labels[rows], _AutocorrelationTest(groups[rows])
    target = _center_classes(labels)
    if not test.is_significant(target, _LENIENT_ALPHA, _MIN_FILE_ORDER_TARGET_CORRELATION):
        return False
    residuals = _compute_residuals(dataset, rows, labels)
    if not test.is_significant(residuals, _STRICT_ALPHA, _MIN_FILE_ORDER_FEATURE_CORRELATION):
        return False
    columns = [column[~np.isnan(column)] for column in dataset.X[rows].T]
    if not _is_sorted_by_class(labels) and not any(map(_is_sort_key, columns)):
        return True
    # Sorting leaves a trend or steps plus independent noise. A time series is also locally smooth.
    return any(not _is_sort_key(column) and _is_locally_smooth(column) for column in columns)


def _select_segments(rows: IntArray) -> IntArray:
    if len(rows) <= _SEGMENT_COUNT * _SEGMENT_LENGTH:
        return rows
    return np.concatenate([part[:_SEGMENT_LENGTH] for part in np.array_split(rows, _SEGMENT_COUNT)])


def _compute_residuals(dataset: Dataset, rows: IntArray, labels: IntArray) -> list[FloatArray]:
    """Return each feature's ranks minus their class mean, with 0 for a missing value."""
    residuals = []
    for column in dataset.X[rows].T:
        residual = np.zeros(len(rows))
        for label in np.unique(labels):
            selected = (labels == label) & ~np.isnan(column)
            residual[selected] = stats.rankdata(column[selected]) / (selected.sum() + 1) - 0.5
        residuals.append(residual)
    return residuals


def _center_classes(labels: IntArray) -> list[FloatArray]:
    """Return each class's centered indicator. Of two classes, either one suffices."""
    present = np.unique(labels)
    indicators = (labels == label for label in (present if len(present) > 2 else present[-1:]))
    return [indicator - indicator.mean() for indicator in indicators]


def _count_runs(labels: IntArray) -> int:
    return 1 + int(np.count_nonzero(np.diff(labels)))


def _is_sorted_by_class(labels: IntArray) -> bool:
    return _count_runs(labels) <= _MAX_SORTED_RUNS_PER_CLASS * len(np.unique(labels))


def _is_sort_key(column: FloatArray) -> bool:
    """Return whether `column` is piecewise monotonic, or has each level in one or two runs."""
    differences = np.sign(column[1:] / 2 - column[:-1] / 2)
    change_count, level_count = np.count_nonzero(differences), len(np.unique(column))
    if level_count < 2:
        return False
    if level_count <= _MAX_DISCRETE_LEVEL_COUNT and change_count < 2 * level_count:
        return bool(4 * change_count < len(column))
    return bool(abs(differences.sum()) >= 0.8 * change_count)


def _is_locally_smooth(column: FloatArray) -> bool:
    """Return whether adjacent rows differ much less than rows `_VARIOGRAM_LAG` apart."""
    if len(np.unique(column)) <= _MAX_DISCRETE_LEVEL_COUNT:
        return False
    ranks = stats.rankdata(column)
    near, far = (np.abs(ranks[lag:] - ranks[:-lag]).mean() for lag in (1, _VARIOGRAM_LAG))
    return bool(near < far * min(0.75, 1 - 4 / np.sqrt(len(ranks))))


class _AutocorrelationTest:
    """A one-sided test of the correlation between nearby rows of different groups.

    The variance is clustered by pair of groups, so repeated rows add no false evidence.
    """

    def __init__(self, groups: IntArray) -> None:
        self._windows: list[tuple[IntArray, IntArray, IntArray]] = []
        for max_lag in _LAG_WINDOWS:
            if 4 * max_lag > len(groups):
                break
            lags = range(1, max_lag + 1)
            earlier = np.concatenate([np.arange(len(groups) - lag) for lag in lags])
            later = np.concatenate([np.arange(lag, len(groups)) for lag in lags])
            differs = groups[earlier] != groups[later]
            earlier, later = earlier[differs], later[differs]
            low, high = np.sort([groups[earlier], groups[later]], axis=0)
            pair_codes = np.unique(low * (groups.max() + 1) + high, return_inverse=True)[1]
            self._windows.append((earlier, later, pair_codes))

    def is_significant(
        self, series: list[FloatArray], alpha: float, min_correlation: float
    ) -> bool:
        """Return whether any centered `series` is autocorrelated, at family-wise level `alpha`."""
        critical_value = stats.norm.isf(alpha / (len(series) * len(self._windows)))
        for values in series:
            for earlier, later, pair_codes in self._windows:
                products = values[earlier] * values[later]
                total = products.sum()
                if total > min_correlation * len(products) * np.mean(values**2):
                    standard_error = np.linalg.norm(np.bincount(pair_codes, products))
                    if total > critical_value * standard_error:
                        return True
        return False


def compute_autocorrelation(values: FloatArray, lag_count: int) -> FloatArray:
    """Return the autocorrelation of `values` about zero, at lags 1 to `lag_count`."""
    products = signal.fftconvolve(values, values[::-1])[len(values) - 1 :]
    if not values.any():
        return np.zeros(lag_count)
    return np.asarray(np.pad(products[1:], (0, lag_count))[:lag_count] / products[0])


def estimate_variance_inflation(weights: FloatArray, series: FloatArray) -> float:
    """Return the factor by which dependence in `series` inflates the variance of a weighted sum.

    This is Bartlett's formula, conditional on `weights`. It is truncated at the lag that gives
    the largest value, because sample autocorrelations are biased downward.
    """
    lag_count = max(1, len(weights) // 2)
    products = compute_autocorrelation(weights, lag_count) * compute_autocorrelation(
        series - series.mean(), lag_count
    )
    return 1 + 2 * max(0.0, float(np.cumsum(products).max()))
