"""The data panel's drag tools, which edit points or move the boundary."""

from collections.abc import Callable
from string import ascii_lowercase

import numpy as np

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points.point_space import PointSpace
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import MAX_CLASS_COUNT, Dataset
from descentlab.core.descent.analysis.decision_region import (
    has_straight_boundaries,
    rotate_boundary,
    translate_boundary,
)
from descentlab.data.datasets import painting
from descentlab.data.experiments.descent_state import PaintedData

POINTER, RELABEL, ERASE = "pointer", "relabel", "erase"
ADD_TOOLS = tuple(ascii_lowercase[:MAX_CLASS_COUNT])  # By class index.
HIT_RADIUS, BRUSH_RADIUS = 7.0, 24.0  # In pixels.
_BRUSH_POINT_COUNT = 3
_MIN_SPACING_PX = 12.0

type DragHandler = Callable[[FloatArray], None]


def is_rotation_drag(is_straight: bool, line: FloatArray, pixel: FloatArray) -> bool:
    """Return whether a drag of the boundary `line` from `pixel` rotates it, not translates it."""
    distance, length = np.hypot(*np.array([pixel - (line[0] + line[-1]) / 2, line[-1] - line[0]]).T)
    return is_straight and bool(distance > length / 5)


def find_line_at(lines: list[FloatArray], pixel: FloatArray) -> FloatArray | None:
    """Return the first of the polylines `lines` within `HIT_RADIUS` of `pixel`."""
    for line in lines:
        segments, offset = np.diff(line, axis=0), pixel - line[:-1]
        squared_lengths = np.maximum((segments * segments).sum(axis=1), 1e-9)
        fractions = (offset * segments).sum(axis=1) / squared_lengths
        residuals = offset - fractions.clip(0, 1)[:, None] * segments
        if len(residuals) and np.hypot(*residuals.T).min() <= HIT_RADIUS:
            return line
    return None


class DragEdit:
    """One drag's edits of the dataset, with the scaling and the view fixed at its start."""

    def __init__(
        self,
        controller: DescentController,
        transform: ViewTransform,
        space: PointSpace,
        uses_brush: bool,
    ) -> None:
        self._controller, self._transform, self._uses_brush = controller, transform, uses_brush
        self._space, self._problem = space, space.problem
        source = controller.state.source
        self._dataset = source.dataset if isinstance(source, PaintedData) else self._problem.dataset
        self._rng = np.random.default_rng(len(self._dataset))

    def to_original_units(self, pixels: FloatArray) -> FloatArray:
        return self._space.to_points(self._transform.to_data(pixels))

    def find_rows_at(self, pixel: FloatArray) -> IntArray:
        """Return the rows under the brush or, without it, the nearest within `HIT_RADIUS`."""
        distance = np.hypot(*(self._get_row_pixels(slice(None)) - pixel).T)
        if self._uses_brush:
            return np.flatnonzero(distance <= BRUSH_RADIUS)
        return np.flatnonzero(distance <= min(HIT_RADIUS, distance.min()))[-1:]

    def begin_move(self, rows: IntArray, press_pixel: FloatArray) -> DragHandler:
        offsets = self._get_row_pixels(rows) - press_pixel
        return lambda pixel: self._apply_dataset(
            self._space.move_points(self._dataset, rows, self.to_original_units(pixel + offsets))
        )

    def begin_add(self, tool_index: int) -> DragHandler:
        added_pixels: list[FloatArray] = []

        def add_points(pixel: FloatArray) -> None:
            if added_pixels and np.hypot(*(pixel - added_pixels[-1])) < _MIN_SPACING_PX:
                return
            added_pixels.append(pixel)
            offsets = self._rng.normal(0, BRUSH_RADIUS / 2.2, (_BRUSH_POINT_COUNT, 2))
            pixels = pixel + offsets if self._uses_brush else pixel[None]
            points = self.to_original_units(pixels)
            self._apply_dataset(self._space.add_points(self._dataset, points, tool_index))

        return add_points

    def begin_relabel(self) -> DragHandler:
        initial_labels = self._dataset.y

        def relabel_points(pixel: FloatArray) -> None:
            rows = self.find_rows_at(pixel)
            unchanged = rows[self._dataset.y[rows] == initial_labels[rows]]
            if len(unchanged):
                self._apply_dataset(painting.cycle_labels(self._dataset, unchanged))

        return relabel_points

    def erase_at(self, pixel: FloatArray) -> None:
        if len(rows := self.find_rows_at(pixel)):
            self._apply_dataset(painting.remove_points(self._dataset, rows))

    def begin_boundary_move(self, line: FloatArray, press_pixel: FloatArray) -> DragHandler:
        """Set the starting weights: drag `line`'s middle to translate it, an end to rotate it."""
        snapshot, problem = self._controller.snapshot, self._problem
        weights, threshold = snapshot.current.weights, snapshot.state.threshold
        middle = (line[0] + line[-1]) / 2
        is_linear = has_straight_boundaries(problem, snapshot.risk.model)
        is_rotation = is_rotation_drag(is_linear, line, press_pixel)

        def move_boundary(pixel: FloatArray) -> None:
            pivot, before, after = self.to_original_units(np.array([middle, press_pixel, pixel]))
            if is_rotation:
                start = rotate_boundary(problem, weights, pivot, before, after, threshold)
            else:
                start = translate_boundary(problem, weights, after, threshold)
            self.apply_start(start)

        return move_boundary

    def apply_start(self, weights: FloatArray) -> None:
        """Start the run from `weights`, rounded, and show its first step."""
        is_linear = has_straight_boundaries(self._problem, self._controller.snapshot.risk.model)
        # Unscaled or nonlinear terms can cancel, so their weights need more digits.
        digits = 4 if is_linear and self._problem.config.standardize else 12
        rounded = tuple(float(f"{weight:.{digits}g}") for weight in weights)
        self._controller.session.apply_settings({"start": rounded, "epoch": 0.0})

    def _get_row_pixels(self, rows: IntArray | slice) -> FloatArray:
        return self._transform.to_pixels(self._space.locate_rows(self._dataset)[rows])

    def _apply_dataset(self, dataset: Dataset) -> None:
        try:
            painting.check_paintable(dataset)
        except painting.PaintLimitError as error:
            self._controller.report_error(error)
            return
        self._dataset = dataset
        self._controller.session.update_source(PaintedData(dataset))
