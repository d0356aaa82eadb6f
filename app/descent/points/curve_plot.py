"""The model as a curve over its only input: what regression and classification share."""

import numpy as np
from PySide6.QtGui import QPainter

from descentlab.app.api.run_comparison import CURRENT_SLOT, ComparedRun
from descentlab.app.descent.points import data_tools as tools
from descentlab.app.descent.points.model_overlay import get_boundary_color
from descentlab.app.descent.points.point_plot import PointPlot
from descentlab.app.descent.run_styles import get_line_style, get_run_color, get_run_symbol
from descentlab.app.plotting.drawing import DASHED, create_pen, draw_line
from descentlab.app.plotting.labels import sample_line
from descentlab.app.plotting.symbols import LINE, Symbol, draw_handle, draw_symbols
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.decision_region import has_straight_boundaries
from descentlab.core.descent.preprocessing.problem import DataProblem

_SAMPLE_COUNT = 200
_ANCHOR_COUNT = 11  # Points along a curve, at which handles and run markers stand.


def get_optimum_symbol() -> Symbol:
    return Symbol(LINE, get_theme().muted, 1.3, style=DASHED)


@np.errstate(all="ignore")
def expand_inputs(problem: DataProblem, values: FloatArray) -> FloatArray:
    """Return the design matrix of the only input's `values`, in original units."""
    inputs = (values[:, None] - problem.encoder.mean) / problem.encoder.scale
    return problem.expansion.transform(inputs)


