"""Dragging a panel's title onto another panel, with a preview of the result."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QRubberBand, QWidget

from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import escape_tooltip
from descentlab.app.widgets.panel import Panel
from descentlab.data.experiments.arrangement import Placement

_EDGE_FRACTION = 0.2  # A drop nearer than this to an edge inserts; any other drop swaps.


class PanelDragHandler(QObject):
    dropped = Signal(str, str, str)  # The keys of the panel and its target, and the `Placement`.

    def __init__(self, area: QWidget) -> None:
        super().__init__(area)
        self._preview = QRubberBand(QRubberBand.Shape.Rectangle, area)
        self._preview.hide()

    def set_draggable(self, panel: Panel, is_draggable: bool) -> None:
        title = panel.header.title_label
        if is_draggable:
            title.installEventFilter(self)
            title.setCursor(Qt.CursorShape.OpenHandCursor)
            title.setToolTip(escape_tooltip(_("Drag the title onto another panel to move it.")))
        else:
            title.removeEventFilter(self)
            title.unsetCursor()
            title.setToolTip("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        is_left_button = event.button() == Qt.MouseButton.LeftButton
        is_release = event.type() == QEvent.Type.MouseButtonRelease and is_left_button
        if not (is_release or event.buttons() & Qt.MouseButton.LeftButton):
            self._preview.hide()
            return False
        area = self._preview.parentWidget()
        assert area is not None
        position = area.mapFromGlobal(event.globalPosition().toPoint())
        panels = [panel for panel in area.findChildren(Panel) if panel.isVisible()]
        source = next((panel for panel in panels if panel.header.title_label is watched), None)
        for panel in panels:
            rect = QRect(panel.mapTo(area, QPoint()), panel.size())
            if source is not None and panel is not source and rect.contains(position):
                placement, preview_rect = _find_placement(rect, position, panel, area.width())
                self._preview.setGeometry(preview_rect)
                self._preview.setVisible(not is_release)
                self._preview.raise_()
                if is_release:
                    self.dropped.emit(source.key, panel.key, placement)
                break
        else:
            self._preview.hide()
        return True


def _find_placement(
    rect: QRect, position: QPoint, panel: Panel, row_width: int
) -> tuple[Placement, QRect]:
    """Return the placement for a drop at `position` on `panel`, and the rectangle to preview."""
    left, top, width, height = rect.x(), rect.y(), rect.width(), rect.height()
    x, y = (position.x() - left) / width, (position.y() - top) / height
    edges: list[tuple[float, Placement, QRect]] = [
        (x, "left", QRect(left, top, width // 3, height)),
        (1 - x, "right", QRect(left + width - width // 3, top, width // 3, height)),
        (y, "above", QRect(0, top, row_width, height // 3)),
        (1 - y, "below", QRect(0, top + height - height // 3, row_width, height // 3)),
    ]
    distance, placement, preview_rect = min(edges, key=lambda edge: edge[0])
    is_on_header = position.y() - top <= panel.header.geometry().bottom()
    if distance < _EDGE_FRACTION and not is_on_header:
        return placement, preview_rect
    return "swap", rect
