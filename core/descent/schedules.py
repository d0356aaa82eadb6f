"""Learning-rate schedules. The rate changes between epochs, which are numbered from 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descentlab.core.descent.elementwise import Real
from descentlab.core.i18n import N_


def constant_schedule(rate: float, epoch: Real, epoch_count: int, half_life: int) -> Real:
    return rate + 0 * epoch


def inverse_schedule(rate: float, epoch: Real, epoch_count: int, half_life: int) -> Real:
    return rate / (1 + epoch / half_life)


def step_schedule(rate: float, epoch: Real, epoch_count: int, half_life: int) -> Real:
    factor: Real = pow(0.5, epoch // half_life)
    return rate * factor


def cosine_schedule(rate: float, epoch: Real, epoch_count: int, half_life: int) -> Real:
    cosine: Real = np.cos(np.pi * epoch / epoch_count)
    return rate * (1 + cosine) / 2


class Schedule(NamedTuple):
    title: str
    function: Callable[[float, Real, int, int], Real]
    formula: str = ""  # k is the epoch, K the epoch count and h the half-life. Empty if constant.


SCHEDULES = {
    "constant": Schedule(N_("Constant"), constant_schedule),
    "inverse": Schedule("1/t", inverse_schedule, "η = η₀ / (1 + k/h)"),
    "step": Schedule(N_("Step decay"), step_schedule, "η = η₀ / 2^⌊k/h⌋"),
    "cosine": Schedule(N_("Cosine"), cosine_schedule, "η = η₀ (1 + cos(πk/K)) / 2"),
}
