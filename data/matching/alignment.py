"""Reading a second table as the training table was read: its names, kinds, codes and units.

The reader infers these from the values, which a small table has too few of.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from descentlab.core.arrays import BoolArray
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data import diagnostics as reader_diagnostics
from descentlab.data.matching.diagnostics import ConvertedColumn, RenamedColumn
from descentlab.data.matching.names import match_column_names, match_labels
from descentlab.data.read_options import NO_HEADER, ReadOptions
from descentlab.data.readers import read_table
from descentlab.data.readers.cells import parse_float
from descentlab.data.readers.units import convert_unit, find_unit_in_name
from descentlab.data.roles.identifiers import RECORD_REASONS
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_SIGNIFICANT_DIGITS = 12  # Of a converted value, so that 3.3 kg equals 3300 g.


def align_table(table: Table, reference: Table, progress: Progress | None = None) -> Table:
    """Return `table` with the names and units of `reference`. It may read `table.source` again.

    Columns that `reference` lacks are unchanged. One that cannot be converted keeps its own kind
    or unit, which is an error only when it is used.
    """
    table = _select_header(table, reference, progress)
    known_names = [*reference.column_names, *dict(reference.omitted_columns)]
    names = match_column_names(table.column_names, known_names)
    references = {
        name: reference.get_column(reference_name)
        for name, reference_name in names.items()
        if reference_name in reference.column_names
    }
    references = {name: column for name, column in references.items() if _is_variable(column)}
    table = _apply_kinds(table, references, progress)
    table = _restore_false_missing_codes(table, references, progress)
    columns, notes = [], list(table.diagnostics)
    for column in table.columns:
        name = names.get(column.name, column.name)
        if name != column.name:
            notes.append(RenamedColumn(name, column.name))
        if column.name in references:
            column = _mask_codes(column, references[column.name].missing_codes, notes)
            column = _convert_column(column, references[column.name], notes)
        columns.append(replace(column, name=name))
    renamed_notes = tuple(_rename_column(note, names) for note in notes)
    return replace(table, columns=tuple(columns), diagnostics=renamed_notes)


def get_unit(column: Column) -> str:
    """Return the unit that the cells or the name of `column` state, or ""."""
    return column.unit or find_unit_in_name(column.name)


def _is_variable(column: Column) -> bool:
    is_record_key = column.exclusion_reason in (*RECORD_REASONS, ExclusionReason.DATE)
    return column.can_be_feature and not is_record_key


def _read_again(table: Table, options: ReadOptions, progress: Progress | None) -> Table:
    if table.source is None or options == table.options:
        return table
    return read_table(table.source, options, progress)


def _select_header(table: Table, reference: Table, progress: Progress | None) -> Table:
    """Return the reading of `table`, with a header or without, that matches more names."""

    def count_matches(candidate: Table) -> int:
        return len(match_column_names(candidate.column_names, reference.column_names))

    if table.options.header is not None or count_matches(table):
        return table
    is_numeric = any(column.kind is ColumnKind.NUMBER for column in reference.columns)
    if is_numeric and table.resolved_options.header != NO_HEADER:
        return table  # Words above numbers are a header, and not a row.
    header = 1 if table.resolved_options.header == NO_HEADER else NO_HEADER
    with suppress(DescentLabError):
        candidate = _read_again(table, replace(table.options, header=header), progress)
        if count_matches(candidate):
            return candidate
    return table


def _apply_kinds(
    table: Table, references: Mapping[str, Column], progress: Progress | None
) -> Table:
    categorical, numeric, options = [], [], table.options
    for name, reference in references.items():
        column = table.get_column(name)
        if reference.kind is ColumnKind.NUMBER:
            has_number = any(map(str.isdigit, "".join(column.labels)))
            numeric += [name] * (column.kind is not ColumnKind.NUMBER and has_number)
            continue
        categorical += [name] * (column.kind is not ColumnKind.CATEGORY)
        if len(set(map(str.casefold, reference.labels))) < len(reference.labels):
            options = replace(options, case_sensitive=True)
    options = replace(
        options,
        categorical=(*options.categorical, *categorical),
        numeric=(*options.numeric, *numeric),
    )
    return _read_again(table, options, progress)


def _restore_false_missing_codes(
    table: Table, references: Mapping[str, Column], progress: Progress | None
) -> Table:
    """Restore the values, such as 9 or `NA`, that were taken as missing but are training data."""
    if table.options.missing_values is not None:
        return table
    names = [
        name
        for name, reference in references.items()
        if table.get_column(name).missing_count
        and ("NA" in reference.labels or _list_valid_codes(table.get_column(name), reference))
    ]
    if not names:
        return table
    literal = _read_again(table, replace(table.options, missing_values=()), progress)
    columns = {column.name: column for column in table.columns}
    notes = [
        note
        for note in table.diagnostics
        if not (isinstance(note, reader_diagnostics.MissingCode) and note.column in names)
    ]
    for name in names:
        codes = set(columns[name].missing_codes) - _list_valid_codes(
            columns[name], references[name]
        )
        columns[name] = _mask_codes(literal.get_column(name), sorted(codes), notes)
    return replace(table, columns=tuple(columns.values()), diagnostics=tuple(notes))


def _list_valid_codes(column: Column, reference: Column) -> set[str]:
    """Return the missing-value codes of `column` that are ordinary values of `reference`."""
    codes = set(column.missing_codes) - set(reference.missing_codes)
    if reference.kind is not ColumnKind.NUMBER:
        return codes.intersection(reference.labels)
    minimum, maximum = reference.value_range
    return {code for code in codes if minimum <= parse_float(code) <= maximum}


def _mask_codes(column: Column, codes: Iterable[str], notes: list[object]) -> Column:
    """Return `column` with NaN for the missing-value `codes`, and append to `notes`."""
    values = column.values
    for code in codes:
        is_code = _match_code(column, code)
        if is_code.any():
            values = np.where(is_code, np.nan, values)
            notes.append(reader_diagnostics.MissingCode(column.name, code, int(is_code.sum())))
    return replace(column, values=values)


def _match_code(column: Column, code: str) -> BoolArray:
    if column.kind is ColumnKind.NUMBER:
        return np.asarray(column.values == parse_float(code))
    return np.isin(column.values, np.flatnonzero(np.array(column.labels, object) == code))


def _convert_column(column: Column, reference: Column, notes: list[object]) -> Column:
    """Return `column` as numbers in the unit of a numeric `reference`, and append to `notes`."""
    if reference.kind is not ColumnKind.NUMBER:
        return column
    if column.kind is not ColumnKind.NUMBER:
        return _convert_booleans(column, reference.value_counts[0].tolist())
    unit, reference_unit = get_unit(column), get_unit(reference)
    values = convert_unit(column.values, unit, reference_unit) if unit != reference_unit else None
    if values is None:
        return replace(column, unit=unit)
    notes.append(ConvertedColumn(reference.name, unit, reference_unit))
    rounded = np.strings.mod(f"%.{_SIGNIFICANT_DIGITS}g", values).astype(float)
    return replace(column, values=rounded, unit=reference_unit)


def _convert_booleans(column: Column, reference_values: Collection[float]) -> Column:
    matches = match_labels(column.labels, ("0", "1"))
    present = [column.labels[int(code)] for code in column.value_counts[0]]
    if present and not (set(reference_values) == {0, 1} and matches.keys() >= set(present)):
        return column
    numbers = np.array([*(float(matches.get(label, "nan")) for label in column.labels), np.nan])
    values = numbers[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
    return replace(column, kind=ColumnKind.NUMBER, values=values, labels=())


def _rename_column(note: Any, names: Mapping[str, str]) -> object:
    if is_dataclass(note) and (name := names.get(getattr(note, "column", ""))):
        return replace(note, column=name)  # type: ignore[type-var]
    return note
