"""Plays the run once on the first launch, until the user does anything."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QMouseEvent

from descentlab.app.shell.window import MainWindow
from descentlab.data.read_options import TableSource

_INPUT_EVENTS = {
    QEvent.Type.MouseButtonPress,
    QEvent.Type.KeyPress,
    QEvent.Type.ShortcutOverride,
    QEvent.Type.Wheel,
    QEvent.Type.Drop,
}


def schedule_autoplay(window: MainWindow, file: TableSource | None) -> None:
    """Play after the first frame, unless the app has run before or is opening `file`."""
    preferences = window.workspace.preferences
    if preferences.is_empty:
        preferences.set("has_launched", True)
        if file is None:
            window.started.connect(_Autoplay(window).start)


class _Autoplay(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._controller = window, window.workspace.descent

    def start(self) -> None:
        self._controller.player.play()
        self._controller.player.changed.connect(self.deleteLater)
        self._window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT_EVENTS and not self._is_on_play_button(event):
            # Deferred, so that an input which itself pauses or seeks keeps its own effect.
            QTimer.singleShot(0, self, self._skip_to_end)
        return False

    def _is_on_play_button(self, event: QEvent) -> bool:
        """That button acts on release, and would restart a run that its press had ended."""
        if not isinstance(event, QMouseEvent):
            return False
        widget = self._window.childAt(event.position())
        return widget is not None and widget.objectName() == "play"

    def _skip_to_end(self) -> None:
        if self._controller.player.is_playing:
            self._controller.player.seek(self._controller.snapshot.timeline.length)
