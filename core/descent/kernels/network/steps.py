"""A network's gradient and losses over any number of samples, and its step loop."""

from collections.abc import Callable
from typing import NamedTuple

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.dispatch import jitable
from descentlab.core.descent.kernels.loop import Batch, EpochBlock, StepKernel, create_step_kernel
from descentlab.core.descent.kernels.network import passes
from descentlab.core.descent.kernels.network.functions import call_portable_rule, run_update
from descentlab.core.descent.kernels.network.passes import BLOCK_SIZE, NetworkArguments
from descentlab.core.descent.kernels.permutations import GeneratorState, write_permutations
from descentlab.core.descent.kernels.recording import Recorder
from descentlab.core.descent.kernels.update import OptimizerState, UpdateArguments
from descentlab.core.descent.penalties import penalty_derivative


class NetworkRiskArguments(NamedTuple):
    network: NetworkArguments
    is_mean: bool
    l1: float
    l2: float
    penalty_mask: FloatArray  # 0 for a bias, else 1.
    is_summed: bool = False  # The gradient's buffer already has the sum over the batch.


class Evaluation(NamedTuple):
    """What `evaluate_network` computes. An array without elements is skipped."""

    losses: FloatArray  # Shape (vector_count,): the samples' losses are added.
    outputs: FloatArray  # Shape (sample_count, output_count): the rows of the batch's positions.
    gradient: FloatArray  # Shape (parameter_count,): the samples' gradients are added.


class NetworkKernels(NamedTuple):
    run_steps: StepKernel[NetworkRiskArguments]
    evaluate: Callable[[NetworkArguments, FloatArray, Batch, Evaluation], None]
    backend: KernelBackend  # For the run: it shuffles without waiting for the linear kernels.


def evaluate_network(
    network: NetworkArguments, parameter_vectors: FloatArray, batch: Batch, results: Evaluation
) -> None:
    """Write `results` for `batch`. Outputs and a gradient require one vector, and no losses."""
    for begin in range(batch.begin, batch.end, BLOCK_SIZE):
        count = min(BLOCK_SIZE, batch.end - begin)
        block = Batch(batch.order, begin, begin + count, batch.step)
        passes.load_block(network, block)
        for index in range(len(parameter_vectors)):
            passes.run_forward(network, parameter_vectors[index], block, len(results.gradient) > 0)
            if len(results.losses):
                results.losses[index] += passes.sum_losses(network, count)
        if len(results.outputs):
            passes.copy_outputs(network, results.outputs[begin : begin + count])
        if len(results.gradient):
            passes.run_backward(network, parameter_vectors[0], count, results.gradient)


@jitable
def _write_gradient(
    risk: NetworkRiskArguments, parameters: FloatArray, batch: Batch, gradient: FloatArray
) -> None:
    count = batch.end - batch.begin
    if not risk.is_summed:
        for j in range(len(gradient)):
            gradient[j] = 0.0
        for begin in range(batch.begin, batch.end, BLOCK_SIZE):
            block = Batch(batch.order, begin, min(begin + BLOCK_SIZE, batch.end), batch.step)
            passes.load_block(risk.network, block)
            passes.run_forward(risk.network, parameters, block, len(gradient) > 0)
            passes.run_backward(risk.network, parameters, block.end - begin, gradient)
    if risk.is_mean:
        for j in range(len(gradient)):
            gradient[j] /= count
    if risk.l1 > 0 or risk.l2 > 0:
        fraction = 1.0 if risk.is_mean else count / len(risk.network.targets)
        for j in range(len(gradient)):
            derivative = penalty_derivative(parameters[j], risk.l1, risk.l2)
            gradient[j] += risk.penalty_mask[j] * fraction * derivative


_run_steps = jitable(
    create_step_kernel(_write_gradient, None, call_portable_rule, None, run_update)
)
jitable(write_permutations)


# Numba caches a kernel in a directory named after its module's, so these two are defined here.
def run_network_steps(
    risk: NetworkRiskArguments,
    update: UpdateArguments,
    epochs: EpochBlock,
    state: OptimizerState,
    recorder: Recorder,
    step: int,
    last_step: int,
) -> None:
    _run_steps(risk, update, epochs, state, recorder, step, last_step)


def write_orders(state: GeneratorState, swaps: IntArray, orders: IntArray) -> None:
    write_permutations(state, swaps, orders)
