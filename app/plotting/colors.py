"""Color maps: lookup tables of 256 colors, interpolated between colors of the theme."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pyqtgraph.functions import colorTuple
from PySide6.QtGui import QColor, QImage

from descentlab.app.widgets.theme import Theme
from descentlab.core.arrays import FloatArray, IntArray

ColorArray = NDArray[np.uint32]
_LIGHT_REGION_OPACITY, _DARK_REGION_OPACITY = 0.4, 0.3


def _to_rgb(color: str) -> FloatArray:
    return np.array(colorTuple(QColor(color))[:3], dtype=float)


def pack_argb(channels: FloatArray) -> ColorArray:
    red, green, blue = np.moveaxis(channels.round().clip(0, 255).astype(np.uint32), -1, 0)
    return np.asarray(np.uint32(0xFF000000) | red << 16 | green << 8 | blue)


def _interpolate_colors(*colors: str) -> FloatArray:
    """Return (256, 3) RGB values through the evenly spaced `colors`."""
    positions = np.linspace(0, len(colors) - 1, 256)
    channels = np.array([_to_rgb(color) for color in colors]).T
    return np.column_stack([np.interp(positions, range(len(colors)), each) for each in channels])


@lru_cache(maxsize=4)
def get_loss_rgb(theme: Theme) -> FloatArray:
    """Return the loss scale as (256, 3) RGB. Lower loss is lighter in both themes."""
    return _interpolate_colors(theme.low_loss, theme.high_loss)


@lru_cache(maxsize=4)
def get_facet_rgb(theme: Theme) -> FloatArray:
    """Return the loss scale of the 3-D surface as (256, 3) RGB."""
    return _interpolate_colors(theme.low_facet, theme.high_facet)


@lru_cache(maxsize=4)
def get_loss_colormap(theme: Theme) -> ColorArray:
    return pack_argb(get_loss_rgb(theme))


@lru_cache(maxsize=4)
def get_class_colormap(theme: Theme) -> ColorArray:
    """Return a diverging map: negative class, background, positive class."""
    negative = theme.negative_region, theme.negative_midtone
    positive = theme.positive_midtone, theme.positive_region
    return pack_argb(_interpolate_colors(*negative, theme.surface, *positive))


@lru_cache(maxsize=4)
def get_lead_colormaps(theme: Theme) -> ColorArray:
    """Return a map from the background to each class's tint, then one to gray for the legend."""
    colors = (*theme.classes, theme.muted)
    opacity = _DARK_REGION_OPACITY if theme.is_dark else _LIGHT_REGION_OPACITY
    steps = np.rint(np.linspace(0, 255 * opacity, 256)).astype(int)
    return np.array([pack_argb(_interpolate_colors(theme.surface, each)[steps]) for each in colors])


@lru_cache(maxsize=4)
def get_sign_colormap(theme: Theme) -> ColorArray:
    """Return a diverging map in full colors, for marks too small to show a tint."""
    return pack_argb(_interpolate_colors(theme.negative, theme.surface, theme.positive))


@lru_cache(maxsize=4)
def get_probability_colormaps(theme: Theme) -> ColorArray:
    """Return a map from the background to each class's full color."""
    return np.array([pack_argb(_interpolate_colors(theme.surface, each)) for each in theme.classes])


def blend_class_colors(probabilities: FloatArray, theme: Theme) -> ColorArray:
    """Color `probabilities` of shape (..., class_count) by the most probable class.

    The tint grows with that class's lead over the next, so it fades out at every boundary.
    """
    ranked = np.sort(probabilities, axis=-1)
    leads = to_colormap_index(np.nan_to_num(ranked[..., -1] - ranked[..., -2]))
    return np.asarray(get_lead_colormaps(theme)[probabilities.argmax(axis=-1), leads])


def get_score_colormap(theme: Theme) -> ColorArray:
    return pack_argb(_interpolate_colors(theme.surface, theme.high_score))


def to_colormap_index(fractions: FloatArray) -> NDArray[np.uint8]:
    """Map `fractions` from 0 to 1 to lookup table indices. NaN maps to the midpoint."""
    clamped = np.minimum(np.maximum(np.where(np.isnan(fractions), 0.5, fractions), 0), 1)
    return np.asarray(clamped * 255.999, dtype=np.uint8)


def to_qimage(pixels: ColorArray) -> QImage:
    height, width = pixels.shape
    data = np.ascontiguousarray(pixels)
    return QImage(data.data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()


def render_density(counts: IntArray, colors: tuple[str, ...]) -> QImage:
    """Render (height, width, color_count) `counts`: ratios set the hue, sums the opacity."""
    total = counts.sum(axis=2)
    hue = counts @ np.array([_to_rgb(color) for color in colors]) / np.maximum(total, 1)[..., None]
    opacity = np.where(total > 0, 0.25 + 0.5 * np.log1p(total) / np.log1p(total.max() + 3), 0)
    alpha = (255 * opacity).astype(np.uint32)
    premultiplied = pack_argb(alpha[..., None] / 255 * hue) & 0xFFFFFF
    return to_qimage((premultiplied | alpha << 24).astype(np.uint32))
