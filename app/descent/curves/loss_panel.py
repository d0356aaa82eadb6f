"""The loss panel: its plot, its legend and its tools."""

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import get_other_mode
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.curves.loss_plot import (
    LossPlot,
    format_test_label,
    get_best_epoch_symbol,
)
from descentlab.app.descent.run_styles import RunLegendCache
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.plotting.drawing import DOTTED
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.symbols import LINE, Symbol
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import (
    ComboBox,
    create_icon_button,
    create_tool_button,
    init_widget,
)
from descentlab.app.widgets.panel import Panel


class LossPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("loss_panel", _("Loss curve"))
        self._controller, self._run_legend = controller, RunLegendCache()
        tooltip = _("Click to go to a step. Drag a box or scroll to zoom.")
        self.plot = init_widget(LossPlot(controller), "loss_plot", self.title, tooltip)
        self.legend = Legend()
        self.set_plot(self.plot, self.legend)
        tooltip = _("Show the whole curve.")
        self._fit_button = create_icon_button("loss_fit", "fit", _("Fit the curve"), tooltip)
        self._fit_button.clicked.connect(self.plot.fit_view)
        scales = [
            ("linear", _("Linear scale")),
            ("log", _("Log scale")),
            ("gap", _("Above optimum")),
        ]
        tooltip = _(
            "The loss's axis. The distance above the optimum, on a log scale, separates curves "
            "that otherwise coincide."
        )
        self._scale_combo = init_widget(ComboBox(scales), "log_loss", _("Loss axis"), tooltip)
        self._scale_combo.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
        self._scale_combo.value_selected.connect(self._select_scale)
        tooltip = _("Show batch descent and SGD together, with the other settings the same.")
        self._modes_button = create_tool_button(
            "both_modes", _("Batch and SGD"), tooltip, checkable=True
        )
        self._modes_button.clicked.connect(self._set_both_modes)
        self.add_tool(self._fit_button)
        self.add_tool(self._scale_combo, control="log_loss")
        self.add_tool(self._modes_button, control="both_modes")
        self.plot.zoom_changed.connect(self._show_zoom)
        self._setup_detector, self._state_detector = ChangeDetector(), ChangeDetector()
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        controller.state_changed.connect(self._show_state)
        self._show_state()
        self._show_snapshot()

    def set_outcome_visible(self, is_visible: bool) -> None:
        self.plot.shows_outcome = is_visible
        self.plot.redraw()

    def _select_scale(self, scale: str) -> None:
        settings = {"log_loss": scale == "log", "loss_gap": scale == "gap"}
        self._controller.session.update_view(settings)

    def _set_both_modes(self, is_checked: bool) -> None:
        self._controller.session.update_view({"both_modes": is_checked})

    def _show_zoom(self) -> None:
        self._fit_button.setVisible(self.plot.is_view_moved)

    def _show_state(self) -> None:
        state = self._controller.state
        if not self._state_detector.detect_change(state.view, state.task, state.training.optimizer):
            return
        self._modes_button.setChecked(state.view.shows_both_modes)
        self._modes_button.setVisible(state.has_setting("mode"))
        self._modes_button.setEnabled(get_other_mode(state.training) is not None)
        scale = "log" if state.view.uses_log_scale else "linear"
        self._scale_combo.set_value("gap" if state.view.shows_loss_gap else scale)

    def _show_snapshot(self) -> None:
        snapshot, plot = self._controller.snapshot, self.plot
        comparison = snapshot.comparison
        plot.show_snapshot()
        if not self._setup_detector.detect_change(snapshot.setup_key):
            return
        items: list[LegendItem] = []
        if not plot.labels_runs:
            items += self._run_legend.get_items(comparison).values()
        tested = [each for each in comparison.runs if len(plot.loss_scale.list_curves(each)) > 1]
        if tested and len(comparison.runs) > 1:
            line = Symbol(LINE, theme.get_theme().muted, 1.7, style=DOTTED)
            items.append((line, format_test_label(tested[0])))
        if plot.best_test_epoch is not None:
            label = _("Lowest test loss: epoch {epoch}")
            epoch = format_count(plot.best_test_epoch)
            items.append((get_best_epoch_symbol(), label.format(epoch=epoch)))
        self.legend.set_items([*items, *((None, note) for note in self._list_notes(snapshot))])

    def _list_notes(self, snapshot: PlaybackSnapshot) -> list[str]:
        scale, optimum, notes = self.plot.loss_scale, snapshot.optimum, []
        view = snapshot.state.view
        if scale.has_negative_loss and (view.uses_log_scale or view.shows_loss_gap):
            notes.append(_("A log scale cannot show negative values."))
        elif view.shows_loss_gap and not scale.shows_gap:
            notes.append(_("No optimum is known: this is the loss itself."))
        elif scale.shows_gap and optimum is not None and optimum.point is None:
            template = _("No optimum exists: measured from the limit, {loss}.")
            notes.append(template.format(loss=format_number(optimum.loss)))
        has_same_measure = snapshot.run.objective.has_same_measure
        if not all(has_same_measure(each.run.objective) for each, _step in snapshot.drawn_runs):
            notes.append(_("These runs do not all measure the same loss."))
        if scale.is_clipped:
            notes.append(_("Off the top: the log scale shows it all."))
        return notes
