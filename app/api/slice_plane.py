"""The plane of weight space that the contour panel shows, and its automatic bounds."""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.messages.i18n import _
from descentlab.app.messages.weight_names import format_weight_name
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.planes import (
    Bounds,
    compute_principal_basis,
    create_axis_basis,
)
from descentlab.core.descent.preprocessing.problem import FunctionProblem
from descentlab.core.hyperparameters import SettingValues

_MARGIN_FRACTION = 0.3
_FUNCTION_MARGIN_FRACTION = 0.12  # Its box is already larger than the paths.
_MAX_PATH_DISTANCE_RATIO = 2.0  # Of framed path points, to the extent of the endpoints.
_MAX_VIEW_TO_BOX_RATIO = 5.0
_PENALTY_FRAMING = 0.8  # The margin shows the rest of the outline.
_MAX_OPTIMUM_DISTANCE_RATIO = 5.0  # To the extent of the paths.
_TYPICAL_WEIGHT_LIMIT = 10.0  # On standardized features.
# The last basis and result of `find_nearby_optimum`, which each frame asks for.
_nearby_optima = WeakKeyDictionary[RunComparison, tuple[FloatArray, FloatArray | None]]()


@dataclass(frozen=True, eq=False)
class SlicePlane:
    basis: FloatArray  # Shape (parameter_count, 2).
    weight_indices: tuple[int, int] | None  # None for the path's principal plane.
    residual_ratio: float = 0.0  # The fraction of the path's spread outside a principal plane.
    weight_names: tuple[str, str] | None = None

    @classmethod
    def from_snapshot(cls, snapshot: PlaybackSnapshot) -> SlicePlane:
        view, count = snapshot.state.view, snapshot.parameter_count
        if view.uses_principal_plane and count > 2:
            basis, residual_ratio = compute_principal_basis(snapshot.run.path)
            return cls(basis, None, residual_ratio)
        x_index, y_index = view.axis_weights
        if x_index == y_index or max(x_index, y_index) >= count or count == 2:
            x_index, y_index = (1, 2) if count > 2 else (0, 1)
        get_name = partial(format_weight_name, snapshot.problem, snapshot.run.objective)
        basis = create_axis_basis(count, x_index, y_index)
        return cls(basis, (x_index, y_index), weight_names=(get_name(x_index), get_name(y_index)))

    @property
    def axis_names(self) -> tuple[str, str]:
        return self.weight_names or (_("main direction"), _("second direction"))

    def project(self, weights: FloatArray) -> FloatArray:
        if self.weight_indices is not None:
            return weights[..., self.weight_indices]
        with np.errstate(all="ignore"):
            return weights @ self.basis

    def unproject(self, weights: FloatArray, point: FloatArray) -> FloatArray:
        """Return `weights` with their two in-plane coordinates replaced by `point`."""
        hidden = weights - self.basis @ self.project(weights)
        return np.asarray(hidden + self.basis @ point)


def place_axis_weight(plane: SlicePlane, axis: int, index: int) -> SettingValues:
    """Return the view with weight `index` on `axis`, 0 or 1. If it is on the other, they swap."""
    pair = list(plane.weight_indices or (1, 2))
    if pair[1 - axis] == index:
        pair.reverse()
    pair[axis] = index
    return {"weights": tuple(pair), "principal_plane": False, "bounds": None}


def _get_endpoints(snapshot: PlaybackSnapshot) -> FloatArray:
    """Return each run's initial weights, and its final weights unless it diverged."""
    endpoints = []
    for compared, _step in snapshot.runs_on_surface:
        run, analysis = compared.run, compared.analysis
        endpoints.append(run.path[0])
        if analysis.diagnosis.status != "diverged" if analysis else run.losses[-1] <= run.losses[0]:
            endpoints.append(run.weights)
    return np.array([weights for weights in endpoints if np.abs(weights).max() < 1e140])


def list_framed_points(snapshot: PlaybackSnapshot) -> FloatArray:
    """For a function: return the corners of its default box, the starts and the nearby ends.

    The box stays in view, so that the picture does not move with the run.
    """
    starts = [compared.run.path[0] for compared, _step in snapshot.runs_on_surface]
    points, ends = (
        np.vstack([snapshot.comparison.current.function.default_box, *starts]),
        _get_endpoints(snapshot),
    )
    is_stationary = [
        each.analysis is not None and each.analysis.diagnosis.status in ("local_minimum", "saddle")
        for each, _step in snapshot.runs_on_surface
    ]
    weights = np.array([compared.run.weights for compared, _step in snapshot.runs_on_surface])
    distances = np.abs(ends - points.mean(axis=0)).max(axis=1)
    is_near = distances <= _MAX_PATH_DISTANCE_RATIO * np.ptp(points, axis=0).max()
    return np.vstack([points, ends[is_near], weights[is_stationary]])


