"""Tunes every optimizer on a worker, and then pins them all in one edit."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from descentlab.app.api.optimizer_race import tune_optimizers
from descentlab.app.api.run_comparison import ComparisonRequest, ProblemCache, RunComparison
from descentlab.app.descent.controllers.session import DescentSession
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.core.descent.config import RunConfig
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.network_edits import list_seed_rivals


class RaceController(QObject):
    """Any edit of the runs cancels the tuning, whose rates would be another problem's."""

    changed = Signal()

    def __init__(self, session: DescentSession) -> None:
        super().__init__(session)
        self._session = session
        self._executor = LatestTaskExecutor(self)
        self._cache_key: object = None  # Of the state being tuned, or of the race made from it.
        self.replaced_count: int | None = None  # Of pinned runs; None unless a race is unedited.
        session.changed.connect(self._discard_outdated_race)

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    def start_race(self, previous: RunComparison) -> None:
        """Race on the session's state, reusing the problem of `previous` if it is the same."""
        request = ComparisonRequest(self._session.state, previous)
        self._cache_key, self.replaced_count = _get_race_key(request.state), None
        task = partial(_tune_request, request)
        self._executor.submit(task, self._pin_runs, on_error=self._session.rejected.emit)
        self.changed.emit()

    def race_seeds(self, state: DescentState) -> None:
        """Race `state`'s network, whose rate is known, against those of the next seeds."""
        self._executor.cancel()
        self._pin_runs([state.run_config, *list_seed_rivals(state.run_config)])

    def _pin_runs(self, configs: list[RunConfig]) -> None:
        previous = self._session.state
        state = previous.replace_run_config(configs[0])
        state = replace(state, pinned_runs=tuple(configs[1:]), is_rate_automatic=False)
        self._cache_key = _get_race_key(state)
        self.replaced_count = sum(config not in configs for config in previous.pinned_runs)
        self._session.set_state(state)

    def _discard_outdated_race(self) -> None:
        if _get_race_key(self._session.state) != self._cache_key:
            self._cache_key = self.replaced_count = None
            self._executor.cancel()


def _get_race_key(state: DescentState) -> object:
    """Return a value that every undoable edit changes, so that Undo still means the race."""
    return ComparisonRequest(state).cache_key, state.threshold


def _tune_request(request: ComparisonRequest, progress: Progress) -> list[RunConfig]:
    problem = ProblemCache(request).get_problem(request.state.preprocessing)
    return tune_optimizers(problem, request.state.run_config, progress)
