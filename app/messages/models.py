"""Sentences about the models' settings, tuning and learning curves."""

import math

from descentlab.app.messages.evaluation import format_time_order, get_metric_name, get_model_name
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.registry import format_message
from descentlab.core.evaluation import diagnostics
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators.settings import (
    TUNE,
    InvalidModelSettingError,
    ModelValue,
)
from descentlab.core.evaluation.learning_results import LearningCurve, LearningTrend
from descentlab.core.evaluation.model_settings import get_model_values
from descentlab.core.evaluation.results import Comparison, FittedModel


def format_model_value(value: ModelValue) -> str:
    if value is None:
        return _("no limit")
    return _("tuned") if isinstance(value, str) else format_number(value)


def collect_used_values(fitted: FittedModel, config: EvaluationConfig) -> dict[str, ModelValue]:
    """Return the value that `fitted` has for each of its settings, tuned or not, by key."""
    defaults = {setting.key: setting.default for setting in fitted.spec.settings}
    values = get_model_values(config, fitted.spec.key)
    fixed = {key: defaults[key] if value == TUNE else value for key, value in values.items()}
    return fixed | dict(fitted.params)


def format_hyperparameters(fitted: FittedModel, config: EvaluationConfig) -> str:
    """Return the settings of `fitted` under scikit-learn's names, with the tuned ones marked."""
    searched = fitted.search.candidates if fitted.search else {}
    return ", ".join(
        f"{key} = {format_model_value(value)}"
        + (f" ({format_model_value(TUNE)})" if len(searched.get(key, ())) > 1 else "")
        for key, value in collect_used_values(fitted, config).items()
    )


def describe_tuning(fitted: FittedModel) -> str:
    """Return how the settings of `fitted`, which has a search, were chosen."""
    search = fitted.search
    assert search is not None
    return _(
        "{metric} on {folds} folds of {rows} training rows chose {values}. The test rows took no "
        "part."
    ).format(
        metric=get_metric_name(search.metric),
        folds=search.fold_count,
        rows=format_count(len(search.row_indices)),
        values=", ".join(f"{key} = {format_number(value)}" for key, value in fitted.params.items()),
    )


def describe_model_settings(comparison: Comparison) -> list[str]:
    """Return a sentence for each model with an edited or tuned setting, except for the SVM."""
    sentences = []
    for model, result in comparison.results.items():
        if result.fitted.search is not None and not result.spec.uses_grid:
            sentences.append(f"{get_model_name(model)}: {describe_tuning(result.fitted)}")
        if set(comparison.config.get_edited_values(model).values()) - {TUNE}:
            values = format_hyperparameters(result.fitted, comparison.config)
            sentences.append(f"{get_model_name(model)}: {values}.")
    return sentences


def answer_learning_question(curve: LearningCurve) -> str:
    """Return the answer to "Would more rows help?", with its evidence."""
    if math.isnan(curve.gain):
        return _("These rows are too few to tell.")
    answer = {
        LearningTrend.RISING: _("Probably: the curve is still rising."),
        LearningTrend.LEVEL: _("Probably not: the curve has leveled off."),
        LearningTrend.UNCERTAIN: _("Unclear from these rows."),
    }[curve.trend]
    low, high = curve.gain - curve.gain_margin, curve.gain + curve.gain_margin
    gain, low_text, high_text = (
        f"{round(value, 3) + 0.0:+.3f}".replace("-", "−") for value in (curve.gain, low, high)
    )
    evidence = _("The last doubling changed the AUC by {gain} (90% interval {low} to {high}).")
    return f"{answer} {evidence.format(gain=gain, low=low_text, high=high_text)}"


def describe_learning_curve(curve: LearningCurve) -> str:
    template = (
        _("{folds} folds of the {total} training rows, with the hyperparameters held fixed.")
        if curve.sample_count == curve.train_count
        else _(
            "{folds} folds of a random {rows} of the {total} training rows, with the "
            "hyperparameters held fixed."
        )
    )
    return template.format(
        folds=curve.scores.shape[1],
        rows=format_count(curve.sample_count),
        total=format_count(curve.train_count),
    )


@format_message.register
def _describe_invalid_setting(error: InvalidModelSettingError) -> str:
    return _(
        "{setting} cannot be “{value}”. It takes a number, whole for a count, or “tune”."
    ).format(setting=error.setting, value=error.value[:60])


@format_message.register
def _describe_network_not_converged(diagnostic: diagnostics.NetworkNotConverged) -> str:
    return _(
        "The neural network stopped at its limit of {epochs} epochs before converging."
    ).format(epochs=diagnostic.epoch_count)


@format_message.register
def _describe_class_weights_ignored(diagnostic: diagnostics.ClassWeightsIgnored) -> str:
    return _("{model} has no class weights, so it is not balanced.").format(
        model=get_model_name(diagnostic.model)
    )


@format_message.register
def _describe_neighbors_limited(diagnostic: diagnostics.NeighborsLimited) -> str:
    return _(
        "The neighbors are all {rows} training rows, so every row gets the same prediction."
    ).format(rows=format_count(diagnostic.row_count))


@format_message.register
def _describe_dependent_test_rows(diagnostic: diagnostics.DependentTestRows) -> str:
    return _(
        "The tests and intervals allow for serial dependence among the test rows, by {order}."
    ).format(order=format_time_order(diagnostic.column))
