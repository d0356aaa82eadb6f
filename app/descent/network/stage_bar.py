"""The controls of a pass by hand: the row, and the stage that it has reached."""

from collections.abc import Collection

from PySide6.QtWidgets import QHBoxLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.network.row_trace import RowTrace
from descentlab.app.descent.network.unit_names import format_layer_name
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import (
    NumberField,
    create_label,
    create_tool_button,
    init_widget,
)
from descentlab.app.widgets.single_line_label import SingleLineLabel


class StageBar(QWidget):
    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self._controller, self._last_index = controller, 0
        tooltip = _("The row to follow. You can also click a point of the data.")
        self._row_field = init_widget(NumberField(1, 1, True), "traced_row", _("Row"), tooltip)
        self._row_field.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 8))
        self._row_field.edited.connect(self._select_row)
        tooltip = _("Go back by one layer.")
        self._back_button = create_tool_button("stage_back", _("Previous"), tooltip)
        tooltip = _("Go on by one layer: forward to the loss, then backward.")
        self._next_button = create_tool_button("stage_next", _("Next"), tooltip)
        self.label = SingleLineLabel(bold=True, line_count=2)
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 1, 0, 1)
        row.setSpacing(4)
        row.addWidget(create_label(_("Row")))
        row.addWidget(self._row_field)
        for button in (self._back_button, self._next_button):
            button.clicked.connect(self._move_stage)
            row.addWidget(button)
        row.addWidget(self.label, 1)

    def restrict_controls(self, controls: Collection[str]) -> None:
        self._row_field.setEnabled("traced_row" in controls)
        for button in (self._back_button, self._next_button):
            button.setVisible("stage" in controls)

    def show_trace(self, trace: RowTrace) -> None:
        self._last_index = len(trace.stages) - 1
        self._row_field.set_maximum(len(self._controller.snapshot.data_problem.dataset))
        self._row_field.set_value(trace.row_index + 1)
        self._back_button.setEnabled(trace.stage_index > 0)
        self._next_button.setEnabled(trace.stage_index < self._last_index)
        self.label.setText(f"{trace.stage_index + 1}/{len(trace.stages)}   {_format_stage(trace)}")

    def _select_row(self, row_number: int) -> None:
        self._controller.session.update_view({"traced_row": row_number})

    def _move_stage(self) -> None:
        session = self._controller.session
        index = min(session.state.view.stage, self._last_index)
        index += 1 if self.sender() is self._next_button else -1
        session.update_view({"stage": max(0, index), "selected_weight": -1})


def _format_stage(trace: RowTrace) -> str:
    templates = {
        "inputs": _("The row's inputs"),
        "forward": _("Forward pass: {layer}"),
        "loss": _("The row's loss"),
        "backward": _("Backward pass: {layer}"),
    }
    name = format_layer_name(trace.risk.model, trace.stage.layer)
    return templates[trace.stage.phase].format(layer=name.lower())
