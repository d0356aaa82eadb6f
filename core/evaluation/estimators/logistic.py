"""Logistic regression with scikit-learn's default L2 penalty."""

from collections.abc import Iterator, Sequence

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.diagnostics import NotConverged
from descentlab.core.evaluation.estimators.base import (
    Estimator,
    EstimatorSpec,
    TrainingData,
    ignore_convergence_warnings,
)
from descentlab.core.evaluation.estimators.separable import predict_separable
from descentlab.core.evaluation.estimators.settings import ModelSetting
from descentlab.core.i18n import N_


def _import_class() -> Estimator:
    from sklearn.linear_model import LogisticRegression

    ignore_convergence_warnings()
    return LogisticRegression


def _predict_permuted(
    model: Estimator, columns: FloatArray, blocks: Sequence[slice], orders: IntArray
) -> Iterator[FloatArray]:
    from scipy.special import expit, softmax

    def sum_terms(block: slice) -> FloatArray:
        # Unlike BLAS, `einsum` gives equal rows equal sums.
        return np.asarray(np.einsum("rc,kc->rk", columns[:, block], model.coef_[:, block]))

    def compute_outputs(sums: FloatArray) -> FloatArray:
        if sums.shape[1] > 1:
            return np.asarray(softmax(sums + model.intercept_, axis=1))
        probabilities = expit(sums + model.intercept_)
        return np.hstack([1 - probabilities, probabilities])

    return predict_separable(sum_terms, compute_outputs, blocks, orders)


class _LogisticSpec(EstimatorSpec):
    def list_diagnostics(self, estimator: Estimator, data: TrainingData) -> list[object]:
        has_converged = estimator.n_iter_[0] < estimator.max_iter
        return [] if has_converged else [NotConverged(estimator.max_iter)]


ESTIMATOR = _LogisticSpec(
    key="logistic",
    title=N_("Logistic regression"),
    description=N_(
        "Linear log odds, with an L2 penalty that the Descent tab's optimum does not have."
    ),
    sort_order=10,
    import_class=_import_class,
    settings=(
        ModelSetting(
            "alpha",
            1.0,
            float,
            N_("L2 penalty"),
            N_("A larger penalty shrinks the weights more. It is 1/C."),
            bounds=(1e-6, 1e6),
            candidates=(0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0),
        ),
    ),
    predict_permuted=_predict_permuted,
    accepts_class_weight=True,
    has_coefficients=True,
)
