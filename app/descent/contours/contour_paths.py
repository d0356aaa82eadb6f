"""Each run's path on the loss surface, in 2-D or 3-D, and the dots that select its steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QPainter

from descentlab.app.api.run_comparison import CURRENT_SLOT, ComparedRun
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.run_styles import get_path_style, get_run_label, get_run_symbol
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.plotting.symbols import draw_symbols
from descentlab.app.plotting.trajectory import Trajectory
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_HIT_RADIUS = 7  # In pixels.


class StepDot(NamedTuple):
    pixel: FloatArray
    position: int  # On the timeline.
    hover_text: str


class RunPaths:
    """Call `update`, then the drawing methods, in each frame."""

    def __init__(self, controller: DescentController, max_point_count: int = 10**9) -> None:
        self._controller, self._max_point_count = controller, max_point_count
        self.trajectories: dict[ComparedRun, Trajectory] = {}  # The current run last.
        self._transform = ViewTransform(0, 0, 1, 1, (0, 1, 0, 1))
        self._key: object = None
        self._heads: list[tuple[int, FloatArray, FloatArray]] = []  # For `Trajectory.draw_until`.

    def update(
        self, transform: ViewTransform, key: object, to_pixels: Callable[[FloatArray], FloatArray]
    ) -> None:
        """`to_pixels` projects rows of weights; `key` must change whenever that projection does."""
        snapshot = self._controller.snapshot
        is_valid = (transform, key) == (self._transform, self._key)
        cached = {
            (each.run, each.slot): path for each, path in self.trajectories.items() if is_valid
        }
        self._transform, self._key, self.trajectories, self._heads = transform, key, {}, []
        points = dict(
            zip(snapshot.comparison.runs, self._controller.transition.points, strict=True)
        )
        for compared, step in snapshot.runs_on_surface:
            run, point = compared.run, points[compared]
            if (trajectory := cached.get((run, compared.slot))) is None:
                sample = slice(None, None, 1 + len(run.path) // self._max_point_count)
                pixels, steps = to_pixels(run.path[sample]), run.path_steps[sample]
                style, colors = get_path_style(compared), get_theme()
                if snapshot.state.view.is_3d and colors.is_dark:  # Its facets are too light.
                    style = style._replace(casing_color=colors.high_loss)
                trajectory = Trajectory(transform, pixels, steps, style)
            self.trajectories[compared] = trajectory
            recent_count = max(0, len(step.recent_weights) - (step.step - point.path_step))
            pixels = to_pixels(
                np.concatenate([step.recent_weights[:recent_count], point.weights[None]])
            )
            self._heads.append((point.path_step, pixels[:-1], pixels[-1]))

    @property
    def is_background_covered(self) -> bool:
        """Whether `draw_progress` hides all that `draw_background` would draw."""
        pairs = zip(self.trajectories.values(), self._heads, strict=True)
        return all(trajectory.covers_background(step) for trajectory, (step, *_path) in pairs)

    def draw_background(self, painter: QPainter) -> None:
        for trajectory in self.trajectories.values():
            trajectory.draw_background(painter)

    def draw_progress(self, painter: QPainter) -> None:
        for trajectory, head in zip(self.trajectories.values(), self._heads, strict=True):
            trajectory.draw_until(painter, *head)

    def draw_markers(self, painter: QPainter) -> None:
        for compared, (*_path, pixel) in zip(self.trajectories, self._heads, strict=True):
            draw_symbols(painter, get_run_symbol(compared), pixel, self._transform)

    def find_dot(self, pixel: FloatArray) -> StepDot | None:
        """Return the nearest step's dot under `pixel`. The current run wins a tie."""
        snapshot, dot, min_distance = (
            self._controller.snapshot,
            None,
            _HIT_RADIUS * get_theme().scale,
        )
        for compared, trajectory in self.trajectories.items():
            distances = np.hypot(*(trajectory.dot_pixels - pixel).T)
            # The trajectories are those of the last frame, which may show an earlier comparison.
            if (
                distances.min(initial=np.inf) > min_distance
                or compared not in snapshot.comparison.runs
            ):
                continue
            index, min_distance = distances.argmin(), distances.min()
            step, timeline = int(trajectory.dot_steps[index]), snapshot.timeline
            position = timeline.distance_to_position(timeline.get_distance(compared.run, step))
            text = _("Go to step {step}").format(step=format_count(step))
            if compared.slot != CURRENT_SLOT:
                text += "\n" + get_run_label(compared, snapshot.comparison)
            dot = StepDot(trajectory.dot_pixels[index], position, text)
        return dot
