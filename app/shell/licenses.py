"""The license texts of the app's dependencies."""

import importlib.metadata
import re
from contextlib import suppress
from importlib.metadata import Distribution, PackagePath

from descentlab import resources

_NOTICE_PATTERN = re.compile(r"LICEN[CS]E|COPYING|NOTICE", re.IGNORECASE)
_TEXT_DIRECTORY = resources.DIRECTORY / "licenses"


def collect_licenses() -> dict[str, str]:
    """Return the texts by title: of the Python packages, then of the other bundled libraries."""
    licenses = {
        f"{package.name} {package.version}": read_license(package)
        for package in list_distributions()
    }
    for path in sorted(_TEXT_DIRECTORY.glob("*.txt"), key=lambda path: path.stem.lower()):
        licenses[path.stem] = path.read_text(encoding="utf-8", errors="replace")
    return licenses


def list_distributions() -> list[Distribution]:
    distributions: dict[str, Distribution] = {}
    queue = ["descentlab"]
    for name in queue:
        # Some are required only on other systems.
        with suppress(importlib.metadata.PackageNotFoundError):
            package = importlib.metadata.distribution(name)
            if distributions.setdefault(package.name, package) is package:
                required = (each for each in package.requires or () if "extra" not in each)
                queue += sorted(re.split(r"[^\w.-]", each)[0] for each in required)
    return list(distributions.values())


def is_notice(file: PackagePath) -> bool:
    return bool(_NOTICE_PATTERN.search(str(file))) and file.suffix not in (".py", ".pyc")


def read_license(package: Distribution) -> str:
    """Return the license files of `package`, or the text of the license that it names, or ""."""
    if package.name.lower().startswith(("pyside6", "shiboken6")):  # They ship no LGPL notice.
        return (_TEXT_DIRECTORY / "Qt.txt").read_text(encoding="utf-8")
    notices = [
        package.read_text("/".join(file.parts[1:])) or ""
        for file in package.files or ()
        if file.parts[0].endswith(".dist-info") and is_notice(file)
    ]
    if notices:
        return "\n\n".join(notices)
    metadata = package.metadata
    name = metadata.get("License-Expression") or metadata.get("License")
    texts = (
        path.read_text(encoding="utf-8") for path in _TEXT_DIRECTORY.iterdir() if path.stem == name
    )
    return "".join(f"Copyright (c) {metadata.get('Author')}\n\n{text}" for text in texts)
