"""Headers and footers of registries, surveys and statistics packages, in text and workbooks."""

import csv
import io
import random

import openpyxl
import pytest

from descentlab.data import diagnostics
from descentlab.data.readers import read_table
from descentlab.data.readers.cells import parse_float
from descentlab.data.table import ExclusionReason
from support.tables import find_diagnostics, get_rows, parse_table


def generate_rows(count=30, seed=0):
    rng = random.Random(seed)
    return [
        [rng.randint(18, 80), rng.randint(500, 990) / 10, rng.randint(90, 160), rng.choice("ab")]
        for _ in range(count)
    ]


def format_rows(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


ROWS = generate_rows()
BODY = format_rows(ROWS)
HEADER = "age,kg,bp,y\n"
SUMS = [round(sum(row[index] for row in ROWS), 1) for index in range(3)]
LAYOUTS = {
    "years": ("2019,2020,2021,y\n", "", "2019,2020,2021,y"),
    "descending years": ("2021,2020,2019,y\n", "", "2021,2020,2019,y"),
    "wavenumbers": ("3999.6,3997.7,3995.8,y\n", "", "3999.6,3997.7,3995.8,y"),
    "years under a title": ("Census,,,\n\n1990,2000,2015,y\n", "", "1990,2000,2015,y"),
    "years over units": ("2019,2020,2021,y\nkg,kg,kg,\n", "", "2019,2020,2021,y"),
    "groups": ("age,Visit,,y\n,kg,bp,\n", "", "age,Visit kg,Visit bp,y"),
    "groups of years": ("age,Rate,,y\n,2019,2020,\n", "", "age,Rate 2019,Rate 2020,y"),
    "group before a plain name": (",Arm,,\nage,bp,bp,y\n", "", "age,Arm bp,Arm bp (2),y"),
    "surveymonkey": (
        "Age?,Rate these,,Smoke?\nOpen-Ended Response,Price,Speed,Response\n",
        "",
        "Age?,Rate these Price,Rate these Speed,Smoke?",
    ),
    "question text": ("Q1,Q2,Q3,Q4\nYour age,Your weight,Pressure,Smoker\n", "", "Q1,Q2,Q3,Q4"),
    "labels above names": (
        "Your age,Your weight,Pressure,Smoker\nage,wt,bp,y\n",
        "",
        "age,wt,bp,y",
    ),
    "column numbers": ("1,2,3,4\n" + HEADER, "", "age,kg,bp,y"),
    "column numbers above a name like a unit": (",1,2,3\nage,DL,bp,y\n", "", "age,DL,bp,y"),
    "column numbers below": (HEADER + "1,2,3,4\n", "", "age,kg,bp,y"),
    "statistics": (HEADER, "Mean,70,120,\nSD,9,8,\nN,30,30,\nMin.,5,9,\n", "age,kg,bp,y"),
    "spanish statistics": (HEADER, "\nMedia,70,120,\nDesviación estándar,9,8,\n", "age,kg,bp,y"),
    "unlabeled sums": (HEADER, "{},{},{},\n".format(*SUMS), "age,kg,bp,y"),
    "label after sums": (HEADER, "{},{},{},Total\n".format(*SUMS), "age,kg,bp,y"),
    "detached cells": (HEADER, ",,,\n,3,,\n,,564,\n", "age,kg,bp,y"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_in_text_and_workbook(tmp_path, name):
    header, footer, expected_names = LAYOUTS[name]
    text = header + BODY + footer
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        values = map(parse_float, row)
        book.active.append(
            [
                value if value == value else cell or None
                for cell, value in zip(row, values, strict=True)
            ]
        )
    book.save(tmp_path / "book.xlsx")
    for table in (parse_table(text), read_table(tmp_path / "book.xlsx")):
        assert (",".join(table.column_names), get_rows(table)) == (expected_names, ROWS)


@pytest.mark.parametrize("seed", range(60))
def test_clean_tables_lose_no_row_and_get_no_warning(seed):
    rng = random.Random(seed)
    generators = [
        lambda: rng.randint(0, 1),
        lambda: rng.randint(1, 5),
        lambda: rng.randint(0, 99),
        lambda: rng.randint(1990, 2020),
        lambda: round(rng.gauss(0, 50), 2),
        lambda: round(rng.lognormvariate(3, 1.5)),
        lambda: rng.choice(["SD", "DE", "NY", "CA"]),
        lambda: rng.choice(["alta", "media", "baja"]),
    ]
    columns = [generators[4], *rng.choices(generators, k=rng.randint(1, 8))]
    rng.shuffle(columns)
    rows = [[generate() for generate in columns] for _ in range(rng.choice([20, 60, 400]))]
    names = [[f"x{index}" for index in range(len(columns))]] * (seed % 2)
    table = parse_table(format_rows(names + rows))
    assert get_rows(table) == rows
    assert not any(map(diagnostics.is_caution, table.diagnostics))


def test_text_only_survey_with_question_rows():
    answers = "Agree,Yes,Red\nDisagree,No,Blue\nAgree,No,Red\n" * 4
    questions = "Do you agree?,Do you smoke?,Pick a color\n"
    metadata = ",".join(['"{""ImportId"":""QID1""}"'] * 3) + "\n"
    table = parse_table("Q1,Q2,Q3\n" + questions + metadata + answers)
    assert (table.column_names, len(table)) == (("Q1", "Q2", "Q3"), 12)


def test_text_only_header_that_is_also_a_label():
    table = parse_table("color,size,smoker\n" + "red,big,smoker\nblue,small,non-smoker\n" * 5)
    assert (table.column_names[0], len(table)) == ("color", 10)


def test_uncertain_text_header_has_a_remedy():
    text = "violet,tiny,yes\n" + "red,big,no\nblue,small,yes\n" * 5
    assert find_diagnostics(parse_table(text), diagnostics.UncertainHeader) == [
        diagnostics.UncertainHeader(1)
    ]
    assert len(parse_table(text, header=1)) == 10


@pytest.mark.parametrize("repeat_count", [3, 4000])
def test_excel_subtotals_are_skipped(repeat_count):
    text = "zone,x\n" + "North,1\n" * repeat_count + "North Total,3\n"
    table = parse_table(text + "South,2\n" * repeat_count + "South Total,6\nGrand Total,9\n")
    assert (len(table), table.get_column("zone").labels) == (2 * repeat_count, ("North", "South"))


@pytest.mark.parametrize(
    ("footer", "row_count"),
    [
        ("Max,30,70,120\n", 31),
        ("Total Recall,30,70,120\n", 31),
        ("N,30,30,30\nMean,40,70,120\n", 30),
        ("Total for Peru,{},{},{}\n".format(*SUMS), 30),
    ],
)
def test_summary_labels_among_names(footer, row_count):
    rows = [[f"person {index}", *row[:3]] for index, row in enumerate(ROWS)]
    assert len(parse_table("name,a,b,c\n" + format_rows(rows) + footer)) == row_count


def test_r_row_names_with_suffixes():
    rows = [[f'"{index % 20 + 1}{".1" * (index >= 20)}"', *row] for index, row in enumerate(ROWS)]
    table = parse_table('"age" "kg" "bp" "y"\n' + format_rows(rows, " "))
    assert (table.columns[0].exclusion_reason, table.column_names[1]) == (
        ExclusionReason.INDEX,
        "age",
    )


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("'x','y'\n1,'a, b'\n2,'it\\'s'\n", ("a, b", "it's")),
        ("x,y\n1,rock 'n' roll\n2,fish 'n' chips\n", ("fish 'n' chips", "rock 'n' roll")),
        ("x,y\n1,'90s\n2,'80s\n3,'90s\n", ("'80s", "'90s")),
    ],
)
def test_single_quotes(text, labels):
    assert parse_table(text).get_column("y").labels == labels


def test_spanish_export_with_byte_order_mark(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text("paso;pérdida;w\r\n0;1,234;-1,5e-05\r\n1;0,5;2\r\n", encoding="utf-8-sig")
    table = read_table(path)
    assert (table.column_names[0], get_rows(table)) == ("paso", [[0, 1.234, -1.5e-5], [1, 0.5, 2]])
    assert not table.diagnostics


def test_a_mean_row_with_its_label_in_the_class_column_is_skipped():
    table = parse_table("a,b,y\n" + "1,10,no\n5,40,yes\n" * 6 + "3,25,Media\n")
    assert table.get_column("y").labels == ("no", "yes")


def test_generated_names_above_the_header_are_skipped():
    table = parse_table("V1,V2,V3\nage,weight,outcome\n" + "31,60,no\n55,84,yes\n" * 6)
    assert table.column_names == ("age", "weight", "outcome")
