"""A comparison whose test rows are a second table. Importing this imports scikit-learn."""

from dataclasses import replace

import numpy as np

from descentlab.core.evaluation.external_split import split_by_table
from descentlab.core.evaluation.results import TrainTestSplit
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.matching.diagnostics import SecondTableNote
from descentlab.data.matching.external_rows import TrainingTable, prepare_test_rows, stack_tables
from descentlab.data.selection import PreparedData
from descentlab.data.table import Table


def split_with_test_table(
    state: ComparisonState, test_table: Table, prepared: PreparedData
) -> tuple[PreparedData, TrainTestSplit, Table]:
    """Return the prepared rows, the split and the table, each with the rows of both tables."""
    training, config = TrainingTable(state.table, state.selection, prepared), state.config.split
    test = prepare_test_rows(test_table, training, config.group_duplicates)
    split = split_by_table(prepared.dataset, test.dataset, config)
    notes = (SecondTableNote(test_table.name, note) for note in test.diagnostics)
    row_indices = np.concatenate([prepared.row_indices, len(state.table) + test.row_indices])
    return (
        replace(prepared, dataset=split.full.dataset, row_indices=row_indices),
        replace(split, diagnostics=(*notes, *split.diagnostics)),
        stack_tables(training, test_table),
    )
