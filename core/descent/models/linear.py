"""The model that is linear in its parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.base import Model, ParameterLayout


@dataclass(frozen=True)
class LinearModel(Model):
    """fₖ(x) = wₖ·x for each output k. The design matrix's first column is 1, for the biases."""

    input_count: int
    output_count: int = 1

    @cached_property
    def layout(self) -> ParameterLayout:
        return ParameterLayout(("w",), ((self.output_count, self.input_count),))

    def initialize_parameters(self) -> FloatArray:
        return np.zeros(self.layout.parameter_count)

    def forward(self, parameters: FloatArray, inputs: FloatArray) -> FloatArray:
        if self.output_count == 1:
            return (inputs @ parameters.T).T[..., None]
        # One matrix product, after which each output's samples are contiguous in memory.
        outputs = parameters.reshape(-1, self.input_count) @ inputs.T
        shape = *parameters.shape[:-1], self.output_count, len(inputs)
        return outputs.reshape(shape).swapaxes(-1, -2)

    def backward(
        self, parameters: FloatArray, inputs: FloatArray, output_gradients: FloatArray
    ) -> FloatArray:
        return (output_gradients.T @ inputs).ravel()
