import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux's resource limits")
def test_every_input_gives_a_table_or_an_error_message():
    run = subprocess.run(
        [sys.executable, "-m", "support.table_fuzz", "500"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
