"""The temporary files and child processes that an interrupted process must not leave behind."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakSet

TYPE_CHECKING = False  # This module is imported before Ctrl+C is handled, so it imports little.
if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen
    from typing import Any

_POLL_SECONDS = 0.01
_registration_lock = threading.Lock()
_temporary_paths: set[Path] = set()
_child_processes: WeakSet[Popen[bytes]] = WeakSet()


@contextmanager
def track_temporary_file(path: Path) -> Iterator[None]:
    """Delete `path`, if it exists, when the block ends or `clean_up_for_exit` is called."""
    with _registration_lock:
        _temporary_paths.add(path)
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        _temporary_paths.discard(path)


def start_child_process(command: list[str], **options: Any) -> Popen[bytes]:
    """Start `command` without a console window on Windows. `options` go to `Popen`."""
    import subprocess

    with _registration_lock:
        flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        _child_processes.add(process := subprocess.Popen(command, creationflags=flags, **options))
    return process


def clean_up_for_exit() -> None:
    """Kill the child processes and delete the temporary files. No new one can be started."""
    _registration_lock.acquire()
    for process in _child_processes:
        process.kill()
        process.wait()
    # A writer may not have created its file yet, and Windows cannot delete an open file.
    while _temporary_paths:
        for path in _temporary_paths.copy():
            with suppress(OSError):
                path.unlink()
                _temporary_paths.discard(path)
        time.sleep(_POLL_SECONDS)
