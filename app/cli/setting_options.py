"""Command-line options generated from `HyperparameterSpec`s."""

from argparse import Action, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable

from descentlab.app.cli.parser import UsageError
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import parse_counts, parse_number
from descentlab.core.hyperparameters import (
    HyperparameterSpec,
    SettingValue,
    SettingValues,
    StepValues,
    WhenChoice,
)


def format_option(key: str) -> str:
    return "--" + key.replace("_", "-")


def add_setting_options(
    add_argument: Callable[..., Action], specs: Iterable[HyperparameterSpec]
) -> None:
    """Add an option for each of `specs`. One that is not given is None."""
    for spec in specs:
        names = [format_option(key) for key in (spec.key, *spec.aliases)]
        description = _(spec.help).replace("%", "%%")
        if spec.default not in (None, ()):
            description += " " + _("Default: {value}.").format(
                value=_(spec.default_help) if spec.default_help else spec.default
            )
        if spec.choices is not None:
            add_argument(*names, choices=spec.choices, help=description)
        elif spec.value_type in (bool, bool | None):
            add_argument(*names, action=BooleanOptionalAction, help=description)
        elif spec.has_step_values:
            add_argument(*names, type=_parse_step_values, metavar="STEP:X,…", help=description)
        elif spec.value_type == tuple[int, ...]:
            add_argument(*names, type=_parse_counts, metavar="N,N,…", help=description)
        elif isinstance(spec.default, tuple):
            add_argument(*names, type=_parse_numbers, metavar="X,Y,…", help=description)
        elif spec.value_type is int:
            add_argument(*names, type=int, metavar="N", help=description)
        else:
            add_argument(*names, type=parse_number, metavar="X", help=description)


def read_setting_options(
    args: Namespace, specs: Iterable[HyperparameterSpec], current: SettingValues
) -> dict[str, SettingValue]:
    """Return the options of `specs` that `args` gives, by key, with the choices that they imply.

    An option that belongs to one choice selects it: `--degree` implies `--expansion polynomial`.
    `current` has the values that the options will change.
    """
    specs = [spec for spec in specs if getattr(args, spec.key) is not None]
    values: dict[str, SettingValue] = {spec.key: getattr(args, spec.key) for spec in specs}
    specs = [spec for spec in specs if values[spec.key] is not False]  # `--no-X` implies nothing.
    for spec in sorted(specs, key=_count_choices):  # What one implies may satisfy another.
        condition = spec.condition
        if not isinstance(condition, WhenChoice) or condition({**current, **values}):
            continue
        if condition.key not in values and len(condition.choices) == 1:
            values[condition.key] = condition.choices[0]
        elif condition.is_strict:
            message = _("{option} needs --{choice} {values}.").format(
                option=format_option(spec.key),
                choice=format_option(condition.key).removeprefix("--"),
                values="|".join(condition.choices),
            )
            raise UsageError(message)
    for spec in specs:
        if spec.requirement and not spec.applies_to({**current, **values}):
            message = _("{option} needs {requirement}.").format(
                option=format_option(spec.key), requirement=_(spec.requirement)
            )
            raise UsageError(message)
    return values


def _count_choices(spec: HyperparameterSpec) -> int:
    return len(spec.condition.choices) if isinstance(spec.condition, WhenChoice) else 0


def _parse_numbers(text: str) -> tuple[float, ...]:
    return tuple(map(parse_number, text.split(";" if ";" in text else ",")))


def _parse_counts(text: str) -> tuple[int, ...]:
    try:
        return parse_counts(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _parse_step_values(text: str) -> StepValues:
    items = text.split(";" if ";" in text else ",") if text.strip() else []
    try:
        pairs = [item.split(":") for item in items]
        return tuple(sorted((int(step), parse_number(value)) for step, value in pairs))
    except ValueError:
        message = _("“{text}” is not a list of steps with values, such as 20:0.01,40:0.001")
        raise ArgumentTypeError(message.format(text=text)) from None
