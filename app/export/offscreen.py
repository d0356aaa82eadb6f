"""Views that are built only to be exported, so that no figure depends on the window."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QWidget

from descentlab.app.widgets import theme

_VIEW_SIZE = (1200, 720)  # Determines only the proportions of the panels.
_POLL_INTERVAL_MS = 5
# Windows limits a process's precise timers, and Qt then uses coarse ones.
_HARMLESS_MESSAGES = ("This plugin does not support", "Failed to create a precise timer")


@contextmanager
def open_view[W: QWidget](create_view: Callable[[], W]) -> Iterator[W]:
    """Yield the result of `create_view`, shown off screen without presentation scaling."""
    with ExitStack() as stack:
        stack.enter_context(_suspend_presentation())
        stack.callback(qInstallMessageHandler, qInstallMessageHandler(_print_qt_message))
        view = create_view()
        stack.callback(delete_object, view)
        view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        view.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        view.resize(*_VIEW_SIZE)
        view.show()
        yield view


def ensure_application() -> None:
    if QApplication.instance() is None:
        # On other systems the offscreen platform finds no fonts, and there is always a display.
        options = ["-platform", "offscreen"] if sys.platform == "linux" else []
        theme.apply_theme(QApplication(["descentlab", *options]))


def delete_object(target: QObject) -> None:
    """Delete `target` now. At exit, PySide deletes connected objects in arbitrary order."""
    target.deleteLater()
    QApplication.sendPostedEvents(target, QEvent.Type.DeferredDelete)


def wait_for_results(is_busy: Callable[[], bool]) -> None:
    """Run the event loop while `is_busy()`. User input is deferred: it could delete the caller."""
    while is_busy():
        loop = QEventLoop()
        QTimer.singleShot(_POLL_INTERVAL_MS, loop.quit)
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)


@contextmanager
def _suspend_presentation() -> Iterator[None]:
    app, colors = QApplication.instance(), theme.get_theme()
    assert isinstance(app, QApplication)
    with ExitStack() as stack:
        if colors.scale != 1:
            _set_updates_enabled(False)
            stack.callback(_set_updates_enabled, True)
            theme.apply_theme(app, colors.is_dark)
            stack.callback(theme.apply_theme, app, colors.is_dark, presentation=True)
        yield


def _set_updates_enabled(is_enabled: bool) -> None:
    """Hold no window between two calls: a dialog can be deleted during a recording."""
    for window in QApplication.topLevelWidgets():
        if is_enabled or window.isVisible():
            window.setUpdatesEnabled(is_enabled)


def _print_qt_message(_kind: object, _context: object, text: str) -> None:
    if not any(message in text for message in _HARMLESS_MESSAGES):
        print(text, file=sys.stderr)
