"""The menu bar. It is built again when the language changes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMenu, QMenuBar, QWidget

from descentlab.app.messages import i18n
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.shell import dialogs, file_association
from descentlab.app.shell.appearance import SYSTEM, Appearance
from descentlab.app.shell.export_menu import ExportController
from descentlab.app.shell.files import FileController
from descentlab.app.shell.lesson_launcher import LessonLauncher
from descentlab.app.shell.scenes import PresenterKeyFilter, SceneController
from descentlab.app.shell.workspace import Workspace

_Key = QKeySequence.StandardKey


def add_action(
    menu: QMenu, name: str, label: str, command: Callable[[], object], *shortcuts: str | _Key
) -> QAction:
    """Add an action with the object name `name`. On macOS, Qt maps Ctrl to Command."""
    action = menu.addAction(label, lambda: command())
    action.setObjectName(name)
    sequences = []
    for key in shortcuts:
        sequences += [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
    action.setShortcuts(list(dict.fromkeys(sequences)))
    return action


def get_tab_titles() -> dict[str, str]:
    return {"descent": _("Descent"), "classifiers": _("Classifiers")}


class MenuBar(QMenuBar):
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        appearance: Appearance,
        files: FileController,
        exports: ExportController,
        lessons: LessonLauncher,
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._files, self._exports = files, exports
        self.tab_actions: dict[str, QAction] = {}
        self._populate_file_menu(self.addMenu(_("&File")))
        self._populate_edit_menu(self.addMenu(_("&Edit")))
        self._populate_view_menu(self.addMenu(_("&View")), appearance)
        self.export_menu = self.addMenu(_("E&xport"))
        self.export_menu.addAction(_("All panels"))  # macOS hides a menu that is empty.
        self.export_menu.aboutToShow.connect(self._populate_export_menu)
        self._scenes = SceneController(workspace)
        self._scene_dialog: QDialog | None = None
        self._populate_scenes_menu(self.addMenu(_("&Scenes")))
        if appearance.is_presenting:
            window.winId()  # Creates the `QWindow`.
            window.windowHandle().installEventFilter(PresenterKeyFilter(self._scenes, self))
        menu, label = self.addMenu(_("&Lessons")), _("&Show or close the lessons")
        add_action(menu, "show_lessons", label, lessons.toggle_dock, "Ctrl+L")
        add_action(menu, "open_lesson", _("&Open a lesson file…"), lessons.choose_file)
        menu.addSeparator()
        hand_in = add_action(menu, "hand_in", _("&Hand in this lesson…"), lessons.hand_in_lesson)
        hand_in.setEnabled(lessons.lesson_tab is not None)
        add_action(menu, "collect", _("&Collect the students' records…"), self._tabulate_records)
        self.help_menu = self.addMenu(_("&Help"))
        self._populate_help_menu(self.help_menu)
        workspace.changed.connect(self._update_actions)
        workspace.user_document.scenes_changed.connect(self._update_actions)
        self._update_actions()

    def _populate_file_menu(self, menu: QMenu) -> None:
        files = self._files
        add_action(menu, "new", _("&New experiment"), files.create_experiment, _Key.New)
        add_action(menu, "open", _("&Open a table or experiment…"), files.choose_file, _Key.Open)
        self.recent_menu = menu.addMenu(_("Open &recent"))
        menu.aboutToShow.connect(self._populate_recent_menu)
        add_action(menu, "presets", _("Textbook &presets…"), self._show_presets, "Ctrl+T")
        add_action(menu, "check_run", _("&Check my run…"), files.open_check_dialog, "Ctrl+R")
        add_action(menu, "recordings", _("&Get real recordings…"), files.open_recordings_dialog)
        self._preview = add_action(
            menu, "preview", _("See how the &table was read…"), files.preview_table
        )
        menu.addSeparator()
        add_action(menu, "save", _("&Save experiment"), files.save, _Key.Save)
        add_action(menu, "save_as", _("Save experiment &as…"), files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        quit_action = add_action(menu, "quit", _("&Quit"), self._window.close, "Ctrl+Q", "Ctrl+W")
        quit_action.setMenuRole(QAction.MenuRole.QuitRole)

    def _populate_edit_menu(self, menu: QMenu) -> None:
        workspace = self._workspace
        self._undo = add_action(
            menu, "undo", _("&Undo"), lambda: workspace.editor.undo(), _Key.Undo
        )
        self._redo = add_action(
            menu, "redo", _("&Redo"), lambda: workspace.editor.redo(), _Key.Redo, "Ctrl+Y"
        )
        menu.addSeparator()
        copy = self._exports.copy_image
        add_action(menu, "copy_picture", _("&Copy all panels as a picture"), copy, "Ctrl+Shift+C")
        add_action(menu, "paste", _("&Paste a table"), self._files.paste_table, _Key.Paste)

    def _populate_view_menu(self, menu: QMenu, appearance: Appearance) -> None:
        for position, (tab, title) in enumerate(get_tab_titles().items(), 1):
            show = partial(self._workspace.show_tab, tab)
            self.tab_actions[tab] = add_action(menu, f"show_{tab}", title, show, f"Ctrl+{position}")
        menu.addSeparator()
        toggle = partial(appearance.set_presentation, not appearance.is_presenting)
        presentation = add_action(menu, "presentation", _("&Presentation mode"), toggle, "F5")
        presentation.setCheckable(True)
        presentation.setChecked(appearance.is_presenting)
        label = _("&Full screen")
        add_action(menu, "full_screen", label, self._toggle_full_screen, "F11", _Key.FullScreen)
        menu.addSeparator()
        themes = {SYSTEM: _("As the system"), "light": _("Light"), "dark": _("Dark")}
        languages = {SYSTEM: _("As the system"), **i18n.LANGUAGES}
        for key, title, options, current, set_value in (
            ("theme", _("&Theme"), themes, appearance.theme, appearance.set_theme),
            ("language", _("&Language"), languages, appearance.language, appearance.set_language),
        ):
            submenu = menu.addMenu(title)
            group = QActionGroup(submenu)
            for value, label in options.items():
                action = add_action(submenu, f"{key}_{value}", label, partial(set_value, value))
                action.setCheckable(True)
                action.setChecked(value == current)
                group.addAction(action)

    def _populate_scenes_menu(self, menu: QMenu) -> None:
        scenes = self._scenes
        capture = add_action(
            menu, "capture_scene", _("&Capture this view"), scenes.capture_scene, "Ctrl+K"
        )
        show_list = add_action(menu, "list_scenes", _("&Arrange the scenes…"), self._show_scenes)
        for action in (capture, show_list):
            action.setEnabled(scenes.is_enabled)
        menu.addSeparator()
        self._scene_steps = {
            offset: add_action(menu, name, label, partial(scenes.step_scene, offset), shortcut)
            for offset, name, label, shortcut in (
                (1, "next_scene", _("&Next scene"), "Ctrl+PgDown"),
                (-1, "previous_scene", _("&Previous scene"), "Ctrl+PgUp"),
            )
        }

    def _populate_help_menu(self, menu: QMenu) -> None:
        add_action(menu, "keys", _("&Keyboard shortcuts"), self._show_shortcuts, "F1")
        if file_association.needs_registration():
            label = _("Open .descent files with this app")
            add_action(menu, "associate", label, self._register_file_type)
        menu.addSeparator()
        about = add_action(menu, "about", _("&About Descent Lab"), self._show_about)
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _update_actions(self) -> None:
        self._undo.setEnabled(self._workspace.editor.can_undo)
        self._redo.setEnabled(self._workspace.editor.can_redo)
        self._preview.setEnabled(self._workspace.table is not None)
        for offset, action in self._scene_steps.items():
            has_scene = self._scenes.get_adjacent_index(offset) is not None
            action.setEnabled(has_scene and self._scenes.is_enabled)

    def _show_scenes(self) -> None:
        from descentlab.app.shell.scene_dialog import SceneDialog

        # A child of the menu bar, so that it is deleted when a lesson starts or the theme changes.
        self._scene_dialog = self._scene_dialog or SceneDialog(
            self._scenes, self._exports.open_exercises, self
        )
        self._scene_dialog.show()
        self._scene_dialog.activateWindow()

    def _show_presets(self) -> None:
        from descentlab.app.shell.preset_gallery import PresetGallery

        dialogs.open_dialog(PresetGallery(self._window, self._workspace, self._files))

    def _populate_export_menu(self) -> None:
        self._exports.populate_menu(self.export_menu)

    def _populate_recent_menu(self) -> None:
        menu, paths = self.recent_menu, self._workspace.preferences.get_recent_files()
        menu.clear()
        for path in paths:
            label = f"{path.name}  ({path.parent})".replace("&", "&&")
            add_action(menu, "recent", label, partial(self._files.open_source, path))
        menu.addSeparator()
        add_action(menu, "forget", _("Forget these files"), self._workspace.clear_recent_files)
        menu.setEnabled(bool(paths))

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _tabulate_records(self) -> None:
        from descentlab.app.shell.records import tabulate_records

        tabulate_records(self._workspace, self._files, self._exports)

    def _show_shortcuts(self) -> None:
        from descentlab.app.shell.help import ShortcutsDialog

        dialogs.open_dialog(ShortcutsDialog(self._window))

    def _show_about(self) -> None:
        from descentlab.app.shell.help import AboutDialog

        dialogs.open_dialog(AboutDialog(self._window))

    def _register_file_type(self) -> None:
        try:
            file_association.register_file_type()
        except OSError as error:
            self._workspace.warning_posted.emit(format_message(error))
        else:
            self._workspace.info_posted.emit(
                _("Double-clicking a .descent file now opens it here.")
            )


class UndoShortcutFilter(QObject):
    """Passes Undo and Redo to the menu, which an unmodified text field would otherwise block."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._on_focus_changed)

    def _on_focus_changed(self, _old: QWidget | None, new: QWidget | None) -> None:
        if isinstance(new, QLineEdit):
            new.installEventFilter(self)

    def eventFilter(self, field: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride:
            return False
        assert isinstance(event, QKeyEvent) and isinstance(field, QLineEdit)
        return not field.isModified() and (event.matches(_Key.Undo) or event.matches(_Key.Redo))
