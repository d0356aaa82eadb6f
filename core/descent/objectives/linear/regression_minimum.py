"""The global minimum of a linear regression, for targets in any unit."""

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.descent.linalg import compute_qr_r_factor
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.linear.interior_point import AffineRows, InteriorPointSolver
from descentlab.core.descent.objectives.linear.minimum import compute_whitening_basis
from descentlab.core.descent.objectives.linear.screening import minimize_screened
from descentlab.core.progress import Progress

_ROUNDING_ERROR = 1e-13  # Of an exact fit's residuals, relative to the targets.
_MIN_SINGULAR_VALUE = 1e-4  # Relative. In weaker directions, the penalty decides the weights.


@np.errstate(all="ignore")
def find_regression_minimum(risk: EmpiricalRisk, progress: Progress) -> Optimum:
    """Return the minimum of `risk`, whose model is linear and whose loss is of the residual.

    Among several minimizers, it has no component in the null space of the design matrix.
    """
    zero, data = np.zeros(risk.parameter_count), risk.full_batch
    basis, null_space = compute_whitening_basis(risk)
    if not basis.shape[1] or not np.isfinite(risk.compute_loss(zero)):
        return Optimum(zero, risk.compute_loss(zero), is_unique=False)
    inputs, point = data.design_matrix @ basis, zero
    for _ in range(2):  # The second pass refines the digits of an ill-conditioned fit.
        residuals = _compute_residuals(risk, point)
        point = point - basis @ np.linalg.lstsq(inputs, residuals, rcond=_MIN_SINGULAR_VALUE)[0]
    is_unique = not null_space.shape[1]
    max_residual = np.abs(_compute_residuals(risk, point)).max()
    is_exact = max_residual <= _ROUNDING_ERROR * np.abs(data.targets).max() and not risk.penalty
    if not is_exact and (risk.penalty or not risk.loss.is_quadratic):
        point, is_isolated = _minimize_from(risk, point, basis, progress)
        is_unique &= is_isolated
    if null_space.shape[1]:
        point = point - null_space @ np.linalg.lstsq(null_space, point)[0]
    return Optimum(point, 0.0 if is_exact else risk.compute_loss(point), is_unique)


def _compute_residuals(risk: EmpiricalRisk, point: FloatArray) -> FloatArray:
    return risk.compute_outputs(point, risk.full_batch)[:, 0] - risk.full_batch.targets


def _minimize_from(
    risk: EmpiricalRisk, origin: FloatArray, basis: FloatArray, progress: Progress
) -> tuple[FloatArray, bool]:
    """Return the minimizer on `origin` + `basis`·v, and whether it is the only one there."""
    loss, penalty, weight = risk.loss, risk.penalty, risk.sample_weight
    samples = AffineRows(risk.full_batch.design_matrix @ basis, _compute_residuals(risk, origin))
    weights = AffineRows(penalty.jacobian @ basis, penalty.select_weights(origin))
    slope = weight * loss.tail_slope
    squares = _stack_rows(
        (np.sqrt(weight) * loss.is_quadratic, samples), (np.sqrt(penalty.l2), weights)
    )
    if not (slope or penalty.l1):
        return origin - basis @ np.linalg.lstsq(*squares)[0], True

    def minimize(samples: AffineRows) -> tuple[FloatArray, bool, BoolArray]:
        """The last value marks the weights that are at the penalty's kink."""
        ramps = _stack_rows((slope, samples), (penalty.l1, weights))
        count = len(samples.offsets) if slope else 0
        widths = np.where(np.arange(len(ramps.offsets)) < count, slope * loss.parameter, 0.0)
        solver = InteriorPointSolver(squares, ramps, widths)
        solver.solve(progress)
        is_isolated = _has_full_rank(np.vstack([squares.matrix, ramps.matrix[solver.is_curved]]))
        return solver.point, is_isolated, solver.is_curved[count:]

    coordinates, is_isolated, is_at_kink = (
        minimize_screened(samples, minimize) if loss.has_residual_kink else minimize(samples)
    )
    point = origin + basis @ coordinates
    if penalty.l1 and risk.data.offsets is None:
        point = _zero_weights(risk, point, is_at_kink)
    return point, is_isolated


def _stack_rows(*parts: tuple[float, AffineRows]) -> AffineRows:
    """Join the rows of `parts`, each times its factor. A factor of 0 omits them."""
    counts = [None if factor else 0 for factor, _rows in parts]
    matrices, offsets = zip(
        *(
            (factor * rows.matrix[:count], factor * rows.offsets[:count])
            for (factor, rows), count in zip(parts, counts, strict=True)
        ),
        strict=True,
    )
    return AffineRows(np.vstack(matrices), np.concatenate(offsets))


def _zero_weights(risk: EmpiricalRisk, point: FloatArray, is_at_kink: BoolArray) -> FloatArray:
    """Set the penalized weights that `is_at_kink` marks to exactly 0, unless the loss rises."""
    sparse = point.copy()
    sparse[np.flatnonzero(risk.penalty.layout.penalty_mask)[is_at_kink]] = 0.0
    return sparse if risk.compute_loss(sparse) <= risk.compute_loss(point) * (1 + 1e-9) else point


def _has_full_rank(rows: FloatArray) -> bool:
    norms = np.linalg.norm(rows, axis=1)
    is_used = norms > 1e-14 * norms.max(initial=0)
    if np.count_nonzero(is_used) < rows.shape[1]:
        return False
    r_factor = compute_qr_r_factor(rows[is_used] / norms[is_used, None])
    return bool(np.linalg.matrix_rank(r_factor, rtol=1e-9) == rows.shape[1])
