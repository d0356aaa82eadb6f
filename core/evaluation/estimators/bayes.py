"""Naive Bayes for tables that mix continuous, two-valued and categorical features."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Self

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.estimators.base import (
    Estimator,
    EstimatorCode,
    EstimatorSpec,
    Parameters,
    TrainingData,
)
from descentlab.core.evaluation.estimators.separable import predict_separable
from descentlab.core.evaluation.estimators.settings import ModelSetting
from descentlab.core.i18n import N_

type Block = tuple[str, list[int]]  # A distribution's name, and its column indices.

_EXPORTED_IMPORTS = {
    "scipy.special": ["softmax"],
    "sklearn.base": ["BaseEstimator", "ClassifierMixin"],
    "sklearn.naive_bayes": ["BernoulliNB", "GaussianNB", "MultinomialNB"],
}
_EXPORTED_CLASS = """
class MixedNaiveBayes(ClassifierMixin, BaseEstimator):
    def __init__(self, blocks, priors=None, var_smoothing=1e-9):
        self.blocks, self.priors, self.var_smoothing = blocks, priors, var_smoothing

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_priors_ = np.log(self.priors or counts / len(y))
        self.thresholds_ = X.min(axis=0) + 0.51 * np.ptp(X, axis=0)
        equal_priors = np.ones(len(counts)) / len(counts)
        self.estimators_ = [
            {
                "gaussian": GaussianNB(priors=equal_priors, var_smoothing=self.var_smoothing),
                "bernoulli": BernoulliNB(fit_prior=False, binarize=None),
                "categorical": MultinomialNB(fit_prior=False),
            }[distribution].fit(block, y)
            for distribution, block in self.split_columns(X)
        ]
        return self

    def split_columns(self, X):
        for distribution, indices in self.blocks:
            columns = X > self.thresholds_ if distribution == "bernoulli" else X
            yield distribution, columns[:, indices]

    def predict_proba(self, X):
        log_joint = self.log_priors_
        for estimator, (_, block) in zip(self.estimators_, self.split_columns(X)):
            log_joint = log_joint + estimator.predict_joint_log_proba(block)
        return softmax(log_joint, axis=1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

"""


class MixedNaiveBayes:
    """The product of one likelihood for each block of encoded columns.

    `MultinomialNB` on one feature's one-hot columns equals `CategoricalNB` on that feature, and
    ignores a category that was absent from training.
    """

    def __init__(
        self, blocks: list[Block], priors: list[float] | None, var_smoothing: float
    ) -> None:
        self.blocks = blocks
        self.priors = priors
        self.var_smoothing = var_smoothing

    def fit(self, columns: FloatArray, labels: IntArray) -> Self:
        from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB

        counts = np.bincount(labels)
        self._log_priors = np.log(self.priors or counts / len(labels))
        self._estimators: list[Estimator] = []
        for distribution, indices in self.blocks:
            block = columns[:, indices]
            if distribution == "gaussian":
                equal_priors = np.ones(len(counts)) / len(counts)
                estimator = GaussianNB(priors=equal_priors, var_smoothing=self.var_smoothing)
            elif distribution == "bernoulli":
                estimator = BernoulliNB(fit_prior=False, binarize=None)
                # Above the midpoint, which is the imputed value when both are equally frequent.
                self._thresholds = block.min(axis=0) + 0.51 * np.ptp(block, axis=0)
                block = (block > self._thresholds).astype(float)
            else:
                estimator = MultinomialNB(fit_prior=False)
            self._estimators.append(estimator.fit(block, labels))
        return self

    def predict_proba(self, columns: FloatArray) -> FloatArray:
        from scipy.special import softmax

        log_joint = self._log_priors
        for (distribution, indices), estimator in zip(self.blocks, self._estimators, strict=True):
            block = columns[:, indices]
            if distribution == "bernoulli":
                block = (block > self._thresholds).astype(float)
            log_joint = log_joint + estimator.predict_joint_log_proba(block)
        return np.asarray(softmax(log_joint, axis=1))

    def collect_terms(self, column_count: int) -> _LogJointTerms:
        terms = _LogJointTerms(self._log_priors, column_count)
        for (distribution, indices), estimator in zip(self.blocks, self._estimators, strict=True):
            if distribution == "gaussian":
                terms.add_gaussian(estimator, indices)
                continue
            terms.constants += estimator.class_log_prior_
            terms.weights[:, indices] = estimator.feature_log_prob_
            if distribution == "bernoulli":
                log_absent = np.log(1 - np.exp(estimator.feature_log_prob_))
                terms.constants += log_absent.sum(axis=1)
                terms.weights[:, indices] -= log_absent
                terms.thresholds[indices] = self._thresholds
        return terms


class _LogJointTerms:
    """The log joint probability of each label, as a constant plus one term for each column."""

    def __init__(self, constants: FloatArray, column_count: int) -> None:
        self.constants = constants.copy()
        self.thresholds = np.full(column_count, 0.5)  # Above it, a column adds its weight.
        self.weights, self._means, self._precisions = np.zeros((3, len(constants), column_count))

    def add_gaussian(self, estimator: Estimator, indices: list[int] | slice) -> None:
        self._means[:, indices], self._precisions[:, indices] = estimator.theta_, 1 / estimator.var_
        log_normalizers = 0.5 * np.log(2 * np.pi * estimator.var_).sum(axis=1)
        self.constants += np.log(estimator.class_prior_) - log_normalizers

    def sum_block(self, columns: FloatArray, block: slice) -> FloatArray:
        values = columns[:, None, block]
        discrete = (values > self.thresholds[block]) * self.weights[:, block]
        gaussian = 0.5 * (values - self._means[:, block]) ** 2 * self._precisions[:, block]
        return np.asarray((discrete - gaussian).sum(axis=2))


def _predict_permuted(
    model: Estimator, columns: FloatArray, blocks: Sequence[slice], orders: IntArray
) -> Iterator[FloatArray]:
    from scipy.special import softmax

    if is_mixed := isinstance(model, MixedNaiveBayes):
        terms = model.collect_terms(columns.shape[1])
    else:
        terms = _LogJointTerms(np.zeros(len(model.classes_)), columns.shape[1])
        terms.add_gaussian(model, slice(None))

    def compute_outputs(sums: FloatArray) -> FloatArray:
        """Normalize as `model` does, because rounding ties the probabilities near 1."""
        log_joint = sums + terms.constants
        if is_mixed:
            return np.asarray(softmax(log_joint, axis=1))
        return np.asarray(np.exp(log_joint - reduce(np.logaddexp, np.sort(log_joint).T)[:, None]))

    return predict_separable(partial(terms.sum_block, columns), compute_outputs, blocks, orders)


def _list_blocks(data: TrainingData) -> list[Block]:
    """Return the blocks of `MixedNaiveBayes`, or none if every feature is continuous."""
    gaussian, bernoulli, blocks = list[int](), list[int](), list[Block]()
    minima, maxima = np.fmin.reduce(data.X), np.fmax.reduce(data.X)
    is_continuous = ((minima < data.X) & (maxima > data.X)).any(axis=0)
    for feature_index, block in enumerate(data.encoder.feature_slices):
        if not minima[feature_index] < maxima[feature_index]:
            continue
        if data.encoder.category_codes[block.start] >= 0:
            blocks.append(("categorical", list(range(block.start, block.stop))))
        else:
            (gaussian if is_continuous[feature_index] else bernoulli).append(block.start)
    numeric_blocks = [("bernoulli", bernoulli), ("gaussian", gaussian)]
    return blocks + [block for block in numeric_blocks if block[1]] if blocks or bernoulli else []


def _get_priors(data: TrainingData) -> list[float] | None:
    return [1 / data.class_count] * data.class_count if data.is_balanced else None


def _import_class() -> Estimator:
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB


class _NaiveBayesSpec(EstimatorSpec):
    def collect_arguments(self, data: TrainingData) -> dict[str, object]:
        return {"priors": _get_priors(data)} | super().collect_arguments(data)

    def create_estimator(self, data: TrainingData, tuned: Parameters) -> Estimator:
        blocks = _list_blocks(data)
        estimator_class: Estimator = partial(MixedNaiveBayes, blocks) if blocks else _import_class()
        return estimator_class(**self.collect_arguments(data) | dict(tuned))

    def generate_code(self, data: TrainingData) -> EstimatorCode:
        blocks, code = _list_blocks(data), super().generate_code(data)
        if not blocks:
            return code
        constructor = code.constructor.replace("GaussianNB(", f"MixedNaiveBayes({blocks}, ")
        return EstimatorCode(constructor, _EXPORTED_IMPORTS, _EXPORTED_CLASS)


ESTIMATOR = _NaiveBayesSpec(
    key="bayes",
    title=N_("Naive Bayes"),
    description=N_(
        "Takes the features as independent within each class, and continuous ones as Gaussian."
    ),
    sort_order=20,
    import_class=_import_class,
    settings=(
        ModelSetting(
            "var_smoothing",
            1e-9,
            float,
            N_("Variance smoothing"),
            N_("The share of the largest variance that is added to every variance."),
            bounds=(1e-12, 100.0),
            candidates=(1e-9, 1e-6, 1e-3, 0.01, 0.1, 1.0, 10.0),
        ),
    ),
    predict_permuted=_predict_permuted,
)
