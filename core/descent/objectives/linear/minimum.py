"""The global minimum of a linear risk, and whether its minimizer is unique.

An interior-point method ends inside the set of minimizers, so the kinks that are active at its end
tell whether that set is one point.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.descent.linalg import compute_qr_r_factor
from descentlab.core.descent.losses import logistic
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk
from descentlab.core.descent.objectives.linear.barrier import follow_central_path, minimize_smoothed
from descentlab.core.descent.objectives.linear.interior_point import AffineRows
from descentlab.core.descent.objectives.linear.screening import minimize_screened
from descentlab.core.descent.objectives.linear.subspace import compute_margins, restrict_linear_risk
from descentlab.core.progress import Progress

_NEGLIGIBLE_OUTPUT = 1e-6
_NEGLIGIBLE_SAMPLE_LOSS = 1e-20  # The rounding error of an exact fit.
_RANK_TOLERANCE = 1e-11
_MIN_SUBSAMPLED_COUNT = 20_000
_SUBSAMPLE_STRIDE = 11
_LEVERAGE_QUANTILE = 0.97


def find_minimum(risk: EmpiricalRisk, progress: Progress) -> Optimum:
    """Return the global minimum of `risk`, whose model is linear.

    Among several minimizers, it has no component in the null space of the design matrix.
    """
    zero, data = np.zeros(risk.parameter_count), risk.full_batch
    is_subspace = data.offsets is not None
    basis, null_space = compute_whitening_basis(risk)
    is_full_rank = not null_space.shape[1]
    if not basis.shape[1]:
        return Optimum(zero, risk.compute_loss(zero), is_unique=False)
    whitened, point = restrict_linear_risk(risk, zero, basis), np.zeros(basis.shape[1])
    if risk.loss.is_scale_invariant and not is_subspace:
        # Zero weights have zero loss, as does any boundary that separates the classes.
        if risk.penalty:
            return Optimum(zero, 0.0, is_unique=not _has_one_class(data))
        separation = minimize_smoothed(replace(whitened, loss=logistic.LOSS), point, 0, progress)[1]
        return Optimum(zero, 0.0, is_unique=separation is None and is_full_rank)
    if not risk.loss.attains_minimum and not is_subspace and _has_one_class(data):
        return Optimum(None, 0.0, is_unique=False)  # The bias is never penalized.

    if risk.penalty.l1 or risk.loss.kink is not None:
        point, is_isolated = _minimize_with_barrier(whitened, progress)
        is_unique = is_full_rank and is_isolated
    else:
        point = _estimate_minimizer(whitened, progress)
        point, separation = minimize_smoothed(whitened, point, 0.0, progress)
        if separation is not None:
            return Optimum(None, _compute_infimum(whitened, separation, progress), is_unique=False)
        is_unique = is_full_rank
    point = basis @ point
    if not is_full_rank:
        point -= null_space @ np.linalg.lstsq(null_space, point)[0]
    if not is_subspace:
        point = simplify_minimizer(risk, point)
    loss = risk.compute_loss(point)
    is_exact = loss < _NEGLIGIBLE_SAMPLE_LOSS * risk.sample_weight * len(data) and not risk.penalty
    return Optimum(point, 0.0 if is_exact else loss, is_unique)


def _minimize_with_barrier(risk: EmpiricalRisk, progress: Progress) -> tuple[FloatArray, bool]:
    """Return the minimizer of a `risk` with kinks, and whether it is isolated."""
    zero, kink = np.zeros(risk.parameter_count), risk.loss.kink

    def minimize(risk: EmpiricalRisk) -> tuple[FloatArray, bool]:
        previous, point = follow_central_path(risk, zero, progress)
        return point, _is_isolated(risk, previous, point)

    if kink is None:
        return minimize(risk)

    def minimize_rows(rows: AffineRows) -> tuple[FloatArray, bool]:
        data = DataSplit(rows.matrix, np.ones(len(rows.offsets)), rows.offsets + kink)
        return minimize(replace(risk, data=data))

    slopes = risk.data.design_matrix * risk.data.targets[:, None]
    return minimize_screened(AffineRows(slopes, compute_margins(risk, zero) - kink), minimize_rows)


def _estimate_minimizer(risk: EmpiricalRisk, progress: Progress) -> FloatArray:
    """Return a start for Newton's method: with many samples, the minimizer on some of them."""
    zero = np.zeros(risk.parameter_count)
    if risk.sample_count < _MIN_SUBSAMPLED_COUNT or risk.loss.is_quadratic:
        return zero
    # Without the rows of high leverage, the estimate would be far off on exactly those.
    leverages = np.einsum("ij,ij->i", risk.data.design_matrix, risk.data.design_matrix)
    is_selected = leverages > np.quantile(leverages, _LEVERAGE_QUANTILE)
    is_selected[::_SUBSAMPLE_STRIDE] = True
    data, weight = risk.data[np.flatnonzero(is_selected)], risk.sample_weight / is_selected.mean()
    subsample = replace(risk, data=data, sample_weight=float(weight))
    point, separation = minimize_smoothed(subsample, zero, 0.0, progress)
    is_better = separation is None and risk.compute_loss(point) < risk.compute_loss(zero)
    return point if is_better else zero


