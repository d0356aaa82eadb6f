"""The controls that edit and tune one model's hyperparameters."""

from dataclasses import replace

from PySide6.QtWidgets import QHBoxLayout, QWidget

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import (
    NumberField,
    create_check_box,
    create_label,
    init_widget,
)
from descentlab.app.widgets.theme import get_theme
from descentlab.core.evaluation.estimators.settings import TUNE, ModelSetting, ModelValue
from descentlab.core.evaluation.model_settings import set_model_value

_FIELD_WIDTH = 74


class _OptionalNumberField(NumberField):
    """Emits None when it is emptied."""

    def _commit_edit(self) -> None:
        if self.isModified() and not self.text().strip():
            self.setModified(False)
            self.edited.emit(None)
        else:
            super()._commit_edit()


class ModelSettingControl(QWidget):
    """A field and a Tune box. While the box is checked, the field shows the chosen value."""

    def __init__(self, store: ComparisonStore, model: str, setting: ModelSetting) -> None:
        super().__init__()
        self._store, self._name, self._setting = store, f"{model}.{setting.key}", setting
        assert setting.bounds is not None
        key, label = f"compare_{model}_{setting.key}", _(setting.label)
        field_type = _OptionalNumberField if setting.is_optional else NumberField
        self.field = init_widget(
            field_type(*setting.bounds, is_integer=setting.value_type is int),
            key,
            label,
            f"{_(setting.help)} ({setting.key})",
        )
        self.field.setFixedWidth(round(_FIELD_WIDTH * get_theme().scale))
        self.tune_box = create_check_box(
            f"{key}_tune", _("Tune"), _("Choose this value on folds of the training rows.")
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 0, 0, 0)
        layout.setSpacing(4)
        for widget in (create_label(label), self.field, self.tune_box):
            layout.addWidget(widget)
        self.field.edited.connect(self._set_value)
        self.tune_box.clicked.connect(self._set_tuned)

    def show_value(self, value: ModelValue, chosen_value: float | None) -> None:
        """`chosen_value` is the result of tuning, once there is one."""
        is_tuned = value == TUNE
        self.tune_box.setChecked(is_tuned)
        self.field.setEnabled(not is_tuned)
        self.field.setPlaceholderText("…" if is_tuned else _("no limit"))
        shown = chosen_value if is_tuned else value
        if isinstance(shown, int | float):
            self.field.set_value(float(f"{shown:.4g}") if is_tuned else shown)
        elif not self.field.isModified():
            self.field.setText("")  # `clear` would mark the field as modified.

    def _set_tuned(self, is_tuned: bool) -> None:
        """Unchecking keeps the chosen value."""
        default = self._setting.default
        fallback = 1.0 if default == TUNE else default
        self._set_value(TUNE if is_tuned else self.field.value() if self.field.text() else fallback)

    def _set_value(self, value: ModelValue) -> None:
        self._store.apply_edit(
            lambda state: replace(state, config=set_model_value(state.config, self._name, value))
        )
