"""Exact derivatives of an expression, by the rules of calculus."""

from collections.abc import Callable

from descentlab.core.descent.formulas.algebra import (
    ONE,
    ZERO,
    add,
    divide,
    multiply,
    raise_to_power,
    subtract,
)
from descentlab.core.descent.formulas.expression import (
    Expression,
    create_number,
    create_operation,
    create_symbol,
    list_nodes,
)

_call = create_operation


def _square(u: Expression) -> Expression:
    return raise_to_power(u, 2)


_FUNCTION_DERIVATIVES: dict[str, Callable[[Expression], Expression]] = {
    "negate": lambda _u: create_number(-1),
    "sin": lambda u: _call("cos", u),
    "cos": lambda u: multiply(-1, _call("sin", u)),
    "tan": lambda u: divide(1, _square(_call("cos", u))),
    "arcsin": lambda u: divide(1, _call("sqrt", subtract(ONE, _square(u)))),
    "arccos": lambda u: divide(-1, _call("sqrt", subtract(ONE, _square(u)))),
    "arctan": lambda u: divide(1, add(ONE, _square(u))),
    "sinh": lambda u: _call("cosh", u),
    "cosh": lambda u: _call("sinh", u),
    "tanh": lambda u: subtract(ONE, _square(_call("tanh", u))),
    "exp": lambda u: _call("exp", u),
    "ln": lambda u: divide(1, u),
    "log10": lambda u: divide(1, multiply(u, _call("ln", create_number(10)))),
    "log2": lambda u: divide(1, multiply(u, _call("ln", create_number(2)))),
    "sqrt": lambda u: divide(1, multiply(2, _call("sqrt", u))),
    "cbrt": lambda u: divide(1, multiply(3, _square(_call("cbrt", u)))),
    "abs": lambda u: _call("sign", u),
    "sign": lambda _u: ZERO,
    "step": lambda _u: ZERO,
    "sigmoid": lambda u: multiply(_call("sigmoid", u), subtract(ONE, _call("sigmoid", u))),
}


def differentiate(expression: Expression, variable: str) -> Expression:
    """Return the partial derivative in `variable`. At a corner it is the mean of the two sides."""
    derivatives: dict[Expression, Expression] = {}
    for node in list_nodes([expression]):
        inner = [derivatives[operand] for operand in node.operands]
        if any(each is not ZERO for each in inner):
            derivatives[node] = _apply_rule(node, inner)
        else:
            derivatives[node] = ONE if node.name == variable else ZERO
    return derivatives[expression]


def _apply_rule(node: Expression, inner: list[Expression]) -> Expression:
    """Return the derivative of the operation `node`, given its operands' derivatives `inner`."""
    if len(inner) == 1:
        return multiply(_FUNCTION_DERIVATIVES[node.kind](node.operands[0]), inner[0])
    (u, v), (du, dv) = node.operands, inner
    match node.kind:
        case "+":
            return add(du, dv)
        case "-":
            return subtract(du, dv)
        case "*":
            return add(multiply(du, v), multiply(u, dv))
        case "/" if dv is ZERO:
            return divide(du, v)
        case "/":
            return divide(subtract(multiply(du, v), multiply(u, dv)), _square(v))
        case "^":
            logarithm = ONE if u is create_symbol("e") else _call("ln", u)
            power_term = multiply(v, raise_to_power(u, subtract(v, ONE)), du)
            return add(power_term, multiply(node, logarithm, dv))
    if node.kind == "min":
        du, dv = dv, du
    u_is_larger, v_is_larger = _call("step", subtract(u, v)), _call("step", subtract(v, u))
    return add(multiply(u_is_larger, du), multiply(v_is_larger, dv))
