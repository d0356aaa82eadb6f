"""Playback frames while each kind of job runs in a worker, and the longest freeze meanwhile."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.frames import SGD_SETTINGS
from benchmarks.measure import Measurement, measure_ms
from benchmarks.window_driver import WindowDriver, compute_percentile

from descentlab.app.export.run_steps import export_steps
from descentlab.app.runtime import kernel_cache
from descentlab.app.runtime.executor import LatestTaskExecutor, wait_for_executors
from descentlab.core.descent.analysis.planes import create_axis_basis, slice_objective
from descentlab.core.descent.analysis.rate_search import sweep_learning_rates
from descentlab.core.descent.analysis.surface import iterate_surfaces
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from descentlab.data.datasets.generators import generate_dataset

_TIMEOUT_SECONDS = 4
_FRAME_SECONDS = 1 / 60


def run():
    driver = WindowDriver()
    driver.load_settings(**SGD_SETTINGS)
    idle_p95 = compute_percentile(_measure_frames(driver, lambda: True)[0], 0.95)
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        for name, (start, is_busy, stop) in _create_jobs(driver, Path(directory)):
            start()
            frame_times, longest_freeze = _measure_frames(driver, is_busy)
            stop()
            wait_for_executors(60)
            busy_p95 = compute_percentile(frame_times, 0.95)
            rows.append(
                Measurement(
                    f"Frame (95th percentile) during {name}",
                    busy_p95,
                    "ms",
                    idle_p95,
                    "idle",
                    "0.5×",
                )
            )
            rows.append(
                Measurement(f"Longest freeze during {name}", longest_freeze, target="100 ms")
            )
    driver.close()
    return rows


def _measure_frames(driver, is_busy):
    """Paint at 60 Hz while `is_busy()`. Return the frame times and the longest freeze, in ms."""
    frame_times, longest_freeze, deadline = [], 0.0, time.monotonic() + _TIMEOUT_SECONDS
    while len(frame_times) < 2 or (is_busy() and time.monotonic() < deadline):
        step = 97 * len(frame_times) % 50_000
        frame_times.append(
            measure_ms(lambda step=step: (driver.controller.seek(step), driver.paint()))
        )
        sleep_seconds = max(0.001, _FRAME_SECONDS - frame_times[-1] / 1000)
        wakeup_delay = measure_ms(partial(time.sleep, sleep_seconds)) - 1000 * sleep_seconds
        longest_freeze = max(longest_freeze, frame_times[-1] + wakeup_delay)
    return frame_times, longest_freeze


def _create_jobs(driver, directory):
    backend, executor = kernel_cache.load_backend(Progress()), LatestTaskExecutor()
    large_problem = build_problem(generate_dataset("overlapping", 1_000_000), PreprocessingConfig())
    squared, hinge, logistic = (
        large_problem.create_objective(TrainingConfig(loss=loss))
        for loss in ("squared", "hinge", "logistic")
    )
    plane = slice_objective(logistic, create_axis_basis(3, 1, 2), np.zeros(3))
    compared = driver.controller.snapshot.comparison.current
    csv_path = directory / "large.csv"
    values = np.random.default_rng(1).normal(size=(1_000_000, 5))
    np.savetxt(csv_path, values, "%.6g", ",", header="a,b,c,d,e", comments="")

    def create_repeating_job(action):
        def repeat_action(progress):
            while True:
                progress.check_cancelled()
                action(progress)

        return (
            partial(executor.submit, repeat_action, print),
            lambda: executor.is_busy,
            executor.cancel,
        )

    def read_csv(progress):
        from descentlab.data.readers import read_table

        read_table(csv_path, progress=progress)

    classifiers = driver.workspace.classifiers
    yield "the first import of pandas and reading 1,000,000 rows", create_repeating_job(read_csv)
    yield (
        "the first import of scikit-learn and the SVM search",
        (classifiers.start, lambda: classifiers.is_busy, classifiers.cancel),
    )
    long_run_config = TrainingConfig(mode="sgd", epochs=1_000_000)
    yield (
        "a long SGD run",
        create_repeating_job(partial(run_optimization, squared, long_run_config, backend)),
    )
    yield (
        "the learning rate sweep",
        create_repeating_job(
            partial(sweep_learning_rates, compared.run.objective, compared.run.config, backend)
        ),
    )
    yield "a hinge optimum on 1,000,000 rows", create_repeating_job(hinge.find_global_minimum)
    yield (
        "a surface on 1,000,000 rows",
        create_repeating_job(
            lambda progress: list(iterate_surfaces(plane, (-3, 3, -3, 3), progress))
        ),
    )
    yield (
        "the export of 50,000 steps",
        create_repeating_job(partial(export_steps, compared, directory / "steps.csv")),
    )
