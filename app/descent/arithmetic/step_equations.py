"""One step as equations: the update rule, then how the samples make one weight's gradient."""

from abc import abstractmethod
from functools import partial

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic import softmax_equations
from descentlab.app.descent.arithmetic.declared_formulas import (
    can_substitute_derivative,
    get_displayed_target,
    parse_definition,
)
from descentlab.app.descent.arithmetic.rule_equations import (
    MAX_EXPANDED_WEIGHTS,
    EquationBuilder,
    StepEquations,
    create_tag,
)
from descentlab.app.descent.arithmetic.step_size_equations import (
    SETTING_DIGITS,
    Equation,
    NumberFactory,
    create_settings,
    list_proximal_equations,
)
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count
from descentlab.app.widgets.expression import (
    Node,
    create_infix,
    create_number,
    substitute_symbols,
)
from descentlab.app.widgets.expression_parser import parse_formula
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses.base import Loss
from descentlab.core.descent.penalties import PENALTIES
from descentlab.core.descent.preprocessing.expansion import format_subscript


def find_batch_position(snapshot: PlaybackSnapshot, row_index: int | None) -> int | None:
    """Return the index within the step's batch of the dataset's row `row_index`, if it is in it."""
    train_indices, batch = (
        snapshot.data_problem.train_indices,
        snapshot.current.trace.sample_indices,
    )
    if row_index is None:
        return None
    matches = np.flatnonzero(
        (train_indices if batch is None else train_indices[batch]) == row_index
    )
    return int(matches[0]) if len(matches) else None


@np.errstate(all="ignore")
def create_step_equations(
    snapshot: PlaybackSnapshot,
    weight_indices: range,
    weight_index: int,
    row_index: int | None,
    is_template: bool = False,
) -> StepEquations:
    """Show `weight_indices` in the vectors, and the terms of `weight_index` and `row_index`.

    A template has a typical size for the run, with placeholders for what steps change.
    """
    builder: EquationBuilder
    if snapshot.task is None:
        from descentlab.app.descent.arithmetic.function_equations import FunctionBuilder

        builder = FunctionBuilder(snapshot, weight_index, is_template)
    else:
        builder = _LinearBuilder(snapshot, weight_index, row_index, is_template)
    return builder.create_equations(weight_indices)


def list_error_equations(
    loss: Loss, outputs: FloatArray, target: float, index: int, create_value: NumberFactory
) -> list[Equation]:
    """Return the error e of one row's output `index` and, for a class, its probability."""
    error = create_value(loss.compute_derivatives(outputs[None], np.array([target]))[0, index])
    if len(outputs) > 1:
        sides = softmax_equations.list_error_sides(outputs, target, index, create_value)
        probability = softmax_equations.list_probability_sides(outputs, index, create_value)
        return [
            Equation(softmax_equations.create_class_symbol(letter, index), "=", tuple(each))
            for letter, each in (("e", [*sides, error]), ("p", probability))
        ]
    sides = [parse_definition(loss.derivative_formula)]
    if can_substitute_derivative(loss):
        target = float(get_displayed_target(loss, target))
        values = {"f": create_value(outputs[0]), "y": create_value(target)}
        sides.append(substitute_symbols(sides[0], values | create_settings(δ=loss.parameter)))
    return [Equation(Node("symbol", "e"), "=", (*sides, error))]


