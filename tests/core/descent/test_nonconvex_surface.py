"""Contours and basin maps of surfaces with several valleys, holes and undefined regions."""

from dataclasses import replace

import numpy as np
import pytest

from descentlab.core.descent.analysis import basins
from descentlab.core.descent.analysis.surface import LEVEL_COUNT, iterate_surfaces
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.ensemble import run_ensemble
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from descentlab.data.datasets.functions import load_function
from support.descent import make_config

pytestmark = pytest.mark.filterwarnings("error")

HIMMELBLAU_MINIMA = [(-3.779310, -3.283186), (-2.805118, 3.131312), (3, 2), (3.584428, -1.848126)]


def is_in_region(region, points):
    """Apply the even-odd rule to a ray from each point toward increasing x."""
    segments = np.vstack([np.hstack([ring[:-1], ring[1:]]) for ring in region])
    (x0, y0, x1, y1), (x, y) = segments.T, points.T[..., None]
    is_spanned = (y0 > y) != (y1 > y)
    is_right = ((x0 - x) * (y1 - y0) + (y - y0) * (x1 - x0)) * (y1 - y0) > 0
    return (is_spanned & is_right).sum(axis=1) % 2 == 1


@pytest.mark.parametrize(
    "text",
    [
        "himmelblau",
        "rosenbrock",
        "saddle",
        "(x^2 + y^2 - 9)^2",  # Its sublevel sets have holes.
        "sin x cos y - 1000",
        "ln(x^2 + y^2 - 4) + sqrt(x + 4)",
        "1/(x y)",
    ],
)
def test_bands_match_the_values_of_the_function(text):
    function = load_function(text)
    (surface,) = iterate_surfaces(function, (-5, 5, -5, 5), Progress())
    points = np.random.default_rng(0).uniform(-5, 5, (400, 2))
    losses = function.compute_losses(points)
    assert len(surface.levels) == LEVEL_COUNT
    bands = LEVEL_COUNT - sum(is_in_region(region, points) for region in surface.sublevel_sets)
    is_drawn = is_in_region(surface.domain, points)
    expected = np.searchsorted(surface.levels, losses)
    assert np.mean(is_drawn == np.isfinite(losses)) >= 0.98
    assert np.mean(bands[is_drawn] == expected[is_drawn]) >= 0.99
    assert len(set(expected)) >= 6  # A pole or a steep wall does not take all the levels.


@pytest.mark.parametrize("text", ["f(x, y) = -3", "sqrt(-1 - x^2 - y^2)"])
def test_constant_or_undefined_surface_has_no_levels(text):
    (surface,) = iterate_surfaces(load_function(text), (-1, 1, -1, 1), Progress())
    assert (len(surface.levels), bool(surface.domain)) == (0, "sqrt" not in text)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        *(("himmelblau", {"optimizer": key}) for key in OPTIMIZERS),
        ("himmelblau", {"line_search": True, "rate": 1.0}),
        ("himmelblau", {"schedule": "cosine", "rate_changes": ((4, 0.002),), "tolerance": 1.0}),
        ("himmelblau", {"gradient_noise": 2.0, "seed": 3}),
        ("f(x, y) = y^4", {"optimizer": "newton"}),
        ("x y", {"optimizer": "newton"}),
        ("x + ln x", {"rate": 0.3}),
    ],
)
def test_ensemble_ends_where_single_runs_do(text, settings):
    config = make_config(**{"rate": 0.005, "epochs": 12} | settings)
    function = replace(load_function(text), gradient_noise=config.gradient_noise, noise_seed=3)
    starts = np.random.default_rng(0).uniform(0.5, 5, (6, function.dimension))
    configs = [replace(config, initial_weights=tuple(start)) for start in starts]
    expected = [run_optimization(function, each, INTERPRETED_BACKEND).weights for each in configs]
    ends = run_ensemble(function, config, starts, config.learning_rate, Progress())
    assert ends == pytest.approx(np.array(expected), rel=1e-7)


def compute_map(text, box, **settings):
    return next(
        basins.iterate_basin_maps(load_function(text), make_config(**settings), box, Progress())
    )


def test_basin_map_has_the_minimum_that_a_plain_loop_reaches():
    result = compute_map("himmelblau", ((-5, -5), (5, 5)), rate=0.005, epochs=300)
    assert result.points[result.is_minimum] == pytest.approx(np.array(HIMMELBLAU_MINIMA), abs=1e-5)
    centers = (np.arange(len(result.labels)) + 0.5) * 10 / len(result.labels) - 5
    x, y = np.meshgrid(centers, centers)
    for _step in range(300):
        u, v = x**2 + y - 11, x + y**2 - 7
        x, y = x - 0.005 * (4 * x * u + 2 * v), y - 0.005 * (2 * u + 4 * y * v)
    assert result.has_arrived.all()
    assert result.points[result.labels] == pytest.approx(np.dstack([x, y]), abs=1e-4)
    assert result.find_cell(np.array([4.99, -4.99])) == (0, len(centers) - 1)


def test_basin_map_marks_saddles_divergence_and_undefined_starts():
    newton = compute_map("himmelblau", ((-5, -5), (5, 5)), optimizer="newton", rate=1)
    assert len(set(newton.labels[newton.has_arrived])) == 9
    line = compute_map("x^4 - 2x^2 + 0sqrt(x + 2)", ((-4,), (4,)), rate=0.05, epochs=200)
    labels = [line.labels[line.find_cell(np.array([x]))] for x in (-3, -0.5, 0.5, 3.9)]
    assert labels == [basins.UNDEFINED, 0, 1, basins.DIVERGED]
    assert line.points[:2, 0] == pytest.approx([-1, 1])
