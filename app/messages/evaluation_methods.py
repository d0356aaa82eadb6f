"""Sentences about what a comparison used and how it was made."""

from descentlab.app.messages.evaluation import (
    format_class_names,
    format_name,
    format_time_order,
    get_simulated_notice,
)
from descentlab.app.messages.evaluation_decisions import describe_decisions
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.models import describe_model_settings
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.app.messages.templates import format_list
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.fold_results import CrossValidationResult
from descentlab.core.evaluation.inspection_results import PermutationImportance
from descentlab.core.evaluation.results import Comparison, GridSearchResult
from descentlab.core.evaluation.search_grid import COARSE_SEARCH_ROWS
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.selection import PreparedData, Selection


def describe_split(comparison: Comparison) -> str:
    """Return the sizes of the training and test sets, and how the rows were assigned to them."""
    row_split, split, dataset = comparison.split, comparison.config.split, comparison.dataset
    if row_split.test_table_name is not None:
        template = _("{train} training rows, and {test} test rows from {table}.")
    elif row_split.is_chronological:
        template = _("{train} earlier training rows and {test} later test rows, by {order}.")
    elif row_split.is_stratified:
        template = _("{train} training and {test} test rows, stratified, seed {seed}.")
    else:
        template = _("{train} training and {test} test rows, not stratified, seed {seed}.")
    sentence = template.format(
        train=format_count(len(row_split.train)),
        test=format_count(len(row_split.test)),
        seed=split.seed,
        table=format_name(row_split.test_table_name or ""),
        order=format_time_order(row_split.time_name),
    )
    if row_split.is_blocked:
        return f"{sentence} {_('Blocks of consecutive rows are kept together.')}"
    if dataset.group_name is not None:
        grouping = _("Grouped by “{column}”.").format(column=format_name(dataset.group_name))
        return f"{sentence} {grouping}"
    return f"{sentence} {_('Duplicates are kept together.')}" if row_split.is_grouped else sentence


def describe_main_estimate(comparison: Comparison) -> str:
    """Return the rows that the verdict rests on."""
    if not comparison.config.summary.is_cross_validated:
        return describe_split(comparison)
    validation = comparison.validations.get(BASELINE)
    return describe_cross_validation(validation) if validation else ""


def describe_methods(comparison: Comparison) -> str:
    """Return the names of the interval and the tests that `comparison` used."""
    if comparison.split.is_grouped:
        methods = _(
            "Intervals are Wilson's, with a cluster-robust effective sample size. Accuracy is "
            "compared with the baseline's by a sign-flip test of groups, and AUC with 0.5 by a "
            "rank test of groups, with Holm's adjustment."
        )
    else:
        methods = _(
            "Intervals are Wilson's. Accuracy is compared with the baseline's by McNemar's exact "
            "test, and AUC with 0.5 by the Mann-Whitney test, with Holm's adjustment."
        )
    sentences = [
        methods,
        _(
            "AUC has DeLong's interval on the logit scale, widened to Newcombe's where few rows "
            "are misranked. Models are compared in pairs by two-sided McNemar and DeLong tests, "
            "with Holm's adjustment over all pairs."
        ),
    ]
    if len(comparison.dataset.class_names) > 2:
        sentences.append(
            _(
                "With several classes, AUC is the mean over each class against the rest, and a "
                "permutation test compares that mean with 0.5."
            )
        )
    if comparison.split.uses_row_order:
        sentences.append(_("Sample sizes are reduced for autocorrelation by Bartlett's formula."))
    if comparison.validations:
        sentences.append(
            _(
                "Cross-validated intervals and tests use Nadeau and Bengio's corrected variance, "
                "raised to twice that of independent folds where that is larger."
            )
        )
    if comparison.config.summary.is_cross_validated:
        sentences.append(_("The verdict uses those tests, and not the test rows."))
    return " ".join(sentences)


def describe_config(comparison: Comparison) -> list[str]:
    config = comparison.config
    sentences = [
        describe_split(comparison),
        _("Numeric features are standardized with the training rows' mean and deviation.")
        if config.standardize
        else _("Features are not standardized."),
    ]
    if config.balance_classes:
        sentences.append(_("Rows are weighted so that all classes count the same."))
    sentences += describe_decisions(comparison)
    if comparison.search is not None:
        sentences += describe_search(comparison.search)
    sentences += describe_model_settings(comparison)
    return sentences


