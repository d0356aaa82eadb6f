"""Drives a step kernel through a run, in chunks short enough to cancel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent import errors
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND, KernelBackend
from descentlab.core.descent.kernels.loop import Batch, EpochBlock, create_step_kernel
from descentlab.core.descent.kernels.permutations import GeneratorState
from descentlab.core.descent.kernels.recording import Recorder, create_recorder
from descentlab.core.descent.kernels.update import COMPILED_RULES, OptimizerState, UpdateArguments
from descentlab.core.descent.objectives.base import BoundKernel, Objective
from descentlab.core.descent.optimizers import OPTIMIZERS, UpdateRule, plain
from descentlab.core.descent.training.line_search import LineSearch
from descentlab.core.descent.training.shuffling import Shuffler
from descentlab.core.descent.training.step import split_objective
from descentlab.core.progress import Progress

MAX_NEWTON_PARAMETERS = 300
_LINE_SEARCH_COST = 4  # Times that of a step without it.
_MAX_SEARCHES_PER_MS = 5  # The search is interpreted, whatever the kernel.


def count_epoch_operations(objective: Objective, config: TrainingConfig) -> int:
    """Return roughly the number of multiplications in one epoch."""
    exponent = 2 if OPTIMIZERS[config.optimizer].uses_hessian else 1
    operations = int(
        objective.sample_count * objective.parameter_count**exponent + objective.step_overhead
    )
    return operations * (_LINE_SEARCH_COST if config.uses_line_search else 1)


def get_initial_parameters(objective: Objective, config: TrainingConfig) -> FloatArray:
    """Return `config`'s starting weights, or else `objective`'s, in shape (parameter_count,)."""
    weights = config.initial_weights
    if weights and len(weights) != objective.parameter_count:
        raise errors.WrongLengthError("start", len(weights), objective.parameter_count)
    return np.array(weights or objective.initialize_parameters(), dtype=float)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that is needed to continue a run after `epoch` epochs."""

    epoch: int
    state: OptimizerState
    shuffler_state: GeneratorState | None


