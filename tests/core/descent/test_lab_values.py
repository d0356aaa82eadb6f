"""The numbers that a student gets by hand or from the labs' notebooks."""

import numpy as np
import pytest

from descentlab.core.descent.analysis.planes import create_axis_basis, slice_objective
from descentlab.core.descent.analysis.rate_estimates import compute_stable_rate_limit
from descentlab.core.descent.losses.squared import squared_loss
from support.descent import RiskSpec, make_config, make_iris_problem, make_risk, make_run

OPTIMUM = (0, -0.23668772937038676, 0.962142471313353)


def approx_to_rounding(value):
    return pytest.approx(value, rel=1e-12, abs=1e-13)


def compute_rate_limit(**settings):
    config = make_config(**settings)
    return compute_stable_rate_limit(make_iris_problem().create_objective(config), config)


def test_standardized_rows():
    split = make_iris_problem().train
    assert split.design_matrix[0] == pytest.approx((1, 0.99068792, -0.65303909), abs=5e-9)
    assert split.targets[0] == -1
    assert (len(split), len(np.unique(split.design_matrix, axis=0))) == (100, 70)


@pytest.mark.parametrize(
    ("weights", "expected_output", "loss"),
    [
        ((1, 5, 2), 4.647361438018154, 15.946345605807238),
        ((1, 5, 3), 3.9943223502437437, 12.471627869072096),
    ],
)
def test_first_row_output_and_loss(weights, expected_output, loss):
    output = make_iris_problem().train.design_matrix[0] @ weights
    assert (output, squared_loss(output, -1)) == approx_to_rounding((expected_output, loss))


@pytest.mark.parametrize(
    ("rate", "epochs", "weights", "loss"),
    [
        (0.001, 1, (0, 0.03080797808438006, 0.08281292779747941), 42.72769829167753),
        (0.001, 50, (0, -0.1714914008617147, 0.896801008966315), 13.991817474317997),
        (0.005, 500, OPTIMUM, 13.807017685761714),
    ],
)
def test_batch_runs(rate, epochs, weights, loss):
    run = make_run(rate=rate, epochs=epochs)
    assert (*run.weights, run.losses[-1]) == approx_to_rounding((*weights, loss))


def test_least_squares_optimum():
    optimum = make_run().objective.find_global_minimum()
    assert (*optimum.point, optimum.loss) == approx_to_rounding((*OPTIMUM, 13.807017685761714))
    assert optimum.is_unique
    assert make_run().objective.compute_metrics(optimum.point)["accuracy"] == 0.95
    assert make_run(optimizer="newton", rate=1, epochs=1).weights == approx_to_rounding(OPTIMUM)


def test_sgd_jitters_near_the_optimum():
    run = make_run(mode="sgd", rate=0.005, epochs=500, start=(0, -1, 2))
    assert run.step_count == 50_000
    assert run.weights == pytest.approx(OPTIMUM, abs=0.02)
    assert np.ptp(run.losses[-50:]) > 1e-3


def test_hessian_eigenvalues_and_stable_rate_limit():
    eigenvalues = np.linalg.eigvalsh(make_run().objective.compute_hessian(np.zeros(3)))
    assert eigenvalues == pytest.approx((43.37974609, 100, 156.62025391), abs=5e-9)
    assert compute_rate_limit() == approx_to_rounding(0.012769740503517512)
    assert make_run(rate=0.013).losses[-1] == approx_to_rounding(726.0654994136708)
    assert make_run(rate=0.02, epochs=500).losses[-1] == np.inf


def test_stable_rate_limit_applies_only_to_plain_batch_descent():
    for settings in ({"mode": "sgd"}, {"optimizer": "nesterov"}, {"loss": "logistic"}):
        assert compute_rate_limit(**settings) is None
    assert make_run(mode="sgd", rate=0.3, epochs=500).losses.max() < 1000
    assert make_run(optimizer="nesterov", rate=0.01, epochs=500).losses[-1] > 1e10


def test_lab_figure_values():
    risk = make_run().objective
    plane = slice_objective(risk, create_axis_basis(3, 1, 2), np.array([1.0, 0, 0]))
    assert plane.find_global_minimum().point == pytest.approx((-0.237, 0.962), abs=5e-4)
    manual_weights = np.array([0, 0.6, 1])
    assert risk.compute_metrics(manual_weights)["accuracy"] == 0.88
    assert risk.compute_loss(manual_weights) == pytest.approx(50.7, abs=0.05)


def test_logistic_optimum():
    optimum = make_risk(make_iris_problem(), RiskSpec("logistic")).find_global_minimum()
    assert optimum.point == pytest.approx((0.71309292, -1.2935769, 6.63554475), abs=1e-7)
    assert optimum.loss == pytest.approx(13.69953093, abs=1e-8)
    assert make_run().objective.compute_metrics(optimum.point)["accuracy"] == 0.93
    newton_run = make_run(loss="logistic", optimizer="newton", rate=1, epochs=12)
    assert newton_run.weights == pytest.approx(optimum.point, abs=1e-9)
