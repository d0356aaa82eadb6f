"""Detection of identifiers that repeat across rows, from column names and values."""

import re
from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.data.diagnostics import Caution
from descentlab.data.roles import column_names
from descentlab.data.roles.clustering import Clustering, measure_clustering
from descentlab.data.roles.column_names import IdentifierName
from descentlab.data.roles.exclusion import MAX_CATEGORIES, is_counter_start, sample_whole_numbers
from descentlab.data.table import Column, ColumnKind, ExclusionReason, Table

MIN_REPEATED_FRACTION = 0.2  # Of the rows; below it, repeats are incidental.
_MIN_NAMED_LEVELS = 3
_MIN_UNNAMED_LEVELS = 8
_MANY_LEVELS = 15
_SMALL_GROUP_SIZE = 12
_MAX_UNNAMED_GROUP_SIZE = 200
_MIN_PANEL_SCORE = 0.25
_MAX_COMPARED_COLUMNS = 30
_EDGE_COLUMNS = 10  # Unnamed numeric identifiers are sought this near to a table's edges.
_INELIGIBLE_REASONS = (
    ExclusionReason.INDEX,
    ExclusionReason.DECLARED,
    ExclusionReason.CONSTANT,
    ExclusionReason.DATE,
)
_CODE = re.compile(r"[^\W\d_]+[\W_]{0,2}\d[\w-]*|(?=.*\d)[0-9a-fA-F-]{6,}|\S+@\S+")


@dataclass(frozen=True)
class FilledIdentifier(Caution):
    """An identifier that is written only in the first row of each group."""

    column: str
    count: int


@dataclass(frozen=True)
class _Candidate:
    column: Column
    name_strength: IdentifierName
    has_identifier_labels: bool
    clustering: Clustering

    @property
    def priority(self) -> tuple[bool, int, bool, float]:
        is_clustered = self.clustering.is_significant and has_many_repeats(self.column)
        has_labels = self.column.kind is not ColumnKind.NUMBER
        # A measurement that is constant per subject clusters as strongly as its serial number.
        bonus = 0.15 * (not has_labels and _has_serial_values(self.column))
        return is_clustered, self.name_strength, has_labels, self.clustering.mean + bonus


def mark_repeating_identifiers(table: Table) -> Table:
    """Return `table` with at most one GROUP column, and with other identifiers excluded."""
    candidates = [
        candidate
        for index in range(len(table.columns))
        if (candidate := _evaluate_column(table, index)) is not None
    ]
    if not candidates:
        return table
    group = _select_candidate(candidates).column
    replacements = {
        item.column.name: replace(item.column, exclusion_reason=ExclusionReason.IDENTIFIER)
        for item in candidates
        if item.name_strength or item.has_identifier_labels
    }
    replacements[group.name] = replace(group, exclusion_reason=ExclusionReason.GROUP)
    filled_count = table.get_column(group.name).missing_count - group.missing_count
    diagnostics = [FilledIdentifier(group.name, filled_count)] if filled_count else []
    columns = tuple(replacements.get(column.name, column) for column in table.columns)
    return replace(table, columns=columns, diagnostics=(*table.diagnostics, *diagnostics))


def has_many_repeats(column: Column) -> bool:
    counts = column.value_counts[1]
    return bool(counts[counts > 1].sum() >= MIN_REPEATED_FRACTION * counts.sum())


def fill_forward(values: FloatArray) -> FloatArray:
    """Return `values` with each NaN replaced by the previous number, or else by the first."""
    is_known = ~np.isnan(values)
    indices: IntArray = np.where(is_known, np.arange(len(values)), is_known.argmax())
    return values[np.maximum.accumulate(indices)]


