"""Errors for a `Dataset` on which classifiers cannot be compared."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError


@dataclass(eq=False)
class ClassTooSmallError(DescentLabError):
    template = "class {name!r} needs at least {min_count} rows, got {row_count}"
    name: str
    row_count: int
    min_count: int


@dataclass(eq=False)
class SplitTooSmallError(DescentLabError):
    template = "{row_count} rows are too few for test_size={test_size}"
    row_count: int
    test_size: float


@dataclass(eq=False)
class ClassNotInTrainingError(DescentLabError):
    template = "the training set has no row of class {name!r}"
    name: str


@dataclass(eq=False)
class ConstantFeaturesError(DescentLabError):
    template = "every feature is constant in the training set"


@dataclass(eq=False)
class ValuesTooLargeError(DescentLabError):
    template = "column {column!r} exceeds the single-precision range after encoding"
    column: str


@dataclass(eq=False)
class TooManyColumnsError(DescentLabError):
    template = "one-hot encoding gives {column_count} columns, most from {widest_feature!r}"
    column_count: int
    widest_feature: str


@dataclass(eq=False)
class TooFewGroupsError(DescentLabError):
    template = "group column {column!r} has too few groups to split: {group_count}"
    column: str
    group_count: int


@dataclass(eq=False)
class NoChronologicalSplitError(DescentLabError):
    template = "no split by time column {column!r} has both training classes and a test row"
    column: str | None  # None stands for the file's row order.


@dataclass(eq=False)
class NoValidFoldsError(DescentLabError):
    template = "no fold has both classes on both sides"
