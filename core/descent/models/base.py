"""The `Model` interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class ParameterLayout:
    """The matrices that a flat parameter vector holds in row-major order.

    A matrix has one row for each unit, and a row starts with the unit's bias.
    """

    names: tuple[str, ...]
    shapes: tuple[tuple[int, int], ...]

    @cached_property
    def penalty_mask(self) -> BoolArray:
        """Shape (parameter_count,); False for every bias."""
        return np.concatenate(
            [np.tile(np.arange(width) > 0, units) for units, width in self.shapes]
        )

    @cached_property
    def parameter_count(self) -> int:
        return sum(units * width for units, width in self.shapes)

    def find_input(self, index: int) -> int | None:
        """Return the design matrix's column that parameter `index` multiplies, if there is one."""
        units, width = self.shapes[0]
        return index % width if index < units * width else None


class Model(ABC):
    @property
    @abstractmethod
    def layout(self) -> ParameterLayout: ...

    @abstractmethod
    def initialize_parameters(self) -> FloatArray:
        """Return the default starting point, of shape (parameter_count,)."""

    @abstractmethod
    def forward(self, parameters: FloatArray, inputs: FloatArray) -> FloatArray:
        """Return the outputs.

        Args:
            parameters: Shape (parameter_count,), or (vector_count, parameter_count).
            inputs: A design matrix, of shape (sample_count, input_count).

        Returns:
            Shape (sample_count, output_count), or (vector_count, sample_count, output_count).
        """

    @abstractmethod
    def backward(
        self, parameters: FloatArray, inputs: FloatArray, output_gradients: FloatArray
    ) -> FloatArray:
        """Return the gradient in `parameters` of Σ `output_gradients` · outputs.

        Args:
            parameters: Shape (parameter_count,).
            inputs: Shape (sample_count, input_count).
            output_gradients: Shape (sample_count, output_count).

        Returns:
            Shape (parameter_count,).
        """
