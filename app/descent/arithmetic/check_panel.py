"""The check of the user's own run: its verdict, its cause, and the first step that differs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.check import (
    ArithmeticTable,
    create_arithmetic_table,
    describe_verdict,
    list_causes,
    list_check_notes,
)
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.widgets.controls import (
    create_label,
    create_tool_button,
    get_small_font,
    init_widget,
    set_text_color,
)
from descentlab.app.widgets.numeric_table import Cell, NumericTableView, RoundingNoise
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.check.result import RunCheck

_MAX_VISIBLE_ROWS = 9
_NOISE = 1e-13


class CheckPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("check_panel", _("Check of your run"))
        self._controller, self._is_outcome_visible = controller, True
        self._comparison: RunComparison | None = None
        self._check: RunCheck | None = None
        self.verdict, self.causes = create_label(wrap=True), create_label(wrap=True)
        self._caption = create_label(color=get_theme().muted)
        self.notes = create_label(color=get_theme().muted, wrap=True)
        font = self.verdict.font()
        font.setBold(True)
        self.verdict.setFont(font)
        for label in (self._caption, self.notes):
            label.setFont(get_small_font(label.font()))
        tooltip = _("Hover for every digit; Ctrl+C copies.")
        self.table = init_widget(NumericTableView(), "check_table", self.title, tooltip)
        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(6, 2, 4, 2)
        column.setSpacing(3)
        for widget in (self.verdict, self.causes, self._caption, self.table, self.notes):
            widget.setMinimumWidth(1)
            column.addWidget(widget)
        column.addStretch()
        self.set_body(body := VerticalScrollArea(content))
        body.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        tooltip = _("Show the first step that differs in every panel.")
        self._seek_button = create_tool_button("seek_mismatch", _("Go to the step"), tooltip)
        self._seek_button.clicked.connect(self._seek_mismatch)
        self.add_tool(self._seek_button)
        tooltip = _("Take your run out of the race, and close this panel.")
        button = create_tool_button("remove_check", _("Remove"), tooltip)
        button.clicked.connect(self._remove_run)
        self.add_tool(button, control="checked_run")
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    def set_outcome_visible(self, is_visible: bool) -> None:
        self._is_outcome_visible, self._comparison = is_visible, None
        self._show_snapshot()

    def _seek_mismatch(self) -> None:
        if self._check and self._check.mismatch:
            self._controller.player.seek(self._check.mismatch.step)

    def _remove_run(self) -> None:
        self._controller.session.apply_settings({"checked_run": ""})

    def _show_snapshot(self) -> None:
        comparison, colors = self._controller.snapshot.comparison, get_theme()
        if comparison is self._comparison:
            return
        self._comparison, outcome = comparison, comparison.check
        if outcome is None:  # The rest stays until the new result, so that a drag does not flicker.
            self._set_verdict(_("Checking…"), colors.muted)
            return
        self._check = check = outcome if isinstance(outcome, RunCheck) else None
        table = create_arithmetic_table(check, comparison.current.problem) if check else None
        if check is None:
            self._set_verdict(format_message(outcome), colors.error)
        elif self._is_outcome_visible:
            by_verdict = {"match": colors.success, "consistent": colors.text}
            self._set_verdict(describe_verdict(check), by_verdict.get(check.verdict, colors.error))
        else:
            self._set_verdict("", colors.text)
        for label, list_texts in ((self.causes, list_causes), (self.notes, list_check_notes)):
            label.setText(
                "\n".join(list_texts(check)) if check and self._is_outcome_visible else ""
            )
            label.setVisible(bool(label.text()))
        for widget in (self._caption, self.table, self._seek_button):
            widget.setVisible(table is not None)
        if check and check.mismatch and table:
            text = _("Go to step {step}").format(step=format_count(check.mismatch.step))
            self._seek_button.setText(text)
            self._show_table(table, check.reading.loss_scale is not None, comparison)

    def _set_verdict(self, text: str, color: str) -> None:
        self.verdict.setText(text)
        set_text_color(self.verdict, color)

    def _show_table(self, table: ArithmeticTable, is_loss: bool, comparison: RunComparison) -> None:
        objective, row_count = comparison.current.run.objective, len(table.differs)

        def get_row(index: int) -> list[Cell]:
            values = (float(column[index]) for _name, column in table.columns)
            cells = (RoundingNoise(value) if 0 < abs(value) < _NOISE else value for value in values)
            name = _("loss") if is_loss else format_weight_symbol(objective, index)
            return [name, *cells, "≠" * table.differs[index]]

        columns = [
            ("", 0.6),
            *((name, max(1, len(name) / 9)) for name, _column in table.columns),
            ("", 0.25),
        ]
        self._caption.setText(table.caption)
        self.table.set_rows(columns, row_count, get_row)
        self.table.setFixedHeight(
            (1 + min(row_count, _MAX_VISIBLE_ROWS)) * self.table.line_height + 2
        )
        self.table.set_marks(next((i for i in range(row_count) if table.differs[i]), None))
