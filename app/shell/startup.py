"""Reports startup failures. Does not import Qt, which may be the cause."""

import os
import shutil
import subprocess
import sys

from descentlab.app import about
from descentlab.app.messages.i18n import _
from descentlab.app.runtime import log
from descentlab.app.runtime.console import print_error

_MB_ICONERROR = 0x10


def has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, variables))


def get_no_display_message() -> str:
    return _(
        "There is no display to open the window on. These commands need none: "
        "“descentlab fit”, “descentlab compare” and “descentlab inspect FILE”."
    )


def report_startup_error(error: Exception) -> None:
    message = log.report_exception(error)
    print_error(message)
    _show_native_alert(message)


def _show_native_alert(message: str) -> None:
    """Show `message` in a native dialog, unless stderr is a terminal."""
    if sys.stderr is not None and sys.stderr.isatty():
        return
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, message, about.NAME, _MB_ICONERROR)
        return
    script = "on run argv\ndisplay alert (item 1 of argv) message (item 2 of argv)\nend run"
    for command in (
        ["osascript", "-e", script, about.NAME, message],
        ["zenity", "--error", "--no-markup", "--title", about.NAME, "--text", message],
        ["kdialog", "--title", about.NAME, "--error", message],
        ["xmessage", "-center", f"{about.NAME}: {message}"],
    ):
        if shutil.which(command[0]):
            subprocess.run(command, capture_output=True, check=False)
            return
