"""Counts of the rows that a selection leaves out, which a saved experiment keeps."""

from dataclasses import dataclass
from enum import StrEnum


class OmissionCause(StrEnum):
    MISSING_TARGET = "missing_target"
    MISSING_LABEL = "missing_label"  # The target holds a code such as 9 or "unknown".
    OTHER_CLASS = "other_class"
    MISSING_GROUP = "missing_group"
    MISSING_TIME = "missing_time"
    MISSING_VALUE = "missing_value"
    SHARED_ROW = "shared_row"  # Of a test table: the row is also a training row.
    SHARED_GROUP = "shared_group"  # Of a test table: its group has training rows.
    UNRECORDED = "unrecorded"  # The experiment was first saved in format 1; `count` is 0.


@dataclass(frozen=True)
class OmittedRows:
    cause: OmissionCause
    count: int
    column: str = ""  # The column that caused it, where there is one.
    class_counts: tuple[tuple[str, int], ...] = ()  # By class, or by code for `MISSING_LABEL`.
