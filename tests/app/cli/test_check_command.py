import io
import json
import sys

import numpy as np
import pytest

from descentlab.app.cli import main
from descentlab.data.experiments.experiment_file import load_descent_state
from support.descent import make_run


def run_check(capsys, *arguments):
    status = main(["check", "--json", *map(str, arguments)])
    return status, json.loads(capsys.readouterr().out)


def test_exported_steps_match_their_own_run(tmp_path, capsys):
    options = ["--mode", "sgd", "--optimizer", "momentum", "--epochs", "1", "--test-share", "0.2"]
    assert main(["fit", *options, "--export", str(tmp_path / "steps.csv")]) == 0
    capsys.readouterr()
    status, result = run_check(capsys, tmp_path / "steps.csv", *options)
    assert (status, result["matches"], result["first_mismatch_step"]) == (0, True, None)
    assert result["diagnosis"] == []


def test_mismatch_has_status_one_and_can_be_saved(tmp_path, capsys):
    np.save(tmp_path / "run.npy", make_run(reduction="mean").path)
    status, result = run_check(capsys, tmp_path / "run.npy", "--save", tmp_path / "a.descent")
    assert (status, result["matches"], result["first_mismatch_step"]) == (1, False, 1)
    assert result["diagnosis"] == ["mean_instead_of_sum"]
    assert result["mismatch"]["expected"][2] == pytest.approx(0.08281292779747941)
    assert load_descent_state(tmp_path / "a.descent").checked_run.count("\n") == 50


def test_text_report_from_standard_input(monkeypatch, capsys):
    printed = str(make_run(rate=0.002).path).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(printed)))
    assert main(["check", "-"]) == 1
    output = capsys.readouterr().out
    assert "first differs at step 1" in output and "Cause: doubled gradient" in output
    assert "0.082812928" in output and "0.16562586" in output


def test_ngs_first_exercise_with_a_sequential_update(tmp_path, shared_data, capsys):
    (path := tmp_path / "theta.txt").write_text("[-3.636063  1.166989]")
    table = shared_data / "courses" / "ex1data1.txt"
    status, result = run_check(capsys, path, table, "--preset", "ng-profit")
    assert (status, result["diagnosis"]) == (1, ["sequential_update"])


@pytest.mark.parametrize(
    ("text", "expected"), [("", "no numbers"), ("0.5,1,2,3\n0.5,1,2,3", "has 4 numbers")]
)
def test_bad_input_has_status_two(text, expected, tmp_path, capsys):
    (tmp_path / "run.csv").write_text(text)
    assert main(["check", str(tmp_path / "run.csv")]) == 2
    assert expected in capsys.readouterr().err


def test_export_cannot_replace_the_run(tmp_path):
    (path := tmp_path / "run.csv").write_text("0,0,0\n0,0.0308,0.0828\n")
    assert main(["check", str(path), "--export", str(path)]) == 2
    assert path.read_text() == "0,0,0\n0,0.0308,0.0828\n"


@pytest.mark.parametrize(
    ("rate", "update", "diagnosis"),
    [
        (0.0037, [1, 1], []),
        (0.02, [1, 1], []),
        (0.004, [-1, -1], ["gradient_sign"]),
        (0.001, [0, 1], ["frozen_bias"]),
    ],
)
def test_missing_rate_is_inferred_for_a_table(tmp_path, capsys, rate, update, diagnosis):
    table = np.random.default_rng(0).normal(3, size=(20, 2))
    np.savetxt(tmp_path / "table.csv", table, delimiter=",", header="x,y", comments="")
    x, y = table.T
    design, history = np.c_[np.ones(20), (x - x.mean()) / x.std()], [np.zeros(2)]
    for _epoch in range(10):
        history.append(history[-1] - rate * (design @ history[-1] - y) @ design * update)
    np.save(tmp_path / "run.npy", np.round(history, 6))
    _status, result = run_check(capsys, tmp_path / "run.npy", tmp_path / "table.csv")
    assert (result["matches"], result["diagnosis"]) == (not diagnosis, diagnosis)
    assert result["settings"]["rate"] == rate
    assert any(f"the check used {rate}" in note for note in result["notes"])


@pytest.mark.parametrize("first_step", [0, 1, 5])
def test_unnumbered_rows_of_every_fifth_step_match(tmp_path, capsys, first_step):
    np.save(tmp_path / "run.npy", make_run().path[first_step::5])
    status, result = run_check(capsys, tmp_path / "run.npy")
    assert status == 0 and "5 steps or epochs apart" in result["notes"][0]
