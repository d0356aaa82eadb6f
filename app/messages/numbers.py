"""Formatting and parsing of displayed numbers."""

import math
import re

from descentlab.app.messages.i18n import _

DASH = "–"


def format_number(value: float, digits: int = 4) -> str:
    """Format `value` with `digits` significant digits and a Unicode minus. NaN gives `DASH`."""
    value = float(value)  # A NumPy scalar is several times slower.
    if not math.isfinite(value):
        return DASH if math.isnan(value) else "∞" if value > 0 else "−∞"
    if 10**digits <= abs(value) < 1e7:
        return f"{value:.0f}".replace("-", "−")
    return _normalize_notation(f"{value + 0.0:.{digits}g}")


def format_scientific(value: float, digits: int) -> str:
    return _normalize_notation(f"{value:.{digits - 1}e}")


def _normalize_notation(text: str) -> str:
    if "e" in text:
        mantissa, _separator, exponent = text.partition("e")
        text = f"{mantissa}e{int(exponent)}"
    return text.replace("-", "−")


def format_count(value: int) -> str:
    """Group thousands with spaces, which no locale uses as a decimal separator."""
    return f"{value:,}".replace(",", "\u00a0") if abs(value) > 9999 else str(value)


def format_percent(fraction: float, decimals: int = 1) -> str:
    return f"{100 * fraction:.{decimals}f}%" if math.isfinite(fraction) else DASH


def parse_number(text: str) -> float:
    """Parse `text` with a decimal point or comma. Raise ValueError unless it is a finite number."""
    value = float("".join(text.split()).replace(",", ".").replace("−", "-"))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def parse_counts(text: str) -> tuple[int, ...]:
    """Parse whole numbers between commas, semicolons, spaces or hyphens, as in 8,8 or 8-8."""
    if not re.fullmatch(r"\s*(\d{1,9}(\s*[-,;\s]\s*\d{1,9})*[,;]?\s*)?", text):
        template = _("“{text}” is not a list of whole numbers, such as 8,8")
        raise ValueError(template.format(text=text))
    return tuple(map(int, re.findall(r"\d+", text)))
