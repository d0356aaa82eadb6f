"""The data as a hidden layer sees it: each row at the position of its activations."""

from functools import partial

import numpy as np
from PySide6.QtGui import QPainter

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.network.row_trace import get_network_risk
from descentlab.app.descent.network.unit_names import format_layer_name, format_unit_symbol
from descentlab.app.descent.points.prediction_text import describe_row
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_percent
from descentlab.app.plotting.drawing import (
    create_cosmetic_pen,
    create_pen,
    draw_line,
    draw_segments,
)
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import (
    LINE,
    Symbol,
    draw_symbols,
    get_class_symbol,
    get_highlight_symbol,
)
from descentlab.app.plotting.view_transform import compute_padded_bounds
from descentlab.app.widgets.controls import ComboBox, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.representations import (
    InputPlane,
    compute_layer_values,
    fit_projection,
)
from descentlab.core.descent.analysis.single_precision import evaluate_for_drawing
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.data.experiments.descent_state import ViewConfig

_MAX_ROW_COUNT = 300
_GRID_LINE_COUNT, _GRID_POINT_COUNT = 7, 31
_FRAMED_STEP_COUNT = 4
_HOVER_RADIUS = 8


def _get_target_symbols() -> list[Symbol]:
    """For a regression: the markers of the lowest, the middle and the highest third of y."""
    middle = Symbol("square", get_theme().muted, 3, opacity=0.85)
    return [get_class_symbol(0), middle, get_class_symbol(1)]


class _Rows:
    """A sample of a problem's rows, and a grid of straight lines over a plane of two inputs."""

    def __init__(self, problem: DataProblem) -> None:
        self.problem, count = problem, len(problem.dataset)
        indices = np.random.default_rng(0).choice(count, min(count, _MAX_ROW_COUNT), replace=False)
        self.indices: IntArray = np.sort(indices)
        self.design_matrix = problem.expansion.transform(problem.inputs[self.indices])
        self.groups, class_count = problem.dataset.y[self.indices], len(problem.dataset.class_names)
        self.symbols = list(map(get_class_symbol, range(class_count))) or _get_target_symbols()
        if not class_count:
            self.groups = np.digitize(self.groups, np.quantile(self.groups, [1 / 3, 2 / 3]))
        counts = _GRID_POINT_COUNT, _GRID_LINE_COUNT * (problem.expansion.input_count == 2)
        fractions = create_grid_points(*(np.linspace(0, 1, each) for each in counts))
        self.grid = InputPlane(problem).create_design_matrix(
            np.vstack([fractions, fractions[:, ::-1]])
        )


