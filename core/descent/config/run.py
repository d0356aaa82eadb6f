"""All settings of a run by key, and the rules for changing them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import cast

from descentlab.core.descent import errors
from descentlab.core.descent.config.preprocessing import PreprocessingConfig
from descentlab.core.descent.config.training import TrainingConfig
from descentlab.core.descent.optimizers import OPTIMIZERS, Optimizer
from descentlab.core.errors import check_choice
from descentlab.core.hyperparameters import (
    HyperparameterSpec,
    SettingValue,
    SettingValues,
    WhenChoice,
)

_NETWORK_START_KEYS = ("model", "hidden", "init", "init_seed")


def get_optimizer_specs() -> dict[str, HyperparameterSpec]:
    """Return a spec for each name among the registered optimizers' hyperparameters."""
    return dict(_create_optimizer_specs(tuple(OPTIMIZERS.items())))


@lru_cache(maxsize=1)  # Each edit of a setting asks several times.
def _create_optimizer_specs(
    optimizers: tuple[tuple[str, Optimizer], ...],
) -> dict[str, HyperparameterSpec]:
    users: dict[str, list[str]] = {}
    specs: dict[str, HyperparameterSpec] = {}
    for key, optimizer in optimizers:
        for parameter in optimizer.parameters:
            name = parameter.name
            users.setdefault(name, []).append(key)
            specs.pop(name, None)  # A shared one, such as ε, comes after each user's own.
            specs[name] = HyperparameterSpec(
                name,
                default=None,  # It depends on the optimizer.
                value_type=float,
                label=parameter.symbol,
                help=parameter.help,
                group="main",
                bounds=(parameter.lowest, parameter.highest),
                condition=WhenChoice("optimizer", tuple(users[name])),
            )
    return specs


@dataclass(frozen=True)
class RunConfig:
    """All settings of one run, addressed by key. It can be applied to any dataset."""

    preprocessing: PreprocessingConfig = field(default_factory=PreprocessingConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)

    @staticmethod
    def get_specs() -> dict[str, HyperparameterSpec]:
        """Return every spec by key, with the optimizers' own in place of "parameters"."""
        specs: dict[str, HyperparameterSpec] = {}
        for key, spec in (TrainingConfig.get_specs() | PreprocessingConfig.get_specs()).items():
            specs |= get_optimizer_specs() if key == "parameters" else {key: spec}
        return specs

    def get_values(self) -> dict[str, SettingValue]:
        """Return the values by key, including the current optimizer's hyperparameters."""
        training = self.training
        return training.get_values() | training.optimizer_values | self.preprocessing.get_values()

    def apply_settings(self, values: SettingValues, *, is_saved: bool = False) -> RunConfig:
        """Return a copy with `values`. The window, the command line and lessons all edit by this.

        Another optimizer gets its default hyperparameters, and Newton's method the batch mode,
        unless `values` gives them. Another network starts from its own weights, likewise.

        Args:
            values: By key. Keys of other configs are ignored.
            is_saved: Whether `values` come from a file. Only a file may ask for Newton's method
                with L1, which cannot converge.
        """
        values = dict(values)
        key = str(values.get("optimizer", self.training.optimizer))
        check_choice("optimizer", key, OPTIMIZERS)
        if key != self.training.optimizer:
            values.setdefault("parameters", ())
            if OPTIMIZERS[key].uses_hessian:
                values.setdefault("mode", "batch")
        previous = self.get_values()
        if "network" in (previous["model"], values.get("model")) and any(
            values.get(name, previous[name]) != previous[name] for name in _NETWORK_START_KEYS
        ):
            values.setdefault("start", ())
        training = self.training.replace_values(values)
        if not values.keys().isdisjoint(current := training.optimizer_values):
            named = (cast(float, values.get(name, value)) for name, value in current.items())
            training = replace(training, optimizer_parameters=tuple(named))
        if training.is_newton_with_l1 and not (self.training.is_newton_with_l1 or is_saved):
            raise errors.NewtonNeedsSmoothPenaltyError
        return RunConfig(self.preprocessing.replace_values(values), training)
