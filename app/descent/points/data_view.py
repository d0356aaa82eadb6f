"""Draws the data plot: a classifier's regions and boundary. `DataPlot` adds the input."""

import numpy as np
from PySide6.QtGui import QPainter

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points.model_overlay import ModelOverlay, get_boundary_color
from descentlab.app.descent.points.point_plot import PointPlot
from descentlab.app.descent.points.scatter import get_error_symbol, get_support_symbol
from descentlab.app.plotting.drawing import create_pen
from descentlab.app.plotting.labels import sample_line
from descentlab.app.plotting.symbols import draw_handle, draw_symbols
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.margin import has_margin

_MAX_EXTENT_RATIO = 10  # Between the two features. Beyond it, equal axes would flatten the data.


class DataView(PointPlot):
    """Plot coordinates are the model's input units, standardized if that is enabled."""

    def __init__(self, controller: DescentController) -> None:
        self.margin_arrow: FloatArray | None = None  # Its ends, in pixels.
        self._is_fitted_to_margin = False
        super().__init__(controller)

    @property
    def shows_margin(self) -> bool:
        return self.shows_model and has_margin(self._controller.snapshot.risk.loss)

    @property
    def is_opaque(self) -> bool:
        return self.shows_model

    def fit_view(self) -> None:
        left, right, bottom, top = self.compute_data_bounds()
        shorter, longer = sorted((right - left, top - bottom))
        self._is_fitted_to_margin = self.shows_margin
        self.view_box.setAspectLocked(self.shows_margin and longer < _MAX_EXTENT_RATIO * shorter)
        super().fit_view()

    def show_snapshot(self) -> None:
        super().show_snapshot()
        if self.shows_margin != self._is_fitted_to_margin:
            self.fit_view()

    def on_view_changed(self) -> None:
        self.overlay = ModelOverlay(self.scatter.problem, self.scatter.model, self.view_transform)

    def find_boundary(self, weights: FloatArray) -> list[FloatArray]:
        """Return the boundary's polylines in pixels."""
        threshold = self._controller.snapshot.state.threshold
        return self.overlay.find_lines(self.overlay.compute_outputs(weights), threshold)

    def draw_with_model(self, painter: QPainter) -> None:
        snapshot, transition = self._controller.snapshot, self._controller.transition
        transform, overlay, scatter = self.view_transform, self.overlay, self.scatter
        weights, threshold = transition.current.weights, snapshot.state.threshold
        outputs, color = overlay.compute_outputs(weights), get_boundary_color(snapshot)
        overlay.draw_shading(painter, outputs, snapshot.risk.loss)
        if self.shows_margin:
            support = scatter.find_support_vectors(weights)
            scatter.draw_outlines(painter, transform, get_support_symbol(), support)
        errors = scatter.find_misclassified(weights, threshold)
        scatter.draw_outlines(painter, transform, get_error_symbol(len(errors)), errors)
        scatter.draw(painter, transform)  # After the rings, so that none hides a point.

        badges = overlay.draw_other_runs(painter, snapshot, transition.points)
        is_one_line = overlay.is_straight and outputs.shape[-1] == 1
        find_lines = overlay.find_straight_line if is_one_line else overlay.find_lines
        lines, is_hovered = find_lines(outputs, threshold), self.is_boundary_hovered
        overlay.draw_lines(painter, lines, create_pen(color, 3.2 if is_hovered else 2))
        longest = max(lines, key=len, default=np.empty((0, 2)))
        marks = scatter.get_marker_pixels(transform)
        if self.is_boundary_draggable and not self._controller.player.is_playing:
            handles = overlay.find_handles(longest, marks)
            for handle in handles:
                draw_handle(painter, handle[:2], handle[2], is_hovered)
            marks = np.concatenate([marks, handles[:, :2]])
        for symbol, pixel in badges:
            draw_symbols(painter, symbol, pixel)
        self.margin_arrow = None
        if self.shows_margin:
            overlay.draw_margin(painter, outputs, color)
            self.margin_arrow = overlay.find_margin_arrow(weights, longest, marks)
        if self.margin_arrow is not None:
            overlay.draw_margin_arrow(painter, self.margin_arrow, color)
            marks = np.vstack([marks, sample_line(transform, self.margin_arrow, 8)])
        self.draw_batch(painter)
        self.draw_equation(painter, longest, marks, is_boundary=len(longest) > 0)
