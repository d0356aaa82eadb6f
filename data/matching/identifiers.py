"""The columns that identify the rows of a table, as its file spells them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from descentlab.core.errors import DescentLabError
from descentlab.data.matching.diagnostics import RenamedColumn
from descentlab.data.readers import read_table
from descentlab.data.readers.cells import parse_float
from descentlab.data.roles import column_names
from descentlab.data.roles.identifiers import RECORD_REASONS
from descentlab.data.selection import Selection
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table


def read_identifiers(table: Table, reference: Table, selection: Selection) -> list[Column]:
    """Return the identifier, group and time columns of the aligned `table`, under its own names.

    Numbers are read again as text, which keeps `007` and every digit of a long number.
    """
    reasons = {column.name: column.exclusion_reason for column in reference.columns}
    reasons |= dict(reference.omitted_columns)
    used_names = {selection.target, *selection.features}
    source_names = {
        note.column: note.source_name
        for note in table.diagnostics
        if isinstance(note, RenamedColumn)
    }
    columns = [
        replace(column, name=source_names.get(column.name, column.name))
        for column in table.columns
        if column.name in (selection.group_column, selection.time_column)
        or (column.name not in used_names and _is_identifier(column, reasons.get(column.name)))
    ]
    numeric_names = tuple(column.name for column in columns if column.kind is ColumnKind.NUMBER)
    if numeric_names and table.source is not None:
        options = replace(
            table.options, categorical=numeric_names, numeric=(), roles=(), missing_values=()
        )
        with suppress(DescentLabError, OSError):  # The file may be gone since it was opened.
            texts = read_table(table.source, options)
            return [_select_spelling(column, texts.get_column(column.name)) for column in columns]
    return columns


def _is_identifier(column: Column, reference_reason: ExclusionReason | None) -> bool:
    """The training table's reason counts too, since a few rows do not show an identifier."""
    reasons = {column.exclusion_reason, reference_reason}
    if reasons.intersection(RECORD_REASONS) or column_names.is_record_number_name(column.name):
        return True
    # Free text is a remark, unless it is a code such as `A-17`.
    return ExclusionReason.TEXT in reasons and not any(" " in label for label in column.labels)


def _select_spelling(column: Column, text_column: Column) -> Column:
    """Return `text_column` if it spells the numbers of `column`, which an edited file may not."""
    if column.kind is not ColumnKind.NUMBER or len(text_column.values) != len(column.values):
        return column
    numbers = np.array([*map(parse_float, text_column.labels), np.nan])
    values = numbers[np.nan_to_num(text_column.values, nan=-1).astype(np.intp)]
    is_equal = column.missing_mask | np.isclose(values, column.values, rtol=1e-15, atol=0)
    return text_column if is_equal.all() else column
