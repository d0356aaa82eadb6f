"""The whole default `compare`, against the scikit-learn script that it exports.

Both run as commands, so their times include starting Python and importing the libraries.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement, measure_ms

from support.comparisons import make_gaussians

COMPARE = (sys.executable, "-m", "descentlab.app.cli", "compare")


def write_table(path, row_count):
    dataset = make_gaussians(row_count, 10)
    header = ",".join([*(feature.name for feature in dataset.features), "outcome"])
    values = np.column_stack([dataset.X, dataset.y])
    np.savetxt(path, values, "%.5g", ",", header=header, comments="")
    return path


def measure_command(*command):
    return measure_ms(partial(subprocess.run, command, check=True, capture_output=True)) / 1000


def run(row_count=20_000):
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        script, table = Path(directory, "script.py"), Path(directory, "table.csv")
        cases = {"the lab's table": (), f"{row_count:,} rows": (write_table(table, row_count),)}
        for label, arguments in cases.items():
            # The script is the same without cross-validation. This run also fills the caches.
            measure_command(*COMPARE, *arguments, "--no-cross-validate", "--export", script)
            rows.append(
                Measurement(
                    f"compare, five models, {label}",
                    measure_command(*COMPARE, *arguments),
                    "s",
                    peer=measure_command(sys.executable, script),
                    peer_name="Its exported script",
                    target="2×",
                )
            )
    return rows
