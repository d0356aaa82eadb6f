import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.planes import slice_objective
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.losses.logistic import logistic_derivative, logistic_loss
from support.descent import (
    RiskSpec,
    compute_finite_differences,
    compute_total_loss,
    make_config,
    make_iris_problem,
    make_noisy_problem,
    make_problem,
    make_risk,
    make_run,
)

PROBLEM = make_noisy_problem(40, 4)
risk_specs = st.builds(
    lambda loss, is_mean, penalties: RiskSpec(loss, is_mean, *penalties),
    st.sampled_from(list(get_losses(Task.BINARY))),
    st.booleans(),
    st.sampled_from([(0.0, 0.0), (0.7, 0.0), (0.0, 0.7)]),
)
weight_vectors = st.integers(0, 10**6).map(lambda seed: np.random.default_rng(seed).normal(size=5))


@given(risk_specs, weight_vectors)
def test_value_gradient_and_hessian_match_the_oracle(spec, weights):
    risk = make_risk(PROBLEM, spec)
    assert risk.compute_loss(weights) == pytest.approx(
        compute_total_loss(PROBLEM.train, spec, weights), rel=1e-12
    )
    assert risk.compute_gradient(weights) == pytest.approx(
        compute_finite_differences(risk.compute_loss, weights), abs=1e-5
    )
    assert risk.compute_hessian(weights) == pytest.approx(
        compute_finite_differences(risk.compute_gradient, weights), abs=1e-5
    )


@given(risk_specs, weight_vectors)
def test_slice_losses_equal_the_full_objective(spec, point):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 2)))[0]
    plane = slice_objective(make_risk(PROBLEM, spec), basis, point)
    expected = compute_total_loss(PROBLEM.train, spec, point + basis @ (1, -2))
    assert plane.compute_loss(point @ basis + (1, -2)) == pytest.approx(expected)


@pytest.mark.parametrize("penalty", ["none", "l1", "l2"])
@pytest.mark.parametrize("reduction", ["sum", "mean"])
@pytest.mark.parametrize("loss", get_losses(Task.BINARY))
def test_epoch_of_small_steps_follows_the_gradient(loss, reduction, penalty):
    start, rate = np.array([0.3, -0.8, 0.5, 1.1, -0.2]), 1e-8
    for mode, step_count in (("batch", 1), ("minibatch", 4), ("sgd", 40)):
        settings = {"loss": loss, "reduction": reduction, "penalty": penalty, "mode": mode}
        run = make_run(PROBLEM, rate=rate, epochs=1, start=tuple(start), **settings)
        gradient = compute_finite_differences(run.objective.compute_loss, start)
        expected = gradient * (step_count if reduction == "mean" else 1)
        assert (start - run.weights) / rate == pytest.approx(expected, abs=1e-3)


def test_logistic_loss_is_not_clipped():
    outputs = np.array([-1e300, -800.0, 50.0, 1e300])
    assert logistic_loss(outputs, 1.0) == pytest.approx(
        [1e300, 800, np.exp(-50), 0], rel=1e-14, abs=0
    )
    assert [logistic_derivative(output, 1.0) for output in (-800.0, 800.0)] == [-1, 0]


def test_penalty_excludes_the_bias():
    problem = make_problem([[0, 1], [1, 0], [2, 2], [3, 1]], [True, True, True, False])
    run = make_run(problem, penalty="l2", strength=1e6, optimizer="newton", rate=1, epochs=1)
    assert run.weights == pytest.approx((0.5, 0, 0), abs=1e-5)


def test_held_out_rows_do_not_affect_scaling_or_training():
    problem = make_noisy_problem(50, test_share=0.3)
    features = problem.dataset.X.copy()
    features[problem.is_test_row] += 1000
    shifted_problem = make_problem(features, problem.dataset.is_positive, test_share=0.3)
    assert len(problem.test) == 15
    assert (make_run(problem).path == make_run(shifted_problem).path).all()
    run = make_run(problem)
    expected_test_loss = compute_total_loss(problem.test, RiskSpec(), run.weights) * 35 / 15
    assert run.test_losses[-1] == pytest.approx(expected_test_loss)


def test_losses_are_comparable_across_models_but_not_across_losses_or_rows():
    problem = make_iris_problem()
    risk = problem.create_objective(make_config(loss="logistic"))
    network = problem.create_objective(make_config(loss="logistic", model="network"))
    assert risk != network
    assert risk.has_same_measure(network)
    assert not risk.has_same_measure(problem.create_objective(make_config(loss="squared")))
    assert not risk.has_same_measure(risk.subsample(10))