def _has_one_class(data: DataSplit) -> bool:
    return bool((data.targets == data.targets[0]).all())


def compute_whitening_basis(risk: EmpiricalRisk) -> tuple[FloatArray, FloatArray]:
    """Return a basis in which the inputs are uncorrelated and of unit size, and the null space."""
    rows = risk.full_batch.design_matrix
    if strength := risk.penalty.l1 + risk.penalty.l2:
        rows = np.vstack([rows, np.sqrt(strength / risk.sample_weight) * risk.penalty.jacobian])
    scales = np.abs(rows).max(axis=0)
    scales[scales < 1e-150] = np.inf  # No finite weight makes such a column matter.
    _, singular_values, directions = np.linalg.svd(compute_qr_r_factor(rows / scales))
    rank = int(np.count_nonzero(singular_values > _RANK_TOLERANCE * singular_values[0]))
    basis = directions[:rank].T / scales[:, None] / singular_values[:rank] * np.sqrt(len(rows))
    return basis, directions[rank:].T / np.where(np.isinf(scales), 1.0, scales)[:, None]


def _compute_infimum(risk: EmpiricalRisk, separation: FloatArray, progress: Progress) -> float:
    """Samples that the direction `separation` separates tend to zero loss; minimize the others."""
    margins = risk.data.targets * (risk.data.design_matrix @ separation)
    remaining = np.flatnonzero(margins <= 1e-7 * margins.max())
    if not len(remaining):
        return 0.0
    return find_minimum(replace(risk, data=risk.data[remaining]), progress).loss


def simplify_minimizer(risk: EmpiricalRisk, point: FloatArray) -> FloatArray:
    """Set negligible L1-penalized weights to 0, or shorten a vector that has slack at the kink."""
    if risk.penalty.l1:
        magnitudes = np.abs(risk.full_batch.design_matrix).max(axis=0)
        outputs = np.abs(point) * np.resize(magnitudes, len(point))  # Repeated for each output.
        sparse = np.where(outputs < _NEGLIGIBLE_OUTPUT, 0.0, point)
        is_as_low = risk.compute_loss(sparse) <= risk.compute_loss(point) * (1 + 1e-9)
        return sparse if is_as_low else point
    if risk.loss.kink and not risk.penalty:
        scale = compute_margins(risk, point).min() / risk.loss.kink
        if scale > 1:
            return np.asarray(point / scale * (1 + 1e-12))
    return point


def _is_isolated(risk: EmpiricalRisk, previous: FloatArray, point: FloatArray) -> bool:
    """Return whether curvature or an active kink raises the loss in every direction."""

    def find_active(compute_distances: Callable[[FloatArray], FloatArray]) -> BoolArray:
        """Only the distance to an active kink shrinks with the barrier."""
        return np.abs(compute_distances(point)) <= np.abs(compute_distances(previous)) / 2 + 1e-11

    constraints, penalty, kink = risk.data.design_matrix, risk.penalty, risk.loss.kink
    if kink is not None:
        constraints = constraints[find_active(lambda at: kink - compute_margins(risk, at))]
    if penalty:
        norms = np.linalg.norm(penalty.jacobian, axis=1)
        norms[norms == 0] = 1.0
        normals = penalty.jacobian / norms[:, None]
        if penalty.l1:
            normals = normals[find_active(lambda at: penalty.select_weights(at) / norms)]
        constraints = np.vstack([constraints, normals])
    if not len(constraints):
        return False
    return int(np.linalg.matrix_rank(compute_qr_r_factor(constraints), rtol=1e-9)) == len(point)
