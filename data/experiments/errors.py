"""Errors in opening or replacing a saved experiment."""

from dataclasses import dataclass
from pathlib import Path

from descentlab.core.errors import DescentLabError


@dataclass(eq=False)
class InvalidEntryError(DescentLabError):
    template = "{entry} is missing, unknown or invalid"
    entry: str  # A path such as "descent.pinned[0].settings.rate".


@dataclass(eq=False)
class NotAnExperimentError(DescentLabError):
    template = "{name} is not valid JSON in the experiment format"
    name: str


@dataclass(eq=False)
class ExperimentVersionError(DescentLabError):
    template = "{name} has the unsupported format version {version}"
    name: str
    version: int


@dataclass(eq=False)
class CorruptExperimentError(DescentLabError):
    template = "{name} is corrupt: {cause}"
    name: str
    cause: DescentLabError


@dataclass(eq=False)
class TabNotSavedError(DescentLabError):
    template = "{name} contains no state for the tab {tab!r}"
    name: str
    tab: str


@dataclass(eq=False)
class DataLossError(DescentLabError):
    template = "replacing {path} may remove the only copy of its data {data_names}"
    path: Path
    data_names: tuple[str, ...]  # "" is a painting. Empty if the file cannot be loaded.
