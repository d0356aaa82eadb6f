"""The per-user state and cache directories."""

import os
from pathlib import Path

from platformdirs import PlatformDirs

_DIRECTORIES = PlatformDirs("descentlab", appauthor=False)


def get_state_directory() -> Path:
    """For preferences, logs, recovery files and downloads. `DESCENTLAB_HOME` overrides it."""
    return Path(os.environ.get("DESCENTLAB_HOME") or _DIRECTORIES.user_data_dir)


def get_cache_directory() -> Path:
    """For compiled kernels. `DESCENTLAB_CACHE` overrides it."""
    return Path(os.environ.get("DESCENTLAB_CACHE") or _DIRECTORIES.user_cache_dir)
