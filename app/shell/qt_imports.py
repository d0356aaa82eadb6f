"""Imports PySide6 and pyqtgraph without two costs that would be a tenth of the launch."""

import builtins
import importlib
import sys
from functools import partial
from types import ModuleType

_MIRRORED_NAMES = ("QtCore", "QtGui", "QtWidgets")


def remove_import_hook() -> None:
    """PySide's hook reads the source of each imported module, for the unused `__feature__`."""
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def import_qt_libraries() -> None:
    """Call it before anything else imports either library. Later, it has no effect."""
    if "pyqtgraph" in sys.modules:
        return
    modules = {name: importlib.import_module(f"PySide6.{name}") for name in _MIRRORED_NAMES}
    remove_import_hook()

    # pyqtgraph copies each name in `dir(module)` to a mirror module, which makes PySide create
    # every class and enum. Instead, `dir` is empty meanwhile, and the mirrors forward on demand.
    original_dirs = {module: module.__dir__ for module in modules.values()}
    for name, module in modules.items():
        mirror = ModuleType(f"pyqtgraph.Qt.{name}")
        vars(mirror)["__getattr__"] = partial(getattr, module)
        sys.modules[mirror.__name__] = mirror
        vars(module)["__dir__"] = list
    try:
        importlib.import_module("pyqtgraph")
    finally:
        for module, original_dir in original_dirs.items():
            vars(module)["__dir__"] = original_dir
