"""What kind of point a run has reached: a local minimum, a saddle, a plateau or a slope.

The Hessian supplies the distance to a stationary point and the directions to examine. The loss
along those directions decides, which also classifies a point whose Hessian is singular.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.local_spectrum import (
    Spectrum,
    compute_dense_spectrum,
    estimate_spectrum,
)
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.progress import Progress

type PointKind = Literal["local_minimum", "local_maximum", "saddle", "plateau", "slope"]

# Lengths are relative to the largest parameter, if that exceeds 1.
_DISTANCE_TOLERANCE, _MIN_DISTANCE_TOLERANCE = 1e-3, 1e-6
_NEAR_RADIUS, _FAR_RADIUS = 0.1, 4.0
_NEAR_PROBE_COUNT, _FAR_PROBE_COUNT = 10, 32
_ROUNDING_ERROR = 1e-12
_MIN_CURVATURE_RATIO = 1e-10  # To the largest. It bounds Newton's step in a flat direction.
_FLAT_CURVATURE_RATIO, _SINGULAR_CURVATURE_RATIO = 1e-3, 1e-7
_RANDOM_DIRECTION_COUNT = 8
_MIN_FLAT_FRACTION = 2 / 3
_SMALL_GRADIENT = 0.01  # Absolute, or relative to the gradient at the start if that exceeds 1.
_SMALL_DECREASE = 0.02
_STALLED_DECREASE = 1e-3  # Relative to the loss.


@dataclass(frozen=True)
class LocalGeometry:
    kind: PointKind
    gradient_norm: float


@np.errstate(all="ignore")
def classify_point(
    objective: Objective, point: FloatArray, start: FloatArray, progress: Progress
) -> LocalGeometry:
    """Classify `point`, which a run from `start` has reached. Its loss must be finite."""
    probe = _Probe(objective, point, progress)
    if not np.isfinite(probe.gradient_norm):
        return LocalGeometry("slope", probe.gradient_norm)
    tolerance = compute_distance_tolerance(point, start)
    kind: PointKind = "slope"
    if probe.newton_distance <= tolerance:
        kind = probe.classify_stationary_point()
    elif probe.is_on_plateau(start):
        kind = "plateau"
    return LocalGeometry(kind, probe.gradient_norm)


def compute_distance_tolerance(point: FloatArray, start: FloatArray) -> float:
    """Return the distance from `point` that is negligible for a run from `start`."""
    scale, distance = _get_length_scale(point), float(np.abs(point - start).max())
    return max(_DISTANCE_TOLERANCE * min(distance, 1.0), _MIN_DISTANCE_TOLERANCE * scale)


def compute_norm(vector: FloatArray) -> float:
    """Return the Euclidean norm, without overflow or underflow in the squares."""
    return float(np.hypot.reduce(vector, initial=0.0))


def _get_length_scale(point: FloatArray) -> float:
    return max(1.0, float(np.abs(point).max()))


class _Probe:
    """The quadratic model of `objective` at `point`, and the loss along rays from there."""

    def __init__(self, objective: Objective, point: FloatArray, progress: Progress) -> None:
        self._objective, self._point, self._progress = objective, point, progress
        self._loss, self._gradient = (
            objective.compute_loss(point),
            objective.compute_gradient(point),
        )
        self._scale = _get_length_scale(point)
        self._dense_spectrum = compute_dense_spectrum(objective, point)
        self.gradient_norm = compute_norm(self._gradient)
        self._newton_step, self._max_curvature = np.zeros(len(point)), 0.0
        if 0 < self.gradient_norm < np.inf:
            eigenvalues, eigenvectors, _densities = self._get_spectrum(self._gradient)
            self._max_curvature = float(np.abs(eigenvalues).max())
            # Absolute eigenvalues make the step point downhill at a saddle too.
            floor = max(_MIN_CURVATURE_RATIO * self._max_curvature, 1e-100 * self.gradient_norm)
            curvatures = np.maximum(np.abs(eigenvalues), max(floor, 5e-324))
            self._newton_step = -(eigenvectors @ self._gradient / curvatures) @ eigenvectors
        self.newton_distance = compute_norm(self._newton_step)

    def classify_stationary_point(self) -> PointKind:
        """Decide by the sign of the first significant change of the loss along each ray."""
        spectrum = self._get_spectrum()
        first_radius = max(4 * self.newton_distance, _MIN_DISTANCE_TOLERANCE * self._scale)
        radii = np.geomspace(first_radius, _NEAR_RADIUS * self._scale, _NEAR_PROBE_COUNT)
        changes = self._compute_changes(_list_directions(spectrum), radii)
        # The point is only near the stationary one, so the loss can still fall by about this much.
        residual = self.gradient_norm * self.newton_distance
        # A direction's own error adds a little of the largest curvature.
        leakage = _MIN_CURVATURE_RATIO * np.abs(spectrum.eigenvalues).max() * radii**2
        noise = 4 * residual + leakage + _ROUNDING_ERROR * abs(self._loss)
        is_significant = np.abs(changes) > noise
        first_changes = changes[np.arange(len(changes)), is_significant.argmax(axis=1)]
        signs = np.sign(first_changes) * is_significant.any(axis=1)
        if (signs < 0).any():
            return "saddle" if (signs >= 0).any() else "local_maximum"
        # Beyond a plane, a few rays cannot show that a large null space has no way down.
        is_undecided = len(self._point) > 2 and _is_mostly_flat(spectrum, _SINGULAR_CURVATURE_RATIO)
        return "plateau" if is_undecided or not signs.any() else "local_minimum"

    def is_on_plateau(self, start: FloatArray) -> bool:
        """Return whether the gradient is small although no stationary point is near."""
        initial_norm = compute_norm(self._objective.compute_gradient(start))
        if not self.gradient_norm <= _SMALL_GRADIENT * max(1.0, initial_norm):
            return False
        directions = np.array(
            [-self._gradient / self.gradient_norm, self._newton_step / self.newton_distance]
        )
        radii = self._scale * np.geomspace(1e-4, _FAR_RADIUS, _FAR_PROBE_COUNT)
        radii = np.union1d(radii, np.linspace(0, 2 * self._scale, _FAR_PROBE_COUNT)[1:])
        changes = self._compute_changes(directions, radii)
        noise = _ROUNDING_ERROR * abs(self._loss)
        # Up to its first rise, a ray stays in the valley that the run is in.
        is_downhill = np.logical_and.accumulate(np.diff(changes, prepend=0) <= noise, axis=1)
        decreases = np.where(is_downhill, -changes, 0.0)
        predicted = self.gradient_norm * radii + self._max_curvature * radii**2 / 2
        if (_SMALL_DECREASE * decreases > predicted + noise).any():
            return True  # A much steeper slope lies ahead.
        achieved = self._objective.compute_loss(start) - self._loss
        if is_downhill[:, -1].any() and decreases.max() <= _SMALL_DECREASE * achieved:
            return True  # The loss approaches an asymptote.
        is_stalled = decreases.max() <= _STALLED_DECREASE * abs(self._loss)
        return bool(is_stalled and _is_mostly_flat(self._get_spectrum(), _FLAT_CURVATURE_RATIO))

    def _get_spectrum(self, start: FloatArray | None = None) -> Spectrum:
        """`start` spans the Krylov subspace if there is no dense Hessian; by default, randomly."""
        if self._dense_spectrum is not None:
            return self._dense_spectrum
        if start is None:
            # Similar magnitudes weight all directions alike. Equal ones may be an eigenvector.
            signs = np.sign(np.random.default_rng(0).normal(size=len(self._point)))
            start = signs * np.linspace(1.0, 1.3, len(signs))
        return estimate_spectrum(self._objective, self._point, start, self._progress)

    def _compute_changes(self, directions: FloatArray, radii: FloatArray) -> FloatArray:
        """Return the change of the loss, in shape (len(directions), len(radii))."""
        rays = (self._point + radii[:, None] * direction for direction in directions)
        losses = [self._objective.compute_losses(ray, self._progress) for ray in rays]
        return np.array(losses) - self._loss


def _list_directions(spectrum: Spectrum) -> FloatArray:
    """Return unit vectors around the plane of the two least curved directions, and the steepest."""
    vectors = spectrum.eigenvectors
    if len(vectors) == 1:
        return np.vstack([vectors, -vectors])
    angles = np.linspace(0, 2 * np.pi, 24 if len(vectors) == 2 else 8, endpoint=False)
    in_plane = np.column_stack([np.cos(angles), np.sin(angles)]).round(15) @ vectors[:2]
    directions = [in_plane, vectors[-1], -vectors[-1]]
    if _is_mostly_flat(spectrum, _SINGULAR_CURVATURE_RATIO):
        # Terms of higher order decide, and their sign varies within the null space.
        curvatures = np.abs(spectrum.eigenvalues)
        curved = vectors[curvatures > _SINGULAR_CURVATURE_RATIO * curvatures.max()]
        samples = np.random.default_rng(0).normal(size=(_RANDOM_DIRECTION_COUNT, vectors.shape[1]))
        samples -= samples @ curved.T @ curved
        directions.append(samples / np.linalg.norm(samples, axis=1, keepdims=True))
    return np.vstack(directions)


def _is_mostly_flat(spectrum: Spectrum, curvature_ratio: float) -> bool:
    curvatures = np.abs(spectrum.eigenvalues)
    is_flat = curvatures <= curvature_ratio * curvatures.max()
    return bool(spectrum.densities[is_flat].sum() > _MIN_FLAT_FRACTION)
