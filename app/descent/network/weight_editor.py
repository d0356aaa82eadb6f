"""The card that opens at a clicked weight, to type it or to put it on the contours' axes."""

from collections.abc import Collection

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QToolButton

from descentlab.app.api.slice_plane import SlicePlane, place_axis_weight
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.network.diagram_plot import DiagramPlot
from descentlab.app.descent.network.row_trace import get_selected_weight
from descentlab.app.messages.i18n import _
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.widgets.controls import (
    NumberField,
    create_label,
    create_tool_button,
    fill_background,
    init_widget,
)
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.config import WEIGHT_BOUNDS

_OFFSET = 14  # From the weight, in pixels.


class WeightEditor(QFrame):
    def __init__(self, controller: DescentController, plot: DiagramPlot) -> None:
        super().__init__(plot)
        self._controller, self._plot = controller, plot
        self._index, self._network = 0, plot.diagram.network
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        fill_background(self, get_theme().window)
        self._label, self._axes_label = create_label(), create_label(_("Contours"))
        tooltip = _("Training starts again from the weights on screen, with this one changed.")
        self.field = init_widget(NumberField(*WEIGHT_BOUNDS), "weight_value", _("Weight"), tooltip)
        self.field.edited.connect(self._apply_value)
        tooltip = _("Put this weight on an axis of the loss contours.")
        self._axis_buttons: list[QToolButton] = [
            create_tool_button("weight_to_x", _("Horizontal"), tooltip),
            create_tool_button("weight_to_y", _("Vertical"), tooltip),
        ]
        grid = QGridLayout(self)
        grid.setContentsMargins(6, 5, 6, 5)
        grid.setSpacing(4)
        grid.addWidget(self._label, 0, 0)
        grid.addWidget(self.field, 0, 1, 1, 2)
        grid.addWidget(self._axes_label, 1, 0)
        for axis, button in enumerate(self._axis_buttons):
            grid.addWidget(button, 1, 1 + axis)
            button.clicked.connect(self._place_on_axis)
        plot.weight_clicked.connect(self._open_weight)
        self.hide()

    def restrict_controls(self, controls: Collection[str]) -> None:
        self.field.setEnabled("start" in controls)
        for widget in (self._axes_label, *self._axis_buttons):
            widget.setVisible("three_d" in controls)

    def show_snapshot(self) -> None:
        """Follow the weight's value, and close once it is no longer the selected one."""
        if self.isHidden():
            return
        is_selected = get_selected_weight(self._controller.snapshot) == self._index
        if self._plot.diagram.network != self._network or not is_selected:
            self._close_card()
        else:
            self.field.set_value(float(self._plot.shown_weights[self._index]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter is consumed, since the diagram would take it for a click."""
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._close_card()
        else:
            event.ignore()

    def _open_weight(self, index: int | None) -> None:
        self._close_card()
        if index is None or not (self.field.isEnabled() or self._axes_label.isVisibleTo(self)):
            return
        self._controller.player.pause()
        plot, self._index, self._network = self._plot, index, self._plot.diagram.network
        self._label.setText(format_weight_symbol(self._controller.snapshot.risk, index) + " =")
        self.field.set_value(float(plot.shown_weights[index]))
        self.adjustSize()
        assert plot.pointer_position is not None
        x, y = plot.pointer_position.astype(int).tolist()
        top = (
            y + _OFFSET
            if y + _OFFSET + self.height() <= plot.height()
            else y - _OFFSET - self.height()
        )
        self.move(max(0, min(x - self.width() // 2, plot.width() - self.width())), max(0, top))
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def _close_card(self) -> None:
        self.field.setModified(False)  # Otherwise losing the focus would apply a partial edit.
        if self.isAncestorOf(self.window().focusWidget()):
            self._plot.setFocus()
        self.hide()

    def _apply_value(self, value: float) -> None:
        weights = self._plot.shown_weights.copy()
        weights[self._index] = value
        self._controller.session.apply_settings({"start": tuple(weights.tolist()), "epoch": 0.0})

    def _place_on_axis(self) -> None:
        axis = [button is self.sender() for button in self._axis_buttons].index(True)
        plane = SlicePlane.from_snapshot(self._controller.snapshot)
        self._controller.session.update_view(place_axis_weight(plane, axis, self._index))
        self._controller.panel_requested.emit("contour_panel")
        self._close_card()
