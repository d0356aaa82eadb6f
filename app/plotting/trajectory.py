"""An optimization path, decimated to screen resolution and drawn up to a given step."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPen

from descentlab.app.plotting.drawing import (
    SOLID,
    create_cosmetic_pen,
    create_pen,
    draw_chained_segments,
    draw_line,
    draw_segments,
    to_qpolygon,
)
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import BoolArray, FloatArray, IntArray

_CELL_PIXELS = 1.5  # Consecutive points in one cell of this size are merged.
_MAX_WIDE_LENGTH = 5000  # In pixels. Longer paths overlap themselves, and use a thin pen.
_DECIMATION_LENGTH = 150_000
_DOT_EXTRA_WIDTH, _MIN_DOT_SPACING = 3, 5  # In pixels.
_SHAPE_RADIUS, _CASING_EXTRA_WIDTH = 3.3, 3  # In pixels.
_MAX_DOT_COUNT = 400
_LAYER_MARGIN = 12  # In pixels, around the path. It covers the dots and the pen.


class PathStyle(NamedTuple):
    """The line and the dots tell paths apart without their colors."""

    color: str
    width: float
    line_style: Qt.PenStyle = SOLID
    dot_shape: str = "circle"
    casing_color: str | None = None  # Of a wider line below, for contrast with the background.


class Trajectory:
    def __init__(
        self,
        transform: ViewTransform,
        pixels: FloatArray,
        steps: IntArray,
        style: PathStyle,
    ) -> None:
        self._transform, self._style, self._layer = transform, style, CachedLayer()
        cells = np.floor(pixels / _CELL_PIXELS)
        has_moved = cells[1:] != cells[:-1]
        kept = np.flatnonzero(np.append(True, has_moved[:, 0] | has_moved[:, 1]))
        self.points, self._steps = pixels.T.take(kept, axis=1).T, steps[kept]
        segments, visible = transform.clip_segments(self.points[:-1], self.points[1:])
        x1, y1, x2, y2 = segments.T
        lengths = np.sqrt((x2 - x1) ** 2 + (y2 - y1) ** 2)
        # Further segments mostly overdraw earlier ones, so the stride grows with path length.
        arc_lengths = np.cumsum(lengths)
        is_drawn: slice | BoolArray = slice(None)
        if lengths.sum() >= _DECIMATION_LENGTH:
            stride = np.maximum(1, 2 * arc_lengths // _DECIMATION_LENGTH).astype(np.int64) ** 2
            is_drawn = np.arange(len(segments)) % stride == 0
        self._segments, self._end_steps = segments[is_drawn], self._steps[1:][visible][is_drawn]
        self._arc_lengths = np.append(0, arc_lengths[is_drawn])  # Before each segment.
        self._is_wide = lengths.sum() <= _MAX_WIDE_LENGTH
        self._layer_area = transform.crop_to(self.points, _LAYER_MARGIN * get_theme().scale)
        self._last_step, self._has_every_step = steps[-1], steps[-1] == len(steps) - 1
        dot_indices = _select_dots(transform, pixels, steps)
        self.dot_pixels, self.dot_steps = pixels[dot_indices], steps[dot_indices]

    def covers_background(self, step: int) -> bool:
        """Return whether the path up to `step` is whole and opaque."""
        is_plain = self._style.line_style == SOLID and self._style.casing_color is None
        return bool(is_plain and self._is_wide and step >= self._last_step)

    def draw_background(self, painter: QPainter) -> None:
        color, casing_color = self._style.color, self._style.casing_color
        if casing_color is not None:
            width = self._style.width + _CASING_EXTRA_WIDTH
            pen = (
                create_pen(casing_color, width)
                if self._is_wide
                else create_cosmetic_pen(casing_color)
            )
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            draw_segments(painter, self._segments, pen)
        wide_pen, thin_pen = create_pen(color, 1.5, opacity=0.3), create_cosmetic_pen(color, 0.12)
        draw_segments(painter, self._segments, wide_pen if self._is_wide else thin_pen)
        self._draw_dots(painter, 0, int(self.dot_steps.max(initial=0)), opacity=0.35)

    def draw_until(
        self, painter: QPainter, step: int, recent_pixels: FloatArray, end_pixel: FloatArray
    ) -> None:
        """Draw the path up to `step`, then to `end_pixel`.

        `recent_pixels` has the points up to `step` undecimated, and may be empty.
        """
        color = self._style.color
        if self._has_every_step:
            recent_pixels = recent_pixels[-1:]

        def get_end_step(segment_count: int) -> int:
            return int(self._end_steps[segment_count - 1]) if segment_count else 0

        def draw_range(target: QPainter, start: int, stop: int) -> None:
            pen = self._create_pen(start) if self._is_wide else create_cosmetic_pen(color, 0.75)
            draw_chained_segments(target, self._segments[start:stop], pen)
            self._draw_dots(target, get_end_step(start), get_end_step(stop))

        recent_start = step - max(0, len(recent_pixels) - 1)
        count = int(self._end_steps.searchsorted(recent_start, "right"))
        if count:
            self._layer.draw_incremental(painter, self._layer_area, None, count, draw_range)
        junction = self.points[max(0, int(self._steps.searchsorted(recent_start, "right")) - 1)]
        tail = np.concatenate([junction[None], recent_pixels, end_pixel[None]])
        pen = self._create_pen(count) if self._is_wide else create_pen(color, 1.3)
        draw_line(painter, self._transform, tail, pen)
        self._draw_dots(painter, get_end_step(count), step)

    def _create_pen(self, segment_index: int) -> QPen:
        """Return a pen whose dashes continue those before `segment_index`."""
        pen = create_pen(self._style.color, self._style.width, self._style.line_style)
        if self._style.line_style != SOLID:
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)  # Square caps would half fill the gaps.
            pen.setDashOffset(float(self._arc_lengths[segment_index]) / pen.widthF())
        return pen

    def _draw_dots(
        self, painter: QPainter, after_step: int, last_step: int, opacity: float = 1.0
    ) -> None:
        if after_step >= last_step or not len(self.dot_steps):
            return
        start, stop = self.dot_steps.searchsorted((after_step, last_step), "right")
        style = self._style
        if style.dot_shape != "circle":
            symbol = Symbol(style.dot_shape, style.color, _SHAPE_RADIUS, opacity=opacity)
            draw_symbols(painter, symbol, self.dot_pixels[start:stop])
        elif start < stop:
            pen = create_pen(style.color, style.width + _DOT_EXTRA_WIDTH, opacity=opacity)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.drawPoints(to_qpolygon(self.dot_pixels[start:stop]))


@np.errstate(all="ignore")
def _select_dots(transform: ViewTransform, pixels: FloatArray, steps: IntArray) -> IntArray:
    """Return the indices of the visible steps after the start that can be told apart."""
    spacing = _MIN_DOT_SPACING * get_theme().scale
    # Dots on a thinned path would suggest that the steps between them do not exist.
    x_offsets, y_offsets = np.diff(pixels.T)
    is_separate = (x_offsets**2 + y_offsets**2 >= spacing**2) & (np.diff(steps) == 1)
    is_candidate = np.append(False, is_separate) & np.append(is_separate, True)
    is_visible = transform.contains(pixels)
    if not 0 < np.count_nonzero(is_candidate & is_visible) <= _MAX_DOT_COUNT:
        return np.empty(0, dtype=np.int64)
    columns, rows = (pixels.T.compress(is_visible, axis=1) / spacing).astype(np.int64)
    cells = rows * (columns.max() + 1) + columns
    is_candidate[is_visible] &= np.bincount(cells)[cells] == 1
    return np.flatnonzero(is_candidate & is_visible)
