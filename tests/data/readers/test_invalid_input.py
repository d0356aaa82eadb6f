"""Nothing is silently dropped, shifted or retyped."""

import gzip
import os

import pytest

from descentlab.app.messages.formatter import format_message
from descentlab.core.progress import CancelledError, Progress
from descentlab.data import diagnostics, errors, read_options
from descentlab.data.read_options import ColumnRole, PastedText, ReadOptions
from descentlab.data.readers import read_table
from descentlab.data.table import ExclusionReason
from support.tables import ROWS, find_diagnostics, format_table, get_cells, get_rows, parse_table

CLEAN = format_table()


@pytest.mark.parametrize(
    ("malformed_row", "cell_count"),
    [("2.25 980.5,La Paz,no", 3), ("2,25,980.5,La Paz,no", 5), ('2.25,980.5,"La Paz,no', None)],
)
def test_a_malformed_row_counts_but_gives_no_values(malformed_row, cell_count):
    table = parse_table(CLEAN.replace("2.25,980.5,La Paz,no", malformed_row))
    assert get_rows(table) == [ROWS[0], [None] * 4, *ROWS[2:]]
    assert table.diagnostics == (diagnostics.MalformedRows(1, 4, ((3, cell_count),)),)
    assert "Line 3" in format_message(table.diagnostics[0])


def test_unclosed_quote_affects_only_its_row():
    table = parse_table('x,y\n1,"a\n2,b\n3,"c"\n4,"d\n')
    assert get_cells(table.get_column("x")) == [None, 2, 3, None]


def test_a_short_row_is_not_hidden_by_separators_at_the_end():
    table = parse_table("a,b,c,\n1,2,3,\n45,6,\n7,8,9,\n1,1,2,\n")
    assert get_rows(table)[1] == [None] * 3


def test_a_short_first_row_is_not_a_title():
    table = parse_table("5.1,3.5\n4.9,3.0,a\n4.7,3.2,b\n4.6,3.1,a\n")
    assert find_diagnostics(table, diagnostics.MalformedRows)[0].examples == ((1, 2),)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,class\n1,5,2,5,a\n3,5,4,5,b\n1,1,2,2,a\n",
        "x,y,class\n1,5,2,a\n3,5,4,b\n1,1,2,a\n",
        "x,y,z,class\n1,2,a\n3,4,b\n1,5,a\n",
    ],
)
def test_rows_that_do_not_match_the_header(text):
    with pytest.raises(errors.RaggedRowsError) as exc_info:
        parse_table(text)
    assert exc_info.value.line == 2


def test_a_second_header_in_another_order():
    with pytest.raises(errors.HeaderMismatchError) as exc_info:
        parse_table("x,y\n1,2\n3,5\ny,x\n4,3\n6,1\n")
    assert exc_info.value.line == 4


@pytest.mark.parametrize("word", ["unknown", "#DIV/0!", "12..5", "1_000", "½", "10²", "True"])
def test_single_non_numeric_cell_is_reported(word):
    table = parse_table(CLEAN.replace("2.25", word))
    assert get_cells(table.get_column("size")) == [1.5, None, -0.5, 4, 3.75, 0.125]
    assert table.diagnostics == (diagnostics.NonNumericCells("size", 1, ((3, word),)),)


def test_numbered_classes_with_a_word_are_categorical_with_a_warning():
    table = parse_table("doors,x\n" + "2,1\n3,2\n4,1\n5more,3\n" * 5)
    assert table.get_column("doors").labels == ("2", "3", "4", "5more")
    assert table.diagnostics == (diagnostics.MixedColumn("doors", 5, "5more"),)


def test_measurements_with_a_frequent_word_stay_numbers():
    table = parse_table("x,y\n" + "".join(f"{row}.5,a\nnot taken,b\n" for row in range(20)))
    assert (table.get_column("x").kind, table.get_column("x").missing_count) == ("number", 20)


@pytest.mark.parametrize(
    ("text", "value", "assumed"),
    [
        ("x,y\n1.234,a\n2.500,b\n", 1.234, False),
        ("x\ty\n1.234\ta\n2.500\tb\n", 1.234, False),
        ("x\ty\n1.234\ta\n850\tb\n", 1.234, True),
        ('x,y\n"1,234",a\n850,b\n', 1234, True),
        ("x;y\n1,234;a\n2,500;b\n", 1.234, True),
        ("x;y\n1.234;0,5\n2.500;1\n", 1234, False),
        ("x;y\n1.234;0.5\n2.500;1\n", 1.234, False),
        ("x;y\n1.234;a\n1.234.567;b\n", 1234, False),
        ("x;y\n1.234;a\n0.567;b\n", 1.234, False),
        ("x;y\n1.234;0,5\n1.5;1\n", 1.234, False),
    ],
)
def test_decimals_or_thousands(text, value, assumed):
    table = parse_table(text)
    assert table.get_column("x").values[0] == value
    assert bool(find_diagnostics(table, diagnostics.AssumedDecimalMark)) == assumed


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), ("\t", ",")])
def test_ambiguous_number_requires_the_decimal_option(separator, mark):
    text = f"x{separator}y\n7{separator}a\n1{mark}234{separator}b\n"
    with pytest.raises(errors.AmbiguousNumberError) as exc_info:
        parse_table(text)
    assert vars(exc_info.value) == {"column": "x", "line": 3, "text": f"1{mark}234"}
    assert parse_table(text, decimal=mark).get_column("x").values[1] == 1.234
    assert parse_table(text, decimal=",."[mark == ","]).get_column("x").values[1] == 1234


