"""The optima of linear regression, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.linear_model import Lasso, Ridge

from descentlab.core.dataset import Dataset, Feature
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.preprocessing.units import convert_to_original_units
from descentlab.core.progress import Progress

LOSSES = ("squared", "absolute", "huber")


def create_problem(x, y, **settings):
    x = np.array(x, float).reshape(len(y), -1)
    features = tuple(Feature(f"x{index}") for index in range(x.shape[1]))
    dataset = Dataset("", x, features, np.array(y, float), ())
    return build_problem(dataset, PreprocessingConfig().replace_values(settings))


def create_risk(x, y, **settings):
    config = TrainingConfig().replace_values(settings)
    return create_problem(x, y, **settings).create_objective(config)


def sample_data(seed, row_count=41):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 5)) + rng.normal(size=(row_count, 1))
    return x, 7 + x @ [3, -2, 0, 0, 0.5] + rng.standard_t(2, row_count)


@pytest.mark.parametrize("strength", [0.01, 0.4, 3.0])
def test_ridge_and_lasso_match_scikit_learn(strength):
    x, y = sample_data(0)
    peers = {"l2": Ridge(strength * len(y)), "l1": Lasso(strength, tol=1e-14, max_iter=10**5)}
    for penalty, peer in peers.items():
        settings = {"penalty": penalty, "strength": strength, "reduction": "mean"}
        point = create_risk(x, y, standardize=False, **settings).find_global_minimum().point
        expected = np.append(peer.fit(x, y).intercept_, peer.coef_)
        np.testing.assert_allclose(point, expected, rtol=1e-7)  # Zeros must be exact.


@pytest.mark.parametrize("strength", [0, 6])
@pytest.mark.parametrize("seed", range(3))
def test_absolute_loss_matches_a_linear_program(seed, strength):
    x, y = sample_data(seed)
    penalty = {"penalty": "l1", "strength": strength} if strength else {}
    risk = create_risk(x, y, loss="absolute", **penalty)
    matrix = np.hstack([risk.data.design_matrix, np.eye(len(y))])
    costs = np.concatenate([[0], [strength] * 5, np.ones(len(y))])
    expected = linprog(np.tile(costs, 2), A_eq=np.hstack([matrix, -matrix]), b_eq=y)
    optimum = risk.find_global_minimum()
    assert optimum.loss == pytest.approx(expected.fun, rel=1e-10)
    np.testing.assert_allclose(optimum.point, np.subtract(*expected.x.reshape(2, -1))[:6], 1e-7)
    assert optimum.is_unique


@pytest.mark.parametrize("delta", [0.05, 1.0, 1e9])
@pytest.mark.parametrize("penalty", ["none", "l2"])
def test_huber_loss_matches_scipy(delta, penalty):
    from scipy.special import huber

    x, y = sample_data(1)
    risk = create_risk(x, y, loss="huber", delta=delta, penalty=penalty)

    def compute_loss(weights):
        ridge = (penalty == "l2") * weights[1:] @ weights[1:] / 2
        return huber(delta, risk.data.design_matrix @ weights - y).sum() + ridge

    expected, optimum = minimize(compute_loss, np.zeros(6), tol=1e-10), risk.find_global_minimum()
    assert optimum.loss == pytest.approx(expected.fun, rel=1e-9)
    np.testing.assert_allclose(optimum.point, expected.x, atol=1e-4)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("scale", "shift"), [(1e-8, 0), (1e8, 0), (1, 1e7)])
def test_optimum_follows_the_unit_of_the_target(loss, scale, shift):
    x, y = sample_data(2)
    expected = create_risk(x, y, loss=loss, penalty="l1", strength=9).find_global_minimum().point
    strength = 9 if loss == "absolute" else 9 * scale
    settings = {"loss": loss, "delta": scale, "penalty": "l1", "strength": strength}
    point = create_risk(x, scale * y + shift, **settings).find_global_minimum().point
    point[0] -= shift
    np.testing.assert_allclose(point / scale, expected, rtol=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
def test_exact_fits_and_flat_minima_are_recognized(loss):
    optimum = create_risk([1, 2], [300, 500], loss=loss, standardize=False).find_global_minimum()
    assert (optimum.loss, optimum.is_unique) == (0, True)
    np.testing.assert_allclose(optimum.point, [100, 200])
    risk = create_risk([1, 2, 4], [3, 1, 5], loss=loss, expansion="polynomial", degree=9)
    assert (risk.find_global_minimum().loss, risk.find_global_minimum().is_unique) == (0, False)
    optimum = create_risk([0, 0, 1, 1], [0, 9, 0, 9], loss=loss).find_global_minimum()
    assert optimum.is_unique == (loss == "squared")


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("penalty", ["none", "l1", "l2"])
def test_no_nearby_point_is_lower_at_degree_15(loss, penalty):
    rng = np.random.default_rng(3)
    x = rng.uniform(-1, 1, 25)
    settings = {"expansion": "polynomial", "degree": 15, "penalty": penalty, "strength": 1e-3}
    risk = create_risk(x, np.sin(3 * x) + rng.normal(0, 0.3, 25), loss=loss, **settings)
    optimum = risk.find_global_minimum()
    directions = np.linalg.pinv(risk.data.design_matrix) @ rng.normal(size=(25, 300))
    neighbors = optimum.point + (directions * np.geomspace(1e-8, 1e-2, 300)).T
    assert risk.compute_losses(neighbors).min() >= optimum.loss * (1 - 1e-8)


@pytest.mark.parametrize(("loss", "delta"), [("absolute", 1), ("huber", 0.01), ("huber", 4)])
def test_loss_grid_equals_the_loss_at_each_point(loss, delta):
    x, y = sample_data(4)
    x[::3, 0] = 0
    risk = create_risk(x, y, loss=loss, delta=delta, penalty="l2", standardize=False)
    plane = risk.restrict(np.ones(6), np.eye(6)[:, 1:3])
    xs, ys = np.linspace(-6, 9, 31), np.linspace(-5, 5, 17)
    (grid,) = plane.iterate_loss_grids(xs, ys, Progress())
    expected = plane.compute_losses(create_grid_points(xs, ys))
    np.testing.assert_allclose(grid.losses.ravel(), expected, rtol=1e-10)
    assert 0.97 * expected.min() < grid.minimum.loss <= expected.min()


@pytest.mark.parametrize("feature_count", [1, 2, 5])
def test_original_unit_weights_give_the_same_predictions(feature_count):
    x, y = sample_data(5)
    x = 3 * x[:, :feature_count] + 2
    scaled, raw = (
        create_problem(x, y, standardize=each, expansion="polynomial", degree=4)
        for each in (True, False)
    )
    layout = scaled.create_objective(TrainingConfig()).model.layout
    weights = np.random.default_rng(0).normal(size=layout.parameter_count)
    converted = convert_to_original_units(scaled, layout, weights)
    expected = scaled.train.design_matrix @ weights
    np.testing.assert_allclose(raw.train.design_matrix @ converted, expected, rtol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_split_is_independent_of_features_drawn_from_the_same_seed(seed):
    x = np.random.default_rng(seed).uniform(0, 1, (200, 1))
    dataset = Dataset("line", x, (Feature("x"),), 2 * x[:, 0], ())
    problem = build_problem(dataset, PreprocessingConfig(test_size=0.3, split_seed=seed))
    assert problem.test.targets.mean() == pytest.approx(problem.train.targets.mean(), abs=0.3)
