"""Parses the Unicode formulas that optimizers, losses, penalties and schedules declare."""

import re
import unicodedata
from collections import deque
from functools import lru_cache

from descentlab.app.widgets.expression import FUNCTIONS, Node

_CLOSING = {"(": ")", "[": "]", "⌊": "⌋", "|": "|"}
_RELATIONS = ("<", "≤", ">", "≥")
_SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹ᵗ"
_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?"
_SYMBOL = r"[A-Za-zΑ-Ωα-ω][₀-₉ⱼ]*"
_ASCII_OPERATORS = {"-": "−", "*": "·", "**": "^", "×": "·", "sqrt": "√"}


@lru_cache(maxsize=256)
def parse_formula(formula: str, symbols: tuple[str, ...] = ()) -> Node:
    """Return the tree of `formula`, or one text node if its notation is unknown.

    A symbol is one of `symbols`, or else one letter with its subscript.
    """
    names = sorted(filter(None, [*symbols, *FUNCTIONS, "sqrt", "**"]), key=len, reverse=True)
    patterns = [f"(?:{'|'.join(map(re.escape, names))})(?![₀-₉])", _NUMBER, _SYMBOL]
    tokens = re.findall("|".join([*patterns, f"[{_SUPERSCRIPTS}]+", r"\S"]), formula)
    parser = _Parser([_ASCII_OPERATORS.get(token, token) for token in tokens], symbols)
    try:
        return parser.parse_until("")
    except ValueError:
        return Node("text", formula)


class _Parser:
    """Recursive descent. The empty token marks the end."""

    def __init__(self, tokens: list[str], symbols: tuple[str, ...]) -> None:
        self._tokens, self._symbols = deque([*tokens, ""]), symbols

    def parse_until(self, closing: str) -> Node:
        node = self._parse_sum(closing)
        if self._tokens[0] in _RELATIONS or (self._tokens[0], closing) == (",", ")"):
            node = Node("infix", self._tokens.popleft(), (node, self._parse_sum(closing)))
        if (token := self._tokens.popleft()) != closing:
            raise ValueError(f"expected token {closing!r}, got {token!r}")
        return node

    def _parse_sum(self, closing: str) -> Node:
        node = self._parse_product(closing)
        while self._tokens[0] in ("+", "−"):
            node = Node("infix", self._tokens.popleft(), (node, self._parse_product(closing)))
        return node

    def _parse_product(self, closing: str) -> Node:
        node = self._parse_power()
        while self._tokens[0] not in ("", closing, "+", "−", ",", *_RELATIONS):
            operator_text = self._tokens.popleft() if self._tokens[0] in ("·", "/") else ""
            node = Node("infix", operator_text, (node, self._parse_power()))
        return node

    def _parse_power(self) -> Node:
        node, token = self._parse_atom(), self._tokens[0]
        if token == "^":
            self._tokens.popleft()
            return Node("power", "", (node, self._parse_power()))
        if token and token[0] in _SUPERSCRIPTS:
            exponent = unicodedata.normalize("NFKC", self._tokens.popleft())
            return Node("power", "", (node, parse_formula(exponent)))
        return node

    def _parse_atom(self) -> Node:
        token = self._tokens.popleft()
        if token in _CLOSING:
            return Node("group", token + _CLOSING[token], (self.parse_until(_CLOSING[token]),))
        if token in self._symbols:
            return Node("symbol", token)
        if token in ("−", "√", *FUNCTIONS):
            operand = self._parse_power() if token == "−" else self._parse_atom()
            return Node("prefix", token, (operand,))
        if re.fullmatch(_NUMBER, token):
            return Node("number", token)
        if re.fullmatch(_SYMBOL, token):
            return Node("symbol", token)
        raise ValueError(f"expected an operand, got token {token!r}")
