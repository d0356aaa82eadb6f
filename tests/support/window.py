"""The real main window, for end-to-end tests."""

from contextlib import contextmanager

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QListView, QWidget

from descentlab.app.runtime.executor import wait_for_executors
from descentlab.app.shell.appearance import Appearance
from descentlab.app.shell.preferences import Preferences
from descentlab.app.shell.window import MainWindow
from descentlab.app.shell.workspace import Workspace

TIMEOUT_MS = 60_000


@contextmanager
def open_window(qtbot, file=None):
    preferences = Preferences()
    appearance = Appearance(QApplication.instance(), preferences)
    window = MainWindow(Workspace(preferences), appearance, file)
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1366, 768)
    try:
        with qtbot.waitSignal(window.started, timeout=TIMEOUT_MS):
            window.show()
        yield window
    finally:
        if focused := window.focusWidget():
            focused.clearFocus()  # Otherwise a pending edit is committed during deletion.
        window.shutdown()
        wait_for_executors(60)
        for each in (window, window.workspace, appearance):
            each.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)


def find_action(window, key):
    return window.menus.findChild(QAction, key)


def iter_visible_widgets(parent):
    """Not `findChildren`, whose wrappers PySide keeps for as long as `parent` lives."""
    for child in parent.children():
        if isinstance(child, QWidget) and child.isVisible():
            yield child
            yield from iter_visible_widgets(child)


def press_keys(window, keys):
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    QTest.keySequence(window.focusWidget() or window, keys)


def wait_for_dialog(qtbot, window, dialog_type=QDialog):
    def list_visible_dialogs():
        return [each for each in window.findChildren(dialog_type) if each.isVisible()]

    wait_until(qtbot, list_visible_dialogs)
    return list_visible_dialogs()[-1]


def choose_file(qtbot, window, path):
    dialog = wait_for_dialog(qtbot, window, QFileDialog)
    dialog.findChild(QListView, "listView").clearSelection()  # It overrides the typed name.
    field = dialog.findChild(QLineEdit, "fileNameEdit")
    field.setText(str(path))
    QTest.keyClick(field, Qt.Key.Key_Return)
