"""The gradient and Hessian of a linear model's softmax risk, sample by sample."""

from typing import NamedTuple

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.kernels.dispatch import jitable
from descentlab.core.descent.kernels.linear import get_sample, reduce_gradient
from descentlab.core.descent.kernels.loop import Batch, create_step_kernel
from descentlab.core.descent.kernels.update import call_compiled_rule
from descentlab.core.descent.losses.softmax import LOSS, write_softmax, write_softmax_derivative

for _function in (*LOSS.helpers, write_softmax_derivative):
    jitable(_function)


class SoftmaxRiskArguments(NamedTuple):
    design_matrix: FloatArray
    targets: FloatArray
    is_mean: bool
    l1: float
    l2: float
    outputs: FloatArray  # A buffer of shape (class_count,).
    factors: FloatArray  # Another, for one sample's probabilities or derivatives.


@jitable
def _write_outputs(risk: SoftmaxRiskArguments, parameters: FloatArray, sample: int) -> None:
    width = risk.design_matrix.shape[1]
    for k in range(len(risk.outputs)):
        output = 0.0
        for j in range(width):
            output += risk.design_matrix[sample, j] * parameters[k * width + j]
        risk.outputs[k] = output


@jitable
def write_gradient(
    risk: SoftmaxRiskArguments, parameters: FloatArray, batch: Batch, gradient: FloatArray
) -> None:
    """Write `EmpiricalRisk.compute_gradient` of `batch` to `gradient`."""
    width = risk.design_matrix.shape[1]
    for j in range(len(gradient)):
        gradient[j] = 0.0
    for index in range(batch.begin, batch.end):
        sample = get_sample(risk, batch.order, index) if len(batch.order) else index
        _write_outputs(risk, parameters, sample)
        write_softmax_derivative(risk.outputs, risk.targets[sample], risk.factors)
        for k in range(len(risk.factors)):
            derivative = risk.factors[k]
            for j in range(width):
                gradient[k * width + j] += derivative * risk.design_matrix[sample, j]
    reduce_gradient(risk, parameters, batch, gradient)


@jitable
def write_hessian(risk: SoftmaxRiskArguments, parameters: FloatArray, hessian: FloatArray) -> None:
    """Write the upper triangle of the Hessian over all samples, made invertible."""
    inputs, probabilities, size = risk.design_matrix, risk.factors, len(parameters)
    width, class_count = inputs.shape[1], len(probabilities)
    sample_weight = 1 / len(inputs) if risk.is_mean else 1.0
    for row in range(size):
        for column in range(size):
            hessian[row, column] = risk.l2 if row == column and row % width > 0 else 0.0
    for sample in range(len(inputs)):
        _write_outputs(risk, parameters, sample)
        write_softmax(risk.outputs, probabilities)
        for k in range(class_count):
            variance = 0.0  # pₖ·(1 − pₖ), without cancellation.
            for m in range(class_count):
                variance += probabilities[k] * probabilities[m] * (m != k)
            for m in range(k, class_count):
                curvature = variance if m == k else -probabilities[k] * probabilities[m]
                for i in range(width):
                    factor = sample_weight * curvature * inputs[sample, i]
                    for j in range(width):
                        hessian[k * width + i, m * width + j] += factor * inputs[sample, j]
    add_shift_curvature(hessian, width, risk.l2 > 0)


def add_shift_curvature(hessian: FloatArray, width: int, is_penalized: bool) -> None:
    """Make Newton's step equal the pseudoinverse's.

    The loss is constant along a shift of one weight in every class, unless a penalty applies to
    it. With any curvature along those shifts, the step has no component there.
    """
    size = hessian.shape[1]
    for j in range(1 if is_penalized else width):
        shift_curvature = 0.0
        for row in range(j, size, width):
            shift_curvature += hessian[row, row] * (width / size) * (width / size)
        for row in range(j, size, width):
            for column in range(row, size, width):
                hessian[row, column] += shift_curvature


@jitable
def run_plain_sgd(
    risk: SoftmaxRiskArguments, parameters: FloatArray, batch: Batch, rate: float
) -> None:
    """Fuse gradient and update for unpenalized single-sample steps. The digits do not change."""
    width = risk.design_matrix.shape[1]
    for index in range(batch.begin, batch.end):
        sample = get_sample(risk, batch.order, index)
        _write_outputs(risk, parameters, sample)
        write_softmax_derivative(risk.outputs, risk.targets[sample], risk.factors)
        for k in range(len(risk.factors)):
            derivative = risk.factors[k]
            for j in range(width):
                parameters[k * width + j] -= rate * (derivative * risk.design_matrix[sample, j])


jitable(add_shift_curvature)  # Not as a decorator, because exported scripts quote the function.
run_softmax_steps = create_step_kernel(
    write_gradient, write_hessian, call_compiled_rule, run_plain_sgd
)
