"""Reading large clean CSV files, against `pandas.read_csv` with default arguments."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.measure import Measurement, measure_interleaved

from descentlab.data.readers import read_table


def create_numeric_table(rng, row_count, column_count, decimals=4):
    frame = pd.DataFrame(rng.normal(size=(row_count, column_count)).round(decimals)).add_prefix("x")
    return frame.assign(label=rng.integers(0, 2, row_count))


def create_mixed_table(rng, row_count):
    frame = create_numeric_table(rng, row_count, 6).assign(
        color=rng.choice(["red", "green", "blue", ""], row_count)
    )
    frame.loc[rng.random(row_count) < 0.02, "x1"] = np.nan
    return frame.assign(label=rng.choice(["yes", "no"], row_count))


def create_identifier_table(rng, row_count):
    times = pd.date_range("2020-01-01", periods=row_count, freq="min")
    return create_numeric_table(rng, row_count, 6).assign(
        patient=[f"P{row}" for row in range(row_count)], time=times
    )


TABLE_FACTORIES = {
    "1,000,000 × 11 numbers": lambda rng: create_numeric_table(rng, 1_000_000, 10),
    "200,000 × 21 numbers of 17 digits": lambda rng: create_numeric_table(rng, 200_000, 20, 17),
    "1,000,000 × 8 with categories and blanks": lambda rng: create_mixed_table(rng, 1_000_000),
    "500,000 × 9 with identifiers and times": lambda rng: create_identifier_table(rng, 500_000),
    "300,000 × 40 integers": lambda rng: pd.DataFrame(
        rng.integers(256, size=(300_000, 40))
    ).add_prefix("x"),
    "10,000 × 1,001 numbers": lambda rng: create_numeric_table(rng, 10_000, 1000),
}


def compare_command_with_script(path):
    def run_python(*arguments):
        subprocess.run([sys.executable, *arguments, path], check=True, capture_output=True)

    run_command = partial(run_python, "-m", "descentlab.app.cli", "inspect", "--json")
    run_script = partial(run_python, "-c", "import pandas, sys; pandas.read_csv(sys.argv[1])")
    return measure_interleaved(run_command, run_script)


def run():
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        for name, create_table in TABLE_FACTORIES.items():
            frame = create_table(np.random.default_rng(0))
            frame.to_csv(path, index=False)
            assert len(read_table(path)) == len(frame)
            our_ms, peer_ms = measure_interleaved(
                partial(read_table, path), partial(pd.read_csv, path)
            )
            rows.append(
                Measurement(
                    f"Read a CSV, {name}", our_ms, "ms", peer_ms, "pandas.read_csv", "within 1.5×"
                )
            )
            if len(rows) == 1:
                our_ms, peer_ms = compare_command_with_script(path)
                label = "The same through `descentlab inspect`, start-up included"
                rows.append(
                    Measurement(label, our_ms, "ms", peer_ms, "a pandas script", "within 1.5×")
                )
    return rows
