"""Settings that are declared once, as fields of a frozen `Config` dataclass.

A field's `HyperparameterSpec` yields its validation, its control, its command-line option, its
part of a run's label, and its key in saved experiments, lessons and JSON output.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Protocol, Self, TypedDict, Unpack

from descentlab.core.errors import check_choice, check_range

type StepValues = tuple[tuple[int, float], ...]  # Each value holds from its step on.
type SettingValue = bool | int | float | str | tuple[float, ...] | StepValues | None
type SettingValues = Mapping[str, SettingValue]

SEED_BOUNDS = (0, 2**32 - 1)


class Titled(Protocol):
    @property
    def title(self) -> str: ...


@dataclass(frozen=True)
class WhenChoice:
    """The condition that the setting `key` has one of `choices`.

    If `is_strict`, a command line that sets the dependent option beside another choice is an error.
    """

    key: str
    choices: tuple[str, ...]
    is_strict: bool = True

    def __call__(self, values: SettingValues) -> bool:
        return values[self.key] in self.choices


@dataclass(frozen=True)
class HyperparameterSpec:
    """All that is known about one setting. Texts are English; `app` translates them."""

    key: str  # Public and stable: independent of the field's name.
    default: SettingValue
    value_type: object
    label: str = ""  # Empty where the setting has no generated control.
    help: str = ""
    group: str = ""  # Related settings are shown together.
    beside: str = ""  # The key of an earlier setting of the group, whose row its control shares.
    slider_bounds: tuple[float, float] | None = None  # Adds a logarithmic slider over this range.
    bounds: tuple[float, float] | None = None  # Inclusive; of each element for a tuple.
    choices: Mapping[str, str] | Mapping[str, Titled] | None = None  # By key; a live registry.
    condition: Callable[[SettingValues], bool] | None = None  # When the setting has an effect.
    choice_condition: Callable[[str, SettingValues], bool] | None = None  # When one is offered.
    requirement: str = ""  # Describes `condition`; the command line then enforces it.
    summary: str = ""  # Template with {value}, for a run's label. Default: label and value.
    is_percentage: bool = False
    aliases: tuple[str, ...] = ()  # Further command-line options.
    default_help: str = ""  # Describes a default that is not simply `default`.

    def validate(self, value: SettingValue) -> None:
        """Raise `UnknownChoiceError` or `OutOfRangeError` if `value` is not allowed."""
        if self.choices is not None:
            check_choice(self.key, str(value), self.choices)
        elif self.bounds is not None and not isinstance(value, str | None):
            for element in value if isinstance(value, tuple) else (value,):
                number = element[1] if isinstance(element, tuple) else element
                check_range(self.key, number, *self.bounds)

    def applies_to(self, values: SettingValues) -> bool:
        """Return whether the setting has an effect, given the other settings' `values`."""
        return self.condition is None or self.condition(values)

    def list_choices(self, values: SettingValues) -> list[str]:
        """Return the keys of the choices to offer, given the other settings' `values`."""
        is_offered = self.choice_condition or (lambda _choice, _values: True)
        return [key for key in self.choices or () if is_offered(key, values)]

    @property
    def has_step_values(self) -> bool:
        return bool(self.value_type == StepValues.__value__)

    @property
    def choice_titles(self) -> dict[str, str]:
        choices = (self.choices or {}).items()
        return {key: choice if isinstance(choice, str) else choice.title for key, choice in choices}


class _SpecOptions(TypedDict, total=False):
    label: str
    help: str
    group: str
    beside: str
    slider_bounds: tuple[float, float]
    bounds: tuple[float, float]
    choices: Mapping[str, str] | Mapping[str, Titled]
    condition: Callable[[SettingValues], bool]
    choice_condition: Callable[[str, SettingValues], bool]
    requirement: str
    summary: str
    is_percentage: bool
    aliases: tuple[str, ...]
    default_help: str


def hyperparameter[T: SettingValue](
    key: str, default: T, value_type: object = None, **options: Unpack[_SpecOptions]
) -> T:
    """Declare a field of a `Config`. The arguments are `HyperparameterSpec`'s fields.

    `value_type` defaults to the type of `default`.
    """
    spec = HyperparameterSpec(key, default, value_type or type(default), **options)
    return field(default=default, metadata={"spec": spec})


@dataclass(frozen=True, kw_only=True)
class Config:
    """An immutable group of settings, validated on construction."""

    def __post_init__(self) -> None:
        for name, spec in self._get_specs_by_field().items():
            if (value := getattr(self, name)) is not spec.default:
                spec.validate(value)

    @classmethod
    def get_specs(cls) -> dict[str, HyperparameterSpec]:
        """Return the specs by key, in the order of declaration."""
        return {spec.key: spec for spec in cls._get_specs_by_field().values()}

    def get_values(self) -> dict[str, SettingValue]:
        """Return the values by key, in the order of declaration."""
        specs = self._get_specs_by_field()
        return {spec.key: getattr(self, name) for name, spec in specs.items()}

    def replace_values(self, values: SettingValues) -> Self:
        """Return a copy with those `values` whose keys are this config's; ignore the others."""
        specs = self._get_specs_by_field().items()
        changes = {name: values[spec.key] for name, spec in specs if spec.key in values}
        return replace(self, **changes) if changes else self

    @classmethod
    @cache
    def _get_specs_by_field(cls) -> dict[str, HyperparameterSpec]:
        return {each.name: each.metadata["spec"] for each in fields(cls) if each.metadata}
