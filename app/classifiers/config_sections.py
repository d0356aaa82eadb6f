"""The sidebar's sections for the evaluation protocol and the compared models."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from PySide6.QtWidgets import QPushButton, QWidget

from descentlab.app.classifiers.setting_controls import SettingControls
from descentlab.app.classifiers.store import ComparisonStore, TableRole
from descentlab.app.messages.evaluation import format_name, get_model_name, get_model_summary
from descentlab.app.messages.i18n import _, pgettext
from descentlab.app.messages.models import format_model_value
from descentlab.app.messages.setting_changes import format_change
from descentlab.app.widgets.collapsible_section import CollapsibleSection
from descentlab.app.widgets.controls import ComboBox, NumberField, create_check_box, init_widget
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import BASELINE, ESTIMATORS, list_default_models
from descentlab.data.experiments import comparison_edits as edits
from descentlab.data.experiments.comparison_state import ComparisonState, get_default_split
from descentlab.data.roles.apgar import CLINICAL_CUTOFF, LAB_CUTOFF
from descentlab.data.selection import (
    Selection,
    ThresholdRule,
    list_group_columns,
    list_time_columns,
)
from descentlab.data.table import Table

_AUTOMATIC = object()  # Split by time or row order only if the rows are serially dependent.


def create_button(key: str, text: str, tip: str) -> QPushButton:
    return init_widget(QPushButton(text), key, text, tip)


def _format_protocol_changes(state: ComparisonState) -> list[str]:
    """Return a text for each setting that differs from the table's default, and for the split."""
    values, selection = state.config.collect_values(), state.selection
    defaults = EvaluationConfig(get_default_split(state.table)).collect_values()
    specs = EvaluationConfig.collect_specs("protocol") | EvaluationConfig.collect_specs("decision")
    texts = [
        format_change(spec, values[key], defaults[key])
        for key, spec in specs.items()
        if spec.applies_to(values)
    ]
    columns = {_("Group by"): selection.group_column, _("Split by time"): selection.time_column}
    texts += [f"{label}: {format_name(name)}" for label, name in columns.items() if name]
    if state.test_table is not None:
        texts.append(f"{_('Test on')}: {format_name(state.test_table.name)}")
    if selection.is_time_disabled:
        texts.append(_("{setting}: off").format(setting=_("Split by time")))
    return texts


