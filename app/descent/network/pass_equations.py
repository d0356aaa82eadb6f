"""One row's passes as equations: a stage for one unit, or the chain rule for one weight."""

from collections.abc import Callable, Sequence

import numpy as np

from descentlab.app.descent.arithmetic.declared_formulas import (
    can_substitute_value,
    get_displayed_target,
    parse_definition,
)
from descentlab.app.descent.arithmetic.softmax_equations import (
    create_class_symbol,
    list_probability_sides,
)
from descentlab.app.descent.arithmetic.step_equations import list_error_equations
from descentlab.app.descent.arithmetic.step_size_equations import (
    SETTING_DIGITS,
    Equation,
    create_settings,
)
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.network.row_trace import RowTrace
from descentlab.app.descent.network.unit_names import format_unit_symbol
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.widgets.expression import Node, create_infix, create_number, substitute_symbols
from descentlab.app.widgets.expression_parser import parse_formula
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.network import ParameterPosition
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.core.i18n import N_

_MAX_TERM_COUNT = 8  # A longer sum shows its largest terms, and the total of the others.
_MIN_CHECK_DIGITS = 13  # The two losses of a finite difference share their leading digits.
_VERDICTS = {
    "agrees": N_("agrees with the chain rule"),
    "kink": N_("differs: the slope jumps within h"),
    "rounding": N_("too small to measure this way"),
    "differs": N_("differs: the loss curves too sharply for this h"),
}
_LOSS = Node("symbol", "E")


def _create_derivative(numerator: Node, denominator: Node) -> Node:
    top, bottom = (each._replace(text="∂" + each.text) for each in (numerator, denominator))
    return Node("infix", "/", (top, bottom))


def _multiply(first: Node, *others: Node) -> Node:
    for other in others:
        first = create_infix(first, "·", other)
    return first


