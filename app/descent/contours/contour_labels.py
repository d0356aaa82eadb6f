"""Direct labels on the contours, positioned clear of the paths and of each other."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from descentlab.app.plotting.drawing import create_pen
from descentlab.app.plotting.labels import (
    TEXT_FLAGS,
    draw_label_background,
    measure_clearances,
    sample_line,
    sample_rect,
    select_label_rect,
)
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

_DIRECTIONS = np.array([[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]])
_UNIT_DIRECTIONS = _DIRECTIONS / np.hypot(*_DIRECTIONS.T)[:, None]
_EXTRA_GAPS = np.array([0, 16, 44])  # In pixels. A label with an extra gap has a leader line.
_COSTS = (0.03 * _EXTRA_GAPS[:, None] + 0.01 * np.arange(len(_DIRECTIONS))).ravel()
_OBSTACLES_PER_LINE = 70
_LEADER_FRACTIONS = np.linspace(0, 1, 6)[:, None]
_AMBIGUOUS_DISTANCE = 14  # In pixels. An anchor this near another line could belong to either.


class Label(NamedTuple):
    text: str
    color: str
    anchors: FloatArray  # The pixels that it may refer to; shape (2,) or (n, 2).
    gap: float = 7  # From the anchor, in pixels.
    has_leader: bool = False  # If False, it has a leader line only when it is far from its anchor.
    is_outcome: bool = False  # Whether it could answer a lesson's question.


class PositionedLabel(NamedTuple):
    label: Label
    rect: QRectF
    leader: QLineF | None


class LabelLayout:
    """Static labels keep their positions in playback, and the moving ones avoid them."""

    def __init__(self) -> None:
        self.shows_outcome = True
        self.drawn_labels: list[PositionedLabel] = []
        self._static_labels: list[PositionedLabel] = []
        self._obstacles = np.empty((0, 2))

    def draw_static(
        self,
        painter: QPainter,
        transform: ViewTransform,
        labels: list[Label],
        lines: list[FloatArray],
    ) -> None:
        """Draw `labels` where they cover none of the polylines in `lines`, if possible."""
        labels = self._filter_labels(labels)
        samples = [sample_line(transform, line, _OBSTACLES_PER_LINE) for line in lines]
        anchors = [label.anchors.reshape(-1, 2) for label in labels]
        obstacles = np.vstack([*samples, *anchors])
        self._static_labels = _position_labels(painter, transform, labels, obstacles, samples)
        self._obstacles = np.vstack([obstacles, *map(_sample_label, self._static_labels)])
        _draw_labels(painter, self._static_labels)

    def draw_moving(self, painter: QPainter, transform: ViewTransform, labels: list[Label]) -> None:
        labels = self._filter_labels(labels)
        moving_labels = _position_labels(painter, transform, labels, self._obstacles, [])
        self.drawn_labels = self._static_labels + moving_labels
        _draw_labels(painter, moving_labels)

    def _filter_labels(self, labels: list[Label]) -> list[Label]:
        return [label for label in labels if self.shows_outcome or not label.is_outcome]


def _draw_labels(painter: QPainter, labels: list[PositionedLabel]) -> None:
    for label, rect, leader in labels:
        if leader is not None:
            painter.setPen(create_pen(label.color, 0.8))
            painter.drawLine(leader)
        draw_label_background(painter, rect.adjusted(-2, 0, 2, 0))
        painter.setPen(QColor(label.color))
        painter.drawText(rect, TEXT_FLAGS, label.text)


def _position_labels(
    painter: QPainter,
    transform: ViewTransform,
    labels: list[Label],
    obstacles: FloatArray,
    lines: list[FloatArray],
) -> list[PositionedLabel]:
    """Return those of `labels` that have a visible anchor. Each avoids the earlier ones."""
    positioned: list[PositionedLabel] = []
    for label in labels:
        if not len(anchors := label.anchors[transform.contains(label.anchors)]):
            continue
        if positioned:
            obstacles = np.vstack([obstacles, _sample_label(positioned[-1])])
        metrics = painter.fontMetrics()
        width, height = metrics.horizontalAdvance(label.text), metrics.height()
        size = np.array([width, height], dtype=float)
        offsets = _compute_offsets(width, height, label.gap, get_theme().scale)
        costs = _COSTS + np.zeros((len(anchors), 1))
        for line in lines if len(anchors) > 1 else ():
            distances = measure_clearances(anchors, line)
            costs += 3 * np.maximum(0, 1 - distances / _AMBIGUOUS_DISTANCE)[:, None]
        centers = (anchors[:, None] + offsets).reshape(-1, 2)
        index, rect = select_label_rect(transform, size, centers, costs.ravel(), obstacles)
        anchor_index, offset_index = divmod(index, len(offsets))
        leader = None
        if label.has_leader or offset_index >= len(_DIRECTIONS):
            anchor = anchors[anchor_index]
            end = anchor.clip((rect.left() - 2, rect.top()), (rect.right() + 2, rect.bottom()))
            leader = QLineF(*anchor, *end)
        positioned.append(PositionedLabel(label, rect, leader))
    return positioned


@lru_cache(maxsize=32)
def _compute_offsets(width: int, height: int, gap: float, scale: float) -> FloatArray:
    """Return each candidate center of a label, relative to its anchor."""
    gaps = scale * (gap + _EXTRA_GAPS)[:, None, None]
    return np.reshape(_DIRECTIONS * (width / 2, height / 2) + gaps * _UNIT_DIRECTIONS, (-1, 2))


def _sample_label(label: PositionedLabel) -> FloatArray:
    """Return points on the box and the leader line of `label`, as obstacles for later labels."""
    points = sample_rect(label.rect)
    if (leader := label.leader) is None:
        return points
    start, delta = (leader.x1(), leader.y1()), (leader.dx(), leader.dy())
    return np.vstack([points, start + _LEADER_FRACTIONS * delta])
