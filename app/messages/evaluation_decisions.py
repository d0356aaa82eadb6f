"""Sentences about recalibration, and about thresholds that are chosen on training folds."""

from descentlab.app.messages.evaluation import format_class_names, get_model_name
from descentlab.app.messages.evaluation_tables import format_estimate, format_score
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number, format_percent
from descentlab.core.evaluation.results import Comparison, ModelResult


def describe_decisions(comparison: Comparison) -> list[str]:
    """Return a sentence for each step of `config.decision` that is in use."""
    decision, sentences = comparison.config.decision, []
    if decision.is_calibrated:
        method = decision.get_specs()["calibration"].choice_titles[decision.calibration]
        template = _("Probabilities are recalibrated on training folds: {method}.")
        sentences.append(template.format(method=_(method)))
    if decision.chooses_threshold:
        template = {
            "sensitivity": _(
                "Thresholds for “{name}” are chosen on training folds, for a sensitivity of "
                "{sensitivity}."
            ),
            "specificity": _(
                "Thresholds for “{name}” are chosen on training folds, for a specificity of "
                "{specificity}."
            ),
            "cost": _(
                "Thresholds for “{name}” are chosen on training folds, with a false negative "
                "costing {cost} times a false positive."
            ),
        }[decision.threshold_rule]
        sentences.append(
            template.format(
                name=format_class_names(comparison.dataset)[comparison.threshold_class],
                sensitivity=_format_rate(decision.min_sensitivity),
                specificity=_format_rate(decision.min_specificity),
                cost=format_number(decision.cost_ratio),
            )
        )
    return sentences


def _format_rate(rate: float) -> str:
    return format_percent(rate, 0 if round(100 * rate, 6).is_integer() else 1)


def describe_threshold(result: ModelResult, threshold: float, class_name: str) -> str:
    template = (
        _("{model} predicts “{positive}” from a probability of {threshold}.")
        if result.fitted.gives_probabilities
        else _("{model} predicts “{positive}” from a decision value of {threshold}.")
    )
    return template.format(
        model=get_model_name(result.model),
        positive=class_name,
        threshold=format_number(threshold, 6),
    )


def describe_chosen_threshold(comparison: Comparison, result: ModelResult) -> str:
    """Return the threshold chosen for `result`, and how it does. Empty if there is none."""
    if (chosen := result.fitted.threshold) is None:
        return ""
    class_name = format_class_names(comparison.dataset)[chosen.class_index]
    sensitivity, specificity = comparison.estimate_rates(result.predictions, chosen.class_index)
    sentences = [
        describe_threshold(result, chosen.value, class_name),
        _(
            "Sensitivity and specificity are {sensitivity} and {specificity} on the training "
            "folds, and {test_sensitivity} and {test_specificity} on the test rows."
        ).format(
            sensitivity=format_score(chosen.confusion.sensitivity),
            specificity=format_score(chosen.confusion.specificity),
            test_sensitivity=format_estimate(sensitivity),
            test_specificity=format_estimate(specificity),
        ),
    ]
    if comparison.config.decision.threshold_rule == "cost":
        cost_ratio = comparison.config.decision.cost_ratio
        confusions = chosen.confusion, result.confusion.isolate_class(chosen.class_index)
        costs = [format_number(each.compute_mean_cost(cost_ratio), 3) for each in confusions]
        template = _("The cost per row is {folds} and {test}, in false positives.")
        sentences.append(template.format(folds=costs[0], test=costs[1]))
    return " ".join(sentences)
