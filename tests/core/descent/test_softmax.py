"""Softmax regression against PyTorch, scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from descentlab.core.descent.errors import TooManyParametersError
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.losses.softmax import LOSS
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.progress import Progress
from support.descent import compute_finite_differences, make_config, make_run, run_training
from support.multiclass import (
    compute_cross_entropy,
    has_separable_classes,
    load_multiclass_problem,
    make_cluster_problem,
    make_multiclass_problem,
    make_softmax_risk,
)

# From PyTorch 2.16 in float64: 30 plain steps at rate 0.05 on the mean loss.
# fmt: off
PYTORCH_INPUTS = [
    [0.11, -0.08], [-0.8, -2.15], [1.21, -0.48], [-0.19, -0.88], [-0.58, -1.05], [-0.07, 0.11],
    [-0.26, 0.6], [-1.43, 0.91], [-1.0, -0.41], [-0.9, -0.53], [-0.45, 0.46], [2.43, -1.02],
]
PYTORCH_START = (-0.3, 1.64, -0.22, -0.88, -0.1, 1.53, 0.45, 1.05, 0.86)
PYTORCH_WEIGHTS = [
    -0.3143274887682488, 1.386126563440624, 0.08392905829920556,
    -0.7403280970000015, -0.23476917111304244, 1.2625683604767002,
    0.32465558576825004, 1.4386426076724184, 0.8235025812240948,
]
# fmt: on


def test_run_matches_pytorch():
    problem = make_multiclass_problem(PYTORCH_INPUTS, np.arange(12) % 3, standardize=False)
    settings = {"reduction": "mean", "rate": 0.05, "epochs": 30, "start": PYTORCH_START}
    run = make_run(problem, loss="softmax", **settings)
    assert run.weights == pytest.approx(PYTORCH_WEIGHTS, abs=1e-13)
    assert run.losses[-1] == pytest.approx(1.0841645034654588, abs=1e-13)


def test_geron_probability_of_virginica():
    problem = load_multiclass_problem("iris", (2, 3), standardize=False)
    risk = make_softmax_risk(problem, penalty="l2", strength=1 / 10)
    outputs = risk.model.forward(risk.find_global_minimum().point, np.array([[1.0, 5.0, 2.0]]))
    assert LOSS.compute_probabilities(outputs)[0, 2] == pytest.approx(0.942506, abs=5e-7)


@pytest.mark.parametrize("scale", [0.0, 1.0, 30.0, 1e3, 1e150])
def test_loss_is_stable_at_any_scale(scale):
    outputs, targets = scale * np.random.default_rng(0).normal(size=(40, 5)), np.arange(40.0) % 5
    one_hot = np.eye(5)[targets.astype(int)]
    expected = -(special.log_softmax(outputs, axis=1) * one_hot).sum(axis=1)
    assert LOSS.compute_values(outputs, targets) == pytest.approx(expected, rel=1e-13, abs=1e-15)
    expected = special.softmax(outputs, axis=1) - one_hot
    assert LOSS.compute_derivatives(outputs, targets) == pytest.approx(expected, abs=1e-15)


def test_tiny_loss_keeps_its_digits():
    loss = LOSS.value(np.array([100.0, 0.0, 0.0]), 0.0)
    assert loss == pytest.approx(2 * np.exp(-100), rel=1e-14, abs=0)


@pytest.mark.parametrize("penalty", ["none", "l2"])
def test_derivatives_match_finite_differences(penalty):
    risk = make_softmax_risk(make_cluster_problem(40, 4), penalty=penalty, reduction="mean")
    rng = np.random.default_rng(1)
    origin, basis = rng.normal(size=12), rng.normal(size=(12, 2))
    for objective, point in ((risk, origin), (risk.restrict(origin, basis), np.array([0.3, -1]))):
        expected = compute_finite_differences(objective.compute_loss, point, 1e-6)
        assert objective.compute_gradient(point) == pytest.approx(expected, abs=1e-7)
        expected = compute_finite_differences(objective.compute_gradient, point, 1e-6)
        assert objective.compute_hessian(point) == pytest.approx(expected, abs=1e-7)
    slack = risk.compute_hessian_bound() - risk.compute_hessian(origin)
    assert np.linalg.eigvalsh(slack)[0] > -1e-12


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_compiled_interpreted_and_numpy_steps_agree(optimizer, monkeypatch):
    problem = make_cluster_problem(14, 4)
    mode = "batch" if OPTIMIZERS[optimizer].uses_hessian else "minibatch"
    settings = {"mode": mode, "batch_size": 4, "epochs": 3, "penalty": "l2", "rate": 0.05}
    config = make_config(loss="softmax", optimizer=optimizer, **settings)
    compiled = run_training(problem, config)
    assert (run_training(problem, config, INTERPRETED_BACKEND).path == compiled.path).all()
    if mode != "batch":
        monkeypatch.setattr(type(compiled.objective), "bind_kernel", lambda *_: None)
        assert run_training(problem, config).path == pytest.approx(compiled.path, abs=1e-12)


@pytest.mark.parametrize("penalty", ["none", "l2"])
@pytest.mark.parametrize("standardize", [True, False])
def test_newton_step_uses_the_pseudoinverse(penalty, standardize):
    problem, start = load_multiclass_problem(standardize=standardize), np.arange(9.0) / 100
    settings = {"loss": "softmax", "optimizer": "newton", "penalty": penalty, "rate": 1.0}
    run = make_run(problem, epochs=1, start=tuple(start), **settings)
    risk = run.objective
    step = np.linalg.pinv(risk.compute_hessian(start), 1e-12) @ risk.compute_gradient(start)
    assert run.weights == pytest.approx(start - step, abs=1e-7)
    weights = make_run(problem, epochs=15, **settings).weights
    assert weights == pytest.approx(risk.find_global_minimum().point, abs=1e-8)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("columns", "strength"), [((0, 1), 0), (tuple(range(13)), 0.5)])
def test_optimum_matches_scikit_learn_and_sums_to_zero(columns, strength, standardize):
    problem = load_multiclass_problem("wine", columns, standardize=standardize)
    settings = {"penalty": "l2", "strength": strength} if strength else {}
    optimum = make_softmax_risk(problem, **settings).find_global_minimum()
    peer = LogisticRegression(alpha=strength, solver="newton-cholesky", tol=1e-12).fit(
        problem.inputs, problem.dataset.y
    )
    expected = np.column_stack([peer.intercept_, peer.coef_])
    assert optimum.point.reshape(3, -1) == pytest.approx(expected - expected.mean(0), abs=1e-6)


def test_l1_optimum_matches_saga_and_has_exact_zeros():
    problem = load_multiclass_problem("wine", (0, 1, 2, 4))
    optimum = make_softmax_risk(problem, penalty="l1", strength=8.0).find_global_minimum()
    peer = LogisticRegression(alpha=8.0, l1_ratio=1, solver="saga", tol=1e-11, max_iter=9999)
    peer.fit(problem.inputs, problem.dataset.y)
    weights = optimum.point.reshape(3, -1)
    assert weights[:, 1:] == pytest.approx(peer.coef_, abs=1e-6)
    assert ((weights[:, 1:] == 0) == (peer.coef_ == 0)).all()
    assert weights[:, 0].sum() == pytest.approx(0, abs=1e-12)


def test_duplicate_and_constant_columns_do_not_change_the_minimum():
    problem = load_multiclass_problem()
    values = np.column_stack([problem.inputs, problem.inputs[:, 0], np.ones(178)])
    optimum = make_softmax_risk(make_multiclass_problem(values, problem.dataset.y))
    expected = make_softmax_risk(problem).find_global_minimum().loss
    assert optimum.find_global_minimum().loss == pytest.approx(expected, rel=1e-12)


def test_setosa_is_separable_and_leaves_the_loss_of_the_other_two_species():
    optimum = make_softmax_risk(load_multiclass_problem("iris", (1, 3))).find_global_minimum()
    assert optimum.point is None
    assert optimum.loss == pytest.approx(13.69953093, abs=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_optimum_exists_unless_a_linear_program_separates_classes(seed):
    class_count, spread = (3, 4, 6, 10)[seed % 4], (0.05, 0.2, 0.4, 0.7, 1.2)[seed % 5]
    problem = make_cluster_problem(6 * class_count, class_count, spread, seed)
    optimum = make_softmax_risk(problem).find_global_minimum()
    assert (optimum.point is None) == has_separable_classes(problem.train, class_count)
    result = optimize.minimize(
        lambda weights: compute_cross_entropy(problem.train, weights),
        np.zeros(3 * class_count),
        jac=True,
        tol=1e-7,
    )
    assert optimum.loss == pytest.approx(result.fun, abs=1e-4)


@pytest.mark.parametrize("penalty", ["none", "l2"])
def test_class_without_rows_has_no_optimum(penalty):
    problem = load_multiclass_problem()
    extended = make_multiclass_problem(problem.dataset.X, problem.dataset.y + 1, 5)
    optimum = make_softmax_risk(extended, penalty=penalty).find_global_minimum()
    assert optimum.point is None
    expected = make_softmax_risk(problem, penalty=penalty).find_global_minimum().loss
    assert optimum.loss == pytest.approx(expected)


@pytest.mark.parametrize("radius", [1e-4, 2.0, 12.0, 80.0, 2000.0])
@pytest.mark.parametrize(("axes", "penalty"), [((1, 2), "none"), ((0, 4), "l1"), (None, "l2")])
def test_loss_grid_and_its_minimum_match_the_direct_sum(axes, penalty, radius):
    risk = make_softmax_risk(make_cluster_problem(30, 4), penalty=penalty)
    rng = np.random.default_rng(2)
    origin = rng.normal(size=12)
    basis = np.eye(12)[:, axes] if axes else np.linalg.qr(rng.normal(size=(12, 2)))[0]
    xs, ys = np.linspace(-radius, radius, 40), np.linspace(-radius / 2, radius, 30)
    *_, grid = risk.restrict(origin, basis).iterate_loss_grids(xs, ys, Progress())
    expected = risk.compute_losses(create_grid_points(xs, ys) @ basis.T + origin).reshape(30, 40)
    assert (np.abs(grid.losses - expected) <= 2e-4 * np.minimum(expected, np.ptp(expected))).all()
    offsets = np.vstack([np.eye(2), -np.eye(2)]) * 1e-3
    neighbors = risk.compute_losses((grid.minimum.point + offsets) @ basis.T + origin)
    assert grid.minimum.loss <= min(neighbors.min(), expected.min())


@pytest.mark.parametrize("radius", [0.01, 6.0])
def test_many_rows_get_a_preview_and_then_a_grid_within_half_a_percent(radius):
    risk = make_softmax_risk(make_cluster_problem(5000, 3), penalty="l2")
    plane, axis = risk.restrict(np.zeros(9), np.eye(9)[:, [1, 5]]), np.linspace(-radius, radius, 14)
    preview, final = plane.iterate_loss_grids(axis, axis, Progress())
    assert final.is_final and not preview.is_final
    expected = plane.compute_losses(create_grid_points(axis, axis)).reshape(14, 14)
    assert preview.losses == pytest.approx(expected, rel=0.2)
    assert (np.abs(final.losses - expected) < 5e-3 * np.minimum(expected, np.ptp(expected))).all()


def test_fused_sgd_has_the_digits_of_the_general_loop():
    problem, settings = make_cluster_problem(14, 4), {"loss": "softmax", "mode": "sgd", "epochs": 3}
    general = make_run(problem, optimizer="momentum", parameters=(0.0,), **settings)
    assert (make_run(problem, **settings).path == general.path).all()


def test_parameter_limit_counts_every_class():
    problem = make_multiclass_problem(np.eye(200), np.arange(200) % 10)
    with pytest.raises(TooManyParametersError, match="2010"):
        make_softmax_risk(problem)
