import csv
import re
from dataclasses import replace
from html.parser import HTMLParser

import joblib
import nbformat
import numpy as np
import pytest

from descentlab.app.export.comparison import SUFFIXES, export_comparison
from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation import fitting
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import list_default_models
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import create_initial_state, create_state
from descentlab.data.readers import read_table
from descentlab.data.selection import PreparedData, prepare_dataset
from support.comparisons import (
    INJECTION_NAMES,
    SMALL_GRID,
    load_search_kernel,
    make_gaussians,
    make_mixed_dataset,
    repeat_rows,
    set_row_limits,
    write_injection_table,
)


def create_snapshot(state):
    load_search_kernel()
    state = replace(state, config=replace(state.config, grid=SMALL_GRID))
    prepared = prepare_dataset(state.table, state.selection)
    return ComparisonSnapshot(state, prepared, compare_models(prepared.dataset, state.config))


@pytest.fixture(scope="module")
def simulated():
    return create_snapshot(create_initial_state())


@pytest.fixture(scope="module")
def injection_snapshot(tmp_path_factory):
    return create_snapshot(
        create_state(read_table(write_injection_table(tmp_path_factory.mktemp("h") / "t.csv")))
    )


def export_file(snapshot, kind, directory):
    path = directory / f"out{SUFFIXES[kind]}"
    export_comparison(snapshot, kind, path)
    return path


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_reproduces(snapshot, kind, directory, capsys):
    path = export_file(snapshot, kind, directory)
    sources = [path.read_text(encoding="utf-8")]
    if kind == "notebook":
        sources = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert "descentlab" not in "".join(sources)
    names = {}
    with joblib.parallel_config("threading"):
        for source in sources:
            exec(source, names)
    comparison = snapshot.comparison
    assert names["test"].tolist() == comparison.split.test.indices.tolist()
    expected = "C {C:.6g}  gamma {gamma:.6g}\n".format(**comparison.results["svm"].fitted.params)
    for model, result in comparison.results.items():
        expected += f"{model:9} accuracy {result.accuracy:.6f}  AUC {result.auc:.6f}\n"
    assert capsys.readouterr().out == expected + "Every result equals Descent Lab's.\n"
    scores = names["svm_search"].cv_results_["mean_test_score"]
    np.testing.assert_array_equal(scores, comparison.search.scores.ravel())
    return names


def test_the_script_reproduces_the_labs_comparison(simulated, tmp_path, capsys):
    assert_reproduces(simulated, "script", tmp_path, capsys)


@pytest.mark.parametrize("kind", ["script", "notebook"])
def test_names_stay_text_in_code(injection_snapshot, kind, tmp_path, capsys):
    assert assert_reproduces(injection_snapshot, kind, tmp_path, capsys)["features"] == list(
        INJECTION_NAMES
    )


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        (repeat_rows(make_mixed_dataset(50), 2), {"balance_classes": True}),
        (make_mixed_dataset(), {"standardize": False}),
        (repeat_rows(make_gaussians(150), 2), {}),
    ],
)
def test_script_reproduces_imputation_duplicates_weights_and_subsamples(
    dataset, options, tmp_path, capsys, monkeypatch
):
    load_search_kernel()
    monkeypatch.setattr(fitting, "FULL_SEARCH_ROWS", 100)
    set_row_limits(monkeypatch, svm=150, forest=180)
    comparison = compare_models(dataset, EvaluationConfig(grid=SMALL_GRID, **options))
    snapshot = ComparisonSnapshot(
        create_initial_state(), PreparedData(dataset, np.arange(len(dataset)), ()), comparison
    )
    monkeypatch.setattr(
        "descentlab.app.export.comparison.redact_snapshot", lambda snapshot: snapshot
    )
    assert_reproduces(snapshot, "script", tmp_path, capsys)


def test_results_and_predictions_agree_with_each_other_and_the_table(simulated, tmp_path):
    results = read_csv_rows(export_file(simulated, "results", tmp_path))
    predictions = read_csv_rows(export_file(simulated, "predictions", tmp_path))
    assert [row["model"] for row in results] == list(list_default_models())
    for result in results:
        is_correct = [row[f"{result['model']}_predicted"] == row["actual"] for row in predictions]
        assert float(result["accuracy"]) == np.mean(is_correct)
    table = simulated.state.table
    assert len(predictions) == 67
    for row in predictions:
        index = int(row["row"]) - 1
        assert (row["actual"] == "normal") == (table.get_column("Apgar 1").values[index] > 7)
        assert float(row["MeanSTV"]) == table.get_column("MeanSTV").values[index]


@pytest.mark.parametrize("kind", SUFFIXES)
def test_every_export_says_simulated_and_holds_no_other_column(simulated, kind, tmp_path):
    path = export_file(simulated, kind, tmp_path)
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".csv":
        assert {row["simulated"] for row in read_csv_rows(path)} == {"True"}
    else:
        assert "Simulated data" in text
    assert not re.search(r"\bS\d{3}\b|Hospital", text)


@pytest.mark.parametrize("kind", ["results", "predictions"])
def test_names_stay_text_in_spreadsheets(injection_snapshot, kind, tmp_path):
    rows = read_csv_rows(export_file(injection_snapshot, kind, tmp_path))
    cells = {cell for row in rows for cell in (*row, *row.values())}
    assert "'=2+2" in cells or "<script>n" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


class Document(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _value in attributes}

    def handle_data(self, text):
        self.text += text


def test_the_report_is_complete_self_contained_and_escaped(injection_snapshot, tmp_path):
    report = Document(export_file(injection_snapshot, "report", tmp_path))
    assert not {"b", "i", "script", "link", "img"} & set(report.tags)
    assert not {"src", "href"} & report.attributes
    assert report.tags.count("svg") == 7
    accuracies = [f"{each.accuracy:.1%}" for each in injection_snapshot.comparison.results.values()]
    for expected in (
        *INJECTION_NAMES,
        *accuracies,
        "<script>n",
        "Verdict",
        "stratified, seed 0",
        "80 rows",
    ):
        assert expected in report.text


def test_the_users_table_is_never_replaced(injection_snapshot):
    path = injection_snapshot.state.table.path
    before = path.read_bytes()
    with pytest.raises(DescentLabError):
        export_comparison(injection_snapshot, "results", path)
    assert path.read_bytes() == before
