"""Feature expansion: from encoded inputs to the design matrix (1, x₁, x₂, …, nonlinear terms)."""

from dataclasses import dataclass

import numpy as np

from descentlab.core import portable_math
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.config import PreprocessingConfig

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
SINE_FREQUENCY = 3  # Over a standardized feature, sin x alone is nearly a straight line.
_BLOCK_ROWS = 4_096  # Their terms stay in the processor's cache.
_WIDTH_PER_SPACING = 0.7  # Wider radial functions are so collinear that descent is very slow.


def format_subscript(letter: str, index: int) -> str:
    """Return `letter` with `index` as its subscript, such as w₁."""
    return letter + str(index).translate(_SUBSCRIPTS)


def format_power(base: str, exponent: int) -> str:
    """Return `base` with `exponent` as its superscript, which is omitted for 1."""
    return base if exponent == 1 else base + str(exponent).translate(_SUPERSCRIPTS)


@dataclass(frozen=True, eq=False)
class FeatureExpansion:
    """Nonlinear terms use only the first two inputs, which are the plotted ones."""

    input_count: int
    powers: tuple[tuple[int, ...], ...]  # One monomial each.
    centers: FloatArray  # One row for each radial function exp(−‖(x − center) / widths‖² / 2).
    widths: FloatArray
    sine_count: int = 0  # The first inputs that have a term sin(`SINE_FREQUENCY`·x).

    @property
    def term_count(self) -> int:
        return 1 + self.input_count + len(self.powers) + self.sine_count + len(self.centers)

    @property
    def symbols(self) -> list[str]:
        linear = [format_subscript("x", index + 1) for index in range(self.input_count)]
        monomials = [
            "".join(format_power(linear[axis], power) for axis, power in enumerate(powers) if power)
            for powers in self.powers
        ]
        sines = [f"sin {SINE_FREQUENCY}{symbol}" for symbol in linear[: self.sine_count]]
        radial = [format_subscript("φ", index + 1) for index in range(len(self.centers))]
        return ["1", *linear, *monomials, *sines, *radial]

    def transform(self, inputs: FloatArray) -> FloatArray:
        """Map `inputs` of shape (sample_count, input_count) to (sample_count, term_count)."""
        terms = np.empty((len(inputs), self.term_count))
        for begin in range(0, len(inputs), _BLOCK_ROWS):
            block = slice(begin, begin + _BLOCK_ROWS)
            terms[block] = self._compute_terms(inputs[block]).T
        return terms

    @np.errstate(all="ignore")
    def _compute_terms(self, inputs: FloatArray) -> FloatArray:
        """Return shape (term_count, sample_count), in which each term is contiguous."""
        terms = np.ones((self.term_count, len(inputs)))
        terms[1 : 1 + self.input_count] = inputs.T
        for row, powers in enumerate(self.powers, 1 + self.input_count):
            term = terms[row]
            for axis, power in enumerate(powers):
                for _ in range(power):
                    term *= terms[1 + axis]
        for axis in range(self.sine_count):
            row = 1 + self.input_count + len(self.powers) + axis
            terms[row] = portable_math.sin(SINE_FREQUENCY * inputs[:, axis])
        if len(self.centers):
            squared_distances = sum(
                ((inputs[:, axis] - self.centers[:, [axis]]) / width) ** 2
                for axis, width in enumerate(self.widths)
            )
            terms[-len(self.centers) :] = portable_math.exp(-squared_distances / 2)
        return terms


def fit_expansion(inputs: FloatArray, config: PreprocessingConfig) -> FeatureExpansion:
    """Fit `config`'s expansion to training `inputs` of shape (sample_count, input_count)."""
    plotted = inputs[:, :2]
    axis_count = plotted.shape[1]
    powers: list[tuple[int, ...]] = []
    centers, widths = np.empty((0, axis_count)), np.ones(axis_count)
    if config.expansion == "polynomial":
        for degree in range(2, config.degree + 1):
            pairs = [(degree - second, second) for second in range(degree + 1)]
            powers += pairs if axis_count == 2 else [(degree,)]
    elif config.expansion == "radial":
        low, high = plotted.min(axis=0), plotted.max(axis=0)
        ticks = np.linspace(low, high, config.grid_size).T
        centers = np.column_stack([axis.ravel() for axis in np.meshgrid(*ticks)])
        widths = np.where(high > low, _WIDTH_PER_SPACING * (high - low) / (config.grid_size - 1), 1)
    elif config.expansion == "chosen":
        powers += ([(2, 0), (0, 2)] if axis_count == 2 else [(2,)]) * config.has_squares
        powers += [(1, 1)] * (config.has_product and axis_count == 2)
    sine_count = axis_count * (config.expansion == "chosen" and config.has_sines)
    return FeatureExpansion(inputs.shape[1], tuple(powers), centers, widths, sine_count)
