"""Every published number, through `fit --preset`."""

import json

import numpy as np
import pytest

from descentlab.app.cli import main
from descentlab.data.datasets.builtin import SIMULATED_FILE
from descentlab.data.experiments.experiment_file import load_descent_state
from descentlab.data.presets.catalog import PRESETS


def run_fit(capsys, *arguments):
    assert main(["fit", "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("key", PRESETS)
def test_preset_reproduces_its_published_numbers(key, capsys, request):
    arguments = ["--preset", key]
    if key == "lab-apgar":  # No copy of the lab's table is public; this one has its shape.
        arguments.append(SIMULATED_FILE)
    elif file := PRESETS[key].user_file:
        arguments.append(next(request.getfixturevalue("shared_data").glob(f"*/{file.name}")))
    published = run_fit(capsys, *arguments)["published"]
    assert published and [each for each in published if not each["agrees"]] == []


def test_options_change_the_preset_and_its_agreement(capsys):
    result = run_fit(capsys, "--preset", "ng-two-points", "--epochs", "9000")
    assert (result["steps"], result["settings"]["reduction"]) == (9000, "mean")
    assert [each["agrees"] for each in result["published"]] == [False, False]
    assert [each["computed"] for each in result["published"]] == result["weights"]


def test_agreement_allows_half_a_unit_of_the_last_digit():
    published = PRESETS["ng-two-points"].published[0]
    values = (100.01164, 100.01156, 100.01166, np.nan)
    assert [published.agrees_with(value) for value in values] == [True, True, False, False]


def test_saved_experiment_keeps_the_preset(tmp_path, capsys):
    expected = run_fit(capsys, "--preset", "anscombe-3", "--save", tmp_path / "a.descent")
    assert load_descent_state(tmp_path / "a.descent").preset == "anscombe-3"
    assert run_fit(capsys, tmp_path / "a.descent")["published"] == expected["published"]


def test_text_lists_published_beside_computed(capsys):
    assert main(["fit", "--preset", "caltech"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split() == ["y", *["0.023959"] * 2, "agrees"]


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("ng-profit", None, "ex1data1.txt"),
        ("ng-profit", "1,2,3\n4,5,6\n7,8,8\n", "population, profit"),
        ("islr-advertising", "a,b\n1,2\n3,5\n", "TV, Sales"),
        ("caltech", "a,b\n1,2\n3,5\n", "takes no FILE"),
    ],
)
def test_missing_or_wrong_file_is_named(key, text, expected, tmp_path, capsys):
    (path := tmp_path / "table.csv").write_text(text or "")
    assert main(["fit", "--preset", key, *[str(path)] * bool(text)]) == 2
    assert expected in capsys.readouterr().err
