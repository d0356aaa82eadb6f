"""Undo and redo over immutable states."""

import time
from collections import deque

_MAX_UNDO_STEPS = 200
_MERGE_SECONDS = 0.8


class UndoHistory[T]:
    def __init__(self) -> None:
        self._undo_stack: deque[T] = deque(maxlen=_MAX_UNDO_STEPS)
        self._redo_stack: list[T] = []
        self._merge_key: str | None = None
        self._last_push_time = 0.0

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo_stack)

    def push(self, previous_state: T, merge_key: str | None = None) -> None:
        """Push `previous_state`. Rapid changes with one `merge_key` form one undo step."""
        now = time.monotonic()
        is_recent = now - self._last_push_time < _MERGE_SECONDS
        if merge_key is None or merge_key != self._merge_key or not is_recent:
            self._undo_stack.append(previous_state)
        self._redo_stack.clear()
        self._merge_key, self._last_push_time = merge_key, now

    def undo(self, current_state: T) -> T:
        self._merge_key = None
        self._redo_stack.append(current_state)
        return self._undo_stack.pop()

    def redo(self, current_state: T) -> T:
        self._merge_key = None
        self._undo_stack.append(current_state)
        return self._redo_stack.pop()
