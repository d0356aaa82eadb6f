"""Infers the learning rate of a printed run, for a check in which the user stated none."""

from dataclasses import replace
from functools import cache

import numpy as np

from descentlab.core.descent.check.diagnosis import Diagnoser
from descentlab.core.descent.check.printed_run import PrintedRun
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.preprocessing.problem import Problem
from descentlab.core.progress import Progress

_COMMON_RATES = (0.01, 0.001, 0.1, 0.0001, 0.05, 0.005, 0.5, 1.0, 0.03, 0.003, 0.3, 0.02, 0.002)
# Each only scales the gradient, so it equals correct code at another rate.
_SCALE_FAULTS = ("mean_instead_of_sum", "sum_instead_of_mean", "doubled_gradient")


def infer_learning_rate(
    printed: PrintedRun, problem: Problem, config: TrainingConfig, progress: Progress
) -> float:
    """Return the rate at which correct code, or else a known fault, prints `printed`.

    If there is none, return `config.learning_rate`.

    Raises:
        DescentLabError: As `check_run` does.
    """

    @cache
    def get_diagnoser(rate: float) -> Diagnoser:
        return Diagnoser(printed, problem, replace(config, learning_rate=rate), progress)

    default_rate = config.learning_rate
    estimates = get_diagnoser(default_rate).estimate_rates()
    rates = list(dict.fromkeys([default_rate, *estimates, *_COMMON_RATES]))
    for rate in rates:
        if get_diagnoser(rate).matches_correct_code():
            return rate
    for rate in rates:
        if get_diagnoser(rate).matches_fault(_SCALE_FAULTS):
            return rate
    likelihoods = [get_diagnoser(rate).compute_shuffle_likelihood() for rate in rates]
    return rates[np.argmax(likelihoods)]  # The first is the default, also if all are -inf.
