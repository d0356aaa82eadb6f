"""A progress bar on standard error, for any command. It appears only on a terminal."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import truncate_text
from descentlab.app.messages.text import replace_unprintable
from descentlab.core.progress import Progress, current_progress

type ProgressFactory = Callable[[str], AbstractContextManager[Progress]]  # Takes a label.

_DELAY_SECONDS = 0.3  # A shorter job shows nothing.
_REFRESH_SECONDS = 0.1
_MAX_WIDTH = 80
_BAR_FORMAT = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
_TIMER_FORMAT = "{desc} {elapsed}"  # Until the job reports a fraction.


class _ProgressBar(threading.Thread):
    """A thread redraws it, so that the time advances during imports, compilation and fits."""

    def __init__(self, label: str) -> None:
        super().__init__(daemon=True)
        self.is_finished = threading.Event()
        self._label, self._fraction, self._start_time = label, 0.0, time.monotonic()

    def set_fraction(self, fraction: float, _partial: object) -> None:
        self._fraction = min(fraction, 1.0)

    def run(self) -> None:
        if self.is_finished.wait(_DELAY_SECONDS):
            return
        from tqdm import tqdm

        width = min(shutil.get_terminal_size().columns, _MAX_WIDTH) - 1
        while not self.is_finished.is_set():
            line = tqdm.format_meter(
                self._fraction,
                total=1.0,
                elapsed=time.monotonic() - self._start_time,
                ncols=width,
                prefix=self._label,
                bar_format=_BAR_FORMAT if self._fraction else _TIMER_FORMAT,
            )
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self.is_finished.wait(_REFRESH_SECONDS)
        print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def show_progress(label: str) -> Iterator[Progress]:
    """Yield the `Progress` of one job, which is also `current_progress`. Erase the bar on exit."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield Progress()
        return
    bar = _ProgressBar(replace_unprintable(label))
    bar.start()
    try:
        with current_progress.set(progress := Progress(bar.set_fraction)):
            yield progress
    finally:
        bar.is_finished.set()
        bar.join()


def show_reading_progress(path: Path | None) -> AbstractContextManager[Progress]:
    """Show nothing for built-in data, or over the input that the user types."""
    if path is None or (str(path) == "-" and sys.stdin and sys.stdin.isatty()):
        return nullcontext(Progress())
    return show_progress(_("Reading {name}…").format(name=truncate_text(path.name)))


def show_saving_progress(path: Path) -> AbstractContextManager[Progress]:
    return show_progress(_("Saving {name}…").format(name=truncate_text(path.name)))
