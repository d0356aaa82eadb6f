"""A comparison's verdict and cautions as text, for the window, the terminal and the report."""

from dataclasses import dataclass

from descentlab.app.messages.evaluation import format_class_names, get_metric_name, get_model_name
from descentlab.app.messages.evaluation_methods import list_method_cautions
from descentlab.app.messages.evaluation_tables import (
    describe_single_class,
    format_metric,
    format_score,
)
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count, format_percent
from descentlab.app.messages.registry import format_message
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.ranking import Ranking, rank_models
from descentlab.core.evaluation.results import Comparison, SignificanceResult
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.selection.diagnostics import FollowUpFeature, PostnatalFeature, ProbableOutcome

_MAX_MISSED_CLASS_CAUTIONS = 2
_LEAKAGE_DIAGNOSTICS = (FollowUpFeature, PostnatalFeature, ProbableOutcome)


@dataclass(frozen=True)
class VerdictText:
    question: str
    answer: str
    evidence: str = ""
    is_significant: bool = False


def describe_verdict(comparison: Comparison) -> tuple[VerdictText, VerdictText]:
    return _answer_baseline_question(comparison), _answer_chance_question(comparison)


def _answer_baseline_question(comparison: Comparison) -> VerdictText:
    split, answer = comparison.split, comparison.significance.beats_baseline
    question = _("Is any model more accurate than always answering “{majority}”?").format(
        majority=format_class_names(comparison.dataset)[split.majority_class]
    )
    evidence = ""
    if (ranking := rank_models(comparison, "accuracy")) is not None:
        model, p = ranking.leader, format_p_value(answer.p_values[ranking.leader])
        if comparison.config.summary.is_cross_validated:
            accuracy, baseline = (
                format_percent(comparison.performances[each].metrics["accuracy"].value)
                for each in (model, BASELINE)
            )
            score = _("{model}, with {score} against {baseline} ({p}).").format(
                model=get_model_name(model), score=accuracy, baseline=baseline, p=p
            )
        else:
            score = _("{model}, with {right} of {total} right against {baseline} ({p}).").format(
                model=get_model_name(model),
                right=format_count(comparison.results[model].confusion.correct_count),
                total=format_count(len(split.test)),
                baseline=format_count(int((split.test.y == split.majority_class).sum())),
                p=p,
            )
        evidence = _describe_ranking(ranking, score)
    return VerdictText(
        question, _format_answer(comparison, answer), evidence, bool(answer.significant_models)
    )


def _answer_chance_question(comparison: Comparison) -> VerdictText:
    answer, evidence = comparison.significance.beats_chance, ""
    if (ranking := rank_models(comparison, "auc")) is not None:
        score = _("{model}, with an AUC of {auc} against 0.5 ({p}).").format(
            model=get_model_name(ranking.leader),
            auc=format_score(comparison.performances[ranking.leader].metrics["auc"].value),
            p=format_p_value(answer.p_values[ranking.leader]),
        )
        evidence = _describe_ranking(ranking, score)
    elif comparison.candidate_performances:
        evidence = describe_single_class()
    question = _("Does any model rank cases better than chance?")
    return VerdictText(
        question, _format_answer(comparison, answer), evidence, bool(answer.significant_models)
    )


def _describe_ranking(ranking: Ranking, score: str) -> str:
    """Return `score`, a sentence about the leader, with the result of its paired tests."""
    if not ranking.p_values:
        return score
    if not (tied := ranking.tied_models):
        template = _("Best: {score} It beats the other trained models (paired {p}).")
        return template.format(score=score, p=_format_p_bound(max(ranking.p_values.values()), "≤"))
    template = _("Highest: {score} A tie with: {models} (paired {p}).")
    if len(tied) == len(ranking.p_values) > 1:
        template = _("Highest: {score} A tie with all other models (paired {p}).")
    p = min(ranking.p_values[model] for model in tied)
    return template.format(
        score=score,
        models=", ".join(map(get_model_name, tied)),
        p=_format_p_bound(p, "≥" if len(tied) > 1 and p < 1 else "="),
    )


