"""How one row's outputs give one class's probability and error, as equations."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from descentlab.app.widgets.expression import Node, create_infix, create_number
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses.softmax import softmax
from descentlab.core.descent.preprocessing.expansion import format_subscript

_MAX_EXPANDED_CLASSES = 3

type NumberFactory = Callable[[float], Node]


def create_class_symbol(letter: str, class_index: int) -> Node:
    return Node("symbol", format_subscript(letter, class_index))


def list_error_sides(
    outputs: FloatArray, target: float, class_index: int, create_value: NumberFactory
) -> list[Node]:
    """Return pₖ − [y = k] in symbols and in numbers, for the row's `outputs`."""
    condition = create_infix(Node("symbol", "y"), "=", create_number(class_index, 2))
    probability = create_value(softmax(outputs)[class_index])
    return [
        create_infix(create_class_symbol("p", class_index), "−", Node("group", "[]", (condition,))),
        create_infix(probability, "−", create_number(float(target == class_index), 2)),
    ]


def list_probability_sides(
    outputs: FloatArray, class_index: int, create_value: NumberFactory
) -> list[Node]:
    """Return exp(fₖ) / Σ exp(f) in symbols, in numbers and as its result."""
    total = Node("prefix", "Σ", (_create_exp(Node("symbol", "f")),))
    sides = [create_infix(_create_exp(create_class_symbol("f", class_index)), "/", total)]
    powers = [_create_exp(create_value(output)) for output in outputs]
    if len(outputs) <= _MAX_EXPANDED_CLASSES:
        total = reduce(lambda left, right: create_infix(left, "+", right), powers)
        sides.append(create_infix(powers[class_index], "/", Node("group", "()", (total,))))
    elif 0 < (value := np.exp(outputs).sum()) < np.inf:
        sides.append(create_infix(powers[class_index], "/", create_value(value)))
    return [*sides, create_value(softmax(outputs)[class_index])]


def _create_exp(exponent: Node) -> Node:
    return Node("prefix", "exp", (Node("group", "()", (exponent,)),))
