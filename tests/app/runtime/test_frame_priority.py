import sys
import threading

import pytest
from PySide6.QtWidgets import QWidget

from descentlab.app.runtime import frame_priority
from descentlab.app.runtime.executor import LatestTaskExecutor
from support.descent_tab import process_events_until


@pytest.fixture(autouse=True)
def disable_pause_timeout(qapp, monkeypatch):
    qapp.processEvents()
    monkeypatch.setattr(frame_priority, "_next_pause_time", 0.0)
    monkeypatch.setattr(frame_priority, "_MAX_PAUSE_SECONDS", 60)


@pytest.fixture
def canvas(qtbot):
    class Canvas(QWidget):
        def paintEvent(self, event):
            self.events.append("painted")

    widget = Canvas()
    widget.events = []
    qtbot.addWidget(widget)
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def test_job_waits_until_the_frame_is_painted(canvas):
    canvas.events.clear()
    frame_priority.begin_frame()
    canvas.update()
    executor, job_finished = LatestTaskExecutor(), threading.Event()
    executor.submit(
        lambda _progress: (canvas.events.append("job ran"), job_finished.set()), lambda _: None
    )
    assert not job_finished.wait(0.05)
    process_events_until(lambda: not executor.is_busy)
    assert canvas.events == ["painted", "job ran"]
    assert sys.getswitchinterval() == pytest.approx(frame_priority.SWITCH_INTERVAL, rel=0.01)


def test_job_resumes_after_the_pause_timeout(monkeypatch):
    monkeypatch.setattr(frame_priority, "_MAX_PAUSE_SECONDS", 0.01)
    frame_priority.begin_frame()
    executor, job_finished = LatestTaskExecutor(), threading.Event()
    executor.submit(
        lambda progress: ([progress.check_cancelled() for _ in range(10**5)], job_finished.set()),
        len,
    )
    assert job_finished.wait(30)
