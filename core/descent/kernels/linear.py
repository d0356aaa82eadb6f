"""The gradient and Hessian of a linear model's empirical risk, sample by sample."""

import math
from typing import NamedTuple, Protocol

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.elementwise import Real, exp
from descentlab.core.descent.kernels.dispatch import create_dispatcher, jitable, with_parameter
from descentlab.core.descent.kernels.loop import Batch, create_step_kernel
from descentlab.core.descent.kernels.portable import make_portable
from descentlab.core.descent.kernels.update import call_compiled_rule
from descentlab.core.descent.losses import LOSSES, MultiOutputLoss
from descentlab.core.descent.penalties import penalty_derivative

_PREFETCH_DISTANCE = 12  # Samples.
_CACHED_ELEMENTS = 4_000
_INDEX_MASK = 2**32 - 1  # Changes no index, but spares Numba its test for a negative one.
COMPILED_LOSSES = [loss for loss in LOSSES.values() if not isinstance(loss, MultiOutputLoss)]
# Clipping has the same digits in portable form, where it compiles to fewer instructions.
_derivative = create_dispatcher(
    [
        make_portable(with_parameter(loss.derivative))
        if loss.has_linear_tails
        else with_parameter(loss.derivative)
        for loss in COMPILED_LOSSES
    ]
)
_second_derivative = create_dispatcher(
    [with_parameter(loss.second_derivative) for loss in COMPILED_LOSSES]
)
jitable(exp)
jitable(penalty_derivative)


class LinearRiskArguments(NamedTuple):
    design_matrix: FloatArray
    targets: FloatArray
    loss_index: int  # Into `COMPILED_LOSSES`.
    is_mean: bool
    l1: float
    l2: float
    loss_parameter: float = 0.0
    kink: float = math.nan  # Of the loss max(0, kink − margin); NaN for any other loss.


class RiskArguments(Protocol):
    """What the arguments of every linear model's kernel have."""

    @property
    def design_matrix(self) -> FloatArray: ...
    @property
    def targets(self) -> FloatArray: ...
    @property
    def is_mean(self) -> bool: ...
    @property
    def l1(self) -> float: ...
    @property
    def l2(self) -> float: ...


def prefetch(array: FloatArray, row: int) -> None:
    """When compiled, start loading `array[row]` into the processor's cache."""


@jitable
def get_sample(risk: RiskArguments, order: IntArray, index: int) -> int:
    """Return `order[index]`, and prefetch a later sample unless all fit in the cache."""
    if risk.design_matrix.size > _CACHED_ELEMENTS:
        upcoming = order[min(index + _PREFETCH_DISTANCE, len(order) - 1) & _INDEX_MASK]
        prefetch(risk.design_matrix, upcoming)
        prefetch(risk.targets, upcoming)
    return int(order[index & _INDEX_MASK]) & _INDEX_MASK


@jitable
def _compute_output(risk: LinearRiskArguments, parameters: FloatArray, sample: int) -> float:
    output = 0.0
    for j in range(risk.design_matrix.shape[1]):
        output += risk.design_matrix[sample, j] * parameters[j]
    return output


@jitable
def _compute_derivative(risk: LinearRiskArguments, output: float, sample: int) -> Real:
    return _derivative(risk.loss_index, (output, risk.targets[sample], risk.loss_parameter))


@jitable
def _add_four_gradients(
    risk: LinearRiskArguments,
    parameters: FloatArray,
    order: IntArray,
    index: int,
    gradient: FloatArray,
) -> None:
    """Add four samples from `index`, in order. The processor overlaps their independent sums."""
    inputs, a, b, c, d = risk.design_matrix, index, index + 1, index + 2, index + 3
    if len(order):
        a, b = get_sample(risk, order, a), get_sample(risk, order, b)
        c, d = get_sample(risk, order, c), get_sample(risk, order, d)
    a, b, c, d = a & _INDEX_MASK, b & _INDEX_MASK, c & _INDEX_MASK, d & _INDEX_MASK
    output_a = output_b = output_c = output_d = 0.0
    for j in range(len(gradient)):
        output_a += inputs[a, j] * parameters[j]
        output_b += inputs[b, j] * parameters[j]
        output_c += inputs[c, j] * parameters[j]
        output_d += inputs[d, j] * parameters[j]
    error_a = _compute_derivative(risk, output_a, a)
    error_b = _compute_derivative(risk, output_b, b)
    error_c = _compute_derivative(risk, output_c, c)
    error_d = _compute_derivative(risk, output_d, d)
    for j in range(len(gradient)):
        total = gradient[j] + error_a * inputs[a, j] + error_b * inputs[b, j]
        gradient[j] = total + error_c * inputs[c, j] + error_d * inputs[d, j]


