"""Stage 4: infer the kind of each column, and convert its cells."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np

from descentlab.core.progress import Progress
from descentlab.data import diagnostics
from descentlab.data.read_options import ColumnRole, ReadOptions
from descentlab.data.readers import numbers
from descentlab.data.readers.cells import is_date
from descentlab.data.readers.column_cells import ColumnCells
from descentlab.data.readers.grid import THREAD_COUNT, Grid
from descentlab.data.readers.labels import convert_labels, get_merge_key
from descentlab.data.readers.location import RawColumn, RawTable
from descentlab.data.readers.missing_codes import mask_codes_among_words, mask_missing_codes
from descentlab.data.table import Column, ColumnKind, Table

_ROLE_KINDS = {ColumnRole.NUMBER: ColumnKind.NUMBER, ColumnRole.CATEGORY: ColumnKind.CATEGORY}
_CODE_LIST = re.compile(r"\d\d?(, ?[1-9]\d?)+")
_MAX_DISCRETE_VALUES = 10
_MAX_PLACEHOLDER_WORDS = 3
_DATE_SAMPLE_SIZE = 50
_MIN_THREADED_ROW_COUNT = 100_000  # NumPy releases the GIL for long enough only on long columns.


def infer_columns(
    table: RawTable, grid: Grid, options: ReadOptions, progress: Progress
) -> tuple[tuple[Column, ...], list[object], str | None]:
    """Return the columns, their diagnostics and the decimal mark of the file."""
    missing_values, separator = options.missing_values or (), grid.settings.separator
    chosen_mark = options.decimal or grid.settings.decimal
    requested_kinds = _resolve_requested_kinds(table.columns, options)
    stated_kinds = [
        requested_kinds.get(raw.declaration.name, raw.declaration.kind) for raw in table.columns
    ]
    all_cells = [ColumnCells(raw, missing_values, progress) for raw in table.columns]
    kinds = [
        kind or _infer_kind(cells) for kind, cells in zip(stated_kinds, all_cells, strict=True)
    ]
    marks = [
        numbers.detect_mark(cells, grid.block_decimal) if kind is ColumnKind.NUMBER else None
        for kind, cells in zip(kinds, all_cells, strict=True)
    ]
    code_lists = {
        index
        for index, cells in enumerate(all_cells)
        if not (stated_kinds[index] or chosen_mark) and _has_code_lists(cells, marks, separator)
    }
    distinct_marks = {mark for index, mark in enumerate(marks) if mark and index not in code_lists}
    file_mark = min(distinct_marks) if len(distinct_marks) == 1 else None
    uses_na = any(
        kind is ColumnKind.NUMBER and "NA" in cells.cells
        for kind, cells in zip(kinds, all_cells, strict=True)
    )

    def convert_column(index: int) -> tuple[Column, list[object]]:
        raw, cells, kind = table.columns[index], all_cells[index], kinds[index]
        progress.check_cancelled()
        if kind is ColumnKind.NUMBER and index not in code_lists:
            mark = chosen_mark or marks[index] or file_mark
            if separator and numbers.needs_text(cells, mark, separator, grid.block_decimal):
                cells = ColumnCells(raw, missing_values, progress, as_text=True)
            is_conflicting = marks[index] == "," and "." in distinct_marks
            if is_conflicting and not (chosen_mark or stated_kinds[index]):
                has_comma = cells.is_number & np.isnan(cells.point)
                cells.report_example(diagnostics.ConflictingDecimalMark, has_comma)
            values = numbers.convert_numbers(cells, mark, bool(chosen_mark), separator)
            column = Column(cells.name, kind, values)
            cells.diagnostics += mask_missing_codes(column, raw.declaration, options.missing_values)
        else:
            if cells.parsed_chunks or any(raw.index in block.text_loaders for block in raw.blocks):
                cells = ColumnCells(raw, missing_values, progress, as_text=True)
            if index in code_lists:
                kind, is_list = ColumnKind.CATEGORY, np.array(["," in text for text in cells.texts])
                cells.report_example(diagnostics.CodeLists, is_list)
            elif not stated_kinds[index]:
                kind = _infer_label_kind(cells)
                if options.missing_values is None and not raw.declaration.labels:
                    mask_codes_among_words(cells)
                if 0 < cells.count_rows(cells.is_word) <= cells.count_rows(cells.is_number):
                    cells.report_example(diagnostics.MixedColumn, cells.is_word)
            column = convert_labels(cells, kind, raw.declaration, options, uses_na)
        for cell_index in np.flatnonzero(cells.is_declared_missing).tolist():
            code, count = cells.texts[cell_index], int(cells.counts[cell_index])
            cells.diagnostics.append(diagnostics.MissingCode(cells.name, code, count))
        return _record_conventions(column, cells.diagnostics, missing_values), cells.diagnostics

    row_count = sum(len(block.lines) for block in table.columns[0].blocks)
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        map_columns = pool.map if row_count >= _MIN_THREADED_ROW_COUNT else map
        columns, notes = zip(*map_columns(convert_column, range(len(kinds))), strict=True)
    if separator is None and not any(cells.has_decimal_text for cells in all_cells):
        file_mark = None  # Numbers in a binary format have no decimal mark.
    return columns, list(chain.from_iterable(notes)), chosen_mark or file_mark


def _record_conventions(
    column: Column, notes: Sequence[object], missing_values: Sequence[str]
) -> Column:
    """Return `column` with the unit and the missing-value codes that `notes` report."""
    unit_types = diagnostics.UnitDropped, diagnostics.ConvertedUnits
    unit = next((note.unit for note in notes if isinstance(note, unit_types)), "")
    codes = (note.code for note in notes if isinstance(note, diagnostics.MissingCode))
    return replace(column, unit=unit, missing_codes=tuple(sorted({*missing_values, *codes})))


def _resolve_requested_kinds(
    columns: Sequence[RawColumn], options: ReadOptions
) -> dict[str, ColumnKind]:
    empty_columns = (
        Column(raw.declaration.name, ColumnKind.NUMBER, np.empty(0)) for raw in columns
    )
    lookup = Table("", tuple(empty_columns))
    kinds = {lookup.get_column(name).name: ColumnKind.CATEGORY for name in options.categorical}
    kinds |= {lookup.get_column(name).name: ColumnKind.NUMBER for name in options.numeric}
    return kinds | {name: _ROLE_KINDS[role] for name, role in options.roles if role in _ROLE_KINDS}


def _infer_kind(cells: ColumnCells) -> ColumnKind:
    """Return NUMBER or CATEGORY. `_infer_label_kind` refines the latter from the full text."""
    is_exact = cells.is_number & ~cells.is_censored
    is_word = cells.is_word | (cells.is_number & cells.is_censored)
    if not is_word.any():
        is_numeric = is_exact.any() or bool(cells.parsed_chunks) or cells.is_placeholder.sum() < 2
        return ColumnKind.NUMBER if is_numeric else ColumnKind.CATEGORY
    word_count = cells.count_rows(is_word)
    number_count = cells.count_rows(is_exact)
    number_count += sum(int(np.count_nonzero(~np.isnan(chunk))) for chunk in cells.parsed_chunks)
    if number_count > word_count and word_count <= max(2, 0.02 * number_count):
        return ColumnKind.NUMBER
    # `2, 3, 4, 5more` are classes. Measurements with `not taken` or `<0.5` among them are not.
    values = np.unique(
        np.concatenate([np.fmin(cells.point, cells.comma)[is_exact], *cells.parsed_chunks])
    )
    values = values[~np.isnan(values)]
    is_continuous = len(values) > _MAX_DISCRETE_VALUES or bool((values != values.round()).any())
    has_few_words = cells.is_word.sum() <= min(_MAX_PLACEHOLDER_WORDS, len(values) - 1)
    has_rare_words = cells.count_rows(cells.is_word) <= 0.2 * number_count
    is_numeric = is_continuous and (has_few_words or has_rare_words)
    return ColumnKind.NUMBER if is_numeric else ColumnKind.CATEGORY


def _infer_label_kind(cells: ColumnCells) -> ColumnKind:
    words = np.flatnonzero(cells.is_word)
    if not cells.is_free_text:  # Sorting makes the sample independent of the row order.
        words = np.array(sorted(words.tolist(), key=cells.texts.__getitem__), dtype=np.intp)
    sample = words[:: len(words) // _DATE_SAMPLE_SIZE + 1].tolist()
    dates = [index for index in sample if is_date(cells.cells[index])]
    if dates and cells.counts[dates].sum() >= 0.8 * cells.counts[sample].sum():
        return ColumnKind.DATE
    row_count = cells.count_rows(cells.is_number | cells.is_word)
    distinct_count = len(words) + int(cells.is_number.sum())
    if not cells.is_free_text:
        distinct_count -= len(words) - len(
            {get_merge_key(cells.texts[index]) for index in words.tolist()}
        )
    is_unique = distinct_count >= 0.9 * row_count and row_count > 5
    is_text = is_unique or distinct_count > max(20, row_count / 2)
    return ColumnKind.TEXT if is_text else ColumnKind.CATEGORY


def _has_code_lists(cells: ColumnCells, marks: Sequence[str | None], separator: str | None) -> bool:
    """Return whether the commas in `cells` separate multiple-choice codes, as in `1,3`."""
    if cells.is_free_text or (separator == ";" and "." not in marks):
        return False
    lists = []
    for cell, is_missing in zip(cells.cells, cells.is_missing, strict=True):
        text = cell.strip() if isinstance(cell, str) else f"{cell:g}"
        if _CODE_LIST.fullmatch(text):
            lists.append([int(code) for code in text.split(",")])
        elif not (is_missing or (text.isdigit() and len(text) <= 2)):
            return False
    if not lists or any(len(set(codes)) < len(codes) or max(codes) > 30 for codes in lists):
        return False
    if max(map(len, lists)) > 2 or "." in marks:
        return True
    if separator not in (",", None):
        return False
    is_ascending = all(codes == sorted(codes) for codes in lists)
    return is_ascending and len({codes[1] for codes in lists}) > 1 and marks.count(",") == 1
