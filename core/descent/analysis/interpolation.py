"""The loss along the straight line between two solutions."""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.progress import Progress

_INTERVAL_COUNT = 50  # Between the two solutions.
_MARGIN_COUNT = 5  # Intervals beyond each, which show that it lies in a valley.


class Interpolation(NamedTuple):
    fractions: FloatArray  # 0 at the first solution, and 1 at the second.
    losses: FloatArray

    @property
    def end_losses(self) -> FloatArray:
        return self.losses[[_MARGIN_COUNT, -1 - _MARGIN_COUNT]]

    @property
    def peak_loss(self) -> float:
        """The highest loss between the solutions, which are included."""
        return float(self.losses[_MARGIN_COUNT:-_MARGIN_COUNT].max())

    @property
    def has_barrier(self) -> bool:
        """Whether the loss rises above both ends, which is impossible if it is convex."""
        return self.peak_loss > float(self.end_losses.max()) * (1 + 1e-9)


@np.errstate(all="ignore")
def interpolate_solutions(
    objective: Objective, first: FloatArray, second: FloatArray, progress: Progress
) -> Interpolation:
    """Return `objective` at (1 − t)·`first` + t·`second`, for t from a little under 0 to over 1."""
    fractions = np.arange(-_MARGIN_COUNT, _INTERVAL_COUNT + _MARGIN_COUNT + 1) / _INTERVAL_COUNT
    vectors = np.outer(1 - fractions, first) + np.outer(fractions, second)
    return Interpolation(fractions, objective.compute_losses(vectors, progress))
