"""The rows of a test table: those on which models of the training table can be judged."""

from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.dataset import Task
from descentlab.core.evaluation.diagnostics import DuplicatesAcrossSplit
from descentlab.data.matching import diagnostics
from descentlab.data.matching.features import (
    check_columns,
    detect_extrapolation,
    encode_column,
    encode_features,
    list_column_notes,
    recode_labels,
)
from descentlab.data.matching.shared_rows import KeyPair, find_shared_rows
from descentlab.data.omissions import OmissionCause, OmittedRows
from descentlab.data.roles.identifiers import RECORD_REASONS
from descentlab.data.selection import MissingPolicy, PreparedData, Selection, ThresholdRule
from descentlab.data.selection.groups import encode_groups
from descentlab.data.selection.preparation import take_rows
from descentlab.data.selection.times import compute_row_times, list_time_components
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class TrainingTable:
    table: Table
    selection: Selection
    prepared: PreparedData


def prepare_test_rows(table: Table, training: TrainingTable, drops_copies: bool) -> PreparedData:
    """Return the usable rows of the aligned `table`, with the classes and features of `training`.

    Rows of a training group are left out, and so are copies of training rows if `drops_copies`.
    """
    selection, train = training.selection, training.prepared.dataset
    used_names = (selection.target, *(feature.name for feature in train.features))
    check_columns(table, training.table, used_names)
    X, features = encode_features(table, training.table, train.features)
    y, omissions, notes = _encode_classes(table, training)
    is_kept = y != _NO_CLASS

    def omit_rows(cause: OmissionCause, mask: BoolArray, column: str = "") -> None:
        counts = np.bincount(y[is_kept & mask], minlength=len(train.class_names)).tolist()
        class_counts = tuple(zip(train.class_names, counts, strict=True))
        omissions.append(OmittedRows(cause, sum(counts), column, class_counts))
        is_kept[mask] = False

    if selection.missing_policy is not MissingPolicy.IMPUTE:
        omit_rows(OmissionCause.MISSING_VALUE, np.isnan(X).any(axis=1))
    if not is_kept.any():
        raise diagnostics.NoTestRowsError(table.name)
    is_copy = _find_copies(table, training, np.column_stack([X, y]), is_kept)
    if drops_copies:
        omit_rows(OmissionCause.SHARED_ROW, is_copy)
    elif is_copy.any():
        notes.append(DuplicatesAcrossSplit(int(is_copy.sum())))
    if not is_kept.any():
        raise diagnostics.AllRowsSharedError(table.name, "")
    group = selection.group_column
    if group is not None and group not in table.column_names:
        notes.append(diagnostics.GroupColumnAbsent(group))
        group = None
    elif group is not None and not (_is_restored(table) or _is_restored(training.table)):
        omit_rows(OmissionCause.SHARED_GROUP, np.isin(*_encode_keys(table, training, group)), group)
        if not is_kept.any():
            raise diagnostics.AllRowsSharedError(table.name, group)
    elif group is not None and not _is_restored(table):
        notes.append(diagnostics.GroupsNotCompared(group))

    rows = np.flatnonzero(is_kept)
    timestamps = _compute_timestamps(table, selection, rows)
    dataset = replace(
        train,
        name=table.name,
        X=X[rows],
        features=features,
        y=y[rows],
        groups=None if group is None else encode_groups(table.get_column(group).values[rows]),
        group_name=group,
        timestamps=timestamps,
        time_name=None if timestamps is None else train.time_name or selection.time_column,
        is_time_requested=timestamps is not None and selection.is_time_requested,
        row_numbers=table.get_row_numbers(rows),
    )
    all_notes = (
        *list_column_notes(table, used_names),
        *table.omitted_rows,
        *(item for item in omissions if item.count),
        *notes,
        *detect_extrapolation(dataset.X, train.X, features).diagnostics,
    )
    return PreparedData(dataset, rows, all_notes)


def reduce_test_table(table: Table, training: TrainingTable, drops_copies: bool) -> Table:
    """Return what may be saved of `table`, as `reduce_table` does for the training table."""
    prepared, selection = prepare_test_rows(table, training, drops_copies), training.selection
    dataset, rows = prepared.dataset, prepared.row_indices
    names = (selection.target, *(feature.name for feature in dataset.features))
    columns = {name: take_rows(table.get_column(name), rows) for name in names}
    for name, values, reason in (
        (selection.group_column, dataset.groups, ExclusionReason.GROUP),
        (selection.time_column, dataset.timestamps, ExclusionReason.DATE),
    ):
        if name is not None and name not in columns and values is not None:
            columns[name] = Column(name, ColumnKind.NUMBER, values.astype(float), (), reason)
    return Table(
        table.name,
        tuple(columns.values()),
        row_numbers=dataset.row_numbers,
        omitted_rows=tuple(item for item in prepared.diagnostics if isinstance(item, OmittedRows)),
    )


