"""Draws one row's forward and backward pass on the diagram, as far as its stage."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from descentlab.app.descent.arithmetic.declared_formulas import get_displayed_target
from descentlab.app.descent.network.diagram_edges import (
    draw_layer_values,
    draw_tag,
    draw_text,
    find_limit,
)
from descentlab.app.descent.network.diagram_layout import Curves, DiagramLayout
from descentlab.app.descent.network.row_trace import RowTrace, Stage
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.colors import get_sign_colormap, to_colormap_index
from descentlab.app.plotting.drawing import create_pen
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_MAX_TAG_COUNT = 8  # With more edges, only those into the traced unit are shown.
_TAG_FRACTION = 0.3  # Along the edge: near its source, the edges into one unit are far apart.
_DIGITS = 3


def get_passed_values(trace: RowTrace, layer: int) -> FloatArray:
    """Return what the units of `layer` pass on, which includes their dropout."""
    is_output = layer == len(trace.values) - 1
    return trace.outputs if is_output else np.asarray(trace.values[layer + 1].inputs[0])


def has_value(trace: RowTrace, layer: int) -> bool:
    return trace.stage.phase == "backward" or layer <= trace.stage.layer


def has_delta(trace: RowTrace, layer: int) -> bool:
    return trace.stage.phase == "backward" and layer >= trace.stage.layer


def draw_pass(
    painter: QPainter, layout: DiagramLayout, trace: RowTrace, draw_outlines: Callable[[], None]
) -> None:
    """`draw_outlines` is called between the edges and their numbers, which it must not cover."""
    phase, active_layer = trace.stage
    tagged = None
    for layer, gap in enumerate(layout.gaps):
        values = trace.gradients[layer].gradient if phase == "backward" else trace.layers[layer]
        is_reached = has_delta(trace, layer) if phase == "backward" else has_value(trace, layer)
        is_active = layer == active_layer and phase != "loss"
        painter.setOpacity(0.3 if is_reached and not is_active else 1.0)
        limit, units = find_limit(values) if is_reached else np.inf, range(len(values))
        if is_active and isinstance(gap, Curves) and values[:, 1:].size > _MAX_TAG_COUNT:
            units = range(trace.unit, trace.unit + 1)
            values = np.where(np.c_[: len(values)] == trace.unit, values, 0.0)
            limit = find_limit(values)
        draw_layer_values(painter, gap, values, limit)
        painter.setOpacity(1.0)
        if is_active and isinstance(gap, Curves):
            tagged = values, units
    draw_outlines()
    if tagged is not None:
        _draw_tags(painter, layout, trace.stage, *tagged)
    for layer in range(-1, len(layout.gaps)):
        _draw_units(painter, layout, trace, layer)
    if phase in ("loss", "backward"):
        _draw_loss(painter, layout, trace)


def _draw_tags(
    painter: QPainter, layout: DiagramLayout, stage: Stage, values: FloatArray, units: range
) -> None:
    theme, line_height = get_theme(), painter.fontMetrics().height()
    color = theme.gradient if stage.phase == "backward" else theme.text
    gap, column = layout.gaps[stage.layer], layout.columns[stage.layer + 1]
    for unit in units:
        for source, value in enumerate(values[unit].tolist()):
            text, tile = format_number(value, _DIGITS), column.tiles[unit]
            if source:
                draw_tag(painter, gap.locate_weight(unit, source, _TAG_FRACTION), text, color)
            elif column.spacing > line_height:
                center = QPointF(tile.center().x(), tile.bottom() + 0.5 * line_height + 3)
                draw_tag(painter, center, _("bias {value}").format(value=text), color)


@np.errstate(all="ignore")
def _draw_units(painter: QPainter, layout: DiagramLayout, trace: RowTrace, layer: int) -> None:
    theme, tiles = get_theme(), layout.columns[layer + 1].tiles
    values = get_passed_values(trace, layer)
    levels = values / find_limit(values, 1.0) if has_value(trace, layer) else 0 * values
    is_collapsed = layout.columns[layer + 1].is_collapsed
    indices = to_colormap_index(0.5 + levels * (0.4 if is_collapsed else 0.17))
    scales = trace.values[layer].dropout_scales if layer >= 0 else None
    for unit, (tile, color) in enumerate(
        zip(tiles, get_sign_colormap(theme)[indices].tolist(), strict=True)
    ):
        painter.fillRect(tile, QColor.fromRgba(color))
        lines = []
        if has_value(trace, layer):
            lines.append((float(values[unit]), theme.text))
        if has_delta(trace, layer):
            lines.append((float(trace.gradients[layer].deltas[0, unit]), theme.gradient))
        if lines and scales is not None and not scales[0, unit]:
            painter.fillRect(tile, QColor(theme.border))
            painter.setPen(create_pen(theme.muted))
            painter.drawLine(tile.bottomLeft(), tile.topRight())
        elif not is_collapsed:
            _draw_numbers(painter, tile, lines)
    if layer == trace.stage.layer >= 0 and trace.stage.phase != "loss":
        painter.setPen(create_pen(theme.text, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(tiles[trace.unit], 2, 2)


def _draw_numbers(painter: QPainter, tile: QRectF, lines: list[tuple[float, str]]) -> None:
    """Draw the last `lines` that fit in `tile`, each with as many digits as fit."""
    metrics = painter.fontMetrics()
    line_height = metrics.ascent() + 1
    lines = lines[max(0, len(lines) - int(tile.height() // line_height)) :]
    for index, (value, color) in enumerate(lines):
        texts = (format_number(value, digits) for digits in range(_DIGITS, 0, -1))
        text = next((each for each in texts if metrics.horizontalAdvance(each) < tile.width()), "…")
        offset = QPointF(0, (index - (len(lines) - 1) / 2) * line_height)
        draw_text(painter, tile.center() + offset, text, color)


def _draw_loss(painter: QPainter, layout: DiagramLayout, trace: RowTrace) -> None:
    """Write the target and the loss in the row above the outputs."""
    target = float(get_displayed_target(trace.risk.loss, trace.target))
    text = f"y = {format_number(target)},  E = {format_number(trace.loss)}"
    metrics, column = painter.fontMetrics(), layout.columns[-1].rect
    x = min(
        column.center().x(),
        painter.clipBoundingRect().right() - metrics.horizontalAdvance(text) / 2 - 6,
    )
    draw_tag(painter, QPointF(x, column.top() - 0.5 * metrics.height() - 4), text, get_theme().text)
