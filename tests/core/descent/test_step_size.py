"""Rate changes, the line search and the proximal step, against independent implementations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import Lasso, LogisticRegression

from descentlab.core.descent import errors
from descentlab.core.descent.analysis.rate_search import select_initial_learning_rate
from descentlab.core.descent.analysis.run_analysis import analyze_run
from descentlab.core.descent.analysis.snapshot import create_step_snapshot
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.training.replay import Replay
from descentlab.core.descent.training.run import compute_final_losses, run_optimization
from descentlab.core.errors import OutOfRangeError
from descentlab.core.progress import Progress
from support.descent import (
    load_backend,
    make_config,
    make_iris_problem,
    make_noisy_problem,
    make_run,
    run_training,
)

ROSENBROCK = AnalyticFunction(2, optimize.rosen, optimize.rosen_der, optimize.rosen_hess)
LASSO = {"penalty": "l1", "proximal": True}


@pytest.mark.parametrize(("mode", "batch_size"), [("batch", 100), ("minibatch", 30), ("sgd", 1)])
@pytest.mark.parametrize("schedule", ["constant", "inverse"])
def test_rate_changes_take_effect_at_their_steps(mode, batch_size, schedule):
    changes = {1: 0.002, 3: 0.004, 4: 0.0005, 6: 0.003, 101: 0.01, 257: 0.0001, 10**9: 5.0}
    settings = {"mode": mode, "batch_size": batch_size, "schedule": schedule, "epochs": 8}
    run = make_run(rate_changes=tuple(changes.items()), **settings)
    inputs, targets = run.objective.data.design_matrix, run.objective.data.targets
    rng, path, rates, base_rate = np.random.default_rng(0), [np.zeros(3)], [], None
    for epoch in range(8):
        for rows in np.split(rng.permutation(100), range(batch_size, 100, batch_size)):
            base_rate = changes.get(len(path), base_rate)
            rates.append(base_rate / (1 + epoch / 10) if schedule == "inverse" else base_rate)
            gradient = (inputs[rows] @ path[-1] - targets[rows]) @ inputs[rows]
            path.append(path[-1] - rates[-1] * gradient)
    np.testing.assert_allclose(run.path, path, atol=1e-13)
    assert run.get_learning_rates(np.arange(1, len(path))) == pytest.approx(rates)
    replay = Replay(run)
    for step in (step for step in (3, 5, 256, 257) if step < len(path)):
        trace = create_step_snapshot(replay, step).trace
        assert trace.learning_rate == pytest.approx(rates[step - 1])
        assert trace.after.parameters.tolist() == run.path[step].tolist()


def test_rate_change_keeps_the_earlier_steps_and_the_optimizer_state():
    settings = {"mode": "sgd", "optimizer": "adam", "epochs": 3, "rate": 0.01}
    expected = make_run(**settings).path
    assert (make_run(rate_changes=((150, 0.01),), **settings).path == expected).all()
    changed = make_run(rate_changes=((150, 0.03),), **settings).path
    assert (changed[:150] == expected[:150]).all()
    assert changed[150] - changed[149] == pytest.approx(3 * (expected[150] - expected[149]))


def test_sweep_varies_only_the_rate_before_the_first_change():
    config = make_config(rate_changes=((20, 0.004),), epochs=22)
    objective, rates = make_iris_problem().create_objective(config), np.array([1e-4, 1e-3])
    losses = compute_final_losses(objective, config, rates, load_backend(), Progress())
    runs = [run_training(make_iris_problem(), replace(config, learning_rate=x)) for x in rates]
    assert losses == pytest.approx([run.losses[-1] for run in runs])


def test_stable_rate_is_found_when_a_change_diverges():
    analysis = analyze_run(make_run(rate_changes=((10, 0.05),)), Progress())
    assert analysis.diagnosis.status == "diverged"
    assert analysis.stable_learning_rate < analysis.stable_rate_limit


@pytest.mark.parametrize("changes", [((0, 0.1),), ((5, 0.1), (5, 0.2)), ((7, 0.1), (5, 0.2))])
def test_rate_changes_must_have_increasing_steps(changes):
    with pytest.raises(errors.UnorderedRateChangesError):
        make_config(rate_changes=changes)


@pytest.mark.parametrize("rate", [0.0, -1.0, np.nan])
def test_changed_rate_must_be_positive(rate):
    with pytest.raises(OutOfRangeError):
        make_config(rate_changes=((5, rate),))


@pytest.mark.parametrize("optimizer", ["plain", "newton"])
def test_line_search_equals_the_textbook_algorithm_on_rosenbrock(optimizer):
    settings = {"backtracking_factor": 0.7, "sufficient_decrease": 0.2, "start": (-1.2, 1.0)}
    config = make_config(line_search=True, optimizer=optimizer, rate=1.0, epochs=15, **settings)
    run, point = run_optimization(ROSENBROCK, config, INTERPRETED_BACKEND), np.array([-1.2, 1.0])
    for step in range(1, 16):
        gradient, rate = optimize.rosen_der(point), 1.0
        hessian = optimize.rosen_hess(point) if optimizer == "newton" else np.eye(2)
        direction, loss = np.linalg.solve(hessian, gradient), optimize.rosen(point)
        while optimize.rosen(point - rate * direction) > loss - 0.2 * rate * gradient @ direction:
            rate *= 0.7
        point = point - rate * direction
        assert run.path[step] == pytest.approx(point)
        trace = create_step_snapshot(Replay(run), step).trace
        assert trace.learning_rate == trace.trials[-1].rate == pytest.approx(rate)
        assert [each.is_accepted for each in trace.trials].count(True) == 1


@pytest.mark.parametrize("optimizer", ["plain", "newton", "adagrad", "rmsprop"])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_line_search_descends_to_the_optimum_from_an_unstable_rate(optimizer, loss):
    run = make_run(line_search=True, optimizer=optimizer, loss=loss, rate=10.0, epochs=300)
    assert (np.diff(run.losses) < 1e-12).all()
    assert run.weights == pytest.approx(run.objective.find_global_minimum().point, abs=1e-6)


def test_line_search_converges_below_the_rounding_error_of_the_loss():
    run = make_run(line_search=True, rate=1.0, epochs=200)
    assert run.weights == pytest.approx([0, -0.23668772937038676, 0.962142471313353], abs=1e-13)


def test_line_search_takes_no_step_where_none_descends():
    run = make_run(line_search=True, loss="perceptron", rate=1.0, epochs=2)
    assert not run.path.any()
    assert run.searched_rates.tolist() == [0, 0]


def test_automatic_rate_lets_the_line_search_backtrack():
    config = make_config(line_search=True)
    objective = make_iris_problem().create_objective(config)
    assert select_initial_learning_rate(objective, config, load_backend(), Progress()) == 1


@pytest.mark.parametrize("settings", [{"mode": "sgd"}, {"optimizer": "momentum"}])
def test_line_search_has_no_effect_without_a_descent_direction(settings):
    settings = {"epochs": 2, **settings}
    assert (make_run(line_search=True, **settings).path == make_run(**settings).path).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"rate": 0.005},
        {"rate": 1.0, "line_search": True},
        {"rate": 0.002, "optimizer": "momentum"},
        {"rate": 0.002, "optimizer": "nesterov"},
        {"rate": 0.3, "optimizer": "adagrad"},
        {"rate": 0.1, "optimizer": "adam", "schedule": "cosine"},
        {"rate": 0.01, "optimizer": "rmsprop", "schedule": "cosine"},
    ],
)
def test_proximal_step_reaches_the_lasso_with_exact_zeros(settings):
    problem, start = make_noisy_problem(80, 8), tuple(np.linspace(-1, 1, 9))
    run = make_run(problem, strength=9.0, epochs=500, start=start, **LASSO, **settings)
    lasso = Lasso(alpha=9 / 80, tol=1e-14).fit(problem.inputs, problem.train.targets)
    assert 0 < np.count_nonzero(lasso.coef_) < 8
    assert ((run.weights[1:] == 0) == (lasso.coef_ == 0)).all()
    tolerance = 1e-3 if "schedule" in settings else 1e-9
    assert run.weights == pytest.approx([lasso.intercept_, *lasso.coef_], abs=tolerance)


def test_proximal_step_reaches_the_sparse_logistic_regression():
    problem = make_noisy_problem(80, 8)
    run = make_run(problem, loss="logistic", strength=5.0, rate=0.03, epochs=1000, **LASSO)
    model = LogisticRegression(alpha=5.0, l1_ratio=1, solver="saga", tol=1e-10, max_iter=10**5)
    expected = model.fit(problem.inputs, problem.train.targets).coef_[0]
    assert ((run.weights[1:] == 0) == (expected == 0)).all()
    assert run.weights[1:] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("reduction", ["sum", "mean"])
@pytest.mark.parametrize("batch_size", [1, 30])
def test_plain_proximal_step_is_soft_thresholding(reduction, batch_size):
    strength = 20.0 if reduction == "sum" else 0.2
    settings = {"mode": "minibatch", "batch_size": batch_size, "reduction": reduction}
    run = make_run(strength=strength, rate=0.01, epochs=1, **settings, **LASSO)
    inputs, targets = run.objective.data.design_matrix, run.objective.data.targets
    order, weights = np.random.default_rng(0).permutation(100), np.zeros(3)
    for step, rows in enumerate(np.split(order, range(batch_size, 100, batch_size)), 1):
        rate = 0.01 if reduction == "sum" else 0.01 / len(rows)
        weights = weights - rate * (inputs[rows] @ weights - targets[rows]) @ inputs[rows]
        threshold = 0.01 * strength * (len(rows) / 100 if reduction == "sum" else 1)
        weights[1:] = np.sign(weights[1:]) * np.maximum(np.abs(weights[1:]) - threshold, 0)
        assert run.path[step] == pytest.approx(weights, abs=1e-14)


@pytest.mark.parametrize(
    "settings",
    [
        {"line_search": True, "rate": 1.0, "loss": "logistic"},
        {"line_search": True, "rate": 1.0, "rate_changes": ((4, 0.001),), **LASSO},
        {"optimizer": "adam", "mode": "minibatch", "rate_changes": ((14, 0.1),), **LASSO},
    ],
)
def test_compiled_interpreted_and_generic_kernels_agree(settings):
    config = make_config(epochs=6, strength=30.0, start=(0.0, 0.02, 0.0), **settings)
    run = run_training(make_iris_problem(), config)
    assert (run_optimization(run.objective, config, INTERPRETED_BACKEND).path == run.path).all()
    risk = run.objective
    generic = EmpiricalRisk(risk.model, risk.loss, risk.penalty, risk.data)
    np.testing.assert_allclose(
        run_optimization(generic, config, INTERPRETED_BACKEND).path, run.path, atol=1e-12
    )
    for step in range(1, run.step_count + 1):
        trace = create_step_snapshot(Replay(run), step).trace
        assert trace.before.parameters - trace.update == pytest.approx(run.path[step], abs=1e-14)
