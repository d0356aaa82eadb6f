"""The vectorized and separable computations, against those of one column or one fit at a time."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from descentlab.core.dataset import Dataset, Feature
from descentlab.core.encoding import fit_encoder
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.core.evaluation.decision_config import DecisionConfig
from descentlab.core.evaluation.estimators import ESTIMATORS, separable
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.inspection import compute_permutation_importance
from descentlab.core.evaluation.metrics import compute_curves, compute_mean_auc, compute_mean_aucs
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress

CONFIG = EvaluationConfig(
    grid=SearchGrid(LogRange(1, 1, 1), LogRange(0.02, 0.02, 1), fold_count=2),
    model_values=(("forest.n_estimators", 8),),
)


def create_wide_dataset(class_count, is_mixed):
    rng = np.random.default_rng(class_count)
    labels = rng.permutation(np.arange(90) % class_count)
    values = rng.normal(size=(90, 31)) + 0.3 * labels[:, None]
    features = [Feature(f"x{index}") for index in range(31)]
    if is_mixed:
        values[:, :10], values[:, 12] = values[:, :10] > 0, 4.0
        for index in (10, 20):
            values[:, index] = np.digitize(values[:, index], [0, 1])
            features[index] = Feature(f"x{index}", ("p", "q", "r"))
        values[rng.random(values.shape) < 0.03] = np.nan
    targets = labels.astype(bool) if class_count == 2 else labels
    return Dataset("test", values, tuple(features), targets, tuple("abcd"[:class_count]))


@pytest.mark.parametrize(
    ("model", "class_count", "is_mixed", "calibration"),
    [
        ("logistic", 2, True, "none"),
        ("logistic", 3, False, "isotonic"),
        ("bayes", 2, False, "none"),
        ("bayes", 4, False, "none"),
        ("bayes", 3, True, "none"),
        ("forest", 3, True, "none"),
        ("svm", 2, False, "none"),
        ("svm", 4, True, "none"),
    ],
)
def test_importances_equal_those_of_whole_predictions(
    monkeypatch, model, class_count, is_mixed, calibration
):
    monkeypatch.setattr(separable, "_BATCH_CELL_COUNT", 5000)
    split = split_dataset(create_wide_dataset(class_count, is_mixed), SplitConfig())
    config = replace(CONFIG, decision=DecisionConfig(calibration=calibration))
    fitted = fit_model(model, split.train, config, Progress())
    reference = replace(fitted, spec=replace(fitted.spec, predict_permuted=None))
    actual, expected = (
        compute_permutation_importance(each, split.test, 0, Progress()).importances
        for each in (fitted, reference)
    )
    assert np.count_nonzero(expected) > 30
    np.testing.assert_array_equal(actual, expected)


def test_rows_that_a_permutation_makes_equal_have_equal_outputs():
    rng = np.random.default_rng(0)
    columns = np.tile(rng.normal(size=40), (30, 1))
    columns[:, 7] = 1000 * rng.normal(size=30)
    blocks = [slice(index, index + 1) for index in range(40)]
    orders = np.zeros((1, 30), dtype=int)  # Every row takes the first row's value.
    outputs = separable.predict_separable(
        lambda block: columns[:, block].sum(axis=1, keepdims=True), np.negative, blocks, orders
    )
    (value,) = np.unique(list(outputs)[7])
    assert value == pytest.approx(-columns[0].sum())


@pytest.mark.parametrize(("class_count", "decimals"), [(2, 1), (2, 9), (5, 1), (5, 9)])
def test_vectorized_aucs_have_the_digits_of_the_curves(class_count, decimals):
    rng = np.random.default_rng(0)
    y = rng.integers(min(class_count, 4), size=300)  # A fifth class has no rows.
    scores = rng.random((6, 300, class_count)).round(decimals)
    expected = [compute_mean_auc(compute_curves(each, y)) for each in scores]
    assert compute_mean_aucs(scores, y).tolist() == expected


@pytest.mark.parametrize(("row_count", "column_count"), [(7, 3), (200, 300), (20_001, 5)])
def test_encoder_has_the_digits_of_each_columns_statistics(row_count, column_count):
    rng = np.random.default_rng(0)
    values = rng.normal(3, 10, size=(row_count, column_count))
    values[:, ::2][rng.random(values[:, ::2].shape) < 0.2] = np.nan
    features = tuple(Feature(f"x{index}") for index in range(column_count))
    encoder = fit_encoder(values, features, standardize=True)
    for index, column in enumerate(values.T):
        filled = np.nan_to_num(column, nan=(median := np.nanmedian(column)))
        actual = encoder.fill_values[index], encoder.mean[index], encoder.scale[index]
        assert actual == (median, filled.mean(), filled.std())


@pytest.mark.parametrize("gamma", [0.5, 1e6])  # With the second, every decision value is 0.
def test_svm_scores_and_votes_from_one_pass_are_scikit_learns(gamma):
    columns, new_columns = np.random.default_rng(0).normal(size=(2, 200, 2))
    svm = SVC(gamma=gamma).fit(columns, np.arange(200) % 4)
    outputs, labels = ESTIMATORS["svm"].predict_outputs(svm, new_columns)
    np.testing.assert_array_equal(outputs, svm.decision_function(new_columns))
    np.testing.assert_array_equal(labels, svm.predict(new_columns))
