"""File, question and progress dialogs. None of them blocks the event loop."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QGridLayout,
    QMessageBox,
    QProgressDialog,
    QWidget,
)

from descentlab.app import about
from descentlab.app.messages.i18n import _
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.shell.preferences import Preferences
from descentlab.app.widgets.controls import create_label
from descentlab.core.progress import Progress

_DIALOG_DELAY_MS = 400


def open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def create_question(parent: QWidget, text: str, buttons: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Question, about.NAME, text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


class FileChooser:
    """Starts each dialog in the directory of the last selected file."""

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        self._window, self._preferences = window, preferences

    def ask_open_path(
        self, filters: list[str], callback: Callable[[Path], None], title: str = ""
    ) -> None:
        dialog = self._create_dialog(title or _("Open"), lambda path, _name_filter: callback(path))
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters([*filters, _("All files (*)")])
        open_dialog(dialog)

    def ask_directory(self, title: str, callback: Callable[[Path], None]) -> None:
        dialog = self._create_dialog(title, lambda path, _name_filter: callback(path))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        open_dialog(dialog)

    def ask_save_path(
        self,
        title: str,
        file_types: Sequence[str],
        default_path: Path,
        callback: Callable[[Path, int], None],
        note: str = "",
    ) -> None:
        """Call `callback` with the chosen path and the index of the chosen one of `file_types`."""
        suffix = default_path.suffix
        filters = [f"{file_type} (*{suffix})" for file_type in file_types]

        def accept_path(path: Path, name_filter: str) -> None:
            index = filters.index(name_filter) if name_filter in filters else 0
            # Qt adds no suffix to "rate 0.1". Reopen the dialog so that it confirms an overwrite.
            full_path = path if path.suffix.lower() == suffix else Path(f"{path}{suffix}")
            if full_path != path and full_path.exists():
                show_dialog(full_path, filters[index])
            else:
                callback(full_path, index)

        def show_dialog(path: Path, name_filter: str) -> None:
            dialog = self._create_dialog(title, accept_path)
            _configure_save_dialog(dialog, path, note)
            dialog.setNameFilters(filters)
            dialog.selectNameFilter(name_filter)
            open_dialog(dialog)

        show_dialog(default_path, filters[0])

    def _create_dialog(self, title: str, callback: Callable[[Path, str], None]) -> QFileDialog:
        def accept_file(name: str) -> None:
            self._preferences.set("folder", str(Path(name).parent))
            callback(Path(name), dialog.selectedNameFilter())

        dialog = QFileDialog(self._window, title, self._preferences.get("folder", str(Path.home())))
        dialog.fileSelected.connect(accept_file)
        return dialog


def _configure_save_dialog(dialog: QFileDialog, default_path: Path, note: str) -> None:
    if note:  # A native dialog cannot be extended.
        dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
        grid = dialog.layout()
        assert isinstance(grid, QGridLayout)
        label = create_label(note, wrap=True)
        label.setObjectName("save_note")
        grid.addWidget(label, grid.rowCount(), 0, 1, -1)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(default_path.suffix)
    if default_path.is_absolute():
        dialog.setDirectory(str(default_path.parent))
    dialog.selectFile(default_path.name)


class FileTaskRunner(QObject):
    """Runs one file task in a worker. A progress dialog opens after `_DIALOG_DELAY_MS`."""

    finished = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._label = ""
        self._dialog: QProgressDialog | None = None
        self._executor = LatestTaskExecutor(self)
        self._executor.busy_changed.connect(self._on_busy_changed)
        self._dialog_timer = QTimer(self, singleShot=True, interval=_DIALOG_DELAY_MS)
        self._dialog_timer.timeout.connect(self._show_dialog)

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    def run[T](
        self,
        label: str,
        task: Callable[[Progress], T],
        on_result: Callable[[T], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._label = label
        self._executor.submit(task, on_result, self._show_progress, on_error)

    def cancel(self) -> None:
        self._executor.cancel()

    def _on_busy_changed(self, is_busy: bool) -> None:
        if is_busy:
            self._dialog_timer.start()
            return
        self._dialog_timer.stop()
        if self._dialog is not None:
            self._dialog.hide()
            self._dialog.deleteLater()
            self._dialog = None
        self.finished.emit()

    def _show_dialog(self) -> None:
        self._dialog = QProgressDialog("", _("Cancel"), 0, 0, self._window)
        self._dialog.setLabel(create_label(self._label))
        self._dialog.setWindowTitle(about.NAME)
        self._dialog.setAutoReset(False)
        self._dialog.canceled.connect(self.cancel)
        self._dialog.rejected.connect(self.cancel)
        self._dialog.open()

    def _show_progress(self, fraction: float, _partial: object) -> None:
        if self._dialog is not None:
            self._dialog.setMaximum(100)
            self._dialog.setValue(round(100 * fraction))