class PassEquations:
    """`create_value` makes each number that depends on the step."""

    def __init__(
        self, trace: RowTrace, problem: DataProblem, create_value: Callable[[float], Node]
    ) -> None:
        self._trace, self._problem, self._create_value = trace, problem, create_value
        self._network = trace.risk.model
        self._output_layer = len(self._network.hidden_sizes)

    def list_stage(self) -> list[Equation]:
        (phase, layer), unit = self._trace.stage, self._trace.unit
        if phase == "inputs":
            return self._list_inputs()
        if phase == "loss":
            return self._list_loss()
        return (self._list_forward if phase == "forward" else self._list_backward)(layer, unit)

    def list_chain_rule(self, index: int, digit_count: int) -> list[Equation]:
        """Return ∂E/∂w by the chain rule and by a finite difference, then each factor."""
        layer, unit, source = self._network.get_position(index)
        chain, weight = self._trace.get_chain_rule(index), self._create_weight_symbol(index)
        a, z = (self._create_symbol(layer, unit, letter) for letter in "az")
        links, factors = [(_LOSS, a), (a, z), (z, weight)], list(chain)
        if layer == self._output_layer:
            del links[1], factors[1]
        name = _create_derivative(_LOSS, weight)
        sides = (
            _multiply(*(_create_derivative(*link) for link in links)),
            _multiply(*map(self._create_value, factors)),
            self._create_gradient(chain.gradient),
        )
        input_sides = [self.create_input_symbol(layer, source)]
        input_sides += [self._create_value(chain.input)] * bool(source)
        return [
            Equation(name, "=", sides),
            Equation(name, "≈", self._list_check_sides(index, digit_count)),
            *self._list_factors(layer, unit),
            Equation(_create_derivative(z, weight), "=", tuple(input_sides)),
        ]

    def create_input_symbol(self, layer: int, source: int) -> Node:
        """Return what a weight of `layer` multiplies: 1, an input, or an activation's r·a."""
        if not source:
            return Node("number", "1")
        symbol = self._create_symbol(layer - 1, source - 1)
        if not (layer and self._trace.dropout_scales):
            return symbol
        return _multiply(self._create_symbol(layer - 1, source - 1, "r"), symbol)

    def create_delta_equation(self, layer: int, unit: int) -> Equation:
        a, z, delta = (self._create_symbol(layer, unit, letter) for letter in "azδ")
        gradients = self._trace.gradients[layer]
        factors = gradients.activation_gradients[0, unit], gradients.slopes[0, unit]
        sides = [_create_derivative(_LOSS, z)]
        if layer != self._output_layer:
            sides = [
                _multiply(_create_derivative(_LOSS, a), _create_derivative(a, z)),
                _multiply(*map(self._create_value, factors)),
            ]
        return Equation(delta, "=", (*sides, self._create_gradient(gradients.deltas[0, unit])))

    def _list_inputs(self) -> list[Equation]:
        problem, inputs = self._problem, self._trace.values[0].inputs[0]
        encoder, equations = problem.encoder, []
        raw_values = encoder.encode_unscaled(problem.dataset.X[[self._trace.row_index]])[0]
        first = max(0, min(self._trace.unit, len(inputs) - _MAX_TERM_COUNT))
        for index in range(first, min(first + _MAX_TERM_COUNT, len(inputs))):
            sides = []
            if index >= len(raw_values):
                sides.append(Node("symbol", problem.expansion.symbols[index + 1]))
            elif problem.config.standardize:
                numbers = (raw_values[index], encoder.mean[index], encoder.scale[index])
                for nodes in (
                    [Node("text", each) for each in (_("value"), _("mean"), _("deviation"))],
                    list(map(self._create_value, numbers)),
                ):
                    difference = Node("group", "()", (create_infix(nodes[0], "−", nodes[1]),))
                    sides.append(create_infix(difference, "/", nodes[2]))
            sides.append(self._create_value(inputs[index]))
            equations.append(Equation(self._create_symbol(-1, index), "=", tuple(sides)))
        return equations

    def _list_forward(self, layer: int, unit: int) -> list[Equation]:
        inputs, sums, activations, scales = self._trace.values[layer]
        first = self._network.get_index(ParameterPosition(layer, unit, 0))
        terms = self._list_products(range(first + 1, first + 1 + inputs.size), inputs[0])
        total = Node("sum", "", (self._create_weight_value(first), *terms))
        input_name = "x" if not layer else "r·a" if self._trace.dropout_scales else "a"
        products = Node("prefix", "Σ", (parse_formula(f"w·{input_name}"),))
        formula = create_infix(self._create_weight_symbol(first), "+", products)
        z, value = self._create_symbol(layer, unit, "z"), self._create_value(sums[0, unit])
        equations = [Equation(z, "=", (formula, total, value))]
        if layer == self._output_layer:
            return equations
        a, value = self._create_symbol(layer, unit), self._create_value(activations[0, unit])
        sides = self._substitute_unit(self._network.activation.formula, layer, unit)
        equations.append(Equation(a, "=", (*sides, value)))
        if scales is not None:
            scale = scales[0, unit]
            caption = _("kept: 1 / (1 − dropout)") if scale else _("dropped")
            product = _multiply(Node("caption", caption, (self._create_value(scale),)), value)
            result = self._create_value(scale * activations[0, unit])
            equations.append(
                Equation(self.create_input_symbol(layer + 1, unit + 1), "=", (product, result))
            )
        return equations

    def _list_loss(self) -> list[Equation]:
        trace, loss, create_value = self._trace, self._trace.risk.loss, self._create_value
        target = create_number(float(get_displayed_target(loss, trace.target)), SETTING_DIGITS)
        equations = [Equation(Node("symbol", "y"), "=", (target,))]
        if len(trace.outputs) > 1:
            index = int(trace.target)
            symbol = create_class_symbol("p", index)
            probability = list_probability_sides(trace.outputs, index, create_value)
            equations.append(Equation(symbol, "=", tuple(probability)))
            formula = parse_formula("−ln(p)")
            sides = [substitute_symbols(formula, {"p": p}) for p in (symbol, probability[-1])]
        else:
            values = {"f": create_value(trace.outputs[0]), "y": target}
            equations.append(Equation(Node("symbol", "f"), "=", (values["f"],)))
            sides = [parse_definition(loss.formula)]
            if can_substitute_value(loss):
                sides.append(
                    substitute_symbols(sides[0], values | create_settings(δ=loss.parameter))
                )
        return [*equations, Equation(_LOSS, "=", (*sides, create_value(trace.loss)))]

    def _list_backward(self, layer: int, unit: int) -> list[Equation]:
        """Return the unit's δ, and the gradients of its first weights."""
        equations = self._list_factors(layer, unit)
        if layer != self._output_layer:
            equations.append(self.create_delta_equation(layer, unit))
        for source in range(min(self._trace.layers[layer].shape[1], 1 + _MAX_TERM_COUNT)):
            index = self._network.get_index(ParameterPosition(layer, unit, source))
            chain, delta = self._trace.get_chain_rule(index), self._create_symbol(layer, unit, "δ")
            sides = (
                _multiply(delta, self.create_input_symbol(layer, source)),
                _multiply(*map(self._create_value, (chain.delta, chain.input))),
                self._create_gradient(chain.gradient),
            )
            name = _create_derivative(_LOSS, self._create_weight_symbol(index))
            equations.append(Equation(name, "=", sides))
        return equations

    def _list_factors(self, layer: int, unit: int) -> list[Equation]:
        """Return ∂E/∂a and ∂a/∂z or, for an output, its error."""
        trace, network = self._trace, self._network
        a, z = (self._create_symbol(layer, unit, letter) for letter in "az")
        if layer == self._output_layer:
            error, *others = list_error_equations(
                trace.risk.loss, trace.outputs, trace.target, unit, self._create_value
            )
            return [error._replace(sides=(_create_derivative(_LOSS, a), *error.sides)), *others]
        deltas = trace.gradients[layer + 1].deltas[0]
        positions = (ParameterPosition(layer + 1, each, unit + 1) for each in range(len(deltas)))
        terms = self._list_products(list(map(network.get_index, positions)), deltas)
        letter = "e" if layer + 1 == self._output_layer else "δ"
        formula = Node("prefix", "Σ", (parse_formula(f"w·{letter}"),))
        sides = [formula, Node("sum", "", tuple(terms))]
        if (scales := trace.values[layer].dropout_scales) is not None:
            weights = trace.layers[layer + 1][:, unit + 1]
            numbers = map(self._create_value, (scales[0, unit], weights @ deltas))
            total = Equation(formula, "=", (sides[1], self._create_value(weights @ deltas)))
            sides = [_multiply(self._create_symbol(layer, unit, "r"), formula), _multiply(*numbers)]
        gradients = trace.gradients[layer]
        sides.append(self._create_value(gradients.activation_gradients[0, unit]))
        slope = self._substitute_unit(network.activation.derivative_formula, layer, unit)
        slope.append(self._create_value(gradients.slopes[0, unit]))
        return [
            Equation(_create_derivative(_LOSS, a), "=", tuple(sides)),
            *([] if scales is None else [total]),
            Equation(_create_derivative(a, z), "=", tuple(slope)),
        ]

    def _list_check_sides(self, index: int, digit_count: int) -> tuple[Node, ...]:
        check, digits = self._trace.check_gradient(index), max(digit_count, _MIN_CHECK_DIGITS)
        upper, lower = (create_number(x, digits) for x in (check.upper_loss, check.lower_loss))
        difference = Node("group", "()", (create_infix(upper, "−", lower),))
        width = substitute_symbols(parse_formula("(2h)"), create_settings(h=check.step))
        return (
            parse_formula("(E(w + h) − E(w − h)) / (2h)"),
            create_infix(difference, "/", width),
            Node("caption", _(_VERDICTS[check.verdict]), (self._create_gradient(check.estimate),)),
        )

    def _list_products(self, indices: Sequence[int], factors: FloatArray) -> list[Node]:
        """Return each weight of `indices` times its factor."""
        products = self._trace.parameters[indices] * factors
        order = np.argsort(-np.abs(products), kind="stable")
        terms = [
            _multiply(self._create_weight_value(indices[each]), self._create_value(factors[each]))
            for each in sorted(order[:_MAX_TERM_COUNT])
        ]
        if count := len(others := order[_MAX_TERM_COUNT:]):
            caption = ngettext("{count} smaller term", "{count} smaller terms", count)
            total = self._create_value(products[others].sum())
            terms.append(Node("caption", caption.format(count=format_count(count)), (total,)))
        return terms

    def _substitute_unit(self, text: str, layer: int, unit: int) -> list[Node]:
        """Return the formula `text` of z and a, with the unit's symbols and with its numbers."""
        formula, values = parse_formula(text), self._trace.values[layer]
        symbols = {letter: self._create_symbol(layer, unit, letter) for letter in "za"}
        numbers = {
            "z": self._create_value(values.pre_activations[0, unit]),
            "a": self._create_value(values.activations[0, unit]),
        }
        sides = [substitute_symbols(formula, each) for each in (symbols, numbers)]
        return sides if formula.children else sides[:1]

    def _create_symbol(self, layer: int, unit: int, letter: str = "a") -> Node:
        tag = HighlightTarget(unit=(layer, unit))
        return Node("symbol", format_unit_symbol(self._network, layer, unit, letter), (), tag)

    def _create_weight_symbol(self, index: int) -> Node:
        tag = HighlightTarget(weight_index=index)
        return Node("symbol", format_weight_symbol(self._trace.risk, index), (), tag)

    def _create_weight_value(self, index: int) -> Node:
        tag = HighlightTarget(weight_index=index)
        return self._create_value(self._trace.parameters[index])._replace(tag=tag)

    def _create_gradient(self, value: float) -> Node:
        return self._create_value(value)._replace(tag=HighlightTarget(term="gradient"))
