"""The features of an aligned table, encoded as a training dataset's and compared with them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.dataset import Feature
from descentlab.data.diagnostics import is_caution
from descentlab.data.matching import diagnostics
from descentlab.data.matching.alignment import get_unit
from descentlab.data.matching.names import match_labels
from descentlab.data.table import Column, ColumnKind, Table

_MIN_SCALE_MISMATCH_COUNT = 3


def check_columns(table: Table, reference: Table, names: Iterable[str]) -> None:
    """Raise `MissingColumnsError` with all of `names` that the aligned `table` lacks."""
    if missing := tuple(name for name in names if name not in table.column_names):
        known = {*reference.column_names, *dict(reference.omitted_columns)}
        unmatched = tuple(name for name in table.column_names if name not in known)
        raise diagnostics.MissingColumnsError(table.name, missing, unmatched)


def list_column_notes(table: Table, names: Iterable[str]) -> list[object]:
    """Return the cautions and renamings of the aligned `table`, or of its columns `names`."""
    used_names = {None, *names}
    return [
        note
        for note in table.diagnostics
        if is_caution(note) or isinstance(note, diagnostics.RenamedColumn)
        if getattr(note, "column", None) in used_names
    ]


def encode_column(table: Table, reference: Column, labels: Sequence[str]) -> Column:
    """Return the column of `table` for `reference`. If categorical, its labels extend `labels`."""
    column = table.get_column(reference.name)
    if reference.kind is not ColumnKind.NUMBER:
        return recode_labels(column, labels)
    if column.kind is not ColumnKind.NUMBER:
        example = column.format_cell(int(column.missing_mask.argmin()))
        raise diagnostics.NonNumericColumnError(table.name, column.name, example)
    expected_unit = get_unit(reference)
    if column.unit and expected_unit and column.unit != expected_unit:
        raise diagnostics.UnitMismatchError(table.name, column.name, column.unit, expected_unit)
    return column


def recode_labels(column: Column, labels: Sequence[str]) -> Column:
    """Return `column` as categories: `labels`, followed by its values that match none of them."""
    distinct = column.value_counts[0]
    texts = [column.format_value(value) for value in distinct]
    matches = match_labels(texts, labels)
    all_labels = tuple(dict.fromkeys([*labels, *(text for text in texts if text not in matches)]))
    indices = {label: index for index, label in enumerate(all_labels)}
    codes = np.array([*(indices[matches.get(text, text)] for text in texts), np.nan])
    values = codes[np.searchsorted(distinct, column.values)]  # NaN sorts last.
    return replace(column, kind=ColumnKind.CATEGORY, values=values, labels=all_labels)


def encode_features(
    table: Table, reference: Table, features: Sequence[Feature]
) -> tuple[FloatArray, tuple[Feature, ...]]:
    """Return `X` for every row of `table`, and `features` with any further categories appended.

    An infinite value becomes NaN.
    """
    check_columns(table, reference, (feature.name for feature in features))
    columns = [
        encode_column(table, reference.get_column(feature.name), feature.categories)
        for feature in features
    ]
    X = np.column_stack([column.values for column in columns])
    X[np.isinf(X)] = np.nan
    return X, tuple(Feature(column.name, column.labels) for column in columns)


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """Where new rows go beyond the training rows."""

    mask: BoolArray  # Shape of `X`: a number outside the training range, or an unseen category.
    ranges: FloatArray  # Shape (feature_count, 2): the training minimum and maximum.
    diagnostics: tuple[object, ...]


def detect_extrapolation(
    X: FloatArray, train_X: FloatArray, features: Sequence[Feature]
) -> Extrapolation:
    ranges = np.column_stack([np.fmin.reduce(train_X), np.fmax.reduce(train_X)])
    mask, notes = (ranges[:, 0] > X) | (ranges[:, 1] < X), list[object]()
    indices_by_type: dict[type, list[int]] = defaultdict(list)
    for index, feature in enumerate(features):
        values, train_values = X[:, index], train_X[:, index]
        is_present = ~np.isnan(values)
        if feature.categories:
            mask[:, index] = is_present & ~np.isin(values, train_values)
        if not (count := int(mask[:, index].sum())):
            continue
        if feature.categories:
            indices_by_type[diagnostics.UnseenCategories].append(index)
        elif 2 * count > is_present.sum() and count >= _MIN_SCALE_MISMATCH_COUNT:
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                ratio = np.nanmedian(np.abs(values)) / np.nanmedian(np.abs(train_values))
            notes.append(diagnostics.ScaleMismatch(feature.name, count, float(ratio)))
        else:
            indices_by_type[diagnostics.ValuesOutOfRange].append(index)
    for note_type, indices in indices_by_type.items():
        names = tuple(features[index].name for index in indices)
        notes.append(note_type(names, int(mask[:, indices].any(axis=1).sum())))
    return Extrapolation(mask, ranges, tuple(notes))
