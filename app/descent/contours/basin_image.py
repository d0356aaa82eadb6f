"""The colors and words of a basin map."""

from functools import lru_cache

import numpy as np
from pyqtgraph.functions import colorTuple
from PySide6.QtGui import QColor, QImage

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.colors import pack_argb, to_qimage
from descentlab.app.widgets.theme import Theme, get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.basins import DIVERGED, UNDEFINED, UNSETTLED, BasinMap

ARRIVED_OPACITY, APPROACHING_OPACITY, DIVERGED_OPACITY = 0.42, 0.18, 0.5
_BORDER_OPACITY = 0.35  # Borders keep the basins apart in grayscale.
_MIN_SIZE_FOR_BORDERS = 90


@lru_cache(maxsize=4)
def _list_hues(theme: Theme) -> list[str]:
    """Return the class colors except the grayest, since gray marks divergence."""
    gray = min(theme.classes, key=lambda color: QColor(color).hsvSaturationF())
    return [color for color in theme.classes if color != gray]


def get_basin_color(index: int) -> str:
    """A function has no classes, so their colors are free to name its stationary points."""
    colors = _list_hues(get_theme())
    return colors[index % len(colors)]


def render_basins(basins: BasinMap) -> QImage:
    """Return one pixel for each start, with the highest y on top. An undefined one is clear."""
    theme, labels = get_theme(), np.atleast_2d(basins.labels)
    colors = [get_basin_color(index) for index in range(len(basins.points))]
    # The negative labels index from the end.
    colors += [theme.surface, theme.muted, theme.surface]
    surface, text, *palette = (
        np.array(colorTuple(QColor(color))[:3], dtype=float)
        for color in (theme.surface, theme.text, *colors)
    )
    opacities = np.where(np.atleast_2d(basins.has_arrived), ARRIVED_OPACITY, APPROACHING_OPACITY)
    opacities[labels == DIVERGED] = DIVERGED_OPACITY
    channels = surface + opacities[..., None] * (np.array(palette)[labels] - surface)
    if labels.shape[1] >= _MIN_SIZE_FOR_BORDERS:
        is_border = np.diff(labels, axis=0, prepend=labels[:1]) != 0
        is_border |= np.diff(labels, axis=1, prepend=labels[:, :1]) != 0
        channels[is_border] += _BORDER_OPACITY * (text - channels[is_border])
    return to_qimage(np.where(labels == UNDEFINED, np.uint32(0), pack_argb(channels))[::-1])


def describe_outcome(basins: BasinMap, start: FloatArray) -> str:
    """Return where the run from the cell of `start` ends."""
    cell = basins.find_cell(start)
    label = int(basins.labels[cell])
    if label < 0:
        return {
            UNSETTLED: _("A run from here ends far from any minimum."),
            DIVERGED: _("A run from here diverges."),
            UNDEFINED: _("The function is undefined here."),
        }[label]
    if not basins.has_arrived[cell]:
        template = _("A run from here ends short of the minimum at {point}.")
    elif basins.is_minimum[label]:
        template = _("A run from here ends at the minimum at {point}.")
    else:
        template = _("A run from here ends at the saddle or maximum at {point}.")
    point = basins.points[label]
    point = np.where(np.abs(point) < 1e-6 * np.ptp(basins.box, axis=0), 0.0, point)
    text = "; ".join(map(format_number, point))
    return template.format(point=f"({text})" if len(point) > 1 else text)
