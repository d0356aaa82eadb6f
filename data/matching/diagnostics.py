"""Errors and diagnostics about a second table. `table` is always its name."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError
from descentlab.data.diagnostics import Caution


@dataclass(eq=False)
class MissingColumnsError(DescentLabError):
    template = "table {table!r} lacks the columns {columns}"
    table: str
    columns: tuple[str, ...]
    unmatched_columns: tuple[str, ...]  # Those of `table` that the training table lacks.


@dataclass(eq=False)
class NonNumericColumnError(DescentLabError):
    template = "column {column!r} of table {table!r} must be numeric, got {example!r}"
    table: str
    column: str
    example: str


@dataclass(eq=False)
class UnitMismatchError(DescentLabError):
    template = "column {column!r} of table {table!r} must convert to {expected_unit}, got {unit}"
    table: str
    column: str
    unit: str
    expected_unit: str


@dataclass(eq=False)
class NoMatchingClassError(DescentLabError):
    template = "column {column!r} of table {table!r} must hold one of {expected}, got {values}"
    table: str
    column: str
    values: tuple[str, ...]
    expected: tuple[str, ...]


@dataclass(eq=False)
class NoTestRowsError(DescentLabError):
    template = "table {table!r} has no row with a target and every feature"
    table: str


@dataclass(eq=False)
class AllRowsSharedError(DescentLabError):
    template = "every row of table {table!r} is in the training table, by column {column!r}"
    table: str
    column: str  # The group column, or "" if the rows are copies.


@dataclass(eq=False)
class NoBlankTargetError(DescentLabError):
    template = "column {column!r} of table {table!r} has no blank cell"
    table: str
    column: str


@dataclass(frozen=True)
class RenamedColumn:
    column: str
    source_name: str


@dataclass(frozen=True)
class ConvertedColumn(Caution):
    column: str
    source_unit: str
    unit: str


@dataclass(frozen=True)
class ValuesOutOfRange(Caution):
    columns: tuple[str, ...]
    count: int  # Of rows.


@dataclass(frozen=True)
class ScaleMismatch(Caution):
    """Most values are outside the training range, as they are in another unit."""

    column: str
    count: int
    ratio: float  # Of the medians: the second table's to the training table's.


@dataclass(frozen=True)
class UnseenCategories(Caution):
    columns: tuple[str, ...]
    count: int  # Of rows.


@dataclass(frozen=True)
class UnknownClasses(Caution):
    column: str
    count: int  # Of rows.
    values: tuple[str, ...]


@dataclass(frozen=True)
class GroupColumnAbsent(Caution):
    column: str


@dataclass(frozen=True)
class GroupsNotCompared(Caution):
    """The training table comes from a saved experiment, which has codes for its groups."""

    column: str


@dataclass(frozen=True)
class SecondTableNote:
    """Attributes `diagnostic` to the test table, among those of the training table."""

    table: str
    diagnostic: object
