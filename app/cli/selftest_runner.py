"""The checks of `descentlab selftest`. They use every library that a bundle could be missing."""

import importlib
import sys
import zipfile
from functools import partial
from pathlib import Path

from PIL import features
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from descentlab.app.classifiers import selftest as classifiers
from descentlab.app.classifiers.tab import ClassifiersTab
from descentlab.app.cli.parser import get_commands
from descentlab.app.descent import selftest as descent
from descentlab.app.descent.tab import DescentTab
from descentlab.app.export import images
from descentlab.app.export.figure_options import IMAGE_SUFFIXES
from descentlab.app.export.gif import write_gif
from descentlab.app.export.run_code import export_code
from descentlab.app.export.run_steps import export_steps
from descentlab.app.messages.i18n import _
from descentlab.app.runtime import kernel_cache, log
from descentlab.app.runtime.executor import wait_until
from descentlab.app.shell.appearance import Appearance
from descentlab.app.shell.licenses import collect_licenses
from descentlab.app.shell.preferences import Preferences
from descentlab.app.shell.window import MainWindow
from descentlab.app.shell.workspace import Workspace
from descentlab.core.progress import Progress
from descentlab.data.datasets.builtin import BUILTINS, SIMULATED_FILE, load_builtin
from descentlab.data.experiments.experiment_file import load_experiment
from descentlab.data.files import write_user_file
from descentlab.data.readers import read_table

_wait_with_timeout = partial(wait_until, timeout_seconds=120)
_REPAINT_DELAY_SECONDS = 0.3
_WORKBOOK_ROWS = 5


class SelftestRunner:
    def __init__(
        self,
        app: QApplication,
        directory: Path,
        language: str | None,
        screenshot_directory: Path | None,
    ) -> None:
        preferences = Preferences()
        appearance = Appearance(app, preferences, language)
        self._workspace = Workspace(preferences)
        self._window = MainWindow(self._workspace, appearance)
        self._directory, self._screenshot_directory = directory, screenshot_directory
        self._failures: list[str] = []

    def run(self) -> list[str]:
        sys.excepthook = lambda _type, error, _traceback: self._record_exception(error)
        self._window.show()
        self._check_condition(_("the compiled kernels"), _wait_with_timeout(kernel_cache.is_loaded))
        checks = (
            self._check_descent,
            self._check_classifiers,
            self._check_files,
            self._check_lessons,
        )
        for check in checks:
            try:
                check()
            except Exception as error:
                self._record_exception(error)
        self._window.shutdown()
        return list(dict.fromkeys(self._failures))

    def _check_descent(self) -> None:
        tab, model = self._window.get_view("descent"), self._workspace.descent
        assert isinstance(tab, DescentTab)
        self._save_screenshot("descent")
        for name in ("run.py", "run.ipynb"):
            export_code(model.snapshot.comparison.current, self._directory / name)
        export_steps(model.snapshot.comparison.current, self._directory / "run.csv")
        for suffix in IMAGE_SUFFIXES:
            images.save_image(tab, self._directory / f"run{suffix}")
        write_gif([images.capture_frame(tab)] * 2, self._directory / "run.gif", Progress())
        self._check_condition("WebP", bool(features.check_module("webp")))  # For the web page.
        for name in ("run.png", "run.svg"):
            self._check_condition(name, not QImage(str(self._directory / name)).isNull())
        self._failures += descent.check_tab(tab, wait_until)

    def _check_classifiers(self) -> None:
        self._workspace.show_tab("classifiers")
        tab = self._window.get_view("classifiers")
        assert isinstance(tab, ClassifiersTab)
        self._failures += classifiers.check_tab(tab, wait_until)
        self._save_screenshot("classifiers")

    def _check_files(self) -> None:
        workspace, files = self._workspace, self._window.files
        for name in get_commands():
            importlib.import_module(f"{__package__}.{name}")
        for key in BUILTINS:
            self._check_condition(key, len(load_builtin(key)) > 0)
        builtin = workspace.classifiers.state.table
        files.open_source(SIMULATED_FILE)
        _wait_with_timeout(lambda: not workspace.loader.is_busy)
        loaded = workspace.classifiers.state.table
        is_reloaded = loaded is not builtin and loaded.column_names == builtin.column_names
        self._check_condition(SIMULATED_FILE.name, is_reloaded)
        workbook = _write_workbook(self._directory / "numbers.ods")
        self._check_condition(workbook.name, len(read_table(workbook)) == _WORKBOOK_ROWS)

        path = self._directory / "run.descent"
        files.write_experiment(workspace.experiment, path)
        _wait_with_timeout(lambda: not files.save_runner.is_busy)
        saved = load_experiment(path).descent
        is_restored = saved is not None and saved.training == workspace.descent.state.training
        self._check_condition(path.name, is_restored)
        has_license = any(title.startswith("numba") for title in collect_licenses())
        self._check_condition(_("Licenses"), has_license)

    def _check_lessons(self) -> None:
        controller = self._window.lessons.dock.controller
        controller.start_lesson(controller.builtin_lessons[0])
        has_goals = _wait_with_timeout(lambda: bool(controller.goal_values))
        self._check_condition(_("Lessons"), has_goals)
        self._window.lessons.toggle_dock()

    def _save_screenshot(self, tab: str) -> None:
        if self._screenshot_directory is not None:
            _wait_with_timeout(lambda: not self._workspace.model.is_busy)
            wait_until(lambda: False, _REPAINT_DELAY_SECONDS)
            path = self._screenshot_directory / f"{tab}.png"
            with write_user_file(path) as temporary_path:
                self._check_condition(str(path), self._window.grab().save(str(temporary_path)))

    def _check_condition(self, subject: str, condition: bool) -> None:
        if not condition:
            self._failures.append(_("The check of {subject} failed.").format(subject=subject))

    def _record_exception(self, error: BaseException) -> None:
        self._failures.append(log.format_traceback(error))


def _write_workbook(path: Path) -> Path:
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(
        f"<table:table-row>{cell.format(row / 3)}{cell.format(row % 2)}</table:table-row>"
        for row in range(_WORKBOOK_ROWS)
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Numbers">{rows}</table:table>')
    return path
