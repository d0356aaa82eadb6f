"""Reference counting alone must free data: full collections are rare and skip frozen objects."""

import gc
import subprocess
import sys
import weakref

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.control_strip import ControlStrip
from descentlab.app.plotting.plot import Plot
from descentlab.app.runtime.executor import wait_for_executors
from descentlab.app.widgets.panel import Panel
from descentlab.data.experiments.descent_state import GeneratedData
from support.window import find_action, wait_until


@pytest.fixture(autouse=True)
def disable_garbage_collection():
    gc.disable()
    yield
    gc.enable()


def show_generated_data(qtbot, model, row_count):
    model.session.set_source(GeneratedData(shape="overlapping", row_count=row_count))
    wait_until(
        qtbot, lambda: model.is_run_current and not (model.is_busy or model.rate_sweep.is_busy)
    )
    assert wait_for_executors(10)


def test_replaced_data_is_freed(qtbot, window):
    model = window.workspace.descent
    show_generated_data(qtbot, model, 50_000)
    problem_ref = weakref.ref(model.snapshot.problem)
    show_generated_data(qtbot, model, 30)
    wait_until(qtbot, lambda: problem_ref() is None)


def test_old_views_are_freed_after_a_rebuild(qtbot, window):
    def list_views(tab):
        view = window.get_view(tab)
        return [
            view,
            *(child for child in view.findChildren(QWidget) if isinstance(child, view_types)),
        ]

    view_types = (Plot, Panel)
    old_view_refs = [
        weakref.ref(view_ref) for tab in ("descent", "classifiers") for view_ref in list_views(tab)
    ]
    with qtbot.waitSignal(window.rebuilt):
        find_action(window, "theme_dark").trigger()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert len(old_view_refs) > 20
    assert [type(view_ref()).__name__ for view_ref in old_view_refs if view_ref() is not None] == []


@pytest.mark.parametrize("keys", [None, ["rate"], ["target"]])
@pytest.mark.parametrize("orientation", Qt.Orientation)
def test_deleted_control_strip_leaves_no_widget(qapp, keys, orientation):
    controller, expected = DescentController(), set(qapp.topLevelWidgets())
    (strip := ControlStrip(controller, keys, orientation)).deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    del strip
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(qapp.topLevelWidgets()) <= expected


THREADED_ALLOCATION_SCRIPT = """
import threading
from pathlib import Path
import numpy as np
from descentlab.app.shell.application import Application

def get_resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6

def allocate_array():
    with lock:
        np.ones(2_500_000)
    barrier.wait()

app, lock, barrier = Application(), threading.Lock(), threading.Barrier(8)
np.ones(2_600_000)  # Raises glibc's mmap threshold, so that smaller blocks use an arena.
before = get_resident_megabytes()
threads = [threading.Thread(target=allocate_array) for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(get_resident_megabytes() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Per-thread arenas are specific to glibc.")
def test_threads_reuse_the_memory_that_others_freed():
    retained_megabytes = float(
        subprocess.check_output([sys.executable, "-c", THREADED_ALLOCATION_SCRIPT], timeout=60)
    )
    assert retained_megabytes < 6 * 20
