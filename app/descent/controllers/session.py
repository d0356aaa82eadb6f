"""The Descent tab's user state: the settings, their undo history and the user's data."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from descentlab.app.api.run_comparison import ComparisonRequest
from descentlab.app.runtime.undo_history import UndoHistory
from descentlab.core.dataset import Dataset
from descentlab.core.descent.config import RunConfig
from descentlab.core.errors import DescentLabError
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.datasets.painting import is_blank_dataset
from descentlab.data.experiments import descent_edits
from descentlab.data.experiments.descent_state import (
    DataSource,
    DescentState,
    PaintedData,
    TableData,
)
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.experiments.network_edits import apply_model_change, select_model
from descentlab.data.table import Table


class _UndoEntry(NamedTuple):
    state: DescentState
    paintings: tuple[Dataset, ...]


class DescentSession(QObject):
    """Only the user's edits change it. It computes nothing, and no result is written to it.

    `resolve_rate` returns a state with an automatic rate replaced by the one on screen, if any.
    An edit starts from that, so a selected rate stays until an edit calls for another.
    """

    changed = Signal()
    edited = Signal()  # Before `changed`, unless only the view changes.
    rejected = Signal(object)  # The error of an edit that was not applied.

    def __init__(
        self, state: DescentState, resolve_rate: Callable[[DescentState], DescentState]
    ) -> None:
        super().__init__()
        self.state, self._resolve_rate = state, resolve_rate
        self.tables: list[Table] = []  # The user's, listed beside the built-in data.
        self.paintings: tuple[Dataset, ...] = ()  # Never dropped: there is no other copy.
        self.is_start_draggable = True  # A lesson step can disable it.
        self._history: UndoHistory[_UndoEntry] = UndoHistory()
        self._drag_start: _UndoEntry | None = None
        self._has_drag_published = False
        self._register_source()

    def apply_settings(self, values: SettingValues, merge_key: str | None = None) -> None:
        """Edit settings by key. Quick edits with one `merge_key` form one undo step."""
        if "start" in values and self.is_dragging and not self.is_start_draggable:
            return
        previous = self._resolve_rate(self.state)
        values = apply_model_change(previous, values)
        try:
            state = descent_edits.apply_settings(previous, values)
        except DescentLabError as error:
            self.rejected.emit(error)
            return
        if "start" in values and state.view.moves_all_starts:
            state = descent_edits.share_start(state)
        if "rate" not in values:
            state = descent_edits.reset_outdated_rate(previous, state)
        self.set_state(state, merge_key)

    def set_source(self, source: DataSource, keeps_model: bool = False) -> None:
        """Switch to other data, and to a network if they need one, unless `keeps_model`."""
        previous = self._resolve_rate(self.state)
        model = previous.training.model if keeps_model else select_model(previous, source)
        values = apply_model_change(previous, {"model": model}, source)
        state = descent_edits.apply_settings(previous, values)
        self.set_state(descent_edits.replace_source(state, source))

    def update_source(self, source: DataSource) -> None:
        """Change the points or columns of the same data, keeping the start and the view."""
        previous = self._resolve_rate(self.state)
        state = descent_edits.adapt_to_task(replace(previous, source=source))
        self.set_state(descent_edits.reset_outdated_rate(previous, state))

    def edit_function(self, source: FunctionSource) -> None:
        """Change the formula. Edits in quick succession form one undo step."""
        state = descent_edits.edit_function(self._resolve_rate(self.state), source)
        self.set_state(state, merge_key="function")

    def set_pinned_runs(self, pinned_runs: tuple[RunConfig, ...]) -> None:
        self.set_state(replace(self._resolve_rate(self.state), pinned_runs=pinned_runs))

    def set_state(self, state: DescentState, merge_key: str | None = None) -> None:
        self.edited.emit()
        undo_entry = self._create_undo_entry()
        if state != undo_entry.state and not self.is_dragging:
            self._history.push(undo_entry, merge_key)
        elif state.source != undo_entry.state.source:
            self._remove_painting(undo_entry.state.source)  # Its edited version replaces it.
        self._publish(state)

    def update_view(self, values: SettingValues) -> None:
        """Edit `ViewConfig` settings by key, without an undo step."""
        self._publish(replace(self.state, view=self.state.view.replace_values(values)))

    def move_playhead(self, epoch: float | None) -> None:
        """Emit nothing: no control depends on it, and it moves in every frame."""
        self.state = replace(self.state, epoch=epoch)

    def add_table(self, table: Table) -> None:
        """List a user's table, in place of any other that is not in use."""
        if table.builtin is None and table not in self.tables:
            source = self.state.source
            used = source.table if isinstance(source, TableData) else None
            self.tables = [*(each for each in self.tables if each is used), table]
            self.changed.emit()

    @property
    def is_dragging(self) -> bool:
        return self._drag_start is not None

    @property
    def is_painting(self) -> bool:
        """Whether the drag in progress has changed the data."""
        start = self._drag_start
        return start is not None and start.state.source is not self.state.source

    def begin_drag(self) -> None:
        """Until `end_drag`, scaling and axes are frozen, and all edits form one undo step."""
        self._drag_start, self._has_drag_published = self._create_undo_entry(), False

    def end_drag(self) -> None:
        was_painting, start = self.is_painting, self._drag_start
        state = self._resolve_rate(self.state)
        self._drag_start = None
        if start is None or not self._has_drag_published:
            return
        start = start._replace(state=self._resolve_rate(start.state))
        if ComparisonRequest(state).cache_key != ComparisonRequest(start.state).cache_key:
            self._history.push(start)
        if was_painting and isinstance(state.source, PaintedData):
            # A new identity, so that no problem with the frozen scaling is reused.
            self._remove_painting(state.source)
            state = replace(state, source=PaintedData(replace(state.source.dataset)))
        self._publish(state)

    @property
    def can_undo(self) -> bool:
        return self._history.can_undo and not self.is_dragging

    @property
    def can_redo(self) -> bool:
        return self._history.can_redo and not self.is_dragging

    def undo(self) -> None:
        if self.can_undo:
            state, self.paintings = self._history.undo(self._create_undo_entry())
            self._publish(state)

    def redo(self) -> None:
        if self.can_redo:
            state, self.paintings = self._history.redo(self._create_undo_entry())
            self._publish(state)

    def clear_history(self) -> None:
        self._history = UndoHistory()
        self.changed.emit()

    def _create_undo_entry(self) -> _UndoEntry:
        return _UndoEntry(self._resolve_rate(self.state), self.paintings)

    def _publish(self, state: DescentState) -> None:
        self.state, self._has_drag_published = state, True
        self._register_source()
        self.changed.emit()

    def _remove_painting(self, source: DataSource) -> None:
        self.paintings = tuple(each for each in self.paintings if PaintedData(each) != source)

    def _register_source(self) -> None:
        source = self.state.source
        if isinstance(source, PaintedData) and source.dataset not in self.paintings:
            painted = (each for each in self.paintings if not is_blank_dataset(each))
            self.paintings = (*painted, source.dataset)
        elif isinstance(source, TableData):
            self.add_table(source.table)
