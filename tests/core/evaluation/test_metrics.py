import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from descentlab.core.evaluation.estimates import compute_wilson_interval
from descentlab.core.evaluation.estimators import list_default_models
from descentlab.core.evaluation.metrics import (
    BinaryConfusion,
    ConfusionMatrix,
    ThresholdCurve,
)
from descentlab.core.evaluation.results import SignificanceResult
from descentlab.core.evaluation.significance import compute_accuracy_p_value, compute_auc_p_value


@st.composite
def scored_rows(draw):
    """Scores with many ties, and rows of both classes."""
    rows = draw(st.lists(st.tuples(st.integers(-6, 6), st.booleans()), max_size=40))
    scores, positive = zip((0, True), (1, False), *rows, strict=True)
    return np.array(scores) / 7, np.array(positive)


@given(scored_rows())
def test_metrics_are_scikit_learns(case):
    scores, positive = case
    predicted = scores >= 0
    confusion = ConfusionMatrix.from_predictions(predicted, positive, 2)
    actual_result = confusion.isolate_class(1)
    assert confusion.counts.tolist() == metrics.confusion_matrix(positive, predicted).tolist()
    for actual_values, expected in (
        (confusion.accuracy, metrics.accuracy_score),
        (confusion.balanced_accuracy, metrics.balanced_accuracy_score),
        (actual_result.sensitivity, metrics.recall_score),
        (actual_result.precision, metrics.precision_score),
    ):
        assert actual_values == pytest.approx(expected(positive, predicted))
    assert actual_result.specificity == pytest.approx(metrics.recall_score(~positive, ~predicted))


@given(scored_rows())
def test_curves_are_scikit_learns(case):
    scores, positive = case
    curve = ThresholdCurve.from_scores(scores, positive)
    false_positive_counts, actual_result, thresholds = metrics.roc_curve(
        positive, scores, drop_intermediate=False
    )
    np.testing.assert_allclose(
        [curve.false_positive_rate, curve.sensitivity], [false_positive_counts, actual_result]
    )
    np.testing.assert_array_equal(curve.thresholds, thresholds)
    precision = metrics.precision_recall_curve(positive, scores)[0]
    np.testing.assert_allclose(curve.precision[1:], precision[-2::-1])
    assert curve.auc == pytest.approx(metrics.roc_auc_score(positive, scores))
    assert curve.average_precision == pytest.approx(
        metrics.average_precision_score(positive, scores)
    )


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=20))
def test_a_round_threshold_gives_its_point_of_the_curve(values):
    scores = np.array(values)
    curve = ThresholdCurve.from_scores(scores, np.ones(len(scores), dtype=bool))
    for index, called in enumerate(curve.true_positives):
        assert (scores >= curve.round_threshold(index)).sum() == called


def test_a_metric_without_a_denominator_is_nan():
    assert math.isnan(BinaryConfusion(5, 0, 3, 0).precision)
    assert math.isnan(BinaryConfusion(0, 0, 3, 4).specificity)
    assert math.isnan(ConfusionMatrix(np.array([[0, 0], [3, 4]])).balanced_accuracy)
    assert math.isnan(ThresholdCurve.from_scores(np.arange(3.0), np.ones(3, dtype=bool)).auc)


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (1, 1), (54, 67), (140, 166), (9, 9)])
def test_the_interval_is_wilsons(right, rows):
    expected = stats.binomtest(right, rows).proportion_ci(method="wilson")
    assert compute_wilson_interval(right / rows, rows) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("wins", "losses"), [(8, 1), (0, 2), (5, 5), (30, 12)])
def test_accuracy_is_compared_by_mcnemars_exact_test(wins, losses):
    right = np.array([True] * wins + [False] * losses + [True, True, False])
    baseline = np.array([False] * wins + [True] * losses + [True, True, False])
    expected = stats.binomtest(wins, wins + losses, alternative="greater").pvalue
    assert compute_accuracy_p_value(right.astype(int) - baseline) == pytest.approx(expected)
    assert compute_accuracy_p_value(np.zeros(3, dtype=int)) == 1


@pytest.mark.parametrize(("rarer", "method", "error"), [(20, "asymptotic", 0), (4, "exact", 0.003)])
@pytest.mark.parametrize("flip", [False, True])
def test_auc_p_value_is_mann_whitney(rarer, method, error, flip):
    positive = (np.arange(50) < rarer) ^ flip
    scores = np.random.default_rng(3).normal(size=50) + 0.6 * positive
    test = stats.mannwhitneyu(
        scores[positive], scores[~positive], alternative="greater", method=method
    )
    assert compute_auc_p_value(scores, positive) == pytest.approx(test.pvalue, abs=error + 1e-12)


def test_single_outlier_among_tied_scores_is_not_significant():
    scores, positive = np.zeros(30), np.arange(30) == 0
    scores[:3] = 1
    assert compute_auc_p_value(scores, positive) == pytest.approx(3 / 30, abs=0.003)
    assert compute_auc_p_value(np.zeros(30), positive) == 1


def test_holms_adjustment():
    raw = {
        "logistic": 0.01,
        "bayes": 0.04,
        "forest": 0.03,
        "svm": 0.005,
    }
    answer = SignificanceResult.from_holm_correction(raw, 4)
    assert list(answer.p_values.values()) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert answer.significant_models == ("logistic", "svm")


@given(st.lists(st.floats(0, 0.1), min_size=4, max_size=4))
def test_significance_persists_when_a_later_model_finishes(values):
    raw = list(zip(list_default_models()[1:], values, strict=True))
    early, late = (
        SignificanceResult.from_holm_correction(dict(raw[:3]), 4),
        SignificanceResult.from_holm_correction(dict(raw), 4),
    )
    assert set(early.significant_models) <= set(late.significant_models)


@pytest.mark.parametrize("seed", range(5))
def test_the_small_sample_auc_p_value_is_exact_with_ties(seed):
    scores, positive = np.random.default_rng(seed).integers(5, size=12) / 4, np.arange(12) < 4
    expected = stats.mannwhitneyu(
        scores[positive], scores[~positive], alternative="greater", method=stats.PermutationMethod()
    )
    assert compute_auc_p_value(scores, positive) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("lowest", [0.0, 1e-9, 0.004])
def test_the_lowest_threshold_of_probabilities_is_not_negative(lowest):
    curve = ThresholdCurve.from_scores(np.array([lowest, 0.3, 0.9]), np.array([False, True, True]))
    assert 0 <= curve.round_threshold(len(curve.thresholds) - 1) <= lowest
