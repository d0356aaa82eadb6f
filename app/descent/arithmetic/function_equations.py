"""The gradient of one step on a formula: each derivative with the variables' values put in."""

import re

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic.formula_nodes import (
    convert_expression,
    create_derivative_name,
)
from descentlab.app.descent.arithmetic.rule_equations import EquationBuilder, create_tag
from descentlab.app.descent.arithmetic.step_size_equations import Equation
from descentlab.app.descent.controllers.highlight import HighlightTarget, UpdateTerm
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.expression import Node, create_infix, substitute_symbols
from descentlab.core.descent.preprocessing.expansion import format_subscript

_MAX_SUBSTITUTED_SIZE = 30  # A longer derivative would not fit on a line with its numbers.


class FunctionBuilder(EquationBuilder):
    def __init__(self, snapshot: PlaybackSnapshot, weight_index: int, is_template: bool) -> None:
        super().__init__(snapshot, weight_index, is_template)
        self._function = snapshot.comparison.current.function
        variables = self._variables = self._function.formula.variables
        self._vector_name = (
            variables[0] if len(variables) == 1 else "p" if "w" in variables else "w"
        )

    def _list_gradient_equations(self) -> list[Equation]:
        return [self._create_gradient_equation(index) for index in range(len(self._variables))]

    def _create_gradient_equation(self, index: int) -> Equation:
        function, trace, formula = self._function, self._trace, self._function.formula
        point, derivative = trace.before.parameters, formula.gradient[index]
        sides = [create_derivative_name(formula, index)]
        if derivative.value is None and 1 < derivative.size <= _MAX_SUBSTITUTED_SIZE:
            numbers = (self._create_number(value, "before") for value in point)
            values = dict(zip(self._variables, numbers, strict=True))
            sides.append(substitute_symbols(convert_expression(derivative), values))
        elif function.gradient_noise:
            sides.append(self._create_number(function.compute_gradient(point)[index]))
        if function.gradient_noise:
            noise = self._create_number(function.draw_noise(trace.step)[index])
            terms = Node("text", _("noise")), noise
            sides = [create_infix(side, "+", term) for side, term in zip(sides, terms, strict=True)]
        result = self._create_number(trace.gradient[index], "gradient")
        return Equation(self._create_element("g", index, "gradient"), "=", (*sides, result))

    def _create_matrix(self, cells: list[Node], indices: range, widest_text: str = "") -> Node:
        if len(cells) > 1:
            return super()._create_matrix(cells, indices, widest_text)
        (cell,) = cells
        is_factor = isinstance(cell.tag, HighlightTarget) and cell.tag.term in ("gradient", None)
        return Node("group", "()", (cell,)) if is_factor and cell.text.startswith("−") else cell

    def _create_symbol(self, letter: str, term: UpdateTerm | None = None) -> Node:
        return self._create_element(letter, self._index, term)

    def _create_element(self, letter: str, index: int, term: UpdateTerm | None) -> Node:
        """Return g for one variable, g₀ for the variable w₀, and g₁ and g₂ for x and y."""
        subscripts = [re.sub("[^₀-₉]", "", name) for name in self._variables]
        if len(subscripts) > 1 and (not all(subscripts) or len(set(subscripts)) == 1):
            subscripts = [format_subscript("", number) for number in (1, 2)]
        return Node("symbol", letter + subscripts[index], (), create_tag(term))
