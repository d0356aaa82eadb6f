"""Progress reporting and cooperative cancellation for long jobs."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

ProgressListener = Callable[[float, Any], None]  # Each job defines its partial result's type.


class CancelledError(Exception):
    """Raised inside a job that has been cancelled."""


class Progress:
    """Passed to every long job. `listener(fraction, partial)` receives its reports, if given."""

    def __init__(self, listener: ProgressListener | None = None) -> None:
        self._listener = listener
        self._parent: Progress | None = None
        self.is_cancelled = False

    def check_cancelled(self) -> None:
        """Raise `CancelledError` if this job, or the job that it is a subtask of, was cancelled."""
        if self._parent is not None:
            self._parent.check_cancelled()
        if self.is_cancelled:
            raise CancelledError

    def report(self, fraction: float, partial: object = None) -> None:
        """Report the completed `fraction` (0 to 1) and an optional immutable `partial` result."""
        self.check_cancelled()
        if self._listener is not None:
            self._listener(fraction, partial)

    def create_child(self, listener: ProgressListener | None) -> Progress:
        """Return a subtask's progress: cancelled with this one, but reporting to `listener`."""
        subtask = Progress(listener)
        subtask._parent = self
        return subtask


# That of the thread's job, for code deep in a call whose interface has no `progress`.
current_progress: ContextVar[Progress | None] = ContextVar("current_progress", default=None)
