"""A run as consecutive chunks of epochs, each with its losses."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.loop import EpochBlock
from descentlab.core.descent.kernels.recording import Recorder
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.training.background import BackgroundTask
from descentlab.core.descent.training.loop import Checkpoint, TrainingLoop
from descentlab.core.progress import Progress

_MIN_BACKGROUND_LOSSES = 20_000  # Fewer sample losses take less time than a thread's wakeup.
_MAX_BACKGROUND_EPOCH_MS = 50  # With longer epochs, a result that is one epoch late is noticed.


class Chunk(NamedTuple):
    epochs: EpochBlock
    checkpoint: Checkpoint  # After the last epoch.
    # For each objective, the loss after each epoch. The first chunk's begin with the start's.
    losses: list[FloatArray]


def iterate_chunks(
    loop: TrainingLoop,
    epoch_count: int,
    recorder: Recorder,
    objectives: Sequence[Objective],
    backend: KernelBackend,
    progress: Progress,
) -> Iterator[Chunk]:
    """Advance a new `loop` by `epoch_count` epochs, and evaluate `objectives` after each.

    With many samples, another thread evaluates a chunk while `loop` takes the next one.
    """
    start = loop.state.parameters[None].copy()
    sample_count = sum(each.evaluated_sample_count for each in objectives)
    uses_background = (
        sample_count * loop.epochs_per_chunk >= _MIN_BACKGROUND_LOSSES
        and loop.epochs_per_ms * _MAX_BACKGROUND_EPOCH_MS >= 1
    )

    def evaluate_chunk(epochs: EpochBlock, checkpoint: Checkpoint) -> Chunk:
        vectors = epochs.end_parameters
        vectors = vectors if epochs.first_epoch else np.concatenate([start, vectors])
        losses = [each.compute_compiled_losses(vectors, backend, progress) for each in objectives]
        return Chunk(epochs, checkpoint, losses)

    pending: BackgroundTask[Chunk] | None = None
    while remaining := epoch_count - loop.epoch:
        epochs = loop.run_epochs(min(loop.epochs_per_chunk, remaining), recorder, progress)
        if pending is not None:
            yield pending.get_result()
        if uses_background and loop.epoch < epoch_count:
            pending = BackgroundTask(partial(evaluate_chunk, epochs, loop.create_checkpoint()))
        else:
            yield evaluate_chunk(epochs, loop.create_checkpoint())
