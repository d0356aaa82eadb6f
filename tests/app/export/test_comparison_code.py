from dataclasses import replace

import numpy as np
import pytest
from simulations.dependence import NULL_CASES, bind, generate_panel
from simulations.populations import POPULATIONS

from descentlab.app.export.comparison_code import build_cells
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.core.evaluation.splits import split_dataset
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import create_initial_state
from descentlab.data.selection import PreparedData
from support.comparisons import SMALL_GRID, load_search_kernel, make_mixed_dataset


def create_discrete_dataset():
    """A two-valued, a categorical and a continuous feature. The positive class sorts first."""
    dataset = make_mixed_dataset()
    values = dataset.X.copy()
    values[:, 0] = np.sign(values[:, 0] - 10.5)
    return replace(dataset, X=values, class_names=("well", "ill"))


@pytest.mark.parametrize(
    ("dataset", "balanced"),
    [
        (NULL_CASES["40 unequal groups, outcome varies"](0), True),
        (NULL_CASES["AR(1) 0.5, 300 rows"](0), False),
        (bind(generate_panel, 20, 15, 1.5, coefficient=0.5)(0), False),
        (create_discrete_dataset(), True),
    ],
)
def test_the_script_reproduces_splits_folds_and_models(dataset, balanced, capsys):
    load_search_kernel()
    comparison = compare_models(
        dataset, EvaluationConfig(grid=SMALL_GRID, balance_classes=balanced)
    )
    snapshot = ComparisonSnapshot(
        create_initial_state(), PreparedData(dataset, np.arange(len(dataset)), ()), comparison
    )
    namespace = {}
    code = "\n".join(cell.code for cell in build_cells(snapshot))
    assert code.rindex("\ndef ") < code.index("table = ")
    exec(code, namespace)
    np.testing.assert_array_equal(namespace["test"], comparison.split.test.indices)
    np.testing.assert_allclose(
        namespace["svm_search"].cv_results_["mean_test_score"], comparison.search.scores.ravel()
    )
    assert capsys.readouterr().out.splitlines()[1:-1] == [
        f"{model:9} accuracy {result.accuracy:.6f}  AUC {result.auc:.6f}"
        for model, result in comparison.results.items()
    ]
    (label,) = namespace["scored_labels"]
    assert namespace["classes"][label] == dataset.class_names[1]
    probabilities = namespace["models"]["bayes"].predict_proba(namespace["X"][namespace["test"]])
    np.testing.assert_allclose(probabilities[:, label], comparison.results["bayes"].scores[:, 1])


def create_rare_level_dataset():
    """Three classes. One row has a third value of a count, so one fold takes it as binary."""
    dataset = POPULATIONS["300 rows, 78:14:8"](np.random.default_rng(0), correlation=0.7)
    values = dataset.X.copy()
    values[:, 2] = values[:, 2] > 0
    values[split_dataset(dataset, SplitConfig()).train.indices[0], 2] = 2
    return replace(dataset, X=values)


@pytest.mark.parametrize(
    ("dataset", "settings"),
    [
        (create_rare_level_dataset(), {"calibration": "sigmoid", "threshold_rule": "sensitivity"}),
        (create_discrete_dataset(), {"threshold_rule": "cost"}),
        (NULL_CASES["AR(1) 0.5, 300 rows"](0), {"calibration": "isotonic"}),
    ],
)
def test_the_script_reproduces_recalibration_and_thresholds(dataset, settings):
    load_search_kernel()
    config = EvaluationConfig(grid=SMALL_GRID, models=("bayes", "svm")).apply_settings(settings)
    comparison = compare_models(dataset, config)
    prepared, namespace = PreparedData(dataset, np.arange(len(dataset)), ()), {}
    cells = build_cells(ComparisonSnapshot(create_initial_state(), prepared, comparison))
    exec("\n".join(cell.code for cell in cells), namespace)
    test, class_order = comparison.split.test, list(comparison.split.test.class_order)
    for model, result in comparison.results.items():
        exported = namespace["models"][model]
        scores = namespace["compute_scores"](exported, test.X)
        np.testing.assert_allclose(scores, result.scores[:, class_order], atol=1e-6)
        np.testing.assert_array_equal(
            np.take(class_order, exported.predict(test.X)), result.predictions
        )
