"""Paints typeset boxes. On a raster device, strokes and single glyphs are cached as sprites."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtCore import QMarginsF, QPointF
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen, QPolygonF

from descentlab.app.plotting.layer import create_blank_image, get_raster_scale
from descentlab.app.widgets.expression_layout import Glyphs, Strokes, get_font

type Mark = tuple[float, float, str, Glyphs | Strokes]  # Its origin's x and y, and its color.

_STROKE_WIDTH = 1.1
# The positions that Qt distinguishes within a pixel. A glyph's are only horizontal.
_STROKE_POSITION_COUNT, _GLYPH_POSITION_COUNT = 64, 4
_SPRITE_MARGIN = 3  # In the boxes' units.


class Placement(NamedTuple):
    """Maps a box's coordinates to pixels."""

    left: float
    top: float
    scale: float


def draw_marks(painter: QPainter, placement: Placement, marks: list[Mark]) -> None:
    """Draw `marks`. Longer texts are not cached, since most are numbers of one frame."""
    ratio = get_raster_scale(painter)
    if ratio is None:
        _paint_marks(painter, placement, marks)
        return
    left, top, scale = (ratio * each for each in placement)  # In device pixels.
    texts = []
    painter.save()
    painter.scale(1 / ratio, 1 / ratio)
    for mark in marks:
        x, y, color, content = mark
        if not isinstance(content, Glyphs):
            x = round((left + scale * x) * _STROKE_POSITION_COUNT) / _STROKE_POSITION_COUNT
            y = round((top + scale * y) * _STROKE_POSITION_COUNT) / _STROKE_POSITION_COUNT
        elif len(content.text) == 1:
            x = (left + scale * (x + content.left)) * _GLYPH_POSITION_COUNT // 1
            x, y = (x + 0.5) / _GLYPH_POSITION_COUNT, round(top + scale * (y + content.baseline))
        else:
            texts.append(mark)
            continue
        image, offset_x, offset_y = _render_sprite(content, color, scale, x % 1, y % 1)
        painter.drawImage(math.floor(x) + offset_x, math.floor(y) + offset_y, image)
    painter.restore()
    _paint_marks(painter, placement, texts)


@lru_cache(maxsize=512)
def _render_sprite(
    content: Glyphs | Strokes, color: str, scale: float, x: float, y: float
) -> tuple[QImage, int, int]:
    """Return an image of `content` at the subpixel (`x`, `y`), and its offset from that pixel."""
    if isinstance(content, Glyphs):
        content = content._replace(left=0, baseline=0)
        rect = QFontMetricsF(get_font(content.style)).boundingRect(content.text)
    else:
        rect = QPolygonF([QPointF(*point) for line in content for point in line]).boundingRect()
    rect += QMarginsF(*[_SPRITE_MARGIN] * 4)
    left, top = math.floor(scale * rect.left()), math.floor(scale * rect.top())
    image = create_blank_image(scale * rect.width() + 2, scale * rect.height() + 2, 1)
    with QPainter(image) as painter:
        _paint_marks(painter, Placement(x - left, y - top, scale), [(0, 0, color, content)])
    return image, left, top


@cache
def _get_pen(color: str) -> QPen:
    return QPen(QColor(color), _STROKE_WIDTH)


def _paint_marks(painter: QPainter, placement: Placement, marks: Iterable[Mark]) -> None:
    """Set the pen and the font only when they change, since a frame has many glyphs."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(placement.left, placement.top)
    painter.scale(placement.scale, placement.scale)
    pen_color, font_style = "", None
    for x, y, color, content in marks:
        if color != pen_color:
            painter.setPen(_get_pen(pen_color := color))
        if isinstance(content, Glyphs):
            if content.style != font_style:
                painter.setFont(get_font(font_style := content.style))
            painter.drawText(QPointF(x + content.left, y + content.baseline), content.text)
        else:
            for points in content:
                painter.drawPolyline(QPolygonF([QPointF(x + dx, y + dy) for dx, dy in points]))
    painter.restore()
