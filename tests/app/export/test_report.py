"""The report's numbers against pandas and the fitted models, and the script's own check."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.special import expit, softmax

from descentlab.app.api import comparison_tasks as tasks
from descentlab.app.api.comparison_planning import add_inspections, compute_snapshot
from descentlab.app.export.comparison import export_comparison
from descentlab.app.export.comparison_code import build_cells
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.model_settings import set_model_value
from descentlab.core.evaluation.search_grid import SearchGrid
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_state import create_state
from descentlab.data.matching.alignment import align_table
from descentlab.data.read_options import PastedText
from descentlab.data.readers import read_table
from descentlab.data.selection import MissingPolicy, create_selection
from support.comparisons import create_clinic_state


def create_frame(classes, seed=0):
    import pandas as pd

    rng = np.random.default_rng(seed)
    y = rng.choice(
        len(classes), 150, p=np.arange(1, len(classes) + 1) / sum(range(len(classes) + 1))
    )
    frame = pd.DataFrame({"dose": rng.normal(500 + 60 * y, 90).round(1), "y": np.take(classes, y)})
    frame["ward"] = rng.choice(["east", "north", "south"], 150)
    frame.loc[:4, "dose"], frame.loc[5:6, "y"] = np.nan, None
    return frame


def create_table(frame):
    return read_table(PastedText(frame.to_csv(index=False)))


def render_report(snapshot, directory):
    export_comparison(snapshot, "report", directory / "report.html")
    return (directory / "report.html").read_text("utf-8")


def find_table(html, caption):
    """Return the cells of the table under `caption`, by the first cell of each row."""
    markup = re.search(rf"{caption}.*?(<table.*?</table>)", html, re.DOTALL)[1]
    rows = ([cell.text or "" for cell in row] for row in ElementTree.fromstring(markup).iter("tr"))
    return {row[0].strip(): row[1:] for row in rows}


@pytest.mark.parametrize(("classes", "positive"), [("ab", "a"), ("ab", "b"), ("abc", None)])
def test_printed_tables_and_equation_reproduce_the_data_and_the_model(classes, positive, tmp_path):
    frame = create_frame(list(classes))
    state = create_state(table := create_table(frame))
    selection = create_selection(table, "y", positive) if positive else state.selection
    selection = replace(selection, missing_policy=MissingPolicy.DROP)
    state = replace(state, selection=selection, config=EvaluationConfig(models=("logistic",)))
    snapshot = compute_snapshot(state, Progress())
    html, used = render_report(snapshot, tmp_path), frame.dropna()

    flow = find_table(html, "by class")
    order = flow[""][1:]
    assert flow["Rows read"][0] == "150" and flow["left out: no “y”"][0] == "2"
    assert flow["left out: a missing value"][1:] == [
        str((frame.y[:5] == name).sum()) for name in order
    ]
    features = find_table(html, "The features by class")
    for name, cell, share in zip(order, features["dose"][1:], features["east"][1:], strict=True):
        quartiles = used.dose[used.y == name].quantile([0.5, 0.25, 0.75])
        assert list(map(float, re.findall(r"[\d.]+", cell))) == pytest.approx(quartiles, abs=0.051)
        is_east = used.ward[used.y == name] == "east"
        assert share == f"{is_east.sum()} ({is_east.mean():.1%})"

    terms = find_table(html, "Coefficients of the logistic equation")
    del terms["Term"]
    values = {"Intercept": np.ones(len(used)), "dose": used.dose}
    values |= {f"[ward = {name}]": used.ward == name for name in set(used.ward)}
    sums = sum(
        np.outer(values[term], [float(cell.replace("−", "-")) for cell in cells])
        for term, cells in terms.items()
    )
    fitted = snapshot.comparison.linear_result.fitted
    expected = fitted.predict(snapshot.comparison.dataset.X, Progress())[0]
    actual = expit(sums) if positive else softmax(sums, axis=1)
    np.testing.assert_allclose(actual, expected[:, 1:] if positive else expected, atol=2e-5)


def test_report_holds_inspections_and_the_tree_without_withheld_values(tmp_path):
    state = create_clinic_state(tmp_path)
    config = set_model_value(replace(state.config, models=("tree",)), "tree.max_depth", 4)
    snapshot = compute_snapshot(replace(state, config=config), Progress())
    arguments = snapshot.comparison.results["tree"], snapshot.comparison
    inspections = (
        tasks.create_importance_task(*arguments),
        tasks.create_learning_curve_task(*arguments),
    )
    snapshot = add_inspections(snapshot, {task: task.run(Progress()) for task in inspections})
    html = render_report(snapshot, tmp_path)
    assert "zz" not in html.lower() and not re.search(r"777\d{4}|7\.77\d*e6", html)
    assert "≤ …" in html and "Would more rows help?" in html
    loss = snapshot.importances["tree"].importances[4].mean()
    cell = find_table(html, "Permutation importance")["age"][0]
    assert float(cell.split()[0].replace("−", "-")) == pytest.approx(loss, abs=5e-4)


def test_script_repeats_a_test_table_and_tuning_and_reports_a_difference(capsys):
    table = create_table(create_frame(list("abc")))
    test_table = align_table(create_table(create_frame(list("abc"), 1)), table)
    models = ("knn", "tree", "boosting", "network")
    config = EvaluationConfig(balance_classes=True, grid=SearchGrid(fold_count=2), models=models)
    for name, value in {"tree.max_depth": "tune", "boosting.max_iter": 5}.items():
        config = set_model_value(config, name, value)
    state = replace(create_state(table), config=config, test_table=test_table)
    code = "\n".join(cell.code for cell in build_cells(compute_snapshot(state, Progress())))
    exec(code.replace("'scipy': '", "'scipy': '0."), namespace := {})
    lines = capsys.readouterr().out.splitlines()
    assert (
        lines[0].startswith("This is scipy") and lines[-1] == "Every result equals Descent Lab's."
    )
    namespace["check_results"](namespace["expected_results"] | {"tree": (0.1, 0.5)})
    assert capsys.readouterr().out.startswith("tree differs from Descent Lab's accuracy of 0.")
