"""Ends the process on SIGINT or SIGTERM, without raising `KeyboardInterrupt`.

That exception waits for native code to return. Qt's slots and LLVM's callbacks print it and go on,
and an extension module turns it into an `ImportError`.
"""

import os
import signal
import threading
from contextlib import suppress

from descentlab.data.cleanup import clean_up_for_exit

_STDERR = 2
_MAIN_THREAD_PAUSE_SECONDS = 0.5


def exit_on_signals() -> None:
    """Start a thread that cleans up after a signal, and exits with status 128 plus its number."""
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)
    signal.set_wakeup_fd(write_descriptor)
    thread = threading.Thread(target=_exit_after_signal, args=(read_descriptor,), daemon=True)
    thread.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # A shell's background job ignores SIGINT.
            # The main thread resumes after the timeout, because it may have to close a file.
            signal.signal(number, lambda _number, _frame: thread.join(_MAIN_THREAD_PAUSE_SECONDS))


def _exit_after_signal(descriptor: int) -> None:
    while (number := os.read(descriptor, 1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    with suppress(OSError):
        if os.isatty(_STDERR):
            os.write(_STDERR, b"\n")  # Ends the line of the progress bar.
        # Other threads fail once their files and child processes are gone.
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
    clean_up_for_exit()
    os._exit(128 + number)
