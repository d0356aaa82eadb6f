"""The learning rate at which an optimizer does best, by a grid search of trial runs."""

import math
from dataclasses import replace

import numpy as np

from descentlab.core.descent.analysis.convergence import diagnose_run
from descentlab.core.descent.analysis.divergence import has_diverged, is_running_away
from descentlab.core.descent.analysis.rate_estimates import (
    estimate_learning_rate,
    get_grid_index,
    get_grid_rate,
)
from descentlab.core.descent.analysis.rate_search import (
    is_descent,
    limit_epochs,
    select_initial_learning_rate,
)
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress

_GRID_OFFSETS = range(-6, 7)  # Two decades on either side of the estimate.
_TRIAL_OPERATIONS = 1_000_000
_CHECK_OPERATIONS = 100_000_000
_MIN_EPOCHS = 50  # In fewer, a slightly unstable rate looks like a good one.
_MAX_RUNAWAY_DISTANCE = 5  # Relative to the start's largest weight, if that exceeds 1.
_MIN_SAMPLE_COUNT = 1_000
_MIN_SAMPLES_PER_PARAMETER = 4


class LearningRateTuner:
    """Tunes rates on `objective`. The trials of a large one use a random subset of its samples."""

    def __init__(self, objective: Objective, backend: KernelBackend, progress: Progress) -> None:
        self._objective, self._backend, self._progress = (
            objective,
            backend,
            progress.create_child(None),
        )
        self._trial_objective = _subsample_objective(objective)
        self._trial_optimum = self._trial_objective.find_global_minimum(self._progress)

    def tune_rate(self, config: TrainingConfig) -> float:
        """Return the grid rate that converges first or, if none does, ends with the lowest loss."""
        objective = self._objective
        # Newton's step has its own length, and such a loss is lowest where nothing moves.
        starts_at_minimum = objective.is_scale_invariant and not any(config.initial_weights)
        if not (OPTIMIZERS[config.optimizer].uses_hessian or starts_at_minimum):
            trial = limit_epochs(self._trial_objective, config, _TRIAL_OPERATIONS, _MIN_EPOCHS)
            if objective.step_overhead:
                trial = limit_epochs(objective, trial, _TRIAL_OPERATIONS / 50, _MIN_EPOCHS)
            is_exact = self._trial_objective is objective and trial == config
            scores = {rate: self._score_rate(trial, rate) for rate in self._list_rates(config)}
            best_rate = min(scores, key=scores.__getitem__)
            for rate in sorted((rate for rate in scores if rate <= best_rate), reverse=True):
                if math.isfinite(scores[rate][1]) and (is_exact or self._descends(config, rate)):
                    return rate
        return select_initial_learning_rate(objective, config, self._backend, self._progress)

    def _list_rates(self, config: TrainingConfig) -> list[float]:
        index = get_grid_index(estimate_learning_rate(self._objective, config))
        rates = (get_grid_rate(index + offset) for offset in _GRID_OFFSETS)
        return [rate for rate in rates if rate >= LEARNING_RATE_BOUNDS[0]]

    def _score_rate(self, config: TrainingConfig, rate: float) -> tuple[float, float]:
        """Return the epochs to convergence, and the highest loss in the last tenth of the run."""
        objective, trial_objective = self._objective, self._trial_objective
        if not config.is_mean and OPTIMIZERS[config.optimizer].usual_rate is None:
            # The step is proportional to a sum over the batch, which the subset may shorten.
            batch_size = config.get_batch_size(objective.sample_count)
            rate *= batch_size / config.get_batch_size(trial_objective.sample_count)
        trial = replace(config, learning_rate=rate)
        run = run_optimization(trial_objective, trial, self._backend, self._progress)
        diagnosis = diagnose_run(run, self._trial_optimum) if self._trial_optimum else None
        if diagnosis.status == "diverged" if diagnosis else has_diverged(run):
            return math.inf, math.inf
        distance, scale = (
            np.abs(run.weights - run.path[0]).max(),
            np.abs(run.path[0]).max(initial=1),
        )
        if is_running_away(run) and distance > _MAX_RUNAWAY_DISTANCE * scale:
            return math.inf, math.inf  # Without a minimum, the largest rate would always win.
        is_converged = diagnosis is not None and diagnosis.status == "converged"
        epoch = diagnosis.convergence_epoch if diagnosis and is_converged else None
        tail = run.losses[-math.ceil(run.epoch_count / 10) :]
        return math.inf if epoch is None else epoch, float(tail.max())

    def _descends(self, config: TrainingConfig, rate: float) -> bool:
        """Check `rate` on all samples, whose curvature the subset can underestimate."""
        # An epoch of mini-batches has enough steps to show an instability.
        is_batch = (
            config.get_batch_size(self._objective.sample_count) == self._objective.sample_count
        )
        operations, min_epochs = (_CHECK_OPERATIONS, _MIN_EPOCHS) if is_batch else (0, 2)
        check = limit_epochs(
            self._objective, config, max(operations, _TRIAL_OPERATIONS), min_epochs
        )
        check = replace(check, learning_rate=rate)
        return is_descent(run_optimization(self._objective, check, self._backend, self._progress))


def _subsample_objective(objective: Objective) -> Objective:
    """Return `objective` on fewer samples if it is large, keeping the penalty's relative weight."""
    size = objective.parameter_count
    count = max(_MIN_SAMPLE_COUNT, _MIN_SAMPLES_PER_PARAMETER * size)
    count = max(count, _TRIAL_OPERATIONS // (_MIN_EPOCHS * size))
    return objective.subsample(count) if isinstance(objective, EmpiricalRisk) else objective
