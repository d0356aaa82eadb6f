"""Recognize date labels, and convert them to timestamps."""

import re
from collections.abc import Sequence

import numpy as np

from descentlab.core.arrays import FloatArray

# English, Spanish and Portuguese abbreviations. The first of each is the one pandas parses.
_MONTHS = "jan|ene feb|fev mar apr|abr may|mai jun jul aug|ago sep|set oct|out nov dec|dic|dez"
_ENGLISH_MONTHS = {name: names[:3] for names in _MONTHS.split() for name in names.split("|")}
_MONTH = rf"(?:{'|'.join(_ENGLISH_MONTHS)})[a-zç]{{0,7}}\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.? ?m\.?)?(?: ?(?:z|utc|gmt|[-+]\d\d:?\d*))?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}|(?:19|20)\d\d[-/][01]\d"
    rf"|\d\d?[-/ ](?:de )?{_MONTH}(?:[-/, ]+(?:de )?(?:\d\d){{1,2}})?|\d\d{_MONTH}\d{{4}}"
    rf"|{_MONTH}[-/ ](?:\d\d?(?:st|nd|rd|th)?,? )?(?:\d\d){{1,2}}"
)
DATE_PATTERN = re.compile(
    rf"(?:[a-zéá]{{3,9}},? )?(?:{_DAY})(?:,?[ t]{_TIME})?|{_TIME}", re.IGNORECASE
)
_WEEKDAY = re.compile(rf"^[a-zéá]{{3,9}},? (?={_DAY})")
_MONTH_OR_PREPOSITION = re.compile(rf"(?<![a-z]){_MONTH}|\bde ")
_NUMERIC_DATE = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](?=\d\d)")
_MONTH_AND_SHORT_YEAR = re.compile(r"^([a-z]{3})[-/ ](\d\d)$")


def parse_timestamps(labels: Sequence[str]) -> FloatArray:
    """Return seconds since 1970 for each of `labels`, or NaN where it is not a date.

    Day and month order is chosen once for all labels: the order that parses more of them,
    and on a tie the one with the shorter mean interval between distinct dates.
    """
    timestamps = _convert_to_seconds(labels, "ISO8601")
    if not np.isnan(timestamps).any():
        return timestamps
    texts = [_normalize_date(label) for label in labels]
    # Dates with a field above 12 in the month position must fail, not be swapped silently.
    candidates = [
        _convert_to_seconds([_order_fields(text, month_group) for text in texts], "mixed")
        for month_group in ((2, 1) if any(map(_NUMERIC_DATE.match, texts)) else (1,))
    ]
    return min(candidates, key=_score_timestamps)


def _normalize_date(label: str) -> str:
    text = _WEEKDAY.sub("", " ".join(label.lower().split()))
    text = _MONTH_OR_PREPOSITION.sub(lambda match: _ENGLISH_MONTHS.get(match[0][:3], ""), text)
    return _MONTH_AND_SHORT_YEAR.sub(r"1 \1 \2", re.sub(r"([ap])\. ?m\.?", r"\1m", text))


def _order_fields(text: str, month_group: int) -> str:
    match = _NUMERIC_DATE.match(text)
    if match is None:
        return text
    month, day = match[month_group], match[3 - month_group]
    return f"{month}/{day}/{text[match.end() :]}" if int(month) <= 12 else ""


def _convert_to_seconds(texts: Sequence[str], date_format: str) -> FloatArray:
    import pandas as pd  # Deferred: this module is imported before the window's first frame.

    dates = pd.to_datetime(pd.Series(texts), format=date_format, errors="coerce", utc=True)
    milliseconds = dates.dt.tz_localize(None).to_numpy("datetime64[ms]")  # Holds any year.
    return np.asarray((milliseconds - np.datetime64(0, "ms")) / np.timedelta64(1, "s"), dtype=float)


def _score_timestamps(timestamps: FloatArray) -> tuple[int, float]:
    is_missing = np.isnan(timestamps)
    intervals = np.diff(np.unique(timestamps[~is_missing]))
    return int(is_missing.sum()), float(intervals.mean()) if len(intervals) else 0.0
