"""Reports unhandled exceptions and native crashes in a dialog and in the log."""

import faulthandler
import sys
import traceback
from contextlib import suppress
from types import CodeType, TracebackType
from typing import TextIO

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from descentlab.app import about
from descentlab.app.messages.i18n import _
from descentlab.app.runtime import log
from descentlab.app.runtime.console import print_error
from descentlab.app.runtime.directories import get_state_directory


class CrashReporter(QObject):
    """Replaces `sys.excepthook`. The window stays open, so that work can be saved."""

    _exception_raised = Signal(str, str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._reported_keys: set[tuple[type[BaseException], tuple[tuple[CodeType, int], ...]]] = (
            set()
        )
        self._dialog: QMessageBox | None = None
        # Queued, because the failure may be inside a paint event or on another thread.
        self._exception_raised.connect(self._show_dialog, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = self._handle_exception

    def _handle_exception(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        # An exception in a paint event recurs at every repaint, which closing the dialog causes.
        key = kind, tuple((frame.f_code, line) for frame, line in traceback.walk_tb(trace))
        if key not in self._reported_keys:
            self._reported_keys.add(key)
            message = log.report_exception(error)
            print_error(message)
            self._exception_raised.emit(message, log.format_traceback(error))

    def _show_dialog(self, message: str, details: str) -> None:
        if self._dialog is None:
            self._dialog = QMessageBox(self._window)
            self._dialog.setIcon(QMessageBox.Icon.Critical)
            self._dialog.setWindowTitle(about.NAME)
            self._dialog.setTextFormat(Qt.TextFormat.PlainText)
        if not self._dialog.isVisible():
            advice = _("You can carry on, but the last action may not have taken effect.")
            self._dialog.setText(f"{message}\n\n{advice}")
            self._dialog.setDetailedText(details)
            self._dialog.open()


class CrashTrace:
    """Writes the traceback of a native crash to a file, which the next launch reports."""

    def __init__(self) -> None:
        self.previous_trace = ""
        self._file: TextIO | None = None
        with suppress(OSError):
            path = get_state_directory() / "crash.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("a+", encoding="utf-8", errors="replace")
            self._file.seek(0)
            self.previous_trace = self._file.read()
            self.clear()
            faulthandler.enable(self._file)

    def clear(self) -> None:
        """Empty the file. Call at a clean exit too: on Windows it also receives handled faults."""
        if self._file is not None:
            self._file.truncate(0)
