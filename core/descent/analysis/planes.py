"""Planes through parameter space. A basis has shape (parameter_count, 2) and is orthonormal."""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import Objective, create_grid_points
from descentlab.core.progress import Progress

type Bounds = tuple[float, float, float, float]  # Left, right, bottom, top.

_MIN_POINTS, _MAX_ELEMENTS = 16, 100_000  # Of the path that gives its principal components.
_MAX_WIDE_POINTS = 48


def create_axis_basis(parameter_count: int, x_index: int, y_index: int) -> FloatArray:
    """Return the basis along the parameters `x_index` and `y_index`."""
    basis = np.zeros((parameter_count, 2))
    basis[x_index, 0] = basis[y_index, 1] = 1.0
    return basis


@np.errstate(over="ignore", invalid="ignore")
def compute_principal_basis(path: FloatArray) -> tuple[FloatArray, float]:
    """Return the first two principal components of `path`, and the fraction of its spread left.

    `path` has shape (step_count, parameter_count).
    """
    rows = np.flatnonzero(np.vecdot(path, path) < 1e240)
    point_count = max(_MIN_POINTS, _MAX_ELEMENTS // path.shape[1])
    if path.shape[1] > _MAX_WIDE_POINTS:  # The decomposition's cost is cubic in the smaller side.
        point_count = min(point_count, _MAX_WIDE_POINTS)
    points = path[rows[:: max(1, len(rows) // point_count)]]
    centered = np.zeros((len(points) + 2, path.shape[1]))  # At least two rows.
    np.subtract(points, points.mean(axis=0), out=centered[:-2])
    if path.shape[1] > _MAX_WIDE_POINTS:  # The rows' Gram matrix is many times faster than the SVD.
        eigenvalues, eigenvectors = np.linalg.eigh(centered @ centered.T)
        singular_values = np.sqrt(eigenvalues[::-1].clip(0))
        basis = np.linalg.qr(centered.T @ eigenvectors[:, :-3:-1])[0]
    else:
        _, singular_values, components = np.linalg.svd(centered, full_matrices=False)
        basis = components[:2].T
    # A fixed sign keeps the plot from flipping while a slider moves.
    basis = basis * np.where((points[-1] - points[0]) @ basis < 0, -1.0, 1.0)
    total, residual = (float(np.linalg.norm(singular_values[first:])) for first in (0, 2))
    return basis, residual / total if total else 0.0


@np.errstate(all="ignore")
def slice_objective(objective: Objective, basis: FloatArray, point: FloatArray) -> Objective:
    """Return `objective` on the plane through `point`, in the coordinates parameters·`basis`."""
    return objective.restrict(point - basis @ (point @ basis), basis)


@np.errstate(all="ignore")
def sample_plane_losses(
    objective: Objective,
    basis: FloatArray,
    points: FloatArray,
    bounds: Bounds,
    grid_size: int,
    progress: Progress,
) -> FloatArray:
    """Return the losses on a coarse grid within `bounds`, on the plane through each of `points`."""
    xs, ys = np.linspace(*bounds[:2], grid_size), np.linspace(*bounds[2:], grid_size)
    offsets = create_grid_points(xs, ys) @ basis.T
    origins = points - points @ basis @ basis.T
    return objective.compute_losses((origins[:, None] + offsets).reshape(-1, len(basis)), progress)
