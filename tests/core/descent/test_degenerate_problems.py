"""Degenerate problems give a result without warnings or NaN, or else a typed error."""

from dataclasses import replace

import numpy as np
import pytest

from descentlab.app.messages.descent_status import describe_status
from descentlab.app.messages.formatter import format_message
from descentlab.core.dataset import Task
from descentlab.core.descent import errors
from descentlab.core.descent.analysis import rate_estimates
from descentlab.core.descent.analysis.planes import (
    compute_principal_basis,
    create_axis_basis,
    slice_objective,
)
from descentlab.core.descent.analysis.run_analysis import analyze_run
from descentlab.core.descent.analysis.snapshot import create_step_snapshot
from descentlab.core.descent.analysis.surface import iterate_surfaces
from descentlab.core.descent.losses import LOSSES, get_losses
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.replay import Replay
from descentlab.core.progress import Progress
from support.descent import make_config, make_noisy_problem, make_problem, make_run, run_training

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).normal(size=(12, 2))
Y = X[:, 0] + np.random.default_rng(1).normal(size=12) * 2 > 0
PROBLEMS = {
    "two rows": make_problem(X[:2], [True, False]),
    "one class": make_problem(X, np.ones(12)),
    "duplicates": make_problem(np.ones((12, 2)), Y),
    "constant": make_problem(X * (1, 0), Y),
    "constant, raw": make_problem(X * (1, 0) + 5, Y, standardize=False),
    "collinear": make_problem(X[:, [0, 0]] * (1, -3), Y),
    "1e-300": make_problem(X * 1e-300, Y),
    "1e-300, raw": make_problem(X * 1e-300, Y, standardize=False),
    "1e300": make_problem(X * 1e300, Y),
    "1e99, raw": make_problem(X * 1e99, Y, standardize=False),
    "more weights than rows": make_problem(X, Y, expansion="polynomial", degree=6, test_share=0.3),
}


@pytest.mark.parametrize("loss", get_losses(Task.BINARY))
@pytest.mark.parametrize("name", PROBLEMS)
def test_every_optimizer_handles_extreme_learning_rates(name, loss):
    problem = PROBLEMS[name]
    optima = {}
    for penalty in ("none", "l1", "l2"):
        risk = problem.create_objective(make_config(loss=loss, penalty=penalty))
        optima[penalty] = risk.find_global_minimum()
    for index, optimizer in enumerate(OPTIMIZERS):
        is_newton = OPTIMIZERS[optimizer].uses_hessian
        if is_newton and LOSSES[loss].kink is not None:
            continue
        for mode, rate in (
            ("batch", 1e-12),
            ("batch", 1e6),
            ("batch" if is_newton else "sgd", 1e6),
        ):
            penalty = list(optima)[(index + (mode == "sgd")) % 3]
            config = make_config(
                loss=loss, mode=mode, rate=rate, epochs=30, optimizer=optimizer, penalty=penalty
            )
            run, optimum = run_training(problem, config), optima[penalty]
            assert optimum.loss <= run.losses.min() + 1e-7
            analysis = analyze_run(run, Progress())
            assert np.isfinite(run.losses[-1]) or analysis.diagnosis.status == "diverged"
            message = describe_status(analysis)
            assert "nan" not in message and "–" not in message
            assert create_step_snapshot(Replay(run), run.step_count).loss == run.losses[-1]
            assert np.isfinite(compute_principal_basis(run.path)[0]).all()
        rate = rate_estimates.estimate_learning_rate(run.objective, config)
        assert np.isfinite(run_training(problem, replace(config, learning_rate=rate)).losses).all()
    plane = slice_objective(
        run.objective, create_axis_basis(problem.expansion.term_count, 1, 2), run.weights
    )
    *_previews, surface = iterate_surfaces(plane, (-5, 5, -5, 5), Progress())
    assert not np.isnan(surface.losses).any()


@pytest.mark.parametrize("bias", [0.0, 1e90, 1e200, np.nan])
@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_large_surface_has_no_nan_at_an_overflowed_bias(loss, bias):
    problem = make_problem(np.tile(X, (25, 1)), np.tile(Y, 25))
    risk = problem.create_objective(make_config(loss=loss, penalty="l2"))
    plane = slice_objective(risk, create_axis_basis(3, 1, 2), np.array([bias, 0, 0]))
    for surface in iterate_surfaces(plane, (-5, 5, -5, 5), Progress()):
        assert not np.isnan(surface.losses).any()


@pytest.mark.parametrize("name", ["1e-300", "1e300"])
def test_standardization_is_scale_invariant(name):
    assert make_run(PROBLEMS[name]).weights == pytest.approx(make_run(make_problem(X, Y)).weights)


@pytest.mark.parametrize(
    ("action", "error_type", "expected_text"),
    [
        (
            lambda: make_problem(X * 1e300, Y, standardize=False),
            errors.ValuesTooLargeError,
            "Standardize",
        ),
        (
            lambda: make_problem(X[:2], Y[:2], test_share=0.5),
            errors.TooFewTrainingRowsError,
            "has 1",
        ),
        (lambda: make_noisy_problem(3, 2000), errors.TooManyParametersError, "2001 weights"),
        (
            lambda: make_run(make_noisy_problem(3, 300), optimizer="newton"),
            errors.TooManyParametersError,
            "Newton",
        ),
    ],
)
def test_exceeded_limit_raises_an_error_with_the_cause(action, error_type, expected_text):
    with pytest.raises(error_type) as error_info:
        action()
    assert expected_text in format_message(error_info.value)
