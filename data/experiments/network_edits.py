"""The settings with which each model opens, and the rules for switching between them."""

from descentlab.core.dataset import Task
from descentlab.core.descent.config import RunConfig
from descentlab.core.descent.losses import get_losses
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.hyperparameters import SEED_BOUNDS, SettingValue, SettingValues
from descentlab.data.datasets.builtin import IRIS_SELECTION
from descentlab.data.experiments.descent_state import (
    DataSource,
    DescentState,
    GeneratedData,
    TableData,
)
from descentlab.data.experiments.function_source import FunctionSource

RACED_SEED_COUNT = 5
_NETWORK_SHAPES = ("xor", "circles", "spiral")  # No line comes near to separating them.


def get_opening_values(source: DataSource, model: str) -> dict[str, SettingValue]:
    """Return the settings whose defaults depend on `model` and on `source`, by key."""
    defaults = RunConfig().get_values()
    values = {key: defaults[key] for key in ("optimizer", "epochs", "activation")}
    if isinstance(source, FunctionSource):
        return values
    values["loss"] = next(iter(get_losses(source.task)))
    if model == "network":
        values |= {"optimizer": "adam", "epochs": 300}
        if source.task is Task.BINARY:
            values["loss"] = "logistic"
        elif source.task is Task.REGRESSION and isinstance(source, TableData):
            values["activation"] = "leaky_relu"  # A bounded one saturates on a large target.
    return values


def apply_model_change(
    previous: DescentState, values: SettingValues, source: DataSource | None = None
) -> dict[str, SettingValue]:
    """Return `values` with the changes that their model, or a new `source`, implies.

    Each setting that is still as the previous model opened takes the new opening value.
    """
    current, old_model = previous.run_config.get_values(), previous.training.model
    model = str(values.get("model", old_model))
    if "network" not in (model, old_model):
        return dict(values)
    before = get_opening_values(previous.source, old_model)
    after = get_opening_values(source or previous.source, model)
    implied = {key: value for key, value in after.items() if current[key] == before.get(key)}
    if model != old_model:
        # Two of a network's many weights show little of its path.
        implied |= {"principal_plane": model == "network", "bounds": None, "weights": (1, 2)}
        implied |= {"hold": "follow", "held": (), "epoch": None, "rate_changes": ()}
        if OPTIMIZERS[previous.training.optimizer].uses_hessian:
            implied["optimizer"] = after["optimizer"]
        source = source or previous.source
        is_lab = isinstance(source, TableData) and source.selection == IRIS_SELECTION
        if is_lab and model == "linear" and (current | implied)["optimizer"] == "plain":
            implied["rate"] = RunConfig().training.learning_rate
    return implied | dict(values)


def select_model(previous: DescentState, source: DataSource) -> str:
    """Return the model with which `source` opens: the current one, unless it cannot fit it."""
    if isinstance(source, FunctionSource):
        return "linear"
    needs_network = isinstance(source, GeneratedData) and source.shape in _NETWORK_SHAPES
    is_straight = previous.preprocessing.expansion == "linear"
    return "network" if needs_network and is_straight else previous.training.model


def list_seed_rivals(config: RunConfig) -> tuple[RunConfig, ...]:
    """Return `config` with each of the next network seeds, and their own starting weights."""
    seeds = (config.training.network_seed + offset for offset in range(1, RACED_SEED_COUNT))
    return tuple(
        config.apply_settings({"init_seed": seed % (SEED_BOUNDS[1] + 1)}) for seed in seeds
    )
