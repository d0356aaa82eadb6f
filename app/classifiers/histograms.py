"""Each feature's distribution by class, as a grid of small histograms."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip

from descentlab.app.messages.evaluation import format_name, order_classes
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number, format_percent
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import escape_tooltip, get_small_font
from descentlab.core.evaluation.inspection_results import FeatureDistribution

_MIN_CELL_WIDTH, _MIN_CELL_HEIGHT = 220, 115
_LABELS_HEIGHT, _MIN_STRIP_HEIGHT = 40, 18
_ALIGN = Qt.AlignmentFlag


class Histograms(QAbstractScrollArea):
    """Of two classes, the positive one is above the axis. More classes get a strip each."""

    def __init__(self) -> None:
        super().__init__()
        self.distributions: Sequence[FeatureDistribution] = ()
        self._classes: tuple[str, ...] = ()
        self.setFont(get_small_font(self.font()))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_distributions(
        self, distributions: Sequence[FeatureDistribution], classes: tuple[str, ...]
    ) -> None:
        if distributions is not self.distributions:
            self.distributions, self._classes = distributions, classes
            self._update_scroll_range()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_range()

    def _get_grid_shape(self) -> tuple[int, int, int]:
        """Return the column count, the visible row count and the total row count."""
        scale, feature_count = theme.get_theme().scale, max(1, len(self.distributions))
        # The width includes the scroll bar, so that its visibility cannot change the shape.
        columns = max(1, min(feature_count, int(self.width() / (_MIN_CELL_WIDTH * scale))))
        rows = math.ceil(feature_count / columns)
        min_height = max(_MIN_CELL_HEIGHT, _LABELS_HEIGHT + _MIN_STRIP_HEIGHT * len(self._classes))
        visible_rows = max(1, min(rows, int(self.height() / (min_height * scale))))
        return math.ceil(feature_count / rows), visible_rows, rows

    def _update_scroll_range(self) -> None:
        _columns, visible_rows, rows = self._get_grid_shape()
        self.verticalScrollBar().setRange(0, rows - visible_rows)
        self.verticalScrollBar().setPageStep(visible_rows)
        self.viewport().update()

    def _layout_cells(self) -> list[tuple[FeatureDistribution, QRectF]]:
        """Return the visible distributions, each with the rectangle of its bars."""
        columns, visible_rows, _rows = self._get_grid_shape()
        line_height = self.fontMetrics().height()
        width, height = self.viewport().width() / columns, self.viewport().height() / visible_rows
        visible = self.distributions[self.verticalScrollBar().value() * columns :][
            : columns * visible_rows
        ]
        cells = (
            QRectF(index % columns * width, index // columns * height, width, height)
            for index in range(len(visible))
        )
        bars = (cell.adjusted(10, line_height + 4, -10, -line_height - 6) for cell in cells)
        return list(zip(visible, bars, strict=True))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for distribution, area in self._layout_cells():
                self._draw_bars(painter, distribution, area)
                self._draw_labels(painter, distribution, area)

    def _draw_bars(
        self, painter: QPainter, distribution: FeatureDistribution, area: QRectF
    ) -> None:
        colors, fractions = theme.get_theme(), distribution.proportions
        painter.fillRect(area, with_alpha(colors.window, 0.7))
        width, strip_height = area.width() / fractions.shape[1], area.height() / len(fractions)
        height_scale = 0.94 * strip_height / (fractions.max() or 1)
        gap = width * 0.15 if distribution.categories else 0.5
        for class_index, shares in enumerate(fractions.tolist()):
            base, sign = area.top() + (class_index + 1) * strip_height, -1
            if len(fractions) == 2:
                base, sign = area.center().y(), -1 if class_index else 1
            for index, share in enumerate(shares):
                left = area.left() + index * width + gap
                bar = QRectF(left, base, width - 2 * gap, sign * share * height_scale)
                painter.fillRect(bar.normalized(), with_alpha(colors.classes[class_index], 0.8))
            painter.setPen(create_pen(colors.muted))
            painter.drawLine(QLineF(area.left(), base, area.right(), base))

    def _draw_labels(
        self, painter: QPainter, distribution: FeatureDistribution, area: QRectF
    ) -> None:
        colors, metrics = theme.get_theme(), self.fontMetrics()
        line_height, elide = metrics.height(), Qt.TextElideMode.ElideRight
        painter.setPen(QColor(colors.text))
        name = metrics.elidedText(format_name(distribution.feature), elide, int(area.width()))
        painter.drawText(
            QRectF(area.left(), area.top() - line_height - 1, area.width(), line_height), name
        )
        painter.setPen(QColor(colors.muted))
        label_rect = QRectF(area.left(), area.bottom() + 1, area.width(), line_height)
        for index, category in enumerate(distribution.categories):
            width = area.width() / len(distribution.categories)
            rect = QRectF(label_rect.left() + index * width, label_rect.top(), width, line_height)
            text = metrics.elidedText(format_name(category), elide, int(width - 2))
            painter.drawText(rect, _ALIGN.AlignHCenter, text)
        if not distribution.categories:
            first, last = distribution.get_bin_range(0, len(distribution.edges) - 2)
            painter.drawText(label_rect, _ALIGN.AlignLeft, format_number(first))
            painter.drawText(label_rect, _ALIGN.AlignHCenter, format_number(first / 2 + last / 2))
            painter.drawText(label_rect, _ALIGN.AlignRight, format_number(last))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for distribution, area in self._layout_cells():
                if area.contains(QPointF(event.pos())):
                    text = self._format_tooltip(
                        distribution, (event.x() - area.left()) / area.width()
                    )
                    QToolTip.showText(event.globalPos(), escape_tooltip(text), self)
                    return True
        return super().viewportEvent(event)

    def _format_tooltip(self, distribution: FeatureDistribution, x_fraction: float) -> str:
        bars = distribution.proportions.shape[1]
        index = min(int(x_fraction * bars), bars - 1)
        if distribution.categories:
            values = format_name(distribution.categories[index])
        else:
            low, high = map(format_number, distribution.get_bin_range(index, index))
            values = low if low == high else _("{low} to {high}").format(low=low, high=high)
        shares = (
            _("{share} of “{name}”").format(
                share=format_percent(distribution.proportions[each, index]),
                name=self._classes[each],
            )
            for each in order_classes(self._classes)
        )
        return f"{values}: {', '.join(shares)}"
