"""Garbage collection pauses with and without `gc.freeze()`, while a worker imports libraries.

A library is imported once per process, so each sample is a subprocess. The variants alternate.
Pauses are thread CPU time, which other load on the machine barely affects.
"""

import gc
import importlib
import subprocess
import sys
import time

import numpy as np
from benchmarks.measure import Measurement
from benchmarks.window_driver import WindowDriver

from descentlab.app.runtime.executor import LatestTaskExecutor, wait_until
from descentlab.app.shell.application import exit_process

REPEAT_COUNT = 5
LAZY_MODULES = ("pandas", "descentlab.core.evaluation.comparison")
VARIANTS = ("freeze after each import", "freeze only at startup", "no freeze")
METRICS = ("Longest garbage collection during the imports", "Full garbage collection afterwards")


def run():
    def run_subprocess(variant):
        output = subprocess.check_output([sys.executable, "-m", __spec__.name, variant])
        return list(map(float, output.split()))

    samples = [list(map(run_subprocess, VARIANTS)) for _ in range(REPEAT_COUNT)]
    for metric, (baseline, *others) in zip(METRICS, np.median(samples, axis=0).T, strict=True):
        for variant, pause in zip(VARIANTS[1:], others, strict=True):
            yield Measurement(metric, baseline, "ms", pause, variant)


def measure_pauses(variant):
    """Return the milliseconds of each of `METRICS` under `variant`."""
    if variant == "no freeze":
        gc.freeze = lambda: None
    driver, executor, timestamps = WindowDriver(), LatestTaskExecutor(), []
    wait_until(lambda: False, 0.6)  # Two intervals of the collector's timer.
    if variant == "freeze only at startup":
        gc.freeze = lambda: None
    gc.callbacks.append(lambda _phase, _info: timestamps.append(1000 * time.thread_time()))
    executor.submit(lambda _progress: list(map(importlib.import_module, LAZY_MODULES)), len)
    wait_until(lambda: not executor.is_busy)
    wait_until(lambda: False, 0.6)
    gc.collect()
    *pauses, full_pause = np.diff(timestamps)[::2]
    driver.close()
    return max(pauses, default=0), full_pause


if __name__ == "__main__":
    print(*measure_pauses(sys.argv[1]))
    exit_process(0)
