"""The basin map of a function of two variables: each start, colored by where its run ends."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QPainter, QShowEvent

from descentlab.app.descent.contours import basin_image
from descentlab.app.descent.contours.contour_bands import create_undefined_brush
from descentlab.app.descent.contours.contour_overlays import ContourView, draw_static_marks
from descentlab.app.descent.contours.contour_plot import ContourPlot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import draw_annotation
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.widgets.controls import create_icon_button, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.analysis.basins import DIVERGED, UNSETTLED, BasinMap

_MAX_LARGE_MARKS = 12


class BasinPlot(ContourPlot):
    """It has the contours' view and start handle, and a basin map in place of their slice."""

    @property
    def basins(self) -> BasinMap | None:
        return self._controller.basins.get_map(
            self._controller.snapshot.comparison.current.function
        )

    def request_slice(self) -> None:
        snapshot = self._controller.snapshot
        if (
            self.view_transform.width >= 10
            and snapshot.task is None
            and snapshot.parameter_count == 2
        ):
            left, right, bottom, top = self.view_transform.bounds
            current, box = snapshot.comparison.current, ((left, bottom), (right, top))
            self._controller.basins.request_map(current.function, current.run.config, box)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.request_slice()

    def hideEvent(self, event: QEvent) -> None:
        super().hideEvent(event)
        self._controller.basins.cancel()

    def draw(self, painter: QPainter) -> None:
        snapshot, transform = self._controller.snapshot, self.view_transform
        if (basins := self.basins) is not None:
            self._contour_layer.draw(
                painter, transform, basins, partial(self._paint_basins, basins)
            )
        else:
            anchor = transform.rect.topLeft() + QPointF(0, 40)
            draw_annotation(painter, transform.rect, anchor, _("Computing…"))
        self.paths.update(transform, self.plane, self.to_pixels)
        key = snapshot.comparison, self._has_handle
        self._static_layer.draw(painter, transform, key, self._paint_starts)
        self.paths.draw_progress(painter)
        self._draw_hover_mark(painter)
        self.paths.draw_markers(painter)

    def _paint_starts(self, painter: QPainter) -> None:
        view = ContourView(painter, self.view_transform, self._controller.snapshot, self.plane)
        self.paths.draw_background(painter)
        draw_static_marks(view, None, self._has_handle)

    def _paint_basins(self, basins: BasinMap, painter: QPainter) -> None:
        transform = self.view_transform
        corners = transform.to_pixels(np.array(basins.box)).clip(-30_000, 30_000)
        rect = QRectF(QPointF(*corners[0]), QPointF(*corners[1])).normalized()
        painter.fillRect(rect, create_undefined_brush())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(rect, basin_image.render_basins(basins))
        indices = _list_marked_points(basins)
        radius = 5.5 if len(indices) <= _MAX_LARGE_MARKS else 3.5
        for index in indices.tolist():
            shape = "star" if basins.is_minimum[index] else "plus"
            symbol = Symbol(shape, basin_image.get_basin_color(index), radius, has_edge=True)
            draw_symbols(painter, symbol, transform.to_pixels(basins.points[index]), transform)

    def _describe_point(self, point: FloatArray) -> str:
        return basin_image.describe_outcome(basins, point) if (basins := self.basins) else ""


class BasinPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("data_panel", _("Where each start ends"))
        tooltip = _(
            "The same run is taken from every point, which gets the color of the place where it"
            " ends. Click or drag to set the start."
        )
        self.plot = init_widget(BasinPlot(controller), "basin_plot", self.title, tooltip)
        self.legend = Legend()
        self.set_plot(self.plot, self.legend)
        tooltip = _("Bring the whole run into view.")
        fit_button = create_icon_button("basin_fit", "fit", _("Fit the run"), tooltip)
        fit_button.clicked.connect(self.plot.fit_view)
        self.add_tool(fit_button)
        self.subscribe(controller.snapshot_changed, self.plot.show_snapshot)
        self.subscribe(controller.transition.changed, self.plot.redraw)
        self.subscribe(controller.basins.changed, self._show_basins)
        self.plot.show_snapshot()
        self._show_basins()

    def _show_basins(self) -> None:
        self.plot.redraw()
        self.legend.set_items(_list_legend_items(basins) if (basins := self.plot.basins) else [])


def _list_marked_points(basins: BasinMap) -> IntArray:
    """Return the indices of the minima, and of the other points at which some run ends."""
    is_reached = np.isin(np.arange(len(basins.points)), basins.labels)
    return np.flatnonzero(basins.is_minimum | is_reached)


def _list_legend_items(basins: BasinMap) -> list[LegendItem]:
    colors, labels = get_theme(), basins.labels
    is_minimum = basins.is_minimum[_list_marked_points(basins)]
    pale = Symbol("square", colors.classes[0], opacity=basin_image.APPROACHING_OPACITY)
    gray = Symbol("square", colors.muted, opacity=basin_image.DIVERGED_OPACITY)
    items: list[tuple[object, LegendItem]] = [
        (is_minimum.any(), (Symbol("star", colors.text), _("Minimum"))),
        (not is_minimum.all(), (Symbol("plus", colors.text), _("Saddle or maximum"))),
        ((labels[~basins.has_arrived] >= 0).any(), (pale, _("Pale: not there yet"))),
        (
            (labels == UNSETTLED).any(),
            (Symbol("square", colors.muted, is_hollow=True), _("Elsewhere")),
        ),
        ((labels == DIVERGED).any(), (gray, _("Diverges"))),
    ]
    return [item for is_shown, item in items if is_shown]
