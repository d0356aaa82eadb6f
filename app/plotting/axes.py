"""A plot's axis: its range, its ticks and their painting."""

from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from descentlab.app.plotting.drawing import create_pen
from descentlab.app.plotting.ticks import Tick, compute_ticks
from descentlab.app.widgets.theme import get_theme

TICK_LENGTH = 3  # In pixels.
_MAX_VALUE = 1e307
_MIN_TITLE_SCALE = 0.75  # A y title that does not fit shrinks this far before it is elided.
_CENTER = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip


@dataclass
class Axis:
    is_horizontal: bool
    is_logarithmic: bool = False  # If so, plot coordinates are log10 values.
    is_integer: bool = False
    offset: float = 0.0  # A tick is labeled with `offset` + `factor` × coordinate.
    factor: float = 1.0
    range: tuple[float, float] = (0.0, 1.0)  # In the labels' units.
    ticks: list[Tick] = field(default_factory=list)

    def update_ticks(self, limits: tuple[float, ...], length: int, metrics: QFontMetrics) -> None:
        """Compute the ticks for `limits` in plot coordinates, which span `length` pixels."""
        low, high = (
            max(-_MAX_VALUE, min(self.offset + self.factor * limit, _MAX_VALUE)) for limit in limits
        )
        line_height = metrics.height()

        def measure_label(label: str) -> float:
            if self.is_horizontal:
                return metrics.horizontalAdvance(label) + line_height / 2
            return line_height

        self.range = low, high
        self.ticks = compute_ticks(
            low,
            high,
            length,
            line_height * (3.4 if self.is_horizontal else 2.2),
            measure_label,
            is_logarithmic=self.is_logarithmic,
            is_integer=self.is_integer,
        )

    def draw(self, painter: QPainter, area: QRectF, widget_width: int) -> None:
        """Draw the ticks below or to the left of `area`, the plot's data area."""
        metrics, (low, high) = painter.fontMetrics(), self.range
        painter.setPen(create_pen(get_theme().muted))
        for position, label in self.ticks:
            fraction = (position - low) / (high - low)
            if self.is_horizontal:
                x, top = area.left() + fraction * area.width(), area.bottom() + TICK_LENGTH
                painter.drawLine(QLineF(x, area.bottom(), x, top - 1))
                if metrics.horizontalAdvance(label) / 2 <= min(x, widget_width - x):
                    painter.drawText(QRectF(x - 1, top, 2, metrics.height()), _CENTER, label)
            else:
                y, right = area.bottom() - fraction * area.height(), area.left() - TICK_LENGTH
                painter.drawLine(QLineF(right, y, area.left() - 1, y))
                painter.drawText(QRectF(0, y - 1, right - 2, 2), _RIGHT, label)


def draw_axis_titles(
    painter: QPainter, area: QRectF, widget_rect: QRectF, titles: tuple[str, str]
) -> None:
    """Draw the x and y `titles` as plain text, centered on `area` where they fit."""
    metrics = painter.fontMetrics()
    line_height, elide_mode = metrics.height(), Qt.TextElideMode.ElideMiddle
    painter.setPen(QColor(get_theme().text))
    x_title = metrics.elidedText(titles[0], elide_mode, int(widget_rect.width()))
    width = metrics.horizontalAdvance(x_title)
    left = min(area.center().x() - width / 2, widget_rect.width() - width)
    top = widget_rect.height() - line_height - 1
    painter.drawText(QRectF(left, top, width, line_height), _CENTER, x_title)
    if (overflow := metrics.horizontalAdvance(titles[1]) / widget_rect.height()) > 1:
        font = painter.font()
        font.setPixelSize(int(painter.fontInfo().pixelSize() * max(_MIN_TITLE_SCALE, 1 / overflow)))
        painter.setFont(font)
        metrics = painter.fontMetrics()
    y_title = metrics.elidedText(titles[1], elide_mode, int(widget_rect.height()))
    length = max(2 * area.center().y(), metrics.horizontalAdvance(y_title))
    painter.rotate(-90)
    painter.drawText(QRectF(-length, 0, length, line_height), _CENTER, y_title)
    painter.rotate(90)
