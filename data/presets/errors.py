"""Errors in loading a preset."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError


@dataclass(eq=False)
class PresetNeedsFileError(DescentLabError):
    template = "preset {key!r} requires a copy of {file_name!r}"
    key: str
    file_name: str


@dataclass(eq=False)
class WrongPresetFileError(DescentLabError):
    template = "{table_name!r} must have the columns {columns} of {file_name!r}"
    table_name: str
    file_name: str
    columns: tuple[str, ...]
