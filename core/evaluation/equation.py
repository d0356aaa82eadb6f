"""A logistic model's equation in the features' own units. Does not import scikit-learn."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.results import FittedModel


@dataclass(frozen=True, eq=False)
class EquationTerm:
    feature_index: int
    coefficients: FloatArray  # One for each of `LogisticEquation.class_indices`.
    category: int | None = None  # If set, the term is 1 for this category and 0 for the others.
    reference: int | None = None  # The commonest category, which has no term.


@dataclass(frozen=True, eq=False)
class LogisticEquation:
    """With one class, its sum is that class's log odds. With more, the sums are softmax inputs."""

    class_indices: tuple[int, ...]
    intercepts: FloatArray
    terms: tuple[EquationTerm, ...]


def compute_equation(fitted: FittedModel) -> LogisticEquation:
    """Return the equation of `fitted`, whose spec `has_coefficients`, before any recalibration."""
    encoder, class_indices = fitted.encoder, tuple(fitted.class_indices.tolist())
    weights = fitted.estimator.coef_ / encoder.scale
    intercepts = fitted.estimator.intercept_ - weights @ encoder.mean
    if len(class_indices) == 2:  # The estimator's sum is for its second label.
        sign = 1 if class_indices[1] > class_indices[0] else -1
        weights, intercepts, class_indices = (
            sign * weights,
            sign * intercepts,
            (max(class_indices),),
        )
    terms = []
    for index, feature in enumerate(fitted.subset.dataset.features):
        columns = np.flatnonzero(encoder.feature_indices == index)
        if not feature.categories:
            terms.append(EquationTerm(index, weights[:, columns[0]]))
        elif len(columns):
            by_code = dict(
                zip(encoder.category_codes[columns].tolist(), weights.T[columns], strict=True)
            )
            reference = int(encoder.fill_values[index])
            offsets = by_code.pop(reference)
            intercepts = intercepts + offsets
            terms += (
                EquationTerm(index, each - offsets, code, reference)
                for code, each in by_code.items()
            )
    return LogisticEquation(class_indices, intercepts, tuple(terms))
