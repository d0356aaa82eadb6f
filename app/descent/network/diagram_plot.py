"""The diagram's input: reading units and weights, selecting them, and editing the layers."""

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainter

from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.network.diagram_layout import Unit
from descentlab.app.descent.network.diagram_view import DiagramView
from descentlab.app.descent.network.layer_buttons import LayerButton
from descentlab.app.descent.network.pass_drawing import has_delta, has_value
from descentlab.app.descent.network.row_trace import RowTrace, Stage
from descentlab.app.descent.network.unit_names import format_unit_label, format_unit_symbol
from descentlab.app.descent.panel_specs import ARITHMETIC
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.network import ParameterPosition


class DiagramPlot(DiagramView):
    weight_clicked = Signal(object)  # Its index, or None for a click on anything else.

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        if self.pointer_position is None:
            return
        point = QPointF(*self.pointer_position)
        if button := self._find_button(point):
            button.draw(painter, is_enabled=True, is_hovered=True)
        elif self.trace is None and (unit := self.diagram.find_unit(point)):
            weights, tile = self._controller.transition.current.weights, self.diagram.get_tile(unit)
            self._maps.draw_card(painter, unit, weights, tile, self.view_transform.rect)

    def on_hover(self, pixel: FloatArray | None) -> None:
        target = HighlightTarget()
        if pixel is not None and (unit := self.diagram.find_unit(QPointF(*pixel))):
            target = HighlightTarget(unit=unit)
        elif pixel is not None:
            target = HighlightTarget(weight_index=self.diagram.find_weight(QPointF(*pixel)))
        self._controller.highlight.set_target(target)

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        point, diagram = QPointF(*pixel), self.diagram
        is_clickable = self._find_button(point) or diagram.find_unit(point)
        if is_clickable or diagram.find_weight(point) is not None:
            return Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.ArrowCursor

    def get_hover_text(self, pixel: FloatArray) -> str:
        point = QPointF(*pixel)
        if button := self._find_button(point):
            return button.hint
        if unit := self.diagram.find_unit(point):
            return self._describe_unit(self.trace, unit) if self.trace else ""
        if (index := self.diagram.find_weight(point)) is None:
            return ""
        symbol = format_weight_symbol(self._risk, index)
        text = f"{symbol} = {format_number(self.shown_weights[index])}"
        if self.trace is None:
            gradient = self._controller.snapshot.current.trace.gradient[index]
            return f"{text}\ng = {format_number(gradient)}"
        if has_delta(self.trace, self._risk.model.get_position(index).layer):
            text += f"\n∂E/∂w = {format_number(self.trace.get_chain_rule(index).gradient)}"
        return text

    def on_click(self, pixel: FloatArray) -> None:
        point, session = QPointF(*pixel), self._controller.session
        unit, index = self.diagram.find_unit(point), self.diagram.find_weight(point)
        if button := self._find_button(point):
            sizes = session.state.training.hidden_sizes  # Newer than the diagram, after a click.
            session.apply_settings({"hidden": button.edit_sizes(sizes)})
        elif unit and self.trace is not None:
            self._trace_unit(self.trace, unit)
        elif unit and unit[0] >= 0:
            index = self._risk.model.get_index(ParameterPosition(*unit, source=0))
        if not self.is_allowed("selected_weight"):
            return
        session.update_view({"selected_weight": -1 if index is None else index})
        if index is not None:
            self._controller.panel_requested.emit(ARITHMETIC)
        self.weight_clicked.emit(index)

    def _find_button(self, point: QPointF) -> LayerButton | None:
        sizes = self.diagram.network.hidden_sizes
        buttons = (each for each in self.buttons if each.rect.contains(point))
        return next((each for each in buttons if each.edit_sizes(sizes) != sizes), None)

    def _trace_unit(self, trace: RowTrace, unit: Unit) -> None:
        """Go to the unit's layer, in the direction of the current pass."""
        if not self.is_allowed("traced_unit"):
            return
        stage = Stage("backward" if trace.stage.phase == "backward" else "forward", unit[0])
        index = trace.stages.index(stage) if unit[0] >= 0 else 0
        self._controller.session.update_view({"stage": index, "traced_unit": unit[1] + 1})

    def _describe_unit(self, trace: RowTrace, unit: Unit) -> str:
        network, (layer, index) = self._risk.model, unit
        label = format_unit_label(self._maps.plane.problem, network, *unit)
        if layer < 0:
            return f"{label} = {format_number(trace.values[0].inputs[0, index])}"
        if not has_value(trace, layer):
            return label
        _inputs, sums, activations, scales = trace.values[layer]
        deltas = trace.gradients[layer].deltas if has_delta(trace, layer) else None
        numbers = {  # An output's z and a are both f.
            format_unit_symbol(network, *unit, letter): format_number(values[0, index])
            for letter, values in (("z", sums), ("a", activations), ("r", scales), ("δ", deltas))
            if values is not None
        }
        return "\n".join(f"{symbol} = {number}" for symbol, number in numbers.items())
