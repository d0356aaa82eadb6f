"""The reasons to exclude a column from the default features that need no other column."""

from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.data.roles import column_names
from descentlab.data.roles.column_names import IdentifierName
from descentlab.data.table import Column, ColumnKind, ExclusionReason, get_default_name

MAX_CATEGORIES = 50
_SAMPLE_SIZE = 1000
_MIN_COUNTER_ROWS = 8
_MIN_IRREGULAR_COUNTER_VALUES = 15
_DATE_NAME = column_names.TermPattern("date datetime timestamp fecha datum dob")
# Spreadsheet serial days, 20240131, and seconds or milliseconds since 1970.
_DATE_RANGES = ((7_000, 60_000), (19_000_101, 21_001_231), (1e8, 4e12))


def mark_exclusion(column: Column, position: int) -> Column:
    """Return `column` with `exclusion_reason` set. `position` is its index in the table."""
    return replace(column, exclusion_reason=_find_exclusion_reason(column, position))


def sample_whole_numbers(column: Column) -> FloatArray | None:
    """Return the first finite values of `column`, or None unless all are whole numbers."""
    sample = column.values[:_SAMPLE_SIZE]
    sample = sample[np.isfinite(sample)]
    return sample if len(sample) and (sample == np.round(sample)).all() else None


def is_counter_start(value: float) -> bool:
    """Return whether serial numbers start at `value`: 0, 1, 100, 101, 1001 and so on."""
    return value >= 0 and value % 100 in (0, 1)


def _find_exclusion_reason(column: Column, position: int) -> ExclusionReason | None:
    if column.missing_count > len(column.values) / 2:
        return ExclusionReason.MOSTLY_EMPTY
    if column.kind is ColumnKind.DATE or _is_numeric_date(column):
        return ExclusionReason.DATE
    if _is_constant(column):
        return ExclusionReason.CONSTANT
    if _is_identifier(column, position):
        is_time = column_names.is_time_name(column.name)
        return ExclusionReason.DATE if is_time else ExclusionReason.IDENTIFIER
    if column.kind is ColumnKind.TEXT:
        return ExclusionReason.TEXT
    return ExclusionReason.MANY_CATEGORIES if len(column.labels) > MAX_CATEGORIES else None


def _is_numeric_date(column: Column) -> bool:
    name = column_names.normalize_name(column.name)
    if column.kind is not ColumnKind.NUMBER or not _DATE_NAME.search(name):
        return False
    minimum, maximum = column.value_range
    return any(start <= minimum and maximum <= end for start, end in _DATE_RANGES)


def _is_constant(column: Column) -> bool:
    sample = column.values[:_SAMPLE_SIZE]  # Avoids a full pass over nearly every column.
    is_varying = np.fmin.reduce(sample) < np.fmax.reduce(sample)
    return not is_varying and column.value_range[0] == column.value_range[1]


def _is_identifier(column: Column, position: int) -> bool:
    sample = sample_whole_numbers(column)
    if sample is None:
        return False
    distinct_count = len(np.unique(sample))
    if column_names.classify_identifier_name(column.name) is IdentifierName.CERTAIN:
        return distinct_count > min(10, len(sample) / 2)
    if distinct_count >= 0.9 * len(sample) and column_names.is_record_number_name(column.name):
        return True
    if column.kind is not ColumnKind.NUMBER or len(sample) < _MIN_COUNTER_ROWS:
        return False
    if column.name == get_default_name(0) and np.median(sample) >= 100_000:
        return distinct_count >= 0.9 * len(sample)
    if column_names.is_quantity_name(column.name):
        return False
    if distinct_count == len(sample):
        return _is_serial_number(column, sample, position)
    # A counter that restarts in each class. A time unit, such as the hour, is a cyclic feature.
    return bool(
        distinct_count >= _MIN_IRREGULAR_COUNTER_VALUES
        and sample[0] in (0, 1)
        and (np.diff(sample) == 1).mean() >= 0.9
        and not column_names.is_time_name(column.name)
    )


def _is_serial_number(column: Column, sample: FloatArray, position: int) -> bool:
    """Return whether `column`, whose `sample` is distinct whole numbers, numbers the rows."""
    minimum, maximum = column.value_range
    span, row_count = maximum - minimum + 1, len(column.values) - column.missing_count
    # Consecutive values from 18 or from 10 are measurements, such as ages or degrees.
    has_serial_start = is_counter_start(minimum) or (position == 0 and minimum >= 100)
    steps = np.diff(sample)
    if position > 1 and 0.2 < (steps > 0).mean() < 0.8:  # A rank among the features.
        return False
    if span == row_count:
        return has_serial_start
    if len(sample) < _MIN_IRREGULAR_COUNTER_VALUES:
        return False
    if row_count < span <= 1.25 * row_count:  # Some rows were deleted.
        return has_serial_start or 0 <= minimum <= 5
    if position != 0 or minimum < 0:
        return False
    is_filtered_counter = (steps > 0).all() and np.median(steps) <= 3 and not 10 < minimum < 100
    has_fixed_width = minimum >= 100_000 and len(f"{minimum:.0f}") == len(f"{maximum:.0f}")
    return bool(is_filtered_counter or (has_fixed_width and (sample % 10).any()))
