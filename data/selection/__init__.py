"""From a table to a dataset: its target, features, groups and times."""

from descentlab.data.selection.config import (
    MissingPolicy,
    Selection,
    ThresholdRule,
)
from descentlab.data.selection.defaults import (
    change_target,
    create_selection,
    get_exclusion_reason,
    list_excluded_columns,
    list_numeric_features,
)
from descentlab.data.selection.groups import list_group_columns, select_group
from descentlab.data.selection.notes import list_feature_cautions, list_target_notes
from descentlab.data.selection.preparation import PreparedData, prepare_dataset, reduce_table
from descentlab.data.selection.rows import SelectedRows, select_rows
from descentlab.data.selection.tasks import list_possible_tasks
from descentlab.data.selection.times import list_time_columns, select_time

__all__ = [
    "MissingPolicy",
    "PreparedData",
    "SelectedRows",
    "Selection",
    "ThresholdRule",
    "change_target",
    "create_selection",
    "get_exclusion_reason",
    "list_excluded_columns",
    "list_feature_cautions",
    "list_group_columns",
    "list_numeric_features",
    "list_possible_tasks",
    "list_target_notes",
    "list_time_columns",
    "prepare_dataset",
    "reduce_table",
    "select_group",
    "select_rows",
    "select_time",
]
