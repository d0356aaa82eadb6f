"""Computes the results of a `ComparisonState` in the background. It never edits the state."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from descentlab.app.api import comparison_planning as planning
from descentlab.app.api import comparison_tasks as tasks
from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.classifiers.scheduler import TaskScheduler
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.results import GridSearchResult, ModelResult
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.table import Table


class ComparisonController(QObject):
    results_changed = Signal()
    progressed = Signal()

    def __init__(self, state: ComparisonState, parent: QObject) -> None:
        super().__init__(parent)
        self.snapshot: ComparisonSnapshot | None = None  # Outdated unless `is_current`.
        self.is_current = False
        self.error: Exception | None = None
        self.case_overrides: planning.CaseOverrides = {}
        self.new_table: Table | None = None  # To predict. It is aligned with the state's table.
        self._state = state
        self._is_started = False
        self._visible_kinds: list[TaskKind] = []
        self._requested_kinds: list[TaskKind] = []  # The visible ones, then earlier requests.
        # Searches have their own thread, so that no other task waits for them or restarts them.
        self._schedulers = [TaskScheduler(self) for _index in range(3)]
        self._fits, self._search, self._inspections = self._schedulers
        for scheduler in self._schedulers:
            scheduler.finished.connect(self._update_schedule)
            scheduler.progressed.connect(self.progressed)

    def start(self) -> None:
        if not self._is_started:
            self._is_started = True
            self._update_schedule()

    def shutdown(self) -> None:
        self._is_started = False
        for scheduler in self._schedulers:
            scheduler.stop()

    def cancel(self) -> None:
        for scheduler in self._schedulers:
            scheduler.cancel()
        self._update_schedule()

    def resume(self) -> None:
        for scheduler in self._schedulers:
            scheduler.cancelled_tasks.clear()
        self._update_schedule()

    def set_state(self, state: ComparisonState) -> None:
        previous, self._state = self._state, state
        if previous.table is not state.table:
            self.case_overrides, self.new_table = {}, None
        if planning.invalidates_fits(previous, state):
            self._requested_kinds = self._visible_kinds
        self._update_schedule()

    def set_case_overrides(self, overrides: planning.CaseOverrides) -> None:
        self.case_overrides = overrides
        self._update_schedule()

    def set_new_table(self, table: Table | None) -> None:
        self.new_table = table
        self._update_schedule()

    def request_inspections(self, *kinds: TaskKind) -> None:
        """Schedule the inspection `kinds` of the visible page first."""
        self._visible_kinds = list(kinds)
        self._requested_kinds = list(dict.fromkeys([*kinds, *self._requested_kinds]))
        self._update_schedule()

    def _update_schedule(self) -> None:
        if self._is_started:
            cache_size = planning.get_cache_size(self._state.table)
            self._schedule_fits(cache_size)
            self._schedule_inspections(cache_size)
        self.results_changed.emit()
        self.progressed.emit()

    def _schedule_fits(self, cache_size: int) -> None:
        config, split_task = self._state.config, tasks.create_split_task(self._state)
        split, fit_tasks = self._fits.outcomes.get(split_task), []
        if isinstance(split, tasks.SplitResult):
            fit_tasks = [
                tasks.create_fit_task(model, split.split, config) for model in config.all_models
            ]
            # An error in the baseline would recur in every model.
            if isinstance(self._fits.outcomes.get(fit_tasks[0]), Exception):
                fit_tasks = fit_tasks[:1]
        search_tasks = [task for task in fit_tasks if task.search_space]
        other_tasks = [task for task in fit_tasks if not task.search_space]
        self._fits.schedule([split_task, *other_tasks], cache_size)
        self._search.schedule(search_tasks, cache_size // 3)

        outcomes = self._fits.get_outcomes(TaskKind.FIT) | self._search.get_outcomes(TaskKind.FIT)
        self.error = tasks.find_error([split, *outcomes.values()])
        results = {
            model: outcomes[model]
            for model in config.all_models
            if isinstance(outcomes.get(model), ModelResult)
        }
        self.is_current = BASELINE in results
        if self.is_current and isinstance(split, tasks.SplitResult):
            self.snapshot = split.create_snapshot(self._state, results)

    def _schedule_inspections(self, cache_size: int) -> None:
        if self.snapshot is None:
            return
        snapshot, focus, kinds = self.snapshot, self._state.focused_model, self._requested_kinds
        # Beside the test estimate, it waits for the fits, which it would slow down.
        is_due = snapshot.comparison.is_complete or self._state.config.summary.is_cross_validated
        if is_due and planning.needs_cross_validation(snapshot.comparison):
            kinds = list(dict.fromkeys([*kinds, TaskKind.CROSS_VALIDATION]))
        inspection_tasks = [
            task
            for kind in kinds
            for task in planning.plan_inspection(
                kind, snapshot, focus, self.case_overrides, self.new_table
            )
        ]
        self._inspections.schedule(inspection_tasks, cache_size)
        outcomes = self.get_inspections(TaskKind.CROSS_VALIDATION)
        self.snapshot = planning.add_validations(snapshot, outcomes)
        if self.is_current and self._state.config.summary.is_cross_validated:
            self.error = self.error or tasks.find_error(outcomes.values())

    def get_inspections(self, kind: TaskKind) -> dict[Any, Any]:
        """Return the available results or exceptions of `kind`, by model."""
        return self._inspections.get_outcomes(kind)

    def create_export_snapshot(self) -> ComparisonSnapshot:
        """Return `snapshot` with the inspections that have been computed, for any model."""
        assert self.snapshot is not None
        return planning.add_inspections(self.snapshot, self._inspections.outcomes)

    @property
    def search(self) -> GridSearchResult | None:
        """The finished search over C and gamma, or else the partial one."""
        finished = None if self.snapshot is None else self.snapshot.comparison.search
        task = self._search.running_task
        is_running = self.is_current and task and task.model == self._state.config.grid_model
        return finished or (self._search.partial_result if is_running else None)

    @property
    def active_task(self) -> tuple[tasks.Task, float] | None:
        """The running task of the highest priority, and its progress from 0 to 1."""
        running = (
            (scheduler.running_task, scheduler.progress_fraction)
            for scheduler in self._schedulers
            if scheduler.is_busy and scheduler.running_task
        )
        return next(running, None)

    @property
    def cancelled_tasks(self) -> set[tuple[TaskKind, str | None]]:
        return {
            (task.kind, task.model)
            for scheduler in self._schedulers
            for task in scheduler.cancelled_tasks
        }

    @property
    def is_fitting(self) -> bool:
        """Whether a result of the verdict is still being computed."""
        is_validating = self._state.config.summary.is_cross_validated and self._inspections.is_busy
        return self._fits.is_busy or self._search.is_busy or is_validating

    @property
    def is_busy(self) -> bool:
        return self.is_fitting or self._inspections.is_busy
