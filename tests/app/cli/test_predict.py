"""`compare --test-table`, `--save` and `predict`, against scikit-learn."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from descentlab.app.cli import main
from descentlab.data.experiments.experiment_file import load_experiment

FEATURES = ["age", "weight (kg)"]
QUICK = ("--models", "logistic", "--no-cross-validate")


def create_frame(row_count, seed, classes=("=ill", "well")):
    rng = np.random.default_rng(seed)
    y = rng.integers(len(classes), size=row_count)
    return pd.DataFrame(
        {
            "record_id": [f"{1000 * seed + index:06}" for index in range(row_count)],
            "age": rng.normal(40 + 8 * y, 7).round(2),
            "weight (kg)": rng.normal(70, 9, row_count).round(2),
            "remark": [f"zz private remark {seed} {index}" for index in range(row_count)],
            "outcome": np.take(list(classes), y),
        }
    )


def fit_reference(frame):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(frame[FEATURES], frame.outcome)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Return the JSON output of a command or, if it fails, its error message."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, **frames):
        for name, frame in frames.items():
            frame.to_csv(f"{name}.csv", index=False)
        status, output = main([*arguments, "--json"]), capsys.readouterr()
        assert status in (0, 2), output.err
        return output.err if status else json.loads(output.out)

    return run_command


def read_records(path):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


@pytest.mark.parametrize("classes", [("=ill", "well"), ("a", "b", "c")])
def test_test_table_gives_scikit_learns_accuracy_also_when_saved(run, classes, tmp_path):
    train, test = create_frame(90, 1, classes), create_frame(50, 2, classes)
    saved_test = pd.concat([test, train.head(5)])
    saved_test["Weight_g"] = (1000 * saved_test.pop("weight (kg)")).round()
    saved_test["outcome"] = saved_test.outcome.str.upper()
    saved_test.iloc[:, ::-1].to_csv("b.csv", index=False, sep=";", decimal=",")
    options = ("--test-table", "b.csv", "--save", "x.descent", "--export", "predictions.csv")
    result = run("compare", "a.csv", *QUICK, *options, a=train)
    assert (result["train_rows"], result["test_rows"]) == (90, 50)
    expected = fit_reference(train).score(test[FEATURES], test.outcome)
    assert result["models"]["logistic"]["accuracy"] == pytest.approx(expected)
    assert any("b.csv: 5 rows are also training rows" in note for note in result["notes"])
    assert [row["row"] for row in read_records("predictions.csv")] == list(map(str, range(1, 51)))
    assert run("compare", "x.descent", "--no-cross-validate")["models"] == result["models"]
    assert "zz" not in (tmp_path / "x.descent").read_text("utf-8")


def test_test_rows_of_a_training_group_or_an_unknown_class_are_left_out(run):
    train, test = create_frame(90, 1), create_frame(60, 2)
    train["record_id"] = [f"P{index // 3}" for index in range(90)]
    test["record_id"] = [f"P{25 + index // 3}" for index in range(60)]
    test.loc[59, "outcome"] = "zzother"
    options = ("--group", "record_id", "--test-table", "b.csv", "--save", "x.descent")
    result = run("compare", "a.csv", *QUICK, *options, "--export", "r.html", a=train, b=test)
    assert (result["test_rows"], result["split"]["test_groups"]) == (44, 15)
    assert run("compare", "x.descent", "--no-cross-validate")["models"] == result["models"]
    assert "zz" not in open("r.html", encoding="utf-8").read()  # noqa: PTH123, SIM115


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda frame: frame, "Every row of b.csv is also a training row"),
        (lambda frame: frame.rename(columns={"age": "years"}), "need: age. Its columns"),
        (lambda frame: frame.assign(outcome="dead"), "none of the training classes"),
    ],
)
def test_unusable_test_table_names_the_cause(run, edit, expected):
    train = create_frame(60, 1)
    assert expected in run(
        "compare", "a.csv", *QUICK, "--test-table", "b.csv", a=train, b=edit(train)
    )


def test_predict_repeats_the_evaluated_model(run):
    options = ("--set", "forest.n_estimators=5", "--tune", "knn", "--folds", "3", "--seed", "4")
    options += ("--models", "forest,knn", "--no-cross-validate", "--save", "x.descent")
    run("compare", "a.csv", *options, "--export", "predictions.csv", a=create_frame(80, 1, "abc"))
    for model in ("forest", "knn"):
        rows = run("predict", "x.descent", "a.csv", "--model", model)["predictions"]
        for expected in read_records("predictions.csv"):
            row = rows[int(expected["row"]) - 1]
            assert row["prediction"] == expected[f"{model}_predicted"]
            assert row["probability_b"] == float(expected[f"{model}_probability_b"])
        assert sum("a training row" in row["flags"] for row in rows) == 56


def test_output_keeps_rows_and_identifiers_and_flags_values(run):
    train, new = create_frame(90, 1), create_frame(4, 2).drop(columns="outcome")
    run(
        "compare",
        "a.csv",
        *QUICK,
        "--test-table",
        "b.csv",
        "--save",
        "x.descent",
        a=train,
        b=create_frame(20, 3),
    )
    new.loc[:, FEATURES] = [[25, 70], [140, 70], [40, np.nan], [np.nan, np.nan]]
    new.loc[1, "record_id"] = "=A1"
    for _ in range(2):  # An export may replace itself.
        run("predict", "x.descent", "new.csv", "--export", "out.csv", new=new)
    rows = read_records("out.csv")
    assert list(rows[0]) == [
        *("row", "record_id", "prediction", "probability_well", "probability_=ill"),
        *("flags", "model"),
    ]
    assert [row["record_id"] for row in rows] == ["002000", "'=A1", "002002", "002003"]
    assert [row["prediction"] for row in rows] == ["'=ill", "well", "'=ill", ""]
    expected = fit_reference(train).predict_proba(new[FEATURES].head(2))[:, 1]
    assert [float(row["probability_well"]) for row in rows[:2]] == pytest.approx(expected)
    flags = [
        "",
        "outside the training range",
        "missing, filled in from the training rows",
        "no prediction",
    ]
    assert [row["flags"].partition(":")[0] for row in rows] == flags
    assert "new.csv" in run("predict", "x.descent", "new.csv", "--export", "new.csv")


def test_blank_target_selects_rows(run):
    train = create_frame(60, 1)
    train.loc[[6, 41], "outcome"] = None
    run("compare", "a.csv", *QUICK, "--save", "x.descent", a=train)
    rows = run("predict", "x.descent", "a.csv", "--blank-target")["predictions"]
    assert [(row["row"], row["record_id"]) for row in rows] == [(7, "001006"), (42, "001041")]


def test_save_keeps_the_descent_tab_and_backs_up_a_replaced_test_table(run, tmp_path):
    run("fit", "--epochs", "1", "--save", "x.descent")
    options = (*QUICK, "--save", "x.descent")
    run(
        "compare",
        "a.csv",
        *options,
        "--test-table",
        "b.csv",
        a=create_frame(40, 1),
        b=create_frame(9, 2),
    )
    assert load_experiment(tmp_path / "x.descent").descent.training.get_values()["epochs"] == 1
    assert not list(tmp_path.glob("*backup*"))
    run("compare", "a.csv", *options)
    (backup,) = tmp_path.glob("*backup*")
    assert len(load_experiment(backup).classifiers.test_table) == 9


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("knn.n_neighbors=3", "not in --models"),
        ("logistic.C=1", "logistic.alpha"),
        ("logistic.alpha=0", "between"),
    ],
)
def test_invalid_hyperparameter_is_named(run, option, expected):
    assert expected in run("compare", *QUICK, "--set", option)