class CurvePlot(PointPlot):
    """The horizontal axis has the model's input units, standardized if that is enabled."""

    @property
    def is_straight(self) -> bool:
        return self._is_straight(self._controller.snapshot.comparison.current)

    @property
    def shows_optimum(self) -> bool:
        snapshot = self._controller.snapshot
        has_optimum = snapshot.optimum is not None and snapshot.optimum.point is not None
        # A scale-invariant loss has its minimum at zero weights, which is no model to compare with.
        is_informative = has_optimum and not snapshot.risk.is_scale_invariant
        return is_informative and self.shows_model and self.shows_outcome

    def on_view_changed(self) -> None:
        self._xs = np.linspace(*self.view_transform.bounds[:2], _SAMPLE_COUNT)
        self._design_matrices: dict[DataProblem, FloatArray] = {}

    @np.errstate(all="ignore")
    def compute_curve_outputs(self, compared: ComparedRun, weights: FloatArray) -> FloatArray:
        """Return the outputs at evenly spaced inputs across the view: (count, output_count)."""
        problem, space = compared.data_problem, self.scatter.space
        if problem not in self._design_matrices:
            values = self._xs * space.scales[0] + space.offsets[0]
            self._design_matrices[problem] = expand_inputs(problem, values)
        return compared.risk.model.forward(weights, self._design_matrices[problem])

    def compute_heights(self, compared: ComparedRun, outputs: FloatArray) -> FloatArray:
        """Return a column of vertical coordinates for each curve that shows `outputs`."""
        return outputs

    def find_curves(self, compared: ComparedRun, weights: FloatArray) -> list[FloatArray]:
        """Return the polylines, in pixels, of `compared`'s model with `weights`."""
        heights = self.compute_heights(compared, self.compute_curve_outputs(compared, weights))
        samples = slice(None, None, _SAMPLE_COUNT - 1 if self._is_straight(compared) else 1)
        return [
            self.view_transform.to_pixels(np.column_stack([self._xs[samples], each[samples]]))
            for each in heights.T
            if np.isfinite(each).all()
        ]

    def find_boundary(self, weights: FloatArray) -> list[FloatArray]:
        return self.find_curves(self._controller.snapshot.comparison.current, weights)

    @np.errstate(all="ignore")
    def compute_outputs(self, point: FloatArray) -> FloatArray:
        snapshot = self._controller.snapshot
        inputs = expand_inputs(snapshot.data_problem, point[:1])
        return np.asarray(snapshot.risk.model.forward(snapshot.current.weights, inputs)[0])

    def locate_query_point(self, point: FloatArray) -> FloatArray:
        current = self._controller.snapshot.comparison.current
        height = self.compute_heights(current, self.compute_outputs(point)[None]).max()
        return super().locate_query_point(np.array([point[0], height]))

    def is_rotation_drag(self, line: FloatArray, pixel: FloatArray) -> bool:
        anchors = sample_line(self.view_transform, line, _ANCHOR_COUNT)
        return len(anchors) > 0 and tools.is_rotation_drag(self.is_straight, anchors, pixel)

    def begin_boundary_move(
        self, edit: tools.DragEdit, line: FloatArray, pixel: FloatArray
    ) -> tools.DragHandler:
        """Drag the curve by its bias or, at an end of a straight line, rotate it."""
        snapshot, transform = self._controller.snapshot, self.view_transform
        weights, is_rotation = snapshot.current.weights, self.is_rotation_drag(line, pixel)
        held_output = self.compute_outputs(edit.to_original_units(pixel))[0]
        anchors = sample_line(transform, line, _ANCHOR_COUNT)
        pivot = transform.to_data(anchors[_ANCHOR_COUNT // 2] if is_rotation else pixel)

        def move_curve(pixel: FloatArray) -> None:
            start, position = weights.copy(), transform.to_data(pixel)
            if is_rotation:
                if abs(pixel[0] - transform.to_pixels(pivot)[0]) < 1:  # It would be vertical.
                    return
                start[1] = (position[1] - pivot[1]) / (position[0] - pivot[0])
            # Beneath a link, the height is a probability, so the curve moves only sideways.
            output = position[1] if snapshot.risk.loss.link is None else held_output
            inputs = expand_inputs(snapshot.data_problem, edit.to_original_units(pixel)[:1])
            start[0] += output - inputs[0] @ start
            edit.apply_start(start)

        return move_curve

    def draw_curves(self, painter: QPainter, colors: tuple[str, ...] = ()) -> None:
        """Draw the optimum, the other runs and the current run, whose curves have `colors`."""
        controller, transform = self._controller, self.view_transform
        snapshot, optimum = controller.snapshot, controller.snapshot.optimum
        current, badges = snapshot.comparison.current, []
        if self.shows_optimum and optimum is not None and optimum.point is not None:
            symbol = get_optimum_symbol()
            for line in self.find_curves(current, optimum.point):
                draw_line(painter, transform, line, create_pen(symbol.color, symbol.radius, DASHED))
        for compared, point in zip(
            snapshot.comparison.runs, controller.transition.points, strict=True
        ):
            if compared.slot != CURRENT_SLOT:
                pen = create_pen(get_run_color(compared), 1.5, get_line_style(compared))
                for line in self.find_curves(compared, point.weights):
                    draw_line(painter, transform, line, pen)
                    anchors = sample_line(transform, line, _ANCHOR_COUNT)
                    badges.append((get_run_symbol(compared), anchors[-1 - compared.slot :][:1]))
        lines = self.find_boundary(controller.transition.current.weights)
        for index, line in enumerate(lines):
            color = colors[index] if colors else get_boundary_color(snapshot)
            draw_line(
                painter, transform, line, create_pen(color, 3.2 if self.is_boundary_hovered else 2)
            )
        for symbol, pixels in badges:
            draw_symbols(painter, symbol, pixels)
        self.draw_batch(painter)
        line = lines[0] if lines else np.empty((0, 2))
        if self.is_boundary_draggable and not controller.player.is_playing:
            self._draw_handles(painter, line)
        marks = transform.to_pixels(self.scatter.marker_points)
        self.draw_equation(painter, line, marks, is_boundary=False)

    def _draw_handles(self, painter: QPainter, line: FloatArray) -> None:
        if len(anchors := sample_line(self.view_transform, line, 3 * _ANCHOR_COUNT)):
            middle = len(anchors) // 2
            for index in (2, middle, -3) if self.is_straight else (middle,):
                dx, dy = anchors[index + 1] - anchors[index - 1]
                angle = float(np.degrees(np.arctan2(dy, dx)))
                draw_handle(painter, anchors[index], angle, self.is_boundary_hovered)

    def _is_straight(self, compared: ComparedRun) -> bool:
        risk, current_loss = compared.risk, self._controller.snapshot.risk.loss
        has_link = risk.loss.link is not None or current_loss.link is not None
        return has_straight_boundaries(compared.data_problem, risk.model) and not has_link
