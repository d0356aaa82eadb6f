"""NumPy classifiers that replace two of scikit-learn's, whose overhead would dominate.

A linear discriminant stands in for logistic regression, and five nearest neighbors, which
memorize rows as it does, for the forest.
"""

from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from descentlab.core.evaluation.estimators import ESTIMATORS, EstimatorSpec

NEIGHBOR_COUNT = 5


class LinearDiscriminant:
    """For standardized, nearly uncorrelated columns."""

    def fit(self, columns, labels):
        counts = np.bincount(labels)
        self.means = np.eye(len(counts))[labels].T @ columns / counts[:, None]
        self.offsets = np.log(counts) - (self.means**2).sum(axis=1) / 2
        return self

    def predict_proba(self, columns):
        return softmax(columns @ self.means.T + self.offsets, axis=1)


class NearestNeighbors:
    def fit(self, columns, labels):
        self.columns, self.indicators = columns, np.eye(labels.max() + 1)[labels]
        return self

    def predict_proba(self, columns):
        neighbors = np.argpartition(cdist(columns, self.columns), NEIGHBOR_COUNT, axis=1)
        return self.indicators[neighbors[:, :NEIGHBOR_COUNT]].mean(axis=1)


def create_spec(key, estimator_class):
    return EstimatorSpec(
        key=key, title=key, description="", sort_order=0, import_class=lambda: estimator_class
    )


use_stand_ins = patch.dict(  # A decorator.
    ESTIMATORS,
    logistic=create_spec("logistic", LinearDiscriminant),
    forest=create_spec("forest", NearestNeighbors),
)
