"""Any step of a run, recomputed exactly from the nearest checkpoint."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import IntArray
from descentlab.core.descent.kernels.recording import create_recorder, record_state
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.training.loop import Checkpoint, TrainingLoop
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress

RECENT_STEP_COUNT = 64  # Segments overlap by this, so a step's predecessors are in its segment.
_SEGMENT_ELEMENTS = 12_000
_SEGMENT_COST_MS = 4
_MAX_CACHED_SEGMENTS = 4


class _Segment(NamedTuple):
    first_step: int
    history: OptimizerState
    sample_orders: dict[int, IntArray]  # By epoch.


class Replay[ObjectiveT: Objective = Objective]:
    """Caches the last few segments of consecutive steps, so stepping either way is a lookup."""

    def __init__(self, run: Run[ObjectiveT]) -> None:
        self.run = run
        length = max(RECENT_STEP_COUNT, _SEGMENT_ELEMENTS // run.objective.parameter_count)
        affordable_length = int(_SEGMENT_COST_MS * run.steps_per_epoch / run.epoch_cost_ms)
        self._length = max(1, min(length, affordable_length))
        self._overlap = min(RECENT_STEP_COUNT, self._length)
        self._segments: dict[int, _Segment] = {}

    def estimate_cost_ms(self, step: int) -> float:
        """Return roughly how long replaying `step` takes; 0 if it is cached."""
        index = step // self._length
        if index in self._segments:
            return 0.0
        first_step, last_step = self._get_step_range(index)
        last_epoch = -(-last_step // self.run.steps_per_epoch)
        return (last_epoch - self._find_checkpoint(first_step).epoch) * self.run.epoch_cost_ms

    def get_recent_states(self, step: int, progress: Progress) -> OptimizerState:
        """Return a history that ends with the state after `step`, and includes the one before."""
        segment = self._get_segment(step, progress)
        end = step - segment.first_step + 1
        return segment.history.select_rows(slice(max(end - 1 - self._overlap, 0), end))

    def get_sample_indices(self, step: int, progress: Progress) -> IntArray | None:
        """Return the batch of `step`, which counts from 1. None means all samples."""
        if self.run.config.mode == "batch":
            return None
        epoch, batch = divmod(step - 1, self.run.steps_per_epoch)
        order, size = self._get_segment(step, progress).sample_orders[epoch], self.run.batch_size
        return order[batch * size : (batch + 1) * size]

    def _get_step_range(self, index: int) -> tuple[int, int]:
        first_step = max(0, index * self._length - self._overlap)
        return first_step, min(self.run.step_count, (index + 1) * self._length - 1)

    def _find_checkpoint(self, step: int) -> Checkpoint:
        epoch, checkpoints = step // self.run.steps_per_epoch, self.run.checkpoints
        return checkpoints[bisect_right(checkpoints, epoch, key=lambda each: each.epoch) - 1]

    def _get_segment(self, step: int, progress: Progress) -> _Segment:
        index = step // self._length
        segment = self._segments.get(index)
        if segment is None:
            segment = self._replay_segment(*self._get_step_range(index), progress)
            # Replaced rather than mutated: the UI thread and a worker may both be reading it.
            items = [*self._segments.items(), (index, segment)]
            self._segments = dict(items[-_MAX_CACHED_SEGMENTS:])
        return segment

    def _replay_segment(self, first_step: int, last_step: int, progress: Progress) -> _Segment:
        run = self.run
        loop = TrainingLoop(run.objective, run.config, run.backend)
        loop.restore_checkpoint(self._find_checkpoint(first_step))
        steps = np.arange(first_step, last_step + 1, dtype=np.int64)
        recorder = create_recorder(steps, run.objective.parameter_count, records_moments=True)
        # Row 0 is overwritten unless the checkpoint is at `first_step`.
        record_state(loop.state, recorder.history, 0)
        sample_orders: dict[int, IntArray] = {}
        first_epoch = first_step // run.steps_per_epoch
        last_epoch = -(-last_step // run.steps_per_epoch)
        while loop.epoch < last_epoch:
            epoch_count = min(loop.epochs_per_chunk, last_epoch - loop.epoch)
            epochs = loop.run_epochs(epoch_count, recorder, progress)
            if run.config.mode != "batch":
                skipped = max(0, first_epoch - epochs.first_epoch)
                orders = epochs.sample_orders[skipped:].copy()
                sample_orders.update(enumerate(orders, epochs.first_epoch + skipped))
        return _Segment(first_step, recorder.history, sample_orders)
