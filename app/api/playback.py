"""One step of every compared run: the single value from which all panels draw."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from descentlab.app.api.run_comparison import ComparedRun, RunComparison
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.analysis.snapshot import (
    StepSnapshot,
    create_step_snapshot,
    estimate_snapshot_cost_ms,
)
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.preprocessing.problem import DataProblem, Problem
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState

MAX_SAMPLE_GRADIENTS = 200
type _Rounding = Callable[[float], int]


class Timeline:
    """A position counts the current run's steps, and continues past its end for a longer run.

    A distance is in the unit of `alignment`: epochs, steps or processed rows.
    """

    def __init__(self, comparison: RunComparison, alignment: str) -> None:
        self._run, self._alignment = comparison.current.run, alignment
        self._sample_count = self._run.objective.sample_count
        ends = [self.get_distance(each.run, each.run.step_count) for each in comparison.runs[1:]]
        self.length = max([self._run.step_count, *(self._locate(end, math.ceil) for end in ends)])

    def get_distance(self, run: Run, step: int) -> float:
        if self._alignment == "step":
            return step
        samples = run.count_processed_samples(step)
        return samples if self._alignment == "rows" else samples / run.objective.sample_count

    def distance_to_position(self, distance: float) -> int:
        return max(0, min(self._locate(distance, round), self.length))

    def position_to_step(self, run: Run, position: int) -> int:
        if run is self._run or self._alignment == "step":
            return min(position, run.step_count)
        samples_per_unit = 1 if self._alignment == "rows" else run.objective.sample_count
        return run.find_step(self.get_distance(self._run, position) * samples_per_unit)

    def position_to_epoch(self, position: int) -> float | None:
        """Return None for the end of the timeline."""
        if position >= self.length:
            return None
        return self._run.count_processed_samples(position) / self._sample_count

    def epoch_to_position(self, epoch: float | None) -> int:
        if epoch is None:
            return self.length
        return min(self._locate_samples(epoch * self._sample_count, math.floor), self.length)

    def _locate(self, distance: float, rounding: _Rounding) -> int:
        if self._alignment == "step":
            return rounding(distance)
        samples = distance if self._alignment == "rows" else distance * self._sample_count
        return self._locate_samples(samples, rounding)

    def _locate_samples(self, samples: float, rounding: _Rounding) -> int:
        epochs, remainder = divmod(round(samples), self._sample_count)
        return epochs * self._run.steps_per_epoch + rounding(remainder / self._run.batch_size)


@dataclass(frozen=True, eq=False)
class PlaybackSnapshot:
    comparison: RunComparison
    state: DescentState
    timeline: Timeline
    position: int
    steps: tuple[StepSnapshot, ...]  # One for each of `comparison.runs`.
    sample_gradients: FloatArray | None

    @property
    def current(self) -> StepSnapshot:
        return self.steps[0]

    @cached_property
    def run(self) -> Run:
        return self.current.run

    @property
    def problem(self) -> Problem:
        return self.comparison.current.problem

    @cached_property
    def data_problem(self) -> DataProblem:
        """Like `risk`, for the panels that apply only to data."""
        return self.comparison.current.data_problem

    @cached_property
    def risk(self) -> EmpiricalRisk:
        return self.comparison.current.risk

    @cached_property
    def task(self) -> Task | None:
        """None for a function without data."""
        return self.problem.task if isinstance(self.problem, DataProblem) else None

    @cached_property
    def parameter_count(self) -> int:
        return self.run.objective.parameter_count

    @property
    def first_batch_row_index(self) -> int:
        batch = self.current.trace.sample_indices
        return int(self.data_problem.train_indices[0 if batch is None else batch[0]])

    @property
    def traced_row_index(self) -> int | None:
        """The dataset's row whose pass through a network, or whose chain rule, is shown."""
        view = self.state.view
        is_tracing = view.is_by_hand or 0 <= view.selected_weight < self.parameter_count
        if not (is_tracing and self.run.config.is_network):
            return None
        is_valid = 1 <= view.traced_row <= len(self.data_problem.dataset)
        return view.traced_row - 1 if is_valid else self.first_batch_row_index

    @property
    def optimum(self) -> Optimum | None:
        analysis = self.comparison.current.analysis
        return analysis.optimum if analysis else None

    @property
    def drawn_runs(self) -> list[tuple[ComparedRun, StepSnapshot]]:
        """In drawing order, with the current run last."""
        return list(zip(self.comparison.runs, self.steps, strict=True))[::-1]

    @cached_property
    def runs_on_surface(self) -> list[tuple[ComparedRun, StepSnapshot]]:
        """Those of `drawn_runs` that have the current run's objective."""
        return [pair for pair in self.drawn_runs if pair[0].run.objective == self.run.objective]

    @cached_property
    def setup_key(self) -> tuple[object, ...]:
        """Equal for snapshots that differ only in their playhead."""
        return self.comparison, self.state.view, self.state.threshold, self.state.preset

    @cached_property
    def objective_key(self) -> tuple[object, ...]:
        """Equal for snapshots that have one problem, objective and view, whatever their runs."""
        return self.problem, self.run.objective, self.state.view

    def matches_view(self, state: DescentState) -> bool:
        """Return whether it has `state`'s playhead, view, threshold and preset."""
        return _get_view_fields(self.state) == _get_view_fields(state)


def _get_view_fields(state: DescentState) -> dict[str, Any]:
    """Return the fields that change a snapshot but no run."""
    return {name: getattr(state, name) for name in ("epoch", "view", "threshold", "preset")}


def estimate_playback_cost_ms(comparison: RunComparison, state: DescentState) -> float:
    """Return roughly how long `create_snapshot` takes."""
    timeline = Timeline(comparison, state.view.alignment)
    position = timeline.epoch_to_position(state.epoch)
    return sum(
        estimate_snapshot_cost_ms(each.replay, timeline.position_to_step(each.run, position))
        for each in comparison.runs
    )


def create_snapshot(
    comparison: RunComparison, state: DescentState, progress: Progress
) -> PlaybackSnapshot:
    """Evaluate `comparison` at `state`'s playhead, view and threshold, which may be newer."""
    timeline = Timeline(comparison, state.view.alignment)
    position = timeline.epoch_to_position(state.epoch)
    steps = tuple(
        create_step_snapshot(
            each.replay, timeline.position_to_step(each.run, position), state.threshold, progress
        )
        for each in comparison.runs
    )
    gradients = None
    if state.view.shows_sample_gradients and isinstance(steps[0].run.objective, EmpiricalRisk):
        gradients = steps[0].compute_sample_gradients(MAX_SAMPLE_GRADIENTS)
    shown = replace(comparison.state, **_get_view_fields(state))
    return PlaybackSnapshot(comparison, shown, timeline, position, steps, gradients)
