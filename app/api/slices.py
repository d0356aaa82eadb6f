"""Two-dimensional slices of a run's objective, for the contour panel."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.slice_plane import find_nearby_optimum
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.curvature import PlaneCurvature, compute_plane_curvature
from descentlab.core.descent.analysis.height_scale import HeightScale
from descentlab.core.descent.analysis.planes import Bounds, sample_plane_losses, slice_objective
from descentlab.core.descent.analysis.surface import Surface, iterate_surfaces
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import resize_weights

_DIVERGED_VIEW_WIDTHS = 3
_SCALE_GRID_SIZE = 12
_NEAR_OPTIMUM_FRACTION = 0.05  # Of the range of losses on the color map.


@dataclass(frozen=True, eq=False)
class SliceRequest:
    """The plane through `point` along `basis`, within `bounds`."""

    run: Run
    basis: FloatArray  # Shape (parameter_count, 2).
    point: FloatArray
    step: int | None  # The step whose weights `point` is, if the slice follows the run.
    bounds: Bounds
    scale_points: FloatArray  # Slices through these set the color scale, constant in playback.
    optimum_loss: float
    hessian_point: FloatArray | None
    optimum_weights: FloatArray | None

    def has_same_view(self, other: SliceRequest) -> bool:
        """Return whether the objective, the basis and the bounds are equal."""
        has_same_basis = self.basis is other.basis or np.array_equal(self.basis, other.basis)
        has_same_objective = self.run is other.run or self.run.objective == other.run.objective
        return has_same_basis and has_same_objective and self.bounds == other.bounds

    @np.errstate(all="ignore")
    def matches(self, other: SliceRequest) -> bool:
        """Return whether both requests have the same result."""
        if self is other:  # NaN weights would not equal themselves.
            return True
        if not self.has_same_view(other):
            return False
        offset = self.point - other.point
        plane_distance = np.abs(offset - self.basis @ (offset @ self.basis)).max()
        return (
            bool(plane_distance <= 1e-13 * np.abs(self.point).max() or not offset.any())
            and self.optimum_loss == other.optimum_loss
            and (self.optimum_weights is None) == (other.optimum_weights is None)
            and np.array_equal(self.scale_points, other.scale_points)
            and np.array_equal(np.asarray(self.hessian_point), np.asarray(other.hessian_point))
        )


@dataclass(frozen=True, eq=False)
class Slice:
    request: SliceRequest
    surface: Surface
    scale: HeightScale  # Of the color map.
    curvature: PlaneCurvature | None
    contour_key: object  # Identical for slices with the same contour lines.
    projected_optimum_loss: float  # On this slice, at the optimum's projection. NaN without one.

    @property
    def loss_range(self) -> tuple[float, float]:
        """The losses at the two ends of the color map."""
        return self.scale.low, self.scale.high

    @cached_property
    def is_near_optimum(self) -> bool:
        """Whether the loss at the optimum's projection is close to the optimum's loss."""
        lowest, highest = self.loss_range
        loss = self.projected_optimum_loss
        # A wide view stretches the color map, so the fraction alone would accept any loss.
        max_loss = max(self.request.run.losses[0], 2 * self.surface.minimum.loss)
        return bool(loss <= min(lowest + _NEAR_OPTIMUM_FRACTION * (highest - lowest), max_loss))

    def denormalize_loss(self, position: float) -> float:
        return self.scale.to_loss(position)


def create_slice_request(
    snapshot: PlaybackSnapshot, basis: FloatArray, bounds: Bounds
) -> SliceRequest:
    view, run, optimum = snapshot.state.view, snapshot.run, snapshot.optimum
    optimum_point = optimum.point if optimum else None
    nearby_optimum = find_nearby_optimum(snapshot, basis)
    step = None
    if view.slice_mode == "fixed":
        point = np.array(resize_weights(view.fixed_weights, run.objective.parameter_count))
    elif view.slice_mode == "optimum" and optimum_point is not None:
        point = optimum_point
    elif _has_diverged(snapshot, bounds):
        point = run.path[0] if nearby_optimum is None else nearby_optimum
    else:
        point, step = snapshot.current.weights, snapshot.current.step
    scale_points = point[None]
    if step is not None:
        # The slice through a distant optimum is so steep that it would flatten all other colors.
        end = nearby_optimum
        if not run.objective.is_convex and run.losses[-1] < run.losses[0]:
            end = run.weights
        scale_points = np.array([run.path[0], *([] if end is None else [end])])
    hessian_point = None
    if view.shows_hessian:
        hessian_point = (
            run.path[0] if run.objective.has_constant_hessian else snapshot.current.weights
        )
    loss = optimum.loss if optimum else 0.0
    return SliceRequest(
        run, basis, point, step, bounds, scale_points, loss, hessian_point, optimum_point
    )


def _has_diverged(snapshot: PlaybackSnapshot, bounds: Bounds) -> bool:
    """Return whether the weights are so distant that a slice through them would be one color."""
    if snapshot.current.loss <= snapshot.run.losses[0]:
        return False
    with np.errstate(all="ignore"):
        distance = np.abs(snapshot.current.weights - snapshot.run.path[0]).max()
    return not distance <= _DIVERGED_VIEW_WIDTHS * (bounds[1] - bounds[0])


def compute_slice(request: SliceRequest, previous: Slice | None, progress: Progress) -> Slice:
    """Compute `request`, reusing parts of `previous`. `progress` receives coarse slices."""
    objective, basis, bounds = request.run.objective, request.basis, request.bounds
    if previous and not previous.request.has_same_view(request):
        previous = None
    scale = _compute_scale(request, previous, progress)
    curvature = None
    if request.hessian_point is not None:
        curvature = compute_plane_curvature(objective, basis, request.hessian_point)
    has_same_optimum = previous and previous.request.optimum_weights is request.optimum_weights
    shifted = previous and previous.surface.offset_to(objective, basis, request.point)
    if previous and shifted and has_same_optimum:
        loss = previous.projected_optimum_loss + (shifted.offset - previous.surface.offset)
        color_scale = scale or shifted.scale
        return Slice(request, shifted, color_scale, curvature, previous.contour_key, loss)
    plane, projected_loss = slice_objective(objective, basis, request.point), np.nan
    if request.optimum_weights is not None:
        projected_loss = plane.compute_loss(request.optimum_weights @ basis)

    def create_slice(surface: Surface, contour_key: object) -> Slice:
        color_scale = scale or surface.scale
        return Slice(request, surface, color_scale, curvature, contour_key, projected_loss)

    if previous and previous.surface.is_final and len(basis) == 2:  # The plane is the whole space.
        return create_slice(previous.surface, previous.contour_key)
    for surface in iterate_surfaces(plane, bounds, progress):
        result = create_slice(surface, object())
        if not surface.is_final:
            progress.report(0.0, result)
    return result


def _compute_scale(
    request: SliceRequest, previous: Slice | None, progress: Progress
) -> HeightScale | None:
    """Return a color scale that is constant in playback, or None if the surface's own is."""
    objective, points = request.run.objective, request.scale_points
    is_known = previous is not None and np.array_equal(previous.request.scale_points, points)
    sample = partial(
        sample_plane_losses, objective.approximate(), request.basis, points, request.bounds
    )
    if objective.is_convex:  # Its maximum is at a corner.
        high = previous.scale.high if previous and is_known else float(sample(2, progress).max())
        return HeightScale(request.optimum_loss, high)
    if objective.parameter_count == 2:
        return None
    if previous and is_known:
        return previous.scale
    losses = sample(_SCALE_GRID_SIZE, progress)
    return HeightScale.fit(np.append(losses, objective.compute_losses(points, progress)))
