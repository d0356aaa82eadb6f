"""Importing the project changes no process-wide state. Run as a script, this prints the changes."""

import argparse
import ast
import gc
import gettext
import importlib
import json
import locale
import logging
import os
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

from threadpoolctl import ThreadpoolController

PROJECT_DIRECTORY = Path(__file__).parents[1]


def get_process_state(thread_pools):
    import numba
    import numpy as np
    import pyqtgraph
    import sklearn
    from PySide6.QtCore import QCoreApplication

    state = {
        "environment": dict(os.environ),
        "working directory": Path.cwd(),
        "warning filters": (warnings.filters, warnings.showwarning),
        "import system": (sys.meta_path, sys.path_hooks, sys.path),
        "garbage collector": (gc.isenabled(), gc.get_threshold(), gc.callbacks),
        "frozen objects": gc.get_freeze_count() > 0,
        "interpreter": (sys.getswitchinterval(), sys.getrecursionlimit()),
        "exception hooks": (sys.excepthook, threading.excepthook),
        "signal handlers": [signal.getsignal(number) for number in signal.valid_signals()],
        "threads": threading.enumerate(),
        "thread counts": thread_pools.info(),
        "translations": (vars(argparse)["_"], gettext.textdomain()),
        "locale": locale.setlocale(locale.LC_ALL),
        "streams": (sys.stdout, sys.stderr),
        "logging": (logging.root.level, logging.root.handlers),
        "Numba": (numba.config.CACHE_DIR, numba.config.NUMBA_NUM_THREADS),
        "NumPy": (np.geterr(), np.get_printoptions()),
        "pyqtgraph": pyqtgraph.CONFIG_OPTIONS,
        "scikit-learn": sklearn.get_config(),
        "Qt application": QCoreApplication.instance(),
    }
    return {name: repr(value) for name, value in state.items()}


def import_dependencies(path):
    """Run the module-level third-party imports of `path`, whose side effects are not ours."""
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom) and "descentlab" not in ast.unparse(node):
            exec(ast.unparse(node), {})


def find_side_effects(module_paths):
    """Return the names of the state that changes, by the module whose import changes it."""
    for path in module_paths.values():
        import_dependencies(path)
    thread_pools = ThreadpoolController()
    side_effects, previous_state = {}, get_process_state(thread_pools)
    for module in module_paths:
        importlib.import_module(module)
        state = get_process_state(thread_pools)
        if changed_names := [name for name in state if state[name] != previous_state[name]]:
            side_effects[module] = changed_names
        previous_state = state
    return side_effects


def list_project_modules():
    paths = (
        path.relative_to(PROJECT_DIRECTORY)
        for package in ("core", "data", "resources", "app")
        for path in sorted((PROJECT_DIRECTORY / package).rglob("*.py"))
        if path.stem != "__main__"
    )
    return {get_module_name(path): PROJECT_DIRECTORY / path for path in paths}


def get_module_name(path):
    name = ".".join(("descentlab", *path.with_suffix("").parts)).removesuffix(".__init__")
    return name.removesuffix(".app.descentlab.root")


def test_importing_any_module_leaves_the_process_state_unchanged(tmp_path):
    # A module with known side effects shows that the comparison detects them.
    (tmp_path / "control.py").write_text(
        "import os, warnings\nos.environ['CONTROL'] = '1'\nwarnings.simplefilter('error', Warning)"
    )
    # conftest.py sets these, which would hide an `os.environ.setdefault`.
    excluded_names = ("OPENBLAS_NUM_THREADS", "QT_QPA_PLATFORM", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in excluded_names}
    output = subprocess.check_output([sys.executable, __file__, tmp_path], env=environment)
    assert json.loads(output) == {"control": ["environment", "warning filters"]}


def test_command_line_limits_blas_to_one_thread():
    script = (
        "from descentlab.app.cli import main; main(['fit', '--json']); import threadpoolctl; "
        "print({pool['num_threads'] for pool in threadpoolctl.threadpool_info() "
        "if pool['internal_api'] == 'openblas'} - {1})"
    )
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.endswith("}\nset()\n")


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    control = {"control": Path(sys.argv[1], "control.py")}
    print(json.dumps(find_side_effects(list_project_modules() | control)))
