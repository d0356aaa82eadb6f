"""What the losses of the form max(0, kink − margin) share."""

from functools import partial

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import FastGrid, MarginPlane
from descentlab.core.progress import Progress

_BLOCK_SIZE = 1 << 15


def ramp_second_derivative(output: Real, target: Real) -> Real:
    return 0.0 * output


def create_ramp_grid(kink: float) -> FastGrid:
    """Return the fast grid of the loss max(0, `kink` − margin)."""
    return FastGrid(partial(_sum_over_grid, kink), 0.0, 10_000, lambda count: 5 + count / 200)


def _sum_over_grid(
    kink: float, margins: MarginPlane, xs: FloatArray, ys: FloatArray, progress: Progress
) -> FloatArray:
    """Along a grid row each sample's loss is a ramp, so cumulative sums give the total."""
    totals = np.zeros((len(ys), len(xs)))
    is_rising = margins.x_slopes <= 0
    for sign, mask in ((1, is_rising), (-1, ~is_rising)):  # A falling ramp rises in −x.
        positions = sign * xs[::sign]
        spacing = (positions[-1] - positions[0]) / (len(xs) - 1)
        slopes = np.abs(margins.x_slopes[mask])
        intercepts = kink - margins.intercepts[mask] + slopes * positions[0]
        y_slopes = margins.y_slopes[mask]
        columns_per_unit = -1 / np.maximum(slopes * spacing, 1e-300)
        row_count = max(1, _BLOCK_SIZE // max(1, len(slopes)))
        tiled_slopes = np.tile(slopes, min(row_count, len(ys)))
        for begin in range(0, len(ys), row_count):
            progress.check_cancelled()
            rows = ys[begin : begin + row_count, None]
            edge_values = intercepts - y_slopes * rows
            # The first column in which each ramp is positive, or one past the last column.
            columns = np.fmin(np.fmax(edge_values * columns_per_unit + 1, 0), len(xs))
            bins = (
                columns.astype(np.int64) + np.arange(len(rows))[:, None] * (len(xs) + 1)
            ).ravel()
            value_sums, slope_sums = (
                np.bincount(bins, weights, len(rows) * (len(xs) + 1)).reshape(len(rows), -1)
                for weights in (edge_values.ravel(), tiled_slopes[: len(bins)])
            )
            sums = value_sums.cumsum(1)[:, :-1]
            sums = sums + slope_sums.cumsum(1)[:, :-1] * (positions - positions[0])
            totals[begin : begin + row_count] += np.maximum(sums[:, ::sign], 0)
    return np.where(np.isnan(totals), np.inf, totals)
