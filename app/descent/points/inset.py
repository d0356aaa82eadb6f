"""The sigmoid, the losses by margin and the weights: as panels, or beside the arithmetic."""

from itertools import batched

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.points.scatter import get_batch_symbol
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.weight_names import format_weight_name, locate_class_weight
from descentlab.app.plotting.drawing import DASHED, DOTTED, SOLID, create_pen, draw_line, with_alpha
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import draw_symbols, get_class_symbol, get_highlight_symbol
from descentlab.app.widgets import theme
from descentlab.app.widgets.numeric_table import get_highlight_color
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Task
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.losses.logistic import sigmoid
from descentlab.core.descent.training.run import Run
from descentlab.data.experiments.descent_state import ViewConfig

_MAX_SAMPLES, _MAX_BATCH_SAMPLES = 150, 20
_HOVER_RADIUS_PIXELS = 8
_DASHES = (DASHED, DOTTED, Qt.PenStyle.DashDotLine, Qt.PenStyle.DashDotDotLine)
_BINARY_KINDS = ("sigmoid", "margins")
_OUTPUT_LIMIT, _MARGIN_LIMIT = 8.0, 3.0


def list_inset_kinds(snapshot: PlaybackSnapshot) -> list[str]:
    """Return the values of the setting "inset" that apply to the task."""
    kinds = ViewConfig.get_specs()["inset"].choice_titles
    return [kind for kind in kinds if snapshot.task is Task.BINARY or kind not in _BINARY_KINDS]


def get_inset_setting(snapshot: PlaybackSnapshot) -> str:
    kind = snapshot.state.view.inset
    return "automatic" if kind in _BINARY_KINDS and snapshot.task is not Task.BINARY else kind


def select_inset_kind(snapshot: PlaybackSnapshot) -> str:
    kind, loss = get_inset_setting(snapshot), snapshot.risk.loss
    if kind != "automatic":
        return kind
    if snapshot.parameter_count > 3:
        return "weights"
    if loss.link is not None:
        return "sigmoid"
    return "margins" if snapshot.task is Task.BINARY and not loss.is_quadratic else "none"


