"""A preset: a state of the Descent tab, and the published numbers that it reproduces."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.errors import DescentLabError
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.experiments.descent_edits import adapt_to_task, apply_settings
from descentlab.data.experiments.descent_state import (
    DataSource,
    DescentState,
    TableData,
    create_table_source,
)
from descentlab.data.presets.errors import PresetNeedsFileError, WrongPresetFileError
from descentlab.data.selection import create_selection
from descentlab.data.table import Column, ColumnKind, Table

_ROUNDING_ERROR = 1e-10  # Relative. A published number may have more digits than are reproducible.


class Quantity(Enum):
    """What a published number measures. `PublishedValue.index` selects an element."""

    WEIGHT = auto()
    ORIGINAL_UNIT_WEIGHT = auto()
    OPTIMAL_WEIGHT = auto()
    SLICE_MINIMUM = auto()  # Over w₁ and w₂, at the current w₀.
    LOSS = auto()
    INITIAL_LOSS = auto()
    ACCURACY = auto()
    R_SQUARED = auto()
    ROW_COUNT = auto()
    EIGENVALUE = auto()  # Of the Hessian, increasing.
    STABLE_RATE_LIMIT = auto()
    FIRST_INPUT = auto()  # This and the next two are of the first row.
    FIRST_OUTPUT = auto()
    FIRST_LOSS = auto()
    PROBABILITY = auto()  # Of a class, at `PublishedValue.features`.


@dataclass(frozen=True)
class PublishedValue:
    label: str
    text: str  # With the digits that the source prints.
    quantity: Quantity
    index: int = 0
    run_index: int = 0  # 0 is the current run, and the pinned ones follow.
    tolerance: float = 0.0  # If 0, half a unit of the last digit.
    features: tuple[float, ...] = ()

    @property
    def decimal_count(self) -> int:
        return len(self.text.partition(".")[2])

    def agrees_with(self, value: float) -> bool:
        expected = float(self.text)
        if not np.isfinite(expected):
            return value == expected
        tolerance = self.tolerance or float(Decimal("0.5").scaleb(-self.decimal_count))
        return abs(value - expected) <= tolerance + _ROUNDING_ERROR * max(abs(expected), 1e-3)


def list_weights(
    *texts: str,
    quantity: Quantity = Quantity.WEIGHT,
    labels: Sequence[str] = ("w₀", "w₁", "w₂"),
    run_index: int = 0,
    tolerance: float = 0.0,
) -> tuple[PublishedValue, ...]:
    return tuple(
        PublishedValue(labels[index], text, quantity, index, run_index, tolerance)
        for index, text in enumerate(texts)
    )


@dataclass(frozen=True)
class UserFile:
    """A course's table, which is not distributed with the app. Its last column is the target."""

    name: str
    columns: tuple[str, ...]
    task: Task
    positive: str | None = None
    has_header: bool = True  # If not, `columns` names all of the file's, in order.
    unused_columns: tuple[str, ...] = ()
    target_unit: float = 1.0  # The course divides the target by this.

    def create_source(self, table: Table) -> TableData:
        """Raise `WrongPresetFileError` unless `table` has this file's columns."""
        error = WrongPresetFileError(table.name, self.name, self.columns)
        try:
            found = list(map(table.get_column, self.columns) if self.has_header else table.columns)
        except DescentLabError:
            raise error from None
        numeric = found if self.task is Task.REGRESSION else found[:-1]
        if len(found) != len(self.columns) or any(c.kind is not ColumnKind.NUMBER for c in numeric):
            raise error
        found[-1] = replace(found[-1], values=found[-1].values / self.target_unit)
        columns = tuple(
            replace(column, name=name, exclusion_reason=None)
            for column, name in zip(found, self.columns, strict=True)
            if name not in self.unused_columns
        )
        table = Table(table.name, columns, target=self.columns[-1], source=table.source)
        return _select_all_columns(table, self.task, self.positive)


class ApgarFile(UserFile):
    """The second lab's table. Its reader has already chosen the lab's columns and rows."""

    def create_source(self, table: Table) -> TableData:
        if not table.has_lab_shape:
            raise WrongPresetFileError(table.name, self.name, self.columns)
        return create_table_source(table, uses_all_features=True)


def create_numeric_source(
    name: str, columns: Mapping[str, Sequence[float] | FloatArray], task: Task = Task.REGRESSION
) -> TableData:
    """Return a table of `columns`, whose last one is the target; 1 is the positive class."""
    items = (Column(key, ColumnKind.NUMBER, np.array(columns[key], float)) for key in columns)
    table = Table(name, tuple(items), target=list(columns)[-1])
    return _select_all_columns(table, task, "1" if task is Task.BINARY else None)


def _select_all_columns(table: Table, task: Task, positive: str | None) -> TableData:
    *features, target = table.column_names
    selection = create_selection(table, target, positive, features, tasks=(task,))
    return create_table_source(table, selection, uses_all_features=True)


@dataclass(frozen=True)
class Preset:
    """Texts are English; `app` translates them."""

    key: str  # Public: `fit --preset` takes it, and experiments save it.
    course: str
    title: str
    description: str
    data: Callable[[], DataSource] | UserFile
    settings: SettingValues
    published: tuple[PublishedValue, ...]
    pinned: tuple[SettingValues, ...] = ()  # Each changes `settings`.
    thumbnail: str = "data"  # The panel that it imitates: "data", "contours" or "curve".

    @property
    def user_file(self) -> UserFile | None:
        return self.data if isinstance(self.data, UserFile) else None

    @property
    def shows_start(self) -> bool:
        """Whether the published numbers are those of the starting weights, not the final ones."""
        return self.settings.get("epoch") == 0

    def create_state(self, table: Table | None = None) -> DescentState:
        """Return the preset's state. `table` is the user's copy of `user_file`, if it has one."""
        if not isinstance(self.data, UserFile):
            source = self.data()
        elif table is None:
            raise PresetNeedsFileError(self.key, self.data.name)
        else:
            source = self.data.create_source(table)
        state = adapt_to_task(DescentState(source=source))
        state = apply_settings(state, {**self.settings, "preset": self.key})
        return replace(state, pinned_runs=tuple(map(state.run_config.apply_settings, self.pinned)))