def find_nearby_optimum(snapshot: PlaybackSnapshot, basis: FloatArray) -> FloatArray | None:
    """Return the optimum's weights, unless framing them would shrink the paths to a point."""
    known = _nearby_optima.get(snapshot.comparison)
    if known is None or known[0] is not basis:
        known = _nearby_optima[snapshot.comparison] = basis, _select_optimum(snapshot, basis)
    return known[1]


def _select_optimum(snapshot: PlaybackSnapshot, basis: FloatArray) -> FloatArray | None:
    if snapshot.optimum is None or snapshot.optimum.point is None:
        return None
    endpoints = _get_endpoints(snapshot)
    offset = snapshot.optimum.point - snapshot.run.path[0]
    distance = np.abs(offset @ basis).max()
    hidden_distance = np.abs(offset - basis @ (offset @ basis)).max()
    is_near = (
        distance <= _MAX_OPTIMUM_DISTANCE_RATIO * np.ptp(endpoints @ basis, axis=0).max()
        and hidden_distance <= _MAX_OPTIMUM_DISTANCE_RATIO * np.ptp(endpoints, axis=0).max()
    )
    # A typical optimum is framed even if the path is short: that shows that the rate is too low.
    is_typical = hidden_distance / 2 <= distance <= _TYPICAL_WEIGHT_LIMIT
    return snapshot.optimum.point if is_near or is_typical else None


@np.errstate(all="ignore")
def compute_penalty_outline(
    snapshot: PlaybackSnapshot, plane: SlicePlane, weights: FloatArray
) -> FloatArray:
    """Return the closed curve in `plane` on which the penalty equals that of `weights`.

    It is a circle for L2 and a diamond for L1, and extends far along the axis of a bias. It is
    empty without a penalty, on a principal plane, and where it would be a single point.
    """
    penalty = snapshot.risk.penalty if snapshot.task else None
    if not penalty or plane.weight_indices is None:
        return np.empty((0, 2))
    scales = np.where(penalty.layout.penalty_mask[list(plane.weight_indices)], 1.0, 1e-6)
    order = 1 if penalty.l1 else 2
    point = plane.project(weights) * scales
    radius = np.linalg.norm(point, order)
    if not 1e-12 < radius < 1e100:
        return np.empty((0, 2))
    angles = np.linspace(0, 2 * np.pi, 5 if penalty.l1 else 97)
    return np.asarray(radius * np.column_stack([np.cos(angles), np.sin(angles)]) / scales)


def compute_bounding_box(snapshot: PlaybackSnapshot, plane: SlicePlane) -> FloatArray:
    """Return the lower and upper corners around the paths and, if it is nearby, the optimum."""
    runs = [compared.run for compared, _step in snapshot.runs_on_surface]
    points = plane.project(_get_endpoints(snapshot))
    if isinstance(snapshot.problem, FunctionProblem):
        points = plane.project(list_framed_points(snapshot))
    if (optimum := find_nearby_optimum(snapshot, plane.basis)) is not None:
        points = np.vstack([points, plane.project(optimum)])
        outline = compute_penalty_outline(snapshot, plane, optimum)
        if len(outline) and np.allclose(*outline.max(axis=0)):  # Unbounded along a bias.
            points = np.vstack([points, _PENALTY_FRAMING * outline])
    max_distance = _MAX_PATH_DISTANCE_RATIO * (np.ptp(points, axis=0).max() or 1.0)
    # A row for each axis, so that NumPy's inner loops run along the paths.
    paths = np.ascontiguousarray(np.hstack([plane.project(run.path).T for run in runs]))
    is_near = (np.abs(paths - points.mean(axis=0)[:, None]) <= max_distance).all(axis=0)
    coordinates = np.hstack([points.T, paths.compress(is_near, axis=1)])
    return np.array([[row.min(), row.max()] for row in coordinates]).T


def pad_bounding_box(box: FloatArray, snapshot: PlaybackSnapshot) -> Bounds:
    size = max(np.ptp(box, axis=0).max(), 1e-6 * np.abs(box).max())
    fraction = _MARGIN_FRACTION if snapshot.task else _FUNCTION_MARGIN_FRACTION
    margin = fraction * size if size > 1e-140 else 1.0
    (left, bottom), (right, top) = (box[0] - margin).tolist(), (box[1] + margin).tolist()
    return left, right, bottom, top


def can_keep_bounds(bounds: Bounds, box: FloatArray) -> bool:
    """Return whether `bounds` still fit `box`. Reusing them keeps the view stable under edits."""
    is_inside, is_large = True, False
    for low, high, (first, last) in zip(bounds[::2], bounds[1::2], box.T.tolist(), strict=True):
        span = high - low
        is_inside &= first >= low + 0.02 * span and last <= high - 0.02 * span
        is_large |= _MAX_VIEW_TO_BOX_RATIO * (last - first) >= span
    return is_inside and is_large