def _select_candidate(candidates: list[_Candidate]) -> _Candidate:
    """Return the most probable identifier, or a named one that contains its groups."""
    selected = max(candidates, key=lambda candidate: candidate.priority)
    for other in candidates:
        level_count = len(other.column.value_counts[0])
        is_subject = column_names.is_subject_name(other.column.name)
        is_eligible = is_subject or (
            other.name_strength is IdentifierName.CERTAIN and level_count >= _MANY_LEVELS
        )
        if is_eligible and _is_nested(selected.column, other.column):
            selected = other
    return selected


def _is_nested(inner: Column, outer: Column) -> bool:
    """Return whether each level of `inner` lies within one level of the coarser `outer`."""
    is_coarser = len(outer.value_counts[0]) < len(inner.value_counts[0])
    if not is_coarser or outer.missing_count > inner.missing_count:
        return False
    order = np.argsort(inner.values)
    return not np.diff(outer.values[order])[np.diff(inner.values[order]) == 0].any()


def _evaluate_column(table: Table, index: int) -> _Candidate | None:
    column = table.columns[index]
    if column.exclusion_reason in _INELIGIBLE_REASONS or column.name == table.target:
        return None
    if column.kind is ColumnKind.DATE or sample_whole_numbers(column) is None:
        return None
    strength = column_names.classify_identifier_name(column.name)
    if column_names.is_time_name(column.name):
        return None
    is_plausible = bool(strength) or _is_plausible(table, index)
    is_panel_unit = _is_near_edge(table, index) and _is_panel_unit(table, column)
    if not (is_plausible or is_panel_unit):
        return None
    is_filled = (bool(strength) or index == 0) and _is_written_once_per_group(column)
    if is_filled:
        column = replace(column, values=fill_forward(column.values))
    counts = column.value_counts[1]
    is_mostly_empty = column.missing_count > len(table) / 2
    if len(counts) < _MIN_NAMED_LEVELS or counts.max() == 1 or is_mostly_empty:
        return None
    if strength is not IdentifierName.CERTAIN and not has_many_repeats(column):
        return None
    if not strength and (len(counts) < _MIN_UNNAMED_LEVELS or counts.max() > counts.sum() / 4):
        return None
    clustering = measure_clustering(
        column,
        _list_compared_columns(table, column.name),
        # Duplicated rows cluster by any of their measurements.
        ignores_duplicates=column.kind is ColumnKind.NUMBER and not _has_serial_values(column),
    )
    candidate = _Candidate(column, strength, _has_identifier_labels(column), clustering)
    if is_filled and not clustering.is_significant:
        return None
    if is_panel_unit and clustering.is_significant and clustering.mean >= _MIN_PANEL_SCORE:
        return candidate
    is_match = _is_named_identifier(candidate) if strength else _is_unnamed_identifier(candidate)
    return candidate if is_plausible and is_match else None


def _is_near_edge(table: Table, index: int) -> bool:
    return min(index, len(table.columns) - 1 - index) < _EDGE_COLUMNS


def _is_panel_unit(table: Table, column: Column) -> bool:
    """Return whether `column` and a time identify each row, as a country and a year do."""
    if column_names.is_quantity_name(column.name):
        return False
    for time in table.columns:
        if time.kind is not ColumnKind.DATE and not column_names.is_time_name(time.name):
            continue
        if len(column.value_counts[0]) < _MIN_NAMED_LEVELS:
            return False
        levels, times = column.value_counts[0], time.value_counts[0]
        if len(times) > 2 and len(table) <= len(levels) * len(times) <= 2 * len(table):
            is_known = ~(column.missing_mask | time.missing_mask)
            keys = np.searchsorted(levels, column.values[is_known]) * len(times)
            keys += np.searchsorted(times, time.values[is_known])
            if np.bincount(keys, minlength=1).max() <= 1:
                return True
    return False


