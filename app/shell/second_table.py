"""Opening a test table, or a table to predict, for the Classifiers tab."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from descentlab.app.classifiers.store import ComparisonStore, TableRole
from descentlab.app.classifiers.tab import ClassifiersTab
from descentlab.app.messages.i18n import _
from descentlab.app.shell import dialogs
from descentlab.app.shell.export_menu import ExportController
from descentlab.app.shell.files import FileController
from descentlab.app.tables.loader import get_file_filter, needs_preview
from descentlab.app.tables.preview import PreviewDialog
from descentlab.core.progress import Progress
from descentlab.data.table import Table


def connect_second_table(
    tab: ClassifiersTab, window: QWidget, files: FileController, exports: ExportController
) -> None:
    """Answer the requests of `tab` for a file to read, and for one to write predictions to."""
    tab.second_table_requested.connect(partial(_choose_table, window, files, tab.model))
    tab.prediction_export_requested.connect(partial(_choose_output, exports, tab.model))


def _choose_output(exports: ExportController, store: ComparisonStore) -> None:
    if (prediction := store.table_prediction) is not None:
        source = prediction.rows.table.path or Path("table")
        path = source.with_name(f"{source.stem}-predicted.csv")
        exports.ask_csv_path(path, partial(store.export_prediction, prediction))


def _choose_table(
    window: QWidget, files: FileController, store: ComparisonStore, role: TableRole
) -> None:
    """Ask for a file. Like any table, it is previewed if its reading needs review."""
    use_table = partial(store.load_second_table, role=role)

    def open_preview(source: Table | Path) -> None:
        dialog = PreviewDialog(source, window)
        dialog.table_selected.connect(use_table)
        dialogs.open_dialog(dialog)

    def read_file(path: Path) -> None:
        def read_second_table(progress: Progress) -> Table:
            from descentlab.data.readers import read_table

            return read_table(path, progress=progress)

        files.read_runner.run(
            _("Reading {name}…").format(name=path.name),
            read_second_table,
            lambda table: open_preview(table) if needs_preview(table) else use_table(table),
            lambda _error: open_preview(path),
        )

    files.chooser.ask_open_path([get_file_filter()], read_file)
