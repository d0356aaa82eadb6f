"""A label for text that changes every frame. A QLabel would trigger a relayout each time."""

import math
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip

from descentlab.app.widgets.controls import escape_tooltip, get_small_font
from descentlab.app.widgets.text_width import get_text_measurer
from descentlab.app.widgets.theme import get_theme
from descentlab.app.widgets.wrapping import WRAP_FLAGS, WrappingWidget

_INDENT = 6
_MIN_SUFFIX_LENGTH = 24  # In characters. Drawing fewer takes less time than skipping them.
_FIRST_RTL_CHARACTER = "\u0590"


class _Prefix(NamedTuple):
    """The first words of a line, which are all that a repaint left of `right` needs."""

    text: str
    right: int


_NO_PREFIX = _Prefix("", 0)


class SingleLineLabel(WrappingWidget):
    """With a `line_count` of 1 it elides; with more it takes as many lines as the text needs."""

    def __init__(
        self, muted: bool = False, bold: bool = False, line_count: int = 1, small: bool = True
    ) -> None:
        super().__init__()
        self._text, self._wraps, self._is_muted = "", line_count > 1, muted
        alignment = Qt.AlignmentFlag.AlignTop if muted else Qt.AlignmentFlag.AlignVCenter
        self._flags = alignment | WRAP_FLAGS
        self._color = get_theme().muted if muted else get_theme().text
        font = get_small_font(self.font()) if small else self.font()
        font.setBold(bold)
        self.setFont(font)
        self._read_font()
        if not self._wraps:
            self.setFixedHeight(self.measure_height(0))

    def text(self) -> str:
        return self._text

    def setText(self, text: str, color: str | None = None) -> None:
        if text != self._text:
            is_same_color = color in (None, self._color)
            previous, self._text, self._color = self._text, text, color or self._color
            self._measure_text()
            self.setAccessibleName(text)
            self._prefix = self._find_changed_prefix(previous) if is_same_color else _NO_PREFIX
            if self._prefix.text:
                self.update(0, 0, self._prefix.right, self.height())
            else:
                self.update_content()

    def _find_changed_prefix(self, previous: str) -> _Prefix:
        """Return the words up to the last that differs from `previous`, if the rest stays put."""
        if not previous.endswith(self._text[-_MIN_SUFFIX_LENGTH:]):
            return _NO_PREFIX
        if self.measure_width() > self.width() or "\n" in previous + self._text:
            return _NO_PREFIX
        old_words, words = previous.split(" "), self._text.split(" ")
        while words and old_words and words[-1] == old_words[-1]:
            del words[-1], old_words[-1]
        old_text, text = " ".join([*old_words, ""]), " ".join([*words, ""])
        width = self._measurer.measure_width(text)
        is_left_to_right = max(old_text + text) < _FIRST_RTL_CHARACTER
        if is_left_to_right and width == self._measurer.measure_width(old_text):
            return _Prefix(text, _INDENT + math.floor(width) - 1)
        return _NO_PREFIX

    def measure_width(self) -> int:
        """Return the width that the text needs on one line."""
        return self._text_width + _INDENT + 1

    def measure_height(self, width: int) -> int:
        if not self._wraps or self.measure_width() <= width:
            return self._line_height + 2
        rect = QRect(0, 0, max(1, width - _INDENT), 0)
        return self._metrics.boundingRect(rect, WRAP_FLAGS, self._text).height() + 2

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QPaintEvent):  # Saves a round trip through C++ in each frame.
            self.paintEvent(event)
            return True
        is_tooltip = isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip
        if is_tooltip and self._text and not self.toolTip():
            assert isinstance(event, QHelpEvent)
            QToolTip.showText(event.globalPos(), escape_tooltip(self._text), self)
            return True
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._read_font()
        super().changeEvent(event)

    def _read_font(self) -> None:
        self._metrics, self._measurer = self.fontMetrics(), get_text_measurer(self.font())
        self._line_height, self._ascent = self._metrics.height(), self._metrics.ascent()
        self._measure_text()

    def _measure_text(self) -> None:
        self._prefix = _NO_PREFIX
        self._text_width = math.floor(self._measurer.measure_width(self._text) + 0.5)

    def paintEvent(self, event: QPaintEvent) -> None:
        rect, text = self.rect().adjusted(_INDENT, 1, 0, -1), self._text
        fits = self._text_width <= rect.width() and "\n" not in text
        if not (self._wraps or fits):
            text = self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
        with QPainter(self) as painter:
            painter.setPen(QColor(self._color))
            if fits:  # Drawing at a point skips the text layout that a rectangle requires.
                text = self._prefix.text if event.rect().right() < self._prefix.right else text
                padding = 0 if self._is_muted else (rect.height() - self._line_height) // 2
                painter.drawText(_INDENT, 1 + padding + self._ascent, text)
            else:
                painter.drawText(rect, self._flags, text)
