"""Tuned learning rates, against gradient descent in closed form and against full runs."""

import numpy as np
import pytest

from descentlab.core.descent.analysis.convergence import diagnose_run
from descentlab.core.descent.analysis.rate_tuning import LearningRateTuner
from descentlab.core.progress import Progress
from support.descent import (
    load_backend,
    make_config,
    make_iris_problem,
    make_noisy_problem,
    make_problem,
    run_training,
)


def tune_rate(problem, **settings):
    config = make_config(**settings)
    tuner = LearningRateTuner(problem.create_objective(config), load_backend(), Progress())
    return tuner.tune_rate(config)


def diagnose_tuned_run(problem, **settings):
    run = run_training(problem, make_config(rate=tune_rate(problem, **settings), **settings))
    return diagnose_run(run, run.objective.find_global_minimum())


@pytest.mark.parametrize("standardize", [True, False])
def test_tuned_rate_is_the_best_of_the_grid_in_closed_form(standardize):
    problem = make_iris_problem(standardize=standardize)
    X, y = problem.train.design_matrix, problem.train.targets
    optimum = np.linalg.lstsq(X, y)[0]
    minimum = np.sum((X @ optimum - y) ** 2) / 2
    curvatures, axes = np.linalg.eigh(X.T @ X)

    def score_rate(rate):
        errors = (axes.T @ optimum) * (1 - rate * curvatures) ** np.arange(51)[:, None]
        gaps = errors**2 @ curvatures / 2
        return np.sum(gaps > minimum / 100), gaps[-1]

    rates = [float(f"{mantissa}e{power}") for power in range(-8, -1) for mantissa in (1, 2, 5)]
    assert tune_rate(problem) == min(rates, key=score_rate)


@pytest.mark.parametrize("optimizer", ["plain", "nesterov", "adagrad"])
@pytest.mark.parametrize(
    "settings",
    [
        {"penalty": "l2", "strength": 50_000.0},
        {"reduction": "mean"},
        {"mode": "minibatch", "batch_size": 500},
    ],
)
def test_rate_tuned_on_a_subset_converges_quickly_on_all_rows(optimizer, settings):
    diagnosis = diagnose_tuned_run(make_noisy_problem(40_000), optimizer=optimizer, **settings)
    assert diagnosis.status == "converged" and diagnosis.convergence_epoch <= 15


def test_outlier_that_the_subset_misses_does_not_make_the_run_diverge():
    values = np.random.default_rng(1).normal(size=(60_000, 2))
    is_positive = values.sum(axis=1) > 0
    values[7, 0] = 3_000
    problem = make_problem(values, is_positive, standardize=False)
    X = problem.train.design_matrix
    assert tune_rate(problem) < 2 / np.linalg.eigvalsh(X.T @ X)[-1]
