"""A problem's rows as symbols, or above `MAX_SYMBOLS` as a density image and a sample."""

from functools import partial

import numpy as np
from PySide6.QtGui import QPainter

from descentlab.app.descent.points.point_space import PointSpace
from descentlab.app.plotting.colors import render_density
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.symbols import Symbol, draw_symbols, get_class_symbol
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets import theme
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.analysis import margin
from descentlab.core.descent.metrics import predict_classes
from descentlab.core.descent.models.base import Model

MAX_SYMBOLS = 1000
_SAMPLE_SIZE = 200
_MAX_BOLD_RINGS = 20
_DENSITY_CELL_PX = 2


class Scatter:
    def __init__(self, space: PointSpace, model: Model) -> None:
        problem = space.problem
        self.space, self.problem, self.model = space, problem, model
        self.positions = space.locate_rows(problem.dataset)  # Of every row.
        row_count = len(problem.dataset)
        self.is_subsampled = row_count > MAX_SYMBOLS
        self.row_indices: IntArray = np.arange(min(row_count, MAX_SYMBOLS))
        if self.is_subsampled:
            sample = np.random.default_rng(0).choice(row_count, _SAMPLE_SIZE, replace=False)
            self.row_indices = np.sort(sample)
        self.points = self.positions[self.row_indices]
        self.y = problem.dataset.y[self.row_indices]
        self._design_matrix = problem.expansion.transform(problem.inputs[self.row_indices])
        styles = self._select_styles(self.row_indices)
        markers = np.column_stack([self.points, styles, problem.is_test_row[self.row_indices]])
        self._markers, self._marker_indices, self._counts = np.unique(
            markers, axis=0, return_inverse=True, return_counts=True
        )
        self._layer = CachedLayer()
        self._transform: ViewTransform | None = None
        self._pixels = np.empty((0, 2))

    @property
    def marker_points(self) -> FloatArray:
        """One point for each drawn symbol, which may stand for several rows."""
        return self._markers[:, :2]

    def get_marker_pixels(self, transform: ViewTransform) -> FloatArray:
        if transform is not self._transform:
            self._transform, self._pixels = transform, transform.to_pixels(self.marker_points)
        return self._pixels

    def locate_rows(self, rows: IntArray) -> FloatArray:
        """Return the positions of the dataset's `rows`, drawn or not."""
        return self.positions[rows]

    def count_coincident_rows(self, index: int) -> int:
        """Return how many rows share the marker of `points[index]`."""
        return int(self._counts[self._marker_indices[index]])

    @np.errstate(all="ignore")
    def compute_outputs(self, weights: FloatArray) -> FloatArray:
        """Return shape (len(points), output_count)."""
        return self.model.forward(weights, self._design_matrix)

    def find_misclassified(self, weights: FloatArray, threshold: float) -> IntArray:
        """Return indices into `points`."""
        outputs = self.compute_outputs(weights)
        is_wrong = predict_classes(self.problem.task, outputs, threshold) != self.y
        return np.flatnonzero(is_wrong & ~np.isnan(outputs).any(axis=1))

    def find_support_vectors(self, weights: FloatArray) -> IntArray:
        """Return indices into `points`."""
        is_support = margin.find_support_vectors(self.compute_outputs(weights)[:, 0], self.y > 0)
        return np.flatnonzero(is_support & ~self.problem.is_test_row[self.row_indices])

    def draw_outlines(
        self, painter: QPainter, transform: ViewTransform, symbol: Symbol, indices: IntArray
    ) -> None:
        """Draw `symbol` once at each marker of `points[indices]`, enlarged as that marker is."""
        markers = np.flatnonzero(np.bincount(self._marker_indices[indices]))
        counts = np.minimum(self._counts[markers], 5)
        pixels = self.get_marker_pixels(transform)[markers]
        for count in set(counts.tolist()):
            growth = get_class_symbol(0, rows=count).radius - get_class_symbol(0).radius
            enlarged = symbol._replace(radius=symbol.radius + 1.2 * growth)
            draw_symbols(painter, enlarged, pixels[counts == count], transform)

    def draw(self, painter: QPainter, transform: ViewTransform) -> None:
        self._layer.draw(painter, transform, None, partial(self._paint_points, transform=transform))

    def _select_styles(self, rows: IntArray | slice) -> IntArray:
        """Return each row's index for `_get_symbol` and `_list_colors`: its class, or 0."""
        dataset = self.problem.dataset
        return (dataset.y[rows] * bool(dataset.class_names)).astype(np.int64)

    def _get_symbol(self, style: int, is_test_row: bool, row_count: int) -> Symbol:
        return get_class_symbol(style, is_test_row, row_count)

    def _list_colors(self) -> tuple[str, ...]:
        return theme.get_theme().classes[: len(self.problem.dataset.class_names) or 1]

    def _paint_points(self, painter: QPainter, transform: ViewTransform) -> None:
        if self.is_subsampled:
            self._paint_density(painter, transform)
        styles = np.column_stack([self._markers[:, 2:], np.minimum(self._counts, 5)]).astype(int)
        pixels = self.get_marker_pixels(transform)
        # The largest first, so that none hides another.
        for style in sorted(set(map(tuple, styles.tolist())), key=lambda style: (-style[2], style)):
            symbol = self._get_symbol(style[0], bool(style[1]), style[2])
            draw_symbols(painter, symbol, pixels[(styles == style).all(axis=1)], transform)

    def _paint_density(self, painter: QPainter, transform: ViewTransform) -> None:
        width, height = transform.width // _DENSITY_CELL_PX, transform.height // _DENSITY_CELL_PX
        left, right, bottom, top = transform.bounds
        x, y = self.positions.T
        # A border of one cell collects the points that are out of view.
        columns = ((x - left) * (width / (right - left)) + 1).clip(0, width + 1).astype(np.int32)
        rows = ((top - y) * (height / (top - bottom)) + 1).clip(0, height + 1).astype(np.int32)
        colors = self._list_colors()
        cells = (rows * (width + 2) + columns) * len(colors) + self._select_styles(slice(None))
        counts = np.bincount(cells, minlength=len(colors) * (height + 2) * (width + 2))
        counts = counts.reshape(height + 2, width + 2, -1)[1:-1, 1:-1]
        painter.drawImage(transform.rect, render_density(counts, colors))


def get_error_symbol(error_count: int = 1) -> Symbol:
    """Return the ring of a misclassified row, tighter and lighter where there are many."""
    color = theme.get_theme().error
    if error_count > _MAX_BOLD_RINGS:
        return Symbol("circle", color, 6.2, is_hollow=True, opacity=0.6, line_width=0.9)
    return Symbol("circle", color, 7.5, is_hollow=True, line_width=1.2)


def get_support_symbol() -> Symbol:
    return Symbol("circle", theme.get_theme().text, 9, opacity=0.36, has_edge=True)


def get_batch_symbol(row_count: int = 1) -> Symbol:
    """Return the outline of a batch's rows, lighter for a large batch."""
    if row_count > 12:
        return Symbol("square", theme.get_theme().text, 5.5, is_hollow=True, opacity=0.5)
    return Symbol("square", theme.get_theme().text, 7.5, is_hollow=True)
