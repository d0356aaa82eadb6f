import ast
import csv
import math

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descentlab.app.export.text import (
    CodeCell,
    format_literal,
    format_script,
    write_code,
    write_csv,
)


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    path = tmp_path / "out.csv"
    write_csv(path, ["=1+1", "año"], [[-1.5, " @x"], [math.nan, "a,\nb"]])
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=1+1", "año"], ["-1.5", "' @x"], ["", "a,\nb"]]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("")
    with pytest.raises(ZeroDivisionError):
        write_csv(path, ["a"], ([1 / divisor] for divisor in (1, 0)))
    assert [each.read_text() for each in tmp_path.iterdir()] == [""]


@given(st.text())
def test_any_text_is_safe_as_a_literal_and_as_a_comment(text):
    assert ast.literal_eval(format_literal(text)) == text
    script = format_script([CodeCell(f"coding: {text}", "x = 1")])
    assert len(ast.parse(script.encode()).body) == 1


def test_arrays_and_infinities_are_literals():
    assert eval(format_literal(np.array([[0.1, -np.inf]]))) == [[0.1, -math.inf]]


def test_notebook_is_valid_and_escapes_markup_in_comments(tmp_path):
    path = tmp_path / "out.ipynb"
    write_code(path, [CodeCell("<b>x *y*", "x = 1\ny = 2")])
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not set("<>*") & set(notebook.cells[0].source)
    assert notebook.cells[1].source == "x = 1\ny = 2"