@jitable
def write_gradient(
    risk: LinearRiskArguments, parameters: FloatArray, batch: Batch, gradient: FloatArray
) -> None:
    """Write `EmpiricalRisk.compute_gradient` of `batch` to `gradient`."""
    size = risk.design_matrix.shape[1]
    for j in range(size):
        gradient[j] = 0.0
    remainder_begin = batch.end - (batch.end - batch.begin) % 4
    for index in range(batch.begin, remainder_begin, 4):
        _add_four_gradients(risk, parameters, batch.order, index, gradient)
    for index in range(remainder_begin, batch.end):
        sample = get_sample(risk, batch.order, index) if len(batch.order) else index
        output = _compute_output(risk, parameters, sample)
        derivative = _compute_derivative(risk, output, sample)
        for j in range(size):
            gradient[j] += derivative * risk.design_matrix[sample, j]
    reduce_gradient(risk, parameters, batch, gradient)


@jitable
def reduce_gradient(
    risk: RiskArguments, parameters: FloatArray, batch: Batch, gradient: FloatArray
) -> None:
    """Turn `gradient`, the sum over `batch`, into a mean if required, and add the penalty's."""
    width = risk.design_matrix.shape[1]
    if risk.is_mean:
        for j in range(len(gradient)):
            gradient[j] /= batch.end - batch.begin
    if risk.l1 > 0 or risk.l2 > 0:
        fraction = 1.0 if risk.is_mean else (batch.end - batch.begin) / len(risk.targets)
        for bias_index in range(0, len(gradient), width):
            for j in range(bias_index + 1, bias_index + width):
                gradient[j] += fraction * penalty_derivative(parameters[j], risk.l1, risk.l2)


@jitable
def write_hessian(risk: LinearRiskArguments, parameters: FloatArray, hessian: FloatArray) -> None:
    """Write the upper triangle of the Hessian over all samples to `hessian`."""
    size, inputs = len(parameters), risk.design_matrix
    sample_weight = 1 / len(inputs) if risk.is_mean else 1.0
    for j in range(size):
        for k in range(j, size):
            hessian[j, k] = risk.l2 if j == k and j > 0 else 0.0
    for sample in range(len(inputs)):
        output = _compute_output(risk, parameters, sample)
        arguments = (output, risk.targets[sample], risk.loss_parameter)
        curvature = sample_weight * _second_derivative(risk.loss_index, arguments)
        for j in range(size):
            for k in range(j, size):
                hessian[j, k] += curvature * inputs[sample, j] * inputs[sample, k]


@jitable
def _compute_step_error(risk: LinearRiskArguments, output: float, sample: int) -> Real:
    """`_compute_derivative` with a branch: once it is predicted, nothing waits for `output`."""
    if risk.targets[sample] * output < risk.kink:
        return float(-risk.targets[sample])
    return _compute_derivative(risk, output, sample)


@jitable
def _is_past_kink(risk: LinearRiskArguments, output: float, sample: int) -> bool:
    """Return whether the derivative is 0 because the margin exceeds the loss's kink."""
    return bool(risk.targets[sample] * output > risk.kink)


@jitable
def run_plain_sgd(
    risk: LinearRiskArguments, parameters: FloatArray, batch: Batch, rate: float
) -> None:
    """Fuse gradient and update for unpenalized single-sample steps. The digits do not change."""
    inputs = risk.design_matrix
    if len(parameters) == 2:  # Two or three parameters stay in the processor's registers.
        w0, w1 = parameters[0], parameters[1]
        for index in range(batch.begin, batch.end):
            sample = get_sample(risk, batch.order, index)
            x1 = inputs[sample, 1]
            output = w0 + x1 * w1
            if not _is_past_kink(risk, output, sample):
                error = _compute_step_error(risk, output, sample)
                w0, w1 = w0 - rate * error, w1 - rate * (error * x1)
        parameters[0], parameters[1] = w0, w1
    elif len(parameters) == 3:
        w0, w1, w2 = parameters[0], parameters[1], parameters[2]
        for index in range(batch.begin, batch.end):
            sample = get_sample(risk, batch.order, index)
            x1, x2 = inputs[sample, 1], inputs[sample, 2]
            output = w0 + x1 * w1 + x2 * w2
            if not _is_past_kink(risk, output, sample):
                error = _compute_step_error(risk, output, sample)
                w0, w1, w2 = w0 - rate * error, w1 - rate * (error * x1), w2 - rate * (error * x2)
        parameters[0], parameters[1], parameters[2] = w0, w1, w2
    else:
        for index in range(batch.begin, batch.end):
            sample = get_sample(risk, batch.order, index)
            output = _compute_output(risk, parameters, sample)
            if not _is_past_kink(risk, output, sample):
                error = _compute_step_error(risk, output, sample)
                for j in range(len(parameters)):
                    parameters[j] -= rate * (error * inputs[sample, j])


run_linear_steps = create_step_kernel(
    write_gradient, write_hessian, call_compiled_rule, run_plain_sgd
)
