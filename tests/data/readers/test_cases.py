"""The files in `cases/` give the results in `cases/expected.json` through the command line."""

import io
import json
import sys
from pathlib import Path

import pytest

from descentlab.app.cli import main

CASE_DIRECTORY = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASE_DIRECTORY / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def run_json(capsys):
    def run_command(command, name, *arguments):
        path = name if name == "-" else str(CASE_DIRECTORY / name)
        assert main([command, path, "--json", "--language", "en", *arguments]) == 0
        return json.loads(capsys.readouterr().out)

    return run_command


@pytest.mark.parametrize("name", EXPECTED)
def test_inspect_case(run_json, name):
    result = run_json("inspect", name)
    columns = {column["name"]: column for column in result["columns"]}
    for key, expected in EXPECTED[name].items():
        match key:
            case "rows" | "target" | "sheet":
                assert result[key] == expected
            case "names":
                assert list(columns) == expected
            case "kinds" | "classes" | "missing":
                field = "kind" if key == "kinds" else key
                assert {column: columns[column][field] for column in expected} == expected
            case "used" | "left_out":
                assert {bool(columns[column]["left_out"]) for column in expected} == {key != "used"}
            case "mentions":
                assert expected in " ".join(result["warnings"] + result["notes"])
            case "or_warning":
                assert expected in " ".join(result["warnings"])
            case "no_warnings":
                assert not result["warnings"]
            case _:
                assert (key, expected) == ("command", "inspect")


@pytest.mark.parametrize(
    ("name", "min_auc", "note"),
    [
        ("genotype.csv", 0.8, ""),
        ("sentinel.csv", 0.8, "-999"),
        ("censored_high.csv", 0.5, "troponin"),
        ("mixed_units.csv", 0.9, "converted to kg"),
    ],
)
def test_compare_case(run_json, name, min_auc, note):
    result = run_json("compare", name, "--models", "logistic")
    assert note in " ".join(result["notes"])
    assert name == "sentinel.csv" or result["rows"] == 200
    assert result["models"]["logistic"]["auc"] > min_auc


@pytest.mark.parametrize(("codes", "count"), [("none", 0), ("-999,7", 8), ("7", 4)])
def test_missing_values_option(run_json, codes, count):
    result = run_json("inspect", "missing_code_999.csv", "--missing-values", codes)
    assert result["columns"][2]["missing"] == count


def test_kind_options(run_json):
    arguments = ["--categorical", "AGE", "--numeric", "symptoms"]
    result = run_json("inspect", "multi_select_codes_pairs.csv", *arguments)
    assert [column["kind"] for column in result["columns"][:3]] == ["category", "number", "number"]


@pytest.mark.parametrize("name", ["russian_cp1251.csv", "summary_rows.xlsx", "stata_file.dta"])
def test_standard_input_equals_the_file(run_json, monkeypatch, name):
    data = (CASE_DIRECTORY / name).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert run_json("inspect", "-") == run_json("inspect", name)
