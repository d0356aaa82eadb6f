"""Stage 3: locate the table in a grid, and name its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from descentlab.core.progress import Progress
from descentlab.data import diagnostics, errors
from descentlab.data.readers.cells import is_blank
from descentlab.data.readers.grid import Block, Chunk, Declaration, EncodedCells, Grid
from descentlab.data.readers.header import Layout, find_layout
from descentlab.data.readers.rows import RowFilter
from descentlab.data.table import ExclusionReason, get_default_name, normalize_label

_PANDAS_PLACEHOLDER = re.compile(r"Unnamed: \d+(\.\d+)?")
_PROGRESS_FRACTION = 0.9
_RECORDS_PER_REPORT = 2000


@dataclass(frozen=True, eq=False)
class RawColumn:
    declaration: Declaration
    index: int  # In the file.
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: list[RawColumn]
    header_line: int | None
    diagnostics: list[object]


def locate_table(grid: Grid, header_line: int | None, progress: Progress) -> RawTable:
    if grid.declarations:
        layout = Layout([item.name for item in grid.declarations], len(grid.declarations))
    else:
        layout = find_layout(grid.sample, header_line)
    row_filter = RowFilter(layout)
    for count, item in enumerate(chain(grid.head, grid.body), 1):
        row_filter.add(item)
        if isinstance(item, Block) or count % _RECORDS_PER_REPORT == 0:
            line = item.lines[-1] if isinstance(item, Block) else item.line
            progress.report(_PROGRESS_FRACTION * min(line / grid.line_count, 1))
    table = RawTable([], layout.header_line, [*layout.diagnostics, *row_filter.finish()])
    reserved_keys = set(map(normalize_label, layout.names))
    suffixes: dict[str, int] = {}
    for index, given_name in enumerate(layout.names):
        given_name = "" if _PANDAS_PLACEHOLDER.fullmatch(given_name) else given_name
        if not given_name and all(_is_empty(block.chunks[index]) for block in row_filter.blocks):
            continue
        name = stem = given_name or get_default_name(len(table.columns))
        if normalize_label(stem) in suffixes:
            while name == stem or normalize_label(name) in reserved_keys:
                suffixes[normalize_label(stem)] += 1
                name = f"{stem} ({suffixes[normalize_label(stem)]})"
            table.diagnostics.append(diagnostics.RenamedColumn(stem, name))
        suffixes.setdefault(normalize_label(name), 1)
        declaration = grid.declarations[index] if grid.declarations else Declaration(name)
        if layout.header_line and not given_name and len(table.columns) < 2:
            # `roles` verifies that the values are an index.
            declaration = replace(declaration, exclusion_reason=ExclusionReason.INDEX)
        table.columns.append(RawColumn(replace(declaration, name=name), index, row_filter.blocks))
    if not table.columns:
        raise errors.EmptyTableError
    if empty_count := len(layout.names) - len(table.columns):
        table.diagnostics.append(diagnostics.EmptyColumns(empty_count))
    return table


def _is_empty(chunk: Chunk) -> bool:
    if isinstance(chunk, EncodedCells):
        return all(map(is_blank, chunk.cells))
    return bool(np.isnan(chunk).all())
