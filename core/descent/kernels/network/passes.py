"""The forward and backward passes over blocks of samples.

A block's values are flat matrices with one row for each unit and one column for each sample, so
that a vector instruction serves several samples. Each layer's rows follow those of the layer
before, the input layer's first. A row of ones comes before a layer's units, for the next biases.
"""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.dropout import compute_dropout_scale, mix_key
from descentlab.core.descent.kernels.dispatch import jitable
from descentlab.core.descent.kernels.loop import Batch
from descentlab.core.descent.kernels.losses import apply_loss
from descentlab.core.descent.kernels.network import functions
from descentlab.core.descent.kernels.network.matrices import (
    add_row_products,
    multiply_matrices,
    pad_to_vector,
)

BLOCK_SIZE = 48  # Samples. It fixes the order of sums. A power of two would thrash the cache.
_ALIGNMENT = 8  # Elements in a cache line.

jitable(mix_key)
jitable(compute_dropout_scale)


class NetworkArguments(NamedTuple):
    design_matrix: FloatArray
    targets: FloatArray
    layer_sizes: IntArray
    activation_index: int  # Into `COMPILED_ACTIVATIONS`.
    loss_index: int  # Into `COMPILED_LOSSES`, or `COMPILED_MULTI_OUTPUT_LOSSES`.
    loss_parameter: float
    dropout: float
    seed: int
    buffers: FloatArray  # From `allocate_buffers`. One thread at a time may use them.


_BUFFER_COUNT = 5  # The rows of `buffers`:
_ACTIVATIONS, _SLOPES, _DELTAS, _OUTPUTS, _TARGETS = range(_BUFFER_COUNT)


