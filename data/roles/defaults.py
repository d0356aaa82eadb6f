"""The default roles that depend on several columns of a table."""

from dataclasses import replace

from descentlab.data.roles import apgar, column_names
from descentlab.data.roles.repeating_identifiers import mark_repeating_identifiers
from descentlab.data.table import ColumnKind, ExclusionReason, Table


def assign_default_roles(table: Table) -> Table:
    """Return `table` with its groups and Apgar scores marked, before the user's roles apply."""
    return apgar.apply_lab_defaults(mark_repeating_identifiers(_restore_only_feature(table)))


def _restore_only_feature(table: Table) -> Table:
    """In a table of two columns, a counter such as 1, 2, 3 is the predictor."""
    columns = [
        column for column in table.columns if column.exclusion_reason is not ExclusionReason.INDEX
    ]
    if len(columns) != 2:
        return table
    first = columns[0]
    is_counter = first.kind is ColumnKind.NUMBER and first.exclusion_reason in (
        ExclusionReason.IDENTIFIER,
        ExclusionReason.DATE,
    )
    if not is_counter or column_names.is_record_number_name(first.name):
        return table
    restored = (
        replace(column, exclusion_reason=None) if column is first else column
        for column in table.columns
    )
    return replace(table, columns=tuple(restored))