def _format_p_bound(p: float, relation: str) -> str:
    return format_p_value(p).replace("=", relation)


def describe_leader(comparison: Comparison, metric: str) -> str:
    """Return which model has the highest `metric`, and which tie with it. Empty if none has."""
    if (ranking := rank_models(comparison, metric)) is None:
        return ""
    value = comparison.performances[ranking.leader].metrics[metric].value
    score = _("{model}, with {score}.").format(
        model=get_model_name(ranking.leader), score=format_metric(metric, value)
    )
    return _describe_ranking(ranking, score)


def get_chart_title(comparison: Comparison) -> str:
    template = _("{metric} on the test rows")
    if comparison.config.summary.is_cross_validated:
        template = _("{metric} in cross-validation")
    return template.format(metric=get_metric_name(comparison.main_metric))


def _format_answer(comparison: Comparison, answer: SignificanceResult) -> str:
    models, rows = len(comparison.config.all_models) - 1, len(comparison.split.test)
    if not models:
        return _("No model is chosen besides the baseline.")
    if len(answer.significant_models) == models > 2:
        return _("Yes: all {count} models.").format(count=models)
    if answer.significant_models:
        return _("Yes: {models}.").format(
            models=", ".join(map(get_model_name, answer.significant_models))
        )
    if comparison.has_insufficient_evidence:
        return _("Too little independent evidence to tell.")
    if len(comparison.performances) <= models:
        return _("No evidence from the models finished so far.")
    if comparison.config.summary.is_cross_validated:
        rows = comparison.validations[BASELINE].design.row_count
        return _("No evidence from cross-validating {rows} rows.").format(rows=format_count(rows))
    return ngettext(
        "No evidence with this {rows} test row.", "No evidence with these {rows} test rows.", rows
    ).format(rows=format_count(rows))


def format_p_value(p: float) -> str:
    text = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    return text.replace(" ", "\u00a0")


def describe_correction(comparison: Comparison) -> str:
    models = len(comparison.config.all_models) - 1
    if not models:
        return ""
    return ngettext(
        "One-sided tests at the 5% level, for {count} model.",
        "One-sided tests at the 5% level, allowing for the {count} models compared.",
        models,
    ).format(count=models)


def list_cautions(snapshot: ComparisonSnapshot) -> list[str]:
    """Return every caution that is shown with the verdict."""
    sentences = [
        *describe_missed_class(snapshot.comparison),
        *list_method_cautions(snapshot.comparison),
        *(
            format_message(item)
            for item in snapshot.prepared.diagnostics
            if isinstance(item, _LEAKAGE_DIAGNOSTICS)
        ),
        *map(format_message, snapshot.table_cautions),
    ]
    return list(dict.fromkeys(sentences))


def describe_missed_class(comparison: Comparison) -> list[str]:
    """Return a caution for each class of which a model finds no test row."""
    sentences, missed_names, test_labels = [], [], comparison.split.test.y
    for index, name in enumerate(format_class_names(comparison.dataset)):
        total = int((test_labels == index).sum())
        hits = {
            result.model: int(result.confusion.counts[index, index])
            for result in comparison.candidates
        }
        models = ", ".join(get_model_name(model) for model in hits if not hits[model])
        if total and models:
            sentence = _("0 of {total} “{name}” test rows are found by: {models}.").format(
                total=format_count(total), name=name, models=models
            )
            if 0 < (max_hits := max(hits.values())) < total / 2:
                sentence += " " + _("No model finds more than {count}.").format(
                    count=format_count(max_hits)
                )
            sentences.append(sentence)
            missed_names.append(f"“{name}”")
    if len(sentences) <= _MAX_MISSED_CLASS_CAUTIONS:
        return sentences
    template = _("Some models find no test row of these classes: {names}.")
    return [template.format(names=", ".join(missed_names))]