def allocate_buffers(layer_sizes: tuple[int, ...]) -> FloatArray:
    """Return zeroed working memory whose rows start on cache lines."""
    size = (sum(layer_sizes) + len(layer_sizes)) * BLOCK_SIZE
    memory = np.zeros(_BUFFER_COUNT * size + _ALIGNMENT)
    start = -(memory.ctypes.data // memory.itemsize) % _ALIGNMENT
    return memory[start : start + _BUFFER_COUNT * size].reshape(_BUFFER_COUNT, size)


@jitable
def get_sample(batch: Batch, index: int) -> int:
    """Return the batch's sample at `index`, which is its last one for a column of padding."""
    position = min(batch.begin + index, batch.end - 1)
    return int(batch.order[position]) if len(batch.order) else position


@jitable
def load_block(network: NetworkArguments, block: Batch) -> None:
    """Write the input layer, every row of ones and the targets of at most `BLOCK_SIZE` samples."""
    width, sizes = pad_to_vector(block.end - block.begin), network.layer_sizes
    buffers = network.buffers
    for column in range(width):
        sample = np.uint64(get_sample(block, column))  # Unsigned, so that no index wraps around.
        buffers[_TARGETS, column] = network.targets[sample]
        index = np.uint64(column)
        for j in range(np.uint64(sizes[0] + 1)):
            buffers[_ACTIVATIONS, index] = network.design_matrix[sample, j]
            index += np.uint64(width)
        for layer in range(np.uint64(1), np.uint64(len(sizes) - 1)):
            buffers[_ACTIVATIONS, index] = 1.0
            index += np.uint64((sizes[layer] + 1) * width)


@jitable
def run_forward(
    network: NetworkArguments, parameters: FloatArray, block: Batch, needs_slopes: bool
) -> None:
    """Write the loaded block's activations and outputs.

    Dropout applies if `block.step` is positive. `run_backward` requires `needs_slopes`.
    """
    width, sizes = pad_to_vector(block.end - block.begin), network.layer_sizes
    activations, slopes = network.buffers[_ACTIVATIONS], network.buffers[_SLOPES]
    offset = source = first_unit = 0
    for layer in range(1, len(sizes)):
        depth, unit_count, is_hidden = sizes[layer - 1] + 1, sizes[layer], layer < len(sizes) - 1
        begin = source + (depth + 1) * width
        end = begin + unit_count * width
        multiply_matrices(
            (parameters, offset),
            (activations, source),
            (slopes, begin) if is_hidden else (network.buffers[_OUTPUTS], 0),
            (depth, 1),
            (unit_count, depth, width),
        )
        if is_hidden:
            sums, values = slopes[begin:end], activations[begin:end]
            functions.activate(network.activation_index, (sums, values, needs_slopes))
            if block.step > 0 and network.dropout > 0:
                _apply_dropout(network, block, first_unit, values, sums)
        offset, source = offset + unit_count * depth, begin - width
        first_unit += unit_count


@jitable
def _apply_dropout(
    network: NetworkArguments, block: Batch, first_unit: int, values: FloatArray, slopes: FloatArray
) -> None:
    width = pad_to_vector(block.end - block.begin)
    step_key = mix_key(np.uint64(network.seed), block.step)
    for column in range(block.end - block.begin):
        sample_key = mix_key(step_key, get_sample(block, column))
        for unit in range(len(values) // width):
            scale = compute_dropout_scale(mix_key(sample_key, first_unit + unit), network.dropout)
            values[np.uint64(unit * width + column)] *= scale
            slopes[np.uint64(unit * width + column)] *= scale


@jitable
def copy_outputs(network: NetworkArguments, outputs: FloatArray) -> None:
    """Copy the block's outputs to `outputs`, of shape (sample_count, output_count)."""
    for column in range(len(outputs)):
        for k in range(outputs.shape[1]):
            outputs[column, k] = network.buffers[_OUTPUTS, k * pad_to_vector(len(outputs)) + column]


@jitable
def sum_losses(network: NetworkArguments, count: int) -> float:
    """Return the total loss of the block's `count` samples, overwriting their outputs."""
    width, targets, total = pad_to_vector(count), network.buffers[_TARGETS], 0.0
    outputs = network.buffers[_OUTPUTS][: network.layer_sizes[-1] * width]
    if network.layer_sizes[-1] == 1:
        apply_loss(network.loss_index, (outputs, targets, network.loss_parameter))
        for column in range(count):
            total += outputs[column]
    else:
        for column in range(count):
            arguments = outputs[column::width], targets[column]
            total += float(functions.compute_multi_output_loss(network.loss_index, arguments))
    return total


@jitable
def _write_output_deltas(network: NetworkArguments, count: int) -> None:
    """Overwrite the outputs of the block's `count` samples with the loss's derivatives in them."""
    width, output_count = pad_to_vector(count), network.layer_sizes[-1]
    outputs, targets = network.buffers[_OUTPUTS][: output_count * width], network.buffers[_TARGETS]
    if output_count == 1:
        arguments = outputs, targets, network.loss_parameter
        functions.apply_loss_derivative(network.loss_index, arguments)
    else:
        row = network.buffers[_DELTAS][:output_count]  # The input layer has no deltas.
        for column in range(count):
            derivatives = outputs[column::width]
            for k in range(output_count):
                row[k] = derivatives[k]
            functions.write_multi_output_derivatives(
                network.loss_index, (row, targets[column], derivatives)
            )
    for column in range(count, width):  # The padding adds nothing to the gradient.
        for k in range(output_count):
            outputs[k * width + column] = 0.0


@jitable
def run_backward(
    network: NetworkArguments, parameters: FloatArray, count: int, gradient: FloatArray
) -> None:
    """Add the gradient of the block's `count` samples to `gradient`, overwriting the outputs."""
    _write_output_deltas(network, count)
    width, sizes, buffers = pad_to_vector(count), network.layer_sizes, network.buffers
    deltas, offset, source = buffers[_DELTAS], len(parameters), 0
    for layer in range(len(sizes) - 1):
        source += (sizes[layer] + 1) * width
    for layer in range(len(sizes) - 1, 0, -1):
        depth, unit_count = sizes[layer - 1] + 1, sizes[layer]
        upstream = (deltas, source + width) if layer < len(sizes) - 1 else (buffers[_OUTPUTS], 0)
        offset, source = offset - unit_count * depth, source - depth * width
        inputs = buffers[_ACTIVATIONS], source
        add_row_products(upstream, inputs, (gradient, offset), (unit_count, width, depth))
        if layer > 1:
            begin, end = source + width, source + depth * width
            multiply_matrices(
                (parameters, offset + 1),
                upstream,
                (deltas, begin),
                (1, depth),
                (depth - 1, unit_count, width),
            )
            for j in range(np.uint64(begin), np.uint64(end)):
                deltas[j] *= buffers[_SLOPES, j]
