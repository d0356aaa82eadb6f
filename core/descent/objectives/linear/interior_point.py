"""A primal-dual interior-point method for sums of squares, absolute values and Huber terms.

|r| and the Huber function are both the maximum over −1 ≤ u ≤ 1 of u·r − γ·u²/2, so one method
solves the lasso, least absolute deviations and Huber regression. It takes Mehrotra's steps.
"""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.descent.objectives.linear.barrier import compute_gram_matrix
from descentlab.core.progress import Progress

_MAX_ITERATIONS = 100
_GAP_TOLERANCE = 1e-13  # Relative to the loss.
_GAP_FLOOR = 1e-18  # Relative to the loss at zero; for a minimum of 0.
_BOUNDARY_FRACTION = 0.995
_MIN_INTERIOR_SLACK = 1e-6
_SIDES = np.array([[1.0], [-1.0]])  # Of the bounds u ≤ 1 and −u ≤ 1.


class AffineRows(NamedTuple):
    """The residuals `matrix`·x + `offsets`."""

    matrix: FloatArray
    offsets: FloatArray

    def evaluate(self, point: FloatArray) -> FloatArray:
        return self.matrix @ point + self.offsets


class _Step(NamedTuple):
    point: FloatArray
    duals: FloatArray
    slacks: FloatArray
    multipliers: FloatArray
    max_length: float  # At which a slack or a multiplier reaches zero.


class InteriorPointSolver:
    """Minimizes ‖`squares`‖²/2 + Σ max(u·r − γ·u²/2) over the residuals r of `ramps`.

    `widths` has each ramp's γ: 0 gives |r|, and more gives a Huber term that is quadratic for
    |r| ≤ γ. Together, the rows must have full column rank.
    """

    def __init__(self, squares: AffineRows, ramps: AffineRows, widths: FloatArray) -> None:
        self._squares, self._ramps, self._widths = squares, ramps, widths
        self._hessian = squares.matrix.T @ squares.matrix
        self.point = np.zeros(ramps.matrix.shape[1])
        self._duals, self._slacks = np.zeros(len(widths)), np.ones((2, len(widths)))
        self._initial_loss = self._compute_loss()
        centering = (np.abs(ramps.offsets).sum() + self._initial_loss) / len(widths)
        self._multipliers = np.maximum(_SIDES * ramps.offsets, 0) + centering

    @property
    def is_curved(self) -> BoolArray:
        """Per ramp: whether the solution is at its kink, or within its quadratic part."""
        return np.asarray(self._slacks.min(axis=0) > _MIN_INTERIOR_SLACK)

    @np.errstate(all="ignore")
    def solve(self, progress: Progress) -> None:
        for _ in range(_MAX_ITERATIONS if self._initial_loss else 0):
            progress.check_cancelled()
            gap = np.sum(self._slacks * self._multipliers)
            if gap <= _GAP_TOLERANCE * self._compute_loss() + _GAP_FLOOR * self._initial_loss:
                return
            step = self._compute_mehrotra_step(gap)
            if not np.isfinite(step.point).all():
                return
            length = min(1.0, _BOUNDARY_FRACTION * step.max_length)
            self.point += length * step.point
            self._duals += length * step.duals
            self._slacks += length * step.slacks
            self._multipliers += length * step.multipliers

    def _compute_loss(self) -> float:
        distances = np.abs(self._ramps.evaluate(self.point))
        duals = np.ones(len(distances))
        np.divide(distances, self._widths, out=duals, where=distances < self._widths)
        squares = self._squares.evaluate(self.point)
        return float(squares @ squares / 2 + duals @ (distances - self._widths * duals / 2))

    def _compute_mehrotra_step(self, gap: float) -> _Step:
        slacks, multipliers, ramps = self._slacks, self._multipliers, self._ramps
        weights = 1 / (self._widths + np.sum(multipliers / slacks, axis=0))
        hessian = self._hessian + compute_gram_matrix(ramps.matrix, weights)
        hessian[np.diag_indices_from(hessian)] *= 1 + 1e-15  # Rounding must not make it singular.
        gradient = self._squares.evaluate(self.point) @ self._squares.matrix
        gradient += self._duals @ ramps.matrix
        residuals = ramps.evaluate(self.point) - self._widths * self._duals

        def compute_step(products: FloatArray) -> _Step:
            """Return Newton's step toward slacks · multipliers = `products`."""
            errors = residuals - np.sum(_SIDES * products / slacks, axis=0)
            point = -_solve_system(hessian, gradient + (weights * errors) @ ramps.matrix)
            duals = weights * (ramps.matrix @ point + errors)
            slack_steps = -_SIDES * duals
            multiplier_steps = (products - multipliers * slack_steps) / slacks - multipliers
            decline = -min((slack_steps / slacks).min(), (multiplier_steps / multipliers).min())
            return _Step(point, duals, slack_steps, multiplier_steps, 1 / max(decline, 0.5))

        predictor = compute_step(np.zeros_like(slacks))
        length = min(1.0, predictor.max_length)
        predicted_gap = np.sum(
            (slacks + length * predictor.slacks) * (multipliers + length * predictor.multipliers)
        )
        target = (predicted_gap / gap) ** 3 * gap / slacks.size
        return compute_step(target - length * predictor.slacks * predictor.multipliers)


def _solve_system(matrix: FloatArray, vector: FloatArray) -> FloatArray:
    try:
        return np.asarray(np.linalg.solve(matrix, vector), dtype=float)
    except np.linalg.LinAlgError:
        return np.full(len(vector), np.nan)
