"""Time to display a new logistic loss surface, against Orange's widget on the same data.

ORANGE_PYTHON  a Python with Orange3, Orange3-Educational, PyQt5 and PyQtWebEngine
"""

import os
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement, measure_ms
from benchmarks.window_driver import WindowDriver

from descentlab.data.experiments.descent_state import GeneratedData

PEER_NAME = "Orange at 20×20"


def run():
    driver, rows = WindowDriver(), []
    for row_count in (100, 100_000):
        driver.load_settings(
            source=GeneratedData(shape="overlapping", row_count=row_count),
            loss="logistic",
            epochs=5,
        )
        first_frame_times, final_frame_times = [], []
        for limit in range(3, 10):
            first_frame_times.append(measure_ms(partial(_show_surface, driver, limit)))
            final_frame_times.append(first_frame_times[-1] + measure_ms(driver.wait_until_idle))
        peer_ms = _measure_orange(driver.controller.snapshot.problem.dataset)
        for phase, times in (
            ("first frame", first_frame_times),
            ("final frame", final_frame_times),
        ):
            name = f"New 150×150 logistic surface, {row_count:,} rows, {phase}"
            rows.append(Measurement(name, statistics.median(times), "ms", peer_ms, PEER_NAME, "2×"))
    driver.close()
    return rows


def _show_surface(driver, limit):
    previous_slice = driver.controller.slices.slice
    driver.controller.session.update_view({"bounds": (-float(limit), float(limit)) * 2})
    driver.wait_until(lambda: driver.controller.slices.slice is not previous_slice)


def _measure_orange(dataset):
    if not (python := os.environ.get("ORANGE_PYTHON")):
        return None
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory) / "rows.csv"
        np.savetxt(csv_path, np.column_stack([dataset.X, dataset.is_positive]), delimiter=",")
        command = [python, Path(__file__).parent / "peers" / "orange_surface.py", csv_path]
        environment = os.environ | {"HOME": directory}
        return float(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))
