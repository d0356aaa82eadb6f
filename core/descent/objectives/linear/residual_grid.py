"""The absolute or Huber loss over a grid, in time samples × rows instead of samples × points."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import LossGrid, create_grid_points, find_grid_minimum
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.linear.regression_minimum import find_regression_minimum
from descentlab.core.progress import Progress

_BLOCK_SIZE = 1 << 15
_PREVIEW_SAMPLE_COUNT = 1000


def iterate_residual_grids(
    risk: EmpiricalRisk, xs: FloatArray, ys: FloatArray, progress: Progress
) -> Iterator[LossGrid]:
    """Implement `Objective.iterate_loss_grids` for a linear `risk` with linear tails."""
    if (sample_count := risk.sample_count) > 4 * _PREVIEW_SAMPLE_COUNT:
        samples = np.random.default_rng(0).choice(sample_count, _PREVIEW_SAMPLE_COUNT)
        weight = risk.sample_weight * sample_count / _PREVIEW_SAMPLE_COUNT
        preview = replace(risk, data=risk.data[samples], sample_weight=weight)
        losses = _compute_grid(preview, xs, ys, progress)
        yield LossGrid(losses, find_grid_minimum(losses, xs, ys), is_final=False)
    yield LossGrid(_compute_grid(risk, xs, ys, progress), find_regression_minimum(risk, progress))


@np.errstate(all="ignore")
def _compute_grid(
    risk: EmpiricalRisk, xs: FloatArray, ys: FloatArray, progress: Progress
) -> FloatArray:
    """Along a grid row, a sample's loss is three polynomials in turn, so coefficients add up."""
    data, tail_slope, delta = risk.data, risk.loss.tail_slope, risk.loss.parameter
    column_count, columns = len(xs), np.arange(len(xs))
    # The loss is even, so each residual is negated where that makes it rise along a row.
    signs = np.where(data.design_matrix[:, 0] < 0, -1.0, 1.0)
    slopes = signs * data.design_matrix[:, 0] * (xs[-1] - xs[0]) / (column_count - 1)
    y_slopes = signs * data.design_matrix[:, 1]
    intercepts = signs * (risk.compute_outputs(np.array([xs[0], 0.0]), data)[:, 0] - data.targets)
    totals, row_count = np.zeros((len(ys), column_count)), max(1, _BLOCK_SIZE // len(data))
    for begin in range(0, len(ys), row_count):
        progress.check_cancelled()
        block = slice(begin, begin + row_count)
        residuals = intercepts + y_slopes * ys[block, None]  # In the first column.
        lower, upper = (  # The first column in which the residual exceeds the bound.
            np.ceil((bound - residuals) / np.maximum(slopes, 1e-300)) for bound in (-delta, delta)
        )
        lower, upper = (np.fmin(np.fmax(each, 0), column_count) for each in (lower, upper))
        tail_offset, tail_slopes = tail_slope * delta / 2, tail_slope * slopes
        pieces: list[tuple[FloatArray, FloatArray | None, tuple[FloatArray, ...]]] = [
            (0 * lower, lower, (-tail_slope * residuals - tail_offset, -tail_slopes)),
            (upper, None, (tail_slope * residuals - tail_offset, tail_slopes)),
        ]
        if delta:
            pieces.append((lower, upper, (residuals**2 / 2, residuals * slopes, slopes**2 / 2)))
        for first, stop, coefficients in pieces:
            for power, values in enumerate(coefficients):
                totals[block] += _sum_ranges(first, stop, values, column_count) * columns**power
    penalties = risk.penalty.compute_values(create_grid_points(xs, ys)).reshape(totals.shape)
    return np.where(np.isnan(totals), np.inf, risk.sample_weight * totals.clip(0) + penalties)


def _sum_ranges(
    first: FloatArray, stop: FloatArray | None, values: FloatArray, column_count: int
) -> FloatArray:
    """Return, per row and column, the sum of the `values` whose range of columns includes it.

    `first` and `stop` have shape (row_count, sample_count). No `stop` means the row's end.
    """
    row_starts = np.arange(len(first))[:, None] * (column_count + 1)
    size = len(first) * (column_count + 1)
    weights = np.where(first < (column_count if stop is None else stop), values, 0.0).ravel()
    changes = np.bincount((first.astype(np.int64) + row_starts).ravel(), weights, size)
    if stop is not None:
        changes -= np.bincount((stop.astype(np.int64) + row_starts).ravel(), weights, size)
    return np.asarray(changes.reshape(len(first), -1).cumsum(axis=1)[:, :-1], dtype=float)
