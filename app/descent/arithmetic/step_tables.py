"""The current step in full: a table of its rows, and a table of its weights."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic.declared_formulas import get_displayed_target
from descentlab.app.descent.arithmetic.rule_equations import is_rounding_noise
from descentlab.app.descent.arithmetic.step_equations import find_batch_position
from descentlab.app.descent.arithmetic.step_size_equations import SETTING_DIGITS
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget, UpdateTerm
from descentlab.app.export.image_layout import EXPANDS_ONLY_ALONE
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.weight_names import (
    format_weight_factor,
    format_weight_symbol,
    locate_class_weight,
)
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import (
    create_label,
    get_small_font,
    init_widget,
)
from descentlab.app.widgets.numeric_table import Cell, NumericTableView, RoundingNoise
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.penalties import PENALTIES
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.descent.preprocessing.units import convert_to_original_units
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.descent.training.run import Run

SEPARATOR = "     "


class StepTables(VerticalScrollArea):
    def __init__(self, controller: DescentController) -> None:
        content = QWidget()
        super().__init__(content)
        self._controller = controller
        self._formula_key: tuple[Run, int] | None = None
        self._terms: list[str] = []
        self._class_index = 0  # Of the weight that was highlighted last.
        self._column_terms: dict[int, UpdateTerm] = {}
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.row_formulas, self.weight_formulas = (create_label(wrap=True) for _each in range(2))
        for label in (self.row_formulas, self.weight_formulas):
            label.setFont(get_small_font(label.font()))
            label.setContentsMargins(6, 0, 0, 1)
            label.setMinimumWidth(1)
        self.rows_table, self.weights_table = NumericTableView(), NumericTableView()
        tooltip = _("Hover for every digit; Ctrl+C copies.")
        init_widget(self.rows_table, "step_rows", _("Rows of this step"), tooltip)
        self.rows_table.setProperty(EXPANDS_ONLY_ALONE, True)
        init_widget(self.weights_table, "step_weights", _("Weights of this step"), tooltip)
        self.weights_table.setMinimumHeight(4 * self.weights_table.line_height)
        self._table_layout = tables = QVBoxLayout(content)
        tables.setContentsMargins(0, 0, 0, 0)
        tables.setSpacing(1)
        tables.addWidget(self.row_formulas)
        tables.addWidget(self.rows_table, 1)
        tables.addSpacing(3)
        tables.addWidget(self.weight_formulas)
        tables.addWidget(self.weights_table)
        self.rows_table.hovered.connect(self._highlight_row)
        self.weights_table.hovered.connect(self._highlight_weight)
        controller.snapshot_changed.connect(self._show_snapshot)
        controller.highlight.changed.connect(self._show_highlight)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_snapshot()

    def _highlight_row(self, position: int | None, _column_index: int | None) -> None:
        snapshot, row_index = self._controller.snapshot, None
        if position is not None:
            batch = snapshot.current.trace.sample_indices
            row_index = int(
                snapshot.data_problem.train_indices[position if batch is None else batch[position]]
            )
        self._controller.highlight.set_target(HighlightTarget(row_index=row_index))

    def _highlight_weight(self, index: int | None, column_index: int | None) -> None:
        term = None if column_index is None else self._column_terms.get(column_index)
        self._controller.highlight.set_target(HighlightTarget(weight_index=index, term=term))

    def _show_highlight(self) -> None:
        if self.isVisible():
            target, snapshot = self._controller.highlight.target, self._controller.snapshot
            position = locate_class_weight(snapshot.risk, target.weight_index or 0)
            if position and target.weight_index is not None and position[0] != self._class_index:
                self._class_index = position[0]
                self._show_rows(snapshot)
            self.rows_table.set_marks(find_batch_position(snapshot, target.row_index))
            columns = (index for index, term in self._column_terms.items() if term == target.term)
            self.weights_table.set_marks(target.weight_index, next(columns, None))

    def _show_snapshot(self) -> None:
        if not self.isVisible():
            return
        snapshot = self._controller.snapshot
        digits = snapshot.state.view.digit_count
        if (snapshot.run, digits) != self._formula_key:
            self._formula_key, self._terms = (
                (snapshot.run, digits),
                snapshot.data_problem.expansion.symbols,
            )
            self.rows_table.digit_count = self.weights_table.digit_count = digits
            self.row_formulas.setText(_join_formulas(_list_row_formulas(snapshot)))
            self.weight_formulas.setText(_join_formulas(_list_weight_formulas(snapshot)))
            self._table_layout.setStretchFactor(
                self.weights_table, int(snapshot.parameter_count > 3)
            )
        self._show_rows(snapshot)
        self._show_weights(snapshot)
        self._show_highlight()

    def _show_rows(self, snapshot: PlaybackSnapshot) -> None:
        problem, trace = snapshot.data_problem, snapshot.current.trace
        is_scaled = problem.config.standardize
        columns = [(_("row"), 0.2 + 0.16 * len(str(len(problem.dataset))))]
        axes = range(min(2, problem.expansion.input_count))
        for symbol in "₁₂"[: len(axes)]:
            columns += [(f"a{symbol}", 0.75)] * is_scaled + [(f"x{symbol}", 1.1)]
        columns.append(("y", 0.55 if problem.dataset.class_names else 1.0))
        class_index = min(self._class_index, problem.output_count - 1)
        other_classes = [index for index in range(problem.output_count) if index != class_index]
        other_columns = [len(columns) + index for index in other_classes]
        columns += [(name, 1.1) for name in (*_list_output_names(snapshot, class_index), "E")]

        def get_row(position: int) -> list[Cell]:
            index = position if trace.sample_indices is None else trace.sample_indices[position]
            row_index, label = problem.train_indices[index], problem.train.targets[index]
            raw_values = problem.encoder.encode_unscaled(problem.dataset.X[[row_index]])[0]
            cells: list[Cell] = [str(row_index + 1)]
            for axis in axes:
                cells += [raw_values[axis]] * is_scaled
                cells.append(problem.inputs[row_index, axis])
            return [*cells, *_list_output_cells(snapshot, position, label, class_index)]

        # Long raw values are optional columns: a narrow table shows them only in tooltips.
        is_long = any(len(format_number(value, 6)) > 5 for value in problem.dataset.X[0, :2])
        raw_columns = (1, 3)[: len(axes)] if is_scaled and (is_long or other_columns) else ()
        optional_columns = (*raw_columns, *other_columns)
        self.rows_table.set_rows(columns, len(trace.terms.outputs), get_row, optional_columns)

    def _show_weights(self, snapshot: PlaybackSnapshot) -> None:
        trace, config, terms = snapshot.current.trace, snapshot.run.config, self._terms
        values = [(_("before"), trace.before.parameters)]
        if PENALTIES[config.penalty].formula:
            values.append((_("penalty"), trace.terms.penalty_gradient))
        values.append(("g", trace.gradient))
        optional_columns = []
        for state_index, symbol, _formula in _list_state_updates(config.optimizer):
            optional_columns.append(2 + len(values))
            values.append((_("old {memory}").format(memory=symbol), trace.before[state_index]))
            values.append((symbol, trace.after[state_index]))
        direction = _format_direction(snapshot)
        values.append((f"η·{direction if len(direction) < 9 else '(…)'}", trace.update))
        values.append((_("after"), trace.after.parameters))
        is_linear_regression = snapshot.task is Task.REGRESSION and not config.is_network
        if is_linear_regression and snapshot.problem.config.standardize:
            layout, weights = snapshot.risk.model.layout, trace.after.parameters
            converted = convert_to_original_units(snapshot.data_problem, layout, weights)
            values.append((_("table units"), converted))
        columns = [
            ("", 0.7 if config.is_network else 0.45),
            ("×", 0.6),
            *((name, 1.0) for name, _column in values),
        ]
        named_terms: dict[str, UpdateTerm] = {
            _("before"): "before",
            "g": "gradient",
            _("old {memory}").format(memory="v"): "momentum",
            _("after"): "after",
        }
        self._column_terms = {
            index: named_terms[name]
            for index, (name, _stretch) in enumerate(columns)
            if name in named_terms
        }
        self.weights_table.column_colors = {
            index: theme.get_theme().get_term_color(term)
            for index, term in self._column_terms.items()
        }

        def get_row(index: int) -> list[Cell]:
            cells = (_get_weight_cell(column, index) for _name, column in values)
            factor = format_weight_factor(snapshot.risk, index, terms)
            return [format_weight_symbol(snapshot.risk, index), factor, *cells]

        self.weights_table.set_rows(columns, snapshot.parameter_count, get_row, optional_columns)


def _list_output_names(snapshot: PlaybackSnapshot, class_index: int) -> list[str]:
    """Return the titles of the outputs, and of the probability and error of one of them."""
    if (output_count := snapshot.data_problem.output_count) == 1:
        return ["f", "σ(f)", "e"] if snapshot.risk.loss.link else ["f", "e"]
    names = [format_subscript("f", index) for index in range(output_count)]
    return [*names, *(format_subscript(letter, class_index) for letter in "pe")]


@np.errstate(all="ignore")
def _list_output_cells(
    snapshot: PlaybackSnapshot, position: int, target: float, class_index: int
) -> list[Cell]:
    """Return y, the values that `_list_output_names` names, and E, for one row of the batch."""
    loss, terms = snapshot.risk.loss, snapshot.current.trace.terms
    outputs = terms.outputs[position : position + 1]
    cells: list[Cell] = [float(get_displayed_target(loss, target)), *outputs[0]]
    if (probabilities := loss.compute_probabilities(outputs)) is not None:
        cells.append(probabilities[0, class_index if outputs.size > 1 else 1])
    row_loss = loss.compute_values(outputs, np.array([target]))[0]
    return [*cells, terms.output_gradients[position, class_index], row_loss]


def _list_state_updates(key: str) -> list[tuple[int, str, str]]:
    """Return the `OptimizerState` index, symbol and formula of each state that `key` uses."""
    states = ((1, "v", OPTIMIZERS[key].velocity), (2, "s", OPTIMIZERS[key].squares))
    return [(index, symbol, f"{symbol} ← {update}") for index, symbol, update in states if update]


def _format_direction(snapshot: PlaybackSnapshot) -> str:
    """With an output for each class, H is singular and its pseudoinverse is used."""
    direction = OPTIMIZERS[snapshot.run.config.optimizer].direction
    return direction.replace("H⁻¹", "H⁺") if snapshot.data_problem.output_count > 1 else direction


def _get_weight_cell(column: FloatArray, index: int) -> float:
    """Return `column[index]`, marked as rounding noise if it is negligible in `column`."""
    value = float(column[index])
    return RoundingNoise(value) if is_rounding_noise(column, index) else value


def _join_formulas(formulas: list[str]) -> str:
    """Join `formulas` so that lines wrap only between them."""
    parts = (text.replace(" ", "\u00a0").replace("/", "/\u2060") for text in formulas if text)
    return SEPARATOR.join(parts)


def _list_row_formulas(snapshot: PlaybackSnapshot) -> list[str]:
    problem, digits = snapshot.data_problem, snapshot.state.view.digit_count
    formulas, input_count = [], min(2, problem.expansion.input_count)
    if problem.config.standardize:
        for axis, index in enumerate("₁₂"[:input_count]):
            mean, scale = problem.encoder.mean[axis], problem.encoder.scale[axis]
            shift = f"{'+' if mean < 0 else '−'} {format_number(abs(mean), digits)}"
            formulas.append(f"x{index} = (a{index} {shift}) / {format_number(scale, digits)}")
    has_classes = problem.output_count > 1
    output = "fₖ = wₖ,₀ + wₖ,₁x₁ + wₖ,₂x₂" if has_classes else "f = w₀ + w₁x₁ + w₂x₂"
    output = " + ".join(output.split(" + ")[: 1 + input_count])
    if isinstance(model := snapshot.risk.model, Network):
        formulas += ["z = w₀ + Σ w·a⁽ˡ⁻¹⁾", f"a⁽ˡ⁾ = {model.activation.formula}"]
    else:
        formulas.append(output + " + …" * (problem.expansion.term_count > 1 + input_count))
    formulas += ["pₖ = exp(fₖ) / Σ exp(f)"] * has_classes
    if problem.config.expansion == "radial":
        widths = "; ".join(format_number(width) for width in problem.expansion.widths)
        formulas.append(f"φ = exp(−‖(x − c) / ({widths})‖² / 2)")
    loss = snapshot.risk.loss
    return [*formulas, loss.derivative_formula, loss.formula]


def _list_weight_formulas(snapshot: PlaybackSnapshot) -> list[str]:
    is_proximal = snapshot.current.trace.proximal is not None
    config, row_count = snapshot.run.config, len(snapshot.data_problem.train)
    has_classes = snapshot.data_problem.output_count > 1
    gradient = "gₖ = Σ eₖ·x" if has_classes else "g = Σ e·x"
    if config.is_network:
        gradient = "g = Σ δ·r·a" if config.dropout else "g = Σ δ·a"
    gradient += " / m" * config.is_mean
    if penalty := PENALTIES[config.penalty].derivative_formula:
        is_partial = not config.is_mean and config.get_batch_size(row_count) < row_count
        penalty = "λξ" if is_proximal else penalty
        gradient += f" + {penalty}" + (f"·m/{row_count}" if is_partial else "")
    optimizer, values = OPTIMIZERS[config.optimizer], config.optimizer_values
    return [
        gradient,
        *(formula for *_rest, formula in _list_state_updates(config.optimizer)),
        f"w ← w − η·{_format_direction(snapshot)}",
        *(
            f"{each.symbol} = {format_number(values[each.name], SETTING_DIGITS)}"
            for each in optimizer.parameters
        ),
        SCHEDULES[config.schedule].formula,
        _("ξ = the sign of the new w; if ξ = 0, w ← 0") if is_proximal else "",
        f"λ = {format_number(config.penalty_strength, SETTING_DIGITS)}" if penalty else "",
    ]