class ConfigSection(CollapsibleSection):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(
            "compare_protocol_fold", _("Protocol"), _("How the rows are split and prepared.")
        )
        self.model = model
        self._shown_selection: tuple[Table, Selection] | None = None
        self._allowed_controls: Collection[str] | None = None
        self._add_apgar_controls()
        self._add_split_controls()
        self.settings = SettingControls(model, "protocol")
        self.notebook_button = create_button(
            "compare_notebook",
            _("Exactly as the notebook"),
            _("Use the Apgar lab's target, split and grid, with no standardizing."),
        )
        self.reset_button = create_button(
            "compare_defaults", _("Reset"), _("Go back to the default protocol for this table.")
        )
        for widget in self.settings.widgets.values():
            if isinstance(widget, NumberField):
                self.form.addRow(widget.accessibleName(), widget)
            else:
                self.form.addRow(widget)
        self.form.addRow(self.notebook_button)
        self.form.addRow(self.reset_button)
        self.notebook_button.clicked.connect(self._apply_lab_config)
        self.reset_button.clicked.connect(self._reset_config)

    def _add_apgar_controls(self) -> None:
        self.apgar_score = init_widget(
            ComboBox(), "compare_score", _("Apgar at"), _("Which Apgar score is predicted.")
        )
        cutoffs = [
            (ThresholdRule(">", LAB_CUTOFF), _("> 7 (the lab's)")),
            (ThresholdRule(">", CLINICAL_CUTOFF), _("> 6 (clinical)")),
        ]
        self.cutoff = init_widget(
            ComboBox(cutoffs),
            "compare_cut_off",
            _("Normal is"),
            _("Which scores count as normal."),
        )
        for choice in (self.apgar_score, self.cutoff):
            self.form.addRow(choice.accessibleName(), choice)
        self.apgar_score.value_selected.connect(self._set_score)
        self.cutoff.value_selected.connect(self._set_cutoff)

    def _add_split_controls(self) -> None:
        self.test_table = init_widget(
            ComboBox(),
            "compare_test_table",
            _("Test on"),
            _("Rows held out from this table, or a second table, matched by column name."),
        )
        self.test_table.value_selected.connect(self._select_test_table)
        self.group = init_widget(
            ComboBox(),
            "compare_group_column",
            _("Group by"),
            _("Rows with the same value, such as one patient's, stay on one side of the split."),
        )
        self.time = init_widget(
            ComboBox(),
            "compare_time_column",
            _("Split by time"),
            _("Train on the earlier rows of this column, and test on the later ones."),
        )
        for choice in (self.test_table, self.group, self.time):
            self.form.addRow(choice.accessibleName(), choice)
        self.group.value_selected.connect(self._set_group)
        self.time.value_selected.connect(self._set_time)
        self.toggle_button.toggled.connect(self._update_split_columns)
        self.model.results_changed.connect(self._update_split_columns)

    def _update_split_columns(self) -> None:
        state = self.model.state
        # Listing the candidates scans every column, so it waits until the section is expanded.
        selection = state.table, state.selection
        if self.toggle_button.isChecked() and self._shown_selection != selection:
            self._shown_selection = selection
            self._show_split_columns(*selection)
        self._update_visibility(state)

    def _show_split_columns(self, table: Table, selection: Selection) -> None:
        def list_options(names: Iterable[str]) -> list[tuple[str | None, str]]:
            return [
                (None, pgettext("column", "None")),
                *((name, format_name(name)) for name in names),
            ]

        self.group.set_options(list_options(list_group_columns(table, selection)))
        self.group.set_value(selection.group_column)
        label = _("Automatic")
        is_automatic = not (selection.is_time_requested or selection.is_time_disabled)
        if is_automatic and selection.time_column is not None:
            label = _("Automatic ({column})").format(column=format_name(selection.time_column))
        self.time.set_options(
            [(_AUTOMATIC, label), *list_options(list_time_columns(table, selection))]
        )
        self.time.set_value(_AUTOMATIC if is_automatic else selection.time_column)

    def _show_test_table(self, table: Table | None) -> None:
        options: list[tuple[object, str]] = [(None, _("Held-out rows"))]
        if table is not None:
            options.append((table, format_name(table.name)))
        self.test_table.set_options([*options, (TableRole.TEST, _("Another table…"))])
        self.test_table.set_value(table)

    def _select_test_table(self, option: Table | TableRole | None) -> None:
        if isinstance(option, TableRole):
            self._show_test_table(self.model.state.test_table)
            self.model.second_table_requested.emit(option)
        else:
            self.model.apply_edit(edits.set_test_table, option)

    def _set_group(self, name: str | None) -> None:
        self.model.apply_edit(edits.set_group, name)

    def _set_time(self, option: object) -> None:
        if option is None or isinstance(option, str):
            self.model.apply_edit(edits.set_time, option)
        else:
            self.model.apply_edit(edits.set_automatic_time)

    def show_state(self, state: ComparisonState) -> None:
        config, scores = state.config, state.table.apgar.names if state.table.apgar else ()
        self.apgar_score.set_options(zip(scores, (_("1 minute"), _("5 minutes")), strict=False))
        self.apgar_score.set_value(state.selection.target)
        self.cutoff.set_value(state.selection.positive)
        self._update_split_columns()
        self._show_test_table(state.test_table)
        self.settings.show_config(config)
        self.set_changes(_format_protocol_changes(state))

    def restrict_controls(self, controls: Collection[str]) -> set[str]:
        """Show only the rows whose keys are in `controls`, and return their keys."""
        self._allowed_controls = controls
        return self._update_visibility(self.model.state)

    def _update_visibility(self, state: ComparisonState) -> set[str]:
        scores = state.table.apgar.names if state.table.apgar else ()
        split = self.model.comparison.split if self.model.comparison else None
        is_chronological = split is not None and split.is_chronological
        is_held_out = state.test_table is None
        uses_row_order = split is not None and split.uses_row_order
        has_time_choice = (
            self.time.count() > 2 or uses_row_order or state.selection.is_time_disabled
        )
        rows: dict[str, tuple[QWidget, bool]] = {  # Key: the widget, and whether it applies.
            "score": (self.apgar_score, bool(scores)),
            "cut_off": (self.cutoff, state.selection.target in scores),
            "group": (self.group, self.group.count() > 1),
            "time": (self.time, has_time_choice),
            **{key: (widget, True) for key, widget in self.settings.widgets.items()},
            "test_table": (self.test_table, True),
            "test_size": (self.settings.widgets["test_size"], is_held_out),
            "stratify": (self.settings.widgets["stratify"], is_held_out and not is_chronological),
            "notebook": (self.notebook_button, state.table.has_lab_shape),
            "defaults": (self.reset_button, True),
        }
        allowed = rows.keys() if self._allowed_controls is None else self._allowed_controls
        for key, (widget, applies) in rows.items():
            self.form.setRowVisible(widget, applies and key in allowed)
        return rows.keys() & allowed

    def _set_score(self, name: str) -> None:
        self.model.apply_edit(edits.set_target, name)

    def _set_cutoff(self, rule: ThresholdRule) -> None:
        self.model.apply_edit(edits.set_positive_rule, rule)

    def _apply_lab_config(self) -> None:
        self.model.apply_edit(edits.apply_lab_config)

    def _reset_config(self) -> None:
        self.model.apply_edit(edits.reset_config)


class ModelsSection(CollapsibleSection):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__("compare_models_fold", _("Models"), _("Which classifiers are compared."))
        self.model = model
        self.boxes = {
            key: create_check_box(
                f"compare_model_{key}", get_model_name(key), get_model_summary(key)
            )
            for key in ESTIMATORS
        }
        self.boxes[BASELINE].setEnabled(False)
        for box in self.boxes.values():
            self.form.addRow(box)
            box.clicked.connect(self._apply_check_boxes)

    def show_state(self, state: ComparisonState) -> None:
        for model, box in self.boxes.items():
            box.setChecked(model in state.config.all_models)
        compared, defaults = state.config.all_models, list_default_models()
        added = ", ".join(get_model_name(key) for key in compared if key not in defaults)
        omitted = ", ".join(get_model_name(key) for key in defaults if key not in compared)
        self.set_changes(
            [
                added and _("With: {models}").format(models=added),
                omitted and _("Without: {models}").format(models=omitted),
                *(
                    f"{name}: {format_model_value(value)}"
                    for name, value in state.config.model_values
                    if name.partition(".")[0] in compared
                ),
            ]
        )

    def _apply_check_boxes(self) -> None:
        checked = tuple(model for model, box in self.boxes.items() if box.isChecked())
        self.model.set_config(replace(self.model.state.config, models=checked))
