"""The positions, colors and edits of a regression's rows in each of its plots."""

from functools import cached_property

import numpy as np
from PySide6.QtGui import QColor, QPainter

from descentlab.app.descent.points.point_space import PointSpace
from descentlab.app.descent.points.scatter import Scatter
from descentlab.app.plotting.colors import get_class_colormap, to_colormap_index
from descentlab.app.plotting.symbols import Symbol, draw_symbols, get_class_symbol
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Dataset
from descentlab.core.descent.models.base import Model
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.data.datasets import painting

_SHADE_COUNT = 17


class CurveSpace(PointSpace):
    """The only input against the target."""

    input_axis_count = 1

    def locate_rows(self, dataset: Dataset) -> FloatArray:
        return np.column_stack([self.problem.encoder.transform(dataset.X)[:, 0], dataset.y])

    def move_points(self, dataset: Dataset, rows: IntArray, points: FloatArray) -> Dataset:
        moved = painting.move_points(dataset, rows, points[:, :1])
        return painting.replace_targets(moved, rows, points[:, 1])

    def add_points(self, dataset: Dataset, points: FloatArray, tool_index: int) -> Dataset:
        return painting.add_regression_points(dataset, points[:, :1], points[:, 1])


class ShadedSpace(PointSpace):
    """Two inputs, with the target as a color. The tools add either end of its scale."""

    @cached_property
    def target_range(self) -> tuple[float, float]:
        """The ends of the color scale, which a few extreme targets must not stretch."""
        targets = self.problem.dataset.y
        low, high = np.percentile(targets, (5, 95)).tolist()
        if low == high:
            low, high = float(targets.min()), float(targets.max())
        return (low, high) if low < high else (low - max(1, abs(low)), low + max(1, abs(low)))

    @property
    def middle(self) -> float:
        return sum(self.target_range) / 2

    def normalize_targets(self, values: FloatArray) -> FloatArray:
        """Map `target_range` to 0…1."""
        low, high = self.target_range
        return (values - low) / (high - low)

    def add_points(self, dataset: Dataset, points: FloatArray, tool_index: int) -> Dataset:
        targets = np.full(len(points), self.target_range[tool_index])
        return painting.add_regression_points(dataset, points, targets)


class ShadedScatter(Scatter):
    space: ShadedSpace

    def _select_styles(self, rows: IntArray | slice) -> IntArray:
        fractions = self.space.normalize_targets(self.problem.dataset.y[rows].astype(float))
        return np.asarray(np.rint(fractions.clip(0, 1) * (_SHADE_COUNT - 1)), np.int64)

    def _get_symbol(self, style: int, is_test_row: bool, row_count: int) -> Symbol:
        radius = get_class_symbol(0, rows=row_count).radius + 0.6
        shape = "square" if is_test_row else "circle"  # A hollow mark could not show its color.
        return Symbol(shape, self._list_colors()[style], radius, edge_color=get_theme().text)

    def _list_colors(self) -> tuple[str, ...]:
        indices = to_colormap_index(np.linspace(0, 1, _SHADE_COUNT))
        return tuple(QColor(int(each)).name() for each in get_class_colormap(get_theme())[indices])


class PredictionSpace(PointSpace):
    """The target against the prediction at `weights`, or against itself without any."""

    input_axis_count = 0

    def __init__(self, problem: DataProblem, model: Model) -> None:
        super().__init__(problem)
        self.model = model
        self.weights: FloatArray | None = None

    def locate_rows(self, dataset: Dataset) -> FloatArray:
        return self.locate_values(dataset.X, dataset.y.astype(float))

    @np.errstate(all="ignore")
    def locate_values(self, features: FloatArray, targets: FloatArray) -> FloatArray:
        if self.weights is None:
            return np.column_stack([targets, targets])
        inputs = self.problem.expansion.transform(self.problem.encoder.transform(features))
        return np.column_stack([targets, self.model.forward(self.weights, inputs)])

    def move_points(self, dataset: Dataset, rows: IntArray, points: FloatArray) -> Dataset:
        return painting.replace_targets(dataset, rows, points[:, 0])


class PredictionScatter(Scatter):
    """Its points move with the weights, so nothing is cached."""

    space: PredictionSpace

    def set_weights(self, weights: FloatArray | None) -> None:
        self.space.weights = weights
        heights = self.y if weights is None else self.compute_outputs(weights)[:, 0]
        self.points = np.column_stack([self.y, np.where(np.isnan(heights), np.inf, heights)])

    def locate_rows(self, rows: IntArray) -> FloatArray:
        dataset = self.problem.dataset
        return self.space.locate_values(dataset.X[rows], dataset.y[rows].astype(float))

    def count_coincident_rows(self, index: int) -> int:
        return int(np.count_nonzero((self.points == self.points[index]).all(axis=1)))

    def draw(self, painter: QPainter, transform: ViewTransform) -> None:
        is_test_row, pixels = (
            self.problem.is_test_row[self.row_indices],
            transform.to_pixels(self.points),
        )
        for is_hollow in (False, True):
            symbol = get_class_symbol(0, is_hollow)
            draw_symbols(painter, symbol, pixels[is_test_row == is_hollow], transform)
