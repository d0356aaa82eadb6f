from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from descentlab.app.messages.descent_status import describe_status
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis import rate_estimates
from descentlab.core.descent.analysis.convergence import diagnose_run, is_oscillating
from descentlab.core.descent.analysis.rate_search import (
    find_stable_learning_rate,
    sweep_learning_rates,
)
from descentlab.core.descent.analysis.run_analysis import analyze_run
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.progress import CancelledError, Progress
from support.descent import (
    load_backend,
    make_iris_problem,
    make_noisy_problem,
    make_problem,
    make_run,
    run_training,
)


def get_status_and_message(run):
    analysis = analyze_run(run, Progress())
    return analysis.diagnosis.status, describe_status(analysis)


@pytest.mark.parametrize(
    ("settings", "expected_status", "expected_text"),
    [
        ({}, "descending", "Still descending: 0.18 above"),
        ({"epochs": 56}, "descending", "Almost converged: within 1%"),
        ({"rate": 1e-12, "epochs": 1}, "descending", "Still descending: 36 above"),
        ({"rate": 1e-9, "tolerance": 0.01}, "descending", "tolerance stopped it after epoch 1"),
        ({"rate": 0.1, "optimizer": "adam", "epochs": 30}, "descending", "above the best"),
        ({"rate": 0.0128, "epochs": 20}, "descending", "unstable"),
        ({"rate": 0.1, "loss": "perceptron", "mode": "sgd"}, "oscillating", "zero weights"),
        ({"rate": 0.005, "epochs": 500}, "converged", "best possible loss, 13.81."),
        ({"rate": 0.005, "epochs": 500, "mode": "sgd"}, "converged", "jitters"),
        ({"rate": 0.3, "epochs": 500, "mode": "sgd"}, "oscillating", "some of the rows"),
        ({"rate": 0.3, "epochs": 200, "loss": "hinge"}, "oscillating", "corner"),
        ({"rate": 1.0, "epochs": 200, "loss": "logistic"}, "oscillating", "valley"),
        (
            {"rate": 0.013},
            "diverged",
            "to 726.1. Learning rates above 2/λmax = 0.01277 are unstable. A learning rate",
        ),
        ({"rate": 0.02, "epochs": 500}, "diverged", "overflowed in epoch 4"),
        ({"rate": 0.01, "optimizer": "nesterov"}, "diverged", "A learning rate of 0.001 works."),
        ({"rate": 1.0, "mode": "sgd"}, "diverged", "overshoots"),
    ],
)
def test_statuses_on_iris(settings, expected_status, expected_text):
    status, message = get_status_and_message(make_run(**settings))
    assert status == expected_status
    assert expected_text in message


def test_statuses_on_separable_data():
    problem = make_iris_problem((0, 1))
    status, message = get_status_and_message(make_run(problem, loss="logistic"))
    assert status == "no_optimum"
    assert "can be separated" in message
    for loss in ("hinge", "perceptron"):
        status, message = get_status_and_message(make_run(problem, loss=loss, rate=0.1, mode="sgd"))
        assert status == "converged"
        assert "not unique" in message


def test_slow_sgd_progress_is_descending_despite_jitter():
    common, difference = np.random.default_rng(0).normal(size=(2, 200))
    problem = make_problem(np.column_stack([common, common + difference / 30]), difference > 0)
    run, low_rate_run = (
        make_run(problem, mode="sgd", rate=rate, epochs=100) for rate in (0.02, 0.005)
    )
    assert is_oscillating(run.losses) and run.losses[-1] < low_rate_run.losses[-1]
    assert get_status_and_message(run)[0] == "descending"


def test_convergence_epoch_is_the_first_within_one_percent():
    run = make_run(epochs=100)
    epoch = diagnose_run(run, run.objective.find_global_minimum()).convergence_epoch
    assert run.losses[epoch] <= 1.0101 * 13.807017685761714 < run.losses[epoch - 1]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("optimizer", "mode"), list(product(OPTIMIZERS, TrainingConfig.get_specs()["mode"].choices))
)
def test_estimated_and_stable_rates_do_not_diverge(optimizer, mode, standardize):
    problem = make_iris_problem(standardize=standardize)
    mode = "batch" if optimizer == "newton" else mode
    for loss, reduction in product(["squared", "logistic"], ["sum", "mean"]):
        config = TrainingConfig(
            loss=loss, mode=mode, learning_rate=1e6, optimizer=optimizer, reduction=reduction
        )
        stable_rate = find_stable_learning_rate(run_training(problem, config), Progress())
        risk = problem.create_objective(config)
        for rate in (stable_rate, rate_estimates.estimate_learning_rate(risk, config)):
            run = run_training(problem, replace(config, learning_rate=rate))
            assert run.losses[-1] < run.losses[0]
            assert get_status_and_message(run)[0] != "diverged"


def run_sweep(problem, config, progress=None):
    risk = problem.create_objective(config)
    return sweep_learning_rates(risk, config, load_backend(), progress or Progress())


@pytest.mark.parametrize("loss", get_losses(Task.BINARY))
@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"mode": "sgd", "schedule": "cosine", "epochs": 5},
        {"tolerance": 0.1},
        {"optimizer": "adam", "mode": "minibatch", "initial_weights": (1.0, 0.5, -1.0)},
    ],
)
def test_sweep_matches_individual_runs(loss, overrides):
    problem, config = make_iris_problem(), TrainingConfig(loss=loss, **overrides)
    sweep = run_sweep(problem, config)
    assert len(sweep.learning_rates) > 100
    assert sweep.epoch_count == config.epochs
    for rate, final_loss in zip(sweep.learning_rates[::8], sweep.final_losses[::8], strict=True):
        losses = run_training(problem, replace(config, learning_rate=rate)).losses
        assert (sweep.initial_loss, final_loss) == pytest.approx((losses[0], losses[-1]))


def test_sweep_finds_the_stability_limit_with_limited_epochs():
    sweep = run_sweep(make_iris_problem(), TrainingConfig(epochs=1_000_000))
    assert 100 < sweep.epoch_count < 10_000
    assert np.array_equal(sweep.final_losses < sweep.initial_loss, sweep.learning_rates < 0.01277)


def test_expensive_sweep_is_skipped():
    assert run_sweep(make_noisy_problem(2000, 60), TrainingConfig(optimizer="newton")) is None


def test_sweep_can_be_cancelled():
    progress = Progress()
    progress.is_cancelled = True
    with pytest.raises(CancelledError):
        run_sweep(make_iris_problem(), TrainingConfig(epochs=1_000_000), progress)
