"""A network's arithmetic: the update rule, a selected weight's chain rule, or a stage by hand."""

from collections.abc import Hashable

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic.arithmetic_panel import ArithmeticPanel
from descentlab.app.descent.arithmetic.equation_view import EquationView
from descentlab.app.descent.arithmetic.rule_equations import StepEquations
from descentlab.app.descent.arithmetic.step_equations import SampleBuilder
from descentlab.app.descent.arithmetic.step_size_equations import Equation
from descentlab.app.descent.network.pass_equations import PassEquations
from descentlab.app.descent.network.row_trace import (
    RowTrace,
    get_network_risk,
    get_selected_weight,
)
from descentlab.app.descent.network.unit_names import format_unit_symbol
from descentlab.app.descent.points.prediction_text import describe_row
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.widgets.expression import Node, create_infix, substitute_symbols
from descentlab.app.widgets.expression_parser import parse_formula


def _follows_row(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.traced_row_index is not None


class _NetworkBuilder(SampleBuilder):
    def __init__(
        self,
        snapshot: PlaybackSnapshot,
        weight_index: int,
        row_index: int | None,
        is_template: bool,
    ) -> None:
        self._traced_row = RowTrace(snapshot)
        if row_index is None or _follows_row(snapshot):
            row_index = self._traced_row.row_index
        super().__init__(snapshot, weight_index, row_index, is_template)
        self._batch_row = self._traced_row  # The row whose term of the gradient's sum is shown.
        if self._row_index != self._traced_row.row_index:
            self._batch_row = RowTrace(snapshot, self._row_index)
        self._network = get_network_risk(snapshot).model
        self._chain = self._batch_row.get_chain_rule(weight_index)
        self._pass = PassEquations(self._batch_row, self._problem, self._create_number)
        self._shows_rule = not _follows_row(snapshot)

    def list_stage_equations(self) -> list[Equation]:
        return PassEquations(self._traced_row, self._problem, self._create_number).list_stage()

    def list_weight_equations(self) -> list[Equation]:
        """Return the traced row's chain rule, and from there on to the new weight."""
        equations = PassEquations(self._traced_row, self._problem, self._create_number)
        chain_rule = equations.list_chain_rule(self._index, self._digits)
        return [
            *chain_rule,
            *self._list_gradient_equations(),
            *reversed(self._list_optimizer_equations()),
            self._create_update_equation(),
        ]

    def _create_update_equation(self) -> Equation:
        formula, index, trace = parse_formula("w − η·d"), self._index, self._trace
        symbols = {
            "w": self._create_symbol("w", "before"),
            "d": self._create_symbol(self._direction_name),
        }
        numbers = {
            "w": self._create_number(trace.before.parameters[index], "before"),
            "η": self._create_rate(),
            "d": self._create_number(self._direction[index]),
        }
        sides = (substitute_symbols(formula, each) for each in (symbols, numbers))
        result = self._create_number(trace.after.parameters[index], "after")
        return Equation(self._create_symbol("w", "after"), "←", (*sides, result))

    def _get_row_product(self) -> tuple[Node, float, float]:
        layer, unit, source = self._network.get_position(self._index)
        delta = Node("symbol", format_unit_symbol(self._network, layer, unit, "δ"))
        formula = create_infix(delta, "·", self._pass.create_input_symbol(layer, source))
        return formula, self._chain.delta, self._chain.input

    def _sum_other_rows(self) -> float:
        """From the kernel's total, since tracing a whole batch would take too much memory."""
        terms, index = self._trace.terms, self._index
        total = terms.gradient[index] - terms.penalty_gradient[index]
        count = len(terms.outputs) if self._config.is_mean else 1
        return float(count * total - self._chain.gradient)

    def _list_row_equations(self) -> list[Equation]:
        layer, unit, _source = self._network.get_position(self._index)
        return [self._pass.create_delta_equation(layer, unit)] if self._shows_rule else []


@np.errstate(all="ignore")
def create_network_equations(
    snapshot: PlaybackSnapshot,
    weight_indices: range,
    weight_index: int,
    row_index: int | None,
    is_template: bool,
) -> StepEquations:
    """See `create_step_equations`. A selected weight replaces `weight_index`."""
    selected = get_selected_weight(snapshot)
    index = weight_index if selected is None else selected
    builder = _NetworkBuilder(snapshot, index, row_index, is_template)
    if selected is not None:
        return StepEquations((), (), builder.list_weight_equations())
    if snapshot.state.view.is_by_hand:
        return StepEquations((), (), builder.list_stage_equations())
    return builder.create_equations(weight_indices)


class NetworkEquationView(EquationView):
    def create_equations(self, weight_indices: range, is_template: bool) -> StepEquations:
        snapshot, row_index = self._controller.snapshot, self._controller.highlight.target.row_index
        if (selected := get_selected_weight(snapshot)) is not None:
            self.weight_index = selected  # The arrow keys go on from it.
        return create_network_equations(
            snapshot, weight_indices, self.weight_index, row_index, is_template
        )

    def get_content_key(self) -> Hashable:
        view = self._controller.snapshot.state.view
        return view.selected_weight, view.is_by_hand, view.stage

    def select_weight(self, index: int) -> None:
        if get_selected_weight(self._controller.snapshot) is not None:
            self._controller.session.update_view({"selected_weight": index})
        super().select_weight(index)


class NetworkArithmeticPanel(ArithmeticPanel):
    equation_view_type = NetworkEquationView

    def format_heading(self, snapshot: PlaybackSnapshot) -> str:
        if not _follows_row(snapshot) or snapshot.state.view.shows_step_table:
            return super().format_heading(snapshot)
        trace = RowTrace(snapshot)
        template = _("{row}, at the weights before step t = {step}.")
        if not trace.is_in_batch:
            template = _("{row}, before step t = {step}, which does not use it.")
        row = describe_row(snapshot.data_problem.dataset, trace.row_index)
        return template.format(row=row, step=format_count(snapshot.current.trace.step))
