"""Markers shared by plots and legends."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from descentlab.app.plotting.drawing import SOLID, create_pen, to_qpolygon, with_alpha
from descentlab.app.plotting.layer import create_blank_image, get_raster_scale
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import Theme, get_theme
from descentlab.core.arrays import FloatArray

LINE, ARROW = "line", "arrow"
CLASS_SHAPES = (
    *("circle", "triangle", "square", "diamond", "triangle_down"),
    *("plus", "star", "cross", "triangle_right", "hourglass"),
)
_CULLING_MARGIN = 10  # In pixels.
_MAX_LOOPED_COUNT = 16  # Up to this many points, a loop is faster than NumPy.
_PLUS_ANGLES = np.repeat(np.arange(4) * np.pi / 2, 3) + np.tile([-0.32, 0.32, np.pi / 4], 4)
# By shape: the vertices' distances in radii, and their angles clockwise from the top.
_POLYGONS = {
    "triangle": ([1.35] * 3, np.radians([0, 120, 240])),
    "triangle_down": ([1.35] * 3, np.radians([60, 180, 300])),
    "triangle_right": ([1.35] * 3, np.radians([90, 210, 330])),
    "square": ([1.25] * 4, np.radians([45, 135, 225, 315])),
    "hourglass": ([1.4, 0.3, 1.4] * 2, np.radians([45, 90, 135, 225, 270, 315])),
    "diamond": ([1.3] * 4, np.radians([0, 90, 180, 270])),
    "star": ([1.5, 0.65] * 5, np.radians(np.arange(10) * 36)),
    "plus": ([1.4, 1.4, 0.62] * 4, _PLUS_ANGLES),
    "cross": ([1.4, 1.4, 0.62] * 4, _PLUS_ANGLES + np.pi / 4),
}


class Symbol(NamedTuple):
    shape: str
    color: str
    radius: float = 4.0
    is_hollow: bool = False
    opacity: float = 1.0
    letter: str = ""  # Drawn inside, so that markers differ by more than color.
    style: Qt.PenStyle = SOLID  # Used only by LINE.
    has_edge: bool = False  # Adds a dark outline, for contrast on a region of the same color.
    edge_color: str = ""  # Replaces the outline, for a fill that may match the background.
    line_width: float = 1.4  # Of a hollow symbol.


def get_class_symbol(class_index: int, hollow: bool = False, rows: int = 1) -> Symbol:
    """Return a class's marker, whose area grows with the number of coincident `rows`.

    With two classes, the negative one has index 0 and the positive one index 1.
    """
    radius = round(3.8 * min(rows, 5) ** 0.4, 1)
    shape, color = CLASS_SHAPES[class_index], get_theme().classes[class_index]
    return Symbol(shape, color, radius, hollow, 0.85, has_edge=True)


def get_highlight_symbol() -> Symbol:
    """Return the ring around the mark that is hovered in any panel."""
    return Symbol("circle", get_theme().accent, 10, is_hollow=True, line_width=2.5)


def draw_handle(painter: QPainter, pixel: FloatArray, angle: float, is_hovered: bool) -> None:
    """Draw the capsule that marks a line as draggable. `angle` is the line's, in degrees."""
    theme = get_theme()
    scale = theme.scale * (1.25 if is_hovered else 1)
    painter.save()
    painter.translate(*pixel.tolist())
    painter.rotate(angle)
    painter.scale(scale, scale)
    painter.setPen(create_pen(theme.accent, 1.6 / theme.scale))
    painter.setBrush(QColor(theme.accent if is_hovered else theme.surface))
    painter.drawRoundedRect(QRectF(-9, -3.5, 18, 7), 3.5, 3.5)
    painter.restore()


def _create_path(shape: str, radius: float) -> QPainterPath:
    path = QPainterPath()
    if shape == "circle":
        path.addEllipse(QPointF(), radius, radius)
        return path
    radii, angles = _POLYGONS[shape]
    vertices = np.column_stack([np.sin(angles), -np.cos(angles)]) * np.c_[radii] * radius
    path.addPolygon(to_qpolygon(np.vstack([vertices, vertices[:1]])))
    return path


def _paint_symbol(painter: QPainter, symbol: Symbol, theme: Theme) -> None:
    radius = symbol.radius * theme.scale
    if symbol.is_hollow:
        painter.setPen(
            QPen(with_alpha(symbol.color, symbol.opacity), symbol.line_width * theme.scale)
        )
        painter.setBrush(Qt.BrushStyle.NoBrush)
    else:
        painter.setPen(QPen(with_alpha(theme.surface, 0.9), max(0.7, radius / 5)))
        if symbol.has_edge and not theme.is_dark:
            painter.setPen(QPen(QColor(symbol.color).darker(160), 0.7 * theme.scale))
        if symbol.edge_color:
            painter.setPen(QPen(with_alpha(symbol.edge_color, 0.75), 0.9 * theme.scale))
        painter.setBrush(with_alpha(symbol.color, symbol.opacity))
    painter.drawPath(_create_path(symbol.shape, radius))
    if symbol.letter:
        font = painter.font()
        font.setPixelSize(round(1.4 * radius))
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(theme.surface))
        box = _create_path("circle", radius).boundingRect()
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, symbol.letter)


@lru_cache(maxsize=256)
def _render_sprite(symbol: Symbol, theme: Theme, scale: float) -> tuple[QImage, float]:
    half_size = round(1.6 * symbol.radius * theme.scale + 2)
    image = create_blank_image(2 * half_size, 2 * half_size, scale)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(half_size, half_size)
        _paint_symbol(painter, symbol, theme)
    return image, half_size


def draw_symbols(
    painter: QPainter, symbol: Symbol, pixels: FloatArray, transform: ViewTransform | None = None
) -> None:
    """Draw `symbol` at `pixels`, of shape (2,) or (n, 2), skipping those outside `transform`."""
    if not len(pixels):
        return
    pixels, scale = pixels.reshape(-1, 2), get_raster_scale(painter)
    if transform is not None and len(pixels) > _MAX_LOOPED_COUNT:
        pixels, transform = pixels[transform.contains(pixels, _CULLING_MARGIN)], None
        if scale == 1:  # Qt rounds them too, but a QPointF costs as much as the drawing.
            image, half_size = _render_sprite(symbol, get_theme(), scale)
            for x, y in np.floor(pixels + (0.5 - half_size)).astype(int).tolist():
                painter.drawImage(x, y, image)
            return
    points = pixels.tolist()
    if transform is not None:
        points = [(x, y) for x, y in points if transform.contains_point(x, y, _CULLING_MARGIN)]
    if scale is None:
        for x, y in points:
            painter.save()
            painter.translate(x, y)
            _paint_symbol(painter, symbol, get_theme())
            painter.restore()
        return
    image, half_size = _render_sprite(symbol, get_theme(), scale)
    for x, y in points:
        painter.drawImage(QPointF(x - half_size, y - half_size), image)
