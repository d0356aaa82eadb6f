"""Detect the dialect of delimited text, and split it record by record."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from descentlab.data.errors import LimitKind, TooLargeError
from descentlab.data.read_options import MAX_LINE_BYTES, SPACES
from descentlab.data.readers.cells import Cell, parse_number
from descentlab.data.readers.grid import Record, find_modal_width

LINE_END = re.compile(rb"\r{0,2}\n|\r")
_LINE = re.compile(rb"(?=.)([^\r\n]*+)(?:%s)?" % LINE_END.pattern, re.DOTALL)
_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # On a tie the first wins: commas are also decimals.
_UNSPLIT_CELL = re.compile(r"[\t;|,]|^[-\d.]+ +[-\d. ]+$")
_QUOTED_CELL = re.compile(
    rb"""(?<![^\r\n\t,;| ])(["'])(?:\\.|(?!\1)[^\r\n])*+\1(?![^\r\n\t,;| ])"""
)
_SAMPLE_BYTES, _SAMPLE_ROW_COUNT = 60_000, 100


class Dialect(NamedTuple):
    separator: str = ","
    quote: str = '"'
    escape: str | None = None


class Tokenizer:
    """Reads onward from `position` in `data`, and counts lines."""

    def __init__(self, data: bytes, dialect: Dialect, position: int = 0, line: int = 1) -> None:
        self.data, self.dialect, self.position, self.line = data, dialect, position, line
        if position == 0 and _SEPARATOR_LINE.match(data):
            next(self.iterate_lines())

    def iterate_lines(self) -> Iterator[str]:
        for match in _LINE.finditer(self.data, self.position):
            if match.end() - match.start() > MAX_LINE_BYTES:
                raise TooLargeError(LimitKind.LINE, MAX_LINE_BYTES)
            self.position, self.line = match.end(), self.line + 1
            text = match[1].decode()
            is_aligned = self.dialect.separator == SPACES
            yield (text.replace("\t", " ").strip() if is_aligned else text) + "\n"

    def iterate_records(self, stop: int | None = None) -> Iterator[Record]:
        """Yield the records that start before `stop`. An open quote affects only its line."""
        reader = self._create_reader()
        while self.position < (len(self.data) if stop is None else stop):
            start, line = self.position, self.line
            try:
                cells = next(reader)
                if self.line > line + 1 or (cells and cells[-1].endswith("\n")):
                    self.position, self.line = start, line
                    cells = next(self._create_reader(strict=True))
                record = Record(line, cells)
            except csv.Error:
                self.position, self.line = start, line
                record = Record(line, [next(self.iterate_lines())], has_open_quote=True)
                reader = self._create_reader()
            yield record

    def _create_reader(self, strict: bool = False) -> Any:
        separator, quote, escape = self.dialect
        options: dict[str, Any] = {"quotechar": quote, "escapechar": escape, "strict": strict}
        return csv.reader(
            self.iterate_lines(), delimiter=separator, skipinitialspace=True, **options
        )


def detect_dialect(data: bytes, separator: str | None, first_line: int) -> Dialect:
    """Choose the quote, and the separator that splits the first lines most regularly."""
    prefix = data[:_SAMPLE_BYTES]
    quotes = _QUOTED_CELL.findall(prefix)
    dialect = Dialect()
    # Apostrophes inside cells, as in "rock 'n' roll", must not turn into quotes.
    if quotes.count(b"'") > max(quotes.count(b'"'), 1) and re.search(
        rb"(?m)(^|[,;\t])'|' '|\d '", prefix
    ):
        escape = "\\" if b"\\'" in prefix else None
        if escape or 2 * quotes.count(b"'") >= 0.8 * prefix.count(b"'"):
            dialect = Dialect(",", "'", escape)
    declared = _SEPARATOR_LINE.match(data)
    if separator := separator or (declared[1].decode() if declared else None):
        return Dialect(separator) if separator in "'\\" else dialect._replace(separator=separator)
    samples = {
        candidate: _sample_records(data, dialect._replace(separator=candidate), first_line)
        for candidate in _SEPARATORS
    }
    if _is_single_numeric_column(samples["\t"]):
        return dialect._replace(separator=";")
    scores = {candidate: _score_regularity(sample) for candidate, sample in samples.items()}
    if scores[SPACES] < 0.6:  # Spaces also occur between the words of one cell.
        scores[SPACES] = 0
    best = max(scores, key=scores.__getitem__)
    return dialect._replace(separator=best if scores[best] else ",")


def _sample_records(data: bytes, dialect: Dialect, first_line: int) -> list[Record]:
    tokenizer = Tokenizer(data, dialect)
    for _line in islice(tokenizer.iterate_lines(), max(0, first_line - tokenizer.line)):
        pass
    start = tokenizer.position
    sample: list[Record] = []
    for record in tokenizer.iterate_records():
        if record.is_empty or str(record.cells[0]).startswith("# "):
            start = start if sample else tokenizer.position
            continue
        sample.append(record)
        if len(sample) >= (10 if tokenizer.position - start > _SAMPLE_BYTES else _SAMPLE_ROW_COUNT):
            break
    return sample


def _is_single_numeric_column(sample: Sequence[Record]) -> bool:
    """`valor` above `1,5` is one column, although the commas split it regularly."""
    if len(sample) < 2 or any(len(record.cells) > 1 for record in sample):
        return False
    name, *cells = (str(record.cells[0]) for record in sample)
    return not re.search(r"[,;| ]", name) and all(map(parse_number, cells))


def _score_regularity(sample: Sequence[Record]) -> float:
    width = find_modal_width(sample)
    if width == 1:
        return 0
    regular = [record for record in sample if len(record.cells) == width]
    cells = [cell for record in regular[-5:] for cell in record.cells[:50]]
    atomic_fraction = sum(map(_is_atomic, cells)) / len(cells)
    # Rows that differ only in trailing separators are regular too.
    padded_count = sum(len(row.cells) > width and not any(row.cells[width:]) for row in sample)
    return (len(regular) + padded_count) / len(sample) * (0.25 + 0.75 * atomic_fraction)


def _is_atomic(cell: Cell) -> bool:
    return not _UNSPLIT_CELL.search(str(cell).strip()) or parse_number(cell) is not None
