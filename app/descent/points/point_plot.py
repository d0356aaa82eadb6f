"""What every plot of the data shares: the rows as points, painting, hovering and a query point."""

from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.points import data_tools as tools
from descentlab.app.descent.points.equation_label import EquationLabel
from descentlab.app.descent.points.model_overlay import get_boundary_color
from descentlab.app.descent.points.point_space import PointSpace
from descentlab.app.descent.points.prediction_text import (
    describe_row,
    list_output_lines,
    list_prediction_lines,
)
from descentlab.app.descent.points.scatter import Scatter, get_batch_symbol
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.plotting.drawing import DASHED, SOLID, create_pen, draw_annotation, draw_line
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import Symbol, draw_symbols, get_highlight_symbol
from descentlab.app.plotting.view_transform import Bounds, compute_padded_bounds
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.text_width import get_text_measurer
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.decision_region import (
    has_boundary_equation,
)
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.data.datasets.painting import MAX_PAINTED_ROWS
from descentlab.data.experiments.descent_state import PaintedData

MAX_HIGHLIGHTED = 200


class PointPlot(Plot):
    """Subclasses draw the model, and choose the axes through `space_type`."""

    space_type: ClassVar[type[PointSpace]] = PointSpace

    def __init__(self, controller: DescentController) -> None:
        super().__init__(margin=46)
        self._controller = controller
        self.scatter, self.equation = self.create_scatter(), EquationLabel()
        self.tool, self.uses_brush = tools.POINTER, False
        self.is_read_only, self.can_pick_row = False, True
        self.shows_outcome = True  # False while a lesson asks how the run will end.
        self.query_point: FloatArray | None = None  # In original units.
        self._hovered_line: FloatArray | None = None
        self._has_set_highlight = False
        self._setup_detector = ChangeDetector()
        self._drag_handler: tools.DragHandler | None = None
        self._click_position: FloatArray | None = None
        controller.transition.changed.connect(self.redraw)
        controller.player.changed.connect(self.redraw)
        controller.highlight.changed.connect(self.redraw)
        self.on_view_changed()
        self.fit_view()

    # For subclasses

    def create_scatter(self) -> Scatter:
        snapshot = self._controller.snapshot
        return Scatter(self.space_type(snapshot.data_problem), snapshot.risk.model)

    def draw_with_model(self, painter: QPainter) -> None:
        raise NotImplementedError

    def find_boundary(self, weights: FloatArray) -> list[FloatArray]:
        """Return the polylines, in pixels, that stand for the model with `weights`."""
        return []

    def compute_outputs(self, point: FloatArray) -> FloatArray | None:
        """Return the model's outputs at `point`, in original units, if it determines them."""
        return None

    def is_rotation_drag(self, line: FloatArray, pixel: FloatArray) -> bool:
        return False

    def begin_boundary_move(
        self, edit: tools.DragEdit, line: FloatArray, pixel: FloatArray
    ) -> tools.DragHandler | None:
        return None

    def format_axis_labels(self) -> tuple[str, str]:
        return self.format_input_label(0), self.format_input_label(1)

    def compute_data_bounds(self) -> Bounds:
        positions = self.scatter.positions
        corners = np.array([[each.min(), each.max()] for each in positions.T]).T
        return compute_padded_bounds(corners, 0.07 if len(positions) > 3 else 0.8)

    # The view

    @property
    def shows_model(self) -> bool:
        return self._controller.snapshot.state.view.shows_model

    @property
    def is_boundary_draggable(self) -> bool:
        is_allowed = self.shows_handles and self._controller.session.is_start_draggable
        is_shown = self.shows_model and has_boundary_equation(self.scatter.model)
        return is_allowed and is_shown and self.tool == tools.POINTER

    @property
    def is_boundary_hovered(self) -> bool:
        return self._hovered_line is not None

    def fit_view(self) -> None:
        bounds, self.is_view_moved = self.compute_data_bounds(), False
        self.view_box.setRange(xRange=bounds[:2], yRange=bounds[2:], padding=0)

    def show_snapshot(self) -> None:
        if not self.is_pressed:
            self._hovered_line = None
        if self._setup_detector.detect_change(self._controller.snapshot.objective_key):
            self._show_setup()
        self.redraw()

    def _show_setup(self) -> None:
        snapshot, previous = self._controller.snapshot, self.scatter
        problem = snapshot.data_problem
        if not is_same_data(problem, previous.problem):
            self.query_point = None
        if problem is not previous.problem or snapshot.risk.model != previous.model:
            self.scatter = self.create_scatter()
            self.on_view_changed()
        space = self.scatter.space
        if problem is not previous.problem:
            is_painted = isinstance(snapshot.state.source, PaintedData)
            if not (is_painted and is_same_data(problem, previous.problem)):
                self.fit_view()
            elif problem.encoder is not previous.problem.encoder:
                corners = previous.space.to_points(np.reshape(self.view_transform.bounds, (2, 2)).T)
                self.set_bounds(compute_padded_bounds(space.to_positions(corners), 0.0))
        if snapshot.state.view.uses_original_units:
            self.set_tick_transform(space.offsets, space.scales)
        else:
            self.set_tick_transform(np.zeros(2), np.ones(2))
        self.set_labels(*self.format_axis_labels())

    def format_input_label(self, axis: int) -> str:
        problem = self.scatter.problem
        name = translate_name(problem.encoder.column_names[axis])
        symbol = problem.expansion.symbols[axis + 1]
        if not problem.config.standardize:
            return name if name == symbol else f"{symbol}: {name}"
        if self._controller.snapshot.state.view.uses_original_units:
            name = f"{format_subscript('a', axis + 1)}: {name}"
            return _("{name}, original units").format(name=name)
        name = name if name == symbol else f"{symbol}: {name.removesuffix(' (cm)')}"
        return _("{name}, standardized").format(name=name)

    # Drawing

    def draw(self, painter: QPainter) -> None:
        transform, colors = self.view_transform, theme.get_theme()
        self.equation.clear()
        if self.shows_model:
            self.draw_with_model(painter)
        else:
            self.scatter.draw(painter, transform)
        self._draw_highlight(painter)
        if self.query_point is not None and self.shows_model:
            pixel = self.locate_query_point(self.query_point)
            if transform.contains(pixel):
                draw_symbols(painter, Symbol("diamond", colors.text, 5), pixel)
                text = self.describe_prediction(self.query_point)
                draw_annotation(painter, transform.rect, QPointF(*pixel), text)
        if self.uses_brush and self.pointer_position is not None:
            painter.setPen(create_pen(colors.muted, 1, DASHED))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            center = QPointF(*self.pointer_position)
            painter.drawEllipse(center, tools.BRUSH_RADIUS, tools.BRUSH_RADIUS)

    def get_batch_points(self) -> FloatArray:
        """Return the positions of the current step's batch; none for a full batch."""
        samples = self._controller.snapshot.current.trace.sample_indices
        if samples is None:
            return np.empty((0, 2))
        return self.scatter.locate_rows(
            self.scatter.problem.train_indices[samples[:MAX_HIGHLIGHTED]]
        )

    def draw_batch(self, painter: QPainter) -> None:
        if len(points := self.get_batch_points()):
            pixels = self.view_transform.to_pixels(points)
            draw_symbols(painter, get_batch_symbol(len(pixels)), pixels, self.view_transform)

    def draw_equation(
        self, painter: QPainter, line: FloatArray, obstacles: FloatArray, is_boundary: bool
    ) -> None:
        """Write a linear model's equation beside `line`: that of the boundary, or that of f."""
        if not has_boundary_equation(self.scatter.model):
            return
        controller, transform = self._controller, self.view_transform
        measurer, index = get_text_measurer(self.font()), controller.highlight.target.weight_index
        self.equation.update_text(controller.snapshot, transform, measurer, is_boundary, index)
        is_moving = (
            controller.player.is_playing
            or controller.transition.is_active
            or controller.session.is_dragging
        )
        self.equation.update_position(transform, measurer, line, obstacles, is_moving)
        self.equation.draw(painter, get_boundary_color(controller.snapshot), index)

    def _draw_highlight(self, painter: QPainter) -> None:
        snapshot, target = self._controller.snapshot, self._controller.highlight.target
        transform, colors, scatter = self.view_transform, theme.get_theme(), self.scatter
        for row_index in (target.row_index, snapshot.traced_row_index):
            if row_index is not None and row_index < len(scatter.positions):
                pixels = transform.to_pixels(scatter.locate_rows(np.array([row_index])))
                draw_symbols(painter, get_highlight_symbol(), pixels, transform)
        index, plotted_terms = target.weight_index, (1, 2)[: scatter.space.input_axis_count]
        if index is not None and (term := scatter.model.layout.find_input(index)) in plotted_terms:
            left, right, bottom, top = transform.bounds
            end = (right, bottom) if term == 1 else (left, top)
            axis = transform.to_pixels(np.array([(left, bottom), end]))
            draw_line(painter, transform, axis, create_pen(colors.accent, 8))
        if target.term in ("before", "after") and self.shows_model:
            trace, is_before = snapshot.current.trace, target.term == "before"
            pen = create_pen(colors.get_term_color(target.term), 3, DASHED if is_before else SOLID)
            for line in self.find_boundary((trace.before if is_before else trace.after)[0]):
                draw_line(painter, transform, line, pen)

    # Reading values

    def locate_query_point(self, point: FloatArray) -> FloatArray:
        """Return the pixel at which the prediction for `point` is marked."""
        return self.view_transform.to_pixels(self.scatter.space.to_positions(point))

    def describe_prediction(self, point: FloatArray) -> str:
        space, outputs = self.scatter.space, self.compute_outputs(point)
        inputs = zip(
            ("x₁", "x₂")[: space.input_axis_count], space.to_positions(point), strict=False
        )
        lines = [] if outputs is None else list_prediction_lines(self._controller.snapshot, outputs)
        lines.insert(0, ", ".join(f"{name} = {format_number(x)}" for name, x in inputs))
        if space.problem.task is Task.REGRESSION and space.problem.config.standardize:
            lines = [*self._list_feature_values(point), *lines]  # f is in the table's units too.
        return "\n".join(lines)

    def _list_feature_values(self, point: FloatArray) -> list[str]:
        """Name the plotted features of `point`. One that is itself named x₁ is a₁ until scaled."""
        problem, lines = self.scatter.problem, []
        for axis in range(self.scatter.space.input_axis_count):
            name = translate_name(problem.encoder.column_names[axis])[:40]
            if problem.config.standardize and name == format_subscript("x", axis + 1):
                name = format_subscript("a", axis + 1)
            lines.append(f"{name} = {format_number(point[axis])}")
        return lines

    def on_hover(self, pixel: FloatArray | None) -> None:
        target, self._hovered_line = HighlightTarget(), None
        if pixel is not None:
            if (index := self._find_symbol_at(pixel)) is not None:
                target = HighlightTarget(row_index=int(self.scatter.row_indices[index]))
            else:
                self._hovered_line = self._find_boundary_at(pixel)
                target = HighlightTarget(weight_index=self.equation.find_weight_at(pixel))
        if pixel is not None or self._has_set_highlight:
            self._controller.highlight.set_target(target)
        self._has_set_highlight = target != HighlightTarget()

    def get_hover_text(self, pixel: FloatArray) -> str:
        snapshot, scatter = self._controller.snapshot, self.scatter
        if self.tool != tools.POINTER or self._is_on_query_point(pixel):
            return ""
        if self._hovered_line is not None:
            is_rotation = self.is_rotation_drag(self._hovered_line, pixel)
            return _("Drag to rotate") if is_rotation else _("Drag to move")
        if self.equation.rect.contains(QPointF(*pixel)):
            return ""
        index = self._find_symbol_at(pixel)
        position = self.view_transform.to_data(pixel) if index is None else scatter.points[index]
        point = scatter.space.to_points(position)
        lines = self._list_feature_values(point)
        if index is None:
            outputs = self.compute_outputs(point)
        else:
            outputs = scatter.compute_outputs(snapshot.current.weights)[index]
            lines.insert(0, describe_row(scatter.problem.dataset, int(scatter.row_indices[index])))
            if (count := scatter.count_coincident_rows(index)) > 1:
                lines.insert(1, _("One of {count} rows at this point").format(count=count))
        if self.shows_model and outputs is not None:
            lines += list_output_lines(snapshot, outputs)
        return "\n".join(lines)

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        is_editable = not (self.is_read_only or self.scatter.is_subsampled)
        is_on_point = is_editable and self._find_symbol_at(pixel) is not None
        is_draggable = is_on_point or self._find_boundary_at(pixel) is not None
        if self.tool == tools.POINTER and is_draggable:
            return Qt.CursorShape.OpenHandCursor
        return Qt.CursorShape.CrossCursor

    def on_click(self, pixel: FloatArray) -> None:
        is_tracing = self.can_pick_row and self._controller.snapshot.traced_row_index is not None
        if is_tracing and (index := self._find_symbol_at(pixel)) is not None:
            row_number = int(self.scatter.row_indices[index]) + 1
            self._controller.session.update_view({"traced_row": row_number})
            return
        point = self.scatter.space.to_points(self.view_transform.to_data(pixel))
        if self.shows_model and self.compute_outputs(point) is not None:
            self.query_point = None if self._is_on_query_point(pixel) else point

    # Dragging

    def begin_drag(self, pixel: FloatArray) -> bool:
        controller = self._controller
        source, shown_source = controller.state.source, controller.snapshot.state.source
        is_painted = isinstance(source, PaintedData) and isinstance(shown_source, PaintedData)
        if source != shown_source and not (is_painted and self.tool != tools.POINTER):
            return False  # The points on screen are about to be replaced.
        self._drag_handler = self._create_drag_handler(pixel)
        if self._drag_handler is None:
            return False
        controller.player.pause()
        controller.session.begin_drag()
        self._click_position = pixel if self.tool == tools.POINTER else None
        if self._click_position is None:
            self._drag_handler(pixel)
        else:
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        return True

    def drag_to(self, pixel: FloatArray) -> None:
        if self._click_position is not None and np.abs(pixel - self._click_position).max() < 3:
            return
        self._click_position = None
        if self._drag_handler is not None and self._controller.session.is_dragging:
            self._drag_handler(self.view_transform.clamp_pixel(pixel))

    def end_drag(self) -> None:
        self._drag_handler = self._hovered_line = None
        self.viewport().unsetCursor()
        self._controller.session.end_drag()
        if self._click_position is not None:
            self.on_click(self._click_position)

    def _create_drag_handler(self, pixel: FloatArray) -> tools.DragHandler | None:
        edit = tools.DragEdit(
            self._controller, self.view_transform, self.scatter.space, self.uses_brush
        )
        if self.tool in tools.ADD_TOOLS:
            return edit.begin_add(tools.ADD_TOOLS.index(self.tool))
        if self.tool != tools.POINTER:
            return edit.begin_relabel() if self.tool == tools.RELABEL else edit.erase_at
        is_on_point = self._find_symbol_at(pixel) is not None and not self.scatter.is_subsampled
        is_small = len(self.scatter.problem.dataset) <= MAX_PAINTED_ROWS
        is_movable = is_small and not self.is_read_only and (is_on_point or self.uses_brush)
        if is_movable and len(rows := edit.find_rows_at(pixel)):
            return edit.begin_move(rows, pixel)
        line = self._find_boundary_at(pixel)
        return None if line is None else self.begin_boundary_move(edit, line, pixel)

    def _find_symbol_at(self, pixel: FloatArray) -> int | None:
        distance = np.hypot(*(self.view_transform.to_pixels(self.scatter.points) - pixel).T)
        return int(distance.argmin()) if distance.min() <= tools.HIT_RADIUS - 2 else None

    def _find_boundary_at(self, pixel: FloatArray) -> FloatArray | None:
        if not self.is_boundary_draggable:
            return None
        lines = self.find_boundary(self._controller.snapshot.current.weights)
        return tools.find_line_at(lines, pixel)

    def _is_on_query_point(self, pixel: FloatArray) -> bool:
        if self.query_point is None or not self.shows_model:
            return False
        return bool(
            np.abs(self.locate_query_point(self.query_point) - pixel).max() <= tools.HIT_RADIUS
        )


def is_same_data(first: DataProblem, second: DataProblem) -> bool:
    """Return whether the datasets have the same name and columns, as after painting."""
    one, other = first.dataset, second.dataset
    return (one.name, one.features) == (other.name, other.features)
