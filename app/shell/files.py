"""The File menu's commands, which open and save tables and experiments."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import translate_name
from descentlab.app.shell import dialogs
from descentlab.app.shell.recovery import CrashRecovery
from descentlab.app.shell.unsaved_work import Callback, UnsavedWorkPrompt, create_save_prompt
from descentlab.app.shell.workspace import Workspace
from descentlab.app.tables.loader import get_file_filter
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.experiments.errors import DataLossError
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import (
    SUFFIX,
    is_experiment,
    load_experiment,
    parse_experiment,
    save_experiment,
)
from descentlab.data.experiments.saving import check_data_loss
from descentlab.data.files import find_unused_path
from descentlab.data.lessons import RECORD_SUFFIX
from descentlab.data.output_paths import check_output_path
from descentlab.data.read_options import (
    SUFFIXES,
    PastedText,
    StandardInput,
    TableSource,
    get_source_name,
)
from descentlab.data.table import Table

LESSON_SUFFIX = ".lesson"


def get_mime_source(mime: QMimeData | None) -> TableSource | None:
    """Return the local file or the pasted cells in `mime`. Remote URLs are ignored."""
    if mime is None:
        return None
    if mime.hasUrls():
        return next((Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()), None)
    text = mime.text().strip()
    return PastedText(mime.text()) if "\n" in text or text.endswith(("]", "])")) else None


class FileController(QObject):
    lesson_selected = Signal(object)

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.chooser = dialogs.FileChooser(window, workspace.preferences)
        self.recovery = CrashRecovery(workspace.descent)
        self.unsaved_work_prompt = UnsavedWorkPrompt(
            window, workspace, self.recovery, self.save, self.save_as
        )
        self.read_runner = dialogs.FileTaskRunner(window)
        self.save_runner = dialogs.FileTaskRunner(window)
        workspace.preview_requested.connect(self._open_preview)

    @property
    def path(self) -> Path | None:
        """The file of the open experiment."""
        return self._workspace.document.path

    def create_experiment(self) -> None:
        self.unsaved_work_prompt.confirm(self._workspace.reset_experiment)

    def choose_file(self, target_tab: str | None = None) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (SUFFIX, RECORD_SUFFIX, *SUFFIXES))
        filters = [
            _("Tables and experiments ({patterns})").format(patterns=patterns),
            get_file_filter(),
            f"{_('Descent Lab experiment')} (*{SUFFIX})",
        ]
        self.chooser.ask_open_path(filters, partial(self.open_source, target_tab=target_tab))

    def open_source(self, source: TableSource, target_tab: str | None = None) -> None:
        source = source.absolute() if isinstance(source, Path) else source
        if isinstance(source, Path) and is_experiment(source):
            self.unsaved_work_prompt.confirm(partial(self._open_experiment, source))
        elif isinstance(source, Path) and source.suffix.lower() == RECORD_SUFFIX:
            self.unsaved_work_prompt.confirm(partial(self._open_record, source))
        elif isinstance(source, Path) and source.suffix.lower() == LESSON_SUFFIX:
            self.lesson_selected.emit(source)
        elif isinstance(source, StandardInput):
            path = Path(get_source_name(source))
            self._open_untitled(path, lambda path: parse_experiment(source.data, path.name))
        else:
            self._workspace.read_table(source, target_tab)

    def open_dropped_source(self, source: TableSource) -> None:
        """Check `source` if it holds weights for the Descent tab's model, or else open it."""
        from descentlab.app.shell import run_checking

        workspace, run = self._workspace, self._workspace.descent.snapshot.run
        self.read_runner.run(
            _("Reading {name}…").format(name=translate_name(get_source_name(source))),
            lambda _progress: run_checking.read_if_run(source, run),
            lambda text: (
                run_checking.show_check(workspace, text) if text else self.open_source(source)
            ),
            lambda error: workspace.warning_posted.emit(format_message(error)),
        )

    def open_check_dialog(self) -> None:
        from descentlab.app.shell.run_checking import CheckDialog

        dialogs.open_dialog(CheckDialog(self._window, self._workspace))

    def paste_table(self) -> None:
        if (source := get_mime_source(QApplication.clipboard().mimeData())) is not None:
            self.open_dropped_source(source)
        else:
            self._workspace.warning_posted.emit(
                _("The clipboard holds no table. Copy some rows in a spreadsheet first.")
            )

    def preview_table(self) -> None:
        if (table := self._workspace.table) is not None:
            self._open_preview(table, self._workspace.tab)

    def open_recordings_dialog(self) -> None:
        from descentlab.app.tables.recordings import RecordingsDialog

        dialog = RecordingsDialog(self._window)
        dialog.table_selected.connect(self._workspace.use_previewed_table)
        dialogs.open_dialog(dialog)

    def choose_output_path(
        self,
        title: str,
        file_types: Sequence[str],
        default_path: Path,
        callback: Callable[[Path, int], None],
        note: str = "",
    ) -> None:
        """Ask for a path and call `callback` with it, or report that the path is protected."""

        def check_path(path: Path, file_type_index: int) -> None:
            try:
                check_output_path(path, self._workspace.open_tables)
            except (DescentLabError, OSError) as error:
                self.report_save_error(path, error)
            else:
                self._workspace.warning_posted.emit("")
                callback(path, file_type_index)

        self.chooser.ask_save_path(title, file_types, default_path, check_path, note)

    def save(self, callback: Callback | None = None) -> None:
        """Save to the open file, but ask for a path if that would add a table or a painting."""
        experiment, document = self._workspace.experiment, self._workspace.document
        added_names = set(experiment.user_data_names).difference(document.data_names)
        if document.path is not None and not added_names:
            self.write_experiment(experiment, document.path, callback)
        else:
            self.save_as(experiment, callback)

    def save_as(
        self, experiment: Experiment | None = None, callback: Callback | None = None, name: str = ""
    ) -> None:
        experiment = experiment or self._workspace.experiment
        default_path = self.path or Path(_("experiment") + SUFFIX)
        self.choose_output_path(
            _("Save the experiment, with its data"),
            [_("Descent Lab experiment")],
            default_path.with_stem(name or default_path.stem),
            lambda path, _file_type_index: self.write_experiment(experiment, path, callback),
            _format_contents_note(experiment),
        )

    def write_experiment(
        self,
        experiment: Experiment,
        path: Path,
        callback: Callback | None = None,
        allow_data_loss: bool = False,
    ) -> None:
        workspace, document = self._workspace, self._workspace.document
        open_tables = workspace.open_tables
        edited_painting = document.get_edited_painting(experiment)
        # Saving a painting that is not on screen does not change which file is open.
        is_on_screen = experiment.painting in (None, workspace.experiment.painting)

        def write_file(progress: Progress) -> None:
            check_output_path(path, open_tables)
            if not allow_data_loss:
                check_data_loss(experiment, path, open_tables, edited_painting)
            save_experiment(experiment, path, progress)

        def handle_success(_result: None) -> None:
            self.recovery.mark_saved(experiment.paintings)
            if is_on_screen:
                workspace.set_file(document, path, experiment, experiment)
            workspace.warning_posted.emit("")
            workspace.info_posted.emit(_("Saved {name}.").format(name=path.name))
            if callback is not None:
                callback()

        def handle_error(error: Exception) -> None:
            if isinstance(error, DataLossError):
                self._confirm_data_loss(error, experiment, callback)
            else:
                self.report_save_error(path, error)

        label = _("Saving {name}…").format(name=path.name)
        self.save_runner.run(label, write_file, handle_success, handle_error)

    def write_file(self, path: Path, task: Callable[[Progress], None], callback: Callback) -> None:
        """Run `task`, which writes `path`, in a worker. `callback` follows if it succeeds."""

        def handle_success(_result: None) -> None:
            self._workspace.info_posted.emit(_("Saved {name}.").format(name=path.name))
            callback()

        label = _("Saving {name}…").format(name=path.name)
        self.save_runner.run(label, task, handle_success, partial(self.report_save_error, path))

    def report_save_error(self, path: Path, error: Exception) -> None:
        message = _("{name} was not saved. {cause}")
        self._workspace.warning_posted.emit(
            message.format(name=path.name, cause=format_message(error))
        )

    def _confirm_data_loss(
        self, error: DataLossError, experiment: Experiment, callback: Callback | None
    ) -> None:
        path = error.path
        if error.data_names:
            text = _(
                "{name} holds data that this save would remove, and it may be the only copy: "
                "{data}."
            ).format(name=path.name, data=_format_data_names(error.data_names))
        else:
            text = _(
                "{name} cannot be opened by this version, and may hold the only copy of some data."
            ).format(name=path.name)

        box = create_save_prompt(
            self._window,
            text,
            lambda: self.save_as(experiment, callback, find_unused_path(path, " ").stem),
            lambda: self.write_experiment(experiment, path, callback, allow_data_loss=True),
        )
        box.button(QMessageBox.StandardButton.Save).setText(_("Save as a new file…"))
        box.button(QMessageBox.StandardButton.Discard).setText(_("Replace it"))
        dialogs.open_dialog(box)

    def _open_experiment(self, path: Path) -> None:
        workspace = self._workspace

        def handle_success(experiment: Experiment) -> None:
            workspace.restore_experiment(experiment)
            self.recovery.mark_saved(experiment.paintings)
            workspace.document.set_scenes(experiment.scenes)
            workspace.set_file(workspace.document, path, experiment, workspace.experiment)
            workspace.warning_posted.emit("")
            if experiment.scenes:
                message = _("Scenes in this file: {count}. The Scenes menu steps through them.")
                workspace.info_posted.emit(message.format(count=len(experiment.scenes)))

        self._read_experiment(path, load_experiment, handle_success)

    def _open_record(self, path: Path) -> None:
        from descentlab.app.messages import records  # noqa: F401  Registers its errors.
        from descentlab.data.lessons.record import load_final_state

        self._open_untitled(path, load_final_state)

    def _open_untitled(self, path: Path, load: Callable[[Path], Experiment]) -> None:
        def show_state(experiment: Experiment) -> None:
            self._workspace.reset_experiment()  # So that Save replaces no file.
            self._workspace.restore_experiment(experiment)
            self.recovery.mark_saved(experiment.paintings)

        self._read_experiment(path, load, show_state)

    def _read_experiment(
        self, path: Path, load: Callable[[Path], Experiment], callback: Callable[[Experiment], None]
    ) -> None:
        self.read_runner.run(
            _("Reading {name}…").format(name=path.name),
            lambda _progress: load(path),
            callback,
            lambda error: self._workspace.warning_posted.emit(format_message(error)),
        )

    def _open_preview(self, source: Table | TableSource, target_tab: str | None) -> None:
        from descentlab.app.tables.preview import PreviewDialog

        dialog = PreviewDialog(source, self._window)
        dialog.table_selected.connect(
            partial(self._workspace.use_previewed_table, target_tab=target_tab)
        )
        dialogs.open_dialog(dialog)


def _format_contents_note(experiment: Experiment) -> str:
    if not experiment.user_data_names:
        return _(
            "The file holds both tabs' settings and the data they use. "
            "At present that is only the app's built-in data."
        )
    return _(
        "The file holds data from: {names}. It keeps the rows and columns in use, and no others. "
        "Share it only with people who may see that data."
    ).format(names=_format_data_names(experiment.user_data_names))


def _format_data_names(names: Iterable[str]) -> str:
    return ", ".join(translate_name(name) or _("your painted points") for name in names)
