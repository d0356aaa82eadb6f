"""Widths of texts whose numbers change in every frame, without shaping each new text."""

from functools import lru_cache
from string import digits

from PySide6.QtGui import QFont, QFontMetricsF

_ZEROS = bytes.maketrans(digits.encode(), b"0" * len(digits))


def mask_digits(text: str) -> str:
    """Return `text` with 0 in place of each digit."""
    # Several times faster than `str.translate` on text that is not ASCII.
    return text.encode(errors="surrogatepass").translate(_ZEROS).decode(errors="surrogatepass")


class TextMeasurer:
    """If the font's digits are equally wide, texts that differ only in digits are measured once."""

    def __init__(self, font: QFont) -> None:
        metrics = QFontMetricsF(font)
        self.line_height = metrics.height()
        self._measure = lru_cache(maxsize=256)(metrics.horizontalAdvance)
        # Pairs, because some fonts kern 11.
        self._has_tabular_digits = len({self._measure(2 * digit) for digit in digits}) == 1

    def measure_width(self, text: str) -> float:
        return self._measure(mask_digits(text) if self._has_tabular_digits else text)


_measurers: dict[str, TextMeasurer] = {}


def get_text_measurer(font: QFont) -> TextMeasurer:
    if (key := font.toString()) not in _measurers:
        _measurers[key] = TextMeasurer(font)
    return _measurers[key]
