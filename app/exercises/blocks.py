"""An exercise's paragraphs and tables. They hold plain text, which only `render_html` escapes."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.check.implementation import Implementation

_MAX_COLUMNS = 6


class Formulas(NamedTuple):
    lines: Sequence[str]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # Each begins with its label.


type Block = str | Formulas | Table


def format_given(value: float) -> str:
    """Return every digit of a given number, without floating-point noise."""
    return _format_positional(value, 12)


def format_result(value: float) -> str:
    return _format_positional(0.0 if abs(value) < 1e-14 else value, 6)


def _format_positional(value: float, digit_count: int) -> str:
    text = np.format_float_positional(value + 0.0, digit_count, fractional=False, trim="-")
    return text.replace("-", "−")


def create_column_table(
    label: str, row_labels: Iterable[object], columns: Mapping[str, FloatArray], is_given: bool
) -> Table:
    format_value = format_given if is_given else format_result
    rows = zip(row_labels, *columns.values(), strict=True)
    return Table([label, *columns], [[str(name), *map(format_value, row)] for name, *row in rows])


def create_weight_tables(
    program: Implementation, vectors: Mapping[str, FloatArray], is_given: bool
) -> list[Block]:
    """Return a table for each layer, or each unit of a wide one, with a row for each vector."""
    indices, tables = np.arange(program.objective.parameter_count), list[Block]()
    layers = program.split_layers(indices) or [indices]
    parts = (part for each in layers for part in (each if each.size > _MAX_COLUMNS else [each]))
    for part in parts:
        columns = {
            format_weight_symbol(program.objective, index): np.array(
                [vector[index] for vector in vectors.values()]
            )
            for index in part.ravel().tolist()
        }
        tables.append(create_column_table("", vectors, columns, is_given))
    return tables


def render_html(blocks: Iterable[Block]) -> str:
    """Return one line of HTML. Its styles are inline, because Moodle drops a style sheet."""
    return "".join(map(_render_block, blocks))


def _render_block(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"
    if isinstance(block, Formulas):
        return f'<p style="margin-left:1.5em">{"<br>".join(map(html.escape, block.lines))}</p>'

    def render_row(tag: str, cells: Sequence[str]) -> str:
        opening = f'<{tag} style="padding:0 .6em;text-align:right">'
        return f"<tr>{''.join(f'{opening}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    rows = [render_row("th", block.header), *(render_row("td", row) for row in block.rows)]
    return f'<table style="margin-bottom:.6em">{"".join(rows)}</table>'
