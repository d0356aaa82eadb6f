"""A lesson's Markdown as Qt rich text, with each formula as an embedded image."""

import base64
import math
from functools import lru_cache, partial

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from descentlab.data.lessons.formulas import UNITS_PER_EM, Formula, typeset_formula
from descentlab.data.lessons.markup import render_html

_FORMULA_SCALE = 1.15  # The math font has a smaller x-height than the interface's.
_MAX_WIDTH_EM = 17  # A wider formula is scaled down, since it cannot wrap.
_STYLE = (
    "<style>p { margin: 7px 0 }"
    " ul, ol { margin: 4px 0 4px 18px; -qt-list-indent: 0 } li { margin: 2px 0 }</style>"
)


@lru_cache(maxsize=64)
def create_rich_text(
    markdown: str, color: str, font_size: int, x_height: float, pixel_ratio: float
) -> str:
    """`font_size` and `x_height` are those of the surrounding text, in pixels."""
    render_formula = partial(_create_image_tag, color, font_size, x_height, pixel_ratio)
    return _STYLE + render_html(markdown, render_formula)


def _create_image_tag(
    color: str, font_size: int, x_height: float, pixel_ratio: float, formula: Formula
) -> str:
    typeset = typeset_formula(formula)
    scale = font_size * min(_FORMULA_SCALE / UNITS_PER_EM, _MAX_WIDTH_EM / typeset.width)
    ascent, descent = scale * typeset.ascent, scale * typeset.descent
    # Qt centers the image a quarter of the x-height above the baseline.
    offset = x_height / 4
    half_height = math.ceil(max(ascent - offset, descent + offset))
    width, height = math.ceil(scale * typeset.width), 2 * half_height
    image = QImage(
        round(width * pixel_ratio),
        round(height * pixel_ratio),
        QImage.Format.Format_ARGB32_Premultiplied,
    )
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.scale(pixel_ratio, pixel_ratio)
        bounds = QRectF(0, half_height + offset - ascent, scale * typeset.width, ascent + descent)
        QSvgRenderer(typeset.svg.encode()).render(painter, bounds)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(image.rect(), QColor(color))
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    url = "data:image/png;base64," + base64.b64encode(buffer.data().data()).decode()
    tag = f'<img src="{url}" width="{width}" height="{height}" style="vertical-align: middle">'
    return f'<p align="center">{tag}</p>' if formula.is_display else tag
