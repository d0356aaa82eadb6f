"""A drawn decision tree."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from descentlab.app.messages.evaluation import format_class_names
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.trees import format_node, list_rules
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.plotting.symbols import draw_symbols, get_class_symbol
from descentlab.app.widgets.controls import escape_tooltip, get_small_font
from descentlab.app.widgets.theme import get_theme
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.learning_results import PlacedNode, TreeNode, lay_out_tree

_PADDING, _BAR_HEIGHT, _MARKER_WIDTH = 5, 4, 13  # In pixels.
_MAX_LEVEL_HEIGHT = 110
_EDGE_WIDTHS = (1.0, 7.0)  # For no training rows, and for all of them.


class TreeView(QWidget):
    """An edge's width shows its share of the training rows, and a node's bar their classes."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[PlacedNode] = []
        self._dataset: Dataset | None = None
        self.setFont(get_small_font(self.font()))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_tree(self, root: TreeNode, dataset: Dataset) -> None:
        self.nodes, self._dataset = lay_out_tree(root), dataset
        self.setAccessibleDescription("\n".join(list_rules(root, dataset)))
        self.update()

    def clear_tree(self) -> None:
        self.nodes = []
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for placed in self.nodes:
                if self._get_rect(placed).contains(QPointF(event.pos())):
                    text = escape_tooltip(self._describe_node(placed.node))
                    QToolTip.showText(event.globalPos(), text, self)
                    return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for placed in self.nodes:
                self._draw_edge(painter, placed)
            for placed in self.nodes:
                self._draw_node(painter, placed)

    def _describe_node(self, node: TreeNode) -> str:
        assert self._dataset is not None
        counts = zip(format_class_names(self._dataset), node.class_counts.tolist(), strict=True)
        parts = (f"{name}: {format_count(count)}" for name, count in counts)
        return f"{' '.join(format_node(node, self._dataset))} ({'; '.join(parts)})"

    @property
    def _node_height(self) -> int:
        return 2 * self.fontMetrics().height() + _BAR_HEIGHT + _PADDING

    def _get_top(self, depth: int) -> float:
        level_count = max(placed.depth for placed in self.nodes)
        available = self.height() - self._node_height - 2 * _PADDING
        spacing = min(available / max(level_count, 1), _MAX_LEVEL_HEIGHT * get_theme().scale)
        return _PADDING + (available - spacing * level_count) / 2 + depth * spacing

    def _get_rect(self, placed: PlacedNode) -> QRectF:
        """Return the box of `placed`: as wide as its text, but clear of its neighbors."""
        assert self._dataset is not None
        lines = format_node(placed.node, self._dataset)
        width = max(map(self.fontMetrics().horizontalAdvance, lines)) + 2 * _PADDING + 2
        width += 0 if placed.node.children else _MARKER_WIDTH
        gaps = (
            abs(other.x - placed.x)
            for other in self.nodes
            if other.depth == placed.depth and other is not placed
        )
        limit = min(2 * placed.x, 2 * (1 - placed.x), *gaps) * self.width() - 4
        width = min(max(width, 56), int(limit))
        left = placed.x * self.width() - width / 2
        return QRectF(left, self._get_top(placed.depth), width, self._node_height)

    def _draw_edge(self, painter: QPainter, placed: PlacedNode) -> None:
        if placed.parent_x is None:
            return
        theme = get_theme()
        start = QPointF(
            placed.parent_x * self.width(), self._get_top(placed.depth - 1) + self._node_height
        )
        end = QPointF(placed.x * self.width(), self._get_top(placed.depth))
        middle = (start + end) / 2
        path = QPainterPath(start)
        path.cubicTo(QPointF(start.x(), middle.y()), QPointF(end.x(), middle.y()), end)
        share = placed.node.class_counts.sum() / self.nodes[0].node.class_counts.sum()
        width = round(float(np.interp(share, (0, 1), _EDGE_WIDTHS)), 1)
        painter.strokePath(path, create_pen(theme.border, width))
        if placed.depth == 1:
            painter.setPen(QColor(theme.muted))
            text = _("yes") if placed.x < placed.parent_x else _("no")
            offset = QPointF(self.fontMetrics().horizontalAdvance(text) / 2, width + 3)
            painter.drawText(middle - offset, text)

    def _draw_node(self, painter: QPainter, placed: PlacedNode) -> None:
        assert self._dataset is not None
        theme, node, rect = get_theme(), placed.node, self._get_rect(placed)
        painter.setPen(create_pen(theme.border))
        painter.setBrush(QColor(theme.surface))
        painter.drawRoundedRect(rect, 4, 4)
        line_height = self.fontMetrics().height()
        text_rect = QRectF(rect.left() + 2, rect.top() + 2, rect.width() - 4, line_height)
        is_leaf = not (node.children or node.is_truncated)
        if is_leaf:
            painter.setBrush(with_alpha(theme.classes[node.predicted_class], 0.14))
            painter.drawRoundedRect(rect, 4, 4)
            center = np.array([rect.left() + _MARKER_WIDTH / 2 + 3, text_rect.center().y()])
            draw_symbols(painter, get_class_symbol(node.predicted_class), center)
        for index, line in enumerate(format_node(node, self._dataset)):
            line_rect = text_rect.translated(0, index * line_height)
            line_rect.adjust(_MARKER_WIDTH * (is_leaf and not index), 0, 0, 0)
            elided = self.fontMetrics().elidedText(
                line, Qt.TextElideMode.ElideMiddle, int(line_rect.width())
            )
            painter.setPen(QColor(theme.muted if index and not node.children else theme.text))
            painter.drawText(line_rect, Qt.AlignmentFlag.AlignCenter, elided)
        left, top = rect.left() + 3, rect.bottom() - _BAR_HEIGHT - 2
        widths = node.class_counts / node.class_counts.sum() * (rect.width() - 6)
        for color, width in zip(theme.classes, widths.tolist(), strict=False):
            painter.fillRect(QRectF(left, top, width, _BAR_HEIGHT), QColor(color))
            left += width