def test_mixed_decimal_marks():
    table = parse_table("x;y\n1,5;a\n2.5;b\n3,5;a\n")
    assert get_cells(table.get_column("x")) == [1.5, 2.5, 3.5]
    assert table.diagnostics == (diagnostics.MixedDecimalMarks("x", 3, "2.5"),)


def test_infinite_values_are_kept_and_reported():
    table = parse_table(CLEAN.replace("2.25", "-Inf"))
    assert table.diagnostics == (diagnostics.InfiniteCells("size", 1, 3),)


def test_options_override_detection():
    assert parse_table("1,2\n3,4\n5,7\n", header=1).column_names == ("1", "2")
    assert len(parse_table("a,b\nc,d\ne,f\n", header=0)) == 3
    assert parse_table("a;b,c\n1;2,3\n", separator=",").column_names == ("a;b", "c")
    assert parse_table("old,names\n1,2\nx,y\n3,4\n", header=3).column_names == ("x", "y")
    with pytest.raises(errors.HeaderNotFoundError):
        parse_table(CLEAN, header=99)


def test_a_named_encoding(tmp_path):
    path = tmp_path / "russian.csv"
    path.write_bytes("вес,тип\n1,да\n2,нет\n".encode("cp1251"))
    assert read_table(path, ReadOptions(encoding="cp1251")).column_names == ("вес", "тип")
    for encoding in ("utf-8", "no such", "base64"):
        with pytest.raises(errors.EncodingError):
            read_table(path, ReadOptions(encoding=encoding))


def test_roles():
    roles = (
        ("size", ColumnRole.CATEGORY),
        ("income", ColumnRole.IGNORED),
        ("town", ColumnRole.TARGET),
    )
    table = parse_table(CLEAN, roles=roles)
    assert get_cells(table.get_column("size"))[:2] == ["1.5", "2.25"]
    assert (table.get_column("income").exclusion_reason, table.target) == (
        ExclusionReason.BY_USER,
        "town",
    )
    forced = parse_table(
        "doors,x\n" + "2,1\n3,2\n5more,3\n" * 5, roles=(("doors", ColumnRole.NUMBER),)
    )
    assert find_diagnostics(forced, diagnostics.NonNumericCells)[0].count == 5


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (b"", errors.EmptyTableError),
        (b"\n ,,\n", errors.EmptyTableError),
        (b"a,b,c\n", errors.NoRowsError),
        (bytes(range(256)) * 4, errors.NotATableError),
        ("a,b\n1,2\n".encode("utf-16-le"), errors.NotATableError),
        (gzip.compress(b"a,b\n1,2\n", mtime=0), errors.UnsupportedFormatError),
        (b'[{"a": 1, "b": 2}]', errors.UnsupportedFormatError),
        (b"<html><table>", errors.UnsupportedFormatError),
        (b"PK\x03\x04 and no more", errors.CorruptWorkbookError),
    ],
)
def test_files_that_hold_no_table(tmp_path, content, error):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(error):
        read_table(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("create_text", "limit"),
    [
        (lambda: "1,2\n" * (read_options.MAX_ROWS + 2000), errors.LimitKind.ROWS),
        (lambda: ("1," * read_options.MAX_COLUMNS + "1\n") * 2, errors.LimitKind.COLUMNS),
        (lambda: "x" * (read_options.MAX_LINE_BYTES + 1), errors.LimitKind.LINE),
    ],
)
def test_limits(create_text, limit):
    with pytest.raises(errors.TooLargeError) as exc_info:
        parse_table(create_text())
    assert exc_info.value.limit is limit


def test_oversized_file_is_rejected_before_reading(tmp_path):
    path = tmp_path / "huge.csv"
    path.touch()
    os.truncate(path, read_options.MAX_BYTES + 1)
    with pytest.raises(errors.TooLargeError) as exc_info:
        read_table(path)
    assert "1000 MB" in format_message(exc_info.value)


def test_progress_is_monotonic_and_cancellable():
    source, fractions = PastedText("x,y\n" + "1.5,a\n2.5,b\n" * 900_000), []
    read_table(source, progress=Progress(lambda fraction, _partial: fractions.append(fraction)))
    assert fractions == sorted(fractions) and len(set(fractions)) > 3

    def cancel_midway(fraction, _partial):
        progress.is_cancelled = fraction > 0

    progress = Progress(cancel_midway)
    with pytest.raises(CancelledError):
        read_table(source, progress=progress)
