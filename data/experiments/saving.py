"""Saving over an existing experiment without losing data that only that file holds."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Dataset
from descentlab.core.errors import DescentLabError
from descentlab.data.datasets.painting import is_blank_dataset
from descentlab.data.experiments.descent_state import TableData
from descentlab.data.experiments.errors import DataLossError
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import (
    load_experiment,
    reduce_test_table,
    save_experiment,
)
from descentlab.data.files import find_unused_path, write_user_file
from descentlab.data.output_paths import check_output_path
from descentlab.data.selection import reduce_table
from descentlab.data.table import Column, ColumnKind, Table

if TYPE_CHECKING:
    from descentlab.data.experiments.comparison_state import ComparisonState


@dataclass(frozen=True)
class SaveResult:
    is_comparison_kept: bool  # Whether the Classifiers tab came from the replaced file.
    backup_path: Path | None


def check_data_loss(
    experiment: Experiment,
    path: Path,
    open_tables: Iterable[Table] = (),
    edited_painting: Dataset | None = None,
) -> None:
    """Raise `DataLossError` if saving `experiment` to `path` would lose rows or points.

    Rows are safe if they are saved again, or are in one of `open_tables` whose file exists.
    `edited_painting` is an earlier version of the painting in `experiment`, and may be replaced.
    """
    if (existing := _load_existing(path)) is not None:
        _check_data_preserved(existing, experiment, path, open_tables, edited_painting)


def save_with_backup(experiment: Experiment, path: Path) -> SaveResult:
    """Save without user interaction.

    Scenes and a tab that only the existing file has are kept. If data would still be
    lost, the existing file is first copied to an unused name.
    """
    check_output_path(path)
    is_comparison_kept, backup_path = False, None
    try:
        if (existing := _load_existing(path)) is not None:
            if experiment.classifiers is None and existing.classifiers is not None:
                is_comparison_kept = True
                experiment = replace(
                    experiment,
                    classifiers=existing.classifiers,
                    classifiers_layout=existing.classifiers_layout,
                )
            if experiment.descent is None:
                experiment = replace(
                    experiment, descent=existing.descent, descent_layout=existing.descent_layout
                )
            experiment = replace(experiment, scenes=experiment.scenes or existing.scenes)
            _check_data_preserved(existing, experiment, path)
    except DataLossError:
        backup_path = _create_backup(path)
    save_experiment(experiment, path)
    return SaveResult(is_comparison_kept, backup_path)


def _create_backup(path: Path) -> Path:
    backup_path = find_unused_path(path, ".backup-")
    with write_user_file(backup_path) as temporary_path:
        shutil.copy2(path, temporary_path)
    return backup_path


def _load_existing(path: Path) -> Experiment | None:
    if not path.is_file() or not path.stat().st_size:
        return None
    try:
        return load_experiment(path)
    except DescentLabError:
        raise DataLossError(path, ()) from None


def _check_data_preserved(
    existing: Experiment,
    experiment: Experiment,
    path: Path,
    open_tables: Iterable[Table] = (),
    edited_painting: Dataset | None = None,
) -> None:
    names = []
    copies = [*experiment.paintings, *filter(None, [edited_painting])]
    for painting in existing.paintings:
        if not is_blank_dataset(painting) and not any(
            _contains_points(copy, painting) for copy in copies
        ):
            names.append("")
    tables = [table for table in open_tables if _has_source_file(table)]
    for state in _list_distinct_tables(experiment):
        has_file = _has_source_file(state.table)
        tables.append(state.table if has_file else reduce_table(state.table, state.selection))
    for state in _list_distinct_tables(existing):
        if not any(_contains_table(table, state) for table in dict.fromkeys(tables)):
            names.append(state.table.name)
    test_tables = [
        *tables,
        *filter(None, map(_get_preserved_test_table, experiment.test_table_states)),
    ]
    for saved in existing.test_table_states:
        assert saved.test_table is not None
        if not any(_contains_test_table(table, saved) for table in test_tables):
            names.append(saved.test_table.name)
    if names:
        raise DataLossError(path, tuple(dict.fromkeys(names)))


def _list_distinct_tables(experiment: Experiment) -> list[TableData | ComparisonState]:
    states = {(state.table, state.selection): state for state in experiment.user_table_states}
    return list(states.values())


def _has_source_file(table: Table) -> bool:
    return table.path is not None and table.path.is_file()


def _contains_points(dataset: Dataset, subset: Dataset) -> bool:
    return dataset.features == subset.features and _contains_rows(
        [*dataset.X.T, dataset.y.astype(float)],
        [*subset.X.T, subset.y.astype(float)],
    )


def _contains_table(table: Table, saved: TableData | ComparisonState) -> bool:
    """Return whether saving `table` with `saved.selection` writes every row of `saved.table`."""
    try:
        candidate = reduce_table(table, saved.selection)
        columns = [candidate.get_column(name) for name in saved.table.column_names]
    except DescentLabError:
        return False
    return _contains_rows(
        [_encode_cells(column) for column in columns],
        [_encode_cells(column) for column in saved.table.columns],
    )


def _get_preserved_test_table(state: ComparisonState) -> Table | None:
    """Return the rows of the test table of `state` that remain after a save, in some file."""
    has_file = state.test_table is not None and _has_source_file(state.test_table)
    return state.test_table if has_file else reduce_test_table(state)


def _contains_test_table(table: Table, saved: ComparisonState) -> bool:
    assert saved.test_table is not None
    names = (saved.selection.target, *saved.selection.features)
    if not set(names) <= set(table.column_names):
        return False
    return _contains_rows(
        *(
            [_encode_cells(each.get_column(name)) for name in names]
            for each in (table, saved.test_table)
        )
    )


def _encode_cells(column: Column) -> FloatArray:
    """Return values that do not depend on the order of `column.labels`."""
    if column.kind is ColumnKind.NUMBER:
        return column.values
    hashes = np.array([*map(hash, column.labels), np.nan], dtype=float)
    return hashes[np.nan_to_num(column.values, nan=-1).astype(np.int64)]


def _contains_rows(columns: Sequence[FloatArray], subset_columns: Sequence[FloatArray]) -> bool:
    matrices = np.column_stack(columns), np.column_stack(subset_columns)
    if np.array_equal(*matrices, equal_nan=True):
        return True
    # One bytes value per row, with a single bit pattern for NaN and for zero.
    rows, subset_rows = (
        np.ascontiguousarray(np.where(np.isnan(matrix), np.nan, matrix + 0.0))
        .view(f"V{matrix.itemsize * matrix.shape[1]}")
        .ravel()
        for matrix in matrices
    )
    return bool(np.isin(subset_rows, rows).all())
