"""Draws lines, arrows and annotations from arrays of pixel coordinates."""

import math
from functools import lru_cache

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from descentlab.app.plotting.layer import get_raster_scale
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_MAX_HAIRLINE_SCALE = 2
_MAX_LISTED_COUNT = 16  # Up to this many points or lines, a list is faster than a shared buffer.
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine


def with_alpha(color: str, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(opacity)
    return result


def create_pen(
    color: str, width: float = 1.0, style: Qt.PenStyle = SOLID, opacity: float = 1.0
) -> QPen:
    return QPen(_get_shared_pen(color, width * get_theme().scale, style, opacity))


@lru_cache(maxsize=256)
def _get_shared_pen(color: str, width: float, style: Qt.PenStyle, opacity: float) -> QPen:
    return QPen(with_alpha(color, opacity), width, style, Qt.PenCapStyle.SquareCap)


def create_cosmetic_pen(color: str, opacity: float = 1.0) -> QPen:
    """Return a cosmetic one-pixel pen, which Qt draws many times faster than wider ones."""
    return create_pen(color, 0, opacity=opacity)


def set_pen(painter: QPainter, pen: QPen) -> None:
    """Set `pen`, widening a hairline in vector or upscaled output, where it is too faint."""
    is_too_thin = not pen.widthF() and (get_raster_scale(painter) or np.inf) > _MAX_HAIRLINE_SCALE
    painter.setPen(QPen(pen.color(), 0.7) if is_too_thin else pen)


def to_qpolygon(pixels: FloatArray) -> QPolygonF:
    if len(pixels) <= _MAX_LISTED_COUNT:
        return QPolygonF([QPointF(x, y) for x, y in pixels.tolist()])
    result: QPolygonF = create_qpolygonf(len(pixels))
    ndarray_from_qpolygonf(result)[:] = pixels
    return result


def draw_segments(painter: QPainter, segments: FloatArray, pen: QPen) -> None:
    """Draw (n, 4) `segments` separately: a wide, self-intersecting polyline takes Qt a second."""
    set_pen(painter, pen)
    if len(segments) > _MAX_LISTED_COUNT:
        lines = PrimitiveArray(QLineF, 4)
        lines.resize(len(segments))
        lines.ndarray()[:] = segments
        painter.drawLines(*lines.drawargs())
    elif len(segments):
        painter.drawLines([QLineF(*segment) for segment in segments.tolist()])


def draw_line(painter: QPainter, transform: ViewTransform, pixels: FloatArray, pen: QPen) -> None:
    if len(pixels) == 2:
        x1, y1, x2, y2 = pixels.ravel().tolist()
        if transform.contains_point(x1, y1, 1) and transform.contains_point(x2, y2, 1):
            set_pen(painter, pen)
            painter.drawLine(QLineF(x1, y1, x2, y2))
            return
    segments, _visible = transform.clip_segments(pixels[:-1], pixels[1:])
    draw_chained_segments(painter, segments, pen)


def draw_chained_segments(painter: QPainter, segments: FloatArray, pen: QPen) -> None:
    """Draw the (n, 4) `segments` of a polyline, which may have gaps."""
    if pen.style() == SOLID or not len(segments):
        draw_segments(painter, segments, pen)
        return
    # Use polylines, so that the dash pattern continues across segments.
    painter.setPen(pen)
    is_gap = np.abs(segments[1:, :2] - segments[:-1, 2:]).sum(axis=1) > 0.01
    for polyline in np.split(segments, np.flatnonzero(is_gap) + 1):
        painter.drawPolyline(to_qpolygon(np.vstack([polyline[:1, :2], polyline[:, 2:]])))


def draw_arrow(
    painter: QPainter,
    transform: ViewTransform,
    start: FloatArray,
    end: FloatArray,
    color: str,
    width: float = 2.0,
) -> None:
    # Complex numbers, since NumPy's overhead on two-element arrays exceeds the painting.
    tail, tip = complex(*start.tolist()), complex(*end.tolist())
    length = math.hypot((tip - tail).real, (tip - tail).imag)
    if not length >= 2:
        return
    axial = (tip - tail) / length * min(length, (4 + 2.5 * width) * get_theme().scale)
    base, lateral = tip - axial, 0.42j * axial
    shaft = np.array([start, (base.real, base.imag)])
    draw_line(painter, transform, shaft, create_pen(color, width))
    if transform.contains_point(tip.real, tip.imag, 10):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(color))
        head = [QPointF(each.real, each.imag) for each in (tip, base + lateral, base - lateral)]
        painter.drawConvexPolygon(QPolygonF(head))


def draw_annotation(painter: QPainter, bounds: QRectF, anchor: QPointF, text: str) -> None:
    """Draw `text` in a box next to `anchor`, within `bounds`."""
    theme = get_theme()
    flags = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
    metrics = QFontMetricsF(painter.font())
    size = metrics.boundingRect(bounds.adjusted(0, 0, -12, 0), flags, text).size()
    box = QRectF(anchor + QPointF(12, -size.height() - 14), size + QSizeF(8, 4))
    if box.right() > bounds.right():
        box.moveRight(anchor.x() - 12)
    if box.top() < bounds.top():
        box.moveTop(anchor.y() + 14)
    box.moveLeft(max(bounds.left() + 1, min(box.left(), bounds.right() - box.width() - 1)))
    box.moveTop(max(bounds.top() + 1, min(box.top(), bounds.bottom() - box.height() - 1)))
    painter.setPen(create_pen(theme.border))
    painter.setBrush(with_alpha(theme.surface, 0.93))
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor(theme.text))
    painter.drawText(box.adjusted(4, 2, 2, 0), flags, text)
