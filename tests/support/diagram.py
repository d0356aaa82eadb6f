"""Points at and clicks the parts of a network's diagram."""

from PySide6.QtCore import QEvent

from support.descent_tab import hover_at, send_mouse


def click_point(plot, point):
    hover_at(plot, point.toTuple())
    for event_type in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
        send_mouse(plot, event_type, point.toTuple())


def click_layer_button(plot, action, layer):
    (button,) = (each for each in plot.buttons if (each.action, each.layer) == (action, layer))
    click_point(plot, button.rect.center())


def locate_weight(plot, index):
    """Return a point of the weight's edge or cell that no other edge crosses."""
    layer, unit, source = plot.diagram.network.get_position(index)
    gap = plot.diagram.gaps[layer]
    return gap.locate_weight(unit, source, 0.9)


def click_weight(plot, index):
    click_point(plot, locate_weight(plot, index))
