"""Crash recovery: each painting is copied to disk until the user saves or discards it."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import QLockFile, QObject, QTimer

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.runtime.directories import get_state_directory
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.core.dataset import Dataset
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState, PaintedData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import SUFFIX, load_descent_state, save_experiment
from descentlab.data.output_paths import ProtectedFileError

_WRITE_DELAY_MS = 400


class _RecoveryFile:
    """If `lock` can be acquired, the process that wrote `path` has exited."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = QLockFile(f"{path}.lock")
        self.lock.setStaleLockTime(0)  # Stale only when its process has exited, at any age.


class CrashRecovery(QObject):
    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller)
        self._controller = controller
        self._directory = get_state_directory() / "recovery"
        self._files: list[_RecoveryFile] = []  # One for each unsaved painting, in order.
        self._saved_paintings: WeakSet[Dataset] = WeakSet()
        self._executor = LatestTaskExecutor(self)
        self._timer = QTimer(self, singleShot=True, interval=_WRITE_DELAY_MS)
        self._timer.timeout.connect(self._write_in_worker)
        controller.state_changed.connect(self._schedule_write)

    @property
    def unsaved_states(self) -> list[DescentState]:
        """The tab's state with each unsaved painting as its source."""
        return [
            replace(self._controller.state, source=PaintedData(painting))
            for painting in self._controller.session.paintings
            if painting not in self._saved_paintings
        ]

    def mark_saved(self, paintings: Iterable[Dataset]) -> None:
        self._saved_paintings.update(paintings)
        if self.unsaved_states:
            self._schedule_write()
        else:
            self._write_synchronously()

    def recover(self) -> bool:
        """Restore and lock the files of exited processes. Return whether there were any."""
        for path in sorted(self._directory.glob(f"[!.]*{SUFFIX}")):
            file = _RecoveryFile(path)
            if file.lock.tryLock(0):
                try:
                    self._controller.restore_state(load_descent_state(path))
                except OSError, DescentLabError:
                    file.lock.unlock()
                else:
                    self._files.append(file)
                    self._controller.session.clear_history()  # Undo would drop the points.
        return bool(self._files)

    def shutdown(self) -> None:
        """Write pending changes without prompting, as on SIGTERM, and release the locks."""
        self._timer.stop()
        self._write_synchronously()
        for file in self._files:
            file.lock.unlock()

    def _schedule_write(self) -> None:
        if not self._timer.isActive() and (self.unsaved_states or self._files):
            self._timer.start()

    def _write_synchronously(self) -> None:
        self._executor.cancel()
        self._create_write_task()(Progress())

    def _write_in_worker(self) -> None:
        if self._executor.is_busy:
            self._schedule_write()
        else:
            self._executor.submit(self._create_write_task(), lambda _result: None)

    def _create_write_task(self) -> Callable[[Progress], None]:
        states = self.unsaved_states
        while len(self._files) < len(states):
            with suppress(OSError):
                self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = self._directory / f"{os.urandom(6).hex()}{SUFFIX}"
            self._files.append(_RecoveryFile(path))
            self._files[-1].lock.tryLock(0)
        files = list(self._files)

        def write_files(progress: Progress) -> None:
            for state, file in zip(states, files, strict=False):
                with suppress(OSError, ProtectedFileError):
                    save_experiment(Experiment(state), file.path, progress)
            for file in files[len(states) :]:
                with suppress(OSError):
                    file.path.unlink()

        return write_files
