"""A formula as a graph in which equal subexpressions are one object."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from descentlab.core.arrays import FloatArray


class Operation(NamedTuple):
    function: Callable[..., Any]
    code: str = ""  # The same in NumPy, with {} for each operand. Empty for an infix operator.
    operand_count: int = 1


_NUMPY_FUNCTIONS = (
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
    *("exp", "log10", "log2", "sqrt", "cbrt", "abs", "sign"),
)
FUNCTIONS = {
    name: Operation(getattr(np, name), f"np.{name}({{}})") for name in _NUMPY_FUNCTIONS
} | {
    "ln": Operation(np.log, "np.log({})"),
    "sigmoid": Operation(lambda u: 1 / (1 + np.exp(-u)), "(1 / (1 + np.exp(-({}))))"),
    "step": Operation(lambda u: np.heaviside(u, 0.5), "np.heaviside({}, 0.5)"),
    "max": Operation(np.maximum, "np.maximum({}, {})", 2),
    "min": Operation(np.minimum, "np.minimum({}, {})", 2),
}
OPERATIONS = FUNCTIONS | {
    "+": Operation(operator.add, operand_count=2),
    "-": Operation(operator.sub, operand_count=2),
    "*": Operation(operator.mul, operand_count=2),
    "/": Operation(operator.truediv, operand_count=2),
    "^": Operation(operator.pow, operand_count=2),
    "negate": Operation(operator.neg),
}
MAX_NUMBER = 179 * 10**306  # Just below the largest float.
CONSTANTS = {"e": np.e, "π": np.pi}


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """Made only by the `create_` functions, which intern it, so that identity is equality."""

    kind: str  # "number", "constant", "variable", or a key of `OPERATIONS`.
    operands: tuple[Expression, ...]
    name: str  # Of a constant or a variable.
    number: Fraction  # Exact, so that the derivative of 0.1x³ is 0.3x².
    value: np.float64 | None  # None if it depends on a variable.
    depth: int
    size: int  # The number of nodes when it is written out.


_INTERNED: WeakValueDictionary[object, Expression] = WeakValueDictionary()


def _intern(
    kind: str,
    value: float | None,
    operands: tuple[Expression, ...] = (),
    name: str = "",
    number: Fraction = Fraction(0),
) -> Expression:
    depth = 1 + max((each.depth for each in operands), default=0)
    size = 1 + sum(each.size for each in operands)
    scalar = None if value is None else np.float64(value)
    expression = Expression(kind, operands, name, number, scalar, depth, size)
    return _INTERNED.setdefault((kind, operands, name, number), expression)


def create_number(number: Fraction | int) -> Expression:
    value = (
        float(number) if -MAX_NUMBER < number < MAX_NUMBER else np.inf * (1 if number > 0 else -1)
    )
    return _intern("number", value, number=Fraction(number))


def create_symbol(name: str) -> Expression:
    """Return one of `CONSTANTS`, or else a variable."""
    return _intern("constant" if name in CONSTANTS else "variable", CONSTANTS.get(name), name=name)


@np.errstate(all="ignore")
def create_operation(kind: str, *operands: Expression) -> Expression:
    """Apply `OPERATIONS[kind]` to `operands`, without simplifying."""
    values = [each.value for each in operands]
    is_constant = all(value is not None for value in values)
    return _intern(kind, OPERATIONS[kind].function(*values) if is_constant else None, operands)


def list_nodes(roots: Iterable[Expression]) -> list[Expression]:
    """Return each distinct subexpression of `roots` once, after its operands."""
    nodes: dict[Expression, None] = {}
    stack = list(roots)
    while stack:
        if missing := [each for each in stack[-1].operands if each not in nodes]:
            stack += reversed(missing)
        else:
            nodes[stack.pop()] = None
    return list(nodes)


class Evaluator:
    """Evaluates `outputs` by a list of NumPy calls, one for each distinct operation."""

    def __init__(
        self, outputs: Sequence[Expression], variables: Sequence[str], shape: tuple[int, ...]
    ) -> None:
        nodes = list_nodes(outputs)
        constants = [node for node in nodes if node.value is not None]
        operations = [node for node in nodes if node.value is None and node.operands]
        slots = [*map(create_symbol, variables), *constants, *operations]
        indices = {node: index for index, node in enumerate(slots)}
        self._constants = [node.value for node in constants]
        self._calls = [
            (OPERATIONS[node.kind].function, [indices[each] for each in node.operands])
            for node in operations
        ]
        self._output_indices, self._shape = [indices[node] for node in outputs], shape
        self.operation_count = len(operations)

    def __call__(self, points: FloatArray) -> FloatArray:
        """From shape (len(variables), …) to (*shape, …). The caller sets NumPy's error state."""
        values = [*points, *self._constants]
        for function, operands in self._calls:
            if len(operands) == 2:
                values.append(function(values[operands[0]], values[operands[1]]))
            else:
                values.append(function(values[operands[0]]))
        outputs = np.empty((len(self._output_indices), *points.shape[1:]))
        for position, index in enumerate(self._output_indices):
            outputs[position] = values[index]
        return outputs.reshape(self._shape + points.shape[1:])