def _is_plausible(table: Table, index: int) -> bool:
    """Return whether the values of a column without an identifier's name are worth testing."""
    column = table.columns[index]
    if column.kind is ColumnKind.NUMBER:
        minimum, maximum = column.value_range
        max_level_count = maximum - minimum + 1
        is_near_edge = _is_near_edge(table, index)
        if minimum < 0 or not is_near_edge or column_names.is_quantity_name(column.name):
            return False
    else:
        max_level_count = len(column.labels)
    if max_level_count < max(_MIN_UNNAMED_LEVELS, len(table) / _MAX_UNNAMED_GROUP_SIZE):
        return False
    if column_names.is_category_name(column.name):
        return False
    # A last column is the target, whose classes cluster too, unless another one holds classes.
    return index < len(table.columns) - 1 or any(
        1 < len(other.value_counts[0]) < _MIN_UNNAMED_LEVELS for other in table.columns[:-1]
    )


def _is_named_identifier(candidate: _Candidate) -> bool:
    column = candidate.column
    if candidate.name_strength is IdentifierName.CERTAIN:
        return True
    level_count = len(column.value_counts[0])
    if column.kind is ColumnKind.NUMBER:
        has_id_word = "id" in column_names.normalize_name(column.name).split()
        has_codes = _has_serial_values(column) or column.value_range[0] >= 10_000
        if column_names.is_subject_name(column.name):
            return True
        if level_count > 10 and (has_id_word or has_codes):
            return True
        return candidate.clustering.is_significant and level_count > _MIN_NAMED_LEVELS
    if level_count >= _MANY_LEVELS or candidate.has_identifier_labels:
        return True
    return candidate.clustering.is_significant and level_count > _MIN_NAMED_LEVELS + 1


def _is_unnamed_identifier(candidate: _Candidate) -> bool:
    column, clustering = candidate.column, candidate.clustering
    counts = column.value_counts[1]
    has_small_groups = len(counts) >= _MANY_LEVELS and counts.mean() <= _SMALL_GROUP_SIZE
    if candidate.has_identifier_labels and has_small_groups:
        return True
    if not clustering.is_significant:
        return False
    is_strong = clustering.mean >= 0.4
    if column.kind is not ColumnKind.NUMBER:
        if candidate.has_identifier_labels or len(counts) > MAX_CATEGORIES:
            return True
        return bool(has_small_groups or (is_strong and counts.mean() <= 3 * _SMALL_GROUP_SIZE))
    if _has_serial_values(column) or column.value_range[0] >= 1000:
        return bool(has_small_groups or is_strong or clustering.maximum >= 0.9)
    run_count = np.count_nonzero(np.diff(column.values[~column.missing_mask])) + 1
    is_sparse = np.median(np.diff(column.value_counts[0])) >= 4
    return bool(is_strong and (is_sparse or run_count == len(counts)))


def _is_written_once_per_group(column: Column) -> bool:
    is_sparse = column.missing_count >= len(column.values) / 3 and not column.missing_mask[0]
    return is_sparse and column.value_counts[1].max() == 1


def _has_serial_values(column: Column) -> bool:
    minimum, maximum = column.value_range
    is_dense = len(column.value_counts[0]) >= 0.8 * (maximum - minimum + 1)
    return is_counter_start(minimum) and is_dense


def _has_identifier_labels(column: Column) -> bool:
    """Return whether most labels are codes (`P017`) or full names (`Ana Ruiz`)."""
    labels = [label[:100] for label in column.labels[:200]]
    match_count = sum(bool(_CODE.fullmatch(label)) or _is_full_name(label) for label in labels)
    return bool(labels) and match_count >= 0.9 * len(labels)


def _is_full_name(label: str) -> bool:
    words = label.split()
    return 2 <= len(words) <= 5 and words[0][0].isupper() and words[-1][0].isupper()


def _list_compared_columns(table: Table, name: str) -> list[Column]:
    columns = [
        column
        for column in table.columns
        if column.exclusion_reason is None and column.name != name
    ]
    half = _MAX_COMPARED_COLUMNS // 2
    return columns if len(columns) <= 2 * half else columns[:half] + columns[-half:]
