from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.planes import (
    compute_principal_basis,
    create_axis_basis,
    slice_objective,
)
from descentlab.core.descent.analysis.surface import iterate_surfaces
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.progress import Progress
from descentlab.data.datasets.generators import generate_dataset
from support.descent import (
    RiskSpec,
    compute_total_loss,
    make_iris_problem,
    make_noisy_problem,
    make_risk,
)

DEFAULT_BOUNDS = (-5, 5, -5, 5)


@cache
def make_large_problem(shape):
    return build_problem(generate_dataset(shape, 100_000), PreprocessingConfig())


def make_plane(problem, spec):
    basis = create_axis_basis(problem.expansion.term_count, 1, 2)
    return slice_objective(make_risk(problem, spec), basis, np.full(len(basis), 0.3))


def embed_points(problem, points):
    weights = np.full((len(points), problem.expansion.term_count), 0.3)
    weights[:, 1:3] = points
    return weights


def assert_convex(grid):
    """Check second differences along rows, columns and diagonals, to exclude false minima."""
    interior, tolerance = grid[1:-1, 1:-1], 1e-12 * grid.max()
    for row_shift, column_shift in ((0, 1), (1, 0), (1, 1), (1, -1)):
        neighbor_sums = sum(
            np.roll(grid, (sign * row_shift, sign * column_shift), (0, 1)) for sign in (1, -1)
        )
        assert (neighbor_sums[1:-1, 1:-1] - 2 * interior).min() >= -tolerance


@pytest.mark.parametrize("penalty", [{}, {"l1": 2.0}, {"l2": 2.0, "is_mean": True}])
@pytest.mark.parametrize("loss", get_losses(Task.BINARY))
def test_small_surface_is_exact(loss, penalty):
    problem, spec = make_noisy_problem(60, 4), RiskSpec(loss, **penalty)
    plane = make_plane(problem, spec)
    (surface,) = iterate_surfaces(plane, (-40, 30, -2, 5), Progress())
    assert surface.is_final
    assert min(surface.losses.shape) >= 150
    weights = embed_points(problem, create_grid_points(surface.xs, surface.ys))[::101]
    expected = [compute_total_loss(problem.train, spec, vector) for vector in weights]
    assert surface.losses.ravel()[::101] == pytest.approx(expected, rel=1e-10)
    assert surface.minimum.loss <= surface.losses.min() + 1e-9
    assert_convex(surface.losses)


@pytest.mark.parametrize("seed", range(40))
def test_logistic_grid_is_accurate_within_any_bounds(seed):
    """The bounds range from tiny to overflowing exp, and the losses from huge to nearly 0."""
    rng = np.random.default_rng(seed)
    dataset = generate_dataset("separable", int(rng.integers(4, 200)))
    problem = build_problem(dataset, PreprocessingConfig())
    plane = make_plane(problem, RiskSpec("logistic"))
    descent_direction = plane.data.targets @ plane.data.design_matrix / len(plane.data.targets)
    center = descent_direction * rng.choice([-1, 1]) * 10 ** rng.uniform(-1, 2.7)
    xs, ys = (
        coordinate + 10 ** rng.uniform(-6, 3) * np.linspace(-1, 1, 9) for coordinate in center
    )
    outputs = embed_points(problem, create_grid_points(xs, ys)) @ problem.train.design_matrix.T
    expected = np.logaddexp(0, -problem.train.targets * outputs).sum(axis=1)
    grid = next(plane.iterate_loss_grids(xs, ys, Progress()))
    assert grid.losses.ravel() == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize(
    ("shape", "loss", "bounds"),
    [
        ("overlapping", "logistic", DEFAULT_BOUNDS),
        ("overlapping", "logistic", (-60, 100, -80, 80)),
        ("outlier", "logistic", DEFAULT_BOUNDS),
        ("separable", "logistic", DEFAULT_BOUNDS),
        ("separable", "hinge", DEFAULT_BOUNDS),
        ("moons", "perceptron", DEFAULT_BOUNDS),
    ],
)
def test_large_surface_is_within_half_a_percent(shape, loss, bounds):
    plane = make_plane(make_large_problem(shape), RiskSpec(loss))
    preview, final = iterate_surfaces(plane, bounds, Progress())
    assert (preview.is_final, final.is_final) == (False, True)
    losses = final.losses.ravel()
    indices = np.r_[np.random.default_rng(0).choice(len(losses), 150), np.argsort(losses)[:200:4]]
    expected = plane.compute_losses(create_grid_points(final.xs, final.ys)[indices])
    assert losses[indices] == pytest.approx(expected, rel=0.005, abs=1e-9)
    assert_convex(preview.losses)
    assert_convex(final.losses)