def stack_tables(training: TrainingTable, table: Table) -> Table:
    """Return the training table followed by the rows of the aligned `table`, for display."""
    reference, columns = training.table, []
    for column in reference.columns:
        appended = Column(column.name, column.kind, np.full(len(table), np.nan), column.labels)
        if column.name in table.column_names:
            source = table.get_column(column.name)
            if column.kind is not ColumnKind.NUMBER:
                appended = recode_labels(source, column.labels)
            elif source.kind is ColumnKind.NUMBER:
                appended = source
        if len(set(column.labels)) < len(column.labels):  # Free text, whose labels repeat.
            appended = Column(column.name, column.kind, np.full(len(table), np.nan), column.labels)
        values = np.concatenate([column.values, appended.values])
        columns.append(replace(column, values=values, labels=appended.labels))
    row_numbers = [each.get_row_numbers(np.arange(len(each))) for each in (reference, table)]
    return replace(reference, columns=tuple(columns), row_numbers=np.concatenate(row_numbers))


def _is_restored(table: Table) -> bool:
    """Return whether `table` comes from a saved experiment, and so has codes for its groups."""
    return table.source is None and table.row_numbers is not None


def _encode_classes(
    table: Table, training: TrainingTable
) -> tuple[IntArray, list[OmittedRows], list[object]]:
    """Return each row's class index or `_NO_CLASS`, the omissions, and any diagnostic."""
    selection, prepared = training.selection, training.prepared
    reference = training.table.get_column(selection.target)
    train_values, first_rows = np.unique(reference.values[prepared.row_indices], return_index=True)
    labels = [reference.format_value(value) for value in train_values]
    recoded = recode_labels(table.get_column(reference.name), labels)
    classes = np.full(len(recoded.labels) + 1, _NO_CLASS)
    classes[: len(labels)] = prepared.dataset.y[first_rows]
    y = classes[np.nan_to_num(recoded.values, nan=-1).astype(np.intp)]
    codes = [
        recoded.labels.index(text) for text in selection.missing_labels if text in recoded.labels
    ]
    is_missing = recoded.missing_mask | (np.isin(recoded.values, codes) & (y == _NO_CLASS))
    if selection.task is Task.BINARY and isinstance(selection.positive, ThresholdRule):
        is_positive = selection.positive.evaluate(encode_column(table, reference, ()).values)
        y[~is_missing & is_positive] = 1
        y[~is_missing & ~is_positive & (selection.negative is None)] = 0
    is_other = ~is_missing & (y == _NO_CLASS)
    omissions = [
        OmittedRows(OmissionCause.MISSING_TARGET, int(is_missing.sum()), reference.name),
        OmittedRows(OmissionCause.OTHER_CLASS, int(is_other.sum())),
    ]
    if not is_other.any():
        return y, omissions, []
    others = tuple(map(recoded.format_value, np.unique(recoded.values[is_other])))
    if (y == _NO_CLASS).all():
        raise diagnostics.NoMatchingClassError(table.name, reference.name, others, tuple(labels))
    return y, omissions, [diagnostics.UnknownClasses(reference.name, int(is_other.sum()), others)]


def _find_copies(
    table: Table, training: TrainingTable, values: FloatArray, is_kept: BoolArray
) -> BoolArray:
    """Return the mask of rows of `table` whose `values`, features and class, are training rows."""
    rows, train = np.flatnonzero(is_kept), training.prepared.dataset
    assert train.row_numbers is not None
    keys: list[KeyPair] = [(table.get_row_numbers(rows), train.row_numbers)]
    for column in training.table.columns:
        is_key = column.exclusion_reason in (*RECORD_REASONS, ExclusionReason.TEXT)
        if is_key and column.name in table.column_names:
            key, train_key = _encode_keys(table, training, column.name)
            keys.append((key[rows], train_key))
    is_copy = np.zeros(len(table), bool)
    is_copy[rows] = find_shared_rows(values[rows], np.column_stack([train.X, train.y]), keys)
    return is_copy


def _encode_keys(table: Table, training: TrainingTable, name: str) -> KeyPair:
    """Return codes for column `name`, in `table` and in the training rows. NaN is missing."""
    train_column = take_rows(training.table.get_column(name), training.prepared.row_indices)
    train_column = recode_labels(train_column, ())
    return recode_labels(table.get_column(name), train_column.labels).values, train_column.values


def _compute_timestamps(table: Table, selection: Selection, rows: IntArray) -> FloatArray | None:
    if selection.time_column is None or selection.time_column not in table.column_names:
        return None
    components = list_time_components(table, selection.time_column, selection.target)
    return compute_row_times(components, rows)
