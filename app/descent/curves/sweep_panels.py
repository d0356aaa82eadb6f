"""The optimum against a setting: its weights by the penalty's strength, its error by degree."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.plotting.drawing import DASHED, DOTTED, SOLID, create_pen, draw_line
from descentlab.app.plotting.labels import LineLabel, draw_line_labels
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import LINE, Symbol, draw_symbols
from descentlab.app.plotting.view_transform import compute_padded_bounds
from descentlab.app.widgets.controls import create_tool_button, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.optimum_sweeps import (
    DegreeSweep,
    RegularizationPath,
    compute_regularization_path,
    sweep_degrees,
)
from descentlab.core.descent.config import MAX_DEGREE
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.hyperparameters import SettingValue

_LABEL_FLAGS = (
    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
)
_LABEL_MARGIN = 0.1  # Of the range of strengths, left of the lines.
_ERROR_DECADES = 2  # Shown above the lowest test error, and below it.
_TEST_SHARE = 0.3


class _SettingPlot(Plot):
    """Its horizontal axis is the setting `key`, which a click or a drag changes."""

    def __init__(self, controller: DescentController, key: str) -> None:
        super().__init__(movable=False, margin=46)
        self._controller, self.key, self._layer = controller, key, CachedLayer()
        self.result = controller.get_background_result(key)
        self.is_editable = True
        controller.transition.changed.connect(self.redraw)
        controller.highlight.changed.connect(self.redraw)

    def show_snapshot(self) -> None:
        """Request the curves that the snapshot needs, and fit the view to those at hand."""
        raise NotImplementedError

    def convert_to_setting(self, x: float) -> SettingValue:
        raise NotImplementedError

    def begin_drag(self, pixel: FloatArray) -> bool:
        if self.is_editable:
            self.drag_to(pixel)
        return self.is_editable

    def drag_to(self, pixel: FloatArray) -> None:
        transform, controller = self.view_transform, self._controller
        value = self.convert_to_setting(float(transform.to_data(transform.clamp_pixel(pixel))[0]))
        if value != controller.state.run_config.get_values()[self.key]:
            controller.session.apply_settings({self.key: value}, merge_key=self.key)

    def get_cursor_shape(self, pixel: FloatArray) -> Qt.CursorShape:
        return Qt.CursorShape.SizeHorCursor if self.is_editable else Qt.CursorShape.CrossCursor

    def draw_marks(self, painter: QPainter, x: float, heights: FloatArray) -> None:
        """Draw a line at the setting's value `x`, with the current step's `heights` on it."""
        transform = self.view_transform
        line = transform.to_pixels(np.array([(x, each) for each in transform.bounds[2:]]))
        draw_line(painter, transform, line, create_pen(get_theme().muted, 1, DOTTED))
        pixels = transform.to_pixels(np.column_stack([np.full(len(heights), x), heights]))
        draw_symbols(painter, _get_step_symbol(), pixels, transform)


class PenaltyPlot(_SettingPlot):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller, "strength")
        self.axes[0].is_logarithmic = True
        self.set_labels(_("Strength λ"), _("weight"))

    @property
    def path(self) -> RegularizationPath | None:
        """None until there is one with the current run's number of weights."""
        path, count = self.result.value, self._controller.snapshot.parameter_count
        return (
            path
            if isinstance(path, RegularizationPath) and path.weights.shape[1] == count
            else None
        )

    def show_snapshot(self) -> None:
        snapshot, path = self._controller.snapshot, self.path
        problem, config, risk = snapshot.data_problem, snapshot.run.config, snapshot.risk
        strength = config.penalty_strength
        is_outside = path is not None and not (
            path.strengths[0] / 1.001 <= strength <= path.strengths[-1] * 1.001
        )
        key = problem, risk.loss, config.penalty, config.reduction
        self.result.request_result(
            key, partial(compute_regularization_path, problem, config), is_outside
        )
        if path is not None:
            low, high = np.log10(path.strengths[[0, -1]])
            low, weights = low - _LABEL_MARGIN * (high - low), path.weights[:, 1:]
            corners = np.array([[low, weights.min(initial=0)], [high, weights.max(initial=0)]])
            self.set_bounds(compute_padded_bounds(corners, 0.04))
        self.redraw()

    def convert_to_setting(self, x: float) -> float:
        if self.path is None:
            return self._controller.state.training.penalty_strength
        return float(f"{np.clip(10**x, *self.path.strengths[[0, -1]]):.2g}")

    def draw(self, painter: QPainter) -> None:
        if (path := self.path) is None:
            return
        controller, transform = self._controller, self.view_transform
        self._layer.draw(painter, transform, path, partial(self._paint_path, path))
        if index := controller.highlight.target.weight_index:
            for line in self._list_lines(path)[index - 1 : index]:
                draw_line(painter, transform, line, create_pen(get_theme().accent, 3))
        x = float(np.log10(controller.snapshot.run.config.penalty_strength))
        self.draw_marks(painter, x, controller.transition.current.weights[1:])

    def on_hover(self, pixel: FloatArray | None) -> None:
        nearest = None if pixel is None else self._find_nearest(pixel)
        self._controller.highlight.set_target(HighlightTarget(weight_index=nearest and nearest[1]))

    def get_hover_text(self, pixel: FloatArray) -> str:
        if (path := self.path) is None or (nearest := self._find_nearest(pixel)) is None:
            return ""
        name = translate_name(self._controller.snapshot.data_problem.term_names[nearest[1]])
        weight = f"{format_subscript('w', nearest[1])} = {format_number(path.weights[nearest])}"
        return f"λ = {format_number(path.strengths[nearest[0]], 3)}\n{weight}\n× {name[:40]}"

    def _find_nearest(self, pixel: FloatArray) -> tuple[int, int] | None:
        """Return the indices of the strength and of the weight nearest `pixel`."""
        if (path := self.path) is None:
            return None
        x, y = self.view_transform.to_data(pixel)
        row = int(np.abs(np.log10(path.strengths) - x).argmin())
        return row, 1 + int(np.abs(path.weights[row, 1:] - y).argmin())

    def _list_lines(self, path: RegularizationPath) -> list[FloatArray]:
        xs, transform = np.log10(path.strengths), self.view_transform
        return [transform.to_pixels(np.column_stack([xs, each])) for each in path.weights.T[1:]]

    def _paint_path(self, path: RegularizationPath, painter: QPainter) -> None:
        colors, transform, lines = get_theme(), self.view_transform, self._list_lines(path)
        zero = transform.to_pixels(np.array([(each, 0.0) for each in transform.bounds[:2]]))
        draw_line(painter, transform, zero, create_pen(colors.border, 1))
        for line in lines:
            draw_line(painter, transform, line, create_pen(colors.text, 1.2))
        painter.setPen(QColor(colors.text))
        occupied: list[QRectF] = []
        for index in np.argsort(-np.abs(path.weights[0, 1:])).tolist():  # At each line's start.
            (x, y), height = lines[index][0], painter.fontMetrics().height() - 3
            rect = QRectF(transform.left, y - height / 2, x - transform.left - 3, height)
            if not any(map(rect.intersects, occupied)):
                occupied.append(rect)
                painter.drawText(rect, _LABEL_FLAGS, format_subscript("w", index + 1))


