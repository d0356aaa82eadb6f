"""An expression written out: as text that can be typed back in, or as NumPy code."""

from collections.abc import Mapping
from fractions import Fraction

from descentlab.core.descent.formulas.expression import (
    FUNCTIONS,
    MAX_NUMBER,
    Expression,
    list_nodes,
)
from descentlab.core.descent.formulas.formula import Formula

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_PRECEDENCES = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "negate": _PRODUCT, "^": _POWER}


def format_exact_number(number: Fraction) -> str:
    """Return the shortest decimal, or a ratio if that is exact and no decimal is."""
    if abs(number) >= MAX_NUMBER:
        return "1e999" if number > 0 else "-1e999"
    text = repr(float(number)).removesuffix(".0")
    return (
        str(number)
        if Fraction(text) != number and number.denominator < 10**6 > abs(number)
        else text
    )


def needs_parentheses(parent: Expression, index: int) -> bool:
    """Return whether operand `index` of the operator `parent` must be enclosed."""
    operand, required = parent.operands[index], _PRECEDENCES[parent.kind]
    if index > 0 or parent.kind in ("^", "negate"):
        return _get_precedence(operand) <= required or _starts_with_minus(operand)
    return _get_precedence(operand) < required


def format_text(expression: Expression) -> str:
    """Return `expression` with explicit operators, such as 4*x*(x^2 + y - 11)."""
    return _format_expression(expression, {}, is_code=False)


def list_definitions(formula: Formula) -> list[str]:
    """Return the equation of the function, then that of each derivative."""
    variables = formula.variables
    titles = [f"f′({name})" if len(variables) == 1 else f"∂f/∂{name}" for name in variables]
    sides = zip(
        [f"f({', '.join(variables)})", *titles],
        [formula.expression, *formula.gradient],
        strict=True,
    )
    return [f"{title} = {format_text(expression)}" for title, expression in sides]


def format_code(expression: Expression, names: Mapping[str, str]) -> str:
    """Return `expression` for NumPy, with the identifiers `names` for its variables.

    It repeats `Evaluator`'s operations in the same order, and holds nothing that was typed.
    """
    return _format_expression(expression, {"e": "np.e", "π": "np.pi", **names}, is_code=True)


def _get_precedence(node: Expression) -> int:
    if node.kind == "number" and (node.number < 0 or "/" in format_exact_number(node.number)):
        return _PRODUCT
    return _PRECEDENCES.get(node.kind, _ATOM)


def _starts_with_minus(node: Expression) -> bool:
    while node.kind in ("*", "/"):
        node = node.operands[0]
    return node.kind == "negate" or node.number < 0


def _format_expression(expression: Expression, names: Mapping[str, str], is_code: bool) -> str:
    operators = {"+": " + ", "-": " - ", "*": "*", "/": "/", "^": "^"}
    if is_code:
        operators |= {"*": " * ", "/": " / ", "^": "**"}
    texts: dict[Expression, str] = {}
    for node in list_nodes([expression]):
        parts = [texts[operand] for operand in node.operands]
        if node.kind == "number":
            texts[node] = format_exact_number(node.number)
        elif not parts:
            texts[node] = names[node.name] if is_code else node.name
        elif node.kind in FUNCTIONS:
            code = FUNCTIONS[node.kind].code.format(*parts)
            texts[node] = code if is_code else f"{node.kind}({', '.join(parts)})"
        else:
            parts = [
                f"({part})" if needs_parentheses(node, i) else part for i, part in enumerate(parts)
            ]
            texts[node] = (
                "-" + parts[0] if node.kind == "negate" else operators[node.kind].join(parts)
            )
        if is_code and node.operands and node.value is not None and node.kind == "^":
            texts[node] = repr(float(node.value))  # Python's integer powers outgrow NumPy's types.
    return texts[expression]
