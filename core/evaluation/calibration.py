"""Recalibration of a model's outputs, by scikit-learn's `CalibratedClassifierCV`."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.estimators.base import Estimator


class _StoredOutputs(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose input is another classifier's output."""

    def fit(self, outputs: FloatArray, labels: IntArray) -> Self:
        self.classes_ = np.unique(labels)
        return self


class _StoredProbabilities(_StoredOutputs):
    def predict_proba(self, outputs: FloatArray) -> FloatArray:
        return outputs


class _StoredDecisions(_StoredOutputs):
    def decision_function(self, outputs: FloatArray) -> FloatArray:
        return outputs[:, 1] if outputs.shape[1] == 2 else outputs


def fit_calibrator(
    outputs: FloatArray, labels: IntArray, method: str, are_probabilities: bool
) -> Estimator:
    """Return an estimator whose `predict_proba` maps such `outputs` to calibrated probabilities.

    `outputs` are held-out, with a column for each label. Passing them, rather than the model,
    allows chronological folds, which do not partition the rows.
    """
    source = _StoredProbabilities() if are_probabilities else _StoredDecisions()
    rows = np.arange(len(labels))
    calibrator = CalibratedClassifierCV(source, method=method, cv=[(rows, rows)], ensemble=True)
    return calibrator.fit(outputs, labels)
