"""Runs each benchmark in a separate process, and prints one Markdown table."""

import importlib
import os
import subprocess
import sys

BENCHMARKS = (
    "sgd",
    "regression",
    "softmax",
    "functions",
    "kernel_variants",
    "frames",
    "network",
    "network_window",
    "three_d",
    "animations",
    "surfaces",
    "responsiveness",
    "gc_freeze",
    "search",
    "classifiers",
    "comparison_script",
    "comparison_sizes",
    "launch",
    "reading",
    "features",
    "interrupts",
    "large_jobs",
)


def format_measurement(measurement, unit):
    values = measurement if isinstance(measurement, tuple) else (measurement,)
    return (
        " / ".join(f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values)
        + f" {unit}"
    )


def print_rows(name):
    for row in importlib.import_module(f"benchmarks.{name}").run():
        peer = ratio = ""
        if row.peer:
            peer = f"{row.peer_name}: {format_measurement(row.peer, row.unit)}"
            ratio = f"{row.peer / row.value:.1f}×" if row.value else ""
        cells = (row.label, format_measurement(row.value, row.unit), peer, ratio, row.target)
        print("|", " | ".join(cells), "|", flush=True)


if sys.argv[1:2] == ["--rows"]:
    print_rows(sys.argv[2])
    os._exit(0)  # A worker may still be in an uninterruptible call.
print("| What | Ours | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |", flush=True)
for name in sys.argv[1:] or BENCHMARKS:
    subprocess.run([sys.executable, "-m", "benchmarks", "--rows", name], check=True)
