"""Close or kill the real app in the middle of every kind of job. Linux only.

From tests/: `python -m benchmarks.closing CLOSES KILLS [MAX_DELAY_SECONDS]`.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.closing_jobs import COLD_CACHE_JOBS, JOBS, WRITING_JOBS

from descentlab.data.experiments.experiment_file import load_experiment

EXIT_TIMEOUT_SECONDS = 10


def run_app(job, directory, delay_seconds):
    from PySide6.QtCore import QTimer

    from descentlab.app.cli import main
    from descentlab.app.shell.window import MainWindow

    def close_window(window):
        print("closing", flush=True)
        window.is_closing = True
        window.close()

    def start_with_job(window, start=MainWindow._start):
        start(window)
        window.is_closing = False
        JOBS[job](window, Path(directory))
        print("started", flush=True)
        QTimer.singleShot(round(1000 * float(delay_seconds)), partial(close_window, window))

    MainWindow._start = start_with_job
    main([])


def find_corrupt_files(directory, state_directory, expected_table):
    """Return the files that hold incomplete contents."""
    from PIL import Image

    def is_gif_complete(path):
        with Image.open(path) as gif:
            return gif.n_frames == 7

    def is_html_complete(path):
        return path.read_bytes().rstrip().endswith(b"</html>")

    checks = {
        directory / "output.descent": lambda path: load_experiment(path).descent is not None,
        directory / "output.csv": lambda path: (
            path.read_bytes().splitlines()[-1].startswith(b"20000,")
        ),
        directory / "output.gif": is_gif_complete,
        directory / "output.html": is_html_complete,
        directory / "key.html": is_html_complete,
        directory / "predicted.csv": lambda path: len(path.read_bytes().splitlines()) == 20_001,
    }
    for path in state_directory.rglob("*"):
        if (directory / "study" / path.name).is_file():
            expected_bytes = (directory / "study" / path.name).read_bytes()
            checks[path] = lambda path, expected=expected_bytes: path.read_bytes() == expected
        elif path.name == "ctu-uhb-apgar.csv":
            checks[path] = lambda path: path.read_bytes() == expected_table
    return [path for path, is_complete in checks.items() if path.exists() and not is_complete(path)]


def main(close_count, kill_count, max_delay_seconds=3):
    from descentlab.core.progress import Progress
    from descentlab.data.datasets.recordings.study import write_table
    from support.recordings import serve_directory, write_study

    rng, failures, max_exit_seconds = random.Random(0), Counter(), 0.0
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        points = np.random.default_rng(0).normal(size=(300_000, 6))
        points[:, -1] = points.sum(axis=1) > 0
        np.savetxt(directory / "large.csv", points, "%.6g", ",", header="a,b,c,d,e,y", comments="")
        study = write_study(directory / "study", record_count=150)
        expected_table = write_table(study, directory / "expected.csv", Progress()).read_bytes()
        rows = (
            f"{a},{b},{c},{d},{e},{y if i < 200 else ''}\n"
            for i, (a, b, c, d, e, y) in enumerate(points[-20_200:])
        )
        (directory / "unlabeled.csv").write_text("a,b,c,d,e,y\n" + "".join(rows))
        shared_cache = os.environ.get("DESCENTLAB_CACHE", directory / "cache")
        with serve_directory(study) as server:
            for index in range(close_count + kill_count):
                jobs = list(JOBS.values()) if index < close_count else WRITING_JOBS
                job, state_directory = jobs[index % len(jobs)], directory / f"home{index}"
                has_cold_cache = job in COLD_CACHE_JOBS
                cache_directory = state_directory / "cache" if has_cold_cache else shared_cache
                environment = {
                    "DESCENTLAB_HOME": state_directory,
                    "DESCENTLAB_CACHE": cache_directory,
                    "LOOPBACK_STUDY": server.address,
                    "no_proxy": "127.0.0.1",
                }
                delay_seconds = rng.uniform(0, max_delay_seconds)
                failure, exit_seconds = _run_trial(
                    job, directory, delay_seconds, environment, kill=index >= close_count
                )
                max_exit_seconds = max(max_exit_seconds, exit_seconds)
                corrupt_paths = find_corrupt_files(directory, state_directory, expected_table)
                for path in directory.glob(".*.partial*"):
                    corrupt_paths += [path] * (index < close_count)  # A kill cannot clean up.
                    path.unlink()
                for problem in filter(None, [failure, *corrupt_paths]):
                    failures[job.__name__] += 1
                    print(
                        f"FAILURE in {job.__name__} after {delay_seconds:.2f} s: {problem}",
                        flush=True,
                    )
        print("Files written:", *sorted(path.name for path in directory.glob("*.*")))
    print(f"{close_count} closes, {kill_count} kills, {failures.total()} failures")
    print(f"Slowest exit: {max_exit_seconds:.1f} s")
    return bool(failures)


def _kill_process_group(group_id):
    """The kernels' compiler outlives the app by design, and would slow the next trials."""
    with suppress(ProcessLookupError):
        os.killpg(group_id, signal.SIGKILL)


def _run_trial(job, directory, delay_seconds, environment, kill):
    command = [
        sys.executable,
        "-m",
        __spec__.name,
        job.__name__,
        directory,
        str(99 if kill else delay_seconds),
    ]
    with tempfile.TemporaryFile("w+") as stderr_file:
        app = subprocess.Popen(
            command,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=stderr_file,
            text=True,
            process_group=0,
        )
        with app, ExitStack() as stack:
            stack.callback(_kill_process_group, app.pid)
            app.stdout.readline()
            if kill:
                time.sleep(delay_seconds)
                app.kill()
            app.stdout.readline()
            exit_request_time = time.monotonic()
            try:
                exit_code = app.wait(EXIT_TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                app.kill()
                return "exit timed out", EXIT_TIMEOUT_SECONDS
        exit_seconds = time.monotonic() - exit_request_time
        stderr_file.seek(0)
        error_output = "".join(
            line for line in stderr_file if "plugin does not support" not in line
        )
    is_clean_exit = exit_code == (-9 if kill else 0) and not error_output
    return (None if is_clean_exit else f"status {exit_code} {error_output}"), exit_seconds


if __name__ == "__main__":
    if sys.argv[1].startswith("start_"):
        run_app(*sys.argv[1:])
    sys.exit(main(*map(int, sys.argv[1:])))
