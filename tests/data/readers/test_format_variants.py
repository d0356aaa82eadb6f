"""Variations in dialect, encoding and layout give the same table as a clean file."""

import pytest

from descentlab.data import diagnostics
from descentlab.data.diagnostics import SkipReason, is_warning
from descentlab.data.readers import read_table
from descentlab.data.table import ExclusionReason
from support.tables import NAMES, ROWS, find_diagnostics, format_table, get_rows, parse_table

CLEAN = format_table()
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)


def format_spanish(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def format_decimal_comma(value):
    return repr(value).replace(".", ",")


FORMAT_VARIANTS = {
    "clean": CLEAN,
    "semicolons": format_table(";"),
    "tabs": format_table("\t"),
    "bars": format_table("|"),
    "spaces": format_table(" "),
    "aligned": "".join(f"  {line}  \n" for line in format_table("    ").splitlines()),
    "space after comma": format_table(", "),
    "all quoted": format_table(quote='"'),
    "quoted after a space": format_table(", ", quote='"'),
    "decimal commas": format_table(";", format_decimal_comma),
    "decimal commas and tabs": format_table("\t", format_decimal_comma),
    "decimal commas and spaces": format_table(" ", format_decimal_comma),
    "quoted decimal commas": format_table(",", format_decimal_comma),
    "thousands commas": format_table(",", "{:,}".format),
    "thousands points": format_table(";", format_spanish),
    "thousands spaces": format_table(
        ";", lambda value: format_spanish(value).replace(".", "\u202f")
    ),
    "thousands apostrophes": format_table(";", lambda value: f"{value:,}".replace(",", "'")),
    "exponents": format_table(",", "{:.9E}".format),
    "real minus": CLEAN.replace("-", "−"),
    "accountant's minus": CLEAN.replace("-0.5", "(0.5)"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "sep line": "sep=;\n" + format_table(";", format_decimal_comma),
    "sep line with a rare separator": "sep=~\r\n" + format_table("~"),
    "title": "Survey of 2024\n" + CLEAN,
    "title with commas": "Lima, Peru, and beyond\n\n" + CLEAN,
    "padded titles": "Survey,,,\nBy us,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2024-01-03,,\nRows:,6,,\n" + CLEAN,
    "comments": "# one, two, three, four\n# five\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "group names": "Measures,,Other,\n" + CLEAN,
    "empty rows": f"\n\n{HEADER}\n{LINES[0]},,,\n  \n{''.join(LINES[1:])},,,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "separator ends the rows only": HEADER + BODY.replace("\n", ",\n"),
    "separator ends the header only": HEADER.replace("\n", ",\n") + BODY,
    "separator ends one row": CLEAN.replace("yes\n", "yes,\n", 1),
    "repeated header": HEADER + "".join(LINES[:3]) + HEADER.upper() + "".join(LINES[3:]),
    "second title": HEADER + "".join(LINES[:3]) + "\nPart two\n" + HEADER + "".join(LINES[3:]),
    "stray spaces": CLEAN.replace("size,", " size ,").replace("La Paz", " La  Paz\xa0"),
    "letter case": CLEAN.replace("yes", "YES ", 1),
    "decomposed accents": CLEAN.replace("á", "a\u0301", 1),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("variant", FORMAT_VARIANTS)
def test_format_variant_equals_the_clean_table(variant):
    table = parse_table(FORMAT_VARIANTS[variant])
    assert (list(table.column_names), get_rows(table)) == (NAMES, ROWS)
    assert not any(map(is_warning, table.diagnostics))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(tmp_path, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    path = tmp_path / "any name.data"
    path.write_bytes((mark + format_table(";", format_decimal_comma)).encode(encoding))
    assert (list(read_table(path).column_names), get_rows(read_table(path))) == (NAMES, ROWS)


@pytest.mark.parametrize(("encoding", "word"), [("utf-8", "−ñ"), ("cp1252", "Ñ€‘ü’")])
def test_late_non_ascii_characters_determine_the_encoding(tmp_path, encoding, word):
    path = tmp_path / "late.csv"
    path.write_bytes(("x,y\n" + "1,a\n" * 9000 + f"2,{word}\n" * 900).encode(encoding))
    assert read_table(path).get_column("y").labels == ("a", word)


@pytest.mark.parametrize("preamble", ["", "A title\n", "A title,,,\n\n"])
def test_no_header(preamble):
    table = parse_table(preamble + BODY)
    assert get_rows(table) == ROWS
    assert table.column_names[3] == "column 3"
    assert find_diagnostics(table, diagnostics.NoHeader)


@pytest.mark.parametrize(
    ("text", "first_name", "rows"),
    [
        ("x,s,n,p\nx,y,w,e\nb,s,w,e\nx,y,n,p\n", "column 0", 4),
        ("cap,skin,color,class\nx,y,w,e\nb,s,w,e\nx,y,n,p\n", "cap", 3),
        ("0,1,2\n5.1,3.5,0\n4.9,3.1,1\n", "0", 2),
        ("0,1,target\n5.1,3.5,a\n4.9,3.1,b\n4.8,3.0,b\n", "0", 3),
        ("land,2001,2002,2003\nPeru,5,7,1\nChile,6,1,3\n", "land", 2),
        ("1,2,3\n4,5,6\n7,8,9\n", "column 0", 3),
        ("5.1,oops,1.4,a\n4.9,3.1,1.3,a\n4.7,3.2,1.5,b\n", "column 0", 3),
        ("?,?,a\n4.9,3.1,a\n4.7,3.2,b\n", "column 0", 3),
        ("1,a\nx,b\n3,a\n4,b\n5,b\n", "column 0", 5),
        ("name,score\nAna,absent\nLuis,4\nEva,5\nTom,7\n", "name", 4),
        ("Source,Clinic\nRows,3\n\nname,score\nLuis,4\nEva,5\nTom,7\n", "name", 3),
        ("x,y\n1,2\n", "x", 1),
        ("Report,,\n\n1,no,no\n2,yes,no\n3,no,yes\n", "column 0", 3),
        ("My data set\nx y label\n1 2 a\n3 5 b\n4 1 a\n", "x", 3),
        ("Exam results, 2024\nscore,passed\n1,yes\n3,no\n4,yes\n", "score", 3),
        ("x,y,fire\n1,3,fire\n2,4,not fire\n7,5,fire\n", "x", 3),
        ("name,2019,2023,label\na,1,5,x\nb,3,2,y\nc,4,4,x\n", "name", 3),
        ("Ana,1,5,x\nLuis,3,2,y\nEva,4,4,z\nTom,2,2,y\n", "column 0", 4),
        ("a,b,c\n-,-,p1\n1,2,p2\n3,1,p3\n4,4,p4\n", "a", 4),
        ("a,b\n1,2\n3,4\n5,1\n\nc,d\n7,8\n9,1\n", "a", 6),
        ("| a | b | c |\n|---|---|---|\n| 1 | 2 | x |\n| 3 | 5 | y |\n", "a", 2),
        ("g,m,h\n1,2,3\n4,1,2\n", "g", 2),
        ("x (m),y (m),z\n(m),(m),\n1,2,3\n4,1,2\n", "x (m)", 2),
        ("valor\n1,5\n2,25\n3\n", "valor", 3),
        ("town\nLa Paz\nLima\nQuito\nLima\n", "town", 4),
    ],
)
def test_header_detection(text, first_name, rows):
    table = parse_table(text)
    assert (table.column_names[0], len(table)) == (first_name, rows)


@pytest.mark.parametrize("name", [",", '"",', "Unnamed: 0,", ""])
def test_unnamed_index(name):
    table = parse_table(
        name + HEADER + "".join(f"{row},{line}" for row, line in enumerate(LINES, 1))
    )
    assert table.columns[0].exclusion_reason is ExclusionReason.INDEX
    assert list(table.column_names[1:]) == NAMES
    assert [row[1:] for row in get_rows(table)] == ROWS


@pytest.mark.parametrize("missing", ["", " ", "?", "NA", "N/A", "n/a", "#N/A", "NaN", " NULL "])
def test_missing_values(missing):
    table = parse_table(CLEAN.replace("2.25", missing).replace("Quito", missing, 1))
    assert [column.missing_count for column in table.columns] == [1, 0, 1, 0]
    assert table.get_column("size").kind == "number"
    assert not table.diagnostics


def test_none_and_a_dash_are_classes_among_words_only():
    table = parse_table("dose,drug,test\n1,None,+\n-,Mild,-\nnone,None,-\n4,Mild,+\n")
    assert get_rows(table)[1:3] == [[None, "Mild", "-"], [None, "None", "-"]]


@pytest.mark.parametrize(
    ("text", "reason", "line"),
    [
        (HEADER + "cm,USD,,\n" + BODY, SkipReason.UNITS, 2),
        (HEADER + "-,-,,\n" + BODY, SkipReason.UNITS, 2),
        (CLEAN + "Total,1254518,,\n", SkipReason.TOTALS, 8),
        (CLEAN + "1.8,209086.5,Promedio,\n", None, None),
        (CLEAN + "\nSource: our own survey\n", SkipReason.NOTE, 9),
        (CLEAN + "Made in a hurry,,,\n", SkipReason.NOTE, 8),
        (HEADER + "# first part\n" + BODY, SkipReason.NOTE, 2),
    ],
)
def test_skipped_lines_get_a_warning(text, reason, line):
    table = parse_table(text)
    skipped = [(item.reason, item.lines) for item in table.diagnostics if is_warning(item)]
    assert skipped == ([(reason, (line,))] if reason else [])
    assert get_rows(table)[:6] == ROWS
    assert len(table) == 6 + (reason is None)


def test_a_class_called_total_is_data():
    table = parse_table("kind,x\ntotal,1\npartial,2\ntotal,3\n")
    assert len(table) == 3


def test_units_and_currencies():
    table = parse_table('a,b,c\n$5,10%,3 kg\n"$1,200.50",12.5%,4 kg\n7,1%,500 g\n$8,2%,6 kg\n')
    assert get_rows(table) == [[5, 10, 3], [1200.5, 12.5, 4], [7, 1, 0.5], [8, 2, 6]]
    assert find_diagnostics(table, diagnostics.ConvertedUnits) == [
        diagnostics.ConvertedUnits("c", 1, ("g",), "kg")
    ]
    assert [item.unit for item in find_diagnostics(table, diagnostics.UnitDropped)] == ["$", "%"]


def test_line_breaks_and_quotes_inside_cells():
    table = parse_table('x,note\n1,"two\nlines, ""quoted"""\n2,5" nail\noops,b\n4,b\n')
    assert table.get_column("note").labels == ('5" nail', "b", 'two lines, "quoted"')
    assert find_diagnostics(table, diagnostics.NonNumericCells)[0].examples == ((5, "oops"),)


def test_duplicate_names_get_suffixes():
    assert parse_table("a,A,a (2),a\n1,2,3,4\n5,7,6,9\n").column_names == (
        "a",
        "A (3)",
        "a (2)",
        "a (4)",
    )


@pytest.mark.parametrize(
    "date",
    ["2024-01-{}", "{}/01/2024", "1/{}/24 10:30 PM", "{}.01.2024", "{} Jan 2024", "Jan {}, 2024"],
)
def test_dates(date):
    table = parse_table(
        "when;x\n" + "".join(f"{date.format(day)};{day}\n" for day in range(10, 16))
    )
    assert (table.columns[0].kind, table.columns[0].exclusion_reason) == (
        "date",
        ExclusionReason.DATE,
    )
