"""A command's options as keyword arguments. Each is converted by the command's own parser."""

import csv
import difflib
import io
import os
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from descentlab.app.messages.numbers import parse_number
from descentlab.data.read_options import FrameSource

type Options = Mapping[str, object]

_NUMBER_TYPES: dict[object, tuple[type, str]] = {
    int: (Integral, "an integer"),
    parse_number: (Real, "a number"),
}
_ITEM_SEPARATORS = {"c": ":", "gamma": ":", "size": "x"}  # Other sequences have commas.
_MAX_REPR_LENGTH = 120


class KeywordParser:
    """Makes the `Namespace` that the command would parse from equivalent options."""

    def __init__(self, add_arguments: Callable[[ArgumentParser], None]) -> None:
        self._parser = ArgumentParser(add_help=False)
        add_arguments(self._parser)
        self._actions = {
            name.removeprefix("--").replace("-", "_"): action
            for action in self._parser._actions
            for name in action.option_strings
            if not name.startswith("--no-")
        }

    def parse(self, options: Options) -> Namespace:
        """An option whose value is None keeps its default.

        Raises:
            TypeError: If a keyword is unknown, or its value has the wrong type.
            ValueError: If the command would reject a value.
        """
        args = self._parser.parse_args([])
        for key, value in options.items():
            if key not in self._actions:
                similar = difflib.get_close_matches(key.removeprefix("learning_"), self._actions, 1)
                hint = f". Did you mean {similar[0]!r}?" if similar else ""
                raise TypeError(f"unexpected keyword argument {key}={format_value(value)}{hint}")
            if value is not None:
                self._apply_option(args, key, value)
        return args

    def _apply_option(self, args: Namespace, key: str, value: object) -> None:
        action = self._actions[key]
        if action.nargs == 0:
            if not isinstance(value, bool | np.bool_):
                raise create_type_error(key, "True or False", value)
            setattr(args, action.dest, bool(value))
        elif isinstance(action.default, list) or isinstance(getattr(args, action.dest), list):
            for item in _list_occurrences(key, value):
                action(self._parser, args, self._convert_value(action, key, item))
        else:
            setattr(args, action.dest, self._convert_value(action, key, value))

    def _convert_value(self, action: Action, key: str, value: object) -> Any:
        if key == "race" and isinstance(value, Mapping):
            return self._parse_race(value)
        if key == "test_table" and isinstance(value, pd.DataFrame):
            return FrameSource(value, key)
        if action.type in _NUMBER_TYPES:
            number_type, description = _NUMBER_TYPES[action.type]
            if isinstance(value, bool) or not isinstance(value, number_type):
                raise create_type_error(key, description, value)
        text = format_argument(key, value)
        if action.choices is not None and text not in action.choices:
            choices = tuple(map(str, action.choices))
            raise ValueError(f"{key} must be one of {choices}, got {format_value(value)}")
        try:
            return action.type(text) if callable(action.type) else text
        except ArgumentTypeError as error:
            raise ValueError(f"invalid {key}={format_value(value)}: {error}") from None
        except ValueError:
            raise ValueError(f"{key} must be finite numbers, got {format_value(value)}") from None

    def _parse_race(self, changes: Options) -> Namespace:
        from descentlab.app.cli.fit_options import add_run_options

        return KeywordParser(add_run_options).parse(changes)


def format_argument(key: str, value: object) -> str:
    """Return `value` as it would be typed after the option `key`, with all its digits."""
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, Real):
        return str(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, Mapping):
        value = [f"{name}:{format_argument(key, item)}" for name, item in value.items()]
    if not isinstance(value, Iterable) or isinstance(value, bytes | set | pd.DataFrame):
        raise create_type_error(key, "a string, a number or a sequence", value)
    items = value.ravel() if isinstance(value, np.ndarray) else value
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=_ITEM_SEPARATORS.get(key, ","), lineterminator="")
    writer.writerow(format_argument(key, item) for item in items)
    return buffer.getvalue()


def format_value(value: object) -> str:
    """Return a `repr` that fits an error message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= _MAX_REPR_LENGTH else text[:_MAX_REPR_LENGTH] + "…"


def create_type_error(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, got {format_value(value)}")


def _list_occurrences(key: str, value: object) -> list[object]:
    """Return a value for each time that a repeatable option would be given."""
    if key == "set" and isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    return list(value) if isinstance(value, list | tuple) else [value]
