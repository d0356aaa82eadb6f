"""A comparison as text for a terminal."""

from collections.abc import Mapping
from itertools import chain, groupby

from descentlab.app.cli.text_table import format_table
from descentlab.app.messages import evaluation as messages
from descentlab.app.messages import evaluation_methods as methods
from descentlab.app.messages import evaluation_odds as odds_text
from descentlab.app.messages import evaluation_results as result_text
from descentlab.app.messages import evaluation_tables as tables
from descentlab.app.messages.evaluation_decisions import describe_chosen_threshold
from descentlab.app.messages.i18n import _
from descentlab.app.messages.models import answer_learning_question
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.table_names import describe_exclusion
from descentlab.app.messages.trees import list_rules
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.fold_results import count_wins
from descentlab.core.evaluation.inspection_results import PermutationImportance
from descentlab.core.evaluation.learning_results import (
    DRAWN_TREE_DEPTH,
    LearningCurve,
    extract_tree,
)
from descentlab.core.evaluation.odds_ratios import compute_odds_ratios
from descentlab.core.evaluation.results import Comparison, ModelResult
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.selection import list_excluded_columns

type Importances = Mapping[str, PermutationImportance]


def format_comparison(snapshot: ComparisonSnapshot) -> str:
    comparison, importances = snapshot.comparison, snapshot.importances
    column_groups = [tables.list_main_columns(comparison), *tables.list_extra_tables(comparison)]
    config = methods.describe_config(comparison)
    verdict = []
    for answer_text in result_text.describe_verdict(comparison):
        verdict += [answer_text.question, f"  {answer_text.answer} {answer_text.evidence}".rstrip()]
    is_cross_validated = comparison.config.summary.is_cross_validated
    paragraphs = [
        [
            *methods.describe_data(snapshot.state, snapshot.prepared),
            *_describe_excluded_columns(snapshot.state),
            *config,
        ],
        [methods.describe_main_estimate(comparison)] * is_cross_validated,
        *(_format_results(comparison, columns) for columns in column_groups),
        tables.list_table_notes(comparison, list(chain(*column_groups))),
        _format_confusion(comparison),
        [describe_chosen_threshold(comparison, result) for result in comparison.candidates],
        [*verdict, result_text.describe_correction(comparison)],
        [caution for caution in list_cautions(comparison) if caution not in config],
        _format_validation(comparison) if comparison.validations else [],
        _format_odds_ratios(comparison) if importances else [],
        _format_importance(comparison, importances) if importances else [],
        *(_format_tree(result) for result in comparison.candidates if result.spec.has_tree),
        _format_learning_curves(snapshot.learning_curves),
        [messages.get_disclaimer()],
    ]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if any(lines))


def list_cautions(comparison: Comparison) -> list[str]:
    return [
        *result_text.describe_missed_class(comparison),
        *methods.list_method_cautions(comparison),
    ]


def _describe_excluded_columns(state: ComparisonState) -> list[str]:
    """For the terminal only: exports omit unused columns."""
    columns = [
        f"{messages.format_name(name)} ({describe_exclusion(reason)})"
        for name, reason in list_excluded_columns(state.table, state.selection)
    ]
    return [_("Columns left out: {names}.").format(names=", ".join(columns))] if columns else []


def _format_results(comparison: Comparison, columns: list[tables.ResultColumn]) -> list[str]:
    rows = [
        [messages.get_model_name(model), *(column.create_cell(result).text for column in columns)]
        for model, result in comparison.results.items()
    ]
    return format_table([["", *(column.title for column in columns)], *rows])


def _format_confusion(comparison: Comparison) -> list[str]:
    """With two classes, the main table already determines every count."""
    classes = messages.format_class_names(comparison.dataset)
    if len(classes) == 2 or not comparison.candidates:
        return []
    rows = [["", _("Actual"), *classes]]
    for result in comparison.candidates:
        for index, counts in enumerate(result.confusion.counts.tolist()):
            name = "" if index else messages.get_model_name(result.model)
            rows.append([name, classes[index], *map(format_count, counts)])
    return [_("Confusion matrices of the test rows, by predicted class:"), *format_table(rows)]


def _format_validation(comparison: Comparison) -> list[str]:
    validations, metric = comparison.validations, comparison.fold_metric
    fold_scores = {model: result.scores[metric] for model, result in validations.items()}
    titles = [messages.get_metric_name(metric), _("Lowest"), _("Highest"), _("First places")]
    rows = [["", *titles, _("Cross-validated AUC")]]
    for model, win_count in count_wins(fold_scores).items():
        scores = fold_scores[model]
        summary = (scores.mean(), scores.min(), scores.max())
        rows.append(
            [
                messages.get_model_name(model),
                *(tables.format_metric(metric, score) for score in summary),
                format_count(win_count),
                tables.format_estimate(validations[model].performance.metrics["auc"]),
            ]
        )
    return [methods.describe_cross_validation(validations[BASELINE]), *format_table(rows)]


def _format_odds_ratios(comparison: Comparison) -> list[str]:
    if comparison.linear_result is None:
        return []
    ratios = compute_odds_ratios(comparison.linear_result.fitted)
    classes = messages.format_class_names(comparison.dataset)
    lines = [odds_text.describe_odds_ratios(comparison, ratios)]
    for title, group in groupby(ratios, lambda odds: odds_text.format_odds_title(odds, classes)):
        rows = [
            [odds_text.format_odds_label(odds), odds_text.format_odds_ratio(odds)] for odds in group
        ]
        lines += format_table([["", title], *rows])
    return lines


def _format_importance(comparison: Comparison, importances: Importances) -> list[str]:
    rows = [["", *map(messages.get_model_name, importances)]]
    for index, feature in enumerate(comparison.dataset.features):
        auc_losses = (f"{result.importances[index].mean():.3f}" for result in importances.values())
        rows.append([messages.format_name(feature.name), *auc_losses])
    return [methods.describe_importance(next(iter(importances.values()))), *format_table(rows)]


def _format_tree(result: ModelResult) -> list[str]:
    rules = list_rules(extract_tree(result.fitted, DRAWN_TREE_DEPTH), result.fitted.subset.dataset)
    return [f"{messages.get_model_name(result.model)}:", *rules]


def _format_learning_curves(curves: Mapping[str, LearningCurve]) -> list[str]:
    lines = [_("Would more rows help?")] if curves else []
    for model, curve in curves.items():
        rows = [
            [_("Training rows"), *(format_count(round(count)) for count in curve.row_counts)],
            [_("AUC"), *(f"{score:.3f}" for score in curve.scores.mean(axis=1))],
        ]
        lines.append(f"  {messages.get_model_name(model)}: {answer_learning_question(curve)}")
        lines += (f"    {line}" for line in format_table(rows))
    return lines
