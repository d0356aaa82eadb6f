"""Pauses worker threads while the UI thread paints a frame.

Painting releases the GIL hundreds of times, and each reacquisition would wait for a worker.
"""

import sys
import threading
import time
from functools import cache

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt

# For `sys.setswitchinterval`: how long a thread keeps the GIL after another requests it.
SWITCH_INTERVAL = 0.0002
_SWITCH_SECONDS_IN_FRAME = 0.00001
_MAX_PAUSE_SECONDS = 0.04
_MIN_WORK_RATIO = 1 / 3  # Worker time per paused time, so that frames cannot starve a job.
_FRAME_END_PRIORITY = Qt.EventPriority.LowEventPriority.value - 1

_frame_ended = threading.Event()
_frame_ended.set()
_frame_start_time = _next_pause_time = 0.0


def begin_frame() -> None:
    """Pause the workers until the event loop has handled the pending paint events."""
    global _frame_start_time
    if _frame_ended.is_set():
        _frame_start_time = time.monotonic()
        _frame_ended.clear()
        sys.setswitchinterval(_SWITCH_SECONDS_IN_FRAME)
        QCoreApplication.postEvent(_get_receiver(), QEvent(QEvent.Type.User), _FRAME_END_PRIORITY)


def yield_to_ui_thread() -> None:
    """Block a worker thread until the current frame ends, for at most `_MAX_PAUSE_SECONDS`."""
    if _frame_ended.is_set() or threading.current_thread() is threading.main_thread():
        return
    if (now := time.monotonic()) >= _next_pause_time:
        _frame_ended.wait(_frame_start_time + _MAX_PAUSE_SECONDS - now)


class _FrameEndReceiver(QObject):
    def customEvent(self, event: QEvent) -> None:
        global _next_pause_time
        now = time.monotonic()
        _next_pause_time = now + _MIN_WORK_RATIO * min(now - _frame_start_time, _MAX_PAUSE_SECONDS)
        sys.setswitchinterval(SWITCH_INTERVAL)
        _frame_ended.set()


_get_receiver = cache(_FrameEndReceiver)
