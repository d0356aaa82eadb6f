"""The target, classes and features selected from a table."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.dataset import Task
from descentlab.data.errors import NonNumericTargetError, UnknownClassError
from descentlab.data.roles import apgar
from descentlab.data.table import (
    Column,
    ColumnKind,
    Table,
    format_float,
    normalize_label,
    normalize_name,
)

_COMPARISONS = {
    ">": np.greater,
    "≥": np.greater_equal,
    "<": np.less,
    "≤": np.less_equal,
    "≠": np.not_equal,
}
OPERATORS = tuple(_COMPARISONS)
_NEGATED_OPERATORS = {">": "≤", "≥": "<", "<": "≥", "≤": ">", "≠": "="}
_ASCII_OPERATORS = {">=": "≥", "<=": "≤", "!=": "≠"}
_RULE = re.compile(r"(>=|<=|!=|==?|[<>≥≤≠])?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?)")
_MAX_LISTED_CLASSES = 20


@dataclass(frozen=True)
class ThresholdRule:
    operator: str  # One of OPERATORS.
    value: float

    def __str__(self) -> str:
        return f"{self.operator} {format_float(self.value)}"

    def evaluate(self, values: FloatArray) -> BoolArray:
        return np.asarray(_COMPARISONS[self.operator](values, self.value))


class MissingPolicy(StrEnum):
    DROP = "drop"  # Rows with a blank in a column in use.
    DROP_ANY = "drop_any"  # Rows with a blank in any column, as the Apgar lab does.
    IMPUTE = "impute"


@dataclass(frozen=True)
class Selection:
    target: str
    positive: ThresholdRule | str  # A rule on a numeric target, or a `Column.format_value` label.
    features: tuple[str, ...]
    negative: str | None = None  # One class. None means all the rest.
    missing_policy: MissingPolicy = MissingPolicy.DROP
    group_column: str | None = None  # The column whose equal values stay on one side of a split.
    time_column: str | None = None  # The column that orders the rows in time.
    is_time_requested: bool = False  # False if `time_column` was detected, not chosen by the user.
    is_time_disabled: bool = False  # True if the user ruled out any chronological split.
    missing_labels: tuple[str, ...] = ()  # Values of the target that mean "not known".
    is_target_guessed: bool = False
    default_rule: ThresholdRule | None = None  # The rule that was chosen for the user, if any.
    task: Task = Task.BINARY  # `positive` and `negative` apply to the binary task only.


def parse_positive(column: Column, text: str) -> ThresholdRule | str:
    """Parse `text` as a rule such as `> 7`, or as a class, which may look like `>50K`."""
    match = _RULE.fullmatch("".join(text.split()).replace("−", "-"))
    if match is None or match[1] in (None, "=", "=="):
        return parse_class(column, text)
    if column.kind is ColumnKind.NUMBER:
        operator = _ASCII_OPERATORS.get(match[1], match[1])
        return ThresholdRule(operator, float(match[2].replace(",", ".")))
    try:
        return parse_class(column, text)
    except UnknownClassError:
        raise NonNumericTargetError(column.name) from None


def parse_class(column: Column, text: str) -> str:
    """Return the class of `column` that `text` names, ignoring whitespace and letter case."""
    match = _RULE.fullmatch("".join(text.split()).replace("−", "-"))
    distinct_values = column.value_counts[0]
    if column.kind is not ColumnKind.NUMBER:
        for normalize in (str, normalize_label, normalize_name):
            matches = [label for label in column.labels if normalize(label) == normalize(text)]
            if len(matches) == 1:
                return matches[0]
    elif match and match[1] in (None, "=", "=="):
        value = float(match[2].replace(",", "."))
        if value in distinct_values:
            return format_float(value)
    choices = tuple(
        column.format_value(value) for value in distinct_values[: _MAX_LISTED_CLASSES + 1]
    )
    raise UnknownClassError(text, column.name, choices)


def match_rows(column: Column, criterion: ThresholdRule | str) -> BoolArray:
    """Return the mask of rows whose value in `column` meets `criterion`, a rule or a class."""
    if isinstance(criterion, ThresholdRule):
        if column.kind is not ColumnKind.NUMBER:
            raise NonNumericTargetError(column.name)
        return criterion.evaluate(column.values) & ~column.missing_mask
    label = parse_class(column, criterion)
    value = float(label) if column.kind is ColumnKind.NUMBER else column.labels.index(label)
    return np.asarray(column.values == value)


def get_binary_class_names(
    table: Table, selection: Selection, negative: BoolArray
) -> tuple[str, str]:
    """Return the negative and positive class names. `negative` is the mask of negative rows."""
    target, positive = table.get_column(selection.target), selection.positive
    prefix = f"{target.name} = " if target.kind is ColumnKind.NUMBER else ""
    if isinstance(positive, ThresholdRule):
        is_cutoff = positive.operator in ">≥" and selection.negative is None
        if is_cutoff and apgar.is_score_column(target):
            return apgar.CLASS_NAMES
        opposite = f"{_NEGATED_OPERATORS[positive.operator]} {format_float(positive.value)}"
        rest = f"{target.name} {opposite}"
        negative_name = rest if selection.negative is None else prefix + selection.negative
        return negative_name, f"{target.name} {positive}"
    negative_values = target.values[negative]
    if len(negative_values) and negative_values.min() == negative_values.max():
        return prefix + target.format_value(negative_values[0]), prefix + positive
    return f"{prefix.removesuffix('= ')}≠ {positive}", prefix + positive
