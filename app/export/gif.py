"""Encodes frames as an animated GIF."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image, ImageColor
from PySide6.QtGui import QImage

from descentlab.app.plotting.colors import ColorArray
from descentlab.core.progress import Progress
from descentlab.data.files import write_user_file

_FRAME_MS, _LAST_FRAME_MS = 100, 1500
_PALETTE_SAMPLES, _PALETTE_STRIDE = 4, 3  # Frames, and the distance between their sampled pixels.
_MIN_COLOR_DISTANCE = 11  # Twice the largest error of a lookup with 6 bits per channel.
_TRANSPARENT_INDEX, _KEEP_PREVIOUS_FRAME, _TRAILER = 255, 1, b";"


def get_pixels(frame: QImage) -> ColorArray:
    """Return a view of `frame`, which must be in `Format_RGB32` and outlive the view."""
    return np.frombuffer(frame.constBits(), np.uint32).reshape(frame.height(), frame.width())


def to_pil_image(pixels: ColorArray) -> Image.Image:
    height, width = pixels.shape
    return Image.frombytes("RGB", (width, height), pixels.tobytes(), "raw", "BGRX")


def write_gif(
    frames: list[QImage], path: Path, progress: Progress, colors: Sequence[str] = ()
) -> None:
    """`colors` are kept exactly, however few pixels have them.

    A frame is transparent where it equals the one before. Pillow's `save_all` finds those pixels
    too, but only after it has quantized all of them.
    """
    images = list(map(get_pixels, frames))
    palette = _create_palette(images, colors)
    header_image = Image.new("P", frames[0].size().toTuple())
    header_image.putpalette(bytes(palette.getpalette() or []).ljust(3 * 256, b"\0"))
    shown = np.full(images[0].shape, _TRANSPARENT_INDEX, np.uint8)
    with write_user_file(path) as temporary_path, temporary_path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(header_image, info={"loop": 0})[0])
        for index, pixels in enumerate(images):
            progress.report(index / len(images))
            offsets = np.flatnonzero(pixels != (images[index - 1] if index else 0))
            top, patch = _draw_changes(shown, offsets, pixels.take(offsets), palette)
            blocks = GifImagePlugin.getdata(
                patch,
                (0, top),
                duration=_FRAME_MS if index < len(images) - 1 else _LAST_FRAME_MS,
                transparency=_TRANSPARENT_INDEX,
                disposal=_KEEP_PREVIOUS_FRAME,
            )
            file.writelines(blocks)
        file.write(_TRAILER)


def _draw_changes(
    shown: NDArray[np.uint8], offsets: NDArray[np.intp], colors: ColorArray, palette: Image.Image
) -> tuple[int, Image.Image]:
    """Write the palette indices of `colors` to `shown`, at its flat `offsets`.

    Return the first changed row, and the changed rows, transparent where the index is as before.
    """
    quantized = to_pil_image(colors[None]).quantize(palette=palette, dither=Image.Dither.NONE)
    indices = np.asarray(quantized).ravel()
    is_new = indices != shown.take(offsets)
    offsets, patch = offsets[is_new], np.full_like(shown, _TRANSPARENT_INDEX)
    patch.ravel()[offsets] = shown.ravel()[offsets] = indices[is_new]
    top, bottom = (offsets[[0, -1]] // shown.shape[1]).tolist() if len(offsets) else (0, 0)
    return top, Image.fromarray(patch[top : bottom + 1])


def _create_palette(images: list[ColorArray], colors: Sequence[str]) -> Image.Image:
    """Return at most 255 colors. One palette for all frames prevents flicker."""
    samples = [*images[:: 1 + len(images) // _PALETTE_SAMPLES], images[-1]]
    montage = to_pil_image(
        np.vstack([each[::_PALETTE_STRIDE, ::_PALETTE_STRIDE] for each in samples])
    )
    reserved = [ImageColor.getrgb(color) for color in dict.fromkeys(colors)]
    # Median cut gives smooth backgrounds, and the octree keeps rare hues.
    color_count = (255 - len(reserved)) // 2
    adaptive = np.concatenate(
        [
            np.reshape(montage.quantize(color_count, method).getpalette() or [], (-1, 3))[
                :color_count
            ]
            for method in (Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE)
        ]
    )
    # Pillow looks colors up at reduced precision, so a near duplicate would replace a reserved one.
    for color in reserved:
        adaptive = adaptive[np.linalg.norm(adaptive - color, axis=1) > _MIN_COLOR_DISTANCE]
    palette = Image.new("P", (1, 1))
    palette.putpalette([int(value) for color in (*reserved, *adaptive) for value in color])
    return palette
