"""The preview's table views: column summaries, parsed rows and the file's first lines."""

from collections.abc import Callable, Sequence
from functools import cache

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from descentlab.app.messages.numbers import DASH
from descentlab.app.messages.table_summary import get_summary_headers, summarize_column
from descentlab.app.messages.templates import format_name, truncate_text
from descentlab.app.widgets import theme
from descentlab.data.selection import get_exclusion_reason
from descentlab.data.table import FileHead, Table

_MAX_ROWS = 1000
_MEASURED_ROW_COUNT = 30
_MEASURED_COLUMN_COUNT = 40

Index = QModelIndex | QPersistentModelIndex
CellDisplay = tuple[str, bool]  # A cell's text, and whether it is muted.


class _CellModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headers: Sequence[str] = ()
        self.row_numbers: Sequence[int] = ()
        self.get_cell: Callable[[int, int], CellDisplay] = lambda _row, _column: ("", False)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.row_numbers)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.get_cell(index.row(), index.column())[0]
        if role == Qt.ItemDataRole.ForegroundRole and self.get_cell(index.row(), index.column())[1]:
            return QColor(theme.get_theme().muted)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        names = self.headers if orientation == Qt.Orientation.Horizontal else self.row_numbers
        is_valid = role == Qt.ItemDataRole.DisplayRole and section < len(names)
        return str(names[section]) if is_valid else None


class CellView(QTableView):
    """A read-only table view that formats only the visible cells."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _CellModel(self)
        self.setModel(self._model)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)

    def get_text(self, row: int, column: int) -> str:
        return self._model.get_cell(row, column)[0]

    def show_columns(self, table: Table, target: str | None) -> None:
        summarize = cache(summarize_column)

        def get_cell(row: int, column_index: int) -> CellDisplay:
            column = table.columns[row]
            is_excluded = column.name != target and get_exclusion_reason(column, target or "")
            return summarize(column, target)[column_index], bool(is_excluded)

        self.show_cells(get_summary_headers(), range(len(table.columns)), get_cell)

    def show_rows(self, table: Table) -> None:
        def get_cell(row: int, column_index: int) -> CellDisplay:
            text = table.columns[column_index].format_cell(row)
            return truncate_text(text) or DASH, not text

        names = [format_name(name) for name in table.column_names]
        self.show_cells(names, range(1, min(len(table), _MAX_ROWS) + 1), get_cell)

    def show_head(self, head: FileHead) -> None:
        def get_cell(row: int, column_index: int) -> CellDisplay:
            cells = head[row][1]
            return truncate_text(cells[column_index]) if column_index < len(cells) else "", False

        width = max((len(cells) for _line, cells in head), default=0)
        self.show_cells([""] * width, [line for line, _cells in head], get_cell)

    def show_cells(
        self,
        headers: Sequence[str],
        row_numbers: Sequence[int],
        get_cell: Callable[[int, int], CellDisplay],
    ) -> None:
        self._model.beginResetModel()
        self._model.headers, self._model.row_numbers = headers, row_numbers
        self._model.get_cell = get_cell
        self._model.endResetModel()
        # Qt would measure a thousand rows of every column, each through several Python calls.
        measure_width = self.fontMetrics().horizontalAdvance
        for column_index, header in enumerate(headers[:_MEASURED_COLUMN_COUNT]):
            texts = [
                get_cell(row, column_index)[0]
                for row in range(min(len(row_numbers), _MEASURED_ROW_COUNT))
            ]
            self.setColumnWidth(
                column_index, max(map(measure_width, [header, *texts])) + measure_width("MM")
            )
