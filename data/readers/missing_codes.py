"""Detect numeric codes for missing values, such as -999, by their distance from the data."""

import math
import re
from collections.abc import Sequence

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.data import diagnostics
from descentlab.data.readers.cells import parse_float
from descentlab.data.readers.column_cells import ColumnCells
from descentlab.data.readers.grid import Declaration
from descentlab.data.selection.outcome_names import classify_target_name
from descentlab.data.table import Column, format_float

_NINES = [float("9" * length + end) for length in range(2, 10) for end in ("", ".9", ".99")]
_PRIMARY_CODES = [-9, -9.9, -9.99, -999.25, -32768, *_NINES, *(-code for code in _NINES)]
# Surveys put "refused" and "not applicable" beside the all-nines code: 98, 997, 888, -8.
_COMPANION_CODES = [
    sign * float(text)
    for length in range(1, 7)
    for text in ("7" * length, "8" * length, "9" * length + "7", "9" * length + "8")
    for sign in ((1, -1) if len(text) > 1 else (-1,))
]
_CODES = [*_PRIMARY_CODES, *_COMPANION_CODES]
_LONG_CODES = [code for code in _COMPANION_CODES if abs(code) >= 777]
_SHORT_NEGATIVE_CODES = (-1, -7, -8)
_SAMPLE_SIZE = 1000
_MISSING_LABEL = re.compile(
    r"missing|refused|unknown|don.?t know|no answer|not (applicable|asked|stated)|n/?a$|dk$"
    r"|no (sabe|contesta|responde|aplica)|ns/nc|perdido|desconocido|ignorado",
    re.IGNORECASE,
)


def mask_missing_codes(
    column: Column, declaration: Declaration, missing_values: Sequence[str] | None
) -> list[object]:
    """Set the codes in `column.values` to NaN. With `missing_values` None, detect them."""
    values, result = column.values, list[object]()
    codes, possible_codes = _detect_nines(values) if missing_values != () else ([], [])
    if missing_values != () and not codes:
        codes = _detect_negative_code(values)
        # The selection finds a target's codes, so that the user can name one as a class.
        if classify_target_name(column.name) is None:
            codes += _detect_single_digit_codes(values)
    if missing_values is None:
        labels = declaration.labels.items()
        codes += (parse_float(code) for code, label in labels if _MISSING_LABEL.match(label))
    else:  # An implausible code that the user did not list is kept, but never silently.
        codes, possible_codes = list(map(parse_float, missing_values)), codes
    for code in sorted(set(possible_codes) - set(codes)):
        count = int(np.count_nonzero(values == code))
        result.append(diagnostics.PossibleMissingCode(column.name, format_float(code), count))
    for code in sorted(set(filter(math.isfinite, codes))):
        if count := int(np.count_nonzero(is_code := values == code)):
            values[is_code] = math.nan
            result.append(diagnostics.MissingCode(column.name, format_float(code), count))
    return result


def mask_codes_among_words(cells: ColumnCells) -> None:
    """Mark codes such as -999 as missing in `cells`, if all other labels are words."""
    codes = cells.point[cells.is_number]
    is_code = np.isin(codes, _PRIMARY_CODES) & ((codes < 0) | (codes >= 99))
    if is_code.all() and cells.is_word.sum() > 1 and classify_target_name(cells.name) is None:
        cells.is_declared_missing |= cells.is_number
        cells.is_missing |= cells.is_number


def _detect_negative_code(values: FloatArray) -> list[float]:
    """Return a repeated -1 or -200 that is the only negative value and lies apart from the rest."""
    code = float(np.fmin.reduce(values))
    if not (code in _SHORT_NEGATIVE_CODES or (code < 0 and code % 100 == 0)):
        return []
    data = values[values > code]
    if not 2 <= np.count_nonzero(values == code) < len(data):
        return []
    # Scales such as -1, 0, 1, 2 and -100, 0, 100 have no gap.
    is_apart = data.min() >= 0 and data.min() - code > 1 and (data % 100).any()
    return [code] if is_apart and len(np.unique(data)) > 2 else []


def _detect_single_digit_codes(values: FloatArray) -> list[float]:
    """Return a repeated 9, with any 7 or 8, beside answers coded 0 and 1, or 1 to at most 5."""
    if np.fmax.reduce(values) != 9 or len(np.unique(values[:_SAMPLE_SIZE])) > 8:
        return []
    answers, codes = (np.unique(values[mask]).tolist() for mask in (values < 7, values >= 7))
    is_scale = answers in ([0, 1], [0, 1, 2], *(list(range(1, end)) for end in range(3, 7)))
    is_rare = 2 <= np.count_nonzero(values >= 7) < np.count_nonzero(values < 7) / 3
    is_apart = is_scale and set(codes) <= {7, 8, 9} and codes[0] - answers[-1] >= 3
    return codes if is_apart and is_rare else []


def _detect_nines(values: FloatArray) -> tuple[list[float], list[float]]:
    """Return the codes that are implausible as data, and those that are only suspicious."""
    extremes = {np.fmin.reduce(values), np.fmax.reduce(values)}
    if extremes.isdisjoint((*_PRIMARY_CODES, *_LONG_CODES)):
        return [], []
    is_code = np.isin(values, _CODES)
    data = values[~is_code & np.isfinite(values)]
    distinct = np.unique(data)
    if len(distinct) < 2 or (np.floor(distinct) % 10 == 9).mean() > 0.5:  # Prices end in 9.
        return [], []
    minimum, maximum = float(distinct[0]), float(distinct[-1])
    span, magnitude = maximum - minimum, max(-minimum, maximum)
    # A heavy tail or a handful of values says little about where the data end.
    is_compact = len(distinct) >= 10 and np.median(abs(data)) >= magnitude / 5
    detected, possible = [], []
    for code, count in zip(*np.unique(values[is_code], return_counts=True), strict=True):
        gap = max(minimum - code, code - maximum)
        if gap <= 0:
            continue
        if code < 0 <= minimum:
            is_detected = code <= -99 or count >= 3 or (gap > span and len(data) >= 20)
        else:
            ratio = (2 if is_compact else 5) * (1 if count > 1 else 2 if len(data) >= 20 else 4)
            is_detected = gap > span and abs(code) >= ratio * magnitude
        if is_detected:
            detected.append(float(code))
        elif count >= 3 and gap > span / 4 and code in _PRIMARY_CODES:
            possible.append(float(code))
    # A companion needs an all-nines code beside it, unless it is long and repeated.
    is_confirmed = any(
        code in _PRIMARY_CODES or (code in _LONG_CODES and np.count_nonzero(values == code) > 1)
        for code in detected
    )
    return detected if is_confirmed else [], possible
