"""The 3-D surface's column scan, against Qt's polygons and against rays to the camera."""

import numpy as np
import pytest
from PySide6.QtGui import QPainter

from descentlab.app.descent.contours.surface_mesh import _paint_facets
from descentlab.app.descent.contours.surface_projection import SurfaceProjection
from descentlab.app.descent.contours.surface_scan import SurfaceScan
from descentlab.app.export.gif import get_pixels
from descentlab.app.plotting.layer import create_blank_image
from descentlab.data.experiments.tab_layout import ELEVATION_RANGE, Camera

CAMERAS = [(0, 0.3), (np.pi / 2, ELEVATION_RANGE[0]), (2.4, 0.5), (-0.8, ELEVATION_RANGE[1])]


def compute_heights(x, y):
    return 0.6 + 0.5 * np.sin(4 * x + 1) * np.cos(3 * y)


def create_scan(camera, scale=1):
    projection = SurfaceProjection(Camera(*camera), ((0, 1),) * 3, (10.4, 6.5, 220.3, 160))
    x, y = np.meshgrid(*[np.linspace(-1, 1, 43)] * 2)
    mesh = np.dstack([x, y, compute_heights(x, y)])
    return SurfaceScan(projection, projection.to_pixels(mesh)[..., 1], scale), projection, mesh


@pytest.mark.parametrize("scale", [1, 1.65])
@pytest.mark.parametrize("camera", CAMERAS)
def test_scan_paints_what_sorted_polygons_do(qapp, camera, scale):
    scan, projection, mesh = create_scan(camera, scale)
    rows, columns = np.indices((42, 42), np.uint32)
    fills, pixels = 0xFF000000 | 6 * rows << 8 | 6 * columns, projection.to_pixels(mesh)
    facets = np.stack([pixels[:-1, :-1], pixels[:-1, 1:], pixels[1:, 1:], pixels[1:, :-1]], axis=2)
    order = np.argsort(-(mesh[1:, 1:, :2] @ projection.rotation[2, :2]), axis=None)
    images = [create_blank_image(240, 175, scale) for _ in range(2)]
    with QPainter(images[0]) as painter:
        scan.paint(painter, fills)
    with QPainter(images[1]) as painter:
        _paint_facets(painter, facets.reshape(-1, 4, 2)[order], fills.ravel()[order].tolist())
    actual, expected = (get_pixels(image)[..., None].view(np.uint8).astype(int) for image in images)
    is_different = np.abs(actual - expected).max(axis=2) > 12  # Two facets.
    assert is_different.sum() < 0.04 * np.count_nonzero(expected[..., 3])


@pytest.mark.parametrize("camera", CAMERAS[:3])
def test_point_is_hidden_if_its_ray_crosses_the_surface(camera):
    scan, projection, _mesh = create_scan(camera)
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    points = np.column_stack([x, y, compute_heights(x, y)])
    rays = points[:, None] - np.linspace(0.01, 3, 300)[:, None] * projection.rotation[2]
    clearances = rays[..., 2] - compute_heights(rays[..., 0], rays[..., 1])
    clearances[np.abs(rays[..., :2]).max(axis=2) > 1] = 0
    crossing_depths = np.minimum(clearances.max(axis=1), -clearances.min(axis=1))
    is_visible = scan.is_visible(points)
    assert is_visible[crossing_depths <= 0].mean() > 0.98
    assert is_visible[crossing_depths > 0.1].mean() < 0.02
