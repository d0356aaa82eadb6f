from dataclasses import replace

import numpy as np
import pytest

from descentlab.app.messages.descent_status import describe_status
from descentlab.core.descent.analysis import rate_search
from descentlab.core.descent.analysis.run_analysis import analyze_run
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from support.descent import (
    load_backend,
    make_iris_problem,
    make_noisy_problem,
    make_run,
    run_training,
)
from support.status_oracle import compute_loss_history, get_allowed_statuses, sample_case


def analyze_settings(problem=None, **settings):
    return analyze_run(make_run(problem, **settings), Progress())


def check_status(seed):
    """Return the status, the allowed statuses and whether the oracle reproduced the losses."""
    problem, config = sample_case(seed)
    analysis = analyze_run(run_training(problem, config), Progress())
    losses, history = analysis.run.losses, compute_loss_history(problem.train, config)
    assert losses[0] == pytest.approx(history[0])
    is_reproduced = len(losses) == len(history) and np.allclose(losses, history, rtol=1e-4)
    # A chaotic run amplifies rounding, so the status rules are applied to the run's own losses.
    allowed_statuses = get_allowed_statuses(
        problem.train, config, history if is_reproduced else losses
    )
    assert analysis.diagnosis.status in allowed_statuses, (seed, config)
    if analysis.diagnosis.status == "diverged":
        assert analysis.stable_learning_rate < config.learning_rate, seed
        stable_config = replace(config, learning_rate=analysis.stable_learning_rate)
        history = compute_loss_history(problem.train, stable_config)
        assert "diverged" not in get_allowed_statuses(problem.train, stable_config, history), seed
    return analysis.diagnosis.status, allowed_statuses, is_reproduced


def test_random_statuses_match_the_oracle():
    statuses, allowed_statuses, is_reproduced = zip(*map(check_status, range(120)), strict=True)
    assert len(set(statuses)) == 5
    assert np.mean(is_reproduced) > 0.85
    assert np.mean([len(options) == 1 for options in allowed_statuses]) > 0.6


@pytest.mark.parametrize(
    ("preprocessing", "settings", "expected_cause"),
    [
        (
            {"expansion": "polynomial", "degree": 4},
            {"loss": "logistic", "optimizer": "newton", "rate": 1},
            "almost no curvature",
        ),
        (
            {},
            {"loss": "logistic", "optimizer": "newton", "rate": 1, "start": (0, 0, -2)},
            "almost no curvature",
        ),
        ({}, {"optimizer": "newton", "rate": 2.5}, "each step overshoots"),
        ({}, {"mode": "sgd", "rate": 0.6}, "on the rows that it uses"),
        ({}, {"optimizer": "nesterov", "rate": 0.01}, "momentum"),
        ({}, {"optimizer": "adam", "rate": 1000}, "do not shrink with the gradient"),
        ({}, {"loss": "hinge", "penalty": "l2", "rate": 3}, "L2 penalty"),
        ({}, {"loss": "perceptron", "penalty": "l2", "rate": 3}, "L2 penalty"),
    ],
)
def test_diverged_run_has_a_cause_and_a_stable_rate(preprocessing, settings, expected_cause):
    problem = make_iris_problem(**preprocessing)
    analysis = analyze_settings(problem, **settings)
    assert analysis.diagnosis.status == "diverged"
    assert expected_cause in describe_status(analysis)
    stable_analysis = analyze_settings(
        problem, **settings | {"rate": analysis.stable_learning_rate}
    )
    assert stable_analysis.diagnosis.status != "diverged"


def test_jitter_around_an_optimal_start_is_not_divergence():
    start = tuple(analyze_settings().optimum.point)
    for seed in range(60):
        analysis = analyze_settings(mode="sgd", rate=0.05, start=start, seed=seed, epochs=8)
        assert analysis.diagnosis.status != "diverged"


@pytest.mark.parametrize("optimizer", ["plain", "momentum", "adam"])
@pytest.mark.parametrize("mode", ["batch", "minibatch", "sgd"])
def test_perceptron_gets_no_rate_advice_and_does_not_diverge(mode, optimizer):
    for epochs in (1, 2, 3, 5, 10, 50):
        settings = {"loss": "perceptron", "mode": mode, "optimizer": optimizer, "epochs": epochs}
        analysis = analyze_settings(**settings, rate=1)
        assert "rate " not in describe_status(analysis).replace("separate", "").replace(",", " ")
        assert analysis.diagnosis.status != "diverged"
        assert (
            analyze_settings(**settings, rate=1, start=(0, 0, 1e-3)).diagnosis.status != "diverged"
        )


def test_convergence_epoch_is_the_last_entry_into_the_tolerance():
    analysis = analyze_settings(optimizer="momentum", rate=0.001, epochs=100)
    is_close = analysis.run.losses <= 1.01 * analysis.optimum.loss
    epoch = analysis.diagnosis.convergence_epoch
    assert is_close.argmax() < epoch - 1
    assert is_close[epoch:].all() and not is_close[epoch - 1]
    truncated = analyze_settings(optimizer="momentum", rate=0.001, epochs=epoch - 1)
    assert truncated.diagnosis.convergence_epoch is None


def test_automatic_rate_does_not_increase_the_loss():
    for seed in range(150):
        problem, config = sample_case(seed, max_feature_exponent=5)
        rate = rate_search.select_initial_learning_rate(
            problem.create_objective(config), config, load_backend(), Progress()
        )
        losses = run_training(problem, replace(config, learning_rate=rate)).losses
        assert np.isfinite(losses).all()
        if config.loss != "perceptron":
            assert losses[-1] <= 1.0001 * losses[0], seed


def test_automatic_rate_trials_are_bounded_on_a_large_table(monkeypatch):
    trial_epochs = []

    def record_trial(objective, config, *arguments):
        trial_epochs.append(config.epochs)
        return run_optimization(objective, config, *arguments)

    monkeypatch.setattr(rate_search, "run_optimization", record_trial)
    config = TrainingConfig(optimizer="adam", epochs=1_000_000)
    risk = make_noisy_problem(200_000, 10).create_objective(config)
    rate_search.select_initial_learning_rate(risk, config, load_backend(), Progress())
    assert 1 < sum(trial_epochs) < 50
