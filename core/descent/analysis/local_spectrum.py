"""The Hessian's spectrum at a point: dense if it is available, otherwise by Lanczos iteration."""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.progress import Progress

_MAX_DENSE_PARAMETERS = 300
_LANCZOS_STEPS = 40
_DIFFERENCE_STEP = 1e-6  # Relative to the largest parameter, if that exceeds 1.
_BREAKDOWN_TOLERANCE = 1e-7  # Relative to the largest product; the differences' error is near it.


class Spectrum(NamedTuple):
    """Eigenpairs of the Hessian, or of its projection on a Krylov subspace."""

    eigenvalues: FloatArray  # Increasing.
    eigenvectors: FloatArray  # Shape (len(eigenvalues), parameter_count).
    densities: FloatArray  # The fraction of all directions that each pair represents.


def compute_dense_spectrum(objective: Objective, point: FloatArray) -> Spectrum | None:
    """Return every eigenpair at `point`, or None if the Hessian is unavailable or too large."""
    size = len(point)
    hessian = objective.compute_hessian(point) if size <= _MAX_DENSE_PARAMETERS else None
    if hessian is None or not np.isfinite(hessian).all():
        return None
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    return Spectrum(eigenvalues, eigenvectors.T, np.full(size, 1 / size))


@np.errstate(all="ignore")
def estimate_spectrum(
    objective: Objective, point: FloatArray, start: FloatArray, progress: Progress
) -> Spectrum:
    """Return the Ritz pairs at `point` of the Krylov subspace of the nonzero vector `start`.

    Hessian-vector products are differences of gradients, so the memory is linear in the number of
    parameters. The densities are representative only if `start` is random.
    """
    step = _DIFFERENCE_STEP * max(1.0, float(np.abs(point).max()))
    basis = np.zeros((min(len(point), _LANCZOS_STEPS), len(point)))
    products, residual = np.zeros_like(basis), start / np.abs(start).max()
    largest_norm = 0.0
    for count in range(1, len(basis) + 1):
        progress.check_cancelled()
        vector = basis[count - 1] = residual / np.linalg.norm(residual)
        ahead, behind = (objective.compute_gradient(point + s * vector) for s in (step, -step))
        product = (ahead - behind) / (2 * step)
        residual = products[count - 1] = np.where(np.isfinite(product), product, 0.0)
        largest_norm = max(largest_norm, float(np.linalg.norm(residual)))
        for _pass in range(2):  # Full reorthogonalization needs two passes in floating point.
            residual = residual - basis[:count] @ residual @ basis[:count]
        if not np.linalg.norm(residual) > _BREAKDOWN_TOLERANCE * largest_norm:
            break
    projection = basis[:count] @ products[:count].T
    eigenvalues, eigenvectors = np.linalg.eigh((projection + projection.T) / 2)
    return Spectrum(eigenvalues, eigenvectors.T @ basis[:count], eigenvectors[0] ** 2)
