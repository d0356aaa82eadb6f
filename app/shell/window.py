"""The main window. It owns the views, and rebuilds them when the theme or language changes."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from descentlab.app import about
from descentlab.app.descent.tab import DescentTab
from descentlab.app.messages.i18n import _
from descentlab.app.shell.appearance import Appearance
from descentlab.app.shell.export_menu import ExportController
from descentlab.app.shell.files import FileController, get_mime_source
from descentlab.app.shell.layout_binding import LayoutBinding
from descentlab.app.shell.lesson_launcher import LessonLauncher
from descentlab.app.shell.menus import MenuBar, UndoShortcutFilter, get_tab_titles
from descentlab.app.shell.notifications import StatusCorner, WarningBanner
from descentlab.app.shell.presentation import PresentationBar
from descentlab.app.shell.view_state import ViewState
from descentlab.app.shell.workspace import Workspace
from descentlab.app.widgets.panel_grid import clear_menu
from descentlab.app.widgets.theme import get_theme
from descentlab.data.experiments.experiment import TABS
from descentlab.data.read_options import TableSource

if TYPE_CHECKING:
    from descentlab.app.classifiers.tab import ClassifiersTab

_PREFERRED_SIZE = QSize(1500, 880)
_PAINT_TIMEOUT_MS = 1500
_MIN_WIDTH_BESIDE_LESSONS = 600


class MainWindow(QMainWindow):
    started = Signal()  # The first frame is on screen.
    rebuilt = Signal()  # The menus and all views have been replaced.

    def __init__(
        self, workspace: Workspace, appearance: Appearance, file: TableSource | None = None
    ) -> None:
        super().__init__()
        self.workspace, self.appearance = workspace, appearance
        self.files = FileController(self, workspace)
        self.exports = ExportController(self, workspace, self.files, self.get_view)
        self.lessons = LessonLauncher(self, workspace, self.files, self.get_view)
        self._initial_file = file
        self._is_started = self._is_close_pending = self._is_shut_down = False
        self._is_close_confirmed = False
        self._views: dict[str, DescentTab | ClassifiersTab] = {}
        self._view_states: dict[str, ViewState] = {}
        self._inactive_states: dict[str, ViewState] = {}  # Of the models that are swapped out.
        UndoShortcutFilter(self)
        self.setAcceptDrops(True)
        self._restore_geometry()
        self._build_widgets()
        # Queued, because the change comes from a menu that is about to be deleted.
        appearance.changed.connect(self._rebuild_widgets, Qt.ConnectionType.QueuedConnection)
        workspace.tab_changed.connect(self._show_tab)
        workspace.models_swapped.connect(self._swap_views)
        self.lessons.changed.connect(self._update_lesson_layout)
        self.lessons.closed.connect(lambda: self.get_view(workspace.tab).setFocus())
        workspace.document_changed.connect(self._show_title)
        self.files.save_runner.finished.connect(self._resume_close)
        self._show_title()

    def get_view(self, tab: str) -> DescentTab | ClassifiersTab:
        """Return the view of `tab`, which is built on first use."""
        if tab not in self._views:
            view = self._views[tab] = self._create_view(tab)
            view.open_requested.connect(partial(self.files.choose_file, tab))
            view.preview_requested.connect(self.files.preview_table)
            if self.appearance.is_presenting:
                if isinstance(view, DescentTab):
                    view.panel_area.set_presenting(True)
                if self.lessons.lesson_tab is None:  # A lesson shows its own controls.
                    self._pages[tab].addWidget(bar := PresentationBar(view))
                    bar.show()
            self._pages[tab].addWidget(view, 1)
            view.show()
            if tab in self._view_states:
                self._view_states.pop(tab).apply_to(view)
            LayoutBinding(view, tab, self.workspace.document)
        return self._views[tab]

    def shutdown(self) -> None:
        """Save the geometry and the recovery file, and cancel all tasks. It is idempotent."""
        if not self._is_shut_down:
            self._is_shut_down = True
            geometry = bytes(self.saveGeometry().data())
            self.workspace.preferences.set("geometry", geometry.hex())
            self.files.recovery.shutdown()
            self.files.read_runner.cancel()
            self.exports.runner.cancel()
            self.workspace.shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        # A window that opens minimized, or on another desktop, is not painted.
        QTimer.singleShot(_PAINT_TIMEOUT_MS, self, self._start_once)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._start_once()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._is_close_pending = self.files.save_runner.is_busy
        if self._is_close_pending:
            event.ignore()
        elif self.files.unsaved_work_prompt.is_needed and not self._is_close_confirmed:
            event.ignore()
            self.files.unsaved_work_prompt.confirm(self._close_without_prompt)
        else:
            self.shutdown()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_mime_source(event.mimeData()) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would delete the original.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if (source := get_mime_source(event.mimeData())) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.files.open_dropped_source(source)

    def _start_once(self) -> None:
        if not self._is_started:
            self._is_started = True
            QTimer.singleShot(0, self, self._start)

    def _start(self) -> None:
        if self._is_shut_down:
            return
        self.workspace.descent.start()
        if self.files.recovery.recover():
            self.workspace.warning_posted.emit(
                _("The points you painted last time were not saved, and have been recovered.")
            )
        if self._initial_file is None:
            self.workspace.reopen_last_table()
        else:
            self.files.open_source(self._initial_file)
        self.started.emit()

    def _close_without_prompt(self) -> None:
        self._is_close_confirmed = True
        self.close()

    def _resume_close(self) -> None:
        """Resume a close that waited for a save, unless the save has shown a message."""
        if self._is_close_pending and not (self.banner.text or QApplication.activeModalWidget()):
            self.close()
        self._is_close_pending = False

    def _build_widgets(self) -> None:
        controllers = (self.files, self.exports, self.lessons)
        self.menus = MenuBar(self, self.workspace, self.appearance, *controllers)
        self._add_panels_menu()
        self.banner, self.status_corner = WarningBanner(), StatusCorner(self.workspace.loader)
        self.workspace.warning_posted.connect(self.banner.show_text)
        self.workspace.info_posted.connect(self.status_corner.show_message)
        self._lessons_button = self.lessons.create_button()
        self.setMenuWidget(self._create_top_row())
        self._stack = QStackedWidget()
        self._pages = {}
        for tab in TABS:
            self._stack.addWidget(page := QWidget())
            self._pages[tab] = _create_column_layout(page)
        center = QWidget()
        column = _create_column_layout(center)
        column.addWidget(self.banner)
        column.addWidget(self._stack, 1)
        self.setCentralWidget(center)
        self._show_tab()
        self._update_lesson_layout()
        self.tabs.currentChanged.connect(self._on_tab_clicked)

    def _create_top_row(self) -> QWidget:
        """Create one row for the menus, the tabs and the status, to leave more to the plots."""
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setObjectName("tabs")
        self.tabs.setAccessibleName(about.NAME)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        colors = get_theme()
        self.tabs.setStyleSheet(  # Fusion barely marks the current tab in the dark theme.
            f"QTabBar::tab {{ color: {colors.muted}; padding: 3px 12px;"
            " border-bottom: 2px solid transparent }"
            f" QTabBar::tab:selected {{ color: {colors.text}; background: {colors.surface};"
            f" border-bottom-color: {colors.accent} }}"
            f" QTabBar::tab:disabled {{ color: {colors.border} }}"
        )
        self.tabs.setFont(self.font())
        tooltips = (
            _("Watch gradient descent, step by step."),
            _("Compare classifiers on a table."),
        )
        for title, tooltip in zip(get_tab_titles().values(), tooltips, strict=True):
            self.tabs.setTabToolTip(self.tabs.addTab(title), tooltip)
        self.menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.status_corner.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        top_row = QWidget()
        row = QHBoxLayout(top_row)
        row.setContentsMargins(0, 1, 4, 0)
        row.addWidget(self.menus)
        row.addSpacing(12)
        row.addWidget(self.tabs)
        row.addWidget(self.status_corner, 1)
        row.addWidget(self._lessons_button)
        return top_row

    def _add_panels_menu(self) -> None:
        presentation_action = self.menus.findChild(QAction, "presentation")
        assert presentation_action is not None
        view_menu = presentation_action.parent()
        assert isinstance(view_menu, QMenu)
        self.panels_menu = QMenu(_("P&anels"), view_menu)
        view_menu.insertMenu(presentation_action, self.panels_menu)
        view_menu.aboutToShow.connect(self._populate_panels_menu)

    def _populate_panels_menu(self) -> None:
        view = self.get_view(self.workspace.tab)
        clear_menu(self.panels_menu)
        self.panels_menu.menuAction().setVisible(isinstance(view, DescentTab))
        if isinstance(view, DescentTab):
            view.panel_area.populate_menu(self.panels_menu)

    def _update_lesson_layout(self) -> None:
        is_open, lesson_tab = self.lessons.is_open, self.lessons.lesson_tab
        self._lessons_button.setVisible(not (is_open or self.appearance.is_presenting))
        if center := self.centralWidget():  # Otherwise the window could outgrow a small screen.
            center.setMinimumWidth(_MIN_WIDTH_BESIDE_LESSONS if is_open else 0)
        # During a lesson, the other tab shows neither the lesson nor the user's work.
        for index, tab in enumerate(TABS):
            self.tabs.setTabEnabled(index, lesson_tab in (None, tab))
            self.menus.tab_actions[tab].setEnabled(lesson_tab in (None, tab))

    def _release_views(self) -> None:
        self._view_states |= {tab: ViewState.from_view(view) for tab, view in self._views.items()}
        self._views = {}

    def _rebuild_widgets(self) -> None:
        self._release_views()
        warning = self.banner.text
        self._build_widgets()
        self.banner.show_text(warning)
        for widget in filter(None, (self.menuWidget(), self.centralWidget())):
            widget.show()  # At once, or a key pressed right after F5 would find no shortcut.
        self.lessons.rebuild_dock()
        self.rebuilt.emit()

    def _swap_views(self) -> None:
        self._release_views()
        self._view_states, self._inactive_states = self._inactive_states, self._view_states
        self._rebuild_widgets()

    def _create_view(self, tab: str) -> DescentTab | ClassifiersTab:
        if tab == "descent":
            return DescentTab(self.workspace.descent)
        from descentlab.app.classifiers.tab import ClassifiersTab
        from descentlab.app.shell.second_table import connect_second_table

        view = ClassifiersTab(self.workspace.classifiers)
        view.recordings_requested.connect(self.files.open_recordings_dialog)
        connect_second_table(view, self, self.files, self.exports)
        return view

    def _on_tab_clicked(self, index: int) -> None:
        self.workspace.show_tab(TABS[index])

    def _show_tab(self) -> None:
        self.tabs.setCurrentIndex(TABS.index(self.workspace.tab))
        self._stack.setCurrentIndex(self.tabs.currentIndex())
        self.get_view(self.workspace.tab)

    def _show_title(self) -> None:
        """Show the document's name. Qt appends the application's."""
        document = self.workspace.document
        name = _("Untitled") if document.is_modified else about.NAME
        if document.path is not None:
            name = document.path.name.replace("[*]", "[*][*]")
        self.setWindowModified(False)
        self.setWindowTitle(f"{name}[*]" if document.is_modified else name)
        self.setWindowModified(document.is_modified)

    def _restore_geometry(self) -> None:
        saved = self.workspace.preferences.get("geometry", "")
        if not self.restoreGeometry(QByteArray.fromHex(saved.encode(errors="replace"))):
            available_size = self.screen().availableSize()
            self.resize(_PREFERRED_SIZE.boundedTo(available_size))
            if self.size() != _PREFERRED_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)


def _create_column_layout(parent: QWidget) -> QVBoxLayout:
    column = QVBoxLayout(parent)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    return column
