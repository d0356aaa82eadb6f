"""The selection that a table gets before the user has chosen anything."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import compress

from descentlab.core.dataset import Task
from descentlab.data.roles import apgar
from descentlab.data.selection.classes import find_missing_labels, select_positive_class
from descentlab.data.selection.config import (
    MissingPolicy,
    Selection,
    ThresholdRule,
    parse_class,
    parse_positive,
)
from descentlab.data.selection.diagnostics import ClassesWithoutBinaryTaskError
from descentlab.data.selection.groups import find_group_column
from descentlab.data.selection.rows import find_incomplete_rows, select_rows
from descentlab.data.selection.targets import select_target
from descentlab.data.selection.tasks import infer_task
from descentlab.data.selection.times import find_time_column, select_time
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

_MAX_DROPPED_FRACTION = 0.1  # Above this fraction of rows, missing values are imputed instead.


def create_selection(
    table: Table,
    target: str | None = None,
    positive: ThresholdRule | str | None = None,
    features: Iterable[str] | None = None,
    negative: str | None = None,
    *,
    tasks: Collection[Task] = (Task.BINARY,),
) -> Selection:
    """Return a selection with defaults for the arguments that are None.

    Names and rules may be written as a user would type them. The task follows the target, among
    `tasks`; `positive` or `negative` makes it binary.
    """
    columns = None if features is None else [table.get_column(name) for name in features]
    if target is None:
        column, is_guessed = select_target(table, columns or [], tasks)
    else:
        column, is_guessed = table.get_column(target), False
    if negative is not None:
        negative = parse_class(column, negative)
    if isinstance(positive, str):
        positive = parse_positive(column, positive)
    missing_labels = find_missing_labels(column) if table.options.missing_values is None else ()
    if positive is None and negative is None:
        task = infer_task(column, missing_labels, tasks)
    elif (task := Task.BINARY) not in tasks:
        raise ClassesWithoutBinaryTaskError(next(iter(tasks)).value)
    default_rule = None
    if positive is None:
        positive = select_positive_class(column, negative, missing_labels)
        default_rule = positive if isinstance(positive, ThresholdRule) else None
    if columns is None:
        others = (item for item in table.columns if item is not column)
        columns = [item for item in others if get_exclusion_reason(item, column.name) is None]
    selection = Selection(
        column.name,
        positive,
        tuple(dict.fromkeys(column.name for column in columns)),
        negative,
        group_column=find_group_column(table, column.name),
        time_column=find_time_column(table, column.name),
        missing_labels=missing_labels,
        is_target_guessed=is_guessed,
        default_rule=default_rule,
        task=task,
    )
    if table.has_lab_shape:
        selection = replace(selection, missing_policy=MissingPolicy.DROP_ANY)
    elif find_incomplete_rows(table, selection).mean() > _MAX_DROPPED_FRACTION:
        selection = replace(selection, missing_policy=MissingPolicy.IMPUTE)
    if task is Task.MULTICLASS and Task.BINARY in tasks:
        rows = select_rows(table, selection)
        names = list(compress(rows.class_names, rows.class_counts))
        if len(names) == 2:  # Missing values cost the other classes all their rows.
            return replace(selection, task=Task.BINARY, negative=names[0], positive=names[1])
    return selection


def change_target(
    table: Table, selection: Selection, target: str, tasks: Collection[Task] = (Task.BINARY,)
) -> Selection:
    """Return a selection for `target` that keeps the user's other choices where they apply."""
    result = create_selection(table, target, tasks=tasks)
    scores = table.apgar.names if table.apgar else ()
    # A cut-off suits either score, but one may lack a class that the other has.
    are_both_scores = {result.target, selection.target} <= set(scores)
    if are_both_scores and isinstance(selection.positive, ThresholdRule):
        result = replace(result, positive=selection.positive)
    previous_target = table.get_column(selection.target).name
    defaults = {
        item.name for item in table.columns if not get_exclusion_reason(item, previous_target)
    }
    removed = defaults - {*selection.features, previous_target}
    names = (set(result.features) - removed) | (set(selection.features) - defaults)
    features = tuple(name for name in table.column_names if name in names and name != result.target)
    if selection.group_column not in (result.target, find_group_column(table, previous_target)):
        result = replace(result, group_column=selection.group_column)
    is_time_chosen = selection.is_time_requested or selection.is_time_disabled
    if is_time_chosen and selection.time_column != result.target:
        result = select_time(table, result, selection.time_column)
    return replace(result, features=features, missing_policy=selection.missing_policy)


def get_exclusion_reason(column: Column, target: str) -> ExclusionReason | None:
    """Return why `column` is not a default feature of `target`, or None if it is one."""
    if apgar.is_apgar_name(target):
        if apgar.is_apgar_name(column.name):
            return ExclusionReason.APGAR_SCORE
        if column.exclusion_reason is None and apgar.is_measured_after_birth(column):
            return ExclusionReason.AFTER_BIRTH
    return column.exclusion_reason


def list_excluded_columns(table: Table, selection: Selection) -> list[tuple[str, ExclusionReason]]:
    """Return the name and reason of each non-feature, with those that an experiment omits."""
    used_names = {selection.target, *selection.features}
    columns = [
        (column.name, get_exclusion_reason(column, selection.target) or ExclusionReason.BY_USER)
        for column in table.columns
        if column.name not in used_names
    ]
    return [*columns, *table.omitted_columns]


def list_numeric_features(table: Table, selection: Selection) -> tuple[str, ...]:
    """Return the numeric columns that can be plotted: the features, then the others."""
    features = [table.get_column(name) for name in selection.features]
    excluded_reasons = (
        ExclusionReason.CONSTANT,
        ExclusionReason.INDEX,
        ExclusionReason.BY_USER,
        ExclusionReason.GROUP,
    )
    others = [
        column
        for column in table.columns
        if column.name != selection.target and column.exclusion_reason not in excluded_reasons
    ]
    others.sort(key=lambda column: get_exclusion_reason(column, selection.target) is not None)
    return tuple(
        column.name
        for column in dict.fromkeys(features + others)
        if column.kind is ColumnKind.NUMBER and column.missing_count < len(table)
    )
