"""What ARFF, Orange, SPSS, Stata and workbooks declare is used."""

import datetime

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from descentlab.app.messages.formatter import format_message
from descentlab.data import diagnostics, errors
from descentlab.data.readers import decoding, read_table
from descentlab.data.table import ExclusionReason
from support.tables import find_diagnostics, get_cells, get_rows, parse_table


def test_arff_escapes_weights_and_target():
    table = parse_table(
        "@relation r\n@attribute x real\n@attribute y {'?', NA, 'it\\'s', 'a\\tb'}\n@data\n"
        "1,'?'\n2,?\n3,NA,{2.5}\n4,'it\\'s'\n{0 5, 1 'a\\tb'}, {3}\n6,other\n?,?\n"
    )
    assert get_cells(table.get_column("y")) == ["?", None, "NA", "it's", "a b", "other", None]
    assert table.target == "y"
    assert table.diagnostics[:2] == (
        diagnostics.IgnoredWeights(),
        diagnostics.UndeclaredLabel("y", 10, "other"),
    )


@pytest.mark.parametrize(
    "header",
    [
        "y\tcode\tx\tnote\nd\td\tc\tstring\nclass\t\t\tmeta\n",
        "y\tcode\tx\tnote\nno yes\t1 2\tcontinuous\tc\nc\t\t\ti\n",
        "cD#y\tD#code\tx\tmS#note\n",
    ],
)
def test_orange_header(header):
    table = parse_table(header + "no\t1\t2.5\t7\nyes\t2\t3.5\t9\n" * 4)
    assert (table.column_names, len(table), table.target) == (("y", "code", "x", "note"), 8, "y")
    assert (table.get_column("code").kind, table.get_column("note").exclusion_reason) == (
        "category",
        ExclusionReason.DECLARED,
    )


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta"])
def test_value_labels_and_missing_codes(tmp_path, suffix):
    path, is_stata = tmp_path / f"survey.{suffix}", suffix == "dta"
    frame = pd.DataFrame({"sex": [1, 2, 1, "a" if is_stata else 9], "scale": [1.0, 2, 3, 7]})
    frame["day"] = [datetime.date(2024, 1, day) for day in range(1, 5)]
    labels = {"sex": {1: "varón", 2: "mujer"}, "scale": {1: "low", 7: "high"}}
    if is_stata:
        options = {"missing_user_values": {"sex": ["a"]}}
    else:
        options = {"missing_ranges": {"sex": [9]}, "compress": suffix == "zsav"}
    write = pyreadstat.write_dta if is_stata else pyreadstat.write_sav
    write(frame, path, variable_value_labels=labels, **options)
    table = read_table(path)
    assert get_cells(table.get_column("sex")) == ["varón", "mujer", "varón", None]
    assert (get_cells(table.get_column("scale")), table.get_column("day").kind) == (
        [1, 2, 3, 7],
        "date",
    )
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(errors.CorruptFileError):
        read_table(path)


def test_sas_transport_file(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"x": [1.5, None], "y": ["a", "b"]}), tmp_path / "t.xpt")
    assert get_rows(read_table(tmp_path / "t.xpt")) == [[1.5, "a"], [None, "b"]]


def test_hidden_cells_and_uncomputed_formulas(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Merged title"], ["x", "y", "z"], [1, 2, "=A3+B3"], [4, 6, "=A4+B4"], [5, 1, 6]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.row_dimensions[4].hidden = book.active.column_dimensions["B"].hidden = True
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert (table.column_names, len(table)) == (("x", "y", "z"), 3)
    assert table.diagnostics[:2] == (
        diagnostics.UncomputedFormulas(2),
        diagnostics.HiddenCells(1, 1),
    )


def test_merged_and_hidden_cells_in_ods(tmp_path):
    book, sheet = OpenDocumentSpreadsheet(), Table(name="Data")
    for index, texts in enumerate([("group", "x"), ("a", "1"), (None, "2"), ("b", "3")]):
        row = TableRow(visibility="collapse" if index == 3 else "visible")
        for text in texts:
            cell = CoveredTableCell()
            if text:
                cell = TableCell(valuetype="string", numberrowsspanned=2 if text == "a" else 1)
                cell.addElement(P(text=text))
            row.addElement(cell)
        sheet.addElement(row)
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "book.ods")
    table = read_table(tmp_path / "book.ods")
    assert get_rows(table) == [["a", 1], ["a", 2], ["b", 3]]
    assert find_diagnostics(table, diagnostics.HiddenCells) == [diagnostics.HiddenCells(1, 0)]


def test_codebook_is_recognized_by_its_content(tmp_path):
    book, names = openpyxl.Workbook(), [f"v{index}" for index in range(12)]
    for index, name in enumerate(names):
        book.active.append([name, "meaning", index])
    sheet = book.create_sheet("Second")
    for row in [names, *([row * column % 7 for column in range(12)] for row in range(10))]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").resolved_options.sheet == "Second"


def test_parquet_is_named_with_advice(tmp_path):
    (tmp_path / "table.csv").write_bytes(b"PAR1\x15\x04")
    with pytest.raises(errors.UnsupportedFormatError) as caught:
        read_table(tmp_path / "table.csv")
    assert "Parquet" in format_message(caught.value) and "read_parquet" in format_message(
        caught.value
    )


def test_windows_code_page_is_the_legacy_candidate(tmp_path, monkeypatch):
    (tmp_path / "table.csv").write_bytes("вес,тип\n1,да\n2,нет\n".encode("cp1251"))
    with monkeypatch.context() as patch:
        patch.setattr(decoding.sys, "platform", "win32")
        patch.setattr(decoding.locale, "getencoding", lambda: "cp1251")
        encoding = decoding.get_legacy_encoding()
    monkeypatch.setattr(decoding, "get_legacy_encoding", lambda: encoding)
    diagnostic = read_table(tmp_path / "table.csv").diagnostics[0]
    assert diagnostic == diagnostics.LegacyEncoding("cp1251", ("вес", "тип"))
