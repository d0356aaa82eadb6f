"""The global minimum with many more inputs than samples, from problems with fewer inputs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk

type Minimizer = Callable[[EmpiricalRisk], Optimum]

_MIN_INPUTS = 200  # With fewer, the direct methods are quick.
_MIN_INPUTS_PER_SAMPLE = 2
_MAX_SCALE_RATIO = 1e6  # Of two inputs. A rotation would round away the smaller one.
_MAX_WORKING_SETS = 30
_MIN_SLOPE_MARGIN, _MAX_SLOPE_MARGIN = 1e-3, 0.5  # Relative to the L1 strength.
_SAFETY_FACTOR = 4
_KINK_TOLERANCE = 1e-6  # Relative to the largest target or weight.


def find_wide_minimum(risk: EmpiricalRisk, minimize: Minimizer) -> Optimum | None:
    """Return the minimum of the linear `risk`, or None if it needs `minimize` on all inputs."""
    sample_count, input_count = risk.data.design_matrix.shape
    is_wide = input_count > max(_MIN_INPUTS, _MIN_INPUTS_PER_SAMPLE * (sample_count + 1))
    if not is_wide or risk.data.offsets is not None:
        return None
    return (_minimize_on_working_sets if risk.penalty.l1 else _minimize_on_row_space)(
        risk, minimize
    )


def _minimize_on_row_space(risk: EmpiricalRisk, minimize: Minimizer) -> Optimum | None:
    """Weights orthogonal to every sample change no output, and can only add to an L2 penalty."""
    inputs, first = risk.data.design_matrix, int(bool(risk.penalty))  # A bias is not penalized.
    scales = np.abs(inputs).max(axis=0)
    if scales.max() > _MAX_SCALE_RATIO * scales[scales > 0].min():
        return None
    basis = np.zeros((inputs.shape[1], first + len(inputs)))
    basis[:first, :first] = 1.0
    basis[first:, first:] = np.linalg.qr(inputs[:, first:].T).Q
    optimum = _minimize_on_basis(risk, basis, minimize)
    return replace(optimum, is_unique=optimum.is_unique and bool(risk.penalty))


def _minimize_on_working_sets(risk: EmpiricalRisk, minimize: Minimizer) -> Optimum | None:
    """Exchange inputs until the L1 penalty outweighs the loss's slope in all that are left out."""
    input_count = risk.data.design_matrix.shape[1]
    is_used = np.arange(input_count) == 0
    slopes = np.abs(_compute_sample_gradient(risk, np.zeros(risk.parameter_count))).max(axis=0)
    for _ in range(_MAX_WORKING_SETS):
        is_used[np.argsort(np.where(is_used, np.inf, -slopes))[: risk.sample_count]] = True
        selection = np.arange(input_count)[:, None] == np.flatnonzero(is_used)
        optimum = _minimize_on_basis(risk, selection.astype(float), minimize)
        if optimum.point is None:
            return None
        gradient = _compute_sample_gradient(risk, optimum.point) / risk.penalty.l1
        slopes = np.abs(gradient).max(axis=0)
        signs = _compute_signs(optimum.point).reshape(gradient.shape)
        # The working set's minimum is stationary, so any departure from that measures the error.
        errors = np.where(signs, np.abs(gradient + signs), np.abs(gradient) - 1)
        errors[:, 0] = np.abs(gradient[:, 0])
        margin = _MIN_SLOPE_MARGIN + _SAFETY_FACTOR * errors[:, is_used].max()
        if not margin < _MAX_SLOPE_MARGIN:
            return None
        is_binding = slopes > 1 - margin
        if not is_binding[~is_used].any():
            return optimum
        is_used[1:] &= is_binding[1:]
    return None


def _minimize_on_basis(risk: EmpiricalRisk, basis: FloatArray, minimize: Minimizer) -> Optimum:
    """Minimize with each output's weights in the span of `basis`, which preserves the penalty."""
    ((output_count, _),) = risk.model.layout.shapes
    model = LinearModel(basis.shape[1], output_count)
    data = DataSplit(risk.data.design_matrix @ basis, risk.data.targets)
    reduced = replace(
        risk, model=model, penalty=replace(risk.penalty, layout=model.layout), data=data
    )
    optimum = minimize(reduced)
    if optimum.point is None:
        return optimum
    return replace(optimum, point=(optimum.point.reshape(output_count, -1) @ basis.T).ravel())


def _compute_signs(point: FloatArray) -> FloatArray:
    """Return 0 for a weight that an interior-point method has left only near zero."""
    return np.asarray(np.sign(point) * (np.abs(point) > _KINK_TOLERANCE * np.abs(point).max()))


def _compute_sample_gradient(risk: EmpiricalRisk, point: FloatArray) -> FloatArray:
    """Return the gradient without the penalty, in shape (output_count, input_count).

    At a kink, a sample takes the subgradient that comes closest to making `point` stationary.
    """
    loss, inputs, targets = risk.loss, risk.data.design_matrix, risk.data.targets
    outputs = risk.compute_outputs(point, risk.data)
    derivatives = loss.compute_derivatives(outputs, targets)
    if loss.is_piecewise_linear:
        kink_outputs = targets * (1.0 if loss.kink is None else loss.kink)
        is_at_kink = np.abs(outputs[:, 0] - kink_outputs) <= _KINK_TOLERANCE * np.abs(targets).max()
        derivatives[is_at_kink] = 0.0
        signs, is_bias = _compute_signs(point), ~risk.penalty.layout.penalty_mask
        is_free = (signs != 0) | is_bias
        gradient = derivatives[:, 0] @ inputs
        gradient += np.where(is_bias, 0.0, risk.penalty.l1 / risk.sample_weight * signs)
        subgradients = np.linalg.lstsq(inputs[is_at_kink][:, is_free].T, -gradient[is_free])[0]
        # The derivatives on both sides of the kink bound a subgradient.
        low, high = (loss.derivative(kink_outputs + side, targets) for side in (-1.0, 1.0))
        derivatives[is_at_kink, 0] = subgradients
        derivatives[:, 0] = np.clip(derivatives[:, 0], low, high)
    return np.asarray(risk.sample_weight * derivatives.T @ inputs)
