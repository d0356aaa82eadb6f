"""Rows of controls. A setting's row is generated from its `HyperparameterSpec`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import cast

from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.messages.setting_changes import format_change
from descentlab.app.widgets.controls import (
    ComboBox,
    NumberField,
    create_check_box,
    create_label,
    discard_pending_edit,
    init_widget,
)
from descentlab.app.widgets.flow_layout import FlowLayout
from descentlab.app.widgets.slider import LogSlider
from descentlab.core.hyperparameters import HyperparameterSpec, SettingValue, SettingValues
from descentlab.data.experiments.descent_state import DescentState, ViewConfig

# Each takes the state, and its settings by key.
type Predicate = Callable[[DescentState, SettingValues], bool]
type Updater = Callable[[DescentState, SettingValues], object]
type ChangeFormatter = Callable[[DescentState, SettingValues], str]  # Empty at the default.


@dataclass(eq=False)
class _Row:
    key: str
    widget: QWidget
    cell: QWidget | None  # Its entry in the layout; None if it is inside another row's.
    update: Updater | None
    applies: Predicate | None
    format_change: ChangeFormatter | None
    is_visible: bool = True


class Form:
    """Adds rows to `layout`: all that it is given, or only those with `keys`."""

    def __init__(
        self,
        controller: DescentController,
        layout: QFormLayout | FlowLayout,
        keys: Collection[str] | None = None,
    ) -> None:
        self.controller, self._layout, self._included_keys = controller, layout, keys
        self.labels_choices = True  # If not, a horizontal form's drop-downs show only their value.
        self._rows: list[_Row] = []
        self._cell_layouts: dict[str, QHBoxLayout] = {}

    @property
    def keys(self) -> set[str]:
        return {row.key for row in self._rows}

    @property
    def is_horizontal(self) -> bool:
        return isinstance(self._layout, FlowLayout)

    def includes_key(self, key: str) -> bool:
        return self._included_keys is None or key in self._included_keys

    def show_state(
        self, state: DescentState, values: SettingValues, keys: Collection[str] | None = None
    ) -> bool:
        """Update the rows that apply, among `keys` if given. Return whether there are any."""
        for row in self._rows:
            is_allowed = keys is None or row.key in keys
            is_visible = is_allowed and (row.applies is None or row.applies(state, values))
            if is_visible != row.is_visible:
                row.is_visible = is_visible
                discard_pending_edit(row.widget)
                if row.cell is not None and isinstance(self._layout, QFormLayout):
                    self._layout.setRowVisible(row.cell, is_visible)
                else:
                    (row.cell or row.widget).setVisible(is_visible)
            if is_visible and row.update is not None:
                row.update(state, values)
        return any(row.is_visible for row in self._rows)

    def format_changes(self, state: DescentState, values: SettingValues) -> dict[str, str]:
        """Return a text for each row that applies and differs from its default, by key."""
        texts = {
            row.key: row.format_change(state, values)
            for row in self._rows
            if row.format_change and (row.applies is None or row.applies(state, values))
        }
        return {key: text for key, text in texts.items() if text}

    def add_row(
        self,
        key: str,
        label: str,
        widget: QWidget,
        update: Updater | None = None,
        applies: Predicate | None = None,
        format_change: ChangeFormatter | None = None,
        beside: str = "",
    ) -> None:
        """Add `widget` with `label`, or without it at the end of the row whose key is `beside`."""
        if not self.includes_key(key):
            widget.deleteLater()  # It has no parent, and its own slots keep it alive.
            return
        if isinstance(widget, ComboBox) and (self.is_horizontal or beside) and widget.count():
            widget.setFixedWidth(widget.measure_width())
        elif isinstance(widget, NumberField) and (self.is_horizontal or beside):
            widget.setMaximumWidth(widget.fontMetrics().horizontalAdvance("0" * 7))
        elif isinstance(widget, ComboBox) and self.is_horizontal:  # Its options are the user's.
            widget.setMinimumContentsLength(9)
        cell = None
        if beside in self._cell_layouts:
            self._share_row(beside, widget)
        else:
            cell = self._add_cell(key, label, widget)
        self._rows.append(_Row(key, widget, cell, update, applies, format_change))

    def add_group(self, group: str) -> None:
        """Add a row for each setting that is declared with `group`."""
        for spec in DescentState.collect_specs().values():
            if spec.group == group:
                self.add_setting(spec)

    def add_setting(
        self,
        spec: HyperparameterSpec,
        on_edit: Callable[[SettingValue], None] | None = None,
        is_available: Predicate | None = None,
    ) -> None:
        """Add the control that suits `spec`. `on_edit` replaces the plain edit of its value."""
        key, session = spec.key, self.controller.session
        if not self.includes_key(key):
            return
        apply_values = (
            session.update_view if key in ViewConfig.get_specs() else session.apply_settings
        )

        def applies(state: DescentState, values: SettingValues) -> bool:
            if key not in values or not state.has_setting(key):
                return False
            if is_available and not is_available(state, values):
                return False
            # A batch run that is shown beside its SGD counterpart needs that one's controls too.
            has_sgd_counterpart = state.view.shows_both_modes and values["mode"] == "batch"
            return spec.applies_to({**values, "mode": "sgd"} if has_sgd_counterpart else values)

        widget, set_value = _create_control(
            spec, on_edit or (lambda value: apply_values({key: value}))
        )

        def update(_state: DescentState, values: SettingValues) -> None:
            if spec.choice_condition is not None and isinstance(widget, ComboBox):
                titles = spec.choice_titles
                widget.set_options((each, _(titles[each])) for each in spec.list_choices(values))
            set_value(values[key])

        self.add_row(
            key,
            "" if spec.value_type is bool else _(spec.label),
            widget,
            update,
            applies,
            lambda _state, values: format_change(spec, values[key], spec.default),
            spec.beside,
        )
        if spec.slider_bounds is not None:
            slider = LogSlider(*spec.slider_bounds)
            init_widget(slider, f"{key}_slider", _(spec.label), _(spec.help))
            slider.edited.connect(lambda value: session.apply_settings({key: value}, merge_key=key))
            self.add_row(
                key,
                "",
                slider,
                lambda _state, values: slider.set_number(cast(float, values[key])),
                applies,
                beside=key if self.is_horizontal else "",
            )

    def _share_row(self, key: str, widget: QWidget) -> None:
        self._cell_layouts[key].addWidget(widget)
        first = next(row.widget for row in self._rows if row.key == key)
        if isinstance(first, ComboBox) and isinstance(self._layout, QFormLayout):
            # If the two do not fit beside the label, they move below it and no text is clipped.
            first.setMinimumWidth(first.measure_width())
            self._layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)

    def _add_cell(self, key: str, label: str, widget: QWidget) -> QWidget:
        cell = QWidget()
        layout = self._cell_layouts[key] = QHBoxLayout(cell)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4 if self.is_horizontal else 2)
        layout.addWidget(widget, 1)
        label_widget = create_label(label)
        label_widget.setToolTip(widget.toolTip())
        if isinstance(self._layout, FlowLayout):
            if label and (self.labels_choices or not isinstance(widget, ComboBox)):
                layout.insertWidget(0, label_widget)
            self._layout.addWidget(cell)
        elif label:
            self._layout.addRow(label_widget, cell)
        else:
            self._layout.addRow(cell)
        return cell


def _create_control(
    spec: HyperparameterSpec, edit: Callable[[SettingValue], None]
) -> tuple[QWidget, Callable[[SettingValue], None]]:
    """Return a widget that calls `edit` on user input, and the function that sets its value."""
    identity = spec.key, _(spec.label), _(spec.help)
    if spec.choices is not None:
        options = [(choice, _(title)) for choice, title in spec.choice_titles.items()]
        combo = init_widget(ComboBox(options, min_chars=3), *identity)
        combo.value_selected.connect(edit)
        return combo, combo.set_value
    if spec.bounds is not None:
        scale = 100 if spec.is_percentage else 1
        minimum, maximum = (scale * bound for bound in spec.bounds)
        field = NumberField(minimum, maximum, is_integer=spec.value_type is int)
        field.edited.connect(lambda value: edit(value / scale if spec.is_percentage else value))
        init_widget(field, *identity)
        return field, lambda value: field.set_value(scale * cast(float, value))
    box = create_check_box(*identity)
    box.clicked.connect(lambda is_checked: edit(is_checked))
    return box, lambda value: box.setChecked(bool(value))
