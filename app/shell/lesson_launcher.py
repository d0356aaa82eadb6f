"""Connects lessons to the window. `app.lessons` is imported only when it is first used."""

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QToolButton, QWidget

from descentlab.app.descent.controls.control_strip import ControlStrip
from descentlab.app.descent.tab import DescentTab
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.shell.files import LESSON_SUFFIX, FileController
from descentlab.app.shell.workspace import Workspace
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_tool_button
from descentlab.data.experiments.descent_state import DescentState

if TYPE_CHECKING:
    from descentlab.app.lessons.dock import LessonDock
    from descentlab.app.lessons.host import TabView
    from descentlab.data.lessons.lesson import Lesson, TabState


class LessonLauncher(QObject):
    """Opens the lesson dock, and is its `LessonHost`."""

    changed = Signal()  # `is_open` or `lesson_tab` may have changed.
    closed = Signal()

    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        files: FileController,
        get_view: Callable[[str], TabView],
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._files = window, workspace, files
        self.get_view, self.preferences = get_view, workspace.preferences
        self._user_tab = workspace.tab
        self.is_open = False
        self.lesson_tab: str | None = None
        files.lesson_selected.connect(self.open_lesson)

    @cached_property
    def dock(self) -> LessonDock:
        from descentlab.app.lessons.dock import LessonDock

        dock = LessonDock(self._window, self)
        dock.open_requested.connect(self.choose_file)
        dock.close_requested.connect(self.toggle_dock)
        dock.controller.step_changed.connect(self._show_dock)
        dock.controller.record_requested.connect(self.hand_in_lesson)
        self._workspace.user_models_requested.connect(dock.controller.exit_lesson)
        return dock

    def create_button(self) -> QToolButton:
        tooltip = _("Open short guided lessons, which check what you do (Ctrl+L).")
        button = create_tool_button("lessons", _("Lessons: start here"), tooltip)
        colors = theme.get_theme()
        button.setStyleSheet(
            f"QToolButton {{ background: {colors.accent}; color: {colors.surface};"
            " font-weight: bold; padding: 2px 8px; border: 2px solid transparent;"
            f" border-radius: 4px }} QToolButton:focus {{ border-color: {colors.text} }}"
        )
        button.setFont(self._window.font())
        button.clicked.connect(self.toggle_dock)
        return button

    def toggle_dock(self) -> None:
        if not self.is_open:
            self._show_dock()
            return
        self.dock.controller.exit_lesson()
        self.dock.hide()
        self.is_open = False
        self.changed.emit()
        self.closed.emit()

    def rebuild_dock(self) -> None:
        if self.is_open:
            self.dock.rebuild_page()

    def choose_file(self) -> None:
        name_filter = _("Lessons ({patterns})").format(patterns=f"*{LESSON_SUFFIX}")
        self._files.chooser.ask_open_path([name_filter], self.open_lesson)

    def open_lesson(self, path: Path) -> None:
        controller, post_warning = self.dock.controller, self._workspace.warning_posted.emit

        def start_lesson(lesson: Lesson) -> None:
            post_warning("")
            controller.start_user_lesson(path.absolute(), lesson)

        self._files.read_runner.run(
            _("Reading {name}…").format(name=path.name),
            lambda _progress: controller.load_lesson(path),
            start_lesson,
            lambda error: post_warning(format_message(error)),
        )

    def hand_in_lesson(self) -> None:
        from descentlab.app.shell.records import hand_in_lesson

        hand_in_lesson(self._window, self.dock.controller, self._files)

    def _show_dock(self) -> None:
        self.is_open = True
        self.changed.emit()
        self.dock.show_page()

    # LessonHost

    def enter_lesson_mode(self, tab: str) -> None:
        self._user_tab, self.lesson_tab = self._workspace.tab, tab
        self._workspace.swap_models(tab)

    def exit_lesson_mode(self) -> None:
        if self._workspace.tab == "classifiers":
            self._workspace.classifiers.cancel()
        self.lesson_tab = None
        self._workspace.swap_models(self._user_tab)

    def show_state(self, tab: str, state: TabState) -> None:
        if isinstance(state, DescentState):
            self._workspace.descent.restore_state(state)
        else:
            self._workspace.classifiers.restore_state(state)
            self._workspace.classifiers.controller.resume()
        self.lesson_tab = tab
        self._workspace.show_tab(tab)

    def create_controls(self, tab: str, keys: Collection[str]) -> QWidget:
        if tab == "classifiers":
            from descentlab.app.classifiers import control_strip

            column = control_strip.ControlStrip(self._workspace.classifiers, keys)
            column.notice.hide()  # The step's page has one.
            return column
        strip = ControlStrip(self._workspace.descent, keys, Qt.Orientation.Vertical)
        strip.open_requested.connect(lambda: self._files.choose_file(tab))
        strip.preview_requested.connect(self._files.preview_table)
        return strip

    def set_start_draggable(self, is_draggable: bool) -> None:
        self._workspace.descent.session.is_start_draggable = is_draggable

    def set_outcome_visible(self, is_visible: bool) -> None:
        if isinstance(view := self.get_view(self._workspace.tab), DescentTab):
            view.set_outcome_visible(is_visible)
