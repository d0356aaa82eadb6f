"""Minimizing a piecewise linear loss of many samples from those that are near their kink.

Samples on one side of the kink add up to a single one. That never raises the loss, and does not
change it where all stay on their side, so a minimizer at which they do is exact (Portnoy and
Koenker, 1997).
"""

from collections.abc import Callable

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.linear.interior_point import AffineRows

_MIN_SAMPLES = 20_000
_MIN_REDUCTION = 3  # Of the number of samples.


def minimize_screened[*DetailTs](
    residuals: AffineRows, minimize: Callable[[AffineRows], tuple[FloatArray, bool, *DetailTs]]
) -> tuple[FloatArray, bool, *DetailTs]:
    """Return `minimize(residuals)`, if possible from calls with fewer rows.

    Args:
        residuals: Each sample's signed distance from its kink. A loss is linear on each side.
        minimize: Returns the minimizer, whether it is isolated, and any details.
    """
    matrix, offsets = residuals
    kept_count = 2 * int(matrix.size ** (2 / 3))
    if len(matrix) < max(_MIN_SAMPLES, _MIN_REDUCTION * kept_count):
        return minimize(residuals)
    stride = 2 * len(matrix) // kept_count
    estimate = minimize(AffineRows(stride * matrix[::stride], stride * offsets[::stride]))[0]
    values = residuals.evaluate(estimate)
    distances = np.abs(values) / np.sqrt(np.einsum("ij,ij->i", matrix, matrix) + 1e-300)
    sides = np.sign(values)  # 0 for a sample that is kept apart.
    while _MIN_REDUCTION * kept_count <= len(matrix):
        sides[distances <= np.partition(distances, kept_count)[kept_count]] = 0.0
        groups, is_kept = np.array([sides > 0, sides < 0], dtype=float), sides == 0
        reduced = (np.concatenate([rows[is_kept], groups @ rows]) for rows in residuals)
        result = minimize(AffineRows(*reduced))
        has_crossed = ~is_kept & ~(sides * residuals.evaluate(result[0]) > 0)
        if not has_crossed.any():
            if result[1]:
                return result
            break  # Which of several minimizers is found must not depend on the screening.
        if has_crossed.sum() < kept_count / 4:
            sides[has_crossed] = 0.0
            kept_count += kept_count // 4
        else:
            kept_count *= 2
    return minimize(residuals)
