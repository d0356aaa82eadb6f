"""The log of unexpected exceptions and crashes."""

import logging
import platform
import traceback
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

from descentlab.app import about
from descentlab.app.messages.i18n import _
from descentlab.app.runtime.directories import get_state_directory

_MAX_BYTES = 1_000_000


class _RaisingHandler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        raise  # The base class prints the exception, and the caller could not detect the failure.


def get_log_path() -> Path:
    return get_state_directory() / "descentlab.log"


def format_traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))


def write_entry(entry: str) -> bool:
    """Append `entry` with a timestamp and versions. Return False if the log is not writable."""
    versions = f"{about.NAME} {about.VERSION}, Python {platform.python_version()}"
    record = logging.makeLogRecord({"msg": f"{versions}, {platform.platform()}\n{entry}"})
    try:
        get_state_directory().mkdir(parents=True, exist_ok=True)
        handler = _RaisingHandler(get_log_path(), "a", _MAX_BYTES, 1, "utf-8", errors="replace")
        with closing(handler):
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
            handler.handle(record)
    except OSError:
        return False
    return True


def report_exception(error: BaseException) -> str:
    """Log `error` and return the translated message for the user."""
    reason = f"{type(error).__name__}: {error}"
    if not write_entry(format_traceback(error)):
        return _("Something unexpected went wrong ({reason}).").format(reason=reason)
    return _("Something unexpected went wrong ({reason}). The details are in {path}").format(
        reason=reason, path=get_log_path()
    )
