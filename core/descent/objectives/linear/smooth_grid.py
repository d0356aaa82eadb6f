"""A smooth loss over a grid, interpolated from its exact values at a few Chebyshev points."""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses.base import MarginPlane
from descentlab.core.descent.objectives.base import LossGrid, Optimum, create_grid_points
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.linear.subspace import compute_margins
from descentlab.core.progress import Progress

_MIN_NODE_COUNT, _NODES_PER_MARGIN = 7, 3  # Along an axis: the count grows with the margins' range.
_NODE_GROWTH, _MAX_NODE_COUNT = 1.5, 64
_MAX_OPERATIONS = 40_000_000  # Nodes × samples. With more, a preview should come first.
_LOSS_TOLERANCE, _RANGE_TOLERANCE = 5e-4, 2.5e-4  # Of the lowest loss, and of the losses' range.
_MAX_NEWTON_STEPS = 4
_MAX_DECREMENT = 1e-14  # Of the loss. The point is then exact to about seven digits before a step.


@np.errstate(all="ignore")
def interpolate_loss_grid(
    risk: EmpiricalRisk, xs: FloatArray, ys: FloatArray, progress: Progress
) -> LossGrid | None:
    """Return the grid of a two-parameter linear `risk`, or None if it is not smooth enough."""
    fast_grid, data = risk.loss.fast_grid, risk.data
    if fast_grid is None or risk.loss.kink is not None or len(data) <= fast_grid.exact_sample_limit:
        return None
    slopes = np.ascontiguousarray(data.targets * data.design_matrix.T)
    margins = MarginPlane(slopes[0], slopes[1], compute_margins(risk, np.zeros(2)))
    ends = np.array([xs[[0, -1]], ys[[0, -1]]])
    centers, radii = ends.mean(axis=1), np.ptp(ends, axis=1) / 2
    spreads = radii * np.sqrt(np.vecdot(slopes, slopes) / len(data))
    counts = np.ceil(_MIN_NODE_COUNT + _NODES_PER_MARGIN * spreads)
    penalties = risk.penalty.compute_values(create_grid_points(xs, ys)) if risk.penalty else None
    while counts.max() <= _MAX_NODE_COUNT and counts.prod() * len(data) <= _MAX_OPERATIONS:
        x_nodes, y_nodes = (np.polynomial.chebyshev.chebpts1(int(count)) for count in counts)
        axes = centers[0] + radii[0] * x_nodes, centers[1] + radii[1] * y_nodes
        if (sums := fast_grid.sum_losses(margins, *axes, progress)) is None:
            break
        losses, error = _interpolate(risk.sample_weight * sums, (len(ys), len(xs)))
        if penalties is not None:
            losses += penalties.reshape(losses.shape)
        if error <= min(_LOSS_TOLERANCE * losses.min(), _RANGE_TOLERANCE * np.ptp(losses)):
            row, column = np.unravel_index(losses.argmin(), losses.shape)
            minimum = _polish_minimum(risk, np.array([xs[column], ys[row]]), float(losses.min()))
            minimum = minimum or risk.find_global_minimum(progress)
            assert minimum is not None
            return LossGrid(losses, minimum)
        counts = np.ceil(_NODE_GROWTH * counts)
    return None


def _interpolate(values: FloatArray, shape: tuple[int, int]) -> tuple[FloatArray, float]:
    """Resample `values` from Chebyshev points to an even grid of `shape`, and estimate the error.

    The estimate is the size of the series' last two terms along each axis.
    """
    chebyshev = np.polynomial.chebyshev  # Imported on first use.
    series, terms = values, []
    for node_count, size in zip(values.shape, shape, strict=True):
        nodes = chebyshev.chebpts1(node_count)
        series = np.asarray(chebyshev.chebfit(nodes, series, node_count - 1), float).T
        terms.append(chebyshev.chebvander(np.linspace(-1, 1, size), node_count - 1))
    error = np.abs(series[-2:]).sum() + np.abs(series[:-2, -2:]).sum()
    return terms[0] @ series @ terms[1].T, float(error)


def _polish_minimum(risk: EmpiricalRisk, point: FloatArray, loss: float) -> Optimum | None:
    """Return the minimum if Newton's method reaches it at once from `point`, which has `loss`."""
    hessian = risk.compute_hessian(point)
    if risk.penalty.l1 or hessian is None or not np.linalg.cond(hessian) < 1e8:
        return None
    for _ in range(_MAX_NEWTON_STEPS):
        gradient = risk.compute_gradient(point)
        step = np.linalg.solve(hessian, gradient)
        point = point - step
        if gradient @ step <= _MAX_DECREMENT * loss:
            return Optimum(point, risk.compute_loss(point), is_unique=True)
    return None
