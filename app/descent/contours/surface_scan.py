"""The 3-D surface along each column of pixels, from near to far: the floating horizon algorithm.

The camera is orthographic and upright, so a column sees one straight line on the box's floor.
"""

import math

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter, QTransform

from descentlab.app.descent.contours.surface_projection import SurfaceProjection
from descentlab.app.plotting.colors import ColorArray, to_qimage
from descentlab.core.arrays import BoolArray, FloatArray

_SAMPLES_PER_FACET = 1.7  # Along a column, whose line may be the floor's diagonal.
_TEXTURE_SIZE = 192
_FORMAT = QImage.Format.Format_ARGB32_Premultiplied
_OCCLUSION_MARGIN = 1.5  # In facets. The surface this near in front of a point does not hide it.


class SurfaceScan:
    """`node_ys` are the pixel rows of a square mesh over the floor, NaN where it is undefined."""

    @np.errstate(all="ignore")
    def __init__(self, projection: SurfaceProjection, node_ys: FloatArray, scale: float) -> None:
        left, top, width, height = projection.area
        self._origin, self._scale = (math.floor(left), math.floor(top)), scale
        self._height, self._facet_count = math.ceil((height + 1) * scale), len(node_ys) - 1
        self._projection, right = projection, projection.rotation[0, :2]
        self._forward = forward = np.array([-right[1], right[0]])
        xs = self._origin[0] + (np.arange(math.ceil((width + 1) * scale)) + 0.5) / scale
        offsets = np.clip(2 * (xs - left) / width - 1, -0.9999, 0.9999) * np.abs(right).sum()
        bases = np.outer(right, offsets)
        # The depths at which each column's line crosses the floor's two pairs of sides.
        crossings = np.sort([(side - bases) / forward[:, None] for side in (-1, 1)], axis=0)
        self._near, far = crossings[0].max(axis=0), crossings[1].min(axis=0)
        step_count = math.ceil(_SAMPLES_PER_FACET * self._facet_count)
        self._steps = (far - self._near) / step_count
        starts = ((1 + bases + np.outer(forward, self._near)) / 2).astype(np.float32)
        increments = np.outer(forward / 2, self._steps).astype(np.float32)
        indices = np.arange(step_count + 1, dtype=np.float32)[:, None]
        # From 0 to 1 along the floor's sides, in shape (2, sample_count, column_count).
        self._fractions = (starts[:, None] + increments[:, None] * indices).clip(0, 0.99999)
        rows = self._interpolate(((node_ys - self._origin[1]) * scale).astype(np.float32))
        self._tops, self._bottoms = np.fmin.accumulate(rows), np.fmax.accumulate(rows)

    def _interpolate(self, values: FloatArray) -> FloatArray:
        positions = self._fractions * self._facet_count
        cells = np.floor(positions)
        (u, v), size = positions - cells, len(values)
        index, flat = (cells[1] * size + cells[0]).astype(np.intp), values.ravel()
        slopes = np.diff(flat)
        lower = flat.take(index) + u * slopes.take(index)
        upper = flat[size:].take(index) + u * slopes[size:].take(index)
        return np.asarray(lower + v * (upper - lower))

    def compute_depths(self, box_points: FloatArray) -> FloatArray:
        """Return the horizontal distance from the camera, which orders a height field's points."""
        return np.asarray(box_points[:, :2] @ self._forward)

    @np.errstate(all="ignore")
    def is_visible(self, box_points: FloatArray) -> BoolArray:
        """Return whether each of `box_points` is outside the span of the surface before it."""
        xs, rows = ((self._projection.to_pixels(box_points) - self._origin) * self._scale).T
        columns = xs.astype(np.intp).clip(0, len(self._near) - 1)
        depths = self.compute_depths(box_points) - 2 * _OCCLUSION_MARGIN / self._facet_count
        samples = np.floor((depths - self._near[columns]) / self._steps[columns])
        indices = samples.clip(0, len(self._tops) - 1).astype(np.intp), columns
        is_inside = (self._tops[indices] + 1 < rows) & (rows < self._bottoms[indices] - 1)
        return np.asarray(~is_inside | (samples < 0))

    def paint(self, painter: QPainter, fills: ColorArray) -> None:
        """Paint a surface without holes, blending the facets' colors `fills`.

        Each step along a column extends the painted span upward, or downward on the underside.
        """
        image = to_qimage(fills).scaled(
            _TEXTURE_SIZE, _TEXTURE_SIZE, mode=Qt.TransformationMode.SmoothTransformation
        )
        middles = (self._fractions[:, 1:] + self._fractions[:, :-1]) * (_TEXTURE_SIZE / 2)
        x, y = middles.astype(np.int32)
        colors = np.frombuffer(image.constBits(), np.uint32).take(y * _TEXTURE_SIZE + x)
        blank = np.zeros_like(colors[:1])
        colors = np.vstack([blank, colors[::-1], colors, blank]).T.ravel()
        zeros = np.zeros_like(self._tops[:1])
        edges = np.vstack(
            [zeros, self._tops[::-1], self._bottoms[1:], zeros + self._height]
        ).round()
        lengths = np.diff(edges.clip(0, self._height), axis=0).T.astype(np.intp, "C")
        pixels, step = colors.repeat(lengths.ravel()), 1 / self._scale
        columns = QImage(pixels.data, self._height, len(lengths), _FORMAT)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setTransform(QTransform(0, step, step, 0, *self._origin), True)  # It transposes.
        painter.drawImage(0, 0, columns)
        painter.restore()
