"""Features and targets before any preprocessing: what both tabs learn from."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.errors import DescentLabError

MAX_CLASS_COUNT = 10


class Task(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"


@dataclass(eq=False)
class InvalidLabelError(DescentLabError):
    template = "y must hold indices into {class_count} class_names, got {label}"
    label: float
    class_count: int


@dataclass(eq=False)
class UnsupportedTaskError(DescentLabError):
    template = "task must be one of {supported_tasks}, got {task!r}"
    task: str
    supported_tasks: tuple[str, ...]


@dataclass(frozen=True)
class Feature:
    name: str
    categories: tuple[str, ...] = ()  # Empty for a numeric feature.


@dataclass(frozen=True, eq=False)
class Dataset:
    """Immutable, and compared by identity."""

    name: str
    X: FloatArray  # Shape (row_count, feature_count). A category is its index; NaN is missing.
    features: tuple[Feature, ...]
    y: IntArray | FloatArray  # Shape (row_count,). Indices into `class_names`, if there are any.
    class_names: tuple[str, ...]  # Empty for regression. With two, the second is positive.
    is_simulated: bool = False
    groups: IntArray | None = (
        None  # Per row: its group's code, from 0 in order of first appearance.
    )
    group_name: str | None = None
    timestamps: FloatArray | None = None  # Per row, finite, with an arbitrary unit and origin.
    time_name: str | None = None
    is_time_requested: bool = False  # If false, split by time only under serial dependence.
    is_time_disabled: bool = False  # If true, never split by time, not even by row order.
    row_numbers: IntArray | None = None  # Per row: its 1-based data row in the original file.
    target_name: str = "y"

    def __post_init__(self) -> None:
        if self.class_names:
            is_valid = (self.y >= 0) & (self.y < len(self.class_names)) & (self.y % 1 == 0)
            if not is_valid.all():
                raise InvalidLabelError(self.y[is_valid.argmin()].item(), len(self.class_names))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> Task:
        tasks = {0: Task.REGRESSION, 2: Task.BINARY}
        return tasks.get(len(self.class_names), Task.MULTICLASS)

    @cached_property
    def is_positive(self) -> BoolArray:
        """Shape (row_count,). Raises `UnsupportedTaskError` unless the task is binary."""
        self.check_task((Task.BINARY,))
        return self.y > 0

    def check_task(self, supported_tasks: tuple[Task, ...]) -> None:
        """Raise `UnsupportedTaskError` unless `task` is one of `supported_tasks`."""
        if self.task not in supported_tasks:
            raise UnsupportedTaskError(self.task.value, tuple(map(str, supported_tasks)))
