"""Applying a selection to a table."""

from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import MAX_CLASS_COUNT, Dataset, Feature, Task
from descentlab.data import errors
from descentlab.data.omissions import OmittedRows
from descentlab.data.selection.config import Selection
from descentlab.data.selection.defaults import list_excluded_columns
from descentlab.data.selection.diagnostics import (
    ClassCountError,
    InvalidTimeColumnError,
    TargetAsSplitColumnError,
)
from descentlab.data.selection.groups import anonymize_group_column, encode_groups
from descentlab.data.selection.notes import list_feature_cautions, list_target_notes
from descentlab.data.selection.rows import SelectedRows, select_rows
from descentlab.data.selection.times import compute_row_times, list_time_components
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_MAX_CATEGORIES = 1000  # Each becomes a column.


@dataclass(frozen=True, eq=False)
class PreparedData:
    dataset: Dataset
    row_indices: IntArray  # Per row of the dataset: its index in the table.
    diagnostics: tuple[object, ...]  # On the target, the omitted rows and the features.


def prepare_dataset(table: Table, selection: Selection) -> PreparedData:
    """Return the dataset of `selection`, with NaN for missing values and codes for categories."""
    target = table.get_column(selection.target)
    selected = select_rows(table, selection)
    rows = selected.indices
    if len(rows) < 2:
        raise errors.TooFewRowsError(len(rows), len(table))
    y, names = _extract_targets(table, selection, selected)
    if target.name in (selection.group_column, selection.time_column):
        raise TargetAsSplitColumnError(target.name)
    values, features = _extract_features(table, selection, rows)
    group = selection.group_column
    timestamps, time_name = _compute_timestamps(table, selection, rows)
    dataset = Dataset(
        table.name,
        values,
        features,
        y,
        names,
        table.is_simulated,
        groups=None if group is None else encode_groups(table.get_column(group).values[rows]),
        group_name=group,
        timestamps=timestamps,
        time_name=time_name,
        is_time_requested=timestamps is not None and selection.is_time_requested,
        is_time_disabled=selection.is_time_disabled,
        row_numbers=table.get_row_numbers(rows),
        target_name=target.name,
    )
    notes, cautions = list_target_notes(table, selection), list_feature_cautions(table, selection)
    return PreparedData(dataset, rows, (*notes, *selected.diagnostics, *cautions))


def reduce_table(table: Table, selection: Selection) -> Table:
    """Return what may be saved of `table`: the rows kept and the columns in use.

    Preparing it with `selection` gives the same dataset. It has both Apgar scores, codes for the
    groups, elapsed times for dates, and the counts and names of what was omitted.
    """
    selected = select_rows(table, selection)
    rows = selected.indices
    scores = table.apgar.names if table.apgar else ()
    columns = {
        table.get_column(name).name: _extract_column(table, selection, name, rows)
        for name in (selection.target, *selection.features, *scores, selection.group_column)
        if name is not None
    }
    if selection.time_column is not None:
        for column in list_time_components(table, selection.time_column, selection.target):
            columns[column.name] = _extract_time_column(column, selection, rows)
    excluded = list_excluded_columns(table, selection)
    return Table(
        table.name,
        tuple(columns[name] for name in table.column_names if name in columns),
        is_simulated=table.is_simulated,
        apgar=table.apgar,
        target=selection.target,
        row_numbers=table.get_row_numbers(rows),
        omitted_rows=tuple(item for item in selected.diagnostics if isinstance(item, OmittedRows)),
        omitted_columns=tuple((name, reason) for name, reason in excluded if name not in columns),
    )


def _extract_targets(
    table: Table, selection: Selection, selected: SelectedRows
) -> tuple[IntArray | FloatArray, tuple[str, ...]]:
    """Return `Dataset.y` and the names of the classes that have rows."""
    target = take_rows(table.get_column(selection.target), selected.indices)
    if selection.task is Task.REGRESSION:
        _check_finite(table, target, selected.indices)
        return target.values, ()
    present, labels = np.unique(selected.labels, return_inverse=True)
    names = tuple(selected.class_names[index] for index in present)
    if len(names) == 1:
        raise errors.SingleClassError(target.name, names[0])
    if selection.task is Task.MULTICLASS and len(names) == 2:
        raise ClassCountError(target.name, len(names), MAX_CLASS_COUNT)
    return labels, names


def _check_finite(table: Table, column: Column, rows: IntArray) -> None:
    """Raise `InfiniteValueError` for `column`, which holds only `rows` of `table`."""
    if (is_infinite := np.isinf(column.values)).any():
        row_number = table.get_row_numbers(rows[is_infinite])[0]
        raise errors.InfiniteValueError(column.name, int(row_number))


def _extract_features(
    table: Table, selection: Selection, rows: IntArray
) -> tuple[FloatArray, tuple[Feature, ...]]:
    if not selection.features:
        raise errors.NoFeaturesError
    values = np.empty((len(rows), len(selection.features)), order="F")
    features = []
    for index, name in enumerate(selection.features):
        column = _extract_column(table, selection, name, rows)
        if column.name == table.get_column(selection.target).name:
            raise errors.TargetAsFeatureError(column.name)
        if not column.can_be_feature:
            raise errors.UnusableFeatureError(column.name)
        if len(column.labels) > _MAX_CATEGORIES:
            raise errors.TooManyCategoriesError(column.name, len(column.labels), _MAX_CATEGORIES)
        _check_finite(table, column, rows)
        values[:, index] = column.values
        features.append(Feature(column.name, column.labels))
    return np.ascontiguousarray(values), tuple(features)


def _compute_timestamps(
    table: Table, selection: Selection, rows: IntArray
) -> tuple[FloatArray | None, str | None]:
    """Return the time of each of `rows`, and a name such as `date` or `month + day`."""
    if selection.time_column is None:
        return None, None
    components = list_time_components(table, selection.time_column, selection.target)
    timestamps = compute_row_times(components, rows)
    if timestamps is None and selection.is_time_requested:
        raise InvalidTimeColumnError(selection.time_column)
    names = [column.name for column in components if len(column.value_counts[0]) > 1]
    return timestamps, None if timestamps is None else " + ".join(names) or selection.time_column


def _extract_time_column(column: Column, selection: Selection, rows: IntArray) -> Column:
    is_date = (
        column.exclusion_reason is ExclusionReason.DATE and column.name not in selection.features
    )
    if column.kind is ColumnKind.NUMBER and not is_date:
        return take_rows(column, rows)
    times = compute_row_times([column], rows)
    values = np.full(len(rows), np.nan) if times is None else times
    return Column(column.name, ColumnKind.NUMBER, values, exclusion_reason=ExclusionReason.DATE)


def _extract_column(table: Table, selection: Selection, name: str, rows: IntArray) -> Column:
    column = take_rows(table.get_column(name), rows)
    if column.name != selection.group_column:
        return column
    return anonymize_group_column(column, is_feature=column.name in selection.features)


def take_rows(column: Column, rows: IntArray) -> Column:
    """Return `rows` of `column`, without the labels that only other rows have."""
    values = column.values[rows]
    if column.kind is ColumnKind.NUMBER:
        return replace(column, values=values)
    is_known = ~np.isnan(values)
    codes = values[is_known].astype(np.int64)
    is_present = np.bincount(codes, minlength=len(column.labels)) > 0
    values[is_known] = (np.cumsum(is_present) - 1)[codes]
    labels = tuple(column.labels[code] for code in np.flatnonzero(is_present))
    return replace(column, values=values, labels=labels)
