"""The logistic loss: the cross-entropy of σ(f), computed stably and never clipped."""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.elementwise import Real, exp
from descentlab.core.descent.losses.base import FastGrid, Loss, MarginPlane
from descentlab.core.i18n import N_
from descentlab.core.progress import Progress

_MAX_EXPONENT = 700
_EXACT_SAMPLE_LIMIT = 250
_MAX_SMALL_GRID_SIZE, _CHUNK_ELEMENTS = 64 * 64, 1 << 17
_MIN_SHARING_SAMPLES = 4_000


def logistic_loss(output: Real, target: Real) -> Real:
    """log(1 + exp(−y·f)), arranged so that it cannot overflow."""
    return np.maximum(-target * output, 0.0) + np.log1p(np.exp(-np.abs(output)))


def logistic_derivative(output: Real, target: Real) -> Real:
    """σ(f) minus the target written as 0 or 1."""
    return -target / (1 + exp(target * output))


def logistic_second_derivative(output: Real, target: Real) -> Real:
    odds = exp(-np.abs(output))
    return odds / ((1 + odds) * (1 + odds))


@np.errstate(over="ignore")
def sigmoid(output: Real) -> Real:
    return 1 / (1 + exp(-output))


def _compute_partial_sums(outputs: FloatArray, targets: FloatArray) -> FloatArray:
    """Share one logarithm among many samples: log1p(a) + log1p(b) = log1p(a + b·(1 + a))."""
    exponents = outputs * -targets
    count, max_exponent = len(targets), exponents.max(initial=0.0) + 1
    if count < _MIN_SHARING_SAMPLES or not max_exponent < _MAX_EXPONENT:
        return np.asarray(logistic_loss(outputs, targets))
    odds = np.exp(exponents, out=exponents)
    while count > _MIN_SHARING_SAMPLES // 16 and (max_exponent := 2 * max_exponent) < _MAX_EXPONENT:
        first, second = odds[..., : count // 2], odds[..., count - count // 2 : count]
        second *= 1 + first
        first += second
        count -= count // 2
    return np.asarray(np.log1p(odds[..., :count]))


def _sum_over_grid(
    margins: MarginPlane, xs: FloatArray, ys: FloatArray, progress: Progress
) -> FloatArray | None:
    """Sum the loss with few calls of exp and log; return None if one sample's odds overflow.

    A sample's odds exp(−margin) are an outer product of a factor in y and one in x, and a block of
    samples shares one logarithm: log1p(a) + log1p(b) = log1p(a + b·(1 + a)).
    """
    x_slopes, y_slopes = margins.x_slopes, margins.y_slopes
    centers = margins.intercepts + x_slopes * xs.mean() + y_slopes * ys.mean()
    xs, ys = xs - xs.mean(), ys - ys.mean()
    max_exponent = (np.abs(x_slopes * xs[0]) + np.abs(y_slopes * ys[0]) + np.abs(centers)).max() + 1
    if not max_exponent < _MAX_EXPONENT:
        return None
    block_size = int(_MAX_EXPONENT / max_exponent)
    if len(centers) > _EXACT_SAMPLE_LIMIT and len(xs) * len(ys) <= _MAX_SMALL_GRID_SIZE:
        centered = MarginPlane(x_slopes, y_slopes, centers)
        return _sum_over_small_grid(centered, xs, ys, block_size, progress)
    totals, block_odds, odds, buffer = np.zeros((4, len(ys), len(xs)))
    for begin in range(0, len(centers), block_size):
        block_odds[:] = 0
        for sample in range(begin, min(begin + block_size, len(centers))):
            progress.check_cancelled()
            y_factors = np.exp(-y_slopes[sample] * ys - centers[sample])
            np.outer(y_factors, np.exp(-x_slopes[sample] * xs), out=odds)
            odds *= np.add(block_odds, 1, out=buffer)
            block_odds += odds
        totals += np.log1p(block_odds, out=block_odds)
    return np.asarray(totals)


def _sum_over_small_grid(
    margins: MarginPlane, xs: FloatArray, ys: FloatArray, block_size: int, progress: Progress
) -> FloatArray:
    """Take many blocks of samples at once. Each loss has the absolute error of its margin.

    For a margin u(y) + v(x), the loss is log(exp(u) + exp(−v)) − u: a sum and a product a node.
    """
    sample_count = len(margins.intercepts)
    width = min(_CHUNK_ELEMENTS // (len(xs) * len(ys)), 1 + sample_count // min(block_size, 8))
    products, factors = np.empty((2, len(ys), len(xs), width))
    totals = np.zeros((len(ys), len(xs)))
    for begin in range(0, sample_count, block_size * width):
        products[:] = 1
        for first in range(begin, min(begin + block_size * width, sample_count), width):
            progress.check_cancelled()
            samples, used = np.s_[first : first + width], np.s_[..., : sample_count - first]
            y_terms = np.exp(ys[:, None] * margins.y_slopes[samples] + margins.intercepts[samples])
            x_terms = np.exp(-xs[:, None] * margins.x_slopes[samples])
            products[used] *= np.add(y_terms[:, None], x_terms, out=factors[used])
        totals += np.log(products, out=products).sum(axis=2)
    return np.asarray(totals - (ys * margins.y_slopes.sum() + margins.intercepts.sum())[:, None])


LOSS = Loss(
    "logistic",
    N_("Logistic"),
    sort_order=1,
    value=logistic_loss,
    derivative=logistic_derivative,
    second_derivative=logistic_second_derivative,
    formula="E = −y ln σ(f) − (1 − y) ln(1 − σ(f))",
    derivative_formula="e = σ(f) − y",
    link=sigmoid,
    curvature_bound=0.25,
    attains_minimum=False,
    partial_sums=_compute_partial_sums,
    fast_grid=FastGrid(
        _sum_over_grid, 1.0, _EXACT_SAMPLE_LIMIT, lambda sample_count: 1 + sample_count / 14
    ),
)
