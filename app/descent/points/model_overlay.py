"""The model on the data plot: its shading, boundaries, margin and drag handles."""

import math
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPen

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import CURRENT_SLOT
from descentlab.app.descent.controllers.transition import RunPoint
from descentlab.app.descent.run_styles import get_line_style, get_run_color, get_run_symbol
from descentlab.app.plotting.colors import (
    ColorArray,
    blend_class_colors,
    get_class_colormap,
    to_colormap_index,
    to_qimage,
)
from descentlab.app.plotting.drawing import DASHED, create_pen, draw_arrow, draw_line
from descentlab.app.plotting.labels import sample_line
from descentlab.app.plotting.symbols import Symbol
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.decision_region import (
    DecisionGrid,
    has_straight_boundaries,
    scale_points,
    unscale_points,
)
from descentlab.core.descent.analysis.margin import compute_margin_width
from descentlab.core.descent.losses.base import Loss
from descentlab.core.descent.models.base import Model
from descentlab.core.descent.preprocessing.problem import DataProblem

COLOR_LIMIT = 2.0  # The colors saturate at f = ±2.
_LINEAR_GRID, _NONLINEAR_GRID = (48, 32), (96, 64)
_CORNERS = (0, 0), (0, -1), (-1, -1), (-1, 0)  # A grid's row and column, clockwise.
_ANCHOR_COUNT = 11  # Points along the boundary, at which the margin's arrow may stand.
_HANDLE_ANCHOR_COUNT, _HANDLE_CLEARANCE = 31, 10  # The latter in pixels.
_HANDLE_OPTIONS = np.array([[2, 1, 4], [15, 13, 17], [28, 29, 26]])  # Each handle's anchors.


def get_boundary_color(snapshot: PlaybackSnapshot) -> str:
    is_alone = len(snapshot.steps) == 1
    return get_theme().text if is_alone else get_run_color(snapshot.comparison.current)


@np.errstate(all="ignore")
def _shade_outputs(outputs: FloatArray, loss: Loss) -> ColorArray:
    if outputs.shape[-1] > 1:
        return blend_class_colors(np.asarray(loss.compute_probabilities(outputs)), get_theme())
    values = outputs[..., 0]
    positions = loss.link(values) if loss.link else values / (2 * COLOR_LIMIT) + 0.5
    return get_class_colormap(get_theme())[to_colormap_index(np.asarray(positions))]


