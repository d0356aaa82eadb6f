import json

import numpy as np
import pytest

from descentlab.app.cli import main


@pytest.fixture
def fit(capsys):
    def run_fit(*arguments):
        assert main(["fit", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_fit


def write_table(path, labels):
    rng = np.random.default_rng(0)
    rows = [f"{rng.normal()},{rng.normal()},{label}\n" for label in labels * 12]
    path.write_text("a,b,label\n" + "".join(rows))
    return path


def test_geron_probability_from_the_weights_in_table_units(fit):
    result = fit(
        *("--target", "species", "--features", "petal length (cm),petal width (cm)"),
        *("--no-standardize", "--penalty", "l2", "--strength", 0.1, "--optimizer", "newton"),
    )
    assert (result["task"], result["status"]) == ("multiclass", "converged")
    assert result["classes"] == ["setosa", "versicolor", "virginica"]
    odds = np.exp(np.reshape(result["weights"], (3, 3)) @ [1, 5, 2])
    assert odds[2] / odds.sum() == pytest.approx(0.942506, abs=5e-7)


def test_original_unit_weights_give_the_unstandardized_optimum(fit):
    expected = fit("--data", "wine", "--no-standardize")["optimum"]["weights"]
    assert fit("--data", "wine")["optimum"]["original_unit_weights"] == pytest.approx(expected)


def test_integer_codes_are_classes_in_numeric_order(fit, tmp_path):
    path = write_table(tmp_path / "codes.csv", [10, 2, 3, 1])
    result = fit(path)
    assert result["classes"] == ["1", "2", "3", "10"] and len(result["weights"]) == 12
    assert fit(path, "--positive", 3)["task"] == "binary"


def test_more_than_ten_classes_are_explained(fit, tmp_path, capsys):
    path = write_table(tmp_path / "many.csv", [f"kind {index}" for index in range(11)])
    assert any("11 classes" in note for note in fit(path)["notes"])
    assert main(["fit", str(path), "--task", "multiclass"]) != 0
    assert "3 to 10 classes" in capsys.readouterr().err


def test_step_table_can_replace_an_earlier_one(fit, tmp_path):
    for epochs in (1, 2):
        fit(
            "--data",
            "wine",
            "--optimizer",
            "adam",
            "--epochs",
            epochs,
            "--export",
            tmp_path / "a.csv",
        )
    assert len((tmp_path / "a.csv").read_bytes().splitlines()) == 4


def test_softmax_gives_a_generator_three_classes(fit):
    assert fit("--data", "moons", "--loss", "softmax")["classes"] == ["A", "B", "C"]
