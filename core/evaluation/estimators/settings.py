"""The hyperparameters that a user can edit or tune, and those that several models share."""

from dataclasses import dataclass
from typing import Final

from descentlab.core.errors import DescentLabError, check_range
from descentlab.core.hyperparameters import HyperparameterSpec
from descentlab.core.i18n import N_

TUNE: Final = "tune"  # The value of a setting that is chosen on training folds.

type ModelValue = int | float | str | None  # A number, `TUNE`, or None for no limit.


@dataclass(eq=False)
class InvalidModelSettingError(DescentLabError):
    template = "{setting} must be a number of its type or 'tune', got {value!r}"
    setting: str
    value: str


@dataclass(frozen=True)
class ModelSetting(HyperparameterSpec):
    """`key` is the estimator's constructor argument."""

    default: ModelValue
    candidates: tuple[float, ...] = ()  # The ascending values that tuning tries.
    is_optional: bool = False  # Whether None is allowed.

    def convert_value(self, value: ModelValue, name: str) -> ModelValue:
        """Return `value` as this setting's type. Errors refer to the setting as `name`."""
        if value == TUNE or (value is None and self.is_optional):
            return value
        if isinstance(value, str | None) or (self.value_type is int and value % 1):
            raise InvalidModelSettingError(name, "none" if value is None else str(value))
        assert self.bounds is not None
        check_range(name, value, *self.bounds)
        return int(value) if self.value_type is int else float(value)


MAX_DEPTH = ModelSetting(
    "max_depth",
    None,
    int,
    N_("Depth"),
    N_("The most questions on the way to a leaf."),
    bounds=(1, 100),
    candidates=(1, 2, 3, 4, 6, 8, 12),
    is_optional=True,
)
MIN_LEAF_SIZE = ModelSetting(
    "min_samples_leaf",
    1,
    int,
    N_("Rows per leaf"),
    N_("The fewest training rows in a leaf. More give a smoother boundary."),
    bounds=(1, 10_000),
    candidates=(1, 2, 5, 10, 20, 50),
)
TREE_COUNT = ModelSetting(
    "n_estimators",
    100,
    int,
    N_("Trees"),
    N_("How many trees are grown."),
    bounds=(1, 1000),
    candidates=(10, 30, 100, 300),
)
