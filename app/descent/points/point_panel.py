"""What every data panel shares: its painting tools, and its legend and caption."""

from collections.abc import Collection

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points import data_tools as tools
from descentlab.app.descent.points.point_plot import MAX_HIGHLIGHTED, PointPlot
from descentlab.app.descent.points.scatter import get_batch_symbol
from descentlab.app.messages.descent_metrics import format_metric
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count
from descentlab.app.plotting.legend import ColorBar, Legend, LegendItem
from descentlab.app.plotting.symbols import Symbol
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import (
    ComboBox,
    create_check_box,
    create_icon_button,
    init_widget,
)
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.dataset import Feature
from descentlab.data.datasets.painting import is_blank_dataset
from descentlab.data.selection.diagnostics import GuessedTarget


class PointPanel[PlotT: PointPlot](Panel):
    """Subclasses name the tools, the marks and the scores of their `plot`."""

    def __init__(
        self, controller: DescentController, title: str, plot: PlotT, tooltip: str
    ) -> None:
        super().__init__("data_panel", title)
        self._controller = controller
        self.plot = init_widget(plot, "data_plot", title, tooltip)
        self.legend, self.caption = Legend(), SingleLineLabel(muted=True, line_count=2)
        self.set_plot(self.plot, self.legend, self.caption)

        tooltip = _("What clicking and dragging on the data does.")
        self._tool_combo = init_widget(ComboBox(min_chars=11), "tool", _("Tool"), tooltip)
        self._tool_combo.value_selected.connect(self._select_tool)
        self._brush_box = create_check_box("brush", _("Brush"), _("Work on many points at once."))
        self._brush_box.toggled.connect(self._set_brush_enabled)
        tooltip = _("Show what the model has learned. Turn it off to see the data alone.")
        self._model_box = create_check_box("show_model", _("Model"), tooltip)
        self._model_box.clicked.connect(self._set_model_visible)
        tooltip = _("Bring every point into view.")
        fit_button = create_icon_button("data_fit", "fit", _("Fit the data"), tooltip)
        fit_button.clicked.connect(self.plot.fit_view)
        self.add_tool(fit_button)
        self.add_tool(self._tool_combo, control="paint")
        self.add_tool(self._brush_box, control="paint")
        self.add_tool(self._model_box, control="show_model")
        self._dataset_key: tuple[str, tuple[Feature, ...]] | None = None
        self._tools_detector, self._legend_detector = ChangeDetector(), ChangeDetector()
        self._notes: list[str] = []
        self.add_own_tools()
        self.subscribe(controller.snapshot_changed, self.show_snapshot)
        self.show_snapshot()

    @property
    def legend_follows_playhead(self) -> bool:
        """Whether `list_legend_items` depends on the step, so that each frame must call it."""
        return False

    def add_own_tools(self) -> None:
        """Add further tools to the header, before the first snapshot is shown."""

    def list_tools(self, snapshot: PlaybackSnapshot) -> list[tuple[str, str]]:
        """Return the key and the title of each pointer tool."""
        raise NotImplementedError

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        raise NotImplementedError

    def create_color_bar(self, snapshot: PlaybackSnapshot) -> ColorBar | None:
        return None

    def get_score_templates(self) -> tuple[str, str]:
        """Return the sentences for the training and test rows, with a field for each metric."""
        raise NotImplementedError

    def get_test_row_symbol(self) -> Symbol:
        return Symbol("circle", theme.get_theme().muted, 3.6, is_hollow=True)

    def set_outcome_visible(self, is_visible: bool) -> None:
        self.plot.shows_outcome = is_visible
        self.show_snapshot()

    def restrict_controls(self, controls: Collection[str]) -> None:
        super().restrict_controls(controls)
        self.plot.is_read_only, self.plot.query_point = "paint" not in controls, None
        self.plot.can_pick_row = "traced_row" in controls
        if self.plot.is_read_only:
            self.plot.tool = tools.POINTER
        self.plot.fit_view()

    def _select_tool(self, tool: str) -> None:
        self.plot.tool = tool
        self.show_snapshot()

    def _set_brush_enabled(self, is_enabled: bool) -> None:
        self.plot.uses_brush = is_enabled

    def _set_model_visible(self, is_visible: bool) -> None:
        self._controller.session.update_view({"show_model": is_visible})

    def show_snapshot(self) -> None:
        snapshot, plot = self._controller.snapshot, self.plot
        if self._tools_detector.detect_change(snapshot.objective_key, plot.tool, plot.uses_brush):
            self._show_tools(snapshot)
            # The sidebar reports a guessed target; here it would displace the row counts.
            notes = snapshot.comparison.diagnostics
            self._notes = [
                format_message(note) for note in notes if not isinstance(note, GuessedTarget)
            ]
        plot.show_snapshot()
        key = snapshot.setup_key, len(snapshot.current.trace.terms.outputs), plot.shows_outcome
        if self._legend_detector.detect_change(key) or self.legend_follows_playhead:
            items = self._list_legend_items(snapshot)
            self.legend.set_items(items, self.create_color_bar(snapshot))
        self.caption.setText(" ".join(self._list_captions(snapshot)))

    def _show_tools(self, snapshot: PlaybackSnapshot) -> None:
        dataset = snapshot.data_problem.dataset
        if (dataset.name, dataset.features) != self._dataset_key:
            # Reset the tool, so that a click does not edit new data by accident.
            self._dataset_key = (dataset.name, dataset.features)
            self.plot.tool = tools.ADD_TOOLS[0] if is_blank_dataset(dataset) else tools.POINTER
        options = dict(self.list_tools(snapshot))
        if self.plot.tool not in options:  # Undo has removed classes.
            self.plot.tool = max(options.keys() & tools.ADD_TOOLS, default=tools.POINTER)
        self._tool_combo.set_options(options.items())
        self._tool_combo.set_value(self.plot.tool)
        self._brush_box.setVisible(self.plot.tool != tools.POINTER or self.plot.uses_brush)
        self._model_box.setChecked(self.plot.shows_model)
        # Record the tool as it is now, which may have been reset above.
        tool, uses_brush = self.plot.tool, self.plot.uses_brush
        self._tools_detector.detect_change(snapshot.objective_key, tool, uses_brush)

    def _list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        items, scatter = self.list_legend_items(snapshot), self.plot.scatter
        if (rows := snapshot.current.trace.sample_indices) is not None and self.plot.shows_model:
            text = ngettext("This step's row", "This step's rows", len(rows))
            if len(rows) > MAX_HIGHLIGHTED:
                text = _("First {rows} rows of this step").format(rows=MAX_HIGHLIGHTED)
            items.append((get_batch_symbol(), text))
        if len(snapshot.data_problem.test):
            items.append((self.get_test_row_symbol(), _("Test row")))
        if scatter.is_subsampled:
            template = _("Marks: {rows} rows at random")
            items.append((None, template.format(rows=len(scatter.row_indices))))
        return items

    def _list_captions(self, snapshot: PlaybackSnapshot) -> list[str]:
        step, problem = snapshot.current, snapshot.data_problem
        sentences = [_("Simulated data.")] if problem.dataset.is_simulated else []
        splits, metrics = (problem.train, problem.test), (step.metrics, step.test_metrics)
        for template, split, scores, baseline in zip(
            self.get_score_templates(), splits, metrics, problem.baselines, strict=True
        ):
            if len(split) and self.plot.shows_model:
                texts = {
                    prefix + key: format_metric(key, value)
                    for prefix, each in (("", scores), ("baseline_", baseline))
                    for key, value in each.items()
                }
                sentences.append(template.format(rows=format_count(len(split)), **texts))
        return sentences + self._notes
