"""The base of the plots in which the start is dragged and a step's dot is clicked."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from descentlab.app.descent.contours import contour_overlays as overlays
from descentlab.app.descent.contours.contour_labels import LabelLayout
from descentlab.app.descent.contours.contour_paths import RunPaths, StepDot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.plot import Plot
from descentlab.app.widgets import theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.planes import Bounds


class PathPlot(Plot):
    """Its zoom is part of the state: the view's setting "bounds"."""

    def __init__(self, controller: DescentController, lock_aspect: bool) -> None:
        super().__init__(lock_aspect=lock_aspect, margin=42)
        self._controller = controller
        self.paths, self.label_layout = RunPaths(controller), LabelLayout()
        self._user_bounds: Bounds | None = None
        self._grab_offset = np.zeros(2)  # From the pointer to the dragged start, in pixels.
        self._is_applying_bounds = False

    def _get_start_pixel(self) -> FloatArray:
        raise NotImplementedError

    def _move_start(self, point: FloatArray) -> FloatArray | None:
        """Return the starting weights for the data coordinates `point`, or None to keep them."""
        raise NotImplementedError

    def _describe_point(self, point: FloatArray) -> str:
        raise NotImplementedError

    @property
    def _has_handle(self) -> bool:
        return self.shows_handles and self._controller.session.is_start_draggable

    def _apply_bounds(self, bounds: Bounds) -> None:
        self._is_applying_bounds = True
        self.set_bounds(bounds)
        self._is_applying_bounds = False

    def _apply_user_bounds(self) -> None:
        bounds = self._controller.session.state.view.bounds
        if bounds is not None and bounds != self._user_bounds:
            self._apply_bounds(bounds)
        self._user_bounds = bounds

    def on_pan_or_zoom(self) -> None:
        self._user_bounds = self.view_transform.bounds
        self._controller.session.update_view({"bounds": self._user_bounds})

    def get_hover_text(self, pixel: FloatArray) -> str:
        if self._is_over_start(pixel):
            return _("Drag to move the start")
        if dot := self._find_dot(pixel):
            return dot.hover_text
        return self._describe_point(self.view_transform.to_data(pixel))

    def _draw_hover_mark(self, painter: QPainter) -> None:
        if (pixel := self.pointer_position) is None:
            return
        if self._is_over_start(pixel) or (self.is_pressed and self._controller.session.is_dragging):
            overlays.draw_halo(painter, self._get_start_pixel(), overlays.HANDLE_RADIUS + 2)
        elif dot := self._find_dot(pixel):
            overlays.draw_halo(painter, dot.pixel, 7)

    def _is_over_start(self, pixel: FloatArray) -> bool:
        """Return whether `pixel` is on the start's handle, and no step's dot is nearer."""
        distance = np.hypot(*(pixel - self._get_start_pixel()))
        is_inside = distance <= overlays.HANDLE_RADIUS * theme.get_theme().scale
        if not (is_inside and self._controller.session.is_start_draggable):
            return False
        dot = self.paths.find_dot(pixel)
        return dot is None or bool(distance <= np.hypot(*(pixel - dot.pixel)))

    def _find_dot(self, pixel: FloatArray) -> StepDot | None:
        return None if self._is_over_start(pixel) else self.paths.find_dot(pixel)

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        if self._is_over_start(pixel):
            return Qt.CursorShape.OpenHandCursor
        if self._find_dot(pixel):
            return Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.CrossCursor

    def on_click(self, pixel: FloatArray) -> None:
        if dot := self._find_dot(pixel):
            self._controller.player.seek(dot.position)

    def begin_drag(self, pixel: FloatArray) -> bool:
        if not self._controller.session.is_start_draggable or self._find_dot(pixel):
            return False
        is_grabbed = self._is_over_start(pixel)
        self._grab_offset = self._get_start_pixel() - pixel if is_grabbed else np.zeros(2)
        self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        self._controller.player.pause()
        self._controller.session.begin_drag()
        if not is_grabbed:
            self.drag_to(pixel)
        return True

    def drag_to(self, pixel: FloatArray) -> None:
        if self._controller.session.is_dragging:
            pixel = self.view_transform.clamp_pixel(pixel + self._grab_offset)
            point = self.view_transform.to_data(pixel)
            # Round to the pixel resolution, so that the starting weights are short to type.
            decimals = int(np.ceil(np.log10(self.view_transform.pixels_per_unit[0])))
            point = np.array([round(value, decimals) for value in point.tolist()])
            if (weights := self._move_start(point)) is not None:
                self._controller.session.apply_settings({"start": tuple(weights.tolist())})

    def end_drag(self) -> None:
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        self._controller.session.end_drag()
