"""Small test tables and comparison helpers."""

import numpy as np

from descentlab.data.read_options import PastedText, ReadOptions
from descentlab.data.readers import read_table

NAMES = ["size", "income", "town", "sick"]
ROWS = [
    [1.5, 1200.25, "Málaga", "yes"],
    [2.25, 980.5, "La Paz", "no"],
    [-0.5, 15300.75, "Málaga", "no"],
    [4.0, 2400.0, "Quito", "yes"],
    [3.75, 1234567.5, "La Paz", "no"],
    [0.125, 70.0, "Quito", "yes"],
]


def format_table(separator=",", number=repr, names=NAMES, quote=""):
    """Return `ROWS` as delimited text."""
    lines = [names] if names else []
    lines += [[cell if isinstance(cell, str) else number(cell) for cell in row] for row in ROWS]
    quoted = (
        [f'"{cell}"' if quote or (separator.strip() or " ") in cell else cell for cell in line]
        for line in lines
    )
    return "".join(separator.join(line) + "\n" for line in quoted)


def parse_table(text, **options):
    return read_table(PastedText(text), ReadOptions(**options))


def get_cells(column):
    if column.kind == "number":
        return [None if np.isnan(value) else value for value in column.values.tolist()]
    return [column.format_cell(row) or None for row in range(len(column.values))]


def get_rows(table):
    return [list(row) for row in zip(*map(get_cells, table.columns), strict=True)]


def find_diagnostics(table, kind):
    return [diagnostic for diagnostic in table.diagnostics if isinstance(diagnostic, kind)]


def select_option(combo_box, value):
    """Select `value` and emit `activated`, as a user selection does."""
    combo_box.setCurrentIndex(combo_box.values().index(value))
    combo_box.activated.emit(combo_box.currentIndex())
