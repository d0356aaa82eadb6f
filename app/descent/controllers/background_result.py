"""A value that one panel needs, computed on a worker whenever its inputs change."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.core.progress import Progress


class BackgroundResult(QObject):
    """It belongs to the controller, so it outlives the panel and an export can wait for it."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.value: object = None  # That of an earlier key, while `is_busy`.
        self._key: object = None
        self._executor = LatestTaskExecutor(self)

    @property
    def is_busy(self) -> bool:
        return self._executor.is_busy

    def request_result(
        self, key: object, task: Callable[[Progress], object], is_forced: bool
    ) -> None:
        """Run `task`, unless `key` equals that of the last request and it is not forced."""
        if key != self._key or (is_forced and not self.is_busy):
            self._key = key
            self._executor.submit(task, self._store_value)

    def _store_value(self, value: object) -> None:
        self.value = value
        self.changed.emit()
