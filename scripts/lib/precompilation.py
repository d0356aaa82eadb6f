"""Does at build time what the bundle would otherwise repeat at every launch. `build.spec` calls it.

The results are the same without any of these steps. `selftest` runs on the bundle that has them.
"""

import importlib.util
import os
import py_compile
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller import isolated
from PyInstaller.archive.writers import ZlibArchiveWriter
from PyInstaller.config import CONF


@isolated.decorate
def trace_imports(module_names):
    """Return the modules that `module_names` load, and their dataclass methods' code by source."""
    import dataclasses
    import importlib
    import marshal
    import sys

    code_by_source = {}

    def record_exec(source, *namespaces):
        code_by_source[source] = compile(source, "<string>", "exec")
        exec(source, *namespaces)

    dataclasses.exec = record_exec
    for name in module_names:
        importlib.import_module(name)
    return list(sys.modules), marshal.dumps(code_by_source)


def write_data_file(name, content):
    """Return the bundle's entry for a new file."""
    path = Path(CONF["workpath"], name)
    path.write_bytes(content)
    return name, str(path), "DATA"


def extract_shiboken_sources():
    """Return entries for `files.dir`, which PySide prefers to compiling its embedded copy."""
    root = Path(CONF["workpath"], "shiboken")
    package_directory = Path(importlib.util.find_spec("shiboken6").origin).parent
    shutil.copytree(package_directory, root / "shiboken6", dirs_exist_ok=True)
    environment = {**os.environ, "SBK_EMBED": "0"}
    subprocess.run(
        [sys.executable, "-c", "import shiboken6"], cwd=root, env=environment, check=True
    )
    # Only PySide's stub generator uses this module, whose regular expressions are slow to compile.
    next(root.glob("shiboken6/files.dir/**/pyi_generator.py")).write_text("")
    paths = sorted(root.glob("shiboken6/files.dir/**/*.py"))
    return [(str(path.relative_to(root)), str(path), "DATA") for path in paths]


def compile_sources(entries, archived_names):
    """Return `__pycache__` entries for the sources in `entries` that the archive lacks.

    A bundle never writes bytecode. It is unchecked, since unpacking may change a file's timestamp.
    """
    bytecode_entries = []
    for target, source, _kind in entries:
        module_name = ".".join(Path(target).with_suffix("").parts).removesuffix(".__init__")
        if target.endswith(".py") and module_name not in archived_names:
            file_name = f"{Path(target).stem}.{sys.implementation.cache_tag}.pyc"
            bytecode_target = str(Path(target).parent / "__pycache__" / file_name)
            path = str(Path(CONF["workpath"], "bytecode", bytecode_target))
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
            py_compile.compile(source, path, target, doraise=True, invalidation_mode=mode)
            bytecode_entries.append((bytecode_target, path, "DATA"))
    return bytecode_entries


def defer_runtime_hook(analysis, name):
    """Turn PyInstaller's hook `name` into a module, which runs only when it is imported."""
    (entry,) = (entry for entry in analysis.scripts if entry[0] == name)
    analysis.scripts.remove(entry)
    analysis.pure.append((name, entry[1], "PYMODULE"))


def prune_pyqtgraph(pure_modules):
    """Remove the re-exports of `pyqtgraph/__init__.py`, which import every item and widget."""
    source = Path(importlib.util.find_spec("pyqtgraph").origin).read_text("utf-8")
    # Its exit handler needs `ViewBox`.
    source = re.sub(r"(?m)^from \.(?!Qt |graphicsItems\.ViewBox ).*", "", source)
    CONF["code_cache"][id(pure_modules)]["pyqtgraph"] = compile(source, "__init__.py", "exec")


def disable_compression(module_names):
    """Store only `module_names` uncompressed: the whole archive would grow by 40 MB."""
    write_entry, default_level = (
        ZlibArchiveWriter._write_entry,
        ZlibArchiveWriter._COMPRESSION_LEVEL,
    )

    def write_entry_at_level(file, entry, code_by_name):
        ZlibArchiveWriter._COMPRESSION_LEVEL = 0 if entry[0] in module_names else default_level
        return write_entry(file, entry, code_by_name)

    ZlibArchiveWriter._write_entry = staticmethod(write_entry_at_level)
