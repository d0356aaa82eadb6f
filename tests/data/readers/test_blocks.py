"""Parsing a long file in blocks gives the same result as parsing it record by record."""

import random

import numpy as np
import pandas as pd
import pytest

from descentlab.core.errors import DescentLabError
from descentlab.data import diagnostics
from descentlab.data.readers import inference, read_table
from descentlab.data.readers.formats import delimited
from support.tables import find_diagnostics, get_rows, parse_table

IRREGULAR_CELLS = [
    *["", " ", "?", "NA", " NA", "na", "-", "None", "word", "True", "inf", "#DIV/0!", " 7", "1e3"],
    *['"a,b"', '"a;b"', ' "q"', '"two\nlines"', '"open', '5"', "1.234", "1,5", "9" * 25, "007"],
]


def generate_long_file(seed):
    rng = random.Random(seed)
    separator, mark = rng.choice([",.", ";,", ";.", "\t.", " ."])
    generators = [
        lambda row: f"{rng.gauss(0, 9):.2f}".replace(".", mark),
        lambda row: str(rng.randrange(4)),
        lambda row: rng.choice(["red", "Green", "green", "blue"]),
        lambda row: f"name{row}",
    ]
    columns = [generators[0], *rng.choices(generators, k=3)]
    rng.shuffle(columns)
    header = ["a", "b", "c", "d"]
    rows = [header] + [[generate(row) for generate in columns] for row in range(900)]
    for _fault in range(rng.randrange(6)):
        index = rng.randrange(320, 900)
        row = list(rows[index]) or list(header)
        cell = [*row[:-1], ""]
        cell[rng.randrange(len(cell))] = rng.choice(IRREGULAR_CELLS)
        row[rng.randrange(len(row))] = rng.choice(IRREGULAR_CELLS)
        rows[index] = rng.choice([row, row, cell, row[:-1], [*row, "1"], [], [""] * 4, header])
    ending = rng.choice(["\n", "\r\n", "\r"])
    return "".join(separator.join(row) + ending for row in rows)


def read_result(text):
    try:
        table = parse_table(text)
    except DescentLabError as error:
        return type(error), vars(error)
    rows = [[" ".join(c.split()) if isinstance(c, str) else c for c in r] for r in get_rows(table)]
    return (
        rows,
        [(column.kind, column.exclusion_reason) for column in table.columns],
        set(table.diagnostics),
    )


@pytest.fixture
def small_blocks(monkeypatch):
    for name, size in {"BLOCK_BYTES": 3000, "MIN_BLOCK_BYTES": 50}.items():
        monkeypatch.setattr(delimited, name, size)
    monkeypatch.setattr(delimited, "BLOCK_BYTES_PER_COLUMN", 1)


@pytest.mark.parametrize("seed", range(30))
def test_block_and_record_parsing_agree(seed, small_blocks, monkeypatch):
    text = generate_long_file(seed)
    block_result = read_result(text)
    monkeypatch.setattr(delimited, "MIN_BLOCK_BYTES", 10**9)
    monkeypatch.setattr(inference, "_MIN_THREADED_ROW_COUNT", 0)
    assert block_result == read_result(text)


def test_clean_file_is_parsed_in_blocks_and_equals_pandas(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=20_000), "name": rng.choice(["a, b", "c"], 20_000)})
    frame["y"] = np.where(rng.random(20_000) < 0.1, np.nan, frame["x"] * 1e20)
    frame.to_csv(tmp_path / "clean.csv", index=False)
    parsed, parse_block = [], delimited._BlockSplitter._parse_block
    monkeypatch.setattr(
        delimited._BlockSplitter,
        "_parse_block",
        lambda *args: parsed.append(parse_block(*args)) or parsed[-1],
    )
    table = read_table(tmp_path / "clean.csv")
    assert parsed and None not in parsed
    np.testing.assert_array_equal(table.get_column("x").values, frame["x"])
    np.testing.assert_array_equal(table.get_column("y").values, frame["y"])
    np.testing.assert_array_equal(table.get_column("name").values, frame["name"] == "c")


def test_diagnostics_in_a_long_file_have_line_numbers():
    lines = ["x,y,z"] + [f"{row}.5,{row % 7},{'ab'[row % 2]}" for row in range(60_000)]
    lines[20_000], lines[40_000] = "1.5,oops,a", "1.5,a"
    table = parse_table("\n".join(lines))
    assert find_diagnostics(table, diagnostics.NonNumericCells)[0].examples == ((20_001, "oops"),)
    assert find_diagnostics(table, diagnostics.MalformedRows)[0].examples == ((40_001, 2),)


def test_late_labels_preserve_the_text_of_earlier_numbers():
    table = parse_table("code,x\n" + "01,1\n02,2\n" * 9000 + "A,3\nB,4\n" * 9000)
    assert table.get_column("code").labels == ("01", "02", "A", "B")


def test_late_decimal_comma_makes_earlier_points_group_separators():
    table = parse_table("x;y\n" + "5;1\n" * 9000 + "1.234;2\n" * 9000 + "7;0,5\n")
    assert table.get_column("x").values.max() == 1234