class SampleBuilder(EquationBuilder):
    """The gradient as a sum over the batch, of one product for each row."""

    def __init__(
        self,
        snapshot: PlaybackSnapshot,
        weight_index: int,
        row_index: int | None,
        is_template: bool,
    ) -> None:
        super().__init__(snapshot, weight_index, is_template)
        self._problem, self._risk = snapshot.data_problem, snapshot.risk
        self._position = find_batch_position(snapshot, row_index) or 0
        batch = self._trace.sample_indices
        self._sample_index = self._position if batch is None else int(batch[self._position])
        if is_template:
            self._sample_index = len(self._problem.train) - 1
        self._row_index = int(self._problem.train_indices[self._sample_index])
        self._is_hessian_singular = self._problem.output_count > 1

    @abstractmethod
    def _get_row_product(self) -> tuple[Node, float, float]:
        """Return the formula of a row's gradient, and its two factors for the selected row."""

    @abstractmethod
    def _sum_other_rows(self) -> float: ...

    @abstractmethod
    def _list_row_equations(self) -> list[Equation]: ...

    def _list_gradient_equations(self) -> list[Equation]:
        return [
            self._create_gradient_equation(),
            *list_proximal_equations(
                self._run, self._trace, self._index, self._create_symbol("w"), self._create_number
            ),
            *self._list_row_equations(),
        ]

    def _create_gradient_equation(self) -> Equation:
        trace, config, index = self._trace, self._config, self._index
        batch_size, sample_count = len(trace.terms.outputs), len(self._problem.train)
        formula, *factors = self._get_row_product()
        numbers = self._create_row_sum(*factors)
        if batch_size > 1:
            formula = Node("prefix", "Σ", (formula,))
        if config.is_mean and batch_size > 1:
            formula = create_infix(formula, "/", Node("symbol", "m"))
            count = create_number(batch_size, SETTING_DIGITS)
            numbers = create_infix(Node("group", "()", (numbers,)), "/", count)
        penalty_text = PENALTIES[config.penalty].derivative_formula
        if penalty_text and self._risk.model.layout.penalty_mask[index]:
            is_partial = not config.is_mean and batch_size < sample_count
            penalty = parse_formula("λξ" if trace.proximal else penalty_text)
            if is_partial:
                penalty = create_infix(penalty, "·", parse_formula("m/n"))
            values = create_settings(λ=config.penalty_strength, m=batch_size, n=sample_count)
            values["wⱼ"] = self._create_number(trace.before.parameters[index], "before")
            if trace.proximal:
                values["ξ"] = create_number(trace.proximal.signs[index], 1)
            symbols = {"wⱼ": self._create_symbol("w", "before")}
            formula = create_infix(formula, "+", substitute_symbols(penalty, symbols))
            numbers = create_infix(numbers, "+", substitute_symbols(penalty, values))
        result = self._create_number(trace.gradient[index], "gradient")
        return Equation(self._create_symbol("g", "gradient"), "=", (formula, numbers, result))

    def _create_row_sum(self, error: float, value: float) -> Node:
        """Return the selected row's product plus the total of the other rows."""
        product = create_infix(self._create_number(error), "·", self._create_number(value))
        caption = _("row {row}").format(row=format_count(self._row_index + 1))
        term = Node("caption", caption, (product,), HighlightTarget(row_index=self._row_index))
        if not (count := len(self._trace.terms.outputs) - 1):
            return term
        caption = ngettext("{rows} other row", "{rows} other rows", count)
        total = self._create_number(self._sum_other_rows())
        return create_infix(
            term, "+", Node("caption", caption.format(rows=format_count(count)), (total,))
        )


class _LinearBuilder(SampleBuilder):
    def __init__(
        self,
        snapshot: PlaybackSnapshot,
        weight_index: int,
        row_index: int | None,
        is_template: bool,
    ) -> None:
        super().__init__(snapshot, weight_index, row_index, is_template)
        self._inputs = self._problem.train.design_matrix[self._sample_index]
        self._output_index, self._term_index = divmod(weight_index, len(self._inputs))
        self._errors = self._trace.terms.output_gradients[:, self._output_index]

    def _get_row_product(self) -> tuple[Node, float, float]:
        symbol = Node("symbol", format_subscript("x", self._term_index))
        formula = create_infix(self._create_output_symbol("e"), "·", symbol)
        return formula, self._errors[self._position], self._inputs[self._term_index]

    def _sum_other_rows(self) -> float:
        batch, errors = self._trace.sample_indices, self._errors
        column = self._problem.train.design_matrix[
            slice(None) if batch is None else batch, self._term_index
        ]
        before, after = slice(self._position), slice(self._position + 1, None)
        return float(errors[before] @ column[before] + errors[after] @ column[after])

    def _list_row_equations(self) -> list[Equation]:
        """Return the row's error e and, if it is the whole batch, its output f."""
        outputs, index = self._trace.terms.outputs[self._position], self._output_index
        target = self._problem.train.targets[self._sample_index]
        error, *equations = list_error_equations(
            self._risk.loss, outputs, target, index, self._create_number
        )
        result = error.sides[-1]._replace(tag=HighlightTarget(row_index=self._row_index))
        if len(self._errors) == 1:
            sides = *self._list_output_sides(), self._create_number(outputs[index])
            equations.append(Equation(self._create_output_symbol("f"), "=", sides))
        return [error._replace(sides=(*error.sides[:-1], result)), *equations]

    def _list_output_sides(self) -> list[Node]:
        weights = self._trace.before.parameters.reshape(-1, len(self._inputs))[self._output_index]
        symbol = self._create_output_symbol("w")._replace(tag=create_tag("before"))
        sides = [substitute_symbols(parse_formula("w·x"), {"w": symbol})]
        if len(weights) <= MAX_EXPANDED_WEIGHTS:
            total, *factors = map(partial(self._create_number, term="before"), weights)
            for factor, value in zip(factors, self._inputs[1:], strict=True):
                total = create_infix(
                    total, "+", create_infix(factor, "·", self._create_number(value))
                )
            sides.append(total)
        return sides

    def _create_output_symbol(self, letter: str) -> Node:
        if self._problem.output_count > 1:
            return softmax_equations.create_class_symbol(letter, self._output_index)
        return Node("symbol", letter)
