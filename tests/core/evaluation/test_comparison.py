import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulations.verdict import CASES, measure_win_rates
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from descentlab.core.evaluation import (
    cross_validation,
    diagnostics,
    errors,
    inspection,
    inspection_results,
)
from descentlab.core.evaluation.comparison import compare_models, evaluate_model
from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig, SplitConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.fold_results import count_wins
from descentlab.core.evaluation.odds_ratios import compute_odds_ratios
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_state import create_initial_state, create_state
from descentlab.data.readers import read_table
from descentlab.data.selection import prepare_dataset
from support.comparisons import (
    QUICK_MODELS,
    SMALL_GRID,
    make_dataset,
    make_gaussians,
    make_grid_search,
    make_mixed_dataset,
    repeat_rows,
)

QUICK = EvaluationConfig(models=QUICK_MODELS)


def compare_state(state, **changes):
    dataset = prepare_dataset(state.table, state.selection).dataset
    return compare_models(dataset, replace(state.config, **changes))


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.parametrize(("standardize", "balanced"), [(True, False), (False, False), (True, True)])
def test_every_model_is_scikit_learns(standardize, balanced):
    config = EvaluationConfig(SplitConfig(seed=3), standardize, balanced, SMALL_GRID)
    comparison = compare_models(make_gaussians(150), config)
    train, test = comparison.split.train, comparison.split.test
    weights, scaler = "balanced" if balanced else None, [StandardScaler()] * standardize
    forest = RandomForestClassifier(random_state=3, class_weight=weights)
    for model, peer in {
        "logistic": make_pipeline(*scaler, LogisticRegression(class_weight=weights)),
        "bayes": make_pipeline(*scaler, GaussianNB(priors=[0.5, 0.5] if balanced else None)),
        "forest": make_pipeline(*scaler, forest),
        "svm": make_grid_search(SMALL_GRID, standardize, balanced, scoring=config.tuning_metric),
    }.items():
        peer.fit(train.X, train.y)
        result = comparison.results[model]
        if model == "svm":
            scores = peer.decision_function(test.X)
        else:
            scores = peer.predict_proba(test.X)[:, 1]
        np.testing.assert_allclose(result.scores[:, 1], scores, atol=1e-9)
        np.testing.assert_array_equal(result.predictions, peer.predict(test.X))
        assert result.accuracy == np.mean(peer.predict(test.X) == test.y)
        assert result.train_accuracy == np.mean(peer.predict(train.X) == train.y)
        assert result.auc == pytest.approx(roc_auc_score(test.y, scores))
    assert comparison.results["baseline"].accuracy == test.y.mean()


@pytest.mark.parametrize(
    ("values", "is_balanced"),
    [({}, False), ({"min_samples_leaf": 4}, True), ({"max_depth": 2}, False)],
)
def test_forest_has_every_digit_of_scikit_learns(monkeypatch, values, is_balanced):
    monkeypatch.setattr("descentlab.core.evaluation.results._PREDICTION_BATCH_SIZE", 20)
    split, values = (
        split_dataset(make_gaussians(90, 11), SplitConfig()),
        values | {"n_estimators": 23},
    )
    config, reports = EvaluationConfig(SplitConfig(seed=7), False, is_balanced), []
    spec = ESTIMATORS["forest"].apply_values(values)
    monkeypatch.setattr(EvaluationConfig, "get_estimator", lambda _config, _key: spec)
    progress = Progress(lambda fraction, _partial: reports.append(fraction))
    result = evaluate_model("forest", split, config, progress)
    weights = "balanced" if is_balanced else None
    peer = RandomForestClassifier(**values, random_state=7, class_weight=weights)
    peer.fit(split.train.X, split.train.y)
    np.testing.assert_array_equal(result.scores, peer.predict_proba(split.test.X))
    assert reports == [10 / 23, 20 / 23, 1]


def test_scaling_imputing_encoding_and_tuning_see_training_rows_only():
    dataset, config = make_mixed_dataset(), EvaluationConfig(LAB_SPLIT, grid=SMALL_GRID)
    original = compare_models(dataset, config)
    values, positive = dataset.X.copy(), dataset.is_positive.copy()
    perturbed_rows = original.split.test.indices[1:]
    values[perturbed_rows] = np.random.default_rng(0).normal(1e4, 1e3, (len(perturbed_rows), 3))
    values[perturbed_rows, 1], positive[perturbed_rows] = 3, ~positive[perturbed_rows]
    features = list(dataset.features)
    features[1] = replace(features[1], categories=(*features[1].categories, "only in the test"))
    perturbed = compare_models(make_dataset(values, positive, tuple(features)), config)
    for model, result in original.results.items():
        other = perturbed.results[model]
        assert other.scores[0, 1] == result.scores[0, 1]
        assert other.fitted.encoder.column_names == result.fitted.encoder.column_names
        np.testing.assert_array_equal(
            other.fitted.encoder.fill_values, result.fitted.encoder.fill_values
        )
    np.testing.assert_array_equal(perturbed.search.scores, original.search.scores)


