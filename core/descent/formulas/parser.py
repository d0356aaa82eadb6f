"""Parses a typed formula by recursive descent. No text ever reaches `eval` or `compile`."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

import numpy as np

from descentlab.core.descent.formulas.errors import (
    MAX_DEPTH,
    MAX_LENGTH,
    MAX_VARIABLES,
    Fault,
    FormulaError,
)
from descentlab.core.descent.formulas.expression import (
    CONSTANTS,
    Expression,
    create_number,
    create_operation,
    create_symbol,
)
from descentlab.core.descent.formulas.tokens import (
    BRACKETS,
    TWO_ARGUMENT_FUNCTIONS,
    Token,
    tokenize,
)


def parse_expression(formula: str) -> tuple[Expression, tuple[str, ...]]:
    """Return the expression and its variables: those declared, or else those used, sorted.

    Raises:
        FormulaError: With the position of the first fault.
    """
    if len(formula) > MAX_LENGTH:
        raise FormulaError(Fault.TOO_LONG, formula[: MAX_LENGTH + 1], MAX_LENGTH, MAX_LENGTH + 1)
    arguments, tokens = tokenize(formula)
    if len(tokens) == 1:
        raise FormulaError(Fault.EMPTY, formula, tokens[0].begin, tokens[0].end)
    expression = _Parser(formula, tokens).parse_formula()
    variables: list[str] = []
    for token in (*arguments, *tokens):
        if token.kind == "symbol" and token.text not in (*CONSTANTS, *variables):
            if arguments and token not in arguments:
                raise FormulaError(Fault.UNDECLARED_VARIABLE, formula, token.begin, token.end)
            if len(variables) == MAX_VARIABLES:
                raise FormulaError(Fault.TOO_MANY_VARIABLES, formula, token.begin, token.end)
            variables.append(token.text)
    if not variables:
        raise FormulaError(Fault.NO_VARIABLE, formula, tokens[0].begin, tokens[-1].end)
    return expression, tuple(variables if arguments else sorted(variables))


class _Parser:
    """An implicit product binds like an explicit one, so 1/2x is x/2."""

    def __init__(self, formula: str, tokens: list[Token]) -> None:
        self._formula, self._tokens, self._index = formula, tokens, 0
        self._closers = [""]  # The token that ends each enclosing group.
        self._depth = 0

    def parse_formula(self) -> Expression:
        expression = self._parse_sum()
        if self._token.kind != "end":
            raise self._create_error(Fault.UNEXPECTED_TOKEN, self._token)
        return expression

    @property
    def _token(self) -> Token:
        return self._tokens[self._index]

    def _take_token(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _create_error(self, fault: Fault, first: Token, last: Token | None = None) -> FormulaError:
        return FormulaError(fault, self._formula, first.begin, (last or first).end)

    def _apply_operation(self, first: Token, kind: str, *operands: Expression) -> Expression:
        """Return the operation that spans the tokens from `first` to the last one taken."""
        expression, last = create_operation(kind, *operands), self._tokens[self._index - 1]
        if expression.depth > MAX_DEPTH:
            raise self._create_error(Fault.TOO_COMPLEX, last)
        is_finite = expression.value is None or np.isfinite(expression.value)
        if not is_finite or (kind == "/" and operands[1].value == 0):
            raise self._create_error(Fault.NOT_FINITE, first, last)
        return expression

    @contextmanager
    def _enter_level(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._create_error(Fault.TOO_COMPLEX, self._token)
        yield
        self._depth -= 1

    def _parse_sum(self) -> Expression:
        first, expression = self._token, self._parse_product()
        while self._token.text in ("+", "-"):
            kind = self._take_token().text
            expression = self._apply_operation(first, kind, expression, self._parse_product())
        return expression

    def _parse_product(self) -> Expression:
        first, expression = self._token, self._parse_power()
        while self._token.text in ("*", "/") or self._starts_factor():
            if self._token.kind == "number" and self._tokens[self._index - 1].text != ")":
                raise self._create_error(Fault.MISSING_OPERATOR, self._token)
            kind = self._take_token().text if self._token.text in ("*", "/") else "*"
            expression = self._apply_operation(first, kind, expression, self._parse_power())
        return expression

    def _starts_factor(self) -> bool:
        kind, text = self._token[:2]
        if text == "|":
            return self._closers[-1] != "|"
        return kind in ("number", "symbol", "function") or text in (*BRACKETS, "√")

    def _parse_power(self) -> Expression:
        """Parse signs, an atom and its exponent: −x² is −(x²), and 2^x^2 is 2^(x²)."""
        first = self._token
        with self._enter_level():
            if first.text in ("+", "-"):
                self._take_token()
                operand = self._parse_power()
                if first.text == "-" and operand.kind == "number":
                    return create_number(-operand.number)
                return (
                    self._apply_operation(first, "negate", operand)
                    if first.text == "-"
                    else operand
                )
            base = self._parse_atom()
            if self._token.text != "^":
                return base
            self._take_token()
            return self._apply_operation(first, "^", base, self._parse_power())

    def _parse_atom(self) -> Expression:
        token = self._token
        if token.text in (*BRACKETS, "|"):
            (expression,) = self._parse_group()
            return (
                self._apply_operation(token, "abs", expression) if token.text == "|" else expression
            )
        if token.kind in ("operator", "end") and token.text != "√":
            raise self._create_error(Fault.MISSING_OPERAND, token)
        self._take_token()
        if token.kind == "symbol":
            return create_symbol(token.text)
        if token.kind == "number":
            if not np.isfinite(value := float(token.text)):
                raise self._create_error(Fault.NOT_FINITE, token)
            return create_number(Fraction(repr(value)))
        if token.text == "√":
            with self._enter_level():
                return self._apply_operation(token, "sqrt", self._parse_atom())
        return self._parse_call(token)

    def _parse_group(self, takes_commas: bool = False) -> list[Expression]:
        opener = self._take_token()
        self._closers.append(closer := BRACKETS.get(opener.text, "|"))
        expressions = [self._parse_sum()]
        while takes_commas and self._token.text in (",", ";"):
            self._take_token()
            expressions.append(self._parse_sum())
        if self._token.text != closer:
            if self._token.text in self._closers:
                raise self._create_error(Fault.UNCLOSED_BRACKET, opener)
            raise self._create_error(Fault.UNEXPECTED_TOKEN, self._token)
        self._closers.pop()
        self._take_token()
        return expressions

    def _parse_call(self, function: Token) -> Expression:
        """Parse what follows the name `function`: sin(x), sin 2x, sin²x or sin⁻¹(x)."""
        name, exponent = function.text, None
        if name == "frac":  # As in LaTeX.
            return self._apply_operation(function, "/", self._parse_atom(), self._parse_atom())
        if self._token.text == "^":
            self._take_token()
            exponent = self._parse_power()
            if exponent.value == -1 and name in ("sin", "cos", "tan"):
                name, exponent = f"arc{name}", None
        if self._token.text in BRACKETS:
            arguments = self._parse_group(takes_commas=True)
        else:
            arguments = [self._parse_power()]
            while self._token.kind == "symbol":
                arguments = [
                    self._apply_operation(function, "*", arguments[0], self._parse_power())
                ]
        if len(arguments) != (2 if name in TWO_ARGUMENT_FUNCTIONS else 1):
            raise self._create_error(Fault.ARGUMENT_COUNT, function)
        if name == "relu":
            name, arguments = "max", [create_number(0), *arguments]
        call = self._apply_operation(function, "^" if name == "pow" else name, *arguments)
        return call if exponent is None else self._apply_operation(function, "^", call, exponent)
