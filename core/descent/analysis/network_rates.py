"""A network's automatic learning rate. Its curvature changes as it learns, so trials decide."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from descentlab.core.descent.analysis.rate_estimates import (
    estimate_learning_rate,
    get_grid_index,
    get_grid_rate,
)
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.loop import count_epoch_operations
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress

_TRIAL_OPERATIONS = (40_000_000, 250_000_000)  # The bounds on a twentieth of the run's own.
_MIN_TRIAL_SAMPLES = 256
_MAX_MISSES = 2  # Consecutive rates without an improvement, after which a direction is abandoned.
_MAX_TRIALS = 30  # In each direction.


def select_network_rate(
    risk: NetworkRisk, config: TrainingConfig, backend: KernelBackend, progress: Progress
) -> float:
    """Return the lowest grid rate whose trial run ends nearly as low as that of any other."""
    trial_risk, trial, rate_scale = _create_trial(risk, config)
    silent_progress = progress.create_child(None)

    @cache
    def score_rate(index: int) -> float:
        """Return the highest loss in the last fifth of the trial, so that spikes count."""
        rate = np.clip(get_grid_rate(index) * rate_scale, *LEARNING_RATE_BOUNDS)
        candidate = replace(trial, learning_rate=float(rate))
        losses = run_optimization(trial_risk, candidate, backend, silent_progress).losses
        return float(losses[-math.ceil((len(losses) - 1) / 5) :].max())

    first_index, max_rise = _get_search_range(risk, config)
    indices = [first_index]
    for direction, count in ((1, max_rise), (-1, _MAX_TRIALS)):
        lowest, misses = score_rate(first_index), 0
        for index in range(
            first_index + direction, first_index + direction * (count + 1), direction
        ):
            indices.append(index)
            has_overflowed = direction < 0 and math.isinf(lowest)
            misses = 0 if score_rate(index) < lowest or has_overflowed else misses + 1
            lowest = min(lowest, score_rate(index))
            if misses == _MAX_MISSES:
                break
    lowest = min(map(score_rate, indices))
    gain = max(trial_risk.compute_baseline_loss() - lowest, 0.0)
    if not lowest < score_rate(first_index) and gain <= 1e-9 * lowest:
        return get_grid_rate(first_index)  # The rate changes nothing, as from zero weights.
    best_index = min(index for index in indices if score_rate(index) <= lowest + gain / 50)
    return max(get_grid_rate(best_index), LEARNING_RATE_BOUNDS[0])


def _get_search_range(risk: NetworkRisk, config: TrainingConfig) -> tuple[int, int]:
    """Return the grid index to try first, and how far above it the search may go."""
    usual_rate = OPTIMIZERS[config.optimizer].usual_rate
    if usual_rate is None:
        return get_grid_index(estimate_learning_rate(risk, config)), 6
    # A normalized step has about the rate's length, and only a large target needs large weights.
    # Class indices are under 10.
    decades = max(0, math.floor(math.log10(float(np.abs(risk.data.targets).max()) or 1.0)))
    is_batch = config.get_batch_size(risk.sample_count) == risk.sample_count
    return get_grid_index(usual_rate / (5 if is_batch else 10)), min(1 + 3 * decades, _MAX_TRIALS)


def _create_trial(
    risk: NetworkRisk, config: TrainingConfig
) -> tuple[NetworkRisk, TrainingConfig, float]:
    """Return a cheaper run, with fewer rows and then fewer epochs, and its rate's factor."""
    operations = count_epoch_operations(risk, config) * config.epochs
    budget = float(np.clip(operations / 20, *_TRIAL_OPERATIONS))
    subset = risk.subsample(max(_MIN_TRIAL_SAMPLES, int(risk.sample_count * budget / operations)))
    epochs = min(config.epochs, max(2, int(budget // count_epoch_operations(subset, config))))
    rate_scale = 1.0
    if not config.is_mean and OPTIMIZERS[config.optimizer].usual_rate is None:
        sizes = [config.get_batch_size(each.sample_count) for each in (risk, subset)]
        rate_scale = sizes[0] / sizes[1]  # The step is a sum over a batch, which may be shorter.
    return subset, replace(config, epochs=epochs, tolerance=0.0, rate_changes=()), rate_scale