def test_the_simulated_table_splits_as_the_labs():
    split = compare_state(create_initial_state(), models=()).split
    assert (len(split.full), len(split.train), len(split.test)) == (223, 156, 67)


def test_real_recordings_score_below_the_baseline(shared_data):
    state = create_state(read_table(shared_data / "ctu-uhb-apgar.csv"))
    comparison = compare_state(state, models=QUICK_MODELS)
    assert (len(comparison.split.train), len(comparison.split.test)) == (386, 166)
    assert [each.confusion.correct_count for each in comparison.results.values()] == [142, 140, 120]
    actual_result = comparison.results["logistic"].confusion.isolate_class(1)
    assert round(actual_result.sensitivity, 2) == 0.99
    assert (actual_result.true_negative, actual_result.false_positive) == (0, 24)
    assert (
        comparison.significance.beats_baseline.significant_models
        == comparison.significance.beats_chance.significant_models
        == ()
    )
    assert not any("Apgar" in feature.name for feature in comparison.dataset.features)
    folds = cross_validation.cross_validate("logistic", comparison.split.full, QUICK, Progress())
    assert folds.scores["auc"].mean() == pytest.approx(0.58, abs=0.02)


def test_grouping_duplicates_removes_inflated_forest_accuracy(shared_data):
    state = create_state(read_table(shared_data / "tables" / "winequality-red.csv"))
    together = compare_state(state, models=("forest",))
    apart = compare_state(state, models=("forest",), split=SplitConfig(group_duplicates=False))
    assert together.diagnostics == (diagnostics.DuplicatesGrouped(240),)
    assert together.results["forest"].accuracy < apart.results["forest"].accuracy - 0.02


@pytest.mark.parametrize("case", [case for case in CASES if "three classes" not in case])
def test_verdict_is_significant_for_signal_and_not_for_noise(case):
    baseline, chance = measure_win_rates(case, 100, QUICK)
    assert max(baseline, chance) <= 0.08 if "noise" in case else chance > 0.7


def test_verdict_counts_duplicates_once():
    comparison = compare_models(repeat_rows(make_gaussians(100, distance=1.5), 3), QUICK)
    test, result = comparison.split.test, comparison.results["logistic"]
    once = np.unique(test.X, axis=0, return_index=True)[1]
    scores, truth = result.scores[once, 1], test.y[once] == 1
    expected = stats.mannwhitneyu(scores[truth], scores[~truth], alternative="greater")
    assert result.performance.p_chance == pytest.approx(expected.pvalue)
    right = stats.binomtest(int((result.predictions[once] == truth).sum()), len(once))
    assert result.interval == pytest.approx(tuple(right.proportion_ci(method="wilson")))


def test_single_training_row_and_single_class_test_set():
    dataset = make_dataset(make_gaussians(10).X, np.arange(10) == 0)
    comparison = compare_models(dataset, EvaluationConfig(LAB_SPLIT, models=("bayes", "svm")))
    assert comparison.diagnostics == (diagnostics.NotTuned("svm"),)
    assert math.isnan(comparison.results["svm"].auc)
    assert comparison.significance.beats_chance.p_values == {}


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_extreme_units_change_nothing_once_standardized(size):
    usual = make_gaussians()
    extreme = make_dataset(usual.X * size, usual.is_positive)
    for model, result in compare_models(usual, QUICK).results.items():
        np.testing.assert_allclose(
            compare_models(extreme, QUICK).results[model].scores, result.scores
        )
    with pytest.raises(errors.ValuesTooLargeError if size > 1 else errors.ConstantFeaturesError):
        compare_models(extreme, replace(QUICK, standardize=False))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_logistic_non_convergence_is_reported():
    usual = make_gaussians(200, 12)
    dataset = make_dataset(usual.X * np.logspace(-2, 3, 12), usual.is_positive)
    assert (
        diagnostics.NotConverged(100)
        in compare_models(dataset, replace(QUICK, standardize=False)).diagnostics
    )


