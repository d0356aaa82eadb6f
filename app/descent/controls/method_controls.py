"""The sidebar's rows that need more than a generated control: the weights and the slice."""

from collections.abc import Callable
from typing import cast

from PySide6.QtWidgets import QGridLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.form import Form
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.setting_changes import format_change
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import (
    NumberField,
    create_label,
    create_tool_button,
    init_widget,
)
from descentlab.core.descent.config import WEIGHT_BOUNDS, TrainingConfig
from descentlab.core.hyperparameters import HyperparameterSpec, SettingValue, SettingValues
from descentlab.data.experiments.descent_state import (
    DescentState,
    ViewConfig,
    resize_weights,
)
from descentlab.data.experiments.function_source import FunctionSource

_FIELD_COUNT = 3


class WeightFields(QWidget):
    """Edits the first three elements of the weight vector that `spec` declares."""

    def __init__(
        self,
        controller: DescentController,
        spec: HyperparameterSpec,
        apply_values: Callable[[SettingValues], None],
    ) -> None:
        super().__init__()
        self._controller, self._spec, self._apply_values = controller, spec, apply_values
        self._other_weights: tuple[float, ...] = ()
        self._names: tuple[str, ...] = ()
        self._setup_detector = ChangeDetector()
        self._fields = [NumberField(*WEIGHT_BOUNDS) for _index in range(_FIELD_COUNT)]
        self._labels = [create_label() for _field in self._fields]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        self.setMaximumWidth(self.fontMetrics().horizontalAdvance("0" * 40))
        for index, field in enumerate(self._fields):
            init_widget(field, f"{spec.key}_{index}", _(spec.label), _(spec.help))
            field.edited.connect(self._apply_fields)
            grid.addWidget(self._labels[index], 0, 2 * index)
            grid.addWidget(field, 0, 2 * index + 1)
        controller.snapshot_changed.connect(self._show_names)
        self._show_names()

    def show_values(self, state: DescentState, values: SettingValues) -> None:
        weights = cast(tuple[float, ...], values[self._spec.key])
        if isinstance(state.source, FunctionSource):
            function = state.source.load_function()
            weights = weights or tuple(function.initialize_parameters().tolist())
        self._other_weights = weights[_FIELD_COUNT:]
        for field, weight in zip(self._fields, resize_weights(weights, _FIELD_COUNT), strict=True):
            field.set_value(weight)

    def format_change(self, _state: DescentState, values: SettingValues) -> str:
        return format_change(self._spec, values[self._spec.key], self._spec.default)

    def _show_names(self) -> None:
        """Show one field for each of the first weights."""
        snapshot = self._controller.snapshot
        if not self._setup_detector.detect_change(snapshot.objective_key):
            return
        objective = snapshot.run.objective
        indices = range(min(objective.parameter_count, _FIELD_COUNT))
        names = tuple(format_weight_symbol(objective, index) for index in indices)
        if names != self._names:
            self._names = names
            for index, (label, field) in enumerate(zip(self._labels, self._fields, strict=True)):
                name = names[index] if index < len(names) else ""
                label.setText(name)
                field.setAccessibleName(f"{_(self._spec.label)} {name}")
                label.setVisible(bool(name))
                field.setVisible(bool(name))

    def _apply_fields(self) -> None:
        fields = self._fields[: len(self._names)]
        weights = (*(field.value() for field in fields), *self._other_weights)
        self._apply_values({self._spec.key: weights})


def add_start_rows(form: Form) -> None:
    session = form.controller.session
    fields = WeightFields(
        form.controller, TrainingConfig.get_specs()["start"], session.apply_settings
    )
    form.add_row(
        "start",
        "",
        fields,
        fields.show_values,
        lambda state, _values: not state.training.is_network,
        fields.format_change,
    )
    tooltip = _("Set every starting weight to zero.")
    button = create_tool_button("zero_start", _("Start from zero"), tooltip)
    button.clicked.connect(lambda: session.apply_settings({"start": ()}))

    def update_button(state: DescentState, _values: SettingValues) -> None:
        button.setEnabled(any(state.training.initial_weights))

    form.add_row(
        "zero_start",
        "",
        button,
        update_button,
        lambda state, _values: state.has_setting("zero_start") and not state.training.is_network,
    )


def add_contour_rows(form: Form) -> None:
    session, slices, specs = form.controller.session, form.controller.slices, ViewConfig.get_specs()

    def set_slice_mode(mode: SettingValue) -> None:
        """Fixing the hidden weights keeps the slice that is on screen."""
        point = slices.slice.request.point if slices.slice and mode == "fixed" else None
        is_editable = point is not None and abs(point).max() <= WEIGHT_BOUNDS[1]
        weights = tuple(point.tolist()) if point is not None and is_editable else ()
        session.update_view({"hold": mode, "held": weights})

    def set_radius(radius: float) -> None:
        session.update_view({"bounds": (-radius, radius) * 2 if radius > 1e-100 else None})

    def get_radius(state: DescentState) -> float:
        radius = state.view.bounds[1] if state.view.bounds else 0.0
        return radius if state.view.bounds == (-radius, radius) * 2 else 0.0

    def show_radius(state: DescentState, _values: SettingValues) -> None:
        field.set_value(get_radius(state))

    def format_radius(state: DescentState, _values: SettingValues) -> str:
        return label + format_number(radius) if (radius := get_radius(state)) else ""

    form.add_setting(specs["hold"], set_slice_mode)
    fields = WeightFields(form.controller, specs["held"], session.update_view)
    applies_to = specs["held"].applies_to
    form.add_row(
        "held",
        "",
        fields,
        fields.show_values,
        lambda state, values: state.has_setting("held") and applies_to(values),
        fields.format_change,
    )
    label = _("Show ±")
    tooltip = _("Show both weights from minus this to plus this; 0 fits the run.")
    field = init_widget(NumberField(0.0, WEIGHT_BOUNDS[1]), "reach", label, tooltip)
    field.edited.connect(set_radius)
    form.add_row("reach", label, field, show_radius, format_change=format_radius)
    form.add_group("contours")
