"""Separate data rows from titles, repeated headers, comments, totals and notes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from descentlab.data import diagnostics, errors
from descentlab.data.diagnostics import SkipReason
from descentlab.data.read_options import MAX_CELLS, MAX_ROWS
from descentlab.data.readers.cells import Cell, format_cell, is_blank, is_word, parse_float
from descentlab.data.readers.grid import Block, Chunk, EncodedCells, Record, encode_cells
from descentlab.data.readers.header import Layout
from descentlab.data.table import normalize_name

_SUMMARY_LABEL = re.compile(
    r"((grand|overall|column|valid) )?((sub-?)?(total(e?s)?)|sums?|suma|soma|means?|averages?|avg"
    r"|promedios?|m[eé]dia|mediana?|mod[ea]|st(an)?d(ard)?\.? ?(dev(iation)?|err(or)?)?|stdev"
    r"|s\.?[de]|sem|d\.?e|desv(\.|iaci[oó]n|io)? ?\w*|varian(ce|za)|m[ií]n(imum|imo)?"
    r"|m[aá]x(imum|imo)?|range|rango|count|recuento|n)( general| ?\(.*\)| ?± ?\w+)?[.:]?"
    r"|(grand )?total\b.*",
    re.IGNORECASE,
)
_SUBTOTAL_LABEL = re.compile(r"^sub-? ?total\b|^total (.+)|(.+) total$", re.IGNORECASE)
_TOTAL_KEY = re.compile(r"(grand)?total(e?s|general)?:?")
_STATISTIC_KEY = re.compile(r"sum|soma|mean|media|average|avg|promedio|st|desv|total\(")
_MAX_FOOTER_ROWS = 12
_MAX_MALFORMED_ROWS = 1000  # With this many, a mostly malformed file is rejected early.
_BLOCK_CELL_COUNT = 50_000


class RowFilter:
    """Collects the data rows passed to `add` in `blocks`, and reports all other rows."""

    def __init__(self, layout: Layout) -> None:
        self.blocks: list[Block] = []
        self._layout, self._width = layout, len(layout.names)
        self._is_declared = layout.header_line is None
        self._pending: list[Record] = []
        self._row_count = self._empty_count = self._padded_count = 0
        self._skipped: defaultdict[SkipReason, list[tuple[int, str]]] = defaultdict(list)
        self._malformed: list[tuple[int, int | None]] = []
        header_cells = layout.header_records[-1].cells if layout.header_records else ()
        self._header_keys = _get_name_keys(header_cells)
        self._header_texts = {str(cell).strip().casefold() for cell in header_cells} - {""}
        # One column is enough to detect a repeated header, and a numeric one is the cheapest.
        offset = int(layout.has_row_names)
        named = [index for index, cell in enumerate(header_cells[: self._width]) if is_word(cell)]
        self._probe_index = min(
            named, key=lambda index: index + offset not in layout.numeric_indices, default=None
        )

    def add(self, item: Record | Block) -> None:
        if isinstance(item, Record):
            self._add_record(item)
            if len(self._pending) > _BLOCK_CELL_COUNT // self._width + 2 * _MAX_FOOTER_ROWS:
                self._flush(len(self._pending) - 2 * _MAX_FOOTER_ROWS)
        elif self._can_contain_other_rows(item):
            for part in item.subdivide():
                self.add(part)
        else:
            self._flush(len(self._pending))
            self._append_block(item)

    def finish(self) -> list[object]:
        """Remove the footer, complete `blocks`, and return the diagnostics."""
        if self._layout.used_width > 1 and not self._is_declared:
            self._remove_footer()
        self._flush(len(self._pending))
        if not self._row_count:
            line = self._layout.header_line
            raise errors.EmptyTableError if line is None else errors.NoRowsError(line)
        self._check_malformed_fraction()
        result: list[object] = [
            diagnostics.create_skipped_lines(reason, sorted(lines))
            for reason, lines in self._skipped.items()
        ]
        if self._empty_count:
            result.append(diagnostics.EmptyRows(self._empty_count))
        if self._padded_count:
            result.append(diagnostics.ExtraSeparators(self._padded_count))
        if self._malformed:
            examples = tuple(self._malformed[: diagnostics.MAX_EXAMPLES])
            result.append(diagnostics.MalformedRows(len(self._malformed), self._width, examples))
        return result

    def _can_contain_other_rows(self, block: Block) -> bool:
        if len(block.chunks) != self._width:
            return True
        first, probe = block.chunks[0], block.chunks[self._probe_index or 0]
        if isinstance(probe, EncodedCells) and any(map(self._is_header_text, probe.cells)):
            return True
        if not isinstance(first, EncodedCells) or self._is_declared:
            return False
        if 0 in self._layout.numeric_indices and 0 in block.text_loaders:
            return any(str(cell).startswith("#") or _is_summary_label(cell) for cell in first.cells)
        has_total = "total" in "\n".join(first.cells).lower()  # type: ignore[arg-type]
        return has_total and any(_SUBTOTAL_LABEL.search(str(cell)) for cell in first.cells)

    def _add_record(self, record: Record) -> None:
        layout = self._layout
        if record.is_empty and self._is_declared and record.cells:  # Every value is missing.
            self._pending.append(Record(record.line, [""] * self._width))
        elif record.is_empty:
            self._empty_count += bool(record.cells) and record.line > layout.first_data_line
        elif self._is_declared:
            self._pending.append(record)
        elif record.line < layout.first_data_line:
            if layout.header_line and record.line > layout.header_line:
                self._skip(
                    SkipReason.HEADER if self._is_header(record) else SkipReason.UNITS, record
                )
            elif record not in layout.header_records:
                self._skip(SkipReason.TITLE, record)
        elif self._is_header(record):
            while self._pending and self._is_heading(self._pending[-1]):
                self._skip(SkipReason.TITLE, self._pending.pop())
            self._skip(SkipReason.HEADER, record)
        elif self._is_comment(record):
            self._skip(SkipReason.NOTE, record)
        elif self._is_subtotal(record):
            self._skip(SkipReason.TOTALS, record)
        else:
            self._pending.append(record)

    def _flush(self, count: int) -> None:
        records, self._pending = self._pending[:count], self._pending[count:]
        if records:
            columns = zip(*map(self._align_cells, records), strict=True)
            self._append_block(
                Block([row.line for row in records], list(map(_create_chunk, columns)))
            )
        if len(self._malformed) > _MAX_MALFORMED_ROWS:
            self._check_malformed_fraction()

    def _append_block(self, block: Block) -> None:
        self.blocks.append(block)
        self._row_count += len(block.lines)
        if self._row_count > MAX_ROWS:
            raise errors.TooLargeError(errors.LimitKind.ROWS, MAX_ROWS)
        if self._row_count * self._width > MAX_CELLS:
            raise errors.TooLargeError(errors.LimitKind.CELLS, MAX_CELLS)

    def _align_cells(self, record: Record) -> Sequence[Cell]:
        """Blank the cells of a malformed row, because any of them can be in the wrong column."""
        cells, width, used_width = record.cells, self._width, self._layout.used_width
        if len(cells) == width and not record.has_open_quote:
            return cells
        is_complete = len(cells) > width or not all(map(is_blank, cells[used_width - 1 :]))
        if is_complete and all(map(is_blank, cells[used_width:])) and not record.has_open_quote:
            self._padded_count += len(cells) > width
            return [*cells[:used_width], *[""] * (width - used_width)]
        self._malformed.append((record.line, None if record.has_open_quote else len(cells)))
        return [""] * width

    def _check_malformed_fraction(self) -> None:
        if 2 * len(self._malformed) > self._row_count:
            raise errors.RaggedRowsError(*self._malformed[0], self._width)

    def _skip(self, reason: SkipReason, record: Record) -> None:
        text = " ".join(map(format_cell, record.filled_cells[:20]))
        self._skipped[reason].append((record.line, text[:200]))

    def _is_header_text(self, cell: Cell) -> bool:
        return isinstance(cell, str) and cell.strip().casefold() in self._header_texts

    def _is_header(self, record: Record) -> bool:
        cells, index = record.cells, self._probe_index
        if index is None or not self._is_header_text(cells[min(index, len(cells) - 1)]):
            return False
        keys = _get_name_keys(cells)
        if keys != self._header_keys and sorted(keys) == sorted(self._header_keys):
            raise errors.HeaderMismatchError(record.line)
        return keys == self._header_keys

    def _is_comment(self, record: Record) -> bool:
        first = record.cells[0]
        if not isinstance(first, str) or not first.startswith("#"):
            return False
        is_among_numbers = first.startswith("# ") and 0 in self._layout.numeric_indices
        return first == "#" or is_among_numbers or len(record.cells) == 1 < self._layout.used_width

    def _is_subtotal(self, record: Record) -> bool:
        """Recognize `Mean` among numbers, `Subtotal`, and Excel's `North Total` after `North`."""
        first = record.cells[0]
        if not isinstance(first, str) or len(first) < 3 or first[-1].isdigit():
            return False
        if 0 in self._layout.numeric_indices:
            return self._layout.used_width > 1 and _is_summary_label(first)
        if "total" not in first.lower() or not (match := _SUBTOTAL_LABEL.search(first)):
            return False
        if group := match[1] or match[2]:
            return bool(self._pending) and self._pending[-1].cells[0] == group
        return not any(map(is_word, record.cells[1:]))

    def _is_heading(self, record: Record) -> bool:
        """Return whether `record` holds only words, and does not fill a row."""
        filled = record.filled_cells
        is_partial = len(filled) == 1 or len(record.cells) != self._width
        return self._layout.used_width > 1 and is_partial and all(map(is_word, filled))

    def _remove_footer(self) -> None:
        for _ in range(min(_MAX_FOOTER_ROWS, len(self._pending) - 1)):
            if self._is_note(*self._pending[-2:]):
                self._skip(SkipReason.NOTE, self._pending.pop())
            elif self._is_labeled_summary() or self._is_detached() or self._is_aggregate():
                self._skip(SkipReason.TOTALS, self._pending.pop())
            else:
                return

    def _is_note(self, previous: Record, record: Record) -> bool:
        if not self._is_heading(record) or record.has_open_quote:
            return False
        text = format_cell(record.filled_cells[0])
        is_prose = len(text.split()) > 2 or ":" in text or text == "```"
        is_among_numbers = len(record.cells) == 1 and 0 in self._layout.numeric_indices
        return is_prose or is_among_numbers or record.line > previous.line + 1

    def _is_labeled_summary(self) -> bool:
        *others, record = self._pending
        index = record.cells.index(label := record.filled_cells[0])
        if not _is_summary_label(label):
            return False
        # `media` can be a class between `alta` and `baja`. Then other rows have it too.
        key = normalize_name(format_cell(label))
        if any([key] == _get_name_keys(row.cells[index : index + 1]) for row in others):
            return False
        if _TOTAL_KEY.fullmatch(key):
            return True
        has_words = any(map(is_word, record.cells[index + 1 :]))
        if index in self._layout.numeric_indices:
            return len(key) > 2 or not has_words
        if has_words or len(others) < 10:
            return False
        # `Max` is also a name and `SD` a state, so such labels need other evidence.
        has_summary_neighbor = _is_summary_label(others[-1].filled_cells[0]) or any(
            line == record.line + 1 for line, _text in self._skipped.get(SkipReason.TOTALS, ())
        )
        is_partial = len(record.filled_cells) < min(len(row.filled_cells) for row in others[-10:])
        follows_gap = record.line > others[-1].line + 1
        is_unambiguous = _STATISTIC_KEY.match(key) is not None
        return is_unambiguous or has_summary_neighbor or is_partial or follows_gap

    def _is_detached(self) -> bool:
        """Return whether the last row is one of a few sparse rows after the table's only gap."""
        rows = self._pending
        gaps = [
            index for index in range(1, len(rows)) if rows[index].line > rows[index - 1].line + 1
        ]
        if not gaps or gaps[0] < max(10, len(rows) - _MAX_FOOTER_ROWS):
            return False
        fewest_count = min(len(row.filled_cells) for row in rows[gaps[0] - 10 : gaps[0]])
        return len(rows[-1].filled_cells) < 0.6 * fewest_count

    def _is_aggregate(self) -> bool:
        """Return whether the last row holds the columns' sums or means."""
        *others, record = self._pending
        if len(others) < 5 or any(len(row.cells) != self._width for row in (record, others[-1])):
            return False
        indices = [
            index for index in self._layout.numeric_indices if not is_blank(record.cells[index])
        ]
        words = list(filter(is_word, record.cells))
        if len(indices) < 2 or not all(map(_is_summary_label, words)):
            return False
        can_be_mean = bool(words) or len(record.filled_cells) < len(others[-1].filled_cells)
        for index in indices:
            last_chunk = _create_chunk(
                [row.cells[index] for row in others if len(row.cells) > index]
            )
            value = parse_float(record.cells[index])
            if not can_be_mean and not value > np.nanmax(_parse_chunks([last_chunk]), initial=0):
                return False
            values = _parse_chunks([*(block.chunks[index] for block in self.blocks), last_chunk])
            values = values[np.isfinite(values) & (abs(values) < 1e300)]
            targets = (
                (values.sum(), values.mean()) if can_be_mean and len(values) else (values.sum(),)
            )
            if not any(math.isclose(value, target, rel_tol=2e-3) for target in targets):
                return False
        return any(
            parse_float(record.cells[index]) != parse_float(others[-1].cells[index])
            for index in indices
        )


def _is_summary_label(cell: Cell) -> bool:
    return isinstance(cell, str) and _SUMMARY_LABEL.fullmatch(cell.strip()) is not None


def _create_chunk(cells: Sequence[Cell]) -> Chunk:
    return np.array(cells) if set(map(type, cells)) == {float} else encode_cells(cells)


def _parse_chunks(chunks: Iterable[Chunk]) -> np.ndarray:
    return np.concatenate(
        [
            np.array([*map(parse_float, chunk.cells), math.nan])[chunk.codes]
            if isinstance(chunk, EncodedCells)
            else chunk
            for chunk in chunks
        ],
        dtype=float,
    )


def _get_name_keys(cells: Sequence[Cell]) -> list[str]:
    return [normalize_name(format_cell(cell)) for cell in cells if not is_blank(cell)]
