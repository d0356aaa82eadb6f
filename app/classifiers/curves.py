"""The ROC and precision-recall curves, with the threshold as a point to drag on one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter

from descentlab.app.messages.evaluation_tables import format_metric_label
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import DASHED, DOTTED, SOLID, create_pen, draw_line
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import LINE, Symbol, draw_symbols
from descentlab.app.widgets import theme
from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.metrics import BinaryConfusion, ThresholdCurve

_LINE_STYLES = (SOLID, Qt.PenStyle.DashDotLine, DOTTED, Qt.PenStyle.DashDotDotLine)


@dataclass(frozen=True)
class StyledCurve:
    label: str
    curve: ThresholdCurve
    color: str
    index: int  # Selects the dash pattern, which tells the curves apart in grayscale.
    is_focused: bool

    @property
    def symbol(self) -> Symbol:
        if self.is_focused:
            return Symbol(LINE, self.color, 2.6)
        return Symbol(LINE, self.color, 1.3, style=_LINE_STYLES[self.index % len(_LINE_STYLES)])


class CurvePlot(Plot):
    threshold_dragged = Signal(object)  # The new threshold.

    def __init__(self, is_roc: bool) -> None:
        super().__init__(movable=False, margin=42)
        self._is_roc, self._layer = is_roc, CachedLayer()
        self.curves: Sequence[StyledCurve] = ()
        self._focused: StyledCurve | None = None
        self._points = np.empty((0, 2))  # Of the focused curve.
        self.operating_point = np.full(2, np.nan)
        self.set_bounds((-0.05, 1.05, -0.05, 1.05))

    def show_classes(self, classes: Sequence[str], class_index: int) -> None:
        recall = "sensitivity" if len(classes) == 2 else "recall"
        metrics = ("false_positive_rate", recall, "precision")
        labels = [format_metric_label(metric, classes, class_index) for metric in metrics]
        self.set_labels(*(labels[:2] if self._is_roc else labels[1:]))

    def show_curves(self, curves: Sequence[StyledCurve], confusion: BinaryConfusion | None) -> None:
        """Draw `curves`, and mark `confusion` on the focused one."""
        focused = next((curve for curve in curves if curve.is_focused), None)
        if focused is not None and focused != self._focused:
            self._points = self._get_points(focused.curve)
        self.curves, self._focused = tuple(curves), focused
        if confusion is not None:
            values = 1 - confusion.specificity, confusion.sensitivity, confusion.precision
            self.operating_point = np.array(values[:2] if self._is_roc else values[1:])
        self.redraw()

    def _get_points(self, curve: ThresholdCurve) -> FloatArray:
        axes = curve.false_positive_rate, curve.sensitivity, curve.precision
        return np.column_stack(axes[:2] if self._is_roc else axes[1:])

    def draw(self, painter: QPainter) -> None:
        if self._focused is None:
            return
        self._layer.draw(painter, self.view_transform, self.curves, self._draw_curves)
        if np.isfinite(self.operating_point).all():
            position = self.view_transform.to_pixels(self.operating_point)
            draw_symbols(painter, Symbol("circle", self._focused.color, 6), position)
            draw_symbols(
                painter, Symbol("circle", theme.get_theme().text, 7, is_hollow=True), position
            )

    def _draw_curves(self, painter: QPainter) -> None:
        assert self._focused is not None
        frame, prevalence = self.view_transform, self._focused.curve.precision[-1]
        chance = np.array(
            [[0, 0], [1, 1]] if self._is_roc else [[0, prevalence], [1, prevalence]], dtype=float
        )
        draw_line(
            painter, frame, frame.to_pixels(chance), create_pen(theme.get_theme().muted, 1, DASHED)
        )
        for styled in sorted(self.curves, key=lambda each: each.is_focused):
            points, symbol = self._get_points(styled.curve), styled.symbol
            points = points[np.isfinite(points).all(axis=1)]
            if not len(points):
                continue
            if not self._is_roc:
                # Precision does not change linearly between points, so it is a step function.
                recall = np.repeat(np.append(0, points[:, 0]), 2)[1:-1]
                points = np.column_stack([recall, np.repeat(points[:, 1], 2)])
            pixels = frame.to_pixels(points)
            is_new_pixel = np.append(True, np.diff(pixels.round(), axis=0).any(axis=1))
            pen = create_pen(symbol.color, symbol.radius, symbol.style)
            draw_line(painter, frame, pixels[is_new_pixel], pen)

    def _find_nearest_threshold(self, pixel: FloatArray) -> tuple[int, float] | None:
        """Return the index and the threshold of the focused curve's point nearest to `pixel`."""
        distances = np.hypot(*(self.view_transform.to_pixels(self._points) - pixel).T)
        if self._focused is None or np.isnan(distances).all():
            return None
        index = int(np.nanargmin(distances))
        return index, self._focused.curve.round_threshold(index)

    def begin_drag(self, pixel: FloatArray) -> bool:
        self.drag_to(pixel)
        return True

    def drag_to(self, pixel: FloatArray) -> None:
        if (nearest := self._find_nearest_threshold(pixel)) is not None:
            self.threshold_dragged.emit(nearest[1])

    def get_hover_text(self, pixel: FloatArray) -> str:
        if (nearest := self._find_nearest_threshold(pixel)) is None:
            return ""
        index, threshold = nearest[0], format_number(nearest[1])
        values = zip(self.labels, self._points[index], strict=True)
        lines = (f"{label}: {value:.2f}" for label, value in values)
        return "\n".join([_("Threshold {value}").format(value=threshold), *lines])

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        return Qt.CursorShape.PointingHandCursor
