from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulations.populations import FETAL, POPULATIONS, TEN, draw_independent
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from descentlab.core.evaluation import diagnostics
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.core.evaluation.cross_validation import cross_validate
from descentlab.core.evaluation.results import SplitMethod
from descentlab.core.evaluation.significance import compute_mean_auc_p_value
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress
from support.comparisons import QUICK_MODELS, SMALL_GRID, make_grid_search

QUICK = EvaluationConfig(models=QUICK_MODELS)


def draw_table(shares=FETAL, row_count=200, correlation=0.8):
    rng = np.random.default_rng(1)
    return draw_independent(rng, row_count=row_count, shares=shares, correlation=correlation)


@pytest.mark.parametrize(("shares", "balanced"), [(FETAL, True), ((0.2,) * 5, False)])
def test_models_and_metrics_are_scikit_learns(shares, balanced):
    dataset = draw_table(shares)
    config = EvaluationConfig(balance_classes=balanced, grid=SMALL_GRID)
    comparison = compare_models(dataset, config)
    X, test_X, y, test_y = train_test_split(
        dataset.X, dataset.y, test_size=0.3, random_state=0, stratify=dataset.y
    )
    weights, priors = ("balanced", [1 / 3] * 3) if balanced else (None, None)
    peers = {
        "logistic": LogisticRegression(class_weight=weights),
        "bayes": GaussianNB(priors=priors),
        "forest": RandomForestClassifier(random_state=0, class_weight=weights),
    }
    peers = {model: make_pipeline(StandardScaler(), peer) for model, peer in peers.items()}
    peers["svm"] = make_grid_search(SMALL_GRID, balanced=balanced, scoring=config.tuning_metric)
    for model, peer in peers.items():
        result, predicted = comparison.results[model], peer.fit(X, y).predict(test_X)
        scores = (peer.decision_function if model == "svm" else peer.predict_proba)(test_X)
        performance, indicators = result.performance, np.eye(len(shares))[test_y]
        np.testing.assert_allclose(result.scores, scores, atol=1e-9)
        assert (
            result.confusion.counts.tolist() == metrics.confusion_matrix(test_y, predicted).tolist()
        )
        precisions, recalls, f1_scores, _supports = metrics.precision_recall_fscore_support(
            test_y, predicted, average=None, zero_division=np.nan
        )
        aucs = metrics.roc_auc_score(indicators, scores, average=None)
        for metric, expected in {"recall": recalls, "precision": precisions, "auc": aucs}.items():
            actual = [estimate.value for estimate in performance.class_metrics[metric]]
            np.testing.assert_allclose(actual, expected)
        assert (result.auc, performance.f1) == pytest.approx((aucs.mean(), f1_scores.mean()))
        assert performance.metrics["balanced_accuracy"].value == pytest.approx(
            metrics.balanced_accuracy_score(test_y, predicted)
        )
        if model != "svm":
            expected_brier = metrics.brier_score_loss(test_y, scores)
            assert performance.metrics["brier"].value == pytest.approx(expected_brier)
    np.testing.assert_array_equal(
        comparison.search.scores.ravel(), peers["svm"].cv_results_["mean_test_score"]
    )


@pytest.mark.parametrize("counts", [(30, 14, 12), (30, 6, 2)])
def test_the_mean_auc_p_value_is_scipys_permutation_test(counts):
    y = np.repeat(np.arange(3), counts)
    scores = np.random.default_rng(2).normal(size=(len(y), 3)).round(1) + 0.3 * np.eye(3)[y]
    ranks = stats.rankdata(scores, axis=0)

    def sum_aucs(labels, axis):
        return sum(
            ((labels == index) @ ranks[:, index]) / (count * (len(y) - count))
            for index, count in enumerate(counts)
        )

    expected = stats.permutation_test(
        (y,), sum_aucs, permutation_type="pairings", alternative="greater", rng=0
    )
    assert compute_mean_auc_p_value(scores, y) == pytest.approx(expected.pvalue, abs=0.012)


def test_a_class_of_one_row_is_no_obstacle():
    dataset = draw_table()
    y = dataset.y.copy()
    y[np.flatnonzero(y == 2)[1:]] = 1
    trained_counts = set()
    for seed in range(4):
        config = replace(QUICK, split=SplitConfig(test_size=0.5, seed=seed))
        comparison = compare_models(replace(dataset, y=y), config)
        split, result = comparison.split, comparison.results["logistic"]
        is_trained = 2 in split.train.y
        trained_counts.add(is_trained)
        assert split.is_stratified and result.auc > 0.6
        assert (diagnostics.ClassNotInTraining("c") in comparison.diagnostics) != is_trained
        assert result.scores[:, 2].any() == is_trained
    assert trained_counts == {False, True}
    validation = cross_validate("bayes", split.full, QUICK, Progress())
    assert len(validation.scores["auc"]) == 25 and np.isfinite(validation.scores["auc"]).all()


def test_a_table_sorted_by_class_is_split_at_random():
    dataset = draw_table(TEN, 400)
    order = np.lexsort((dataset.X[:, 2], dataset.y))
    dataset = replace(dataset, X=dataset.X[order], y=dataset.y[order], is_time_disabled=False)
    assert split_dataset(dataset, SplitConfig()).method is SplitMethod.RANDOM


@pytest.mark.parametrize("name", ["80 unequal groups, 3 classes", "AR(1) 0.8, 600 rows, 3 classes"])
def test_dependent_rows_stay_apart_and_a_signal_is_found(name):
    comparison = compare_models(POPULATIONS[name](np.random.default_rng(0), correlation=0.9), QUICK)
    train, test = comparison.split.train, comparison.split.test
    assert set(train.groups).isdisjoint(test.groups) and not comparison.split.has_independent_rows
    assert comparison.significance.beats_chance.significant_models == QUICK_MODELS


def test_leakage_must_separate_every_pair_of_classes():
    dataset = draw_table((1 / 3,) * 3, correlation=0.3)
    codes = np.column_stack([np.array([5.0, 9.0, 7.0])[dataset.y], dataset.y == 0, dataset.X[:, 0]])
    notes = split_dataset(replace(dataset, X=codes), SplitConfig()).diagnostics
    assert notes == (diagnostics.TargetLeakage("x0", 1.0),)
