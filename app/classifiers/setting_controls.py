"""Controls generated from the `HyperparameterSpec`s of `EvaluationConfig`."""

from collections.abc import Collection
from typing import cast

from PySide6.QtWidgets import QWidget

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import ComboBox, NumberField, create_check_box, init_widget
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.hyperparameters import SettingValue
from descentlab.data.experiments.comparison_edits import apply_settings


class SettingControls:
    """A widget for each setting of `group`, or for its `keys`, that edits the state of `store`."""

    def __init__(self, store: ComparisonStore, group: str, keys: Collection[str] = ()) -> None:
        self._store, self._specs = store, EvaluationConfig.collect_specs(group)
        self.widgets = {key: self._create_widget(key) for key in keys or self._specs}

    def show_config(self, config: EvaluationConfig) -> None:
        values = config.collect_values()
        for key, widget in self.widgets.items():
            if isinstance(widget, NumberField):
                widget.set_value(round(self._get_scale(key) * cast(float, values[key]), 8))
            elif isinstance(widget, ComboBox):
                widget.set_value(values[key])
            else:
                widget.setProperty("checked", values[key])

    def _create_widget(self, key: str) -> QWidget:
        spec, scale = self._specs[key], self._get_scale(key)
        identity = f"compare_{key}", _(spec.label), _(spec.help)

        def apply_value(value: SettingValue) -> None:
            self._store.apply_edit(apply_settings, {key: value})

        if spec.choices is not None:
            options = [(choice, _(title)) for choice, title in spec.choice_titles.items()]
            combo = ComboBox(options)
            combo.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
            combo.value_selected.connect(lambda choice: apply_value(choice))
            return init_widget(combo, *identity)
        if spec.bounds is None:
            box = create_check_box(*identity)
            box.clicked.connect(lambda is_checked: apply_value(is_checked))
            return box
        minimum, maximum = spec.bounds
        is_integer = spec.value_type is int
        field = NumberField(scale * minimum, scale * maximum, is_integer=is_integer)
        field.edited.connect(
            lambda value: apply_value(int(value) if is_integer else round(value / scale, 10))
        )
        return init_widget(field, *identity)

    def _get_scale(self, key: str) -> int:
        return 100 if self._specs[key].is_percentage else 1
