"""The rules by which an edit changes a `DescentState`."""

from dataclasses import replace

from descentlab.core.dataset import Task
from descentlab.core.descent.config import RunConfig, TrainingConfig
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.datasets.builtin import IRIS_SELECTION
from descentlab.data.datasets.painting import is_blank_dataset
from descentlab.data.experiments.descent_state import (
    DataSource,
    DescentState,
    GeneratedData,
    PaintedData,
    TableData,
    create_table_source,
)
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.selection import Selection, create_selection, list_numeric_features

_PAINTED_LINE_RATE = 0.005  # Fits ten standardized points in 50 epochs, and is stable up to 400.


def apply_settings(
    state: DescentState, values: SettingValues, *, is_saved: bool = False
) -> DescentState:
    """Return `state` with `values`, by key. See `RunConfig.apply_settings`.

    Raises:
        KeyError: If no setting has one of the keys.
        DescentLabError: If a value is out of range, or the settings are incompatible.
    """
    if unknown_keys := values.keys() - state.collect_specs().keys() - {"parameters"}:
        raise KeyError(f"unknown settings: {sorted(unknown_keys)}")
    config, source = state.run_config.apply_settings(values, is_saved=is_saved), state.source
    edited = replace(
        state.replace_values(values),
        source=source.replace_values(values) if isinstance(source, GeneratedData) else source,
        preprocessing=config.preprocessing,
        training=config.training,
        view=state.view.replace_values(values),
        is_rate_automatic=state.is_rate_automatic and "rate" not in values,
    )
    return edited if edited.task == state.task else adapt_to_task(edited)


def share_start(state: DescentState) -> DescentState:
    """Give every pinned run the current run's initial weights."""
    values = {"start": state.training.initial_weights}
    pinned_runs = tuple(config.apply_settings(values) for config in state.pinned_runs)
    return replace(state, pinned_runs=pinned_runs)


def replace_source(state: DescentState, source: DataSource) -> DescentState:
    """Return `state` on other data, with the start, the view and the playhead reset."""
    is_blank = isinstance(source, PaintedData) and is_blank_dataset(source.dataset)
    is_lab = isinstance(source, TableData) and source.selection == IRIS_SELECTION
    state = adapt_to_task(replace(state, source=source, is_rate_automatic=not is_blank))
    state = apply_settings(state, {"start": (), "bounds": None, "epoch": None})
    state = apply_settings(state, {"rate_changes": (), "preset": ""})
    if not state.has_setting("gradient_noise"):  # A hidden value would disable the line search.
        state = apply_settings(state, {"gradient_noise": 0.0})
    if not state.has_setting("mode"):
        state = apply_settings(
            state, {"both_modes": False, "principal_plane": False, "weights": (1, 2), "fan": False}
        )
    if (is_blank or is_lab) and state.training.optimizer == "plain":
        # A rate selected for two painted points would diverge once a few more are added.
        is_line = state.task == Task.REGRESSION
        rate = _PAINTED_LINE_RATE if is_line else TrainingConfig().learning_rate
        return apply_settings(state, {"rate": rate})
    return state


def adapt_to_task(state: DescentState) -> DescentState:
    """Reset each run's settings that the source lacks, and a loss that does not suit its task."""
    source, defaults = state.source, RunConfig().get_values()
    losses = {} if isinstance(source, FunctionSource) else get_losses(source.task)
    resets = {key: value for key, value in defaults.items() if not state.has_setting(key)}

    def adapt_config(config: RunConfig) -> RunConfig:
        config = config.apply_settings(resets)
        is_supported = not losses or config.training.loss in losses
        return config if is_supported else config.apply_settings({"loss": next(iter(losses))})

    state = replace(state, pinned_runs=tuple(map(adapt_config, state.pinned_runs)))
    return state.replace_run_config(adapt_config(state.run_config))


def edit_function(state: DescentState, source: FunctionSource) -> DescentState:
    """Return `state` with an edited formula. With the same variables, the start and view stay."""
    edited, previous = replace_source(state, source), state.source
    if not isinstance(previous, FunctionSource):
        return edited
    if previous.load_function().formula.variables != source.load_function().formula.variables:
        return edited
    kept = {"start": state.training.initial_weights, "bounds": state.view.bounds}
    return apply_settings(edited, kept)


def use_all_features(source: TableData, is_enabled: bool) -> TableData:
    """Return `source` with every usable feature, or with only the plotted ones."""
    table, selection = source.table, source.selection
    if is_enabled:
        usable = create_selection(table, selection.target).features
        selection = replace(selection, features=tuple(dict.fromkeys(selection.features + usable)))
    return create_table_source(table, selection, is_enabled)


def plot_feature(source: TableData, name: str | None, axis: int) -> TableData:
    """Put the feature `name` on `axis`, 0 or 1. If it is on the other axis, the two swap.

    None on axis 1 leaves only the first feature.
    """
    pair = [*source.plotted_features, None][:2]
    if pair[1 - axis] == name:
        pair.reverse()
    pair[axis] = name
    edited = TableData(source.table, replace(source.selection, features=tuple(filter(None, pair))))
    return use_all_features(edited, source.uses_all_features and name is not None)


def replace_target(source: TableData, selection: Selection) -> TableData:
    """Take the target and classes of `selection`, keeping the plotted features where possible."""
    table, plotted = source.table, source.plotted_features
    usable = create_selection(table, selection.target).features
    candidates = replace(selection, features=plotted + selection.features + usable)
    names = [
        name for name in list_numeric_features(table, candidates) if name in candidates.features
    ]
    features = [name for name in names if name != selection.target][: len(plotted)]
    others = selection.features if source.uses_all_features else ()
    edited = TableData(
        table, replace(selection, features=tuple(dict.fromkeys((*features, *others))))
    )
    return use_all_features(edited, source.uses_all_features)


def reset_outdated_rate(previous: DescentState, state: DescentState) -> DescentState:
    """Make the rate automatic if the edit from `previous` changes what a rate means.

    Other edits keep the rate, since its effect is what the user is studying.
    """
    if isinstance(state.source, PaintedData) and state.source != previous.source:
        return state
    # A regression's losses have derivatives in different units.
    is_same_unit = (
        state.task != Task.REGRESSION or state.training.get_loss() == previous.training.get_loss()
    )
    if is_same_unit and _get_rate_scale(previous) == _get_rate_scale(state):
        return state
    return replace(apply_settings(state, {"rate_changes": ()}), is_rate_automatic=True)


def _get_rate_scale(state: DescentState) -> tuple[object, ...]:
    source, config = state.source, state.preprocessing
    data: DataSource | int = source
    if isinstance(source, GeneratedData):
        data = GeneratedData(
            shape=source.shape, row_count=source.row_count, class_count=source.class_count
        )
    elif isinstance(source, TableData) and source.table.builtin == "iris":
        data = len(source.selection.features) if source.task is Task.BINARY else source
    usual_rate = OPTIMIZERS[state.training.optimizer].usual_rate
    method = usual_rate, state.training.uses_line_search
    return data, state.training.model, config.expansion, config.degree, config.grid_size, method
