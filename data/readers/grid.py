"""The cells and declarations that every format supplies to the later stages."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.data.errors import LimitKind, TooLargeError
from descentlab.data.read_options import MAX_COLUMNS, ReadOptions
from descentlab.data.readers.cells import Cell, is_blank
from descentlab.data.table import ColumnKind, ExclusionReason

THREAD_COUNT = min(os.cpu_count() or 1, 6)
_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS, _SAMPLE_CELL_COUNT = 15, 300, 2500


class Record(NamedTuple):
    line: int  # From 1. In a workbook, the row number.
    cells: Sequence[Cell]
    has_open_quote: bool = False

    @property
    def is_empty(self) -> bool:
        return all(map(is_blank, self.cells))

    @property
    def filled_cells(self) -> list[Cell]:
        return [cell for cell in self.cells if not is_blank(cell)]


@dataclass(frozen=True, eq=False)
class EncodedCells:
    codes: IntArray  # Per row, an index into `cells`, or -1 for a missing value.
    cells: Sequence[Cell]

    def __len__(self) -> int:
        return len(self.codes)


Chunk = FloatArray | EncodedCells  # One column of a block.


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows of equal length, stored by column."""

    lines: Sequence[int]
    chunks: Sequence[Chunk]
    # For the chunks that were parsed as numbers: loaders of their original text, by column.
    text_loaders: Mapping[int, Callable[[], EncodedCells]] = field(default_factory=dict)
    subdivide: Callable[[], Iterable[Record | Block]] = tuple  # Yields the same rows in parts.


@dataclass(frozen=True)
class Declaration:
    """What a file states about one column."""

    name: str
    kind: ColumnKind | None = None
    labels: Mapping[Cell, str] = field(default_factory=dict)  # By cell value.
    is_target: bool = False
    exclusion_reason: ExclusionReason | None = None


@dataclass(eq=False)
class Grid:
    head: list[Record]  # The records up to the end of `sample`, including empty ones.
    body: Iterator[Record | Block]  # The rest, which can be iterated once.
    line_count: float  # An estimate, for progress reports.
    settings: ReadOptions  # The separator, decimal mark and sheet that the format determined.
    block_decimal: str = "."  # The decimal mark with which blocks were parsed.
    declarations: Sequence[Declaration] = ()  # Where present, every record is a data row.
    sheets: tuple[str, ...] = ()
    diagnostics: list[object] = field(default_factory=list)  # Complete once `body` is exhausted.

    @property
    def sample(self) -> list[Record]:
        return [record for record in self.head if not record.is_empty]


def encode_cells(cells: Sequence[Cell]) -> EncodedCells:
    """Number the distinct `cells` in the order of their first occurrence. NaN is missing."""
    if len(set(cells[:_MAX_SAMPLE_ROWS])) == _MAX_SAMPLE_ROWS:
        # Sorting the hashes proves that identifiers are distinct, in half the time of a set.
        hashes = np.sort(np.fromiter(map(hash, cells), np.int64, len(cells)))
        if (hashes[1:] != hashes[:-1]).all():
            return EncodedCells(np.arange(len(cells)), cells)
    distinct_cells = [cell for cell in dict.fromkeys(cells) if cell == cell]
    codes = map(dict(zip(distinct_cells, count())).get, cells, repeat(-1))
    return EncodedCells(np.fromiter(codes, np.intp, len(cells)), distinct_cells)


def take_head(records: Iterator[Record], first_line: int | None = None) -> list[Record]:
    """Consume `records` until enough non-empty ones from `first_line` on show the layout."""
    head: list[Record] = []
    row_count = cell_count = 0
    for record in records:
        is_empty = record.is_empty
        head.append(record._replace(cells=record.cells[:1]) if is_empty else record)
        if is_empty or record.line < (first_line or 1):
            continue
        row_count, cell_count = row_count + 1, cell_count + len(record.cells)
        if cell_count > _MAX_SAMPLE_ROWS * MAX_COLUMNS:
            raise TooLargeError(LimitKind.COLUMNS, MAX_COLUMNS)
        if row_count >= (
            _MIN_SAMPLE_ROWS if cell_count >= _SAMPLE_CELL_COUNT else _MAX_SAMPLE_ROWS
        ):
            break
    return head


def find_modal_width(records: Sequence[Record]) -> int:
    """Return the cell count of a data row. Later rows weigh more, because titles come first."""
    votes: Counter[int] = Counter()
    for index, record in enumerate(records):
        width = len(record.cells)
        votes[width] += (2 + (2 * index >= len(records))) * (1 if width == 1 else 4)
    return max(votes, key=votes.__getitem__, default=1)
