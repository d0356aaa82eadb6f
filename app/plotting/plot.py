"""The base class of every plot: pointer and keyboard input on a `PlotView`."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from descentlab.app.plotting.drawing import create_pen, draw_annotation
from descentlab.app.plotting.plot_view import PlotView
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.plotting.view_transform import to_array
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_DRAG_THRESHOLD_PIXELS = 4
_KEY_STEP_PIXELS = 8
ARROW_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}
_CONTROL, _SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


class Plot(PlotView):
    """Subclasses override `draw` and any of the pointer hooks, which take pixel coordinates.

    Keyboard: Ctrl+arrows move the pointer, Ctrl+Shift+arrows drag, and Enter clicks.
    """

    def __init__(self, lock_aspect: bool = False, movable: bool = True, margin: int = 50) -> None:
        super().__init__(lock_aspect, margin)
        self._movable = movable
        self.shows_handles = True  # Of draggable marks. An exported figure has none.
        self.shows_cursor = True  # The playhead's line, which a figure can omit.
        self.is_view_moved = False  # Since the view was last fitted.
        self.pointer_position: FloatArray | None = None
        self._uses_keyboard = self._is_dragging = self._has_panned = False
        self._press_pixel: FloatArray | None = None

    @property
    def is_pressed(self) -> bool:
        return self._press_pixel is not None

    # For subclasses

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def on_hover(self, pixel: FloatArray | None) -> None:
        """Called when the unpressed pointer moves. `pixel` is None outside the data area."""

    def on_pan_or_zoom(self) -> None:
        """Called after the user zooms or pans."""
        self.is_view_moved = True

    def begin_drag(self, pixel: FloatArray) -> bool:
        """Return True to handle the drag that starts at `pixel`. Otherwise it pans the view."""
        return False

    def drag_to(self, pixel: FloatArray) -> None: ...

    def end_drag(self) -> None: ...

    def on_click(self, pixel: FloatArray) -> None: ...

    def get_hover_text(self, pixel: FloatArray) -> str:
        return ""

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor

    # Painting

    def paint_canvas(self, painter: QPainter) -> None:
        theme = get_theme()
        painter.save()
        painter.setClipRect(self.view_transform.rect, Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.draw(painter)
        if (pointer := self.pointer_position) is not None and self.view_transform.contains(pointer):
            if self._uses_keyboard:
                draw_symbols(painter, Symbol("plus", theme.accent, 6), pointer)
            if self._press_pixel is None and (text := self.get_hover_text(pointer)):
                draw_annotation(painter, self.view_transform.rect, QPointF(*pointer), text)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(create_pen(theme.accent if self._uses_keyboard else theme.border))
        if self.has_axes or self._uses_keyboard:
            painter.drawRect(self.view_transform.rect.adjusted(0, 0, -1, -1))
        painter.restore()

    # Pointer input

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._uses_keyboard = False
        is_pan = event.button() != Qt.MouseButton.LeftButton or bool(event.modifiers() & _SHIFT)
        self._handle_press(to_array(event.position()), is_pan)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._uses_keyboard = False
        if event.buttons() == Qt.MouseButton.NoButton:
            self._handle_release(is_click=False)  # A dialog may have consumed the release event.
        self._handle_move(to_array(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._handle_release(is_click=event.button() == Qt.MouseButton.LeftButton)

    def leaveEvent(self, event: QEvent) -> None:
        if self._press_pixel is None:
            self.pointer_position, self._uses_keyboard = None, False
            self.on_hover(None)
            self.redraw()

    def focusOutEvent(self, event: QEvent) -> None:
        self._handle_release(is_click=False)
        self.leaveEvent(event)

    def hideEvent(self, event: QEvent) -> None:
        self._handle_release(is_click=False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_view(0.9985 ** event.angleDelta().y(), to_array(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, has_control = Qt.Key(event.key()), bool(event.modifiers() & _CONTROL)
        center = to_array(self.view_transform.rect.center())
        pixel = center if self.pointer_position is None else self.pointer_position
        if has_control and key in ARROW_KEYS:
            self._uses_keyboard = True
            if event.modifiers() & _SHIFT and self._press_pixel is None:
                self._handle_press(pixel, is_pan=False)
            next_pixel = pixel + _KEY_STEP_PIXELS * np.array(ARROW_KEYS[key])
            self._handle_move(next_pixel if self.view_transform.contains(next_pixel) else pixel)
        elif has_control and key in _ZOOM_KEYS:
            self._zoom_view(_ZOOM_KEYS[key], pixel)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._uses_keyboard = True
            self._handle_press(pixel, is_pan=False)
            self._handle_release(is_click=True)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if self._uses_keyboard and event.key() == Qt.Key.Key_Shift:
            self._handle_release(is_click=False)

    def _handle_press(self, pixel: FloatArray, is_pan: bool) -> None:
        if self._press_pixel is None and self.view_transform.contains(pixel):
            self.pointer_position = self._press_pixel = pixel
            self._has_panned = False
            self._is_dragging = not is_pan and self.begin_drag(pixel)

    def _handle_move(self, pixel: FloatArray) -> None:
        last_pixel, self.pointer_position = self.pointer_position, pixel
        if self._press_pixel is None or last_pixel is None:
            self.on_hover(pixel if self.view_transform.contains(pixel) else None)
            self.viewport().setCursor(self.get_cursor_shape(pixel))
        elif self._is_dragging:
            self.drag_to(pixel)
        elif self._movable and (
            self._has_panned or np.abs(pixel - self._press_pixel).max() > _DRAG_THRESHOLD_PIXELS
        ):
            self._has_panned = True
            offset = (last_pixel - pixel) / self.view_transform.pixels_per_unit
            self.view_box.translateBy(offset.tolist())
            self.on_pan_or_zoom()
        self.redraw()

    def _handle_release(self, is_click: bool) -> None:
        press_pixel, self._press_pixel = self._press_pixel, None
        if press_pixel is not None and self._is_dragging:
            self._is_dragging = False
            self.end_drag()
        elif press_pixel is not None and is_click and not self._has_panned:
            self.on_click(press_pixel)
        self.redraw()

    def _zoom_view(self, factor: float, pixel: FloatArray) -> None:
        ranges = np.reshape(self.view_transform.bounds, (2, 2))
        spans = factor * np.ptp(ranges, axis=1)
        # Beyond these limits the bounds would overflow or become equal.
        is_valid = (spans < 1e100) & (spans > np.maximum(1e-9 * np.abs(ranges).max(axis=1), 1e-140))
        if self._movable and not self._is_dragging and is_valid.all():
            center = self.view_transform.to_data(pixel).tolist()
            self.view_box.scaleBy((factor, factor), center=center)
            self.on_pan_or_zoom()
