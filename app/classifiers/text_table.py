"""A small read-only table that is as tall as its rows."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from descentlab.app.widgets.controls import escape_tooltip, flatten_headers


class Cell(NamedTuple):
    text: str
    tooltip: str = ""
    color: str | None = None  # Of a swatch before the text.


class TextTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self._header_cells: Sequence[Cell] = ()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setSectionsClickable(False)
        flatten_headers(self)

    def show_cells(self, header_cells: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> None:
        self._header_cells = header_cells
        self.setRowCount(len(rows))
        self.setColumnCount(len(header_cells))
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                self.setItem(row_index, column_index, _create_item(cell, column_index))
        self._resize_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_columns()

    def _resize_columns(self) -> None:
        """Give each column its minimum width plus an equal share of the free width."""
        min_widths = self._set_titles(wraps=False)
        if sum(min_widths) > self.width():
            min_widths = self._set_titles(wraps=True)
        free_width = self.width() - sum(min_widths)
        for column, width in enumerate(min_widths):
            self.setColumnWidth(column, width + max(0, free_width) // len(min_widths))
        scroll_bar_height = self.horizontalScrollBar().sizeHint().height() if free_width < 0 else 0
        header_height = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header_height + self.verticalHeader().length() + scroll_bar_height + 1)
        self.updateGeometries()  # Qt defers the scroll range, which an export reads at once.

    def _set_titles(self, wraps: bool) -> list[int]:
        """Return the columns' minimum widths, with titles of two lines if `wraps`."""
        for index, cell in enumerate(self._header_cells):
            title = _wrap_title(cell.text) if wraps else cell.text
            if (item := self.horizontalHeaderItem(index)) is None or item.text() != title:
                self.setHorizontalHeaderItem(index, _create_item(cell._replace(text=title), index))
        return [
            max(self.sizeHintForColumn(index) + 6, self.horizontalHeader().sectionSizeHint(index))
            for index in range(self.columnCount())
        ]


def _create_item(cell: Cell, column_index: int) -> QTableWidgetItem:
    item = QTableWidgetItem(cell.text)
    alignment = Qt.AlignmentFlag.AlignCenter if column_index else Qt.AlignmentFlag.AlignVCenter
    item.setTextAlignment(alignment)
    item.setToolTip(escape_tooltip(cell.tooltip))
    if cell.color is not None:
        item.setData(Qt.ItemDataRole.DecorationRole, QColor(cell.color))
    return item


def _wrap_title(title: str) -> str:
    return title.replace(" (", "\n(", 1) if " (" in title else "\n".join(title.rsplit(" ", 1))
