"""Factories for problems of three or more classes, and independent oracles for softmax."""

from functools import cache

import numpy as np
from scipy import optimize, special
from sklearn import datasets

from descentlab.core.dataset import Dataset, Feature
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from support.descent import make_config


def make_multiclass_problem(values, labels, class_count=None, **preprocessing):
    values, labels = np.asarray(values, dtype=float), np.asarray(labels, dtype=np.int64)
    features = tuple(Feature(f"c{index}") for index in range(values.shape[1]))
    names = tuple("ABCDEFGHIJ"[: class_count or labels.max() + 1])
    config = PreprocessingConfig().replace_values(preprocessing)
    return build_problem(Dataset("test", values, features, labels, names), config)


@cache
def load_multiclass_problem(name="wine", columns=(0, 1), **preprocessing):
    values, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    return make_multiclass_problem(values[:, columns], labels, **preprocessing)


def make_cluster_problem(row_count, class_count, spread=1.0, seed=0, **preprocessing):
    rng = np.random.default_rng(seed)
    labels = np.arange(row_count) % class_count
    values = rng.normal(size=(class_count, 2))[labels] + rng.normal(0, spread, (row_count, 2))
    return make_multiclass_problem(values, labels, **preprocessing)


def make_softmax_risk(problem, **settings):
    return problem.create_objective(make_config(loss="softmax", **settings))


def compute_cross_entropy(split, weights):
    """Return the summed loss and its gradient."""
    outputs = split.design_matrix @ np.reshape(weights, (-1, split.design_matrix.shape[1])).T
    one_hot = np.eye(outputs.shape[1])[split.targets.astype(int)]
    gradient = (special.softmax(outputs, axis=1) - one_hot).T @ split.design_matrix
    return -np.sum(special.log_softmax(outputs, axis=1) * one_hot), gradient.ravel()


def has_separable_classes(split, class_count):
    """Return whether some direction increases a margin and decreases none."""
    identity = np.eye(class_count)
    margins = np.vstack(
        [
            np.kron(identity[int(target)] - identity, row)
            for row, target in zip(split.design_matrix, split.targets, strict=True)
        ]
    )
    program = optimize.linprog(-margins.sum(0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    return program.fun < -1e-6
