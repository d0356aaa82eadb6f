"""Reads what a user's descent printed: CSV, NumPy's printed form, a labeled log, or a .npy file.

Text is the one stored form, since its digits are part of the input. Nothing in it is evaluated.
"""

import csv
import io
import re
import textwrap
from collections import Counter
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.check.errors import (
    NoNumbersError,
    NotNumericArrayError,
    OmittedColumnsError,
    RaggedRowError,
    RunTooLargeError,
)
from descentlab.core.descent.check.printed_run import PrintedRun
from descentlab.data.read_options import StandardInput

MAX_CHARACTERS = 20_000_000
_MAX_REASON_LENGTH = 200
# Every pattern must take linear time: none may backtrack into a run of digits, or scan one twice.
_NUMBER = r"[-+]?(?:(?>\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|nan|inf(?:inity)?)"
_TOKEN = re.compile(
    rf"(?P<gap>\.\.\.)|(?P<number>{_NUMBER}(?!\w))|(?P<word>[^\W\d]\w*)|[\[\]\n]|\d+"
)
_WRAPPER = re.compile(r"\b(?:array|tensor|dtype=[\w.]+|shape=\([^()]*\)|grad_fn=<[^<>]*>)")
_COUNTER_NAME = re.compile(r"step|epoch|iter\w*|it?|t|index|paso|[eé]poca|")
_LOSS_NAME = re.compile(r"(?=\w*+$)\w*(loss|cost[eo]?|error|p[eé]rdida)\w*|j|[ms]se")
_OTHER_NAME = re.compile(
    r"rate|lr|eta|rows?|test_loss|time|elapsed|simulated|[vs]\d[\d_]*|dj_\w+"
    r"|(acc|accuracy|grad|gradiente?)s?([\d_]\w*)?"
)
_WEIGHT_NAME = re.compile(r"(w|b|theta|weights?|bias|intercept|coef|pesos?|sesgo)[\d_]*")
_MIN_DISTINCT_VALUES = 4  # With fewer, a column's digits may be just those of round numbers.


class _Record(NamedTuple):
    names: tuple[str, ...]  # The label before each number; "w" if there is none.
    numbers: list[str]


