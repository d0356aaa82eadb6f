"""A plot's legend: labeled symbols and an optional color bar on one line, wrapped if need be."""

import math
import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from descentlab.app.plotting.colors import ColorArray, to_qimage
from descentlab.app.plotting.drawing import create_pen, draw_arrow
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.symbols import ARROW, LINE, Symbol, draw_symbols
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.controls import get_small_font
from descentlab.app.widgets.text_width import get_text_measurer
from descentlab.app.widgets.theme import get_theme
from descentlab.app.widgets.wrapping import WrappingWidget

LegendItem = tuple[Symbol | None, str]
_MARGIN, _ITEM_SPACING, _TEXT_SPACING, _BAR_WIDTH = 6, 9, 4, 54
_MAX_RADIUS = 5.0
_TRAILING_VALUE = re.compile(r"(?<=: )[−\d.,e+]+$")
_RESERVED_VALUE = "0.0000"  # A value that changes every frame must not move the items after it.


@dataclass(frozen=True)
class ColorBar:
    title: str
    ticks: tuple[str, str, str]  # The middle one is drawn on the bar, and may be empty.
    colors: ColorArray = field(compare=False)


class Legend(WrappingWidget):
    def __init__(self) -> None:
        super().__init__()
        self.color_bar: ColorBar | None = None
        self.items: list[LegendItem] = []
        self._widths: list[int] = []  # Of each item, then of the color bar.
        self._layer = CachedLayer()
        self.setFont(get_small_font(self.font()))
        self._measurer = get_text_measurer(self.font())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._measurer = get_text_measurer(self.font())
        super().changeEvent(event)

    def set_items(self, items: list[LegendItem], bar: ColorBar | None = None) -> None:
        if (items, bar) != (self.items, self.color_bar):
            known_widths = dict(zip(self.items, self._widths, strict=False))
            widths = [known_widths.get(item) or self._measure_item(*item) for item in items]
            if bar is not None:
                is_known = bar == self.color_bar
                widths.append(self._widths[-1] if is_known else sum(self._measure_color_bar(bar)))
            is_same_layout = (
                widths == self._widths and max(widths, default=0) < self.width() - _MARGIN
            )
            self.items, self.color_bar, self._widths = items, bar, widths
            self.setAccessibleDescription("; ".join(text for _symbol, text in items))
            if is_same_layout:
                self.update()
            else:
                self.update_content()

    def compute_rects(self, width: int) -> list[QRect]:
        """Return the rectangle of each item, then of the color bar, in a legend of `width`."""
        metrics, rects = self.fontMetrics(), []
        available_width = max(1, width - _MARGIN)
        left = top = bottom = 0
        for index, item_width in enumerate(self._widths):
            if left and left + item_width > available_width:
                left, top = 0, bottom
            rect = QRect(_MARGIN + left, top, min(item_width, available_width), metrics.height())
            if item_width > available_width and index < len(self.items):
                symbol, text = self.items[index]
                text_rect = rect.adjusted(_get_indent(symbol), 0, 0, 0)
                flags = self._get_text_flags(text, text_rect.width())
                rect.setHeight(metrics.boundingRect(text_rect, flags, text).height())
            rects.append(rect.translated(0, 2))
            left += item_width + round(_ITEM_SPACING * get_theme().scale)
            bottom = max(bottom, top + rect.height() + 1)
        return rects

    def measure_height(self, width: int) -> int:
        return max((rect.bottom() + 1 for rect in self.compute_rects(width)), default=0)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Only the first item, which has the current value, is drawn again in every frame."""
        rects = self.compute_rects(self.width())
        area = ViewTransform(0, 0, self.width(), self.height(), (0, 1, 0, 1))
        cache_key = (
            rects,
            [symbol for symbol, _text in self.items[:1]],
            self.items[1:],
            self.color_bar,
        )
        with QPainter(self) as painter:
            self._layer.draw(painter, area, cache_key, partial(self._draw_layer, area, rects))
            if self.items:
                self._draw_label(painter, self.items[0], rects[0])

    def _draw_layer(self, area: ViewTransform, rects: list[QRect], painter: QPainter) -> None:
        if self.color_bar is not None:
            self._draw_color_bar(painter, self.color_bar, rects[-1])
        for item, rect in zip(self.items[1:], rects[1:], strict=False):
            self._draw_label(painter, item, rect)
        half_height = self.fontMetrics().height() / 2
        symbols = [
            (
                symbol,
                rect.left() + (_get_indent(symbol) - _TEXT_SPACING) / 2,
                rect.top() + half_height,
            )
            for (symbol, _text), rect in zip(self.items, rects, strict=False)
            if symbol is not None
        ]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _draw_symbols(area, symbols, painter)

    def _draw_label(self, painter: QPainter, item: LegendItem, rect: QRect) -> None:
        symbol, text = item
        text_rect = rect.adjusted(_get_indent(symbol), 0, 0, 0)
        painter.setPen(QColor(get_theme().text if symbol else get_theme().muted))
        painter.drawText(text_rect, self._get_text_flags(text, text_rect.width()), text)

    def _get_text_flags(self, text: str, width: int) -> int:
        """Return flags that wrap `text` at spaces, or anywhere if a word exceeds `width`."""
        measure = self._measure_text
        if measure(text) <= width:
            return Qt.TextFlag.TextDontClip
        has_long_word = any(measure(word) > width for word in text.split(" "))
        return Qt.TextFlag.TextWrapAnywhere if has_long_word else Qt.TextFlag.TextWordWrap

    def _measure_text(self, text: str) -> int:
        return math.floor(self._measurer.measure_width(text) + 0.5)

    def _measure_item(self, symbol: Symbol | None, text: str) -> int:
        texts = (text, _TRAILING_VALUE.sub(_RESERVED_VALUE, text))
        return _get_indent(symbol) + max(map(self._measure_text, texts))

    def _measure_color_bar(self, bar: ColorBar) -> list[int]:
        """Return the widths of the title, the low tick, the bar and the high tick."""
        title, low, middle, high = (
            self._measure_text(text) + _TEXT_SPACING for text in (bar.title, *bar.ticks)
        )
        return [title, low + 4, max(middle, round(_BAR_WIDTH * get_theme().scale)), high + 2]

    def _draw_color_bar(self, painter: QPainter, bar: ColorBar, rect: QRect) -> None:
        theme, left = get_theme(), rect.left()
        image = to_qimage(bar.colors[None])
        is_dark = image.pixelColor(image.width() // 2, 0).lightnessF() < 0.45
        colors = (theme.text, theme.muted, "white" if is_dark else "black", theme.muted)
        parts = zip((bar.title, *bar.ticks), self._measure_color_bar(bar), colors, strict=True)
        for index, (text, width, color) in enumerate(parts):
            part_rect = QRect(left, rect.top(), width, rect.height())
            if index == 2:
                painter.drawImage(part_rect, image)
                painter.setPen(QColor(theme.muted))  # An end of the scale may match the panel.
                painter.drawRect(part_rect.adjusted(0, 0, -1, -1))
            painter.setPen(QColor(color))
            painter.drawText(part_rect, Qt.AlignmentFlag.AlignCenter, text)
            left += width


def _get_indent(symbol: Symbol | None) -> int:
    """Return the distance from an item's left edge to its text."""
    if symbol is None:
        return 0
    width = 15 if symbol.shape in (LINE, ARROW) else 2 * _MAX_RADIUS
    return round(width * get_theme().scale) + _TEXT_SPACING


def _draw_symbols(
    area: ViewTransform, symbols: list[tuple[Symbol, float, float]], painter: QPainter
) -> None:
    half_length = 7 * get_theme().scale
    for symbol, x, y in symbols:
        if symbol.shape == LINE:
            painter.setPen(create_pen(symbol.color, symbol.radius, symbol.style, symbol.opacity))
            painter.drawLine(QPointF(x - half_length, y), QPointF(x + half_length, y))
        elif symbol.shape == ARROW:
            start, end = np.array([[x - half_length, y], [x + half_length + 1, y]])
            draw_arrow(painter, area, start, end, symbol.color, symbol.radius)
        else:
            small_symbol = symbol._replace(radius=min(symbol.radius, _MAX_RADIUS))
            draw_symbols(painter, small_symbol, np.array([x, y]))
