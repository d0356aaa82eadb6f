"""Loss contours with each run's path on them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from descentlab.app.api.run_comparison import CURRENT_SLOT, RunComparison
from descentlab.app.api.slice_plane import (
    SlicePlane,
    can_keep_bounds,
    compute_bounding_box,
    pad_bounding_box,
)
from descentlab.app.api.slices import Slice, create_slice_request
from descentlab.app.descent.contours import contour_overlays as overlays
from descentlab.app.descent.contours.contour_arrows import draw_arrows
from descentlab.app.descent.contours.contour_bands import list_band_colors, paint_contours
from descentlab.app.descent.contours.contour_highlight import draw_highlight
from descentlab.app.descent.contours.contour_labels import Label
from descentlab.app.descent.contours.path_plot import PathPlot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.run_styles import RunLegendCache
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import (
    draw_annotation,
)
from descentlab.app.plotting.labels import sample_line
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.planes import Bounds
from descentlab.data.experiments.descent_state import PaintedData

_MAX_EXACT_HOVER_ROWS = 20_000
_MAX_LABEL_LENGTH = 36  # In characters. The legend has longer run labels.
_LABEL_ANCHOR_COUNT = 9


class ContourPlot(PathPlot):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller, lock_aspect=True)
        self.plane = SlicePlane.from_snapshot(controller.snapshot)
        self._view_key: tuple[tuple[int, int], int, bool, bool, bool] | None = None
        self._comparison: RunComparison | None = None
        self.run_legend = RunLegendCache()
        self._contour_layer, self._static_layer = CachedLayer(), CachedLayer()
        self._slice_detector = ChangeDetector()
        self._band_colors: list[int] = []

    @property
    def slice(self) -> Slice | None:
        """The latest slice, if it has this plane and, except during a drag, this objective."""
        controller, latest = self._controller, self._controller.slices.slice
        if latest is None:
            return None
        basis = latest.request.basis
        if basis is not self.plane.basis and not np.array_equal(basis, self.plane.basis):
            return None
        sliced_run, run = latest.request.run, controller.snapshot.run
        is_current = sliced_run is run or sliced_run.objective == run.objective
        return latest if is_current or controller.session.is_dragging else None

    @property
    def is_opaque(self) -> bool:
        loss_slice = self.slice
        if loss_slice is None or not loss_slice.surface.is_finite:
            return False
        return loss_slice.request.bounds == self.view_transform.bounds

    def fit_view(self) -> None:
        self._view_key = None
        self._controller.session.update_view({"bounds": None})

    def show_snapshot(self) -> None:
        snapshot, view = self._controller.snapshot, self._controller.snapshot.state.view
        flags = view.uses_principal_plane, view.bounds is None, view.is_3d
        view_key = (view.axis_weights, snapshot.parameter_count, *flags)
        is_new_view = view_key != self._view_key
        is_new_run = snapshot.comparison is not self._comparison
        if is_new_view or (is_new_run and not self._controller.session.is_dragging):
            source = snapshot.state.source
            if self._comparison is not None and not isinstance(source, PaintedData):
                is_new_view |= source != self._comparison.state.source
            self.plane = SlicePlane.from_snapshot(snapshot)
            self._comparison, self._view_key = snapshot.comparison, view_key
            self.set_labels(*self.plane.axis_names)
            if view.bounds is None:
                box = compute_bounding_box(snapshot, self.plane)
                if is_new_view or not can_keep_bounds(self._get_slice_bounds(), box):
                    self._apply_bounds(pad_bounding_box(box, snapshot))
        self._apply_user_bounds()
        self.request_slice()
        self.redraw()

    def on_view_changed(self) -> None:
        if not self._is_applying_bounds and self._comparison is not None:
            self.request_slice()

    def _get_slice_bounds(self) -> Bounds:
        """Return the visible bounds, or in 3-D, where this plot may have no size, square ones."""
        if not self._controller.snapshot.state.view.is_3d:
            return self.view_transform.bounds
        ranges = self.view_box.targetRange()
        (x, y), radius = np.mean(ranges, axis=1).tolist(), float(np.ptp(ranges, axis=1).max()) / 2
        return x - radius, x + radius, y - radius, y + radius

    def request_slice(self) -> None:
        controller, snapshot = self._controller, self._controller.snapshot
        has_size = self.view_transform.width >= 10 or snapshot.state.view.is_3d
        if has_size and len(self.plane.basis) == snapshot.parameter_count:
            request = create_slice_request(snapshot, self.plane.basis, self._get_slice_bounds())
            is_dragging = controller.session.is_dragging or self.is_pressed
            controller.slices.request_slice(request, is_dragging or controller.player.is_playing)

    def draw(self, painter: QPainter) -> None:
        snapshot, transform, loss_slice = self._controller.snapshot, self.view_transform, self.slice
        if loss_slice is not None:
            self._draw_slice(painter, loss_slice)
        else:
            anchor = transform.rect.topLeft() + QPointF(0, 40)
            draw_annotation(painter, transform.rect, anchor, _("Computing…"))
        self.paths.update(transform, self.plane, self.to_pixels)
        optimum_item = overlays.get_optimum_item(snapshot, loss_slice)
        flags = self._has_handle, self.label_layout.shows_outcome, self.paths.is_background_covered
        key = snapshot.comparison, self.plane, flags, optimum_item
        self._static_layer.draw(painter, transform, key, partial(self._paint_static, optimum_item))
        self.paths.draw_progress(painter)
        view = overlays.ContourView(painter, transform, snapshot, self.plane)
        weights = self._controller.transition.current.weights
        labels = overlays.draw_moving_marks(view, loss_slice, optimum_item, weights)
        labels += draw_arrows(view, weights)
        self._draw_hover_mark(painter)
        labels = draw_highlight(view, self._controller.highlight.target, weights) + labels
        self.paths.draw_markers(painter)
        self.label_layout.draw_moving(painter, transform, labels)

    def to_pixels(self, weights: FloatArray) -> FloatArray:
        return self.view_transform.to_pixels(self.plane.project(weights))

    def get_direct_labels(self) -> dict[int, str]:
        """Return the run labels that are written beside their paths, by slot."""
        snapshot = self._controller.snapshot
        if len(snapshot.steps) == 1 or snapshot.state.view.is_3d:
            return {}
        items = self.run_legend.get_items(snapshot.comparison).items()
        return {slot: text for slot, (_symbol, text) in items if len(text) <= _MAX_LABEL_LENGTH}

    def _paint_static(self, optimum_item: overlays.OptimumItem | None, painter: QPainter) -> None:
        """Paint the marks that do not move in playback, with their labels."""
        snapshot, transform = self._controller.snapshot, self.view_transform
        view = overlays.ContourView(painter, transform, snapshot, self.plane)
        if not self.paths.is_background_covered:
            self.paths.draw_background(painter)
        labels = overlays.draw_static_marks(view, optimum_item, self._has_handle)
        texts, lines = self.get_direct_labels(), []
        items = self.run_legend.get_items(snapshot.comparison)
        for compared, trajectory in reversed(self.paths.trajectories.items()):
            lines.append(trajectory.points)
            if (text := texts.get(compared.slot)) and (symbol := items[compared.slot][0]):
                anchors = sample_line(transform, trajectory.points, _LABEL_ANCHOR_COUNT)
                prefix = "" if compared.slot == CURRENT_SLOT else f"{symbol.letter} · "
                labels.append(Label(prefix + text, symbol.color, anchors, has_leader=True))
        self.label_layout.draw_static(painter, transform, labels, lines)

    def _draw_slice(self, painter: QPainter, loss_slice: Slice) -> None:
        if self._slice_detector.detect_change(loss_slice):
            self._band_colors = list_band_colors(loss_slice)
        fills = self._band_colors
        paint = partial(paint_contours, self.view_transform, loss_slice.surface, fills)
        cache_key = loss_slice.contour_key, fills
        self._contour_layer.draw(painter, self.view_transform, cache_key, paint)

    def _describe_point(self, point: FloatArray) -> str:
        loss_slice = self.slice
        pairs = zip(self.plane.axis_names, point, strict=True)
        lines = [f"{name} = {format_number(value)}" for name, value in pairs]
        if loss_slice is None:
            return "\n".join(lines)
        objective = loss_slice.request.run.objective
        if objective.evaluated_sample_count <= _MAX_EXACT_HOVER_ROWS:
            loss = objective.compute_loss(self.plane.unproject(loss_slice.request.point, point))
            lines.append(_("loss = {loss}").format(loss=format_number(loss)))
        else:
            loss = loss_slice.surface.interpolate(point[None])[0]
            lines.append(_("loss ≈ {loss}").format(loss=format_number(loss, 3)))
        return "\n".join(lines)

    def _get_start_pixel(self) -> FloatArray:
        start = self._controller.snapshot.run.path[0]
        return self.to_pixels(start) if len(start) == len(self.plane.basis) else np.full(2, np.inf)

    def _move_start(self, point: FloatArray) -> FloatArray | None:
        start = self._controller.snapshot.run.path[0]
        return self.plane.unproject(start, point) if len(start) == len(self.plane.basis) else None
