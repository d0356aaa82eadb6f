"""Detect a diverged run and identify the cause."""

from enum import Enum, auto

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.run import Run

EXPLOSION_FACTOR = 10.0  # Relative to the initial loss.
_UNBOUNDED_LOSS = 100.0  # A loss that falls below its negative and then overflows has no minimum.
_RUNAWAY_FACTOR = 10.0  # Of the last epoch's decrease, to the first one's.
_STABILITY_TEST_STEPS = 500


class DivergenceCause(Enum):
    INITIAL_OVERFLOW = auto()
    UNDEFINED_START = auto()
    UNDEFINED_POINT = auto()
    UNBOUNDED_BELOW = auto()
    PENALTY_OVERSHOOT = auto()
    VANISHING_CURVATURE = auto()
    ILL_CONDITIONED_HESSIAN = auto()
    NORMALIZED_STEP = auto()
    MOMENTUM_OVERSHOOT = auto()
    MINIBATCH_OVERSHOOT = auto()
    OVERSHOOT = auto()


def has_finite_result(run: Run) -> bool:
    return bool(np.isfinite(run.losses[[0, -1]]).all() and np.isfinite(run.weights).all())


def has_diverged(run: Run) -> bool:
    """Return whether the loss is not finite, is above its start and growing, or has exploded."""
    losses = run.losses
    if not has_finite_result(run):
        return True
    if not run.objective.is_convex:
        return _has_exploded(run)
    if run.objective.is_scale_invariant:
        # The loss is proportional to the weights' norm, so a rise says nothing about the fit.
        # Its gradient is bounded: only an L2 penalty can make the weights grow geometrically.
        return _is_penalty_unstable(run) and bool(losses[-1] > losses[:2].max())
    if losses[-1] <= losses[0] * (1 + 1e-9):
        return False
    # From a start near the optimum, ordinary jitter is many times the initial loss.
    exceeds_zero_model = losses[-1] > run.objective.compute_loss(np.zeros_like(run.weights))
    if _is_growing(losses) and (exceeds_zero_model or run.steps_per_epoch == 1):
        return True
    tail = losses[-max(1, run.epoch_count // 10) :]
    level = max(losses[-1], np.quantile(tail, 0.5, method="lower"))
    return bool(exceeds_zero_model and level / EXPLOSION_FACTOR > losses[0])


@np.errstate(all="ignore")
def is_running_away(run: Run) -> bool:
    """Return whether the loss is negative and falls ever faster, as if it had no lower bound."""
    decreases = -np.diff(run.losses)
    is_accelerating = decreases[-1] >= decreases.max() > _RUNAWAY_FACTOR * abs(decreases[0])
    return bool(run.losses[-1] < 0 and is_accelerating)


def identify_divergence_cause(run: Run) -> DivergenceCause:
    """Return the most specific cause that applies to `run`, which has diverged."""
    config, optimizer = run.config, OPTIMIZERS[run.config.optimizer]
    if not np.isfinite(run.losses[0]):
        is_defined = run.objective.is_defined_at(run.path[0])
        return DivergenceCause.INITIAL_OVERFLOW if is_defined else DivergenceCause.UNDEFINED_START
    if not all(map(run.objective.is_defined_at, run.path[-2:])):
        return DivergenceCause.UNDEFINED_POINT
    if run.losses[-2] == run.losses.min() < min(run.losses[0], -_UNBOUNDED_LOSS):
        return DivergenceCause.UNBOUNDED_BELOW
    if optimizer.uses_hessian:
        # From a rate of 2, Newton's step overshoots even an exact quadratic.
        if run.max_base_rate >= 2 or config.is_newton_with_l1:
            return DivergenceCause.OVERSHOOT
        if run.objective.is_quadratic:
            return DivergenceCause.ILL_CONDITIONED_HESSIAN
        return DivergenceCause.VANISHING_CURVATURE
    if optimizer.usual_rate is not None and isinstance(run.objective, EmpiricalRisk):
        return DivergenceCause.NORMALIZED_STEP
    if _is_penalty_unstable(run):
        return DivergenceCause.PENALTY_OVERSHOOT
    if optimizer.velocity and run.step_count > 1 and config.rule_parameters[0] > 0:
        return DivergenceCause.MOMENTUM_OVERSHOOT
    if run.steps_per_epoch > 1:
        return DivergenceCause.MINIBATCH_OVERSHOOT
    return DivergenceCause.OVERSHOOT


@np.errstate(all="ignore")
def _has_exploded(run: Run) -> bool:
    """`has_diverged` for a finite loss that may be negative, or 0 at the start."""
    losses, start = run.losses, run.path[0]
    rises = losses - losses[0]
    if rises[-1] <= 1e-9 * abs(losses[0]):
        return False
    if OPTIMIZERS[run.config.optimizer].uses_hessian:  # It also climbs to a saddle or a maximum.
        initial, final = (
            np.abs(run.objective.compute_gradient(w)).max() for w in run.path[[0, -1]]
        )
        if final < initial:
            return False
    # From a start near a minimum, ordinary jitter is many times the initial loss.
    is_distant = np.abs(run.weights - start).max() > max(1.0, np.abs(start).max())
    recent = rises[-max(4, len(rises) // (10 if is_distant else 2)) :]
    if (np.diff(recent) > 1e-9 * np.abs(recent[1:])).all():
        return True
    level = np.median(rises[-max(1, run.epoch_count // 10) :])
    return bool(is_distant and level > EXPLOSION_FACTOR * max(abs(losses[0]), -rises.min()))


def _is_growing(losses: FloatArray) -> bool:
    """Return whether the last epochs rise monotonically, or are twice the first half's peak."""
    recent = losses[-max(4, len(losses) // 10) :]
    is_monotonic = (np.diff(recent) > 1e-9 * recent[1:]).all()
    return bool(is_monotonic or recent.min() / 2 > losses[: len(losses) // 2].max())


@np.errstate(all="ignore")
def _is_penalty_unstable(run: Run) -> bool:
    """Return whether the update rule amplifies a large weight under the L2 penalty alone."""
    config, risk = run.config, run.objective
    if not isinstance(risk, EmpiricalRisk):
        return False
    curvature = risk.penalty.l2 * (1 if risk.is_mean else run.batch_size / risk.sample_count)
    if not curvature:
        return False
    rule, parameters = OPTIMIZERS[config.optimizer].rule, config.rule_parameters
    # Large enough that a normalized step, whose length is about the rate, cannot overshoot.
    initial_weight = np.float64(1e6) * max(1.0, config.learning_rate)
    weight: Real = initial_weight
    velocity: Real = 0.0
    squares: Real = 0.0
    for step in range(1, _STABILITY_TEST_STEPS + 1):
        direction, velocity, squares = rule(curvature * weight, velocity, squares, step, parameters)
        weight = weight - config.learning_rate * direction
    return not np.abs(weight) <= initial_weight
