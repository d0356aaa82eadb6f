"""Orange's column declarations: rows of types and flags, or prefixes such as `cD#name`."""

import re
from dataclasses import replace
from itertools import zip_longest

from descentlab.data.readers.cells import format_cell
from descentlab.data.readers.grid import Declaration, Grid, find_modal_width
from descentlab.data.table import ColumnKind, ExclusionReason

_KINDS = {
    "c": ColumnKind.NUMBER,
    "d": ColumnKind.CATEGORY,
    "s": ColumnKind.TEXT,
    "t": ColumnKind.DATE,
}
_TYPE_LETTERS = {"continuous": "c", "discrete": "d", "string": "s", "text": "s", "time": "t"}
_FLAG = re.compile(r"c|class|m|meta|i|ignore|w|weight|.+=.*")
_PREFIXED_NAME = re.compile(r"([cmi]?)([CDST]?)([cmi]?)#(.+)")


def apply_orange_header(grid: Grid) -> Grid:
    """Return `grid` with the declarations of its Orange header, if it has one."""
    rows = [[format_cell(cell) for cell in record.cells] for record in grid.head[:3]]
    width = find_modal_width(grid.sample)
    if len(rows) < 3 or len(rows[0]) != width:
        return grid
    names, types, flags = rows
    # Rows of value lists alone look like text, so they need a flag to confirm them.
    is_confirmed = any(flags) or any(text in _KINDS or text in _TYPE_LETTERS for text in types)
    if is_confirmed and _is_type_row(types) and _is_flag_row(flags, width):
        columns = list(zip_longest(names, types, flags, fillvalue=""))[:width]
        header_row_count = 3
    else:
        matches = [_PREFIXED_NAME.fullmatch(name) for name in names]
        if sum(len(match[1] + match[2] + match[3]) for match in matches if match) < 2:
            return grid
        columns = [
            (match[4], match[2].lower(), match[1] or match[3]) if match else (name, "", "")
            for name, match in zip(names, matches, strict=True)
        ]
        header_row_count = 1
    declarations = [_declare_column(*column) for column in columns]
    return replace(grid, head=grid.head[header_row_count:], declarations=declarations)


def _is_type_row(types: list[str]) -> bool:
    """A type is a keyword, or the space-separated values of a categorical column."""
    keyword_count = sum(text in _KINDS or text in _TYPE_LETTERS for text in types)
    list_count = sum(" " in text for text in types)
    return 0 < keyword_count + list_count == len(types) - types.count("")


def _is_flag_row(flags: list[str], width: int) -> bool:
    words = " ".join(flags).split()
    is_sparse = sum(map(bool, flags)) < width or "class" in words  # Unlike one-letter data.
    return is_sparse and all(map(_FLAG.fullmatch, words))


def _declare_column(name: str, type_text: str, flags: str) -> Declaration:
    roles = {word[0] for word in flags.split() if "=" not in word}
    kind = (
        ColumnKind.CATEGORY
        if " " in type_text
        else _KINDS.get(_TYPE_LETTERS.get(type_text, type_text))
    )
    return Declaration(
        name, kind, {}, "c" in roles, ExclusionReason.DECLARED if roles - {"c"} else None
    )
