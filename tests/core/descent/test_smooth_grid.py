"""A logistic loss's interpolated grid, against the direct sum and SciPy's minimizer."""

import numpy as np
import pytest
from scipy import optimize, special

from descentlab.core.descent.analysis.planes import create_axis_basis, slice_objective
from descentlab.core.descent.objectives.linear.smooth_grid import interpolate_loss_grid
from descentlab.core.progress import Progress
from support.descent import make_config
from support.network import make_task_problem


def create_plane(seed, **settings):
    """Return a slice, and a function that computes its losses without a penalty."""
    rng = np.random.default_rng(seed)
    values = np.column_stack([rng.standard_t(3, 700), rng.gamma(2, 1, 700), rng.normal(size=700)])
    problem = make_task_problem("binary", values, rng.logistic(size=700) < values @ (1, 0.3, -1))
    risk = problem.create_objective(make_config(loss="logistic", **settings))
    point = rng.normal(size=4)

    def compute_losses(x, y):
        weights = np.stack(np.broadcast_arrays(point[0], x, y, point[3]), axis=-1)
        margins = weights @ risk.data.design_matrix.T * risk.data.targets
        return -special.log_expit(margins).sum(axis=-1)

    return slice_objective(risk, create_axis_basis(4, 1, 2), point), compute_losses


@pytest.mark.parametrize("radius", [1e-3, 0.7, 4])
@pytest.mark.parametrize(("seed", "l2"), [(0, 0), (1, 0), (2, 30)])
def test_grid_and_minimum_match_the_oracle(seed, l2, radius):
    plane, compute_losses = create_plane(seed, **({"penalty": "l2", "strength": l2} if l2 else {}))

    def compute_total(x, y):
        points = np.stack(np.broadcast_arrays(x, y), axis=-1)
        penalties = plane.penalty.compute_values(points.reshape(-1, 2))
        return compute_losses(x, y) + penalties.reshape(points.shape[:-1])

    xs, ys = np.linspace(1 - radius, 1 + radius, 23), np.linspace(-radius, radius / 2, 17)
    grid, expected = (
        interpolate_loss_grid(plane, xs, ys, Progress()),
        compute_total(xs, ys[:, None]),
    )
    assert np.abs(grid.losses - expected).max() < min(
        1e-3 * expected.min(), 2e-4 * np.ptp(expected)
    )
    result = optimize.minimize(lambda point: compute_total(*point), np.zeros(2))
    assert grid.minimum.loss == pytest.approx(result.fun, rel=1e-10)
    assert grid.minimum.point == pytest.approx(result.x, abs=1e-5)


def test_wide_view_is_left_to_the_clusters():
    axis = np.linspace(-60, 60, 20)
    assert interpolate_loss_grid(create_plane(0)[0], axis, axis, Progress()) is None
