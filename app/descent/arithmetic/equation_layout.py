"""Arranges a step's equations as boxes or as text: the rule above its numbers, then the details."""

from descentlab.app.descent.arithmetic.rule_equations import StepEquations
from descentlab.app.descent.arithmetic.step_size_equations import Equation
from descentlab.app.widgets.expression import Node, format_node, list_terms
from descentlab.app.widgets.expression_layout import (
    EM,
    Box,
    combine_boxes,
    create_space,
    join_boxes,
    layout_node,
    layout_operator,
)

_RULE_OPERATORS = ("←", "−", "·", "=")
_RULE_SIZE = round(1.25 * EM)
_LINE_GAP, _BLOCK_GAP = 0.22 * EM, 0.55 * EM


def format_equations(equations: StepEquations) -> str:
    def format_terms(terms: tuple[Node, ...]) -> str:
        pairs = zip(_RULE_OPERATORS, terms[1:], strict=False)
        return format_node(terms[0]) + "".join(f" {op} {format_node(term)}" for op, term in pairs)

    details = (
        f"{format_node(name)} {relation} {' = '.join(map(format_node, sides))}"
        for name, relation, sides in equations.details
    )
    rule_lines = (format_terms(terms) for terms in (equations.rule, equations.vectors) if terms)
    return "\n".join([*rule_lines, *details])


def layout_equations(equations: StepEquations, max_width: float) -> Box:
    """Break lines that are wider than `max_width` before an equals sign, or within a sum."""
    children, bottom = [], 0.0
    indent = max(layout_node(equation.name).width for equation in equations.details)
    details = [
        line for each in equations.details for line in _layout_detail(each, indent, max_width)
    ]
    for block in (_layout_rule(equations, max_width), details) if equations.rule else (details,):
        for line in block:
            children.append((0.0, bottom + line.ascent, line))
            bottom += line.height + _LINE_GAP
        bottom += _BLOCK_GAP
    return combine_boxes(children)


def _layout_rule(equations: StepEquations, max_width: float) -> list[Box]:
    """Center each symbol of the rule above its numbers."""
    symbols = [layout_node(node, _RULE_SIZE) for node in equations.rule]
    numbers = [layout_node(node) for node in equations.vectors]
    for index, text in enumerate(_RULE_OPERATORS[:-1]):
        symbols.insert(2 * index + 1, layout_operator(text))
        numbers.insert(2 * index + 1, layout_operator(text))
    result = join_boxes([layout_operator("="), numbers.pop()])
    row = join_boxes(numbers)
    pairs = zip(symbols, row.children, strict=True)
    rule = combine_boxes(
        [(x + (below.width - box.width) / 2, 0, box) for box, (x, _y, below) in pairs]
    )
    return [rule, *wrap_parts([row, result], numbers[0].width, max_width)]


def _layout_detail(equation: Equation, indent: float, max_width: float) -> list[Box]:
    name = layout_node(equation.name)
    relations = [equation.relation, *"=" * (len(equation.sides) - 1)]
    parts = [
        join_boxes([layout_operator("+" if index else relation), layout_node(term)])
        for relation, side in zip(relations, equation.sides, strict=True)
        for index, term in enumerate(list_terms(side))
    ]
    first = combine_boxes([(indent - name.width, 0, name), (indent, 0, parts[0])])
    return wrap_parts([first, *parts[1:]], indent, max_width)


def wrap_parts(parts: list[Box], indent: float, max_width: float) -> list[Box]:
    lines, width = [[parts[0]]], parts[0].width
    for part in parts[1:]:
        if width + part.width > max_width:
            lines.append([create_space(width := indent)])
        lines[-1].append(part)
        width += part.width
    return list(map(join_boxes, lines))
