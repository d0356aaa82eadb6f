"""The dialog that downloads or imports the CTU-UHB recordings as a table."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.runtime.directories import get_state_directory
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_label, init_widget, set_text_color
from descentlab.core.progress import Progress
from descentlab.data.datasets import recordings
from descentlab.data.table import Table


def _load_table(source: str | Path, directory: Path, progress: Progress) -> Table:
    from descentlab.data.readers import read_table

    if isinstance(source, str):
        from descentlab.data.datasets.recordings.download import download_table

        return read_table(download_table(source, directory, progress))
    from descentlab.data.datasets.recordings.study import write_table

    # A local copy may be incomplete, so it must not overwrite the downloaded table.
    return read_table(write_table(source, directory / "local" / recordings.TABLE_NAME, progress))


class RecordingsDialog(QDialog):
    """Makes no network request until the user presses Download."""

    table_selected = Signal(object)

    def __init__(self, parent: QWidget | None = None, url: str | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("recordings")
        self.setWindowTitle(_("Get real recordings"))
        self._base_url = url or recordings.BASE_URL
        self._directory = get_state_directory() / "ctu-uhb"
        self._executor = LatestTaskExecutor(self)
        self.progress_bar = init_widget(
            QProgressBar(), "recordings_progress", _("Progress"), _("How much is done.")
        )
        self.status_label = create_label(wrap=True)
        self.download_button = _create_button(
            "recordings_download",
            _("Download"),
            _("Fetch the recordings from PhysioNet, or carry on where that stopped."),
        )
        self.directory_button = _create_button(
            "recordings_folder", _("Use a folder…"), _("Use recordings that you already have.")
        )
        self.zip_button = _create_button(
            "recordings_zip", _("Use a zip…"), _("Use the study's zip file, without unpacking it.")
        )
        self.cancel_button = _create_button(
            "recordings_cancel", _("Cancel"), _("Stop the work, or close this window.")
        )
        self._create_layout()
        self.download_button.setDefault(True)
        self.download_button.clicked.connect(self._start_download)
        self.directory_button.clicked.connect(self._choose_directory)
        self.zip_button.clicked.connect(self._choose_zip_file)
        self.cancel_button.clicked.connect(self._cancel_or_close)
        self._executor.busy_changed.connect(self._update_controls)
        self._update_controls(False)
        if recordings.find_cached_table(self._directory):
            self._set_status(_("Already downloaded: it opens without a connection."))

    def _create_layout(self) -> None:
        description = _(
            "The CTU-UHB study recorded the fetal heart rate during {births} births. Each "
            "recording becomes one row, with its Apgar scores and eight simple features. The "
            "features are this app's own, and not a clinical standard."
        )
        form = QFormLayout()
        form.setVerticalSpacing(8)
        form.setHorizontalSpacing(14)
        for name, text in (
            (_("Cite"), "\n".join(recordings.CITATIONS)),
            (
                _("Terms"),
                _(
                    "The authors allow non-commercial use with citation. "
                    "Third parties list the licence as ODC-By 1.0."
                ),
            ),
            (_("Source"), self._base_url),
            (_("Size"), _("{size} MB, downloaded once").format(size=recordings.SIZE_MB)),
        ):
            value = create_label(text, wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            caption = create_label(name, theme.get_theme().muted)
            caption.setAlignment(Qt.AlignmentFlag.AlignTop)
            form.addRow(caption, value)
        buttons = QHBoxLayout()
        buttons.addWidget(self.directory_button)
        buttons.addWidget(self.zip_button)
        buttons.addStretch()
        buttons.addWidget(self.cancel_button)
        buttons.addWidget(self.download_button)
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(
            create_label(description.format(births=recordings.RECORD_COUNT), wrap=True)
        )
        column.addLayout(form)
        column.addStretch()
        column.addWidget(self.status_label)
        column.addWidget(self.progress_bar)
        column.addLayout(buttons)
        scale = theme.get_theme().scale
        self.setMinimumSize(round(580 * scale), round(330 * scale))

    def load_source(self, source: str | Path) -> None:
        """Load the table from `source`: a base URL, or a local directory or zip file."""
        self.progress_bar.setValue(0)
        is_local = isinstance(source, Path)
        self._set_status(_("Checking the files and computing…") if is_local else _("Downloading…"))
        job = partial(_load_table, source, self._directory)
        self._executor.submit(job, self._accept_table, self._show_progress, self._show_error)

    def done(self, result: int) -> None:
        self._executor.cancel()
        super().done(result)

    def _start_download(self) -> None:
        self.load_source(self._base_url)

    def _choose_directory(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, _("Folder of recordings")):
            self.load_source(Path(path))

    def _choose_zip_file(self) -> None:
        title, name_filter = _("Zip of recordings"), _("Zip files (*.zip)")
        if path := QFileDialog.getOpenFileName(self, title, "", name_filter)[0]:
            self.load_source(Path(path))

    def _cancel_or_close(self) -> None:
        if self._executor.is_busy:
            self._executor.cancel()
            self._set_status(_("Stopped. Files that were downloaded are kept for the next try."))
        else:
            self.reject()

    def _update_controls(self, busy: bool) -> None:
        self.progress_bar.setVisible(busy)
        for button in (self.download_button, self.directory_button, self.zip_button):
            button.setEnabled(not busy)
        (self.cancel_button if busy else self.download_button).setFocus()
        if recordings.find_cached_table(self._directory):
            self.download_button.setText(_("Open"))
        elif any(self._directory.glob("files/*.dat")):
            self.download_button.setText(_("Resume"))

    def _show_progress(self, fraction: float, _partial: object) -> None:
        self.progress_bar.setValue(round(100 * fraction))

    def _show_error(self, error: Exception) -> None:
        self._set_status(format_message(error), theme.get_theme().error)

    def _set_status(self, text: str, color: str | None = None) -> None:
        self.status_label.setText(text)
        set_text_color(self.status_label, color or theme.get_theme().muted)

    def _accept_table(self, table: Table) -> None:
        self.table_selected.emit(table)
        self.accept()


def _create_button(key: str, text: str, tooltip: str) -> QPushButton:
    return init_widget(QPushButton(text), key, text, tooltip)
