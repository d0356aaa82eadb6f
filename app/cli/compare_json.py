"""A comparison as the JSON output of `compare`."""

from descentlab.app.cli.compare_text import list_cautions
from descentlab.app.export import comparison_metrics as metric_keys
from descentlab.app.messages import evaluation_methods as methods
from descentlab.app.messages import evaluation_results as result_text
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.models import collect_used_values
from descentlab.app.messages.trees import list_rules
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.learning_results import (
    DRAWN_TREE_DEPTH,
    LearningCurve,
    extract_tree,
)
from descentlab.core.evaluation.odds_ratios import compute_odds_ratios
from descentlab.core.evaluation.results import Comparison
from descentlab.data.diagnostics import is_caution
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.selection import list_excluded_columns


def serialize_comparison(snapshot: ComparisonSnapshot) -> dict[str, object]:
    comparison, dataset = snapshot.comparison, snapshot.comparison.dataset
    features = [feature.name for feature in dataset.features]
    models, importances = {}, snapshot.importances
    for model, result in comparison.results.items():
        metrics = metric_keys.serialize_result(comparison, result)
        metrics["params"] = result.fitted.params
        metrics["hyperparameters"] = collect_used_values(result.fitted, comparison.config)
        if model in snapshot.learning_curves:
            metrics["learning_curve"] = _serialize_learning_curve(snapshot.learning_curves[model])
        if result.spec.has_tree:
            root = extract_tree(result.fitted, DRAWN_TREE_DEPTH)
            metrics["rules"] = list_rules(root, dataset)
        if (search := result.fitted.search) is not None:
            metrics["search"] = {
                **search.candidates,
                "scores": search.scores,
                "train_scores": None
                if search.train_scores is None
                else search.train_scores.mean(-1),
                "metric": search.metric,
                "folds": search.fold_count,
                "rows": len(search.row_indices),
                "on_edge": search.is_on_edge,
            }
        if model in importances:
            auc_losses = importances[model].importances.mean(axis=1)
            metrics["importance"] = dict(zip(features, auc_losses, strict=True))
        if model in importances and result.spec.has_coefficients:
            metrics["odds_ratios"] = [
                metric_keys.serialize_odds_ratio(comparison, odds)
                for odds in compute_odds_ratios(result.fitted)
            ]
        models[model] = metrics
    negative_class, positive_class = metric_keys.get_binary_classes(dataset)
    return {
        "table": dataset.name,
        "simulated": dataset.is_simulated,
        "rows": len(dataset),
        "train_rows": len(comparison.split.train),
        "test_rows": len(comparison.split.test),
        "target": snapshot.state.selection.target,
        "negative_class": negative_class,
        "positive_class": positive_class,
        "classes": sorted(dataset.class_names) if positive_class else dataset.class_names,
        "task": dataset.task,
        "features": features,
        "left_out": dict(list_excluded_columns(snapshot.state.table, snapshot.state.selection)),
        "split": _serialize_split(comparison),
        "protocol": _serialize_config(comparison.config),
        "models": models,
        "main_metric": comparison.main_metric,
        "best": metric_keys.serialize_rankings(comparison),
        "verdict": [
            f"{text.question} {text.answer}" for text in result_text.describe_verdict(comparison)
        ],
        "notes": [
            *map(format_message, filter(is_caution, snapshot.state.table.diagnostics)),
            *map(format_message, snapshot.prepared.diagnostics),
            *list_cautions(comparison),
        ],
    }


def _serialize_learning_curve(curve: LearningCurve) -> dict[str, object]:
    return {
        "rows": curve.row_counts,
        "auc": curve.scores.mean(axis=1),
        "train_auc": curve.train_scores.mean(axis=1),
        "gain": curve.gain,
        "gain_interval": (curve.gain - curve.gain_margin, curve.gain + curve.gain_margin),
        "trend": curve.trend,
    }


def _serialize_config(config: EvaluationConfig) -> dict[str, object]:
    grid = config.grid
    ranges = {"costs": grid.c_range.get_values(), "gammas": grid.gamma_range.get_values()}
    return {
        "split": config.split.get_values(),
        **config.get_values(),
        "grid": ranges | grid.get_values(),
        "models": config.models,
        "model_settings": dict(config.model_values),
        "decision": config.decision.get_values(),
        "summary": config.summary.get_values(),
    }


def _serialize_split(comparison: Comparison) -> dict[str, object]:
    split, dataset = comparison.split, comparison.dataset
    return {
        "method": split.method,
        "test_table": split.test_table_name,
        "stratified": split.is_stratified,
        "group": dataset.group_name,
        "time": split.time_name,
        "train_groups": split.train.group_count,
        "test_groups": split.test.group_count,
        "too_little_evidence": comparison.has_insufficient_evidence,
        "description": methods.describe_split(comparison),
    }
