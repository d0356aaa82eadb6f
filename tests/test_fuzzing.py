import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux's resource limits")
def test_every_input_gives_a_result_or_an_error_message_within_resource_limits():
    command = [sys.executable, "-m", "fuzzing", "40", "0"]
    run = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stdout + run.stderr
