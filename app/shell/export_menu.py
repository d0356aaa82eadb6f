"""The Export menu, which is rebuilt for the current tab each time it opens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from descentlab.app.descent.tab import DescentTab
from descentlab.app.export.figure_options import (
    ANIMATION_SUFFIXES,
    PLAYER_OPTIONS,
    Canvas,
    FigureOptions,
)
from descentlab.app.export.text import CsvFormat
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _, get_language
from descentlab.app.shell import dialogs
from descentlab.app.shell.files import FileController
from descentlab.app.shell.workspace import Workspace
from descentlab.app.widgets.panel import Panel
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress

if TYPE_CHECKING:
    from descentlab.app.classifiers.tab import ClassifiersTab

_Writer = Callable[[Path], object]
_Commands = dict[str, Callable[[], None]]


class ExportController:
    """Imports the exporters lazily, because the first frame needs none of them."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        files: FileController,
        get_view: Callable[[str], DescentTab | ClassifiersTab],
    ) -> None:
        self._window, self._workspace = window, workspace
        self._files, self._get_view = files, get_view
        self.runner = dialogs.FileTaskRunner(window)
        self._figure_options = FigureOptions()  # The last ones used.

    def populate_menu(self, menu: QMenu) -> None:
        """Both tabs have the same groups: figures, tables, code."""
        menu.clear()
        is_descent = self._workspace.tab == "descent"
        figure = {
            _("Figure…"): self._ask_figure_options,
            _("Copy all panels as a picture"): self.copy_image,
        }
        groups = self._list_run_commands() if is_descent else self._list_comparison_commands()
        for group in (figure, *groups):
            menu.addSeparator()
            for label, command in group.items():
                menu.addAction(label, command).setEnabled(self._can_export)

    def copy_image(self, options: FigureOptions | None = None) -> None:
        from descentlab.app.export.images import render_image

        if not self._can_export:
            self._workspace.info_posted.emit(_("There is no finished result to export yet."))
            return
        try:
            with self._open_figure(options or FigureOptions()) as (widget, canvas):
                QApplication.clipboard().setImage(render_image(widget, canvas))
        except DescentLabError as error:
            self._workspace.warning_posted.emit(format_message(error))
        else:
            self._workspace.info_posted.emit(_("The picture is on the clipboard."))

    @property
    def _can_export(self) -> bool:
        if self._workspace.tab == "descent":
            return self._workspace.descent.is_run_current
        return self._workspace.classifiers.can_export

    def export_comparison(self, kind: str, title: str) -> None:
        from descentlab.app.export.comparison import SUFFIXES

        store = self._workspace.classifiers
        table = store.state.table
        source_path = table.path or Path(table.builtin or "table")
        default_path = source_path.with_name(f"{source_path.stem}-{kind}{SUFFIXES[kind]}")
        if default_path.suffix == ".csv":
            self.ask_csv_path(default_path, partial(store.export_comparison, kind))
        else:
            self._ask_path(title, default_path, partial(store.export_comparison, kind))

    def open_exercises(self, scene_number: int = 0) -> None:
        """Mark the questions of the scene `scene_number`, from 1, or of the current view."""
        from descentlab.app.shell.exercises import open_exercise_dialog

        open_exercise_dialog(self._window, self._workspace, self._files, scene_number)

    def _list_run_commands(self) -> list[_Commands]:
        ask_code_path = partial(self._ask_path, write=self._write_code)
        ask_torch_path = partial(
            self._ask_path, _("Python script"), Path("descent_torch.py"), self._write_torch_code
        )
        is_network = self._workspace.descent.snapshot.run.config.is_network
        write_player = partial(self._write_figure, PLAYER_OPTIONS)
        return [
            {
                _("Web page that plays the run…"): partial(
                    self._ask_path, _("Web page"), Path("descent.html"), write_player
                ),
                _("Steps as CSV…"): partial(
                    self.ask_csv_path, Path("steps.csv"), self._write_steps
                ),
                _("Exercises…"): self.open_exercises,
            },
            {
                _("NumPy script…"): partial(ask_code_path, _("Python script"), Path("descent.py")),
                **({_("PyTorch script…"): ask_torch_path} if is_network else {}),
                _("Jupyter notebook…"): partial(
                    ask_code_path, _("Jupyter notebook"), Path("descent.ipynb")
                ),
            },
        ]

    def _list_comparison_commands(self) -> list[_Commands]:
        tables = {
            "report": _("Report (HTML)…"),
            "results": _("Results (CSV)…"),
            "predictions": _("Predictions, with the test rows (CSV)…"),
        }
        code = {
            "script": _("scikit-learn script, with the data…"),
            "notebook": _("Jupyter notebook, with the data…"),
        }
        return [
            {
                label: partial(self.export_comparison, kind, label.rstrip("…"))
                for kind, label in group.items()
            }
            for group in (tables, code)
        ]

    def _ask_path(self, file_type: str, default_path: Path, write: _Writer) -> None:
        def accept_path(path: Path, _file_type_index: int) -> None:
            write(path)

        self._workspace.descent.player.pause()
        self._files.choose_output_path(_("Export"), [file_type], default_path, accept_path)

    def ask_csv_path(self, default_path: Path, write: Callable[[Path, CsvFormat], None]) -> None:
        """The default format is the last one chosen in this language, else the language's own."""
        labels = {
            CsvFormat.COMMA: _("CSV with commas and decimal points"),
            CsvFormat.SEMICOLON: _("CSV with semicolons and decimal commas"),
        }
        preferences, key = self._workspace.preferences, f"csv_format_{get_language()}"
        default = preferences.get(key, "semicolon" if get_language() == "es" else "comma")
        formats = sorted(labels, key=lambda csv_format: csv_format != default)

        def write_csv(path: Path, format_index: int) -> None:
            preferences.set(key, formats[format_index].value)
            write(path, formats[format_index])

        self._workspace.descent.player.pause()
        file_types = [labels[csv_format] for csv_format in formats]
        self._files.choose_output_path(_("Export"), file_types, default_path, write_csv)

    def _ask_figure_options(self) -> None:
        from descentlab.app.shell.figure_dialog import FigureDialog

        self._workspace.descent.player.pause()
        view = self._get_view(self._workspace.tab)
        formats = {".png": _("PNG picture"), ".svg": _("SVG drawing"), ".pdf": _("PDF document")}
        if isinstance(view, DescentTab):
            formats[".gif"] = _("GIF animation")
            area = view.panel_area
            panels = [each for key, each in area.panels.items() if key not in area.unavailable_keys]
        else:
            panels = view.pages[view.current_page_key].findChildren(Panel)

        def ask_figure_path(options: FigureOptions, suffix: str) -> None:
            self._figure_options = options
            path = Path((options.panel_key or self._workspace.tab) + suffix)
            self._ask_path(formats[suffix], path, partial(self._write_figure, options))

        titles = {panel.key: panel.title for panel in panels}
        dialog = FigureDialog(
            self._window, self._open_figure, titles, formats, self._figure_options
        )
        dialog.save_requested.connect(ask_figure_path)
        dialog.copy_requested.connect(self.copy_image)
        dialogs.open_dialog(dialog)

    @contextmanager
    def _open_figure(self, options: FigureOptions) -> Iterator[tuple[QWidget, Canvas]]:
        view = self._get_view(self._workspace.tab)
        if isinstance(view, DescentTab):
            with _open_run_figure(view, options) as (tab, canvas):
                yield tab.panel_area, canvas
        else:
            from descentlab.app.classifiers.headless import open_figure

            page = view.pages[view.current_page_key]
            with open_figure(view.model, view.get_layout(), options, page) as figure:
                yield figure

    def _write_figure(self, options: FigureOptions, path: Path) -> None:
        from descentlab.app.descent.animation import record_with_dialog
        from descentlab.app.export.images import create_image_writer

        view = self._get_view(self._workspace.tab)
        try:
            if isinstance(view, DescentTab) and path.suffix.lower() in ANIMATION_SUFFIXES:
                figure = _open_run_figure(view, options)
                record_with_dialog(self._window, figure, path, partial(self._report_result, path))
            else:
                with self._open_figure(options) as (widget, canvas):
                    write = create_image_writer(widget, path, canvas)
                self._submit_export(path, lambda _progress: write())
        except (DescentLabError, MemoryError) as error:
            self._report_result(path, error)

    def _write_steps(self, path: Path, csv_format: CsvFormat) -> None:
        from descentlab.app.export.run_steps import export_steps

        run = self._workspace.descent.snapshot.comparison.current
        self._submit_export(path, partial(export_steps, run, path, csv_format=csv_format))

    def _write_code(self, path: Path) -> None:
        from descentlab.app.export.run_code import export_code

        snapshot = self._workspace.descent.snapshot
        run, *others = snapshot.comparison.trained_runs
        threshold = snapshot.state.threshold
        self._submit_export(path, lambda _progress: export_code(run, path, threshold, others))

    def _write_torch_code(self, path: Path) -> None:
        from descentlab.app.export.torch_code import export_torch_code

        run = self._workspace.descent.snapshot.comparison.current
        self._submit_export(path, lambda _progress: export_torch_code(run, path))

    def _submit_export(self, path: Path, task: Callable[[Progress], object]) -> None:
        self.runner.run(
            _("Saving {name}…").format(name=path.name),
            task,
            lambda _result: self._report_result(path, None),
            partial(self._report_result, path),
        )

    def _report_result(self, path: Path, error: Exception | None) -> None:
        if error is None:
            self._workspace.info_posted.emit(_("Saved {name}.").format(name=path.name))
        else:
            self._files.report_save_error(path, error)


def _open_run_figure(
    tab: DescentTab, options: FigureOptions
) -> AbstractContextManager[tuple[DescentTab, Canvas]]:
    from descentlab.app.descent.headless import open_figure

    tab.model.player.pause()
    snapshot = tab.model.snapshot
    return open_figure(tab.model.state, snapshot.comparison, tab.get_layout(), options, tab)
