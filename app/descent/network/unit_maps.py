"""Each unit's activation over the input plane: small on its tile, and large under the pointer."""

import math
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from descentlab.app.descent.network.diagram_edges import draw_text
from descentlab.app.descent.network.diagram_layout import Column, Unit
from descentlab.app.descent.network.unit_names import format_unit_label
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.colors import (
    ColorArray,
    get_probability_colormaps,
    get_sign_colormap,
    to_colormap_index,
    to_qimage,
)
from descentlab.app.plotting.drawing import create_pen, to_qpolygon
from descentlab.app.plotting.symbols import Symbol, draw_symbols, get_class_symbol
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.representations import (
    InputPlane,
    compute_layer_values,
    compute_unit_values,
)
from descentlab.core.descent.analysis.single_precision import evaluate_for_drawing
from descentlab.core.descent.objectives.network.risk import NetworkRisk

_TILE_RESOLUTIONS, _CARD_RESOLUTIONS = (10, 28), (24, 80)
_TILE_OPERATIONS, _CARD_OPERATIONS = 1_500_000, 20_000_000
_CARD_SIZE, _CARD_PADDING = 190, 7
_MAX_CARD_POINTS = 300
_OPACITY = 0.8  # Of the strongest color, so that edges and points stand out.


class UnitMaps:
    def __init__(self, plane: InputPlane, risk: NetworkRisk) -> None:
        self.plane, self._risk = plane, risk
        self._tile_grid = self._create_grid(_TILE_RESOLUTIONS, _TILE_OPERATIONS)

    @cached_property
    def _card_grid(self) -> tuple[int, FloatArray]:
        return self._create_grid(_CARD_RESOLUTIONS, _CARD_OPERATIONS)

    @cached_property
    def _target_range(self) -> tuple[float, float]:
        return float(self._risk.data.targets.min()), float(self._risk.data.targets.max())

    def draw_inputs(self, painter: QPainter, column: Column) -> None:
        resolution, grid = self._tile_grid
        levels = self._normalize(-1, grid[:, 1:])
        self._draw_maps(painter, column.tiles, levels, self._compute_colors(-1, levels), resolution)

    def draw_units(self, painter: QPainter, columns: list[Column], weights: FloatArray) -> None:
        """Draw the tiles of `columns`: the hidden layers together, and then the outputs."""
        (resolution, grid), network = self._tile_grid, self._risk.model
        values = evaluate_for_drawing(compute_unit_values, network, weights, grid)
        hidden_tiles = [tile for column in columns[:-1] for tile in column.tiles]
        count = len(hidden_tiles)
        for layer, tiles, part in (
            (0, hidden_tiles, values[:, :count]),
            (len(columns) - 1, columns[-1].tiles, values[:, count:]),
        ):
            if tiles:
                levels = self._normalize(layer, part)
                self._draw_maps(
                    painter, tiles, levels, self._compute_colors(layer, levels), resolution
                )

    def draw_card(
        self, painter: QPainter, unit: Unit, weights: FloatArray, tile: QRectF, bounds: QRectF
    ) -> None:
        """Draw the map of `unit` large, with the rows on it, beside its `tile` within `bounds`."""
        theme, line_height, (layer, index) = get_theme(), painter.fontMetrics().height(), unit
        resolution, grid = self._card_grid
        values = grid[:, 1:]
        if layer >= 0:
            values = compute_layer_values(self._risk.model, weights, grid, layer)
        low, high = (format_number(x, 3) for x in (values[:, index].min(), values[:, index].max()))
        lines = [
            format_unit_label(self.plane.problem, self._risk.model, *unit),
            _("from {low} to {high}").format(low=low, high=high),
        ]
        margin = 2 * line_height + 2 * _CARD_PADDING
        size = min(_CARD_SIZE * theme.scale, bounds.height() - margin - 4)
        width = max(size, *map(painter.fontMetrics().horizontalAdvance, lines)) + 2 * _CARD_PADDING
        card = QRectF(tile.right() + 12, tile.center().y() - size / 2, width, size + margin)
        if card.right() > bounds.right():
            card.moveRight(tile.left() - 12)
        card.moveLeft(round(max(card.left(), bounds.left() + 2)))
        card.moveTop(
            round(max(bounds.top() + 2, min(card.top(), bounds.bottom() - card.height() - 2)))
        )
        painter.setPen(create_pen(theme.muted))
        painter.setBrush(QColor(theme.surface))
        painter.drawRoundedRect(card, 5, 5)
        rect = QRectF(
            card.center().x() - size / 2, card.bottom() - _CARD_PADDING - size, size, size
        )
        for row, (text, color) in enumerate(zip(lines, (theme.text, theme.muted), strict=True)):
            center = QPointF(rect.center().x(), card.top() + 4 + (row + 0.5) * line_height)
            draw_text(painter, center, text, color)
        levels = self._normalize(layer, values)
        colors = self._compute_colors(layer, levels)
        self._draw_maps(painter, [rect], levels[:, [index]], colors[:, [index]], resolution)
        self._draw_rows(painter, rect)

    def locate_row(self, row_index: int, tiles: list[QRectF]) -> FloatArray:
        """Return the pixel of the dataset's row `row_index` on each of `tiles`."""
        fractions = self.plane.to_fractions(self.plane.problem.inputs[[row_index]])
        rects = np.array([tile.getRect() for tile in tiles])
        return np.asarray(rects[:, :2] + fractions * rects[:, 2:])

    def _create_grid(self, resolutions: tuple[int, int], operations: int) -> tuple[int, FloatArray]:
        cost = self._risk.parameter_count + 10 * sum(self._risk.model.layer_sizes)
        size = resolutions[1]
        if self.plane.axis_count == 2:
            size = max(resolutions[0], min(size, math.isqrt(operations // cost)))
        return size, self.plane.create_grid(size)

    def _is_output(self, layer: int) -> bool:
        return layer == len(self._risk.model.hidden_sizes)

    @np.errstate(all="ignore")
    def _normalize(self, layer: int, values: FloatArray) -> FloatArray:
        """Map `values` to [−1, 1]. Small activations are not enlarged, so that they look faint."""
        risk = self._risk
        if not self._is_output(layer):
            return np.asarray(values / np.maximum(1, np.abs(values).max(axis=0)))
        if (probabilities := risk.loss.compute_probabilities(values)) is not None:
            return 2 * probabilities[:, -values.shape[1] :] - 1
        low, high = self._target_range if risk.task is Task.REGRESSION else (-1, 1)
        return ((2 * values - low - high) / (high - low or 1)).clip(-1, 1)

    def _compute_colors(self, layer: int, levels: FloatArray) -> ColorArray:
        if self._is_output(layer) and levels.shape[1] > 1:
            indices = to_colormap_index(_OPACITY * (levels + 1) / 2)
            return np.asarray(
                get_probability_colormaps(get_theme())[np.arange(levels.shape[1]), indices]
            )
        indices = to_colormap_index(_OPACITY / 2 * levels + 0.5)
        return get_sign_colormap(get_theme()).take(indices.T).T

    def _draw_maps(
        self,
        painter: QPainter,
        rects: list[QRectF],
        levels: FloatArray,
        colors: ColorArray,
        resolution: int,
    ) -> None:
        """With one input, each map also has the unit's graph."""
        image, height = to_qimage(colors.T.reshape(-1, resolution)), len(colors) // resolution
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, rect in enumerate(rects):
            painter.drawImage(rect, image, QRectF(0, index * height, resolution, height))
        if self.plane.axis_count == 1:
            painter.setPen(create_pen(get_theme().text, 1.1))
            xs = (np.arange(resolution) + 0.5) / resolution
            for rect, ys in zip(rects, 0.5 - 0.42 * np.nan_to_num(levels.T), strict=True):
                pixels = rect.topLeft().toTuple() + np.column_stack([xs, ys]) * rect.width()
                painter.drawPolyline(to_qpolygon(pixels))

    def _draw_rows(self, painter: QPainter, rect: QRectF) -> None:
        dataset, inputs = self.plane.problem.dataset, self.plane.problem.inputs
        rows = slice(None, None, 1 + len(dataset) // _MAX_CARD_POINTS)
        fractions = self.plane.to_fractions(inputs[rows])
        if self.plane.axis_count == 1:
            fractions[:, 1] = 0.97
        pixels = rect.topLeft().toTuple() + fractions * rect.width()
        if not dataset.class_names:
            draw_symbols(painter, Symbol("circle", get_theme().text, 1.8, opacity=0.6), pixels)
        for index in range(len(dataset.class_names)):
            marker = get_class_symbol(index)
            symbol = Symbol(marker.shape, marker.color, 2.4, has_edge=True)
            draw_symbols(painter, symbol, pixels[dataset.y[rows] == index])
        painter.setPen(create_pen(get_theme().border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)
