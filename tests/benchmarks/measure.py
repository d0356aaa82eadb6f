"""Timing helpers and the report row shared by the benchmarks."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    label: str
    value: float | tuple[float, ...]  # A tuple holds one measurement per input size.
    unit: str = "ms"
    peer: float | None = None
    peer_name: str = ""
    target: str = ""


def measure_ms(action):
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def measure_median_ms(action, repeat_count=5):
    action()
    return statistics.median(measure_ms(action) for _ in range(repeat_count))


def measure_interleaved(action, peer_action, repeat_count=5):
    """Return the median times of two actions, interleaved so that load affects both equally."""
    action(), peer_action()
    pairs = [(measure_ms(action), measure_ms(peer_action)) for _ in range(repeat_count)]
    return tuple(statistics.median(times) for times in zip(*pairs, strict=True))
