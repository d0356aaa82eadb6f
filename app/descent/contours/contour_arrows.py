"""The arrows on the contours: the downhill direction, and the terms of the current step."""

import numpy as np

from descentlab.app.api.playback import MAX_SAMPLE_GRADIENTS, PlaybackSnapshot
from descentlab.app.descent.contours.contour_labels import Label
from descentlab.app.descent.contours.contour_overlays import FLIP_Y, ContourView
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import create_pen, draw_arrow, draw_segments
from descentlab.app.plotting.legend import LegendItem
from descentlab.app.plotting.symbols import ARROW, LINE, Symbol
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.optimizers import OPTIMIZERS

GRADIENT_LENGTH = 80  # In pixels.
MIN_LABELED_LENGTH = 16


@np.errstate(all="ignore")
def draw_arrows(view: ContourView, weights: FloatArray) -> list[Label]:
    """Draw the arrows at the current `weights`. Return the labels of those that are long enough."""
    origin, labels = view.to_pixels(weights), []
    if not view.transform.contains(origin, 100):
        return []
    for start, end, color, text in _list_step_arrows(view):
        draw_arrow(view.painter, view.transform, start, end, color, 2)
        if np.hypot(*(end - start)) >= MIN_LABELED_LENGTH:
            labels.append(Label(text, color, (start + end) / 2))
    snapshot, colors = view.snapshot, get_theme()
    if snapshot.sample_gradients is None:
        descent = -view.plane.project(snapshot.current.gradient) * FLIP_Y
        # The square root keeps the arrow visible near the minimum.
        norm, analysis = np.hypot(*descent), snapshot.comparison.current.analysis
        length = min(np.sqrt(norm / analysis.gradient_scale), 1.3) if analysis else 1.0
        arrow = descent / norm * length * GRADIENT_LENGTH * colors.scale
        if np.hypot(*arrow) >= MIN_LABELED_LENGTH:
            text = _("Downhill: −∇L") if snapshot.task else _("Downhill: −∇f")
            labels.append(Label(text, colors.gradient, origin + arrow))
    else:
        vectors = -view.plane.project(snapshot.sample_gradients) * FLIP_Y
        vectors *= GRADIENT_LENGTH * colors.scale / np.hypot(*vectors.T).max()
        origins = np.tile(origin, (len(vectors), 1))
        segments, _is_visible = view.transform.clip_segments(origins, origins + vectors)
        draw_segments(view.painter, segments, create_pen(colors.gradient, 1, opacity=0.35))
        arrow = vectors.mean(axis=0)
    draw_arrow(view.painter, view.transform, origin, origin + arrow, colors.gradient)
    return labels


@np.errstate(all="ignore")
def compute_step_vertices(view: ContourView) -> FloatArray:
    """Return the pixels before the step, after its momentum term, and after its gradient term."""
    trace = view.snapshot.current.trace
    before, after = trace.before.parameters, trace.after.parameters
    return view.to_pixels(np.array([before, before - trace.momentum_update, after]))


def get_term_label(term: str) -> str:
    return _("From velocity") if term == "momentum" else _("From the gradient")


def _list_step_arrows(view: ContourView) -> list[tuple[FloatArray, FloatArray, str, str]]:
    """Return the start, end, color and label of the step's components; a plain step has none."""
    optimizer, colors = OPTIMIZERS[view.snapshot.run.config.optimizer], get_theme()
    if not (optimizer.velocity or optimizer.squares):
        return []
    before, middle, after = compute_step_vertices(view)
    if optimizer.velocity:
        return [
            (before, middle, colors.momentum, get_term_label("momentum")),
            (middle, after, colors.gradient, get_term_label("gradient")),
        ]
    corner = np.array([after[0], before[1]])
    x_text, y_text = (_("Step in {weight}").format(weight=name) for name in view.plane.axis_names)
    return [(before, corner, colors.gradient, x_text), (corner, after, colors.gradient, y_text)]


def list_arrow_items(snapshot: PlaybackSnapshot) -> list[LegendItem]:
    """Return legend items for the samples' gradients, which are too many to label directly."""
    if snapshot.sample_gradients is None:
        return []
    color, is_grouped = (
        get_theme().gradient,
        len(snapshot.data_problem.train) > MAX_SAMPLE_GRADIENTS,
    )
    label = _("−∇ of each group of rows") if is_grouped else _("−∇ of each row")
    total = _("Their sum −∇L, ÷ {rays}").format(rays=len(snapshot.sample_gradients))
    return [(Symbol(LINE, color, 1), label), (Symbol(ARROW, color, 2), total)]
