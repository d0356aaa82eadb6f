"""A logistic model's odds ratios, with intervals. Importing this does not import scikit-learn."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.evaluation.estimates import Z_95, compute_critical_value
from descentlab.core.evaluation.results import FittedModel
from descentlab.core.evaluation.sampling import SamplingDesign
from descentlab.core.evaluation.subset import encode_features

MIN_CELL_COUNT = 5
_MAX_PARAMETER_COUNT = 1000  # With more, the Hessian is not formed and there are no intervals.
# Keeps the refit finite. A contrast that the rows do not determine gets a vast variance.
_RIDGE = 1e-6
_MAX_LEVERAGE = 0.75


@dataclass(frozen=True)
class OddsRatio:
    """The factor on the odds of `class_index` against `reference_class_index`."""

    feature: str
    ratio: float
    interval: tuple[float, float]
    class_index: int
    reference_class_index: int  # The negative class, or the commonest of several.
    step: float  # The increase of a numeric feature that multiplies the odds by `ratio`.
    category: str | None
    reference: str | None  # The commonest category.
    # The training rows of both classes: all, or those with the rarer of the two values compared.
    row_count: int
    is_sparse: bool  # Whether either class has under `MIN_CELL_COUNT` rows with either value.


@dataclass(frozen=True, eq=False)
class _Contrast:
    """A change in one feature, as a change in the encoded columns."""

    feature: str
    column_changes: dict[int, float]
    levels: tuple[BoolArray, ...]  # The masks of the two values compared, or one of all rows.
    step: float = 1.0
    category: str | None = None
    reference: str | None = None


def compute_odds_ratios(fitted: FittedModel) -> list[OddsRatio]:
    """Return the odds ratios of `fitted`, whose spec `has_coefficients`, class by class."""
    subset, classes = fitted.subset, fitted.class_indices.tolist()
    reference_class = 0 if subset.class_count == 2 else subset.majority_class
    outcomes = [index for index in classes if index != reference_class]
    weights = fitted.estimator.coef_
    weights = np.vstack([0 * weights, weights]) if len(classes) == 2 else weights
    weights = weights - weights[classes.index(reference_class)]
    has_intervals = len(outcomes) * weights.shape[1] <= _MAX_PARAMETER_COUNT
    refit = _UnpenalizedFit(fitted, [reference_class, *outcomes]) if has_intervals else None
    ratios = []
    for outcome, contrast in product(outcomes, _list_contrasts(fitted)):
        changes = np.zeros(weights.shape[1])
        changes[list(contrast.column_changes)] = list(contrast.column_changes.values())
        log_ratio = float(weights[classes.index(outcome)] @ changes)
        masks = [subset.y == outcome, subset.y == reference_class]
        low, high = math.nan, math.nan
        if refit is not None:
            strata = [*masks, *contrast.levels]
            low, high = refit.estimate_interval(outcomes.index(outcome), changes, strata)
        with np.errstate(over="ignore"):
            ratio, *ends = np.exp([log_ratio, min(low, log_ratio), max(high, log_ratio)]).tolist()
        cells = np.array([[(mask & level).sum() for mask in masks] for level in contrast.levels])
        ratios.append(
            OddsRatio(
                feature=contrast.feature,
                ratio=ratio,
                interval=(ends[0], ends[1]),
                class_index=outcome,
                reference_class_index=reference_class,
                step=contrast.step,
                category=contrast.category,
                reference=contrast.reference,
                row_count=int(cells.sum(axis=1).min()),
                is_sparse=bool(cells.min() < MIN_CELL_COUNT),
            )
        )
    return ratios


def _list_contrasts(fitted: FittedModel) -> Iterator[_Contrast]:
    encoder, subset = fitted.encoder, fitted.subset
    for index, (feature, values) in enumerate(
        zip(subset.dataset.features, subset.X.T, strict=True)
    ):
        columns = np.flatnonzero(encoder.feature_indices == index).tolist()
        if not feature.categories:
            levels, scale = np.unique(values[~np.isnan(values)]), float(encoder.scale[columns[0]])
            step, masks = scale, [np.ones(len(values), dtype=bool)]
            if len(levels) == 2:  # Its step is the difference between its two values.
                step, masks = float(levels[1] - levels[0]), [values == level for level in levels]
            yield _Contrast(feature.name, {columns[0]: step / scale}, tuple(masks), step)
            continue
        reference = int(encoder.fill_values[index])
        by_code = dict(zip(encoder.category_codes[columns].tolist(), columns, strict=True))
        for code in sorted(by_code.keys() - {reference}):
            yield _Contrast(
                feature.name,
                {by_code[code]: 1.0, by_code[reference]: -1.0},
                (values == code, values == reference),
                category=feature.categories[code],
                reference=feature.categories[reference],
            )


class _UnpenalizedFit:
    """The maximum-likelihood fit of the same model, which gives Wald's intervals.

    The penalty shrinks a ratio toward 1, so an interval around it would miss large effects.
    """

    def __init__(self, fitted: FittedModel, classes: list[int]) -> None:
        """`classes` are the training rows' class indices, with the reference first."""
        from sklearn.linear_model import LogisticRegression

        subset, class_weight = fitted.subset, fitted.estimator.class_weight
        columns = encode_features(fitted.encoder, subset.X)
        self._scales = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
        columns = (columns - columns.mean(axis=0)) / self._scales
        indicators = subset.y[:, None] == classes
        labels, row_weights = indicators.argmax(axis=1), np.ones(len(subset))
        if class_weight is not None:
            row_weights = len(labels) / len(classes) / np.bincount(labels)[labels]
        model = LogisticRegression(alpha=_RIDGE, solver="newton-cholesky", tol=1e-8)
        # On separable classes it falls back to L-BFGS. `catch_warnings` is not thread-safe.
        warnings.filterwarnings("ignore", "The inner solver of NewtonCholeskySolver")
        model.fit(columns, labels, sample_weight=row_weights)
        self._weights = model.coef_ if len(classes) == 2 else model.coef_[1:] - model.coef_[0]
        probabilities = model.predict_proba(columns)[:, 1:]
        self._design = SamplingDesign.from_subset(subset)
        self._needs_sandwich = class_weight is not None or not self._design.is_independent
        self._probabilities, self._row_weights = probabilities, row_weights
        self._inputs = np.column_stack([columns, np.ones(len(subset))])
        self._residuals = row_weights[:, None] * (indicators[:, 1:] - probabilities)

        def compute_block(first: int, second: int) -> FloatArray:
            curvatures = probabilities[:, first] * ((first == second) - probabilities[:, second])
            return np.asarray(self._inputs.T * (row_weights * curvatures) @ self._inputs)

        indices = range(len(classes) - 1)
        hessian = np.block([[compute_block(row, column) for column in indices] for row in indices])
        self._covariance = np.linalg.inv(hessian + _RIDGE * np.eye(len(hessian)))

    def estimate_interval(
        self, outcome_index: int, column_changes: FloatArray, strata: list[BoolArray]
    ) -> tuple[float, float]:
        """Return the interval of the log odds ratio for `column_changes`."""
        contrast = np.zeros((self._residuals.shape[1], self._inputs.shape[1]))
        contrast[outcome_index, :-1] = column_changes / self._scales
        direction = (self._covariance @ contrast.ravel()).reshape(contrast.shape)
        variance, critical_value = abs(float((contrast * direction).sum())), Z_95
        if self._needs_sandwich:
            influences = self._compute_influences(direction)
            sandwich = self._design.estimate_variance(influences, *strata)
            variance = max(variance, sandwich.value)
            critical_value = compute_critical_value(sandwich.degrees_of_freedom)
        log_ratio = float(self._weights[outcome_index] @ contrast[outcome_index, :-1])
        margin = critical_value * math.sqrt(variance)
        return log_ratio - margin, log_ratio + margin

    def _compute_influences(self, direction: FloatArray) -> FloatArray:
        """Return each row's influence on a contrast, given the covariance times that contrast.

        A group pulls the fit toward itself by its share of the information, which shrinks its
        residuals. Dividing by the remaining share undoes that, as a jackknife would.
        """
        outputs, groups = self._inputs @ direction.T, self._design.groups
        weighted = self._probabilities * outputs
        variances = (weighted * outputs).sum(axis=1) - weighted.sum(axis=1) ** 2
        information = np.bincount(groups, self._row_weights * variances)
        leverages = np.clip(information / max(information.sum(), 1e-300), 0, _MAX_LEVERAGE)
        return np.asarray((outputs * self._residuals).sum(axis=1) / (1 - leverages[groups]))
