"""Run as a script, this executes the example notebook and prints what the test asserts on."""

import argparse
import ast
import html
import json
import logging
import os
import re
import subprocess
import sys
import threading
import warnings
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).parents[3]


def get_process_state():
    from threadpoolctl import threadpool_info

    from descentlab.app.messages.i18n import get_language

    return {
        "environment": dict(os.environ),
        "warning filters": list(warnings.filters),
        "argparse": vars(argparse)["_"],
        "language": get_language(),
        "logging": (logging.root.level, list(logging.root.handlers), warnings.showwarning),
        "threads": threading.enumerate(),
        "thread counts": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "Numba": sys.modules["numba"].config.CACHE_DIR,
    }


def execute_cell(source, namespace):
    """Return what Jupyter would display."""
    *statements, last = ast.parse(source).body
    is_expression = isinstance(last, ast.Expr)
    exec(ast.unparse(statements if is_expression else [*statements, last]), namespace)
    value = eval(ast.unparse(last), namespace) if is_expression else None
    return getattr(value, "_repr_html_", lambda: None)() or repr(value)


def execute_notebook():
    loaded_modules = set(sys.modules)
    import descentlab as dl

    imported_modules = sorted(set(sys.modules) - loaded_modules)
    # These libraries change the process when they are imported.
    import numba  # noqa: F401
    import pandas  # noqa: F401
    import sklearn.linear_model  # noqa: F401

    namespace, state = {}, get_process_state()
    cells = json.loads((PROJECT_DIRECTORY / "docs" / "example.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    outputs = [execute_cell(source, namespace) for source in sources]
    dl.fit(mode="sgd", epochs=1000, race="optimizer=adam", language="es")  # Needs the kernels.
    return {
        "imported_modules": imported_modules,
        "changes": [name for name, value in get_process_state().items() if value != state[name]],
        "has_qt": "PySide6" in sys.modules,
        "player": outputs[sources.index("run")],
        "diagnosis": namespace["verdict"].diagnosis,
    }


def test_example_notebook_runs_and_leaves_the_process_unchanged(tmp_path):
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    environment["TMPDIR"] = str(tmp_path)
    output = subprocess.check_output([sys.executable, __file__], cwd=tmp_path, env=environment)
    result = json.loads(output.splitlines()[-1])
    assert result["imported_modules"] == ["descentlab"]
    assert result["changes"] == []
    assert not result["has_qt"]
    assert result["diagnosis"][0] == "mean_instead_of_sum"
    page = html.unescape(re.search(r'<iframe [^>]*srcdoc="([^"]*)"', result["player"])[1])
    assert 'type="range"' in page and "data:image/webp" in page
    assert not list(tmp_path.iterdir())


if __name__ == "__main__":
    print(json.dumps(execute_notebook()))
