"""Names of models and metrics, and sentences for a comparison's errors and diagnostics."""

from collections.abc import Sequence

from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count, format_percent
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.table_names import translate_name
from descentlab.app.messages.templates import truncate_text
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation import diagnostics, errors
from descentlab.core.evaluation.estimators import ESTIMATORS


def get_model_name(model: str) -> str:
    return _(ESTIMATORS[model].title)


def get_model_summary(model: str) -> str:
    return _(ESTIMATORS[model].description)


def get_metric_name(metric: str) -> str:
    return {
        "accuracy": _("Accuracy"),
        "balanced_accuracy": _("Balanced accuracy"),
        "sensitivity": _("Sensitivity"),
        "specificity": _("Specificity"),
        "precision": _("Precision"),
        "f1": _("F1"),
        "auc": _("AUC"),
        "recall": _("Recall"),
        "brier": _("Brier score"),
    }[metric]


def describe_metric(metric: str, classes: Sequence[str], class_index: int = 1) -> str:
    """Return the definition of `metric`, for the class `class_index` if it is about one class."""
    recall = _("The share of “{positive}” rows that are classified correctly.")
    definitions = {
        "accuracy": _("The share of test rows classified correctly."),
        "balanced_accuracy": _("The mean of sensitivity and specificity; chance gives 0.5."),
        "recall": recall,
        "sensitivity": recall,
        "specificity": _("The share of “{negative}” rows that are classified correctly."),
        "precision": _("The share of rows predicted as “{positive}” that really are."),
        "npv": _("The share of rows predicted as “{negative}” that really are."),
        "f1": _("The harmonic mean of precision and sensitivity for “{positive}”."),
        "auc": _("How often a “{positive}” row scores above a “{negative}” one; chance gives 0.5."),
        "class_auc": _("How often a “{positive}” row scores above a row of another class."),
        "brier": _("The mean squared error of the probabilities. Lower is better."),
    }
    if len(classes) > 2:
        definitions |= {
            "balanced_accuracy": _("The mean of the classes' recalls."),
            "f1": _("The mean over the classes of the harmonic mean of precision and recall."),
            "auc": _("AUC is the mean over the classes, each against the rest."),
        }
    return definitions[metric].format(negative=classes[0], positive=classes[class_index])


def format_name(text: str) -> str:
    """Return a column's or class's name, translated and truncated."""
    return truncate_text(translate_name(text))


def format_class_names(dataset: Dataset) -> tuple[str, ...]:
    """Return the names by class index. Of two, the second is positive."""
    return tuple(map(format_name, dataset.class_names))


def order_classes(classes: Sequence[str]) -> Sequence[int]:
    """Return the class indices in the order of display. Of two, the positive one comes first."""
    return (1, 0) if len(classes) == 2 else range(len(classes))


def format_time_order(column: str | None) -> str:
    """Return what a chronological split is ordered by. `column` is None for the row order."""
    return _("row order") if column is None else f"“{format_name(column)}”"


def get_disclaimer() -> str:
    return _("A teaching tool, not for clinical decisions.")


def get_simulated_notice() -> str:
    return _("Simulated data: these results describe no real births.")


@format_message.register
def _describe_class_too_small(error: errors.ClassTooSmallError) -> str:
    return _(
        "Too few rows of class “{name}”: this needs {needed} and has {rows}. "
        "Choose another target or rule, or add rows."
    ).format(
        name=format_name(error.name),
        rows=format_count(error.row_count),
        needed=format_count(error.min_count),
    )


@format_message.register
def _describe_split_too_small(error: errors.SplitTooSmallError) -> str:
    return _(
        "Too few rows: with {rows} rows and a test size of {share}, one side of the split "
        "cannot hold both classes. Change the test size, or add rows."
    ).format(rows=format_count(error.row_count), share=format_percent(error.test_size, 0))


@format_message.register
def _describe_class_not_in_training(error: errors.ClassNotInTrainingError) -> str:
    return _(
        "This split leaves no training row of class “{name}”. "
        "Stratify it, lower the test size or change the seed."
    ).format(name=format_name(error.name))


@format_message.register
def _describe_untrained_class(diagnostic: diagnostics.ClassNotInTraining) -> str:
    return _("No training row is “{name}”, so no model can predict that class.").format(
        name=format_name(diagnostic.name)
    )


@format_message.register
def _describe_constant_features(error: errors.ConstantFeaturesError) -> str:
    return _("The features do not vary among the training rows. Choose other features.")


@format_message.register
def _describe_values_too_large(error: errors.ValuesTooLargeError) -> str:
    return _(
        "Column “{column}” holds a value too large for these models. "
        "Standardize, correct that value, or leave the column out."
    ).format(column=format_name(error.column))


@format_message.register
def _describe_too_many_columns(error: errors.TooManyColumnsError) -> str:
    return _(
        "One column per category would make {columns} columns, too many for these rows. "
        "Leave out “{widest}”, which has the most categories."
    ).format(columns=format_count(error.column_count), widest=format_name(error.widest_feature))


@format_message.register
def _describe_grouped_duplicates(diagnostic: diagnostics.DuplicatesGrouped) -> str:
    return _(
        "{count} rows repeat another row. The split keeps copies together, "
        "so that no model is tested on a row it was trained on."
    ).format(count=format_count(diagnostic.count))


