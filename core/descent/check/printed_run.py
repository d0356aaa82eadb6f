"""The numbers that a user's code printed, and the ways to read them as steps of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.check.errors import WrongColumnCountError
from descentlab.core.descent.check.implementation import Implementation


@dataclass(frozen=True, eq=False)
class PrintedRun:
    values: FloatArray  # Shape (row_count, column_count).
    tolerances: FloatArray  # Half a unit of each value's last digit.
    counters: IntArray | None = None  # The step or epoch number beside each row.
    is_loss: bool = False  # Whether the only column is labeled as a loss.
    head_length: int | None = None  # The rows before NumPy's "...", if it omitted some.


@dataclass(frozen=True, eq=False)
class Reading:
    """One interpretation of a `PrintedRun`."""

    steps: IntArray  # Of each row; increasing.
    values: FloatArray  # Weights in the app's order, or one column of losses.
    tolerances: FloatArray
    unit: int  # The steps that an off-by-one in the printing loop would add.
    is_final: bool = False  # One row, taken to be the end of the run.
    is_reordered: bool = False  # The columns are not in the app's order.
    loss_scale: float | None = None  # The printed loss over the app's; None for weights.
    has_own_start: bool = False  # The first row is a start that is not the configured one.

    @property
    def has_every_step(self) -> bool:
        is_consecutive = bool((np.diff(self.steps, prepend=self.steps[0] - 1) == 1).all())
        return self.loss_scale is None and self.steps[0] <= 1 and is_consecutive


def list_readings(printed: PrintedRun, correct: Implementation) -> list[Reading]:
    """Return the interpretations of `printed` for the run `correct`, the most usual first.

    Raises:
        WrongColumnCountError: If the rows are neither weights nor losses.
    """
    size, readings = len(correct.start), list[Reading]()
    printed = _split_counter_column(printed, size)
    (row_count, column_count), flat = printed.values.shape, _reshape_values(printed, 1)
    if not printed.is_loss:
        if column_count == size:
            readings += _iterate_weight_readings(printed, correct)
        elif printed.values.size == size and printed.counters is None:
            readings += _iterate_weight_readings(_reshape_values(printed, size), correct)
        elif row_count == size:  # One column for each step.
            transposed = PrintedRun(printed.values.T, printed.tolerances.T)
            readings += (
                _iterate_weight_readings(transposed, correct) if column_count > 2 * size else ()
            )
    can_be_losses = correct.risk is None or not (printed.values < 0).any()
    if (column_count == 1 or (row_count == 1 and column_count != size)) and can_be_losses:
        readings += _iterate_loss_readings(flat, correct)
    if not readings:
        raise WrongColumnCountError(column_count, size)
    return sorted(readings, key=lambda reading: reading.has_own_start)


def iterate_print_intervals(
    printed: PrintedRun, correct: Implementation
) -> Iterator[tuple[int, PrintedRun]]:
    """Yield each interval at which unnumbered rows would span the run, and the numbered rows."""
    row_count = len(printed.values)
    if printed.counters is not None or printed.head_length is not None or row_count < 3:
        return
    totals = dict.fromkeys((correct.step_count, correct.config.epochs))
    spans = (row_count - 1, 0), (row_count, 0), (row_count, 1)
    for total, (interval_count, first_index) in product(totals, spans):
        interval, remainder = divmod(total, interval_count)
        if interval > 1 and not remainder:
            counters = interval * (np.arange(row_count) + first_index)
            yield interval, replace(printed, counters=counters)


def _reshape_values(printed: PrintedRun, column_count: int) -> PrintedRun:
    values, tolerances = (each.ravel() for each in (printed.values, printed.tolerances))
    if len(values) % column_count or printed.values.shape[1] == column_count:
        return printed
    shape = -1, column_count
    return replace(
        printed, values=values.reshape(shape), tolerances=tolerances.reshape(shape), counters=None
    )


def _split_counter_column(printed: PrintedRun, size: int) -> PrintedRun:
    """Take an unlabeled first column of increasing integers as the step numbers."""
    first, column_count = printed.values[:, 0], printed.values.shape[1]
    has_spare_column = column_count in (2, size + 1) and column_count != size and len(first) > 1
    if not has_spare_column or not (np.abs(first) < 1e15).all() or (first % 1).any():
        return printed
    if first[0] < 0 or (np.diff(first) <= 0).any():
        return printed
    return PrintedRun(printed.values[:, 1:], printed.tolerances[:, 1:], first.astype(np.int64))


def _iterate_numberings(printed: PrintedRun, correct: Implementation) -> Iterator[Reading]:
    """Yield a reading for each way to number the rows: by step or epoch, from 0 or from 1."""
    values, tolerances, counters = printed.values, printed.tolerances, printed.counters
    row_count, step_count = len(values), correct.step_count
    if row_count == 1:
        yield Reading(np.array([step_count]), values, tolerances, correct.steps_per_epoch, True)
        return
    units = list(dict.fromkeys((1, correct.steps_per_epoch)))
    last_number = row_count - 1 if counters is None else int(counters[-1])
    if printed.head_length is None:
        # A count that fits the run's length settles the unit.
        units = [unit for unit in units if abs(last_number - step_count // unit) <= 1] or units
    for unit, offset in product(units, (0, 1) if counters is None else (0, 1, -1)):
        numbers = (np.arange(row_count) if counters is None else counters) + offset
        ends = [numbers[-1]] if printed.head_length is None else step_count // unit - np.arange(2)
        for end in ends:
            is_tail = np.arange(row_count) >= (printed.head_length or row_count)
            steps = unit * (numbers + is_tail * max(0, end - numbers[-1]))
            if steps[0] >= 0:
                yield Reading(steps, values, tolerances, unit)


def _iterate_weight_readings(printed: PrintedRun, correct: Implementation) -> Iterator[Reading]:
    for order in _list_column_orders(correct):
        columns = np.argsort(order)
        is_reordered = bool((columns != np.arange(len(columns))).any())
        values, tolerances = printed.values[:, columns], printed.tolerances[:, columns]
        is_start = np.abs(values[0] - correct.start) <= tolerances[0] + 1e-7 * np.abs(correct.start)
        for reading in _iterate_numberings(printed, correct):
            has_own_start = reading.steps[0] == 0 and not is_start.all()
            if not has_own_start or np.isfinite(values[0]).all():
                yield replace(
                    reading,
                    values=values,
                    tolerances=tolerances,
                    is_reordered=is_reordered,
                    has_own_start=bool(has_own_start),
                )


def _iterate_loss_readings(printed: PrintedRun, correct: Implementation) -> Iterator[Reading]:
    """A loss may be printed without its ½, and as a sum or a mean, whatever the steps used."""
    scales, risk = [1.0], correct.risk
    if risk is not None:
        scales.append(risk.sample_count if risk.is_mean else 1 / risk.sample_count)
        scales += [2 * scale for scale in scales if risk.loss.is_quadratic]
    for scale, reading in product(scales, list(_iterate_numberings(printed, correct))):
        yield replace(reading, loss_scale=scale)


def _list_column_orders(correct: Implementation) -> list[tuple[int, ...]]:
    """Return the usual orders of the weights, as the app's index of each printed column."""
    layers = correct.split_layers(np.arange(len(correct.start)))
    flatteners = (
        lambda layer: layer,
        lambda layer: np.roll(layer, -1, axis=1),  # Each unit's bias last.
        lambda layer: layer.T,
        lambda layer: np.roll(layer, -1, axis=1).T,
        lambda layer: np.append(layer[:, 1:], layer[:, 0]),  # As PyTorch lists them.
    )
    orders = (
        tuple(index for layer in layers for index in flatten(layer).ravel().tolist())
        for flatten in flatteners
    )
    return list(dict.fromkeys(orders)) if layers else [tuple(range(len(correct.start)))]
