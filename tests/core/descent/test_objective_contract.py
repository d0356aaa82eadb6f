"""The contract of `Objective`, checked on every implementation."""

import pkgutil
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import product

import numpy as np
import pytest
from scipy import optimize

from descentlab.core import descent
from descentlab.core.dataset import Task
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.errors import NewtonNeedsCurvatureError
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.models.base import Model, ParameterLayout
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.objectives.base import Objective, create_grid_points
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.softmax.minimum import _WhitenedRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.penalties import PENALTIES, Penalty
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.replay import Replay
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from descentlab.data.datasets.functions import load_function
from descentlab.data.datasets.generators import generate_dataset
from support.descent import (
    compute_finite_differences,
    load_backend,
    make_config,
    make_noisy_problem,
)
from support.network import load_network_backend

pytestmark = pytest.mark.filterwarnings("error")


@dataclass(frozen=True)
class TanhNetwork(Model):
    """Three hidden tanh units and a linear output, on a design matrix of three columns."""

    layout = ParameterLayout(("hidden", "output"), ((3, 3), (1, 4)))

    def initialize_parameters(self):
        return np.random.default_rng(0).normal(size=13)

    def compute_activations(self, parameters, inputs):
        return np.tanh(inputs @ parameters[..., :9].reshape(*parameters.shape[:-1], 3, 3).mT)

    def forward(self, parameters, inputs):
        activations = self.compute_activations(parameters, inputs)
        return activations @ parameters[..., 10:, None] + parameters[..., 9, None, None]

    def backward(self, parameters, inputs, output_gradients):
        activations = self.compute_activations(parameters, inputs)
        hidden_gradients = output_gradients * parameters[10:] * (1 - activations**2)
        return np.r_[
            (hidden_gradients.T @ inputs).ravel(),
            output_gradients.sum(),
            output_gradients[:, 0] @ activations,
        ]


def make_quadratic(x_factor):
    """Return `x_factor`·x² + 2y², from Dive into Deep Learning."""
    curvatures = np.array([2 * x_factor, 4.0])
    return AnalyticFunction(
        2, lambda v: curvatures @ v**2 / 2, lambda v: curvatures * v, lambda _v: np.diag(curvatures)
    )


def make_caltech_function():
    """Return (x·eʸ − 2y·e⁻ˣ)², from Caltech's Learning from Data. It has no Hessian."""

    def compute_residual(x, y):
        return x * np.exp(y) - 2 * y * np.exp(-x)

    def compute_gradient(point):
        x, y = point
        derivatives = np.exp(y) + 2 * y * np.exp(-x), x * np.exp(y) - 2 * np.exp(-x)
        return 2 * compute_residual(x, y) * np.array(derivatives)

    return AnalyticFunction(2, lambda v: compute_residual(*v) ** 2, compute_gradient)


def restrict_randomly(objective, dimension=2):
    rng, size = np.random.default_rng(1), objective.parameter_count
    return objective.restrict(rng.normal(size=size) / 2, rng.normal(size=(size, dimension)) / 2)


def make_objectives():
    problem, objectives = make_noisy_problem(33, test_share=0.3), {}
    for loss, penalty, reduction in product(get_losses(Task.BINARY), PENALTIES, ("sum", "mean")):
        config = make_config(loss=loss, penalty=penalty, reduction=reduction, strength=0.3)
        name = f"{loss}-{penalty}-{reduction}"
        risk = objectives[f"linear-{name}"] = problem.create_objective(config)
        objectives[f"linear-plane-{name}"] = restrict_randomly(risk)
        if penalty == "l2" and loss in ("squared", "logistic"):
            objectives[f"linear-line-{name}"] = restrict_randomly(restrict_randomly(risk), 1)
            objectives[f"linear-test-split-{name}"] = problem.create_test_objective(config)
            generic = objectives[f"generic-{name}"] = EmpiricalRisk(
                risk.model, risk.loss, risk.penalty, risk.data, risk.sample_weight, risk.is_mean
            )
            network = objectives[f"network-{name}"] = replace(
                generic, model=TanhNetwork(), penalty=Penalty(TanhNetwork.layout, 0.1, 0.3)
            )
            objectives[f"network-plane-{name}"] = restrict_randomly(network)
            network_config = replace(config, model="network", hidden_sizes=(3, 2))
            compiled = objectives[f"compiled-network-{name}"] = problem.create_objective(
                network_config
            )
            objectives[f"compiled-network-plane-{name}"] = restrict_randomly(compiled)
    three_classes = build_problem(generate_dataset("blobs", 33, 0.9, 0, 3), PreprocessingConfig())
    softmax = three_classes.create_objective(make_config(loss="softmax", penalty="l2"))
    return objectives | {
        "softmax": softmax,
        "softmax-plane": restrict_randomly(softmax),
        "quadratic": make_quadratic(0.1),
        "quadratic-plane": restrict_randomly(make_quadratic(0.1)),
        "caltech": make_caltech_function(),
        "formula": load_function("x^2 + sin(x y) + cosh(y)"),
    }


