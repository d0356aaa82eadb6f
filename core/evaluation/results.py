"""The results of a comparison. Importing this does not import scikit-learn."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.dataset import Dataset
from descentlab.core.encoding import Encoder
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.diagnostics import InsufficientEvidence
from descentlab.core.evaluation.estimates import Estimate, Performance
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.estimators.base import Estimator, EstimatorSpec, Parameters
from descentlab.core.evaluation.fold_results import CrossValidationResult
from descentlab.core.evaluation.metrics import (
    BinaryConfusion,
    ConfusionMatrix,
    ThresholdCurve,
    apply_threshold,
)
from descentlab.core.evaluation.parallel import map_in_threads
from descentlab.core.evaluation.sampling import SamplingDesign
from descentlab.core.evaluation.subset import Subset, encode_features
from descentlab.core.evaluation.summary_config import AUTOMATIC_METRIC
from descentlab.core.progress import Progress

ALPHA = 0.05
MIN_INDEPENDENT_COUNT = 10
_PREDICTION_BATCH_SIZE = 4000
# Accuracy cannot tell models apart if one class has this share, or all are this close.
_DOMINANT_CLASS_SHARE = 0.9
_MIN_ACCURACY_RANGE = 0.01


class SplitMethod(StrEnum):
    RANDOM = "random"
    GROUPED = "grouped"
    BLOCKED = "blocked"
    CHRONOLOGICAL = "chronological"
    GROUPED_CHRONOLOGICAL = "grouped_chronological"
    TEST_TABLE = "test_table"


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    full: Subset
    train: Subset
    test: Subset
    univariate_scores: Mapping[str, float]  # By feature: its own score on the training rows.
    diagnostics: tuple[object, ...]
    is_stratified: bool
    time_name: str | None  # The column that orders the split. None for random or row order.
    is_blocked: bool  # Whether the groups are blocks of consecutive rows.
    # If the test rows are a second table. `full` then describes their dependence.
    test_table_name: str | None = None

    @property
    def development(self) -> Subset:
        """The rows that cross-validation may use: all but those of a test table."""
        return self.full if self.test_table_name is None else self.train

    @property
    def is_grouped(self) -> bool:
        return self.full.group_count < len(self.full)

    @property
    def is_chronological(self) -> bool:
        return self.full.time_ranks is not None

    @property
    def uses_row_order(self) -> bool:
        return self.is_blocked or self.is_chronological

    @property
    def has_independent_rows(self) -> bool:
        return not (self.is_grouped or self.uses_row_order)

    @property
    def method(self) -> SplitMethod:
        if self.test_table_name is not None:
            return SplitMethod.TEST_TABLE
        if self.is_blocked:
            return SplitMethod.BLOCKED
        if self.is_chronological:
            return (
                SplitMethod.GROUPED_CHRONOLOGICAL if self.is_grouped else SplitMethod.CHRONOLOGICAL
            )
        return SplitMethod.GROUPED if self.is_grouped else SplitMethod.RANDOM

    @cached_property
    def test_design(self) -> SamplingDesign:
        return SamplingDesign.from_subset(self.test)

    @property
    def majority_class(self) -> int:
        """The index of the class that the baseline predicts."""
        return self.train.majority_class


@dataclass(frozen=True, eq=False)
class GridSearchResult:
    candidates: Mapping[str, FloatArray | IntArray]  # By hyperparameter.
    scores: FloatArray  # One axis per hyperparameter: `metric` averaged over folds, or NaN.
    metric: str
    baseline: float  # The majority baseline's `metric`.
    fold_rows: tuple[tuple[IntArray, IntArray], ...]  # Training and held-out `Dataset` indices.
    requested_fold_count: int
    row_indices: IntArray  # The `Dataset` indices of the rows in the folds.
    train_count: int
    # As `scores`, with a last axis for the folds. They are set when the search is complete.
    fold_scores: FloatArray | None = None
    train_scores: FloatArray | None = None  # On each fold's training rows, where computed.

    @property
    def c_values(self) -> FloatArray:
        """Only for a `SearchSpace` that `uses_grid`, as is `gamma_values`."""
        return np.asarray(self.candidates["C"], float)

    @property
    def gamma_values(self) -> FloatArray:
        return np.asarray(self.candidates["gamma"], float)

    @property
    def fold_count(self) -> int:
        return len(self.fold_rows)

    @property
    def is_complete(self) -> bool:
        return not np.isnan(self.scores).any()

    @property
    def is_subsampled(self) -> bool:
        return len(self.row_indices) < self.train_count

    @property
    def best_index(self) -> tuple[int, ...] | None:
        """The index into `scores`. Of equal scores the first wins, as in `GridSearchCV`."""
        if np.isnan(self.scores).all():
            return None
        return tuple(map(int, np.unravel_index(np.nanargmax(self.scores), self.scores.shape)))

    @property
    def best_parameters(self) -> Parameters:
        axes = zip(self.candidates.items(), self.best_index or (), strict=False)
        return {name: values[index].item() for (name, values), index in axes}

    @property
    def tie_mask(self) -> BoolArray:
        """Whether each element of `scores` equals the best."""
        return np.isclose(self.scores, np.nanmax(self.scores), rtol=0, atol=1e-12)

    @property
    def is_on_edge(self) -> bool:
        return self.best_index is not None and any(
            size > 1 and index in (0, size - 1)
            for index, size in zip(self.best_index, self.scores.shape, strict=True)
        )


@dataclass(frozen=True)
class ChosenThreshold:
    """The score from which one class is predicted, chosen on folds of the training rows."""

    class_index: int
    value: float
    confusion: BinaryConfusion  # Of those folds' held-out rows.


@dataclass(frozen=True, eq=False)
class FittedModel:
    spec: EstimatorSpec
    subset: Subset  # The rows that it was fitted on.
    encoder: Encoder
    class_indices: IntArray  # Per label of `estimator`: its index in `Dataset.class_names`.
    estimator: Estimator
    params: Parameters  # The tuned hyperparameters.
    search: GridSearchResult | None
    diagnostics: tuple[object, ...]
    calibrator: Estimator | None = None  # Maps the outputs of `estimator` to probabilities.
    threshold: ChosenThreshold | None = None

    @property
    def gives_probabilities(self) -> bool:
        return self.spec.gives_probabilities or self.calibrator is not None

    @property
    def own_threshold(self) -> float | None:
        """The score at which the prediction changes. None where the highest of several wins."""
        if self.threshold is not None:
            return self.threshold.value
        if self.subset.class_count > 2:
            return None
        return 0.5 if self.gives_probabilities else 0.0

    def predict(self, X: FloatArray, progress: Progress) -> tuple[FloatArray, IntArray]:
        """Return the scores, shape (row_count, class_count), and the predicted class indices.

        A class without training rows has a constant score, and is never predicted.
        """
        if len(X) <= _PREDICTION_BATCH_SIZE:
            return self._predict_batch(X)
        batches = np.array_split(X, len(X) // _PREDICTION_BATCH_SIZE + 1)
        results = map_in_threads(self._predict_batch, batches, progress)
        scores, predictions = zip(*results, strict=True)
        return np.concatenate(scores), np.concatenate(predictions)

    def convert_outputs(self, outputs: FloatArray) -> FloatArray:
        """Return the scores of `predict` for `outputs` of `estimator`, with a column per label."""
        if self.calibrator is not None:
            outputs = self.calibrator.predict_proba(outputs)
        return self._arrange_by_class(outputs)

    def _arrange_by_class(self, outputs: FloatArray) -> FloatArray:
        absent_score = 0.0 if self.gives_probabilities else -1.0
        scores = np.full((len(outputs), self.subset.class_count), absent_score)
        scores[:, self.class_indices] = outputs
        return scores

    def _predict_batch(self, X: FloatArray) -> tuple[FloatArray, IntArray]:
        outputs, labels = self.spec.predict_outputs(
            self.estimator, encode_features(self.encoder, X)
        )
        if self.calibrator is not None:
            outputs = self.calibrator.predict_proba(outputs)
            labels = outputs.argmax(axis=1)
        scores = self._arrange_by_class(outputs)
        if (chosen := self.threshold) is not None:
            return scores, apply_threshold(scores, chosen.class_index, chosen.value)
        return scores, self.class_indices[labels]


@dataclass(frozen=True, eq=False)
class ModelResult:
    fitted: FittedModel
    scores: FloatArray  # Test row × class: probabilities or decision values.
    predictions: IntArray  # Class indices.
    confusion: ConfusionMatrix
    curves: tuple[ThresholdCurve, ...]  # Per class, against the rest.
    performance: Performance
    auc_influences: FloatArray  # Per test row. See `sampling`.
    train_accuracy: float
    independent_count: float  # Test groups, or test rows discounted for serial dependence.

    @property
    def spec(self) -> EstimatorSpec:
        return self.fitted.spec

    @property
    def model(self) -> str:
        return self.spec.key

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `accuracy`."""
        return self.performance.metrics["accuracy"].interval

    @property
    def auc(self) -> float:
        return self.performance.metrics["auc"].value

    def predict_at(self, threshold: float | None, class_index: int) -> IntArray:
        """Return the predictions with `threshold` on one class's score. None is the model's own."""
        if threshold is None:
            return self.predictions
        return apply_threshold(self.scores, class_index, threshold)


