"""Diagnostics and errors of a selection."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError
from descentlab.data.selection.config import ThresholdRule


@dataclass(frozen=True)
class ImputedRows:
    count: int


@dataclass(frozen=True)
class GuessedTarget:
    column: str
    alternatives: tuple[str, ...]  # The most probable first.


@dataclass(frozen=True)
class ProbableOutcome:
    """A column with an outcome's name, while the guessed target has none."""

    column: str


@dataclass(frozen=True)
class MedianRule:
    """A numeric target that is divided into two classes of about equal size."""

    column: str
    rule: ThresholdRule


@dataclass(frozen=True)
class InferredClasses:
    """A numeric target whose few repeating integers are taken as class codes."""

    column: str
    count: int


@dataclass(frozen=True)
class TooManyClasses:
    """A target with more labels than can be told apart at once, so that one faces the rest."""

    column: str
    count: int
    maximum: int


@dataclass(frozen=True)
class FollowUpFeature:
    column: str


@dataclass(frozen=True)
class PostnatalFeature:
    column: str


@dataclass(eq=False)
class ClassCountError(DescentLabError):
    template = "a multiclass target needs 3 to {maximum} classes, and {column!r} has {count}"
    column: str
    count: int
    maximum: int


@dataclass(eq=False)
class NonNumericRegressionError(DescentLabError):
    template = "regression requires a numeric target, got column {column!r}"
    column: str


@dataclass(eq=False)
class ClassesWithoutBinaryTaskError(DescentLabError):
    template = "positive and negative require the binary task, got {task!r}"
    task: str


@dataclass(eq=False)
class TargetAsSplitColumnError(DescentLabError):
    template = "group and time must differ from the target {column!r}"
    column: str


@dataclass(eq=False)
class InvalidTimeColumnError(DescentLabError):
    template = "time column {column!r} must hold dates or numbers"
    column: str
