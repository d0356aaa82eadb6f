"""Spreadsheets and generated code, in which users' text stays text."""

import csv
import json
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from descentlab.app.messages.text import replace_unprintable
from descentlab.data.files import write_user_file

_FORMULA_PATTERN = re.compile(r"[\t\r]|\s*[=+\-@]")
_MARKUP_PATTERN = re.compile(r"([\\`*_\[\]<>&$#|!])")


class CsvFormat(StrEnum):
    COMMA = "comma"  # With decimal points.
    SEMICOLON = "semicolon"  # With decimal commas.


def escape_cell(value: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate. NaN becomes None."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA_PATTERN.match(value) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    csv_format: CsvFormat = CsvFormat.COMMA,
) -> None:
    """Write `rows`, whose numbers must be unformatted, with the UTF-8 BOM that Excel needs.

    `data.output_paths` must recognize `header`, or a later export cannot replace the file.
    """
    uses_semicolons = csv_format is CsvFormat.SEMICOLON
    format_cell = _format_decimal_comma_cell if uses_semicolons else escape_cell
    with (
        write_user_file(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        writer = csv.writer(file, delimiter=";" if uses_semicolons else ",")
        writer.writerow(map(format_cell, header))
        writer.writerows(map(format_cell, row) for row in rows)


def _format_decimal_comma_cell(value: object) -> object:
    cell = escape_cell(value)
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


def format_literal(value: object) -> str:
    """Return Python source for a string, number or list. All users' text must go through this."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(str(value) if isinstance(value, str) else value)


@dataclass(frozen=True)
class CodeCell:
    """One section of a script. `comment` is plain text, and a Markdown cell in a notebook."""

    comment: str
    code: str = ""


def write_code(path: Path, cells: Sequence[CodeCell]) -> None:
    """Write `cells` as a Jupyter notebook if `path` ends in `.ipynb`, else as a script."""
    text = format_notebook(cells) if path.suffix.lower() == ".ipynb" else format_script(cells)
    with write_user_file(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def format_script(cells: Sequence[CodeCell]) -> str:
    blocks = []
    for cell in cells:
        lines = [f"# {line}" for line in textwrap.wrap(replace_unprintable(cell.comment), 96)]
        blocks.append("\n".join([*lines, cell.code.strip("\n")]).strip("\n"))
    # Python reads "coding: x" in the first two lines as the encoding, so comments start later.
    return "#!/usr/bin/env python3\n\n" + "\n\n".join(blocks) + "\n"


def format_notebook(cells: Sequence[CodeCell]) -> str:
    json_cells: list[dict[str, object]] = []

    def add_cell(kind: str, source: str, **fields: object) -> None:
        if source:
            header = {"cell_type": kind, "id": f"cell-{len(json_cells)}", "metadata": {}}
            json_cells.append({**header, "source": source.splitlines(keepends=True), **fields})

    for cell in cells:
        add_cell(
            "markdown",
            _MARKUP_PATTERN.sub(
                lambda match: f"&#{ord(match[0])};", replace_unprintable(cell.comment)
            ),
        )
        add_cell("code", cell.code.strip("\n"), execution_count=None, outputs=[])
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": json_cells, "metadata": {"kernelspec": kernel}}
    return json.dumps({**notebook, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"
