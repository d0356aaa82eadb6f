"""A support vector machine with an RBF kernel, tuned over C and gamma."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.estimators.base import (
    Estimator,
    EstimatorSpec,
    Parameters,
    PathPredictor,
    SearchSpace,
    TrainingData,
)
from descentlab.core.evaluation.estimators.separable import predict_separable
from descentlab.core.evaluation.estimators.settings import TUNE, ModelSetting
from descentlab.core.evaluation.search_grid import GRID_VALUE_BOUNDS
from descentlab.core.i18n import N_


def _import_class() -> Estimator:
    from sklearn.svm import SVC

    return SVC


def _get_defaults(data: TrainingData) -> Parameters:
    """Return scikit-learn's defaults."""
    return {"C": 1.0, "gamma": float(1 / (data.columns.shape[1] * data.columns.var()))}


def _create_path_predictor(data: TrainingData, held_out: FloatArray) -> PathPredictor:
    from descentlab.core.evaluation.svm_search import FoldPredictor

    return FoldPredictor(data.columns, data.labels, data.is_balanced, held_out).predict_path


def _predict_permuted(
    svm: Estimator, columns: FloatArray, blocks: Sequence[slice], orders: IntArray
) -> Iterator[FloatArray]:
    """The RBF kernel is a product over the columns."""
    from scipy.spatial.distance import cdist
    from sklearn.utils.multiclass import _ovr_decision_function

    vectors, label_count = svm.support_vectors_, len(svm.classes_)
    labels = np.repeat(np.arange(label_count), svm.n_support_)
    # `dual_coef_` has a row for each opposing label, with the vector's own label skipped.
    pair_weights = np.array(
        [
            (labels == first) * svm.dual_coef_[second - 1]
            + (labels == second) * svm.dual_coef_[first]
            for first, second in combinations(range(label_count), 2)
        ]
    )

    def compute_kernel(block: slice) -> FloatArray:
        distances = cdist(columns[:, block], vectors[:, block], "sqeuclidean")
        return np.asarray(np.exp(-svm.gamma * distances))

    def compute_outputs(kernel: FloatArray) -> FloatArray:
        decisions = np.einsum("rv,pv->rp", kernel, pair_weights) + svm.intercept_
        if label_count == 2:
            return np.hstack([-decisions, decisions])
        return np.asarray(_ovr_decision_function(decisions < 0, -decisions, label_count))

    return predict_separable(compute_kernel, compute_outputs, blocks, orders, np.multiply)


class _SvmSpec(EstimatorSpec):
    def predict_outputs(
        self, estimator: Estimator, columns: FloatArray
    ) -> tuple[FloatArray, IntArray]:
        """With several classes, evaluate the kernel once for both the scores and the votes."""
        from sklearn.utils.multiclass import _ovr_decision_function

        if (label_count := len(estimator.classes_)) == 2:
            return super().predict_outputs(estimator, columns)
        decisions = estimator._decision_function(columns)
        votes = np.zeros((len(columns), label_count), dtype=np.int64)
        for pair, is_first in zip(
            combinations(range(label_count), 2), decisions.T > 0, strict=True
        ):
            votes[:, pair[0]] += is_first
            votes[:, pair[1]] += ~is_first
        return _ovr_decision_function(decisions < 0, -decisions, label_count), votes.argmax(axis=1)


ESTIMATOR = _SvmSpec(
    key="svm",
    title=N_("SVM (RBF)"),
    description=N_("A support vector machine whose C and gamma are tuned by cross-validation."),
    sort_order=40,
    import_class=_import_class,
    settings=(  # Their values are the ranges of `SearchGrid`.
        ModelSetting(
            "C",
            TUNE,
            float,
            "C",
            N_("The cost of a training row on the wrong side of the margin."),
            bounds=GRID_VALUE_BOUNDS,
        ),
        ModelSetting(
            "gamma",
            TUNE,
            float,
            "gamma",
            N_("How fast a row's influence fades with distance."),
            bounds=GRID_VALUE_BOUNDS,
        ),
    ),
    search_space=SearchSpace(
        lambda grid: {"C": grid.c_range.to_array(), "gamma": grid.gamma_range.to_array()},
        _get_defaults,
        uses_grid=True,
        create_path_predictor=_create_path_predictor,
    ),
    predict_permuted=_predict_permuted,
    max_row_count=4000,  # Its time grows at least quadratically with the rows.
    accepts_class_weight=True,
    accepts_seed=True,
    gives_probabilities=False,
)
