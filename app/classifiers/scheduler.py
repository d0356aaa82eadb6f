"""Runs the tasks whose outcomes are missing, and caches the outcomes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from descentlab.app.api.comparison_tasks import Task, TaskKind
from descentlab.app.runtime.executor import LatestTaskExecutor


class TaskScheduler(QObject):
    """Runs a list of tasks in order on one thread. An outcome is a result or an exception."""

    finished = Signal()
    progressed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = LatestTaskExecutor(self)
        self._executor.busy_changed.connect(self.progressed)
        self._tasks: Sequence[Task] = ()
        self.outcomes: dict[Task, Any] = {}
        self.cancelled_tasks: set[Task] = set()
        self.running_task: Task | None = None
        self.progress_fraction = 0.0
        self.partial_result: Any = None

    def get_outcomes(self, kind: TaskKind) -> dict[Any, Any]:
        """Return the available outcomes of the scheduled tasks of `kind`, by model."""
        finished = (task for task in self._tasks if task.kind is kind and task in self.outcomes)
        return {task.model: self.outcomes[task] for task in finished}

    def cancel(self) -> None:
        """Skip the unfinished tasks for as long as they stay scheduled. New tasks still run."""
        self.cancelled_tasks = {task for task in self._tasks if task not in self.outcomes}

    def schedule(self, tasks: Sequence[Task], cache_size: int) -> None:
        """Replace the task list, and keep the last `cache_size` outcomes of earlier lists."""
        self._tasks = tasks
        outdated = [task for task in self.outcomes if task not in tasks]
        retained = [*outdated[max(0, len(outdated) - cache_size) :], *tasks]
        self.outcomes = {task: self.outcomes[task] for task in retained if task in self.outcomes}
        self.cancelled_tasks &= set(tasks)
        pending = (task for task in tasks if task not in self.outcomes)
        next_task = next((task for task in pending if task not in self.cancelled_tasks), None)
        if next_task is None:
            self.stop()
        elif next_task != self.running_task or not self.is_busy:
            self.running_task, self.progress_fraction, self.partial_result = next_task, 0.0, None
            store = partial(self._store_outcome, next_task)
            run = partial(next_task.run, in_background=True)
            self._executor.submit(run, store, self._store_progress, store)

    def stop(self) -> None:
        self._executor.cancel()
        self.running_task = self.partial_result = None

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    def _store_outcome(self, task: Task, outcome: object) -> None:
        self.outcomes[task] = outcome
        self.running_task = self.partial_result = None
        self.finished.emit()

    def _store_progress(self, fraction: float, partial_result: object) -> None:
        self.progress_fraction = fraction
        if partial_result is not None:
            self.partial_result = partial_result
        self.progressed.emit()
