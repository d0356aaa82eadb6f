"""Learning rates tested by trial runs."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.convergence import is_oscillating, starts_at_trivial_minimum
from descentlab.core.descent.analysis.divergence import (
    DivergenceCause,
    has_diverged,
    identify_divergence_cause,
)
from descentlab.core.descent.analysis.network_rates import select_network_rate
from descentlab.core.descent.analysis.rate_estimates import (
    estimate_exponent_range,
    estimate_initial_learning_rate,
    estimate_learning_rate,
    get_grid_index,
    get_grid_rate,
)
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.ensemble import run_ensemble
from descentlab.core.descent.training.loop import count_epoch_operations, get_initial_parameters
from descentlab.core.descent.training.run import Run, compute_final_losses, run_optimization
from descentlab.core.progress import Progress

SWEEP_RATE_COUNT = 121
_CAUSES_IN_THE_FUNCTION = (
    DivergenceCause.UNBOUNDED_BELOW,
    DivergenceCause.UNDEFINED_START,
    DivergenceCause.UNDEFINED_POINT,
)
_TRIAL_OPERATIONS = 30_000_000  # For one trial run, or for a whole sweep.
_NEWTON_TRIAL_OPERATIONS = 1_000_000_000  # Newton's method can explode after many good steps.
_INTERPRETED_TRIAL_OPERATIONS = 100_000
_NETWORK_SWEEP_OPERATIONS = 800_000_000  # Its first few epochs say little about a rate.
_MAX_SWEEP_OPERATIONS = 400_000_000
# Relative to the initial loss. If the start is optimal, as under strong L1, every rate raises it.
_RISE_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class LearningRateSweep:
    learning_rates: FloatArray
    final_losses: FloatArray
    initial_loss: float
    epoch_count: int  # Fewer than the run's if the cost had to be limited.


def sweep_learning_rates(
    objective: Objective, config: TrainingConfig, backend: KernelBackend, progress: Progress
) -> LearningRateSweep | None:
    """Run `config` at each rate in `estimate_exponent_range`; None if that would take too long."""
    if SWEEP_RATE_COUNT * count_epoch_operations(objective, config) > _MAX_SWEEP_OPERATIONS:
        return None
    operations = _NETWORK_SWEEP_OPERATIONS if config.is_network else _TRIAL_OPERATIONS
    trial = limit_epochs(objective, config, operations / SWEEP_RATE_COUNT)
    rates = np.logspace(*estimate_exponent_range(objective, config), SWEEP_RATE_COUNT)
    start = get_initial_parameters(objective, trial)
    if isinstance(objective, AnalyticFunction) and objective.is_vectorized:
        ends = run_ensemble(objective, trial, np.tile(start, (len(rates), 1)), rates, progress)
        final_losses = objective.compute_losses(ends)
    else:
        final_losses = compute_final_losses(objective, trial, rates, backend, progress)
    return LearningRateSweep(rates, final_losses, objective.compute_loss(start), trial.epochs)


def select_initial_learning_rate(
    objective: Objective, config: TrainingConfig, backend: KernelBackend, progress: Progress
) -> float:
    """Return the estimated rate, or a lower one if a trial run at the estimate raises the loss."""
    if isinstance(objective, NetworkRisk):
        return select_network_rate(objective, config, backend, progress)
    estimate = estimate_initial_learning_rate(objective, config)
    if OPTIMIZERS[config.optimizer].uses_hessian and not objective.is_convex:
        return estimate  # Toward a saddle, Newton's method raises the loss at every rate.
    return _search_rate(objective, config, estimate, is_descent, backend, progress) or estimate


def find_stable_learning_rate(run: Run, progress: Progress) -> float | None:
    """Return a rate below that of the diverged `run` whose trial run descends and settles."""
    cause = identify_divergence_cause(run)
    if cause in _CAUSES_IN_THE_FUNCTION:
        return None  # A lower rate may only postpone the end.
    objective, config = run.objective, run.config
    max_rate = min(estimate_learning_rate(objective, config), run.max_base_rate / 2)
    return _search_rate(objective, config, max_rate, _is_settled_descent, run.backend, progress)


def is_descent(run: Run) -> bool:
    """Return whether the second half stays below the start, and ends with half the best gain."""
    losses = run.losses
    if not np.isfinite(losses).all():
        return False
    if starts_at_trivial_minimum(run):
        return not has_diverged(run)  # The loss starts at 0, so every rate raises it.
    tolerance = _RISE_TOLERANCE * abs(losses[0])
    return bool(
        losses[len(losses) // 2 :].max() <= losses[0] + tolerance
        and losses[-1] <= losses[0] / 2 + losses.min() / 2 + tolerance
    )


def _is_settled_descent(run: Run) -> bool:
    if not is_descent(run):
        return False
    losses = run.losses
    if run.objective.is_scale_invariant:  # Its relative jitter does not shrink with the rate.
        return True
    return not (
        is_oscillating(losses) and np.ptp(losses[len(losses) // 2 :]) > abs(losses[-1]) / 50
    )


def limit_epochs(
    objective: Objective, config: TrainingConfig, operations: float, min_epochs: int = 1
) -> TrainingConfig:
    """Return `config` shortened to about `operations`, but not below `min_epochs`."""
    epochs = int(operations // count_epoch_operations(objective, config))
    return replace(config, epochs=min(config.epochs, max(min_epochs, epochs)))


def _search_rate(
    objective: Objective,
    config: TrainingConfig,
    max_rate: float,
    is_acceptable: Callable[[Run], bool],
    backend: KernelBackend,
    progress: Progress,
) -> float | None:
    """Return an accepted grid rate up to `max_rate`, by exponential search and then bisection."""
    config = replace(config, rate_changes=())
    if OPTIMIZERS[config.optimizer].uses_hessian:
        # The smallest tolerance ends the trial at a fixed point.
        trial = replace(config, tolerance=config.tolerance or sys.float_info.min)
        trial = limit_epochs(objective, trial, _NEWTON_TRIAL_OPERATIONS)
    else:
        trial = limit_epochs(objective, config, _TRIAL_OPERATIONS)
    if objective.step_overhead:
        trial = limit_epochs(objective, trial, _INTERPRETED_TRIAL_OPERATIONS)
    silent_progress = progress.create_child(None)

    def try_rate(index: int) -> bool:
        candidate = replace(trial, learning_rate=get_grid_rate(index))
        if trial.epochs < config.epochs:
            # A shortened trial cannot show that the run recovers from an overshoot, so none is
            # allowed. That also rejects most rates for the cost of one epoch.
            first_epoch = replace(candidate, epochs=1)
            if not is_descent(run_optimization(objective, first_epoch, backend, silent_progress)):
                return False
        return is_acceptable(run_optimization(objective, candidate, backend, silent_progress))

    min_index = get_grid_index(LEARNING_RATE_BOUNDS[0])
    index = max(min_index, get_grid_index(max_rate))
    rejected_index, stride = index + 1, 1
    while not try_rate(index):
        if index == min_index:
            return None
        rejected_index, index, stride = index, max(min_index, index - stride), 2 * stride
    while rejected_index - index > 1:
        middle_index = (index + rejected_index) // 2
        if try_rate(middle_index):
            index = middle_index
        else:
            rejected_index = middle_index
    return get_grid_rate(index)
