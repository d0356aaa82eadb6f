"""A two-parameter objective as a grid of losses and as contours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import cast

import contourpy
import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.analysis.contouring import create_contour_generator
from descentlab.core.descent.analysis.height_scale import HeightScale
from descentlab.core.descent.analysis.planes import Bounds
from descentlab.core.descent.objectives.base import LossGrid, Objective, Optimum
from descentlab.core.progress import Progress

LEVEL_COUNT = 14
_CORNERS = (0, 0), (-1, 0), (0, -1), (-1, -1)  # Indices into `xs` and `ys`.

type Region = tuple[FloatArray, ...]  # Closed rings of points, filled by the even-odd rule.


@dataclass(frozen=True, eq=False)
class Surface:
    xs: FloatArray
    ys: FloatArray
    base_losses: FloatArray  # `losses` without `offset`; shared by the results of `offset_to`.
    minimum: Optimum  # See `LossGrid`.
    is_final: bool
    is_convex: bool
    scale: HeightScale  # It spaces the levels.
    levels: FloatArray  # Increasing; empty if the grid is constant or has overflowed.
    sublevel_sets: tuple[Region, ...]  # Where the loss is at most each level.
    is_finite: bool
    offset: float = 0.0

    @cached_property
    def losses(self) -> FloatArray:
        """Shape (len(ys), len(xs)). Infinite where the loss is undefined."""
        return self.base_losses + self.offset if self.offset else self.base_losses

    @property
    def outline(self) -> FloatArray:
        """The closed ring around the grid."""
        return np.column_stack([self.xs[[0, -1, -1, 0, 0]], self.ys[[0, 0, -1, -1, 0]]])

    @cached_property
    def domain(self) -> Region:
        """Where the loss is finite."""
        if self.is_finite:
            return (self.outline,)
        return _compute_sublevel_set(_create_generator(self.xs, self.ys, self.losses), np.inf)

    @cached_property
    def contour_lines(self) -> list[list[FloatArray]]:
        """Each level's polylines: its set's outline without the edges of the grid or the domain."""
        if not self.is_convex:
            generator = _create_generator(self.xs, self.ys, self.losses)
            return [cast(list[FloatArray], generator.lines(level)) for level in self.levels]
        low, high = (np.array([self.xs[end], self.ys[end]]) for end in (0, -1))
        lines = []
        for (ring,) in self.sublevel_sets:
            is_on_edge = np.hstack([ring - low, high - ring]) <= 1e-9 * np.tile(high - low, 2)
            is_along_edge = (is_on_edge[1:] & is_on_edge[:-1]).any(axis=1)
            parts = np.split(ring, np.flatnonzero(is_along_edge) + 1)
            lines.append([part for part in parts if len(part) > 1])
        return lines

    @np.errstate(all="ignore")
    def interpolate(self, points: FloatArray) -> FloatArray:
        """Return the bilinear loss at `points` of shape (count, 2); NaN outside the grid."""
        last = np.array([len(self.xs), len(self.ys)]) - 1
        low, high = (np.array([self.xs[end], self.ys[end]]) for end in (0, -1))
        positions = (points - low) / (high - low) * last
        is_inside = ((positions >= -1e-6) & (positions <= last + 1e-6)).all(axis=1)
        positions = np.where(is_inside[:, None], positions, 0)
        cells = np.minimum(positions.astype(np.int64), last - 1)
        (column, row), (u, v), grid = cells.T, (positions - cells).T, self.losses
        lower = (1 - u) * grid[row, column] + u * grid[row, column + 1]
        upper = (1 - u) * grid[row + 1, column] + u * grid[row + 1, column + 1]
        return np.where(is_inside, (1 - v) * lower + v * upper, np.nan)

    @np.errstate(all="ignore")
    def offset_to(
        self, objective: Objective, basis: FloatArray, point: FloatArray
    ) -> Surface | None:
        """Return the surface of the parallel plane through `point`, if it is this plus a constant.

        That holds when only the bias differs, on centered features. Parallel slices of a quadratic
        differ by an affine function, which is constant if it is equal at the corners.
        """
        if not objective.is_quadratic or not len(self.levels):
            return None
        corners = np.array([(self.xs.item(i), self.ys.item(j)) for i, j in _CORNERS])
        losses = objective.compute_losses(point + (corners - point @ basis) @ basis.T)
        offsets = [
            loss - self.base_losses.item(j, i) - self.offset
            for loss, (i, j) in zip(losses.tolist(), _CORNERS, strict=True)
        ]
        offset, level_range = sum(offsets) / 4, self.levels.item(-1) - self.levels.item(0)
        tolerance = 1e-11 * min(level_range, self.minimum.loss)
        if not (math.isfinite(offset) and max(offsets) - min(offsets) <= tolerance):
            return None
        minimum = replace(self.minimum, loss=self.minimum.loss + offset)
        if minimum.loss < 1e-3 * self.minimum.loss:  # Cancellation has cost too many digits.
            return None
        return replace(
            self,
            offset=self.offset + offset,
            minimum=minimum,
            scale=self.scale.shift(offset),
            levels=self.levels + offset,
        )


def iterate_surfaces(plane: Objective, bounds: Bounds, progress: Progress) -> Iterator[Surface]:
    """Yield surfaces of the two-parameter `plane` within `bounds`; the last is final."""
    axes = _create_axes(bounds, (plane.grid_size, plane.grid_size))
    for grid in plane.iterate_loss_grids(*axes, progress):
        yield _create_surface(*_create_axes(bounds, grid.losses.shape), grid, plane.is_convex)


def _create_axes(bounds: Bounds, shape: tuple[int, ...]) -> tuple[FloatArray, FloatArray]:
    return np.linspace(*bounds[:2], shape[1]), np.linspace(*bounds[2:], shape[0])


def _create_generator(
    xs: FloatArray, ys: FloatArray, values: FloatArray
) -> contourpy.ContourGenerator:
    """Return a generator that omits the cells with an infinite corner."""
    is_finite = np.isfinite(values)
    mask = None if is_finite.all() else ~is_finite
    return create_contour_generator(np.meshgrid(xs, ys), values, mask)


@np.errstate(all="ignore")
def _create_surface(xs: FloatArray, ys: FloatArray, grid: LossGrid, is_convex: bool) -> Surface:
    losses = grid.losses
    if is_convex:
        scale = HeightScale(float(losses.min()), float(losses.max()))
    else:
        scale = HeightScale.fit(losses)
    indices = range(1, 1 if scale.is_degenerate else LEVEL_COUNT + 1)
    levels = np.array([scale.to_loss(index / (LEVEL_COUNT + 1)) for index in indices])
    generator = _create_generator(xs, ys, losses)
    regions = tuple(_compute_sublevel_set(generator, level) for level in levels)
    if is_convex:
        regions = tuple((_compute_convex_hull(region),) for region in regions)
    is_finite = bool(np.isfinite(losses).all())
    return Surface(xs, ys, *grid, is_convex, scale, levels, regions, is_finite)


def _compute_sublevel_set(generator: contourpy.ContourGenerator, level: float) -> Region:
    polygons = cast(tuple[list[FloatArray], list[IntArray]], generator.filled(-np.inf, level))
    return tuple(
        points[begin:end]
        for points, offsets in zip(*polygons, strict=True)
        for begin, end in pairwise(offsets.tolist())
    )


def _compute_convex_hull(polygons: Region) -> FloatArray:
    """Return the hull of one sublevel set's `polygons`, which a grid may split in a valley."""
    if len(polygons) == 1:
        return polygons[0]
    points = sorted(map(tuple, np.vstack(polygons).tolist()))
    hull: list[tuple[float, ...]] = []
    for ordered_points in (points, points[::-1]):  # Monotone chain: SciPy is too slow to import.
        chain: list[tuple[float, ...]] = []
        for x, y in ordered_points:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        hull += chain
    return np.array(hull)
