"""Units of measurement in cells, and conversion between units of one dimension."""

import math
import re

from descentlab.core.arrays import FloatArray

CURRENCIES = ("$", "€", "£", "¥", "₹", "R$", "US$", "S/", "USD", "EUR")
CURRENCY_PATTERN = "|".join(map(re.escape, CURRENCIES))
_DAY = 86_400
_SCALES_BY_DIMENSION: tuple[dict[str, float], ...] = (
    {"kg": 1e3, "g": 1, "mg": 1e-3, "μg": 1e-6, "lb": 453.59237, "oz": 28.349523125},
    {"km": 1e6, "m": 1e3, "cm": 10, "mm": 1, "μm": 1e-3, "nm": 1e-6, "ft": 304.8, "in": 25.4},
    {"L": 1e3, "dL": 100, "cL": 10, "mL": 1},
    {"ms": 1e-3, "s": 1, "min": 60, "h": 3600, "days": _DAY, "weeks": 7 * _DAY}
    | {"months": 365.25 / 12 * _DAY, "years": 365.25 * _DAY},
    {"g/L": 100, "g/dL": 1e3, "mg/dL": 1, "mg/L": 0.1},
    {"Hz": 1, "kHz": 1e3, "MHz": 1e6},
    {"Pa": 1, "kPa": 1e3, "mmHg": 133.322387415},
    {"°C": 9, "°F": 5},
)
_METRIC_UNITS = (("kg", "g", "mg"), ("m", "cm", "mm"), ("L", "mL"))
_ZERO_POINTS = {"°F": 32}
_ALIASES = {
    "kg": "kgs kilos",
    "g": "gr grs grams gramos",
    "lb": "lbs",
    "s": "sec seg",
    "min": "mins",
    "h": "hr hrs hour hours hora horas",
    "days": "day día días dias",
    "weeks": "week wk wks semana semanas",
    "months": "month mo mes meses",
    "years": "year yr yrs año años",
}
_UNITS_BY_KEY = {
    alias.lower(): unit
    for scales in _SCALES_BY_DIMENSION
    for unit in scales
    for alias in (unit, *_ALIASES.get(unit, "").split())
}
# One-letter units match only in their own case: `5M` and `3G` are not measurements.
UNIT_PATTERN = (
    rf"(?i:{'|'.join(key for key in _UNITS_BY_KEY if len(key) > 1)})|[gmshlL%]|° ?[CF]?"
    r"|[kcmμn]?m[23]|μs|bpm|lpm|kcal|ppm|(?:[kmμn]?g|k?m|mmol)/(?:[dm]?[lL]|m[23]|[hs])"
)
_UNIT_IN_NAME = re.compile(rf".*[\s_(\[]({UNIT_PATTERN})[)\]]?")


def normalize_unit(text: str) -> str:
    return _UNITS_BY_KEY.get(text.lower().replace(" ", ""), text)


def find_unit_in_name(column_name: str) -> str:
    """Return the unit at the end of a name such as `weight (kg)`, or ""."""
    match = _UNIT_IN_NAME.fullmatch(column_name)
    return normalize_unit(match[1]) if match else ""


def remove_unit_from_name(column_name: str) -> str:
    match = _UNIT_IN_NAME.fullmatch(column_name)
    return column_name[: match.start(1) - 1] if match else column_name


def infer_metric_unit(unit: str, ratio: float) -> str:
    """Return the metric unit that multiplies values in `unit` by about `ratio`, or ""."""
    errors = {
        candidate: abs(math.log10(scales[unit] / scales[candidate]) - math.log10(ratio))
        for scales, family in zip(_SCALES_BY_DIMENSION, _METRIC_UNITS, strict=False)
        for candidate in family
        if unit in family and 0 < ratio < math.inf
    }
    return min((name for name in errors if errors[name] < 1), key=errors.__getitem__, default="")


def convert_unit(values: FloatArray, source_unit: str, target_unit: str) -> FloatArray | None:
    """Return `values` in `target_unit`, or None if the units differ in dimension."""
    for scales in _SCALES_BY_DIMENSION:
        if source_unit in scales and target_unit in scales:
            scaled = (values - _ZERO_POINTS.get(source_unit, 0)) * scales[source_unit]
            return scaled / scales[target_unit] + _ZERO_POINTS.get(target_unit, 0)
    return None
