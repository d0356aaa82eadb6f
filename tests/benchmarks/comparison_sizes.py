"""`descentlab compare` on the lab's table and on wide ones, start-up included."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.measure import Measurement


def write_table(path, row_count, column_count, class_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(row_count, column_count)).round(3)
    outputs = values[:, :5] @ rng.normal(size=(5, class_count))
    labels = (outputs + rng.normal(size=outputs.shape)).argmax(axis=1)
    frame = pd.DataFrame(values).add_prefix("x").assign(label=[f"c{label}" for label in labels])
    frame.to_csv(path, index=False)
    return path


def measure_compare(*arguments):
    """Return the elapsed and the CPU seconds of one command."""
    before, command = os.times(), [sys.executable, "-m", "descentlab.app.cli", "compare"]
    subprocess.run([*command, *arguments], check=True, capture_output=True)
    _user, _system, user, system, elapsed = np.subtract(os.times(), before).tolist()
    return elapsed, user + system


def run():
    measure_compare("--no-cross-validate")  # Fills the kernel cache.
    with tempfile.TemporaryDirectory() as directory:
        wide = write_table(Path(directory, "wide.csv"), 200, 2000, 2)
        classes = write_table(Path(directory, "classes.csv"), 2000, 500, 10)
        report = Path(directory, "report.html")
        cases = {
            "the lab's table": (),
            "the same, not cross-validated": ("--no-cross-validate",),
            "--explain, 200 × 2,000": (wide, "--explain"),
            "--explain, not cross-validated": (wide, "--explain", "--no-cross-validate"),
            "a report, 2,000 × 500, ten classes": (
                classes,
                "--models",
                "logistic",
                "--export",
                report,
            ),
        }
        return [
            Measurement(f"compare, {label}: elapsed / CPU", measure_compare(*arguments), "s")
            for label, arguments in cases.items()
        ]
