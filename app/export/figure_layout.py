"""Lays out the panels of an off-screen view on a page of a given physical size."""

from collections.abc import Sequence
from functools import partial, reduce

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QLayout, QWidget

from descentlab.app.export.figure_options import (
    CM_PER_INCH,
    FONT_PIXELS,
    POINTS_PER_INCH,
    Canvas,
    FigureOptions,
)
from descentlab.app.export.image_layout import (
    IS_CAPTION,
    apply_layouts,
    get_panel_rects,
    has_hidden_content,
)
from descentlab.app.export.images import list_panels, measure_header_height
from descentlab.app.plotting.plot import Plot
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.wrapping import WrappingWidget

_MIN_PLOT_WIDTH, _MIN_PLOT_HEIGHT = 200, 130  # In logical pixels, with the axes.
_MIN_FONT_POINTS = 6  # Below this size, scrolled content enlarges the page instead.
_SHRINK_FACTOR, _MAX_SHRINK_COUNT = 1.08, 30


def arrange_figure(area: QWidget, options: FigureOptions) -> Canvas:
    """Place the panels of `area` on the page, at the largest font size at which they fit.

    `area` must be an off-screen view, because this may dismantle its layout.
    """
    apply_layouts()
    panels = [
        panel for panel in area.findChildren(Panel) if panel.key == options.panel_key
    ] or list_panels(area)
    if len(panels) == 1 or options.size.stacks_panels:
        place_panels = partial(_place_cells, _detach_cells(area, _stack_cells(panels)))
    elif area.isWindow():  # Its own layout gives text panels the height that they need.
        place_panels = partial(_resize_area, area, panels)
    else:
        place_panels = partial(_place_cells, _detach_cells(area, _measure_cells(area, panels)))
    for panel in panels:
        _apply_parts(panel, options.parts)
    size = options.size
    height_cm = size.height_cm * (len(panels) if size.stacks_panels else 1)
    fallback: Canvas | None = None
    for shrink_count in range(_MAX_SHRINK_COUNT):
        font_points = size.font_points / _SHRINK_FACTOR**shrink_count
        if fallback is not None and font_points < _MIN_FONT_POINTS:
            break
        pixels_per_cm = FONT_PIXELS / font_points * POINTS_PER_INCH / CM_PER_INCH
        width, height = round(size.width_cm * pixels_per_cm), round(height_cm * pixels_per_cm)
        canvas = Canvas(width, height, size.width_cm, height_cm, options.dpi)
        place_panels(canvas)
        is_on_page = _measure_bounds(area, panels).size() == QSize(width, height)
        if is_on_page and all(map(_has_minimum_size, panels)):
            if not any(has_hidden_content(panel, len(panels) == 1) for panel in panels):
                return canvas
            fallback = fallback or canvas
    place_panels(fallback or canvas)
    return fallback or canvas


def _measure_bounds(area: QWidget, panels: Sequence[Panel]) -> QRect:
    return reduce(QRect.united, get_panel_rects(area, panels).values())


def _measure_cells(area: QWidget, panels: Sequence[Panel]) -> dict[Panel, QRectF]:
    """Return the rectangles of `panels`, as fractions of their bounds."""
    bounds = _measure_bounds(area, panels)
    transform = QTransform.fromScale(1 / bounds.width(), 1 / bounds.height())
    return {
        panel: transform.mapRect(QRectF(rect.translated(-bounds.topLeft())))
        for panel, rect in get_panel_rects(area, panels).items()
    }


def _detach_cells(area: QWidget, cells: dict[Panel, QRectF]) -> dict[Panel, QRectF]:
    """Remove all panels from the layout of `area`, and show only those in `cells`."""
    if (layout := area.layout()) is not None:
        layout.setEnabled(False)
    for panel in area.findChildren(Panel):
        panel.setParent(area)
        panel.setVisible(panel in cells)
    return cells


def _stack_cells(panels: Sequence[Panel]) -> dict[Panel, QRectF]:
    height = 1 / len(panels)
    return {panel: QRectF(0, index * height, 1, height) for index, panel in enumerate(panels)}


def _apply_parts(panel: Panel, parts: frozenset[str]) -> None:
    if "title" not in parts:
        panel.title = ""
    if "caption" not in parts:
        for child in panel.findChildren(QWidget):
            if child.property(IS_CAPTION) or child is getattr(panel, "caption", None):
                child.setFixedHeight(0)  # A panel may show a hidden caption again.
    for plot in panel.findChildren(Plot):
        plot.shows_cursor = "cursor" in parts
        plot.shows_handles = False


def _place_cells(cells: dict[Panel, QRectF], canvas: Canvas) -> None:
    for panel, cell in cells.items():
        left, right = round(cell.left() * canvas.width), round(cell.right() * canvas.width)
        top, bottom = round(cell.top() * canvas.height), round(cell.bottom() * canvas.height)
        panel.setMinimumSize(0, 0)
        panel.setMaximumSize(*[2**24 - 1] * 2)
        panel.setGeometry(left, top, right - left, bottom - top)
        _update_wrapping(panel)


def _resize_area(area: QWidget, panels: Sequence[Panel], canvas: Canvas) -> None:
    if (layout := area.layout()) is not None:
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
    area.setMinimumSize(0, 0)
    area.resize(canvas.width, canvas.height)
    for _pass in range(2):  # The margins and controls around the panels are not drawn.
        for panel in panels:
            _update_wrapping(panel)
        bounds = _measure_bounds(area, panels)
        area.resize(area.size() + QSize(canvas.width, canvas.height) - bounds.size())
    apply_layouts()


def _update_wrapping(panel: Panel) -> None:
    panel.header.setFixedHeight(measure_header_height(panel))
    apply_layouts()
    for widget in panel.findChildren(WrappingWidget):
        widget.reset_height()
    apply_layouts()


def _has_minimum_size(panel: Panel) -> bool:
    layout = panel.main_layout
    children = panel.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    min_height = max(layout.minimumSize().height(), layout.minimumHeightForWidth(panel.width()))
    plots = [plot for plot in panel.findChildren(Plot) if plot.isVisibleTo(panel)]
    return (
        panel.height() >= min_height
        and all(
            child.minimumSizeHint().width() <= panel.width()
            for child in children
            if child is not panel.header
        )
        and all(
            plot.width() >= _MIN_PLOT_WIDTH and plot.height() >= _MIN_PLOT_HEIGHT for plot in plots
        )
    )