@format_message.register
def _describe_duplicates_across_split(diagnostic: diagnostics.DuplicatesAcrossSplit) -> str:
    return ngettext(
        "{count} test row has a copy among the training rows, which inflates the scores.",
        "{count} test rows have copies among the training rows, which inflates the scores.",
        diagnostic.count,
    ).format(count=format_count(diagnostic.count))


@format_message.register
def _describe_target_leakage(diagnostic: diagnostics.TargetLeakage) -> str:
    return _(
        "Possible target leakage: “{feature}” alone predicts the target (balanced accuracy "
        "{score}). Leave it out if it would not be known before the outcome."
    ).format(
        feature=format_name(diagnostic.feature),
        score=format_percent(diagnostic.balanced_accuracy, 0),
    )


@format_message.register
def _describe_not_converged(diagnostic: diagnostics.NotConverged) -> str:
    return _(
        "Logistic regression stopped at its limit of {iterations} iterations before converging, "
        "as often happens without standardizing."
    ).format(iterations=diagnostic.iterations)


@format_message.register
def _describe_subsample(diagnostic: diagnostics.FittedOnSubsample) -> str:
    return _(
        "{model} was fitted on a random {rows} of the {total} training rows, to save time."
    ).format(
        model=get_model_name(diagnostic.model),
        rows=format_count(diagnostic.row_count),
        total=format_count(diagnostic.total_count),
    )


@format_message.register
def _describe_not_tuned(diagnostic: diagnostics.NotTuned) -> str:
    return _("{model} was not tuned, because no fold has both classes on both sides.").format(
        model=get_model_name(diagnostic.model)
    )


@format_message.register
def _describe_not_calibrated(diagnostic: diagnostics.NotCalibrated) -> str:
    return _("{model} was not recalibrated, because a class has too few rows for folds.").format(
        model=get_model_name(diagnostic.model)
    )


@format_message.register
def _describe_threshold_not_chosen(diagnostic: diagnostics.ThresholdNotChosen) -> str:
    return _(
        "{model} keeps its own threshold, because the class has too few rows for folds."
    ).format(model=get_model_name(diagnostic.model))


@format_message.register
def _describe_suspected_leakage(diagnostic: diagnostics.PossibleTargetLeakage) -> str:
    return _(
        "Possible target leakage: “{feature}” alone nearly predicts the target (AUC {auc}). "
        "Leave it out if it would not be known before the outcome."
    ).format(feature=format_name(diagnostic.feature), auc=f"{diagnostic.auc:.2f}")


@format_message.register
def _describe_groups(diagnostic: diagnostics.SplitByGroup) -> str:
    return _(
        "Rows with the same “{column}” stay on one side of the split and of every fold. "
        "The tests and intervals count groups: {test} of the {total} are in the test set."
    ).format(
        column=format_name(diagnostic.column),
        test=format_count(diagnostic.test_group_count),
        total=format_count(diagnostic.group_count),
    )


@format_message.register
def _describe_time_split(diagnostic: diagnostics.SplitByTime) -> str:
    if diagnostic.column is None:
        cause = _("Rows resemble their neighbors in the file, as in a time series.")
    elif diagnostic.is_requested:
        cause = _("Rows are ordered by “{column}”.").format(column=format_name(diagnostic.column))
    else:
        cause = _("Rows that are close in “{column}” resemble each other.").format(
            column=format_name(diagnostic.column)
        )
    effect = _(
        "The models train on the earlier rows and are tested on the later ones, "
        "and the tests and intervals allow for serial dependence."
    )
    return f"{cause} {effect}"


@format_message.register
def _describe_blocks(diagnostic: diagnostics.SplitByBlock) -> str:
    return _(
        "Rows resemble their near neighbors in the file, so blocks of consecutive rows stay on "
        "one side of the split and of every fold. The tests and intervals count blocks: {test} of "
        "the {total} are in the test set."
    ).format(test=diagnostic.test_block_count, total=diagnostic.block_count)


@format_message.register
def _describe_unused_rows(diagnostic: diagnostics.RowsExcludedFromSplit) -> str:
    return ngettext(
        "{count} row is in neither set, so that the two share no group and no period.",
        "{count} rows are in neither set, so that the two share no group and no period.",
        diagnostic.count,
    ).format(count=format_count(diagnostic.count))


@format_message.register
def _describe_too_little_evidence(diagnostic: diagnostics.InsufficientEvidence) -> str:
    return ngettext(
        "There is too little independent evidence: the {rows} test rows amount to about "
        "{count} independent observation.",
        "There is too little independent evidence: the {rows} test rows amount to about "
        "{count} independent observations.",
        diagnostic.independent_count,
    ).format(
        rows=format_count(diagnostic.row_count), count=format_count(diagnostic.independent_count)
    )


@format_message.register
def _describe_too_few_groups(error: errors.TooFewGroupsError) -> str:
    return _(
        "“{column}” has too few groups ({count}) for this split. "
        "Lower the test size, or choose another group column or none."
    ).format(column=format_name(error.column), count=format_count(error.group_count))


@format_message.register
def _describe_no_chronological_split(error: errors.NoChronologicalSplitError) -> str:
    return _(
        "No split by {order} leaves both classes in the earlier rows and any later row to test. "
        "Choose another time column or none, or add rows."
    ).format(order=format_time_order(error.column))


@format_message.register
def _describe_no_valid_folds(error: errors.NoValidFoldsError) -> str:
    return _("Cross-validation is not possible: no fold has both classes on both sides.")
