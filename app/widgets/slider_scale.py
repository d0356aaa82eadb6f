"""Labeled ticks below a horizontal slider."""

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from descentlab.app.widgets.controls import get_small_font
from descentlab.app.widgets.theme import get_theme

_TICK_LENGTH, _MIN_SPACING = 3, 8  # In pixels.


class SliderScale(QWidget):
    """It must be laid out directly below `slider`, at the same width."""

    def __init__(self, slider: QSlider) -> None:
        super().__init__()
        self._slider = slider
        self.labels: dict[int, str] = {}  # By the slider's value.
        self.setFont(get_small_font(self.font()))
        self.setFixedHeight(self.fontMetrics().height() + _TICK_LENGTH)

    def set_labels(self, labels: dict[int, str]) -> None:
        self.labels = labels
        self.update()

    def value_to_x(self, value: int) -> int:
        """Return the center of the slider's handle at `value`."""
        slider = self._slider
        handle_width = slider.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, slider)
        limits, span = (slider.minimum(), slider.maximum()), self.width() - handle_width
        return QStyle.sliderPositionFromValue(*limits, value, span) + handle_width // 2

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, min_left = self.fontMetrics(), 0
        with QPainter(self) as painter:
            painter.setPen(QColor(get_theme().muted))
            for value, text in sorted(self.labels.items()):
                x, width = self.value_to_x(value), metrics.horizontalAdvance(text)
                left = min(max(x - width // 2, 0), self.width() - width)
                painter.drawLine(x, 0, x, _TICK_LENGTH - 1)
                if left >= min_left:
                    painter.drawText(left, _TICK_LENGTH + metrics.ascent(), text)
                    min_left = left + width + _MIN_SPACING
