"""The orthographic projection of the 3-D view's box, stretched to fill the view."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descentlab.app.api.slices import Slice
from descentlab.core.arrays import FloatArray
from descentlab.data.experiments.tab_layout import Camera

BOX_HEIGHT = 1.25  # The box's base spans −1 to 1.
BOX_LOW, BOX_HIGH = np.array([-1.0, -1.0, 0.0]), np.array([1.0, 1.0, BOX_HEIGHT])
_HEIGHT_RATIO = 1.15  # Between consecutive ranges of the height scale.
_BOX_CORNERS = np.array(list(itertools.product(*zip(BOX_LOW, BOX_HIGH, strict=True))))


@dataclass(frozen=True)
class SurfaceProjection:
    camera: Camera
    ranges: tuple[tuple[float, float], ...]  # Of the two weights and of the loss.
    area: tuple[float, float, float, float]  # The box's left, top, width and height in pixels.

    @classmethod
    def from_slice(
        cls, loss_slice: Slice, camera: Camera, area: tuple[float, float, float, float]
    ) -> SurfaceProjection:
        bounds, (lowest, highest) = loss_slice.request.bounds, loss_slice.loss_range
        own_scale = loss_slice.surface.scale
        if not loss_slice.surface.is_convex:  # The color map may begin above this slice's minimum.
            lowest = min(lowest, own_scale.low)
        span = max(highest, own_scale.high) - lowest
        if not 1e-300 < span < 1e300:
            span = span if span > 1 else 1.0
        else:  # Rounded up, so that the height scale rarely changes in playback.
            span = _HEIGHT_RATIO ** math.ceil(math.log(span, _HEIGHT_RATIO))
        losses = lowest, lowest + span
        return cls(camera, (bounds[:2], bounds[2:], losses), area)

    @cached_property
    def rotation(self) -> FloatArray:
        """Its rows are the camera's right, up and depth directions in box space."""
        sin, cos = np.sin(self.camera.azimuth), np.cos(self.camera.azimuth)
        sin_elevation, cos_elevation = np.sin(self.camera.elevation), np.cos(self.camera.elevation)
        tilt = [[1, 0, 0], [0, sin_elevation, cos_elevation], [0, cos_elevation, -sin_elevation]]
        return np.asarray(tilt @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))

    @cached_property
    def _pixel_map(self) -> tuple[FloatArray, FloatArray]:
        """The matrix and the offset from box space to pixels."""
        matrix = self.rotation[:2].T * (1, -1)
        matrix = matrix * self.area[2:] / np.ptp(_BOX_CORNERS @ matrix, axis=0)
        return matrix, self.area[:2] - (_BOX_CORNERS @ matrix).min(axis=0)

    @np.errstate(all="ignore")
    def to_box_space(self, points: FloatArray, losses: FloatArray) -> FloatArray:
        low, high = np.array(self.ranges).T
        values = np.empty((*losses.shape, 3), order="F")  # NumPy then loops along the points.
        values[..., :2], values[..., 2] = points, losses
        values -= low
        values /= (high - low) / (BOX_HIGH - BOX_LOW)
        values += BOX_LOW
        return values

    @np.errstate(all="ignore")
    def to_pixels(self, box_points: FloatArray) -> FloatArray:
        matrix, offset = self._pixel_map
        return np.asarray(box_points @ matrix + offset)
