"""The status of a run, measured against the global minimum."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.divergence import has_diverged
from descentlab.core.descent.analysis.local_geometry import LocalGeometry
from descentlab.core.descent.objectives.base import Objective, Optimum
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.training.run import Run

RELATIVE_TOLERANCE = 0.01
_ABSOLUTE_TOLERANCE = 1e-6  # Times the reference loss; for a minimum near zero.

type Status = Literal[
    "converged",
    "descending",
    "oscillating",
    "diverged",
    "no_optimum",
    "local_minimum",  # This and the next two only where no global minimum is known.
    "saddle",
    "plateau",
]


@dataclass(frozen=True)
class Diagnosis:
    status: Status
    gap: float  # The final loss minus the minimum; NaN if that is unknown.
    jitter: float  # The range of the loss over the last tenth of the epochs.
    convergence_epoch: int | None = None  # From which the loss stays within the tolerance.
    absolute_tolerance: float = 0.0
    ends_within_tolerance: bool = False
    geometry: LocalGeometry | None = None  # At the final weights, if no global minimum is known.


def diagnose_run(run: Run, optimum: Optimum) -> Diagnosis:
    """Classify `run`'s loss curve, given the global minimum `optimum` of its objective."""
    losses, tail_length = run.losses, -(-run.epoch_count // 10)
    tolerance = _ABSOLUTE_TOLERANCE * _compute_reference_loss(run.objective)
    is_close = losses <= optimum.loss * (1 + RELATIVE_TOLERANCE) + tolerance
    is_close[0] &= not starts_at_trivial_minimum(run)
    gap = max(float(losses[-1] - optimum.loss), 0.0)
    if has_diverged(run) and not is_close[-1]:
        return Diagnosis("diverged", gap, jitter=np.inf)
    status: Status = "descending"
    if optimum.point is None:
        status = "no_optimum"
    elif is_close[-tail_length:].all():
        status = "converged"
    elif is_oscillating(losses) and not is_improving(losses - optimum.loss, run.steps_per_epoch):
        status = "oscillating"
    convergence_epoch = None
    if is_close[-1] and optimum.point is not None:
        convergence_epoch = int(np.flatnonzero(~is_close).max(initial=-1)) + 1
    jitter = float(np.ptp(losses[-tail_length - 1 :]))
    return Diagnosis(status, gap, jitter, convergence_epoch, tolerance, bool(is_close[-1]))


def _compute_reference_loss(objective: Objective) -> float:
    """Return the loss at zero weights or, for regression, that of predicting the mean.

    The loss at zero grows with the targets' mean, and could exceed a millionfold the minimum.
    """
    zero_loss = objective.compute_loss(np.zeros(objective.parameter_count))
    if not (isinstance(objective, EmpiricalRisk) and objective.task is Task.REGRESSION):
        return zero_loss
    targets = objective.data.targets
    losses = objective.loss.compute_values(np.full((len(targets), 1), targets.mean()), targets)
    return objective.sample_weight * float(losses.sum()) or zero_loss * _ABSOLUTE_TOLERANCE


def starts_at_trivial_minimum(run: Run) -> bool:
    """Return whether `run` starts at zero weights, where a scale-invariant loss is always 0."""
    return run.objective.is_scale_invariant and not run.path[0].any()


@np.errstate(over="ignore")
def is_oscillating(losses: FloatArray) -> bool:
    """Return whether the last fifth of `losses` rises and falls, and gains less than one rise."""
    length = max(3, len(losses) // 5)
    if len(losses) < 2 * length:
        return False
    earlier, recent = losses[-2 * length : -length], losses[-length:]
    changes, noise = np.diff(losses[-length - 1 :]), 1e-12 * np.abs(recent).max()
    rises_and_falls = (changes > noise).any() and (changes < -noise).any()
    return bool(rises_and_falls and earlier.mean() - recent.mean() < changes.max())


def is_improving(gaps: FloatArray, steps_per_epoch: int) -> bool:
    """Compare the last third of `gaps`, the losses above the minimum, with the third before it."""
    length = max(1, len(gaps) // 3)
    earlier, recent = gaps[-2 * length : -length], gaps[-length:]
    if steps_per_epoch == 1:  # A damped oscillation, as with momentum.
        return bool(recent.max() < earlier.max() / 2)
    # Slow progress along a flat valley, with too little jitter to explain the gap.
    return bool(np.median(recent) < earlier.min() and np.ptp(recent) < recent.min() / 2)