@pytest.mark.parametrize("model", ["logistic", "svm"])
def test_cross_validation_is_scikit_learns_with_tuning_inside(model):
    dataset, grid = (
        make_gaussians(60),
        SearchGrid(LogRange(1, 100, 2), LogRange(0.1, 0.1, 1), fold_count=2),
    )
    whole = split_dataset(dataset, SplitConfig()).full
    actual_result = cross_validation.cross_validate(
        model, whole, EvaluationConfig(grid=grid), Progress()
    )
    scoring = {"accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy", "auc": "roc_auc"}
    expected = cross_validate(
        make_grid_search(grid) if model == "svm" else logistic(),
        dataset.X,
        dataset.is_positive,
        cv=RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0),
        scoring=scoring,
    )
    for metric in scoring:
        np.testing.assert_allclose(actual_result.scores[metric], expected[f"test_{metric}"])


def test_tied_models_all_count_a_win():
    scores = {"bayes": np.array([0.5, 0.9, 0.7]), "svm": np.array([0.6, 0.9, 0.8])}
    assert count_wins(scores) == {"bayes": 1, "svm": 3}


def test_permutation_importance_is_scikit_learns():
    comparison = compare_models(make_gaussians(), QUICK)
    train, test = comparison.split.train, comparison.split.test
    peer = logistic().fit(train.X, train.y)
    expected = permutation_importance(
        peer, test.X, test.y, scoring="roc_auc", n_repeats=10, random_state=5
    )
    actual_result = inspection.compute_permutation_importance(
        comparison.results["logistic"].fitted, test, 5, Progress()
    )
    np.testing.assert_allclose(actual_result.importances, expected.importances, atol=1e-12)


@pytest.mark.parametrize("standardize", [True, False])
def test_odds_ratio_equals_ratio_of_predicted_odds(standardize):
    result = compare_models(make_mixed_dataset(), replace(QUICK, standardize=standardize)).results[
        "logistic"
    ]
    typical, ratios = (
        result.fitted.encoder.fill_values,
        compute_odds_ratios(result.fitted),
    )
    assert [odds.feature for odds in ratios] == ["a", "kind", "kind", "b"]
    for odds in ratios:
        changed, index = typical.copy(), ["a", "kind", "b"].index(odds.feature)
        changed[index] = "pqr".index(odds.category) if odds.category else typical[index] + odds.step
        before, after = result.fitted.predict(np.array([typical, changed]), Progress())[0][:, 1]
        assert odds.ratio == pytest.approx(after / (1 - after) / (before / (1 - before)))
    assert (ratios[0].step == 1) is not standardize


def test_binary_feature_odds_ratio_spans_both_values():
    dataset = make_gaussians(columns=1)
    result = compare_models(make_dataset(dataset.X > 10.5, dataset.is_positive), QUICK).results[
        "logistic"
    ]
    no, yes = result.fitted.predict(np.array([[0.0], [1.0]]), Progress())[0][:, 1]
    (odds,) = compute_odds_ratios(result.fitted)
    assert (odds.step, odds.ratio) == (1, pytest.approx(yes / (1 - yes) / (no / (1 - no))))


def test_a_region_is_of_a_model_refitted_on_its_two_features():
    split = split_dataset(make_gaussians(), SplitConfig())
    region = inspection.compute_decision_region("logistic", split, (3, 1), QUICK, Progress())
    peer = logistic().fit(split.train.X[:, [3, 1]], split.train.y)
    expected = peer.predict_proba([[region.x_grid[7], region.y_grid[90]]])[0, 1]
    assert region.scores[90, 7, 1] == pytest.approx(expected)
    assert region.accuracy == peer.score(split.test.X[:, [3, 1]], split.test.y)


def test_distributions_are_normalized_per_class():
    dataset = make_mixed_dataset()
    whole = split_dataset(dataset, SplitConfig()).full
    number, category = (
        inspection_results.compute_distribution(whole, 0),
        inspection_results.compute_distribution(whole, 1),
    )
    np.testing.assert_allclose(
        [number.proportions.sum(axis=1), category.proportions.sum(axis=1)], 1
    )
    assert category.categories == ("p", "q", "r")
    assert category.proportions[1, 0] == category.proportions[0, 2] == 0
    known = dataset.X[dataset.is_positive & ~np.isnan(dataset.X[:, 0]), 0]
    assert number.proportions[1, :10].sum() == pytest.approx((known < number.edges[10]).mean())
