"""The buttons on the diagram that add and remove layers and units."""

from itertools import pairwise
from typing import Literal, NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from descentlab.app.descent.network.diagram_layout import DiagramLayout
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import create_pen
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.models.network import MAX_HIDDEN_LAYERS, MAX_UNITS
from descentlab.core.i18n import N_

type Action = Literal["add_unit", "remove_unit", "add_layer", "remove_layer"]

BUTTON_SIZE = 16
_NEW_LAYER_SIZE = 4  # For the first hidden layer. Others copy a neighbor.
_HINTS: dict[Action, str] = {
    "add_unit": N_("Add a unit"),
    "remove_unit": N_("Remove a unit"),
    "add_layer": N_("Add a layer here"),
    "remove_layer": N_("Remove this layer"),
}


class LayerButton(NamedTuple):
    action: Action
    layer: int  # A new layer takes this index.
    rect: QRectF

    @property
    def hint(self) -> str:
        return _(_HINTS[self.action])

    def edit_sizes(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """Return the hidden layers' `sizes` after a click, which are unchanged at a limit."""
        before, rest = sizes[: self.layer], sizes[self.layer :]
        if self.action == "add_layer":
            size = (*before[-1:], *rest, _NEW_LAYER_SIZE)[0]
            return (*before, size, *rest) if len(sizes) < MAX_HIDDEN_LAYERS else sizes
        if self.action == "remove_layer" or not rest:
            return (*before, *rest[1:])
        size = rest[0] + (1 if self.action == "add_unit" else -1)
        return (*before, size, *rest[1:]) if 1 <= size <= MAX_UNITS else sizes

    def draw(self, painter: QPainter, is_enabled: bool, is_hovered: bool = False) -> None:
        theme, center = get_theme(), self.rect.center()
        color = theme.muted if is_enabled else theme.border
        if is_hovered or self.action != "remove_layer":
            painter.setPen(create_pen(theme.accent if is_hovered else theme.border))
            painter.setBrush(QColor(theme.accent if is_hovered else theme.window))
            painter.drawEllipse(self.rect.adjusted(0.5, 0.5, -0.5, -0.5))
        painter.setPen(create_pen(theme.surface if is_hovered else color, 1.3))
        directions = {"remove_unit": [(1.0, 0.0)], "remove_layer": [(0.8, 0.8), (0.8, -0.8)]}
        for direction in directions.get(self.action, [(1.0, 0.0), (0.0, 1.0)]):
            arm = QPointF(*direction) * 0.19 * self.rect.width()
            painter.drawLine(QLineF(center - arm, center + arm))


def list_layer_buttons(
    layout: DiagramLayout, top_y: float, bottom_y: float, name_width: float
) -> list[LayerButton]:
    """Return the units' buttons at `top_y`, and the layers' buttons beside their names."""
    size = round(BUTTON_SIZE * get_theme().scale)
    centers = [column.rect.center().x() for column in layout.columns]

    def create_button(action: Action, layer: int, x: float, y: float) -> LayerButton:
        return LayerButton(
            action, layer, QRectF(round(x - size / 2), round(y - size / 2), size, size)
        )

    buttons = []
    for layer, x in enumerate(centers[1:-1]):
        buttons.append(create_button("remove_unit", layer, x - 1.15 * size, top_y))
        buttons.append(create_button("add_unit", layer, x + 1.15 * size, top_y))
        buttons.append(create_button("remove_layer", layer, x + (name_width + size) / 2, bottom_y))
    if len(layout.network.hidden_sizes) < MAX_HIDDEN_LAYERS:
        for layer, (left, right) in enumerate(pairwise(centers)):
            # Where the names leave little room, between a layer's × and the next name.
            x = max((left + right) / 2, left + name_width / 2 + 1.5 * size * bool(layer))
            buttons.append(create_button("add_layer", layer, x, bottom_y))
    return buttons
