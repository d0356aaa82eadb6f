import threading
import time

from PySide6.QtCore import QObject
from shiboken6 import delete

from descentlab.app.runtime.executor import LatestTaskExecutor, wait_for_executors
from descentlab.core.errors import OutOfRangeError, check_range
from support.descent_tab import process_events_until


def run_until_cancelled(progress):
    while True:
        progress.report(0.5)
        time.sleep(0.001)


def test_only_the_latest_request_calls_back_on_the_ui_thread():
    executor, results = LatestTaskExecutor(), []
    executor.submit(run_until_cancelled, results.append)
    for value in range(50):
        executor.submit(
            lambda _progress, value=value: value,
            lambda result: results.append((result, threading.current_thread())),
        )
    process_events_until(lambda: not executor.is_busy)
    assert results == [(49, threading.main_thread())]


def test_busy_executor_does_not_block_another():
    slow_executor, fast_executor, errors = LatestTaskExecutor(), LatestTaskExecutor(), []
    slow_executor.submit(run_until_cancelled, print)
    fast_executor.submit(
        lambda _progress: check_range("rate", 2, 0, 1), print, on_error=errors.append
    )
    process_events_until(lambda: errors)
    assert isinstance(errors[0], OutOfRangeError) and slow_executor.is_busy
    slow_executor.cancel()


def test_deleting_the_parent_cancels_the_job_without_callbacks():
    parent, calls = QObject(), []
    LatestTaskExecutor(parent).submit(
        run_until_cancelled, calls.append, lambda *report: calls.append(report)
    )
    delete(parent)
    process_events_until(lambda: wait_for_executors(0))
    assert calls == []
