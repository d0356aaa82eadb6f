"""The SVM's predictions over a grid of C and gamma: `GridSearchCV`'s, without most of its fits.

Each fold and gamma gets one kernel matrix and one solution path along C (`svm_path`). libsvm stops
short of the optimum, so it is still called wherever its decision value could have the opposite
sign. With more than two classes there is one path for each pair, and the pairs vote, as in libsvm.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.svm import SVC, _libsvm
from sklearn.utils.class_weight import compute_class_weight

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.search_grid import FULL_SEARCH_ROWS
from descentlab.core.progress import Progress

_MAX_PATH_ROW_COUNT = 4000  # The path stores whole kernel matrices, 128 MB each at this size.
_LIBSVM_TOLERANCE = 1e-3
_SAFETY_FACTOR = 3.0  # libsvm's error is at most about its tolerance times the leverage.
_MIN_EXPONENT = -60.0  # Subnormal numbers are slow, and far too small to matter.


class _Kernels(NamedTuple):
    train: FloatArray  # Training row × training row.
    held_out: FloatArray  # Held-out row × training row.


class _LibsvmModel(NamedTuple):
    """The results of `_libsvm.fit` that `_libsvm.predict` takes, in its order."""

    support: IntArray
    support_vectors: FloatArray
    support_counts: IntArray
    dual_coefficients: FloatArray
    intercepts: FloatArray


class FoldPredictor:
    """Predicts the `held_out` columns of one fold. Threads can share an instance."""

    def __init__(
        self, columns: FloatArray, labels: IntArray, is_balanced: bool, held_out: FloatArray
    ) -> None:
        """`columns` and `labels` are the training rows, as in `TrainingData`."""
        self._columns, self._labels, self._held_out = columns, labels, held_out
        self._class_weights: FloatArray = compute_class_weight(
            "balanced" if is_balanced else None, classes=np.unique(labels), y=labels
        )
        self._class_count = len(self._class_weights)
        # An exhaustive search cannot keep the distances of all its folds in memory.
        is_small = len(labels) <= FULL_SEARCH_ROWS
        self._distances = self._compute_distances() if is_small else None

    def predict_path(
        self, c_values: FloatArray | IntArray, parameters: Mapping[str, float], progress: Progress
    ) -> IntArray:
        """The `PathPredictor` of this fold."""
        gamma, costs = parameters["gamma"], c_values.astype(float)
        if len(self._labels) > _MAX_PATH_ROW_COUNT:
            return np.array([self._predict_without_path(cost, gamma, progress) for cost in costs])
        kernels = self._compute_kernels(gamma)
        first_model = self._fit_libsvm(kernels.train, costs[0], progress)
        # By C, held-out row and label: the certain votes, and those that libsvm might cast.
        shape = (2, len(costs), len(self._held_out), self._class_count)
        votes, uncertain_votes = np.zeros(shape, int)
        coefficients = np.zeros((self._class_count - 1, len(self._labels)))
        coefficients[:, first_model.support] = np.abs(first_model.dual_coefficients)
        for pair in combinations(range(self._class_count), 2):
            decisions, error_bounds = self._compute_path(coefficients, pair, kernels, costs)
            votes[..., pair[0]] += decisions < -error_bounds
            votes[..., pair[1]] += decisions > error_bounds
            uncertain_votes[..., pair] += ~(np.abs(decisions) > error_bounds)[..., None]
        predictions = votes.argmax(axis=-1)
        is_rival = np.arange(self._class_count) != predictions[..., None]
        is_certain = (votes + is_rival * uncertain_votes).argmax(axis=-1) == predictions
        for index in np.flatnonzero(~is_certain.all(axis=1)).tolist():
            model = (
                self._fit_libsvm(kernels.train, costs[index], progress) if index else first_model
            )
            predictions[index] = _libsvm.predict(kernels.held_out, *model, kernel="precomputed")
        return np.asarray(predictions)

    def _predict_without_path(self, cost: float, gamma: float, progress: Progress) -> IntArray:
        progress.check_cancelled()
        svm = SVC(C=cost, gamma=gamma, class_weight=dict(enumerate(self._class_weights)))
        return np.asarray(svm.fit(self._columns, self._labels).predict(self._held_out))

    def _fit_libsvm(self, kernel: FloatArray, cost: float, progress: Progress) -> _LibsvmModel:
        """Fit as `SVC` does. On a hundred rows, its input validation takes most of the time."""
        progress.check_cancelled()
        _libsvm.set_verbosity_wrap(0)
        results = _libsvm.fit(
            kernel,
            self._labels.astype(float),
            kernel="precomputed",
            tol=_LIBSVM_TOLERANCE,
            C=cost,
            class_weight=self._class_weights,
        )
        return _LibsvmModel(*results[: len(_LibsvmModel._fields)])

    def _compute_path(
        self, coefficients: FloatArray, pair: tuple[int, int], kernels: _Kernels, costs: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return decision values, NaN where unsolved, and bounds on libsvm's deviation from them.

        `coefficients` are the absolute dual coefficients at `costs[0]`. A positive value is a vote
        for the second label of `pair`.
        """
        from descentlab.core.evaluation.svm_path import solve_path  # Importing it compiles it.

        decisions, leverage = np.full((2, len(costs), len(kernels.held_out)), np.nan)
        rows = np.flatnonzero((self._labels == pair[0]) | (self._labels == pair[1]))
        labels = self._labels[rows]
        # `coefficients` has a row for each opposing label, with the vector's own label skipped.
        opponents = np.where(labels == pair[0], pair[1] - 1, pair[0])
        signs, weights = np.where(labels == pair[1], 1.0, -1.0), self._class_weights[labels]
        beta = signs * coefficients[opponents, rows]
        kernel = kernels.train if self._class_count == 2 else kernels.train[np.ix_(rows, rows)]
        test_kernel = np.maximum(kernels.held_out.take(rows, axis=1), np.exp(_MIN_EXPONENT))
        solve_path(kernel, test_kernel, signs, weights, costs, beta, decisions, leverage)
        return decisions, _SAFETY_FACTOR * _LIBSVM_TOLERANCE * np.maximum(leverage, 0.3)

    def _compute_distances(self) -> tuple[FloatArray, FloatArray]:
        """Return the squared distances among the training rows, and from the held-out rows."""
        columns = self._columns
        return pdist(columns, "sqeuclidean"), cdist(self._held_out, columns, "sqeuclidean")

    def _compute_kernels(self, gamma: float) -> _Kernels:
        train_distances, held_out_distances = self._distances or self._compute_distances()
        exponents = np.maximum(-gamma * train_distances, _MIN_EXPONENT)
        # libsvm trains on a kernel rounded to single precision, which matters when C is large.
        train = squareform(np.exp(exponents).astype(np.float32).astype(np.float64))
        np.fill_diagonal(train, 1.0)
        return _Kernels(train, np.exp(-gamma * held_out_distances))
