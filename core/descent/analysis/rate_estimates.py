"""Learning rates estimated from the curvature, without running anything."""

import math
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.curvature import estimate_max_curvature
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.loop import get_initial_parameters

_MAX_CONTRACTION = 0.25  # Of the distance to the minimum, in one step in the flattest direction.
_TRAVEL_STEP_COUNT = 8  # In which steps of a bounded length should reach the targets.
_GRID_MANTISSAS = (1, 2, 5)


def get_grid_rate(index: int) -> float:
    """Return the rate at `index` of the grid …, 0.5, 1, 2, 5, 10, …, where index 0 is 1."""
    exponent, offset = divmod(index, len(_GRID_MANTISSAS))
    return float(f"{_GRID_MANTISSAS[offset]}e{exponent}")


def get_grid_index(rate: float) -> int:
    """Return the index of the largest grid rate that does not exceed `rate`."""
    first_index = len(_GRID_MANTISSAS) * math.floor(math.log10(rate) + 1e-9)
    indices = range(first_index, first_index + len(_GRID_MANTISSAS))
    return max(index for index in indices if get_grid_rate(index) <= rate * (1 + 1e-6))


def compute_stable_rate_limit(objective: Objective, config: TrainingConfig) -> float | None:
    """Return 2/λmax where it holds: plain batch steps at a constant rate, constant Hessian."""
    if not _is_linear_iteration(objective, config) or config.schedule != "constant":
        return None
    return 2 / float(_compute_curvatures(objective, config)[-1])


def estimate_learning_rate(objective: Objective, config: TrainingConfig) -> float:
    """Return a grid rate that suits `objective`'s scale and `config`'s optimizer and batches."""
    optimizer, batch_size = (
        OPTIMIZERS[config.optimizer],
        config.get_batch_size(objective.sample_count),
    )
    scale = _estimate_target_factor(objective, config)
    if config.uses_line_search:  # It can only shorten a step, so it starts from a long one.
        without_search = estimate_learning_rate(objective, replace(config, line_search=False))
        return max(1.0, without_search)
    if optimizer.usual_rate is not None:
        return _round_down(
            scale * optimizer.usual_rate * math.sqrt(batch_size / objective.sample_count)
        )
    rate = 1 / float(_compute_curvatures(objective, config)[-1])
    if batch_size < objective.sample_count and isinstance(objective, EmpiricalRisk):
        # A few samples can have far more curvature than their share of the total.
        inputs = objective.data.design_matrix
        max_sample_curvature = float(np.einsum("ij,ij->i", inputs, inputs).max())
        if objective.is_mean:
            rate = min(
                rate * batch_size / objective.sample_count, batch_size / max_sample_curvature
            )
        else:
            rate = min(rate, 1 / max_sample_curvature)
    return _round_down(scale * rate / (5 if optimizer.velocity else 1))


def estimate_initial_learning_rate(objective: Objective, config: TrainingConfig) -> float:
    """Return `estimate_learning_rate`, lowered where the run would be over in a step or two."""
    rate = estimate_learning_rate(objective, config)
    if _is_linear_iteration(objective, config):
        min_curvature = float(_compute_curvatures(objective, config)[0])
        if rate * min_curvature > _MAX_CONTRACTION:
            return _round_down(_MAX_CONTRACTION / min_curvature)
    return rate


def estimate_exponent_range(objective: Objective, config: TrainingConfig) -> tuple[int, int]:
    """Return the powers of ten three decades below and above `estimate_learning_rate`."""
    exponent = round(math.log10(estimate_learning_rate(objective, config)))
    return max(exponent - 3, -300), max(exponent + 3, -294)


def is_rate_invariant(objective: Objective, config: TrainingConfig) -> bool:
    """Return whether the rate only scales the weights, and so changes no prediction at θ = 0."""
    return (
        objective.is_scale_invariant and not any(config.initial_weights) and config.penalty != "l2"
    )


def _estimate_target_factor(objective: Objective, config: TrainingConfig) -> float:
    """Return the factor for a rate whose steps do not grow with a regression's residuals.

    That holds for a normalized step, and for a loss whose derivative is bounded.
    """
    is_regression = isinstance(objective, EmpiricalRisk) and objective.task is Task.REGRESSION
    optimizer = OPTIMIZERS[config.optimizer]
    if not (is_regression and objective.is_convex) or optimizer.uses_hessian:
        return 1.0
    assert isinstance(objective, EmpiricalRisk)
    distance, loss = float(np.abs(objective.data.targets).mean()) or 1.0, objective.loss
    if optimizer.usual_rate is not None:
        return distance
    if not loss.has_linear_tails:
        return 1.0
    factor = distance / _TRAVEL_STEP_COUNT / loss.tail_slope
    return factor if loss.is_piecewise_linear else max(factor, 1.0)


def _is_linear_iteration(objective: Objective, config: TrainingConfig) -> bool:
    is_plain = (config.mode, config.optimizer) == ("batch", "plain") and not config.uses_line_search
    return objective.has_constant_hessian and is_plain


def _compute_curvatures(objective: Objective, config: TrainingConfig) -> FloatArray:
    """Return increasing eigenvalues of a bound on the Hessian, or else the largest at the start."""
    if (eigenvalues := objective.compute_bound_eigenvalues()) is not None:
        return eigenvalues
    return np.array(
        [
            estimate_max_curvature(
                objective.approximate(), get_initial_parameters(objective, config)
            )
            or 1.0
        ]
    )


def _round_down(rate: float) -> float:
    return max(get_grid_rate(get_grid_index(rate)), LEARNING_RATE_BOUNDS[0])
