"""Atomic file writes: a crash never damages the existing file."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from descentlab.data.cleanup import track_temporary_file
from descentlab.data.output_paths import check_output_path


@contextmanager
def write_user_file(path: Path) -> Iterator[Path]:
    """`write_atomically` for a `path` that the user chose. Every export and save uses it."""
    check_output_path(path)
    with write_atomically(path) as temporary_path:
        yield temporary_path
        check_output_path(path)  # A file may have appeared during a long write.


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds.

    Call it directly only for files in the app's own directories.
    """
    path = path.resolve()
    temporary_path = path.with_name(f".{os.urandom(6).hex()}.partial{path.suffix}")
    try:
        with track_temporary_file(temporary_path):
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)
            temporary_path.replace(path)
    except OSError as error:
        if str(error.filename) == str(temporary_path):  # Messages name the user's file.
            error.filename = str(path)
        raise


def find_unused_path(path: Path, separator: str) -> Path:
    """Append `separator` and the lowest number from 1 to the stem such that no file exists."""
    paths = (path.with_stem(f"{path.stem}{separator}{index}") for index in itertools.count(1))
    return next(candidate for candidate in paths if not candidate.exists(follow_symlinks=False))
