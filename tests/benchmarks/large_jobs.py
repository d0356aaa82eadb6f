"""Large edits in the window on 100,000 rows, and `fit` on a table with 1,999 features."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmarks.features import compare_optimizers, write_table
from benchmarks.measure import Measurement
from benchmarks.window_driver import WindowDriver

from descentlab.data.experiments.descent_state import DescentState

REPEAT_COUNT = 3


def measure_edit(driver, edit):
    """Return the milliseconds until a new run is painted, and until every panel has settled."""
    controller, start = driver.controller, time.perf_counter()
    previous = controller.snapshot.comparison
    edit()
    driver.wait_until(lambda: controller.snapshot.comparison is not previous)
    first_picture = time.perf_counter()
    driver.wait_until(lambda: not controller.is_busy)
    return 1000 * (first_picture - start), 1000 * (time.perf_counter() - start)


def measure_window_edits(directory):
    driver, csv_path = WindowDriver(), write_table(directory / "long.csv", 100_000)
    controller, session = driver.controller, driver.controller.session
    edits = {
        "Race six mini-batch runs": lambda: compare_optimizers(controller),
        "Switch to degree 6": lambda: session.apply_settings(
            {"expansion": "polynomial", "degree": 6}
        ),
    }
    for label, edit in edits.items():
        times = []
        for _ in range(REPEAT_COUNT):
            controller.restore_state(DescentState())
            driver.wait_until_idle()
            driver.window.files.open_source(csv_path)
            driver.wait_until(lambda: not driver.workspace.loader.is_busy)
            driver.wait_until_idle()
            session.apply_settings({"loss": "logistic"})
            driver.wait_until_idle()
            times.append(measure_edit(driver, edit))
        first_ms, settled_ms = map(statistics.median, zip(*times, strict=True))
        yield Measurement(f"{label}, 100,000 rows: first picture", first_ms, target="100 ms")
        yield Measurement(f"{label}, 100,000 rows: settled", settled_ms, target="800 ms")
    driver.close()


def measure_wide_fit(directory):
    rng, csv_path = np.random.default_rng(0), directory / "wide.csv"
    values = rng.normal(size=(200, 1999))
    labels = values[:, :10] @ rng.normal(size=10) + rng.normal(size=200) > 0
    header = ",".join([*(f"x{index}" for index in range(1999)), "y"])
    np.savetxt(csv_path, np.c_[values, labels], "%.5g", ",", header=header, comments="")
    command = [sys.executable, "-m", "descentlab.app.cli", "fit", csv_path, "--all-features"]
    start = os.times()
    subprocess.run([*command, "--penalty=l1"], check=True, capture_output=True)
    end = os.times()
    seconds = end.children_user + end.children_system - start.children_user - start.children_system
    return Measurement("`fit --penalty l1`, 200 × 1,999: CPU time", 1000 * seconds, target="11 s")


def run():
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_window_edits(Path(directory))
        yield measure_wide_fit(Path(directory))
