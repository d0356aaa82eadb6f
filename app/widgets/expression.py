"""A formula as an immutable tree, which can be evaluated, filled with numbers and written out."""

import operator
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from descentlab.app.messages.numbers import format_number
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.logistic import sigmoid

type NodeKind = Literal[
    "number",
    "symbol",
    "text",
    "infix",  # `text` is the operator between two children; empty for an implicit product.
    "prefix",  # `text` is −, √, Σ or a function's name.
    "sum",  # Any number of terms, between which a line can break.
    "power",
    "group",  # `text` is the two delimiters.
    "matrix",  # Its children are columns.
    "column",
    "caption",  # `text` is written below the child.
]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sign", "sin", "cos", "tanh", "exp", "log", "abs")},
    "ln": np.log,
    "σ": sigmoid,
    "max": lambda arguments: np.max(arguments, axis=0),
    "clip": lambda value: np.clip(value, -1, 1),
}
_PREFIXES: dict[str, Callable[..., Any]] = {**FUNCTIONS, "−": operator.neg, "√": np.sqrt}
_GROUPS: dict[str, Callable[..., Any]] = {"⌊⌋": np.floor, "||": np.abs}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "−": operator.sub,
    "·": operator.mul,
    "": operator.mul,
    "/": np.divide,
    ",": lambda *arguments: np.broadcast_arrays(*arguments),
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}
PRODUCT_OPERATORS = ("·", "", "/")


class Node(NamedTuple):
    kind: NodeKind
    text: str = ""
    children: tuple[Node, ...] = ()
    tag: Hashable = None  # What the node stands for, which sets its color and its hover target.


def create_number(value: float, digits: int, tag: Hashable = None) -> Node:
    return Node("number", format_number(value, digits), (), tag)


def create_infix(left: Node, operator_text: str, right: Node) -> Node:
    """Join two nodes, adding the parentheses that a negative `right` needs."""
    if operator_text in ("+", "−", *PRODUCT_OPERATORS) and _is_negative(right):
        right = _parenthesize(right)
    return Node("infix", operator_text, (left, right))


def list_terms(node: Node) -> list[Node]:
    """Return the terms of a sum, with the parentheses that they need, or else `node` itself."""
    if node.kind != "sum":
        return [node]
    first, *others = node.children
    return [first, *(create_infix(first, "+", term).children[1] for term in others)]


@np.errstate(all="ignore")
def evaluate_node(node: Node, values: Mapping[str, Real]) -> Real:
    """Raise KeyError if `node` has a symbol that is not in `values`."""
    if node.kind == "number":
        return float(node.text)
    if node.kind in ("symbol", "text"):
        return values[node.text]
    operands = [evaluate_node(child, values) for child in node.children]
    functions: dict[str, dict[str, Callable[..., Any]]] = {
        "infix": _OPERATORS,
        "prefix": _PREFIXES,
        "power": {"": np.power},
        "group": {"()": np.asarray, "[]": np.asarray} | _GROUPS,
    }
    return np.asarray(functions[node.kind][node.text](*operands), dtype=np.float64)


def substitute_symbols(node: Node, replacements: Mapping[str, Node]) -> Node:
    """Return `node` with `replacements` for its symbols, and the punctuation that numbers need."""
    if not node.children:
        return replacements.get(node.text, node) if node.kind == "symbol" else node
    first, *rest = (substitute_symbols(child, replacements) for child in node.children)
    if node.kind == "infix":
        needs_dot = not node.text and (first.kind == "number" or _starts_with_number(rest[0]))
        return create_infix(first, "·" if needs_dot else node.text, rest[0])
    is_base = node.kind == "power" and ("e" if first.kind == "number" else "⁾") in first.text
    if is_base or (node.kind in ("power", "prefix") and _is_negative(first)):
        first = _parenthesize(first)
    return node._replace(children=(first, *rest))


@lru_cache(maxsize=256)
def format_node(node: Node) -> str:
    """Return `node` as one line of text. A matrix is written by rows, separated by semicolons."""
    parts = [format_node(child) for child in node.children]
    match node.kind:
        case "infix":
            return {"·": "·", "": "", ",": ", "}.get(node.text, f" {node.text} ").join(parts)
        case "sum":
            return " + ".join(map(format_node, list_terms(node)))
        case "prefix":
            return node.text + " " * (node.text == "Σ") + parts[0]
        case "power":
            return "^".join(parts)
        case "group":
            return node.text[0] + parts[0] + node.text[1]
        case "matrix":
            rows = zip(*(column.children for column in node.children), strict=True)
            return "[" + "; ".join(", ".join(map(format_node, row)) for row in rows) + "]"
        case "caption":
            return f"{parts[0]} {{{node.text}}}"
    return node.text


def _parenthesize(node: Node) -> Node:
    if node.kind == "caption":
        return node._replace(children=(_parenthesize(node.children[0]),))
    return Node("group", "()", (node,))


def _is_negative(node: Node) -> bool:
    if node.kind in ("infix", "caption") and node.text != "/":
        return _is_negative(node.children[0])
    return node.kind in ("number", "prefix") and node.text.startswith("−")


def _starts_with_number(node: Node) -> bool:
    if node.kind in ("infix", "power", "caption"):
        return _starts_with_number(node.children[0])
    return node.kind == "number"
