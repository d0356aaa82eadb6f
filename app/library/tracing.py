"""Recovers a function's formula by calling it on symbols, as automatic differentiation does."""

import ast
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from descentlab.core.descent.formulas.errors import MAX_LENGTH
from descentlab.core.descent.formulas.expression import FUNCTIONS


def _create_operator(template: str) -> Callable[..., _Symbol]:
    def apply_operator(*operands: object) -> _Symbol:
        if not all(isinstance(each, _Symbol | Real) for each in operands):
            return NotImplemented  # type: ignore[no-any-return]
        return _Symbol(template.format(*map(_format_operand, operands)))

    return apply_operator


class _Symbol:
    def __init__(self, text: str) -> None:
        if len(text) > 2 * MAX_LENGTH:  # About half are redundant parentheses.
            raise ValueError(f"the formula has more than {MAX_LENGTH} characters")
        self.text = text

    __add__, __radd__ = _create_operator("({0}+{1})"), _create_operator("({1}+{0})")
    __sub__, __rsub__ = _create_operator("({0}-{1})"), _create_operator("({1}-{0})")
    __mul__, __rmul__ = _create_operator("({0}*{1})"), _create_operator("({1}*{0})")
    __truediv__, __rtruediv__ = _create_operator("({0}/{1})"), _create_operator("({1}/{0})")
    __pow__, __rpow__ = _create_operator("({0}**{1})"), _create_operator("({1}**{0})")
    __neg__, __abs__ = _create_operator("(-{0})"), _create_operator("(abs({0}))")

    def __getattr__(self, name: str) -> Callable[[], _Symbol]:
        """On an object, NumPy's `np.sin(x)` calls `x.sin()`."""
        if (function_name := "ln" if name == "log" else name) not in FUNCTIONS:
            raise AttributeError(name)
        return lambda: _Symbol(f"({function_name}({self.text}))")

    def _reject_branch(self, *_operands: object) -> NoReturn:
        raise TypeError("the function branches on its argument")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _reject_branch


def trace_formula(function: Callable[[Any], object], variable_names: Sequence[str]) -> str:
    """Return the text of `function`. It raises whatever `function` raises on a non-number."""
    value = np.asarray(function(np.array([_Symbol(name) for name in variable_names]))).item()
    text = ast.unparse(ast.parse(_format_operand(value)))  # Removes redundant parentheses.
    return f"f({', '.join(variable_names)}) = {text.replace(' ** ', '^')}"


def _format_operand(value: Any) -> str:
    if isinstance(value, _Symbol):
        return value.text
    return f"({np.format_float_positional(float(value), trim='-')})"
