"""The status of a run without a known global minimum, and Newton's method at a saddle."""

import numpy as np
import pytest
from scipy import optimize

from descentlab.core.descent.analysis.divergence import DivergenceCause, identify_divergence_cause
from descentlab.core.descent.analysis.run_analysis import analyze_run
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.kernels.update import solve_in_place
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from descentlab.data.datasets.functions import load_function
from support.descent import compute_finite_differences, make_config

pytestmark = pytest.mark.filterwarnings("error")


def analyze(function, **settings):
    run = run_optimization(function, make_config(**settings), INTERPRETED_BACKEND)
    return analyze_run(run, Progress())


def remove_hessian(function):
    return AnalyticFunction(function.dimension, function.function, function.gradient)


@pytest.mark.parametrize("has_hessian", [True, False])
@pytest.mark.parametrize(
    ("text", "start", "rate", "epochs", "expected"),
    [
        ("x^2", (5,), 0.1, 60, "local_minimum"),
        ("x^2", (5,), 0.1, 10, "descending"),
        ("x^2", (5,), 1e-9, 50, "descending"),
        ("x^2", (5,), 1.0, 50, "oscillating"),
        ("x^2", (1,), 1.001, 50, "diverged"),
        ("x^2 - 100", (5,), 1.1, 50, "diverged"),
        ("x^2 + 1e6", (5,), 0.01, 50, "descending"),
        ("(x - 1000)^2 - 7", (0,), 0.3, 50, "local_minimum"),
        ("1e-9x^2", (5,), 1e8, 60, "local_minimum"),
        ("1e-9x^2", (5,), 0.1, 60, "descending"),
        ("x^4", (0,), 0.1, 5, "local_minimum"),
        ("x^4", (1,), 0.1, 300, "descending"),
        ("|x|", (0,), 0.1, 5, "local_minimum"),
        ("|x|", (1.03,), 0.1, 100, "oscillating"),
        ("x", (0,), 0.1, 50, "descending"),
        ("-e^x", (2,), 1e-6, 50, "descending"),
        ("x^3", (0,), 0.1, 5, "saddle"),
        ("cos x", (0,), 0.1, 5, "saddle"),
        ("tanh x", (10,), 0.1, 50, "plateau"),
        ("tanh x", (30,), 0.1, 50, "plateau"),
        ("e^-x", (0,), 5, 200, "plateau"),
        ("-exp(-(x - 100)^2)", (104,), 0.1, 50, "plateau"),
        ("f(x, y) = 3", (1, 1), 0.1, 5, "plateau"),
        ("plateau", (4, 4), 0.1, 50, "plateau"),
        ("plateau", (1, 1), 0.2, 100, "local_minimum"),
        ("saddle", (2, 0), 0.1, 60, "saddle"),
        ("saddle", (2, 0.1), 0.1, 60, "descending"),
        ("x y", (1, 1), 0.2, 60, "saddle"),
        ("x^3 - 3x y^2", (0, 0), 0.1, 5, "saddle"),
        ("x^2 - y^4", (1, 0), 0.3, 60, "saddle"),
        ("-x^2 y^2", (0, 0), 0.1, 5, "saddle"),
        ("x^2 + y^4", (1, 0), 0.3, 60, "local_minimum"),
        ("f(x, y) = x^2", (1, 1), 0.3, 60, "local_minimum"),
        ("(x e^y - 2y e^-x)^2", (1, 1), 0.1, 30, "local_minimum"),
        ("rosenbrock", (-1.2, 1), 0.001, 500, "descending"),
        ("rosenbrock", (-12, 100), 1e-5, 500, "descending"),
        ("rastrigin", (2.2, 1.1), 0.001, 100, "local_minimum"),
        ("rastrigin", (2.2, 1.1), 0.02, 200, "oscillating"),
    ],
)
def test_status_of_known_cases(text, start, rate, epochs, expected, has_hessian):
    function = load_function(text) if has_hessian else remove_hessian(load_function(text))
    analysis = analyze(function, start=start, rate=rate, epochs=epochs)
    assert (analysis.diagnosis.status, analysis.optimum) == (expected, None)