class DegreePlot(_SettingPlot):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller, "degree")
        self.axes[0].is_integer = True
        self.set_logarithmic(True)
        self.set_labels(_("Degree"), _("RMSE"))

    @property
    def sweep(self) -> DegreeSweep | None:
        return self.result.value if isinstance(self.result.value, DegreeSweep) else None

    @np.errstate(all="ignore")
    def show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        problem, config, risk = snapshot.data_problem, snapshot.run.config, snapshot.risk
        objective = risk.loss, risk.penalty.l1, risk.penalty.l2, risk.is_mean
        key = problem.dataset, replace(problem.config, degree=1), objective
        self.result.request_result(key, partial(sweep_degrees, problem, config), is_forced=False)
        if (sweep := self.sweep) is not None:
            heights = _to_heights(np.append(sweep.train_errors, sweep.test_errors))
            center = np.nanmin([heights[0], *heights[len(sweep.train_errors) :]])
            heights = heights.clip(
                center - _ERROR_DECADES, max(center, heights[0]) + _ERROR_DECADES
            )
            corners = np.array([[1, np.nanmin(heights)], [MAX_DEGREE, np.nanmax(heights)]])
            self.set_bounds(compute_padded_bounds(corners, 0.06))
        self.redraw()

    def convert_to_setting(self, x: float) -> int:
        return min(max(round(x), 1), MAX_DEGREE)

    def draw(self, painter: QPainter) -> None:
        if (sweep := self.sweep) is not None:
            snapshot = self._controller.snapshot
            self._layer.draw(
                painter, self.view_transform, sweep, partial(self._paint_errors, sweep)
            )
            heights = _to_heights(np.array([snapshot.current.metrics["rmse"]]))
            self.draw_marks(painter, snapshot.problem.config.degree, heights)

    def get_hover_text(self, pixel: FloatArray) -> str:
        degree = self.convert_to_setting(float(self.view_transform.to_data(pixel)[0]))
        if (sweep := self.sweep) is None or degree > len(sweep.train_errors):
            return ""
        values = (
            (_("Degree"), degree),
            *((name, each[degree - 1]) for name, each in _list_errors(sweep)),
        )
        return "\n".join(f"{name}: {format_number(value)}" for name, value in values)

    def _paint_errors(self, sweep: DegreeSweep, painter: QPainter) -> None:
        transform, color, labels = self.view_transform, get_theme().text, []
        for is_test, (name, errors) in enumerate(_list_errors(sweep)):
            degrees = np.arange(1, len(errors) + 1)
            line = transform.to_pixels(np.column_stack([degrees, _to_heights(errors)]))
            draw_line(
                painter, transform, line, create_pen(color, 1.4, DASHED if is_test else SOLID)
            )
            draw_symbols(painter, Symbol("circle", color, 3, bool(is_test)), line, transform)
            labels.append(LineLabel(line, name, color))
        draw_line_labels(painter, transform, labels)


