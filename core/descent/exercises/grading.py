"""Chooses the number to enter and its tolerance, so that no fault's answer is accepted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from descentlab.core.arrays import FloatArray

_MAX_TERMS = 3
_MAX_TOLERANCE, _MIN_TOLERANCE = 1e-2, 1e-3  # Relative to the computed change.
_MIN_RELATIVE_TOLERANCE = 2e-4  # Relative to the values, which keep five significant digits.
_MIN_SHARE = 0.1  # Of the largest change. A smaller one may result from cancellation.
_SEPARATION = 3  # The least distance from the answer to a fault's, in tolerances.


class WrongAnswer(NamedTuple):
    codes: tuple[str, ...]  # Of the faults that give it.
    value: float
    tolerance: float


@dataclass(frozen=True)
class Grading:
    indices: tuple[int, ...]  # The answer is the sum of these components.
    answer: float
    tolerance: float
    wrong_answers: tuple[WrongAnswer, ...]

    @property
    def decimal_count(self) -> int:
        """The decimals with which rounding uses at most a twentieth of the tolerance."""
        return max(0, 1 - math.floor(math.log10(self.tolerance) + 1e-9))


def create_grading(
    values: FloatArray,
    origin: FloatArray,
    faults: Sequence[tuple[str, FloatArray]],
    generator: Generator,
) -> Grading | None:
    """Return the shortest sum of `values` that every fault changes enough, or None.

    One component is rarely enough: a frozen bias changes only the bias, and a sequential update
    only the other weights.

    Args:
        values: The correct vector.
        origin: The given part of `values`: the weights before a step, or zeros.
        faults: Codes with their vectors, each of which differs from `values`.
        generator: Chooses among equally short sums.
    """
    errors = np.reshape([faulty - values for _code, faulty in faults], (-1, len(values)))
    changes = np.abs(values - origin)
    for term_count in range(1, min(_MAX_TERMS, len(values)) + 1):
        subsets = _list_subsets(len(values), term_count)
        scales = changes[subsets].sum(axis=1)
        gaps = np.abs(errors[:, subsets].sum(axis=2)).min(axis=0, initial=np.inf)
        tolerances = _round_down(np.minimum(_MAX_TOLERANCE * scales, gaps / _SEPARATION))
        is_valid = (tolerances > 0) & (scales >= _MIN_SHARE * changes.max())
        is_valid &= tolerances >= _MIN_TOLERANCE * scales
        is_valid &= tolerances >= _MIN_RELATIVE_TOLERANCE * np.abs(values)[subsets].sum(axis=1)
        if is_valid.any():
            choice = generator.choice(np.flatnonzero(is_valid))
            indices, tolerance = subsets[choice], float(f"{tolerances[choice]:.1g}")
            sums = [(float(faulty[indices].sum()), code) for code, faulty in faults]
            answer, wrong_answers = float(values[indices].sum()), _merge_answers(sums, tolerance)
            return Grading(tuple(indices.tolist()), answer, tolerance, wrong_answers)
    return None


@cache
def _list_subsets(count: int, size: int) -> np.typing.NDArray[np.int64]:
    return np.array(list(combinations(range(count), size)))


@np.errstate(all="ignore")
def _round_down(values: FloatArray) -> FloatArray:
    """Round to 1, 2 or 5 times a power of ten. Zero gives NaN."""
    powers = 10 ** np.floor(np.log10(values))
    mantissas = values / powers
    return np.asarray(powers * np.select([mantissas >= 5, mantissas >= 2], [5, 2], 1))


def _merge_answers(sums: list[tuple[float, str]], tolerance: float) -> tuple[WrongAnswer, ...]:
    """Join overlapping intervals, since a quiz shows only the first match's feedback."""
    groups: list[list[tuple[float, str]]] = []
    for value, code in sorted(sums):
        if not groups or value - groups[-1][-1][0] > 2.2 * tolerance:
            groups.append([])
        groups[-1].append((value, code))
    return tuple(
        WrongAnswer(
            tuple(dict.fromkeys(code for _value, code in group)),
            (group[0][0] + group[-1][0]) / 2,
            (group[-1][0] - group[0][0]) / 2 + tolerance,
        )
        for group in groups
    )
