import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt

from descentlab.core.progress import CancelledError, Progress
from descentlab.data import diagnostics, errors
from descentlab.data.read_options import ReadOptions
from descentlab.data.readers import read_table
from descentlab.data.readers.formats import binary
from support.tables import (
    NAMES,
    ROWS,
    find_diagnostics,
    format_table,
    get_cells,
    get_rows,
    parse_table,
)


def write_workbook(path, **sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for line, row in enumerate(rows):
                for column_index, cell in enumerate(row):
                    sheet.write(line, column_index, cell)
        book.save(path)
    else:
        with pd.ExcelWriter(path, engine="odf" if path.suffix == ".ods" else "openpyxl") as writer:
            for name, rows in sheets.items():
                pd.DataFrame(dict(enumerate(row)) for row in rows).to_excel(
                    writer, sheet_name=name, header=False, index=False
                )
    return path


def rewrite_archive_member(path, part, change):
    changed = path.with_stem("changed")
    with (
        zipfile.ZipFile(path) as source,
        zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as replacement,
    ):
        for name in source.namelist():
            replacement.writestr(
                name, change(source.read(name)) if name == part else source.read(name)
            )
    return changed


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_sheets(tmp_path, suffix):
    offset = [[None], [None, "A title"], [None], *([None, *row] for row in [NAMES, *ROWS])]
    notes = [["Read me"], ["size", "in metres"], ["income", "a year"]]
    path = write_workbook(
        tmp_path / f"book{suffix}", Notes=notes, Data=offset, More=[["a", "b"], [1, 2]]
    )
    table = read_table(path.rename(tmp_path / "misnamed.csv"))
    assert (list(table.column_names), get_rows(table)) == (NAMES, ROWS)
    assert (table.resolved_options.header, table.resolved_options.sheet) == (4, "Data")
    assert table.resolved_options.decimal is None
    assert table.sheets == ("Notes", "Data", "More")
    assert get_rows(read_table(table.path, ReadOptions(sheet="more"))) == [[1, 2]]
    with pytest.raises(errors.UnknownSheetError):
        read_table(table.path, ReadOptions(sheet="Less"))


def test_typed_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "when", "ok"])
    for day, x in enumerate([1.234, "2,5", "#DIV/0!", "#N/A", 3], 1):
        book.active.append([x, datetime.date(2024, 1, day), day > 2])
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert get_cells(table.get_column("x")) == [1.234, 2.5, None, None, 3]
    assert find_diagnostics(table, diagnostics.NonNumericCells)[0].examples == ((4, "#DIV/0!"),)
    assert (table.get_column("when").kind, table.get_column("ok").labels) == (
        "date",
        ("False", "True"),
    )


def test_whole_lines_in_the_first_column(tmp_path):
    path = write_workbook(
        tmp_path / "book.xlsx", Data=[[line] for line in format_table().splitlines()]
    )
    assert get_rows(read_table(path)) == ROWS


def test_sheet_error_lists_all_sheets(tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", Data=[NAMES, *ROWS], Later=[NAMES])
    with pytest.raises(errors.SheetError) as exc_info:
        read_table(path, ReadOptions(sheet="Later"))
    assert exc_info.value.sheets == ("Data", "Later")


def test_oversized_used_range_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(errors.TooLargeError):
        read_table(tmp_path / "book.xlsx")


def test_oversized_repeat_counts_are_rejected(tmp_path):
    def add_repeat_counts(xml):
        xml = xml.replace(
            b"<table:table-row", b'<table:table-row table:number-rows-repeated="90000"'
        )
        return xml.replace(
            b"<table:table-cell", b'<table:table-cell table:number-columns-repeated="900"'
        )

    path = rewrite_archive_member(
        write_workbook(tmp_path / "book.ods", Data=[[1.5]]), "content.xml", add_repeat_counts
    )
    with pytest.raises(errors.TooLargeError):
        read_table(path)


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "MAX_BYTES", 1_000_000)
    path = write_workbook(tmp_path / "book.xlsx", Data=[NAMES, *ROWS])
    path = rewrite_archive_member(
        path, "xl/worksheets/sheet1.xml", lambda xml: xml + b" " * 1_000_000
    )
    with pytest.raises(errors.TooLargeError) as exc_info:
        read_table(path)
    assert exc_info.value.limit is errors.LimitKind.UNPACKED


def test_corrupt_sheet_raises(tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", Data=[NAMES, *ROWS])
    with pytest.raises(errors.CorruptWorkbookError):
        read_table(rewrite_archive_member(path, "xl/worksheets/sheet1.xml", lambda xml: xml[:-300]))


def test_cancel(tmp_path):
    progress = Progress()
    progress.is_cancelled = True
    with pytest.raises(CancelledError):
        read_table(write_workbook(tmp_path / "book.xlsx", Data=[NAMES, *ROWS]), progress=progress)


ARFF = """% A comment
@RELATION 'a test'

@attribute 'leaf size' REAL
@ATTRIBUTE\tgrade {1, 2}
@attribute "home town"{'La Paz', Lima}
@data
1.234, 2, 'La Paz' % A remark
% Another
?,1,Lima
{0 3, 2 "Lima"}
{}
4,2
"""


def test_arff():
    table = parse_table(ARFF)
    assert table.column_names == ("leaf size", "grade", "home town")
    assert get_rows(table)[:4] == [
        [1.234, "2", "La Paz"],
        [None, "1", "Lima"],
        [3, "1", "Lima"],
        [0, "1", "La Paz"],
    ]
    assert table.diagnostics == (diagnostics.MalformedRows(1, 3, ((13, 2),)),)


@pytest.mark.parametrize(
    ("source", "replacement", "line"), [("REAL", "relational", 4), ("{}", "{7 1}", 12)]
)
def test_invalid_arff_raises(source, replacement, line):
    with pytest.raises(errors.ArffSyntaxError) as exc_info:
        parse_table(ARFF.replace(source, replacement))
    assert exc_info.value.line == line
