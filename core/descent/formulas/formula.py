"""A parsed formula with its exact first and second derivatives."""

from dataclasses import dataclass
from functools import lru_cache

from descentlab.core.descent.formulas.derivatives import differentiate
from descentlab.core.descent.formulas.errors import Fault, FormulaError
from descentlab.core.descent.formulas.expression import Expression
from descentlab.core.descent.formulas.parser import parse_expression

# Of a derivative when it is written out, in the window or in a script.
_MAX_GRADIENT_SIZE, _MAX_HESSIAN_SIZE, _MAX_DERIVATIVE_DEPTH = 2_000, 40_000, 180


@dataclass(frozen=True)
class Formula:
    variables: tuple[str, ...]
    expression: Expression
    gradient: tuple[Expression, ...]
    hessian: tuple[Expression, ...]  # Row by row.


@lru_cache(maxsize=32)
def parse_formula(text: str) -> Formula:
    """Raise `FormulaError` unless `text` is a function of one or two variables."""
    expression, variables = parse_expression(text)

    def compute_derivative(function: Expression, variable: str, max_size: int) -> Expression:
        derivative = differentiate(function, variable)
        if derivative.size > max_size or derivative.depth > _MAX_DERIVATIVE_DEPTH:
            raise FormulaError(Fault.TOO_COMPLEX, text, 0, len(text))
        return derivative

    gradient = [compute_derivative(expression, name, _MAX_GRADIENT_SIZE) for name in variables]
    indices = range(len(variables))
    upper = {
        (i, j): compute_derivative(gradient[i], variables[j], _MAX_HESSIAN_SIZE)
        for i in indices
        for j in indices[i:]
    }
    hessian = tuple(upper[min(i, j), max(i, j)] for i in indices for j in indices)
    return Formula(variables, expression, tuple(gradient), hessian)
