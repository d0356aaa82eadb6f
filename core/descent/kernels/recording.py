"""Recording: which states of a run are copied out of the kernel."""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.dispatch import jitable
from descentlab.core.descent.kernels.update import OptimizerState


class Recorder(NamedTuple):
    """Row i of `history` receives the state after step `steps[i]`. `steps` is increasing."""

    steps: IntArray
    history: OptimizerState  # `velocity` and `squares` have no rows if they are not recorded.
    next_index: int = 0  # Of the first of `steps` that a kernel call has yet to take.


def create_recorder(steps: IntArray, parameter_count: int, records_moments: bool) -> Recorder:
    """Allocate a history for `steps`; of the parameters alone unless `records_moments`."""
    shape = len(steps) * records_moments, parameter_count
    history = OptimizerState(np.empty((len(steps), shape[1])), np.empty(shape), np.empty(shape))
    return Recorder(steps, history)


@jitable
def copy_to_row(vector: FloatArray, matrix: FloatArray, row: int) -> None:
    for j in range(len(vector)):  # Numba's slice assignment is slower, and may allocate.
        matrix[row, j] = vector[j]


@jitable
def record_state(state: OptimizerState, history: OptimizerState, row: int) -> None:
    copy_to_row(state.parameters, history.parameters, row)
    if len(history.velocity):
        copy_to_row(state.velocity, history.velocity, row)
        copy_to_row(state.squares, history.squares, row)
