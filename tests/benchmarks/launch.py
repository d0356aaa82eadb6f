"""Time to first frame, and peak memory at 100,000 rows, against Orange's widget. Linux only.

For both programs, the first frame is detected in the framebuffer of a virtual screen.

DESCENTLAB_PROGRAM  the packaged app (default: dist/descentlab/descentlab, else the source)
ORANGE_PYTHON       a Python with Orange3, Orange3-Educational, PyQt5 and PyQtWebEngine
                    (on Debian, PyQt5 also needs libxcb-xinerama0)
"""

import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement

from descentlab.core.descent.config import TrainingConfig
from descentlab.data.experiments.descent_state import DescentState, create_table_source
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import save_experiment
from descentlab.data.readers import read_table
from descentlab.data.selection import create_selection

BENCHMARK_DIRECTORY = Path(__file__).parent
PEER_NAME = "Orange's Gradient Descent widget"
WIDTH, HEIGHT = 1366, 768
MIN_COLOR_COUNT = 100  # Distinct colors in a sample of pixels. An empty window has few.
REPEAT_COUNT = 11
ROW_COUNT = 100_000


class Screen:
    def __init__(self, display, directory):
        self.display, self.directory = display, directory
        file = directory / "Xvfb_screen0"
        header_size = file.stat().st_size - 4 * WIDTH * HEIGHT
        self.pixels = np.memmap(file, np.uint32, "r", header_size, (HEIGHT, WIDTH))

    def has_content(self):
        return len(np.unique(self.pixels[::12, ::12])) >= MIN_COLOR_COUNT

    @contextmanager
    def run_program(self, command, home_name):
        """Run `command`. Yield the process and the seconds until its first frame."""
        wait_until(lambda: not self.has_content())
        (self.directory / home_name).mkdir(exist_ok=True)
        environment = {
            "DISPLAY": self.display,
            "HOME": self.directory / home_name,
            "LANG": "C.UTF-8",
        }
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=environment, stderr=subprocess.DEVNULL, start_new_session=True
        )
        try:
            wait_until(lambda: self.has_content() or process.poll() is not None)
            if process.returncode is not None:
                raise subprocess.CalledProcessError(process.returncode, command)
            yield process, time.perf_counter() - start
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # Includes its kernel compiler.
            process.wait()

    def measure_launch_seconds(self, command, home_name):
        with self.run_program(command, home_name) as (_process, seconds):
            return seconds

    def measure_peak_megabytes(self, command, home_name):
        with self.run_program(command, home_name) as (process, _seconds):
            wait_until(lambda: is_idle(process))
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


@contextmanager
def start_virtual_screen():
    with tempfile.TemporaryDirectory() as directory:
        command = ["Xvfb", "-displayfd", "1", "-noreset", "-fbdir", directory]
        command += ["-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield Screen(f":{server.stdout.readline().strip()}", Path(directory))
            finally:
                server.terminate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("No first frame or idle state within 120 seconds.")
        time.sleep(0.005)


def is_idle(process):
    def get_cpu_ticks():
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    initial_ticks = get_cpu_ticks()
    time.sleep(2)
    return get_cpu_ticks() - initial_ticks <= 2


def write_large_problem(directory):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=ROW_COUNT)
    points = rng.normal(labels[:, None], 1, (ROW_COUNT, 2))
    csv_path, experiment_path = directory / "large.csv", directory / "large.descent"
    np.savetxt(
        csv_path, np.column_stack([points, labels]), "%.6g", ",", header="a,b,y", comments=""
    )
    table = read_table(csv_path)
    config = TrainingConfig(loss="logistic", learning_rate=1 / ROW_COUNT)
    state = DescentState(
        source=create_table_source(table, create_selection(table)), training=config
    )
    save_experiment(Experiment(state), experiment_path)
    return csv_path, experiment_path


def run():
    program = Path(
        os.environ.get(
            "DESCENTLAB_PROGRAM", BENCHMARK_DIRECTORY.parents[1] / "dist/descentlab/descentlab"
        )
    )
    command, build_kind = [program], "packaged"
    if not program.exists():
        command, build_kind = [sys.executable, "-m", "descentlab.app.cli"], "from source"
    python = os.environ.get("ORANGE_PYTHON")
    peer_command = python and [python, BENCHMARK_DIRECTORY / "peers" / "orange_widget.py"]

    with start_virtual_screen() as screen:
        csv_path, experiment_path = write_large_problem(screen.directory)
        screen.measure_peak_megabytes(command, "ours")  # Untimed warm-up, to fill the caches.
        if peer_command:
            screen.measure_launch_seconds(peer_command, "peer")
        warm_times, cold_times, peer_times = [], [], []
        for repeat in range(REPEAT_COUNT):
            warm_times.append(screen.measure_launch_seconds(command, "ours"))
            cold_times.append(screen.measure_launch_seconds(command, f"new-{repeat}"))
            if peer_command:
                peer_times.append(screen.measure_launch_seconds(peer_command, "peer"))
        memory = [
            screen.measure_peak_megabytes([*command, file], "ours")
            for file in (experiment_path, csv_path)
        ]
        peer_memory = (
            screen.measure_peak_megabytes([*peer_command, csv_path], "peer")
            if peer_command
            else None
        )

    peer_ms = 1000 * statistics.median(peer_times) if peer_command else None
    warm_ms, cold_ms = (1000 * statistics.median(times) for times in (warm_times, cold_times))
    return [
        Measurement(
            f"Launch to first frame, {build_kind}", warm_ms, "ms", peer_ms, PEER_NAME, "4×"
        ),
        Measurement(
            f"Launch with empty caches, {build_kind}", cold_ms, "ms", peer_ms, PEER_NAME, "2×"
        ),
        *(
            Measurement(
                f"Peak memory, {task} 100,000 rows", megabytes, "MB", peer_memory, PEER_NAME, "4×"
            )
            for task, megabytes in zip(("logistic run on", "opening a CSV of"), memory, strict=True)
        ),
    ]
