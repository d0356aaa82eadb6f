"""Errors in downloading a table, reading it, or converting it to a dataset."""

from dataclasses import dataclass
from enum import Enum, auto

from descentlab.core.errors import DescentLabError


class ReadOptionsError(DescentLabError):
    """The file may be readable with different `ReadOptions`."""


class LimitKind(Enum):
    BYTES = auto()
    UNPACKED = auto()
    ROWS = auto()
    COLUMNS = auto()
    CELLS = auto()
    SHEET = auto()
    LINE = auto()


@dataclass(eq=False)
class TooLargeError(DescentLabError):
    template = "input exceeds {limit}, whose maximum is {maximum}"
    limit: LimitKind
    maximum: int


class EmptyTableError(DescentLabError):
    template = "table has no data rows"


class NotATableError(ReadOptionsError):
    template = "content is neither a workbook nor text in a detectable encoding"


@dataclass(eq=False)
class UnsupportedFormatError(DescentLabError):
    template = "format {name} is not supported"
    name: str


@dataclass(eq=False)
class EncodingError(ReadOptionsError):
    template = "content cannot be decoded with encoding {encoding!r}"
    encoding: str


@dataclass(eq=False)
class NoRowsError(ReadOptionsError):
    template = "no data rows follow the header on line {header}"
    header: int


@dataclass(eq=False)
class HeaderNotFoundError(ReadOptionsError):
    template = "header line {line} is empty or out of range"
    line: int


@dataclass(eq=False)
class RaggedRowsError(ReadOptionsError):
    template = "line {line} has {actual} cells, expected {expected}"
    line: int
    actual: int | None  # None for a quote that is never closed.
    expected: int


@dataclass(eq=False)
class HeaderMismatchError(DescentLabError):
    template = "line {line} repeats the header in a different order"
    line: int


@dataclass(eq=False)
class AmbiguousNumberError(ReadOptionsError):
    template = "decimal mark of {text!r} in column {column!r}, line {line}, is ambiguous"
    column: str
    line: int
    text: str


@dataclass(eq=False)
class ArffSyntaxError(DescentLabError):
    template = "invalid ARFF on line {line}: {text!r}"
    line: int
    text: str


class CorruptWorkbookError(DescentLabError):
    template = "workbook is corrupt or truncated"


@dataclass(eq=False)
class CorruptFileError(DescentLabError):
    template = "{file_format} file is corrupt or has a different encoding"
    file_format: str


class NoStoredValuesError(DescentLabError):
    template = "sheet contains only formulas without stored values"


class EncryptedWorkbookError(DescentLabError):
    template = "workbook is encrypted"


@dataclass(eq=False)
class UnknownSheetError(ReadOptionsError):
    template = "sheet must be one of {choices}, got {name!r}"
    name: str
    choices: tuple[str, ...]


@dataclass(eq=False)
class SheetError(ReadOptionsError):
    template = "cannot read sheet {sheet!r}: {error}"
    error: DescentLabError
    sheet: str
    sheets: tuple[str, ...]


@dataclass(eq=False)
class UnknownColumnError(DescentLabError):
    template = "column must be one of {choices}, got {name!r}"
    name: str
    choices: tuple[str, ...]


@dataclass(eq=False)
class UnknownClassError(DescentLabError):
    template = "class of column {column!r} must be one of {choices}, got {name!r}"
    name: str
    column: str
    choices: tuple[str, ...]


@dataclass(eq=False)
class NonNumericTargetError(DescentLabError):
    template = "a threshold rule requires a numeric target, got column {column!r}"
    column: str


class NoTargetError(DescentLabError):
    template = "no column is eligible as the target"


@dataclass(eq=False)
class SingleClassError(DescentLabError):
    template = "target {column!r} has only one class, {class_name!r}"
    column: str
    class_name: str


@dataclass(eq=False)
class TooFewRowsError(DescentLabError):
    template = "at least 2 usable rows are required, got {usable_count} of {total_count}"
    usable_count: int
    total_count: int


class NoFeaturesError(DescentLabError):
    template = "features must not be empty"


@dataclass(eq=False)
class TargetAsFeatureError(DescentLabError):
    template = "features must not include the target {column!r}"
    column: str


@dataclass(eq=False)
class UnusableFeatureError(DescentLabError):
    template = "feature {column!r} must be numeric or categorical"
    column: str


@dataclass(eq=False)
class InfiniteValueError(DescentLabError):
    template = "feature {column!r} is infinite in row {row}"
    column: str
    row: int  # 1-based.


@dataclass(eq=False)
class TooManyCategoriesError(DescentLabError):
    template = "feature {column!r} must have at most {maximum} categories, got {count}"
    column: str
    count: int
    maximum: int


@dataclass(eq=False)
class NoRecordingsError(DescentLabError):
    template = "{source!r} contains no .hea files"
    source: str


@dataclass(eq=False)
class CorruptRecordingError(DescentLabError):
    template = "recording file {file!r} is missing or corrupt"
    file: str


@dataclass(eq=False)
class ChecksumError(DescentLabError):
    template = "download of {file!r} does not match its SHA-256 checksum"
    file: str
