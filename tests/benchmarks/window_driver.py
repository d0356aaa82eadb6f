"""The real window at 1366×768, for end-to-end benchmarks."""

import os
import statistics
import tempfile
import time

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from descentlab.app.runtime import kernel_cache
from descentlab.app.shell.appearance import Appearance
from descentlab.app.shell.application import Application
from descentlab.app.shell.preferences import Preferences
from descentlab.app.shell.window import MainWindow
from descentlab.app.shell.workspace import Workspace
from descentlab.data.experiments.descent_state import DescentState

WINDOW_SIZE = (1366, 768)


class WindowDriver:
    def __init__(self):
        self._state_directory = tempfile.TemporaryDirectory()
        os.environ["DESCENTLAB_HOME"] = self._state_directory.name
        self.app = QApplication.instance() or Application()
        preferences = Preferences()
        self.workspace = Workspace(preferences)
        self.window = MainWindow(self.workspace, Appearance(self.app, preferences, "en"))
        self.window.showNormal()
        self.window.resize(*WINDOW_SIZE)
        self.controller, self.tab = self.workspace.descent, self.window.get_view("descent")
        self.wait_until(kernel_cache.is_loaded)
        self.wait_until_idle()

    def paint(self):
        """Process events twice: a stock pyqtgraph scene schedules its repaint as another event."""
        self.app.processEvents()
        self.app.processEvents()

    def wait_until(self, condition):
        while not condition():
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self.paint()

    def wait_until_idle(self):
        self.wait_until(
            lambda: not self.controller.is_busy and not self.controller.rate_sweep.is_busy
        )

    def load_settings(self, source=None, **settings):
        """Reset the Descent tab, apply `source` and `settings` by key, and wait for the result."""
        self.controller.restore_state(DescentState())
        self.wait_until_idle()
        if source is not None:
            self.controller.session.update_source(source)
        self.controller.session.apply_settings(settings)
        self.wait_until_idle()

    def measure_frame_times(self, frame_count=100):
        """Return the UI thread's milliseconds per frame, from seeking to the end of painting."""
        controller, times = self.controller, []
        length = controller.snapshot.timeline.length
        for frame in range(frame_count):
            position = (
                frame % (length + 1) if length < frame_count else frame * length // frame_count
            )
            start = time.perf_counter()
            controller.seek(position)
            self.paint()
            elapsed = time.perf_counter() - start
            if controller.snapshot.position != position:
                while controller.snapshot.position != position:
                    start = time.perf_counter()
                    self.app.processEvents()
                    delivery_time = time.perf_counter() - start
                    time.sleep(0.001 if controller.snapshot.position != position else 0)
                start = time.perf_counter()
                self.paint()
                elapsed += delivery_time + time.perf_counter() - start
            times.append(1000 * elapsed)
        return times

    def close(self):
        self.window.shutdown()
        self.window.hide()


def compute_percentile(times, fraction):
    return statistics.quantiles(times, n=100, method="inclusive")[round(100 * fraction) - 1]
