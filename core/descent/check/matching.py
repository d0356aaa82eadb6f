"""How far an implementation reproduces a reading: by replay, or within the spread of shuffles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.descent.check.implementation import Implementation, RunStates
from descentlab.core.descent.check.orders import RowOrder, list_random_orders
from descentlab.core.descent.check.printed_run import Reading
from descentlab.core.progress import Progress

DOUBLE_PRECISION, SINGLE_PRECISION = 1e-10, 1e-6  # Allowed errors, relative to the largest weight.
_OVERFLOW = 1e150  # Past it, two programs' infinities and NaNs no longer agree.
_MAX_PROBES = 8
_PROBE_NOISE = {DOUBLE_PRECISION: 1e-14, SINGLE_PRECISION: 6e-8}  # Relative, in each step.
_SHUFFLE_COUNT = 32
_LOOSE_TOLERANCE = 0.01  # Relative. From here on, a comparison says little.


class StepComparison(NamedTuple):
    """A printed row beside the computed one. With losses, each array has one element."""

    step: int
    expected: FloatArray
    actual: FloatArray
    tolerances: FloatArray
    before: FloatArray | None = None  # This and the rest: only for the weights of a single step.
    gradient: FloatArray | None = None
    rate: float | None = None
    samples: IntArray | None = None  # None for all rows.


@dataclass(eq=False)
class Match:
    reading: Reading
    order: RowOrder | None = None  # That fits best.
    row_count: int = 0  # The leading rows that agree.
    mismatch: StepComparison | None = None
    log_likelihood: float = 0.0  # Of the rows, given the spread of shuffled runs.
    total_spread: float = 0.0  # Over the rows: that spread, relative to the distance traveled.
    loose_step: int | None = None  # From which amplified rounding errors widen the comparison.

    @property
    def fits(self) -> bool:
        """Whether every row that the step limit allowed to check agrees, and one follows a step."""
        return self.mismatch is None and self.last_step > 0

    @property
    def last_step(self) -> int:
        return int(self.reading.steps[self.row_count - 1]) if self.row_count else 0


def get_start(each: Implementation, reading: Reading) -> tuple[FloatArray, FloatArray]:
    """Return the start of `reading`, and the uncertainty that its printed digits leave."""
    if reading.has_own_start:
        return reading.values[0], reading.tolerances[0]
    return each.start, np.zeros(len(each.start))


def create_probe_directions(size: int) -> FloatArray:
    """Return rows whose effects, added in absolute value, estimate the worst of an uncertainty."""
    if size <= _MAX_PROBES:
        return np.eye(size)
    return np.sign(np.random.default_rng(0).standard_normal((_MAX_PROBES, size)))


def is_within(expected: FloatArray, actual: FloatArray, tolerances: FloatArray) -> BoolArray:
    """Return whether each row of `expected` agrees with `actual`, or both have overflowed."""
    is_close = (np.abs(expected - actual) <= tolerances).all(axis=-1)
    if (np.abs(actual) < _OVERFLOW).all():
        return np.asarray(is_close)
    return np.asarray(is_close | ~(np.abs(expected) < _OVERFLOW**0.2).all(axis=-1))


class _Step(NamedTuple):
    number: int
    before: RunStates
    after: RunStates
    rate: float
    samples: IntArray | None


def _iterate_steps(
    each: Implementation, starts: FloatArray, orders: Sequence[RowOrder], noise: FloatArray | None
) -> Iterator[_Step]:
    """Yield step 0 and all later ones. Consecutive equal groups of `starts` share an order."""
    states, samples, number = RunStates.create(starts), None, 0
    yield _Step(0, states, states, 0.0, None)
    epochs = [order() for order in orders]
    while True:
        if epochs:
            rows = np.repeat(list(map(next, epochs)), len(starts) // len(orders), axis=0)
        for batch in range(each.steps_per_epoch):
            if epochs:
                samples = rows[:, batch * each.batch_size : (batch + 1) * each.batch_size]
            before, (states, rate) = states, each.take_step(states, samples, number := number + 1)
            if noise is not None:
                states.parameters[:] += noise * np.abs(states.parameters[0]).max()
            yield _Step(number, before, states, rate, samples)


def _iterate_rows(
    each: Implementation,
    matches: Sequence[Match],
    steps: Iterator[_Step],
    max_step: int,
    progress: Progress,
) -> Iterator[tuple[Match, _Step, FloatArray]]:
    """Yield each due row's match, step and computed values, until all have ended or differ."""
    due_steps = {
        match: np.where(reading.steps > 0, reading.steps + each.report_offset * reading.unit, 0)
        for match in matches
        if (reading := match.reading)
    }
    pending = {match: due[due <= max_step].tolist() for match, due in due_steps.items()}
    for step in steps:
        progress.check_cancelled()
        losses = None
        for match, due in list(pending.items()):
            while match.row_count < len(due) and due[match.row_count] <= step.number:
                values = step.after.parameters
                if (scale := match.reading.loss_scale) is not None:
                    losses = each.objective.compute_losses(values) if losses is None else losses
                    values = scale * losses[:, None]
                yield match, step, values
                if match.mismatch:
                    break
                match.row_count += 1
            if match.mismatch or match.row_count == len(due):
                del pending[match]
        if not pending:
            return


