"""Stage 5: mark the target, and the columns that are not features by default."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descentlab.data.read_options import ColumnRole
from descentlab.data.readers.grid import Declaration
from descentlab.data.roles.defaults import assign_default_roles
from descentlab.data.roles.exclusion import mark_exclusion
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_SAMPLE_ROW_COUNT = 1000


def assign_roles(table: Table, declarations: Sequence[Declaration]) -> Table:
    """The user's roles override the file's `declarations`, which override the heuristics."""
    columns = tuple(
        _apply_declaration(column, declarations[index], index)
        for index, column in enumerate(table.columns)
    )
    roles = dict(table.options.roles)
    targets = [name for name in table.column_names if roles.get(name) is ColumnRole.TARGET]
    targets += (item.name for item in declarations if item.is_target and item.name not in roles)
    table = assign_default_roles(replace(table, columns=columns, target=next(iter(targets), None)))
    reasons = {
        name: ExclusionReason.BY_USER if role is ColumnRole.IGNORED else None
        for name, role in roles.items()
    }
    columns = tuple(
        replace(column, exclusion_reason=reasons[column.name]) if column.name in roles else column
        for column in table.columns
    )
    return replace(table, columns=columns)


def _apply_declaration(column: Column, declaration: Declaration, index: int) -> Column:
    reason = declaration.exclusion_reason
    if reason is None or (reason is ExclusionReason.INDEX and not _can_be_index(column)):
        return mark_exclusion(column, index)
    return replace(column, exclusion_reason=reason)


def _can_be_index(column: Column) -> bool:
    sample = column.values[:_SAMPLE_ROW_COUNT]
    # R appends `.1` to repeated row names, so only some of them need to be integers.
    has_integers = np.isfinite(sample).all() and (sample % 1 > 0).mean() <= 0.6
    if column.kind is ColumnKind.DATE or not has_integers:
        return False
    is_counter = len(sample) > 2 and (np.diff(sample) == 1).mean() > 0.5
    return bool(is_counter) or len(np.unique(sample)) >= 0.98 * len(sample)
