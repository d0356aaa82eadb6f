"""The current step's arithmetic, as equations or as tables, sufficient to recompute it by hand."""

from typing import ClassVar

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic.equation_view import EquationView
from descentlab.app.descent.arithmetic.rule_equations import MAX_RATE_DIGITS
from descentlab.app.descent.arithmetic.step_tables import SEPARATOR, StepTables
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.session import DescentSession
from descentlab.app.descent.points.inset import InsetPlot, get_inset_setting, list_inset_kinds
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import ComboBox, create_tool_button, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.descent.penalties import PENALTIES
from descentlab.data.experiments.descent_state import ViewConfig

_MIN_TABLE_WIDTH_WITH_INSET, _MIN_EQUATION_WIDTH_WITH_INSET = 450, 700


class ArithmeticPanel(Panel):
    equation_view_type: ClassVar[type[EquationView]] = EquationView

    def __init__(self, controller: DescentController) -> None:
        super().__init__("arithmetic_panel", _("This step's arithmetic"))
        self._controller, self._setup_detector = controller, ChangeDetector()
        self.heading, self.loss_label = SingleLineLabel(), SingleLineLabel(bold=True, line_count=2)
        self.equations = create_equation_view(controller, self.equation_view_type)
        self.tables = StepTables(controller)
        tooltip = _("Hover to read a value.")
        self.inset = init_widget(InsetPlot(controller), "inset_plot", _("Small plot"), tooltip)
        self.set_body(self._create_body(), self.loss_label)
        self._add_tools()
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    def _create_body(self) -> QWidget:
        body, column = QWidget(), QVBoxLayout()
        column.addWidget(self.heading)
        column.addWidget(self.equations, 1)
        column.addWidget(self.tables, 1)
        layout = QHBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(column, 5)
        layout.addWidget(self.inset, 2)
        self.inset.setMinimumWidth(round(150 * theme.get_theme().scale))
        return body

    def _add_tools(self) -> None:
        tooltip = _("List every row and every weight of this step.")
        self._table_button = create_tool_button("step_table", _("Table"), tooltip, checkable=True)
        self._table_button.clicked.connect(self._select_table)
        self.add_tool(self._table_button)

        self._digits_combo = create_digits_combo(self._controller.session)
        self.add_tool(self._digits_combo)

        self._inset_combo = ComboBox((), 12)
        tooltip = _("What to plot beside the numbers.")
        init_widget(self._inset_combo, "inset", _("Small plot"), tooltip)
        self._inset_combo.value_selected.connect(self._select_inset)
        self.add_tool(self._inset_combo, control="inset")

    def format_heading(self, snapshot: PlaybackSnapshot) -> str:
        return _format_heading(snapshot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_inset()

    def _update_inset(self) -> None:
        """Hide an automatically selected inset if the panel is narrow."""
        view = self._controller.snapshot.state.view
        min_width = (
            _MIN_TABLE_WIDTH_WITH_INSET if view.shows_step_table else _MIN_EQUATION_WIDTH_WITH_INSET
        )
        is_chosen = get_inset_setting(self._controller.snapshot) != "automatic"
        has_room = self.width() >= min_width * theme.get_theme().scale or is_chosen
        self.inset.show_snapshot()
        self.inset.setVisible(has_room and self.inset.kind != "none")
        self._inset_combo.setVisible(has_room or view.shows_step_table)

    def _select_table(self, is_checked: bool) -> None:
        self._controller.session.update_view({"step_table": is_checked})

    def _select_inset(self, kind: str) -> None:
        self._controller.session.update_view({"inset": kind})

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        if self._setup_detector.detect_change(snapshot.setup_key):
            self._show_setup(snapshot)
        else:
            self.inset.redraw()
        self.heading.setText(self.format_heading(snapshot))
        self.loss_label.setText(_format_loss(snapshot))

    def _show_setup(self, snapshot: PlaybackSnapshot) -> None:
        view = snapshot.state.view
        self._table_button.setChecked(view.shows_step_table)
        self._digits_combo.set_value(view.digit_count)
        titles = ViewConfig.get_specs()["inset"].choice_titles
        self._inset_combo.set_options(
            (kind, _(titles[kind])) for kind in list_inset_kinds(snapshot)
        )
        self._inset_combo.set_value(get_inset_setting(snapshot))
        self.equations.setVisible(not view.shows_step_table)
        self.tables.setVisible(view.shows_step_table)
        self._update_inset()


def create_equation_view(
    controller: DescentController, view_type: type[EquationView] = EquationView
) -> EquationView:
    tooltip = _("Hover a number to find it in the plots. ↑ and ↓ choose the weight; Ctrl+C copies.")
    return init_widget(view_type(controller), "step_equations", _("Update rule"), tooltip)


def create_digits_combo(session: DescentSession) -> ComboBox:
    fewest, most = map(int, ViewConfig.get_specs()["digits"].bounds or ())
    counts = range(fewest, most + 1)
    combo = ComboBox([(count, _("{count} digits").format(count=count)) for count in counts], 6)
    combo.value_selected.connect(lambda count: session.update_view({"digits": count}))
    return init_widget(combo, "digits", _("Digits"), _("How many significant digits to show."))


def _format_heading(snapshot: PlaybackSnapshot) -> str:
    trace = snapshot.current.trace
    row_count = len(trace.terms.outputs)
    if snapshot.current.step:
        heading = ngettext(
            "Step t = {step} used m = {rows} row, with η = {rate}.",
            "Step t = {step} used m = {rows} rows, with η = {rate}.",
            row_count,
        )
    else:
        heading = ngettext(
            "Next, step t = {step} uses m = {rows} row, with η = {rate}.",
            "Next, step t = {step} uses m = {rows} rows, with η = {rate}.",
            row_count,
        )
    rate = format_number(trace.learning_rate, min(snapshot.state.view.digit_count, MAX_RATE_DIGITS))
    return heading.format(step=format_count(trace.step), rows=format_count(row_count), rate=rate)


def _format_loss(snapshot: PlaybackSnapshot) -> str:
    trace, config = snapshot.current.trace, snapshot.run.config
    total = "Σ E" + (" / n" if config.is_mean else "")
    if penalty := PENALTIES[config.penalty].formula:
        total += f" + {penalty}"
    digits = snapshot.state.view.digit_count
    before, after = (format_number(loss, digits) for loss in (trace.loss_before, trace.loss_after))
    template = _("Loss {formula}: {before} → {after}")
    parts = [template.format(formula=total, before=before, after=after)]
    if snapshot.risk.loss.link is not None:
        likelihood = snapshot.current.compute_log_likelihood()
        parts.append(_("Log-likelihood: {value}").format(value=format_number(likelihood, digits)))
    return SEPARATOR.join(parts)
