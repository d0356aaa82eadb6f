"""The edit rules of the Classifiers tab, as pure functions of the state."""

from collections.abc import Sequence
from dataclasses import replace

from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.experiments.comparison_state import TASKS, ComparisonState, get_default_split
from descentlab.data.selection import (
    ThresholdRule,
    change_target,
    create_selection,
    select_group,
    select_time,
)
from descentlab.data.selection.groups import find_group_column
from descentlab.data.selection.times import find_time_column
from descentlab.data.table import Table

_MAX_RECENT_TABLES = 4


def apply_settings(state: ComparisonState, values: SettingValues) -> ComparisonState:
    """A threshold that was set by hand belongs to one class and one scale of scores."""
    config = state.config.apply_settings(values)
    keeps_threshold = config.decision == state.config.decision
    return replace(state, config=config, threshold=state.threshold if keeps_threshold else None)


def set_focus(state: ComparisonState, model: str) -> ComparisonState:
    """A threshold belongs to one model, so another `model` starts from its own."""
    return (
        state
        if model == state.focused_model
        else replace(state, focused_model=model, threshold=None)
    )


def set_target(state: ComparisonState, name: str) -> ComparisonState:
    if name == state.selection.target:
        return state
    return replace(state, selection=change_target(state.table, state.selection, name, TASKS))


def set_positive_rule(state: ComparisonState, rule: ThresholdRule) -> ComparisonState:
    return replace(state, selection=replace(state.selection, positive=rule, negative=None))


def set_group(state: ComparisonState, name: str | None) -> ComparisonState:
    return replace(state, selection=select_group(state.table, state.selection, name))


def set_time(state: ComparisonState, name: str | None) -> ComparisonState:
    return replace(state, selection=select_time(state.table, state.selection, name))


def set_automatic_time(state: ComparisonState) -> ComparisonState:
    time = find_time_column(state.table, state.selection.target)
    selection = replace(
        state.selection, time_column=time, is_time_requested=False, is_time_disabled=False
    )
    return replace(state, selection=selection)


def set_test_table(state: ComparisonState, table: Table | None) -> ComparisonState:
    return replace(state, test_table=table)


def set_pair(
    state: ComparisonState, previous: tuple[str, str] | None, pair: tuple[str, str]
) -> ComparisonState:
    """Choosing the feature of the other axis swaps the axes of the `previous` pair."""
    if previous is None or pair == previous:
        return state
    return replace(state, feature_pair=previous[::-1] if pair[0] == pair[1] else pair)


def apply_lab_config(state: ComparisonState) -> ComparisonState:
    assert state.table.apgar is not None
    selection = create_selection(state.table, state.table.apgar.one_minute)
    return replace(
        state,
        selection=selection,
        config=EvaluationConfig(LAB_SPLIT, standardize=False),
        test_table=None,
    )


def reset_config(state: ComparisonState) -> ComparisonState:
    """Restore the default protocol, group column and time column. Keep the models."""
    state = set_group(state, find_group_column(state.table, state.selection.target))
    config = EvaluationConfig(
        get_default_split(state.table),
        models=state.config.models,
        model_values=state.config.model_values,
    )
    return replace(set_automatic_time(state), config=config, test_table=None)


def add_recent_table(tables: Sequence[Table], table: Table, current: Table) -> list[Table]:
    """Put `table` first and drop earlier reads of its file, unless that is `current`."""
    retained = [other for other in tables if other is current]
    retained += [other for other in tables if not other.path or other.path != table.path]
    return list(dict.fromkeys([table, *retained]))[:_MAX_RECENT_TABLES]
