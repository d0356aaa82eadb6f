"""The loss along the line from the current network's solution to each pinned run's."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtGui import QPainter

from descentlab.app.api.run_comparison import ComparedRun, RunComparison
from descentlab.app.api.solution_lines import compute_solution_lines
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.run_styles import (
    get_line_style,
    get_run_color,
    get_run_label,
    get_run_symbol,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import create_pen, draw_line
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.legend import Legend
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import draw_symbols
from descentlab.app.plotting.view_transform import compute_padded_bounds
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.interpolation import Interpolation
from descentlab.core.progress import Progress

_MAX_LOSS = 1e150  # A line to a diverged run is left out.


@dataclass(frozen=True, eq=False)
class SolutionLines:
    comparison: RunComparison
    lines: list[tuple[ComparedRun, Interpolation]]


class LinePlot(Plot):
    def __init__(self) -> None:
        super().__init__(movable=False, margin=46)
        self.result: SolutionLines | None = None
        self._layer = CachedLayer()
        self.set_labels(_("from this run (0) to the other (1)"), _("loss"))

    def show_lines(self, result: SolutionLines) -> None:
        self.result, lines = result, [line for _other, line in result.lines]
        if lines:
            top = max(line.peak_loss for line in lines)
            corners = np.column_stack([lines[0].fractions[[0, -1]], (0.0, top or 1.0)])
            self.set_bounds(compute_padded_bounds(corners, 0.07))
        self.redraw()

    def draw(self, painter: QPainter) -> None:
        if (result := self.result) is not None:
            self._layer.draw(
                painter, self.view_transform, result, partial(self._paint_lines, result)
            )

    def get_hover_text(self, pixel: FloatArray) -> str:
        if self.result is None or not self.result.lines:
            return ""
        fractions = self.result.lines[0][1].fractions
        index = np.abs(fractions - self.view_transform.to_data(pixel)[0]).argmin()
        rows = (
            f"{get_run_label(other, self.result.comparison)}: {format_number(line.losses[index])}"
            for other, line in self.result.lines
        )
        return "\n".join([format_number(fractions[index]), *rows])

    def _paint_lines(self, result: SolutionLines, painter: QPainter) -> None:
        transform = self.view_transform
        for other, line in result.lines:
            pen = create_pen(get_run_color(other), 1.6, get_line_style(other))
            draw_line(painter, transform, transform.to_pixels(np.column_stack(line)), pen)
        for other, line in result.lines:
            ends = transform.to_pixels(np.column_stack([(0, 1), line.end_losses]))
            for run, pixel in zip((result.comparison.current, other), ends, strict=True):
                draw_symbols(painter, get_run_symbol(run), pixel[None], transform)


class LinePanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("line_panel", _("Between solutions"))
        self._controller, self._result = controller, controller.get_background_result("line")
        tooltip = _(
            "This run's loss at weights on the straight line from its end to another run's end."
            " Hover to read it."
        )
        self.plot = init_widget(LinePlot(), "line_plot", self.title, tooltip)
        self.legend, self.caption = Legend(), SingleLineLabel(muted=True, line_count=2)
        self.set_plot(self.plot, self.legend, self.caption)
        self.subscribe(controller.snapshot_changed, self._request_lines)
        self.subscribe(self._result.changed, self._show_lines)
        self._request_lines()
        self._show_lines()

    def _request_lines(self) -> None:
        if (comparison := self._controller.snapshot.comparison).is_complete:
            self._result.request_result(
                comparison, partial(_compute_lines, comparison), is_forced=False
            )

    def _show_lines(self) -> None:
        if not isinstance(result := self._result.value, SolutionLines):
            return
        self.plot.show_lines(result)
        self.legend.set_items(
            [
                (get_run_symbol(other), get_run_label(other, result.comparison))
                for other, _line in result.lines
            ]
        )
        self.caption.setText(_describe_barriers([line for _other, line in result.lines]))


def _compute_lines(comparison: RunComparison, progress: Progress) -> SolutionLines:
    runs = {each.slot: each for each in comparison.runs}
    lines = compute_solution_lines(comparison, progress).items()
    return SolutionLines(
        comparison, [(runs[slot], line) for slot, line in lines if line.losses.max() < _MAX_LOSS]
    )


def _describe_barriers(lines: list[Interpolation]) -> str:
    if not lines:
        return _("There is no line to a run that has overflowed.")
    if not (peaks := [line.peak_loss for line in lines if line.has_barrier]):
        return _("No barrier: between the solutions, the loss stays below that of the worse one.")
    return _("A barrier, up to {loss}: unlike a linear model's, this loss is not convex.").format(
        loss=format_number(max(peaks), 3)
    )
