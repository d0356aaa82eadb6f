"""The commands that hand in a lesson's record and collect a class's records."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from descentlab.app.export.record_table import RecordTable, collect_records
from descentlab.app.export.text import CsvFormat
from descentlab.app.lessons.controller import LessonController
from descentlab.app.lessons.record_dialog import RecordDialog
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.shell import dialogs
from descentlab.app.shell.export_menu import ExportController
from descentlab.app.shell.files import FileController
from descentlab.app.shell.workspace import Workspace
from descentlab.data.lessons import RECORD_SUFFIX
from descentlab.data.lessons.record import LessonRecord, save_record


def hand_in_lesson(window: QWidget, controller: LessonController, files: FileController) -> None:
    """The dialog stays open until the file is written, so that a failure loses no text."""
    dialog = RecordDialog(window, controller)

    def choose_path(record: LessonRecord) -> None:
        files.choose_output_path(
            dialog.windowTitle(),
            [_("Lesson record")],
            Path(record.lesson + RECORD_SUFFIX),
            lambda path, _file_type_index: write_record(record, path),
        )

    def write_record(record: LessonRecord, path: Path) -> None:
        files.write_file(path, lambda _progress: save_record(record, path), close_dialog)

    def close_dialog() -> None:
        if isValid(dialog):  # It is deleted if it was closed during the write.
            dialog.accept()

    dialog.record_created.connect(choose_path)
    dialogs.open_dialog(dialog)


def tabulate_records(
    workspace: Workspace, files: FileController, exports: ExportController
) -> None:
    def read_directory(directory: Path) -> None:
        files.read_runner.run(
            _("Reading {name}…").format(name=directory.name),
            partial(collect_records, directory),
            lambda table: exports.ask_csv_path(
                directory / "records.csv", partial(write_table, table)
            ),
            lambda error: workspace.warning_posted.emit(format_message(error)),
        )

    def write_table(table: RecordTable, path: Path, csv_format: CsvFormat) -> None:
        report_problems = partial(workspace.warning_posted.emit, " ".join(table.problems[:3]))
        files.write_file(path, lambda _progress: table.write_csv(path, csv_format), report_problems)

    files.chooser.ask_directory(_("The folder with the students' records"), read_directory)
