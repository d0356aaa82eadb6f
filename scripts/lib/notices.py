"""Generates the license notices of the files in a bundle, and finds the files that have none.

Help > About reads the licenses in each dependency's metadata, and those in `resources/licenses`.
This module adds the rest from the build machine.
"""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from importlib.metadata import Distribution, PackagePath
from pathlib import Path

import ziafont

from descentlab import resources
from descentlab.app.shell.licenses import is_notice, list_distributions, read_license

_TEXT_DIRECTORY = resources.DIRECTORY / "licenses"
_DEBIAN_TEXT_DIRECTORY = Path("/usr/share/common-licenses")
_PYTHON_LIBRARIES = (
    *("libpython*", "python*"),
    # Python-components.txt has the notices of these.
    *("libbz2*", "libcrypto*", "libexpat*", "libffi*", "ffi-*", "liblzma*", "libmpdec*"),
    *("libssl*", "libz.*", "libz-ng*", "zlib*", "libzstd*", "zstd*"),
    # Microsoft's C runtime is redistributable without a notice.
    *("api-ms-win-*", "ucrtbase.dll", "vcruntime*", "msvcp*"),
)


class MissingNoticeError(Exception):
    pass


def generate_notices(sources: Iterable[Path]) -> dict[str, str]:
    """Return the additional notices, by title, for the modules and libraries at `sources`.

    Raises:
        MissingNoticeError: If no notice covers one of `sources`.
    """
    owners = {
        Path(str(file.locate())).resolve(): package
        for package in importlib.metadata.distributions()
        for file in package.files or ()
    }
    paths = {source.resolve() for source in sources}
    notices = {"Python": _read_python_license()}
    listed_names = {package.name for package in list_distributions()}
    for package in {owners[path] for path in paths & owners.keys()}:
        if not (text := read_license(package)):
            raise MissingNoticeError(f"{package.name} has no license file or known license")
        if package.name not in listed_names:  # Such as PyInstaller, for its bootloader.
            notices[f"{package.name} {package.version}"] = text
        if components := "\n\n".join(_describe_components(package)):
            notices[f"{package.name} {package.version} components"] = components
    libraries = {path for path in paths - owners.keys() if not _is_part_of_python(path)}
    debian_packages = _find_debian_packages(libraries)
    for name in set(debian_packages.values()):
        notices |= _read_debian_notices(name)
    if unknown := sorted(
        str(path)
        for path in libraries - debian_packages.keys()
        if not any(fnmatch(path.name.lower(), pattern) for pattern in _PYTHON_LIBRARIES)
    ):
        raise MissingNoticeError(f"no license notice covers {', '.join(unknown)}")
    return notices


def _read_python_license() -> str:
    directories = (sysconfig.get_path("stdlib"), sys.base_prefix)
    paths = (path for directory in directories for path in Path(directory).glob("LICENSE*.txt"))
    return next(paths).read_text("utf-8")


def _is_part_of_python(path: Path) -> bool:
    directories = (sysconfig.get_path("stdlib"), Path(sys.base_prefix, "DLLs"))
    is_module = path.suffix in (".py", ".pyd") or path.parent.name == "lib-dynload"
    is_inside = any(path.is_relative_to(Path(each).resolve()) for each in directories)
    return is_module and is_inside and "site-packages" not in path.parts


def _describe_components(package: Distribution) -> Iterator[str]:
    """Yield the notices of the vendored code, fonts and Rust crates in `package`."""
    for file in package.files or ():
        if file.parts[0].endswith(".dist-info"):
            if file.parent.name == "sboms" and file.suffix == ".json":
                yield from _describe_crates(file)
        elif file.suffix == ".ttf":
            names = ziafont.Font(str(file.locate())).info.names
            yield f"{file}\n\n{names.copyright}\n{names.license}"
        elif is_notice(file) and package.name != "descentlab":
            yield f"{file}\n\n{file.read_text()}"


def _describe_crates(sbom: PackagePath) -> Iterator[str]:
    for component in json.loads(sbom.read_text()).get("components", ()):
        if component.get("purl", "").startswith("pkg:cargo/") and component["scope"] == "required":
            name, expression = component["name"], component["licenses"][0]["expression"]
            for term in expression.split(" AND "):
                choices = re.findall(r"[\w.-]+", term)
                if not any((_TEXT_DIRECTORY / f"{choice}.txt").exists() for choice in choices):
                    raise MissingNoticeError(f"resources/licenses lacks {term}, for crate {name}")
            authors = component.get("author") or f"the authors of {name}"
            yield f"{name} {component['version']}\nCopyright (c) {authors}\nLicense: {expression}"


def _find_debian_packages(paths: set[Path]) -> dict[Path, str]:
    if not (paths and shutil.which("dpkg-query")):
        return {}
    # With a merged /usr, dpkg lists some files under /lib.
    patterns = [f"*{str(path).removeprefix('/usr')}" for path in paths]
    result = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    matches = re.findall(r"^([\w.+-]+)(?::\w+)?: (.+)$", result.stdout, re.MULTILINE)
    return {Path(path).resolve(): name for name, path in matches}


def _read_debian_notices(package_name: str) -> dict[str, str]:
    """Return the copyright file of a Debian package, and the license texts that it cites."""
    text = Path("/usr/share/doc", package_name, "copyright").read_text("utf-8")
    cited_names = re.findall(r"common-licenses/([\w.-]*\w)", text)
    texts = {name: (_DEBIAN_TEXT_DIRECTORY / name).read_text("utf-8") for name in cited_names}
    return {package_name: text, **texts}
