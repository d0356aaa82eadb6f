"""Factories for the descent tests, and independent oracles for losses and minima."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from sklearn.datasets import load_iris

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.runtime import kernel_cache
from descentlab.core.dataset import Dataset, Feature
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.replay import Replay
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress


def load_backend():
    return kernel_cache.load_backend(Progress())


def make_problem(values, is_positive, **preprocessing):
    values = np.asarray(values, dtype=float)
    features = tuple(Feature(f"c{index}") for index in range(values.shape[1]))
    dataset = Dataset(
        "test", values, features, np.asarray(is_positive, dtype=np.int64), ("no", "yes")
    )
    return build_problem(dataset, PreprocessingConfig().replace_values(preprocessing))


@cache
def make_iris_problem(species=(1, 2), columns=(1, 3), **preprocessing):
    values, target = load_iris(return_X_y=True)
    is_selected = np.isin(target, species)
    return make_problem(
        values[is_selected][:, columns], target[is_selected] == species[1], **preprocessing
    )


def make_noisy_problem(row_count, feature_count=2, seed=0, **preprocessing):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(row_count, feature_count))
    is_positive = values @ rng.normal(size=feature_count) + rng.normal(size=row_count) > 0.3
    return make_problem(values, is_positive, **preprocessing)


def make_config(**settings):
    """Return a `TrainingConfig` from settings by key."""
    assert settings.keys() <= TrainingConfig.get_specs().keys()
    return TrainingConfig().replace_values(settings)


def run_training(problem, config, backend=None, progress=None):
    objective = problem.create_objective(config)
    test_objective = problem.create_test_objective(config)
    return run_optimization(objective, config, backend or load_backend(), progress, test_objective)


def make_run(problem=None, **settings):
    return run_training(problem or make_iris_problem(), make_config(**settings))


def make_compared_run(problem=None, **settings):
    problem = problem or make_iris_problem()
    return ComparedRun(0, problem, Replay(make_run(problem, **settings)))


class RiskSpec(NamedTuple):
    """An objective as the oracles describe it."""

    loss: str = "squared"
    is_mean: bool = False
    l1: float = 0.0
    l2: float = 0.0
    delta: float = 1.0


def get_risk_spec(config):
    l1, l2 = (config.penalty_strength * (config.penalty == key) for key in ("l1", "l2"))
    return RiskSpec(config.loss, config.reduction == "mean", l1, l2, config.huber_delta)


def make_risk(problem, spec):
    config = make_config(
        loss=spec.loss,
        reduction="mean" if spec.is_mean else "sum",
        penalty="l1" if spec.l1 else "l2" if spec.l2 else "none",
        strength=spec.l1 or spec.l2 or 1.0,
    )
    return problem.create_objective(config)


def compute_sample_losses(loss, margins):
    return {
        "squared": lambda: (1 - margins) ** 2 / 2,
        "logistic": lambda: -special.log_expit(margins),
        "hinge": lambda: np.clip(1 - margins, 0, None),
        "perceptron": lambda: np.clip(-margins, 0, None),
    }[loss]()


def compute_total_loss(split, spec, weights):
    matrix = np.reshape(weights, (-1, split.design_matrix.shape[1]))  # A row for each output.
    outputs = split.design_matrix @ matrix[0]
    residuals = outputs - split.targets
    losses = {
        "squared": lambda: residuals**2 / 2,
        "absolute": lambda: np.abs(residuals),
        "softmax": lambda: (
            -special.log_softmax(split.design_matrix @ matrix.T, axis=1)[
                np.arange(len(split)), split.targets.astype(int)
            ]
        ),
        "huber": lambda: special.huber(spec.delta, residuals),
    }.get(spec.loss, lambda: compute_sample_losses(spec.loss, split.targets * outputs))()
    penalized = matrix[:, 1:].ravel()
    penalty = spec.l1 * np.abs(penalized).sum() + spec.l2 * (penalized @ penalized) / 2
    return (losses.mean() if spec.is_mean else losses.sum()) + penalty


def compute_finite_differences(function, point, step=1e-7):
    """Return the central difference of `function` at `point` along each axis."""
    offsets = step * np.eye(len(point))
    return np.array([function(point + h) - function(point - h) for h in offsets]) / (2 * step)


def build_linear_program(split, spec):
    """Return `linprog` arguments for a hinge or perceptron risk, over (w, sample losses, |w|)."""
    row_count, parameter_count = split.design_matrix.shape
    sample_weight = 1 / row_count if spec.is_mean else 1
    selector, zeros = np.eye(parameter_count)[1:], np.zeros((parameter_count - 1, row_count))
    constraints = np.block(
        [
            [-split.design_matrix * split.targets[:, None], -np.eye(row_count), zeros.T],
            [selector, zeros, -np.eye(parameter_count - 1)],
            [-selector, zeros, -np.eye(parameter_count - 1)],
        ]
    )
    return {
        "c": np.r_[
            np.zeros(parameter_count),
            np.full(row_count, sample_weight),
            np.full(parameter_count - 1, spec.l1),
        ],
        "A_ub": constraints,
        "b_ub": np.r_[
            np.full(row_count, -1.0 * (spec.loss == "hinge")), np.zeros(2 * parameter_count - 2)
        ],
        "bounds": [(None, None)] * parameter_count
        + [(0, None)] * (row_count + parameter_count - 1),
    }


def solve_linear_program(split, spec):
    """Return the minimum, and the range of the minimizers along a random direction."""
    program = build_linear_program(split, spec)
    minimum = optimize.linprog(**program).fun
    parameter_count = split.design_matrix.shape[1]
    program["A_ub"] = np.vstack([program["A_ub"], program["c"]])
    program["b_ub"] = np.append(program["b_ub"], minimum + 1e-11)
    program["bounds"][:parameter_count] = [(-1e4, 1e4)] * parameter_count
    direction = np.zeros(len(program["c"]))
    direction[:parameter_count] = np.random.default_rng(0).uniform(0.5, 1, parameter_count)
    extremes = [optimize.linprog(**{**program, "c": sign * direction}).fun for sign in (1, -1)]
    return minimum, -sum(extremes)


def is_separable(split):
    """Return whether some direction increases a margin and decreases none."""
    margins = split.design_matrix * split.targets[:, None]
    zeros = np.zeros(len(margins))
    return optimize.linprog(-margins.sum(axis=0), -margins, zeros, bounds=(-1, 1)).fun < -1e-6
