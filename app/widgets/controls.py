"""Input controls. Their signals report user input only, never programmatic changes."""

import html
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QTableView,
    QToolButton,
    QToolTip,
    QWidget,
)

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number, parse_number
from descentlab.app.widgets.icons import create_icon
from descentlab.app.widgets.theme import get_theme


def init_widget[W: QWidget](widget: W, key: str, name: str, tooltip: str) -> W:
    """Set the object name (used by lessons and tests), accessible name and tooltip."""
    widget.setObjectName(key)
    widget.setAccessibleName(name)
    widget.setToolTip(escape_tooltip(tooltip))
    return widget


def flatten_headers(table: QTableView) -> None:
    """Replace the style's gradient, which Qt cannot write to a PDF, with a solid color."""
    theme = get_theme()
    table.setStyleSheet(
        "QHeaderView::section, QTableCornerButton::section {"
        f" background: {theme.surface}; color: {theme.text}; border: none;"
        f" border-bottom: 1px solid {theme.border}; padding: 2px 4px; }}"
    )


def escape_tooltip(text: str) -> str:
    """Return `text` as escaped rich text, which tooltips show literally and word-wrap."""
    return f"<qt>{html.escape(text)}</qt>"


def create_label(text: str = "", color: str | None = None, wrap: bool = False) -> QLabel:
    """Create a plain-text label, which never interprets `text` as HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    if color is not None:
        set_text_color(label, color)
    return label


def get_small_font(font: QFont) -> QFont:
    """Return `font` at the size used for axes, legends and captions."""
    small = QFont(font)
    small.setPixelSize(round(11 * get_theme().scale))
    return small


def fill_background(widget: QWidget, color: str) -> None:
    """Give `widget` an opaque background, so that Qt skips repainting its ancestors."""
    palette = widget.palette()
    palette.setColor(widget.backgroundRole(), QColor(color))
    widget.setPalette(palette)
    widget.setAutoFillBackground(True)


def create_tool_button(key: str, text: str, tooltip: str, checkable: bool = False) -> QToolButton:
    """Create a button that takes no focus on click, so that Space still toggles playback."""
    button = init_widget(QToolButton(), key, text, tooltip)
    button.setText(text)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def create_icon_button(key: str, icon_name: str, name: str, tooltip: str) -> QToolButton:
    button = create_tool_button(key, name, tooltip)
    button.setIcon(create_icon(icon_name))
    button.setIconSize(QSize(16, 16) * get_theme().scale)
    button.setAutoRaise(True)
    return button


def create_check_box(key: str, text: str, tooltip: str) -> QCheckBox:
    box = init_widget(QCheckBox(text), key, text, tooltip)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def set_text_color(widget: QWidget, color: str) -> None:
    palette = widget.palette()
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text):
        palette.setColor(role, QColor(color))
    widget.setPalette(palette)


class ComboBox(QComboBox):
    """A drop-down of (value, label) pairs."""

    value_selected = Signal(object)

    def __init__(self, options: Iterable[tuple[object, str]] = (), min_chars: int = 8) -> None:
        super().__init__()
        self._options: list[tuple[object, str]] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(min_chars)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(24)
        self.set_options(options)
        self.activated.connect(self._emit_selected_value)

    def set_options(self, options: Iterable[tuple[object, str]]) -> None:
        options = list(options)
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([label for _value, label in options])

    def values(self) -> list[Any]:
        return [value for value, _label in self._options]

    def value(self) -> Any:
        return self._options[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def set_value(self, value: object) -> None:
        values = self.values()
        self.setCurrentIndex(values.index(value) if value in values else -1)

    def measure_width(self) -> int:
        """Return the least width at which no option is clipped. `sizeHint` adds padding to it."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        text_rect = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        widths = (self.fontMetrics().horizontalAdvance(label) for _value, label in self._options)
        return max(widths, default=0) + self.width() - text_rect.width() + 3

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 40, 600))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the sidebar must not change the controls under the pointer.
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def _emit_selected_value(self, index: int) -> None:
        self.value_selected.emit(self._options[index][0])


class NumberField(QLineEdit):
    """A number input with a decimal comma or point. Invalid text is reverted with a tooltip."""

    edited = Signal(object)

    def __init__(self, minimum: float, maximum: float, is_integer: bool = False) -> None:
        super().__init__()
        self._minimum, self._maximum, self._is_integer = minimum, maximum, is_integer
        self._value = minimum
        self.setMinimumWidth(round(44 * get_theme().scale))
        self.editingFinished.connect(self._commit_edit)

    def value(self) -> float:
        return self._value

    def set_maximum(self, maximum: float) -> None:
        self._maximum = maximum

    def set_value(self, value: float) -> None:
        if value != self._value or not self.isModified():
            self._value = value
            self._update_text()

    def event(self, event: QEvent) -> bool:
        # Leave Space to the playback shortcut unless an edit is in progress.
        is_space = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
        if is_space and event.type() == QEvent.Type.ShortcutOverride and not self.isModified():
            return False
        return super().event(event)

    def _update_text(self) -> None:
        text = str(int(self._value)) if self._is_integer else f"{self._value + 0.0:.12g}"
        if text != self.text() or self.isModified():  # `setText` always repaints.
            self.setText(text)
        self.setCursorPosition(0)

    def _commit_edit(self) -> None:
        if not self.isModified():
            return
        text = self.text()
        try:
            self._value = self._parse_text(text)
        except ValueError:
            self._update_text()
            position = self.mapToGlobal(self.rect().bottomLeft())
            QToolTip.showText(position, escape_tooltip(self._format_error(text)), self)
            return
        self._update_text()
        self.edited.emit(self._value)

    def _parse_text(self, text: str) -> float:
        if self._is_integer:
            # An integer has no decimal separator, so 1,000 and 1.000 both mean 1000.
            head, *groups = text.strip().replace(",", ".").split(".")
            text = head + "".join(groups) if all(len(group) == 3 for group in groups) else text
        value = parse_number(text)
        if not self._minimum <= value <= self._maximum or (self._is_integer and value % 1):
            raise ValueError(text)
        return int(value) if self._is_integer else value

    def _format_error(self, text: str) -> str:
        if self._is_integer:
            return _("“{text}” is not a whole number from {lowest} to {highest}.").format(
                text=text,
                lowest=format_count(int(self._minimum)),
                highest=format_count(int(self._maximum)),
            )
        return _("“{text}” is not a number from {lowest} to {highest}.").format(
            text=text, lowest=format_number(self._minimum), highest=format_number(self._maximum)
        )


def discard_pending_edit(container: QWidget) -> None:
    """Discard an uncommitted edit in `container`, which focus loss would apply to a new state."""
    if isinstance(field := container.focusWidget(), NumberField):
        field.setModified(False)
