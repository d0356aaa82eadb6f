"""Turns the Descent tab's state into the snapshot that every panel shows."""

import time
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from descentlab.app.api.playback import PlaybackSnapshot, create_snapshot, estimate_playback_cost_ms
from descentlab.app.api.run_comparison import ComparisonRequest, RunComparison, compute_comparison
from descentlab.app.descent.controllers.background_result import BackgroundResult
from descentlab.app.descent.controllers.basin_controller import BasinController
from descentlab.app.descent.controllers.highlight import Highlight
from descentlab.app.descent.controllers.player import Player
from descentlab.app.descent.controllers.race_controller import RaceController
from descentlab.app.descent.controllers.rate_sweep import RateSweepController
from descentlab.app.descent.controllers.session import DescentSession
from descentlab.app.descent.controllers.slice_controller import SliceController
from descentlab.app.descent.controllers.transition import Transition
from descentlab.app.runtime import kernel_cache
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.runtime.frame_priority import begin_frame
from descentlab.core.progress import Progress
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.experiments.descent_state import (
    DescentState,
    create_table_source,
    load_iris_source,
)
from descentlab.data.selection import Selection
from descentlab.data.table import Table

# A task runs at least this long, so that a continuously moving slider still shows results.
_THROTTLE_MS = 120
_PRECOMPILE_DELAY_MS = 8_000  # After the launch, and after the linear kernels have compiled.
_MAX_UI_THREAD_MS = 4.0
_MAX_UI_THREAD_RUN_MS = 1.0  # Lower, since the analysis of a diverged run takes several trials.


