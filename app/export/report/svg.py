"""SVG drawings and axes. ElementTree escapes every text and attribute."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from descentlab.app.plotting.ticks import compute_ticks
from descentlab.core.arrays import FloatArray

TEXT, MUTED, BORDER, GRID = "#1b2330", "#5b6675", "#c3cad4", "#e4e8ee"
CHARACTER_WIDTH = 6.6  # In pixels: an estimate for the font size of 12.

type Attribute = str | float


@dataclass(frozen=True)
class LineStyle:
    color: str
    dashes: str = "none"


class Svg:
    def __init__(self, width: float, height: float, label: str) -> None:
        size = {"width": f"{width:.0f}", "height": f"{height:.0f}"}
        view_box = f"0 0 {size['width']} {size['height']}"
        self._root = ElementTree.Element(
            "svg", {**size, "viewBox": view_box, "role": "img", "aria-label": label}
        )

    def enlarge(self, factor: float) -> None:
        for name in ("width", "height"):
            self._root.set(name, f"{factor * float(self._root.attrib[name]):.0f}")

    def __html__(self) -> str:
        """Return the markup, which Jinja then inserts as it is."""
        return ElementTree.tostring(self._root, encoding="unicode")

    def add_element(self, tag: str, **attributes: Attribute) -> ElementTree.Element:
        """An underscore in a name of `attributes` stands for a hyphen."""
        values = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        return ElementTree.SubElement(self._root, tag, values)

    def add_text(
        self, x: float, y: float, text: str, anchor: str = "middle", **attributes: Attribute
    ) -> None:
        """`y` is the middle of the line."""
        self.add_element("text", x=x, y=y + 4, text_anchor=anchor, **attributes).text = text

    def add_line(
        self, points: FloatArray | Sequence[tuple[float, float]], style: LineStyle, width: float = 1
    ) -> None:
        self.add_element(
            "polyline",
            points=format_points(points),
            fill="none",
            stroke=style.color,
            stroke_width=width,
            stroke_dasharray=style.dashes,
        )


def format_points(points: FloatArray | Sequence[tuple[float, float]]) -> str:
    """Return the finite `points` at half-pixel resolution, without repetitions."""
    pixels = (2 * np.asarray(points, float)).round() / 2
    pixels = pixels[np.isfinite(pixels).all(axis=1)]
    is_new = np.diff(pixels, axis=0, prepend=np.nan).any(axis=1)
    return " ".join(f"{x:g},{y:g}" for x, y in pixels[is_new].tolist())


def shorten_text(text: str, width: float) -> str:
    """Return `text`, with an ellipsis in its middle if it is wider than `width` pixels."""
    length = max(3, int(width / CHARACTER_WIDTH))
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"


@dataclass(frozen=True)
class Scale:
    title: str
    low: float = 0.0
    high: float = 1.0
    is_logarithmic: bool = False  # If so, `low`, `high` and all coordinates are log10 values.

    def list_ticks(self, length: int, measure: Callable[[str], float]) -> list[tuple[float, str]]:
        """Return each tick's fraction of an axis of `length` pixels, and its label."""
        ticks = compute_ticks(
            self.low, self.high, length, 40, measure, is_logarithmic=self.is_logarithmic
        )
        return [(float(self.to_fraction(position)), label) for position, label in ticks]

    def to_fraction[T: (float, FloatArray)](self, values: T) -> T:
        return (values - self.low) / (self.high - self.low)


class Axes(Svg):
    """A square plot with a title above it."""

    SIZE = 196
    _LEFT, _TOP = 54, 26

    def __init__(self, title: str, x: Scale, y: Scale) -> None:
        size, left, top = self.SIZE, self._LEFT, self._TOP
        super().__init__(left + size + 14, top + size + 42, title)
        self._x, self._y = x, y
        self.add_text(left + size / 2, 10, shorten_text(title, size), font_weight="600")
        self.add_element("rect", x=left, y=top, width=size, height=size, fill="none", stroke=BORDER)
        for fraction, label in x.list_ticks(size, lambda text: CHARACTER_WIDTH * len(text) + 8):
            self.add_text(left + fraction * size, top + size + 11, label, fill=MUTED)
        for fraction, label in y.list_ticks(size, lambda _text: 14):
            self.add_text(left - 5, top + (1 - fraction) * size, label, "end", fill=MUTED)
        self.add_text(left + size / 2 - 14, top + size + 30, shorten_text(x.title, size + 50))
        rotated_title = shorten_text(y.title, size + 2 * top)
        self.add_text(-top - size / 2, 8, rotated_title, transform="rotate(-90)")

    def to_pixels(
        self, x: FloatArray | Sequence[float], y: FloatArray | Sequence[float]
    ) -> FloatArray:
        right, up = (
            self._x.to_fraction(np.asarray(x, float)),
            self._y.to_fraction(np.asarray(y, float)),
        )
        return np.column_stack([self._LEFT + self.SIZE * right, self._TOP + self.SIZE * (1 - up)])

    def add_points(self, pixels: FloatArray, color: str, radius: float = 2.5) -> None:
        for x, y in pixels.tolist():
            if math.isfinite(x + y):
                self.add_element("circle", cx=x, cy=y, r=radius, fill=color)
