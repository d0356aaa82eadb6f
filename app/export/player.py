"""A run as one offline HTML page, which plays frames that the app has drawn."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QRect
from PySide6.QtGui import QImage

from descentlab.app.export.gif import get_pixels, to_pil_image
from descentlab.app.export.html_template import render_template
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.colors import ColorArray
from descentlab.app.widgets.theme import Theme
from descentlab.core.progress import Progress
from descentlab.data.files import write_user_file

_TEMPLATE = Path(__file__).with_name("player.html.jinja")
_QUALITY, _EFFORT = 62, 2  # Of the WebP encoder.
_BLOCK = 16  # The side of its blocks, in pixels.

type _Overlay = dict[str, str]  # An image's source, and the style that positions it on its panel.


@dataclass(frozen=True)
class PlayerPanel:
    title: str
    rect: QRect  # In a frame's pixels.


@dataclass(frozen=True)
class PlayerPage:
    title: str
    notes: Sequence[str]
    panels: Sequence[PlayerPanel]
    theme: Theme


def write_player(
    page: PlayerPage, frames: list[QImage], labels: Sequence[str], path: Path, progress: Progress
) -> None:
    """Write `frames`, each with its text in `labels`. Panels are separate, so a phone stacks them.

    A panel's last frame is stored whole. Each other frame stores only the pixels that differ.
    """

    def crop_panels(frame: QImage) -> list[ColorArray]:
        pixels, rects = get_pixels(frame), (panel.rect for panel in page.panels)
        return [pixels[each.y() : each.bottom() + 1, each.x() : each.right() + 1] for each in rects]

    def encode_frame(index: int) -> list[_Overlay | None]:
        progress.report(index / len(frames))
        return list(map(_encode_difference, crop_panels(frames[index]), backgrounds, strict=True))

    backgrounds = crop_panels(frames[-1])
    with ThreadPoolExecutor(2) as executor:
        overlays = list(executor.map(encode_frame, range(len(frames))))
    html = render_template(
        _TEMPLATE,
        page=page,
        backgrounds=[_encode_image(to_pil_image(pixels)) for pixels in backgrounds],
        frames={"labels": labels, "overlays": overlays},
        width=frames[0].width(),
        texts={
            "play": _("Play"),
            "pause": _("Pause"),
            "back": _("One step back"),
            "forward": _("One step forward"),
            "position": _("Position in the run"),
        },
    )
    with write_user_file(path) as temporary_path:
        temporary_path.write_text(html, encoding="utf-8")


def _encode_difference(pixels: ColorArray, background: ColorArray) -> _Overlay | None:
    """Return the part of `pixels` that differs from `background`, in the encoder's blocks."""
    # Whole blocks give a mask that costs almost nothing, and no seam inside a block.
    height, width = pixels.shape
    is_changed = np.pad(pixels != background, ((0, -height % _BLOCK), (0, -width % _BLOCK)))
    strips = is_changed.reshape(-1, _BLOCK, is_changed.shape[1]).any(axis=1)
    blocks = strips.reshape(len(strips), -1, _BLOCK).any(axis=2)
    rows, columns = np.nonzero(blocks)
    if not len(rows):
        return None
    top, left = _BLOCK * int(rows.min()), _BLOCK * int(columns.min())
    blocks = blocks[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    mask = (blocks * np.uint8(255)).repeat(_BLOCK, axis=1).repeat(_BLOCK, axis=0)
    mask = mask[: height - top, : width - left]
    image = to_pil_image(pixels[top : top + mask.shape[0], left : left + mask.shape[1]])
    image.putalpha(Image.fromarray(mask))
    box = np.array([left, top, image.width]) / (width, height, width)
    style = "left: {:.4%}; top: {:.4%}; width: {:.4%}".format(*box)
    return {"source": _encode_image(image), "style": style}


def _encode_image(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=_QUALITY, method=_EFFORT)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()
