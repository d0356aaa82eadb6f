"""A network's risk on a plane of its weights, as coarse grids first and on several threads."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import (
    LossGrid,
    RestrictedObjective,
    create_grid_points,
    find_grid_minimum,
)
from descentlab.core.progress import Progress

_CHUNK_OPERATIONS = 4_000_000  # One thread's task: a few milliseconds.
_CHUNK_ELEMENTS = 1_000_000  # Of its weight vectors.
_PREVIEW_STRIDE = 3  # It divides every `grid_size` − 1, so the final grid reuses the preview.

_executor = ThreadPoolExecutor(min(4, os.process_cpu_count() or 1), "loss-grid")


class NetworkPlane(RestrictedObjective):
    def compute_losses(
        self, parameter_vectors: FloatArray, progress: Progress | None = None
    ) -> FloatArray:
        size = min(_CHUNK_OPERATIONS // self.sample_count, _CHUNK_ELEMENTS) // len(self.origin)
        chunks = np.array_split(parameter_vectors, -(-len(parameter_vectors) // max(size, 1)) or 1)

        @np.errstate(all="ignore")
        def compute_chunk(points: FloatArray) -> FloatArray:
            return RestrictedObjective.compute_losses(self, points, progress)

        run_tasks = _executor.map if len(chunks) > 1 else map
        return np.concatenate(list(run_tasks(compute_chunk, chunks)))

    def iterate_loss_grids(
        self, xs: FloatArray, ys: FloatArray, progress: Progress
    ) -> Iterator[LossGrid]:
        points = create_grid_points(xs, ys).reshape(len(ys), len(xs), 2)
        losses, is_coarse = np.empty(points.shape[:2]), np.zeros(points.shape[:2], dtype=bool)
        coarse = np.s_[::_PREVIEW_STRIDE, ::_PREVIEW_STRIDE]
        is_coarse[coarse] = True

        def create_preview() -> LossGrid:
            grid = losses[coarse].copy()
            return LossGrid(grid, find_grid_minimum(grid, xs[coarse[0]], ys[coarse[1]]), False)

        if (approximation := self.parent.approximate()) is not self.parent:
            plane = replace(self, parent=approximation)
            losses[is_coarse] = plane.compute_losses(points[is_coarse], progress)
            yield create_preview()
        losses[is_coarse] = self.compute_losses(points[is_coarse], progress)
        yield create_preview()
        losses[~is_coarse] = self.compute_losses(points[~is_coarse], progress)
        yield LossGrid(losses, find_grid_minimum(losses, xs, ys))