class InsetPlot(Plot):
    """Shows `kind`, or without one the kind that the view settings select."""

    def __init__(self, controller: DescentController, kind: str | None = None) -> None:
        super().__init__(movable=False, margin=42)
        self._controller, self._curve_layer = controller, CachedLayer()
        self._cache_key: tuple[str, Run] | None = None
        self._fixed_kind, self.kind = kind, "none"
        controller.transition.changed.connect(self.redraw)
        controller.highlight.changed.connect(self.redraw)

    def show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        self.kind = self._fixed_kind or select_inset_kind(snapshot)
        if (self.kind, snapshot.run) != self._cache_key:
            self._cache_key = (self.kind, snapshot.run)
            self.axes[0].is_integer = self.kind == "weights"
            if self.kind == "sigmoid":
                self.set_bounds((-_OUTPUT_LIMIT - 0.6, _OUTPUT_LIMIT + 0.6, -0.07, 1.07))
                self.set_labels("f(x)", "σ(f)")
            elif self.kind == "margins":
                self.set_bounds((-_MARGIN_LIMIT - 0.2, _MARGIN_LIMIT + 0.2, -0.25, 4.2))
                self.set_labels(_("margin y·f"), _("a row's loss E"))
            else:
                sizes = np.abs(snapshot.run.path[:: 1 + len(snapshot.run.path) // 200])
                limit = 1.1 * max(float(sizes[sizes < 1e100].max(initial=0)), 1e-100)
                self.set_bounds((-0.7, snapshot.parameter_count - 0.3, -limit, limit))
                self.set_labels(_("weight number"), _("weight"))
        self.redraw()

    def draw(self, painter: QPainter) -> None:
        snapshot, transform = self._controller.snapshot, self.view_transform
        if self.kind not in _BINARY_KINDS:
            self._draw_weights(painter, self._controller.transition.current.weights)
            return
        paint = self._paint_sigmoid if self.kind == "sigmoid" else self._paint_losses
        cache_key = (self._cache_key, snapshot.state.threshold)
        self._curve_layer.draw(painter, transform, cache_key, paint)
        samples = self._select_samples()
        pixels, targets = (
            self._locate_samples(samples),
            snapshot.data_problem.train.targets[samples],
        )
        for is_positive in (False, True):
            symbol = get_class_symbol(is_positive)
            draw_symbols(painter, symbol, pixels[(targets > 0) == is_positive], transform)
        if (batch := snapshot.current.trace.sample_indices) is not None:
            pixels = self._locate_samples(batch[:_MAX_BATCH_SAMPLES])
            draw_symbols(painter, get_batch_symbol(), pixels, transform)
        if (row_index := self._controller.highlight.target.row_index) is not None:
            pixels = self._locate_samples(
                np.flatnonzero(snapshot.data_problem.train_indices == row_index)
            )
            draw_symbols(painter, get_highlight_symbol(), pixels, transform)

    def on_hover(self, pixel: FloatArray | None) -> None:
        target = HighlightTarget()
        if pixel is not None and self.kind == "weights":
            target = HighlightTarget(weight_index=self._find_weight(pixel))
        elif pixel is not None:
            samples = self._select_samples()
            distances = np.hypot(*(self._locate_samples(samples) - pixel).T)
            if distances.min() <= _HOVER_RADIUS_PIXELS:
                row_indices = self._controller.snapshot.data_problem.train_indices
                target = HighlightTarget(row_index=int(row_indices[samples[distances.argmin()]]))
        self._controller.highlight.set_target(target)

    def _find_weight(self, pixel: FloatArray) -> int:
        index = round(float(self.view_transform.to_data(pixel)[0]))
        return min(max(index, 0), self._controller.snapshot.parameter_count - 1)

    def _select_samples(self) -> IntArray:
        sample_count = len(self._controller.snapshot.data_problem.train)
        return np.arange(0, sample_count, -(-sample_count // _MAX_SAMPLES))

    @np.errstate(all="ignore")
    def _locate_samples(self, sample_indices: IntArray) -> FloatArray:
        """Return each sample's pixel on the curve. One beyond the x-axis is drawn at its end."""
        objective = self._controller.snapshot.risk
        samples, weights = (
            objective.data[sample_indices],
            self._controller.transition.current.weights,
        )
        outputs = objective.compute_outputs(weights, samples)[:, 0]
        if self.kind == "sigmoid":
            xs, ys = outputs.clip(-_OUTPUT_LIMIT, _OUTPUT_LIMIT), sigmoid(outputs)
        else:
            xs = (outputs * samples.targets).clip(-_MARGIN_LIMIT, _MARGIN_LIMIT)
            ys = objective.loss.value(outputs, samples.targets)
        return self.view_transform.to_pixels(np.column_stack([xs, ys]))

    def get_hover_text(self, pixel: FloatArray) -> str:
        snapshot, x = self._controller.snapshot, float(self.view_transform.to_data(pixel)[0])
        if self.kind == "sigmoid":
            return f"σ({format_number(x, 3)}) = {format_number(float(sigmoid(x)), 3)}"
        if self.kind == "margins":
            loss = float(snapshot.risk.loss.value(x, 1.0))
            return f"y·f = {format_number(x, 3)}\nE = {format_number(loss, 3)}"
        index = self._find_weight(pixel)
        name = format_weight_name(snapshot.problem, snapshot.risk, index)
        text = f"{name} = {format_number(snapshot.current.weights[index])}"
        if (term_index := snapshot.risk.model.layout.find_input(index)) is None:
            return text
        return f"{text}\n× {snapshot.data_problem.expansion.symbols[term_index]}"

    def _paint_sigmoid(self, painter: QPainter) -> None:
        colors, outputs = theme.get_theme(), np.linspace(*self.view_transform.bounds[:2], 80)
        self._draw_curve(painter, outputs, sigmoid(outputs), create_pen(colors.text, 1.4))
        xs = np.full(2, self._controller.snapshot.state.threshold)
        self._draw_curve(painter, xs, (-1, 2), create_pen(colors.muted, 1, DASHED))

    def _paint_losses(self, painter: QPainter) -> None:
        colors, line_height = theme.get_theme(), self.fontMetrics().height()
        margins = np.linspace(-_MARGIN_LIMIT, _MARGIN_LIMIT, 121)
        for index, loss in enumerate(get_losses(Task.BINARY).values()):
            is_current = loss is self._controller.snapshot.risk.loss
            style = SOLID if is_current else _DASHES[index % len(_DASHES)]
            pen = create_pen(colors.text if is_current else colors.muted, 1.1 + is_current, style)
            self._draw_curve(painter, margins, loss.value(margins, 1.0), pen)
            rect = self.view_transform.rect.adjusted(0, 2 + index * line_height, -32, 0)
            y = rect.top() + line_height / 2
            painter.drawLine(QPointF(rect.right() + 4, y), QPointF(rect.right() + 28, y))
            painter.setPen(QColor(colors.text))
            painter.drawText(rect, Qt.AlignmentFlag.AlignRight, _(loss.title))

    def _draw_weights(self, painter: QPainter, weights: FloatArray) -> None:
        colors, transform = theme.get_theme(), self.view_transform
        points = np.column_stack([np.arange(len(weights)), np.nan_to_num(weights)])
        pixel_range = -transform.height, 3 * (transform.height + transform.width)
        tops = transform.to_pixels(points).clip(*pixel_range).tolist()
        zero_y = transform.to_pixels(np.zeros(2))[1]
        width = max(1.0, 0.76 * transform.pixels_per_unit[0])
        painter.setPen(Qt.PenStyle.NoPen)
        if (index := self._controller.highlight.target.weight_index) is not None:
            x, half_width = transform.to_pixels(np.array([index, 0.0]))[0], width / 2 + 2
            band = QRectF(x - half_width, transform.top, 2 * half_width, transform.height)
            painter.fillRect(band, get_highlight_color())
        bars = [QRectF(x - width / 2, y, width, zero_y - y) for x, y in tops]
        last = locate_class_weight(self._controller.snapshot.risk, len(bars) - 1)
        groups = batched(bars, last[1] + 1 if last else len(bars), strict=True)
        for color, group in zip(colors.classes if last else colors.series, groups, strict=False):
            painter.setBrush(with_alpha(color, 0.85))
            painter.drawRects(list(group))
        self._draw_curve(painter, transform.bounds[:2], (0, 0), create_pen(colors.muted, 1))

    def _draw_curve(self, painter: QPainter, xs: ArrayLike, ys: ArrayLike, pen: QPen) -> None:
        pixels = self.view_transform.to_pixels(np.column_stack([xs, ys]))
        draw_line(painter, self.view_transform, pixels, pen)
