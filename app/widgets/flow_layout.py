"""A layout that places widgets left to right, and wraps them like words."""

from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget

_HORIZONTAL_SPACING, _VERTICAL_SPACING = 14, 4


class FlowLayout(QLayout):
    def __init__(self, parent: QWidget) -> None:
        self._items: list[QLayoutItem] = []
        super().__init__(parent)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for _item, rect in self._arrange_items(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, max((item.sizeHint().height() for item in self._items), default=0))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, item_rect in self._arrange_items(rect.width()):
            item.setGeometry(item_rect.translated(rect.topLeft()))

    def _arrange_items(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        """Return each item with its rectangle, in lines of at most `width` pixels."""
        arranged, x, y, line_height = [], 0, 0, 0
        for item in self._items:
            size = item.sizeHint()
            if item.isEmpty() or size.isEmpty():  # It takes no spacing, and must cover nothing.
                arranged.append((item, QRect()))
                continue
            if x and x + size.width() > width:
                x, y, line_height = 0, y + line_height + _VERTICAL_SPACING, 0
            arranged.append((item, QRect(QPoint(x, y), size)))
            x, line_height = x + size.width() + _HORIZONTAL_SPACING, max(line_height, size.height())
        return arranged
