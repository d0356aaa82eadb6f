"""The confusion matrix, whose cells can be selected."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from descentlab.app.messages.evaluation import order_classes
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import escape_tooltip, get_small_font, init_widget
from descentlab.core.evaluation.metrics import ConfusionMatrix

Cell = tuple[int, int]  # Actual class, predicted class.
_ALIGN = Qt.AlignmentFlag
_MAX_LABEL_FRACTION = 0.3  # Of the view's width or height.
_SPACING = 4


class _CellButton(QAbstractButton):
    def __init__(self, parent: QWidget, title: str, is_correct: bool) -> None:
        super().__init__(parent)
        self.title, self._is_correct, self.class_fraction = title, is_correct, 0.0
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, rect = theme.get_theme(), QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            color = colors.success if self._is_correct else colors.error
            painter.setBrush(with_alpha(color, 0.3 * self.class_fraction))
            outline = colors.accent if self.hasFocus() or self.isChecked() else colors.border
            painter.setPen(create_pen(outline, 2.2 if self.isChecked() else 1))
            painter.drawRoundedRect(rect, 4, 4)
            font = self.font()
            max_size = min(0.75 * rect.height(), 1.35 * rect.width() / max(2, len(self.text())))
            font.setPixelSize(max(6, round(min(19 * colors.scale, max_size))))
            font.setBold(self._is_correct or bool(self.title))
            painter.setFont(font)
            painter.setPen(QColor(colors.text if self.class_fraction else colors.muted))
            if not self.title:
                painter.drawText(rect, _ALIGN.AlignCenter, self.text())
                return
            upper, lower = QRectF(rect), rect.adjusted(3, 0, -3, 0)
            upper.setBottom(rect.center().y() + 2)
            lower.setTop(upper.bottom())
            painter.drawText(upper, _ALIGN.AlignHCenter | _ALIGN.AlignBottom, self.text())
            painter.setFont(get_small_font(self.font()))
            painter.drawText(lower, _ALIGN.AlignHCenter | Qt.TextFlag.TextWordWrap, self.title)


class ConfusionMatrixView(QWidget):
    """Rows are actual classes, and columns predicted ones."""

    selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[Cell, _CellButton] = {}
        self.selected_cell: Cell = (0, 1)
        self._selects_worst_cell = False  # Until the user selects one of several classes' cells.
        self._classes: Sequence[str] = ()
        self._grid = QRectF()
        self._are_labels_rotated = False
        self.setFont(get_small_font(self.font()))

    def minimumSizeHint(self) -> QSize:
        line_height = self.fontMetrics().height()
        return QSize(10 * line_height, 8 * line_height)

    def show_counts(self, confusion: ConfusionMatrix | None, classes: Sequence[str]) -> None:
        if classes != self._classes:
            self._show_classes(classes)
        if confusion is not None and self._selects_worst_cell:
            errors = confusion.counts * (1 - np.eye(len(classes)))
            self._check_cell(divmod(int(errors.argmax()), len(classes)))
        for (actual, predicted), button in self.cells.items():
            row_count = int(confusion.counts[actual, predicted]) if confusion else 0
            button.class_fraction = (
                row_count / confusion.supports[actual] if confusion and row_count else 0.0
            )
            button.setText(format_count(row_count) if confusion else "")
            button.setAccessibleDescription(button.text())
            button.update()

    def _show_classes(self, classes: Sequence[str]) -> None:
        if len(classes) != len(self._classes):
            self._create_cells(classes)
        self._classes = classes
        for (actual, predicted), button in self.cells.items():
            name = _("Actual “{actual}”, predicted “{predicted}”").format(
                actual=classes[actual], predicted=classes[predicted]
            )
            button.setAccessibleName(button.title or name)
            button.setToolTip(escape_tooltip(f"{name}. {_('List these test rows below.')}"))
        self._place_cells()

    def _create_cells(self, classes: Sequence[str]) -> None:
        for button in self.cells.values():
            button.hide()
            button.setObjectName("")
            button.deleteLater()
        binary_names = {
            (1, 1): ("true_positive", _("true positives")),
            (1, 0): ("false_negative", _("false negatives")),
            (0, 1): ("false_positive", _("false positives")),
            (0, 0): ("true_negative", _("true negatives")),
        }
        self.cells, self._selects_worst_cell = {}, len(classes) > 2
        for actual, predicted in product(order_classes(classes), repeat=2):
            key, title = f"cell_{actual}_{predicted}", ""
            if len(classes) == 2:
                key, title = binary_names[actual, predicted]
            button = _CellButton(self, title, actual == predicted)
            self.cells[actual, predicted] = init_widget(button, f"compare_{key}", title, title)
            button.clicked.connect(self._select_cell)
            button.show()
        self._check_cell((0, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_cells()

    def _place_cells(self) -> None:
        if not self._classes:
            return
        metrics, count = self.fontMetrics(), len(self._classes)
        line_height = metrics.height()
        label_width = max(map(metrics.horizontalAdvance, self._classes)) + 2 * _SPACING
        left = line_height + min(label_width, _MAX_LABEL_FRACTION * self.width())
        width = self.width() - left - _SPACING
        self._are_labels_rotated = count > 2 and label_width - _SPACING > width / count
        label_height = min(label_width, _MAX_LABEL_FRACTION * self.height())
        top = line_height + (label_height if self._are_labels_rotated else line_height)
        self._grid = QRectF(left, top, width, self.height() - top - 2)
        for index, button in enumerate(self.cells.values()):
            button.setGeometry(self._get_cell_rect(*divmod(index, count)).toRect())
        self.update()

    def _get_cell_rect(self, row: int, column: int) -> QRectF:
        size = self._grid.size() / len(self._classes)
        rect = QRectF(self._grid.topLeft(), size)
        return rect.translated(column * size.width(), row * size.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        grid, line_height, colors = self._grid, self.fontMetrics().height(), theme.get_theme()
        with QPainter(self) as painter:
            painter.setPen(QColor(colors.muted))
            top_title = QRectF(grid.left(), 0, grid.width(), line_height)
            self._draw_label(painter, top_title, _("Predicted"))
            left_title = QRectF(2, grid.top(), line_height, grid.height())
            self._draw_label(painter, left_title, _("Actual"), is_rotated=True)
            painter.setPen(QColor(colors.text))
            for position, index in enumerate(order_classes(self._classes)):
                cell, name = self._get_cell_rect(position, position), self._classes[index]
                above = QRectF(cell.left(), line_height, cell.width(), grid.top() - line_height)
                self._draw_label(painter, above, name, is_rotated=self._are_labels_rotated)
                beside = QRectF(line_height, cell.top(), grid.left() - line_height, cell.height())
                beside.adjust(0, 0, -_SPACING / 2, 0)
                self._draw_label(painter, beside, name, _ALIGN.AlignRight | _ALIGN.AlignVCenter)

    def _draw_label(
        self,
        painter: QPainter,
        rect: QRectF,
        text: str,
        alignment: Qt.AlignmentFlag = _ALIGN.AlignCenter,
        is_rotated: bool = False,
    ) -> None:
        painter.save()
        if is_rotated:
            painter.translate(rect.bottomLeft())
            painter.rotate(-90)
            rect = QRectF(0, 0, rect.height(), rect.width())
        flags = alignment | Qt.TextFlag.TextWordWrap
        if not rect.contains(painter.boundingRect(rect, flags, text)):
            flags = alignment | Qt.TextFlag.TextDontClip
            text = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideMiddle, int(rect.width())
            )
        painter.drawText(rect, flags, text)
        painter.restore()

    def _check_cell(self, selected_cell: Cell) -> None:
        self.selected_cell = selected_cell
        for cell, button in self.cells.items():
            button.setChecked(cell == selected_cell)

    def _select_cell(self) -> None:
        self._selects_worst_cell = False
        self._check_cell(next(cell for cell, each in self.cells.items() if each is self.sender()))
        self.selected.emit()
