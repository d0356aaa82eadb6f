"""The small widgets that the lessons' pages share."""

import re
import string

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.lessons.rich_text import create_rich_text
from descentlab.app.messages import i18n
from descentlab.app.messages.i18n import _
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_label, init_widget, set_text_color
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.data.lessons.lesson import LocalizedText

DONE_MARK, PENDING_MARK, WRONG_MARK = "✓", "○", "✗"
_FONT_SIZE_PX = 13
_FORMULA_SPACE_PATTERN = re.compile(
    r" (?=[=≥←×+−/] )|(?<= [=≥←×+−/]) |(?<=\d,) (?=[−\d][−\d., ]*\))"
)


def localize_text(text: LocalizedText) -> str:
    """Translate `text`. Plain text gets non-breaking spaces in formulas and lists of numbers."""
    translation = text.get_translation(i18n.get_language())
    return translation if text.is_markdown else _FORMULA_SPACE_PATTERN.sub("\u00a0", translation)


def create_paragraph(
    text: str | LocalizedText = "",
    color: str | None = None,
    bold: bool = False,
    font_size: int = _FONT_SIZE_PX,
) -> QLabel:
    label = create_label(wrap=True)
    font = label.font()
    font.setPixelSize(round(font_size * theme.get_theme().scale))
    font.setBold(bold)
    label.setFont(font)
    label.setMinimumWidth(1)  # A long word must not widen the panel.
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    if text:
        _set_text(label, text, color or theme.get_theme().text)
    return label


def show_text(
    label: QLabel,
    text: str | LocalizedText | None,
    color: str | None = None,
    prefix: str = "",
    suffix: str = "",
) -> None:
    """Show `text` between the plain `prefix` and `suffix`, or hide `label` if there is none."""
    _set_text(label, text or "", color or theme.get_theme().text, prefix, suffix)
    label.setVisible(bool(text))


def _set_text(
    label: QLabel, text: str | LocalizedText, color: str, prefix: str = "", suffix: str = ""
) -> None:
    source = text if isinstance(text, str) else localize_text(text)
    name = content = prefix + source + suffix
    if label.accessibleName() == name:
        return
    is_markdown = isinstance(text, LocalizedText) and text.is_markdown
    if is_markdown:
        font, markdown = label.font(), _escape_markdown(prefix) + source + _escape_markdown(suffix)
        x_height, pixel_ratio = QFontMetricsF(font).xHeight(), label.devicePixelRatioF()
        content = create_rich_text(markdown, color, font.pixelSize(), x_height, pixel_ratio)
    label.setTextFormat(Qt.TextFormat.RichText if is_markdown else Qt.TextFormat.PlainText)
    label.setText(content)
    label.setAccessibleName(name)  # A screen reader gets a formula's source.
    set_text_color(label, color)


def _escape_markdown(text: str) -> str:
    return re.sub(f"[{re.escape(string.punctuation)}\n]", r"\\\g<0>", text)


class Button(QPushButton):
    def __init__(self, key: str, text: str, tooltip: str) -> None:
        super().__init__(text)
        init_widget(self, key, text, tooltip)
        self.setAutoDefault(True)  # Enter presses it.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)


class CaptionedButton(QWidget):
    """A button with labels beside it. Unlike a button's own text, they wrap."""

    def __init__(self, button: QAbstractButton, *lines: QLabel) -> None:
        super().__init__()
        self._button = button
        button.setMinimumHeight(max(button.sizeHint().height(), lines[0].fontMetrics().height()))
        column = QVBoxLayout()
        column.setSpacing(0)
        for line in lines:
            column.addWidget(line)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)
        row.addLayout(column, 1)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_inside = self.rect().contains(event.position().toPoint())
        if is_inside and event.button() == Qt.MouseButton.LeftButton:
            self._button.click()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()


class LessonPage(QWidget):
    """A scrolling column above a fixed row of buttons."""

    def __init__(self) -> None:
        super().__init__()
        body = QWidget()
        self.content_layout = QVBoxLayout(body)
        self.content_layout.setContentsMargins(9, 8, 9, 8)
        self.content_layout.setSpacing(7)
        self.scroll_area = VerticalScrollArea(body)
        self.scroll_area.setBackgroundRole(QPalette.ColorRole.Base)
        self.scroll_area.setFrameShape(QFrame.Shape.StyledPanel)
        self.scroll_area.setAccessibleName(_("Lessons"))
        self.button_layout = QHBoxLayout()
        self.main_layout = QVBoxLayout(self)
        self.main_layout.setContentsMargins(6, 0, 0, 6)
        self.main_layout.addWidget(self.scroll_area, 1)
        self.main_layout.addLayout(self.button_layout)
