"""The reference marks on the contours: start, optimum, penalty and curvature."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.slice_plane import SlicePlane, compute_penalty_outline
from descentlab.app.api.slices import Slice
from descentlab.app.descent.contours.contour_labels import Label
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import (
    DASHED,
    create_pen,
    draw_line,
    with_alpha,
)
from descentlab.app.plotting.labels import sample_line
from descentlab.app.plotting.legend import LegendItem
from descentlab.app.plotting.symbols import LINE, Symbol, draw_symbols
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

type OptimumItem = tuple[Symbol, str]
FLIP_Y = np.array([1.0, -1.0])
HANDLE_RADIUS = 13  # In pixels.
_ARROWHEAD = HANDLE_RADIUS + 0.5, 9 + 3.2j, 9 - 3.2j  # Of the handle; x + y·j, in pixels.
# A slice's minimum within this many pixels and this ratio of the optimum would only repeat it.
_SAME_POINT_DISTANCE, _SAME_LOSS_RATIO = 10, 1.05


class ContourView(NamedTuple):
    """What every mark on the contours is drawn with."""

    painter: QPainter
    transform: ViewTransform
    snapshot: PlaybackSnapshot
    plane: SlicePlane

    def to_pixels(self, weights: FloatArray) -> FloatArray:
        return self.transform.to_pixels(self.plane.project(weights))


def get_start_symbol() -> Symbol:
    return Symbol("circle", get_theme().text, 6.5, is_hollow=True)


def get_optimum_item(snapshot: PlaybackSnapshot, loss_slice: Slice | None) -> OptimumItem | None:
    """Return a star for an optimum on or near the slice, or a cross for its projection."""
    optimum, colors = snapshot.optimum, get_theme()
    if loss_slice is None or optimum is None or optimum.point is None:
        return None
    symbol = Symbol("star", colors.text, 5.5)
    template = _("Optimum: {loss}") if optimum.is_unique else _("An optimum: {loss}")
    if not loss_slice.is_near_optimum:
        symbol, template = Symbol("plus", colors.muted, 5), _("Optimum, off this slice: {loss}")
    return symbol, template.format(loss=format_number(optimum.loss))


def draw_halo(painter: QPainter, pixel: FloatArray, radius: float) -> None:
    """Mark the hovered or highlighted point at `pixel`."""
    colors = get_theme()
    if np.abs(pixel).max() < 1e5:
        painter.setPen(create_pen(colors.accent, 1.5))
        painter.setBrush(with_alpha(colors.accent, 0.2))
        painter.drawEllipse(QPointF(*pixel), radius * colors.scale, radius * colors.scale)


def draw_static_marks(
    view: ContourView, optimum_item: OptimumItem | None, has_handle: bool
) -> list[Label]:
    """Draw the marks that do not move in playback, and return their labels."""
    snapshot, colors = view.snapshot, get_theme()
    starts = view.to_pixels(
        np.array([each.run.path[0] for each, _step in snapshot.runs_on_surface])
    )
    distinct_starts = np.array(sorted(set(map(tuple, starts.tolist()))))
    draw_symbols(view.painter, get_start_symbol(), distinct_starts, view.transform)
    if has_handle and view.transform.contains(starts[-1], HANDLE_RADIUS):
        draw_start_handle(view.painter, starts[-1])
    labels = [Label(_("Start"), colors.text, starts[-1], HANDLE_RADIUS + 4)]
    if snapshot.optimum and (optimum := snapshot.optimum.point) is not None:
        if optimum_item is not None:
            symbol, text = optimum_item
            labels.append(Label(text, symbol.color, view.to_pixels(optimum), 12, is_outcome=True))
        labels += _draw_penalty(view, optimum)
    return labels


def draw_start_handle(painter: QPainter, pixel: FloatArray) -> None:
    """Draw four arrowheads around `pixel`, as on a move cursor."""
    colors = get_theme()
    center = complex(*pixel.tolist())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colors.accent))
    for direction in (1, 1j, -1, -1j):
        vertices = (center + colors.scale * direction * each for each in _ARROWHEAD)
        painter.drawConvexPolygon(QPolygonF([QPointF(each.real, each.imag) for each in vertices]))


def _draw_penalty(view: ContourView, weights: FloatArray) -> list[Label]:
    outline = compute_penalty_outline(view.snapshot, view.plane, weights)
    if not len(outline):
        return []
    pixels, color = view.transform.to_pixels(outline), get_theme().text
    draw_line(view.painter, view.transform, pixels, create_pen(color, 1.3, opacity=0.8))
    name = "L1" if view.snapshot.risk.penalty.l1 else "L2"
    text = _("Equal {name} penalty").format(name=name)
    return [Label(text, color, sample_line(view.transform, pixels, 8), has_leader=True)]


def draw_moving_marks(
    view: ContourView,
    loss_slice: Slice | None,
    optimum_item: OptimumItem | None,
    weights: FloatArray,
) -> list[Label]:
    """Draw the marks that depend on the slice or on the current `weights`; return their labels."""
    snapshot, labels = view.snapshot, []
    optimum = snapshot.optimum.point if snapshot.optimum else None
    if optimum is None:
        labels += _draw_penalty(view, weights)
    if loss_slice is None:
        return labels
    _draw_hessian_axes(view, loss_slice, weights)
    minimum, is_distinct = loss_slice.surface.minimum, snapshot.parameter_count > 2
    if optimum is not None and optimum_item is not None:
        optimum_pixel = view.to_pixels(optimum)
        draw_symbols(view.painter, optimum_item[0], optimum_pixel, view.transform)
        lowest, highest = loss_slice.loss_range
        is_distinct = (
            is_distinct
            and minimum.point is not None
            and (
                minimum.loss > _SAME_LOSS_RATIO * lowest + 1e-9 * highest
                or np.hypot(*(view.transform.to_pixels(minimum.point) - optimum_pixel))
                > _SAME_POINT_DISTANCE
            )
        )
    # Without convexity `minimum` is the lowest grid node, and the run can be lower between nodes.
    is_lowest = snapshot.run.objective.is_convex or minimum.loss <= snapshot.current.loss
    if minimum.point is not None and is_distinct and is_lowest:
        pixel, color = view.transform.to_pixels(minimum.point), get_theme().text
        draw_symbols(
            view.painter, Symbol("diamond", color, 7, is_hollow=True), pixel, view.transform
        )
        text = _("Slice minimum: {loss}").format(loss=format_number(minimum.loss))
        labels.append(Label(text, color, pixel, 12, is_outcome=True))
    return labels


def _draw_hessian_axes(view: ContourView, loss_slice: Slice, weights: FloatArray) -> None:
    if loss_slice.curvature is None:
        return
    transform, center = view.transform, loss_slice.surface.minimum.point
    if center is None or not view.snapshot.run.objective.has_constant_hessian:
        center = view.plane.project(weights)
    # Lengths are proportional to 1/√eigenvalue, like the axes of a contour ellipse.
    values = np.abs(loss_slice.curvature.eigenvalues)
    values = np.maximum(values, 1e-4 * values.max())
    lengths = np.sqrt(values.min() / values)
    for direction, length in zip(loss_slice.curvature.eigenvectors, lengths, strict=True):
        half_axis = direction * FLIP_Y * length * 0.42 * min(transform.width, transform.height)
        ends = transform.to_pixels(center) + np.array([-half_axis, half_axis])
        draw_line(view.painter, transform, ends, create_pen(get_theme().text, 1.3, DASHED))


def list_reference_items(snapshot: PlaybackSnapshot, loss_slice: Slice | None) -> list[LegendItem]:
    optimum_item = get_optimum_item(snapshot, loss_slice)
    return [(get_start_symbol(), _("Start")), *([optimum_item] if optimum_item else [])]


def list_hessian_items(snapshot: PlaybackSnapshot, loss_slice: Slice | None) -> list[LegendItem]:
    if not snapshot.state.view.shows_hessian or loss_slice is None:
        return []
    if loss_slice.curvature is None:
        return [(None, _("No curvature here"))]
    low, high = (format_number(value, 3) for value in loss_slice.curvature.eigenvalues)
    hessian_label = _("Hessian λ: {low}; {high}").format(low=low, high=high)
    condition_number = format_number(loss_slice.curvature.condition_number, 3)
    return [
        (Symbol(LINE, get_theme().text, 1.3, style=DASHED), hessian_label),
        (None, _("Condition number: {value}").format(value=condition_number)),
    ]
