"""A comparison's numbers, under the keys of the JSON output and of the results file."""

from collections.abc import Mapping
from dataclasses import asdict, fields

from descentlab.core.dataset import Dataset, Task
from descentlab.core.evaluation.estimates import CLASS_METRICS, MAIN_METRICS, Estimate, Performance
from descentlab.core.evaluation.metrics import BinaryConfusion
from descentlab.core.evaluation.odds_ratios import OddsRatio
from descentlab.core.evaluation.ranking import rank_models
from descentlab.core.evaluation.results import Comparison, ModelResult

# The names that a metric of `CLASS_METRICS` has for the negative (0) or the positive (1) class.
_BINARY_METRICS = {
    "sensitivity": ("recall", 1),
    "specificity": ("recall", 0),
    "precision": ("precision", 1),
    "npv": ("precision", 0),
}


def get_binary_classes(dataset: Dataset) -> tuple[str | None, ...]:
    """Return the negative and the positive class. With several classes, both are None."""
    return dataset.class_names if dataset.task is Task.BINARY else (None, None)


def collect_metrics(comparison: Comparison, result: ModelResult) -> dict[str, object]:
    """Return one model's test metrics, and its part of the verdict.

    Those that need a positive class are None with several classes.
    """
    tests, estimates = comparison.significance, collect_estimates(result.performance)
    counts: dict[str, int | None] = dict.fromkeys(each.name for each in fields(BinaryConfusion))
    if comparison.dataset.task is Task.BINARY:
        counts = asdict(result.confusion.isolate_class(1))
    values = {key: estimate.value for key, estimate in estimates.items()}
    return {
        "accuracy": result.accuracy,
        "train_accuracy": result.train_accuracy,
        **{key: values.get(key) for key in ("balanced_accuracy", "sensitivity", "specificity")},
        "precision": values.get("precision"),
        "f1": result.performance.f1,
        "auc": result.auc,
        **counts,
        "beats_baseline": result.model in tests.beats_baseline.significant_models,
        "p_baseline": tests.beats_baseline.p_values.get(result.model),
        "beats_chance": result.model in tests.beats_chance.significant_models,
        "p_chance": tests.beats_chance.p_values.get(result.model),
    }


def collect_estimates(performance: Performance) -> dict[str, Estimate]:
    """Return the metrics that have intervals, those of a positive class included."""
    estimates, by_class = dict(performance.metrics), performance.class_metrics
    if len(by_class["recall"]) == 2:
        estimates |= {key: by_class[name][index] for key, (name, index) in _BINARY_METRICS.items()}
    return estimates


def collect_interval_columns(comparison: Comparison, result: ModelResult) -> dict[str, object]:
    """Return the results file's flat columns of intervals, classes and cross-validation."""
    estimates, classes = collect_estimates(result.performance), comparison.dataset.class_names
    if len(classes) > 2:
        estimates |= {
            f"{metric}_{name}": result.performance.class_metrics[metric][index]
            for index, name in enumerate(classes)
            for metric in CLASS_METRICS
        }
    if comparison.validations:
        validation = comparison.validations.get(result.model)
        metrics = validation.performance.metrics if validation else {}
        estimates |= {f"cv_{key}": metrics.get(key, Estimate()) for key in MAIN_METRICS}
    columns: dict[str, object] = {}
    for key, estimate in estimates.items():
        if key != "accuracy":  # Its interval is in `interval_low` and `interval_high`.
            columns |= {
                key: estimate.value,
                f"{key}_low": estimate.low,
                f"{key}_high": estimate.high,
            }
    threshold = result.fitted.threshold
    return columns | {
        "threshold": threshold.value if threshold else None,
        "main_estimate": comparison.config.summary.estimate,
    }


def serialize_performance(comparison: Comparison, performance: Performance) -> dict[str, object]:
    estimates = collect_estimates(performance)
    by_class: dict[str, dict[str, object]] = {name: {} for name in comparison.dataset.class_names}
    for metric, class_estimates in performance.class_metrics.items():
        for entry, estimate in zip(by_class.values(), class_estimates, strict=True):
            entry |= {metric: estimate.value, f"{metric}_interval": estimate.interval}
    return {
        **{key: estimate.value for key, estimate in estimates.items()},
        "intervals": {key: estimate.interval for key, estimate in estimates.items()},
        "by_class": by_class,
    }


def serialize_result(comparison: Comparison, result: ModelResult) -> dict[str, object]:
    classes = comparison.dataset.class_names
    entry = serialize_performance(comparison, result.performance)
    entry |= collect_metrics(comparison, result)
    entry["interval"] = result.interval
    entry["confusion"] = {
        name: dict(zip(classes, counts, strict=True))
        for name, counts in zip(classes, result.confusion.counts.tolist(), strict=True)
    }
    if (chosen := result.fitted.threshold) is not None:
        test_rates = comparison.estimate_rates(result.predictions, chosen.class_index)
        entry["threshold"] = {
            "class": classes[chosen.class_index],
            "value": chosen.value,
            "fold_sensitivity": chosen.confusion.sensitivity,
            "fold_specificity": chosen.confusion.specificity,
            "test_sensitivity": test_rates[0].value,
            "test_specificity": test_rates[1].value,
        }
    if (validation := comparison.validations.get(result.model)) is not None:
        entry["cross_validation"] = validation.scores
        entry["cross_validated"] = serialize_performance(comparison, validation.performance)
    return entry


def serialize_rankings(comparison: Comparison) -> dict[str, object]:
    rankings = {metric: rank_models(comparison, metric) for metric in MAIN_METRICS}
    return {
        metric: ranking and asdict(ranking) | {"tied_with": ranking.tied_models}
        for metric, ranking in rankings.items()
    }


def serialize_odds_ratio(comparison: Comparison, odds: OddsRatio) -> Mapping[str, object]:
    classes = comparison.dataset.class_names
    return {
        "feature": odds.feature,
        "ratio": odds.ratio,
        "step": odds.step,
        "category": odds.category,
        "reference": odds.reference,
        "interval": odds.interval,
        "class": classes[odds.class_index],
        "reference_class": classes[odds.reference_class_index],
        "rows": odds.row_count,
        "sparse": odds.is_sparse,
    }
