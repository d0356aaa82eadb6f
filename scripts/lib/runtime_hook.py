"""Runs before PyInstaller's own hooks, whose imports would print a traceback on Ctrl+C."""

import _signal  # Unlike `signal`, it imports nothing.

if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
