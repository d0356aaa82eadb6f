"""What the pointer is over, shared by all panels so that each can mark it."""

from typing import Literal, NamedTuple

from PySide6.QtCore import QObject, Signal

type UpdateTerm = Literal["before", "gradient", "momentum", "after"]


class HighlightTarget(NamedTuple):
    row_index: int | None = None  # Into the dataset.
    weight_index: int | None = None
    term: UpdateTerm | None = None  # A part of the update rule.
    layer_index: int | None = None  # Of a network, as in `Network.split_layers`.
    unit: tuple[int, int] | None = None  # Its layer, which is −1 for an input, and its index.

    def overlaps(self, other: HighlightTarget) -> bool:
        """Return whether both name the same row, weight, term, layer or unit."""
        pairs = zip(self, other, strict=True)
        return any(own is not None and own == others for own, others in pairs)


class Highlight(QObject):
    """Not part of the user's state: it is neither saved nor undone."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.target = HighlightTarget()

    def set_target(self, target: HighlightTarget) -> None:
        if target != self.target:
            self.target = target
            self.changed.emit()

    def clear(self) -> None:
        self.set_target(HighlightTarget())