def himmelblau(point):
    x, y = point
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def egg_crate(point):
    x, y = point
    return np.sin(2 * x) * np.cos(3 * y) + x * y / 10 - 4


@pytest.mark.parametrize(
    ("text", "oracle", "rate"),
    [("himmelblau", himmelblau, 0.01), ("sin 2x cos 3y + xy/10 - 4", egg_crate, 0.1)],
)
def test_status_agrees_with_scipy_on_random_runs(text, oracle, rate):
    def compute_gradient(point):
        return compute_finite_differences(oracle, point)

    rng, statuses = np.random.default_rng(0), []
    for trial in range(60):
        settings = {"optimizer": "newton", "rate": 1} if trial % 2 else {"rate": rate}
        start, epochs = tuple(rng.uniform(-4, 4, 2)), int(rng.choice([3, 20, 120]))
        analysis = analyze(load_function(text), start=start, epochs=epochs, **settings)
        status, end = analysis.diagnosis.status, analysis.run.weights
        root = optimize.root(compute_gradient, end).x
        is_root = np.abs(compute_gradient(root)).max() < 1e-5
        distance = np.linalg.norm(root - end) if is_root else np.inf
        curvatures = np.linalg.eigvalsh(optimize.approx_fprime(root, compute_gradient, 1e-4))
        expected = "local_minimum" if curvatures[0] > 0 else "saddle"
        if distance < 1e-6 or status in ("local_minimum", "saddle"):
            assert (status, distance < 2e-3) == (expected, True)
        statuses.append(status)
    assert min(map(statuses.count, ("local_minimum", "saddle", "descending"))) >= 3


@pytest.mark.parametrize(
    ("lowest", "dead_count", "expected"),
    [(0.5, 0, "local_minimum"), (-0.01, 0, "saddle"), (0.0, 19_000, "plateau")],
)
def test_status_of_20000_parameters_without_a_hessian(lowest, dead_count, expected):
    curvatures = np.random.default_rng(0).uniform(0.5, 1, 20_000)
    curvatures[: dead_count + 1] = lowest
    function = AnalyticFunction(20_000, lambda v: curvatures @ v**2 / 2, lambda v: curvatures * v)
    assert analyze(function, rate=0.1, epochs=1).diagnosis.status == expected


@pytest.mark.parametrize(
    ("text", "start", "rate", "expected"),
    [
        ("ln x", (-1,), 0.1, DivergenceCause.UNDEFINED_START),
        ("sqrt x", (1,), 0.5, DivergenceCause.UNDEFINED_POINT),
        ("-x^4", (1,), 0.1, DivergenceCause.UNBOUNDED_BELOW),
        ("x^4 - 500", (3,), 1, DivergenceCause.OVERSHOOT),
        ("e^(x^2)", (30,), 0.1, DivergenceCause.INITIAL_OVERFLOW),
    ],
)
def test_cause_of_divergence(text, start, rate, expected):
    analysis = analyze(load_function(text), start=start, rate=rate)
    assert analysis.diagnosis.status == "diverged"
    assert identify_divergence_cause(analysis.run) is expected
    assert (analysis.stable_learning_rate is not None) == (expected is DivergenceCause.OVERSHOOT)


def test_newton_solver_matches_numpy_on_indefinite_systems():
    rng, solved_count = np.random.default_rng(0), 0
    for trial in range(400):
        size = 1 + trial % 6
        entries = rng.integers(-2, 3, (size, size)) if trial % 5 else rng.normal(size=(size, size))
        hessian, gradient = np.triu(entries) + np.triu(entries, 1).T, rng.normal(size=size)
        if np.linalg.cond(hessian) < 1e6:
            expected, solved_count = np.linalg.solve(hessian, gradient), solved_count + 1
            solve_in_place(np.vstack([np.triu(hessian), gradient]), gradient)
            assert gradient == pytest.approx(expected, rel=1e-8, abs=1e-10)
    assert solved_count > 300
