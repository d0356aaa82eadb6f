"""The time column, which orders the rows for a chronological split."""

import re
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.data.roles import column_names
from descentlab.data.roles.repeating_identifiers import fill_forward
from descentlab.data.selection.config import Selection
from descentlab.data.selection.diagnostics import InvalidTimeColumnError, TargetAsSplitColumnError
from descentlab.data.selection.outcome_names import is_follow_up_name
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_MIN_DISTINCT_TIMES = 10
_YEAR_RANGE = (1700, 2200)
_TIME_OF_DAY = re.compile(r"\d\d?:")
_BIRTH_NAME = column_names.TermPattern(r"dob birth\w* born nacimiento nascimento nac")
_END_NAME = column_names.TermPattern(
    r"end last death discharge expir\w* updated fin alta muerte defuncion obito"
)
_EXCLUDED_REASONS = (
    ExclusionReason.BY_USER,
    ExclusionReason.MOSTLY_EMPTY,
    ExclusionReason.CONSTANT,
    ExclusionReason.GROUP,
)


def find_time_column(table: Table, target: str) -> str | None:
    """Return the name of the column that most probably holds the time of each row."""
    columns = [
        column
        for column in table.columns
        if column.name != target and column.exclusion_reason not in _EXCLUDED_REASONS
    ]
    dates = [column for column in columns if _is_row_date(table, column)]
    if dates:
        return min(dates, key=_rank_date_column).name
    counters = [
        column
        for column in columns
        if column.kind is ColumnKind.NUMBER
        and column_names.is_time_name(column.name)
        and not is_follow_up_name(column.name, target)
        and _is_time_counter(table, column, target)
    ]
    return max(counters, key=lambda column: len(column.value_counts[0])).name if counters else None


def list_time_columns(table: Table, selection: Selection) -> tuple[str, ...]:
    """Return the names that the user can choose as `selection.time`, dates first."""
    columns = [
        column
        for column in table.columns
        if column.name == selection.time_column
        or (
            column.kind in (ColumnKind.DATE, ColumnKind.NUMBER)
            and column.name != selection.target
            and column.exclusion_reason not in _EXCLUDED_REASONS
        )
    ]
    columns.sort(key=lambda column: not _is_temporal(column))
    return tuple(column.name for column in columns)


def select_time(table: Table, selection: Selection, name: str | None) -> Selection:
    """Return `selection` with a requested chronological split by column `name`, or with none."""
    if name is None:
        return replace(selection, time_column=None, is_time_requested=False, is_time_disabled=True)
    column = table.get_column(name)
    if column.name == selection.target:
        raise TargetAsSplitColumnError(column.name)
    if column.kind not in (ColumnKind.DATE, ColumnKind.NUMBER):
        raise InvalidTimeColumnError(column.name)
    return replace(
        selection, time_column=column.name, is_time_requested=True, is_time_disabled=False
    )


def list_time_components(table: Table, name: str, target: str) -> list[Column]:
    """Return column `name`, or the year, month and day columns that it is one of."""
    column = table.get_column(name)
    if _get_component_rank(column) is None:
        return [column]
    by_rank = {
        rank: item
        for item in (*table.columns, column)
        if item.name != target and (rank := _get_component_rank(item)) is not None
    }
    return [by_rank[rank] for rank in sorted(by_rank)]


def compute_row_times(components: list[Column], rows: IntArray) -> FloatArray | None:
    """Return the time since the earliest of `rows`, or None if `components` hold no time.

    A row without a time takes that of the previous row.
    """
    keys = []
    for column in components:
        values = column.values if column.kind is ColumnKind.NUMBER else column.compute_timestamps()
        if values is not None and (is_finite := np.isfinite(values[rows])).any():
            keys.append(fill_forward(np.where(is_finite, values[rows], np.nan)))
    if not keys:
        return None
    times = keys[0]
    for key in keys[1:]:
        major, minor = (np.unique(item, return_inverse=True)[1] for item in (times, key))
        times = (major * (minor.max() + 1) + minor).astype(float)
    return np.asarray(times - times.min())


def _is_temporal(column: Column) -> bool:
    return column.exclusion_reason is ExclusionReason.DATE or column_names.is_time_name(column.name)


def _get_component_rank(column: Column) -> int | None:
    is_usable = column.exclusion_reason in (None, ExclusionReason.CONSTANT)
    is_component = is_usable and column.kind is ColumnKind.NUMBER
    return column_names.get_time_unit_rank(column.name) if is_component else None


def _is_row_date(table: Table, column: Column) -> bool:
    if column.kind is not ColumnKind.DATE and column.exclusion_reason is not ExclusionReason.DATE:
        return False
    # A date of birth is an attribute of a person, except in a table of births.
    is_birth_date = _BIRTH_NAME.search(column_names.normalize_name(column.name))
    if is_birth_date and table.apgar is None:
        return False
    return (len(column.labels) or len(column.value_counts[0])) >= _MIN_DISTINCT_TIMES


def _rank_date_column(column: Column) -> tuple[bool, bool, bool]:
    is_time_of_day = bool(column.labels and _TIME_OF_DAY.match(column.labels[0]))
    is_end = bool(_END_NAME.search(column_names.normalize_name(column.name)))
    return is_time_of_day, is_end, column.missing_count > len(column.values) / 10


def _is_time_counter(table: Table, column: Column, target: str) -> bool:
    components = list_time_components(table, column.name, target)
    times = compute_row_times(components, np.arange(len(table)))
    if times is None or len(distinct := np.unique(times)) < _MIN_DISTINCT_TIMES:
        return False
    minimum, maximum = components[0].value_range
    if _YEAR_RANGE[0] <= minimum and maximum <= _YEAR_RANGE[1]:
        return True
    steps = np.diff(times)
    is_ordered = min((steps < 0).sum(), (steps > 0).sum()) <= 0.1 * np.count_nonzero(steps)
    # Shuffled rows of a regular series. A week of gestation or an hour of the day has few values.
    is_regular = len(distinct) > 60 and (np.diff(distinct) == np.diff(distinct).min()).mean() > 0.9
    return bool(is_ordered or is_regular)
