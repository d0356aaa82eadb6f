"""The table of the compared runs, with the controls for the pinned ones."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QVBoxLayout, QWidget

from descentlab.app.api.run_comparison import CURRENT_SLOT, ComparedRun, RunComparison
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.run_styles import get_run_label, get_run_letter, get_run_symbol
from descentlab.app.messages.descent_metrics import format_metric, get_metric_title
from descentlab.app.messages.descent_status import get_status_title
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_count, format_number
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.plotting.view_transform import to_array
from descentlab.app.widgets.controls import ComboBox, create_tool_button, init_widget
from descentlab.app.widgets.numeric_table import Cell, MarkCell, NumericTableView
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.dataset import Task


class ComparisonPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("race_panel", _("Race"))
        self._controller = controller
        self._cache_key: tuple[RunComparison, str] | None = None
        tooltip = _("Hover for every digit; Ctrl+C copies.")
        self.table = init_widget(NumericTableView(), "race_table", self.title, tooltip)
        self.caption = SingleLineLabel(muted=True, line_count=2)
        body = QWidget()
        layout = QVBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.caption)
        self.set_body(body)

        units = [("epoch", _("By epoch")), ("step", _("By step")), ("rows", _("By rows processed"))]
        tooltip = _("The unit in which the runs advance together.")
        self._unit_combo = init_widget(ComboBox(units, 10), "align", _("Compare by"), tooltip)
        tooltip = _("The run to use or to remove.")
        self._run_combo = init_widget(ComboBox(min_chars=5), "pinned_run", _("Pinned run"), tooltip)
        tooltip = _("Give the controls that run's settings.")
        use_button = create_tool_button("use_pinned", _("Use"), tooltip)
        remove_button = create_tool_button(
            "unpin", _("Remove"), _("Take that run out of the race.")
        )
        clear_button = create_tool_button("unpin_all", _("Clear"), _("Remove every pinned run."))
        clear_button.clicked.connect(self._unpin_all_runs)
        self._pin_controls = (self._run_combo, use_button, remove_button, clear_button)
        self._unit_combo.value_selected.connect(self._select_alignment)
        use_button.clicked.connect(self._apply_pinned_run)
        remove_button.clicked.connect(self._unpin_run)
        for widget in (*self._pin_controls, self._unit_combo):
            self.add_tool(widget, "align" if widget is self._unit_combo else "pin")
        controller.state_changed.connect(self._show_state)
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_state()
        self._show_snapshot()

    def _select_alignment(self, unit: str) -> None:
        self._controller.session.update_view({"align": unit})

    def _apply_pinned_run(self) -> None:
        state = self._controller.state
        state = state.replace_run_config(state.pinned_runs[self._run_combo.value()])
        self._controller.session.set_state(replace(state, is_rate_automatic=False))

    def _unpin_run(self) -> None:
        pinned, index = self._controller.state.pinned_runs, self._run_combo.value()
        self._controller.session.set_pinned_runs(pinned[:index] + pinned[index + 1 :])

    def _unpin_all_runs(self) -> None:
        self._controller.session.set_pinned_runs(())

    def _show_state(self) -> None:
        state = self._controller.state
        self._unit_combo.set_value(state.view.alignment)
        if self._run_combo.count() != (count := len(state.pinned_runs)):
            labels = (_("Run {number}").format(number=index + 1) for index in range(count))
            self._run_combo.set_options(list(enumerate(labels)))
            self._run_combo.set_value(count - 1)
        for widget in self._pin_controls:
            widget.setEnabled(bool(state.pinned_runs))

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        comparison, alignment = snapshot.comparison, snapshot.state.view.alignment
        if (comparison, alignment) == self._cache_key:
            return
        self._cache_key = (comparison, alignment)
        work = {"epoch": _("epochs to 1%"), "step": _("steps to 1%"), "rows": _("rows to 1%")}
        baseline = snapshot.problem.baselines[0]
        metric = next(iter(baseline), "")  # The task's main one; a function has none.
        columns = [("", 0.55), (_("run"), 3.3), (_("final loss"), 1.2)]
        split_count = bool(metric) + any(each.run.test_objective for each in comparison.runs)
        has_minimum = any(each.run.objective.is_convex for each in comparison.runs)
        caption = _("“To 1%”: until the loss stays within 1% of its minimum.") * has_minimum
        if metric:
            title, value = get_metric_title(metric), format_metric(metric, baseline[metric])
            columns += [(title, 1.05), (_("on test"), 1.0)][:split_count]
            template = _("Baseline {metric}: {baseline}.")
            if snapshot.task is Task.BINARY:
                template = _("Accuracy at θ = 0 (baseline {baseline}).")
            caption += " " + template.format(metric=title, baseline=value)
        columns += [(work[alignment], 1.45), (_("final status"), 2.0)]
        rows = [self._create_row(compared, metric, split_count) for compared in comparison.runs]
        if not has_minimum:
            del columns[-2]
            rows = [row[:-2] + row[-1:] for row in rows]
        self.table.set_rows(columns, len(rows), rows.__getitem__)
        self.caption.setText(caption.strip())

    def _create_row(self, compared: ComparedRun, metric: str, split_count: int) -> list[Cell]:
        snapshot, run, analysis = self._controller.snapshot, compared.run, compared.analysis
        name = "●" if compared.slot == CURRENT_SLOT else get_run_letter(compared)
        mark = MarkCell(name, partial(_draw_mark, get_run_symbol(compared)))
        cells: list[Cell] = [mark, get_run_label(compared, snapshot.comparison)]
        if analysis is None:
            return [*cells, *[""] * (2 + split_count), _("Computing…")]
        work = DASH
        if (epoch := analysis.diagnosis.convergence_epoch) is not None:
            distance = snapshot.timeline.get_distance(run, epoch * run.steps_per_epoch)
            work = format_count(round(distance))
        cells.append(format_number(run.losses[-1], 6))
        for metrics in analysis.metrics[:split_count]:
            cells.append(format_metric(metric, metrics[metric]) if metrics else DASH)
        return [*cells, work, get_status_title(analysis)]


def _draw_mark(symbol: Symbol, painter: QPainter, center: QPointF) -> None:
    draw_symbols(painter, symbol, to_array(center))
