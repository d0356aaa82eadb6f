"""The main window's warning banner and status messages."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from descentlab.app.messages.i18n import _
from descentlab.app.tables.loader import LoadingBar, TableLoader
from descentlab.app.widgets.controls import create_label, escape_tooltip, init_widget
from descentlab.app.widgets.theme import get_theme

_MESSAGE_TIMEOUT_MS = 8000
_BACKGROUND_ALPHA = 36


class WarningBanner(QWidget):
    """A non-modal warning above the tabs, shown until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.label = create_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path has no spaces to wrap at, and must not widen the window.
        self.label.setMinimumWidth(1)
        button = QPushButton(_("Dismiss"))
        init_widget(button, "dismiss", button.text(), _("Hide this message."))
        button.clicked.connect(self.dismiss)
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 5, 8, 5)
        row.addWidget(self.label, 1)
        row.addWidget(button)
        self.hide()

    @property
    def text(self) -> str:
        return self.label.text()

    def show_text(self, text: str) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))

    def dismiss(self) -> None:
        self.show_text("")

    def paintEvent(self, event: QPaintEvent) -> None:
        color = QColor(get_theme().warning)
        with QPainter(self) as painter:
            painter.fillRect(0, 0, 4, self.height(), color)
            color.setAlpha(_BACKGROUND_ALPHA)
            painter.fillRect(self.rect(), color)


class StatusCorner(QWidget):
    """Beside the tab bar: the table loader's progress and a temporary message."""

    def __init__(self, loader: TableLoader) -> None:
        super().__init__()
        self.label = create_label(color=get_theme().success)
        self._clear_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._clear_timer.timeout.connect(self.label.clear)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 8, 0)
        row.addStretch()
        row.addWidget(self.label)
        row.addWidget(LoadingBar(loader))

    def show_message(self, text: str) -> None:
        metrics, width = self.label.fontMetrics(), self.width() - 16
        self.label.setToolTip(escape_tooltip(text))
        self.label.setText(metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width))
        self._clear_timer.start()
