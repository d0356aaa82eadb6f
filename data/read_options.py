"""The sources, options and limits of the table reader."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_BYTES = 1_000_000_000  # For a file, and for the uncompressed size of a workbook.
MAX_SHEET_CELLS = 30_000_000
MAX_LINE_BYTES = 10_000_000

SPACES = " "  # As a separator: any run of spaces or tabs.
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "spaces": SPACES, "bar": "|"}
SELECTABLE_ENCODINGS = (
    *("utf_8", "utf_16", "cp1252"),
    *("utf_16_le", "mac_roman", "cp850", "cp1250", "cp1251", "cp1253", "cp1254", "cp1256"),
    *("shift_jis", "gb18030", "big5", "euc_kr"),
)
NO_HEADER = 0
SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".arff"),
    *(".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
)


@dataclass(frozen=True)
class PastedText:
    """Cells copied from a spreadsheet."""

    text: str


@dataclass(frozen=True)
class StandardInput:
    """The bytes of a file that was piped to a command."""

    data: bytes


@dataclass(frozen=True, eq=False)
class FrameSource:
    """A data frame that was passed to the Python API."""

    frame: pd.DataFrame = field(repr=False)
    name: str
    is_literal: bool = False  # If so, dtypes alone decide the kinds, and no column is excluded.


TableSource = Path | PastedText | StandardInput | FrameSource
PASTED_NAME = "Pasted cells"


def get_source_name(source: TableSource) -> str:
    """Return the display name of `source`, with undecodable bytes replaced."""
    if isinstance(source, Path):
        return source.name.encode(errors="replace").decode()
    if isinstance(source, FrameSource):
        return source.name
    return PASTED_NAME if isinstance(source, PastedText) else "stdin"


class ColumnRole(StrEnum):
    TARGET = "target"
    NUMBER = "number"
    CATEGORY = "category"
    IGNORED = "ignored"


@dataclass(frozen=True)
class ReadOptions:
    """An option that is None is detected from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None  # The line of the column names, from 1, or NO_HEADER.
    sheet: str | None = None
    roles: tuple[tuple[str, ColumnRole], ...] = ()  # By column name.
    missing_values: tuple[str, ...] | None = None  # Codes for missing; () disables detection.
    categorical: tuple[str, ...] = ()  # Names or indices of columns to read as categories.
    numeric: tuple[str, ...] = ()  # Columns to read as numbers, likewise.
    case_sensitive: bool | None = None  # Whether labels that differ in letter case are distinct.