def test_zoomed_large_surface_locates_the_true_minimum():
    plane = make_plane(make_large_problem("overlapping"), RiskSpec("logistic"))
    x, y = plane.find_global_minimum().point
    *_previews, final = iterate_surfaces(
        plane, (x - 0.01, x + 0.02, y - 0.01, y + 0.02), Progress()
    )
    row, column = ndimage.minimum_position(final.losses)
    assert (final.xs[column], final.ys[row]) == pytest.approx((x, y), abs=5e-4)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_contours_reach_the_minimum_and_match_their_levels(loss, standardize):
    plane = make_plane(make_iris_problem(standardize=standardize), RiskSpec(loss))
    (surface,) = iterate_surfaces(plane, (-10, 10, -10, 10), Progress())
    assert surface.levels[0] - surface.minimum.loss < 0.002 * np.ptp(surface.losses)
    assert len(surface.sublevel_sets) == len(surface.levels) >= 10
    for level, (polygon,) in zip(surface.levels, surface.sublevel_sets, strict=True):
        assert plane.compute_losses(polygon).max() == pytest.approx(level, rel=0.02)


def test_principal_basis_reports_the_residual_fraction():
    rng = np.random.default_rng(0)
    directions = np.linalg.qr(rng.normal(size=(6, 3)))[0]
    path = rng.normal(size=(4000, 3)) * (12, 4, 3) @ directions.T
    basis, residual_fraction = compute_principal_basis(path)
    assert np.abs(basis.T @ directions[:, :2]) == pytest.approx(np.eye(2), abs=0.05)
    assert residual_fraction == pytest.approx(3 / 13, abs=0.01)


@pytest.mark.parametrize("rank", [0, 1, 2, 30])
def test_principal_basis_of_many_parameters_matches_the_svd(rank):
    rng = np.random.default_rng(rank)
    path = 5 + rng.normal(size=(30, rank)).cumsum(axis=0) @ rng.normal(size=(rank, 500))
    _, values, components = np.linalg.svd(path - path.mean(axis=0), full_matrices=False)
    basis, residual_fraction = compute_principal_basis(np.vstack([path, np.full(500, np.nan)]))
    count = min(rank, 2)
    assert basis.T @ basis == pytest.approx(np.eye(2))
    assert np.abs(components[:count] @ basis[:, :count]) == pytest.approx(np.eye(count), abs=1e-9)
    expected = np.linalg.norm(values[2:]) / np.linalg.norm(values) if rank else 0
    assert residual_fraction == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_ill_conditioned_surface_is_within_half_a_percent(seed):
    rng = np.random.default_rng(seed)
    dataset = generate_dataset("correlated", 3000, rng.random(), seed)
    problem = build_problem(dataset, PreprocessingConfig())
    plane = make_plane(problem, RiskSpec("logistic"))
    x, y = rng.normal(size=2) * 25
    *_previews, final = iterate_surfaces(plane, (x - 55, x + 55, y - 40, y + 40), Progress())
    lowest_indices = np.argsort(final.losses.ravel())[:1500]
    expected = plane.compute_losses(create_grid_points(final.xs, final.ys)[lowest_indices])
    assert final.losses.ravel()[lowest_indices] == pytest.approx(expected, rel=0.005)
