"""A classifier is one file: these tests add one to a separate process's estimators package."""

import json
import subprocess
import sys

import pytest

from descentlab.core.dataset import Dataset, Feature, UnsupportedTaskError
from descentlab.core.errors import UnknownChoiceError
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig
from support.comparisons import make_gaussians

NEIGHBORS_MODULE = """
import numpy as np

from descentlab.core.evaluation.estimators.base import EstimatorSpec, SearchSpace


def import_class():
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier


ESTIMATOR = EstimatorSpec(
    key="voting",
    title="Weighted vote",
    description="Takes a vote among the nearest training rows.",
    sort_order=15,
    import_class=import_class,
    hyperparameters={"weights": "distance"},
    search_space=SearchSpace(lambda _grid: {"n_neighbors": np.array([1, 7, 15])}),
    max_row_count=120,
)
"""
# Extends the package's search path with the directory in argv[1] before discovery runs.
RUN_WITH_MODULE = """
import importlib.util, runpy, sys
spec = importlib.util.find_spec("descentlab.core.evaluation.estimators")
spec.submodule_search_locations.append(sys.argv.pop(1))
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
assert not {"sklearn", "scipy", "joblib"} & sys.modules.keys()
runpy.run_module("descentlab.app.cli", run_name="__main__")
"""


def run_python(*arguments):
    process = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_added_classifier_reaches_compare_report_and_script(tmp_path):
    package = tmp_path / "estimators"
    package.mkdir()
    (package / "neighbors.py").write_text(NEIGHBORS_MODULE)
    report, script, table = (tmp_path / name for name in ("report.html", "run.py", "results.csv"))
    exports = [f"--export={path}" for path in (report, script, table)]
    output = run_python(
        "-c", RUN_WITH_MODULE, package, "compare", "--models=bayes,voting", "--json", *exports
    )
    models = json.loads(output)["models"]
    assert list(models) == ["baseline", "voting", "bayes"]
    result = models["voting"]
    assert result["search"]["n_neighbors"] == [1, 7, 15]
    assert "Weighted vote was fitted on a random 120" in report.read_text(encoding="utf-8")
    assert "n_neighbors" in table.read_text(encoding="utf-8")
    script_lines = run_python(script).splitlines()
    assert f"n_neighbors {result['params']['n_neighbors']}" in script_lines
    assert f"voting    accuracy {result['accuracy']:.6f}  AUC {result['auc']:.6f}" in script_lines


def test_unknown_classifier_is_an_error():
    with pytest.raises(UnknownChoiceError, match="got 'voting'"):
        EvaluationConfig(models=("voting",))


def test_regression_dataset_is_refused():
    X = make_gaussians(90, 1).X
    dataset = Dataset("line", X, (Feature("x"),), X[:, 0], ())
    with pytest.raises(UnsupportedTaskError, match="regression"):
        compare_models(dataset, EvaluationConfig())