def format_array(values: ArrayLike) -> str:
    """Return an array of weights or losses as text, with the digits that identify each number."""
    try:
        if isinstance(values, list) and values and isinstance(values[0], list | tuple):
            # A row may have several parts, such as (w, b).
            values = [np.hstack(list(map(np.ravel, row))) for row in values]
        array = np.asarray(values)
        array = array if array.dtype == np.float32 else array.astype(float, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise NotNumericArrayError(str(error)) from None
    if array.size > MAX_CHARACTERS // 20:
        raise RunTooLargeError(MAX_CHARACTERS)
    rows = array.reshape(len(array), -1) if array.ndim > 1 and array.size else array.reshape(1, -1)
    return "\n".join(f"[{' '.join(map(str, row))}]" for row in rows)


def decode_run(data: bytes) -> str:
    """Return the text of a file's bytes. A .npy file is read without pickle."""
    if len(data) > MAX_CHARACTERS:
        raise RunTooLargeError(MAX_CHARACTERS)
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        from descentlab.data.readers.decoding import decode_source

        return decode_source(StandardInput(data), None).data.decode(errors="replace")
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header raises whatever Python's parser does.
        raise NotNumericArrayError(textwrap.shorten(str(error), _MAX_REASON_LENGTH)) from None
    return format_array(array)


def read_run_file(path: Path) -> str:
    with path.open("rb") as file:
        return decode_run(file.read(MAX_CHARACTERS + 1))


def parse_printed_run(text: str) -> PrintedRun:
    """Return the weights in `text` or, if it has none, the losses.

    Raises:
        DescentLabError: If `text` has no numbers, or rows of unequal length.
    """
    if len(text) > MAX_CHARACTERS:
        raise RunTooLargeError(MAX_CHARACTERS)
    text = _WRAPPER.sub("", "\n".join(text.splitlines()).replace("−", "-").lower())
    text = re.sub(r"np\.float\d+\(([^()]*)\)", r"\1", text)
    if re.search(rf"\[\s*\(\s*{_NUMBER}\s*,", text):  # A list of tuples.
        text = text.replace("(", "[").replace(")", "]")
    if "." not in text and re.search(r"[;\t]", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    records, head_length = _read_table(text), None
    if not records:
        records, head_length = _read_log(text)
    records = _select_records(records)
    # With a fixed width, one long number would multiply the memory of all cells.
    cells = np.array([record.numbers for record in records], np.dtypes.StringDType())
    names = records[0].names
    counters = [index for index, name in enumerate(names) if _COUNTER_NAME.fullmatch(name)]
    others = [
        index
        for index, name in enumerate(names)
        if not (_COUNTER_NAME.fullmatch(name) or _OTHER_NAME.fullmatch(name))
    ]
    losses = [index for index in others if _LOSS_NAME.fullmatch(names[index])]
    weights = [index for index in others if not _LOSS_NAME.fullmatch(names[index])]
    if not others:
        raise NoNumbersError
    selected = cells[:, weights or (losses if len(records) == 1 else losses[:1])]
    numbers = cells[:, counters[0]].astype(float) if counters else np.array([np.nan])
    is_counter = (numbers >= 0).all() and (np.diff(numbers) > 0).all() and numbers[-1] < 1e15
    return PrintedRun(
        selected.astype(float),
        _compute_tolerances(selected),
        numbers.astype(np.int64) if is_counter else None,
        is_loss=not weights,
        head_length=head_length,
    )


def _read_table(text: str) -> list[_Record]:
    """Return the rows of a CSV file with column names; nothing for any other text."""
    lines = list(filter(str.strip, text.lstrip("\n# ").split("\n"))) or [""]
    header = lines[0]
    delimiter = max(",;\t", key=header.count)
    try:
        names, *rows = (
            csv.reader(lines, delimiter=delimiter) if delimiter in header else map(str.split, lines)
        )
    except csv.Error:
        return []
    has_index = bool(rows) and len(rows[0]) == len(names) + 1  # As pandas prints a data frame.
    names = [""] * has_index + [name.strip() for name in names]
    is_numbered = len(names) > 1 and [name for name in names if name] == list(
        map(str, range(len(names) - (names[0] == "")))
    )  # As pandas names the columns of an array.
    if "[" in header or not (is_numbered or not any(re.fullmatch(_NUMBER, name) for name in names)):
        return []
    if not rows or any(len(row) != len(names) for row in rows):
        return []
    columns = [i for i, name in enumerate(names) if not _OTHER_NAME.fullmatch(name)]
    cells = [[row[index].strip() or "nan" for index in columns] for row in rows]
    if not all(re.fullmatch(_NUMBER, cell) for row in cells for cell in row):
        return []
    return [_Record(tuple(names[index] for index in columns), row) for row in cells]


def _read_log(text: str) -> tuple[list[_Record], int | None]:
    """Return a record for each line, or for each row if the whole text is one nested array."""
    lines, rows, name, depth = [list[tuple[str, str]]()], [list[tuple[str, str]]()], "w", 0
    head_length, is_inside_row = None, False
    text = re.sub(r"(?i)\b(epoch|step|iter\w*)(\W+\d+)\s*(/|of)\s*\d+", r"\1\2", text)
    for token in _TOKEN.finditer(text):
        if token["word"]:
            name = token["word"]
        elif token["number"]:
            for items in (lines[-1], rows[-1]):
                items.append((name, token["number"]))
            name = name if depth else "w"
        elif token["gap"] and depth:
            is_inside_row = is_inside_row or depth > 1
            head_length = len(rows) - 1 or len(rows[-1])
        elif token[0] == "[":
            depth += 1
        elif token[0] == "]":
            depth = max(0, depth - 1)
            rows += [[]] * (depth == 1)
            name = name if depth else "w"
        elif token[0] == "\n" and not depth:
            lines += [[]] * bool(lines[-1])
            name = "w"
    lines = list(filter(None, lines))
    if is_inside_row or (head_length is not None and len(lines) > 1):
        raise OmittedColumnsError
    records = filter(None, rows if len(lines) == 1 else lines)
    return [
        _Record(tuple(name for name, _ in items), [n for _, n in items]) for items in records
    ], head_length


def _select_records(records: list[_Record]) -> list[_Record]:
    """Keep the commonest kinds of line. Others are skipped only if their labels set them apart.

    Equally frequent kinds, as from several `print` calls in one loop, are joined into one record.
    """
    counts = Counter(record.names for record in records)
    kinds = [kind for kind in counts if not all(map(_COUNTER_NAME.fullmatch, kind))]
    if not kinds:
        raise NoNumbersError
    names = max(kinds, key=counts.__getitem__)
    name_set = set(names)
    for row, record in enumerate(records, 1):
        if record.names != names and set(record.names) == name_set:
            raise RaggedRowError(row, len(record.names), len(names))
    kinds = [kind for kind in counts if counts[kind] == counts[names]]
    if counts[names] == 1:  # Final weights, among lines that may hold any other numbers.
        kinds = [kind for kind in kinds if any(map(_WEIGHT_NAME.fullmatch, kind))] or [names]
    kind_set = set(kinds)
    selected = [record for record in records if record.names in kind_set]
    if [record.names for record in selected] != kinds * counts[names]:  # They do not alternate.
        return [record for record in records if record.names == names]
    joined_names = tuple(chain(*kinds))
    return [
        _Record(joined_names, [number for each in group for number in each.numbers])
        for group in batched(selected, len(kinds), strict=True)
    ]


@np.errstate(all="ignore")
def _compute_tolerances(cells: np.ndarray) -> FloatArray:
    """Return half a unit of each number's last digit, counting the zeros that a format omits.

    NumPy prints 0.50000000 as 0.5, so a number has as many decimals or as many significant digits
    as the longest one of its column: whichever is fewer.
    """
    values = cells.astype(float)
    exponent_mark, point = np.array(["e", "."], cells.dtype)[:, None]
    mantissas, _separators, exponents = np.strings.partition(cells, exponent_mark)
    decimals = np.strings.str_len(np.strings.partition(mantissas, point)[2])
    digits = np.strings.str_len(np.strings.lstrip(np.strings.replace(mantissas, ".", ""), "+-0"))
    if not values.any():  # Zeros alone tell nothing about the format.
        return np.zeros(values.shape)
    is_finite, is_fixed = np.isfinite(values), exponents == ""
    is_varied = [len(np.unique(column)) >= _MIN_DISTINCT_VALUES for column in values.T]

    def get_longest(counts: np.ndarray) -> FloatArray:
        return np.where(is_varied, counts.max(axis=0), counts.max()).astype(float)

    by_decimals = 10 ** -get_longest(decimals * is_finite * is_fixed) * (is_finite & is_fixed).any(
        axis=0
    )
    # NumPy gives its scientific notation other digits than its fixed one, line by line.
    scientific_digits = (digits * is_finite * ~is_fixed).max()
    longest_digits = np.where(is_fixed, get_longest(digits * is_finite), scientific_digits)
    by_digits = 10 ** (np.floor(np.log10(np.abs(values))) + 1 - longest_digits)
    own = 10.0 ** (np.where(is_fixed, "0", exponents).astype(int) - decimals)
    return np.asarray(
        np.nan_to_num(np.minimum(own, np.maximum(by_decimals, by_digits)), posinf=0) / 2
    )
