"""The allow-list of diagnostics that an export may describe, and the wording of the others."""

from collections.abc import Collection
from dataclasses import astuple, dataclass, replace
from typing import Any

from descentlab.app.messages.evaluation import format_name
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.registry import format_message
from descentlab.core.evaluation import diagnostics as evaluation_diagnostics
from descentlab.data import diagnostics as table_diagnostics
from descentlab.data.matching import diagnostics as matching_diagnostics
from descentlab.data.omissions import OmittedRows
from descentlab.data.roles.apgar import InvalidScores
from descentlab.data.roles.identifiers import MIN_LABEL_ROWS
from descentlab.data.roles.repeating_identifiers import FilledIdentifier
from descentlab.data.selection import diagnostics as selection_diagnostics

# Exact types whose fields are only counts, scores, column names and class names.
AGGREGATE_DIAGNOSTICS = frozenset(
    {
        OmittedRows,
        matching_diagnostics.RenamedColumn,
        matching_diagnostics.ConvertedColumn,
        matching_diagnostics.ValuesOutOfRange,
        matching_diagnostics.ScaleMismatch,
        matching_diagnostics.UnseenCategories,
        matching_diagnostics.GroupColumnAbsent,
        matching_diagnostics.GroupsNotCompared,
        FilledIdentifier,
        selection_diagnostics.ImputedRows,
        selection_diagnostics.InferredClasses,
        selection_diagnostics.TooManyClasses,
        selection_diagnostics.GuessedTarget,
        selection_diagnostics.ProbableOutcome,
        selection_diagnostics.MedianRule,
        selection_diagnostics.FollowUpFeature,
        selection_diagnostics.PostnatalFeature,
        table_diagnostics.UncertainHeader,
        table_diagnostics.HiddenCells,
        table_diagnostics.UncomputedFormulas,
        table_diagnostics.IgnoredWeights,
        table_diagnostics.AmbiguousMissingLabel,
        table_diagnostics.MalformedRows,
        table_diagnostics.InfiniteCells,
        evaluation_diagnostics.DuplicatesGrouped,
        evaluation_diagnostics.DuplicatesAcrossSplit,
        evaluation_diagnostics.TargetLeakage,
        evaluation_diagnostics.NotConverged,
        evaluation_diagnostics.FittedOnSubsample,
        evaluation_diagnostics.NotTuned,
        evaluation_diagnostics.NotCalibrated,
        evaluation_diagnostics.ThresholdNotChosen,
        evaluation_diagnostics.NetworkNotConverged,
        evaluation_diagnostics.ClassWeightsIgnored,
        evaluation_diagnostics.NeighborsLimited,
        evaluation_diagnostics.DependentTestRows,
        evaluation_diagnostics.PossibleTargetLeakage,
        evaluation_diagnostics.SplitByGroup,
        evaluation_diagnostics.SplitByTime,
        evaluation_diagnostics.SplitByBlock,
        evaluation_diagnostics.RowsExcludedFromSplit,
        evaluation_diagnostics.InsufficientEvidence,
        evaluation_diagnostics.ClassNotInTraining,
    }
)


@dataclass(frozen=True)
class DiagnosticWithheld(table_diagnostics.Caution):
    """Replaces a diagnostic that is not in `AGGREGATE_DIAGNOSTICS`."""

    diagnostic_type: type
    column: str | None
    count: int


@dataclass(frozen=True)
class LabelsWithheld:
    column: str
    label_count: int


def redact_diagnostic(diagnostic: Any, withheld_classes: Collection[str]) -> object:
    """Return `diagnostic` if it is an aggregate that names none of `withheld_classes`."""
    if isinstance(diagnostic, matching_diagnostics.SecondTableNote):
        return replace(
            diagnostic, diagnostic=redact_diagnostic(diagnostic.diagnostic, withheld_classes)
        )
    if type(diagnostic) in AGGREGATE_DIAGNOSTICS:
        values = repr(astuple(diagnostic))
        if not any(repr(name)[1:-1] in values for name in withheld_classes):
            return diagnostic
    return DiagnosticWithheld(
        type(diagnostic), getattr(diagnostic, "column", None), getattr(diagnostic, "count", 0)
    )


@format_message.register
def _describe_diagnostic_withheld(diagnostic: DiagnosticWithheld) -> str:
    if diagnostic.column is None:
        return _("A note on the table is withheld, since it may quote cells. The app shows it.")
    templates: dict[type, str] = {
        table_diagnostics.NonNumericCells: _(
            "Cells of “{column}” that are not numbers, taken as missing: {count}."
        ),
        table_diagnostics.MissingCode: _(
            "Cells of “{column}” with a missing-value code, taken as missing: {count}."
        ),
        table_diagnostics.PossibleMissingCode: _(
            "Cells of “{column}” that may be missing-value codes, taken as data: {count}."
        ),
        table_diagnostics.CensoredValues: _(
            "Cells of “{column}” beyond a limit, taken as that limit: {count}."
        ),
        table_diagnostics.ConvertedUnits: _(
            "Cells of “{column}” converted from another unit: {count}."
        ),
        matching_diagnostics.UnknownClasses: _(
            "Rows whose “{column}” is no training class: {count}."
        ),
        InvalidScores: _("Scores of “{column}” outside 0–10, taken as missing: {count}."),
    }
    fallback = _(
        "A note on the values of “{column}” is withheld, since it may quote cells. "
        "The app shows it."
    )
    template = templates.get(diagnostic.diagnostic_type, fallback)
    return template.format(
        column=format_name(diagnostic.column), count=format_count(diagnostic.count)
    )


@format_message.register
def _describe_labels_withheld(diagnostic: LabelsWithheld) -> str:
    return ngettext(
        "{count} value of “{column}” is withheld, since it may name a person or rests on fewer "
        "than {rows} rows.",
        "{count} values of “{column}” are withheld, since they may name people or rest on fewer "
        "than {rows} rows.",
        diagnostic.label_count,
    ).format(
        count=format_count(diagnostic.label_count),
        column=format_name(diagnostic.column),
        rows=MIN_LABEL_ROWS,
    )
