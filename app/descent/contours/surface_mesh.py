"""Paints a slice as a shaded surface, with its contours and outline."""

import numpy as np
from pyqtgraph.functions import ndarray_from_qpolygonf
from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from descentlab.app.api.slices import Slice
from descentlab.app.descent.contours.surface_projection import SurfaceProjection
from descentlab.app.descent.contours.surface_scan import SurfaceScan
from descentlab.app.plotting.colors import get_facet_rgb, pack_argb, to_colormap_index
from descentlab.app.plotting.drawing import (
    create_cosmetic_pen,
    create_pen,
    draw_segments,
    to_qpolygon,
)
from descentlab.app.plotting.layer import get_raster_scale
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.analysis.surface import Surface

_CONVEX_FACETS_PER_AXIS, _FACETS_PER_AXIS = 30, 42
_MAX_LINE_GRID_SIZE = 151  # The contour lines of a finer grid are thinned.
_LIGHT_DIRECTION = np.array([-0.35, -0.45, 0.82])
_SHADING_RANGE = 14  # In RGB levels. More would reduce the paths' contrast.


@np.errstate(all="ignore")
def paint_surface(painter: QPainter, projection: SurfaceProjection, loss_slice: Slice) -> None:
    """Facets with an undefined corner are omitted, and a pole is cut off at the box.

    With such holes, or as vectors, each facet is a polygon, which takes several times longer.
    """
    surface, colors = loss_slice.surface, get_theme()
    facet_count = _CONVEX_FACETS_PER_AXIS if surface.is_convex else _FACETS_PER_AXIS
    losses = _resample(surface, min(facet_count + 1, len(surface.xs)), projection.ranges[2])
    axes = (np.linspace(each[0], each[-1], len(losses)) for each in (surface.xs, surface.ys))
    mesh = projection.to_box_space(np.dstack(np.meshgrid(*axes)), losses)
    normals = np.cross(mesh[1:, 1:] - mesh[:-1, :-1], mesh[1:, :-1] - mesh[:-1, 1:])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    is_defined = np.isfinite(normals).all(axis=2)
    positions = loss_slice.scale.to_positions((losses[:-1, :-1] + losses[1:, 1:]) / 2)
    shading = np.nan_to_num(_SHADING_RANGE * (normals @ _LIGHT_DIRECTION - 1))
    fills = pack_argb(get_facet_rgb(colors)[to_colormap_index(positions)] + shading[..., None])
    pixels, raster_scale = projection.to_pixels(mesh), get_raster_scale(painter)
    scan = SurfaceScan(projection, pixels[..., 1], raster_scale or 1.0)
    if raster_scale and is_defined.all():
        scan.paint(painter, fills)
    else:
        corners = pixels[:-1, :-1], pixels[:-1, 1:], pixels[1:, 1:], pixels[1:, :-1]
        order = np.argsort(-scan.compute_depths(mesh[:-1, :-1][is_defined]))
        facets = np.stack(corners, axis=2)[is_defined]
        _paint_facets(painter, facets[order], fills[is_defined][order].tolist())
    sides = np.where(is_defined, normals @ projection.rotation[2] < 0, -1)
    for segments, pen in (
        (_list_contour_segments(projection, surface), create_cosmetic_pen(colors.text, 0.25)),
        (_find_outline(mesh, sides), create_pen(colors.muted, 1.2)),
    ):
        ends = projection.to_pixels(segments.reshape(-1, 3)).reshape(-1, 4)
        if not surface.is_convex:  # A bowl is drawn see-through.
            ends = ends[scan.is_visible((segments[:, 0] + segments[:, 1]) / 2)]
        draw_segments(painter, ends, pen)


def _resample(surface: Surface, size: int, limits: tuple[float, float]) -> FloatArray:
    """Return the losses within `limits` at `size` even nodes on each axis; NaN if undefined."""
    losses = surface.losses
    for _axis in range(2):
        positions = np.linspace(0, len(losses) - 1, size)
        below, above = (
            np.where(np.isfinite(rows), rows.clip(*limits), np.nan)
            for rows in (
                losses[rounding(positions).astype(int)] for rounding in (np.floor, np.ceil)
            )
        )
        losses = (below + (positions % 1)[:, None] * (above - below)).T
    return losses


def _paint_facets(painter: QPainter, facets: FloatArray, fills: list[int]) -> None:
    has_seams = get_raster_scale(painter) is None  # Vector viewers antialias every edge.
    quad = to_qpolygon(np.zeros((4, 2)))
    quad_corners = ndarray_from_qpolygonf(quad)
    brushes = {fill: QBrush(QColor(fill)) for fill in set(fills)}
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # It would show the seams.
    painter.setPen(Qt.PenStyle.NoPen)
    for pixels, fill in zip(facets, fills, strict=True):
        quad_corners[:] = pixels
        painter.setBrush(brushes[fill])
        if has_seams:
            painter.setPen(QPen(brushes[fill], 0.6))
        painter.drawConvexPolygon(quad)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _list_contour_segments(projection: SurfaceProjection, surface: Surface) -> FloatArray:
    """Return the contour lines in box space, in shape (segment_count, 2, 3)."""
    stride = 1 + len(surface.xs) // _MAX_LINE_GRID_SIZE
    levels_lines = surface.sublevel_sets if surface.is_finite else surface.contour_lines
    lines = [
        (level, np.vstack([line[:-1:stride], line[-1:]]) if stride > 1 else line)
        for level, lines in zip(surface.levels, levels_lines, strict=True)
        for line in lines
    ]
    if not lines:
        return np.empty((0, 2, 3))
    levels, polylines = zip(*lines, strict=True)
    lengths = list(map(len, polylines))
    vertices = projection.to_box_space(np.concatenate(polylines), np.repeat(levels, lengths))
    # A sublevel set's outline also follows the sides of the grid, below the surface.
    is_on_side = np.abs(vertices.T[:2, 1:] + vertices.T[:2, :-1]) > 2 - 1e-9
    is_drawn = ~(is_on_side[0] | is_on_side[1]) & np.isfinite(vertices[1:, 2])
    is_drawn[np.cumsum(lengths[:-1], dtype=int) - 1] = False  # From one line to the next.
    starts = np.flatnonzero(is_drawn)
    return vertices.take(np.column_stack([starts, starts + 1]), axis=0)


def _find_outline(mesh: FloatArray, sides: IntArray) -> FloatArray:
    """Return the mesh's boundary and silhouette edges. A line on them hides the aliasing.

    `sides` has 1 for each facet that faces the camera, 0 for the others and −1 for a missing one.
    """
    sides, edges = np.pad(sides, 1, constant_values=-1), []
    for grid, facing in ((mesh, sides), (mesh.swapaxes(0, 1), sides.T)):
        is_outline = facing[1:, 1:-1] != facing[:-1, 1:-1]
        edges.append(np.stack([grid[:, :-1], grid[:, 1:]], axis=2)[is_outline])
    return np.vstack(edges)
