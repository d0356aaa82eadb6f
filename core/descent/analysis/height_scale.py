"""The power law that spaces contour levels and maps losses to colors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray

_EXPONENT_BOUNDS = (1.0, 6.0)
_MEDIAN_POSITION = 0.63  # That of a round bowl under the default exponent.
# A tail's probability, and how far an extreme may lie beyond it, relative to the range between the
# two tails. The first clips a pole along a line, and the second one at a point.
_FENCES = ((0.01, 4.0), (0.001, 0.5))


@dataclass(frozen=True)
class HeightScale:
    """Maps the losses from `low` to `high` to positions in [0, 1]."""

    low: float
    high: float
    exponent: float = 2.5  # Above 1, equally spaced positions are denser near `low`.

    @classmethod
    @np.errstate(all="ignore")
    def fit(cls, losses: FloatArray) -> HeightScale:
        """Return the scale that spreads the finite `losses` evenly, ignoring those near a pole."""
        values = losses[np.abs(losses) < 1e300]
        if not len(values):
            return cls(0.0, 0.0)
        values = np.sort(values)
        low, median, high = values[[0, len(values) // 2, -1]].tolist()
        for probability, ratio in _FENCES:
            index = int(probability * len(values))
            lower, upper = values[[index, -1 - index]].tolist()
            if upper - lower > 1e-9 * max(abs(lower), abs(upper)):
                low = max(low, lower - ratio * (upper - lower))
                high = min(high, upper + ratio * (upper - lower))
        fraction = (median - low) / (high - low) if high > low else 1.0
        exponent = math.log(max(fraction, 1e-300), _MEDIAN_POSITION)
        return cls(low, high, float(np.clip(exponent, *_EXPONENT_BOUNDS)))

    @property
    def is_degenerate(self) -> bool:
        """Whether the range is not finite, or no wider than rounding error."""
        return not self.high - self.low > 1e-12 * max(abs(self.low), abs(self.high))

    @np.errstate(all="ignore")
    def to_positions(self, losses: FloatArray) -> FloatArray:
        fractions = ((losses - self.low) / (self.high - self.low)).clip(0, 1)
        return np.asarray(fractions ** (1 / self.exponent))

    def to_loss(self, position: float) -> float:
        return float(self.low + (self.high - self.low) * position**self.exponent)

    def shift(self, offset: float) -> HeightScale:
        return replace(self, low=self.low + offset, high=self.high + offset)
