from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from simulations.dependence import (
    NULL_CASES,
    SIGNAL_CASES,
    bind,
    generate_groups,
    generate_panel,
    generate_series,
    measure_rates,
)

from descentlab.core.evaluation import diagnostics, errors
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig, SplitConfig
from descentlab.core.evaluation.cross_validation import cross_validate
from descentlab.core.evaluation.dependence import estimate_variance_inflation
from descentlab.core.evaluation.inference import compute_inference
from descentlab.core.evaluation.results import SplitMethod
from descentlab.core.evaluation.significance import compute_accuracy_p_value
from descentlab.core.evaluation.splits import create_folds, split_dataset
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_state import create_state
from descentlab.data.readers import read_table
from descentlab.data.selection import prepare_dataset
from support.comparisons import QUICK_MODELS, make_dataset, make_gaussians

QUICK = EvaluationConfig(models=QUICK_MODELS)


def list_row_pairs(split):
    folds = [*create_folds(split.train, 4), *create_folds(split.full, 5, 2, 0)]
    assert len(folds) >= 4
    return [(train.indices, test.indices) for train, test in [(split.train, split.test), *folds]]


@pytest.mark.parametrize("split", [SplitConfig(), LAB_SPLIT])
@pytest.mark.parametrize("name", [name for name in NULL_CASES if "group" in name])
def test_groups_stay_on_one_side_of_every_split(name, split):
    dataset = NULL_CASES[name](1)
    row_split = split_dataset(dataset, split)
    assert len(row_split.train) + len(row_split.test) == len(dataset)
    for train, test in list_row_pairs(row_split):
        assert set(dataset.groups[train]).isdisjoint(dataset.groups[test])


def test_groups_that_share_a_duplicate_row_are_merged():
    dataset = NULL_CASES["40 groups of 5"](0)
    values = dataset.X.copy()
    values[100::5] = values[:100:5]
    split = split_dataset(replace(dataset, X=values), SplitConfig())
    assert split.full.group_count == 20
    for train, test in list_row_pairs(split):
        assert set(dataset.groups[train] % 20).isdisjoint(dataset.groups[test] % 20)


def test_discrete_features_that_are_constant_within_groups_merge_no_groups():
    dataset = bind(generate_groups, [8] * 60)(0)
    values = np.random.default_rng(0).integers(12, size=(60, 3))[dataset.groups]
    assert split_dataset(replace(dataset, X=1.0 * values), SplitConfig()).full.group_count == 60


@pytest.mark.parametrize("group_count", [2, 3, 6])
def test_few_groups_give_too_little_evidence(group_count):
    comparison = compare_models(bind(generate_groups, [40] * group_count, 3.0, effect=9)(0), QUICK)
    assert diagnostics.InsufficientEvidence(len(comparison.split.test), 1 + group_count // 6) in (
        comparison.diagnostics
    )


def test_a_single_group_is_refused():
    with pytest.raises(errors.TooFewGroupsError):
        split_dataset(bind(generate_groups, [40], 3.0)(0), SplitConfig())


@pytest.mark.parametrize(
    "generate",
    [
        bind(generate_series, 300, 0.8),
        bind(generate_series, 300, 0.5, noise=0.3, ties=6),
        bind(generate_panel, 30, 20, 1.5, coefficient=0.5),
    ],
)
def test_training_rows_precede_held_out_rows(generate):
    dataset = generate(0)
    for train, test in list_row_pairs(split_dataset(dataset, SplitConfig())):
        assert dataset.timestamps[train].max() < dataset.timestamps[test].min()
        if dataset.groups is not None:
            assert set(dataset.groups[train]).isdisjoint(dataset.groups[test])


def test_random_walks_give_too_little_evidence():
    comparison = compare_models(NULL_CASES["random walks, 200 rows"](0), QUICK)
    assert comparison.diagnostics[0] == diagnostics.SplitByTime("date", is_requested=False)
    assert (len(comparison.split.test), comparison.has_insufficient_evidence) == (60, True)
    validation = cross_validate("bayes", comparison.split.full, QUICK, Progress())
    assert validation.design.is_chronological and np.isfinite(validation.scores["auc"]).all()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("is_sorted_by_class", [False, True])
def test_timestamps_of_independent_rows_change_nothing(seed, is_sorted_by_class):
    dataset = make_gaussians(200, seed=seed)
    order = np.argsort(dataset.is_positive) if is_sorted_by_class else np.arange(200)
    dataset = make_dataset(dataset.X[order], dataset.is_positive[order])
    expected_rows = split_dataset(dataset, SplitConfig()).test.indices
    for timestamps in (np.arange(200.0), np.arange(200.0) % 7):
        split = split_dataset(
            replace(dataset, timestamps=timestamps, time_name="date"), SplitConfig()
        )
        np.testing.assert_array_equal(split.test.indices, expected_rows)


