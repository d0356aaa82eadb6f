import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descentlab.app.plotting.ticks import compute_ticks

lengths = st.integers(40, 2000)


def measure_label(label):
    return 7 * len(label) + 6


def parse_label(label):
    return float(label.replace("−", "-"))


def assert_round_steps(values):
    steps = np.diff(values)
    assert steps == pytest.approx(steps[0], rel=1e-4, abs=0)
    assert f"{steps[0]:.2e}"[:4] in ("1.00", "2.00", "5.00")


def assert_legible(ticks, low, high, length):
    for first, second in pairwise(ticks):
        gap = (second.position - first.position) / (high - low) * length
        assert gap >= (measure_label(first.label) + measure_label(second.label)) / 2
    assert all(low - 1e-12 <= tick.position <= high + 1e-12 for tick in ticks)
    assert len(ticks) >= 2 or length < 600


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(-140, 290), lengths)
def test_linear_ticks_are_regular_and_labeled_exactly(start, span, exponent, length):
    low, high = start * 10.0**exponent, (start + span) * 10.0**exponent
    ticks = compute_ticks(low, high, length, 44, measure_label)
    assert_legible(ticks, low, high, length)
    assert [parse_label(tick.label) for tick in ticks] == [tick.position for tick in ticks]
    if len(ticks) > 1:
        assert_round_steps([tick.position for tick in ticks])


@given(st.floats(-140, 140), st.floats(-5, 2.2), lengths)
def test_logarithmic_ticks_are_regular_and_labeled_exactly(low, span_exponent, length):
    high = low + 10**span_exponent
    ticks = compute_ticks(low, high, length, 44, measure_label, is_logarithmic=True)
    assert_legible(ticks, low, high, length)
    values, positions = [parse_label(tick.label) for tick in ticks], [tick[0] for tick in ticks]
    assert [math.log10(value) for value in values] == pytest.approx(positions, abs=1e-12)
    if len(ticks) < 2:
        return
    if high - low < 1:
        assert_round_steps(values)
    elif all(position % 1 == 0 for position in positions):
        assert_round_steps(positions)
    else:
        mantissas = "".join(f"{value:.0e}"[0] for value in values)
        assert mantissas in "125" * 6 and np.diff(positions).max() < 0.4


@pytest.mark.parametrize(
    ("low", "high", "length", "options", "expected"),
    [
        (-8.6, 8.6, 150, {}, "−5 0 5"),
        (-8.6, 8.6, 400, {}, "−8 −6 −4 −2 0 2 4 6 8"),
        (-0.1, 2.1, 900, {"is_integer": True}, "0 1 2"),
        (-6.5, 0.5, 200, {"is_logarithmic": True}, "1e−6 1e−4 1e−2 1"),
        (1.0, 1.0, 400, {}, ""),
        (math.nan, 1.0, 400, {}, ""),
    ],
)
def test_tick_labels(low, high, length, options, expected):
    ticks = compute_ticks(low, high, length, 44, measure_label, **options)
    assert " ".join(tick.label for tick in ticks) == expected
