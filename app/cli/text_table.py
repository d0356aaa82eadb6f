"""Tables for the terminal."""

import unicodedata
from collections.abc import Sequence


def format_table(rows: Sequence[Sequence[str]], text_column_count: int = 1) -> list[str]:
    """Return the lines: the first `text_column_count` columns left-aligned, the rest right."""
    widths = [max(map(_measure_width, column)) for column in zip(*rows, strict=True)]

    def pad_cell(cell: str, column: int) -> str:
        padding = " " * (widths[column] - _measure_width(cell))
        return cell + padding if column < text_column_count else padding + cell

    return ["  ".join(map(pad_cell, row, range(len(row)), strict=True)).rstrip() for row in rows]


def _measure_width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
