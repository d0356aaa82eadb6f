"""Dispatches errors and diagnostics to their formatters, by type."""

import errno
from functools import singledispatch

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.core.errors import OutOfRangeError


@singledispatch
def format_message(subject: object) -> str:
    """Return one translated line. The modules of this package register the formatters."""
    return _("Something went wrong: {reason}").format(reason=f"{type(subject).__name__} {subject}")


@format_message.register
def _format_os_error(error: OSError) -> str:
    # `strerror` is in English, so the common ones are in the catalog.
    reasons: dict[int | None, str] = {
        errno.ENOENT: _("No such file or directory"),
        errno.EACCES: _("Permission denied"),
        errno.EISDIR: _("Is a directory"),
        errno.ENOSPC: _("No space left on device"),
        errno.EROFS: _("Read-only file system"),
    }
    return _("Cannot use {path}: {reason}.").format(
        path=error.filename2 or error.filename or _("the file"),
        reason=reasons.get(error.errno) or error.strerror or error,
    )


@format_message.register
def _format_out_of_range(error: OutOfRangeError) -> str:
    return _("{setting} must be between {lowest} and {highest}, not {value}.").format(
        setting=error.setting,
        lowest=format_number(error.minimum, 10),
        highest=format_number(error.maximum, 10),
        value=format_number(error.value, 10),
    )