OBJECTIVES = make_objectives()


@pytest.fixture(autouse=True)
def load_network_kernels():
    load_network_backend()


@pytest.fixture(params=OBJECTIVES)
def objective(request):
    return OBJECTIVES[request.param]


@pytest.fixture
def points(objective):
    return np.random.default_rng(2).normal(size=(5, objective.parameter_count)) / 2


def iterate_subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from iterate_subclasses(subclass)


def run_with_numpy(objective, config):
    """Return the parameters after each step, from `compute_gradient` and the update rule."""
    optimizer, count = OPTIMIZERS[config.optimizer], objective.sample_count
    path, velocity, squares = [np.array(config.initial_weights)], 0.0, 0.0
    rng, batch_size = np.random.default_rng(config.seed), config.get_batch_size(count)
    for _ in range(config.epochs):
        order = np.arange(count) if config.mode == "batch" else rng.permutation(count)
        for batch in np.split(order, range(batch_size, count, batch_size)):
            gradient = objective.compute_gradient(path[-1], batch)
            if optimizer.uses_hessian:
                hessian = objective.compute_hessian(path[-1])  # Singular for softmax.
                gradient = np.linalg.lstsq(hessian, gradient, rcond=1e-13)[0]
            direction, velocity, squares = optimizer.rule(
                gradient, velocity, squares, len(path), config.rule_parameters
            )
            path.append(path[-1] - config.learning_rate * direction)
    return np.array(path)


def test_every_objective_class_has_a_case():
    for module in pkgutil.walk_packages(descent.__path__, f"{descent.__name__}."):
        if not module.name.endswith(".compiled"):  # It must be imported through the kernel cache.
            import_module(module.name)
    subclasses = iterate_subclasses(Objective)
    expected = {cls for cls in subclasses if cls.__module__.startswith("descentlab.")}
    assert set(map(type, OBJECTIVES.values())) == expected - {_WhitenedRisk}  # The solver's own.


def test_shapes_match_parameter_count(objective, points):
    assert objective.initialize_parameters().shape == (objective.parameter_count,)
    assert objective.compute_gradient(points[0]).shape == (objective.parameter_count,)
    assert objective.compute_losses(points[:0]).shape == (0,)
    expected = list(map(objective.compute_loss, points))
    assert objective.compute_losses(points).tolist() == pytest.approx(expected, rel=1e-12)


def test_overflow_gives_infinity_and_never_nan(objective, points):
    assert objective.compute_loss(points[0] * np.nan) == np.inf
    assert not np.isnan(objective.compute_losses(points * 1e300)).any()


def test_derivatives_match_finite_differences(objective, points):
    for point in points:
        expected = compute_finite_differences(objective.compute_loss, point)
        assert objective.compute_gradient(point) == pytest.approx(expected, abs=1e-5)
        if (hessian := objective.compute_hessian(point)) is not None:
            expected = compute_finite_differences(objective.compute_gradient, point)
            assert hessian == pytest.approx(expected, abs=1e-5)


def test_batch_gradients_add_up_to_the_full_gradient(objective, points):
    count = objective.sample_count
    is_mean = getattr(getattr(objective, "parent", objective), "is_mean", False)
    batches = np.split(np.random.default_rng(3).permutation(count), range(3, count, 3))
    total = sum(
        objective.compute_gradient(points[0], batch) * (len(batch) / count if is_mean else 1)
        for batch in batches
    )
    assert total == pytest.approx(objective.compute_gradient(points[0]), abs=1e-11)


