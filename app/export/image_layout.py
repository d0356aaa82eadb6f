"""The layout of an exported image, in which no content is scrolled out of view."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QRect
from PySide6.QtWidgets import QAbstractScrollArea, QScrollBar, QWidget

from descentlab.app.widgets.panel import Panel

# Pixels by which a panel may grow.
_MAX_EXTRA_WIDTH, _MAX_EXTRA_HEIGHT = 2500, 12_000
_MAX_LAYOUT_DEPTH = 4

# A Qt property for a long listing that is expanded only when its panel is exported alone.
EXPANDS_ONLY_ALONE = "expandsOnlyAlone"
IS_CAPTION = "isCaption"  # A Qt property for text that a figure can omit.

PanelRects = dict[Panel, QRect]


@runtime_checkable
class Redactable(Protocol):
    """An ancestor of panels that shows text which must not be exported."""

    def redact(self) -> AbstractContextManager[None]: ...


def get_panel_rects(widget: QWidget, panels: Sequence[Panel]) -> PanelRects:
    """Return the on-screen geometry of `panels`, in the coordinates of `widget`."""
    return {panel: QRect(panel.mapTo(widget, QPoint()), panel.size()) for panel in panels}


def has_hidden_content(panel: Panel, is_alone: bool = True) -> bool:
    return any(bar.maximum() for bars in _find_scroll_bars(panel, is_alone) for bar in bars)


@contextmanager
def expand_panels(widget: QWidget, panels: Sequence[Panel]) -> Iterator[PanelRects]:
    """Redact and enlarge `panels`, and yield rectangles for them that do not overlap."""
    with ExitStack() as stack:
        for panel in panels:
            for bars in _find_scroll_bars(panel):
                for bar in bars:
                    stack.callback(bar.setValue, bar.value())
        stack.callback(apply_layouts)
        for page in {page for panel in panels for page in _find_redactable_ancestors(panel)}:
            stack.enter_context(page.redact())
        apply_layouts()
        original = get_panel_rects(widget, panels)
        for panel in panels:
            stack.callback(panel.resize, panel.size())
            _expand_panel(panel, is_alone=len(panels) == 1)
        yield _shift_rects(original)


def apply_layouts() -> None:
    for _level in range(_MAX_LAYOUT_DEPTH):  # A layout posts a request to its parent's.
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


def _find_redactable_ancestors(widget: QWidget | None) -> Iterator[Redactable]:
    while widget is not None:
        if isinstance(widget, Redactable):
            yield widget
        widget = widget.parentWidget()


def _find_scroll_bars(
    panel: Panel, is_alone: bool = True
) -> tuple[list[QScrollBar], list[QScrollBar]]:
    """Return the horizontal and the vertical bars."""
    areas = [
        area
        for area in panel.findChildren(QAbstractScrollArea)
        if area.isVisible() and area.window() is panel.window()
        if is_alone or not area.property(EXPANDS_ONLY_ALONE)
    ]
    horizontal = [area.horizontalScrollBar() for area in areas]
    return horizontal, [area.verticalScrollBar() for area in areas]


def _expand_panel(panel: Panel, is_alone: bool) -> None:
    horizontal, vertical = _find_scroll_bars(panel, is_alone)
    width, height = panel.width(), panel.height()
    _grow_to_fit(lambda extra: panel.resize(width + extra, height), horizontal, _MAX_EXTRA_WIDTH)
    _grow_to_fit(
        lambda extra: panel.resize(panel.width(), height + extra), vertical, _MAX_EXTRA_HEIGHT
    )


def _grow_to_fit(resize: Callable[[int], None], bars: list[QScrollBar], max_extra: int) -> None:
    """Call `resize` last with the fewest extra pixels that minimize the ranges of `bars`."""

    def measure_overflow(extra: int) -> int:
        resize(extra)
        return sum(bar.maximum() for bar in bars)

    if measure_overflow(0):
        min_overflow = measure_overflow(max_extra)
        resize(bisect_left(range(max_extra), -min_overflow, key=lambda px: -measure_overflow(px)))
        for bar in bars:
            bar.setValue(0)


def _shift_rects(original: PanelRects) -> PanelRects:
    """Move each panel right and down by the growth of the panels to its left and above it."""
    rects = {panel: QRect(rect.topLeft(), panel.size()) for panel, rect in original.items()}
    for start, end, axis in (
        (QRect.left, QRect.right, QPoint(1, 0)),
        (QRect.top, QRect.bottom, QPoint(0, 1)),
    ):
        for panel in sorted(original, key=lambda panel: start(original[panel])):
            edge = start(original[panel])
            shifts = (
                end(rects[key]) - end(rect) for key, rect in original.items() if end(rect) < edge
            )
            rects[panel].translate(axis * max(shifts, default=0))
    return rects
