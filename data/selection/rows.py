"""The rows that a selection keeps, and the causes for which it omits the others."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import BoolArray, IntArray
from descentlab.core.dataset import MAX_CLASS_COUNT, Task
from descentlab.data.omissions import OmissionCause, OmittedRows
from descentlab.data.roles.repeating_identifiers import has_many_repeats
from descentlab.data.selection.config import (
    MissingPolicy,
    Selection,
    get_binary_class_names,
    match_rows,
)
from descentlab.data.selection.diagnostics import (
    ClassCountError,
    ImputedRows,
    NonNumericRegressionError,
)
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_OMITTED = -1

type _Labels = tuple[IntArray, tuple[str, ...]]  # Each row's class index, and the class names.


@dataclass(frozen=True, eq=False)
class SelectedRows:
    indices: IntArray  # Of the table's rows that are kept.
    labels: IntArray  # Per kept row: an index into `class_names`. Zero for regression.
    class_names: tuple[str, ...]  # Empty for regression.
    diagnostics: tuple[object, ...]

    @property
    def class_counts(self) -> list[int]:
        return _count_labels(self.labels, self.class_names)


def find_incomplete_rows(table: Table, selection: Selection) -> BoolArray:
    columns = [table.get_column(name) for name in selection.features]
    if selection.missing_policy is MissingPolicy.DROP_ANY:
        # A column of occasional remarks must not cost the table most of its rows.
        exempt_reasons = (ExclusionReason.MOSTLY_EMPTY, ExclusionReason.BY_USER)
        columns += [
            column for column in table.columns if column.exclusion_reason not in exempt_reasons
        ]
    is_incomplete = np.zeros(len(table), dtype=bool)
    for column in columns:
        if column.missing_count:
            is_incomplete |= column.missing_mask
    return is_incomplete


def select_rows(table: Table, selection: Selection) -> SelectedRows:
    """Return the kept rows. An empty class is no error, so that counts can be shown."""
    target = table.get_column(selection.target)
    is_unknown, label_counts = _match_missing_labels(target, selection)
    is_known = ~(target.missing_mask | is_unknown)
    labels, names = _LABEL_ENCODERS[selection.task](table, selection, is_known)
    is_kept = is_known & (labels != _OMITTED)
    omissions = [
        OmittedRows(OmissionCause.MISSING_TARGET, target.missing_count, target.name),
        OmittedRows(OmissionCause.MISSING_LABEL, int(is_unknown.sum()), target.name, label_counts),
        OmittedRows(OmissionCause.OTHER_CLASS, int(np.count_nonzero(is_known & ~is_kept))),
    ]
    is_incomplete = find_incomplete_rows(table, selection)
    exclusions = _list_split_exclusions(table, selection)
    if selection.missing_policy is not MissingPolicy.IMPUTE:
        exclusions.append((OmissionCause.MISSING_VALUE, "", is_incomplete))
    for cause, column_name, is_excluded in exclusions:
        excluded = labels[is_kept & is_excluded]
        class_counts = tuple(zip(names, _count_labels(excluded, names), strict=True))
        omissions.append(OmittedRows(cause, len(excluded), column_name, class_counts))
        is_kept &= ~is_excluded
    diagnostics: list[object] = [*table.omitted_rows, *(item for item in omissions if item.count)]
    if imputed_count := int(np.count_nonzero(is_incomplete & is_kept)):
        diagnostics.append(ImputedRows(imputed_count))
    return SelectedRows(np.flatnonzero(is_kept), labels[is_kept], names, tuple(diagnostics))


def _count_labels(labels: IntArray, class_names: tuple[str, ...]) -> list[int]:
    return [int(np.count_nonzero(labels == index)) for index in range(len(class_names))]


def _encode_two_classes(table: Table, selection: Selection, is_known: BoolArray) -> _Labels:
    target = table.get_column(selection.target)
    positive = match_rows(target, selection.positive)
    negative = is_known & ~positive
    if selection.negative is not None:
        negative &= match_rows(target, selection.negative)
    labels = np.select([positive, negative], [1, 0], _OMITTED)
    return labels, get_binary_class_names(table, selection, negative)


def _encode_all_classes(table: Table, selection: Selection, is_known: BoolArray) -> _Labels:
    """Number the classes in sorted order: numbers by value, and labels as text."""
    target = table.get_column(selection.target)
    distinct = np.unique(target.values[is_known])
    if len(distinct) > MAX_CLASS_COUNT:
        raise ClassCountError(target.name, len(distinct), MAX_CLASS_COUNT)
    key = float if target.kind is ColumnKind.NUMBER else target.format_value
    values = sorted(distinct, key=key)
    labels = np.full(len(table), _OMITTED)
    for index, value in enumerate(values):
        labels[target.values == value] = index
    return labels, tuple(map(target.format_value, values))


def _encode_no_classes(table: Table, selection: Selection, _is_known: BoolArray) -> _Labels:
    if (target := table.get_column(selection.target)).kind is not ColumnKind.NUMBER:
        raise NonNumericRegressionError(target.name)
    return np.zeros(len(table), np.int64), ()


_LABEL_ENCODERS = {
    Task.BINARY: _encode_two_classes,
    Task.MULTICLASS: _encode_all_classes,
    Task.REGRESSION: _encode_no_classes,
}


def _match_missing_labels(
    target: Column, selection: Selection
) -> tuple[BoolArray, tuple[tuple[str, int], ...]]:
    """Return the mask of rows with a missing label, and the count of each label."""
    is_unknown, label_counts = np.zeros(len(target.values), dtype=bool), []
    labels = set(selection.missing_labels)
    if selection.task is Task.BINARY:
        labels -= {selection.positive, selection.negative}
    if labels and target.kind in (ColumnKind.NUMBER, ColumnKind.CATEGORY):
        for value, count in zip(*target.value_counts, strict=True):
            if (label := target.format_value(value)) in labels:
                is_unknown |= target.values == value
                label_counts.append((label, int(count)))
    return is_unknown, tuple(label_counts)


def _list_split_exclusions(
    table: Table, selection: Selection
) -> list[tuple[OmissionCause, str, BoolArray]]:
    exclusions = []
    if selection.group_column is not None:
        group = table.get_column(selection.group_column)
        # A row without an identifier may belong to a group on either side of the split.
        if group.missing_count and has_many_repeats(group):
            exclusions.append((OmissionCause.MISSING_GROUP, group.name, group.missing_mask))
    if selection.time_column is not None and selection.is_time_requested:
        time = table.get_column(selection.time_column)
        exclusions.append((OmissionCause.MISSING_TIME, time.name, time.missing_mask))
    return exclusions
