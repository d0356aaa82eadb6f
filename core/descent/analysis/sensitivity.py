"""How long a run stays reproducible by a program that rounds differently."""

from typing import NamedTuple

import numpy as np

from descentlab.core.descent.kernels.recording import create_recorder
from descentlab.core.descent.training.loop import TrainingLoop, count_epoch_operations
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress

AGREEMENT_TOLERANCE = 1e-9  # Of each weight, relative to the largest if that exceeds 1.
# Some fifty roundings, and a tenfold margin, since every step adds roundings of its own.
_PERTURBATION, _MARGIN = 1e-14, 10
_MAX_OPERATIONS = 5_000_000_000


class Agreement(NamedTuple):
    epoch: int  # Through which the weights agree to `AGREEMENT_TOLERANCE`.
    is_amplified: bool  # False if the run, or the measurement, ended first.


@np.errstate(all="ignore")
def measure_agreement(run: Run, progress: Progress) -> Agreement:
    """Repeat `run` beside a copy whose start differs in the last digits, until they part."""
    objective, config, size = run.objective, run.config, len(run.weights)
    loops = [TrainingLoop(objective, config, run.backend) for _copy in range(2)]
    start = loops[1].state.parameters
    start += (
        _PERTURBATION * np.maximum(np.abs(start), 1) * np.random.default_rng(0).normal(size=size)
    )
    recorder = create_recorder(np.empty(0, np.int64), size, records_moments=False)
    affordable_epochs = max(1, _MAX_OPERATIONS // count_epoch_operations(objective, config))
    last_epoch = min(run.epoch_count, affordable_epochs)
    while (epoch := loops[0].epoch) < last_epoch:
        count = min(loops[0].epochs_per_chunk, last_epoch - epoch)
        first, second = (
            loop.run_epochs(count, recorder, progress).end_parameters for loop in loops
        )
        gaps = np.abs(first - second).max(axis=1) / np.abs(first).max(axis=1, initial=1.0)
        if not (is_close := gaps <= AGREEMENT_TOLERANCE / _MARGIN).all():
            return Agreement(epoch + int(is_close.argmin()), is_amplified=True)
    return Agreement(last_epoch, is_amplified=False)
