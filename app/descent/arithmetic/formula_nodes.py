"""Converts a typed formula or its derivative to the tree that the window typesets."""

from functools import lru_cache

from descentlab.app.widgets.expression import Node
from descentlab.core.descent.formulas.expression import FUNCTIONS, Expression, list_nodes
from descentlab.core.descent.formulas.formula import Formula
from descentlab.core.descent.formulas.notation import format_exact_number, needs_parentheses

_FUNCTION_TITLES = {"sqrt": "√", "sigmoid": "σ"}


def create_function_name(formula: Formula) -> Node:
    """Return f(x) or f(x, y)."""
    arguments = _parenthesize(Node("symbol", ", ".join(formula.variables)))
    return Node("infix", "", (Node("symbol", "f"), arguments))


def create_derivative_name(formula: Formula, index: int) -> Node:
    """Return f′(x) for one variable, or else ∂f/∂x, for the variable at `index`."""
    variable = formula.variables[index]
    if len(formula.variables) == 1:
        return Node(
            "infix", "", (Node("symbol", "f\u200a′"), _parenthesize(Node("symbol", variable)))
        )
    return Node("symbol", f"∂f\u200a/∂{variable}")


@lru_cache(maxsize=16)
def convert_expression(expression: Expression) -> Node:
    nodes: dict[Expression, Node] = {}
    for each in list_nodes([expression]):
        nodes[each] = _convert_node(each, [nodes[operand] for operand in each.operands])
    return nodes[expression]


def _convert_node(expression: Expression, operands: list[Node]) -> Node:
    kind = expression.kind
    if kind == "number":
        return Node("number", format_exact_number(expression.number).replace("-", "−"))
    if not operands:
        return Node("symbol", expression.name)
    if kind == "abs":
        return Node("group", "||", tuple(operands))
    if kind in FUNCTIONS:
        arguments = operands[0] if len(operands) == 1 else Node("infix", ",", tuple(operands))
        return Node("prefix", _FUNCTION_TITLES.get(kind, kind), (_parenthesize(arguments),))
    children = tuple(
        _parenthesize(node) if needs_parentheses(expression, index) else node
        for index, node in enumerate(operands)
    )
    if kind == "negate":
        return Node("prefix", "−", children)
    if kind == "^":
        return Node("power", "", children)
    if kind == "*":
        return Node("infix", "·" if _needs_dot(*children) else "", children)
    return Node("infix", kind.replace("-", "−"), children)


def _needs_dot(left: Node, right: Node) -> bool:
    """Return whether the two factors would be misread if they were written side by side."""
    while right.kind == "power":
        right = right.children[0]
    is_ratio = "/" in left.text  # A numerator or an exponent keeps its slash.
    is_word = right.kind == "prefix" and left.kind != "number"
    has_long_name = any(node.kind == "symbol" and len(node.text) > 2 for node in (left, right))
    return right.kind == "number" or is_ratio or is_word or has_long_name


def _parenthesize(node: Node) -> Node:
    return Node("group", "()", (node,))
