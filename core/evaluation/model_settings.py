"""Reading and editing the models' hyperparameters in an `EvaluationConfig`."""

from dataclasses import replace
from typing import Any

from descentlab.core.errors import check_choice
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import ESTIMATORS, list_model_settings
from descentlab.core.evaluation.estimators.settings import TUNE, ModelValue
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid

_RANGE_FIELDS = {"C": "c_range", "gamma": "gamma_range"}  # Of `SearchGrid`, by setting.


def get_model_values(config: EvaluationConfig, model: str) -> dict[str, ModelValue]:
    """Return the value of each setting of `model`, by its key."""
    spec = ESTIMATORS[model]
    if not spec.uses_grid:
        return {each.key: each.default for each in spec.settings} | config.get_edited_values(model)
    ranges = {key: getattr(config.grid, name) for key, name in _RANGE_FIELDS.items()}
    return {key: each.minimum if each.size == 1 else TUNE for key, each in ranges.items()}


def set_model_value(config: EvaluationConfig, name: str, value: ModelValue) -> EvaluationConfig:
    """Return `config` with `value` for the setting `name`, such as `knn.n_neighbors`."""
    check_choice("setting", name, settings := list_model_settings())
    value, (model, key) = settings[name].convert_value(value, name), name.split(".")
    if value == get_model_values(config, model)[key]:
        return config
    if ESTIMATORS[model].uses_grid:
        field = _RANGE_FIELDS[key]
        default_range = getattr(SearchGrid(), field)
        log_range = LogRange(value, value, 1) if isinstance(value, float) else default_range
        changes: dict[str, Any] = {field: log_range}
        return replace(config, grid=replace(config.grid, **changes))
    values = dict(config.model_values) | {name: value}
    if value == settings[name].default:
        del values[name]
    return replace(config, model_values=tuple(sorted(values.items())))


def reset_model_values(config: EvaluationConfig, model: str) -> EvaluationConfig:
    for setting in ESTIMATORS[model].settings:
        config = set_model_value(config, f"{model}.{setting.key}", setting.default)
    return config