class ModelOverlay:
    """Valid for one `transform`, whose coordinates are the input units of `problem`."""

    def __init__(self, problem: DataProblem, model: Model, transform: ViewTransform) -> None:
        self.problem, self.model, self.transform = problem, model, transform
        self.is_straight = has_straight_boundaries(problem, model)
        self._grids: dict[tuple[DataProblem, Model], DecisionGrid] = {}

    def compute_outputs(self, weights: FloatArray) -> FloatArray:
        return self._get_grid(self.problem, self.model).compute_outputs(weights)

    def find_lines(
        self, outputs: FloatArray, level: float, grid: DecisionGrid | None = None
    ) -> list[FloatArray]:
        """Return the polylines, in pixels, of `DecisionGrid.find_boundary`."""
        lines = (grid or self._get_grid(self.problem, self.model)).find_boundary(outputs, level)
        return [self.transform.to_pixels(scale_points(self.problem, line)) for line in lines]

    def find_straight_line(self, outputs: FloatArray, level: float) -> list[FloatArray]:
        """Like `find_lines` for one affine output, but return only the line's two ends."""
        area = self.transform
        corners = [
            (area.left - column * area.width, area.top - row * area.height, value - level)
            for row, column in _CORNERS
            if abs(value := outputs.item(row, column, 0)) < 1e300
        ]
        if len(corners) < len(_CORNERS):
            return []
        ends = {}
        for (x1, y1, first), (x2, y2, second) in pairwise([*corners, corners[0]]):
            if (first > 0) != (second > 0):
                fraction = first / (first - second)
                ends[first > 0] = x1 + fraction * (x2 - x1), y1 + fraction * (y2 - y1)
        return [np.array([ends[True], ends[False]])] if ends else []

    def draw_lines(self, painter: QPainter, lines: list[FloatArray], pen: QPen) -> None:
        for line in lines:
            draw_line(painter, self.transform, line, pen)

    def draw_shading(self, painter: QPainter, outputs: FloatArray, loss: Loss) -> None:
        image = to_qimage(_shade_outputs(outputs, loss))
        image.reinterpretAsFormat(QImage.Format.Format_RGB32)  # Opaque, so Qt does not blend it.
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        # The grid's nodes are the pixels' centers, and lie on the plot's edges.
        nodes = QRectF(0.5, 0.5, image.width() - 1, image.height() - 1)
        painter.drawImage(self.transform.rect, image, nodes)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def draw_other_runs(
        self, painter: QPainter, snapshot: PlaybackSnapshot, points: tuple[RunPoint, ...]
    ) -> list[tuple[Symbol, FloatArray]]:
        """Return each boundary's numbered marker and its pixel, to be drawn over all lines."""
        badges = []
        for compared, point in zip(snapshot.comparison.runs, points, strict=True):
            if compared.slot == CURRENT_SLOT:
                continue
            grid = self._get_grid(compared.data_problem, compared.risk.model)
            outputs = grid.compute_outputs(point.weights)
            if lines := self.find_lines(outputs, snapshot.state.threshold, grid):
                pen = create_pen(get_run_color(compared), 1.5, get_line_style(compared))
                self.draw_lines(painter, lines, pen)
                line = max(lines, key=len)
                pixel = line[len(line) * (compared.slot + 1) // (len(points) + 8) % len(line)]
                badges.append((get_run_symbol(compared), pixel))
        return badges

    def draw_margin(self, painter: QPainter, outputs: FloatArray, color: str) -> None:
        lines = [*self.find_lines(outputs, -1), *self.find_lines(outputs, 1)]
        self.draw_lines(painter, lines, create_pen(color, 1.1, DASHED))

    def find_margin_arrow(
        self, weights: FloatArray, line: FloatArray, obstacles: FloatArray
    ) -> FloatArray | None:
        """Return the ends of a segment across the margin, in pixels, if it is drawn to scale.

        It is near the boundary `line`, and as far from the `obstacles` as possible.
        """
        transform, width = self.transform, compute_margin_width(weights)
        x_scale, y_scale = np.abs(transform.pixels_per_unit)
        is_to_scale = len(weights) == 3 and abs(x_scale / y_scale - 1) < 0.01
        if not is_to_scale or not 12 < width * x_scale < transform.width + transform.height:
            return None
        anchors = transform.to_data(sample_line(transform, line, _ANCHOR_COUNT)[1::2])
        half = weights[1:] * (width / 2) ** 2  # The displacement that raises f by 1.
        centers = anchors - np.outer(weights[0] + anchors @ weights[1:], half)
        ends = transform.to_pixels(centers[:, None] + np.array([-half, half]))
        if not len(ends := ends[transform.contains(ends).all(axis=1)]):
            return None
        distances = np.abs(ends.mean(axis=1)[:, None] - obstacles).sum(axis=2)
        # Rounded, since the two outer handles make an exact tie.
        return np.asarray(ends[distances.min(axis=1).round(6).argmax()])

    def draw_margin_arrow(self, painter: QPainter, ends: FloatArray, color: str) -> None:
        for end in ends:
            draw_arrow(painter, self.transform, ends.mean(axis=0), end, color, 1.1)

    def find_handles(self, line: FloatArray, obstacles: FloatArray) -> FloatArray:
        """Return a row (x, y, angle) for the handle that moves `line`, and two that rotate it.

        A handle steps aside if one of the `obstacles` is under it.
        """
        if not len(anchors := sample_line(self.transform, line, _HANDLE_ANCHOR_COUNT)):
            return np.empty((0, 3))
        options = _HANDLE_OPTIONS if self.is_straight else _HANDLE_OPTIONS[1:2]
        is_near = (
            np.abs(anchors.T[:, options, None] - obstacles.T[:, None, None]) < _HANDLE_CLEARANCE
        )
        is_blocked, handles = (is_near[0] & is_near[1]).any(axis=2), []
        for indices, choice in zip(
            options.tolist(), is_blocked.argmin(axis=1).tolist(), strict=True
        ):
            (x1, y1), center, (x2, y2) = anchors[indices[choice] - 1 : indices[choice] + 2].tolist()
            handles.append((*center, math.degrees(math.atan2(y2 - y1, x2 - x1))))
        return np.array(handles)

    def _get_grid(self, problem: DataProblem, model: Model) -> DecisionGrid:
        if (problem, model) not in self._grids:
            is_straight = has_straight_boundaries(problem, model)
            columns, rows = _LINEAR_GRID if is_straight else _NONLINEAR_GRID
            corners = np.reshape(self.transform.bounds, (2, 2)).T
            (left, bottom), (right, top) = unscale_points(self.problem, corners)
            xs, ys = np.linspace(left, right, columns), np.linspace(top, bottom, rows)
            self._grids[problem, model] = DecisionGrid(problem, model, xs, ys)
        return self._grids[problem, model]
