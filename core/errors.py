"""Errors caused by input. They carry values, which `app.messages` translates into sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar


class DescentLabError(Exception):
    """Invalid input, as opposed to a bug. `str()` fills `template` with the error's fields."""

    template: ClassVar[str] = "invalid input"

    def __str__(self) -> str:
        return self.template.format_map(vars(self))


@dataclass(eq=False)
class OutOfRangeError(DescentLabError):
    template = "{setting} must be in the range [{minimum}, {maximum}], got {value}"
    setting: str
    value: float
    minimum: float
    maximum: float


@dataclass(eq=False)
class UnknownChoiceError(DescentLabError):
    template = "{setting} must be one of {choices}, got {value!r}"
    setting: str
    value: str
    choices: tuple[str, ...]


def check_range(setting: str, value: float, minimum: float, maximum: float) -> None:
    """Raise `OutOfRangeError` unless `minimum` ≤ `value` ≤ `maximum`. NaN is out of range."""
    if not minimum <= value <= maximum:
        raise OutOfRangeError(setting, value, minimum, maximum)


def check_choice(setting: str, value: str, choices: Iterable[str]) -> None:
    """Raise `UnknownChoiceError` unless `value` is one of `choices`."""
    if value not in choices:
        raise UnknownChoiceError(setting, value, tuple(choices))
