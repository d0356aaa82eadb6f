"""The distinct cells of a column, each parsed once."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, pairwise
from typing import cast

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.progress import Progress
from descentlab.data import diagnostics
from descentlab.data.readers import cells as parsing
from descentlab.data.readers.cells import Cell, ParsedNumber
from descentlab.data.readers.grid import Block, Chunk, EncodedCells, encode_cells
from descentlab.data.readers.location import RawColumn

_NOT_A_NUMBER = ParsedNumber(math.nan, math.nan)
_MIN_FREE_TEXT_COUNT = 2000
_CELLS_PER_CHECK = 20_000


class ColumnCells:
    """Arrays are indexed like `cells`. Rows that a format parsed already are in `parsed_chunks`."""

    def __init__(
        self,
        raw: RawColumn,
        missing_values: Collection[str],
        progress: Progress,
        as_text: bool = False,
    ) -> None:
        """With `as_text`, load the original text of the rows that were parsed as numbers."""
        self.name, self._blocks = raw.declaration.name, raw.blocks
        self.diagnostics: list[object] = []
        self._chunks = [_get_chunk(block, raw.index, as_text) for block in raw.blocks]
        self.parsed_chunks = [
            chunk for chunk in self._chunks if not isinstance(chunk, EncodedCells)
        ]
        encoded = [chunk for chunk in self._chunks if isinstance(chunk, EncodedCells)]
        merged = encode_cells(list(chain.from_iterable(chunk.cells for chunk in encoded)))
        self.cells = merged.cells
        spans = pairwise(accumulate((len(chunk.cells) for chunk in encoded), initial=0))
        # Per encoded chunk: the index in `cells` of each of its cells, then -1 for missing.
        self._mappings = [np.concatenate([merged.codes[start:stop], [-1]]) for start, stop in spans]
        self.is_free_text = len(self.cells) > _MIN_FREE_TEXT_COUNT and _is_free_text(self.cells)
        self.point, self.comma = np.full((2, len(self.cells)), math.nan)
        self.is_censored, self.is_error, self.is_placeholder = np.zeros(
            (3, len(self.cells)), dtype=bool
        )
        self.units: Sequence[str] = ()
        if self.is_free_text:  # Hundreds of thousands of identifiers need no parsing.
            self.is_missing = self.match_texts(parsing.MISSING_TOKENS)
        else:
            self._parse_cells(progress)
        self.is_declared_missing = self.match_texts(missing_values)
        self.is_missing |= self.is_declared_missing
        self.point[self.is_missing] = self.comma[self.is_missing] = math.nan
        self.is_number = ~(np.isnan(self.point) & np.isnan(self.comma))
        self.is_word = ~(self.is_number | self.is_missing | self.is_error | self.is_placeholder)

    def _parse_cells(self, progress: Progress) -> None:
        numbers: list[ParsedNumber] = []
        for start in range(0, len(self.cells), _CELLS_PER_CHECK):
            progress.check_cancelled()
            part = self.cells[start : start + _CELLS_PER_CHECK]
            numbers += (number or _NOT_A_NUMBER for number in map(parsing.parse_number, part))
        if numbers:
            self.point[:], self.comma[:], self.units, self.is_censored[:] = zip(
                *numbers, strict=True
            )
        self.is_missing = np.zeros(len(self.cells), dtype=bool)
        for index in np.flatnonzero(np.isnan(self.point) & np.isnan(self.comma)).tolist():
            text = parsing.format_cell(self.cells[index])
            self.is_missing[index] = parsing.is_missing(text)
            self.is_error[index] = parsing.is_formula_error(text) and not self.is_missing[index]
            self.is_placeholder[index] = parsing.is_numeric_placeholder(text)

    @cached_property
    def texts(self) -> Sequence[str]:
        if self.is_free_text:
            return cast(Sequence[str], self.cells)
        return list(map(parsing.format_cell, self.cells))

    @property
    def has_decimal_text(self) -> bool:
        numbers = compress(self.cells, self.is_number)
        return any(isinstance(cell, str) and ("." in cell or "," in cell) for cell in numbers)

    def match_texts(self, texts: Collection[str]) -> BoolArray:
        """Return a mask of the cells that equal one of `texts`."""
        mask = np.zeros(len(self.cells), dtype=bool)
        if texts and (matches := set(texts).intersection(self.texts)):
            mask[:] = [text in matches for text in self.texts]
        return mask

    @cached_property
    def counts(self) -> FloatArray:
        """The number of rows that hold each cell."""
        encoded = (chunk for chunk in self._chunks if isinstance(chunk, EncodedCells))
        counts = np.zeros(len(self.cells) + 1)
        for chunk, mapping in zip(encoded, self._mappings, strict=True):
            chunk_counts = np.bincount(chunk.codes.astype(np.intp) + 1, minlength=len(mapping))
            np.add.at(counts, mapping[:-1], chunk_counts[1:].astype(float))
        return counts[:-1]

    def count_rows(self, mask: BoolArray) -> int:
        return int(self.counts[mask].sum()) if mask.any() else 0

    def expand(self, cell_values: FloatArray, include_parsed: bool = True) -> FloatArray:
        """Convert a value per distinct cell to a value per row."""
        cell_values, mappings = np.append(cell_values, math.nan), iter(self._mappings)
        parts = [
            cell_values[next(mappings)].take(chunk.codes)
            if isinstance(chunk, EncodedCells)
            else (chunk if include_parsed else np.full(len(chunk), math.nan))
            for chunk in self._chunks
        ]
        return np.concatenate(parts, dtype=float)

    def get_line(self, row: int) -> int:
        for block in self._blocks:
            if row < len(block.lines):
                break
            row -= len(block.lines)
        return block.lines[row]

    def find_examples(self, mask: BoolArray) -> tuple[tuple[int, str], ...]:
        """Return the line and text of the first rows that hold a cell in `mask`."""
        indices = self.expand(np.where(mask, np.arange(len(mask)), math.nan), include_parsed=False)
        rows = np.flatnonzero(~np.isnan(indices))[: diagnostics.MAX_EXAMPLES].tolist()
        return tuple((self.get_line(row), str(self.cells[int(indices[row])])) for row in rows)

    def report_example(self, warning_type: type[diagnostics.CellWarning], mask: BoolArray) -> None:
        """Add a warning that cites the first row with a cell in `mask`, if there is one."""
        if mask.any():
            examples = self.find_examples(mask)[:1]
            self.diagnostics += (warning_type(self.name, *example) for example in examples)

    def report_invalid(self, mask: BoolArray) -> None:
        if mask.any():
            examples = self.find_examples(mask)
            self.diagnostics.append(
                diagnostics.NonNumericCells(self.name, self.count_rows(mask), examples)
            )


def _get_chunk(block: Block, index: int, as_text: bool) -> Chunk:
    chunk = block.chunks[index]
    if as_text and index in block.text_loaders:
        return block.text_loaders[index]()
    return chunk if isinstance(chunk, EncodedCells) or not as_text else encode_cells(chunk.tolist())


def _is_free_text(cells: Sequence[Cell]) -> bool:
    """Return whether `cells` are trimmed strings, of which hardly any is a number."""
    sample = cells[:: len(cells) // 200]
    if sum(parsing.parse_number(cell) is not None for cell in sample) > 0.05 * len(sample):
        return False
    return set(map(type, cells)) == {str} and list(map(str.strip, cells)) == cells  # type: ignore[arg-type]
