"""Ctrl+C at seeded random times in each long command, on a terminal and with a cold kernel cache.

`python -m benchmarks.interrupts N` sends N signals to each command, and prints each outcome.
"""

import os
import pty
import random
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement

PROGRAM = os.environ.get("DESCENTLAB_PROGRAM")  # A bundle's executable, in place of the source.
COMMAND = [PROGRAM] if PROGRAM else [sys.executable, "-P", "-m", "descentlab.app.cli"]
# Each with the latest time of its signal, in seconds.
COMMANDS = {
    "fit table.csv --mode sgd --epochs 5000 --export run.csv": 6,
    "fit --epochs 20000 --export run.csv --save run.descent": 3,
    "fit --export run.gif": 5,
    "fit --hidden 8,8 --data spiral": 5,
    "compare table.csv --export report.html": 6,
    "compare --models tree --export figure.png": 6,
    "predict comparison.descent table.csv --export predictions.csv": 4,
    "check losses.txt table.csv --mode sgd": 3,
    "exercises fit.descent --variants 200 --gift quiz.gift": 3,
    "collect records --export answers.csv": 1,
    "inspect table.csv": 1.5,
}
MIN_DELAY_SECONDS = 0.15  # Until Python has started, its own handler applies.


def write_inputs(directory):
    values = np.random.default_rng(0).normal(size=(100_000, 5))
    rows = np.column_stack([values, values[:, 0] + values[:, 1] ** 2 > 1])
    for name, count in (("table.csv", len(rows)), ("small.csv", 100)):
        np.savetxt(directory / name, rows[:count], "%.4g", ",", header="a,b,c,d,e,y", comments="")
    (directory / "losses.txt").write_text("3 2 1")
    (directory / "records").mkdir()
    for index in range(1000):
        (directory / "records" / f"{index}.record").write_text("{}")
    for command in (
        "fit --save fit.descent",
        "compare small.csv --models tree --no-cross-validate --save comparison.descent",
    ):
        subprocess.run([*COMMAND, *command.split()], cwd=directory, check=True, capture_output=True)


def read_terminal(descriptor, process, timeout_seconds):
    """Return the output until `process` has exited or the timeout has passed."""
    output, deadline = b"", time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        if select.select([descriptor], [], [], 0.005)[0]:
            output += os.read(descriptor, 65536)
        elif process.poll() is not None:
            break
    return output


def interrupt_command(command, directory, delay_seconds, signals_group):
    """Return the seconds until the exit, the last output, and the faults. None if it had ended."""
    master, terminal = pty.openpty()
    with tempfile.TemporaryDirectory() as cache_directory:
        process = subprocess.Popen(
            [*COMMAND, *command.split()],
            cwd=directory,
            env=os.environ | {"DESCENTLAB_CACHE": cache_directory},
            stdout=subprocess.DEVNULL,
            stderr=terminal,
            start_new_session=True,
        )
        output = read_terminal(master, process, delay_seconds)
        has_ended, start_time = process.poll() is not None, time.monotonic()
        if not has_ended:
            (os.killpg if signals_group else os.kill)(process.pid, signal.SIGINT)
        later_output = read_terminal(master, process, 20)
        seconds, faults = time.monotonic() - start_time, []
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
            faults.append("a process was left")
    os.close(master)
    os.close(terminal)
    # Python restores the default action while it shuts down.
    if process.wait() not in (0, 130, -signal.SIGINT) and not has_ended:
        faults.append(f"status {process.returncode}")
    if b"Traceback" in output + later_output or b"descentlab:" in output + later_output:
        faults.append((output + later_output).decode(errors="replace"))
    for path in directory.glob(".*.partial*"):
        faults.append(path.name)
        path.unlink()
    last_line = output.decode(errors="replace").strip().rpartition("\r")[2]
    return None if has_ended and not faults else (seconds, last_line, faults)


def iterate_interrupts(signal_count):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Children inherit an ignored one.
    generator = random.Random(signal_count)
    with tempfile.TemporaryDirectory() as name:
        write_inputs(directory := Path(name))
        for command, max_delay in [*COMMANDS.items()] * signal_count:
            delay = generator.uniform(MIN_DELAY_SECONDS, max_delay)
            if result := interrupt_command(command, directory, delay, generator.random() < 0.5):
                yield command, *result


def run():
    _commands, durations, _lines, faults = zip(*iterate_interrupts(1), strict=True)
    label = f"Ctrl+C in {len(durations)} commands"
    return [
        Measurement(f"{label}: slowest exit", 1000 * max(durations), "ms"),
        Measurement(f"{label}: tracebacks, partial files and orphans", sum(map(len, faults)), ""),
    ]


if __name__ == "__main__":
    for command, seconds, line, faults in iterate_interrupts(int(sys.argv[1])):
        print(f"{command[:32]:32} {seconds:5.2f} s  {line[:44]:44} {faults or ''}", flush=True)
