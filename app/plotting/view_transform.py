"""The transform between data coordinates and widget pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from descentlab.core.arrays import BoolArray, FloatArray

Bounds = tuple[float, float, float, float]  # Left, right, bottom, top.
_MAX_PIXEL = 1e150  # Pixel coordinates are clamped to this, so that their squares stay finite.
_UNCLIPPED_MARGIN = 200  # In pixels, around the area.


@dataclass(frozen=True)
class ViewTransform:
    left: int
    top: int
    width: int
    height: int
    bounds: Bounds

    @property
    def rect(self) -> QRectF:
        return QRectF(self.left, self.top, self.width, self.height)

    @cached_property
    def _top_left(self) -> FloatArray:
        return np.array([self.left, self.top], dtype=float)

    @cached_property
    def _origin(self) -> FloatArray:
        return np.array([self.bounds[0], self.bounds[3]], dtype=float)

    @cached_property
    def _size(self) -> FloatArray:
        return np.array([self.width, self.height], dtype=float)

    @cached_property
    def _half_size(self) -> FloatArray:
        return self._size / 2

    @cached_property
    def _center(self) -> FloatArray:
        return self._top_left + self._half_size

    @cached_property
    def _segment_limits(self) -> tuple[FloatArray, FloatArray]:
        """The center and the half size of the area in which a segment needs no clipping."""
        return np.tile(self._center, 2), np.tile(self._half_size + _UNCLIPPED_MARGIN, 2)

    @cached_property
    def pixels_per_unit(self) -> FloatArray:
        left, right, bottom, top = self.bounds
        return np.array([self.width / (right - left), -self.height / (top - bottom)])

    def to_pixels(self, points: FloatArray) -> FloatArray:
        """Transform `points` of shape (..., 2)."""
        if points.shape not in ((2,), (1, 2)):
            return self._transform_array(points)
        x, y = points.ravel().tolist()  # One point is several times faster without NumPy.
        x_scale, y_scale = self.pixels_per_unit.tolist()
        x = min(max((x - self.bounds[0]) * x_scale + self.left, -_MAX_PIXEL), _MAX_PIXEL)
        y = min(max((y - self.bounds[3]) * y_scale + self.top, -_MAX_PIXEL), _MAX_PIXEL)
        return np.array((x, y), ndmin=points.ndim)

    @np.errstate(all="ignore")
    def _transform_array(self, points: FloatArray) -> FloatArray:
        # In column-major order, NumPy's inner loops run along the points, not their two axes.
        pixels = np.subtract(points, self._origin, order="F") * self.pixels_per_unit
        pixels += self._top_left
        return np.minimum(np.maximum(pixels, -_MAX_PIXEL), _MAX_PIXEL)

    def to_data(self, pixels: FloatArray) -> FloatArray:
        return (pixels - self._top_left) / self.pixels_per_unit + self._origin

    def contains(self, pixels: FloatArray, margin: float = 0.0) -> BoolArray:
        if pixels.ndim == 1:  # Several times faster without NumPy.
            x, y = pixels.tolist()
            return np.asarray(self.contains_point(x, y, margin))
        is_inside = np.abs(np.subtract(pixels, self._center, order="F")) <= self._half_size + margin
        return np.asarray(is_inside[..., 0] & is_inside[..., 1])

    def contains_point(self, x: float, y: float, margin: float = 0.0) -> bool:
        return (
            -margin <= x - self.left <= self.width + margin
            and -margin <= y - self.top <= self.height + margin
        )

    def crop_to(self, pixels: FloatArray, margin: float) -> ViewTransform:
        """Return the part of the area within `margin` of the bounding box of `pixels`.

        Only its rectangle is meaningful. It is the whole area if `pixels` has a NaN or is empty.
        """
        if not len(pixels) or np.isnan(corners := np.array([pixels.min(0), pixels.max(0)])).any():
            return self
        corners = self.clamp_pixel(corners + np.array([[-margin], [margin + 1]]))
        left, top, right, bottom = map(int, corners.ravel().tolist())
        return ViewTransform(left, top, max(1, right - left), max(1, bottom - top), self.bounds)

    def clamp_pixel(self, pixel: FloatArray) -> FloatArray:
        return pixel.clip(self._top_left, self._top_left + self._size)

    def clip_segments(self, starts: FloatArray, ends: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Clip segments to the view. Return the visible (x₁, y₁, x₂, y₂) rows and their mask.

        Qt draws incorrectly, or takes seconds, with the huge coordinates of a diverging run.
        """
        segments = np.concatenate([starts, ends], axis=1)
        if self._are_segments_near(segments):
            return segments, np.ones(len(starts), dtype=bool)
        low, high = self._top_left - 4, self._top_left + self._size + 4
        # Start from the nearer endpoint: the farther one would cause catastrophic cancellation.
        flip = (np.abs(starts).sum(axis=1) > np.abs(ends).sum(axis=1))[:, None]
        near, far = np.where(flip, ends, starts), np.where(flip, starts, ends)
        with np.errstate(all="ignore"):
            delta = np.where(far == near, 1e-300, far - near)
            t_low, t_high = (low - near) / delta, (high - near) / delta
            t_enter = np.minimum(t_low, t_high).max(axis=1).clip(0, None)[:, None]
            t_exit = np.maximum(t_low, t_high).min(axis=1).clip(None, 1)[:, None]
            first, second = near + t_enter * delta, near + t_exit * delta
        visible = (t_enter <= t_exit)[:, 0] & self.contains(first, 8) & self.contains(second, 8)
        segments = np.where(flip, np.hstack([second, first]), np.hstack([first, second]))
        return segments[visible], visible

    def _are_segments_near(self, segments: FloatArray) -> bool:
        """Return whether none of `segments` needs clipping."""
        if len(segments) == 1:
            x1, y1, x2, y2 = segments[0].tolist()
            margin = _UNCLIPPED_MARGIN
            return self.contains_point(x1, y1, margin) and self.contains_point(x2, y2, margin)
        center, reach = self._segment_limits
        is_near = np.abs(np.subtract(segments, center, order="F")) <= reach
        return bool(np.count_nonzero(is_near) == is_near.size)


def to_array(point: QPointF) -> FloatArray:
    return np.array([point.x(), point.y()])


def compute_padded_bounds(points: FloatArray, fraction: float) -> Bounds:
    """Return the bounding box of `points`, padded by `fraction` of its size and never empty."""
    minimum, maximum = points.min(axis=0), points.max(axis=0)
    magnitude = np.maximum(np.abs(minimum), np.abs(maximum))
    extent = maximum - minimum
    has_extent = extent > np.maximum(1e-9 * magnitude, 1e-140)
    margin = np.where(has_extent, fraction * extent, 1 + 0.1 * magnitude)
    (left, bottom), (right, top) = (minimum - margin).tolist(), (maximum + margin).tolist()
    return left, right, bottom, top
