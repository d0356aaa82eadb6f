"""Where a classifier's prediction changes, from its outputs on an evenly spaced grid."""

from itertools import pairwise

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.analysis.contouring import Mesh, create_contour_generator


def find_level_lines(mesh: Mesh, values: FloatArray, level: float) -> list[FloatArray]:
    """Return the polylines on which `values`, in the shape of `mesh`, equal `level`."""
    lines = create_contour_generator(mesh, values).lines(level)
    return [np.asarray(line, dtype=float) for line in lines]


@np.errstate(all="ignore")
def find_class_boundaries(mesh: Mesh, outputs: FloatArray) -> list[FloatArray]:
    """Return the polylines on which the two largest `outputs` are equal.

    Each is part of the line on which two classes tie, cut where a third overtakes them. That is
    exact for outputs that are linear, where a contour of the maximum would round every corner.

    Args:
        mesh: Two arrays of shape (row_count, column_count).
        outputs: Shape (row_count, column_count, class_count).
    """
    tie_lines = [
        (line, pair)
        for pair in _list_adjacent_classes(outputs)
        for line in find_level_lines(mesh, outputs[..., pair[0]] - outputs[..., pair[1]], 0.0)
    ]
    if not tie_lines:
        return []
    lines, pairs = zip(*tie_lines, strict=True)
    points, lengths = np.vstack(lines), list(map(len, lines))
    tied = np.repeat(pairs, lengths, axis=0)
    values = _interpolate(mesh, outputs, points)
    leads = values - np.take_along_axis(values, tied[:, :1], axis=1)
    np.put_along_axis(leads, tied, -np.inf, axis=1)
    boundaries = []
    for begin, end in pairwise(np.cumsum([0, *lengths])):
        boundaries += _cut_line(points[begin:end], leads[begin:end])
    return boundaries


def _list_adjacent_classes(outputs: FloatArray) -> list[tuple[int, int]]:
    """Return the pairs of classes that are predicted at neighboring nodes."""
    labels, class_count = outputs.argmax(axis=-1), outputs.shape[-1]
    is_adjacent = np.zeros((class_count, class_count), dtype=bool)
    is_adjacent[labels[1:], labels[:-1]] = is_adjacent[labels[:, 1:], labels[:, :-1]] = True
    pairs = np.argwhere(np.triu(is_adjacent | is_adjacent.T, 1))
    return [(first, second) for first, second in pairs.tolist()]


def _interpolate(mesh: Mesh, outputs: FloatArray, points: FloatArray) -> FloatArray:
    """Return the bilinear `outputs` at `points`, in shape (point_count, class_count)."""
    first, last = (np.array([axis[end, end] for axis in mesh]) for end in (0, -1))
    cell_counts = np.array(outputs.shape[1::-1]) - 1
    positions = (points - first) / (last - first) * cell_counts
    cells: IntArray = positions.astype(np.int64).clip(0, cell_counts - 1)
    (column, row), (u, v) = cells.T, (positions - cells).T[..., None]
    lower, upper = (
        (1 - u) * outputs[at, column] + u * outputs[at, column + 1] for at in (row, row + 1)
    )
    return np.asarray((1 - v) * lower + v * upper)


def _cut_line(points: FloatArray, leads: FloatArray) -> list[FloatArray]:
    """Return the parts of the polyline `points` on which no other class has a positive lead."""

    def find_crossing(inside: int, outside: int) -> FloatArray:
        if not 0 <= outside < len(points):
            return points[:0]
        is_ahead = leads[outside] > 0
        before, after = leads[inside, is_ahead], leads[outside, is_ahead]
        fraction = (before / (before - after)).min(initial=1.0)
        return np.asarray(points[inside] + fraction * (points[outside] - points[inside]))

    changes = np.flatnonzero(np.diff(leads.max(axis=1) <= 0, prepend=False, append=False))
    return [
        np.vstack([find_crossing(begin, begin - 1), points[begin:end], find_crossing(end - 1, end)])
        for begin, end in changes.reshape(-1, 2).tolist()
    ]
