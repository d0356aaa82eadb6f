"""Schedules the basin map of a function on a worker."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.progress import Progress

if TYPE_CHECKING:
    from descentlab.core.descent.analysis.basins import BasinMap
    from descentlab.core.descent.objectives.formula_function import Box, FormulaFunction


class _Request(NamedTuple):
    function: FormulaFunction
    config: TrainingConfig
    box: Box


class BasinController(QObject):
    """A task reports its first map before a newer request replaces it, as under a slider."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = LatestTaskExecutor(self)
        self._request: _Request | None = None
        self._submitted: _Request | None = None
        self._result: tuple[_Request, BasinMap] | None = None

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    def get_map(self, function: FormulaFunction) -> BasinMap | None:
        """Return the latest map of `function`, which may lag behind the latest request."""
        return self._result[1] if self._result and self._result[0].function == function else None

    def request_map(self, function: FormulaFunction, config: TrainingConfig, box: Box) -> None:
        request = _Request(function, replace(config, initial_weights=()), box)
        if request != self._request:
            self._request = request
            has_reported = self._result is not None and self._result[0] is self._submitted
            is_same_function = self._submitted and self._submitted.function == function
            if has_reported or not (self.is_busy and is_same_function):
                self._submit_request(request)

    def cancel(self) -> None:
        self._executor.cancel()
        self._request = None

    def _submit_request(self, request: _Request) -> None:
        self._submitted, receive = request, partial(self._receive_map, request)
        self._executor.submit(
            partial(_compute_map, request), receive, lambda _fraction, coarse: receive(coarse)
        )

    def _receive_map(self, request: _Request, basins: BasinMap) -> None:
        self._result = request, basins
        if self._request is not None and self._request is not request:
            self._submit_request(self._request)
        self.changed.emit()


def _compute_map(request: _Request, progress: Progress) -> BasinMap:
    from descentlab.core.descent.analysis.basins import iterate_basin_maps  # Not needed at launch.

    for basins in iterate_basin_maps(*request, progress):
        if not basins.is_final:
            progress.report(0.0, basins)
    return basins
