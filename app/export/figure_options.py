"""The size and parts of a figure. The command line imports this module without Qt."""

from dataclasses import dataclass
from typing import Self

from descentlab.core.errors import check_range

IMAGE_SUFFIXES = (".png", ".svg", ".pdf")
ANIMATION_SUFFIXES = (".gif", ".html")
PARTS = ("title", "caption", "cursor")
CM_PER_INCH = 2.54
POINTS_PER_INCH = 72
LENGTH_BOUNDS_CM = (3.0, 120.0)
DPI_BOUNDS = (20, 1200)
_DEFAULT_DPI = 300
_MAX_MEGAPIXELS = 100
_MAX_GIF_MEGAPIXELS = 2.1  # All frames are in memory at once.
_DEFAULT_GIF_LENGTH_PX = 1280
FONT_PIXELS = 11  # Of axes, legends and captions, in logical pixels.
_MIN_FONT_POINTS = 8
_FONT_POINTS_PER_CM = 0.47  # 16 pt on a slide.


@dataclass(frozen=True)
class PageSize:
    width_cm: float
    height_cm: float
    stacks_panels: bool = False  # If true, `height_cm` is the height of each panel.
    requested_font_points: float | None = None  # None suits the width.

    def __post_init__(self) -> None:
        check_range("width (cm)", self.width_cm, *LENGTH_BOUNDS_CM)
        check_range("height (cm)", self.height_cm, *LENGTH_BOUNDS_CM)

    @property
    def font_points(self) -> float:
        """The preferred font size of axes, legends and captions."""
        fitted = max(_MIN_FONT_POINTS, _FONT_POINTS_PER_CM * self.width_cm)
        return self.requested_font_points or fitted


PAGE_SIZES = {
    "slide": PageSize(33.867, 19.05),
    "page": PageSize(17.5, 13),
    "column": PageSize(8.5, 7, stacks_panels=True),
}


@dataclass(frozen=True)
class FigureOptions:
    panel_key: str | None = None  # None selects all panels.
    size: PageSize = PAGE_SIZES["slide"]
    dpi: int | None = None  # None selects the default of the format.
    parts: frozenset[str] = frozenset(PARTS)

    def __post_init__(self) -> None:
        if self.dpi is not None:
            check_range("dpi", self.dpi, *DPI_BOUNDS)


# Panels as large as in a laptop's window, with four image pixels for three of the browser's.
PLAYER_OPTIONS = FigureOptions(size=PageSize(26.5, 17.5, requested_font_points=8.25), dpi=128)


@dataclass(frozen=True)
class Canvas:
    """A layout of `width` × `height` logical pixels, and its physical size."""

    width: int
    height: int
    width_cm: float
    height_cm: float
    dpi: int | None = None

    @property
    def cm_per_pixel(self) -> float:
        return self.width_cm / self.width

    @property
    def font_points(self) -> float:
        return FONT_PIXELS * self.cm_per_pixel / CM_PER_INCH * POINTS_PER_INCH

    def resize(self, width: int, height: int) -> Self:
        """Return a canvas of `width` × `height` logical pixels, with the same font size."""
        width_cm = self.width_cm + (width - self.width) * self.cm_per_pixel
        height_cm = self.height_cm + (height - self.height) * self.cm_per_pixel
        return type(self)(width, height, width_cm, height_cm, self.dpi)


def compute_pixel_size(
    width_cm: float, height_cm: float, dpi: int | None, is_animation: bool = False
) -> tuple[int, int]:
    """Return the width and height of a raster image. Raise `OutOfRangeError` past the limit."""
    width, height = width_cm / CM_PER_INCH, height_cm / CM_PER_INCH
    resolution: float = dpi or _DEFAULT_DPI
    if is_animation and dpi is None:
        resolution = min(resolution, _DEFAULT_GIF_LENGTH_PX / max(width, height))
    size = round(width * resolution), round(height * resolution)
    limit = _MAX_GIF_MEGAPIXELS if is_animation else _MAX_MEGAPIXELS
    check_range("megapixels", round(size[0] * size[1] / 1e6, 2), 0, limit)
    return size
