"""Rows of the user's table, preceded by computed columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QFrame, QSizePolicy, QTableView

from descentlab.app.messages.evaluation import format_name
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import flatten_headers
from descentlab.core.arrays import IntArray
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.table import Column, ColumnKind

ExtraColumn = tuple[str, Callable[[int], str]]  # A heading, and the text by row index.
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY, _FOREGROUND, _ALIGNMENT = (
    role.value
    for role in (
        Qt.ItemDataRole.DisplayRole,
        Qt.ItemDataRole.ForegroundRole,
        Qt.ItemDataRole.TextAlignmentRole,
    )
)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WIDTH_SAMPLE_ROWS = 3


class _RowsModel(QAbstractTableModel):
    rows: IntArray = np.empty(0, dtype=np.int64)
    row_numbers: IntArray = rows
    columns: Sequence[Column] = ()
    extras: Sequence[ExtraColumn] = ()
    used_names: frozenset[str] = frozenset()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.extras) + len(self.columns)

    def get_heading(self, column_index: int) -> str:
        table_index = column_index - len(self.extras)
        return (
            self.extras[column_index][0]
            if table_index < 0
            else format_name(self.columns[table_index].name)
        )

    def get_text(self, row: int, column_index: int) -> str:
        if column_index < len(self.extras):
            return self.extras[column_index][1](row)
        column = self.columns[column_index - len(self.extras)]
        text = column.format_cell(self.rows[row])
        if column.kind is not ColumnKind.NUMBER:
            return translate_name(text)
        return format_number(float(text), 10) if len(text) > 14 else text

    def data(self, index: _Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.get_text(index.row(), index.column())
        if (
            role in (_ALIGNMENT, _FOREGROUND)
            and (table_index := index.column() - len(self.extras)) >= 0
        ):
            column = self.columns[table_index]
            if role == _ALIGNMENT:
                return _RIGHT if column.kind is ColumnKind.NUMBER else None
            return None if column.name in self.used_names else QColor(theme.get_theme().muted)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return self.get_heading(section) if section < self.columnCount() else None
        return str(self.row_numbers[section]) if section < len(self.rows) else None


class RowsView(QTableView):
    def __init__(self, all_columns: bool = False) -> None:
        """Unless `all_columns` is set, only the target and the features are shown."""
        super().__init__()
        self._all_columns = all_columns
        self.table_model = _RowsModel(self)
        self.setModel(self.table_model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(4 * self.fontMetrics().height())
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        # A highlighted header queries every cell of its column.
        flatten_headers(self)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)
            header.setSectionsClickable(False)

    def show_rows(
        self, state: ComparisonState, rows: IntArray, extras: Sequence[ExtraColumn]
    ) -> None:
        source = self.table_model
        used_names = frozenset((state.selection.target, *state.selection.features))
        columns = [
            column
            for column in state.table.columns
            if self._all_columns or column.name in used_names
        ]
        same_columns = len(source.rows) > 0 and [*map(id, source.columns)] == [*map(id, columns)]
        source.beginResetModel()
        source.rows, source.columns, source.extras, source.used_names = (
            rows,
            columns,
            extras,
            used_names,
        )
        source.row_numbers = state.table.get_row_numbers(rows)
        source.endResetModel()
        measure = self.fontMetrics().horizontalAdvance
        for column_index in range(len(extras) if same_columns else source.columnCount()):
            texts = (
                source.get_text(row, column_index)[:30]
                for row in range(min(len(rows), _WIDTH_SAMPLE_ROWS))
            )
            max_width = max(map(measure, ("0000000", source.get_heading(column_index), *texts)))
            self.setColumnWidth(column_index, max_width + 24)
