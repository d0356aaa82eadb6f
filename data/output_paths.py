"""The rule for which existing files an export or a save may replace."""

import errno
import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from descentlab.core.errors import DescentLabError
from descentlab.data.read_options import SUFFIXES, get_source_name
from descentlab.data.table import Table

_MAX_HEADER_BYTES = 1_000_000
# The header of each CSV export, after the byte order mark and with commas as separators.
_EXPORT_HEADER = re.compile(
    rb"""step,epoch,rate,(rows,)?loss,(test_loss,)?"?w0[\d_]*\ \(.*(\)"?|,[vs][\d_]+|,simulated)
    | step,epoch,rate,(rows,)?loss,(test_loss,)?w1_1_0(,[wvs][\d_]+)+(,simulated)?
    | file,student,lesson,saved_at,steps_done,.*
    | model,accuracy,interval_low,interval_high,.*,simulated(,negative_class.*)?
    | row,(.*,)?prediction,.*,flags,model
    | row,actual,baseline_predicted,baseline_probability[,_].*""",
    re.VERBOSE,
)


@dataclass(eq=False)
class ProtectedFileError(DescentLabError):
    template = "{path} must not be replaced"
    path: Path


class ReadOnlyFileError(ProtectedFileError):
    template = "{path} has no write permission"


class InputFileError(ProtectedFileError):
    template = "{path} is the source of data that is in use"


class UserTableError(ProtectedFileError):
    template = "{path} is a table that the app did not export"


class FileTypeMismatchError(ProtectedFileError):
    template = "{path} is a special file, or a symbolic link to a file with another suffix"


def check_output_path(path: Path, inputs: Iterable[Table | Path | None] = ()) -> None:
    """Raise `ProtectedFileError` or `OSError` unless an export or a save may write to `path`.

    `inputs` are the tables and files in use, which are protected even if the app exported them.
    """
    target = path.resolve()
    try:
        status = target.stat()
    except FileNotFoundError:
        if not target.parent.is_dir():
            raise _create_os_error(errno.ENOENT, path) from None
    else:
        if stat.S_ISDIR(status.st_mode):
            raise _create_os_error(errno.EISDIR, path)
        if any(_is_loaded_from(data, path) for data in inputs if data is not None):
            raise InputFileError(path)
        if not stat.S_ISREG(status.st_mode) or target.suffix.lower() != path.suffix.lower():
            raise FileTypeMismatchError(path)
        # `os.access` alone is always true for root.
        if not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise ReadOnlyFileError(path)
        if target.suffix.lower() in SUFFIXES and status.st_size and not _is_csv_export(target):
            raise UserTableError(path)
    if not os.access(target.parent, os.W_OK):
        raise _create_os_error(errno.EACCES, path)


def _is_loaded_from(data: Table | Path, path: Path) -> bool:
    if isinstance(data, Path):
        return data.exists() and path.samefile(data)
    if data.path is not None:
        return _is_loaded_from(data.path, path)
    # A saved experiment records only the file name of its table.
    return data.name in (get_source_name(path), get_source_name(path.resolve()))


def _is_csv_export(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.readline(_MAX_HEADER_BYTES)
    header = line.removeprefix("\ufeff".encode())
    return header != line and bool(_EXPORT_HEADER.fullmatch(header.rstrip().replace(b";", b",")))


def _create_os_error(code: int, path: Path) -> OSError:
    return OSError(code, os.strerror(code), str(path))
