"""Diagnostics on the target and the features of a selection."""

from descentlab.core.dataset import MAX_CLASS_COUNT, Task
from descentlab.data.roles import apgar
from descentlab.data.selection import diagnostics
from descentlab.data.selection.classes import count_classes
from descentlab.data.selection.config import Selection, ThresholdRule
from descentlab.data.selection.outcome_names import (
    classify_target_name,
    is_follow_up_name,
    is_outcome_name,
)
from descentlab.data.selection.targets import list_alternative_targets
from descentlab.data.table import ColumnKind, Table


def list_target_notes(table: Table, selection: Selection) -> list[object]:
    """Return the diagnostics for a guessed target and for how its classes were formed."""
    target, rule = table.get_column(selection.target), selection.positive
    notes: list[object] = []
    if selection.is_target_guessed:
        alternatives = list_alternative_targets(table, target.name)
        notes.append(diagnostics.GuessedTarget(target.name, alternatives))
        if classify_target_name(target.name) is None and not is_outcome_name(target.name):
            notes += [
                diagnostics.ProbableOutcome(name)
                for name in alternatives[:1]
                if is_outcome_name(name) and count_classes(table.get_column(name))
            ]
    is_measurement = target.kind is ColumnKind.NUMBER and not apgar.is_score_column(target)
    if is_measurement and isinstance(rule, ThresholdRule) and rule == selection.default_rule:
        if selection.task is Task.BINARY:
            notes.append(diagnostics.MedianRule(target.name, rule))
        elif selection.task is Task.MULTICLASS and count_classes(target):
            class_count = count_classes(target) - len(selection.missing_labels)
            notes.append(diagnostics.InferredClasses(target.name, class_count))
    class_count = len(target.labels) - len(selection.missing_labels)
    is_against_rest = selection.task is Task.BINARY and selection.negative is None
    if is_against_rest and class_count > MAX_CLASS_COUNT:
        notes.append(diagnostics.TooManyClasses(target.name, class_count, MAX_CLASS_COUNT))
    return notes


def list_feature_cautions(table: Table, selection: Selection) -> list[object]:
    """Return a diagnostic for each feature that is known only after the outcome."""
    cautions: list[object] = []
    for column in map(table.get_column, selection.features):
        if column.kind is ColumnKind.NUMBER and is_follow_up_name(column.name, selection.target):
            cautions.append(diagnostics.FollowUpFeature(column.name))
        elif apgar.is_apgar_name(selection.target) and apgar.is_measured_after_birth(column):
            cautions.append(diagnostics.PostnatalFeature(column.name))
    return cautions
