"""Playback by elapsed time, so that a slow frame skips steps and none is queued."""

import time
from typing import Protocol

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.controllers.transition import FRAME_MS, Transition

AUTO_SPEED = 0
SPEEDS = (1, 3, 10, 30, 100, 1_000, 10_000, 100_000, 1_000_000)  # Steps per second.
_AUTO_DURATION_SECONDS = 8
_MIN_AUTO_SPEED = 2


class Playhead(Protocol):
    snapshot: PlaybackSnapshot
    transition: Transition

    @property
    def position(self) -> int: ...

    def seek(self, position: int) -> None: ...


class Player(QObject):
    changed = Signal()

    def __init__(self, playhead: Playhead, parent: QObject) -> None:
        super().__init__(parent)
        self._playhead = playhead
        self.speed = AUTO_SPEED
        self._step_remainder = self._last_tick_time = 0.0
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._on_tick)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def steps_per_second(self) -> float:
        auto_speed = self._playhead.snapshot.timeline.length / _AUTO_DURATION_SECONDS
        return self.speed or max(_MIN_AUTO_SPEED, auto_speed)

    def play(self) -> None:
        if self._playhead.position >= self._playhead.snapshot.timeline.length:
            self._playhead.seek(0)
        self._step_remainder, self._last_tick_time = 0.0, time.monotonic()
        self._timer.start()
        self.changed.emit()

    def pause(self) -> None:
        """Stop at an exact step."""
        self._playhead.transition.finish()
        self._stop_timer()

    def _stop_timer(self) -> None:
        if self.is_playing:
            self._timer.stop()
            self.changed.emit()

    def toggle(self) -> None:
        if self.is_playing:
            self.pause()
        else:
            self.play()

    def set_speed(self, speed: int) -> None:
        self.speed = speed
        self.changed.emit()

    def increase_speed(self) -> None:
        self.set_speed(
            min((each for each in SPEEDS if each > self.steps_per_second), default=SPEEDS[-1])
        )

    def decrease_speed(self) -> None:
        self.set_speed(
            max((each for each in SPEEDS if each < self.steps_per_second), default=SPEEDS[0])
        )

    def seek(self, position: int) -> None:
        self.pause()
        self._playhead.seek(position)

    def step_by(self, steps: int) -> None:
        self._step_to(self._playhead.position + steps)

    def step_epoch(self, direction: int) -> None:
        """Seek to the next epoch boundary if `direction` is 1, or the previous one if it is −1."""
        steps_per_epoch = self._playhead.snapshot.run.steps_per_epoch
        epoch, remainder = divmod(self._playhead.position, steps_per_epoch)
        epoch += direction if direction > 0 or not remainder else 0
        self._step_to(epoch * steps_per_epoch)

    def _step_to(self, position: int) -> None:
        self.pause()
        self._playhead.transition.request(position)
        self._playhead.seek(position)

    def advance(self, seconds: float) -> None:
        steps, self._step_remainder = divmod(
            self._step_remainder + seconds * self.steps_per_second, 1
        )
        if steps:
            position = self._playhead.position + int(steps)
            self._playhead.transition.request(position, 1 / self.steps_per_second)
            self._playhead.seek(position)
        if self._playhead.position >= self._playhead.snapshot.timeline.length:
            self._stop_timer()

    def _on_tick(self) -> None:
        now = time.monotonic()
        elapsed, self._last_tick_time = now - self._last_tick_time, now
        self.advance(elapsed)
