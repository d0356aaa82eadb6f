from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.svm import _libsvm

from descentlab.core.evaluation import svm_search
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.results import GridSearchResult
from descentlab.core.evaluation.search import run_grid_search
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import CancelledError, Progress
from support.comparisons import SMALL_GRID, make_dataset, make_gaussians, make_grid_search

GRID = SearchGrid(LogRange(10, 1e4, 7), LogRange(1e-4, 10, 6), fold_count=3)


def create_low_cardinality_dataset():
    rng = np.random.default_rng(1)
    values = rng.integers(3, size=(100, 3))
    return make_dataset(values, values[:, 0] + rng.normal(size=100) > 1)


def iris():
    values, species = load_iris(return_X_y=True)
    return make_dataset(values[50:, [1, 3]], species[50:] == 2)


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        (make_gaussians(), {}),
        (make_gaussians(positive_fraction=0.8, distance=0), {"balance_classes": True}),
        (make_gaussians(seed=2), {"standardize": False}),
        (create_low_cardinality_dataset(), {}),
        (iris(), {}),
    ],
)
def test_scores_and_choice_are_grid_search_cvs(dataset, options):
    train = split_dataset(dataset, SplitConfig()).train
    config = EvaluationConfig(grid=GRID, **options)
    actual_result = run_grid_search(ESTIMATORS["svm"], train, config, Progress())
    scoring = "balanced_accuracy" if config.balance_classes else "accuracy"
    peer_options = {"standardize": config.standardize, "balanced": config.balance_classes}
    peer = make_grid_search(GRID, **peer_options, scoring=scoring).fit(train.X, train.y)
    np.testing.assert_array_equal(actual_result.scores.ravel(), peer.cv_results_["mean_test_score"])
    chosen = {
        "svc__C": actual_result.c_values[actual_result.best_index[0]],
        "svc__gamma": actual_result.gamma_values[actual_result.best_index[1]],
    }
    assert chosen == peer.best_params_


@pytest.mark.parametrize("limit", ["_MAX_PATH_ROW_COUNT", "FULL_SEARCH_ROWS"])
def test_search_above_a_memory_limit_has_the_same_scores(monkeypatch, limit):
    train = split_dataset(make_gaussians(60, positive_fraction=0.7), SplitConfig()).train
    config = EvaluationConfig(grid=SMALL_GRID, balance_classes=True)
    expected = run_grid_search(ESTIMATORS["svm"], train, config, Progress())
    monkeypatch.setattr(svm_search, limit, 10)
    actual = run_grid_search(ESTIMATORS["svm"], train, config, Progress())
    np.testing.assert_array_equal(actual.fold_scores, expected.fold_scores)


def test_path_solver_avoids_most_libsvm_fits(monkeypatch):
    fits, fit = [], _libsvm.fit
    monkeypatch.setattr(
        _libsvm, "fit", lambda *args, **kwargs: fits.append(1) or fit(*args, **kwargs)
    )
    run_grid_search(
        ESTIMATORS["svm"],
        split_dataset(make_gaussians(223, 8), SplitConfig()).train,
        EvaluationConfig(grid=SearchGrid(fold_count=3)),
        Progress(),
    )
    assert 25 * 3 <= len(fits) < 25 * 25 * 3 / 5


def test_search_reports_partial_results_and_can_be_cancelled():
    train, known = split_dataset(make_gaussians(), SplitConfig()).train, []

    def record_progress(_fraction, partial):
        if partial is not None:
            known.append(int(np.isfinite(partial.scores).sum()))
            progress.is_cancelled = len(known) == 3

    progress = Progress(record_progress)
    with pytest.raises(CancelledError):
        run_grid_search(ESTIMATORS["svm"], train, EvaluationConfig(grid=GRID), progress)
    assert known == [0, 7, 14]


def test_folds_shrink_to_the_rarer_class():
    dataset = make_dataset(make_gaussians(40).X, np.arange(40) < 6)
    train = split_dataset(dataset, SplitConfig()).train
    actual_result = run_grid_search(
        ESTIMATORS["svm"],
        train,
        EvaluationConfig(grid=replace(SMALL_GRID, fold_count=10)),
        Progress(),
    )
    assert actual_result.fold_count == train.y.sum() == 4


def test_large_table_gets_coarse_search_unless_exhaustive():
    train = split_dataset(make_gaussians(1500, distance=6), SplitConfig()).train
    grid = SearchGrid(LogRange(1, 10, 9), LogRange(0.01, 0.01, 1), fold_count=6)
    actual_result = run_grid_search(
        ESTIMATORS["svm"], train, EvaluationConfig(grid=grid), Progress()
    )
    assert (
        actual_result.is_subsampled,
        actual_result.scores.shape,
        actual_result.fold_count,
        len(actual_result.row_indices),
    ) == (
        True,
        (7, 1),
        5,
        1000,
    )
    assert set(actual_result.row_indices) <= set(train.indices)
    full = run_grid_search(
        ESTIMATORS["svm"],
        train,
        EvaluationConfig(grid=replace(grid, is_exhaustive=True)),
        Progress(),
    )
    assert (full.is_subsampled, full.scores.shape, full.fold_count) == (False, (9, 1), 6)


@pytest.mark.parametrize(
    ("shape", "best", "on_edge"),
    [
        ((3, 3), (1, 1), False),
        ((3, 3), (2, 1), True),
        ((3, 3), (1, 0), True),
        ((1, 3), (0, 1), False),
    ],
)
def test_best_cell_on_grid_edge_is_detected(shape, best, on_edge):
    scores = np.zeros(shape)
    scores[best] = 1
    candidates = {"C": np.ones(shape[0]), "gamma": np.ones(shape[1])}
    actual_result = GridSearchResult(candidates, scores, "accuracy", 0.5, (), 3, np.arange(9), 9)
    assert (actual_result.best_index, actual_result.is_on_edge) == (best, on_edge)
