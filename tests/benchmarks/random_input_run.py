"""A long random-input test: `python -m benchmarks.random_input_run ACTIONS [SEED]`, from tests/."""

import ctypes
import faulthandler
import signal
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from benchmarks.window_driver import WindowDriver
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from pytest import MonkeyPatch

from descentlab.app.classifiers.tab import PAGE_TYPES
from descentlab.app.descent.panel_specs import PANEL_SPECS
from descentlab.app.shell.application import exit_process
from descentlab.data.presets.catalog import PRESETS
from support.consistency import ConsistencyChecker
from support.random_input import MISSING_FONT, RandomInputDriver, shrink_default_comparison

IGNORED_QT_MESSAGES = ("This plugin does not support", MISSING_FONT)
HANG_SECONDS = 120
REPORT_INTERVAL = 1000


def get_resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def get_allocated_megabytes():
    """Return the memory in use according to glibc. Resident memory also includes freed blocks."""

    class MallocInfo(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    counts = mallinfo2().counts
    return (counts[4] + counts[7]) / 1e6


class FailureLog:
    """Counts exceptions, warnings and Qt messages, and prints the first one of each origin."""

    def __init__(self, action_log):
        self._action_log, self.counts = action_log, Counter()
        sys.excepthook = self.handle_exception
        threading.excepthook = lambda failure: self.handle_exception(*failure[:3])
        warnings.showwarning = self._handle_warning
        qInstallMessageHandler(self._handle_qt_message)

    def _record_failure(self, key, details=""):
        self.counts[key] += 1
        if self.counts[key] == 1:
            print(f"FAILURE {key}\n{details}after {list(self._action_log)}\n", flush=True)

    def handle_exception(self, kind, error, trace):
        frames = [each for each in traceback.extract_tb(trace) if "site-pack" not in each.filename]
        details = "".join(traceback.format_exception(error, limit=-8))
        self._record_failure((kind.__name__, frames[-1].name, frames[-1].lineno), details)

    def _handle_qt_message(self, kind, _context, text):
        if kind != QtMsgType.QtDebugMsg and not text.startswith(IGNORED_QT_MESSAGES):
            self._record_failure(text, "".join(traceback.format_stack(limit=5)))

    def _handle_warning(self, text, _kind, file, line, *_args):
        # scikit-learn replaces the warning filters temporarily, which affects other threads.
        if "sklearn" not in file:
            self._record_failure(
                (file, line), f"{text}\n{''.join(traceback.format_stack(limit=7))}"
            )


def print_coverage(driver, checker):
    panel_names = {spec.class_path.partition(":")[2] for spec in PANEL_SPECS}
    expected = {"panels": panel_names, "pages": PAGE_TYPES.keys(), "presets": PRESETS.keys()}
    expected |= {"commands": driver.offered_commands, "widgets": driver.offered_widgets}
    reached = checker.reached | {"menus": driver.opened_menus, "dialogs": driver.opened_dialogs}
    reached |= {"commands": set(driver.command_counts), "widgets": set(driver.widget_counts)}
    for kind, names in reached.items():
        if kind in expected:
            missing = sorted(expected[kind] - names)
            print(f"{kind}: {len(names)} of {len(expected[kind])}; missing {missing[:20]}")
        else:
            print(f"{kind}: {len(names)}: {sorted(names)}")
    print(f"recomputed: {dict(checker.recomputed_counts)}")


def main(action_count, seed=0):
    """Ctrl+C ends the run early, with its report."""
    stop_event = threading.Event()
    signal.signal(signal.SIGINT, lambda _signal, _frame: stop_event.set())
    faulthandler.enable()
    shrink_default_comparison(MonkeyPatch())
    driver, start_time = WindowDriver(), time.monotonic()
    with tempfile.TemporaryDirectory() as directory:
        input_driver = RandomInputDriver(driver.window, Path(directory), seed)
        checker, failures = ConsistencyChecker(driver.window), FailureLog(input_driver.log)
        for action_index in range(1, action_count + 1):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            try:
                input_driver.perform_action()
                input_driver.wait_at_random()
                checker.check()
            except Exception:
                failures.handle_exception(*sys.exc_info())
            if action_index % REPORT_INTERVAL == 0 or stop_event.is_set():
                print(
                    f"{action_index} actions in {time.monotonic() - start_time:.0f} s",
                    f"({time.process_time():.0f} s of CPU):",
                    f"{get_resident_megabytes():.0f} MB resident,",
                    f"{get_allocated_megabytes():.0f} MB allocated,",
                    f"{sys.getallocatedblocks()} blocks, {len(driver.app.allWidgets())} widgets",
                    flush=True,
                )
            if stop_event.is_set():
                break
        driver.close()
    print_coverage(input_driver, checker)
    print(*(f"{count} × {key}" for key, count in failures.counts.items()), sep="\n")
    print(f"{failures.counts.total()} failures")
    exit_process(1 if failures.counts else 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
