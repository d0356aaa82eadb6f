"""Drawing happens in child processes, so that Qt never enters the caller's."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from descentlab.app.runtime.console import EXIT_BAD_INPUT
from descentlab.app.shell.startup import has_display
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import save_experiment

_COMMAND = (sys.executable, "-P", "-m", "descentlab.app.cli")
_FILE_NAME = "experiment.descent"
_open_windows: list[subprocess.Popen[bytes]] = []  # A running `Popen` warns if it is collected.


def run_command(name: str, experiment: Experiment, arguments: Sequence[str]) -> None:
    """Run `descentlab NAME` on `experiment`. Raise `ValueError` if it rejects `arguments`."""
    with tempfile.TemporaryDirectory(prefix="descentlab-") as directory:
        save_experiment(experiment, path := Path(directory, _FILE_NAME))
        process = subprocess.run(
            [*_COMMAND, name, path, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    if process.returncode:
        error_type = ValueError if process.returncode == EXIT_BAD_INPUT else RuntimeError
        raise error_type(process.stderr.strip() or f"exit status {process.returncode}")


def open_window(experiment: Experiment, language: str) -> None:
    """Start a window that outlives the caller. It reads `experiment` from standard input."""
    if not has_display():
        raise RuntimeError("show() requires a display, and DISPLAY and WAYLAND_DISPLAY are unset")
    with tempfile.TemporaryDirectory(prefix="descentlab-") as directory:
        save_experiment(experiment, path := Path(directory, _FILE_NAME))
        content = path.read_bytes()
    with tempfile.TemporaryFile() as file:  # Unlike a pipe, it never blocks the caller.
        file.write(content)
        file.seek(0)
        process = subprocess.Popen(
            [*_COMMAND, "-", "--language", language],
            stdin=file,
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # Interrupting a kernel must not close the window.
        )
    _open_windows[:] = [*(each for each in _open_windows if each.poll() is None), process]
