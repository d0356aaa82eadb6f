"""The controls above the Threshold page's panels."""

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QSlider, QVBoxLayout, QWidget

from descentlab.app.classifiers.page import ClassComboBox, ControlRow, FocusComboBox
from descentlab.app.classifiers.setting_controls import SettingControls
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import format_class_names
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import (
    NumberField,
    create_label,
    create_tool_button,
    init_widget,
)
from descentlab.app.widgets.slider_scale import SliderScale
from descentlab.core.evaluation.metrics import ThresholdCurve
from descentlab.data.experiments import comparison_edits as edits
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

_MAX_VALUE = 1e12
_SCALE_TICK_COUNT = 7
_RULE_KEYS = ("threshold_rule", "min_sensitivity", "min_specificity", "cost_ratio")


class ThresholdControls(QWidget):
    def __init__(self, store: ComparisonStore) -> None:
        super().__init__()
        self._store = store
        self._curve: ThresholdCurve | None = None
        tip = _("The score from which a row is predicted as positive.")
        self.focus = FocusComboBox(store, "compare_focus")
        self.class_choice = ClassComboBox("compare_threshold_class")
        self.settings = SettingControls(store, "decision", _RULE_KEYS)
        self.slider = init_widget(
            QSlider(Qt.Orientation.Horizontal), "compare_threshold_slider", _("Threshold"), tip
        )
        self.scale = SliderScale(self.slider)
        self.field = init_widget(
            NumberField(-_MAX_VALUE, _MAX_VALUE), "compare_threshold", _("Threshold"), tip
        )
        self.reset = create_tool_button(
            "compare_threshold_reset", _("Reset"), _("Go back to the model's own threshold.")
        )
        self._create_layout()
        self.class_choice.value_selected.connect(self._set_class)
        self.slider.valueChanged.connect(self._apply_slider)
        self.field.edited.connect(store.set_threshold)
        self.reset.clicked.connect(self._reset_threshold)

    def _create_layout(self) -> None:
        rule, *rule_fields = self.settings.widgets.values()
        self._choices = ControlRow(self.focus, self.class_choice, rule, *rule_fields)
        for field in (self.field, *rule_fields):
            field.setFixedWidth(round(90 * theme.get_theme().scale))
        scaled_slider = QVBoxLayout()
        scaled_slider.setSpacing(0)
        scaled_slider.addWidget(self.slider)
        scaled_slider.addWidget(self.scale)
        values = QHBoxLayout()
        values.setContentsMargins(6, 0, 0, 0)
        values.addWidget(create_label(_("Threshold")))
        values.addLayout(scaled_slider, 1)
        values.addWidget(self.field)
        values.addWidget(self.reset)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self._choices)
        layout.addLayout(values)

    def _set_class(self, class_index: int) -> None:
        if (comparison := self._store.comparison) is not None:
            name = comparison.dataset.class_names[class_index]
            self._store.apply_edit(edits.apply_settings, {"threshold_class": name})

    def _apply_slider(self, position: int) -> None:
        if self._curve is not None:
            self._store.set_threshold(self._curve.round_threshold(self.slider.maximum() - position))

    def _reset_threshold(self) -> None:
        self._store.set_threshold(None)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        comparison, state = snapshot.comparison, self._store.state
        self.focus.show_focus(snapshot, state.focused_model)
        classes = format_class_names(comparison.dataset)
        self.class_choice.show_classes(classes, comparison.threshold_class)
        self.class_choice.set_value(comparison.threshold_class)
        self.settings.show_config(state.config)
        values, specs = state.config.decision.get_values(), state.config.decision.get_specs()
        self._choices.set_control_visible(self.class_choice, len(classes) > 2)
        for key, widget in self.settings.widgets.items():
            self._choices.set_control_visible(widget, specs[key].applies_to(values))
        self.reset.setEnabled(self._store.threshold is not None)

    def show_threshold(
        self, curve: ThresholdCurve | None, threshold: float | None = None, positive_count: int = 0
    ) -> None:
        """Put the slider where `positive_count` rows are predicted as positive."""
        self._curve = curve
        self.slider.setEnabled(curve is not None)
        self.field.setEnabled(curve is not None)
        if threshold is None:
            self.field.set_value(math.nan)
            self.field.clear()
        else:
            self.field.set_value(threshold)
        if curve is None:
            self.scale.set_labels({})
            return
        index = int(np.searchsorted(curve.true_positives + curve.false_positives, positive_count))
        last = len(curve.thresholds) - 1
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, last)
            self.slider.setSingleStep(max(1, len(curve.thresholds) // 500))
            self.slider.setPageStep(max(1, len(curve.thresholds) // 10))
            self.slider.setValue(last - index)
        # The slider moves by rows, so evenly spaced ticks have unevenly spaced thresholds.
        positions = np.linspace(0, last, _SCALE_TICK_COUNT).round().astype(int).tolist()
        self.scale.set_labels(
            {each: format_number(curve.round_threshold(last - each), 3) for each in positions}
        )