class _SweepPanel[PlotT: _SettingPlot](Panel):
    def __init__(
        self, controller: DescentController, name: str, title: str, plot: PlotT, tooltip: str
    ) -> None:
        super().__init__(f"{name}_panel", title)
        self._controller = controller
        self.plot = init_widget(plot, f"{name}_plot", title, tooltip)
        self.legend, self.caption = Legend(), SingleLineLabel(muted=True, line_count=2)
        self.set_plot(self.plot, self.legend, self.caption)
        items: list[LegendItem] = [(Symbol(LINE, get_theme().text, 1.3), _("Optimum"))]
        self.legend.set_items([*items, (_get_step_symbol(), _("This step"))])
        self.subscribe(controller.snapshot_changed, self.show_snapshot)
        self.subscribe(plot.result.changed, self.show_snapshot)

    def restrict_controls(self, controls: Collection[str]) -> None:
        super().restrict_controls(controls)
        self.plot.is_editable = self.plot.key in controls

    def show_snapshot(self) -> None:
        self.plot.show_snapshot()


class PenaltyPanel(_SweepPanel[PenaltyPlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _("Hover to read a weight; click or drag to set the strength.")
        title = _("Weights by strength")
        super().__init__(controller, "penalty", title, PenaltyPlot(controller), tooltip)
        self.show_snapshot()

    def show_snapshot(self) -> None:
        super().show_snapshot()
        snapshot = self._controller.snapshot
        optimum, weights = snapshot.optimum, snapshot.current.weights[1:]
        text, has_l1 = "", snapshot.risk.penalty.l1 > 0
        if has_l1 and optimum is not None and optimum.point is not None:
            text = _("Exactly 0: {count} of {total} weights now, {optimal} at the optimum.").format(
                count=np.count_nonzero(weights == 0),
                total=len(weights),
                optimal=np.count_nonzero(optimum.point[1:] == 0),
            )
        self.caption.setText(text)


class DegreePanel(_SweepPanel[DegreePlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _("Hover to read the errors; click or drag to set the degree.")
        super().__init__(
            controller, "degree", _("Error by degree"), DegreePlot(controller), tooltip
        )
        tooltip = _("Keep 30% of the rows out of training, to measure the error on new rows.")
        self._hold_out_button = create_tool_button("hold_out", _("Hold out rows"), tooltip)
        self._hold_out_button.clicked.connect(self._hold_out_rows)
        self.add_tool(self._hold_out_button, control="test_share")
        self.show_snapshot()

    def show_snapshot(self) -> None:
        super().show_snapshot()
        sweep, has_test_rows = self.plot.sweep, len(self._controller.snapshot.data_problem.test) > 0
        self._hold_out_button.setVisible(not has_test_rows)
        text = (
            "" if has_test_rows else _("Only test rows can show overfitting, and there are none.")
        )
        if has_test_rows and sweep is not None and not np.isnan(sweep.test_errors).all():
            template = _("On these test rows, degree {degree} has the lowest error.")
            text = template.format(degree=np.nanargmin(sweep.test_errors) + 1)
        self.caption.setText(text)

    def _hold_out_rows(self) -> None:
        self._controller.session.apply_settings({"test_share": _TEST_SHARE})


def _get_step_symbol() -> Symbol:
    return Symbol("circle", get_theme().after, 3.6)


def _to_heights(errors: FloatArray) -> FloatArray:
    return np.log10(errors.clip(1e-150, 1e150))


def _list_errors(sweep: DegreeSweep) -> list[tuple[str, FloatArray]]:
    curves = ((_("Training"), sweep.train_errors), (_("Test"), sweep.test_errors))
    return [(name, errors) for name, errors in curves if not np.isnan(errors).all()]
