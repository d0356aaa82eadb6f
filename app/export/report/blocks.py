"""The parts of a report. The template renders each by its `kind`, and escapes all text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from descentlab.app.export.report.svg import Svg

_PAGE_WIDTH, _MAX_LABEL_WIDTH = 112, 36  # In characters, on a printed page.
_MIN_COLUMN_WIDTH = 10


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    style: str = ""  # A CSS class: "note", "caution" or "formula".


@dataclass(frozen=True)
class Items:
    kind: ClassVar = "items"
    texts: Sequence[str]


@dataclass(frozen=True)
class Grid:
    """A table, whose first column names its rows."""

    kind: ClassVar = "grid"
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    is_text: bool = False  # Whether the cells are sentences, which are left-aligned and wrap.

    def list_parts(self) -> list[list[list[str]]]:
        """Return the header and the rows, cut into equal parts that each fit a page's width."""
        lengths = [max(map(len, column)) for column in zip(*self.rows, strict=True)] or [0, 0]
        available = _PAGE_WIDTH - min(lengths[0], _MAX_LABEL_WIDTH)
        needed = sum(max(length + 2, _MIN_COLUMN_WIDTH) for length in lengths[1:])
        part_count = 1 if self.is_text else math.ceil(needed / available)
        width = math.ceil((len(self.header) - 1) / part_count)
        return [
            [[row[0], *row[start : start + width]] for row in (self.header, *self.rows)]
            for start in range(1, len(self.header), width)
        ]


@dataclass(frozen=True)
class Figure:
    kind: ClassVar = "figure"
    caption: str
    plots: Sequence[Svg]
    legend: Svg | None = None


type Block = Paragraph | Items | Grid | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]  # A section without any is omitted.
