"""A training and a held-out score against one quantity: a validation or a learning curve."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import (
    DASHED,
    create_pen,
    draw_line,
    to_qpolygon,
    with_alpha,
)
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import LINE, Symbol, draw_symbols
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_BAND_OPACITY = 0.16
_MIN_SCORE_SPAN = 0.1  # A narrower axis would magnify noise.


@dataclass(frozen=True, eq=False)
class ScoreCurves:
    x_values: FloatArray
    scores: FloatArray  # Value × fold, on held-out rows.
    train_scores: FloatArray | None
    color: str
    chosen_index: int | None = None


class ScorePlot(Plot):
    def __init__(self, is_logarithmic: bool) -> None:
        super().__init__(movable=False, margin=46)
        self.axes[0].is_logarithmic = is_logarithmic
        self.legend = Legend()
        self.curves: ScoreCurves | None = None
        self.message = ""  # Shown instead of curves.

    def show_message(self, message: str) -> None:
        self.curves, self.message = None, message
        self.legend.set_items([])
        self.setAccessibleDescription(message)
        self.viewport().update()

    def show_curves(self, curves: ScoreCurves, x_label: str, y_label: str) -> None:
        self.curves, self.message = curves, ""
        x, theme = self._get_x_coordinates(), get_theme()
        levels = [*self._compute_band()]
        items: list[LegendItem] = [(Symbol(LINE, curves.color, 2), _("held-out folds, ± 1 SD"))]
        if curves.train_scores is not None:
            levels.append(curves.train_scores.mean(axis=1))
            items.append((Symbol(LINE, theme.muted, 1.5, style=DASHED), _("training rows")))
        if curves.chosen_index is not None:
            items.append((_get_chosen_symbol(), _("chosen")))
        low, high = float(np.nanmin(levels)), float(np.nanmax(levels))
        x_margin = 0.05 * (np.ptp(x) or 1.0)
        y_margin = max(0.06 * (high - low), (_MIN_SCORE_SPAN - (high - low)) / 2)
        top = min(high + y_margin, 1.01)
        self.set_bounds((x[0] - x_margin, x[-1] + x_margin, low - y_margin, top))
        self.set_labels(x_label, y_label)
        self.legend.set_items(items)
        self.setAccessibleDescription("; ".join(map(self._describe_point, range(len(x)))))
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.curves is not None:
            super().paintEvent(event)
            return
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self.background_color)
            painter.setPen(QColor(get_theme().muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.viewport().rect().adjusted(20, 0, -20, 0), flags, self.message)

    def draw(self, painter: QPainter) -> None:
        if (curves := self.curves) is None:
            return
        frame = self.view_transform
        low, high = map(self._to_pixels, self._compute_band())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_alpha(curves.color, _BAND_OPACITY))
        painter.drawPolygon(to_qpolygon(np.vstack([low, high[::-1]])))
        if curves.train_scores is not None:
            train_pixels = self._to_pixels(curves.train_scores.mean(axis=1))
            draw_line(painter, frame, train_pixels, create_pen(get_theme().muted, 1.5, DASHED))
        pixels = self._to_pixels(curves.scores.mean(axis=1))
        draw_line(painter, frame, pixels, create_pen(curves.color, 2))
        draw_symbols(painter, Symbol("circle", curves.color, 3), pixels)
        if curves.chosen_index is not None:
            draw_symbols(painter, _get_chosen_symbol(), pixels[curves.chosen_index])

    def get_hover_text(self, pixel: FloatArray) -> str:
        if self.curves is None:
            return ""
        x = self.view_transform.to_data(pixel)[0]
        return self._describe_point(int(np.abs(self._get_x_coordinates() - x).argmin()))

    def _describe_point(self, index: int) -> str:
        assert self.curves is not None
        value, score = self.curves.x_values[index], self.curves.scores[index].mean()
        return f"{self.labels[0]}: {format_number(value)}, {self.labels[1]}: {score:.3f}"

    def _get_x_coordinates(self) -> FloatArray:
        assert self.curves is not None
        values = self.curves.x_values
        return np.log10(values) if self.axes[0].is_logarithmic else values

    def _compute_band(self) -> tuple[FloatArray, FloatArray]:
        assert self.curves is not None
        mean, deviation = self.curves.scores.mean(axis=1), self.curves.scores.std(axis=1)
        return np.maximum(mean - deviation, 0), np.minimum(mean + deviation, 1)

    def _to_pixels(self, scores: FloatArray) -> FloatArray:
        return self.view_transform.to_pixels(np.column_stack([self._get_x_coordinates(), scores]))


def _get_chosen_symbol() -> Symbol:
    return Symbol("circle", get_theme().text, 7, is_hollow=True)
