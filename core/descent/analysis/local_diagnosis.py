"""The status of a run whose objective has no known global minimum."""

import numpy as np

from descentlab.core.descent.analysis.convergence import (
    Diagnosis,
    Status,
    is_improving,
    is_oscillating,
)
from descentlab.core.descent.analysis.divergence import has_diverged, has_finite_result
from descentlab.core.descent.analysis.local_geometry import (
    LocalGeometry,
    classify_point,
    compute_distance_tolerance,
    compute_norm,
)
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress

_MAX_ALWAYS_PROBED_PARAMETERS = 50
_DAMPING_RATIO = 0.8  # Of the steps' length in the last third of a run, to that in the second.
_MIN_WINDOW = 20  # In epochs.
_STALLED_CHANGE = 1e-3  # Of the loss over the last tenth of the epochs, relative to the loss.
_NEGLIGIBLE_CHANGE = 1e-9  # The same, relative to the whole decrease.


@np.errstate(all="ignore")
def diagnose_locally(run: Run, progress: Progress) -> Diagnosis:
    """Classify `run` by its loss curve and by the gradient and the Hessian where it ends."""
    if not has_finite_result(run):
        return Diagnosis("diverged", np.nan, jitter=np.inf)
    losses, tail_length = run.losses, -(-run.epoch_count // 10)
    jitter = float(np.ptp(losses[-tail_length - 1 :]))
    is_stalled = jitter <= _STALLED_CHANGE * abs(losses[-1]) + _NEGLIGIBLE_CHANGE * np.ptp(losses)
    # Probing costs about as much as 200 epochs, which a large model's falling loss cannot justify.
    if is_stalled or len(run.weights) <= _MAX_ALWAYS_PROBED_PARAMETERS:
        geometry = classify_point(run.objective, run.weights, run.path[0], progress)
    else:
        geometry = LocalGeometry("slope", compute_norm(run.objective.compute_gradient(run.weights)))
    status: Status
    # A loss on data cannot be negative, so a flat region at 0 is a minimum.
    is_zero = isinstance(run.objective, EmpiricalRisk) and losses[-1] <= 1e-12 * losses[0]
    if geometry.kind == "local_minimum" or (geometry.kind == "plateau" and is_zero):
        status = "local_minimum"
    elif geometry.kind in ("saddle", "local_maximum"):
        status = "saddle"
    elif has_diverged(run):
        status, jitter = "diverged", np.inf
    elif _is_bouncing(run, tail_length):
        status = "oscillating"
    else:
        status = "plateau" if geometry.kind == "plateau" else "descending"
    return Diagnosis(status, np.nan, jitter, geometry=geometry)


def has_random_steps(run: Run) -> bool:
    return bool(run.steps_per_epoch > 1 or run.config.gradient_noise or run.config.dropout)


def _is_bouncing(run: Run, tail_length: int) -> bool:
    """Return whether the weights keep moving while the loss no longer improves."""
    losses, tail = run.losses, run.path[-max(2, len(run.path) // 10) :]
    if np.ptp(tail, axis=0).max() <= compute_distance_tolerance(run.weights, run.path[0]):
        return False
    gaps = losses - losses.min()
    is_rising = np.diff(losses[-max(_MIN_WINDOW, len(losses) // 5) :]) > 0
    is_erratic = len(losses) > _MIN_WINDOW and 0.3 < is_rising.mean() < 0.7
    if is_oscillating(losses) or (is_erratic and not has_random_steps(run)):
        # Chaotic steps can also reach lower losses by chance, but they do not get shorter.
        lengths = np.abs(np.diff(run.path, axis=0)).max(axis=1) / np.diff(run.path_steps)
        _first, earlier, recent = (part.mean() for part in np.array_split(lengths, 3))
        is_damped = has_random_steps(run) or recent < _DAMPING_RATIO * earlier
        return not (is_damped and is_improving(gaps, run.steps_per_epoch))
    # Steps between points of equal loss, as on x² at a rate of 1.
    steps = np.diff(run.path[-12:], axis=0)
    is_reversing = ((steps[1:] * steps[:-1]).sum(axis=1) <= 0).any()
    predicted = compute_norm(run.objective.compute_gradient(run.weights)) * np.abs(steps).max()
    return bool(is_reversing and np.ptp(losses[-tail_length - 1 :]) < _STALLED_CHANGE * predicted)
