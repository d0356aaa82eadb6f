"""Classification by one feature: the sigmoid, or each class's probability, through the points."""

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points.curve_plot import CurvePlot, get_optimum_symbol
from descentlab.app.descent.points.data_panel import ClassifierPanel
from descentlab.app.descent.points.point_space import PointSpace
from descentlab.app.descent.points.scatter import Scatter, get_error_symbol
from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import translate_name
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.plotting.legend import LegendItem
from descentlab.app.plotting.view_transform import Bounds
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Dataset, Task
from descentlab.core.descent.metrics import predict_classes
from descentlab.core.descent.preprocessing.problem import DataProblem

_RUG_SPACING = 0.07  # Between the rows of points of three or more classes, below probability 0.
_REGION_OPACITY = 0.1


class ClassLevelSpace(PointSpace):
    """The input against a height for each class: its target, if there are two classes."""

    input_axis_count = 1

    def __init__(self, problem: DataProblem, has_link: bool) -> None:
        super().__init__(problem)
        self.has_link = has_link

    def locate_rows(self, dataset: Dataset) -> FloatArray:
        labels = dataset.y.astype(float)
        heights = labels if self.has_link else 2 * labels - 1
        if dataset.task is Task.MULTICLASS:
            heights = -_RUG_SPACING * (labels + 1)
        return np.column_stack([self.problem.encoder.transform(dataset.X)[:, 0], heights])

    def move_points(self, dataset: Dataset, rows: IntArray, points: FloatArray) -> Dataset:
        return super().move_points(dataset, rows, points[:, :1])

    def add_points(self, dataset: Dataset, points: FloatArray, tool_index: int) -> Dataset:
        return super().add_points(dataset, points[:, :1], tool_index)


class ClassCurvePlot(CurvePlot):
    @property
    def _has_link(self) -> bool:
        return self._controller.snapshot.risk.loss.link is not None

    def create_scatter(self) -> Scatter:
        snapshot = self._controller.snapshot
        self._space = ClassLevelSpace(snapshot.data_problem, self._has_link)
        return Scatter(self._space, snapshot.risk.model)

    def show_snapshot(self) -> None:
        previous = self._space
        super().show_snapshot()
        if previous.has_link != self._has_link or previous.problem.task != self._space.problem.task:
            self.scatter = self.create_scatter()
            self.fit_view()

    def compute_data_bounds(self) -> Bounds:
        left, right, _bottom, _top = super().compute_data_bounds()
        if not self._has_link:
            return left, right, -1.6, 1.6
        return left, right, min(self.scatter.positions[:, 1].min(), 0) - 0.1, 1.1

    def format_axis_labels(self) -> tuple[str, str]:
        names = self.scatter.problem.dataset.class_names
        label = f"P({translate_name(names[1])})" if len(names) == 2 else _("probability")
        return self.format_input_label(0), label if self._has_link else "f(x)"

    @np.errstate(all="ignore")
    def compute_heights(self, compared: ComparedRun, outputs: FloatArray) -> FloatArray:
        """A run whose loss differs from the current one's is mapped between −1…1 and 0…1."""
        probabilities = compared.risk.loss.compute_probabilities(outputs)
        if probabilities is None:
            return (outputs + 1) / 2 if self._has_link else outputs
        heights = probabilities[:, -outputs.shape[1] :]
        return heights if self._has_link else 2 * heights - 1

    def draw_with_model(self, painter: QPainter) -> None:
        snapshot, transform, scatter = self._controller.snapshot, self.view_transform, self.scatter
        weights = self._controller.transition.current.weights
        self._draw_regions(painter, weights)
        errors = scatter.find_misclassified(weights, snapshot.state.threshold)
        scatter.draw_outlines(painter, transform, get_error_symbol(len(errors)), errors)
        scatter.draw(painter, transform)
        self.draw_curves(painter, get_theme().classes if snapshot.task is Task.MULTICLASS else ())

    def _draw_regions(self, painter: QPainter, weights: FloatArray) -> None:
        """Tint each interval of the input by its predicted class, with a line between them."""
        snapshot, area, colors = self._controller.snapshot, self.view_transform.rect, get_theme()
        outputs = self.compute_curve_outputs(snapshot.comparison.current, weights)
        if not np.isfinite(outputs).all():
            return
        classes = predict_classes(self.scatter.problem.task, outputs, snapshot.state.threshold)
        starts = np.append(0, np.flatnonzero(np.diff(classes)) + 1)
        edges = area.left() + area.width() * ((starts - 0.5) / (len(classes) - 1)).clip(0)
        painter.setPen(create_pen(colors.muted, 1))
        for start, left, right in zip(starts, edges, [*edges[1:], area.right()], strict=True):
            region = area.adjusted(left - area.left(), 0, right - area.right(), 0)
            painter.fillRect(region, with_alpha(colors.classes[classes[start]], _REGION_OPACITY))
            if start:
                painter.drawLine(QLineF(region.topLeft(), region.bottomLeft()))


class ClassCurvePanel(ClassifierPanel[ClassCurvePlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _("Click to classify a new example; drag a point or the curve to move it.")
        super().__init__(controller, _("Data and model"), ClassCurvePlot(controller), tooltip)

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        items = super().list_legend_items(snapshot)
        return [*items, (get_optimum_symbol(), _("Optimum"))] if self.plot.shows_optimum else items
