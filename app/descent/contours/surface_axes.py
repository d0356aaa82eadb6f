"""The 3-D view's three axes, with ticks and a grid on the floor and the two far walls."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from descentlab.app.descent.contours.surface_projection import BOX_HIGH, BOX_LOW, SurfaceProjection
from descentlab.app.plotting.drawing import create_cosmetic_pen, create_pen, draw_segments
from descentlab.app.plotting.ticks import compute_ticks
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_TICK_LENGTH = 4  # In pixels.


class BoxAxis(NamedTuple):
    ends: FloatArray  # In pixels; shape (2, 2).
    outward: FloatArray  # A unit vector in pixels, toward the labels.
    coordinates: FloatArray  # Of the ticks, in box space.
    tick_pixels: FloatArray
    tick_labels: list[str]


def compute_axes(projection: SurfaceProjection, metrics: QFontMetrics) -> list[BoxAxis]:
    """Return the weights' axes, on the floor's near edges, and the loss's, on the leftmost edge."""
    near_corner = -_get_far_corner(projection)
    left_corner = np.append(np.where(projection.rotation[0, :2] > 0, -1.0, 1.0), 0)
    axes = []
    for index, (low, high) in enumerate(projection.ranges):
        box_ends = np.tile(left_corner if index == 2 else near_corner, (2, 1))
        box_ends[:, index] = BOX_LOW[index], BOX_HIGH[index]
        ends = projection.to_pixels(box_ends)
        length = max(float(np.hypot(*(ends[1] - ends[0]))), 1e-9)
        tangent = (ends[1] - ends[0]) / length
        outward = np.array([tangent[1], -tangent[0]])
        if outward @ (ends[0] - projection.to_pixels(np.zeros(3))) < 0:
            outward = -outward

        def measure_label(text: str, tangent: FloatArray = tangent) -> float:
            size = metrics.horizontalAdvance(text) + 8, metrics.height()
            return float(np.min(size / np.maximum(np.abs(tangent), 1e-9)))

        ticks = compute_ticks(low, high, length, 1.6 * metrics.height(), measure_label)
        fractions = (np.array([tick.position for tick in ticks]) - low) / (high - low)
        coordinates = BOX_LOW[index] + fractions * (BOX_HIGH - BOX_LOW)[index]
        pixels = ends[0] + fractions[:, None] * (ends[1] - ends[0])
        axes.append(BoxAxis(ends, outward, coordinates, pixels, [tick.label for tick in ticks]))
    return axes


def _get_far_corner(projection: SurfaceProjection) -> FloatArray:
    return np.append(np.where(projection.rotation[2, :2] > 0, 1.0, -1.0), 0)


def paint_grid(painter: QPainter, projection: SurfaceProjection, axes: list[BoxAxis]) -> None:
    far_corner, lines = _get_far_corner(projection), []
    for index, axis in enumerate(axes):
        coordinates = [BOX_LOW[index], *axis.coordinates, BOX_HIGH[index]]
        for other in {0, 1, 2} - {index}:
            ends = np.tile(far_corner, (len(coordinates), 2, 1))
            ends[..., index], ends[..., other] = (
                np.c_[coordinates],
                (BOX_LOW[other], BOX_HIGH[other]),
            )
            lines.append(ends)
    segments = projection.to_pixels(np.vstack(lines)).reshape(-1, 4)
    draw_segments(painter, segments, create_cosmetic_pen(get_theme().border, 0.8))


def paint_axes(
    painter: QPainter,
    bounds: QRectF,
    axes: list[BoxAxis],
    titles: tuple[str, ...],
    highlighted_index: int | None,
) -> None:
    """Paint `axes` within `bounds`. A tick label that would overlap an earlier label is omitted."""
    colors, metrics = get_theme(), painter.fontMetrics()
    occupied: list[QRectF] = []

    def draw_label(text: str, pixel: FloatArray, outward: FloatArray, color: str) -> None:
        size = np.array([metrics.horizontalAdvance(text), metrics.height()], dtype=float)
        rect = QRectF(0, 0, *size)
        rect.moveCenter(QPointF(*pixel + outward * (np.abs(outward) @ size / 2 + 2)))
        rect.moveLeft(min(max(rect.left(), 0), bounds.width() - rect.width()))
        rect.moveTop(min(max(rect.top(), 0), bounds.height() - rect.height()))
        if text in titles or not any(rect.intersects(other) for other in occupied):
            occupied.append(rect.adjusted(-2, 2, 2, -2))
            painter.setPen(QColor(color))
            painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    for index, (axis, title) in reversed(list(enumerate(zip(axes, titles, strict=True)))):
        is_highlighted = index == highlighted_index
        tick_ends = axis.tick_pixels + _TICK_LENGTH * axis.outward
        segments = np.vstack([axis.ends.ravel(), np.hstack([axis.tick_pixels, tick_ends])])
        pen = create_pen(colors.accent, 2.5) if is_highlighted else create_pen(colors.muted)
        draw_segments(painter, segments, pen)
        color = colors.accent if is_highlighted else colors.text
        if index == 2:
            draw_label(title, axis.ends[1] - (0, 6), np.array([0.0, -1.0]), color)
        else:
            width = max(map(metrics.horizontalAdvance, axis.tick_labels), default=0)
            gap = np.abs(axis.outward) @ (width, metrics.height()) + _TICK_LENGTH + 2
            draw_label(title, axis.ends.mean(axis=0) + gap * axis.outward, axis.outward, color)
        for text, pixel in zip(axis.tick_labels, tick_ends, strict=True):
            draw_label(text, pixel, axis.outward, colors.muted)
