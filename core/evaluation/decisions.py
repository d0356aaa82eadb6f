"""Recalibrating a fitted model and choosing its threshold, on folds of its training rows."""

from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation import diagnostics
from descentlab.core.evaluation.calibration import fit_calibrator
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.decision_config import DecisionConfig
from descentlab.core.evaluation.metrics import ThresholdCurve
from descentlab.core.evaluation.results import ChosenThreshold, FittedModel
from descentlab.core.evaluation.splits import Fold, create_folds
from descentlab.core.evaluation.subset import Subset
from descentlab.core.progress import Progress

_FOLD_COUNT = 5


def create_decision_folds(train: Subset) -> list[Fold]:
    return create_folds(train, _FOLD_COUNT)


def fit_decisions(fitted: FittedModel, config: EvaluationConfig, progress: Progress) -> FittedModel:
    """Return `fitted` with the calibrator and the threshold that `config.decision` asks for."""
    decision, notes = config.decision, list(fitted.diagnostics)
    if fitted.spec.is_baseline or not (decision.is_calibrated or decision.chooses_threshold):
        return fitted
    folds = create_decision_folds(fitted.subset)
    scores, y = np.empty((0, fitted.subset.class_count)), np.empty(0, dtype=np.int64)
    for fold in folds:
        scores = np.concatenate([scores, _score_held_out(fitted, fold, config, progress)])
        y = np.concatenate([y, fold[1].y])

    classes = fitted.class_indices
    if decision.is_calibrated and np.isin(classes, y).all():
        labels, outputs = (y[:, None] == classes).argmax(axis=1), scores[:, classes]
        are_probabilities = fitted.gives_probabilities
        calibrator = fit_calibrator(outputs, labels, decision.calibration, are_probabilities)
        fitted, scores = replace(fitted, calibrator=calibrator), np.zeros_like(scores)
        scores[:, classes] = calibrator.predict_proba(outputs)
    elif decision.is_calibrated:
        notes.append(diagnostics.NotCalibrated(fitted.spec.key))

    class_index = decision.get_class_index(fitted.subset.dataset)
    if decision.chooses_threshold and class_index in y:
        curve = ThresholdCurve.from_scores(scores[:, class_index], y == class_index)
        index = _select_operating_point(curve, decision)
        threshold = ChosenThreshold(
            class_index, curve.round_threshold(index), curve.get_confusion(index)
        )
        fitted = replace(fitted, threshold=threshold)
    elif decision.chooses_threshold:
        notes.append(diagnostics.ThresholdNotChosen(fitted.spec.key))
    return replace(fitted, diagnostics=tuple(notes))


def _score_held_out(
    fitted: FittedModel, fold: Fold, config: EvaluationConfig, progress: Progress
) -> FloatArray:
    """Refit on the training side of `fold`, with the hyperparameters of `fitted`."""
    progress.check_cancelled()
    (train, held_out), child_progress = fold, progress.create_child(None)
    data = train.encode(config)
    estimator = fitted.spec.fit_estimator(data, fitted.params, child_progress)
    refitted = replace(
        fitted, encoder=data.encoder, class_indices=data.class_indices, estimator=estimator
    )
    return refitted.predict(held_out.X, child_progress)[0]


def _select_operating_point(curve: ThresholdCurve, decision: DecisionConfig) -> int:
    """Return the index of the point of `curve` that meets the rule. Ties go to the highest."""
    if decision.threshold_rule == "sensitivity":
        return int(np.argmax(curve.sensitivity >= decision.min_sensitivity))
    if decision.threshold_rule == "specificity":
        is_allowed = 1 - curve.false_positive_rate >= decision.min_specificity - 1e-12
        return int(np.argmax(curve.true_positives[is_allowed]))
    return int(np.argmin(curve.false_positives - decision.cost_ratio * curve.true_positives))
