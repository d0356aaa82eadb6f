"""Delimited text, split a block at a time.

pandas parses blocks on several threads. It pads short rows and reports no line numbers, so its
result is used only where a block proves regular. Other blocks are split record by record.
"""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from descentlab.core.arrays import BoolArray
from descentlab.data.errors import LimitKind, TooLargeError
from descentlab.data.read_options import MAX_ROWS, SPACES, ReadOptions
from descentlab.data.readers.cells import MISSING_TOKENS, PLAIN_NUMBER, is_blank, parse_number
from descentlab.data.readers.formats.tokenizer import LINE_END, Tokenizer, detect_dialect
from descentlab.data.readers.grid import (
    THREAD_COUNT,
    Block,
    Chunk,
    EncodedCells,
    Grid,
    Record,
    encode_cells,
    find_modal_width,
    take_head,
)

# Before pandas 3.1, the default parser is inexact in a float's last digits.
_PRECISION_OPTIONS: dict[str, Any] = (
    {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
)
BLOCK_BYTES = 2_000_000
MIN_BLOCK_BYTES = 20_000
BLOCK_BYTES_PER_COLUMN = 40_000  # pandas has a fixed cost for each column of each block.
_TAIL_LINE_COUNT = 15  # Split record by record, because they can be totals or notes.
_MIN_TAIL_BYTES = 2000
_MAX_HEADER_LINES = 1000


def split_delimited(data: bytes, options: ReadOptions) -> Grid:
    line_count = _count_lines(data[:BLOCK_BYTES]) * max(1, len(data) / BLOCK_BYTES) + 1
    if line_count > MAX_ROWS / 2 and _count_lines(data) > MAX_ROWS + _MAX_HEADER_LINES:
        raise TooLargeError(LimitKind.ROWS, MAX_ROWS)
    tokenizer = Tokenizer(data, detect_dialect(data, options.separator, options.header or 1))
    head = take_head(tokenizer.iterate_records(), options.header)
    sample = [row for row in head if row.line >= (options.header or 1) and not row.is_empty]
    splitter = _BlockSplitter(tokenizer, sample, options.decimal)
    body = splitter.iterate_body(
        tokenizer, _MIN_TAIL_BYTES + int(_TAIL_LINE_COUNT * len(data) / line_count)
    )
    settings = ReadOptions(separator=tokenizer.dialect.separator)
    return Grid(head, body, line_count, settings, splitter.decimal)


class _BlockSplitter:
    """`sample` selects each column's pandas dtype. That affects speed, never the result."""

    def __init__(self, tokenizer: Tokenizer, sample: list[Record], decimal: str | None) -> None:
        self._data, self._dialect = tokenizer.data, tokenizer.dialect
        self._width = find_modal_width(sample)
        rows = [row.cells for row in sample[len(sample) // 2 :] if len(row.cells) == self._width]
        self._text_dtypes: dict[int, str] = {}
        mark_balance = 0
        for index, cells in enumerate(zip(*rows, strict=True)):
            texts = {str(cell).strip() for cell in cells} - MISSING_TOKENS
            plain = [text for text in texts if PLAIN_NUMBER.fullmatch(text.lower().split("e")[0])]
            if 2 * len(plain) < len(texts):
                self._text_dtypes[index] = "object" if len(texts) > 0.9 * len(rows) else "category"
                continue
            for number in filter(None, map(parse_number, plain[: 20 if index < 100 else 1])):
                mark_balance += int(np.isnan(number.point)) - int(np.isnan(number.comma))
        self.decimal = decimal or ("," if mark_balance > 0 else ".")

    def iterate_body(self, tokenizer: Tokenizer, tail_bytes: int) -> Iterator[Record | Block]:
        stop = self._find_line_start(len(self._data) - tail_bytes)
        size = max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * self._width)
        yield from self._iterate_blocks(tokenizer, stop, size)
        yield from tokenizer.iterate_records()

    def _find_line_start(self, position: int) -> int:
        match = LINE_END.search(self._data, max(position, 0))
        return match.end() if match else len(self._data)

    def _iterate_blocks(
        self, tokenizer: Tokenizer, stop: int, size: int
    ) -> Iterator[Record | Block]:
        start = tokenizer.position
        if min(size, stop - start) < MIN_BLOCK_BYTES:
            yield from tokenizer.iterate_records(stop)
            return
        count = -(-(stop - start) // size)
        count += -count % THREAD_COUNT if count > 1 else 0  # So that threads finish together.
        offsets = (start + (stop - start) * part // count for part in range(1, count))
        spans = deque(pairwise(sorted({start, stop, *map(self._find_line_start, offsets)})))
        pending: deque[tuple[int, int, Future[Sequence[Chunk] | None]]] = deque()
        with ThreadPoolExecutor(THREAD_COUNT) as pool:
            while spans or pending:
                while spans and len(pending) <= THREAD_COUNT:
                    start, stop = spans.popleft()
                    pending.append((start, stop, pool.submit(self._parse_block, start, stop)))
                start, stop, future = pending.popleft()
                chunks = future.result()
                # After a quoted line break that crosses the boundary, `start` is inside a record.
                if chunks is None or tokenizer.position != start:
                    yield from self._iterate_blocks(tokenizer, stop, size // 32)
                    continue
                row_count = len(chunks[0])
                lines = range(tokenizer.line, tokenizer.line + row_count)
                tokenizer.position, tokenizer.line = stop, lines.stop
                loaders = {
                    index: partial(self._load_text, start, stop, index)
                    for index in range(self._width)
                    if index not in self._text_dtypes
                }
                restart = Tokenizer(self._data, self._dialect, start, lines.start)
                subdivide = partial(self._iterate_blocks, restart, stop, size // 32)
                yield Block(lines, chunks, loaders, subdivide)

    def _read_frame(self, block: bytes, **options: Any) -> pd.DataFrame:
        separator, quote, escape = self._dialect
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(block),
            sep=r"\s+" if separator == SPACES else separator,
            quotechar=quote,
            escapechar=escape,
            header=None,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=_has_padding(block, separator),  # It slows pandas down.
            low_memory=False,
            **_PRECISION_OPTIONS,
            **options,
        )
        return frame

    def _load_text(self, start: int, stop: int, index: int) -> EncodedCells:
        frame = self._read_frame(self._data[start:stop], usecols=[index], dtype=object)
        return encode_cells(frame[index].tolist())

    def _parse_block(self, start: int, stop: int) -> Sequence[Chunk] | None:
        """Return None unless each line is one non-empty row of the modal width."""
        block, dtypes = self._data[start:stop], self._text_dtypes
        if b"\0" in block:
            return None
        # Text columns keep their tokens, because `NA` can be a label.
        tokens = {index: MISSING_TOKENS for index in range(self._width) if index not in dtypes}
        try:
            frame = self._read_frame(
                block,
                dtype=dtypes or None,
                decimal=self.decimal,
                na_values=tokens if dtypes else MISSING_TOKENS,
            )
        except ValueError, OverflowError:
            return None
        if frame.shape != (_count_lines(block), self._width):
            return None
        chunks: list[Chunk] = []
        for index, (_name, column) in enumerate(frame.items()):
            if isinstance(column.array, pd.Categorical):
                chunks.append(EncodedCells(column.array.codes, column.array.categories.tolist()))
            elif index in dtypes:
                chunks.append(EncodedCells(np.arange(len(column)), column.tolist()))
            elif column.dtype.kind in "fiu":
                chunks.append(column.to_numpy())
            else:
                chunk = encode_cells(column.to_numpy(object, na_value="").tolist())
                is_text = set(map(type, chunk.cells)) == {str}  # pandas converts `True` to bool.
                chunks.append(chunk if is_text else self._load_text(start, stop, index))
        return None if self._has_short_or_empty_rows(block, chunks) else chunks

    def _has_short_or_empty_rows(self, block: bytes, chunks: Sequence[Chunk]) -> bool:
        separator, is_empty = self._dialect.separator, _find_blanks(chunks[-1])
        if not is_empty.any() or separator == SPACES:
            return bool(is_empty.any())
        for chunk in chunks:
            if is_empty.any():
                is_empty &= _find_blanks(chunk)
        excess = _count_character(block, separator) - len(is_empty) * (len(chunks) - 1)
        for chunk in chunks if self._dialect.quote.encode() in block else ():
            if isinstance(chunk, EncodedCells):
                counts = [str(cell).count(separator) for cell in chunk.cells]
                excess -= int(np.array([*counts, 0])[chunk.codes].sum())
        return excess != 0 or bool(is_empty.any())


def _find_blanks(chunk: Chunk) -> BoolArray:
    if not isinstance(chunk, EncodedCells):
        return np.isnan(chunk)
    if len(chunk.cells) == len(chunk.codes) and "" not in chunk.cells:  # Fast path for free text.
        return np.zeros(len(chunk.codes), dtype=bool)
    return np.array([*map(is_blank, chunk.cells), True])[chunk.codes]


def _has_padding(block: bytes, separator: str) -> bool:
    """Return whether any cell starts with a space."""
    if b" " not in block:
        return False
    codes = np.frombuffer(block, np.uint8)
    preceding = codes[np.flatnonzero(codes == ord(" ")) - 1]
    return bool(((preceding == ord(separator)) | (preceding <= ord("\r"))).any())


def _count_character(data: bytes, character: str) -> int:
    """Several times faster than `bytes.count`, and it releases the GIL."""
    codes, step = np.frombuffer(data, np.uint8), 1 << 18
    parts = (codes[start : start + step] for start in range(0, len(codes), step))
    return sum(int(np.count_nonzero(part == ord(character))) for part in parts)


def _count_lines(data: bytes) -> int:
    return _count_character(data, "\n") or _count_character(data, "\r")
