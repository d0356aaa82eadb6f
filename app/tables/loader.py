"""Background reading of a table, and its progress bar."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QWidget

from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import format_name
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.widgets.controls import create_label, init_widget
from descentlab.core.progress import Progress
from descentlab.data.diagnostics import is_caution
from descentlab.data.read_options import SUFFIXES, ReadOptions, TableSource, get_source_name
from descentlab.data.table import Table


def get_file_filter() -> str:
    return _("Tables ({patterns})").format(patterns=" ".join(f"*{suffix}" for suffix in SUFFIXES))


def needs_preview(table: Table) -> bool:
    """Return whether `table` has several sheets or a diagnostic that needs review."""
    return len(table.sheets) > 1 or any(map(is_caution, table.diagnostics))


class TableLoader(QObject):
    """A request cancels the previous one, which then emits neither `loaded` nor `failed`."""

    loaded = Signal(object)
    failed = Signal(object, object)  # The source and the error.
    head_loaded = Signal(object)  # The `FileHead`, emitted before `loaded` or `failed`.
    progressed = Signal(float)
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.name = ""
        self._executor = LatestTaskExecutor(self)
        self._executor.busy_changed.connect(self.busy_changed)

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    def read_table(self, source: TableSource, options: ReadOptions | None = None) -> None:
        self.name = get_source_name(source)
        job, emit_error = partial(_read_table, source, options), partial(self.failed.emit, source)
        self._executor.submit(job, self.loaded.emit, self._emit_progress, emit_error)
        self.progressed.emit(0.0)

    def cancel(self) -> None:
        self._executor.cancel()

    def _emit_progress(self, fraction: float, head: object) -> None:
        if head is not None:
            self.head_loaded.emit(head)
        self.progressed.emit(fraction)


def _read_table(source: TableSource, options: ReadOptions | None, progress: Progress) -> Table:
    from descentlab.data.readers import read_table

    return read_table(source, options, progress)


class LoadingBar(QWidget):
    """Hidden while its loader is idle."""

    def __init__(self, loader: TableLoader) -> None:
        super().__init__()
        self._loader = loader
        self._label = create_label()
        self.progress_bar = init_widget(
            QProgressBar(), "reading_progress", _("Progress"), _("How much has been read.")
        )
        self.cancel_button = init_widget(
            QPushButton(_("Cancel")), "reading_cancel", _("Cancel"), _("Stop reading the table.")
        )
        self.cancel_button.setAutoDefault(False)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._label)
        row.addWidget(self.progress_bar, 1)
        row.addWidget(self.cancel_button)
        self.cancel_button.clicked.connect(loader.cancel)
        loader.busy_changed.connect(self.setVisible)
        loader.progressed.connect(self._show_progress)
        self._show_progress(0.0)
        if not loader.is_busy:
            self.hide()

    def _show_progress(self, fraction: float) -> None:
        name = format_name(self._loader.name)
        self._label.setText(_("Reading {name}…").format(name=name))
        self.progress_bar.setValue(round(100 * fraction))
