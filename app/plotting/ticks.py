"""Regular tick positions and their labels, for linear and logarithmic axes."""

import itertools
import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

_MANTISSAS = (1, 2, 5)
_MIN_RELATIVE_SPAN = 1e-13  # In a narrower range, floats cannot represent distinct ticks.
_MAX_TICK_COUNT = 12


class Tick(NamedTuple):
    position: float  # On a logarithmic axis, log10 of the value.
    label: str


def compute_ticks(
    low: float,
    high: float,
    length: float,
    min_spacing: float,
    measure_label: Callable[[str], float] = lambda _label: 0,
    *,
    is_logarithmic: bool = False,
    is_integer: bool = False,
) -> list[Tick]:
    """Return the densest regular ticks from `low` to `high` whose labels do not overlap.

    Args:
        low: The start of the range; its log10 if `is_logarithmic`.
        high: The end of the range, likewise.
        length: The axis's length in pixels.
        min_spacing: In pixels. It is relaxed if it would leave fewer than three ticks.
        measure_label: Returns a label's extent along the axis in pixels, with its padding.
        is_logarithmic: Whether positions are log10 of the labeled values.
        is_integer: Whether a linear axis has ticks at integers only.
    """
    if not _is_resolvable(low, high):
        return []
    selected: list[Tick] = []
    for ticks in _generate_candidates(low, high, is_logarithmic, is_integer):
        gaps = [
            (second.position - first.position) / (high - low) * length
            for first, second in itertools.pairwise(ticks)
        ]
        extents = [measure_label(tick.label) for tick in ticks]
        pairs = zip(gaps, itertools.pairwise(extents), strict=True)
        if any(gap < sum(pair) / 2 for gap, pair in pairs):
            selected = [ticks[len(ticks) // 2]]  # In case every sparser list is empty.
            continue
        if not ticks or (len(ticks) < 3 and len(selected) > 1):
            break
        selected = ticks
        if min(gaps, default=math.inf) >= min_spacing:
            break
    return selected


def _is_resolvable(low: float, high: float) -> bool:
    return max(_MIN_RELATIVE_SPAN * max(abs(low), abs(high)), 1e-300) < high - low < math.inf


def _generate_candidates(
    low: float, high: float, is_logarithmic: bool, is_integer: bool
) -> Iterator[list[Tick]]:
    """Yield tick lists from dense to sparse. The last has at most one tick."""
    if not is_logarithmic:
        for values in _generate_multiples(low, high, is_integer):
            yield list(map(Tick, map(float, values), _format_values(values), strict=True))
    elif high - low < 1:  # Less than a decade has too few ticks at 1, 2 and 5.
        if -300 < low < 300 and _is_resolvable(10**low, 10**high):
            for values in _generate_multiples(10**low, 10**high, False):
                yield list(map(Tick, map(math.log10, values), _format_values(values), strict=True))
    else:
        if 3 * (high - low) <= _MAX_TICK_COUNT:
            decades = range(math.floor(low), math.floor(high) + 1)
            values = [Decimal(digit).scaleb(decade) for decade in decades for digit in _MANTISSAS]
            values = [value for value in values if low <= float(value.log10()) <= high]
            positions = [float(value.log10()) for value in values]
            yield list(map(Tick, positions, _format_values(values), strict=True))
        for exponents in _generate_multiples(low, high, True):
            yield list(map(Tick, map(float, exponents), _format_powers(exponents), strict=True))


def _generate_multiples(low: float, high: float, is_integer: bool) -> Iterator[list[Decimal]]:
    """Yield the range's multiples of each step 1, 2 or 5 × 10ⁿ, until at most one is left."""
    first_exponent = math.floor(math.log10((high - low) / _MAX_TICK_COUNT))
    for exponent in itertools.count(max(first_exponent, 0) if is_integer else first_exponent):
        for mantissa in _MANTISSAS:
            step = Decimal(mantissa).scaleb(exponent)
            first, last = (Decimal(str(limit)) / step for limit in (low, high))
            indices = range(math.ceil(first), math.floor(last) + 1)
            if len(indices) <= _MAX_TICK_COUNT:
                yield [index * step for index in indices]
            if len(indices) <= 1:
                return


def _format_values(values: list[Decimal]) -> list[str]:
    """Format `values` exactly, all in fixed or all in scientific notation."""
    notation = "f" if -3 <= max(map(abs, values), default=Decimal(1)).adjusted() <= 5 else "e"
    labels = (format(value.normalize(), notation) if value else "0" for value in values)
    return [label.replace("+", "").replace("-", "−") for label in labels]


def _format_powers(exponents: list[Decimal]) -> list[str]:
    if all(-3 <= exponent <= 4 for exponent in exponents):
        return [f"{Decimal(1).scaleb(int(exponent)):f}" for exponent in exponents]
    return [f"1e{exponent:f}".replace("-", "−") if exponent else "1" for exponent in exponents]
