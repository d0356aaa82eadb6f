"""The arithmetic of the current step on a function without data."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from descentlab.app.descent.arithmetic.arithmetic_panel import (
    create_digits_combo,
    create_equation_view,
)
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel


class FunctionArithmeticPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("arithmetic_panel", _("This step's arithmetic"))
        self._controller = controller
        self.equations, self.loss_label = (
            create_equation_view(controller),
            SingleLineLabel(bold=True),
        )
        body = QWidget()
        layout = QVBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.equations)
        self.set_body(body, self.loss_label)
        self._digits_combo = create_digits_combo(controller.session)
        self.add_tool(self._digits_combo)
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        trace, digits = snapshot.current.trace, snapshot.state.view.digit_count
        self._digits_combo.set_value(digits)
        template = _("Step t = {step} took f from {before} to {after}.")
        if not snapshot.current.step:
            template = _("Next, step t = {step} takes f from {before} to {after}.")
        before, after = (format_number(f, digits) for f in (trace.loss_before, trace.loss_after))
        self.loss_label.setText(
            template.format(step=format_count(trace.step), before=before, after=after)
        )
