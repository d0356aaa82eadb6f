"""Where the diagram puts each unit and each weight, in pixels."""

import math
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath, QPolygonF

from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.models.network import Network, ParameterPosition

type Unit = tuple[int, int]  # Its layer, which is −1 for an input, and its index in that layer.

_MAX_TILE_SIZE, _MAX_CELL_SIZE, _NUMBER_WIDTH, _BIAS_SIZE = 54, 14, 62, 5
_MIN_ROW_PITCH = 22
_UNCOLLAPSED_COUNTS = (10, 16)  # Between these, whether a layer collapses depends on the height.
_MAX_COLUMN_SHARE = 0.42  # Of the distance between two layers.
_HIT_RADIUS = 5
_CURVE_STEPS = np.linspace(0, 1, 65)
_CONTROL_FRACTION = 0.45  # Of the gap, from an edge's end to its control point.


class Column:
    """One layer's tiles. A collapsed layer is a mosaic, in reading order."""

    def __init__(self, count: int, column_count: int, tile: QRectF, pitch: float) -> None:
        """`tile` has the size of each tile, and the center of them all."""
        row_count = math.ceil(count / column_count)
        self.rect = QRectF(0, 0, column_count * tile.width(), 0)
        self.rect.setHeight((row_count - 1) * pitch + tile.height())
        self.rect.moveCenter(tile.center())
        self.rect.moveTo(round(self.rect.left()), round(self.rect.top()))
        first = QRectF(self.rect.topLeft(), tile.size())
        self.tiles = [
            first.translated(index % column_count * tile.width(), index // column_count * pitch)
            for index in range(count)
        ]
        self.spacing = pitch - tile.height()

    @property
    def is_collapsed(self) -> bool:
        return not self.spacing


class Curves:
    """A layer's weights as edges, and its biases as small squares beside the units."""

    def __init__(self, sources: Column, targets: Column) -> None:
        left, right = sources.rect.right(), targets.rect.left()
        start_ys, end_ys = (
            np.array([tile.center().y() for tile in each.tiles]) for each in (sources, targets)
        )
        # Spread along the target's side, so that its incoming edges stay distinct.
        spread = (start_ys - start_ys.mean()) / (np.ptp(start_ys) or 1)
        self._start_ys = start_ys
        self._end_ys = end_ys[:, None] + 0.4 * targets.tiles[0].height() * spread
        self._left, self._right, size = left, right, _BIAS_SIZE * get_theme().scale
        offset = _CONTROL_FRACTION * (right - left)
        self._controls = left, left + offset, right - offset, right
        self.paths: list[list[QPainterPath]] = []  # By unit, then by source without the bias.
        for row in self._end_ys.tolist():
            self.paths.append([QPainterPath(QPointF(left, y)) for y in start_ys.tolist()])
            for path, start, end in zip(self.paths[-1], start_ys.tolist(), row, strict=True):
                path.cubicTo(left + offset, start, right - offset, end, right, end)
        self.bias_rects = [
            QRectF(right - size - 1, tile.bottom() - size + 1, size, size) for tile in targets.tiles
        ]

    def locate_weight(self, unit: int, source: int, fraction: float = 0.5) -> QPointF:
        if not source:
            return self.bias_rects[unit].center()
        return self.paths[unit][source - 1].pointAtPercent(fraction)

    def find_weight(self, point: QPointF) -> tuple[int, int] | None:
        """Return the unit and the source of the weight at `point`."""
        for unit, rect in enumerate(self.bias_rects):
            if rect.adjusted(-2, -1, 1, 2).contains(point):
                return unit, 0
        if not self._left < point.x() < self._right:
            return None
        t, (x0, x1, x2, x3) = _CURVE_STEPS, self._controls
        xs = (1 - t) ** 3 * x0 + 3 * t * (1 - t) * ((1 - t) * x1 + t * x2) + t**3 * x3
        blends = t * t * (3 - 2 * t)
        blend, slope = (np.interp(point.x(), xs, ys) for ys in (blends, np.gradient(blends, xs)))
        rises = self._end_ys - self._start_ys
        distances = np.abs(self._start_ys + blend * rises - point.y()) / np.hypot(1, slope * rises)
        unit, source = divmod(int(distances.argmin()), len(self._start_ys))
        return (unit, source + 1) if distances.min() <= _HIT_RADIUS else None


class HeatMap:
    """A layer's matrix, with a row for each unit and the biases in the first column."""

    def __init__(self, sources: Column, targets: Column, max_height: float) -> None:
        left, right, cell_size = sources.rect, targets.rect, _MAX_CELL_SIZE * get_theme().scale
        self._row_count, self._column_count = len(targets.tiles), 1 + len(sources.tiles)
        width = min(0.78 * (right.left() - left.right()), self._column_count * cell_size)
        height = min(0.9 * max_height, self._row_count * cell_size)
        self.rect = QRectF(0, 0, max(1, round(width)), max(1, round(height)))
        self.rect.moveCenter(QPointF((left.right() + right.left()) / 2, left.center().y()))
        self.rect.moveTo(round(self.rect.left()), round(self.rect.top()))
        self.links = [  # The trapezoids between it and its two layers.
            QPolygonF([each.topRight(), other.topLeft(), other.bottomLeft(), each.bottomRight()])
            for each, other in ((left, self.rect), (self.rect, right))
        ]

    def get_cell(self, unit: int, source: int) -> QRectF:
        width, height = self.rect.width() / self._column_count, self.rect.height() / self._row_count
        return QRectF(
            self.rect.left() + source * width, self.rect.top() + unit * height, width, height
        )

    def locate_weight(self, unit: int, source: int, fraction: float = 0.5) -> QPointF:
        return self.get_cell(unit, source).center()

    def find_weight(self, point: QPointF) -> tuple[int, int] | None:
        offset, cell = point - self.rect.topLeft(), self.get_cell(0, 0)
        unit, source = int(offset.y() // cell.height()), int(offset.x() // cell.width())
        is_inside = 0 <= unit < self._row_count and 0 <= source < self._column_count
        return (unit, source) if is_inside else None


class DiagramLayout:
    """The layers side by side within `area`. With `has_numbers`, tiles are wide enough for them."""

    def __init__(self, network: Network, area: QRectF, has_numbers: bool) -> None:
        self.network, self.area = network, area
        sizes, scale, height = network.layer_sizes, get_theme().scale, area.height()
        max_count = np.clip(height // (_MIN_ROW_PITCH * scale), *_UNCOLLAPSED_COUNTS)
        pitch = area.width() / (len(sizes) - 1 + _MAX_COLUMN_SHARE)
        max_width = _MAX_COLUMN_SHARE * pitch
        tallest = max((count for count in sizes[1:] if count <= max_count), default=1)

        def fit_column(count: int) -> tuple[int, float, float, float]:
            """Tiles have one size, except that many inputs shrink only their own."""
            if count > max_count:
                return _fit_mosaic(count, max_width, height)
            max_height = 0.86 * height / max(count, tallest)
            size = max(2, int(min(_MAX_TILE_SIZE * scale, max_width, max_height)))
            width = max(size, has_numbers * int(min(_NUMBER_WIDTH * scale, 0.68 * pitch)))
            return 1, width, size, max(size + 1, min(height // count, 3 * size))

        shapes = list(map(fit_column, sizes))
        widths = [column_count * tile_width for column_count, tile_width, *_rest in shapes]
        centers = np.linspace(
            area.left() + widths[0] / 2, area.right() - widths[-1] / 2, len(sizes)
        )
        self.columns: list[Column] = []
        for count, x, (column_count, *tile_size, row_pitch) in zip(
            sizes, centers.tolist(), shapes, strict=True
        ):
            tile = QRectF(0, 0, tile_size[0], tile_size[1])
            tile.moveCenter(QPointF(x, area.center().y()))
            self.columns.append(Column(count, column_count, tile, row_pitch))
        self.gaps = [
            HeatMap(left, right, height)
            if left.is_collapsed or right.is_collapsed
            else Curves(left, right)
            for left, right in pairwise(self.columns)
        ]

    def get_tile(self, unit: Unit) -> QRectF:
        return self.columns[unit[0] + 1].tiles[unit[1]]

    def has_unit(self, unit: Unit) -> bool:
        sizes = self.network.layer_sizes
        return unit[0] + 1 < len(sizes) and unit[1] < sizes[unit[0] + 1]

    def locate_weight(self, index: int) -> QPointF:
        layer, unit, source = self.network.get_position(index)
        return self.gaps[layer].locate_weight(unit, source)

    def find_unit(self, point: QPointF) -> Unit | None:
        for layer, column in enumerate(self.columns, -1):
            if column.rect.contains(point):
                units = (index for index, tile in enumerate(column.tiles) if tile.contains(point))
                return next(((layer, index) for index in units), None)
        return None

    def find_weight(self, point: QPointF) -> int | None:
        """Return the index in the parameter vector of the weight at `point`."""
        for layer, gap in enumerate(self.gaps):
            if (found := gap.find_weight(point)) is not None:
                return self.network.get_index(ParameterPosition(layer, *found))
        return None


def _fit_mosaic(count: int, max_width: float, max_height: float) -> tuple[int, float, float, float]:
    """Return the column count that gives the largest tiles, and their width, height and pitch."""
    column_counts = np.arange(1, count + 1)
    sizes = np.minimum(max_width / column_counts, max_height / np.ceil(count / column_counts))
    size = float(sizes.max())
    size = max(0.1, math.floor(size) if size >= 3 else size)
    return int(column_counts[sizes.argmax()]), size, size, size
