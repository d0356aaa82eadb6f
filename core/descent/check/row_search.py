"""For SGD in an unknown order: the row that explains each step."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.check.implementation import Implementation, RunStates
from descentlab.core.descent.check.matching import (
    Match,
    StepComparison,
    create_probe_directions,
    get_start,
    is_within,
    replay_readings,
)
from descentlab.core.descent.check.orders import create_fixed_order
from descentlab.core.descent.check.printed_run import Reading
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.progress import Progress

_STATE_ALLOWANCE = 20  # A velocity is not printed, and carries earlier steps' uncertainty.
_MAX_REPLAYED_STEPS = 2_000
_MAX_HISTORIES = 32
_MAX_COINCIDENCE = 1e-4


@dataclass(eq=False)
class RowMatch(Match):
    samples: list[int] = field(default_factory=list)  # The best-fitting one for each step.
    ambiguous_step: int | None = None  # The first that rows with different steps explain.


@np.errstate(all="ignore")
def search_rows(
    each: Implementation, reading: Reading, precision: float, max_step: int, progress: Progress
) -> RowMatch:
    """Take each step from the printed row before it, with every sample, and keep those that fit.

    A velocity is not printed, so with one, several histories are kept until later steps decide.
    """
    count, optimizer = each.objective.sample_count, OPTIMIZERS[each.config.optimizer]
    keeps_state = optimizer.velocity or optimizer.squares or each.gradient_reset != "step"
    start, uncertainty = get_start(each, reading)
    match = RowMatch(reading, row_count=int(reading.steps[0] == 0))
    states, costs, distinct = RunStates.create(start[None]), np.zeros(1), _group_rows(each)[0]
    choices: list[tuple[IntArray, IntArray]] = []  # By step: each history's parent and sample.
    for step in range(1, min(int(reading.steps[-1]), max_step) + 1):
        progress.check_cancelled()
        actual, digits = reading.values[match.row_count], reading.tolerances[match.row_count]
        digits = digits + precision * np.abs(actual).max()
        parents, columns = np.divmod(np.arange(len(costs) * len(distinct)), len(distinct))
        before, samples = states.select_runs(parents), distinct[columns, None]
        after, rate = each.take_step(before, samples, step)
        tolerances = np.broadcast_to(digits + 1.2 * uncertainty, after.parameters.shape)
        is_candidate = is_within(after.parameters, actual, tolerances)
        if not is_candidate.any() and uncertainty.any():
            slack = _measure_sensitivity(each, before, samples, after, uncertainty, step)
            tolerances = digits + slack * (_STATE_ALLOWANCE if keeps_state else 1)
            is_candidate = is_within(after.parameters, actual, tolerances)
        distances = np.nan_to_num(np.abs(after.parameters - actual).sum(axis=1), nan=np.inf)
        kept = (
            np.flatnonzero(is_candidate) if is_candidate.any() else distances.argmin(keepdims=True)
        )
        if not match.ambiguous_step and np.ptp(after.parameters[kept], axis=0).max() > 0:
            match.ambiguous_step = step
        costs = costs[parents] + distances
        kept = kept[costs[kept].argsort()[: _MAX_HISTORIES if keeps_state else 1]]
        choices.append((parents[kept], samples[kept, 0]))
        if not is_candidate.any():
            match.mismatch = StepComparison(
                *(step, after.parameters[kept[0]], actual, tolerances[kept[0]]),
                *(before.parameters[0], after.gradient[kept[0]], rate, samples[kept[0]]),
            )
            break
        states, costs = after.select_runs(kept), costs[kept]
        states.parameters[:], uncertainty, match.row_count = actual, digits, match.row_count + 1
    history = 0
    for parents, samples in reversed(choices):
        match.samples.append(int(samples[history]))
        history = parents[history]
    match.samples.reverse()
    match.order = create_fixed_order(match.samples, count)
    if not match.last_step:
        return match
    # Replaying the identified rows from the start reveals errors that are too small in one step.
    known_step_count = min(
        match.last_step, (match.ambiguous_step or max_step + 1) - 1, _MAX_REPLAYED_STEPS
    )
    (replayed,) = replay_readings(
        each, [reading], [match.order], precision, known_step_count, progress
    )
    if replayed.mismatch:
        return replace(match, row_count=replayed.row_count, mismatch=replayed.mismatch)
    return match


def _measure_sensitivity(
    each: Implementation,
    before: RunStates,
    samples: IntArray,
    after: RunStates,
    uncertainty: FloatArray,
    step: int,
) -> FloatArray:
    """Return how far `uncertainty` in the weights can move each sample's step."""
    slack = np.zeros(after.parameters.shape)
    for direction in create_probe_directions(len(uncertainty)):
        for sign in (1, -1):  # A kink of the loss may lie on one side only.
            moved = before._replace(parameters=before.parameters + sign * direction * uncertainty)
            slack += np.abs(each.take_step(moved, samples, step)[0].parameters - after.parameters)
    return slack


def _group_rows(each: Implementation) -> tuple[IntArray, IntArray]:
    """Return the first sample of each group of equal rows, and each sample's group."""
    assert each.risk is not None
    rows = np.column_stack([each.risk.data.design_matrix, each.risk.data.targets])
    return np.unique(rows, axis=0, return_index=True, return_inverse=True)[1:]


def find_repeated_step(each: Implementation, samples: list[int], epoch_length: int) -> int | None:
    """Return the first step whose row an epoch of `epoch_length` steps has already used."""
    groups = _group_rows(each)[1]
    for begin in range(0, len(samples), epoch_length):
        unused = np.bincount(groups)
        for step, sample in enumerate(samples[begin : begin + epoch_length], begin + 1):
            unused[groups[sample]] -= 1
            if unused[groups[sample]] < 0:
                return step
    return None


def has_short_epochs(each: Implementation, samples: list[int]) -> bool:
    """Return whether `samples` are shuffled epochs that lack one row, and not so by chance."""
    count = each.objective.sample_count
    log_chance = (
        len(samples) // (count - 1) * (math.lgamma(count + 1) - (count - 1) * math.log(count))
    )
    is_significant = log_chance < math.log(_MAX_COINCIDENCE)
    return is_significant and find_repeated_step(each, samples, count - 1) is None
