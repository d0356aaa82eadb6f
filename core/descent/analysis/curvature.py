"""The Hessian's eigenvalues and eigenvectors at a point."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import Objective

_MAX_PARAMETERS = 200  # For the condition number of a plane's curvature.
_POWER_ITERATIONS, _DIFFERENCE_STEP = 8, 1e-5
_MAX_DIFFERENCED_PARAMETERS = 2_000
_ZERO_TOLERANCE = 1e-14  # Relative to the largest eigenvalue.


@dataclass(frozen=True, eq=False)
class PlaneCurvature:
    eigenvalues: FloatArray  # Of the Hessian within the plane, increasing.
    eigenvectors: FloatArray  # In the plane's coordinates, one in each row.
    condition_number: float  # Over all parameters; NaN if there are too many.


def compute_spectrum(objective: Objective, parameters: FloatArray) -> tuple[FloatArray, float]:
    """Return the Hessian's increasing eigenvalues and its condition number; NaN if unavailable."""
    hessian = _estimate_hessian(objective, parameters)
    if hessian is None or not np.isfinite(hessian).all():
        return np.full(len(parameters), np.nan), np.nan
    eigenvalues = np.linalg.eigvalsh(hessian).astype(float)
    largest = np.abs(eigenvalues).max()
    eigenvalues[np.abs(eigenvalues) < _ZERO_TOLERANCE * largest] = 0.0
    smallest = np.abs(eigenvalues).min()
    return eigenvalues, float(largest / smallest) if smallest else np.inf


@np.errstate(all="ignore")
def estimate_max_curvature(objective: Objective, parameters: FloatArray) -> float | None:
    """Return the Hessian's largest absolute eigenvalue, by power iteration on gradient differences.

    None if it is zero or not finite.
    """
    direction = np.random.default_rng(0).normal(size=len(parameters))
    distance = _DIFFERENCE_STEP * max(1.0, float(np.abs(parameters).max()))
    gradient = objective.compute_gradient(parameters)
    for _iteration in range(_POWER_ITERATIONS):
        offset = distance * direction / np.linalg.norm(direction)
        direction = (objective.compute_gradient(parameters + offset) - gradient) / distance
    curvature = float(np.linalg.norm(direction))
    return curvature if 0 < curvature < np.inf else None


def compute_plane_curvature(
    objective: Objective, basis: FloatArray, parameters: FloatArray
) -> PlaneCurvature | None:
    """Return the curvature at `parameters` along `basis`, of shape (parameter_count, 2).

    None where there is none, as between the kinks of a hinge loss.
    """
    hessian = _estimate_hessian(objective.restrict(parameters, basis), np.zeros(2))
    if hessian is None or not np.isfinite(hessian).all() or not hessian.any():
        return None
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    is_small = (
        len(parameters) <= _MAX_PARAMETERS and objective.compute_hessian(parameters) is not None
    )
    condition_number = compute_spectrum(objective, parameters)[1] if is_small else np.nan
    if objective.is_convex:  # A negative eigenvalue is then rounding error.
        eigenvalues = np.maximum(eigenvalues, 0.0)
    return PlaneCurvature(eigenvalues, eigenvectors.T, condition_number)


@np.errstate(all="ignore")
def _estimate_hessian(objective: Objective, parameters: FloatArray) -> FloatArray | None:
    """Return the objective's own Hessian or, as for a network, central differences of gradients."""
    hessian = objective.compute_hessian(parameters)
    if hessian is not None or len(parameters) > _MAX_DIFFERENCED_PARAMETERS:
        return hessian
    step = _DIFFERENCE_STEP / 10
    differences = np.array(
        [
            objective.compute_gradient(parameters + offset)
            - objective.compute_gradient(parameters - offset)
            for offset in step * np.eye(len(parameters))
        ]
    )
    return np.asarray((differences + differences.T) / (4 * step))
