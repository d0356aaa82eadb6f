"""Raster caches for static plot content. Vector exports bypass them."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPaintEngine, QPainter

from descentlab.app.plotting.view_transform import ViewTransform

_RASTER = QPaintEngine.Type.Raster


def get_raster_scale(painter: QPainter) -> float | None:
    """Return device pixels per logical pixel, or None for a vector paint device."""
    attributes = vars(painter)  # `paintEngine` is slow, and each painter has one device here.
    if "is_raster" not in attributes:
        attributes["is_raster"] = painter.paintEngine().type() is _RASTER
    return painter.deviceTransform().m11() if attributes["is_raster"] else None


def create_blank_image(width: float, height: float, scale: float) -> QImage:
    size = math.ceil(width * scale), math.ceil(height * scale)
    image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(scale)
    image.fill(Qt.GlobalColor.transparent)
    return image


class CachedLayer:
    def __init__(self) -> None:
        self._image = QImage()
        self._cache_key: object = None
        self._cached_count = 0

    def draw(
        self,
        painter: QPainter,
        transform: ViewTransform,
        key: object,
        paint: Callable[[QPainter], None],
    ) -> None:
        """Draw the cached image, calling `paint` only if `key` or `transform` has changed."""
        self.draw_incremental(
            painter, transform, key, 1, lambda target, _start, _stop: paint(target)
        )

    def draw_incremental(
        self,
        painter: QPainter,
        transform: ViewTransform,
        key: object,
        count: int,
        paint: Callable[[QPainter, int, int], None],
    ) -> None:
        """Draw the first `count` items. `paint(painter, start, stop)` adds the uncached ones."""
        scale = get_raster_scale(painter)
        if scale is None:
            painter.save()
            paint(painter, 0, count)
            painter.restore()
            return
        if (key, transform, scale) != self._cache_key or count < self._cached_count:
            self._image = create_blank_image(transform.width, transform.height, scale)
            self._cache_key, self._cached_count = (key, transform, scale), 0
        if count > self._cached_count:
            with QPainter(self._image) as target:
                target.setRenderHint(QPainter.RenderHint.Antialiasing)
                target.setFont(painter.font())
                target.translate(-transform.left, -transform.top)
                paint(target, self._cached_count, count)
            self._cached_count = count
        painter.drawImage(QPointF(transform.left, transform.top), self._image)
