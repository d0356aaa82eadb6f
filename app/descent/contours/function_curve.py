"""A function of one variable: its curve, the tangent at the current point, and each step."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.api.slice_plane import list_framed_points
from descentlab.app.descent.contours import basin_image
from descentlab.app.descent.contours import contour_overlays as overlays
from descentlab.app.descent.contours.contour_bands import create_undefined_brush
from descentlab.app.descent.contours.contour_labels import Label
from descentlab.app.descent.contours.path_plot import PathPlot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.run_styles import RunLegendCache, get_run_symbol
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import DOTTED, create_pen, draw_arrow, draw_line
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.symbols import LINE, Symbol, draw_symbols
from descentlab.app.plotting.view_transform import Bounds, compute_padded_bounds
from descentlab.app.widgets.controls import create_icon_button, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.basins import BasinMap
from descentlab.core.descent.objectives.formula_function import FormulaFunction

_TANGENT_LENGTH, _STRIP_HEIGHT, _MIN_ARROW_LENGTH = 110, 9, 14  # In pixels.
_FIT_SAMPLE_COUNT, _TAIL_PROBABILITY = 500, 0.05


class FunctionCurvePlot(PathPlot):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller, lock_aspect=False)
        self._comparison: RunComparison | None = None
        self._is_fitted = False
        self._curve_layer, self._static_layer = CachedLayer(), CachedLayer()

    @property
    def _function(self) -> FormulaFunction:
        return self._controller.snapshot.comparison.current.function

    @property
    def basins(self) -> BasinMap | None:
        """None unless the start makes a difference to where a run ends."""
        basins = self._controller.basins.get_map(self._function)
        return basins if basins is not None and np.ptp(basins.labels) else None

    def fit_view(self) -> None:
        self._is_fitted = False
        self._controller.session.update_view({"bounds": None})

    def show_snapshot(self) -> None:
        snapshot, shown = self._controller.snapshot, self._comparison
        if snapshot.state.view.bounds is not None or not (
            shown and shown.state.source == snapshot.state.source
        ):
            self._is_fitted = False
        is_new_run = snapshot.comparison is not shown and not self._controller.session.is_dragging
        if snapshot.state.view.bounds is None and (is_new_run or not self._is_fitted):
            xs = list_framed_points(snapshot)
            left, right = self.view_transform.bounds[:2]
            # Keeping the bounds while they suit the run keeps the curve still under a slider.
            is_framed = left <= xs.min() and xs.max() <= right and right - left < 3 * np.ptp(xs)
            if not (self._is_fitted and is_framed):
                self._apply_bounds(_compute_bounds(self._function, xs))
            self._is_fitted = True
        if is_new_run or shown is None:
            self._comparison = snapshot.comparison
        name = self._function.variable_names[0]
        self.set_labels(name, f"f({name})")
        self._apply_user_bounds()
        self.on_view_changed()
        self.redraw()

    def on_view_changed(self) -> None:
        snapshot = self._controller.snapshot
        if snapshot.task is None and snapshot.parameter_count == 1 and not self._is_applying_bounds:
            left, right = self.view_transform.bounds[:2]
            self._controller.basins.request_map(
                self._function, snapshot.run.config, ((left,), (right,))
            )

    def to_pixels(self, weights: FloatArray) -> FloatArray:
        """Return the curve's pixels above the rows of `weights`; NaN where it is undefined."""
        values = self._function.compute_losses(weights)
        values = np.where(np.isfinite(values), values, np.nan)
        return self.view_transform.to_pixels(np.column_stack([weights, values]))

    def draw(self, painter: QPainter) -> None:
        snapshot, transform, basins = self._controller.snapshot, self.view_transform, self.basins
        paint = partial(self._paint_curve, basins)
        self._curve_layer.draw(painter, transform, (self._function, basins), paint)
        self.paths.update(transform, self._function, self.to_pixels)
        key = snapshot.comparison, self._has_handle
        self._static_layer.draw(painter, transform, key, self._paint_starts)
        self.paths.draw_progress(painter)
        labels = self._draw_step(painter, snapshot) + self._draw_tangent(painter, snapshot)
        self._draw_hover_mark(painter)
        self.paths.draw_markers(painter)
        self.label_layout.draw_moving(painter, transform, labels)

    def _sample_curve(self) -> FloatArray:
        transform = self.view_transform
        return self.to_pixels(np.linspace(*transform.bounds[:2], 2 * transform.width + 1)[:, None])

    def _paint_curve(self, basins: BasinMap | None, painter: QPainter) -> None:
        transform, pixels, rect = (
            self.view_transform,
            self._sample_curve(),
            self.view_transform.rect,
        )
        is_undefined = np.isnan(pixels[:, 1])
        edges = np.flatnonzero(np.diff(is_undefined, prepend=False, append=False)).reshape(-1, 2)
        for left, right in (rect.left() + edges / 2).tolist():
            band = QRectF(left, rect.top(), right - left, rect.height())
            painter.fillRect(band, create_undefined_brush())
        # The curve has no line across a gap, or across a jump over the whole view.
        sides = (pixels[:, 1] > rect.bottom()).astype(int) - (pixels[:, 1] < rect.top())
        is_break = is_undefined[1:] | is_undefined[:-1] | (sides[1:] * sides[:-1] < 0)
        for part in np.split(pixels, np.flatnonzero(is_break) + 1):
            if len(part) > 1:
                draw_line(painter, transform, part, create_pen(get_theme().text, 1.8))
        if basins is not None:
            ends = transform.to_pixels(np.array(basins.box) * [1, 0])[:, 0].clip(-30_000, 30_000)
            height = _STRIP_HEIGHT * get_theme().scale
            strip = QRectF(ends[0], rect.bottom() - height, ends[1] - ends[0], height)
            painter.drawImage(strip, basin_image.render_basins(basins))

    def _paint_starts(self, painter: QPainter) -> None:
        transform, runs = self.view_transform, self._controller.snapshot.drawn_runs
        self.paths.draw_background(painter)
        starts = self.to_pixels(np.array([compared.run.path[0] for compared, _step in runs]))
        draw_symbols(painter, overlays.get_start_symbol(), starts, transform)
        if self._has_handle and transform.contains(starts[-1], overlays.HANDLE_RADIUS):
            overlays.draw_start_handle(painter, starts[-1])
        label = Label(_("Start"), get_theme().text, starts[-1], overlays.HANDLE_RADIUS + 4)
        curve = self._sample_curve()
        self.label_layout.draw_static(
            painter, transform, [label], [curve[np.isfinite(curve[:, 1])]]
        )

    @np.errstate(all="ignore")
    def _draw_tangent(self, painter: QPainter, snapshot: PlaybackSnapshot) -> list[Label]:
        weights, colors = self._controller.transition.current.weights, get_theme()
        center, slope = (
            self.to_pixels(weights[None])[0],
            self._function.compute_gradient(weights)[0],
        )
        direction = self.view_transform.pixels_per_unit * (1, slope)
        offset = direction / np.hypot(*direction) * _TANGENT_LENGTH * colors.scale
        if not (np.isfinite(offset).all() and self.view_transform.contains(center)):
            return []
        ends = np.array([center - offset, center + offset])
        draw_line(painter, self.view_transform, ends, create_pen(colors.gradient, 1.6))
        text = _("Tangent, slope {slope}").format(slope=format_number(snapshot.current.gradient[0]))
        return [Label(text, colors.gradient, ends)]

    def _draw_step(self, painter: QPainter, snapshot: PlaybackSnapshot) -> list[Label]:
        """A step changes only the variable, so its arrow is level; the function's value follows."""
        trace, transform, color = snapshot.current.trace, self.view_transform, get_theme().muted
        before, after = self.to_pixels(np.array([trace.before.parameters, trace.after.parameters]))
        corner, term = np.array([after[0], before[1]]), self._controller.highlight.target.term
        if term in ("before", "after"):
            overlays.draw_halo(painter, before if term == "before" else after, 9)
        if not (
            abs(after[0] - before[0]) >= _MIN_ARROW_LENGTH and np.isfinite(after + before).all()
        ):
            return []
        draw_arrow(painter, transform, before, corner, color, 1.4)
        draw_line(painter, transform, np.array([corner, after]), create_pen(color, 1.2, DOTTED))
        text = f"Δ{self._function.variable_names[0]} = {format_number(-trace.update[0])}"
        return [Label(text, color, (before + corner) / 2)]

    def _get_start_pixel(self) -> FloatArray:
        return np.asarray(self.to_pixels(self._controller.snapshot.run.path[:1])[0])

    def _move_start(self, point: FloatArray) -> FloatArray:
        return point[:1]

    def _describe_point(self, point: FloatArray) -> str:
        function, x = self._function, point[:1]
        value, name = function.compute_loss(x), function.variable_names[0]
        lines = [f"{name} = {format_number(x[0])}"]
        if np.isfinite(value):
            lines.append(f"f({name}) = {format_number(value)}")
            lines.append(f"f′({name}) = {format_number(function.compute_gradient(x)[0])}")
        if (basins := self.basins) is not None:
            lines.append(basin_image.describe_outcome(basins, x))
        return "\n".join(lines)


class FunctionCurvePanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("data_panel", _("The curve and the steps"))
        self._controller, self._run_legend = controller, RunLegendCache()
        tooltip = _("Click or drag to set the start; scroll to zoom, and drag with Shift to pan.")
        self.plot = init_widget(FunctionCurvePlot(controller), "function_plot", self.title, tooltip)
        self.legend = Legend()
        self.set_plot(self.plot, self.legend)
        tooltip = _("Bring the whole run into view.")
        fit_button = create_icon_button("function_fit", "fit", _("Fit the run"), tooltip)
        fit_button.clicked.connect(self.plot.fit_view)
        self.add_tool(fit_button)
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self.subscribe(controller.basins.changed, self._show_legend)
        self.subscribe(controller.transition.changed, self.plot.redraw)
        self.subscribe(controller.highlight.changed, self.plot.redraw)
        self._show_snapshot()

    def _show_snapshot(self) -> None:
        self.plot.show_snapshot()
        self._show_legend()

    def _show_legend(self) -> None:
        snapshot = self._controller.snapshot
        current, step = snapshot.comparison.current, snapshot.current
        items: list[LegendItem] = list(self._run_legend.get_items(snapshot.comparison).values())
        if len(items) == 1:
            name, x = current.function.variable_names[0], format_number(step.weights[0])
            items = [
                (get_run_symbol(current), f"{name}: {x}"),
                (None, f"f: {format_number(step.loss)}"),
            ]
        if self.plot.basins is not None:
            symbol = Symbol(LINE, basin_image.get_basin_color(0), 5)
            items.append((symbol, _("Strip: each start's color shows where it ends")))
        self.legend.set_items(items)
        self.plot.redraw()


def _compute_bounds(function: FormulaFunction, xs: FloatArray) -> Bounds:
    """Return bounds around `xs`, whose height ignores a pole."""
    left, right = compute_padded_bounds(np.hstack([xs, xs]), 0.1)[:2]
    values = function.compute_losses(np.linspace(xs.min(), xs.max(), _FIT_SAMPLE_COUNT)[:, None])
    values = np.sort(values[np.abs(values) < 1e140])
    heights = function.compute_losses(xs[2:])  # The first two are the corners of the default box.
    heights = heights[np.abs(heights) < 1e140]
    if len(values):
        lower, upper = np.quantile(values, [_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY])
        spread = (upper - lower) or np.inf
        heights = np.append(heights, values[[0, -1]].clip(lower - spread, upper + spread))
    heights = heights if len(heights) else np.zeros(1)
    return left, right, *compute_padded_bounds(np.column_stack([heights, heights]), 0.16)[2:]
