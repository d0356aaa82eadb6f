"""The sigmoid and the losses by margin as full panels."""

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points.inset import InsetPlot
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import Panel


class _OutputPanel(Panel):
    def __init__(self, controller: DescentController, key: str, title: str, kind: str) -> None:
        super().__init__(f"{key}_panel", title)
        tooltip = _("Hover to read a value.")
        self.plot = init_widget(InsetPlot(controller, kind), f"{key}_plot", title, tooltip)
        self.set_body(self.plot)
        self.subscribe(controller.snapshot_changed, self.plot.show_snapshot)
        self.plot.show_snapshot()


class SigmoidPanel(_OutputPanel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller, "sigmoid", _("Sigmoid"), "sigmoid")


class MarginPanel(_OutputPanel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller, "margin", _("Losses by margin"), "margins")
