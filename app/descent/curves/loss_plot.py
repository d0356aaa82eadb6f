"""The loss of each run by epoch, with a cursor on the playhead."""

import math

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.curves.loss_scale import LossScale
from descentlab.app.descent.curves.rate_change_marks import draw_rate_changes
from descentlab.app.descent.run_styles import (
    get_line_style,
    get_run_color,
    get_run_label,
    get_run_symbol,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.plotting.drawing import DASHED, DOTTED, create_pen, draw_line, with_alpha
from descentlab.app.plotting.labels import LineLabel, draw_line_labels
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import Symbol, draw_handle, draw_symbols, get_highlight_symbol
from descentlab.app.plotting.view_transform import Bounds, compute_padded_bounds
from descentlab.app.widgets import theme
from descentlab.core.arrays import FloatArray, IntArray

_MAX_LABELED_RUNS, _MAX_LABEL_LENGTH = 3, 30  # Beyond these, the legend names the runs.
_HIT_RADIUS, _MIN_BOX_SIZE = 7, 6  # In pixels.
_MARKER_RADIUS = 12  # In pixels. It encloses any marker, and the cursor's handle.


def downsample_min_max(values: FloatArray, column_count: int) -> tuple[IntArray, FloatArray]:
    """Return indices and values of each pixel column's extremes, which preserves spikes."""
    if len(values) <= 2 * column_count:
        return np.arange(len(values)), values
    starts = np.linspace(1, len(values) - 1, column_count, endpoint=False).astype(np.int64)
    extremes = [reduce.reduceat(values, starts) for reduce in (np.fmax, np.fmin)]
    epochs = np.concatenate([[0], np.repeat(starts, 2), [len(values) - 1]])
    return epochs, np.concatenate([values[:1], np.column_stack(extremes).ravel(), values[-1:]])


def find_best_test_epoch(snapshot: PlaybackSnapshot) -> int | None:
    """Return the epoch of the lowest test loss, if the final one is more than 1% higher."""
    losses = snapshot.run.test_losses
    if losses is None or not snapshot.run.is_finished:
        return None
    best_epoch = int(np.argmin(losses))
    return best_epoch if losses[-1] > 1.01 * losses[best_epoch] else None


class LossPlot(Plot):
    """A click seeks, and so does dragging the cursor. Any other drag zooms to its box."""

    zoom_changed = Signal()

    def __init__(self, controller: DescentController) -> None:
        super().__init__(margin=36)
        self._controller = controller
        self._curve_layer = CachedLayer()
        self._cache_key: object = None
        self._axes_key: object = None  # A zoom lasts until this changes.
        self._fitted_bounds: Bounds = (0, 1, 0, 1)
        self._box_corners: FloatArray | None = None  # In pixels.
        self._marked_distances: list[float] = []
        self.loss_scale = LossScale(controller.snapshot)
        self.labels_runs = False
        self.shows_outcome = True  # False while a lesson asks for a prediction.
        self.best_test_epoch: int | None = None
        self.axes[0].is_integer = True
        controller.transition.changed.connect(self._redraw_playhead)
        controller.highlight.changed.connect(self.redraw)

    def show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        view, comparison = snapshot.state.view, snapshot.comparison
        mode = view.uses_log_scale, view.shows_loss_gap, view.alignment
        if (comparison, mode) != self._cache_key:
            self._cache_key = (comparison, mode)
            self.loss_scale = scale = LossScale(snapshot)
            self.best_test_epoch = None if scale.shows_gap else find_best_test_epoch(snapshot)
            self.labels_runs = len(comparison.runs) <= _MAX_LABELED_RUNS and all(
                len(get_run_label(each, comparison)) <= _MAX_LABEL_LENGTH
                for each in comparison.runs
            )
            self._fitted_bounds = (*self._compute_x_range(snapshot), *scale.range)
            self.set_logarithmic(scale.is_logarithmic)
            axes_key = (mode, scale.shows_gap, snapshot.run.objective)
            if not self.is_view_moved or axes_key != self._axes_key:
                self.fit_view()
            self._axes_key = axes_key
            x_labels = {"epoch": _("epoch"), "step": _("step"), "rows": _("rows processed")}
            y_labels = {"sum": _("loss (sum)"), "mean": _("loss (mean)")}
            reductions = {compared.run.config.reduction for compared in comparison.runs}
            y_label = y_labels[reductions.pop()] if len(reductions) == 1 else _("loss")
            if scale.shows_gap:
                y_label = _("{loss} − minimum").format(loss=y_label)
            is_function = snapshot.task is None
            self.set_labels(
                *((_("step"), "f") if is_function else (x_labels[view.alignment], y_label))
            )
            self.redraw()
        self._redraw_playhead()

    def _redraw_playhead(self) -> None:
        """Repaint the columns between the old and the new positions of the cursor and markers."""
        area, previous, controller = self.view_transform, self._marked_distances, self._controller
        self._marked_distances = [point.distance for point in controller.transition.points]
        self._marked_distances.append(self._get_cursor_distance())
        if controller.highlight.target.term:  # Its ring may be a long step from the marker.
            self.redraw()
        distances = previous + self._marked_distances
        left, right = self._distance_to_x(min(distances)), self._distance_to_x(max(distances))
        margin = _MARKER_RADIUS * theme.get_theme().scale
        columns = QRectF(left - margin, area.top, right - left + 2 * margin, area.height)
        self.viewport().update(columns.intersected(area.rect).toAlignedRect())

    def fit_view(self) -> None:
        self.is_view_moved = False
        self.set_bounds(self._fitted_bounds)
        self.zoom_changed.emit()

    def on_pan_or_zoom(self) -> None:
        bounds = np.reshape([self.view_transform.bounds, self._fitted_bounds], (2, 2, 2))
        spans, fitted_spans = np.ptp(bounds, axis=2)
        if (spans > 1.001 * fitted_spans).all():
            self.fit_view()
        else:
            self.is_view_moved = True
            self.zoom_changed.emit()

    def _compute_x_range(self, snapshot: PlaybackSnapshot) -> tuple[float, float]:
        runs = [compared.run for compared in snapshot.comparison.runs]
        ends = [run.epoch_count if run.is_finished else run.config.epochs for run in runs]
        end = max(
            snapshot.timeline.get_distance(run, epochs * run.steps_per_epoch)
            for run, epochs in zip(runs, ends, strict=True)
        )
        return -0.03 * end, 1.04 * end

    def to_pixels(self, distances: ArrayLike, values: ArrayLike) -> FloatArray:
        ys = self.loss_scale.to_coordinates(values)
        return self.view_transform.to_pixels(np.array([distances, ys], dtype=float).T)

    def draw(self, painter: QPainter) -> None:
        snapshot, transform = self._controller.snapshot, self.view_transform
        accent = theme.get_theme().accent
        key = self._cache_key, self.shows_outcome
        self._curve_layer.draw(painter, transform, key, self._paint_curves)
        if self.shows_cursor:
            self._draw_cursor(painter)
        runs, points = snapshot.comparison.runs, self._controller.transition.points
        for compared, step, point in list(zip(runs, snapshot.steps, points, strict=True))[::-1]:
            if step.test_loss is not None and not self.loss_scale.shows_gap:
                symbol = Symbol("circle", get_run_color(compared), 3.6, is_hollow=True)
                self._draw_marker(painter, compared, symbol, point.distance, step.test_loss)
            symbol = get_run_symbol(compared)
            self._draw_marker(painter, compared, symbol, point.distance, point.loss)
        if (term := self._controller.highlight.target.term) in ("before", "after"):
            trace, is_before = snapshot.current.trace, term == "before"
            distance = snapshot.timeline.get_distance(snapshot.run, trace.step - is_before)
            loss = trace.loss_before if is_before else trace.loss_after
            self._draw_marker(painter, runs[0], get_highlight_symbol(), distance, loss)
        if (box := self._get_zoom_box()) is not None:
            painter.setPen(create_pen(accent))
            painter.setBrush(with_alpha(accent, 0.12))
            painter.drawRect(QRectF(QPointF(*box[0]), QPointF(*box[1])))

    def _draw_cursor(self, painter: QPainter) -> None:
        transform, x, pointer = self.view_transform, self._get_cursor_x(), self.pointer_position
        is_hovered = pointer is not None and self._is_on_cursor(pointer)
        cursor = np.array([[x, transform.top], [x, transform.top + transform.height]])
        pen = create_pen(theme.get_theme().accent, 2.6 if is_hovered else 1.2)
        draw_line(painter, transform, cursor, pen)
        if self.shows_handles:
            draw_handle(painter, cursor[0] + (0, 16), 90, is_hovered)

    def _draw_marker(
        self, painter: QPainter, compared: ComparedRun, symbol: Symbol, distance: float, loss: float
    ) -> None:
        pixels = self.to_pixels([distance], self.loss_scale.to_values(compared, [loss]))
        draw_symbols(painter, symbol, pixels, self.view_transform)

    def _paint_curves(self, painter: QPainter) -> None:
        snapshot, transform = self._controller.snapshot, self.view_transform
        colors, labels = theme.get_theme(), []
        if (reference := self._get_reference_line()) is not None:
            ends = self.to_pixels(transform.bounds[:2], [reference[0]] * 2)
            draw_line(painter, transform, ends, create_pen(colors.muted, 1.2, DASHED))
            labels.append(LineLabel(ends, reference[1], colors.muted))
        for compared, _step in snapshot.drawn_runs:
            color, curves = get_run_color(compared), self.loss_scale.list_curves(compared)
            texts = self._format_curve_labels(compared, len(curves) > 1)
            pens = create_pen(color, 1.7, get_line_style(compared)), create_pen(color, 1.3, DOTTED)
            for losses, pen, text in zip(curves, pens, texts, strict=False):
                pixels = self._compute_curve_pixels(compared, losses)
                draw_line(painter, transform, pixels, pen)
                labels.append(LineLabel(pixels, text, color))
        run, epoch = snapshot.run, self.best_test_epoch
        if epoch is not None and run.test_losses is not None:
            distance = snapshot.timeline.get_distance(run, epoch * run.steps_per_epoch)
            pixels = self.to_pixels([distance], run.test_losses[[epoch]])
            draw_symbols(painter, get_best_epoch_symbol(), pixels, transform)
        draw_rate_changes(painter, transform, snapshot)
        draw_line_labels(painter, transform, labels)

    def _get_reference_line(self) -> tuple[float, str] | None:
        """Return the value and the label of the dashed line."""
        optimum, scale = self._controller.snapshot.optimum, self.loss_scale
        if scale.reaches_min_gap:
            return scale.min_gap, _("Zero, to within rounding error")
        if optimum is None or scale.shows_gap or not self.shows_outcome:
            return None
        template = _("Limit: {loss}") if optimum.point is None else _("Minimum: {loss}")
        return optimum.loss, template.format(loss=format_number(optimum.loss))

    def _format_curve_labels(self, compared: ComparedRun, has_test: bool) -> tuple[str, str]:
        comparison = self._controller.snapshot.comparison
        if len(comparison.runs) > 1:
            return get_run_label(compared, comparison) if self.labels_runs else "", ""
        return _("Training loss") if has_test else "", format_test_label(compared)

    def _compute_curve_pixels(self, compared: ComparedRun, losses: FloatArray) -> FloatArray:
        """Return the visible epochs of `losses`, and one more on each side."""
        transform, run = self.view_transform, compared.run
        epoch_length = self._controller.snapshot.timeline.get_distance(run, run.steps_per_epoch)
        left, right = (min(max(x / epoch_length, 0), len(losses)) for x in transform.bounds[:2])
        start = math.floor(left)
        epochs, visible = downsample_min_max(losses[start : math.ceil(right) + 1], transform.width)
        values = self.loss_scale.to_values(compared, visible)
        return self.to_pixels((start + epochs) * float(epoch_length), values)

    def get_hover_text(self, pixel: FloatArray) -> str:
        snapshot, position = self._controller.snapshot, self._pixel_to_position(pixel)
        epoch = min(round(position / snapshot.run.steps_per_epoch), snapshot.run.epoch_count)
        loss = snapshot.run.losses[epoch]
        text = _("Epoch {epoch}: loss {loss}").format(
            epoch=format_count(epoch), loss=format_number(loss, 6)
        )
        if self.loss_scale.shows_gap and snapshot.optimum is not None:
            gap = format_number(max(loss - snapshot.optimum.loss, 0), 3)
            text += "\n" + _("{gap} above the minimum").format(gap=gap)
        return text

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        shapes = Qt.CursorShape
        return shapes.SizeHorCursor if self._is_on_cursor(pixel) else shapes.CrossCursor

    def begin_drag(self, pixel: FloatArray) -> bool:
        self._box_corners = None if self._is_on_cursor(pixel) else np.array([pixel, pixel])
        self.drag_to(pixel)
        return True

    def drag_to(self, pixel: FloatArray) -> None:
        if self._box_corners is None:
            self._controller.player.seek(self._pixel_to_position(pixel))
        else:
            self._box_corners[1] = self.view_transform.clamp_pixel(pixel)

    def end_drag(self) -> None:
        box, corners, self._box_corners = self._get_zoom_box(), self._box_corners, None
        if box is not None:
            self.set_bounds(compute_padded_bounds(self.view_transform.to_data(box), 0))
            self.on_pan_or_zoom()
        elif corners is not None:
            self._controller.player.seek(self._pixel_to_position(corners[0]))

    def _get_zoom_box(self) -> FloatArray | None:
        """Return the dragged box's corners. A side too short to be meant spans the whole view."""
        if self._box_corners is None:
            return None
        is_dragged = np.ptp(self._box_corners, axis=0) >= _MIN_BOX_SIZE
        view_corners = self.view_transform.clamp_pixel(np.array([[-np.inf], [np.inf]]))
        return np.where(is_dragged, self._box_corners, view_corners) if is_dragged.any() else None

    def _get_cursor_distance(self) -> float:
        snapshot = self._controller.snapshot
        if snapshot.position > snapshot.run.step_count:  # Only a longer run still moves.
            return snapshot.timeline.get_distance(snapshot.run, snapshot.position)
        return self._controller.transition.current.distance

    def _get_cursor_x(self) -> float:
        return self._distance_to_x(self._get_cursor_distance())

    def _distance_to_x(self, distance: float) -> float:
        area = self.view_transform
        return area.left + (distance - area.bounds[0]) * area.pixels_per_unit.item(0)

    def _is_on_cursor(self, pixel: FloatArray) -> bool:
        return bool(abs(pixel[0] - self._get_cursor_x()) <= _HIT_RADIUS)

    def _pixel_to_position(self, pixel: FloatArray) -> int:
        distance = float(self.view_transform.to_data(pixel)[0])
        return self._controller.snapshot.timeline.distance_to_position(distance)


def get_best_epoch_symbol() -> Symbol:
    return Symbol("diamond", theme.get_theme().success, 4.5)


def format_test_label(compared: ComparedRun) -> str:
    return _("Test loss") if compared.run.config.is_mean else _("Test loss, scaled to as many rows")