@np.errstate(all="ignore")
def replay_readings(
    each: Implementation,
    readings: Sequence[Reading],
    orders: Sequence[RowOrder],
    precision: float,
    max_step: int,
    progress: Progress,
) -> list[Match]:
    """Compare `readings`, which share a start, with `each`'s runs in `orders`; none for a batch.

    Probe runs with a perturbed start and added noise measure how the run amplifies the start's
    printed digits and its own rounding errors, which the comparison then allows.
    """
    start, uncertainty = get_start(each, readings[0])
    directions = np.vstack([np.zeros(len(start)), create_probe_directions(len(start))])
    order_count, group_size = max(1, len(orders)), len(directions)
    directions = np.tile(directions, (order_count, 1))
    noise = _PROBE_NOISE[precision] * directions
    steps = _iterate_steps(each, start + directions * uncertainty, orders, noise)
    matches = [Match(reading) for reading in readings]
    candidates = {match: np.ones(order_count, bool) for match in matches}
    for match, step, values in _iterate_rows(each, matches, steps, max_step, progress):
        runs = values.reshape(order_count, group_size, -1)
        expected, actual = runs[:, 0], match.reading.values[match.row_count]
        magnitudes = np.abs(expected).max(axis=1, keepdims=True)
        slack = 1.5 * np.abs(runs - runs[:, :1]).sum(axis=1)
        tolerances = match.reading.tolerances[match.row_count] + precision * magnitudes + slack
        remaining = candidates[match] & is_within(expected, actual, tolerances)
        best = int((remaining if remaining.any() else candidates[match]).argmax())
        candidates[match], match.order = remaining, orders[best] if orders else None
        if not remaining.any():
            match.mismatch = _compare_step(
                match, step, best * group_size, expected[best], tolerances[best]
            )
        elif not match.loose_step and slack[best].max() > max(
            _LOOSE_TOLERANCE * magnitudes[best, 0], 10 * uncertainty.max()
        ):
            match.loose_step = step.number
    return matches


def _compare_step(
    match: Match, step: _Step, run: int, expected: FloatArray, tolerances: FloatArray
) -> StepComparison:
    reading, row = match.reading, match.row_count
    comparison = StepComparison(int(reading.steps[row]), expected, reading.values[row], tolerances)
    if reading.loss_scale is not None or step.number != match.last_step + 1:
        return comparison
    return comparison._replace(
        before=step.before.parameters[run],
        gradient=step.after.gradient[run],
        rate=step.rate,
        samples=None if step.samples is None else step.samples[run],
    )


@np.errstate(all="ignore")
def match_spread(
    each: Implementation,
    readings: Sequence[Reading],
    with_replacement: bool,
    deviation_count: float,
    max_step: int,
    progress: Progress,
) -> list[Match]:
    """Test whether each row is within `deviation_count` standard deviations of shuffled runs."""
    start, uncertainty = get_start(each, readings[0])
    orders = list_random_orders(_SHUFFLE_COUNT, each.objective.sample_count, with_replacement)
    starts = start + uncertainty * np.random.default_rng(0).uniform(
        -1, 1, (len(orders), len(start))
    )
    matches, steps = [Match(each) for each in readings], _iterate_steps(each, starts, orders, None)
    for match, step, values in _iterate_rows(each, matches, steps, max_step, progress):
        reading, row, mean = match.reading, match.row_count, values.mean(axis=0)
        tolerances = reading.tolerances[row] + SINGLE_PRECISION * np.abs(mean).max()
        deviations = values.std(axis=0)
        scales, tolerances = tolerances + deviations, tolerances + deviation_count * deviations
        terms = np.log(scales) + ((reading.values[row] - mean) / scales) ** 2 / 2
        origin = start if reading.loss_scale is None else 0.0
        distance = np.abs(reading.values[row] - origin).max()
        match.total_spread += float(np.fmin(deviations.max() / distance, 1)) if step.number else 0.0
        match.log_likelihood -= float(terms[np.isfinite(terms)].sum())
        if not is_within(mean, reading.values[row], tolerances):
            number = int(reading.steps[row])
            match.mismatch = StepComparison(number, mean, reading.values[row], tolerances)
    return matches
