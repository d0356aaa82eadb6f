"""Horizontal sliders that jump to the click position and signal only user input."""

import math

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle

_ARROW_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right)
_STEPS_PER_DECADE = 100


class Slider(QSlider):
    moved = Signal(int)

    def __init__(self, maximum: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(maximum)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.valueChanged.connect(self.moved)

    def set_value_silently(self, value: int, maximum: int | None = None) -> None:
        with QSignalBlocker(self):
            self.setMaximum(self.maximum() if maximum is None else maximum)
            self.setValue(value)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        handle_width = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
        position = round(event.position().x() - handle_width / 2)
        self.setValue(
            QStyle.sliderValueFromPosition(0, self.maximum(), position, self.width() - handle_width)
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() != Qt.MouseButton.NoButton:
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the sidebar must not change the controls under the pointer.
        event.ignore()


class LogSlider(Slider):
    """Selects a positive number, rounded to three digits, on a logarithmic scale."""

    edited = Signal(float)

    def __init__(self, minimum: float, maximum: float) -> None:
        super().__init__(0)
        self.set_bounds(minimum, maximum)
        self.setSingleStep(_STEPS_PER_DECADE // 20)
        self.setPageStep(_STEPS_PER_DECADE)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 14))
        self.moved.connect(self._emit_number)

    def set_bounds(self, minimum: float, maximum: float) -> None:
        self._min_exponent = math.log10(minimum)
        self.set_value_silently(self.value(), self._number_to_step(maximum))

    def set_number(self, number: float) -> None:
        """Move the handle to `number`, or to the nearer end, without a signal."""
        self.set_value_silently(self._number_to_step(number))

    def event(self, event: QEvent) -> bool:
        """While it has the focus, Left and Right override the window's shortcuts."""
        is_arrow = isinstance(event, QKeyEvent) and event.key() in _ARROW_KEYS
        if is_arrow and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def _number_to_step(self, number: float) -> int:
        return round(_STEPS_PER_DECADE * (math.log10(number) - self._min_exponent))

    def _emit_number(self, step: int) -> None:
        self.edited.emit(float(f"{10 ** (self._min_exponent + step / _STEPS_PER_DECADE):.3g}"))
