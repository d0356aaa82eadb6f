"""Fitting a model on the training rows and evaluating it on the test rows."""

from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.cross_validation import cross_validate
from descentlab.core.evaluation.estimates import Estimate, Performance
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.inference import compute_inference
from descentlab.core.evaluation.metrics import (
    ConfusionMatrix,
    compute_curves,
)
from descentlab.core.evaluation.performance import (
    estimate_aucs,
    estimate_balanced_accuracy,
    estimate_brier_score,
)
from descentlab.core.evaluation.results import Comparison, FittedModel, ModelResult, TrainTestSplit
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress


def compare_models(
    dataset: Dataset, config: EvaluationConfig, progress: Progress | None = None
) -> Comparison:
    split, progress = split_dataset(dataset, config.split), progress or Progress()
    results = {model: evaluate_model(model, split, config, progress) for model in config.all_models}
    validations = {
        model: cross_validate(model, split.development, config, progress)
        for model in config.all_models
        if config.summary.is_cross_validated
    }
    return Comparison(split, config, results, validations)


def evaluate_model(
    model: str, split: TrainTestSplit, config: EvaluationConfig, progress: Progress
) -> ModelResult:
    return evaluate_fitted(fit_model(model, split.train, config, progress), split, progress)


def evaluate_fitted(fitted: FittedModel, split: TrainTestSplit, progress: Progress) -> ModelResult:
    test, train = split.test, fitted.subset
    scores, predicted = fitted.predict(test.X, progress)
    confusion = ConfusionMatrix.from_predictions(predicted, test.y, test.class_count)
    inference = compute_inference(split, scores, predicted)
    design = split.test_design
    rates = design.estimate_class_rates(predicted, test.y, test.class_count)
    auc, class_aucs, auc_influences = estimate_aucs(design, scores, test.y)
    metrics = {
        "accuracy": Estimate.from_proportion(confusion.accuracy, inference.effective_size),
        "balanced_accuracy": estimate_balanced_accuracy(design, predicted, test.y, rates["recall"]),
        "auc": auc,
        "brier": estimate_brier_score(design, scores, test.y)
        if fitted.gives_probabilities
        else Estimate(),
    }
    performance = Performance(
        metrics, rates | {"auc": class_aucs}, inference.p_baseline, inference.p_chance
    )
    return ModelResult(
        fitted,
        scores,
        predicted,
        confusion,
        compute_curves(scores, test.y),
        performance.fix_chance_metrics() if fitted.spec.is_baseline else performance,
        auc_influences,
        float((fitted.predict(train.X, progress)[1] == train.y).mean()),
        inference.independent_count,
    )
