"""The part of an exported program that recalibrates a model and applies its threshold."""

from collections.abc import Iterable

from descentlab.app.export.text import CodeCell, format_literal
from descentlab.app.messages.evaluation_decisions import describe_decisions
from descentlab.core.evaluation.decisions import create_decision_folds
from descentlab.core.evaluation.estimators.base import EstimatorCode
from descentlab.core.evaluation.results import Comparison, FittedModel

IMPORTS = {
    "sklearn.base": ["BaseEstimator", "ClassifierMixin"],
    "sklearn.calibration": ["CalibratedClassifierCV"],
    "sklearn.utils.metaestimators": ["available_if"],
}

_RECALIBRATED = """
class StoredScores(ClassifierMixin, BaseEstimator):
    # Hands held-out scores to the calibrator, since folds in time do not partition the rows.
    def __init__(self, are_probabilities):
        self.are_probabilities = are_probabilities

    def fit(self, scores, y):
        self.classes_ = np.unique(y)
        return self

    @available_if(lambda self: self.are_probabilities)
    def predict_proba(self, scores):
        return scores

    @available_if(lambda self: not self.are_probabilities)
    def decision_function(self, scores):
        return scores[:, 1] if scores.shape[1] == 2 else scores


class Recalibrated:
    def __init__(self, model, method, X, y, folds):
        self.model, self.classes_ = model, model.classes_
        are_probabilities = hasattr(model, "predict_proba")
        held_out_scores = []
        for estimator, train, held_out in folds:
            refitted = pipeline(estimator).fit(X[train], y[train])
            scores = np.full((len(held_out), len(self.classes_)), are_probabilities - 1.0)
            columns = np.searchsorted(self.classes_, refitted.classes_)
            scores[:, columns] = compute_scores(refitted, X[held_out])
            held_out_scores.append(scores)
        labels = np.concatenate([y[held_out] for *_, held_out in folds])
        rows = np.arange(len(labels))
        self.calibrator = CalibratedClassifierCV(
            StoredScores(are_probabilities), method=method, cv=[(rows, rows)], ensemble=True
        ).fit(np.concatenate(held_out_scores), labels)

    def predict_proba(self, X):
        return self.calibrator.predict_proba(compute_scores(self.model, X))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
"""

_THRESHOLDED = """
class Thresholded:
    # Predicts `label` from a score of `threshold`, and otherwise the best other class.
    def __init__(self, model, label, threshold):
        self.model, self.label, self.threshold = model, label, threshold
        self.classes_ = model.classes_

    def decision_function(self, X):
        return compute_scores(self.model, X)

    def predict(self, X):
        scores, is_label = self.decision_function(X), self.classes_ == self.label
        best_others = self.classes_[np.where(is_label, -np.inf, scores).argmax(axis=1)]
        return np.where(scores[:, is_label.argmax()] >= self.threshold, self.label, best_others)
"""


def list_fold_codes(comparison: Comparison, fitted: FittedModel) -> list[EstimatorCode]:
    """Return the estimator of each fold of the recalibration, which depends on that fold's rows."""
    folds = create_decision_folds(fitted.subset) if fitted.calibrator is not None else []
    return [fitted.spec.generate_code(train.encode(comparison.config)) for train, _ in folds]


def generate_decision_cells(
    comparison: Comparison, extra_definitions: Iterable[str]
) -> list[CodeCell]:
    """Return the cell of definitions that `generate_decision_calls` needs, if there are any."""
    models = [result.fitted for result in comparison.results.values()]
    definitions = [
        *extra_definitions,
        _RECALIBRATED * any(fitted.calibrator is not None for fitted in models),
        _THRESHOLDED * any(fitted.threshold is not None for fitted in models),
    ]
    code = "\n".join(filter(None, definitions))
    return [CodeCell(" ".join(describe_decisions(comparison)), code)] if code else []


def generate_decision_calls(comparison: Comparison, fitted: FittedModel) -> list[str]:
    """Return the statements that wrap the fitted model in the program's `models`."""
    model, calls = f'models["{fitted.spec.key}"]', []
    if fitted.calibrator is not None:
        tuning = f".set_params(**{dict(fitted.params)!r})" if fitted.params else ""
        folds = zip(
            list_fold_codes(comparison, fitted), create_decision_folds(fitted.subset), strict=True
        )
        calls.append("folds = [")
        for code, fold in folds:
            indices = ", ".join(format_literal(side.indices) for side in fold)
            calls.append(f"    ({code.constructor}{tuning}, {indices}),")
        method = comparison.config.decision.calibration
        calls += ["]", f'{model} = Recalibrated({model}, "{method}", X, y, folds)']
    if (chosen := fitted.threshold) is not None:
        label = fitted.subset.class_order.index(chosen.class_index)
        calls.append(f"{model} = Thresholded({model}, {label}, {chosen.value!r})")
    return calls
