"""Rows to predict: all those of a new table, or those whose target is blank."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.dataset import Feature
from descentlab.core.evaluation.subset import Subset
from descentlab.data.matching.diagnostics import NoBlankTargetError
from descentlab.data.matching.features import (
    Extrapolation,
    detect_extrapolation,
    encode_features,
    list_column_notes,
)
from descentlab.data.matching.identifiers import read_identifiers
from descentlab.data.matching.shared_rows import KeyPair, find_shared_rows
from descentlab.data.selection import Selection
from descentlab.data.table import Column, Table


@dataclass(frozen=True, eq=False)
class NewRows:
    table: Table  # Aligned with the training table.
    indices: IntArray  # Into `table`. The arrays below have one row for each.
    identifiers: tuple[Column, ...]  # With a value for every row of `table`, as has `target`.
    target: Column | None  # None if none of these rows has a value in it.
    X: FloatArray
    features: tuple[Feature, ...]  # With the categories that only `table` has.
    extrapolation: Extrapolation
    is_training_row: BoolArray
    diagnostics: tuple[object, ...]

    @property
    def row_numbers(self) -> IntArray:
        return self.table.get_row_numbers(self.indices)


def prepare_new_rows(
    table: Table, reference: Table, selection: Selection, train: Subset, only_blank: bool
) -> NewRows:
    """Return rows of `table` for a model fitted on `train`, which is from `reference`.

    `only_blank` selects the rows without a target. Without that column, all rows are such.
    """
    X, features = encode_features(table, reference, train.dataset.features)
    target = table.get_column(selection.target) if selection.target in table.column_names else None
    is_blank = np.ones(len(table), bool) if target is None else _find_blank_rows(target, selection)
    indices = np.flatnonzero(is_blank | (not only_blank))
    if not len(indices):
        raise NoBlankTargetError(table.name, selection.target)
    X, train_X, keys = X[indices], train.X, list[KeyPair]()
    if train.dataset.row_numbers is not None:
        keys.append((table.get_row_numbers(indices), train.dataset.row_numbers[train.indices]))
    extrapolation = detect_extrapolation(X, train_X, features)
    notes = list_column_notes(table, (feature.name for feature in features))
    return NewRows(
        table,
        indices,
        tuple(read_identifiers(table, reference, selection)),
        None if is_blank[indices].all() else target,
        X,
        features,
        extrapolation,
        find_shared_rows(X, train_X, keys),
        (*notes, *extrapolation.diagnostics),
    )


def _find_blank_rows(target: Column, selection: Selection) -> BoolArray:
    """Return the mask of rows with no target, or with a label that means "not known"."""
    labels = set(selection.missing_labels) - {selection.positive, selection.negative}
    codes = [value for value in target.value_counts[0] if target.format_value(value) in labels]
    return target.missing_mask | np.isin(target.values, codes)
