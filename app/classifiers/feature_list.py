"""A check list of the table's columns, with the reason for each excluded by default."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QApplication,
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from descentlab.app.messages.evaluation import format_name
from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import describe_exclusion
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import escape_tooltip, init_widget
from descentlab.data.selection import Selection, get_exclusion_reason
from descentlab.data.table import Column, Table

_MAX_VISIBLE_ROWS = 12


class _CheckBoxDelegate(QStyledItemDelegate):
    """Uses the theme's check box palette, whose outlines are visible on a dark background."""

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        option.palette = QApplication.palette("QCheckBox")  # type: ignore[call-overload]
        super().initStyleOption(option, index)


class FeatureList(QListWidget):
    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        init_widget(self, "compare_features", _("Features"), _("Tick the columns to predict from."))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setUniformItemSizes(True)
        self.setItemDelegate(_CheckBoxDelegate(self))
        self._shown_selection: tuple[Table, Selection] | None = None
        self.columns: list[Column] = []
        self.itemChanged.connect(self._emit_selection)

    def show_selection(self, table: Table, selection: Selection) -> None:
        previous, self._shown_selection = self._shown_selection, (table, selection)
        if previous == self._shown_selection:
            return
        with QSignalBlocker(self):
            if (
                previous is None
                or previous[0] is not table
                or previous[1].target != selection.target
            ):
                self._populate(table, selection.target)
            selected = set(selection.features)
            for row, column in enumerate(self.columns):
                state = (
                    Qt.CheckState.Checked if column.name in selected else Qt.CheckState.Unchecked
                )
                self.item(row).setCheckState(state)

    def _populate(self, table: Table, target: str) -> None:
        self.columns = [column for column in table.columns if column.name != target]
        self.clear()
        for column in self.columns:
            item, reason = (
                QListWidgetItem(format_name(column.name)),
                get_exclusion_reason(column, target),
            )
            if reason is not None:
                item.setText(f"{item.text()} ({describe_exclusion(reason)})")
                item.setForeground(QColor(theme.get_theme().muted))
            if not column.can_be_feature:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            item.setToolTip(escape_tooltip(item.text()))
            item.setCheckState(Qt.CheckState.Unchecked)
            self.addItem(item)
        row_count = max(1, min(len(self.columns), _MAX_VISIBLE_ROWS))
        self.setFixedHeight(row_count * max(self.sizeHintForRow(0), 12) + 2 * self.frameWidth() + 2)

    def _emit_selection(self) -> None:
        assert self._shown_selection is not None
        checked = (
            column.name
            for row, column in enumerate(self.columns)
            if self.item(row).checkState() == Qt.CheckState.Checked
        )
        self.changed.emit(replace(self._shown_selection[1], features=tuple(checked)))
