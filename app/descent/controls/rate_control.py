"""The learning rate's field, logarithmic slider and sweep chart."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QSlider, QStyle, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.plotting.drawing import DASHED, create_pen, with_alpha
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import NumberField, create_label, get_small_font, init_widget
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.app.widgets.slider import LogSlider
from descentlab.core.descent.analysis.rate_search import LearningRateSweep
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.experiments.descent_state import DescentState

_LIMIT_LABEL = "2/λmax"


def _apply_rate_fraction(controller: DescentController, fraction: float) -> None:
    """Set the rate at `fraction` of the slider, rounded to the three digits that are shown."""
    low, high = controller.snapshot.comparison.rate_exponents
    rate = float(f"{10 ** (low + min(max(fraction, 0), 1) * (high - low)):.3g}")
    controller.session.apply_settings({"rate": rate}, merge_key="rate")


def _rate_to_fraction(controller: DescentController, rate: float) -> float:
    low, high = controller.snapshot.comparison.rate_exponents
    return (math.log10(rate) - low) / (high - low)


class RateSweepView(QWidget):
    """A bar chart of the final loss by rate. Hatched bars end above the initial loss."""

    def __init__(self, controller: DescentController, slider: QSlider) -> None:
        super().__init__()
        self._controller, self._bar_layer = controller, CachedLayer()
        self._axis_detector, self._chart_detector = ChangeDetector(), ChangeDetector()
        self._margin = slider.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength) / 2
        self.setFont(get_small_font(self.font()))
        self.setFixedHeight(round(40 * theme.get_theme().scale) + self.fontMetrics().height())
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def rate_to_x(self, rate: float) -> float:
        fraction = _rate_to_fraction(self._controller, rate)
        return self._margin + fraction * (self.width() - 2 * self._margin)

    def update_content(self) -> None:
        """Repaint if an input has changed, which a new run's result usually does not."""
        controller, comparison = self._controller, self._controller.snapshot.comparison
        analysis, sweeps = comparison.current.analysis, controller.rate_sweep
        if self._axis_detector.detect_change(comparison.rate_exponents):
            self.update()
        if self._chart_detector.detect_change(
            controller.state.training.learning_rate,
            sweeps.is_current_for(comparison) and sweeps.sweep,
            analysis and analysis.stable_rate_limit,
        ):
            self.update(self._get_chart_rect().toAlignedRect())

    def _get_chart_rect(self) -> QRectF:
        axis_height = self.fontMetrics().height() + 1
        return QRectF(self.rect()).adjusted(self._margin, 0, -self._margin, -axis_height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        fraction = (event.position().x() - self._margin) / (self.width() - 2 * self._margin)
        _apply_rate_fraction(self._controller, fraction)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, controller = theme.get_theme(), self._controller
        comparison, sweep = controller.snapshot.comparison, controller.rate_sweep.sweep
        box, line_height = self._get_chart_rect(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(box, QColor(colors.surface))
            painter.setPen(QColor(colors.muted))
            low, high = comparison.rate_exponents
            exponents = range(low + 1, high, 2) if event.rect().bottom() > box.bottom() else ()
            for rate in (10.0**exponent for exponent in exponents):
                rect = QRectF(self.rate_to_x(rate) - 40, box.bottom() + 1, 80, line_height)
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, format_number(rate))
            painter.setClipRect(box)
            if sweep and sweep.initial_loss and controller.rate_sweep.is_current_for(comparison):
                transform = ViewTransform(0, 0, self.width(), self.height(), (0, 1, 0, 1))
                self._bar_layer.draw(painter, transform, sweep, partial(_draw_bars, box, sweep))
            x = self.rate_to_x(controller.state.training.learning_rate)
            x = min(max(x, box.left() + 1), box.right() - 1)
            painter.setPen(create_pen(colors.series[0], 2))
            painter.drawLine(QPointF(x, 0), QPointF(x, box.bottom()))
            if (analysis := comparison.current.analysis) and analysis.stable_rate_limit:
                x = self.rate_to_x(analysis.stable_rate_limit)
                painter.setPen(create_pen(colors.text, 1, DASHED))
                painter.drawLine(QPointF(x, 0), QPointF(x, box.bottom()))
                width = self.fontMetrics().horizontalAdvance(_LIMIT_LABEL) + 4
                rect = QRectF(x + 2, 1, width, line_height)
                painter.fillRect(rect, QColor(colors.surface))
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, _LIMIT_LABEL)


