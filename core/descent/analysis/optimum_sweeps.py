"""A linear regression's optimum as one setting varies: the penalty's strength, or the degree."""

import math
from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.config import MAX_DEGREE, TrainingConfig
from descentlab.core.descent.preprocessing.problem import DataProblem, build_problem
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress

_STRENGTH_COUNT = 49
_MIN_DECADES, _MAX_DECADES = 3, 12
_MIN_EXPONENT, _MAX_EXPONENT = -12, 12  # The bounds of the setting "strength".


@dataclass(frozen=True, eq=False)
class RegularizationPath:
    strengths: FloatArray  # Increasing.
    weights: FloatArray  # The optimum at each strength: (len(strengths), parameter_count).


@dataclass(frozen=True, eq=False)
class DegreeSweep:
    """The optimum's RMSE at each degree from 1. Without test rows, theirs is NaN."""

    train_errors: FloatArray
    test_errors: FloatArray


def compute_regularization_path(
    problem: DataProblem, config: TrainingConfig, progress: Progress
) -> RegularizationPath:
    """Span the strengths at which `config`'s penalty has an effect, and its own strength."""
    low, high = _estimate_exponent_range(problem, config, progress)
    own = math.log10(config.penalty_strength)
    low, high = np.clip([min(low, own - 1), max(high, own + 1)], _MIN_EXPONENT, _MAX_EXPONENT)
    strengths = np.logspace(low, high, _STRENGTH_COUNT).clip(
        10.0**_MIN_EXPONENT, 10.0**_MAX_EXPONENT
    )
    configs = (replace(config, penalty_strength=float(strength)) for strength in strengths)
    weights = [_find_optimum(problem, each, progress) for each in configs]
    return RegularizationPath(strengths, np.array(weights))


def sweep_degrees(problem: DataProblem, config: TrainingConfig, progress: Progress) -> DegreeSweep:
    """Fit every degree to `problem`'s rows, up to the first whose terms are too large."""
    errors = []
    for degree in range(1, MAX_DEGREE + 1):
        try:
            expanded = build_problem(problem.dataset, replace(problem.config, degree=degree))
        except DescentLabError:
            break
        weights = _find_optimum(expanded, config, progress)
        risks = expanded.create_objective(config), expanded.create_test_objective(config)
        errors.append([risk.compute_metrics(weights)["rmse"] if risk else np.nan for risk in risks])
    return DegreeSweep(*np.array(errors).T)


def _find_optimum(problem: DataProblem, config: TrainingConfig, progress: Progress) -> FloatArray:
    progress.check_cancelled()
    optimum = problem.create_objective(config).find_global_minimum(progress)
    assert optimum is not None
    assert optimum.point is not None  # Every regression loss attains its minimum.
    return optimum.point


@np.errstate(all="ignore")
def _estimate_exponent_range(
    problem: DataProblem, config: TrainingConfig, progress: Progress
) -> tuple[float, float]:
    """Compare the pull of the loss on weights of 0 with the penalty's pull at their free values."""
    unpenalized = replace(config, penalty="none")
    risk, free = (
        problem.create_objective(unpenalized),
        _find_optimum(problem, unpenalized, progress),
    )
    constant = np.zeros(len(free))
    constant[0] = problem.train.targets.mean()
    pulls = np.abs(risk.compute_gradient(constant)[1:])
    if problem.create_objective(config).penalty.l1:
        low, high = pulls.min() * 1e-3, 2 * pulls.max()
    else:
        curvatures = pulls / np.abs(free[1:])
        low, high = curvatures.min() * 1e-2, np.median(curvatures) * 1e2
    top = np.ceil(np.log10(high)) if 0 < high < np.inf else 1.0
    bottom = np.floor(np.log10(low)) if low > 0 else -np.inf
    return float(np.clip(bottom, top - _MAX_DECADES, top - _MIN_DECADES)), float(top)
