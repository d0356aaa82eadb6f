"""Diagnostics of a comparison, which `app.messages` turns into sentences."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DuplicatesGrouped:
    count: int  # Rows that repeat an earlier one.


@dataclass(frozen=True)
class DuplicatesAcrossSplit:
    count: int  # Test rows that have a copy among the training rows.


@dataclass(frozen=True)
class TargetLeakage:
    feature: str
    balanced_accuracy: float  # From this feature alone, on the training rows.


@dataclass(frozen=True)
class PossibleTargetLeakage:
    feature: str
    auc: float  # From this feature alone, on the training rows.


@dataclass(frozen=True)
class SplitByGroup:
    column: str
    group_count: int
    test_group_count: int


@dataclass(frozen=True)
class SplitByTime:
    column: str | None  # None stands for the file's row order.
    is_requested: bool


@dataclass(frozen=True)
class SplitByBlock:
    block_count: int
    test_block_count: int


@dataclass(frozen=True)
class RowsExcludedFromSplit:
    count: int  # Rows on the opposite side of the time boundary from their group.


@dataclass(frozen=True)
class ClassNotInTraining:
    name: str


@dataclass(frozen=True)
class InsufficientEvidence:
    row_count: int  # Of the test set.
    independent_count: int


@dataclass(frozen=True)
class NotConverged:
    iterations: int


@dataclass(frozen=True)
class FittedOnSubsample:
    model: str
    row_count: int
    total_count: int


@dataclass(frozen=True)
class NotTuned:
    model: str


@dataclass(frozen=True)
class NetworkNotConverged:
    epoch_count: int


@dataclass(frozen=True)
class ClassWeightsIgnored:
    model: str


@dataclass(frozen=True)
class NeighborsLimited:
    row_count: int  # Of the training set, all of which are neighbors.


@dataclass(frozen=True)
class DependentTestRows:
    """The rows of a test table are serially dependent."""

    column: str | None  # None stands for the file's row order.


@dataclass(frozen=True)
class NotCalibrated:
    model: str


@dataclass(frozen=True)
class ThresholdNotChosen:
    model: str
