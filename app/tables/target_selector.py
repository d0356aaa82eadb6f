"""The controls for the target and its classes, with the resulting class counts."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QWidget

from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.selection import describe_omitted_columns, get_task_name
from descentlab.app.messages.templates import format_name
from descentlab.app.plotting.symbols import draw_symbols, get_class_symbol
from descentlab.app.tables.target_guess import TargetGuessNotice
from descentlab.app.widgets import theme
from descentlab.app.widgets.collapsible_section import create_form_layout
from descentlab.app.widgets.controls import (
    ComboBox,
    NumberField,
    create_label,
    init_widget,
    set_text_color,
)
from descentlab.core.dataset import Task
from descentlab.core.errors import DescentLabError
from descentlab.data.roles.apgar import is_score_column
from descentlab.data.selection import (
    MissingPolicy,
    Selection,
    ThresholdRule,
    change_target,
    list_feature_cautions,
    list_possible_tasks,
    list_target_notes,
    select_rows,
)
from descentlab.data.selection.classes import compute_median_rule, list_offered_classes
from descentlab.data.selection.config import OPERATORS
from descentlab.data.selection.diagnostics import GuessedTarget
from descentlab.data.table import ColumnKind, Table

_BY_RULE = None  # The value of the `positive` option that selects a threshold rule.
_MAX_CUTOFF = 1e308


class _ClassMarker(QWidget):
    def __init__(self, class_index: int) -> None:
        super().__init__()
        self._symbol, height = get_class_symbol(class_index), self.fontMetrics().height()
        self.setFixedSize(height, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_symbols(painter, self._symbol, np.array([self.width(), self.height()]) / 2)


class TargetSelector(QWidget):
    changed = Signal(object)

    def __init__(
        self,
        prefix: str = "",
        embeds_guess_notice: bool = True,
        tasks: tuple[Task, ...] = (Task.BINARY,),
    ) -> None:
        """Offer those of `tasks` that the target allows.

        If not `embeds_guess_notice`, the caller places and hides `guess_notice`.
        """
        super().__init__()
        self._tasks = tasks
        self._embeds_guess_notice = embeds_guess_notice
        self.guess_notice = TargetGuessNotice(prefix)
        self.guess_notice.target_selected.connect(self._choose_target)
        self.destroyed.connect(self.guess_notice.deleteLater)  # The caller may not place it.
        self._state: tuple[Table, Selection] | None = None
        tooltip = _("The column that the model predicts.")
        self.target = init_widget(ComboBox(), f"{prefix}target", _("Target"), tooltip)
        tooltip = _("Tell two classes apart, tell all the classes apart, or predict a number.")
        self.task = init_widget(ComboBox(), f"{prefix}task", _("Task"), tooltip)
        self.positive = init_widget(
            ComboBox(), f"{prefix}positive", _("Positive"), _("The class that counts as positive.")
        )
        self.operator = init_widget(
            ComboBox([(sign, sign) for sign in OPERATORS], min_chars=1),
            f"{prefix}rule_operator",
            _("Comparison"),
            _("How the target is compared with the cut-off."),
        )
        self.cutoff = init_widget(
            NumberField(-_MAX_CUTOFF, _MAX_CUTOFF),
            f"{prefix}rule_value",
            _("Cut-off"),
            _("Rows whose target meets this rule are positive."),
        )
        tooltip = _("Tell the positive class from all the rest, or from one other class.")
        self.negative = init_widget(ComboBox(), f"{prefix}negative", _("Against"), tooltip)
        policies = [
            (MissingPolicy.DROP, _("Drop the row")),
            (MissingPolicy.DROP_ANY, _("Drop, any column")),
            (MissingPolicy.IMPUTE, _("Fill in")),
        ]
        self.missing = init_widget(
            ComboBox(policies),
            f"{prefix}missing",
            _("Missing values"),
            _(
                "Drop rows with a blank feature, drop rows with a blank in any column, or fill "
                "blanks in with the training rows' median or commonest category."
            ),
        )
        self.class_labels: list[QLabel] = []  # By class index.
        self.class_counts: list[QLabel] = []
        self.note = create_label(wrap=True)
        self._create_layout()
        self.target.value_selected.connect(self._choose_target)
        self.task.value_selected.connect(self._choose_task)
        self.positive.value_selected.connect(self._choose_positive)
        self.operator.value_selected.connect(self._choose_rule)
        self.cutoff.edited.connect(self._choose_rule)
        self.negative.value_selected.connect(self._choose_negative)
        self.missing.value_selected.connect(self._choose_missing)

    def _create_layout(self) -> None:
        self._rule_layout = QHBoxLayout()
        self._rule_layout.setSpacing(4)
        self._rule_layout.addWidget(self.operator)
        self._rule_layout.addWidget(self.cutoff, 1)
        self._counts_layout = QGridLayout()
        self._counts_layout.setVerticalSpacing(1)
        self._counts_layout.setHorizontalSpacing(5)
        self._counts_layout.setColumnStretch(1, 1)
        self.note.setMinimumWidth(1)
        self.form = create_form_layout(self)
        self.form.addRow(_("Target"), self.target)
        if self._embeds_guess_notice:
            self.form.addRow(self.guess_notice)
        self.form.addRow(_("Task"), self.task)
        self.form.addRow(_("Positive"), self.positive)
        self.form.addRow(_("Rule"), self._rule_layout)
        self.form.addRow(_("Against"), self.negative)
        self.form.addRow(_("Blanks"), self.missing)
        self.form.addRow(self._counts_layout)
        self.form.addRow(self.note)

    def show_selection(self, table: Table, selection: Selection) -> None:
        self._state = table, selection
        target, positive = table.get_column(selection.target), selection.positive
        self.target.set_options(
            (column.name, format_name(column.name))
            for column in table.columns
            if column.can_be_feature or column is target
        )
        self.target.set_value(target.name)
        self.guess_notice.show_selection(table, selection)
        if self._embeds_guess_notice:
            self.form.setRowVisible(self.guess_notice, selection.is_target_guessed)

        possible = list_possible_tasks(target, selection.missing_labels)
        tasks = [task for task in self._tasks if task in possible or task is selection.task]
        self.task.set_options((task, get_task_name(task)) for task in tasks)
        self.task.set_value(selection.task)

        selected_labels = [name for name in (positive, selection.negative) if isinstance(name, str)]
        labels = dict.fromkeys([*list_offered_classes(target), *selected_labels])
        classes: list[tuple[str | None, str]] = [(label, format_name(label)) for label in labels]
        rule_options = [(_BY_RULE, _("By a rule"))] if target.kind is ColumnKind.NUMBER else []
        self.positive.set_options([*rule_options, *classes])
        self.positive.set_value(_BY_RULE if isinstance(positive, ThresholdRule) else positive)
        if isinstance(positive, ThresholdRule):
            self.operator.set_value(positive.operator)
            self.cutoff.set_value(positive.value)
        others = [option for option in classes if option[0] != positive]
        self.negative.set_options([(None, _("All the rest")), *others])
        self.negative.set_value(selection.negative)
        self.missing.set_value(selection.missing_policy)

        has_several_others = len(others) > 1 and not isinstance(positive, ThresholdRule)
        is_binary, has_negative = selection.task is Task.BINARY, selection.negative is not None
        # The Apgar lab compares two classes, and its first view offers no other classification.
        is_lab = table.has_lab_shape and is_binary and is_score_column(target)
        self.form.setRowVisible(
            self.task, len(tasks) > 1 and (not is_lab or Task.REGRESSION in tasks)
        )
        self.form.setRowVisible(self.positive, is_binary)
        self.form.setRowVisible(
            self._rule_layout, is_binary and isinstance(positive, ThresholdRule)
        )
        self.form.setRowVisible(self.negative, is_binary and (has_several_others or has_negative))
        self.form.setRowVisible(self.missing, any(column.missing_count for column in table.columns))
        self._show_counts(table, selection)

    def _create_count_rows(self, class_count: int) -> None:
        while (item := self._counts_layout.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        self.class_labels = [create_label(wrap=True) for _index in range(class_count)]
        self.class_counts = [create_label() for _index in range(class_count)]
        for index, label in enumerate(self.class_labels):
            row = 1 - index if class_count == 2 else index  # The positive class is listed first.
            label.setMinimumWidth(1)  # A long name must not widen the bar.
            self._counts_layout.addWidget(_ClassMarker(index), row, 0)
            self._counts_layout.addWidget(label, row, 1)
            self._counts_layout.addWidget(self.class_counts[index], row, 2)

    def _show_counts(self, table: Table, selection: Selection) -> None:
        try:
            rows = select_rows(table, selection)
        except DescentLabError as error:  # As in an experiment file that was edited by hand.
            for label in (*self.class_labels, *self.class_counts):
                label.clear()
            self._show_note(format_message(error), theme.get_theme().error)
            return
        if len(rows.class_names) != len(self.class_labels):
            self._create_count_rows(len(rows.class_names))
        colors = theme.get_theme()
        for index, row_count in enumerate(rows.class_counts):
            self.class_labels[index].setText(format_name(rows.class_names[index]))
            self.class_counts[index].setText(format_count(row_count))
            set_text_color(self.class_counts[index], colors.text if row_count else colors.error)
        cautions = list_feature_cautions(table, selection)
        diagnostics = (*list_target_notes(table, selection), *rows.diagnostics, *cautions)
        sentences = [
            format_message(item) for item in diagnostics if not isinstance(item, GuessedTarget)
        ]
        if table.omitted_columns:
            sentences.append(describe_omitted_columns(table.omitted_columns))
        self._show_note(" ".join(sentences), colors.warning if cautions else colors.muted)

    def _show_note(self, text: str, color: str) -> None:
        self.note.setText(text)
        set_text_color(self.note, color)
        self.form.setRowVisible(self.note, bool(text))

    def _get_state(self) -> tuple[Table, Selection]:
        assert self._state is not None
        return self._state

    def _apply_selection(self, selection: Selection) -> None:
        table, previous = self._get_state()
        self.show_selection(table, selection)
        if selection != previous:
            self.changed.emit(selection)

    def _choose_target(self, name: str) -> None:
        table, selection = self._get_state()
        if name == selection.target:
            self._apply_selection(replace(selection, is_target_guessed=False))
            return
        try:
            updated = change_target(table, selection, name, self._tasks)
        except DescentLabError as error:
            self.target.set_value(selection.target)
            self._show_note(format_message(error), theme.get_theme().error)
        else:
            self._apply_selection(updated)

    def _choose_task(self, task: str) -> None:
        self._apply_selection(replace(self._get_state()[1], task=Task(task)))

    def _choose_positive(self, label: str | None) -> None:
        table, selection = self._get_state()
        if label is not _BY_RULE:
            negative = selection.negative
            if negative == label:  # Picking the other class of a pair swaps the two.
                negative = selection.positive if isinstance(selection.positive, str) else None
            self._apply_selection(replace(selection, positive=label, negative=negative))
        elif not isinstance(selection.positive, ThresholdRule):
            rule = compute_median_rule(table.get_column(selection.target), selection.missing_labels)
            self._apply_selection(replace(selection, positive=rule, negative=None))

    def _choose_rule(self) -> None:
        if self._state is not None and isinstance(self._state[1].positive, ThresholdRule):
            rule = ThresholdRule(self.operator.value(), self.cutoff.value())
            self._apply_selection(replace(self._state[1], positive=rule))

    def _choose_negative(self, label: str | None) -> None:
        self._apply_selection(replace(self._get_state()[1], negative=label))

    def _choose_missing(self, policy: MissingPolicy) -> None:
        if self._state is not None:
            self._apply_selection(replace(self._state[1], missing_policy=policy))
