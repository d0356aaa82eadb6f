"""Lets a view skip the part of its update whose inputs are those of the previous frame."""


class ChangeDetector:
    def __init__(self) -> None:
        self._key: tuple[object, ...] | None = None

    def detect_change(self, *key: object) -> bool:
        """Return whether `key` differs from that of the previous call. The first call does."""
        previous, self._key = self._key, key
        return key != previous
