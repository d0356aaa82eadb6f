"""Positions labels inside a plot so that they cover as few of its marks as possible."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from descentlab.app.plotting.drawing import with_alpha
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray

LABEL_PADDING = 3  # In pixels, left and right of the text.
TEXT_FLAGS = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
_CLEARANCE = 5  # In pixels, between a label and the center of a mark.
_ANCHOR_COUNT, _OBSTACLE_COUNT = 14, 160  # For each labeled line.
_OFF_CENTER_COSTS = np.tile(np.abs(np.linspace(-0.1, 0.1, _ANCHOR_COUNT)), 2)


class LineLabel(NamedTuple):
    pixels: FloatArray  # The polyline.
    text: str  # If empty, the line is only an obstacle.
    color: str


def draw_line_labels(painter: QPainter, transform: ViewTransform, lines: list[LineLabel]) -> None:
    """Write each text beside its line, preferably where no other line is near."""
    if not any(line.text for line in lines):
        return
    samples = [sample_line(transform, line.pixels, _OBSTACLE_COUNT) for line in lines]
    obstacles, metrics = np.concatenate(samples), painter.fontMetrics()
    for index, line in enumerate(lines):
        if not line.text or not len(samples[index]):
            continue
        size = np.array([metrics.horizontalAdvance(line.text), metrics.height()], dtype=float)
        anchors = sample_line(transform, line.pixels, _ANCHOR_COUNT)
        centers = list_centers_beside(anchors, size, _CLEARANCE * get_theme().scale + 1)
        others = np.concatenate([np.empty((0, 2)), *samples[:index], *samples[index + 1 :]])
        clearances = measure_clearances(centers, others)
        dx, dy = np.abs(_compute_tangents(anchors)).T
        steepness = np.concatenate([np.arctan2(dy, dx)] * 2)  # Text is ambiguous if it is steep.
        costs = _OFF_CENTER_COSTS + 0.5 * steepness + 0.4 * (1 - np.minimum(clearances / 40, 1))
        _index, rect = select_label_rect(transform, size, centers, costs, obstacles)
        if any(later.text for later in lines[index + 1 :]):
            obstacles = np.concatenate([obstacles, sample_rect(rect)])
        draw_label_background(painter, rect)
        painter.setPen(QColor(line.color))
        painter.drawText(rect, TEXT_FLAGS, line.text)


def measure_clearances(points: FloatArray, obstacles: FloatArray) -> FloatArray:
    """Return the Manhattan distance from each of `points` to the nearest of `obstacles`."""
    distances = np.abs(points[:, :1] - obstacles[:, 0]) + np.abs(points[:, 1:] - obstacles[:, 1])
    return np.asarray(distances.min(axis=1, initial=np.inf))


def sample_line(transform: ViewTransform, pixels: FloatArray, count: int) -> FloatArray:
    """Return `count` evenly spaced points on the visible part of a polyline, or none."""
    segments, _visible = transform.clip_segments(pixels[:-1], pixels[1:])
    if len(segments) == 1 and (ends := segments[0].tolist())[:2] != ends[2:]:
        start, end = segments.reshape(2, 2)
        return np.asarray(start + _get_fractions(count) * (end - start))
    starts, deltas = segments[:, :2], segments[:, 2:] - segments[:, :2]
    lengths = np.sqrt(deltas[:, 0] ** 2 + deltas[:, 1] ** 2)  # Clipped, so `hypot` is not needed.
    ends = lengths.cumsum()
    if not (len(ends) and ends[-1] > 0):
        return np.empty((0, 2))
    distances = np.arange(0.5, count) * (ends[-1] / count)
    indices = ends.searchsorted(distances)
    fractions = 1 - (ends[indices] - distances) / lengths[indices]
    return np.asarray(starts[indices] + fractions[:, None] * deltas[indices])


@cache
def _get_fractions(count: int) -> FloatArray:
    """Return the centers of `count` equal parts of [0, 1], in shape (count, 1)."""
    return np.arange(0.5, count)[:, None] / count


def _compute_tangents(points: FloatArray) -> FloatArray:
    padded = np.concatenate([points[:1], points, points[-1:]])
    return padded[2:] - padded[:-2]


def list_centers_beside(points: FloatArray, size: FloatArray, *gaps: float) -> FloatArray:
    """Return centers for a box of `size`, each of `gaps` pixels from a sampled line.

    They are ordered by gap, then side, then point.
    """
    tangents = _compute_tangents(points)
    normals = tangents[:, ::-1] * (1, -1) / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]
    distances = np.abs(normals) @ size / 2 + np.array(gaps)[:, None, None]
    signed_distances = distances * np.array([[1], [-1]])
    return np.asarray(points + signed_distances[..., None] * normals).reshape(-1, 2)


def select_label_rect(
    transform: ViewTransform,
    size: FloatArray,
    centers: FloatArray,
    costs: FloatArray,
    obstacles: FloatArray,
) -> tuple[int, QRectF]:
    """Return the index and the box of the cheapest of `centers`, moved into the data area.

    Each of the `obstacles` that a box covers adds 1 to its item of `costs`.
    """
    width, height = size.tolist()
    left, top = transform.left + width / 2 + 2, transform.top + height / 2 + 2
    right, bottom = left + transform.width - width - 4, top + transform.height - height - 4
    centers = np.maximum(np.minimum(centers, (right, bottom)), (left, top))
    clearance = _CLEARANCE * get_theme().scale
    # Single precision and contiguous columns halve the time of the pairwise comparison.
    xs, ys = centers.T.astype(np.float32, order="C")[:, :, None]
    with np.errstate(over="ignore"):
        obstacle_xs, obstacle_ys = obstacles.T.astype(np.float32, order="C")
    is_covered = np.abs(xs - obstacle_xs) < width / 2 + clearance
    is_covered &= np.abs(ys - obstacle_ys) < height / 2 + clearance
    index = int((costs + is_covered.sum(axis=1)).argmin())
    x, y = centers[index].tolist()
    return index, QRectF(round(x - width / 2), round(y - height / 2), width, height)


def sample_rect(rect: QRectF) -> FloatArray:
    """Return points that fill `rect`, as obstacles for later labels."""
    xs = np.arange(rect.left(), rect.right(), 4.0)
    ys = np.arange(rect.top() + 3, rect.bottom(), 6.0)
    points = np.empty((len(ys), len(xs), 2))
    points[..., 0], points[..., 1] = xs, ys[:, None]
    return points.reshape(-1, 2)


def draw_label_background(painter: QPainter, rect: QRectF) -> None:
    """Draw a translucent box, through which a covered mark stays visible."""
    painter.fillRect(rect.toAlignedRect(), with_alpha(get_theme().surface, 0.72))
