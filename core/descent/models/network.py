"""A dense neural network in NumPy, with every intermediate value. Training uses its kernel."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.activations import Activation
from descentlab.core.descent.dropout import compute_dropout_scales
from descentlab.core.descent.initializers import INITIALIZERS, Initializer, draw_layer
from descentlab.core.descent.models.base import Model, ParameterLayout

MAX_HIDDEN_LAYERS = 6
MAX_UNITS = 64
_BLOCK_BYTES = 1 << 18


class ParameterPosition(NamedTuple):
    """`layers[layer][unit, source]` of `Network.split_layers`. Source 0 is the bias."""

    layer: int
    unit: int
    source: int


class LayerValues(NamedTuple):
    """One layer's forward pass. Each array has shape (..., sample_count, its own width)."""

    inputs: FloatArray  # Without the constant 1.
    pre_activations: FloatArray
    activations: FloatArray  # Before dropout. For the last layer, the outputs.
    dropout_scales: FloatArray | None = None


class LayerGradients(NamedTuple):
    """One layer's backward pass."""

    activation_gradients: FloatArray  # ∂E/∂a, of shape (sample_count, unit_count).
    slopes: FloatArray  # ∂a/∂z, in the same shape.
    deltas: FloatArray  # ∂E/∂z, their product.
    gradient: FloatArray  # Summed over the samples, in the shape of the layer's parameters.


@dataclass(frozen=True)
class Network(Model):
    """Dense layers with one `activation` for the hidden ones, and a linear output.

    The initializer, the dropout probability and their `seed` do not change the function, so
    networks that differ only in them are equal.
    """

    layer_sizes: tuple[int, ...]  # The inputs without the constant, the hidden layers, the outputs.
    activation: Activation
    initializer: Initializer = field(default=INITIALIZERS["xavier"], compare=False)
    seed: int = field(default=0, compare=False)
    dropout: float = field(default=0.0, compare=False)

    @property
    def hidden_sizes(self) -> tuple[int, ...]:
        return self.layer_sizes[1:-1]

    @property
    def output_count(self) -> int:
        return self.layer_sizes[-1]

    @cached_property
    def layout(self) -> ParameterLayout:
        shapes = tuple((units, 1 + inputs) for inputs, units in pairwise(self.layer_sizes))
        return ParameterLayout(tuple(f"W{index + 1}" for index in range(len(shapes))), shapes)

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate((units * width for units, width in self.layout.shapes), initial=0))

    def split_layers(self, parameters: FloatArray) -> list[FloatArray]:
        """Return a view of shape (..., unit_count, 1 + input_count) for each layer."""
        return [
            parameters[..., begin:end].reshape(*parameters.shape[:-1], *shape)
            for (begin, end), shape in zip(pairwise(self._offsets), self.layout.shapes, strict=True)
        ]

    def get_position(self, index: int) -> ParameterPosition:
        """Return where the parameter at `index` of the flat vector is."""
        layer = bisect_right(self._offsets, index) - 1
        unit, source = divmod(index - self._offsets[layer], self.layout.shapes[layer][1])
        return ParameterPosition(layer, unit, source)

    def get_index(self, position: ParameterPosition) -> int:
        """Invert `get_position`."""
        layer, unit, source = position
        return self._offsets[layer] + unit * self.layout.shapes[layer][1] + source

    def initialize_parameters(self) -> FloatArray:
        generator = np.random.default_rng(self.seed)
        layers = (
            draw_layer(self.initializer, generator, *sizes) for sizes in pairwise(self.layer_sizes)
        )
        return np.concatenate([layer.ravel() for layer in layers])

    def draw_dropout_scales(self, step: int, samples: IntArray) -> list[FloatArray] | None:
        """Return each hidden layer's factors in `step` for the training `samples`, if any."""
        sizes = self.hidden_sizes
        if not (self.dropout and sizes):
            return None
        scales = compute_dropout_scales(self.seed, step, samples, sum(sizes), self.dropout)
        return np.split(scales, np.cumsum(sizes)[:-1], axis=1)

    @np.errstate(all="ignore")
    def trace_forward(
        self,
        parameters: FloatArray,
        inputs: FloatArray,
        dropout_scales: Sequence[FloatArray] | None = None,
    ) -> list[LayerValues]:
        """Return each layer's values, the output layer's last. See `Model.forward`."""
        trace: list[LayerValues] = []
        values = inputs[:, 1:]
        for index, layer in enumerate(self.split_layers(parameters)):
            sums = (layer[..., 1:] @ values.mT).mT  # Samples are contiguous, for long inner loops.
            sums += layer[..., None, :, 0]
            if index == len(self.hidden_sizes):
                trace.append(LayerValues(values, sums, sums))
                break
            activations = np.asarray(self.activation.function(sums))
            scales = dropout_scales[index] if dropout_scales else None
            trace.append(LayerValues(values, sums, activations, scales))
            values = activations if scales is None else activations * scales
        return trace

    @np.errstate(all="ignore")
    def trace_backward(
        self, parameters: FloatArray, trace: Sequence[LayerValues], output_gradients: FloatArray
    ) -> list[LayerGradients]:
        """Return each layer's gradients, in the order of `trace`. See `Model.backward`."""
        gradients: list[LayerGradients] = []
        upstream = output_gradients
        for layer, values in zip(self.split_layers(parameters)[::-1], trace[::-1], strict=True):
            inputs, sums, activations, scales = values
            if scales is not None:
                upstream = upstream * scales
            is_output = not gradients
            slopes = np.asarray(
                np.ones_like(sums) if is_output else self.activation.derivative(sums, activations)
            )
            deltas = upstream * slopes
            gradient = np.column_stack([deltas.sum(axis=0), deltas.T @ inputs])
            gradients.append(LayerGradients(upstream, slopes, deltas, gradient))
            upstream = deltas @ layer[:, 1:]
        return gradients[::-1]

    def forward(self, parameters: FloatArray, inputs: FloatArray) -> FloatArray:
        # In blocks, whose hidden values fit in the processor's cache.
        size = max(1, _BLOCK_BYTES // (sum(self.layer_sizes) * parameters[..., 0].nbytes))
        blocks = (inputs[begin : begin + size] for begin in range(0, max(len(inputs), 1), size))
        outputs = [self.trace_forward(parameters, block)[-1].activations for block in blocks]
        return np.concatenate(outputs, axis=-2)

    def backward(
        self, parameters: FloatArray, inputs: FloatArray, output_gradients: FloatArray
    ) -> FloatArray:
        trace = self.trace_forward(parameters, inputs)
        layers = self.trace_backward(parameters, trace, output_gradients)
        return np.concatenate([layer.gradient.ravel() for layer in layers])
