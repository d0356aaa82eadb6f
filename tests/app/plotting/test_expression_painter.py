import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from descentlab.app.plotting import expression_painter
from descentlab.app.plotting.expression_painter import Placement, draw_marks
from descentlab.app.widgets.expression_layout import Glyphs

CONTENTS = [
    *(Glyphs(text, (20, True), 1.5, 5) for text in "fgη"),
    Glyphs("(", (36, False), 0, 10),  # From 64 pixels, Qt fills a path at any subpixel row.
    Glyphs("−0.25", (20, False), 0, 5),
    (((7, -14), (2, -14), (2, 14), (7, 14)),),
]


def render_marks(pixel_ratio):
    marks = [(70.13 * index, 0.0, "black", content) for index, content in enumerate(CONTENTS)]
    image = QImage(700, 100, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(0xFFFFFFFF)
    with QPainter(image) as painter:
        draw_marks(painter, Placement(8.3, 24.2, 0.8), marks)
    return 255 - np.frombuffer(image.constBits(), np.uint8).reshape(100, 700, 4)[..., 1].astype(int)


@pytest.mark.parametrize("pixel_ratio", [1, 1.5, 2])
def test_sprites_match_directly_painted_marks(qapp, monkeypatch, pixel_ratio):
    actual = render_marks(pixel_ratio)
    monkeypatch.setattr(expression_painter, "get_raster_scale", lambda _painter: None)
    expected = render_marks(pixel_ratio)
    assert expected.max() > 150
    assert np.abs(actual - expected).max() <= 64  # A quarter of a pixel.
    assert actual.sum() == pytest.approx(expected.sum(), rel=0.02)