class DescentController(QObject):
    """Controls edit `session`. Panels draw `snapshot` on `snapshot_changed`.

    The marks that move with a step are drawn at `transition.points`.
    """

    state_changed = Signal()
    snapshot_changed = Signal()
    status_changed = Signal()
    panel_requested = Signal(str)  # The key of a panel that shows the result of a click.

    def __init__(
        self, state: DescentState | None = None, known: RunComparison | None = None
    ) -> None:
        super().__init__()
        self.session = DescentSession(state or DescentState(), self._resolve_rate)
        self.session.setParent(self)
        self.slices, self.rate_sweep = SliceController(self), RateSweepController(self)
        self.transition, self.basins = Transition(self), BasinController(self)
        self.race = RaceController(self.session)
        self.race.changed.connect(self.state_changed)
        self.player, self.highlight = Player(self, self), Highlight(self)
        self._background_results: dict[str, BackgroundResult] = {}
        self.error: Exception | None = None
        self.progress = 0.0
        self.task_start_time: float | None = None
        self._run_executor = LatestTaskExecutor(self)
        self._snapshot_executor = LatestTaskExecutor(self)
        self._source_executor = LatestTaskExecutor(self)
        self._precompile_timer = QTimer(self, singleShot=True, interval=_PRECOMPILE_DELAY_MS)
        self._precompile_timer.timeout.connect(self._precompile_network_kernels)
        self._throttle_timer = QTimer(self, singleShot=True, interval=_THROTTLE_MS)
        self._throttle_timer.timeout.connect(self._submit_pending_request)
        self.transition.changed.connect(begin_frame)
        self.session.changed.connect(self._on_session_changed)
        self.session.edited.connect(self._source_executor.cancel)
        self.session.rejected.connect(self.report_error)

        request = ComparisonRequest(self.session.state, known)
        self._submitted = replace(request, previous=None)
        self._automatic_state: DescentState | None = None  # Whose rate is in the next config.
        self._resolved_training = request.state.training
        self._comparison: RunComparison = compute_comparison(request, Progress())
        self._store_comparison(self._comparison)
        self.snapshot = create_snapshot(self._comparison, request.state, Progress())
        self.transition.set_snapshot(self.snapshot)

    def start(self) -> None:
        """Load the compiled kernels. Call it once the first frame is on screen."""
        task = partial(kernel_cache.load_backend, in_child=True)
        LatestTaskExecutor(self).submit(task, lambda _backend: self._request_rate_sweep())
        self._precompile_timer.start()

    def _precompile_network_kernels(self) -> None:
        LatestTaskExecutor(self).submit(kernel_cache.precompile_network_kernels, lambda _none: None)

    def shutdown(self) -> None:
        self._precompile_timer.stop()
        self.player.pause()
        self._throttle_timer.stop()
        self.rate_sweep.cancel()
        for executor in self.findChildren(LatestTaskExecutor):
            executor.cancel()

    @property
    def state(self) -> DescentState:
        """The session's state, with an automatic rate replaced by the selected one, once known."""
        return self._resolve_rate(self.session.state)

    @property
    def is_busy(self) -> bool:
        """Whether a result for the panels is pending."""
        executors = (self._run_executor, self._snapshot_executor, self._source_executor)
        if any(each.is_busy for each in self._background_results.values()):
            return True
        return any(each.is_busy for each in (self.slices, self.basins, self.race, *executors))

    def get_background_result(self, key: str) -> BackgroundResult:
        """Return the result that a panel keeps under `key`, which is created on first use."""
        if key not in self._background_results:
            self._background_results[key] = BackgroundResult(self)
        return self._background_results[key]

    @property
    def is_run_current(self) -> bool:
        """Whether `snapshot` shows the finished runs of `state`."""
        is_shown = self.snapshot.comparison is self._comparison and self._comparison.is_complete
        return is_shown and self._create_request().cache_key == self._received_key

    @property
    def position(self) -> int:
        """The requested playhead position; `snapshot.position` may lag behind it."""
        return self.snapshot.timeline.epoch_to_position(self.session.state.epoch)

    def seek(self, position: int) -> None:
        epoch = self.snapshot.timeline.position_to_epoch(max(0, position))
        if epoch != self.session.state.epoch:
            self.session.move_playhead(epoch)
            self._update_snapshot()

    def restore_state(self, state: DescentState) -> None:
        self.player.pause()
        self.session.set_state(state)

    def load_table(self, table: Table, selection: Selection | None = None) -> None:
        """Switch to `table`. Choosing its default columns can be slow, so a worker does it."""
        self.session.add_table(table)
        self._source_executor.submit(
            lambda _progress: create_table_source(table, selection),
            self.session.set_source,
            on_error=self.report_error,
        )

    def load_builtin(self, key: str) -> None:
        if key == "iris":
            self.session.set_source(load_iris_source())
        else:
            self._source_executor.submit(lambda _progress: load_builtin(key), self.load_table)

    def report_error(self, error: Exception) -> None:
        """Show `error`, and reset the controls to `state`."""
        self.error = error
        self.state_changed.emit()
        self.status_changed.emit()

    def _resolve_rate(self, state: DescentState) -> DescentState:
        known = self._automatic_state
        if not state.is_rate_automatic or known is None:
            return state
        if (known.source, known.run_config) != (state.source, state.run_config):
            return state
        return replace(state, training=self._resolved_training, is_rate_automatic=False)

    def _create_request(self) -> ComparisonRequest:
        return ComparisonRequest(self.state, self._comparison, self.session.is_painting)

    def _on_session_changed(self) -> None:
        if not self.session.state.is_rate_automatic:
            self._automatic_state = None
        key = self._create_request().cache_key
        if key != self._submitted.cache_key or key == self._received_key:
            self.error = None
        if key == self._submitted.cache_key:
            self._update_snapshot()
        elif not self._throttle_timer.isActive():
            self._submit_pending_request()
        self.state_changed.emit()
        self.status_changed.emit()

    def _submit_pending_request(self) -> None:
        request = self._create_request()
        if request.cache_key == self._submitted.cache_key:
            return
        self._submitted = replace(request, previous=None)
        self.progress, self.task_start_time = 0.0, time.monotonic()
        self.rate_sweep.cancel()
        task = partial(_compute_runs, request)
        if not self._run_executor.is_busy and _is_cheap_rate_edit(request):
            begin_frame()
            self._on_finished(task(Progress()))
            return
        self._throttle_timer.start()
        self._run_executor.submit(task, self._on_finished, self._on_progress, self._on_failed)

    def _on_progress(self, fraction: float, snapshot: PlaybackSnapshot) -> None:
        self.progress = fraction
        self._receive_result(snapshot)

    def _on_finished(self, snapshot: PlaybackSnapshot) -> None:
        self._throttle_timer.stop()
        self.task_start_time = None
        self._receive_result(snapshot)
        self._submit_pending_request()
        self._request_rate_sweep()

    def _on_failed(self, error: Exception) -> None:
        self._throttle_timer.stop()
        self.task_start_time = None
        if self._create_request().cache_key == self._submitted.cache_key:
            self.report_error(error)
        self._submit_pending_request()

    def _store_comparison(self, comparison: RunComparison) -> None:
        """Key it by its selected rate, so that an edit that keeps that rate restarts no run."""
        if self._submitted.state.is_rate_automatic:
            self._automatic_state = self._submitted.state
            rate = comparison.state.training.learning_rate
            self._resolved_training = replace(self._submitted.state.training, learning_rate=rate)
            self._submitted = replace(self._submitted, state=comparison.state)
        self._comparison, self._received_key = comparison, self._submitted.cache_key

    def _receive_result(self, snapshot: PlaybackSnapshot) -> None:
        is_rate_new = self._submitted.state.is_rate_automatic
        self._store_comparison(snapshot.comparison)
        if snapshot.matches_view(self.session.state):
            self._snapshot_executor.cancel()
            self._show_snapshot(snapshot)
        elif not self._snapshot_executor.is_busy:  # Otherwise frequent results would starve it.
            self._update_snapshot()
        if is_rate_new:
            self.state_changed.emit()
        self.status_changed.emit()

    def _update_snapshot(self) -> None:
        """Compute a cheap snapshot at once, so that all panels change in the same frame."""
        comparison, state = self._comparison, self.session.state
        if estimate_playback_cost_ms(comparison, state) <= _MAX_UI_THREAD_MS:
            begin_frame()
            self._snapshot_executor.cancel()
            self._show_snapshot(create_snapshot(comparison, state, Progress()))
        elif not (self._snapshot_executor.is_busy and self.player.is_playing):
            task = partial(create_snapshot, comparison, state)
            self._snapshot_executor.submit(task, self._on_snapshot_computed)

    def _on_snapshot_computed(self, snapshot: PlaybackSnapshot) -> None:
        previous = self.snapshot.comparison
        self._show_snapshot(snapshot)
        if self.snapshot.comparison is not previous:
            self.status_changed.emit()
            self._request_rate_sweep()

    def _show_snapshot(self, snapshot: PlaybackSnapshot) -> None:
        begin_frame()
        self.snapshot = snapshot
        self.transition.set_snapshot(snapshot)
        self.snapshot_changed.emit()
        if snapshot.comparison is not self._comparison or not snapshot.matches_view(self.state):
            self._update_snapshot()

    def _request_rate_sweep(self) -> None:
        if self.is_run_current:
            self.rate_sweep.request_sweep(self._comparison)


