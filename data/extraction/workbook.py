"""Select a sheet of an Excel or LibreOffice workbook, and extract its cells."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched, chain, islice, pairwise, zip_longest
from typing import Any

import python_calamine as calamine

from descentlab.data.extraction.markup import CellRange, read_markup

BATCH_CELL_COUNT = 50_000
_SAMPLE_ROW_COUNT = 40
_LARGE_SHEET_ROW_COUNT = 1000
_CODEBOOK_NAME = re.compile(
    r"code ?book|dictionary|diccionario|descrip|read ?me|l[eé]ame|metadat"
    r"|^(notes|notas|variables)$",
    re.IGNORECASE,
)

Row = list[str | float]


def extract_workbook(
    data: bytes, path: str | None, sheet_name: str | None, max_cells: int
) -> Iterator[Any]:
    """Yield a summary, then batches of rows from the sheet's row 1 on."""
    try:
        book = _open_workbook(data, path)
    except calamine.PasswordError:
        yield {"error": "password"}
        return
    sheets = [
        sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    names = [sheet.name for sheet in sheets]
    if sheet_name is None:
        visible = [
            item.name for item in sheets if item.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheet = _select_sheet(book, visible or names)
    else:
        matches = [name for name in names if name.strip().lower() == sheet_name.strip().lower()]
        if not matches:
            yield {"error": "unknown_sheet", "sheets": names}
            return
        sheet = _load_sheet(book, sheet_name if sheet_name in names else matches[0])
    if sheet.height * sheet.width > max_cells:
        yield {"error": "too_large"}
        return
    markup = read_markup(data, sheet.name)
    start, end = sheet.start or (0, 0), sheet.end or (-1, -1)
    hidden_counts = [
        sum(len(range(max(span.start, first), min(span.stop, last + 1))) for span in spans)
        for spans, first, last in zip(
            (markup.hidden_rows, markup.hidden_columns), start, end, strict=True
        )
    ]
    yield {
        "sheets": names,
        "sheet": sheet.name,
        "row_count": end[0] + 1,
        "hidden_counts": hidden_counts,
        "uncomputed_formula_count": markup.uncomputed_formula_count,
    }
    try:
        merged_ranges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        merged_ranges = markup.merged_ranges
    rows = _fill_merged_cells(_iterate_rows(sheet), merged_ranges, start[1])
    yield from batched(rows, BATCH_CELL_COUNT // max(sheet.width, 1) + 1, strict=False)


def convert_cell(cell: Any) -> str | float:
    """Return a number as a float, a missing value as "", and anything else as text."""
    if type(cell) in (float, int):
        return float(cell) if cell == cell else ""
    return "" if cell is None else str(getattr(cell, "value", cell))  # An error has a `value`.


def _open_workbook(data: bytes, path: str | None) -> calamine.CalamineWorkbook:
    try:
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except calamine.CalamineError:
        if path is None:
            raise
        # calamine reports the cause of a failure only when the suffix selects the format.
        return calamine.CalamineWorkbook.from_path(path)


def _load_sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _select_sheet(book: calamine.CalamineWorkbook, names: list[str]) -> calamine.CalamineSheet:
    """Return the first sheet of numbers that is not a codebook or a summary, else the largest."""
    samples: dict[calamine.CalamineSheet, list[Row]] = {}
    for name in names:
        try:
            sheet = _load_sheet(book, name)
        except calamine.CalamineError:
            if not any(map(_has_numeric_rows, samples.values())):
                raise
            continue
        samples[sheet] = [
            row for row in islice(_iterate_rows(sheet), _SAMPLE_ROW_COUNT) if any(row)
        ]
        if sheet.height >= _LARGE_SHEET_ROW_COUNT and _has_numeric_rows(samples[sheet]):
            break
    filled = [sheet for sheet in samples if sheet.height > 1] or list(samples)
    candidates = [sheet for sheet in filled if not _is_codebook(sheet, samples)] or filled
    largest = max(candidates, key=lambda sheet: (sheet.width > 1, sheet.height * sheet.width))
    comparable = (sheet for sheet in candidates if sheet.height >= min(largest.height / 4, 100))
    return next((sheet for sheet in comparable if _has_numeric_rows(samples[sheet])), largest)


def _has_numeric_rows(rows: list[Row]) -> bool:
    return sum(len(row) > 1 and float in map(type, row) for row in rows) >= max(3, len(rows) / 2)


def _is_codebook(
    sheet: calamine.CalamineSheet, samples: dict[calamine.CalamineSheet, list[Row]]
) -> bool:
    """Return whether `sheet` is named like a codebook, or a column lists another's header."""
    columns = [set(column) for column in islice(zip_longest(*samples[sheet]), 3)]
    headers = [
        {cell for cell in row if cell and isinstance(cell, str)}
        for other, rows in samples.items()
        if other is not sheet
        for row in rows[:3]
    ]
    return bool(_CODEBOOK_NAME.search(sheet.name)) or any(
        len(column & header) >= max(3, len(column) / 2) for column in columns for header in headers
    )


def _iterate_rows(sheet: calamine.CalamineSheet) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True) if sheet.end else ():
        yield [cell if type(cell) is str else convert_cell(cell) for cell in row]


def _fill_merged_cells(
    rows: Iterator[Row], merged_ranges: list[CellRange], first_column: int
) -> Iterator[Row]:
    """Copy each merged value down its range, and across it where it heads several columns."""
    ranges_by_row = defaultdict(list)
    for (top, left), (bottom, right) in merged_ranges:
        if left >= first_column:
            ranges_by_row[top].append((bottom, left - first_column, right - first_column))
    for index, (row, next_row) in enumerate(pairwise(chain(rows, [[]]))):
        for bottom, left, right in ranges_by_row.pop(index, ()):
            if left >= len(row):
                continue
            is_title = len(row) - row.count("") == 1
            for column in range(left + 1, min(right + 1, len(next_row))):
                if not is_title and next_row[column] != "":
                    row[column] = row[left]
            if bottom > index and next_row:
                next_row[left] = row[left]
                ranges_by_row[index + 1].append((bottom, left, right))
        yield row