def adjust_p_values[K](raw: Mapping[K, float], test_count: int) -> dict[K, float]:
    """Return Holm's adjustment of the `raw` p-values that are defined.

    Each of the `test_count` tests that is missing counts as p = 1, so they can only decrease.
    """
    adjusted, maximum = {}, 0.0
    keys = [key for key in raw if not math.isnan(raw[key])]
    for rank, key in enumerate(sorted(keys, key=raw.__getitem__)):
        maximum = adjusted[key] = max(maximum, min(1.0, (test_count - rank) * raw[key]))
    return {key: adjusted[key] for key in keys}


@dataclass(frozen=True)
class SignificanceResult:
    """One hypothesis test, applied to every model but the baseline."""

    p_values: Mapping[str, float]  # Adjusted for the number of models.

    @classmethod
    def from_holm_correction(cls, raw: Mapping[str, float], model_count: int) -> SignificanceResult:
        return cls(adjust_p_values(raw, model_count))

    @property
    def significant_models(self) -> tuple[str, ...]:
        return tuple(model for model, p in self.p_values.items() if p <= ALPHA)


@dataclass(frozen=True)
class SignificanceTests:
    beats_baseline: SignificanceResult
    beats_chance: SignificanceResult


@dataclass(frozen=True, eq=False)
class Comparison:
    split: TrainTestSplit
    config: EvaluationConfig
    results: Mapping[str, ModelResult]  # Those that have finished.
    validations: Mapping[str, CrossValidationResult] = field(default_factory=dict)

    @property
    def dataset(self) -> Dataset:
        return self.split.full.dataset

    @property
    def is_complete(self) -> bool:
        return len(self.results) == len(self.config.all_models)

    @property
    def candidates(self) -> list[ModelResult]:
        return [result for result in self.results.values() if not result.spec.is_baseline]

    @property
    def performances(self) -> dict[str, Performance]:
        """By model, the main estimate: that of the test rows, or the cross-validated one."""
        return self._collect_performances(self.config.summary.is_cross_validated)

    @property
    def other_performances(self) -> dict[str, Performance]:
        """By model, the estimate that is not the main one, where it has been computed."""
        return self._collect_performances(not self.config.summary.is_cross_validated)

    def _collect_performances(self, is_cross_validated: bool) -> dict[str, Performance]:
        sources = self.validations if is_cross_validated else self.results
        return {model: source.performance for model, source in sources.items()}

    @property
    def candidate_performances(self) -> dict[str, Performance]:
        return {model: each for model, each in self.performances.items() if model != BASELINE}

    @cached_property
    def significance(self) -> SignificanceTests:
        adjust, count = SignificanceResult.from_holm_correction, len(self.config.all_models) - 1
        performances = self.candidate_performances.items()
        return SignificanceTests(
            adjust({model: each.p_baseline for model, each in performances}, count),
            adjust({model: each.p_chance for model, each in performances}, count),
        )

    @property
    def main_metric(self) -> str:
        """The main chart's metric. It is AUC if accuracy cannot tell the models apart."""
        if self.config.summary.metric != AUTOMATIC_METRIC:
            return self.config.summary.metric
        train, accuracies = self.split.train, [each.accuracy for each in self.results.values()]
        is_dominated = (train.y == train.majority_class).mean() >= _DOMINANT_CLASS_SHARE
        is_level = self.is_complete and np.ptp(accuracies) < _MIN_ACCURACY_RANGE
        has_auc = len(self.config.all_models) > 1 and not math.isnan(self.results[BASELINE].auc)
        return "auc" if has_auc and (is_dominated or is_level) else "accuracy"

    @property
    def fold_metric(self) -> str:
        """The metric by which the folds of cross-validation rank the models at first."""
        return self.config.tuning_metric if self.main_metric == "accuracy" else self.main_metric

    @cached_property
    def threshold_class(self) -> int:
        return self.config.decision.get_class_index(self.dataset)

    def estimate_rates(self, predicted: IntArray, class_index: int) -> list[Estimate]:
        """Return the test rows' sensitivity and specificity for one class against the rest."""
        positive = self.split.test.y == class_index
        is_correct = (predicted == class_index) == positive
        estimate = self.split.test_design.estimate_proportion
        return [estimate(is_correct, positive), estimate(is_correct, ~positive)]

    @property
    def search(self) -> GridSearchResult | None:
        """The search over C and gamma, once its model has finished."""
        result = self.results.get(self.config.grid_model or "")
        return result.fitted.search if result else None

    @property
    def linear_result(self) -> ModelResult | None:
        """The result that has coefficients, once its model has finished."""
        return self.results.get(self.config.linear_model or "")

    @property
    def has_insufficient_evidence(self) -> bool:
        """Whether dependence among the test rows leaves too few observations for any winner."""
        if not (self.is_complete and self.candidates) or self.split.has_independent_rows:
            return False
        if self.config.summary.is_cross_validated:
            return False
        tests = self.significance
        if tests.beats_baseline.significant_models or tests.beats_chance.significant_models:
            return False
        return self._independent_count < min(MIN_INDEPENDENT_COUNT, len(self.split.test))

    @property
    def _independent_count(self) -> int:
        return max(1, math.floor(min(result.independent_count for result in self.candidates)))

    @property
    def diagnostics(self) -> tuple[object, ...]:
        notes = list(self.split.diagnostics)
        if self.has_insufficient_evidence:
            notes.append(InsufficientEvidence(len(self.split.test), self._independent_count))
        for result in self.results.values():
            notes += result.fitted.diagnostics
        return tuple(notes)
