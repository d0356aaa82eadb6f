import json
import subprocess
import sys
from dataclasses import replace
from datetime import date, timedelta

import pytest
from simulations.dependence import NULL_CASES

from descentlab.app.cli import main
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.data.experiments.comparison_state import create_initial_state
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import save_experiment
from support.comparisons import QUICK_MODELS, write_injection_table

SMALL = ["--c", "1:100:3", "--gamma", "0.01:1:2", "--folds", "3"]


def run_compare_json(capsys, *arguments):
    assert main(["compare", "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_with_no_arguments_it_runs_the_lab_on_the_simulated_table(capsys):
    actual_result = run_compare_json(capsys)
    assert (actual_result["rows"], actual_result["train_rows"], actual_result["test_rows"]) == (
        223,
        156,
        67,
    )
    assert actual_result["simulated"] is True and len(actual_result["features"]) == 8
    assert list(actual_result["models"]) == ["baseline", "logistic", "bayes", "forest", "svm"]
    for model in actual_result["models"].values():
        assert model["interval"][0] < model["accuracy"] < model["interval"][1]
        assert {model["beats_baseline"], model["beats_chance"]} <= {True, False}
    svm = actual_result["models"]["svm"]
    assert svm["params"]["C"] in svm["search"]["C"] and len(svm["search"]["scores"]) == 25
    assert actual_result["models"]["baseline"]["auc"] == 0.5


def test_ctu_uhb_accuracies(capsys, shared_data):
    actual_result = run_compare_json(
        capsys, shared_data / "ctu-uhb-apgar.csv", "--models", "logistic,bayes"
    )
    assert [round(166 * each["accuracy"]) for each in actual_result["models"].values()] == [
        142,
        140,
        120,
    ]
    assert actual_result["simulated"] is False
    assert "No evidence with these 166 test rows" in actual_result["verdict"][0]


def test_excluded_columns_are_listed_with_reasons(capsys, tmp_path):
    rows = [f"{500 + 3 * row},Lima,{row * 7 % 13}.5,{row % 2}" for row in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["id,site,x,sick", *rows]))
    assert main(["compare", str(tmp_path / "t.csv"), "--models", "baseline"]) == 0
    assert "Columns left out: id (identifier), site (constant)." in capsys.readouterr().out


def test_options_reach_the_protocol(capsys):
    options = "--test-size 0,5 --seed 4 --no-standardize --stratify --balanced --models bayes"
    actual_result = run_compare_json(
        capsys, *options.split(), "--target", "Apgar 5", "--positive", ">8"
    )
    config = actual_result["protocol"]
    assert (actual_result["test_rows"], actual_result["target"]) == (112, "Apgar 5")
    assert (config["standardize"], config["balanced"]) == (False, True)
    assert (config["split"]["seed"], config["split"]["stratify"]) == (4, True)
    assert (
        list(actual_result["models"]) == ["baseline", "bayes"]
        and "Apgar 1" not in actual_result["features"]
    )


def test_a_saved_experiment_keeps_its_protocol(capsys, tmp_path):
    state = replace(
        create_initial_state(), config=EvaluationConfig(SplitConfig(0.5, 9), models=QUICK_MODELS)
    )
    save_experiment(Experiment(classifiers=state, tab="classifiers"), tmp_path / "x.descent")
    direct = run_compare_json(
        capsys, "--test-size=.5", "--seed=9", "--stratify", "--models=logistic,bayes"
    )
    assert run_compare_json(capsys, tmp_path / "x.descent")["models"] == direct["models"]


def test_text_output_has_verdict_and_inspections(capsys):
    assert main(["compare", "--models", "logistic", "--cross-validate", "--explain"]) == 0
    text = capsys.readouterr().out
    for expected in (
        "Simulated",
        "4 rows with missing",
        "54 of 54",
        "Yes: Logistic",
        "LowSTV, per +",
    ):
        assert expected in text
    assert "repeated 5 times" in text and "AUC lost" in text and "nan" not in text


def test_exports_are_chosen_by_their_names(capsys, tmp_path):
    table = write_injection_table(tmp_path / "table.csv")
    starts = {
        "a.HTML": "<!doc",
        "a.py": "#!",
        "a.ipynb": "{",
        "a.csv": "model",
        "a-predictions.csv": "row",
    }
    run_compare_json(capsys, table, *SMALL, *(f"--export={tmp_path / name}" for name in starts))
    for name, start in starts.items():
        assert (tmp_path / name).read_text(encoding="utf-8-sig").startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--models", "lasso"], "lasso"),
        (["--test-size", "30"], "test-size must be between"),
        (["--seed", "-1"], "seed"),
        (["--c", "10"], "--c"),
        (["--gamma", "5:1:3"], "--gamma"),
        (["--export", "x.docx"], "x.docx"),
        (["--positive", ">10"], "only one class"),
        (["--test-size", "0.99"], "no training row"),
        (["--models", "bayes", "--export", "no/such/folder.csv"], "folder.csv"),
    ],
)
def test_bad_input_is_one_line(capsys, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["compare", *arguments]) == 2
    printed = capsys.readouterr()
    assert printed.out == "" and cause in printed.err and printed.err.count("\n") == 1


def test_it_imports_no_qt(tmp_path):
    arguments = ["compare", "--models", "bayes", "--export", str(tmp_path / "report.html")]
    code = f"import sys; from descentlab.app.cli import main; status = main({arguments})\n"
    code += "sys.exit(status or 'PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def write_table(path, dataset, column_name, cells):
    outcomes = ["yes" if is_positive else "no" for is_positive in dataset.y]
    rows = zip(cells, *dataset.X.round(4).T, outcomes, strict=True)
    lines = [f"{column_name},a,b,c,outcome", *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines))
    return path


def test_the_grouped_split_is_stated_and_can_be_disabled(capsys, tmp_path):
    dataset = NULL_CASES["40 groups of 5"](0)
    identifiers = [f"P{code:03}" for code in dataset.groups]
    path = write_table(tmp_path / "t.csv", dataset, "patient_id", identifiers)
    result = run_compare_json(capsys, path, "--models=bayes")
    split = result["split"]
    assert (split["method"], split["group"], split["test_groups"]) == ("grouped", "patient_id", 12)
    assert "patient_id" in split["description"] and "patient_id" in "".join(result["notes"])
    assert result["classes"] == ["no", "yes"]
    result = run_compare_json(capsys, path, "--models=bayes", "--group=none", "--time=none")
    assert result["split"]["method"] == "random"


def test_the_chronological_split_is_stated_and_can_be_disabled(capsys, tmp_path):
    dataset = NULL_CASES["random walks, 200 rows"](0)
    dates = [date(2024, 1, 1) + timedelta(days) for days in dataset.timestamps]
    path = write_table(tmp_path / "t.csv", dataset, "date", dates)
    result = run_compare_json(capsys, path, "--models=logistic,bayes", "--cross-validate")
    assert (result["split"]["method"], result["split"]["time"]) == ("chronological", "date")
    assert "too little independent evidence" in "".join(result["notes"])
    assert (
        run_compare_json(capsys, path, "--models=bayes", "--time=none")["split"]["method"]
        == "random"
    )
