"""A view that is painted as one canvas, so that a frame repaints only what changes."""

from typing import ClassVar

from pyqtgraph.graphicsItems.ViewBox import ViewBox
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy

from descentlab.app.plotting.axes import TICK_LENGTH, Axis, draw_axis_titles
from descentlab.app.plotting.view_transform import Bounds, ViewTransform
from descentlab.app.widgets.controls import get_small_font
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_RIGHT_MARGIN = 6  # In pixels.


class PlotView(QAbstractScrollArea):
    """A data area and its axes. The left margin is `margin` pixels, or more for long labels."""

    has_axes: ClassVar[bool] = True  # Otherwise the data area is the whole widget.

    def __init__(self, lock_aspect: bool, margin: int) -> None:
        super().__init__()
        self.background_color = QColor(get_theme().surface)
        self._min_left_margin = round(margin * get_theme().scale)
        self._is_laying_out = self._has_size = False
        self.labels = ("", "")
        self.axes = (Axis(is_horizontal=True), Axis(is_horizontal=False))
        self.view_transform = ViewTransform(0, 0, 1, 1, (0, 1, 0, 1))
        self.setFont(get_small_font(self.font()))
        self.setMinimumSize(110, 90)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

        # It only keeps the range, so it needs no scene.
        self.view_box = ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.view_box.disableAutoRange()
        self.view_box.setAspectLocked(lock_aspect)
        self.view_box.setParent(self)
        self.view_box.sigRangeChanged.connect(self._update_layout)

    @property
    def is_opaque(self) -> bool:
        """Whether `paint_canvas` covers the data area, which then needs no background."""
        return False

    def paint_canvas(self, painter: QPainter) -> None:
        raise NotImplementedError

    def on_view_changed(self) -> None:
        """Called after the size or the view range changes."""

    def set_bounds(self, bounds: Bounds) -> None:
        if [list(bounds[:2]), list(bounds[2:])] != self.view_box.targetRange():
            self.view_box.setRange(xRange=bounds[:2], yRange=bounds[2:], padding=0)

    def set_labels(self, x_label: str, y_label: str) -> None:
        if (x_label, y_label) != self.labels:
            self.labels = (x_label, y_label)
            self.viewport().update()

    def set_tick_transform(self, offsets: FloatArray, factors: FloatArray) -> None:
        """Label the ticks with offset + factor × coordinate."""
        for axis, offset, factor in zip(self.axes, offsets.tolist(), factors.tolist(), strict=True):
            if (offset, factor) != (axis.offset, axis.factor):
                axis.offset, axis.factor = offset, factor
                self._update_layout()

    def set_logarithmic(self, logarithmic: bool) -> None:
        """Set the y-axis scale. If `logarithmic`, y bounds and coordinates are log10 values."""
        if self.axes[1].is_logarithmic != logarithmic:
            self.axes[1].is_logarithmic = logarithmic
            self._update_layout()

    def redraw(self) -> None:
        area = self.view_transform
        self.viewport().update(area.left, area.top, area.width, area.height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._has_size = True
        self._update_layout()

    def _update_layout(self) -> None:
        # Resizing the view box can change its range, which calls this again.
        if self._is_laying_out or not self._has_size:
            return
        self._is_laying_out = True
        transform = ViewTransform(0, 0, self.width(), self.height(), (0, 1, 0, 1))
        if self.has_axes:
            transform = self._place_view_box(self._min_left_margin)
            if (margin := self._measure_left_margin()) > transform.left:
                transform = self._place_view_box(margin)
        self._is_laying_out = False
        if transform != self.view_transform:
            self.view_transform = transform
            self.on_view_changed()
        self.viewport().update()

    def _place_view_box(self, left: int) -> ViewTransform:
        metrics = self.fontMetrics()
        top = metrics.height() // 2 - 1  # Room for a tick label at the upper edge.
        width = max(10, self.width() - left - _RIGHT_MARGIN)
        height = max(10, self.height() - top - 2 * metrics.height() - TICK_LENGTH - 2)
        self.view_box.setGeometry(QRectF(left, top, width, height))
        x_limits, y_limits = map(tuple, self.view_box.viewRange())
        self.axes[0].update_ticks(x_limits, width, metrics)
        self.axes[1].update_ticks(y_limits, height, metrics)
        return ViewTransform(left, top, width, height, (*x_limits, *y_limits))

    def _measure_left_margin(self) -> int:
        metrics = self.fontMetrics()
        widths = (metrics.horizontalAdvance(tick.label) for tick in self.axes[1].ticks)
        margin = metrics.height() + max(widths, default=0) + TICK_LENGTH + 3
        return min(margin, self.width() // 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the canvas, and the axes only if they are exposed."""
        area, exposed_rect = self.view_transform.rect, event.rect()
        has_axes_exposed = not area.toRect().contains(exposed_rect)
        with QPainter(self.viewport()) as painter:
            if has_axes_exposed or not self.is_opaque:
                painter.fillRect(exposed_rect, self.background_color)
            painter.setFont(self.font())
            self.paint_canvas(painter)
            if has_axes_exposed:
                for axis in self.axes:
                    axis.draw(painter, area, self.width())
                draw_axis_titles(painter, area, QRectF(self.rect()), self.labels)