def _is_cheap_rate_edit(request: ComparisonRequest) -> bool:
    """Return whether only the rate differs from `request.previous`, whose run was quick."""
    previous, state = request.previous, request.state
    if previous is None or not previous.is_complete or state.checked_run:
        return False
    run, analysis = previous.current.run, previous.current.analysis
    run_count = 1 + state.view.shows_both_modes
    if run_count * run.config.epochs * run.epoch_cost_ms > _MAX_UI_THREAD_RUN_MS:
        return False
    if estimate_playback_cost_ms(previous, state) > _MAX_UI_THREAD_MS:
        return False
    if run.config.is_network or analysis is None or analysis.optimum is None:
        return False  # The analysis would take longer than the run.
    training = replace(previous.state.training, learning_rate=state.training.learning_rate)
    expected = ComparisonRequest(replace(previous.state, training=training))
    return request.cache_key == expected.cache_key


def _compute_runs(request: ComparisonRequest, progress: Progress) -> PlaybackSnapshot:
    """Usually the worker's task. It reads only the immutable `request`."""

    def report_comparison(fraction: float, comparison: RunComparison) -> None:
        progress.report(fraction, create_snapshot(comparison, request.state, progress))

    comparison = compute_comparison(request, progress.create_child(report_comparison))
    return create_snapshot(comparison, request.state, progress)
