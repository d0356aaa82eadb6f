"""The tasks that a target column allows, and the one that it suggests."""

from collections.abc import Collection

from descentlab.core.dataset import MAX_CLASS_COUNT, Task
from descentlab.data.roles import apgar
from descentlab.data.selection.classes import count_classes
from descentlab.data.table import Column, ColumnKind


def list_possible_tasks(target: Column, missing_labels: tuple[str, ...]) -> tuple[Task, ...]:
    """Return the tasks that a user may choose for `target`."""
    value_count = len(target.value_counts[0]) - len(missing_labels)
    is_possible = {
        Task.BINARY: True,
        Task.MULTICLASS: 2 < value_count <= MAX_CLASS_COUNT,
        Task.REGRESSION: target.kind is ColumnKind.NUMBER,
    }
    return tuple(task for task, value in is_possible.items() if value)


def infer_task(target: Column, missing_labels: tuple[str, ...], tasks: Collection[Task]) -> Task:
    """Return the task that `target` suggests if it is one of `tasks`, or else the nearest one.

    A continuous target suggests regression, and 3 to `MAX_CLASS_COUNT` labels or repeating
    integer codes suggest several classes. An Apgar score keeps the lab's two classes.
    """
    possible = list_possible_tasks(target, missing_labels)
    suggested = Task.BINARY
    if not apgar.is_score_column(target) and len(target.value_counts[0]) > 2:
        suggested = Task.MULTICLASS if count_classes(target) else Task.REGRESSION
    candidates = (task for task in (suggested, *possible) if task in possible and task in tasks)
    return next(candidates, next(iter(tasks)))
