import csv
import json

import numpy as np
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from descentlab.app.cli import main
from support.comparisons import write_three_class_table

CLASSES = ["ill", "suspect", "well"]


@pytest.fixture
def table(tmp_path):
    return write_three_class_table(tmp_path / "three.csv")


@pytest.fixture
def compare(capsys):
    def run_compare(*arguments):
        assert main(["compare", *map(str, arguments), "--models", "logistic,bayes", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_compare


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_several_classes_are_the_default_in_json_and_exports(compare, table, tmp_path):
    paths = [tmp_path / name for name in ("predictions.csv", "results.csv", "report.html")]
    for _attempt in range(2):  # An export may replace an earlier one.
        output = compare(table, "--explain", *(f"--export={path}" for path in paths))
    assert (output["task"], output["classes"], output["positive_class"]) == (
        "multiclass",
        CLASSES,
        None,
    )
    rows, logistic = read_rows(paths[0]), output["models"]["logistic"]
    actual, predicted = ([row[key] for row in rows] for key in ("actual", "logistic_predicted"))
    scores = [[float(row[f"logistic_probability_{name}"]) for name in CLASSES] for row in rows]
    assert logistic["auc"] == pytest.approx(roc_auc_score(actual, scores, multi_class="ovr"))
    recalls = recall_score(actual, predicted, average=None)
    np.testing.assert_allclose([each["recall"] for each in logistic["by_class"].values()], recalls)
    assert float(read_rows(paths[1])[1]["recall_suspect"]) == pytest.approx(recalls[1])
    pairs = list(zip(actual, predicted, strict=True))
    assert logistic["confusion"]["suspect"]["well"] == pairs.count(("suspect", "well"))
    assert {odds["class"] for odds in logistic["odds_ratios"]} == {"ill", "suspect"}
    assert "Recall (“suspect”)" in paths[2].read_text("utf-8")
    for option in ("--task=binary", "--positive=ill"):
        assert len(compare(table, option)["classes"]) == 2


def test_a_saved_experiment_keeps_its_decisions_and_main_estimate(compare, table, tmp_path):
    options = [
        "--calibration=isotonic",
        "--cost-ratio=3",
        "--threshold-class=SUSPECT",
        "--metric=auc",
    ]
    output = compare(table, *options, "--save", tmp_path / "model.descent")
    assert output["models"]["bayes"]["threshold"]["class"] == "suspect"
    assert output["protocol"]["decision"]["threshold_rule"] == "cost"
    reopened = compare(tmp_path / "model.descent")
    assert (reopened["models"], reopened["main_metric"]) == (output["models"], "auc")


@pytest.mark.cross_validates
def test_a_small_table_is_cross_validated_beside_its_split(compare, shared_data):
    path = shared_data / "ctu-uhb-apgar.csv"
    logistic = compare(path)["models"]["logistic"]
    assert (round(logistic["auc"], 2), round(logistic["cross_validated"]["auc"], 2)) == (0.51, 0.59)
    assert "cross_validated" not in compare(path, "--no-cross-validate")["models"]["logistic"]
