"""Draws the network's diagram. `DiagramPlot` adds the input."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.network.diagram_edges import (
    draw_layer_values,
    draw_text,
    draw_weight_outline,
    find_limit,
)
from descentlab.app.descent.network.diagram_layout import DiagramLayout, HeatMap
from descentlab.app.descent.network.layer_buttons import (
    BUTTON_SIZE,
    LayerButton,
    list_layer_buttons,
)
from descentlab.app.descent.network.pass_drawing import draw_pass
from descentlab.app.descent.network.row_trace import (
    RowTrace,
    get_network_risk,
    get_selected_weight,
)
from descentlab.app.descent.network.unit_maps import UnitMaps
from descentlab.app.descent.network.unit_names import format_layer_name, format_unit_label
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.representations import InputPlane

_LABEL_GAP, _MIN_MARGIN = 6, 26
_MAX_LABEL_SHARE = 0.16  # Of the width.


class DiagramView(Plot):
    """Unit maps and edges or, while `trace` is set, the numbers of one row."""

    has_axes = False

    def __init__(self, controller: DescentController) -> None:
        super().__init__(movable=False)
        self._controller, self._static_layer = controller, CachedLayer()
        self._risk = get_network_risk(controller.snapshot)
        self._maps = UnitMaps(InputPlane(controller.snapshot.data_problem), self._risk)
        self.trace: RowTrace | None = None
        self.allowed_controls: Collection[str] | None = None  # Those of a lesson's step.
        self.edge_limit = 1.0  # The magnitude of the widest edge.
        self._layout_key: object = None
        controller.transition.changed.connect(self.redraw)
        controller.highlight.changed.connect(self.redraw)
        self.show_snapshot()

    @property
    def buttons(self) -> list[LayerButton]:
        is_editable = self.is_allowed("hidden") and self.shows_handles and self.trace is None
        return self._buttons if is_editable else []

    @property
    def shows_gradients(self) -> bool:
        return self._controller.snapshot.state.view.edges == "gradients"

    @property
    def shown_weights(self) -> FloatArray:
        return self.trace.parameters if self.trace else self._controller.snapshot.current.weights

    def is_allowed(self, control: str) -> bool:
        return self.allowed_controls is None or control in self.allowed_controls

    def show_snapshot(self) -> None:
        snapshot, plane = self._controller.snapshot, self._maps.plane
        if (risk := get_network_risk(snapshot)) != self._risk:
            is_same_problem = plane.problem is snapshot.problem
            plane = plane if is_same_problem else InputPlane(snapshot.data_problem)
            self._risk, self._maps = risk, UnitMaps(plane, risk)
        self.trace = RowTrace(snapshot) if snapshot.state.view.is_by_hand else None
        if self.shows_gradients:
            self.edge_limit = find_limit(snapshot.current.trace.gradient)
        else:  # The run's end sets the scale, so that the weights are seen to grow.
            run = snapshot.run
            final_limit = find_limit(run.weights, 1.0) if run.losses[-1] <= run.losses[0] else 1.0
            self.edge_limit = find_limit(snapshot.current.weights, final_limit)
        self.on_view_changed()
        self.redraw()

    def on_view_changed(self) -> None:
        key = (self._maps, self.view_transform.rect, self.trace is None)
        if key == self._layout_key:
            return
        self._layout_key, rect, network = key, self.view_transform.rect, self._risk.model
        metrics, row_height = self.fontMetrics(), (BUTTON_SIZE + 6) * get_theme().scale
        problem, last_layer = self._maps.plane.problem, len(network.hidden_sizes)
        outputs = range(network.output_count)
        self._side_labels = [
            [
                metrics.elidedText(
                    text, Qt.TextElideMode.ElideRight, int(_MAX_LABEL_SHARE * rect.width())
                )
                for text in texts
            ]
            for texts in (
                problem.expansion.symbols[1:],
                [format_unit_label(problem, network, last_layer, unit) for unit in outputs],
            )
        ]
        left, right = (
            max(_MIN_MARGIN, max(map(metrics.horizontalAdvance, labels)) + 2 * _LABEL_GAP)
            for labels in self._side_labels
        )
        area = rect.adjusted(left, row_height, -right, -row_height)
        area.setSize(area.size().expandedTo(rect.size() / 4))
        self.diagram = DiagramLayout(network, area, has_numbers=self.trace is not None)
        self._names = [format_layer_name(network, layer) for layer in range(-1, last_layer + 1)]
        name_width = metrics.horizontalAdvance(self._names[1])
        if area.width() / (len(self._names) - 0.5) < name_width + 1.6 * row_height:
            self._names[1:-1] = map(str, range(1, last_layer + 1))
            name_width = metrics.horizontalAdvance("0")
        self._label_ys = rect.top() + row_height / 2, rect.bottom() - row_height / 2
        self._buttons = list_layer_buttons(self.diagram, *self._label_ys, name_width)

    def draw(self, painter: QPainter) -> None:
        diagram, theme = self.diagram, get_theme()
        self._draw_layer_highlight(painter)
        if self.trace is not None:
            draw_pass(painter, diagram, self.trace, lambda: self._draw_outlines(painter))
        else:
            self._draw_network(painter)
            self._draw_outlines(painter)
        key = self._layout_key, bool(self.buttons)
        self._static_layer.draw(painter, self.view_transform, key, self._paint_static_layer)
        snapshot, target = self._controller.snapshot, self._controller.highlight.target
        if target.unit is not None and diagram.has_unit(target.unit):
            painter.setPen(create_pen(theme.accent, 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(diagram.get_tile(target.unit), 2, 2)
        row_index = target.row_index
        if (
            self.trace is None
            and row_index is not None
            and row_index < len(snapshot.data_problem.dataset)
        ):
            tiles = [tile for column in diagram.columns for tile in column.tiles]
            symbol = Symbol("circle", theme.text, 2.6)
            draw_symbols(painter, symbol, self._maps.locate_row(row_index, tiles))

    def _draw_outlines(self, painter: QPainter) -> None:
        snapshot, target = self._controller.snapshot, self._controller.highlight.target
        diagram, theme = self.diagram, get_theme()
        for index, color in (
            (get_selected_weight(snapshot), theme.text),
            (target.weight_index, theme.accent),
        ):
            if index is not None and index < snapshot.parameter_count:
                draw_weight_outline(painter, diagram, index, color)

    def _draw_network(self, painter: QPainter) -> None:
        """While a unit is highlighted, the edges that do not touch it fade."""
        diagram, weights = self.diagram, self._controller.transition.current.weights
        values = (
            self._controller.snapshot.current.trace.gradient if self.shows_gradients else weights
        )
        unit = self._controller.highlight.target.unit
        for layer, matrix in enumerate(diagram.network.split_layers(values)):
            if unit is not None and diagram.has_unit(unit):
                is_kept = np.zeros(matrix.shape, dtype=bool)
                if layer == unit[0]:
                    is_kept[unit[1]] = True
                elif layer == unit[0] + 1:
                    is_kept[:, unit[1] + 1] = True
                matrix = np.where(
                    is_kept, matrix, 0.2 * isinstance(diagram.gaps[layer], HeatMap) * matrix
                )
            draw_layer_values(painter, diagram.gaps[layer], matrix, self.edge_limit)
        self._maps.draw_units(painter, diagram.columns[1:], weights)

    def _draw_layer_highlight(self, painter: QPainter) -> None:
        target, columns = self._controller.highlight.target, self.diagram.columns
        layer = target.layer_index
        if layer is not None and 0 <= layer < len(columns) - 1:
            rect = QRectF(self.diagram.area)
            rect.setLeft(columns[layer].rect.right() + 3)
            rect.setRight(columns[layer + 1].rect.right() + 6)
            painter.fillRect(rect, with_alpha(get_theme().accent, 0.12))

    def _paint_static_layer(self, painter: QPainter) -> None:
        diagram, theme, (top_y, bottom_y) = self.diagram, get_theme(), self._label_ys
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_alpha(theme.border, 0.3))
        for gap in diagram.gaps:
            for link in gap.links if isinstance(gap, HeatMap) else ():
                painter.drawPolygon(link)
        if self.trace is None:
            self._maps.draw_inputs(painter, diagram.columns[0])
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for column in diagram.columns:
            if not column.is_collapsed:
                painter.setPen(create_pen(theme.muted, 1.2))
                for tile in column.tiles:
                    painter.drawRoundedRect(tile, 2, 2)
            elif column.tiles[0].width() > 4:
                painter.setPen(create_pen(theme.border))
                painter.drawRects(column.tiles)
        painter.setPen(create_pen(theme.muted, 0.7))
        for gap in diagram.gaps:
            painter.drawRects([gap.rect] if isinstance(gap, HeatMap) else gap.bias_rects)
        for index, (column, name) in enumerate(zip(diagram.columns, self._names, strict=True)):
            x = column.rect.center().x()
            draw_text(painter, QPointF(x, bottom_y), name, theme.muted)
            if column.is_collapsed or 0 < index < len(self._names) - 1:
                draw_text(painter, QPointF(x, top_y), str(len(column.tiles)), theme.text)
        self._paint_side_labels(painter)
        sizes = diagram.network.hidden_sizes
        for button in self.buttons:
            button.draw(painter, is_enabled=button.edit_sizes(sizes) != sizes)

    def _paint_side_labels(self, painter: QPainter) -> None:
        columns, metrics = self.diagram.columns, painter.fontMetrics()
        painter.setPen(QColor(get_theme().text))
        for column, labels in zip((columns[0], columns[-1]), self._side_labels, strict=True):
            for tile, text in zip(
                [] if column.is_collapsed else column.tiles, labels, strict=False
            ):
                x = tile.right() + _LABEL_GAP
                if column is columns[0]:
                    x = tile.left() - _LABEL_GAP - metrics.horizontalAdvance(text)
                painter.drawText(QPointF(x, tile.center().y() + metrics.xHeight() / 2), text)
