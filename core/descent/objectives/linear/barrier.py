"""Damped Newton steps on a linear risk whose kinks are smoothed by a logarithmic barrier."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses import MultiOutputLoss
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.penalties import penalty_derivative, penalty_value
from descentlab.core.progress import Progress

_BARRIER_COUNT = 11  # From 1, each a tenth of the previous one.
_MAX_NEWTON_STEPS = 200
_GRAM_BLOCK_ROWS = 2_048
_STEP_LENGTHS = 0.5 ** np.arange(120)

type _Derivatives = tuple[FloatArray, FloatArray]  # First and second.
type _Evaluation = tuple[float, Callable[[], _Derivatives]]  # A loss, and its deferred derivatives.


@np.errstate(all="ignore")
def follow_central_path(
    risk: EmpiricalRisk, point: FloatArray, progress: Progress
) -> tuple[FloatArray, FloatArray]:
    """Shrink the barrier, starting from `point`; return the minimizers under the last two."""
    # A weak penalty needs a barrier that ends weaker still.
    strength = (risk.penalty.l1 + risk.penalty.l2) / risk.sample_weight or 1.0
    previous = point = minimize_smoothed(risk, point, 1.0, progress)[0]
    for exponent in range(1, _BARRIER_COUNT + int(np.clip(-np.log10(strength), 0, 3))):
        barrier = 10.0**-exponent
        guess = point + (point - previous) / 10  # The path is nearly straight.
        if not _evaluate(risk, guess, barrier)[0] < _evaluate(risk, point, barrier)[0]:
            guess = point
        previous, point = point, minimize_smoothed(risk, guess, barrier, progress)[0]
    return previous, point


@np.errstate(all="ignore")
def minimize_smoothed(
    risk: EmpiricalRisk, point: FloatArray, barrier: float, progress: Progress
) -> tuple[FloatArray, FloatArray | None]:
    """Minimize from `point`; a `barrier` of 0 suits only a smooth `risk`.

    Returns:
        The last point, and a direction in which the loss decreases forever if one was found.
    """
    may_be_unattained = not risk.loss.attains_minimum and not risk.penalty and not barrier
    origin_outputs = risk.model.forward(0 * point, risk.data.design_matrix)
    loss, compute_derivatives = _evaluate(risk, point, barrier)
    for _ in range(_MAX_NEWTON_STEPS):
        progress.check_cancelled()
        gradient, hessian = compute_derivatives()
        if not (np.isfinite(loss) and np.isfinite(hessian).all()):
            break
        hessian += (1e-15 * hessian.max() + 1e-30 * risk.sample_weight) * np.eye(len(point))
        step = np.asarray(-np.linalg.solve(hessian, gradient), dtype=float)
        decrement = -float(gradient @ step)
        for direction in (point, step) if may_be_unattained else ():
            margins = _compute_margin_slopes(risk, direction, origin_outputs)
            if margins.max() > 1e-3 and margins.min() >= -1e-9 * margins.max():
                return point, direction
        if risk.loss.is_quadratic and not barrier:
            return point + step, None
        for length in _STEP_LENGTHS:
            trial = _evaluate(risk, point + length * step, barrier)
            if trial[0] <= loss - 0.1 * length * decrement + 1e-15 * abs(loss):
                break
        else:
            break
        point, (loss, compute_derivatives) = point + length * step, trial
        if decrement <= 1e-2 * barrier * risk.sample_weight + 1e-20 * abs(loss):
            break
    return point, None


def compute_gram_matrix(rows: FloatArray, row_weights: FloatArray) -> FloatArray:
    """Return `rows`ᵀ·diag(`row_weights`)·`rows` for nonnegative `row_weights`."""
    factors = np.broadcast_to(np.sqrt(row_weights), len(rows))
    gram = np.zeros((rows.shape[1], rows.shape[1]))
    for begin in range(0, len(rows), _GRAM_BLOCK_ROWS):  # A block stays in the processor's cache.
        block = slice(begin, begin + _GRAM_BLOCK_ROWS)
        weighted = rows[block].T * factors[block]
        gram += weighted @ weighted.T
    return gram


def _compute_margin_slopes(
    risk: EmpiricalRisk, direction: FloatArray, origin_outputs: FloatArray
) -> FloatArray:
    slopes = risk.model.forward(direction, risk.data.design_matrix) - origin_outputs
    return risk.loss.compute_margins(slopes, risk.data.targets)


def _smooth_ramp(z: FloatArray, barrier: float) -> FloatArray:
    """Return max(0, z), smoothed by `barrier`."""
    root = np.sqrt(z * z / 4 + barrier**2)
    return np.asarray(z / 2 + root - barrier * np.log(barrier + root))


def _differentiate_ramp(z: FloatArray, barrier: float, slope: FloatArray | float) -> _Derivatives:
    """Differentiate `_smooth_ramp` in a variable in which z has this `slope`."""
    root = np.sqrt(z * z / 4 + barrier**2)
    factor = 0.25 / (barrier + root)
    return slope * (0.5 + z * factor), slope * slope * barrier * factor / root


def _evaluate(risk: EmpiricalRisk, point: FloatArray, barrier: float) -> _Evaluation:
    """Evaluate the smoothed loss, with its penalty."""
    penalty, ridge = risk.penalty, barrier * risk.sample_weight
    weights, l1, l2 = penalty.select_weights(point) if penalty else point, penalty.l1, penalty.l2
    if isinstance(risk.loss, MultiOutputLoss):
        total, differentiate_samples = _evaluate_smooth_samples(risk, point)
    else:
        total, differentiate_samples = _evaluate_samples(risk, point, barrier)
    total += float(ridge * point @ point) / 2  # Keeps the barrier finite along a flat direction.
    if l1:  # λ|w| = max(0, 2λw) − λw
        total += np.sum(_smooth_ramp(2 * l1 * weights, ridge) - l1 * weights)
    elif l2:
        total += float(np.sum(penalty_value(weights, 0.0, l2)))

    def compute_derivatives() -> _Derivatives:
        gradient, hessian = differentiate_samples()
        if penalty:
            first, second = np.asarray(penalty_derivative(weights, 0, l2)), np.asarray(l2)
            if l1:
                first, second = _differentiate_ramp(2 * l1 * weights, ridge, 2 * l1)
            gradient += (first - l1) @ penalty.jacobian
            hessian += compute_gram_matrix(penalty.jacobian, second)
        return gradient + ridge * point, hessian + ridge * np.eye(len(point))

    return float(total), compute_derivatives


def _evaluate_samples(risk: EmpiricalRisk, point: FloatArray, barrier: float) -> _Evaluation:
    """Evaluate the samples' smoothed losses of one output."""
    loss, inputs, y = risk.loss, risk.data.design_matrix, risk.data.targets
    outputs = risk.compute_outputs(point, risk.data)[:, 0]
    slack = None if loss.kink is None else loss.kink - y * outputs
    values = (
        loss.compute_partial_sums(outputs[:, None], y)
        if slack is None
        else _smooth_ramp(slack, barrier)
    )

    def compute_derivatives() -> _Derivatives:
        first, second = (
            map(np.asarray, (loss.derivative(outputs, y), loss.second_derivative(outputs, y)))
            if slack is None
            else _differentiate_ramp(slack, barrier, -y)
        )
        gradient = risk.sample_weight * risk.model.backward(point, inputs, first[:, None])
        return gradient, compute_gram_matrix(inputs, risk.sample_weight * second)

    return risk.sample_weight * np.asarray(values).sum(), compute_derivatives


def _evaluate_smooth_samples(risk: EmpiricalRisk, point: FloatArray) -> _Evaluation:
    """Evaluate the samples' losses through `risk`'s own gradient and Hessian."""
    samples = replace(risk, penalty=replace(risk.penalty, l1=0.0, l2=0.0))

    def compute_derivatives() -> _Derivatives:
        return samples.compute_gradient(point), np.asarray(samples.compute_hessian(point))

    return samples.compute_loss(point), compute_derivatives
