"""Factories for the network tests, and an independent oracle for a network's loss."""

from itertools import pairwise

import numpy as np
from scipy import special

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.runtime import kernel_cache
from descentlab.core.dataset import Dataset, Feature, Task
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.replay import Replay
from descentlab.core.progress import Progress
from support.descent import make_config, run_training

ORACLE_ACTIVATIONS = {
    "tanh": np.tanh,
    "relu": lambda z: z.clip(min=0),
    "leaky_relu": lambda z: np.where(z > 0, z, z / 100),
    "sigmoid": special.expit,
    "gelu": lambda z: z * special.ndtr(z),
    "linear": lambda z: z,
}
ORACLE_LOSSES = {
    "squared": lambda f, y, delta: (f[:, 0] - y) ** 2 / 2,
    "logistic": lambda f, y, delta: -special.log_expit(y * f[:, 0]),
    "hinge": lambda f, y, delta: (1 - y * f[:, 0]).clip(min=0),
    "perceptron": lambda f, y, delta: (-y * f[:, 0]).clip(min=0),
    "absolute": lambda f, y, delta: abs(f[:, 0] - y),
    "huber": lambda f, y, delta: special.huber(delta, f[:, 0] - y),
    "softmax": lambda f, y, delta: -special.log_softmax(f, 1)[np.arange(len(y)), y.astype(int)],
}


def load_network_backend():
    return kernel_cache.load_network_backend(Progress())


def make_task_problem(task, values, targets, **preprocessing):
    values, task = np.asarray(values, dtype=float), Task(task)
    features = tuple(Feature(f"c{index}") for index in range(values.shape[1]))
    names = {Task.BINARY: ("a", "b"), Task.MULTICLASS: ("a", "b", "c"), Task.REGRESSION: ()}[task]
    targets = np.asarray(targets, dtype=np.int64 if names else float)
    dataset = Dataset("test", values, features, targets, names)
    return build_problem(dataset, PreprocessingConfig().replace_values(preprocessing))


def make_random_problem(task, row_count=23, feature_count=2, seed=0, **preprocessing):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(row_count, feature_count))
    scores = np.sin(2 * values.sum(axis=1)) + 0.2 * rng.normal(size=row_count)
    targets = {"binary": scores > 0, "multiclass": np.digitize(scores, [-0.4, 0.4])}
    return make_task_problem(task, values, targets.get(task, 2 * scores), **preprocessing)


def make_network_risk(problem, **settings):
    load_network_backend()
    return problem.create_objective(make_config(model="network", **settings))


def make_network_run(problem, progress=None, **settings):
    config = make_config(model="network", **settings)
    return run_training(problem, config, load_network_backend(), progress)


def make_compared_network(problem, **settings):
    return ComparedRun(0, problem, Replay(make_network_run(problem, **settings)))


def compute_network_loss(data, config, weights):
    """Return the objective of `config`'s network on `data`, without any of the app's functions."""
    values, offset, penalized = data.design_matrix[:, 1:], 0, []
    sizes = (values.shape[1], *config.hidden_sizes)
    for inputs, units in (*pairwise(sizes), (sizes[-1], -1)):
        layer = weights[offset : None if units < 0 else offset + units * (inputs + 1)]
        layer, offset = layer.reshape(units, inputs + 1), offset + len(layer)
        penalized.extend(layer[:, 1:].ravel())
        values = layer[:, 0] + values @ layer[:, 1:].T
        values = values if units < 0 else ORACLE_ACTIVATIONS[config.activation](values)
    losses = ORACLE_LOSSES[config.loss](values, data.targets, config.huber_delta)
    penalty = {"none": 0, "l1": np.abs(penalized).sum(), "l2": np.square(penalized).sum() / 2}
    total = losses.mean() if config.is_mean else losses.sum()
    return total + config.penalty_strength * penalty[config.penalty]
