"""Messages about the target, the omitted rows and the features of a selection."""

from collections.abc import Sequence

from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.table_names import describe_exclusion, translate_name
from descentlab.app.messages.templates import (
    PluralTemplates,
    Templates,
    fill_template,
    format_list,
    format_name,
    register_templates,
)
from descentlab.core.dataset import Task
from descentlab.data import errors
from descentlab.data.omissions import OmissionCause, OmittedRows
from descentlab.data.roles.apgar import InvalidScores
from descentlab.data.roles.repeating_identifiers import FilledIdentifier
from descentlab.data.selection import diagnostics
from descentlab.data.table import ExclusionReason, format_float

_MAX_LISTED_COLUMNS = 8


def get_task_name(task: Task) -> str:
    return {
        Task.BINARY: _("Two classes"),
        Task.MULTICLASS: _("All classes"),
        Task.REGRESSION: _("Regression"),
    }[task]


def describe_omitted_columns(columns: Sequence[tuple[str, ExclusionReason]]) -> str:
    """Return the sentence on the `columns` that a saved experiment does not hold."""
    items = [f"{format_name(name)} ({describe_exclusion(reason)})" for name, reason in columns]
    return _("Not saved with this experiment: {names}.").format(
        names=format_list(items, _MAX_LISTED_COLUMNS)
    )


def _get_omission_template(cause: OmissionCause, row_count: int) -> str:
    match cause:
        case OmissionCause.MISSING_TARGET | OmissionCause.MISSING_TIME:
            return ngettext(
                "{count} row has no “{column}” and is left out.",
                "{count} rows have no “{column}” and are left out.",
                row_count,
            )
        case OmissionCause.MISSING_GROUP:
            return ngettext(
                "{count} row has no “{column}” and is left out, since its group is unknown.",
                "{count} rows have no “{column}” and are left out, since their group is unknown.",
                row_count,
            )
        case OmissionCause.MISSING_LABEL:
            return ngettext(
                "{count} row has a missing-value code in “{column}” and is left out.",
                "{count} rows have a missing-value code in “{column}” and are left out.",
                row_count,
            )
        case OmissionCause.UNRECORDED:
            return _(
                "This experiment's first format did not record which rows were left out, so its "
                "row numbers may not match the original table."
            )
        case OmissionCause.SHARED_ROW:
            return ngettext(
                "{count} row is also a training row and is left out.",
                "{count} rows are also training rows and are left out.",
                row_count,
            )
        case OmissionCause.SHARED_GROUP:
            return ngettext(
                "{count} row shares its “{column}” with a training row and is left out.",
                "{count} rows share their “{column}” with training rows and are left out.",
                row_count,
            )
        case OmissionCause.OTHER_CLASS:
            return ngettext(
                "{count} row of another class is left out.",
                "{count} rows of other classes are left out.",
                row_count,
            )
        case OmissionCause.MISSING_VALUE:
            return ngettext(
                "{count} row with a missing value is left out.",
                "{count} rows with missing values are left out.",
                row_count,
            )


@format_message.register
def _describe_omitted_rows(diagnostic: OmittedRows) -> str:
    template = _get_omission_template(diagnostic.cause, diagnostic.count)
    sentence = fill_template(template, diagnostic, column=format_name(diagnostic.column))
    if not diagnostic.class_counts:
        return sentence
    counts = (
        _("“{name}”: {count}").format(name=format_name(name), count=format_count(row_count))
        for name, row_count in diagnostic.class_counts
    )
    return f"{sentence.removesuffix('.')} ({'; '.join(counts)})."


@format_message.register
def _describe_guessed_target(diagnostic: diagnostics.GuessedTarget) -> str:
    sentence = _("The target “{column}” is a guess.").format(column=format_name(diagnostic.column))
    if not diagnostic.alternatives:
        return sentence
    names = format_list([translate_name(name) for name in diagnostic.alternatives])
    return f"{sentence} {_('Other candidates: {names}.').format(names=names)}"


@format_message.register
def _describe_invalid_scores(diagnostic: InvalidScores) -> str:
    return ngettext(
        "{count} value of “{column}” is outside 0–10 and is treated as missing: {values}.",
        "{count} values of “{column}” are outside 0–10 and are treated as missing: {values}.",
        diagnostic.count,
    ).format(
        count=format_count(diagnostic.count),
        column=format_name(diagnostic.column),
        values=format_list([format_float(value) for value in diagnostic.values]),
    )