class TrainingLoop:
    """The mutable position in a run: `state` after `epoch` epochs, from `learning_rate`."""

    def __init__(
        self, objective: Objective, config: TrainingConfig, backend: KernelBackend
    ) -> None:
        optimizer, size = OPTIMIZERS[config.optimizer], objective.parameter_count
        self._config, self._sample_count = config, objective.sample_count
        if optimizer.uses_hessian and size > MAX_NEWTON_PARAMETERS:
            raise errors.TooManyParametersError(size, MAX_NEWTON_PARAMETERS, is_newton_limit=True)
        self._batch_size = config.get_batch_size(self._sample_count)
        self.steps_per_epoch = -(-self._sample_count // self._batch_size)

        is_compiled = optimizer.rule in COMPILED_RULES
        remainder, l1_strengths, is_penalty_shared = split_objective(objective, config)
        kernel = remainder.bind_kernel(backend) if is_compiled else None
        self._kernel = kernel or _bind_generic_kernel(remainder, optimizer.rule)
        operations_per_ms = (backend if kernel else INTERPRETED_BACKEND).operations_per_ms
        self.epochs_per_ms = operations_per_ms / count_epoch_operations(objective, config)
        self._objective, self._uses_line_search = objective, config.uses_line_search
        if self._uses_line_search:
            self.epochs_per_ms = min(self.epochs_per_ms, _MAX_SEARCHES_PER_MS)
        self.epochs_per_chunk = max(1, int(self.epochs_per_ms))
        is_sgd = config.mode != "batch" and self._batch_size == 1 and not len(l1_strengths)
        self._update = UpdateArguments(
            COMPILED_RULES.index(optimizer.rule) if is_compiled else -1,
            config.rule_parameters,
            is_plain_sgd=self._kernel.has_plain_sgd and is_sgd and optimizer.rule is plain,
            gradient=np.empty(size),
            hessian=np.empty((size + 1 if optimizer.uses_hessian else 0, size)),
            l1_strengths=l1_strengths,
            is_penalty_shared=is_penalty_shared,
        )
        self._shuffler = Shuffler(backend, config.seed, self._sample_count)
        self.epoch, self.learning_rate = 0, config.learning_rate
        self.state = OptimizerState(
            get_initial_parameters(objective, config), np.zeros(size), np.zeros(size)
        )

    def restore_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.epoch, self.state = checkpoint.epoch, _copy_state(checkpoint.state)
        self._shuffler.state = checkpoint.shuffler_state

    def create_checkpoint(self) -> Checkpoint:
        return Checkpoint(self.epoch, _copy_state(self.state), self._shuffler.state)

    @np.errstate(all="ignore")
    def run_epochs(
        self,
        epoch_count: int,
        recorder: Recorder,
        progress: Progress,
        sample_orders: IntArray | None = None,
    ) -> EpochBlock:
        """Advance by `epoch_count` epochs, and return their orders, last rates and final weights.

        Args:
            epoch_count: At most `epochs_per_chunk` keeps the memory small.
            recorder: Receives the states after those of its steps that are taken.
            progress: Checked for cancellation about every millisecond.
            sample_orders: These epochs' orders, if an equally seeded loop has generated them.
        """
        epochs = EpochBlock(
            self.epoch,
            self._sample_count,
            self._batch_size,
            np.empty(epoch_count),
            self._generate_orders(epoch_count) if sample_orders is None else sample_orders,
            np.empty((epoch_count, len(self.state.parameters))),
        )
        first_step = self.epoch * self.steps_per_epoch
        last_step = first_step + epoch_count * self.steps_per_epoch
        chunk_size = max(1, int(self.epochs_per_ms * self.steps_per_epoch))
        chunk_size = 1 if self._uses_line_search else chunk_size
        steps, history = recorder.steps, recorder.history
        for begin, end, base_rate in self._iterate_rate_segments(first_step, last_step):
            skipped = begin // self.steps_per_epoch - self.epoch
            epochs.learning_rates[skipped:] = self._config.compute_learning_rates(
                self.epoch + skipped, epoch_count - skipped, base_rate
            )
            for step in range(begin, end, chunk_size):
                progress.check_cancelled()
                if self._uses_line_search:
                    index = step - self.epoch
                    search = self.create_line_search(step + 1, self.state)
                    epochs.learning_rates[index] = search.find_rate(epochs.learning_rates[index])
                stop = min(step + chunk_size, end)
                recorder = Recorder(steps, history, int(steps.searchsorted(step, "right")))
                self._kernel.run_steps(self._update, epochs, self.state, recorder, step, stop)
        self.epoch += epoch_count
        return epochs

    def create_line_search(self, step: int, state: OptimizerState) -> LineSearch:
        """Return the search for the rate of full-batch step number `step`, from `state`."""
        size, count, no_steps = len(state.parameters), self._sample_count, np.empty(0, np.int64)
        epochs = EpochBlock(
            step - 1, count, count, np.zeros(1), no_steps[None], np.empty((1, size))
        )
        recorder = create_recorder(no_steps, size, records_moments=False)
        # A step on a copy leaves the kernel's own gradient in the buffer.
        self._kernel.run_steps(self._update, epochs, _copy_state(state), recorder, step - 1, step)
        gradient, l1_strengths = self._update.gradient.copy(), self._update.l1_strengths
        return LineSearch(self._objective, self._config, state, step, gradient, l1_strengths)

    def _iterate_rate_segments(
        self, first_step: int, last_step: int
    ) -> Iterator[tuple[int, int, float]]:
        """Yield (steps already taken, last step, base rate), split at each rate change."""
        begin, base_rate = first_step, self.learning_rate
        for step, rate in self._config.rate_changes:
            if step > last_step:
                break
            if step - 1 > begin:
                yield begin, step - 1, base_rate
            begin, base_rate = max(begin, step - 1), rate
        yield begin, last_step, base_rate

    def _generate_orders(self, epoch_count: int) -> IntArray:
        if self._config.mode == "batch":
            return np.empty((epoch_count, 0), dtype=np.int64)
        remaining = self._config.epochs - self.epoch - epoch_count
        return self._shuffler.generate_orders(epoch_count, min(epoch_count, remaining))


def _copy_state(state: OptimizerState) -> OptimizerState:
    return OptimizerState(*map(np.ndarray.copy, state))


def _bind_generic_kernel(objective: Objective, rule: UpdateRule) -> BoundKernel:
    """Return the interpreted step loop over the `Objective` interface, for any `rule`."""
    kernel = create_step_kernel(_write_gradient, _write_hessian, lambda _index, args: rule(*args))
    return BoundKernel(partial(kernel, objective))


def _write_gradient(
    objective: Objective, parameters: FloatArray, batch: Batch, gradient: FloatArray
) -> None:
    sample_indices = batch.order[batch.begin : batch.end] if len(batch.order) else None
    gradient[:] = objective.compute_step_gradient(parameters, sample_indices, batch.step)


def _write_hessian(objective: Objective, parameters: FloatArray, buffer: FloatArray) -> None:
    if (hessian := objective.compute_hessian(parameters)) is None:
        raise errors.NewtonNeedsCurvatureError(type(objective).__name__)
    buffer[:-1] = hessian
