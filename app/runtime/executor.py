"""Background tasks. A new request supersedes the previous one."""

import math
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from descentlab.app.runtime.frame_priority import yield_to_ui_thread
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import CancelledError, Progress, ProgressListener, current_progress

_THREAD_NAME = "descentlab-worker"
_REPORT_INTERVAL_SECONDS = 0.05
_POLL_INTERVAL_MS = 5
_MessageKind = Literal["progress", "result", "error"]


class _Request(Progress):
    """The worker thread's only state. It is in no reference cycle, so it is freed promptly."""

    def __init__(
        self,
        executor: LatestTaskExecutor,
        task: Callable[[Progress], object],
        reports_progress: bool,
    ) -> None:
        super().__init__()
        self.executor, self._task, self._reports_progress = executor, task, reports_progress
        self._dispatcher, self._next_report_time = _get_dispatcher(), 0.0

    def run(self) -> None:
        try:
            self.check_cancelled()
            with current_progress.set(self):
                self._post_message("result", self._task(self))
        except CancelledError:
            pass
        except Exception as error:
            self._post_message("error", error)

    def check_cancelled(self) -> None:
        yield_to_ui_thread()
        super().check_cancelled()

    def report(self, fraction: float, partial: object = None) -> None:
        self.check_cancelled()
        now = time.monotonic()
        if self._reports_progress and (partial is not None or now >= self._next_report_time):
            self._next_report_time = now + _REPORT_INTERVAL_SECONDS
            self._post_message("progress", (fraction, partial))

    def _post_message(self, kind: _MessageKind, value: object) -> None:
        if not self.is_cancelled:
            self._dispatcher.message_posted.emit((self, kind, value))


class _Callbacks(NamedTuple):
    request: _Request
    on_result: Callable[[Any], None]
    on_progress: ProgressListener | None
    on_error: Callable[[Exception], None] | None


class _Dispatcher(QObject):
    """Queues messages to the UI thread. It outlives executors, which may be deleted mid-task."""

    message_posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.message_posted.connect(self._dispatch_message, Qt.ConnectionType.QueuedConnection)

    def _dispatch_message(self, message: tuple[_Request, _MessageKind, object]) -> None:
        request, kind, value = message
        if isValid(request.executor):
            request.executor.handle_message(request, kind, value)
        else:
            request.is_cancelled = True


_get_dispatcher = cache(_Dispatcher)


class LatestTaskExecutor(QObject):
    """Runs one task at a time on a worker thread, and its callbacks on the UI thread.

    A cancelled or superseded task invokes no callback. Instances do not block each other.
    """

    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._lock = threading.Lock()
        self._callbacks: _Callbacks | None = None
        self._queued_request: _Request | None = None
        self._is_thread_running = False

    @property
    def is_busy(self) -> bool:
        """Whether a result is pending."""
        return self._callbacks is not None

    def submit[T](
        self,
        task: Callable[[Progress], T],
        on_result: Callable[[T], None],
        on_progress: ProgressListener | None = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Cancel the pending task and run `task`.

        `on_error` receives input, file and memory errors. Others are raised on the UI thread.
        """
        was_busy = self.is_busy
        if self._callbacks is not None:
            self._callbacks.request.is_cancelled = True
        request = _Request(self, task, reports_progress=on_progress is not None)
        # Callbacks reference widgets, which only the UI thread may free.
        self._callbacks = _Callbacks(request, on_result, on_progress, on_error)
        with self._lock:
            self._queued_request = request
            needs_thread, self._is_thread_running = not self._is_thread_running, True
        if needs_thread:
            threading.Thread(target=self._drain_queue, name=_THREAD_NAME, daemon=True).start()
        if not was_busy:
            self.busy_changed.emit(True)

    def cancel(self) -> None:
        if self._callbacks is not None:
            self._callbacks.request.is_cancelled = True
            self._callbacks = None
            self.busy_changed.emit(False)

    def _drain_queue(self) -> None:
        while True:
            with self._lock:
                request, self._queued_request = self._queued_request, None
                if request is None:
                    self._is_thread_running = False
                    return
            request.run()

    def handle_message(self, request: _Request, kind: _MessageKind, value: Any) -> None:
        callbacks = self._callbacks
        if callbacks is None or request is not callbacks.request:
            return
        if kind == "progress":
            assert callbacks.on_progress is not None
            callbacks.on_progress(*value)
            return
        self._callbacks = None
        try:
            if kind == "result":
                callbacks.on_result(value)
            elif callbacks.on_error and isinstance(value, DescentLabError | OSError | MemoryError):
                callbacks.on_error(value)
            else:
                raise value
        finally:
            if self._callbacks is None:
                self.busy_changed.emit(False)


def wait_until(condition: Callable[[], bool], timeout_seconds: float = math.inf) -> bool:
    """Run the event loop until `condition()` or the timeout. Return its last value."""
    deadline = time.monotonic() + timeout_seconds
    while True:
        loop = QEventLoop()
        QTimer.singleShot(_POLL_INTERVAL_MS, loop.quit)
        loop.exec()
        if (is_satisfied := condition()) or time.monotonic() > deadline:
            return is_satisfied


def wait_for_executors(timeout_seconds: float) -> bool:
    """Join all worker threads. Return False if one is still running after the timeout."""
    deadline = time.monotonic() + timeout_seconds
    threads = [thread for thread in threading.enumerate() if thread.name == _THREAD_NAME]
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return not any(thread.is_alive() for thread in threads)