def describe_search(search: GridSearchResult) -> list[str]:
    template = (
        _(
            "To save time, the SVM search is a cheaper one: {costs} × {gammas} values of C "
            "and gamma, {folds} folds, on a random {rows} of the {total} training rows."
        )
        if search.is_subsampled
        else _(
            "The SVM search tries {costs} × {gammas} values of C and gamma, "
            "with {folds} folds of the {rows} training rows."
        )
    )
    sentences = [
        template.format(
            costs=len(search.c_values),
            gammas=len(search.gamma_values),
            folds=search.fold_count,
            rows=format_count(len(search.row_indices)),
            total=format_count(search.train_count),
        )
    ]
    if search.fold_count < search.requested_fold_count:
        sentences.append(_("The folds are fewer than asked, because each needs both classes."))
    if search.best_index is None or not search.is_complete:
        return sentences
    template = (
        _(
            "Best: C = {cost}, gamma = {gamma}, with a cross-validated accuracy of {score} "
            "(baseline {baseline})."
        )
        if search.metric == "accuracy"
        else _(
            "Best: C = {cost}, gamma = {gamma}, with a cross-validated balanced accuracy of "
            "{score} (baseline {baseline})."
        )
    )
    sentences.append(
        template.format(
            baseline=format_percent(search.baseline),
            cost=format_number(search.c_values[search.best_index[0]]),
            gamma=format_number(search.gamma_values[search.best_index[1]]),
            score=format_percent(search.scores[search.best_index]),
        )
    )
    if search.tie_mask.sum() > 1:
        sentences.append(
            _("That score is shared by {count} cells.").format(count=search.tie_mask.sum())
        )
    if search.is_on_edge and search.tie_mask[1:-1, 1:-1].any():
        sentences.append(_("It lies on the grid's edge, but a cell inside does as well."))
    elif search.is_on_edge:
        sentences.append(_("It lies on the grid's edge, so a wider range may do better."))
    return sentences


def list_method_cautions(comparison: Comparison) -> list[str]:
    """Return the cautions about the split and the fits."""
    sentences = [format_message(diagnostic) for diagnostic in comparison.diagnostics]
    if comparison.search is not None and comparison.search.is_subsampled:
        sentences.append(describe_search(comparison.search)[0])
    return sentences


def describe_data(state: ComparisonState, prepared: PreparedData) -> list[str]:
    dataset = prepared.dataset
    tables = [dataset.name, *([] if state.test_table is None else [state.test_table.name])]
    return [
        _("{table}: {rows} rows used.").format(
            table=" + ".join(map(format_name, tables)), rows=format_count(len(dataset))
        ),
        *[get_simulated_notice()] * dataset.is_simulated,
        *map(format_message, prepared.diagnostics),
        _describe_target(state.selection, dataset),
        _("Features: {names}.").format(
            names=format_list([format_name(feature.name) for feature in dataset.features], 50)
        ),
    ]


def _describe_target(selection: Selection, dataset: Dataset) -> str:
    target, rule = format_name(selection.target), selection.positive
    classes = format_class_names(dataset)
    counts = [format_count(int((dataset.y == index).sum())) for index in range(len(classes))]
    if len(classes) > 2:
        sizes = ", ".join(f"“{name}” {count}" for name, count in zip(classes, counts, strict=True))
        return _("Target: {target}. Rows by class: {sizes}.").format(target=target, sizes=sizes)
    return _(
        "Target: {rule}. {positives} rows are “{positive}” and {negatives} “{negative}”."
    ).format(
        rule=f"{target} = {format_name(rule)}" if isinstance(rule, str) else f"{target} {rule}",
        positives=counts[1],
        positive=classes[1],
        negatives=counts[0],
        negative=classes[0],
    )


def describe_cross_validation(validation: CrossValidationResult) -> str:
    template = (
        _(
            "Cross-validation of {rows} rows: {folds} periods, each tested after training on the "
            "earlier rows. The SVM is tuned anew in each fold, on a coarser grid and at most "
            "{most} rows."
        )
        if validation.design.is_chronological
        else _(
            "Cross-validation of {rows} rows: {folds} folds, repeated {repeats} times. "
            "The SVM is tuned anew in each fold, on a coarser grid and at most {most} rows."
        )
    )
    return template.format(
        rows=format_count(validation.design.row_count),
        folds=validation.design.fold_count,
        repeats=validation.design.repeat_count,
        most=COARSE_SEARCH_ROWS,
    )


def describe_importance(importance: PermutationImportance) -> str:
    return _(
        "Permutation importance: the AUC lost when one feature is shuffled among {rows} test rows, "
        "averaged over {shuffles} shuffles."
    ).format(rows=format_count(importance.row_count), shuffles=importance.importances.shape[1])
