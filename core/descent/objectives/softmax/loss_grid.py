"""A softmax risk's loss over a grid, in far less time than samples × classes × points."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.progress import Progress

MAX_DIRECT_SAMPLES = 4000
_SUBSAMPLE_RATIO = 8
_NODE_COUNTS = [9, 17, 33, 65]  # Along each axis. Every second node belongs to the previous count.
# Relative, for the interpolant of every second node; the one that is used is far closer.
_TOLERANCE, _DIFFERENCE_TOLERANCE = 1e-3, 4e-3
_MAX_EXPONENT = 700
_BLOCK_SIZE = 1 << 15  # Elements that fit in the processor's cache.


@np.errstate(all="ignore")
def compute_loss_grid(
    plane: EmpiricalRisk, xs: FloatArray, ys: FloatArray, progress: Progress
) -> FloatArray:
    """Return the losses of the `SoftmaxSubspace` `plane`, in shape (len(ys), len(xs)).

    The loss is analytic, so a polynomial through a few Chebyshev nodes usually reproduces it. With
    many samples, it interpolates only the small difference from a subsample's loss.
    """
    points, subsample, base = create_grid_points(xs, ys), None, None
    node_counts, tolerance = _NODE_COUNTS[1:], _TOLERANCE
    if plane.sample_count > MAX_DIRECT_SAMPLES:
        subsample = draw_subsample(plane, plane.sample_count // _SUBSAMPLE_RATIO)
        base = compute_loss_grid(subsample, xs, ys, progress)
        node_counts, tolerance = _NODE_COUNTS, _DIFFERENCE_TOLERANCE
    penalties = plane.penalty.compute_values(points).reshape(len(ys), -1)
    for node_count in node_counts:
        x_nodes, y_nodes = (
            axis[0] + _create_nodes(node_count) * (axis[-1] - axis[0]) for axis in (xs, ys)
        )
        losses = _sum_losses(plane, x_nodes, y_nodes, progress)
        known = 0.0 if subsample is None else _sum_losses(subsample, x_nodes, y_nodes, progress)
        if losses is None or known is None:
            break
        values, doubling = losses - known, _create_doubling_matrix(node_count)
        errors = np.abs(doubling @ values[::2, ::2] @ doubling.T - values)
        if (errors <= tolerance * np.minimum(losses, np.ptp(losses)) + 1e-13 * losses).all():
            rows, columns = (_create_grid_matrix(node_count, len(axis)) for axis in (ys, xs))
            return np.asarray(rows @ values @ columns.T + (penalties if base is None else base))
    else:
        if (losses := _sum_losses(plane, xs, ys, progress)) is not None:
            return losses + penalties
    return plane.compute_losses(points, progress).reshape(len(ys), -1)


def draw_subsample(plane: EmpiricalRisk, sample_count: int) -> EmpiricalRisk:
    """Return an estimate of `plane` from `sample_count` of its samples, always the same ones."""
    rows = np.random.default_rng(0).integers(plane.sample_count, size=sample_count)
    weight = plane.sample_weight * plane.sample_count / sample_count
    return replace(plane, data=plane.data[rows], sample_weight=weight)


def _sum_losses(
    plane: EmpiricalRisk, xs: FloatArray, ys: FloatArray, progress: Progress
) -> FloatArray | None:
    """Return the exact losses without the penalty, or None if a sample's odds could overflow.

    A sample's loss is log1p(Σₖ exp(fₖ − f[y])) over the other classes, and each term is an outer
    product of a factor in y and one in x, so the sum is one small matrix product.
    """
    center = np.array([1.0, (xs[0] + xs[-1]) / 2, (ys[0] + ys[-1]) / 2])
    xs, ys = xs - center[1], ys - center[2]
    totals, sample_count = np.zeros((len(ys), len(xs))), max(1, _BLOCK_SIZE // (len(xs) * len(ys)))
    for begin in range(0, plane.sample_count, 16 * sample_count):
        batch = plane.data[begin : begin + 16 * sample_count]
        inputs, own = batch.design_matrix, (np.arange(len(batch)), batch.targets.astype(np.int64))
        differences = inputs - inputs[own][:, None]
        centers, x_slopes, y_slopes = differences @ center, differences[..., 1], differences[..., 2]
        reach = np.abs(x_slopes * xs[0]) + np.abs(y_slopes * ys[0])
        if not (reach + np.maximum(centers, 0)).max() < _MAX_EXPONENT:
            return None
        centers[own] = -np.inf
        y_factors = np.exp(centers[:, None] + y_slopes[:, None] * ys[:, None])
        x_factors = np.exp(x_slopes[..., None] * xs)
        for first in range(0, len(batch), sample_count):
            progress.check_cancelled()
            odds = y_factors[first : first + sample_count] @ x_factors[first : first + sample_count]
            totals += np.log1p(odds, out=odds).sum(axis=0)
    return plane.sample_weight * totals


def _create_nodes(node_count: int) -> FloatArray:
    """Return the Chebyshev extreme points on [0, 1]."""
    return np.asarray((1 - np.cos(np.linspace(0, np.pi, node_count))) / 2)


def _create_interpolation_matrix(node_count: int, fractions: FloatArray) -> FloatArray:
    """Return the matrix that maps values at the nodes to their polynomial at `fractions`."""
    at_nodes, at_fractions = (
        np.cos(np.outer(np.arccos(2 * each - 1), np.arange(node_count)))
        for each in (_create_nodes(node_count), fractions)
    )
    return np.asarray(at_fractions @ np.linalg.inv(at_nodes))


@lru_cache(maxsize=len(_NODE_COUNTS))
def _create_doubling_matrix(node_count: int) -> FloatArray:
    return _create_interpolation_matrix(node_count // 2 + 1, _create_nodes(node_count))


@lru_cache(maxsize=4 * len(_NODE_COUNTS))
def _create_grid_matrix(node_count: int, grid_size: int) -> FloatArray:
    return _create_interpolation_matrix(node_count, np.linspace(0, 1, grid_size))
