"""The learned equation, written beside the boundary."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting import labels
from descentlab.app.plotting.drawing import with_alpha
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.text_width import TextMeasurer
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.boundary_equation import EquationTerm, compute_equation_terms
from descentlab.core.descent.analysis.margin import compute_margin_width, has_margin

_MAX_TERMS, _MIN_TERMS = 6, 3
_MAX_WIDTH_FRACTION = 0.7  # Of the plot, unless `_MIN_TERMS` need more.
_LINE_SAMPLE_COUNT = 45  # Every fifth is a candidate position.
_CORNERS = 1e6 * np.array([[-1.0, -1], [1, -1], [-1, 1], [1, 1]])
_GAPS = (8, 24, 48, 80)  # From the boundary, in pixels.
# Of the corners, then of each gap's candidates. The unit is one covered point.
_COSTS = np.repeat([0.95, 0.0, 0.3, 0.6, 0.8], [4, *[2 * _LINE_SAMPLE_COUNT // 5] * len(_GAPS)])
_HYSTERESIS = 1.5
_ROUNDING_ERROR = 1e-12  # Relative to the largest weight.


class Span(NamedTuple):
    text: str
    weight_index: int | None = None


def format_terms(terms: list[EquationTerm], digits: int, is_complete: bool) -> list[Span]:
    spans: list[Span] = []
    for index, coefficient, symbol in terms:
        if spans:
            spans.append(Span(" − " if coefficient < 0 else " + "))
        number = format_number(abs(coefficient) if spans else coefficient, digits)
        spans.append(Span(f"{number}\u2009{symbol}".rstrip(), index))
    return spans if is_complete else [*spans, Span(" + …")]


class EquationLabel:
    def __init__(self) -> None:
        self.lines: list[list[Span]] = []
        self.rect = QRectF()
        self._span_widths: list[list[float]] = []
        self._position_index: int | None = None

    @property
    def text(self) -> str:
        return "\n".join("".join(span.text for span in line) for line in self.lines)

    def find_weight_at(self, pixel: FloatArray) -> int | None:
        hits = (span for span, rect in self._iterate_span_rects() if rect.contains(QPointF(*pixel)))
        return next(hits, Span("")).weight_index

    def clear(self) -> None:
        self.lines, self._span_widths, self.rect = [], [], QRectF()

    def update_text(
        self,
        snapshot: PlaybackSnapshot,
        transform: ViewTransform,
        measurer: TextMeasurer,
        has_boundary: bool,
        highlighted_index: int | None,
    ) -> None:
        """Write the boundary's equation or, if no boundary is in view, that of f."""
        problem, weights = snapshot.data_problem, snapshot.current.weights
        is_original = snapshot.state.view.uses_original_units and problem.config.standardize
        terms = compute_equation_terms(problem, weights, is_original)
        if abs(terms[0].coefficient) < _ROUNDING_ERROR * np.abs(weights).max():
            terms[0] = terms[0]._replace(coefficient=0.0)
            terms = terms if highlighted_index == 0 else terms[1:]
        digits = _count_digits(snapshot, transform, is_original)
        for count in range(min(len(terms), _MAX_TERMS), 0, -1):
            shown = terms[:count]
            shown += [term for term in terms[count:] if term.weight_index == highlighted_index]
            spans = format_terms(shown, digits, len(shown) == len(terms))
            threshold = Span(f" = {format_number(snapshot.state.threshold)}")
            spans = [*spans, threshold] if has_boundary else [Span("f = "), *spans]
            width = measurer.measure_width("".join(span.text for span in spans))
            if width <= transform.width * (_MAX_WIDTH_FRACTION if count > _MIN_TERMS else 0.97):
                break
        self.lines = [spans]
        if snapshot.task is Task.REGRESSION and problem.config.standardize and not is_original:
            count += terms[0].weight_index != 0  # A bias omitted above is written here.
            self.lines.append(_format_original_units(snapshot, min(count, _MIN_TERMS)))
        loss = snapshot.risk.loss
        if loss.link is not None and has_boundary and snapshot.state.threshold:
            probability = format_number(float(loss.link(snapshot.state.threshold)), 3)
            self.lines.append([Span(f"P = {probability}")])
        if has_margin(loss):
            template = _("Margin 2/‖w‖ = {width}")
            if snapshot.parameter_count > 3:
                template = _("Margin 2/‖w‖ = {width}, over all terms")
            elif is_original:
                template = _("Margin 2/‖w‖ = {width}, standardized")
            margin_width = format_number(compute_margin_width(weights), 3)
            self.lines.append([Span(template.format(width=margin_width))])

    def update_position(
        self,
        transform: ViewTransform,
        measurer: TextMeasurer,
        boundary: FloatArray,
        obstacles: FloatArray,
        is_moving: bool,
    ) -> None:
        """Choose the free position nearest `boundary`. While `is_moving`, prefer the last one."""
        widths = [[measurer.measure_width(span.text) for span in line] for line in self.lines]
        line_height = math.ceil(measurer.line_height) + 1
        size = np.array([max(map(sum, widths)) + 2 * labels.LABEL_PADDING, line_height])
        size[1] *= len(self.lines)
        anchors = labels.sample_line(transform, boundary, _LINE_SAMPLE_COUNT)
        centers = _CORNERS
        if len(anchors):
            beside = labels.list_centers_beside(anchors[2::5], size, *_GAPS)
            centers, obstacles = (
                np.concatenate([centers, beside]),
                np.concatenate([obstacles, anchors]),
            )
        costs = _COSTS[: len(centers)].copy()
        if is_moving and self._position_index is not None and len(anchors):
            costs[self._position_index] -= _HYSTERESIS
        index, self.rect = labels.select_label_rect(transform, size, centers, costs, obstacles)
        self._position_index = index if len(anchors) else None
        self._span_widths = widths

    def _iterate_span_rects(self) -> Iterator[tuple[Span, QRectF]]:
        for row, (line, widths) in enumerate(zip(self.lines, self._span_widths, strict=True)):
            line_height = self.rect.height() / len(self.lines)
            left, top = self.rect.left() + labels.LABEL_PADDING, self.rect.top() + row * line_height
            for span, width in zip(line, widths, strict=True):
                yield span, QRectF(left, top, width, line_height)
                left += width

    def draw(self, painter: QPainter, color: str, highlighted_index: int | None) -> None:
        labels.draw_label_background(painter, self.rect)
        for span, rect in () if highlighted_index is None else self._iterate_span_rects():
            if span.weight_index == highlighted_index:
                painter.fillRect(rect.adjusted(-2, 0, 2, 0), with_alpha(get_theme().accent, 0.25))
        painter.setPen(QColor(color))
        # Drawing at a point skips the text layout that a rectangle requires.
        metrics, lines = QFontMetricsF(painter.font()), self.text.split("\n")
        line_height, left = math.ceil(metrics.height()), self.rect.left() + labels.LABEL_PADDING
        baseline = self.rect.center().y() - line_height * len(lines) / 2 + metrics.ascent()
        for row, line in enumerate(lines):
            painter.drawText(QPointF(left, baseline + row * line_height), line)


def _format_original_units(snapshot: PlaybackSnapshot, term_count: int) -> list[Span]:
    terms = compute_equation_terms(snapshot.data_problem, snapshot.current.weights, True)
    spans = format_terms(terms[:term_count], 4, len(terms) <= term_count)
    return [Span(_("In table units:") + " "), *spans]


def _count_digits(snapshot: PlaybackSnapshot, transform: ViewTransform, is_original: bool) -> int:
    """Return 3 significant digits, or more if terms cancel because the origin is far away."""
    bounds, encoder = transform.bounds, snapshot.data_problem.encoder
    offsets = (is_original * encoder.mean[:2] / encoder.scale[:2]).tolist()
    ratio = max(
        abs((low + high) / 2 + offset) / (high - low)
        for low, high, offset in zip(bounds[::2], bounds[1::2], offsets, strict=False)
    )
    return 3 + round(math.log10(min(max(ratio, 1), 1e6)))
