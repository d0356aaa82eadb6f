"""Typed columns and tables, independent of the file format."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.data.dates import parse_timestamps
from descentlab.data.errors import UnknownColumnError
from descentlab.data.omissions import OmittedRows
from descentlab.data.read_options import ReadOptions, TableSource

_INVISIBLE_CHARACTER = re.compile(
    r"\x1b\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\ufeff]"
)

FileHead = tuple[tuple[int, tuple[str, ...]], ...]  # Line numbers and their cells.


class ColumnKind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    DATE = "date"


class ExclusionReason(StrEnum):
    """Why a column is not a feature unless the user asks for it."""

    INDEX = "index"
    IDENTIFIER = "identifier"
    TEXT = "text"
    DATE = "date"
    CONSTANT = "constant"
    MOSTLY_EMPTY = "mostly_empty"
    MANY_CATEGORIES = "many_categories"
    APGAR_SCORE = "apgar_score"
    APGAR_RECIPE = "apgar_recipe"
    BY_USER = "by_user"
    DECLARED = "declared"
    GROUP = "group"
    AFTER_BIRTH = "after_birth"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: ColumnKind
    values: FloatArray  # Numbers, or for any other kind indices into `labels`. NaN is missing.
    labels: tuple[str, ...] = ()
    exclusion_reason: ExclusionReason | None = None
    # A second table is read with these.
    unit: str = ""  # Of `values`, if the file's cells state one.
    missing_codes: tuple[str, ...] = ()  # The file's codes that were read as missing.

    @cached_property
    def missing_mask(self) -> BoolArray:
        return np.isnan(self.values)

    @cached_property
    def missing_count(self) -> int:
        return int(np.count_nonzero(self.missing_mask))

    @cached_property
    def value_counts(self) -> tuple[FloatArray, IntArray]:
        """The distinct values in ascending order, and their counts."""
        return np.unique(self.values[~self.missing_mask], return_counts=True)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The minimum and maximum, or NaN if all values are missing."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def mean(self) -> float | None:
        """The mean of the finite values, or None if there are none or `kind` is not NUMBER."""
        finite = self.values[np.isfinite(self.values)]
        if self.kind is not ColumnKind.NUMBER or not len(finite):
            return None
        return float((finite / len(finite)).sum())  # Dividing first cannot overflow.

    @property
    def can_be_feature(self) -> bool:
        return self.kind in (ColumnKind.NUMBER, ColumnKind.CATEGORY)

    def format_value(self, value: float) -> str:
        """Return `value` as a number or label, or an empty string if it is NaN."""
        if math.isnan(value):
            return ""
        return format_float(value) if self.kind is ColumnKind.NUMBER else self.labels[int(value)]

    def format_cell(self, row: int) -> str:
        return self.format_value(self.values[row])

    def compute_timestamps(self) -> FloatArray | None:
        """Return seconds since 1970 per row (NaN if unknown), or None if `kind` is not DATE."""
        if self.kind is not ColumnKind.DATE or not self.labels:
            return None
        timestamps = np.append(parse_timestamps(self.labels), np.nan)
        return timestamps[np.nan_to_num(self.values, nan=-1).astype(np.intp)]


@dataclass(frozen=True)
class ApgarScores:
    """The columns that hold the scores, in a table with a one-minute Apgar score."""

    one_minute: str
    five_minutes: str | None = None
    has_lab_shape: bool = True  # Twelve columns, with `one_minute` among the first four.

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in (self.one_minute, self.five_minutes) if name is not None)


@dataclass(frozen=True, eq=False)
class Table:
    """Immutable, and compared by identity."""

    name: str
    columns: tuple[Column, ...]
    diagnostics: tuple[object, ...] = ()
    is_simulated: bool = False
    apgar: ApgarScores | None = None
    target: str | None = None  # Set if the file or the user declares it.
    builtin: str | None = None  # The key of a built-in table.
    source: TableSource | None = None
    sheets: tuple[str, ...] = ()  # The sheet names of a source workbook.
    head: FileHead = ()
    options: ReadOptions = field(default_factory=ReadOptions)  # As requested by the user.
    resolved_options: ReadOptions = field(default_factory=ReadOptions)  # As detected.
    row_numbers: IntArray | None = None  # Original 1-based rows, if restored from an experiment.
    omitted_rows: tuple[OmittedRows, ...] = ()  # Rows that a saved experiment lacks.
    omitted_columns: tuple[tuple[str, ExclusionReason], ...] = ()  # Likewise, by name and reason.

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def has_lab_shape(self) -> bool:
        """Whether the table gets the Apgar lab's columns, dropped rows and split."""
        return self.apgar is not None and self.apgar.has_lab_shape

    def get_row_numbers(self, rows: IntArray) -> IntArray:
        """Return the 1-based data rows in the original file for the indices `rows`."""
        return rows + 1 if self.row_numbers is None else self.row_numbers[rows]

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def _columns_by_name(self) -> dict[str, Column]:
        return dict(zip(self.column_names, self.columns, strict=True))

    def get_column(self, name: str) -> Column:
        """Look up `name` exactly, then normalized, then as a 0-based index."""
        if name in self._columns_by_name:
            return self._columns_by_name[name]
        for normalize in (normalize_label, normalize_name, _remove_unit):
            matches = [
                column for column in self.columns if normalize(column.name) == normalize(name)
            ]
            if len(matches) == 1 and normalize(name):
                return matches[0]
        if re.fullmatch(r"\s*[0-9]{1,6}\s*", name) and int(name) < len(self.columns):
            return self.columns[int(name)]
        raise UnknownColumnError(name, self.column_names)


def normalize_text(text: str) -> str:
    """Return `text` in NFC, with collapsed whitespace and no invisible characters."""
    if not text.isprintable():
        text = _INVISIBLE_CHARACTER.sub("", text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def normalize_label(text: str) -> str:
    """Return a key that ignores letter case and repeated or surrounding whitespace."""
    return normalize_text(text).casefold()


def normalize_name(text: str) -> str:
    """Return a key that ignores case, accents and separators: `APGAR1` equals `apgar_1`."""
    return re.sub(r"[\s_.\-\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def _remove_unit(text: str) -> str:
    return normalize_name(text.partition("(")[0])


def format_float(value: float) -> str:
    """Return the shortest text that parses back to `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def get_default_name(index: int) -> str:
    return f"column {index}"
