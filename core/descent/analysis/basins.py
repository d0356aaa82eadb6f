"""Basins of attraction: the stationary point at which the run from each start ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.objectives.formula_function import Box, FormulaFunction
from descentlab.core.descent.training.ensemble import run_ensemble, solve_small_systems
from descentlab.core.progress import Progress

UNSETTLED, DIVERGED, UNDEFINED = -1, -2, -3  # The labels of starts that reach no stationary point.

_START_COUNTS = (32**2, 96**2, 224**2)
_MAX_LINE_STARTS = 32**2
_MAX_OPERATIONS = 1e9  # For any map but the coarsest.
_MAX_PREVIEW_OPERATIONS = 3e7  # A map of this cost keeps up with a slider.
_NEWTON_SEED_COUNT, _NEWTON_STEPS = 40**2, 40
_MAX_STATIONARY_POINTS = 300
# Distances are relative to the longest side of the box.
_MERGE_DISTANCE, _ARRIVAL_DISTANCE, _APPROACH_DISTANCE, _ESCAPE_DISTANCE = 1e-3, 0.01, 0.25, 5.0


@dataclass(frozen=True, eq=False)
class BasinMap:
    """The starts are the centers of equal cells. With two variables, a row of cells has one y."""

    box: Box
    points: FloatArray  # The stationary points; the minima first, from the lowest.
    is_minimum: BoolArray  # For each of `points`.
    labels: IntArray  # For each start: an index into `points`, or one of the negative labels.
    has_arrived: BoolArray  # If not, the run has only come nearer to that minimum than to another.
    is_final: bool

    def find_cell(self, start: FloatArray) -> tuple[int, ...]:
        """Return the index into `labels` of the cell nearest to `start`."""
        low, high = np.array(self.box)
        size = len(self.labels)
        indices = ((start - low) / (high - low) * size).clip(0, size - 1)
        return tuple(indices.astype(int).tolist()[::-1])


def iterate_basin_maps(
    function: FormulaFunction, config: TrainingConfig, box: Box, progress: Progress
) -> Iterator[BasinMap]:
    """Yield maps of `config`'s runs from the starts within `box`, from coarse to fine."""
    cost = config.epochs * (function.operation_count + 20) * (4 if config.uses_line_search else 1)
    max_count = _MAX_LINE_STARTS if function.dimension == 1 else _MAX_OPERATIONS / cost
    counts = [count for count in _START_COUNTS if count <= max(max_count, _START_COUNTS[0])]
    if len(counts) > 1 and counts[1] * cost <= _MAX_PREVIEW_OPERATIONS:
        del counts[0]
    points = _find_stationary_points(function, box)
    for count in counts:
        starts = _create_starts(box, count)
        chunks = np.array_split(starts.reshape(count, -1), -(-count // 5000))  # They fit a cache.
        ends = [
            run_ensemble(function, config, each, config.learning_rate, progress) for each in chunks
        ]
        yield _classify_ends(function, box, points, starts, np.vstack(ends), count == counts[-1])


def _create_starts(box: Box, count: int) -> FloatArray:
    """Return `count` cell centers, in shape (size, 1) or (size, size, 2)."""
    size = round(count ** (1 / len(box[0])))
    fractions = (np.arange(size) + 0.5) / size
    axes = (low + fractions * (high - low) for low, high in zip(*box, strict=True))
    return np.stack(np.meshgrid(*axes), axis=-1)


def _get_length(box: Box) -> float:
    return float(np.ptp(box, axis=0).max())


@lru_cache(maxsize=4)
def _find_stationary_points(function: FormulaFunction, box: Box) -> FloatArray:
    """They do not depend on the run, so their order and colors stay while a slider moves."""
    seeds = _create_starts(box, _NEWTON_SEED_COUNT).reshape(_NEWTON_SEED_COUNT, -1)
    points = _add_stationary_points(function, box, seeds[:0], seeds)
    is_inside = ((box[0] <= points) & (points <= box[1])).all(axis=1)
    points = points[is_inside]
    losses = function.compute_losses(points)
    ranks = np.round(losses / (np.ptp(losses) or 1.0), 6) if len(points) else losses
    coordinates = np.round(points / _get_length(box), 3)
    return np.asarray(
        points[np.lexsort((*coordinates.T[::-1], ranks, ~_is_minimum(function, box, points)))]
    )


@np.errstate(all="ignore")
def _add_stationary_points(
    function: FormulaFunction, box: Box, known: FloatArray, seeds: FloatArray
) -> FloatArray:
    """Return `known`, then the other points at which Newton's method settles from `seeds`."""
    distance, points = _MERGE_DISTANCE * _get_length(box), seeds
    for _step in range(_NEWTON_STEPS):
        hessians, gradients = function.compute_hessians(points), function.compute_gradients(points)
        steps = solve_small_systems(hessians, gradients)
        points = points - steps
    # A singular Hessian also gives a zero step, on a slope or where the function is constant.
    curvatures = np.abs(hessians).max(axis=(1, 2))
    is_settled = np.abs(steps).max(axis=1) < 1e-3 * distance
    is_settled &= np.abs(gradients).max(axis=1) < distance * curvatures
    points = points[is_settled & np.isfinite(function.compute_losses(points))]
    _cells, indices = np.unique(np.round(points / distance), axis=0, return_index=True)
    indices = indices[:: 1 + len(indices) // _MAX_STATIONARY_POINTS]  # Along a curve of minima.
    for point in points[indices]:
        if np.abs(known - point).max(axis=1).min(initial=np.inf) > distance:
            known = np.vstack([known, point])
    return known


def _is_minimum(function: FormulaFunction, box: Box, points: FloatArray) -> BoolArray:
    """Return whether no neighbor of each of the stationary `points` is lower."""
    radius = _MERGE_DISTANCE * _get_length(box)
    _eigenvalues, eigenvectors = np.linalg.eigh(np.nan_to_num(function.compute_hessians(points)))
    offsets = radius * np.concatenate([eigenvectors.mT, -eigenvectors.mT], axis=1)
    neighbors = (points[:, None] + offsets).reshape(-1, function.dimension)
    losses = function.compute_losses(points)[:, None]
    rises = function.compute_losses(neighbors).reshape(offsets.shape[:2]) - losses
    noise = 1e-12 * np.abs(losses) + 1e-9 * np.nan_to_num(rises, posinf=0).max(
        axis=1, keepdims=True
    )
    return np.asarray((rises >= -noise).all(axis=1))


@np.errstate(all="ignore")
def _classify_ends(
    function: FormulaFunction,
    box: Box,
    points: FloatArray,
    starts: FloatArray,
    ends: FloatArray,
    is_final: bool,
) -> BasinMap:
    length, shape = _get_length(box), starts.shape[:-1]
    is_finite = np.isfinite(function.compute_losses(ends)) & np.isfinite(ends).all(axis=1)
    # A run can also settle outside the box, or at a point that no seed has found.
    steps = solve_small_systems(function.compute_hessians(ends), function.compute_gradients(ends))
    is_new = is_finite & (np.abs(steps).max(axis=1) < _ARRIVAL_DISTANCE * length)
    is_new &= _find_nearest(ends, points)[1] > _ARRIVAL_DISTANCE * length
    if is_new.any():
        seeds = ends[is_new]
        points = _add_stationary_points(function, box, points, seeds[:: 1 + len(seeds) // 500])
    is_minimum = _is_minimum(function, box, points)
    nearest, distances = _find_nearest(ends, points)
    has_arrived = is_finite & (distances <= _ARRIVAL_DISTANCE * length)
    minima = np.flatnonzero(is_minimum)
    nearest_minimum, distances = _find_nearest(ends, points[minima])
    labels = np.append(minima, UNSETTLED)[nearest_minimum]
    labels[distances > _APPROACH_DISTANCE * length] = UNSETTLED
    has_escaped = np.abs(ends - np.mean(box, axis=0)).max(axis=1) > _ESCAPE_DISTANCE * length
    labels[has_escaped | ~is_finite] = DIVERGED
    labels[has_arrived] = nearest[has_arrived]
    labels[~np.isfinite(function.compute_losses(starts.reshape(ends.shape)))] = UNDEFINED
    return BasinMap(
        box, points, is_minimum, labels.reshape(shape), has_arrived.reshape(shape), is_final
    )


def _find_nearest(queries: FloatArray, points: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the index of the nearest of `points` and its distance; −1 and ∞ if there is none."""
    indices, squares = np.full(len(queries), -1), np.full(len(queries), np.inf)
    columns = np.ascontiguousarray(queries.T)
    for index, point in enumerate(points):
        candidates = np.square(columns - point[:, None]).sum(axis=0)
        np.copyto(indices, index, where=candidates < squares)
        np.fmin(squares, candidates, out=squares)
    return indices, np.sqrt(squares)
