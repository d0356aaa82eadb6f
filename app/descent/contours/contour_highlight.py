"""Marks on the contours the weight, term or row that is hovered in any panel."""

import numpy as np

from descentlab.app.descent.contours.contour_arrows import (
    GRADIENT_LENGTH,
    MIN_LABELED_LENGTH,
    compute_step_vertices,
    get_term_label,
)
from descentlab.app.descent.contours.contour_labels import Label
from descentlab.app.descent.contours.contour_overlays import FLIP_Y, ContourView, draw_halo
from descentlab.app.descent.controllers.highlight import HighlightTarget, UpdateTerm
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.plotting.drawing import DASHED, create_pen, draw_arrow, draw_line
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.optimizers import OPTIMIZERS


@np.errstate(all="ignore")
def draw_highlight(view: ContourView, target: HighlightTarget, weights: FloatArray) -> list[Label]:
    """Mark `target` at the current `weights`, and return the marks' labels."""
    labels = []
    if target.weight_index is not None:
        labels += _draw_weight(view, target.weight_index, weights)
    if target.row_index is not None:
        labels += _draw_row_gradient(view, target.row_index)
    elif target.term is not None:
        labels += _draw_term(view, target.term)
    return labels


def _draw_weight(view: ContourView, weight_index: int, weights: FloatArray) -> list[Label]:
    if weight_index not in (indices := view.plane.weight_indices or ()):
        return []
    axis, rect, color = list(indices).index(weight_index), view.transform.rect, get_theme().accent
    corner = np.array([rect.left() + 2, rect.bottom() - 2])
    axis_end, pixel = corner.copy(), view.to_pixels(weights)
    axis_end[axis] = (rect.right(), rect.top())[axis]
    foot = np.where(np.arange(2) == axis, pixel, corner)
    draw_line(view.painter, view.transform, np.array([corner, axis_end]), create_pen(color, 3))
    draw_line(view.painter, view.transform, np.array([pixel, foot]), create_pen(color, 1.3, DASHED))
    value = format_number(view.snapshot.current.weights[weight_index])
    return [Label(f"{view.plane.axis_names[axis]} = {value}", color, foot)]


def _draw_term(view: ContourView, term: UpdateTerm) -> list[Label]:
    before, middle, after = compute_step_vertices(view)
    color, trace = get_theme().get_term_color(term), view.snapshot.current.trace
    if term in ("before", "after"):
        pixel, text = (before, _("before")) if term == "before" else (after, _("after"))
        draw_halo(view.painter, pixel, 9)
        return [Label(text, color, pixel, 13)]
    start, end, update = before, middle, trace.momentum_update
    if term == "gradient":
        start, end, update = middle, after, trace.update - trace.momentum_update
    if np.hypot(*(end - start)) < MIN_LABELED_LENGTH:
        return _draw_direction(view, start, -update, color, get_term_label(term))
    draw_arrow(view.painter, view.transform, start, end, color, 3.5)
    return [] if _has_step_arrows(view) else [Label(get_term_label(term), color, (start + end) / 2)]


def _has_step_arrows(view: ContourView) -> bool:
    """Return whether the terms' arrows, and so their labels, are drawn without a highlight."""
    return bool(OPTIMIZERS[view.snapshot.run.config.optimizer].velocity)


def _draw_row_gradient(view: ContourView, row_index: int) -> list[Label]:
    snapshot = view.snapshot
    sample_indices = np.flatnonzero(snapshot.data_problem.train_indices == row_index)
    if not len(sample_indices):  # A test row has no gradient.
        return []
    # At the weights of the step's arithmetic, unless it is one of the rays at the current point.
    step = snapshot.current
    weights = step.trace.before.parameters if snapshot.sample_gradients is None else step.weights
    gradient = snapshot.risk.compute_gradient_terms(weights, sample_indices).gradient
    text = _("−∇ of row {row}").format(row=format_count(row_index + 1))
    return _draw_direction(view, view.to_pixels(weights), -gradient, get_theme().gradient, text)


def _draw_direction(
    view: ContourView, origin: FloatArray, vector: FloatArray, color: str, name: str
) -> list[Label]:
    """Draw an arrow of fixed length from the pixel `origin` along the weight-space `vector`."""
    direction = view.plane.project(vector) * FLIP_Y
    if not direction.any():
        return [Label(f"{name}: 0", color, origin, 12)]
    end = origin + direction / np.hypot(*direction) * 0.7 * GRADIENT_LENGTH * get_theme().scale
    draw_arrow(view.painter, view.transform, origin, end, color, 3.5)
    text = _("{arrow} (direction)").format(arrow=name)
    return [Label(text, color, view.transform.clamp_pixel(end))]
