"""When a job of one or more runs reports an unfinished run."""

import time
from collections.abc import Callable

_FIRST_REPORT_SECONDS = 0.015
_MIN_JOB_SECONDS = 0.12  # A shorter job shows only its result, so that a slider does not flicker.
_INTERVAL_SECONDS = 0.15
_MIN_INTERVAL_PER_COST = 10  # A report's snapshot of many large runs takes tens of milliseconds.


class ReportTimer:
    """The job's owner keeps `pending_run_count`, the runs after the current one, up to date."""

    def __init__(self) -> None:
        self.pending_run_count = 0
        self._start_time = time.monotonic()
        self._interval: float | None = None  # None before the first report.

    def report_if_due(self, run_fraction: float, report: Callable[[], None]) -> None:
        """Call `report` if it is time to, now that the current run is `run_fraction` complete."""
        now = time.monotonic()
        elapsed = now - self._start_time
        if self._interval is None:
            expected_seconds = elapsed / run_fraction * (1 + self.pending_run_count)
            is_due = elapsed >= _FIRST_REPORT_SECONDS and expected_seconds >= _MIN_JOB_SECONDS
        else:
            is_due = elapsed >= self._interval
        if is_due:
            report()
            self._start_time = time.monotonic()
            cost_seconds = self._start_time - now
            self._interval = max(_INTERVAL_SECONDS, _MIN_INTERVAL_PER_COST * cost_seconds)
