"""Classify and parse a single cell."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from descentlab.data.dates import DATE_PATTERN
from descentlab.data.readers.units import CURRENCY_PATTERN, UNIT_PATTERN, normalize_unit
from descentlab.data.table import format_float, normalize_text

Cell = str | float  # Only binary formats supply floats.

_MISSING = ("", "?", "NA", "N/A", "#N/A", "#N/D", "N.A.", "NaN", "-NaN", "NULL", "#NULL!", "<NA>")
MISSING_TOKENS = frozenset({*_MISSING, *map(str.lower, _MISSING), "\\N"})
_MISSING_KEYS = {token.casefold() for token in MISSING_TOKENS}
# Among words these can be labels: "None" is an answer, and "-" the opposite of "+".
_NUMERIC_PLACEHOLDER = re.compile(
    r"-{1,3}|[–—:…]|\.{1,3}|\.[a-z]|none|missing|[ns][/.]d\.?", re.IGNORECASE
)
_FORMULA_ERROR = re.compile(r"#[¡¿]?[A-ZÍÚ/0]{3,}[!?]|#{3,}|Err:\d+")
_COMPARATOR = r"[<>]=?|[≤≥]|(?i:(?:less|more|greater) than|(?:menor|mayor|menos|más) (?:de|que|a))"
_FORMATTED_NUMBER = re.compile(
    rf"(?P<comparator>{_COMPARATOR})? ?(?P<parenthesis>\()?(?P<sign>[-+]?) ?"
    rf"(?:(?P<prefix>{CURRENCY_PATTERN}) ?(?P<inner_sign>-?))?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<trailing_sign>[-+]?) ?(?P<suffix>{UNIT_PATTERN}|{CURRENCY_PATTERN})?(?(parenthesis)\))"
)
PLAIN_NUMBER = re.compile(r"-?([0-9]+)(?:([.,])([0-9]+))?")
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_ASCII_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_MAX_NUMBER_LENGTH = 400


class ParsedNumber(NamedTuple):
    """A cell's value under each decimal mark, or NaN where that mark is impossible."""

    point: float
    comma: float
    unit: str = ""
    is_censored: bool = False  # The cell is a limit, such as `>100` or `90+`.


def _compile_digits(mark: str, group: str) -> re.Pattern[str]:
    integer = (
        rf"[0-9]+|[1-9][0-9]{{0,2}}([{group}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"  # As in India: 12,34,567.
    )
    return re.compile(rf"(?:{integer})(?:[{mark}][0-9]*)?|[{mark}][0-9]+")


_DIGIT_FORMATS = (
    (_compile_digits(".", ","), str.maketrans("", "", ",' ")),
    (_compile_digits(",", "."), str.maketrans(",", ".", ".' ")),
)


def format_cell(cell: Cell) -> str:
    return normalize_text(cell) if isinstance(cell, str) else format_float(cell)


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip(" \t\n\xa0\0\x1a\u200b\ufeff")


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING_KEYS


def is_numeric_placeholder(text: str) -> bool:
    return _NUMERIC_PLACEHOLDER.fullmatch(text) is not None


def is_formula_error(text: str) -> bool:
    return _FORMULA_ERROR.fullmatch(text) is not None


def is_date(cell: Cell) -> bool:
    return isinstance(cell, str) and DATE_PATTERN.fullmatch(normalize_text(cell)) is not None


def is_value(cell: Cell) -> bool:
    """Return whether `cell` is a number or a date."""
    return parse_number(cell) is not None or is_date(cell)


@lru_cache(maxsize=4096)
def is_word(cell: Cell) -> bool:
    """Return whether `cell` is neither a number, a date nor a missing-value token."""
    text = format_cell(cell)
    return not (is_value(cell) or is_missing(text) or is_numeric_placeholder(text))


def parse_float(cell: Cell) -> float:
    """Return the value of `cell` without knowing the decimal mark, or NaN."""
    number = parse_number(cell)
    if number is None:
        return math.nan
    return min((value for value in number[:2] if not math.isnan(value)), key=abs)


def parse_number(cell: Cell) -> ParsedNumber | None:
    if not isinstance(cell, str):
        return ParsedNumber(cell, cell)
    if len(cell) > _MAX_NUMBER_LENGTH:
        return None
    match = PLAIN_NUMBER.fullmatch(cell)
    if match is None:
        return _parse_formatted_number(cell)
    integer, mark, fraction = match.groups()
    value = float(cell.replace(",", "."))
    if mark is None:
        return ParsedNumber(value, value)
    can_be_grouped = len(fraction) == 3 and len(integer) <= 3 and integer[0] != "0"
    grouped = float(cell.replace(mark, "")) if can_be_grouped else math.nan
    return ParsedNumber(value, grouped) if mark == "." else ParsedNumber(grouped, value)


@lru_cache(maxsize=4096)
def _parse_formatted_number(cell: str) -> ParsedNumber | None:
    """Parse digit groups, an exponent, a unit, a comparator or accounting parentheses."""
    text = cell.strip()
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", normalize_text(text).replace("º", "°")).translate(
            _ASCII_SIGNS
        )
        if any(unicodedata.category(character) == "No" for character in cell.rstrip("²³")):
            return None  # NFKC converts ½ and ① to ordinary digits.
        if cell.endswith(("²", "³")) and cell[-2:-1].isdigit():
            return None
    match = _FORMATTED_NUMBER.fullmatch(text)
    if match is None:
        infinity = _INFINITY.fullmatch(text)
        return parse_number(float(f"{infinity[1]}inf")) if infinity else None
    trailing_sign = match["trailing_sign"]
    signs = [match["parenthesis"], match["sign"] == "-", match["inner_sign"], trailing_sign == "-"]
    if sum(map(bool, signs)) > 1:
        return None
    digits, sign = match["digits"], "-" if any(signs) else ""
    point, comma = (
        float(sign + digits.translate(translation) + (match["exponent"] or ""))
        if pattern.fullmatch(digits)
        else math.nan
        for pattern, translation in _DIGIT_FORMATS
    )
    if match["exponent"] and digits.count(".") + digits.count(",") == 1:  # Never a digit group.
        point, comma = (point, math.nan) if "." in digits else (math.nan, comma)
    if math.isnan(point) and math.isnan(comma):
        return None
    unit = normalize_unit(match["prefix"] or match["suffix"] or "")
    return ParsedNumber(point, comma, unit, bool(match["comparator"]) or trailing_sign == "+")
