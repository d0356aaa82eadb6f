"""Schedules the learning-rate sweep, once the current run has finished."""

from dataclasses import replace
from functools import lru_cache

from PySide6.QtCore import QObject, QTimer, Signal

from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.runtime import kernel_cache
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.core.descent.analysis.rate_search import LearningRateSweep, sweep_learning_rates
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress

_DEBOUNCE_MS = 60


class RateSweepController(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sweep: LearningRateSweep | None = None
        self._executor = LatestTaskExecutor(self)
        self._requested_run: Run | None = None
        self._swept_run: Run | None = None
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._submit_sweep)

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy or self._debounce_timer.isActive()

    def is_current_for(self, comparison: RunComparison) -> bool:
        """Return whether `sweep` is `comparison`'s. With too many rows, that is None."""
        if self._swept_run is None:
            return False
        swept, run = self._swept_run, comparison.current.run
        return swept.objective == run.objective and _has_same_sweep(swept.config, run.config)

    def request_sweep(self, comparison: RunComparison) -> None:
        has_kernels = kernel_cache.is_loaded() or comparison.current.run.config.is_network
        if has_kernels and not self.is_current_for(comparison):
            self._requested_run = comparison.current.run
            self._debounce_timer.start()

    def cancel(self) -> None:
        self._debounce_timer.stop()
        self._executor.cancel()

    def _submit_sweep(self) -> None:
        assert self._requested_run is not None
        run = self._requested_run

        def compute_sweep(progress: Progress) -> LearningRateSweep | None:
            backend = run.backend if run.config.is_network else kernel_cache.load_backend(progress)
            return sweep_learning_rates(run.objective, run.config, backend, progress)

        def store_sweep(sweep: LearningRateSweep | None) -> None:
            self.sweep, self._swept_run = sweep, run
            self.changed.emit()

        self._executor.submit(compute_sweep, store_sweep)


@lru_cache(maxsize=4)  # `replace` validates every setting, and one edit asks several times.
def _has_same_sweep(first: TrainingConfig, second: TrainingConfig) -> bool:
    return replace(first, learning_rate=second.learning_rate) == second
