"""The Classifiers tab's state and undo history. Its controller computes the results."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Concatenate

from PySide6.QtCore import QObject, Signal

from descentlab.app.api.comparison_planning import get_focused_result
from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.api.table_prediction import TablePrediction
from descentlab.app.classifiers.controller import ComparisonController
from descentlab.app.export.comparison import export_comparison
from descentlab.app.export.table_prediction import export_prediction
from descentlab.app.export.text import CsvFormat
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.runtime.undo_history import UndoHistory
from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.results import Comparison, ModelResult
from descentlab.core.progress import Progress
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.experiments.comparison_edits import add_recent_table, set_test_table
from descentlab.data.experiments.comparison_state import (
    ComparisonState,
    create_initial_state,
    create_state,
    select_feature_pair,
)
from descentlab.data.selection import Selection
from descentlab.data.table import Table


class TableRole(Enum):
    """What a second table is opened for."""

    TEST = auto()
    PREDICTION = auto()


class ComparisonStore(QObject):
    state_changed = Signal()
    results_changed = Signal()  # Also emitted at every change of state.
    progressed = Signal()
    descent_requested = Signal(object, object)
    second_table_requested = Signal(object)  # A `TableRole`.
    prediction_export_requested = Signal()

    def __init__(self, state: ComparisonState | None = None) -> None:
        super().__init__()
        self.state = state or create_initial_state()
        self.tables: list[Table] = [] if self.state.table.builtin else [self.state.table]
        self.exported_path: Path | None = None
        self._action_error: Exception | None = None
        self._history: UndoHistory[ComparisonState] = UndoHistory()
        self.controller = ComparisonController(self.state, self)
        self.controller.results_changed.connect(self.results_changed)
        self.controller.progressed.connect(self.progressed)
        self.load_executor = LatestTaskExecutor(self)
        self.export_executor = LatestTaskExecutor(self)
        for executor in (self.load_executor, self.export_executor):
            executor.busy_changed.connect(self.progressed)

    # Editing

    def restore_state(self, state: ComparisonState, merge_key: str | None = None) -> None:
        if state != self.state:
            self._history.push(self.state, merge_key)
            self._apply_state(state)

    def apply_edit[**P](
        self,
        edit: Callable[Concatenate[ComparisonState, P], ComparisonState],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> bool:
        """Apply `edit` to the state. If it raises, report the error and return False."""
        try:
            state = edit(self.state, *args, **kwargs)
        except DescentLabError as error:
            self.report_error(error)
            return False
        self.restore_state(state)
        return True

    def set_selection(self, selection: Selection) -> None:
        self.restore_state(replace(self.state, selection=selection))

    def set_config(self, config: EvaluationConfig) -> None:
        self.restore_state(replace(self.state, config=config))

    def set_threshold(self, threshold: float | None) -> None:
        if (result := self.focused_result) is not None:
            self.restore_state(
                replace(self.state, focused_model=result.model, threshold=threshold), "threshold"
            )

    def set_table(self, table: Table, selection: Selection | None = None) -> bool:
        return self.apply_edit(lambda _state: create_state(table, selection))

    def add_table(self, table: Table) -> None:
        if table.builtin is None and table not in self.tables:
            self.tables = add_recent_table(self.tables, table, self.state.table)
            self.results_changed.emit()

    def open_builtin(self, key: str) -> None:
        def show_table(table: Table) -> None:
            self.set_table(table)

        self.load_executor.submit(lambda _progress: load_builtin(key), show_table)

    def load_second_table(self, table: Table, role: TableRole) -> None:
        """Align `table` with the current one in the background, and then use it as `role`."""
        reference = self.state.table

        def align(progress: Progress) -> Table:
            from descentlab.data.matching.alignment import align_table

            return align_table(table, reference, progress)

        def use_table(aligned: Table) -> None:
            if role is TableRole.TEST:
                self.apply_edit(set_test_table, aligned)
            else:
                self.controller.set_new_table(aligned)

        self.load_executor.submit(align, use_table, on_error=self.report_error)

    def send_feature_pair(self) -> None:
        if (pair := self.feature_pair) is not None:
            selection = replace(self.state.selection, features=pair)
            self.descent_requested.emit(self.state.table, selection)

    @property
    def can_undo(self) -> bool:
        return self._history.can_undo

    @property
    def can_redo(self) -> bool:
        return self._history.can_redo

    def undo(self) -> None:
        if self.can_undo:
            self._apply_state(self._history.undo(self.state))

    def redo(self) -> None:
        if self.can_redo:
            self._apply_state(self._history.redo(self.state))

    def _apply_state(self, state: ComparisonState) -> None:
        self.state = state
        self._action_error = self.exported_path = None
        self.load_executor.cancel()
        self.controller.set_state(state)
        self.add_table(state.table)
        self.state_changed.emit()

    # The controller's lifecycle and results, as the window and the lessons use them

    def start(self) -> None:
        self.controller.start()

    def shutdown(self) -> None:
        self.load_executor.cancel()
        self.export_executor.cancel()
        self.controller.shutdown()

    def cancel(self) -> None:
        self.load_executor.cancel()
        self.controller.cancel()

    @property
    def is_busy(self) -> bool:
        return self.load_executor.is_busy or self.export_executor.is_busy or self.controller.is_busy

    @property
    def comparison(self) -> Comparison | None:
        return self.controller.snapshot.comparison if self.controller.snapshot else None

    @property
    def focused_result(self) -> ModelResult | None:
        return (
            get_focused_result(self.comparison, self.state.focused_model)
            if self.comparison
            else None
        )

    @property
    def threshold(self) -> float | None:
        """None while the focused model uses its default threshold."""
        result = self.focused_result
        return self.state.threshold if result and result.model == self.state.focused_model else None

    @property
    def feature_pair(self) -> tuple[str, str] | None:
        snapshot = self.controller.snapshot
        if snapshot and self.controller.is_current:
            return snapshot.feature_pair
        return select_feature_pair(self.state)

    # Messages and exports

    @property
    def error(self) -> Exception | None:
        return self._action_error or self.controller.error

    def report_error(self, error: Exception) -> None:
        self._set_messages(error, None)

    def clear_messages(self) -> None:
        self._set_messages(None, None)

    def _set_messages(self, error: Exception | None, exported_path: Path | None) -> None:
        self._action_error, self.exported_path = error, exported_path
        self.results_changed.emit()

    @property
    def can_export(self) -> bool:
        is_complete = self.controller.is_current and not self.controller.is_fitting
        return is_complete and not self.export_executor.is_busy

    def export_comparison(
        self, kind: str, path: Path, csv_format: CsvFormat = CsvFormat.COMMA
    ) -> None:
        snapshot = self.controller.create_export_snapshot()
        self._submit_export(path, lambda: export_comparison(snapshot, kind, path, csv_format))

    @property
    def table_prediction(self) -> TablePrediction | None:
        """The focused model's predictions for a table, if they are current."""
        outcomes = self.controller.get_inspections(TaskKind.TABLE_PREDICTION).values()
        results = (outcome for outcome in outcomes if isinstance(outcome, TablePrediction))
        return next(results, None) if self.controller.is_current else None

    def export_prediction(
        self, prediction: TablePrediction, path: Path, csv_format: CsvFormat
    ) -> None:
        self._submit_export(path, lambda: export_prediction(prediction, path, csv_format))

    def _submit_export(self, path: Path, write: Callable[[], None]) -> None:
        self.export_executor.submit(
            lambda _progress: write(),
            lambda _result: self._set_messages(None, path),
            on_error=self.report_error,
        )
