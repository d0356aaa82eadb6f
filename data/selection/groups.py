"""The group column: rows that share its value stay on one side of every split."""

from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.data.roles.exclusion import sample_whole_numbers
from descentlab.data.selection.config import Selection
from descentlab.data.selection.diagnostics import TargetAsSplitColumnError
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table


def find_group_column(table: Table, target: str) -> str | None:
    names = (
        column.name for column in table.columns if column.exclusion_reason is ExclusionReason.GROUP
    )
    return next((name for name in names if name != target), None)


def list_group_columns(table: Table, selection: Selection) -> tuple[str, ...]:
    """Return the names of the columns that the user can choose as `selection.group`."""
    return tuple(
        column.name
        for column in table.columns
        if column.name == selection.group_column
        or (column.name != selection.target and _has_repeated_codes(column))
    )


def select_group(table: Table, selection: Selection, name: str | None) -> Selection:
    """Return `selection` grouped by column `name`, which stops being a feature."""
    group = None if name is None else table.get_column(name).name
    if group == selection.target:
        raise TargetAsSplitColumnError(group)
    features = tuple(feature for feature in selection.features if feature != group)
    return replace(selection, group_column=group, features=features)


def encode_groups(values: FloatArray) -> IntArray:
    """Return codes from 0 in order of first appearance. Each NaN in `values` is its own group."""
    _, first_indices, codes = np.unique(
        values, return_index=True, return_inverse=True, equal_nan=False
    )
    return np.argsort(np.argsort(first_indices))[codes]


def anonymize_group_column(column: Column, is_feature: bool) -> Column:
    """Return `column` with codes from 1 in place of its identifiers."""
    if is_feature and column.kind is ColumnKind.NUMBER:
        return column
    codes = encode_groups(column.values).astype(float)
    if not is_feature:
        return Column(
            column.name, ColumnKind.NUMBER, codes + 1, exclusion_reason=ExclusionReason.GROUP
        )
    codes[column.missing_mask] = np.nan
    codes[~column.missing_mask] = encode_groups(codes[~column.missing_mask])
    labels = tuple(str(code + 1) for code in range(len(column.value_counts[0])))
    return replace(column, values=codes, labels=labels)


def _has_repeated_codes(column: Column) -> bool:
    if column.exclusion_reason is ExclusionReason.GROUP:
        return True
    if column.kind is not ColumnKind.NUMBER:
        return 2 < len(column.labels) < len(column.values) - column.missing_count
    if sample_whole_numbers(column) is None:
        return False
    return 2 < len(column.value_counts[0]) < len(column.values) - column.missing_count
