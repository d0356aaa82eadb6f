"""The default target of a table, and the alternatives to it."""

from collections.abc import Collection, Sequence

from descentlab.core.dataset import Task
from descentlab.data.errors import NoTargetError, TooFewRowsError
from descentlab.data.roles import apgar, column_names
from descentlab.data.selection.classes import count_classes
from descentlab.data.selection.outcome_names import (
    TargetName,
    classify_target_name,
    is_outcome_name,
)
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table, get_default_name

MAX_ALTERNATIVES = 3
_DEMOGRAPHIC_NAME = column_names.TermPattern("sexo? gender genero")
_PARTITION_NAME = column_names.TermPattern("k?_fold split set subset partition (is_)?train")


def select_target(
    table: Table, features: Sequence[Column], tasks: Collection[Task]
) -> tuple[Column, bool]:
    """Return the default target, which is none of `features`, and whether it is a guess."""
    if table.target is not None:
        return table.get_column(table.target), False
    if table.apgar is not None and table.has_lab_shape:
        return table.get_column(table.apgar.one_minute), False
    if len(table) < 2:
        raise TooFewRowsError(len(table), len(table))
    columns = [
        column for column in table.columns if column not in features and _is_eligible(column)
    ]
    if is_regression := set(tasks) == {Task.REGRESSION}:
        columns = [column for column in columns if column.kind is ColumnKind.NUMBER]
    named = _rank_named_columns(table, columns)
    best_kind = named[0][0] if named else None
    if (score := _find_score(columns)) is not None:
        has_rival = best_kind is not None and best_kind <= TargetName.EVENT
        if not has_rival or score in table.columns[: apgar.LEADING_COLUMN_COUNT]:
            return score, has_rival
    if best_kind is not None and best_kind <= TargetName.RESULT:
        rivals = [kind for kind, _column in named[1:] if kind <= TargetName.RESULT]
        is_explicit = best_kind is TargetName.EXPLICIT and best_kind not in rivals
        return named[0][1], not (is_explicit or (not rivals and named[0][1] is columns[-1]))
    # A constant last column of labels is a target with one class, not a cue to pick another.
    if columns and count_classes(columns[-1]) == 1 == max(map(count_classes, columns)):
        return columns[-1], True
    usable = [column for column in columns if column.exclusion_reason is None]
    if not usable:
        raise NoTargetError
    last = _find_last_column(usable)
    if best_kind is TargetName.PRICE and not is_outcome_name(last.name):
        return named[0][1], True
    if best_kind is TargetName.GROUP and not count_classes(last):
        return named[0][1], True
    # Two columns are x and y, even if x takes few values.
    is_pair = Task.REGRESSION in tasks and len(usable) == 2
    is_leading = not (is_regression or is_pair) and _has_leading_classes(usable)
    return (usable[0] if is_leading else last), True


def list_alternative_targets(table: Table, target: str) -> tuple[str, ...]:
    """Return the few columns that are the most probable targets after `target`."""
    usable = [
        column
        for column in table.columns
        if column.exclusion_reason is None and _is_eligible(column)
    ]
    if not usable:
        return ()
    named = [column for _kind, column in _rank_named_columns(table, usable)]
    classes = [column for column in reversed(usable) if count_classes(column)]
    outcomes = [column for column in classes if is_outcome_name(column.name)]
    binary = [column for column in classes if count_classes(column) == 2]
    edges = [column for column in (usable[-1], usable[0]) if column in classes]
    ranked = (*outcomes, *named, *edges, _find_last_column(usable), *binary, *classes, usable[0])
    names = dict.fromkeys(column.name for column in ranked if column.name != target)
    return tuple(names)[:MAX_ALTERNATIVES]


def _is_eligible(column: Column) -> bool:
    is_excluded = column.exclusion_reason in (ExclusionReason.BY_USER, ExclusionReason.DECLARED)
    return column.can_be_feature and not is_excluded


def _rank_named_columns(table: Table, columns: list[Column]) -> list[tuple[TargetName, Column]]:
    """Return the `columns` with conventional names by precedence, the later first on a tie."""
    named = [
        (kind, column)
        for column in reversed(columns)
        if (kind := classify_target_name(column.name)) is not None
        and _has_target_values(table, column, kind)
    ]
    return sorted(named, key=lambda pair: pair[0])


def _has_target_values(table: Table, column: Column, kind: TargetName) -> bool:
    is_measurement = column.kind is ColumnKind.NUMBER and column.exclusion_reason is None
    if kind is TargetName.PRICE:
        return is_measurement and not count_classes(column)
    if count_classes(column):
        return kind is not TargetName.GROUP or column.exclusion_reason is None
    if kind is TargetName.Y:  # Beside `x`, it is a coordinate.
        return is_measurement and "x" not in map(str.casefold, table.column_names)
    is_usable = column.exclusion_reason in (None, ExclusionReason.MANY_CATEGORIES)
    return is_usable and kind in (TargetName.CLASS, TargetName.EXPLICIT)


def _find_score(columns: list[Column]) -> Column | None:
    scores = filter(apgar.is_score_column, columns)
    return min(scores, key=lambda column: apgar.get_score_minute(column) or 1, default=None)


def _find_last_column(columns: list[Column]) -> Column:
    """Return the last of `columns`, skipping a trailing year, fold or sex."""
    for column in reversed(columns):
        name = column_names.normalize_name(column.name)
        if column_names.get_time_unit_rank(column.name) == 0 or _PARTITION_NAME.fullmatch(name):
            continue
        if not _DEMOGRAPHIC_NAME.fullmatch(name):
            return column
        classes = [other for other in columns if other is not column and count_classes(other)]
        return classes[-1] if classes else column
    return columns[-1]


def _has_leading_classes(columns: list[Column]) -> bool:
    """Return whether a table without a header has classes first and only measurements after."""
    first, last = columns[0], columns[-1]
    if first.name not in (get_default_name(0), get_default_name(1)) or not count_classes(first):
        return False
    is_continuous = len(last.value_counts[0]) > len(last.values) / 2
    return is_continuous and not any(map(count_classes, columns[1:]))