class HiddenPlot(Plot):
    """The axes are fitted once for each run, so that only the rows move during playback."""

    def __init__(self, controller: DescentController) -> None:
        super().__init__(margin=42)
        self._controller, self.rows = controller, _Rows(controller.snapshot.data_problem)
        self._fit_key: object = None
        controller.transition.changed.connect(self.redraw)
        controller.highlight.changed.connect(self.redraw)

    def show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        self._network = network = get_network_risk(snapshot).model
        layer_count = len(network.hidden_sizes)
        self.layer = min(snapshot.state.view.seen_layer or layer_count, layer_count) - 1
        if snapshot.problem is not self.rows.problem:
            self.rows = _Rows(snapshot.data_problem)
        if (key := (snapshot.run, self.layer)) != self._fit_key:
            self._fit_key = key
            self._fit_view()
        self.redraw()

    def locate_rows(self, weights: FloatArray, design_matrix: FloatArray) -> FloatArray:
        """Return plot coordinates. Beside a single unit, the rows spread along the first input."""
        points = self.projection.project(self._compute_activations(weights, design_matrix))
        if len(self.projection.basis) == 1:
            points[:, 1] = design_matrix[:, 1]
        return points

    def draw(self, painter: QPainter) -> None:
        rows, transform, theme = self.rows, self.view_transform, get_theme()
        weights = self._controller.transition.current.weights
        points = self.locate_rows(weights, np.vstack([rows.design_matrix, rows.grid]))
        pixels, grid = np.split(transform.to_pixels(points), [len(rows.indices)])
        lines = grid.reshape(-1, _GRID_POINT_COUNT, 2)
        ends = (each.reshape(-1, 2) for each in (lines[:, :-1], lines[:, 1:]))
        draw_segments(
            painter, transform.clip_segments(*ends)[0], create_cosmetic_pen(theme.muted, 0.3)
        )
        for index, symbol in enumerate(rows.symbols):
            draw_symbols(painter, symbol, pixels[rows.groups == index], transform)
        if (boundary := self.find_boundary(weights)) is not None:
            draw_line(painter, transform, transform.to_pixels(boundary), create_pen(theme.text, 2))
        problem, row_index = rows.problem, self._controller.highlight.target.row_index
        if row_index is not None and row_index < len(problem.dataset):
            point = self.locate_rows(
                weights, problem.expansion.transform(problem.inputs[[row_index]])
            )
            draw_symbols(painter, get_highlight_symbol(), transform.to_pixels(point), transform)

    def on_hover(self, pixel: FloatArray | None) -> None:
        row_index = None if pixel is None else self._find_row(pixel)
        self._controller.highlight.set_target(HighlightTarget(row_index=row_index))

    def get_hover_text(self, pixel: FloatArray) -> str:
        row_index = self._find_row(pixel)
        return "" if row_index is None else describe_row(self.rows.problem.dataset, row_index)

    def _find_row(self, pixel: FloatArray) -> int | None:
        points = self.locate_rows(
            self._controller.snapshot.current.weights, self.rows.design_matrix
        )
        distances = np.hypot(*(self.view_transform.to_pixels(points) - pixel).T)
        is_near = distances.min() <= _HOVER_RADIUS
        return int(self.rows.indices[distances.argmin()]) if is_near else None

    def _compute_activations(self, weights: FloatArray, design_matrix: FloatArray) -> FloatArray:
        compute_values = partial(compute_layer_values, layer=self.layer)
        values = evaluate_for_drawing(compute_values, self._network, weights, design_matrix)
        return values.astype(float)

    def _fit_view(self) -> None:
        """Follow the run's end or, if it has diverged, its start."""
        run, network, matrix = self._controller.snapshot.run, self._network, self.rows.design_matrix
        end = len(run.path) - 1 if run.losses[-1] <= run.losses[0] else 0
        is_last = self.layer == len(network.hidden_sizes) - 1
        readout = network.split_layers(run.path[end])[-1][:, 1:] if is_last else None
        self.projection = fit_projection(self._compute_activations(run.path[end], matrix), readout)
        path = run.path[np.linspace(0, end, _FRAMED_STEP_COUNT).astype(int)]
        points = np.nan_to_num(np.vstack([self.locate_rows(each, matrix) for each in path]))
        self.set_bounds(compute_padded_bounds(points.clip(-1e100, 1e100), 0.08))
        self.is_view_moved, unit_count = False, network.hidden_sizes[self.layer]
        labels = [format_unit_symbol(network, self.layer, unit) for unit in range(2)]
        if unit_count > 2:
            first = _("along the output's final weights") if is_last else _("main direction")
            labels = [first, _("second direction")]
        self.set_labels(labels[0], "x₁" if unit_count == 1 else labels[1])

    @np.errstate(all="ignore")
    def find_boundary(self, weights: FloatArray) -> FloatArray | None:
        """Return the ends of the line f = θ, if the plotted coordinates alone determine f."""
        *hidden_layers, output = self._network.split_layers(weights)
        if self.layer < len(hidden_layers) - 1 or self.rows.problem.task is not Task.BINARY:
            return None
        basis, readout = self.projection.basis, output[0, 1:]
        normal = readout @ basis
        length = np.hypot(*normal)
        if not np.linalg.norm(readout - basis @ normal) < 1e-9 * length:
            return None
        corners = np.reshape(self.view_transform.bounds, (2, 2)).T
        center, direction = corners.mean(axis=0), normal / length
        value = output[0, 0] + readout @ self.projection.center + center @ normal
        offset = (self._controller.snapshot.state.threshold - value) / length
        reach = np.ptp(corners, axis=0).sum() * direction[::-1] * (1, -1)
        return np.asarray(center + offset * direction + np.array([-reach, reach]))


class HiddenPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("hidden_panel", _("What a layer sees"))
        self._controller, spec = controller, ViewConfig.get_specs()["seen_layer"]
        tooltip = _("Each row stands at its activations. Play the run to see the rows pull apart.")
        self.plot = init_widget(HiddenPlot(controller), "hidden_plot", self.title, tooltip)
        self.legend = Legend()
        self.set_plot(self.plot, self.legend)
        self._layer_combo = init_widget(
            ComboBox(min_chars=5), spec.key, _(spec.label), _(spec.help)
        )
        self._layer_combo.value_selected.connect(self._select_layer)
        self.add_tool(self._layer_combo, control=spec.key)
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    @property
    def export_note(self) -> str:
        return f"{self._layer_combo.currentText()}. {super().export_note}".strip()

    def _select_layer(self, layer: int) -> None:
        self._controller.session.update_view({"seen_layer": layer + 1})

    def _show_snapshot(self) -> None:
        plot, theme, network = (
            self.plot,
            get_theme(),
            get_network_risk(self._controller.snapshot).model,
        )
        plot.show_snapshot()
        layers = range(len(network.hidden_sizes))
        self._layer_combo.set_options((each, format_layer_name(network, each)) for each in layers)
        self._layer_combo.set_value(plot.layer)
        items: list[LegendItem] = []
        if plot.rows.problem.task is Task.REGRESSION:
            items += zip(plot.rows.symbols, (_("Low y"), _("Middle y"), _("High y")), strict=True)
        if len(plot.rows.grid):
            items.append((Symbol(LINE, theme.muted, 1, opacity=0.4), _("The inputs' grid")))
        if plot.find_boundary(self._controller.snapshot.current.weights) is not None:
            items.append((Symbol(LINE, theme.text, 2), _("Boundary")))
        if (unit_count := network.hidden_sizes[plot.layer]) > 2:
            share = format_percent(plot.projection.variance_ratio, 0)
            template = _("{count} units projected: {share} of the final spread")
            items.append((None, template.format(count=unit_count, share=share)))
        if len(plot.rows.indices) < len(plot.rows.problem.dataset):
            items.append(
                (None, _("Marks: {rows} rows at random").format(rows=len(plot.rows.indices)))
            )
        self.legend.set_items(items)
