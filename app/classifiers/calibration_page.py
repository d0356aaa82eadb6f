"""Whether the models' probabilities match the observed shares, and their recalibration."""

from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout

from descentlab.app.classifiers.page import (
    ClassComboBox,
    ControlRow,
    FocusComboBox,
    Page,
    create_caption,
    get_model_color,
)
from descentlab.app.classifiers.row_chart import Axis, ChartRow, RowChart
from descentlab.app.classifiers.setting_controls import SettingControls
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import (
    describe_metric,
    format_class_names,
    get_metric_name,
    get_model_name,
)
from descentlab.app.messages.evaluation_tables import format_estimate, format_score
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.plotting.drawing import DASHED, create_pen, draw_line, draw_segments
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.reliability import CalibrationBin, compute_calibration_bins
from descentlab.core.evaluation.results import Comparison
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

_HOVER_RADIUS = 20  # In pixels.
_MARGIN = 0.04  # Of the axes' range.


class CalibrationPlot(Plot):
    def __init__(self) -> None:
        super().__init__(movable=False, margin=42)
        self.bins: Sequence[CalibrationBin] = ()
        self._color = ""
        self._points = np.empty((0, 2))

    def show_bins(self, bins: Sequence[CalibrationBin], color: str) -> None:
        self.bins, self._color = bins, color
        points = [(each.mean_probability, each.observed_share.value) for each in bins]
        self._points = np.reshape(points, (-1, 2))
        # A rare or a common class would otherwise fill one corner only.
        values = [
            *self._points[:, 0],
            *(end for each in bins for end in each.observed_share.interval),
        ]
        low, high = min(values, default=0.0), max(values, default=1.0)
        low, high = (0.0 if low < 0.5 else low), (1.0 if high > 0.5 else high)
        margin = _MARGIN * (high - low)
        self.set_bounds((low - margin, high + margin, low - margin, high + margin))
        self.redraw()

    def draw(self, painter: QPainter) -> None:
        colors, frame = theme.get_theme(), self.view_transform
        diagonal = frame.to_pixels(np.array([[0.0, 0.0], [1.0, 1.0]]))
        draw_line(painter, frame, diagonal, create_pen(colors.muted, 1, DASHED))
        if not self.bins:
            return
        intervals = np.array([each.observed_share.interval for each in self.bins])
        ends = [frame.to_pixels(np.column_stack([self._points[:, 0], end])) for end in intervals.T]
        draw_segments(painter, np.hstack(ends), create_pen(self._color, 1.4, opacity=0.55))
        pixels = frame.to_pixels(self._points)
        draw_line(painter, frame, pixels, create_pen(self._color, 2))
        draw_symbols(painter, Symbol("circle", self._color, 5), pixels)

    def get_hover_text(self, pixel: FloatArray) -> str:
        distances = np.hypot(*(self.view_transform.to_pixels(self._points) - pixel).T)
        if not (distances < _HOVER_RADIUS).any():
            return ""
        nearest = self.bins[int(distances.argmin())]
        return _("Test rows: {count}. Predicted {predicted}, observed {observed}.").format(
            count=format_count(nearest.row_count),
            predicted=format_score(nearest.mean_probability),
            observed=format_estimate(nearest.observed_share),
        )


class CalibrationPage(Page):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.focus = FocusComboBox(model, "compare_calibration_model")
        self.class_choice = ClassComboBox("compare_calibration_class")
        self.class_choice.value_selected.connect(self.update_view)
        self.settings = SettingControls(model, "decision", ["calibration"])
        self._method = self.settings.widgets["calibration"]
        self.plot = init_widget(
            CalibrationPlot(),
            "compare_calibration_plot",
            _("Calibration plot"),
            _("Well-calibrated probabilities lie on the dashed line."),
        )
        self.chart = init_widget(
            RowChart(),
            "compare_brier",
            get_metric_name("brier"),
            _("Each model's Brier score, with its 95% interval."),
        )
        self.plot_caption, self.chart_caption = create_caption(), create_caption()
        panels = QHBoxLayout()
        for key, body, caption in (
            ("calibration", self.plot, self.plot_caption),
            ("brier", self.chart, self.chart_caption),
        ):
            panel = Panel(key, body.accessibleName())
            panel.set_body(body, caption)
            panels.addWidget(panel, 1)
        self._controls = ControlRow(self.focus, self.class_choice, self._method)
        self.main_layout.addWidget(self._controls)
        self.main_layout.addLayout(panels, 1)

    def restrict_controls(self, controls: Collection[str]) -> None:
        self._method.setEnabled("calibration" in controls)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        comparison = snapshot.comparison
        classes = format_class_names(comparison.dataset)
        self.focus.show_focus(snapshot, self.model.state.focused_model)
        self.class_choice.show_classes(classes, comparison.threshold_class)
        self._controls.set_control_visible(self.class_choice, len(classes) > 2)
        self.settings.show_config(self.model.state.config)
        self._show_plot(comparison, classes)
        self._show_scores(comparison)
        self.chart_caption.setText(describe_metric("brier", classes))

    def _show_plot(self, comparison: Comparison, classes: Sequence[str]) -> None:
        result, class_index = self.model.focused_result, self.class_choice.value()
        self.plot.set_labels(
            _("Probability of “{positive}”").format(positive=classes[class_index]),
            _("Observed share"),
        )
        if result is None or not result.fitted.gives_probabilities:
            self.plot.show_bins((), "")
            no_probabilities = _("This model gives no probabilities unless it is recalibrated.")
            self.plot_caption.setText(no_probabilities if result else self.get_placeholder_text())
            return
        split = comparison.split
        probabilities, positive = result.scores[:, class_index], split.test.y == class_index
        bins = compute_calibration_bins(split.test_design, probabilities, positive)
        self.plot.show_bins(bins, get_model_color(result.model))
        self.plot_caption.setText(
            _(
                "{model}: test rows in groups of similar probability, with 95% intervals. "
                "Overall, {predicted} is predicted and {observed} observed."
            ).format(
                model=get_model_name(result.model),
                predicted=format_score(float(probabilities.mean())),
                observed=format_score(float(positive.mean())),
            )
        )

    def _show_scores(self, comparison: Comparison) -> None:
        scores = {
            key: each.performance.metrics["brier"] for key, each in comparison.results.items()
        }
        rows = []
        for model in comparison.config.all_models:
            name, score = get_model_name(model), scores.get(model)
            if score is None:
                rows.append(ChartRow(name, self.get_placeholder_text(model=model)))
            elif not score.is_defined:
                rows.append(ChartRow(name, _("No probabilities")))
            else:
                text, color = format_estimate(score, 3), get_model_color(model)
                rows.append(ChartRow(name, text, color, score.value, score.interval))
        axis = Axis(
            _("Brier score on the test rows, with its 95% interval"),
            highest=1.05 * max(score.high for score in scores.values() if score.is_defined),
            reference=scores[BASELINE].value,
        )
        self.chart.show_rows(rows, axis)
