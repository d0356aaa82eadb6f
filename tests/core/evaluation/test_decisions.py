"""Recalibration and thresholds, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from simulations.populations import FETAL, LAB, POPULATIONS, draw_independent
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from descentlab.core.evaluation import diagnostics
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig
from descentlab.core.evaluation.reliability import compute_calibration_bins
from support.comparisons import SMALL_GRID, make_dataset, make_gaussians


def draw_table(shares):
    rng = np.random.default_rng(0)
    return draw_independent(rng, row_count=240, shares=shares, correlation=0.7)


def compare(dataset, models=("logistic",), **settings):
    config = EvaluationConfig(grid=SMALL_GRID, models=models)
    return compare_models(dataset, config.apply_settings(settings))


@pytest.mark.parametrize(
    ("shares", "method"), [(LAB, "sigmoid"), (LAB, "isotonic"), (FETAL, "sigmoid")]
)
def test_recalibration_is_scikit_learns(shares, method):
    comparison = compare(draw_table(shares), ("bayes", "svm"), calibration=method)
    train, test = comparison.split.train, comparison.split.test
    svm = SVC(**comparison.results["svm"].fitted.params)
    for model, estimator in {"bayes": GaussianNB(), "svm": svm}.items():
        pipeline, result = make_pipeline(StandardScaler(), estimator), comparison.results[model]
        peer = CalibratedClassifierCV(pipeline, method=method, ensemble=False).fit(train.X, train.y)
        np.testing.assert_allclose(result.scores, peer.predict_proba(test.X), atol=1e-6)
        np.testing.assert_array_equal(result.predictions, peer.predict(test.X))
        assert result.performance.metrics["brier"].is_defined
    assert comparison.results["baseline"].fitted.calibrator is None


def test_calibration_bins_are_scikit_learns():
    comparison = compare(make_gaussians(300), ("logistic", "knn"))
    split = comparison.split
    for result in comparison.results.values():
        bins = compute_calibration_bins(split.test_design, result.scores[:, 1], split.test.y == 1)
        expected = calibration_curve(
            split.test.y, result.scores[:, 1], n_bins=6, strategy="quantile"
        )
        actual = [(each.observed_share.value, each.mean_probability) for each in bins]
        np.testing.assert_allclose(actual, np.transpose(expected))


@pytest.mark.parametrize("shares", [LAB, FETAL])
@pytest.mark.parametrize("rule", ["sensitivity", "specificity", "cost"])
def test_the_threshold_is_the_best_that_meets_its_rule_on_training_folds(shares, rule):
    comparison = compare(draw_table(shares), threshold_rule=rule)
    train, result, index = comparison.split.train, comparison.results["logistic"], len(shares) - 1
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    scores = cross_val_predict(pipeline, train.X, train.y, method="predict_proba")[:, index]
    positive, chosen = train.y == index, result.fitted.threshold

    def compute_utility(threshold):
        predicted = scores >= threshold
        hits, rejections = predicted[positive], ~predicted[~positive]
        return {
            "sensitivity": (hits.mean() >= 0.9, rejections.sum()),
            "specificity": (rejections.mean() >= 0.9, hits.sum()),
            "cost": 5 * hits.sum() + rejections.sum(),
        }[rule]

    assert compute_utility(chosen.value) == max(map(compute_utility, scores))
    assert chosen.confusion.sensitivity == recall_score(positive, scores >= chosen.value)
    is_predicted = result.scores[:, index] >= chosen.value
    np.testing.assert_array_equal(result.predictions == index, is_predicted)


@pytest.mark.parametrize("name", ["60 groups of 5, 50:50", "AR(1) 0.5, 300 rows, 50:50"])
def test_test_rows_affect_neither_the_calibrator_nor_the_threshold(name):
    dataset = POPULATIONS[name](np.random.default_rng(0), correlation=0.7)
    settings = {"calibration": "isotonic", "threshold_rule": "cost"}
    original = compare(dataset, **settings)
    values = dataset.X.copy()
    values[original.split.test.indices[1:]] += 3
    first, second = (
        each.results["logistic"]
        for each in (original, compare(replace(dataset, X=values), **settings))
    )
    assert first.fitted.threshold == second.fitted.threshold is not None
    assert first.scores[0, 1] == second.scores[0, 1]


def test_too_few_rows_for_folds_are_reported():
    dataset = make_dataset(make_gaussians(10).X, np.arange(10) == 0)
    config = EvaluationConfig(LAB_SPLIT, models=("logistic",))
    config = config.apply_settings({"calibration": "sigmoid", "threshold_rule": "cost"})
    expected = diagnostics.NotCalibrated("logistic"), diagnostics.ThresholdNotChosen("logistic")
    assert compare_models(dataset, config).diagnostics == expected
