"""Process-wide setup and shutdown of the Qt application."""

import ctypes
import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from PySide6.QtCore import QEvent, QMessageLogContext, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from descentlab import resources
from descentlab.app import about
from descentlab.app.runtime.console import EXIT_BAD_INPUT, EXIT_INTERNAL_ERROR, print_error
from descentlab.app.runtime.executor import wait_for_executors
from descentlab.app.runtime.frame_priority import SWITCH_INTERVAL
from descentlab.app.shell.garbage_collector import GarbageCollector
from descentlab.app.shell.startup import get_no_display_message, report_startup_error

_SHUTDOWN_TIMEOUT_SECONDS = 0.5
_M_ARENA_MAX = -8


class Application(QApplication):
    file_opened = Signal(object)

    def __init__(self) -> None:
        gc.disable()
        if sys.platform == "linux":
            # By default glibc gives each thread an arena, which retains tens of MB once freed.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
        sys.setswitchinterval(SWITCH_INTERVAL)
        qt_messages: list[str] = []

        def handle_qt_message(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
            qt_messages.append(text)
            if kind == QtMsgType.QtFatalMsg:
                _exit_with_startup_error(qt_messages)

        qInstallMessageHandler(handle_qt_message)
        self.setDesktopFileName("descentlab")
        # Qt's thread pool splits each large fill, and the handoff costs more than a plot's pixels.
        os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
        # Cocoa reports each argument that Qt does not know of as a file to open, the script too.
        # Elsewhere a file name may be invalid UTF-8, on which PySide crashes.
        arguments = [*sys.orig_argv, *sys.argv] if sys.platform == "darwin" else []
        super().__init__(["descentlab", *arguments])
        qInstallMessageHandler(None)
        self.setApplicationName("descentlab")
        self.setApplicationDisplayName(about.NAME)
        self.setApplicationVersion(about.VERSION)
        self.setWindowIcon(QIcon(str(resources.DIRECTORY / "icons" / "descentlab.svg")))
        GarbageCollector(self)

    def quit_on_signals(self) -> None:
        signal.set_wakeup_fd(-1)  # Disables `exit_on_signals`: the window has state to save.
        for signum in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signum, lambda signum, _frame: self.exit(128 + signum))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):  # How macOS passes a double-clicked file.
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def exit_process(exit_code: int) -> NoReturn:
    """Wait for cancelled jobs to delete their temporary files, then call `os._exit`.

    Interpreter finalization crashes if a worker is still in an uninterruptible fit or import.
    """
    wait_for_executors(_SHUTDOWN_TIMEOUT_SECONDS)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(exit_code)


def _exit_with_startup_error(qt_messages: list[str]) -> NoReturn:
    """Report the `qt_messages` that led to a fatal error, and exit before Qt aborts."""
    if any("could not connect to display" in text for text in qt_messages):
        print_error(get_no_display_message())
        exit_process(EXIT_BAD_INPUT)
    report_startup_error(RuntimeError(" ".join(" ".join(qt_messages).split())))
    exit_process(EXIT_INTERNAL_ERROR)
