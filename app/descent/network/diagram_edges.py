"""Draws a layer's weights or gradients, as edges or as a heat map."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from descentlab.app.descent.network.diagram_layout import Curves, DiagramLayout, HeatMap
from descentlab.app.plotting.colors import get_sign_colormap, to_colormap_index, to_qimage
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.widgets.theme import Theme, get_theme
from descentlab.core.arrays import FloatArray

MAX_WIDTH = 4.2
_MIN_STROKED_WIDTH = 1.6  # Thinner edges differ in opacity: Qt draws one pixel many times faster.
_LEVEL_COUNT = 40  # Of widths for each sign, so that pens are shared.
_GAMMA = 0.75  # Below 1, so that a few large values leave the others visible.


@lru_cache(maxsize=4)
def _get_pens(theme: Theme) -> list[QPen]:
    """Return a pen for each level, by index: zero, the positive ones, then the negative ones."""
    pens = []
    for level in (*range(_LEVEL_COUNT + 1), *range(-_LEVEL_COUNT, 0)):
        size, color = abs(level) / _LEVEL_COUNT, theme.positive if level > 0 else theme.negative
        width, opacity = MAX_WIDTH * size, min(0.9, 0.14 + 1.8 * size)
        if width < _MIN_STROKED_WIDTH:
            width = 1.0
        if not level:  # On a dark surface, the border's color would be invisible.
            color, opacity = (theme.muted, 0.3) if theme.is_dark else (theme.border, 0.6)
        pen = create_pen(color, width, opacity=opacity)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pens.append(pen)
    return pens


def find_limit(values: FloatArray, minimum: float = 0.0) -> float:
    """Return the largest finite magnitude in `values`, which the widest edge stands for."""
    return float(np.abs(values[np.isfinite(values)]).max(initial=minimum))


@np.errstate(all="ignore")
def draw_layer_values(
    painter: QPainter, gap: Curves | HeatMap, values: FloatArray, limit: float
) -> None:
    """Draw `values` of shape (unit_count, 1 + input_count), relative to `limit`."""
    sizes = np.fmax(np.minimum(np.abs(values / limit), 1), 0) ** _GAMMA  # NaN becomes 0.
    fractions, colormap = np.copysign(sizes, values), get_sign_colormap(get_theme())
    colors = colormap[to_colormap_index(fractions / 2 + 0.5)]
    if isinstance(gap, HeatMap):
        is_reduced = values.shape[1] > gap.rect.width()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_reduced)
        painter.drawImage(gap.rect, to_qimage(colors))
        return
    pens, levels = _get_pens(get_theme()), np.rint(fractions[:, 1:] * _LEVEL_COUNT).astype(int)
    for paths, row in zip(gap.paths, levels.tolist(), strict=True):
        for path, level in zip(paths, row, strict=True):
            painter.strokePath(path, pens[level])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # Their outlines hide it.
    for rect, color in zip(gap.bias_rects, colors[:, 0].tolist(), strict=True):
        painter.fillRect(rect, QColor.fromRgba(color))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def draw_weight_outline(painter: QPainter, layout: DiagramLayout, index: int, color: str) -> None:
    """Mark the weight at `index` of the parameter vector."""
    layer, unit, source = layout.network.get_position(index)
    gap = layout.gaps[layer]
    if isinstance(gap, Curves) and source:
        painter.strokePath(gap.paths[unit][source - 1], create_pen(get_theme().surface, 6.5))
        painter.strokePath(gap.paths[unit][source - 1], create_pen(color, 3))
        return
    rect = gap.bias_rects[unit] if isinstance(gap, Curves) else gap.get_cell(unit, source)
    painter.setPen(create_pen(color, 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(rect.adjusted(-2, -2, 2, 2))


def draw_tag(painter: QPainter, center: QPointF, text: str, color: str) -> None:
    """Write `text` on a patch of the background, so that it reads over the edges."""
    metrics = QFontMetricsF(painter.font())
    rect = QRectF(0, 0, metrics.horizontalAdvance(text) + 5, metrics.height() - 1)
    rect.moveCenter(center)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(with_alpha(get_theme().surface, 0.9))
    painter.drawRoundedRect(rect, 3, 3)
    draw_text(painter, center, text, color)


def draw_text(painter: QPainter, center: QPointF, text: str, color: str) -> None:
    painter.setPen(QColor(color))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
    painter.drawText(QRectF(center.x() - 1, center.y() - 1, 2, 2), flags, text)
