"""Many runs of a formula at once, as array operations: one run for each start or rate."""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.descent.training.line_search import LOSS_RESOLUTION, MIN_RATE_RATIO
from descentlab.core.progress import Progress


@np.errstate(all="ignore")
def run_ensemble(
    function: AnalyticFunction,
    config: TrainingConfig,
    starts: FloatArray,
    learning_rates: FloatArray | float,
    progress: Progress,
) -> FloatArray:
    """Return the final point of the run that `run_optimization` takes from each of `starts`.

    Args:
        function: Vectorized, of one or two variables. All runs receive the same gradient noise.
        config: Its start and its initial learning rate are not used.
        starts: Shape (run_count, dimension), which is also the result's.
        learning_rates: The initial one of all runs, or of each.
        progress: Checked for cancellation at each step.
    """
    optimizer, schedule = OPTIMIZERS[config.optimizer], SCHEDULES[config.schedule].function
    constants, uses_line_search = config.rule_parameters, config.uses_line_search
    rate_changes = dict(config.rate_changes)
    # Column-major order keeps each variable contiguous.
    points, ends, running = np.asfortranarray(starts), starts.copy(), np.arange(len(starts))
    velocity, squares = np.zeros_like(points), np.zeros_like(points)
    base_rates, losses = np.full(len(starts), learning_rates), function.compute_losses(points)
    is_stopped = ~np.isfinite(losses)
    for step in range(1, config.epochs + 1):
        progress.check_cancelled()
        if is_stopped.any():
            ends[running[is_stopped]] = points[is_stopped]
            running, base_rates, losses, points, velocity, squares = (
                np.asfortranarray(each[~is_stopped])
                for each in (running, base_rates, losses, points, velocity, squares)
            )
        if not len(running):
            break
        if step in rate_changes:
            base_rates[:] = rate_changes[step]
        rates = base_rates * schedule(1.0, float(step - 1), config.epochs, config.half_life)
        gradients = inputs = function.compute_gradients(points) + function.draw_noise(step)
        if optimizer.uses_hessian:
            inputs = solve_small_systems(function.compute_hessians(points), gradients)
        update = optimizer.rule(inputs, velocity, squares, float(step), constants)
        directions, velocity, squares = map(np.asarray, update)
        if uses_line_search:
            rates = _search_rates(function, config, points, losses, gradients, directions, rates)
        points = points - rates[:, None] * directions
        losses, previous_losses = function.compute_losses(points), losses
        is_stopped = ~np.isfinite(losses) | (np.abs(losses - previous_losses) < config.tolerance)
    ends[running] = points
    return ends


@np.errstate(all="ignore")
def solve_small_systems(hessians: FloatArray, gradients: FloatArray) -> FloatArray:
    """Return H⁻¹g for each pair of one or two variables, as `solve_in_place` does for one."""
    diagonals = np.diagonal(hessians, axis1=1, axis2=2)
    solutions = np.where(diagonals != 0, gradients / diagonals, 0.0)
    if gradients.shape[1] == 1:
        return solutions
    (a, d), b, (g, h) = diagonals.T, hessians[:, 0, 1], gradients.T
    determinants = a * d - b * b
    solutions[:, 1] *= a == 0  # A singular system moves only the first variable that it can.
    is_regular = np.abs(determinants) > 1e-13 * np.abs(a * d)
    regular = np.array([d * g - b * h, a * h - b * g]) / determinants
    return np.where(is_regular, regular, solutions.T).T


def _search_rates(
    function: AnalyticFunction,
    config: TrainingConfig,
    points: FloatArray,
    losses: FloatArray,
    gradients: FloatArray,
    directions: FloatArray,
    initial_rates: FloatArray,
) -> FloatArray:
    """Return `LineSearch.find_rate` for each run, accepting a change within rounding error."""
    slopes = config.sufficient_decrease * np.abs((gradients * directions).sum(axis=1))
    rates, pending, ratio = np.zeros(len(points)), np.flatnonzero(np.isfinite(slopes)), 1.0
    while len(pending) and ratio > MIN_RATE_RATIO:
        trial_rates, before = ratio * initial_rates[pending], losses[pending]
        trials = points[pending] - trial_rates[:, None] * directions[pending]
        decreases = before - function.compute_losses(trials)
        required = trial_rates * slopes[pending]
        is_unresolved = np.maximum(np.abs(decreases), required) < LOSS_RESOLUTION * np.abs(before)
        is_accepted = (decreases >= required) | is_unresolved
        rates[pending[is_accepted]] = trial_rates[is_accepted]
        pending, ratio = pending[~is_accepted], ratio * config.backtracking_factor
    return rates
