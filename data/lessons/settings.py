"""The settings that a lesson sets and checks. Keys and types come from their specs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from types import GenericAlias
from typing import Annotated, Any, Literal

from msgspec import Meta

from descentlab.core.dataset import Task
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.hyperparameters import HyperparameterSpec, SettingValues
from descentlab.data.datasets.builtin import BUILTINS, load_builtin
from descentlab.data.datasets.generators import GENERATORS
from descentlab.data.experiments import descent_edits
from descentlab.data.experiments.comparison_state import ComparisonState, create_state
from descentlab.data.experiments.descent_state import (
    MAX_PINNED_RUNS,
    DataSource,
    DescentState,
    GeneratedData,
    TableData,
    ViewConfig,
    create_table_source,
    load_iris_source,
    sort_binary_features_last,
)
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.lessons.lesson import TabState
from descentlab.data.lessons.schema import RawTable
from descentlab.data.lessons.validation import (
    Integer,
    ValidationError,
    WrongTypeError,
    convert_table,
    create_choice_type,
)
from descentlab.data.selection import create_selection


def _get_types(specs: Mapping[str, HyperparameterSpec], *excluded_keys: str) -> dict[str, Any]:
    return {key: _get_type(spec) for key, spec in specs.items() if key not in excluded_keys}


def _get_type(spec: HyperparameterSpec) -> Any:
    if spec.choices:
        return create_choice_type(*spec.choices)
    return Integer if spec.value_type is int else spec.value_type


_MODEL_TYPE = create_choice_type(*ESTIMATORS)
_RUN_TYPES = _get_types(TrainingConfig.get_specs() | PreprocessingConfig.get_specs())
_EVALUATION_TYPES = _get_types(EvaluationConfig.collect_specs("protocol"))
_GENERATOR_TYPES = _get_types(GeneratedData.get_specs(), "shape")

# By tab: the settings that both a setup and a goal can name.
SETTING_TYPES: dict[str, dict[str, Any]] = {
    "descent": {
        "data": create_choice_type(*BUILTINS, *GENERATORS),
        "function": str,
        **_RUN_TYPES,
        **_get_types(ViewConfig.get_specs(), "weights", "bounds"),
        **_get_types(DescentState.get_specs(), "epoch"),
    },
    "classifiers": {
        "data": create_choice_type(*BUILTINS),
        **_EVALUATION_TYPES,
        "focus": _MODEL_TYPE,
    },
}
SETUP_TYPES: dict[str, dict[str, Any]] = {
    "descent": {
        **SETTING_TYPES["descent"],
        **_GENERATOR_TYPES,
        "reach": float,
        "pinned": Annotated[tuple[RawTable, ...], Meta(max_length=MAX_PINNED_RUNS)],
        "epoch": float | Literal["end"],
    },
    "classifiers": {
        **SETTING_TYPES["classifiers"],
        "models": GenericAlias(tuple, (_MODEL_TYPE, ...)),
    },
}


def flatten_state(state: TabState) -> dict[str, object]:
    """Return everything that determines the results and the view, by key."""
    if isinstance(state, ComparisonState):
        config, values = state.config, state.config.collect_values()
        return {
            **{key: values[key] for key in _EVALUATION_TYPES},
            "models": config.models,
            "grid": config.grid,
            "data": state.table.builtin,
            "target": state.selection,
            "focus": state.focused_model,
        }
    source = state.source
    table_key = source.table.builtin if isinstance(source, TableData) else None
    parts = (state, state.training, state.preprocessing, state.view)
    return {
        **{key: value for part in parts for key, value in part.get_values().items()},
        "data": source.shape if isinstance(source, GeneratedData) else table_key,
        "function": source.text if isinstance(source, FunctionSource) else None,
        "points": source,
        "pinned": state.pinned_runs,
    }


def apply_setup(state: TabState, setup: RawTable, path: str) -> TabState:
    """Return `state` with a step's `setup`, which is at `path` in the file."""
    if isinstance(state, DescentState):
        return _apply_descent_setup(state, convert_table(setup, SETUP_TYPES["descent"], path), path)
    values = convert_table(setup, SETUP_TYPES["classifiers"], path)
    if "data" in values:
        table = load_builtin(values["data"])
        state = create_state(table, create_selection(table))  # With two classes, as on Descent.
    with _attach_setting_path(path, values):
        config = state.config.apply_settings(values)
    config = replace(config, models=values.get("models", config.models))
    return replace(state, config=config, focused_model=values.get("focus", state.focused_model))


def _apply_descent_setup(state: DescentState, values: dict[str, Any], path: str) -> DescentState:
    if "data" in values:
        source: DataSource = _load_source(values.pop("data"), values)
        state = descent_edits.adapt_to_task(replace(state, source=source))
    if "function" in values:
        with _attach_setting_path(f"{path}.function", {}):
            source = FunctionSource(values.pop("function"))
        state = descent_edits.adapt_to_task(replace(state, source=source))
    for key in _GENERATOR_TYPES:
        if key in values and not isinstance(state.source, GeneratedData):
            raise ValidationError(f"{path}.{key}", WrongTypeError("generated"))
    if (reach := values.pop("reach", None)) is not None:
        values["bounds"] = (-reach, reach) * 2 if reach else None
    if values.get("epoch") == "end":
        values["epoch"] = None
    pinned_tables = values.pop("pinned", None)
    state = _apply_settings(state, values, path)
    if pinned_tables is None:
        return state
    pinned_runs = []
    for position, table in enumerate(pinned_tables, 1):
        run_path = f"{path}.pinned[{position}]"
        run_values = convert_table(table, _RUN_TYPES, run_path)
        pinned_runs.append(_apply_settings(state, run_values, run_path).run_config)
    return replace(state, pinned_runs=tuple(pinned_runs))


def _apply_settings(state: DescentState, values: SettingValues, path: str) -> DescentState:
    if "optimizer" in values:  # Naming the current optimizer also resets its hyperparameters.
        values = {"parameters": (), **values}
    with _attach_setting_path(path, values):
        return descent_edits.apply_settings(state, values, is_saved=True)


def _load_source(key: str, values: dict[str, Any]) -> DataSource:
    """A table has two classes, unless `values` gives its full number, which is then removed."""
    if key in GENERATORS:
        return GeneratedData(shape=key)
    source = load_iris_source()
    if key != "iris":
        table = load_builtin(key)
        source = create_table_source(
            table, sort_binary_features_last(table, create_selection(table))
        )
    labels = source.table.get_column(source.selection.target).labels
    if 2 < values.get("classes", 0) == len(labels):
        del values["classes"]
        return replace(source, selection=replace(source.selection, task=Task.MULTICLASS))
    return source


@contextmanager
def _attach_setting_path(path: str, values: Mapping[str, object]) -> Iterator[None]:
    """Report an error at its setting, or at `path` if it concerns a combination of `values`."""
    try:
        yield
    except DescentLabError as error:
        if (key := getattr(error, "setting", "")) in values:
            path += ".reach" if key == "bounds" else f".{key}"
        raise ValidationError(path, error) from None
