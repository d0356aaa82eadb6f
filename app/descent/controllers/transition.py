"""The short movement between two consecutive steps, which all plots draw together."""

import time
from typing import ClassVar, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.core.arrays import FloatArray

FRAME_MS = 16
TRANSITION_SECONDS = 0.2
_MIN_SECONDS = 0.05  # Anything shorter has too few frames to be seen.


class RunPoint(NamedTuple):
    """Where a run's moving marks are drawn. Displayed numbers come from the snapshot."""

    weights: FloatArray
    loss: float
    epoch: float
    distance: float  # Along the loss curve's x-axis: see `Timeline.get_distance`.
    path_step: int  # Draw the path up to this step, and from there to `weights`.


class Transition(QObject):
    """`points` has one item for each of `snapshot.steps`; at rest they are those steps exactly.

    `changed` is emitted for each frame after the first, which comes with the new snapshot.
    """

    changed = Signal()
    is_enabled: ClassVar[bool] = True

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.fraction = 1.0
        self.points: tuple[RunPoint, ...] = ()
        self._snapshot: PlaybackSnapshot | None = None
        self._origins: tuple[RunPoint, ...] = ()
        self._targets: tuple[RunPoint, ...] = ()
        self._requested_position: int | None = None
        self._start_time = self._duration = 0.0
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._on_tick)

    @property
    def is_active(self) -> bool:
        return self.fraction < 1

    @property
    def current(self) -> RunPoint:
        return self.points[0]

    def request(self, position: int, max_seconds: float = TRANSITION_SECONDS) -> None:
        """Move, rather than jump, if the next snapshot is one step away and at `position`."""
        now = time.monotonic()
        # No longer than the time since the last request, so that a held key never falls behind.
        self._duration = min(TRANSITION_SECONDS, max_seconds, now - self._start_time)
        self._start_time = now
        is_visible = self.is_enabled and self._duration >= _MIN_SECONDS
        self._requested_position = position if is_visible else None

    def set_snapshot(self, snapshot: PlaybackSnapshot) -> None:
        previous, self._snapshot = self._snapshot, snapshot
        self._origins, self._targets = self._targets, _list_points(snapshot)
        is_moving = (
            previous is not None
            and previous.comparison is snapshot.comparison
            and snapshot.position == self._requested_position
            and abs(snapshot.position - previous.position) == 1
        )
        self._requested_position = None
        self._set_fraction(0.0 if is_moving else 1.0)
        if is_moving:
            self._timer.start()

    def seek(self, fraction: float) -> None:
        """Show `fraction` of the active transition; 1 ends it."""
        if self.is_active:
            self._set_fraction(fraction)
            self.changed.emit()

    def finish(self) -> None:
        self._requested_position = None
        self.seek(1.0)

    def _set_fraction(self, fraction: float) -> None:
        self.fraction, self.points = fraction, self._targets
        if self.is_active:
            pairs = zip(self._origins, self._targets, strict=True)
            self.points = tuple(_interpolate_point(*pair, fraction) for pair in pairs)
        else:
            self._timer.stop()

    def _on_tick(self) -> None:
        fraction = min(1.0, (time.monotonic() - self._start_time) / self._duration)
        is_isolated = self._duration == TRANSITION_SECONDS  # Easing a series would make it stutter.
        self.seek(fraction**2 * (3 - 2 * fraction) if is_isolated else fraction)


def _list_points(snapshot: PlaybackSnapshot) -> tuple[RunPoint, ...]:
    get_distance = snapshot.timeline.get_distance
    return tuple(
        RunPoint(each.weights, each.loss, each.epoch, get_distance(each.run, each.step), each.step)
        for each in snapshot.steps
    )


@np.errstate(all="ignore")
def _interpolate_point(origin: RunPoint, target: RunPoint, fraction: float) -> RunPoint:
    weights = origin.weights + fraction * (target.weights - origin.weights)
    start, end = np.array([(each.loss, each.epoch, each.distance) for each in (origin, target)])
    loss, epoch, distance = (start + fraction * (end - start)).tolist()
    if not (np.isfinite(weights).all() and np.isfinite(loss)):
        return target
    return RunPoint(weights, loss, epoch, distance, min(origin.path_step, target.path_step))