def _draw_bars(box: QRectF, sweep: LearningRateSweep, painter: QPainter) -> None:
    colors, losses = theme.get_theme(), sweep.final_losses
    has_risen = ~(losses <= sweep.initial_loss + 1e-9 * abs(sweep.initial_loss))
    lowest = losses[~has_risen].min(initial=sweep.initial_loss)
    with np.errstate(all="ignore"):
        heights = np.sqrt(np.nan_to_num((losses - lowest) / (sweep.initial_loss - lowest)))
    edges = np.linspace(box.left(), box.right(), len(losses) + 1).round().tolist()
    for index, height in enumerate(0.12 + 0.55 * heights.clip(0, 1)):
        bar = QRectF(edges[index], 0, edges[index + 1] - edges[index], box.height())
        if has_risen[index]:
            painter.fillRect(bar, with_alpha(colors.error, 0.15))
            painter.fillRect(bar, QBrush(with_alpha(colors.error, 0.7), Qt.BrushStyle.BDiagPattern))
        else:
            bar.setTop(box.height() * (1 - height))
            is_near_best = losses[index] <= lowest + 0.01 * abs(lowest)
            color = QColor(colors.success) if is_near_best else with_alpha(colors.muted, 0.5)
            painter.fillRect(bar, color)


class RateControl(QWidget):
    """With `is_compact`, the field and the slider share one line and the chart is hidden."""

    def __init__(self, controller: DescentController, is_compact: bool = False) -> None:
        super().__init__()
        self._controller = controller
        spec = TrainingConfig.get_specs()["rate"]
        name, tooltip = _(spec.label), _(spec.help)
        self.field = init_widget(NumberField(*LEARNING_RATE_BOUNDS), "rate", name, tooltip)
        self.slider = LogSlider(*LEARNING_RATE_BOUNDS)
        init_widget(self.slider, "rate_slider", name, tooltip)
        self.sweep_view = RateSweepView(controller, self.slider)
        tooltip = _(
            "The final loss at each learning rate: green within 1% of the lowest, hatched where"
            " the loss rises. Click to use a learning rate."
        )
        init_widget(self.sweep_view, "rate_map", _("Learning-rate map"), tooltip)
        self.caption = SingleLineLabel(muted=True)
        self.caption.setObjectName("rate_map_caption")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        label = create_label("η" if is_compact else name)
        label.setToolTip(self.field.toolTip())
        grid.addWidget(label, 0, 0)
        grid.addWidget(self.field, 0, 1)
        if is_compact:
            self.field.setMaximumWidth(self.fontMetrics().horizontalAdvance("0" * 9))
            grid.addWidget(self.slider, 0, 2)
            for unplaced in (self.sweep_view, self.caption):
                self.destroyed.connect(unplaced.deleteLater)
        else:
            for row, widget in enumerate((self.slider, self.sweep_view, self.caption), 1):
                grid.addWidget(widget, row, 0, 1, 2)
        self.field.edited.connect(lambda rate: controller.session.apply_settings({"rate": rate}))
        self.slider.edited.connect(
            lambda rate: controller.session.apply_settings({"rate": rate}, merge_key="rate")
        )
        controller.rate_sweep.changed.connect(self._show_sweep)
        controller.status_changed.connect(self._show_sweep)

    def show_state(self, state: DescentState, _values: SettingValues) -> None:
        self.field.set_value(state.training.learning_rate)
        self._show_sweep()

    def _show_sweep(self) -> None:
        comparison, sweeps = self._controller.snapshot.comparison, self._controller.rate_sweep
        self.slider.set_bounds(*(10.0**exponent for exponent in comparison.rate_exponents))
        self.slider.set_number(self._controller.state.training.learning_rate)
        if not sweeps.is_current_for(comparison):
            text = _("Trying learning rates…")
        elif sweeps.sweep is None:
            text = _("Too many rows for this map.")
        elif not sweeps.sweep.initial_loss:
            text = _("No map: the loss starts at 0.")
        elif sweeps.sweep.epoch_count < comparison.current.run.config.epochs:
            epoch = format_count(sweeps.sweep.epoch_count)
            text = _("Shorter runs: loss at epoch {epoch}").format(epoch=epoch)
        else:
            text = _("Final loss by learning rate")
        self.caption.setText(text)
        self.sweep_view.update_content()
