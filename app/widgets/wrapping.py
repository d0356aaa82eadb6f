"""The base class of widgets whose content changes every frame and wraps to their width."""

from weakref import WeakSet

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget
from shiboken6 import isValid

WRAP_FLAGS = Qt.TextFlag.TextWordWrap
_instances: WeakSet[WrappingWidget] = WeakSet()  # `findChildren` would visit every widget.


def reset_heights(parent: QWidget) -> None:
    """Call `reset_height` on each `WrappingWidget` in `parent`."""
    for widget in list(_instances):
        if isValid(widget) and parent.isAncestorOf(widget):
            widget.reset_height()


class WrappingWidget(QWidget):
    """At a constant width, the height only grows until `reset_height` is called.

    Otherwise the adjacent plot would be resized during playback, and a text that depends on the
    plot's size could make the layout oscillate.
    """

    def __init__(self) -> None:
        super().__init__()
        self._reserved_height = 0
        _instances.add(self)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def measure_height(self, width: int) -> int:
        """Return the height that the current content needs at `width`."""
        raise NotImplementedError

    def update_content(self) -> None:
        """Repaint, and request a layout only if the content needs more height."""
        if (height := self.measure_height(self.width())) > self._reserved_height:
            self._reserved_height = height
            self.updateGeometry()
        self.update()

    def reset_height(self) -> None:
        if (height := self.measure_height(self.width())) != self._reserved_height:
            self._reserved_height = height
            self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        return max(self.measure_height(width), self._reserved_height * (width == self.width()))

    def sizeHint(self) -> QSize:
        return QSize(0, self._reserved_height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.reset_height()