_TEMPLATES: Templates = {
    diagnostics.ProbableOutcome: lambda: _(
        "“{column}” looks like the real outcome. If it is, make it the target."
    ),
    diagnostics.MedianRule: lambda: _(
        "“{column}” is numeric, so it is cut near its median: positive is {rule}."
    ),
    diagnostics.InferredClasses: lambda: _(
        "“{column}” has only {count} distinct whole numbers, so they are taken as classes."
    ),
    diagnostics.TooManyClasses: lambda: _(
        "“{column}” has {count} classes, and at most {maximum} can be learned together, so one is "
        "told from the rest."
    ),
    diagnostics.ClassCountError: lambda: _(
        "The multiclass task needs 3 to {maximum} classes, and “{column}” has {count} in the "
        "usable rows. Choose another task or target."
    ),
    diagnostics.NonNumericRegressionError: lambda: _(
        "Regression needs a target of numbers, and “{column}” is not one."
    ),
    diagnostics.ClassesWithoutBinaryTaskError: lambda: _(
        "A positive or negative class gives two classes, so it cannot go with the task “{task}”."
    ),
    diagnostics.FollowUpFeature: lambda: _(
        "“{column}” looks like a follow-up or survival time, which is known only after the "
        "outcome. If it is, leave it out: it causes target leakage."
    ),
    diagnostics.PostnatalFeature: lambda: _(
        "“{column}” is measured after birth, so it cannot predict an Apgar score in advance."
    ),
    diagnostics.TargetAsSplitColumnError: lambda: _(
        "“{column}” is the target, so it cannot also be the group or time column."
    ),
    diagnostics.InvalidTimeColumnError: lambda: _(
        "Column “{column}” holds neither dates nor numbers, so it cannot be the time column."
    ),
}
_PLURAL_TEMPLATES: PluralTemplates = {
    diagnostics.ImputedRows: lambda count: ngettext(
        "{count} row has missing values filled in from the training rows.",
        "{count} rows have missing values filled in from the training rows.",
        count,
    ),
    FilledIdentifier: lambda count: ngettext(
        "{count} blank cell of “{column}” takes the identifier above it.",
        "{count} blank cells of “{column}” take the identifier above them.",
        count,
    ),
}
_ERROR_TEMPLATES: Templates = {
    errors.UnknownColumnError: lambda: _(
        "There is no column “{name}”. The columns are: {choices}."
    ),
    errors.UnknownClassError: lambda: _(
        "Column “{column}” has no class “{name}”. Its values are: {choices}."
    ),
    errors.NonNumericTargetError: lambda: _(
        "Column “{column}” does not hold numbers. Name one of its classes instead."
    ),
    errors.NoTargetError: lambda: _(
        "No column can be the target: each is constant, mostly empty, an identifier or text."
    ),
    errors.SingleClassError: lambda: _(
        "The target “{column}” has only one class, “{class_name}”, in the usable rows. Choose "
        "another target or rule."
    ),
    errors.TooFewRowsError: lambda: _(
        "Too few rows: {usable_count} of {total_count} can be used, and at least two are needed."
    ),
    errors.NoFeaturesError: lambda: _(
        "There is no feature to predict from. Choose a column of numbers or categories."
    ),
    errors.TargetAsFeatureError: lambda: _(
        "“{column}” is the target, so it cannot also be a feature."
    ),
    errors.UnusableFeatureError: lambda: _(
        "Column “{column}” holds free text or dates, so it cannot be a feature."
    ),
    errors.TooManyCategoriesError: lambda: _(
        "Column “{column}” has {count} categories, and a feature can have at most {maximum}. "
        "Leave it out."
    ),
    errors.InfiniteValueError: lambda: _(
        "Column “{column}” has an infinite value in data row {row}. Correct or empty that "
        "cell, or leave the column out."
    ),
}
register_templates(_TEMPLATES, _PLURAL_TEMPLATES, translates_column=True)
register_templates(_ERROR_TEMPLATES, {})
