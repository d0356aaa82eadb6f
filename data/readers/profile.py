"""Classify a record by comparing it with the data rows of a sample."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from descentlab.data.readers.cells import (
    Cell,
    format_cell,
    is_blank,
    is_value,
    is_word,
    parse_float,
)
from descentlab.data.readers.grid import Record, find_modal_width
from descentlab.data.readers.units import CURRENCY_PATTERN, UNIT_PATTERN
from descentlab.data.table import normalize_label, normalize_name

_UNIT_CELL = re.compile(
    rf"[(\[].*[)\]]|[-=:]{{3,}}|units?|unidad(es)?|{UNIT_PATTERN}|{CURRENCY_PATTERN}"
)
_SURVEY_METADATA = re.compile(r'\{"ImportId":.*|(Open-Ended )?Response')
_REFERENCE_ROW_COUNT = 10
_EDGE_COLUMN_COUNT = 30  # Only this many columns at each end of a row are compared.


class RowProfile:
    """The width and column types of data rows, estimated from the second half of `sample`."""

    def __init__(self, sample: Sequence[Record]) -> None:
        self.width = find_modal_width(sample)
        self._rows = [record for record in sample if len(record.cells) == self.width]
        later = self._rows[len(self._rows) // 2 :]
        later.sort(key=lambda record: len(record.filled_cells), reverse=True)
        self._reference_rows = later[:_REFERENCE_ROW_COUNT]
        self.filled_count = len(self._reference_rows[len(self._reference_rows) // 2].filled_cells)
        middle = range(_EDGE_COLUMN_COUNT, self.width - _EDGE_COLUMN_COUNT)
        self._indices = [index for index in range(self.width) if index not in middle]
        self.numeric_indices = [index for index in self._indices if self._is_numeric(index)]
        # Where there are numeric columns, a row without values is part of the header.
        self._rows = [
            row for row in self._rows if not self.numeric_indices or self.count_types(row)[0]
        ]

    def _is_numeric(self, index: int) -> bool:
        cells = [record.cells[index] for record in self._reference_rows]
        return sum(map(is_value, cells)) >= max(1, sum(map(is_word, cells)))

    def pad_cells(self, record: Record) -> list[Cell]:
        return [*record.cells, *[""] * (self.width - len(record.cells))]

    def count_types(self, record: Record) -> tuple[int, int]:
        """Return the counts of values and of words that `record` has in numeric columns."""
        cells = self.pad_cells(record)
        numeric_cells = [cells[index] for index in self.numeric_indices]
        return sum(map(is_value, numeric_cells)), sum(map(is_word, numeric_cells))

    def _find_repeats(self, record: Record) -> list[bool]:
        """For each word in a text column, return whether a different row repeats it."""
        cells, keys, repeats = self.pad_cells(record), get_keys(record.cells), []
        for index in self._indices:
            if index not in self.numeric_indices and is_word(cells[index]):
                key = normalize_label(str(cells[index]))
                column = [(normalize_label(str(row.cells[index])), row) for row in self._rows]
                is_repeated = any(
                    text == key and get_keys(row.cells) != keys for text, row in column
                )
                # A column `smoker` can hold the labels `smoker` and `non-smoker`.
                repeats.append(
                    is_repeated
                    and not any(
                        re.fullmatch(rf"no[nt]?\W?{re.escape(key)}", text) for text, _row in column
                    )
                )
        return repeats

    def has_repeated_labels(self, record: Record) -> bool:
        """Class labels recur further down their column. Column names do not."""
        repeats = self._find_repeats(record)
        return any(repeats) and (not self.numeric_indices or 2 * sum(repeats) >= len(repeats))

    def has_new_labels(self, record: Record) -> bool:
        repeats = self._find_repeats(record)
        return 2 * sum(repeats) < len(repeats)

    def is_data(self, record: Record) -> bool:
        value_count, word_count = self.count_types(record)
        is_full = (
            len(record.cells) == self.width and 2 * len(record.filled_cells) > self.filled_count
        )
        return is_full and (value_count > word_count or self.has_repeated_labels(record))

    def can_be_header(self, record: Record) -> bool:
        value_count, word_count = self.count_types(record)
        filled_count = len(record.filled_cells)
        return (
            len(record.cells) >= self.width - 1
            and filled_count >= max(self.filled_count / 2, min(2, self.filled_count))
            and (word_count >= max(value_count, 1) or not self.numeric_indices)
            and not self.has_repeated_labels(record)
        )

    def is_title(self, record: Record) -> bool:
        filled = record.filled_cells
        if not is_word(filled[0]) or self.is_data(record):
            return False
        return len(record.cells) != self.width or 2 * len(filled) <= self.filled_count

    def is_annotation(self, record: Record, header: Record) -> bool:
        """Return whether `record` holds units, descriptions or numbers of `header`'s columns."""
        texts = [format_cell(cell) for cell in record.filled_cells]
        if 2 * sum(bool(_SURVEY_METADATA.fullmatch(text)) for text in texts) > len(texts):
            return not self.has_repeated_labels(record)
        if [text.strip("()") for text in texts] == [
            str(number + 1) for number in range(self.width)
        ]:
            has_text_column = len(self.numeric_indices) < self.width
            return self.width > (2 if has_text_column else 5) and self.has_column_numbers(record)
        value_count, word_count = self.count_types(record)
        if value_count or self.has_repeated_labels(record):
            return False
        words = [text for text in texts if is_word(text) or "---" in text]
        is_units = 2 * sum(map(is_unit, words)) > len(words) or set(texts) == {"-"}
        if self.numeric_indices and (is_units or word_count >= 2):
            return True
        description_count = sum(
            normalize_name(text) == normalize_name(format_cell(name))
            or self._is_description(text, index, record)
            for index, (name, cell) in enumerate(
                zip(header.cells, record.cells[: self.width], strict=False)
            )
            if is_word(text := format_cell(cell))
        )
        return 2 * description_count > max(len(texts), 2)

    def _is_description(self, text: str, index: int, record: Record) -> bool:
        others = [str(row.cells[index]) for row in self._reference_rows if row is not record]
        if text.endswith(("?", ":")):
            return not any(other.endswith(("?", ":")) for other in others)
        return " " in text and len(text) > 1.5 * max(map(len, others), default=math.inf)

    def names_numeric_columns(self, record: Record) -> bool:
        """Return whether `record` has a different word in each numeric column."""
        cells, filled_count = self.pad_cells(record), len(record.filled_cells)
        words = get_keys([cells[index] for index in self.numeric_indices if is_word(cells[index])])
        is_full = len(record.cells) == self.width and filled_count >= max(2, self.filled_count - 1)
        return is_full and 0 < len(set(words)) == len(self.numeric_indices)

    def _compute_steps(self, record: Record) -> list[float]:
        numbers = map(parse_float, record.cells[: 2 * _EDGE_COLUMN_COUNT])
        finite = filter(math.isfinite, numbers)
        return [round(second - first, 6) for first, second in pairwise(finite)]

    def has_column_numbers(self, record: Record) -> bool:
        """Return whether the numbers in `record` count up by 1, unlike those of data rows."""

        def is_counting(row: Record) -> bool:
            steps = [abs(step) for step in self._compute_steps(row)]
            return len(steps) >= 2 and steps.count(1) >= 0.8 * len(steps) and 0 not in steps

        others = (row for row in self._reference_rows if row is not record)
        return is_counting(record) and not any(map(is_counting, others))

    def is_numeric_header(self, record: Record) -> bool:
        """Recognize headers such as `0,1,2`, `country,2001,2005` and `4000,3996,class`."""
        others = [row for row in self._rows[-_REFERENCE_ROW_COUNT:] if row is not record]
        steps = self._compute_steps(record)
        if len(record.cells) != self.width or not others or not _is_monotonic(steps):
            return False
        if self.has_repeated_labels(record):
            return False
        numbers = {index: parse_float(record.cells[index]) for index in self.numeric_indices}
        numbers = {index: number for index, number in numbers.items() if math.isfinite(number)}
        outlier_count = sum(
            _is_outlier(number, [parse_float(row.cells[index]) for row in others])
            for index, number in numbers.items()
        )
        other_steps = [self._compute_steps(row) for row in others]
        is_even = len(set(steps)) == 1 and not any(len(set(row)) == 1 for row in other_steps)
        is_years = all(number in range(1800, 2100) for number in numbers.values())
        is_only_monotonic = len(others) > 2 and not any(map(_is_monotonic, other_steps))
        if len(others) > 2 and outlier_count == len(numbers) > 1:
            return len(numbers) > 3 or is_years or any(map(is_word, record.cells))
        if is_only_monotonic and len(steps) >= (2 if is_years else 9):
            return True
        starts_at_zero = format_cell(record.cells[0]) in ("", "0")
        if not any(map(is_word, record.cells)):
            return is_even and steps[0] >= 1 and len(steps) >= (2 if starts_at_zero else 5)
        is_index_pair = starts_at_zero and steps == [1] and self.width > 2
        return is_index_pair or (is_even and len(steps) >= 2 and abs(steps[0]) >= 1)


def is_unit(cell: Cell) -> bool:
    return _UNIT_CELL.fullmatch(format_cell(cell).replace("µ", "μ")) is not None


def get_keys(cells: Sequence[Cell]) -> list[str]:
    """Return the non-blank `cells`, normalized for comparison."""
    return [normalize_label(format_cell(cell)) for cell in cells if not is_blank(cell)]


def _is_monotonic(steps: Sequence[float]) -> bool:
    return bool(steps) and (min(steps) > 0 or max(steps) < 0)


def _is_outlier(value: float, others: Sequence[float]) -> bool:
    finite = list(filter(math.isfinite, others)) or [value]
    minimum, maximum = min(finite), max(finite)
    return value > maximum + 5 * (maximum - minimum) or value < minimum - 2 * (maximum - minimum)
