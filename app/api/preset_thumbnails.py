"""A preset's run as a few marks in the unit square, from which the gallery paints a thumbnail."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from descentlab.app.api.run_comparison import ComparedRun, ComparisonRequest, compute_comparison
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Task
from descentlab.core.descent.metrics import predict_classes
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.presets.preset import Preset

BAND_COUNT = 9
_GRID_SIZE = 160
_MARGIN = 0.12
_MAX_POINTS = 400


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """Coordinates run from 0 to 1, left to right and bottom to top. So do the rows of a grid."""

    lines: list[FloatArray] = field(default_factory=list)  # One for each run.
    points: FloatArray = field(default_factory=lambda: np.empty((0, 2)))
    point_classes: IntArray | None = None
    class_grid: NDArray[np.integer] | None = None
    band_grid: IntArray | None = None  # From 0, the lowest loss, to `BAND_COUNT` − 1.


@np.errstate(all="ignore")
def compute_thumbnail(preset: Preset, progress: Progress) -> Thumbnail:
    """Run `preset`, which needs no file of the user's."""
    state = preset.create_state()
    runs = compute_comparison(ComparisonRequest(state), progress.create_child(None)).runs
    if preset.thumbnail == "curve":
        return _create_curve_marks(runs, state)
    return (
        _create_contour_marks(runs, state)
        if preset.thumbnail == "contours"
        else _create_data_marks(runs, state)
    )


def _fit_box(points: FloatArray, margin: float = _MARGIN) -> tuple[FloatArray, FloatArray]:
    """Return the lower corner and the size of a box around `points`."""
    extent = np.ptp(points, axis=0)
    return points.min(axis=0) - margin * extent, (1 + 2 * margin) * extent


def _create_grid(corner: FloatArray, size: FloatArray) -> FloatArray:
    axis = np.linspace(0, 1, _GRID_SIZE)
    return corner + size * create_grid_points(axis, axis)


def _create_curve_marks(runs: tuple[ComparedRun, ...], state: DescentState) -> Thumbnail:
    curves = []
    for compared in runs:
        losses = compared.run.losses[np.isfinite(compared.run.losses)][:60]
        values = np.log(losses) if state.view.uses_log_scale else losses
        curves.append(np.column_stack([np.arange(len(values)), values]))
    corner, size = _fit_box(np.vstack(curves))
    return Thumbnail([(curve - corner) / size for curve in curves])


def _create_contour_marks(runs: tuple[ComparedRun, ...], state: DescentState) -> Thumbnail:
    run = runs[0].run
    paths = [each.run.path[: 1 if state.epoch == 0 else _MAX_POINTS, -2:] for each in runs]
    corner, size = _fit_box(paths[0], 0.35)
    if state.view.bounds is not None:
        corner, size = _fit_box(np.reshape(state.view.bounds, (2, 2)).T, 0)
    corner, size = corner - (size.max() - size) / 4, size + (size.max() - size) / 2
    vectors = np.tile(run.weights, (_GRID_SIZE**2, 1))
    vectors[:, -2:] = _create_grid(corner, size)
    losses = run.objective.compute_losses(vectors)
    levels = np.quantile(losses, np.linspace(0, 1, BAND_COUNT + 1)[1:-1] ** 2)
    bands = np.searchsorted(levels, losses).reshape(_GRID_SIZE, -1)
    return Thumbnail([(path - corner) / size for path in paths], band_grid=bands)


def _create_data_marks(runs: tuple[ComparedRun, ...], state: DescentState) -> Thumbnail:
    problem, model = runs[0].data_problem, runs[0].risk.model
    weights = runs[0].run.path[0 if state.epoch == 0 else -1]
    if problem.task is Task.REGRESSION:
        points = np.column_stack([problem.inputs[:, 0], problem.dataset.y]).astype(float)
        corner, size = _fit_box(points)
        xs = corner[0] + size[0] * np.array([[0.0], [1.0]])
        line = np.hstack([xs, model.forward(weights, problem.expansion.transform(xs))])
        return Thumbnail([(line - corner) / size], (points - corner) / size)
    corner, size = _fit_box(problem.inputs)
    outputs = model.forward(weights, problem.expansion.transform(_create_grid(corner, size)))
    classes = predict_classes(problem.task, outputs).reshape(_GRID_SIZE, -1)
    labels = problem.dataset.y.astype(np.int64)
    return Thumbnail([], (problem.inputs - corner) / size, labels, classes)
