import numpy as np
import pytest

from descentlab.core.descent.analysis.planes import create_axis_basis, slice_objective
from descentlab.core.descent.analysis.surface import iterate_surfaces
from descentlab.core.progress import Progress
from support.descent import make_iris_problem, make_run

BASIS = create_axis_basis(3, 1, 2)


def offset_surface(surface, bias, problem=None, **settings):
    return surface.offset_to(make_run(problem, **settings).objective, BASIS, np.array([bias, 3, 4]))


def make_plane_and_surface(bias, problem=None, **settings):
    risk = make_run(problem, **settings).objective
    plane = slice_objective(risk, BASIS, np.array([bias, 0, 0]))
    *_previews, surface = iterate_surfaces(plane, (-2, 2, -1, 3), Progress())
    return plane, surface


@pytest.mark.parametrize("penalty", ["none", "l2"])
def test_offset_surface_equals_the_recomputed_surface(penalty):
    expected = make_plane_and_surface(0.7, penalty=penalty)[1]
    actual = make_plane_and_surface(-0.1, penalty=penalty)[1]
    for bias in (2.0, 0.7):
        actual = offset_surface(actual, bias, penalty=penalty)
    assert actual.losses == pytest.approx(expected.losses, rel=1e-11)
    assert actual.levels == pytest.approx(expected.levels, rel=1e-11)
    assert actual.minimum.loss == pytest.approx(expected.minimum.loss, rel=1e-11)


@pytest.mark.parametrize(
    "settings", [{"loss": "logistic"}, {"problem": make_iris_problem(standardize=False)}]
)
def test_surface_with_a_different_shape_is_not_offset(settings):
    surface = make_plane_and_surface(0, **settings)[1]
    assert offset_surface(surface, 1e-6, **settings) is None


def test_interpolation_is_accurate_inside_the_grid_and_nan_outside():
    plane, surface = make_plane_and_surface(0.3)
    points = np.random.default_rng(0).uniform((-2, -1), (2, 3), (200, 2))
    assert surface.interpolate(points) == pytest.approx(plane.compute_losses(points), rel=0.002)
    assert np.isnan(surface.interpolate(np.array([[2.1, 0], [np.inf, 0]]))).all()
