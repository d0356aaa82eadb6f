"""A run: a pure function of objective and config, kept in bounded memory."""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.recording import create_recorder
from descentlab.core.descent.metrics import Metrics
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.training.chunks import iterate_chunks
from descentlab.core.descent.training.loop import Checkpoint, TrainingLoop
from descentlab.core.descent.training.report_timer import ReportTimer
from descentlab.core.progress import Progress

_MAX_PATH_LENGTH = 4096
_MAX_CHECKPOINTS = 2048
_MAX_HISTORY_ELEMENTS = 2_100_000  # With many parameters, the path and the checkpoints are fewer.
_MIN_HISTORY_LENGTH = 32


@dataclass(frozen=True, eq=False)
class Run[ObjectiveT: Objective = Objective]:
    objective: ObjectiveT
    test_objective: ObjectiveT | None  # Evaluated after each epoch; never trained on.
    config: TrainingConfig
    backend: KernelBackend
    steps_per_epoch: int
    epoch_cost_ms: float  # An estimate, for the kernel that this run uses.
    losses: FloatArray  # At the start, then after each epoch.
    test_losses: FloatArray | None
    searched_rates: FloatArray | None  # Of each step, if a line search chose them.
    path_steps: IntArray  # The steps that `path` records: always the first and the last.
    path: FloatArray  # Shape (len(path_steps), parameter_count).
    checkpoints: tuple[Checkpoint, ...]
    is_finished: bool

    @property
    def epoch_count(self) -> int:
        """Fewer than `config.epochs` if the loss overflowed or the tolerance was met."""
        return len(self.losses) - 1

    @property
    def step_count(self) -> int:
        return self.epoch_count * self.steps_per_epoch

    @property
    def batch_size(self) -> int:
        return self.config.get_batch_size(self.objective.sample_count)

    @property
    def max_base_rate(self) -> float:
        """The largest rate, before the schedule, that the run's start or a change has set."""
        steps = [step for step, _rate in self.config.rate_changes if step <= self.step_count]
        return float(self.config.get_base_rates(np.array([1, *steps])).max())

    @property
    def weights(self) -> FloatArray:
        """The final parameters."""
        return np.asarray(self.path[-1])

    def compute_metrics(self, weights: FloatArray, threshold: float) -> tuple[Metrics, Metrics]:
        """Return the training and test metrics of `weights`; each is empty without such rows."""
        test = self.test_objective
        test_metrics = test.compute_metrics(weights, threshold) if test else {}
        return self.objective.compute_metrics(weights, threshold), test_metrics

    def get_scheduled_rate(self, step: int) -> float:
        """Return the rate of step number `step` after changes and schedule, before any search."""
        epoch, base_rate = (step - 1) // self.steps_per_epoch, self.config.get_base_rates(step)
        return float(self.config.compute_learning_rates(epoch, 1, float(base_rate))[0])

    def get_learning_rates(self, steps: IntArray) -> FloatArray:
        """Return the rate that each of `steps` used. They count from 1, and increase."""
        if self.searched_rates is not None:
            return self.searched_rates[steps - 1]
        epochs, rates = (steps - 1) // self.steps_per_epoch, self.config.get_base_rates(steps)
        first_epoch, epoch_count = int(epochs[0]), int(epochs[-1] - epochs[0]) + 1
        scheduled = np.empty(len(steps))
        for rate in set(rates.tolist()):
            by_epoch = self.config.compute_learning_rates(first_epoch, epoch_count, rate)
            scheduled[rates == rate] = by_epoch[epochs[rates == rate] - first_epoch]
        return scheduled

    def count_processed_samples(self, step: int) -> int:
        """Return the total size of the first `step` batches."""
        epochs, batches = divmod(step, self.steps_per_epoch)
        return epochs * self.objective.sample_count + batches * self.batch_size

    def find_step(self, processed_samples: float) -> int:
        """Return the last step that processes at most `processed_samples` in total."""
        epochs, samples = divmod(round(processed_samples), self.objective.sample_count)
        return min(epochs * self.steps_per_epoch + samples // self.batch_size, self.step_count)


def run_optimization[ObjectiveT: Objective](
    objective: ObjectiveT,
    config: TrainingConfig,
    backend: KernelBackend,
    progress: Progress | None = None,
    test_objective: ObjectiveT | None = None,
    report_timer: ReportTimer | None = None,
) -> Run[ObjectiveT]:
    """Minimize `objective`.

    Args:
        objective: The function to minimize.
        config: The optimizer, the batches, the schedule and the stopping rule.
        backend: The kernels, compiled or interpreted. The results are the same.
        progress: Checked for cancellation; receives unfinished `Run`s while a long run proceeds.
        test_objective: Evaluated beside `objective`.
        report_timer: Shared by the runs of one job.
    """
    progress = progress or Progress()
    loop = TrainingLoop(objective, config, backend)
    max_length = max(_MIN_HISTORY_LENGTH, _MAX_HISTORY_ELEMENTS // objective.parameter_count)
    step_count = config.epochs * loop.steps_per_epoch
    recorded_steps = _select_recorded_steps(step_count, min(_MAX_PATH_LENGTH, max_length))
    recorder = create_recorder(recorded_steps, objective.parameter_count, records_moments=False)
    recorder.history.parameters[0] = weights = loop.state.parameters.copy()
    evaluated = [objective] if test_objective is None else [objective, test_objective]
    curves = np.empty((len(evaluated), config.epochs + 1))
    searched_rates = np.empty(config.epochs) if config.uses_line_search else None
    checkpoints = [loop.create_checkpoint()]
    checkpoint_spacing = config.epochs // min(_MAX_CHECKPOINTS, max_length // 2)
    recent_checkpoints: deque[Checkpoint] = deque(maxlen=2)  # The last step is replayed most.

    def create_run(epoch: int, is_finished: bool) -> Run[ObjectiveT]:
        step = epoch * loop.steps_per_epoch
        record_count = int(recorded_steps.searchsorted(step))
        path = recorder.history.parameters
        if step != recorded_steps[-1]:  # Otherwise the history is complete, and needs no copy.
            path = np.concatenate([path[:record_count], weights[None]])
        return Run(
            objective,
            test_objective,
            config,
            backend,
            loop.steps_per_epoch,
            1 / loop.epochs_per_ms,
            losses=curves[0, : epoch + 1],
            test_losses=None if test_objective is None else curves[1, : epoch + 1],
            searched_rates=None if searched_rates is None else searched_rates[:epoch],
            path_steps=np.concatenate([recorded_steps[:record_count], [step]]),
            path=path,
            checkpoints=(*checkpoints, *recent_checkpoints),
            is_finished=is_finished,
        )

    def report_run() -> None:
        progress.report(epoch / config.epochs, create_run(epoch, is_finished=False))

    report_timer = report_timer or ReportTimer()
    chunks = iterate_chunks(loop, config.epochs, recorder, evaluated, backend, progress)
    for epochs, checkpoint, losses in chunks:
        first_epoch, epoch = epochs.first_epoch, checkpoint.epoch
        if searched_rates is not None:
            searched_rates[first_epoch:epoch] = epochs.learning_rates
        curves[:, epoch + 1 - len(losses[0]) : epoch + 1] = losses
        stop = _find_early_stop(curves[0, first_epoch : epoch + 1], config.tolerance)
        epoch = first_epoch + stop if stop else epoch
        weights = epochs.end_parameters[epoch - first_epoch - 1]
        if stop or epoch == config.epochs:
            break
        if epoch - checkpoints[-1].epoch > checkpoint_spacing:
            checkpoints.append(checkpoint)
            recent_checkpoints.clear()
        elif loop.epochs_per_chunk == 1:
            recent_checkpoints.append(checkpoint)
        report_timer.report_if_due(epoch / config.epochs, report_run)
    return create_run(epoch, is_finished=True)


def compute_final_losses(
    objective: Objective,
    config: TrainingConfig,
    learning_rates: FloatArray,
    backend: KernelBackend,
    progress: Progress,
) -> FloatArray:
    """Return the final loss of a short run at each of `learning_rates`, recording no path."""
    loop = TrainingLoop(objective, config, backend)
    checkpoint = loop.create_checkpoint()
    start = checkpoint.state.parameters
    recorder = create_recorder(np.empty(0, dtype=np.int64), len(start), records_moments=False)
    final_parameters, sample_orders = np.empty((len(learning_rates), len(start))), None
    for index, rate in enumerate(learning_rates):
        loop.restore_checkpoint(checkpoint)
        loop.learning_rate = float(rate)
        epochs = loop.run_epochs(config.epochs, recorder, progress, sample_orders)
        sample_orders, stop = epochs.sample_orders, None
        if config.tolerance:
            losses = objective.compute_losses(np.vstack([start, epochs.end_parameters]), progress)
            stop = _find_early_stop(losses, config.tolerance)
        final_parameters[index] = epochs.end_parameters[(stop or config.epochs) - 1]
    return objective.compute_losses(final_parameters, progress)


@lru_cache(maxsize=8)
def _select_recorded_steps(step_count: int, max_length: int) -> IntArray:
    """Return every step at first, where a path curves most, and then increasingly sparse ones."""
    index = np.arange(min(step_count, max_length) + 1, dtype=np.int64)
    skipped = max(0, step_count - max_length) * (index / max_length) ** 5
    return index + skipped.astype(np.int64)


def _find_early_stop(losses: FloatArray, tolerance: float) -> int | None:
    """Return the first index from 1 at which the loss overflows or changes by under `tolerance`."""
    stops = ~np.isfinite(losses[1:])
    if tolerance > 0:
        with np.errstate(invalid="ignore"):
            stops |= np.abs(np.diff(losses)) < tolerance
    return int(stops.argmax()) + 1 if stops.any() else None
