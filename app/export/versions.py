"""The versions of the software that computed a result."""

import platform
from importlib import metadata

from descentlab.app import about

NUMERIC_PACKAGES = ("scikit-learn", "numpy", "scipy")


def collect_versions(packages: tuple[str, ...] = NUMERIC_PACKAGES) -> dict[str, str]:
    """Return the version of the app, of Python and of each of `packages`, by name."""
    versions = {about.NAME: about.VERSION, "Python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in packages}


def format_versions(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
