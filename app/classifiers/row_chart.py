"""A chart with one labelled row per model or feature: bars, intervals and dots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip

from descentlab.app.plotting.drawing import DASHED, create_pen, with_alpha
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.plotting.ticks import Tick, compute_ticks
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import escape_tooltip, get_small_font

_VERTICAL_CENTER = Qt.AlignmentFlag.AlignVCenter
_CENTER = Qt.AlignmentFlag.AlignCenter
_MAX_ROW_HEIGHT = 170


@dataclass(frozen=True)
class ChartRow:
    label: str
    text: str  # Written at the right.
    color: str = ""
    bar: float | None = None
    error_bar: tuple[float, float] | None = None
    dots: tuple[float, ...] = ()
    mean: float | None = None
    diamond: float | None = None
    class_shares: tuple[float, ...] = ()  # Stacked, in the classes' colors.


@dataclass(frozen=True)
class Axis:
    title: str = ""
    lowest: float = 0.0
    highest: float = 1.0
    percent: bool = False
    logarithmic: bool = False  # Values are then base-10 logarithms.
    reference: float | None = None
    reference_label: str = ""

    def compute_ticks(self, length: float, metrics: QFontMetrics) -> list[Tick]:
        factor, suffix = (100, "%") if self.percent else (1, "")
        ticks = compute_ticks(
            factor * self.lowest,
            factor * self.highest,
            length,
            4 * metrics.height(),
            lambda label: metrics.horizontalAdvance(f" {label}{suffix} "),
            is_logarithmic=self.logarithmic,
        )
        return [Tick(position / factor, label + suffix) for position, label in ticks]


class RowChart(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[ChartRow] = ()
        self.axis = Axis()
        self.message = ""  # Shown instead of rows.
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(6 * self._line_height)

    def show_rows(self, rows: Sequence[ChartRow], axis: Axis) -> None:
        if (rows, axis, "") != (self.rows, self.axis, self.message):
            self.rows, self.axis, self.message = rows, axis, ""
            self.setAccessibleDescription("; ".join(f"{row.label}: {row.text}" for row in rows))
            self._update_scroll_range()

    def show_message(self, message: str) -> None:
        self.rows, self.message = (), message
        self.setAccessibleDescription(message)
        self._update_scroll_range()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_range()

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height()

    @property
    def _top_margin(self) -> int:
        return self._line_height + 2 if self.axis.reference_label else 4

    def _get_row_layout(self) -> tuple[int, float]:
        """Return the number of visible rows and the row height."""
        available = self.viewport().height() - self._top_margin - 2 * self._line_height - 6
        visible_count = max(1, min(len(self.rows), available // (self._line_height + 1)))
        return visible_count, min(
            available / visible_count, _MAX_ROW_HEIGHT * theme.get_theme().scale
        )

    def _update_scroll_range(self) -> None:
        visible_count = self._get_row_layout()[0]
        self.verticalScrollBar().setRange(0, max(0, len(self.rows) - visible_count))
        self.verticalScrollBar().setPageStep(visible_count)
        self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            visible_count, height = self._get_row_layout()
            index = int((event.y() - self._top_margin) // height)
            if self.rows and 0 <= index < visible_count:
                row = self.rows[self.verticalScrollBar().value() + index]
                QToolTip.showText(
                    event.globalPos(), escape_tooltip(f"{row.label}: {row.text}"), self
                )
                return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.rows:
                self._draw(painter)
            else:
                painter.setPen(QColor(theme.get_theme().muted))
                rect = self.viewport().rect().adjusted(20, 0, -20, 0)
                painter.drawText(rect, _CENTER | Qt.TextFlag.TextWordWrap, self.message)

    def _draw(self, painter: QPainter) -> None:
        colors, metrics, width = theme.get_theme(), self.fontMetrics(), self.viewport().width()
        visible_count, height = self._get_row_layout()
        rows = self.rows[self.verticalScrollBar().value() :][:visible_count]
        left = min(
            max(metrics.horizontalAdvance(row.label) for row in rows) + 20, int(0.48 * width)
        )
        right = min(max(metrics.horizontalAdvance(row.text) for row in rows) + 24, int(0.4 * width))
        area = QRectF(left, self._top_margin, width - left - right, visible_count * height)
        self._draw_axis(painter, area)
        for index, row in enumerate(rows):
            top = area.top() + index * height
            self._draw_marks(painter, area, row, top + height / 2, height)
            painter.setPen(QColor(colors.text if row.color else colors.muted))
            label = metrics.elidedText(row.label, Qt.TextElideMode.ElideMiddle, left - 14)
            flags = _VERTICAL_CENTER | Qt.AlignmentFlag.AlignRight
            painter.drawText(QRectF(0, top, left - 10, height), flags, label)
            text = metrics.elidedText(row.text, Qt.TextElideMode.ElideRight, right - 14)
            painter.drawText(
                QRectF(area.right() + 12, top, right - 12, height), _VERTICAL_CENTER, text
            )
        if self.axis.reference is not None:
            x = self._to_pixel_x(area, self.axis.reference)
            painter.setPen(create_pen(colors.text, 1.2, DASHED))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            painter.setFont(get_small_font(self.font()))
            rect = painter.boundingRect(
                QRectF(x, 0, 0, self._top_margin), _CENTER, self.axis.reference_label
            )
            rect.moveLeft(max(2, min(rect.left(), width - rect.width() - 2)))
            painter.drawText(rect, _CENTER, self.axis.reference_label)

    def _to_pixel_x(self, area: QRectF, value: float) -> float:
        fraction = (value - self.axis.lowest) / (self.axis.highest - self.axis.lowest)
        return area.left() + area.width() * min(1.0, max(0.0, fraction))

    def _draw_axis(self, painter: QPainter, area: QRectF) -> None:
        colors, line_height = theme.get_theme(), self._line_height
        painter.save()
        painter.setFont(get_small_font(self.font()))
        for value, text in self.axis.compute_ticks(area.width(), painter.fontMetrics()):
            x = round(self._to_pixel_x(area, value)) + 0.5
            painter.setPen(create_pen(colors.border, 1 / colors.scale, opacity=0.7))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            painter.setPen(QColor(colors.muted))
            painter.drawText(QRectF(x - 50, area.bottom() + 2, 100, line_height), _CENTER, text)
        painter.setPen(QColor(colors.text))
        width = self.viewport().width()
        title = painter.fontMetrics().elidedText(
            self.axis.title, Qt.TextElideMode.ElideRight, width
        )
        rect = QRectF(area.left(), area.bottom() + line_height + 2, area.width(), line_height)
        if painter.fontMetrics().horizontalAdvance(title) > area.width():
            rect = QRectF(0, rect.top(), width, line_height)
        painter.drawText(rect, _CENTER, title)
        painter.restore()

    def _draw_marks(
        self, painter: QPainter, area: QRectF, row: ChartRow, y: float, height: float
    ) -> None:
        colors, half_height = theme.get_theme(), min(0.31 * height, 28 * theme.get_theme().scale)
        bars = [] if row.bar is None else [(0.0, row.bar, row.color)]
        edges = np.cumsum([0, *row.class_shares]).tolist()
        for start, stop, color in [*bars, *zip(edges, edges[1:], colors.classes, strict=False)]:
            ends = (
                QPointF(self._to_pixel_x(area, start), y - half_height),
                QPointF(self._to_pixel_x(area, stop), y + half_height),
            )
            painter.setPen(create_pen(colors.surface) if row.class_shares else Qt.PenStyle.NoPen)
            painter.setBrush(with_alpha(color, 0.62))
            painter.drawRoundedRect(QRectF(*ends).normalized(), 2, 2)
        if row.error_bar is not None:
            low, high = (self._to_pixel_x(area, end) for end in row.error_bar)
            painter.setPen(create_pen(colors.text, 1.4))
            painter.drawLine(QLineF(low, y, high, y))
            for x in (low, high):
                painter.drawLine(QLineF(x, y - half_height / 2.5, x, y + half_height / 2.5))
        if row.dots:
            # Vertical offsets keep equal scores from overlapping.
            heights = y + half_height * np.linspace(-1, 1, len(row.dots))
            dots = np.column_stack([[self._to_pixel_x(area, dot) for dot in row.dots], heights])
            draw_symbols(painter, Symbol("circle", row.color, 3.4, opacity=0.75), dots)
        if row.mean is not None:
            x = self._to_pixel_x(area, row.mean)
            painter.setPen(create_pen(colors.text, 2))
            painter.drawLine(QLineF(x, y - 1.2 * half_height, x, y + 1.2 * half_height))
        if row.diamond is not None:
            position = np.array([self._to_pixel_x(area, row.diamond), y])
            draw_symbols(painter, Symbol("diamond", colors.text, 5.5, is_hollow=True), position)
