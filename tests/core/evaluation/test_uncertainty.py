"""Intervals and paired tests, against statsmodels, SciPy and their definitions."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from simulations import coverage, false_winners
from simulations.populations import FETAL, POPULATIONS, draw_independent
from sklearn.metrics import brier_score_loss, recall_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.nonparametric import rank_compare_2indep
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimates import compute_newcombe_interval
from descentlab.core.evaluation.odds_ratios import compute_odds_ratios
from descentlab.core.evaluation.performance import estimate_aucs
from descentlab.core.evaluation.ranking import rank_models
from descentlab.core.evaluation.sampling import SamplingDesign
from support.comparisons import QUICK_MODELS, make_dataset, make_gaussians, repeat_rows

QUICK = EvaluationConfig(models=QUICK_MODELS)


@pytest.fixture(scope="module")
def comparison():
    config = EvaluationConfig(models=("logistic", "bayes", "tree"))
    return compare_models(make_gaussians(600, distance=1.0), config)


def test_rates_have_statsmodels_intervals(comparison):
    result, y = comparison.results["logistic"], comparison.split.test.y
    counts, performance = result.confusion.counts, result.performance
    for metric, totals in (("recall", counts.sum(axis=1)), ("precision", counts.sum(axis=0))):
        expected = proportion_confint(counts.diagonal(), totals, method="wilson")
        actual = [each.interval for each in performance.class_metrics[metric]]
        np.testing.assert_allclose(actual, np.transpose(expected))
    # Balanced accuracy is a linear function of the true minus the false positive rate.
    youden = confint_proportions_2indep(
        counts[1, 1], counts[1].sum(), counts[0, 1], counts[0].sum(), method="newcomb"
    )
    assert performance.metrics["balanced_accuracy"].interval == pytest.approx(
        (1 + np.array(youden)) / 2
    )
    assert performance.metrics["brier"].value == pytest.approx(
        brier_score_loss(y, result.scores[:, 1])
    )


def test_the_auc_interval_has_delongs_variance(comparison):
    result, y = comparison.results["tree"], comparison.split.test.y  # Its scores have ties.
    peer = rank_compare_2indep(result.scores[y == 1, 1], result.scores[y == 0, 1])
    margin = stats.t.isf(0.025, np.bincount(y).min() - 1) * np.sqrt(peer.var_prob)
    logits = special.logit(peer.prob1) + np.array([-1, 1]) * margin / (peer.prob1 * peer.prob2)
    assert result.performance.metrics["auc"].interval == pytest.approx(special.expit(logits))


def test_a_perfect_auc_is_uncertain_by_its_group_count():
    y = np.arange(60) % 2
    scores = np.eye(2)[y]
    rows = estimate_aucs(SamplingDesign(np.arange(60), False), scores, y)[0]
    groups = estimate_aucs(SamplingDesign(np.arange(60) % 6, False), scores, y)[0]
    assert (rows.value, rows.high) == (1, 1) and groups.low < 0.6 < 0.9 < rows.low < 1
    assert groups.interval == pytest.approx(compute_newcombe_interval(1, 3, 3))
    # For one pair of rows, it is Wilson's interval for one trial.
    assert compute_newcombe_interval(1, 1, 1) == pytest.approx(
        proportion_confint(1, 1, method="wilson")
    )


def test_copies_of_rows_do_not_narrow_an_interval():
    comparison = compare_models(repeat_rows(make_gaussians(100), 4), QUICK)
    result = comparison.results["logistic"]
    for index, estimate in enumerate(result.performance.class_metrics["recall"]):
        counts = result.confusion.counts[index] / 4
        expected = proportion_confint(counts[index], counts.sum(), method="wilson")
        assert estimate.interval == pytest.approx(expected)


def test_paired_tests_are_mcnemars_and_delongs_with_holms_adjustment(comparison):
    y, results = comparison.split.test.y, comparison.candidates
    pairs = [(results[0], results[1]), (results[0], results[2]), (results[1], results[2])]

    def compare_accuracies(first, second):
        table = np.bincount(2 * (first.predictions == y) + (second.predictions == y), minlength=4)
        return mcnemar(table.reshape(2, 2)).pvalue

    def compare_aucs(*pair):
        wins = [np.sign(each.scores[y == 1, 1, None] - each.scores[y == 0, 1]) / 2 for each in pair]
        difference = wins[0] - wins[1]
        variance = sum(stats.sem(difference.mean(axis=axis)) ** 2 for axis in (0, 1))
        return 2 * stats.t.sf(abs(difference.mean()) / np.sqrt(variance), min(difference.shape) - 1)

    for metric, compare in (("accuracy", compare_accuracies), ("auc", compare_aucs)):
        adjusted = multipletests([compare(*pair) for pair in pairs], method="holm")[1]
        keys = [frozenset(each.model for each in pair) for pair in pairs]
        expected, ranking = dict(zip(keys, adjusted, strict=True)), rank_models(comparison, metric)
        assert ranking.leader == max(results, key=lambda each: getattr(each, metric)).model
        for model, p in ranking.p_values.items():
            assert p == pytest.approx(expected[frozenset((ranking.leader, model))])
    assert len(ranking.tied_models) == 1 and "tree" not in ranking.tied_models


def test_the_cross_validated_verdict_is_the_corrected_resampled_t_test():
    config = QUICK.apply_settings({"estimate": "cross_validation"})
    comparison = compare_models(make_gaussians(150, distance=0.7), config)
    p_values = []
    for model in QUICK_MODELS:
        aucs = comparison.validations[model].scores["auc"]
        statistic = stats.ttest_1samp(aucs, 0.5).statistic / np.sqrt(25 * 2 / 5)
        p_values.append(stats.t.sf(statistic, 24))
        assert comparison.performances[model].metrics["auc"].value == pytest.approx(aucs.mean())
    expected = multipletests(p_values, method="holm")[1]
    assert list(comparison.significance.beats_chance.p_values.values()) == pytest.approx(expected)
    baseline = comparison.performances["baseline"]
    assert [each.value for each in baseline.class_metrics["recall"]] == [0, 1]


@pytest.mark.parametrize("shares", [(0.4, 0.6), FETAL])
def test_odds_ratio_intervals_are_statsmodels(shares):
    rng = np.random.default_rng(0)
    dataset = draw_independent(rng, row_count=500, shares=shares, correlation=0.5)
    fitted = compare_models(dataset, QUICK).results["logistic"].fitted
    train, ratios = fitted.subset, compute_odds_ratios(fitted)
    peer = sm.MNLogit(train.y, sm.add_constant(train.X / train.X.std(axis=0))).fit(disp=False)
    expected = np.exp(peer.conf_int())[:, 1:].reshape(-1, 2)
    np.testing.assert_allclose([odds.interval for odds in ratios], expected, rtol=1e-4)
    assert {odds.reference_class_index for odds in ratios} == {0}


def test_odds_ratio_intervals_of_groups_are_cluster_robust():
    dataset = POPULATIONS["60 groups of 5, 50:50"](np.random.default_rng(3), correlation=0.5)
    fitted = compare_models(dataset, QUICK).results["logistic"].fitted
    train = fitted.subset
    peer = sm.Logit(train.y, sm.add_constant(train.X / train.X.std(axis=0))).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": train.groups}
    )
    widths = [np.ptp(np.log(odds.interval)) for odds in compute_odds_ratios(fitted)]
    ratios = widths / np.ptp(peer.conf_int(), axis=1)[1:]
    assert ((ratios > 1) & (ratios < 1.2)).all(), "wider by the small-sample corrections only"


def test_an_odds_ratio_of_few_rows_is_marked():
    dataset = make_gaussians(400, 2)
    is_rare = dataset.is_positive & (np.cumsum(dataset.is_positive) <= 10)
    values = np.column_stack([dataset.X, is_rare, dataset.X[:, 1]])
    fitted = compare_models(make_dataset(values, dataset.y), QUICK).results["logistic"].fitted
    usual, duplicated, rare, _copy = compute_odds_ratios(fitted)
    assert (rare.is_sparse, rare.row_count) == (True, fitted.subset.X[:, 2].sum())
    assert not usual.is_sparse and 1 < usual.interval[0] < usual.interval[1] < 10
    assert min(rare.interval[1], duplicated.interval[1]) > 1e6


def test_the_main_metric_is_auc_only_where_accuracy_cannot_discriminate(comparison):
    rare = compare_models(make_gaussians(600, positive_fraction=0.03), QUICK)
    assert (comparison.main_metric, rare.main_metric) == ("accuracy", "auc")
    assert recall_score(rare.split.test.y, rare.results["logistic"].predictions) == 0
    assert (
        replace(rare, config=QUICK.apply_settings({"metric": "accuracy"})).main_metric == "accuracy"
    )


DESIGNS = ["223 rows, 80:20", "80 unequal groups, 3 classes", "AR(1) 0.5, 300 rows, 50:50"]


@pytest.mark.parametrize("name", DESIGNS)
def test_intervals_cover_and_false_winners_are_rare(name, monkeypatch):
    """Few seeds, so only a gross fault fails. `simulations` measures the rates."""
    monkeypatch.setattr(coverage, "REFERENCE_ROW_COUNT", 5000)
    assert np.mean(list(coverage.measure_test_coverage(name, 10).values())) >= 0.9
    for kind in ("test", "paired_test"):
        assert max(false_winners.MEASUREMENTS[kind](name, 5).values()) <= 1 / 5
    assert max(false_winners.MEASUREMENTS["cv"](name, 2).values()) == 0