@pytest.mark.parametrize(
    ("optimizer", "mode"), [("plain", "sgd"), ("nesterov", "batch"), ("adam", "minibatch")]
)
def test_kernels_match_numpy_and_replay_exactly(objective, points, optimizer, mode):
    config = make_config(
        optimizer=optimizer, mode=mode, rate=0.01, epochs=4, batch_size=3, start=tuple(points[0])
    )
    run = run_optimization(objective, config, load_backend())
    assert run.path == pytest.approx(run_with_numpy(objective, config), abs=1e-11)
    assert run.losses == pytest.approx(objective.compute_losses(run.path[:: run.steps_per_epoch]))
    assert (run_optimization(objective, config, INTERPRETED_BACKEND).path == run.path).all()
    # A high cost gives the shortest segments, so each replay starts again from a checkpoint.
    slow_backend = replace(load_backend(), operations_per_ms=1)
    replay = Replay(replace(run_optimization(objective, config, slow_backend), epoch_cost_ms=100))
    for step in range(run.step_count, 0, -1 - run.step_count // 6):
        assert (replay.get_recent_states(step, Progress()).parameters[-1] == run.path[step]).all()


@pytest.mark.parametrize(
    "name", [name for name in OBJECTIVES if "hinge" not in name and "perceptron" not in name]
)
def test_newton_matches_numpy_or_requires_a_hessian(name):
    objective = OBJECTIVES[name]
    start = np.full(objective.parameter_count, 0.1)
    config = make_config(optimizer="newton", rate=0.5, epochs=3, start=tuple(start))
    if objective.compute_hessian(start) is None:
        with pytest.raises(NewtonNeedsCurvatureError):
            run_optimization(objective, config, load_backend())
    else:
        path = run_optimization(objective, config, load_backend()).path
        assert path == pytest.approx(run_with_numpy(objective, config), abs=1e-10)


def test_declared_curvature_properties_hold(objective):
    starts, ends = np.random.default_rng(4).normal(size=(2, 200, objective.parameter_count))
    start_losses, end_losses, midpoint_losses = map(
        objective.compute_losses, (starts, ends, (starts + ends) / 2)
    )
    second_differences = start_losses + end_losses - 2 * midpoint_losses
    hessian = objective.compute_hessian(starts[0])
    if objective.is_convex:
        assert second_differences.min() >= -1e-10
    if objective.has_constant_hessian:
        assert objective.compute_hessian(ends[0]) == pytest.approx(hessian)
    if objective.is_quadratic:
        assert objective.has_constant_hessian
        offsets = (ends - starts) / 2
        assert second_differences == pytest.approx((offsets @ hessian * offsets).sum(axis=1))


@pytest.mark.parametrize(
    "name", [name for name, objective in OBJECTIVES.items() if objective.find_global_minimum()]
)
def test_global_minimum_cannot_be_improved(name):
    objective = OBJECTIVES[name]
    optimum = objective.find_global_minimum()
    start = np.ones(objective.parameter_count)
    if optimum.point is not None:
        assert objective.compute_loss(optimum.point) == pytest.approx(optimum.loss, abs=1e-12)
        start = optimum.point + 0.01
    result = optimize.minimize(objective.compute_loss, start, method="Nelder-Mead")
    assert optimum.loss <= result.fun + 1e-8


def test_restriction_and_loss_grid_match_the_full_objective(objective, points):
    origin, basis = points[0], points[1:3].T
    plane, xs, ys = objective.restrict(origin, basis), np.linspace(-1, 2, 7), np.linspace(0, 1, 5)
    expected = objective.compute_losses(origin + create_grid_points(xs, ys) @ basis.T)
    *_previews, grid = plane.iterate_loss_grids(xs, ys, Progress())
    assert grid.is_final
    assert grid.losses == pytest.approx(expected.reshape(5, 7), rel=1e-8, abs=1e-11)
    assert grid.minimum.loss <= expected.min() + 1e-8
    assert objective.estimate_grid_cost_ms() > 0


@pytest.mark.parametrize(
    ("function", "settings", "expected"),
    [
        (make_quadratic(1), {"rate": 0.1}, (-0.057646, -0.000073)),
        (make_quadratic(0.1), {"rate": 0.6}, (-0.387814, -1673.365109)),
        (
            make_quadratic(0.1),
            {"rate": 0.6, "optimizer": "momentum", "parameters": (0.5,)},
            (0.007188, 0.002553),
        ),
        (
            make_caltech_function(),
            {"rate": 0.1, "start": (1, 1), "epochs": 10},
            (0.044736, 0.023959),
        ),
    ],
)
def test_analytic_functions_reproduce_published_values(function, settings, expected):
    config = make_config(**{"start": (-5, -2), "epochs": 20} | settings)
    run = run_optimization(function, config, load_backend())
    assert run.weights == pytest.approx(expected, abs=5e-7)
