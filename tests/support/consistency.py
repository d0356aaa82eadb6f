"""Checks that the panels agree with each other and with a fresh computation."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QLabel, QWidget

from descentlab.app.api.run_comparison import resize_start
from descentlab.app.messages.descent_metrics import format_metric
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.descent.formulas.notation import list_definitions
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import load_dataset
from descentlab.data.selection import prepare_dataset
from support.descent import compute_total_loss, get_risk_spec, run_training
from support.network import compute_network_loss
from support.window import iter_visible_widgets

_MAX_OPERATIONS = 20_000_000
_INVALID_TEXT = re.compile(r"\bnan\b|Something went wrong|Ha ocurrido un error")


class ConsistencyChecker:
    def __init__(self, window):
        self._window = window
        self._checked_run = self._checked_comparison_key = None
        self.recomputed_counts = Counter()  # By kind of model, and "comparison".
        self.reached = defaultdict(set)  # The panels, pages, presets and lessons that were shown.

    def check(self):
        workspace = self._window.workspace
        view = self._window.get_view(workspace.tab)
        if workspace.tab == "descent" and workspace.descent.snapshot.task is None:
            self._check_function(view, workspace.descent)
            self._check_run(workspace.descent)
        elif workspace.tab == "descent":
            self._check_panels(view, workspace.descent)
            self._check_run(workspace.descent)
        else:
            self._check_comparison(view, workspace.classifiers)
        for widget in iter_visible_widgets(self._window):
            if isinstance(widget, SingleLineLabel | QLabel):
                assert not _INVALID_TEXT.search(widget.text()), widget.text()
        self._record_coverage(view, workspace)

    def _record_coverage(self, view, workspace):
        if self._window.lessons.lesson_tab is not None:
            self.reached["lessons"].add(self._window.lessons.dock.controller.lesson.name)
        if workspace.tab == "classifiers":
            self.reached["pages"].add(view.current_page_key)
            comparison = workspace.classifiers.comparison
            self.reached["classifiers"].update(comparison.results if comparison else ())
            return
        snapshot = workspace.descent.snapshot
        panels = filter(QWidget.isVisible, view.panels.values())
        self.reached["panels"].update(type(panel).__name__ for panel in panels)
        self.reached["presets"].update(filter(None, [snapshot.state.preset]))
        self.reached["losses"].add(snapshot.run.config.loss)
        self.reached["optimizers"].add(snapshot.run.config.optimizer)

    def _check_panels(self, tab, controller):
        snapshot = controller.snapshot
        current, run, trace = snapshot.current, snapshot.run, snapshot.current.trace
        assert f" {format_count(current.step)} " in tab.playback_bar.position_label.text()
        if tab.panels["data_panel"].isVisible():
            assert tab.panels["data_panel"].plot.scatter.problem is snapshot.problem
            if snapshot.state.view.shows_model:
                for key, value in current.metrics.items():
                    assert format_metric(key, value) in tab.panels["data_panel"].caption.text()
        if tab.contour_panel.isVisible():
            assert format_number(current.loss) in tab.contour_panel.legend.items[0][1]
        if run.config.is_network:
            self._check_network(tab.panels, snapshot)
        if snapshot.traced_row_index is None:
            self._check_arithmetic(tab.panels["arithmetic_panel"], snapshot)
        np.testing.assert_array_equal(
            current.weights, (trace.after if current.step else trace.before)[0]
        )
        index = int(run.path_steps.searchsorted(current.step))
        if run.path_steps[index] == current.step:
            np.testing.assert_array_equal(current.weights, run.path[index])
        if (
            np.abs(current.weights).max() < 1e50
            and snapshot.problem.train.design_matrix.size < 100_000
        ):
            train = snapshot.problem.train
            if run.config.is_network:
                expected = compute_network_loss(train, run.config, current.weights)
            else:
                expected = compute_total_loss(train, get_risk_spec(run.config), current.weights)
            scale = (
                np.abs(snapshot.problem.train.design_matrix).max() * np.abs(current.weights).max()
            )
            tolerance = 1e-12 * (1 + scale) ** 2
            np.testing.assert_allclose(current.loss, expected, rtol=1e-6, atol=tolerance)
        if (
            not controller.is_busy
            and controller.error is None
            and not controller.session.is_dragging
        ):
            assert controller.is_run_current and snapshot.state == controller.state
            assert snapshot.position == controller.position
            loss_slice = tab.contour_panel.plot.slice
            if tab.contour_panel.isVisible():
                assert loss_slice is not None, snapshot.state.view
                assert loss_slice.surface.is_final
                assert not controller.slices.is_lagging, (loss_slice.request, snapshot.state.view)

    def _check_network(self, panels, snapshot):
        trace, view = snapshot.current.trace, snapshot.state.view
        if (panel := panels["network_panel"]).isVisible():
            sizes = tuple(len(column.tiles) for column in panel.plot.diagram.columns)
            assert sizes == snapshot.risk.model.layer_sizes
            expected = trace.before.parameters if view.is_by_hand else snapshot.current.weights
            np.testing.assert_array_equal(panel.plot.shown_weights, expected)
        if (panel := panels.get("hidden_panel")) and panel.isVisible():
            assert panel.plot.rows.problem is snapshot.problem
        equations = panels["arithmetic_panel"].equations
        if equations.isVisible() and 0 <= view.selected_weight < snapshot.parameter_count:
            value = format_number(trace.after.parameters[view.selected_weight], view.digit_count)
            assert equations.text.endswith(f" = {value}")

    def _check_function(self, tab, controller):
        snapshot = controller.snapshot
        current, run, function = (
            snapshot.current,
            snapshot.run,
            snapshot.state.source.load_function(),
        )
        assert run.objective == function and ("contour_panel" in tab.panels) == (
            len(run.weights) == 2
        )
        if (panel := tab.panels["formula_panel"]).isVisible():
            assert panel.view.accessibleDescription().splitlines() == list_definitions(
                function.formula
            )
        if (panel := tab.panels["arithmetic_panel"]).isVisible():
            assert (
                format_number(current.loss, snapshot.state.view.digit_count)
                in panel.loss_label.text()
            )
        index = int(run.path_steps.searchsorted(current.step))
        if run.path_steps[index] == current.step:
            np.testing.assert_array_equal(current.weights, run.path[index])
        np.testing.assert_allclose(current.loss, function.compute_loss(current.weights), rtol=1e-9)
        if not (controller.is_busy or controller.error or controller.session.is_dragging):
            assert controller.is_run_current and snapshot.state == controller.state
            if tab.panels["data_panel"].isVisible():
                assert controller.basins.get_map(function).is_final

    def _check_arithmetic(self, panel, snapshot):
        if not panel.isVisible():
            return
        current, digits = snapshot.current, snapshot.state.view.digit_count
        assert re.search(rf"t = {format_count(max(current.step, 1))}\b", panel.heading.text())
        assert format_number(current.loss, digits) in panel.loss_label.text()
        expected = current.trace.after.parameters
        if snapshot.state.view.shows_step_table:
            table = panel.tables.weights_table
            column = table.headers.index(_("after"))
            after = [table.get_row(index)[column] for index in range(len(expected))]
            np.testing.assert_array_equal(after, expected)
        else:
            after = panel.equations.text.splitlines()[1].rpartition(" = ")[2]
            value = expected[panel.equations.weight_index]
            assert format_number(value, digits) in after or "≈ 0" in after

    def _check_run(self, controller):
        snapshot = controller.snapshot
        run, state = snapshot.run, snapshot.state
        if run is self._checked_run or not controller.is_run_current:
            return
        is_function = snapshot.task is None
        step_cost = 1000 if is_function else run.objective.sample_count * snapshot.parameter_count
        if run.epoch_count * step_cost > _MAX_OPERATIONS or controller.session.is_dragging:
            return
        self._checked_run = run
        problem = snapshot.problem
        if not is_function:
            problem = build_problem(load_dataset(state.source)[0], state.preprocessing)
        expected = run_training(
            problem, resize_start(problem, state.training), run.backend, Progress()
        )
        np.testing.assert_array_equal(run.losses, expected.losses)
        np.testing.assert_array_equal(run.path, expected.path)
        model = "network" if run.config.is_network else "linear"
        self.recomputed_counts["function" if is_function else f"{state.task} {model}"] += 1

    def _check_model_page(self, page, result):
        if not page.isVisible() or result is None:
            return
        assert page.focus_choice.value() == result.model
        if (curves := page.validation_plot.curves) is not None:
            assert curves.x_values[curves.chosen_index] in result.fitted.params.values()
        if result.spec.has_tree:
            assert page.tree_view.nodes[0].node.class_counts.sum() == len(result.fitted.subset)

    def _check_comparison(self, tab, store):
        if not store.controller.is_current:
            return
        state, results = store.state, store.comparison.results
        chart = tab.findChild(QWidget, "accuracy").body
        if chart.isVisible():
            metric, performances = store.comparison.main_metric, store.comparison.performances
            for model, row in zip(state.config.all_models, chart.rows, strict=True):
                score = performances.get(model) and performances[model].metrics[metric]
                assert row.bar == (score.value if score and score.is_defined else None)
        matrix, result = tab.pages["threshold"].matrix, store.focused_result
        if matrix.isVisible() and result is not None:
            predicted = result.predict_at(store.threshold, store.comparison.threshold_class)
            pairs = list(zip(store.comparison.split.test.y, predicted, strict=True))
            assert all(each.text() == str(pairs.count(cell)) for cell, each in matrix.cells.items())
        self._check_model_page(tab.pages["model"], result)
        fast_models = tuple(each for each in ("logistic", "bayes") if each in results)
        fast_models = fast_models if state.test_table is None else ()
        key = (state.table, state.selection, state.config, fast_models)
        if fast_models and key != self._checked_comparison_key:
            dataset = prepare_dataset(state.table, state.selection).dataset
            expected = compare_models(dataset, replace(state.config, models=fast_models)).results
            assert all(results[each].accuracy == expected[each].accuracy for each in expected)
            self._checked_comparison_key = key
            self.recomputed_counts["comparison"] += 1
