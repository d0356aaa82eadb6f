"""Schedules the contour panel's slice: on the UI thread if it is cheap, otherwise on a worker."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from descentlab.app.api.slices import Slice, SliceRequest, compute_slice
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.core.progress import Progress

_MAX_UI_THREAD_MS = 4.0


class SliceController(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.slice: Slice | None = None
        self._request: SliceRequest | None = None
        self._executor = LatestTaskExecutor(self)
        self._has_task_reported = False

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    @property
    def is_lagging(self) -> bool:
        """Whether `slice` belongs to an earlier request."""
        return bool(self.slice and self._request and not self.slice.request.matches(self._request))

    def request_slice(self, request: SliceRequest, is_continuous: bool) -> None:
        """If `is_continuous` (playback or a drag), let the running task report once first."""
        if self._request is None or not request.matches(self._request):
            self._request = request
            if not (is_continuous and self.is_busy) or self._has_task_reported:
                self._submit_request(request)

    def _submit_request(self, request: SliceRequest) -> None:
        task = partial(compute_slice, request, self.slice)
        if request.run.objective.estimate_grid_cost_ms() <= _MAX_UI_THREAD_MS:
            self._executor.cancel()
            self._receive_slice(task(Progress()))
        else:
            self._has_task_reported = False
            self._executor.submit(
                task, self._receive_slice, lambda _fraction, coarse: self._receive_slice(coarse)
            )

    def _receive_slice(self, result: Slice) -> None:
        self.slice, self._has_task_reported = result, True
        self.changed.emit()
        if self._request is not None and result.request is not self._request:
            self._submit_request(self._request)