@pytest.mark.parametrize("seed", range(10))
def test_sorted_tables_are_not_time_series(seed):
    rng = np.random.default_rng(seed)
    species = rng.integers(3, size=240)
    values = rng.normal(size=(240, 4)) + 2 * rng.normal(size=(240, 1)) + 4 * species[:, None]
    values = np.column_stack([values, species])
    for positive in (species == 1, values[:, 0] + rng.normal(size=240) > 4):
        for keys in ([positive], [species], [-values[:, 0]], [values[:, 1], positive]):
            order = np.lexsort(keys)
            split = split_dataset(make_dataset(values[order], positive[order]), SplitConfig())
            assert split.method is SplitMethod.RANDOM


def test_the_time_split_can_be_requested_and_disabled():
    requested = replace(
        make_gaussians(100), timestamps=np.arange(100.0), time_name="date", is_time_requested=True
    )
    assert split_dataset(requested, SplitConfig()).test.indices.tolist() == list(range(70, 100))
    with pytest.raises(errors.NoChronologicalSplitError):
        split_dataset(replace(requested, timestamps=np.zeros(100)), SplitConfig())
    walks = NULL_CASES["undated random walks"](0)
    assert split_dataset(walks, SplitConfig()).is_chronological
    assert not split_dataset(replace(walks, is_time_disabled=True), SplitConfig()).is_chronological


def test_an_unrelated_date_does_not_hide_dependence_in_row_order():
    timestamps = np.random.default_rng(1).random(200)
    dataset = replace(
        NULL_CASES["undated random walks"](0), timestamps=timestamps, time_name="born"
    )
    assert split_dataset(dataset, SplitConfig()).diagnostics[0] == diagnostics.SplitByTime(
        None, is_requested=False
    )


@pytest.mark.parametrize("differences", [[3, -1, 2, 2, 0, -5, 7], [40, 1, 1, 1, -2], [-1, -2]])
def test_the_sign_flip_p_value_equals_enumeration(differences):
    signs = np.array(list(product((-1, 1), repeat=len(differences))))
    expected = np.mean(signs @ differences >= sum(differences))
    assert compute_accuracy_p_value(np.array(differences)) == pytest.approx(expected)


def test_variance_inflation_matches_the_autoregressive_formula():
    dataset = bind(generate_series, 40_000, 0.7)(0)
    weights, series, _ = dataset.X[np.argsort(dataset.timestamps)].T
    expected = (1 + 0.7**2) / (1 - 0.7**2)
    assert estimate_variance_inflation(weights, series) == pytest.approx(expected, rel=0.1)


def test_the_effective_size_follows_the_correlation_within_groups():
    split = split_dataset(bind(generate_groups, [10] * 200, 1.0)(0), SplitConfig())
    test, rng = split.test, np.random.default_rng(0)

    def compute_size(correct):
        predicted = np.where(correct, test.y, 1 - test.y)
        return compute_inference(split, np.eye(2)[predicted], predicted).effective_size

    assert compute_size(test.groups % 2 == 0) == 60
    assert 400 < compute_size(rng.random(600) < 0.7) <= 600


def test_a_shift_in_class_balance_does_not_make_a_winner():
    split = split_dataset(make_gaussians(200, positive_fraction=0.7), SplitConfig())
    shifted_rows = np.flatnonzero(split.test.y == (np.arange(60) < 5))
    split = replace(split, test=split.test.take(shifted_rows))
    predicted = np.zeros(len(shifted_rows), dtype=int)
    assert split.majority_class and split.test.y.mean() < 0.25
    assert compute_inference(split, np.eye(2)[predicted], predicted).p_baseline == 1


def test_false_winners_are_rare():
    rates = np.array([measure_rates(generate, 12)[:2] for generate in NULL_CASES.values()])
    assert rates.mean(axis=0).max() <= 0.06
    assert rates.max() <= 3 / 12


@pytest.mark.parametrize("name", [name for name in SIGNAL_CASES if "walks" not in name])
def test_a_real_signal_is_found(name):
    assert measure_rates(SIGNAL_CASES[name], 10)[1] >= 0.7


def test_short_range_dependence_in_file_order_is_split_by_blocks():
    split = split_dataset(
        NULL_CASES["undated AR(1) 0.9, 2,000 rows, rare outcome"](0), SplitConfig()
    )
    assert (split.method, split.is_stratified) == (SplitMethod.BLOCKED, True)
    assert split.diagnostics[0] == diagnostics.SplitByBlock(50, 15)
    for train, test in list_row_pairs(split):
        assert set(train // 40).isdisjoint(test // 40)
    walks = NULL_CASES["undated random walks, 2,000 rows"](0)
    assert split_dataset(walks, SplitConfig()).method is SplitMethod.CHRONOLOGICAL


def test_drifting_class_balance_does_not_hide_the_fetal_health_signal(shared_data):
    state = create_state(read_table(shared_data / "tables" / "fetal_health.csv"))
    comparison = compare_models(prepare_dataset(state.table, state.selection).dataset, QUICK)
    assert comparison.split.method is SplitMethod.BLOCKED
    assert comparison.results["logistic"].accuracy > comparison.results["baseline"].accuracy + 0.05
    assert comparison.significance.beats_chance.significant_models == QUICK_MODELS
