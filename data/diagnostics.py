"""Non-fatal diagnostics of the table reader. Line numbers are 1-based."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

MAX_EXAMPLES = 5


class DataWarning:
    """A diagnostic about data that was discarded or may have been misread."""


def is_warning(diagnostic: object) -> bool:
    return isinstance(diagnostic, DataWarning)


@dataclass(frozen=True)
class CellWarning(DataWarning):
    column: str
    line: int
    text: str


class Caution:
    """A diagnostic about how values were interpreted, which is shown with every result."""


def is_caution(diagnostic: object) -> bool:
    """Return whether `diagnostic` belongs in the notes of a result. Every warning does."""
    return isinstance(diagnostic, DataWarning | Caution)


class SkipReason(Enum):
    TITLE = auto()
    UNITS = auto()
    HEADER = auto()
    TOTALS = auto()
    NOTE = auto()


@dataclass(frozen=True)
class SkippedLines:
    reason: SkipReason
    count: int
    lines: tuple[int, ...]  # The first few.
    text: str  # The first line.


class SkippedDataLines(SkippedLines, DataWarning):
    """Skipped lines that may have been data rows."""


def create_skipped_lines(reason: SkipReason, lines: Sequence[tuple[int, str]]) -> SkippedLines:
    kind = SkippedLines if reason in (SkipReason.TITLE, SkipReason.HEADER) else SkippedDataLines
    line_numbers = tuple(line for line, _text in lines[:MAX_EXAMPLES])
    return kind(reason, len(lines), line_numbers, lines[0][1])


@dataclass(frozen=True)
class NoHeader:
    pass


@dataclass(frozen=True)
class SheetSelected:
    sheet: str
    sheets: tuple[str, ...]


@dataclass(frozen=True)
class EmptyRows:
    count: int


@dataclass(frozen=True)
class EmptyColumns:
    count: int


@dataclass(frozen=True)
class ExtraSeparators:
    count: int


@dataclass(frozen=True)
class RenamedColumn:
    name: str
    renamed: str


@dataclass(frozen=True)
class MalformedRows(DataWarning):
    count: int
    expected: int
    examples: tuple[tuple[int, int | None], ...]  # Line and cells; None for an open quote.


@dataclass(frozen=True)
class NonNumericCells(DataWarning):
    column: str
    count: int
    examples: tuple[tuple[int, str], ...]  # Line and text.


@dataclass(frozen=True)
class InfiniteCells(DataWarning):
    column: str
    count: int
    line: int


class MixedColumn(CellWarning):
    """A column with too many words among its numbers to be read as numeric."""


class MixedDecimalMarks(CellWarning):
    """A column with both decimal points and decimal commas."""


@dataclass(frozen=True)
class AssumedDecimalMark(CellWarning):
    value: float


@dataclass(frozen=True)
class UnitDropped:
    column: str
    unit: str


@dataclass(frozen=True)
class MergedLabels:
    column: str
    spellings: tuple[str, ...]  # The spellings of the first merged label.
    count: int  # The number of labels with several spellings.


@dataclass(frozen=True)
class LegacyEncoding(Caution):
    encoding: str
    column_names: tuple[str, ...]


@dataclass(frozen=True)
class UncertainHeader(DataWarning):
    """A first row of text that was read as data, although it could be the header."""

    line: int


@dataclass(frozen=True)
class JoinedHeader:
    first_line: int
    last_line: int


@dataclass(frozen=True)
class HiddenCells(DataWarning):
    row_count: int
    column_count: int


@dataclass(frozen=True)
class UncomputedFormulas(DataWarning):
    count: int


@dataclass(frozen=True)
class IgnoredWeights(DataWarning):
    """The file declares instance weights, which no model uses."""


class UndeclaredLabel(CellWarning):
    """A label that is not among those that the file declares."""


@dataclass(frozen=True)
class MissingCode(Caution):
    column: str
    code: str
    count: int


@dataclass(frozen=True)
class PossibleMissingCode(DataWarning):
    """An isolated value such as 99 that was kept, because it is a plausible measurement."""

    column: str
    code: str
    count: int


@dataclass(frozen=True)
class AmbiguousMissingLabel(DataWarning):
    """`NA` among labels of the same shape."""

    column: str
    is_missing: bool


@dataclass(frozen=True)
class CensoredValues(Caution):
    column: str
    count: int
    line: int
    text: str


@dataclass(frozen=True)
class ConvertedUnits(Caution):
    column: str
    count: int
    source_units: tuple[str, ...]
    unit: str


@dataclass(frozen=True)
class IncompatibleUnits(DataWarning):
    column: str
    count: int
    line: int
    text: str


class CodeLists(CellWarning):
    """Cells such as `1,2` that were read as multiple-choice answers, not as decimals."""


class ConflictingDecimalMark(CellWarning):
    """A column with decimal commas, in a file whose other columns have decimal points."""


@dataclass(frozen=True)
class CaseSensitiveLabels:
    column: str
    spellings: tuple[str, ...]
