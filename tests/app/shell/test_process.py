"""The app as a process: its imports, startup errors and shutdown."""

import os
import re
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from descentlab.app.runtime import log
from descentlab.app.runtime.directories import get_state_directory

PROJECT_DIRECTORY = Path(__file__).parents[3]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Needs signals or X11")

# Prefixes of the modules that the first frame does not need. Import them where they are first used.
DEFERRED_MODULES = (
    *("app.classifiers", "app.lessons", "app.api.comparison_", "app.tables.preview"),
    *("app.export.comparison", "app.export.run_", "app.export.images", "app.export.gif"),
    *("app.cli.fit", "app.cli.compare", "app.shell.help", "app.shell.figure_dialog"),
    *("app.messages.evaluation", "app.messages.reader_", "app.messages.lessons"),
    *("core.evaluation", "data.experiments.comparison_state", "core.descent.kernels.compiled"),
    *("data.readers", "data.lessons.", "data.extraction", "data.experiments.table_schemas"),
)

# Starts the real app, and runs a statement in place of the initialization after the first frame.
APP_SCRIPT = """
import sys
from descentlab.app.cli import main
from descentlab.app.shell.window import MainWindow
def run_hook(window, start=MainWindow._start):
    {}
MainWindow._start = run_hook
main([])
"""


def start_app(statement):
    command = [sys.executable, "-c", APP_SCRIPT.format(statement)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_first_frame_imports_no_large_library_and_immediate_close_is_clean():
    app = start_app("print(*sys.modules); start(window); window.close()")
    modules, errors = app.communicate()
    assert app.returncode == 0, errors
    assert "Traceback" not in errors
    assert "descentlab.app.descent.tab" in modules.split()
    heavy = {"pandas", "sklearn", "scipy", "numba", "jinja2", "PIL", "importlib.metadata"}
    heavy |= {
        "numpy.random",
        "numpy.ma",
        "numpy.polynomial",
        "hashlib",
        "msgspec",
        "requests",
        "tqdm",
    }
    assert not heavy & set(modules.split())
    prefixes = tuple(f"descentlab.{name}" for name in DEFERRED_MODULES)
    assert [name for name in modules.split() if name.startswith(prefixes)] == []


def test_deferred_modules_exist():
    for prefix in DEFERRED_MODULES:
        assert list(PROJECT_DIRECTORY.glob(prefix.replace(".", "/") + "*")), prefix


def test_qt_imports_skip_the_import_hook_and_unused_classes():
    script = (
        "import builtins;"
        "from descentlab.app.shell.qt_imports import import_qt_libraries; import_qt_libraries();"
        "from PySide6 import QtWidgets; from pyqtgraph import Qt;"
        "assert builtins.__import__ is not builtins.__feature_import__;"
        "assert 'QWizard' not in vars(QtWidgets);"
        "assert 'QWizard' in dir(QtWidgets) and Qt.QtWidgets.QWizard is QtWidgets.QWizard"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_app_uses_only_the_parts_of_pyqtgraph_that_the_bundle_keeps():
    sources = (path.read_text("utf-8") for path in PROJECT_DIRECTORY.glob("app/**/*.py"))
    pattern = r"(?:import|from) (pyqtgraph\S*)"
    assert {name for source in sources for name in re.findall(pattern, source)} == {
        "pyqtgraph.functions",
        "pyqtgraph.graphicsItems.ViewBox",
        "pyqtgraph.Qt.internals",
    }


@linux_only
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGTERM"])
def test_painted_points_are_recovered_after_a_signal(signal_name):
    app = start_app(
        "from descentlab.data.experiments import descent_state;"
        "from descentlab.data.datasets import painting;"
        "source = descent_state.PaintedData(painting.create_blank_dataset());"
        "window.workspace.descent.session.set_source(source);"
        "print(flush=True)"
    )
    app.stdout.readline()
    while signal_name == "SIGKILL" and not list(
        get_state_directory().glob("recovery/[!.]*.descent")
    ):
        time.sleep(0.02)
    app.send_signal(getattr(signal, signal_name))
    app.communicate()
    next_app = start_app("start(window); print(window.banner.text); window.destroy(); sys.exit()")
    assert "recovered" in next_app.communicate()[0]


def run_without_terminal(**variables):
    names = ("DESCENTLAB_HOME", "LANGUAGE", "PYTHONPATH")
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    command = [sys.executable, "-m", "descentlab.app.cli"]
    environment = {"PATH": "", **inherited, **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@linux_only
def test_missing_display_error_names_the_headless_commands():
    result = run_without_terminal()
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "descentlab fit" in result.stderr


@linux_only
def test_a_failure_to_start_is_logged():
    result = run_without_terminal(QT_QPA_PLATFORM="absent")
    assert result.returncode == 1
    assert str(log.get_log_path()) in result.stderr
    assert "absent" in log.get_log_path().read_text()


@pytest.mark.skipif(not (PROJECT_DIRECTORY / ".git").exists(), reason="Needs the repository")
def test_package_data_lists_every_tracked_data_file():
    settings = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text("utf-8"))["tool"][
        "setuptools"
    ]
    listed = {
        path.relative_to(PROJECT_DIRECTORY).as_posix()
        for package, patterns in settings["package-data"].items()
        for pattern in patterns
        for path in PROJECT_DIRECTORY.joinpath(*package.split(".")[1:]).glob(pattern)
    }
    command = ["git", "ls-files", "app", "core", "data", "resources"]
    tracked = subprocess.check_output(command, cwd=PROJECT_DIRECTORY, text=True).splitlines()
    data = {name for name in tracked if not name.endswith((".py", "py.typed", ".po", ".pot"))}
    assert "resources/tables/iris.csv" in data
    assert data - listed == set()
    tables = [each for each in settings["package-data"]["descentlab.resources"] if "tables" in each]
    assert not any("*" in pattern for pattern in tables)
