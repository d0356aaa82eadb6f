"""The network's diagram, with its legend and its tools."""

from collections.abc import Collection

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.network.diagram_edges import MAX_WIDTH
from descentlab.app.descent.network.diagram_layout import HeatMap
from descentlab.app.descent.network.diagram_plot import DiagramPlot
from descentlab.app.descent.network.row_trace import RowTrace
from descentlab.app.descent.network.stage_bar import StageBar
from descentlab.app.descent.network.weight_editor import WeightEditor
from descentlab.app.descent.panel_specs import ARITHMETIC, NETWORK
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.symbols import LINE, Symbol
from descentlab.app.widgets.controls import ComboBox, create_tool_button, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme
from descentlab.data.experiments.descent_state import ViewConfig


class DiagramPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(NETWORK, _("Network"))
        self._controller, specs = controller, ViewConfig.get_specs()
        self.plot = init_widget(DiagramPlot(controller), "network_plot", self.title, "")
        self.plot.setToolTip("")  # It would cover the unit that is shown large.
        self.editor, self.stage_bar = WeightEditor(controller, self.plot), StageBar(controller)
        self.legend = Legend()
        self.set_plot(self.plot, self.legend)
        self.main_layout.addWidget(self.stage_bar)

        spec = specs["by_hand"]
        self._by_hand_button = create_tool_button("by_hand", _(spec.label), _(spec.help), True)
        self._by_hand_button.clicked.connect(self._set_by_hand)
        spec = specs["edges"]
        options = ((key, _(title)) for key, title in spec.choice_titles.items())
        self._edges_combo = init_widget(ComboBox(options), "edges", _(spec.label), _(spec.help))
        self._edges_combo.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
        self._edges_combo.value_selected.connect(self._select_edges)
        self.add_tool(self._edges_combo, control="edges")
        self.add_tool(self._by_hand_button, control="by_hand")
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    def restrict_controls(self, controls: Collection[str]) -> None:
        super().restrict_controls(controls)
        self.plot.allowed_controls = controls
        self.stage_bar.restrict_controls(controls)
        self.editor.restrict_controls(controls)

    def _set_by_hand(self, is_checked: bool) -> None:
        values = {"by_hand": is_checked, "stage": 0, "selected_weight": -1}
        self._controller.session.update_view(values)
        if is_checked:
            self._controller.panel_requested.emit(ARITHMETIC)

    def _select_edges(self, key: str) -> None:
        self._controller.session.update_view({"edges": key})

    def _show_snapshot(self) -> None:
        self.plot.show_snapshot()
        self.editor.show_snapshot()
        trace = self.plot.trace
        self._by_hand_button.setChecked(trace is not None)
        self._edges_combo.set_value(self._controller.snapshot.state.view.edges)
        self._edges_combo.setVisible(trace is None)
        self.stage_bar.setVisible(trace is not None)
        if trace is not None:
            self.stage_bar.show_trace(trace)
        theme = get_theme()
        signs: list[LegendItem] = [
            (Symbol(LINE, theme.positive, MAX_WIDTH / 2), _("Positive")),
            (Symbol(LINE, theme.negative, MAX_WIDTH / 2), _("Negative")),
        ]
        notes = _list_pass_notes(trace) if trace else self._list_notes()
        self.legend.set_items([*signs, *notes])

    def _list_notes(self) -> list[LegendItem]:
        plot = self.plot
        has_heat_map = any(isinstance(gap, HeatMap) for gap in plot.diagram.gaps)
        note = _("Heat map: a row for each unit") if has_heat_map else _("Tile: a unit's output")
        template = (
            _("Largest gradient: {value}") if plot.shows_gradients else _("Full width: {value}")
        )
        scale = template.format(value=format_number(plot.edge_limit, 2))
        items: list[LegendItem] = [
            (Symbol(LINE, get_theme().muted, MAX_WIDTH), scale),
            (None, note),
        ]
        if self._controller.snapshot.data_problem.expansion.input_count > 2:
            items.append((None, _("A slice: the other columns are at their means.")))
        return items


def _list_pass_notes(trace: RowTrace) -> list[LegendItem]:
    theme = get_theme()
    items: list[LegendItem] = [(None, _("Edges: weights. Units: their outputs."))]
    if trace.stage.phase == "backward":
        items = [(Symbol("square", theme.gradient), _("Edges: ∂E/∂w. Units: δ = ∂E/∂z."))]
    if trace.dropout_scales:
        items.append((Symbol("square", theme.border), _("Dropped")))
    return items
