"""The slice as a shaded, rotatable 3-D surface, drawn without OpenGL."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from descentlab.app.api.slices import Slice
from descentlab.app.descent.contours.contour_overlays import (
    draw_halo,
    get_optimum_item,
    get_start_symbol,
)
from descentlab.app.descent.contours.contour_paths import RunPaths
from descentlab.app.descent.contours.contour_plot import ContourPlot
from descentlab.app.descent.contours.surface_axes import compute_axes, paint_axes, paint_grid
from descentlab.app.descent.contours.surface_mesh import paint_surface
from descentlab.app.descent.contours.surface_projection import SurfaceProjection
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import draw_annotation
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.plot import ARROW_KEYS
from descentlab.app.plotting.symbols import draw_symbols
from descentlab.app.plotting.view_transform import ViewTransform, to_array
from descentlab.app.widgets.controls import get_small_font
from descentlab.core.arrays import FloatArray
from descentlab.data.experiments.tab_layout import ELEVATION_RANGE, Camera

_DEFAULT_CAMERA = Camera(0.5, 0.75)
_MAX_PATH_POINTS = 600
_RADIANS_PER_PIXEL = 0.01
_DRAG_THRESHOLD_PIXELS = 3
_MAX_OFFSET_PIXELS = 0.5


class SurfaceView(QWidget):
    camera_changed = Signal(bool)  # Whether the user rotated it.

    def __init__(self, controller: DescentController, contour_plot: ContourPlot) -> None:
        super().__init__()
        self._controller, self._contour_plot = controller, contour_plot
        self.camera: Camera | None = None  # None until the surface is shown.
        self.paths = RunPaths(controller, _MAX_PATH_POINTS)
        self._drag_position: FloatArray | None = None
        self._hover_pixel: FloatArray | None = None
        self._has_rotated = False
        self._drawn_slice: Slice | None = None
        self._layer, self._mesh_layer = CachedLayer(), CachedLayer()
        self._grid_layer, self._axes_layer = CachedLayer(), CachedLayer()
        self.setMouseTracking(True)
        self.setFont(get_small_font(self.font()))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def set_camera(self, camera: Camera | None, is_rotated_by_user: bool = False) -> None:
        if camera != self.camera:
            self.camera = camera
            self.camera_changed.emit(is_rotated_by_user)
            self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        if not self._controller.state.view.is_3d:
            self.set_camera(None)

    def _get_camera(self) -> Camera:
        """Return the camera. The default faces the start, so that the surface hides no path."""
        if self.camera is not None:
            return self.camera
        start = self._contour_plot.plane.project(self._controller.snapshot.run.path[0])
        x, y = np.nan_to_num(start - np.mean(self._contour_plot.view_box.targetRange(), axis=1))
        return replace(_DEFAULT_CAMERA, azimuth=math.atan2(x, y) + _DEFAULT_CAMERA.azimuth)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag_position, self._has_rotated = to_array(event.position()), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = to_array(event.position())
        if event.buttons() == Qt.MouseButton.NoButton or self._drag_position is None:
            self._set_hover_pixel(pixel if self.paths.find_dot(pixel) else None)
            return
        offset = pixel - self._drag_position
        if self._has_rotated or np.abs(offset).max() > _DRAG_THRESHOLD_PIXELS:
            self._drag_position, self._has_rotated = pixel, True
            self._set_hover_pixel(None)
            self._rotate_camera(offset)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = event.button() == Qt.MouseButton.LeftButton and not self._has_rotated
        if is_click and (dot := self.paths.find_dot(to_array(event.position()))):
            self._controller.player.seek(dot.position)

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hover_pixel(None)

    def _set_hover_pixel(self, pixel: FloatArray | None) -> None:
        """`pixel` is None unless the pointer is over a step's dot."""
        if pixel is not self._hover_pixel:
            self._hover_pixel, shapes = pixel, Qt.CursorShape
            self.setCursor(shapes.OpenHandCursor if pixel is None else shapes.PointingHandCursor)
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (direction := ARROW_KEYS.get(Qt.Key(event.key()))) is None:
            event.ignore()
        else:
            self._rotate_camera(10.0 * np.array(direction))

    def _rotate_camera(self, pixels: FloatArray) -> None:
        camera = self._get_camera()
        azimuth, elevation = (camera.azimuth, camera.elevation) + _RADIANS_PER_PIXEL * pixels
        self.set_camera(
            Camera(math.remainder(azimuth, math.tau), float(np.clip(elevation, *ELEVATION_RANGE))),
            is_rotated_by_user=True,
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        snapshot, loss_slice = self._controller.snapshot, self._contour_plot.slice
        if loss_slice is None or not np.isfinite(loss_slice.surface.scale.high):
            return
        transform = ViewTransform(0, 0, self.width(), self.height(), (0, 1, 0, 1))
        camera = self._get_camera()
        if self._controller.is_run_current and snapshot.state.view.is_3d:
            self.set_camera(camera)
        projection = SurfaceProjection.from_slice(loss_slice, camera, self._get_box_area())
        drawn = self._select_drawn_slice(loss_slice, projection)
        to_pixels = partial(self._project_weights, drawn, projection)
        self.paths.update(transform, (drawn, projection), to_pixels)
        target = self._controller.highlight.target
        axis_weights = list(self._contour_plot.plane.weight_indices or ())
        axis = (
            axis_weights.index(target.weight_index) if target.weight_index in axis_weights else None
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint = partial(self._paint_scene, transform, drawn, projection, axis)
            key = drawn, projection, axis, snapshot.comparison
            self._layer.draw(painter, transform, key, paint)
            self.paths.draw_progress(painter)
            optimum = snapshot.optimum.point if snapshot.optimum else None
            if optimum is not None and (item := get_optimum_item(snapshot, loss_slice)):
                draw_symbols(painter, item[0], to_pixels(optimum[None]), transform)
            if target.term in ("before", "after"):
                trace = snapshot.current.trace
                state = trace.before if target.term == "before" else trace.after
                draw_halo(painter, to_pixels(state.parameters[None])[0], 9)
            self.paths.draw_markers(painter)
            if self._hover_pixel is not None and (dot := self.paths.find_dot(self._hover_pixel)):
                draw_halo(painter, dot.pixel, 7)
                draw_annotation(painter, transform.rect, QPointF(*dot.pixel), dot.hover_text)

    def _select_drawn_slice(self, latest: Slice, projection: SurfaceProjection) -> Slice:
        """Keep the last drawn slice while `latest` is the same, raised by part of a pixel."""
        drawn, (low, high) = self._drawn_slice, projection.ranges[2]
        if drawn and drawn.contour_key is latest.contour_key and drawn.scale == latest.scale:
            offset = abs(drawn.surface.scale.high - latest.surface.scale.high)
            if offset * self.height() <= _MAX_OFFSET_PIXELS * (high - low):
                return drawn
        self._drawn_slice = latest
        return latest

    def _get_box_area(self) -> tuple[float, float, float, float]:
        """Return the view's rectangle without the margins for the axes' labels."""
        line = self.fontMetrics().height()
        left, top, right, bottom = 3.4 * line, 0.5 * line, 2.6 * line, 1.9 * line
        return (
            left,
            top,
            max(10, self.width() - left - right),
            max(10, self.height() - top - bottom),
        )

    def _project_weights(
        self, loss_slice: Slice, projection: SurfaceProjection, weights: FloatArray
    ) -> FloatArray:
        """Return the pixel positions of the surface points at the rows of `weights`."""
        points = self._contour_plot.plane.project(weights)
        losses = loss_slice.surface.interpolate(points)
        return projection.to_pixels(projection.to_box_space(points, losses))

    def _paint_scene(
        self,
        transform: ViewTransform,
        loss_slice: Slice,
        projection: SurfaceProjection,
        highlighted_axis: int | None,
        painter: QPainter,
    ) -> None:
        titles = *self._contour_plot.plane.axis_names, _("Loss")
        get_axes = cache(partial(compute_axes, projection, painter.fontMetrics()))
        self._grid_layer.draw(
            painter,
            transform,
            projection,
            lambda target: paint_grid(target, projection, get_axes()),
        )
        paint_mesh = partial(paint_surface, projection=projection, loss_slice=loss_slice)
        if len(loss_slice.request.basis) == 2:  # The whole surface stays while the run changes.
            key = loss_slice.surface, loss_slice.scale, projection
            self._mesh_layer.draw(painter, transform, key, paint_mesh)
        else:
            paint_mesh(painter)
        self._axes_layer.draw(  # Over the surface, which would hide the loss's title.
            painter,
            transform,
            (projection, titles, highlighted_axis),
            lambda target: paint_axes(target, transform.rect, get_axes(), titles, highlighted_axis),
        )
        self.paths.draw_background(painter)
        starts = np.array([compared.run.path[0] for compared in self.paths.trajectories])
        pixels = self._project_weights(loss_slice, projection, starts)
        draw_symbols(painter, get_start_symbol(), pixels[np.isfinite(pixels).all(axis=1)])
