import subprocess
import sys

import pytest

# Runs a statement while another thread is part of the way through importing pandas.
WHILE_PANDAS_LOADS = """
import sys, threading
from descentlab.app.api import comparison_tasks as tasks
from descentlab.core.progress import Progress
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.experiments.comparison_state import create_initial_state
import sklearn.model_selection, sklearn.ensemble, sklearn.datasets

halfway, done = threading.Event(), threading.Event()
def block_import(event, details):
    if event == "import" and details[0] == "pandas.core.api":
        halfway.set()
        done.wait(2)
sys.addaudithook(block_import)
threading.Thread(target=__import__, args=["pandas"]).start()
assert halfway.wait(60)
try:
    {}
finally:
    done.set()
"""


@pytest.mark.parametrize(
    "statement",
    [
        "tasks.create_split_task(create_initial_state()).run(Progress(), in_background=True)",
        "load_builtin('wine')",
    ],
)
def test_scikit_learn_is_usable_while_the_first_table_is_being_opened(statement):
    command = [sys.executable, "-c", WHILE_PANDAS_LOADS.format(statement)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
