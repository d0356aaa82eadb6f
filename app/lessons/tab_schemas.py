"""The controls, panels and metrics of each tab, by the keys that lesson files use."""

from collections.abc import Mapping
from typing import get_args

from descentlab.core.descent.analysis.convergence import Status
from descentlab.core.descent.config import (
    PreprocessingConfig,
    RunConfig,
    TrainingConfig,
    get_optimizer_specs,
)
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.data.experiments.descent_state import DescentState, GeneratedData, ViewConfig
from descentlab.data.lessons.lesson import Step, TabState
from descentlab.data.lessons.schema import TabSchema
from descentlab.data.lessons.settings import SETTING_TYPES, flatten_state
from descentlab.data.lessons.validation import create_choice_type

_RUN_KEYS = (*TrainingConfig.get_specs(), *PreprocessingConfig.get_specs())
_GENERATOR_KEYS = tuple(key for key in GeneratedData.get_specs() if key != "shape")
_DATA_CONTROLS = ("data", "x_column", "y_column", "all_features", "target", *_GENERATOR_KEYS)
_EVALUATION_SPECS = EvaluationConfig.collect_specs("protocol")
_OPENING_KEYS = ("loss", "optimizer", "epochs", "activation")  # Each model has its own defaults.
_WITHOUT_CONTROL = ("preset", "checked_run", "parameters", "principal_plane", "loss_gap")

# By tab and control: the other keys of `flatten_state` that the control can change.
_SIDE_EFFECTS: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "descent": {
        **{key: () for key in (*SETTING_TYPES["descent"], "reach") if key not in _WITHOUT_CONTROL},
        **dict.fromkeys(get_optimizer_specs(), ("parameters",)),
        **dict.fromkeys(_DATA_CONTROLS, ("points", "rate", "start")),
        **dict.fromkeys(("expansion", "degree", "grid"), ("rate", "start")),
        "data": ("points", "rate", "start", "function"),
        "function": ("points", "rate", "start"),
        **dict.fromkeys(("hidden", "init", "init_seed"), ("start",)),
        "model": ("rate", "rate_changes", "start", "parameters", *_OPENING_KEYS),
        "line_search": ("rate", "rate_changes"),
        **dict.fromkeys(("loss", "delta"), ("rate",)),
        "paint": ("points", "data"),
        "optimizer": ("parameters", "rate", "mode"),
        "pin": ("pinned", *_RUN_KEYS),
        "race_seeds": ("pinned",),
        "race_all": ("pinned", *_RUN_KEYS),
    },
    "classifiers": {
        **dict.fromkeys((*_EVALUATION_SPECS, "models", "target", "grid"), ()),
        "data": ("target", *_EVALUATION_SPECS, "models", "grid"),
        "features": ("target",),
    },
}
_VIEW_KEYS = {*ViewConfig.get_specs(), "epoch", "focus"}  # They change no result.

_STATUSES = get_args(Status.__value__)
_PAGES = (
    "results",
    "threshold",
    "calibration",
    "model",
    "predict",
    "search",
    "stability",
    "features",
    "regions",
    "case",
    "table",
)
_DESCENT_SCORES = ("accuracy", "test_accuracy")
_CLASSIFIER_SCORES = (
    *(f"{model}_accuracy" for model in ESTIMATORS),
    *("lead", "search_accuracy", "sensitivity", "specificity"),
)

TAB_SCHEMAS = {
    "descent": TabSchema(
        controls=_SIDE_EFFECTS["descent"],
        panels=(
            "data",
            "contours",
            "curve",
            "arithmetic",
            "race",
            "check",
            "sigmoid",
            "margins",
            "degrees",
            "penalty",
            "formula",
            "network",
            "hidden",
            "layers",
            "line",
            "playback",
        ),
        default_panels=("data", "contours", "curve", "playback"),
        auxiliary_panels=("playback",),
        metrics={
            **dict.fromkeys((*_DESCENT_SCORES, "total_loss", "step", "epoch"), float),
            **dict.fromkeys(("epochs_to_close", "pinned_runs", "rows"), float),
            "run_matches": bool,
            **dict.fromkeys(("rmse", "test_rmse", "r_squared"), float),
            "status": create_choice_type(*_STATUSES),
        },
        fraction_keys=frozenset(_DESCENT_SCORES).union(
            key for key, spec in RunConfig.get_specs().items() if spec.is_percentage
        ),
    ),
    "classifiers": TabSchema(
        controls=_SIDE_EFFECTS["classifiers"],
        panels=_PAGES,
        default_panels=("results",),
        metrics={
            **dict.fromkeys(_CLASSIFIER_SCORES, float),
            **{f"with_{model}": bool for model in ESTIMATORS},
            "page": create_choice_type(*_PAGES),
        },
        fraction_keys=frozenset(_CLASSIFIER_SCORES).union(
            key for key, spec in _EVALUATION_SPECS.items() if spec.is_percentage
        ),
    ),
}


def has_disallowed_changes(step: Step, state: TabState, tab: str) -> bool:
    """Return whether `state` differs from the setup of `step` in a value without a control."""
    allowed_keys = _VIEW_KEYS.union(step.controls, *(_SIDE_EFFECTS[tab][k] for k in step.controls))
    if isinstance(state, DescentState) and state.view.moves_all_starts and "start" in allowed_keys:
        allowed_keys.add("pinned")
    return not allowed_keys.issuperset(list_changed_keys(step, state))


def list_changed_keys(step: Step, state: TabState) -> list[str]:
    """Return the keys of `flatten_state` in which `state` differs from the setup of `step`."""
    expected, actual = _get_comparable_values(step.state), _get_comparable_values(state)
    return [key for key in expected if expected[key] != actual[key]]


def allows_start_drag(step: Step) -> bool:
    """Return False if a drag on a plot could only move the start away from the step's goals."""
    return "start" in step.controls and not any("start" in goal.conditions for goal in step.goals)


def _get_comparable_values(state: TabState) -> dict[str, object]:
    values = flatten_state(state)
    if isinstance(state, DescentState):  # The tab pads the initial weights with zeros.
        weights = enumerate(state.training.initial_weights)
        values["start"] = {index: weight for index, weight in weights if weight}
    return values
