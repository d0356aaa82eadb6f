"""Checks the formulas that optimizers and losses declare against the functions that they run."""

from collections.abc import Mapping
from functools import cache
from itertools import product

import numpy as np

from descentlab.app.widgets.expression import (
    Node,
    evaluate_node,
)
from descentlab.app.widgets.expression_parser import parse_formula
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import Loss, SampleFunction
from descentlab.core.descent.optimizers import Optimizer


def parse_definition(definition: str) -> Node:
    return parse_formula(definition.partition("= ")[2])


def _is_equivalent(formula: Node, values: Mapping[str, Real], expected: Real) -> bool:
    try:
        return bool(np.allclose(evaluate_node(formula, values), expected, rtol=1e-9, atol=0))
    except KeyError:
        return False


@cache
def bind_states(optimizer: Optimizer, output_index: int) -> tuple[Node, tuple[int, int] | None]:
    """Return the formula of an output of the rule, and whether its v and s are old (0) or new (1).

    Declared formulas do not say: Adam's direction uses the new v, and Lion's the old one. Without
    a reading that reproduces the rule, the second item is None and no numbers are substituted.
    """
    text = (optimizer.direction, optimizer.velocity, optimizer.squares)[output_index]
    formula = parse_formula(text, tuple(each.symbol for each in optimizer.parameters))
    gradient, velocity = np.sin(np.arange(400.0) ** 2).reshape(2, -1) * [[3], [1]]
    squares, settings = 1.5 + np.cos(np.arange(200.0)), (0.7, 0.6, 0.4)
    outputs = optimizer.rule(gradient, velocity, squares, 3, settings)
    values: dict[str, Real] = {"g": gradient, "t": 3.0}
    values |= zip((each.symbol for each in optimizer.parameters), settings, strict=False)
    for v_index, s_index in product((0, 1), repeat=2):
        states = {"v": (velocity, outputs[1])[v_index], "s": (squares, outputs[2])[s_index]}
        if _is_equivalent(formula, states | values, outputs[output_index]):
            return formula, (v_index, s_index)
    return formula, None


def get_displayed_target(loss: Loss, target: Real) -> Real:
    return np.maximum(target, 0.0) if loss.link else target


def can_substitute_value(loss: Loss) -> bool:
    return _describes_function(loss, loss.formula, loss.value)


def can_substitute_derivative(loss: Loss) -> bool:
    return _describes_function(loss, loss.derivative_formula, loss.derivative)


@cache
def _describes_function(loss: Loss, definition: str, function: SampleFunction) -> bool:
    outputs, targets = np.repeat(np.linspace(-3, 3, 14), 2), np.tile([-1.0, 1.0], 14)
    values = {"f": outputs, "y": get_displayed_target(loss, targets), "δ": loss.parameter}
    return _is_equivalent(parse_definition(definition), values, function(outputs, targets))
