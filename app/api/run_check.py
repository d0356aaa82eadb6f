"""Checks what a user's own descent printed. The window, `check` and the Python API share this."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.check.diagnosis import check_run
from descentlab.core.descent.check.rate_inference import infer_learning_rate
from descentlab.core.descent.check.result import RunCheck
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.preprocessing.problem import Problem
from descentlab.core.descent.training.replay import RECENT_STEP_COUNT, Replay
from descentlab.core.descent.training.run import Run
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.printed_run import format_array, parse_printed_run

_MAX_PATH_LENGTH = 4096
_MAX_ROUGHNESS = 0.1  # Of a column: its median change between rows, over its range.
_MIN_SMOOTH_ROWS = 8
_MAX_FIRST_STEP = 5  # As a multiple of the largest of the next steps.
_parse_cached = lru_cache(maxsize=1)(parse_printed_run)  # Each edit in the window checks again.


def check_history(
    history: str | ArrayLike,
    problem: Problem,
    config: TrainingConfig,
    progress: Progress | None = None,
) -> RunCheck:
    """Compare `history` with the run of `config` on `problem`, and name its faults.

    Args:
        history: Printed text, or an array: weights by step or epoch, final weights, or losses.
        problem: The data or the function.
        config: The settings that the user's code is meant to have.
        progress: Checked for cancellation.

    Raises:
        DescentLabError: If `history` is unreadable or does not suit the problem.
    """
    text = history if isinstance(history, str) else format_array(history)
    return check_run(_parse_cached(text), problem, config, progress)


def apply_inferred_rate(text: str, problem: Problem, config: TrainingConfig) -> TrainingConfig:
    """Return `config` with the learning rate that best explains the printed run `text`."""
    rate = infer_learning_rate(_parse_cached(text), problem, config, Progress())
    return replace(config, learning_rate=rate)


def resembles_run(text: str, run: Run) -> bool:
    """Return whether dropped or pasted `text` is a history of `run`'s weights, not a data table."""
    try:
        values = _parse_cached(text).values
    except DescentLabError:
        return False
    first_line = text.lstrip().partition("\n")[0].lower()
    if text.count("[") == text.count("]") > 0 and text.rstrip()[-1] in "])":
        return True  # NumPy's form.
    if values.shape[1] != run.objective.parameter_count:
        return False
    names = set(re.findall(r"\b[^\W\d]\w*", first_line)) - {"nan", "inf"}
    if names:
        return "w1" in names and not names.isdisjoint({"w0", "b", "bias"})
    finite_rows = values[np.isfinite(values).all(axis=1)]
    return not _has_data_column(finite_rows) and _continues_from(run.path[0], finite_rows)


def _has_data_column(values: FloatArray) -> bool:
    """Return whether `values` has a column of labels, counts or evenly spaced measurements."""
    is_integer = (values % 1 == 0).all(axis=0)
    if is_integer.all():
        return True
    changes = np.diff(values, axis=0)
    is_even = np.isclose(changes, changes[:1], atol=0).all(axis=0) & (len(changes) > 2)
    return bool(((is_integer | is_even) & changes.any(axis=0)).any())


def _continues_from(start: FloatArray, values: FloatArray) -> bool:
    """Return whether `values` begins at `start`, or is a smooth path that begins a step from it."""
    offset = np.abs(np.sort(values[0]) - np.sort(start)).max()  # Sorted: the bias may be last.
    if np.isclose(offset, 0):
        return True
    if len(values) < _MIN_SMOOTH_ROWS:
        return False
    changes = np.abs(np.diff(values, axis=0))
    is_smooth = np.median(changes, axis=0) <= _MAX_ROUGHNESS * np.ptp(values, axis=0) + 1e-12
    return bool(is_smooth.all() and offset <= _MAX_FIRST_STEP * changes[:_MIN_SMOOTH_ROWS].max())


class PrintedReplay(Replay):
    """The user's printed weights as a run. Between two printed rows, the earlier one holds."""

    def __init__(self, check: RunCheck, reference: Run) -> None:
        reading, objective = check.reading, reference.objective
        self._steps, self._weights = reading.steps, reading.values
        if self._steps[0]:
            self._steps = np.append(0, self._steps)
            self._weights = np.vstack([reference.path[0], self._weights])
        epoch_count = -(-int(self._steps[-1]) // reference.steps_per_epoch)
        epoch_ends = reference.steps_per_epoch * np.arange(epoch_count + 1)
        stride = 1 + len(self._steps) // _MAX_PATH_LENGTH
        path_steps = np.union1d(self._steps[::stride], epoch_ends[-1])
        # Many epochs can share one printed row, whose loss is computed once.
        end_rows, row_of_epoch = np.unique(self._find_rows(epoch_ends), return_inverse=True)
        end_weights = self._weights[end_rows]
        test = reference.test_objective
        run = replace(
            reference,
            config=replace(reference.config, epochs=epoch_count, line_search=False),
            losses=objective.compute_losses(end_weights)[row_of_epoch],
            test_losses=test.compute_losses(end_weights)[row_of_epoch] if test else None,
            searched_rates=None,
            path_steps=path_steps,
            path=self._weights[self._find_rows(path_steps)],
            checkpoints=(),
        )
        super().__init__(run)

    def estimate_cost_ms(self, step: int) -> float:
        return 0.0

    def get_recent_states(self, step: int, progress: Progress) -> OptimizerState:
        steps = np.arange(max(0, step - RECENT_STEP_COUNT), step + 1)
        weights = self._weights[self._find_rows(steps)]
        return OptimizerState(weights, np.zeros_like(weights), np.zeros_like(weights))

    def get_sample_indices(self, step: int, progress: Progress) -> IntArray | None:
        """The user's batches are unknown; no panel shows them."""
        return None if self.run.config.mode == "batch" else np.zeros(1, np.int64)

    def _find_rows(self, steps: IntArray) -> IntArray:
        return np.searchsorted(self._steps, steps, "right") - 1
