"""Paints a slice as filled bands between its contour lines."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, islice, pairwise

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPolygonF

from descentlab.app.api.slices import Slice
from descentlab.app.plotting.colors import get_loss_colormap, to_colormap_index
from descentlab.app.plotting.drawing import create_cosmetic_pen, set_pen, to_qpolygon, with_alpha
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.surface import Surface

_MAX_PIXEL = 30_000  # Qt's rasterizer overflows beyond this.


def create_undefined_brush() -> QBrush:
    """Return the hatching of a region where the loss has no value."""
    return QBrush(with_alpha(get_theme().muted, 0.45), Qt.BrushStyle.BDiagPattern)


def list_band_colors(loss_slice: Slice) -> list[int]:
    """Return the ARGB color below each level, and that above the last."""
    surface = loss_slice.surface
    edges = pairwise([surface.scale.low, *surface.levels.tolist(), surface.scale.high])
    positions = loss_slice.scale.to_positions(np.array([low / 2 + high / 2 for low, high in edges]))
    return list(get_loss_colormap(get_theme())[to_colormap_index(positions)].tolist())


def paint_contours(
    transform: ViewTransform, surface: Surface, fills: list[int], painter: QPainter
) -> None:
    """Paint each sublevel set over the next higher one, on hatching where the loss is undefined."""

    def to_polygons(lines: Sequence[FloatArray]) -> list[QPolygonF]:
        if not lines:
            return []
        pixels = transform.to_pixels(np.concatenate(lines)).clip(-_MAX_PIXEL, _MAX_PIXEL)
        ends = accumulate(map(len, lines), initial=0)
        return [to_qpolygon(pixels[begin:end]) for begin, end in pairwise(ends)]

    def fill_region(rings: Iterable[QPolygonF], brush: QBrush) -> None:
        path = QPainterPath()  # Its fill rule is even-odd.
        for ring in rings:
            path.addPolygon(ring)
        painter.fillPath(path, brush)

    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    if not surface.is_finite:
        fill_region(to_polygons([surface.outline]), create_undefined_brush())
    regions = (surface.domain, *surface.sublevel_sets[::-1])
    rings = to_polygons([ring for region in regions for ring in region])
    remaining_rings = iter(rings)
    for region, fill in zip(regions, fills[::-1], strict=True):
        fill_region(islice(remaining_rings, len(region)), QBrush(QColor(fill)))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    set_pen(painter, create_cosmetic_pen(get_theme().text, 0.2))
    # Where a set's outline follows the edge of the grid, the plot's frame covers it.
    lines = rings[len(surface.domain) :]
    if not surface.is_finite:
        lines = to_polygons([line for level in surface.contour_lines for line in level])
    for line in lines:
        painter.drawPolyline(line)
