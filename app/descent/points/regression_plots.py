"""A regression's data: a curve over one input, a shaded plane over two, or else its predictions."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from descentlab.app.api.run_comparison import CURRENT_SLOT
from descentlab.app.descent.points.curve_plot import CurvePlot
from descentlab.app.descent.points.data_plot import DataPlot
from descentlab.app.descent.points.model_overlay import COLOR_LIMIT, get_boundary_color
from descentlab.app.descent.points.point_plot import PointPlot
from descentlab.app.descent.points.regression_points import (
    CurveSpace,
    PredictionScatter,
    PredictionSpace,
    ShadedScatter,
    ShadedSpace,
)
from descentlab.app.descent.run_styles import get_path_style
from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import translate_name
from descentlab.app.plotting.drawing import (
    DASHED,
    create_cosmetic_pen,
    create_pen,
    draw_line,
    draw_segments,
    set_pen,
    with_alpha,
)
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_MAX_BOLD_RESIDUALS = 60
_SQUARE_INK = 6.0  # A square's opacity times their number, so that many do not hide the points.
_MAX_RIVAL_MARKS = 100


def draw_residuals(
    painter: QPainter, transform: ViewTransform, style: str, starts: FloatArray, ends: FloatArray
) -> None:
    """Draw vertical residuals from the pixels `starts` to `ends`, in the setting's `style`."""
    is_valid = np.isfinite(ends[:, 1]) & transform.contains(starts, transform.height)
    if style == "none" or not is_valid.any():
        return
    (xs, ys), color = starts[is_valid].T, get_theme().error
    limit = 2 * (transform.height + transform.width)  # Qt is slow far outside the view.
    lengths = (ends[is_valid, 1] - ys).clip(-limit, limit)
    is_bold = len(xs) <= _MAX_BOLD_RESIDUALS
    pen = create_pen(color, 1.2, opacity=0.7) if is_bold else create_cosmetic_pen(color, 0.45)
    if style == "squares":
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        set_pen(painter, create_cosmetic_pen(color, 0.5 if is_bold else 0.25))
        area_fraction = float(np.sum(lengths**2)) / (transform.width * transform.height)
        is_filled = area_fraction < _SQUARE_INK  # More would be opaque, and slow.
        painter.setBrush(with_alpha(color, 0.1) if is_filled else Qt.BrushStyle.NoBrush)
        sides = zip(xs.tolist(), ys.tolist(), lengths.tolist(), strict=True)
        painter.drawRects([QRectF(x, y, -side, side).normalized() for x, y, side in sides])
        painter.restore()
    draw_segments(painter, np.column_stack([xs, ys, xs, ys + lengths]), pen)


class RegressionCurvePlot(CurvePlot):
    space_type = CurveSpace

    def format_axis_labels(self) -> tuple[str, str]:
        return self.format_input_label(0), translate_name(self.scatter.problem.dataset.target_name)

    def draw_with_model(self, painter: QPainter) -> None:
        scatter, transform = self.scatter, self.view_transform
        outputs = scatter.compute_outputs(self._controller.transition.current.weights)[:, 0]
        is_training = ~scatter.problem.is_test_row[scatter.row_indices]
        fitted = np.column_stack([scatter.points[:, 0], outputs])
        starts, ends = (transform.to_pixels(each[is_training]) for each in (scatter.points, fitted))
        style = self._controller.snapshot.state.view.residuals
        draw_residuals(painter, transform, style, starts, ends)
        scatter.draw(painter, transform)
        self.draw_curves(painter)


class RegressionPlanePlot(DataPlot):
    """The prediction and the targets have one color scale, so a well fitted point blends in."""

    scatter: ShadedScatter

    @property
    def is_boundary_draggable(self) -> bool:
        return False

    def create_scatter(self) -> ShadedScatter:
        snapshot = self._controller.snapshot
        return ShadedScatter(ShadedSpace(snapshot.data_problem), snapshot.risk.model)

    def find_boundary(self, weights: FloatArray) -> list[FloatArray]:
        """Return the lines on which the prediction is the middle of the color scale."""
        outputs = self.overlay.compute_outputs(weights)
        return self.overlay.find_lines(outputs, self.scatter.space.middle)

    @np.errstate(all="ignore")
    def draw_with_model(self, painter: QPainter) -> None:
        snapshot, transition = self._controller.snapshot, self._controller.transition
        overlay, space, transform = self.overlay, self.scatter.space, self.view_transform
        outputs = overlay.compute_outputs(transition.current.weights)
        shades = COLOR_LIMIT * (2 * space.normalize_targets(outputs) - 1)
        overlay.draw_shading(painter, shades, snapshot.risk.loss)
        lines = overlay.find_lines(outputs, space.middle)
        overlay.draw_lines(painter, lines, create_pen(get_boundary_color(snapshot), 1.3))
        self.scatter.draw(painter, transform)
        if len(snapshot.steps) > 1:
            at_middle = replace(snapshot, state=replace(snapshot.state, threshold=space.middle))
            for symbol, pixel in overlay.draw_other_runs(painter, at_middle, transition.points):
                draw_symbols(painter, symbol, pixel)
        self.draw_batch(painter)
        marks = transform.to_pixels(self.scatter.marker_points)
        self.draw_equation(painter, np.empty((0, 2)), marks, is_boundary=False)


class PredictionPlot(PointPlot):
    """Each row's prediction against its target. A residual is its distance from the diagonal."""

    scatter: PredictionScatter

    def create_scatter(self) -> PredictionScatter:
        snapshot = self._controller.snapshot
        space = PredictionSpace(snapshot.data_problem, snapshot.risk.model)
        return PredictionScatter(space, snapshot.risk.model)

    def format_axis_labels(self) -> tuple[str, str]:
        name = translate_name(self.scatter.problem.dataset.target_name)
        return _("actual {name}").format(name=name), _("predicted")

    def draw(self, painter: QPainter) -> None:
        weights = self._controller.transition.current.weights
        self.scatter.set_weights(weights if self.shows_model else None)
        super().draw(painter)

    @np.errstate(all="ignore")
    def draw_with_model(self, painter: QPainter) -> None:
        snapshot, scatter, transform = self._controller.snapshot, self.scatter, self.view_transform
        diagonal = transform.to_pixels(np.repeat(transform.bounds[:2], 2).reshape(2, 2))
        draw_line(painter, transform, diagonal, create_pen(get_theme().muted, 1.3, DASHED))
        points = scatter.points[~scatter.problem.is_test_row[scatter.row_indices]]
        starts, ends = transform.to_pixels(points[:, [0, 0]]), transform.to_pixels(points)
        draw_residuals(painter, transform, snapshot.state.view.residuals, starts, ends)
        rows = scatter.row_indices[:_MAX_RIVAL_MARKS]
        for compared, point in zip(
            snapshot.comparison.runs, self._controller.transition.points, strict=True
        ):
            if compared.slot != CURRENT_SLOT:
                problem, style = compared.data_problem, get_path_style(compared)
                inputs = problem.expansion.transform(problem.inputs[rows])
                outputs = compared.risk.model.forward(point.weights, inputs)
                pixels = transform.to_pixels(np.column_stack([problem.dataset.y[rows], outputs]))
                draw_symbols(painter, Symbol(style.dot_shape, style.color, 2.6), pixels, transform)
        scatter.draw(painter, transform)
        self.draw_batch(painter)
