"""A numeric table that updates every frame. A QTableView would call Python ten times per cell."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Self

from PySide6.QtCore import QEvent, QPoint, QPointF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip

from descentlab.app.messages.numbers import format_number, format_scientific
from descentlab.app.widgets.controls import escape_tooltip, get_small_font
from descentlab.app.widgets.theme import get_theme

Cell = str | float
_MAX_COPIED_ROWS = 10_000
_WIDTH_CACHE_SIZE = 1024
_EXTRA_COLUMN_DIGITS = 3  # For a sign, a point and a gap.


class RoundingNoise(float):
    """Displayed as “≈ 0”. Tooltips and the clipboard get the actual value."""


class MarkCell(str):
    """Displayed by `draw`, at the cell's center. Tooltips and the clipboard get the text."""

    draw: Callable[[QPainter, QPointF], None]

    def __new__(cls, text: str, draw: Callable[[QPainter, QPointF], None]) -> Self:
        cell = super().__new__(cls, text)
        cell.draw = draw
        return cell


class NumericTableView(QAbstractScrollArea):
    """Requests only the visible rows. Tooltips and the clipboard get full precision."""

    hovered = Signal(object, object)  # The row and column index; each is None if there is none.

    def __init__(self) -> None:
        super().__init__()
        self.digit_count = 6
        self.column_colors: dict[int, str] = {}
        self._marks: tuple[int | None, int | None] = (None, None)
        self.viewport().setMouseTracking(True)
        self.headers: Sequence[str] = ()
        self.row_count = 0
        self.get_row: Callable[[int], Sequence[Cell]] = lambda _index: ()
        self._stretches: Sequence[float] = ()
        self._optional_columns: Sequence[int] = ()
        self.setFont(get_small_font(self.font()))
        self._metrics = self.fontMetrics()
        # `partial` stops `lru_cache` from reading the docstring, which PySide is slow to generate.
        self._measure_text = lru_cache(_WIDTH_CACHE_SIZE)(partial(self._metrics.horizontalAdvance))
        self._digit_width = self._measure_text("0")
        self.line_height = self._metrics.height() + 2
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMinimumHeight(2 * self.line_height)

    def set_rows(
        self,
        columns: Sequence[tuple[str, float]],
        row_count: int,
        get_row: Callable[[int], Sequence[Cell]],
        optional_columns: Sequence[int] = (),
    ) -> None:
        """Set the contents: (heading, stretch factor) `columns`, and `get_row(index)`.

        The columns whose indices are in `optional_columns` are hidden when the table is too narrow.
        """
        self.headers, self._stretches = zip(*columns, strict=True)
        self.get_row, self._optional_columns = get_row, optional_columns
        if row_count != self.row_count:
            self.row_count = row_count
            self._update_scroll_bar()
        self.viewport().update()

    def set_marks(self, row_index: int | None, column_index: int | None = None) -> None:
        """Shade a row and a column, and scroll to the row."""
        if (row_index, column_index) == self._marks:
            return
        self._marks, bar = (row_index, column_index), self.verticalScrollBar()
        if row_index is not None:
            lowest = row_index - self._count_visible_rows() + 1
            bar.setValue(min(max(bar.value(), lowest), row_index))
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, layout = event.position().toPoint(), self._compute_layout()
        columns = (index for index, left, width in layout if left <= point.x() < left + width)
        self.hovered.emit(self._find_row(point), next(columns, None))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None, None)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def minimumSizeHint(self) -> QSize:
        return self.minimumSize()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_bar()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, height, width = get_theme(), self.line_height, self.viewport().width()
        layout = self._compute_layout()
        first_row = self.verticalScrollBar().value()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(0, 0, width, height, QColor(theme.window))
            visible_rows = range(first_row, self.row_count)[: self._count_visible_rows()]
            self._draw_marks(painter, visible_rows, layout)
            color = theme.accent if self.hasFocus() else theme.muted
            self._draw_row(painter, 0, self.headers, layout, color)
            for line_index, index in enumerate(visible_rows, 1):
                self._draw_row(
                    painter, line_index * height, self.get_row(index), layout, theme.text
                )

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            index = self._find_row(event.pos())
            if index is not None:
                cells = zip(self.headers, self.get_row(index), strict=True)
                text = "; ".join(f"{heading}: {_format_cell(cell, 16)}" for heading, cell in cells)
                QToolTip.showText(event.globalPos(), escape_tooltip(text), self)
                return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            rows = [self.headers, *map(self.get_row, range(min(self.row_count, _MAX_COPIED_ROWS)))]
            lines = ("\t".join(map(_format_exact, row)) for row in rows)
            QGuiApplication.clipboard().setText("\n".join(lines))
        else:
            super().keyPressEvent(event)

    def _find_row(self, point: QPoint) -> int | None:
        offset = point.y() // self.line_height - 1
        index = self.verticalScrollBar().value() + offset
        return (
            index if 0 <= offset < self._count_visible_rows() and index < self.row_count else None
        )

    def _draw_marks(
        self, painter: QPainter, rows: range, layout: list[tuple[int, int, int]]
    ) -> None:
        (row_index, column_index), height = self._marks, self.line_height
        color = get_highlight_color()
        if row_index is not None and row_index in rows:
            top = (row_index - rows.start + 1) * height
            painter.fillRect(0, top, self.viewport().width(), height, color)
        for index, left, width in layout:
            if index == column_index:
                painter.fillRect(left + 3, 0, width, (len(rows) + 1) * height, color)

    def _count_visible_rows(self) -> int:
        return max(1, self.viewport().height() // self.line_height - 1)

    def _update_scroll_bar(self) -> None:
        self.verticalScrollBar().setRange(0, max(0, self.row_count - self._count_visible_rows()))
        self.verticalScrollBar().setPageStep(self._count_visible_rows())

    def _compute_layout(self) -> list[tuple[int, int, int]]:
        """Return the index, left edge and width of each visible column."""
        stretches, total_width = dict(enumerate(self._stretches)), self.viewport().width() - 4
        column_digits = self.digit_count + _EXTRA_COLUMN_DIGITS
        if total_width < column_digits * self._digit_width * sum(self._stretches):
            for index in self._optional_columns:
                stretches.pop(index, None)
        unit_width, left, layout = total_width / (sum(stretches.values()) or 1), 0, []
        for index, stretch in stretches.items():
            layout.append((index, left, round(unit_width * stretch)))
            left += round(unit_width * stretch)
        return layout

    def _draw_row(
        self,
        painter: QPainter,
        top: int,
        cells: Sequence[Cell],
        layout: list[tuple[int, int, int]],
        color: str,
    ) -> None:
        baseline = top + 1 + self._metrics.ascent()
        for index, left, width in layout:
            if isinstance(cell := cells[index], MarkCell):
                cell.draw(painter, QPointF(left + width // 2, top + self.line_height // 2))
                continue
            text = self._fit_cell(cell, width - 5)
            painter.setPen(self.column_colors.get(index, color))
            # Drawing at a point skips the text layout that a rectangle requires.
            painter.drawText(left + width - self._measure_text(text), baseline, text)

    def _fit_cell(self, cell: Cell, width: int) -> str:
        """Format `cell` to fit `width` pixels. Numbers are rounded, never truncated."""
        text = "≈ 0" if isinstance(cell, RoundingNoise) else _format_cell(cell, self.digit_count)
        if (len(text) + 1) * self._digit_width <= width or isinstance(cell, RoundingNoise):
            return text
        if isinstance(cell, str):
            return self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, width + 3)
        for digits in range(self.digit_count, 0, -1):
            if self._measure_text(text := format_number(cell, digits)) <= width:
                return text
        text = format_scientific(cell, 1)
        return text if self._measure_text(text) <= width + 3 else "…"


def get_highlight_color() -> QColor:
    """Return the translucent background of highlighted numbers."""
    color = QColor(get_theme().accent)
    color.setAlphaF(0.16)
    return color


def _format_exact(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(float(cell))


def _format_cell(cell: Cell, digits: int) -> str:
    return cell if isinstance(cell, str) else format_number(cell, digits)
