"""Weka's ARFF format, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import replace

from descentlab.data import diagnostics, errors
from descentlab.data.read_options import MAX_COLUMNS, ReadOptions
from descentlab.data.readers.formats.tokenizer import Dialect, Tokenizer
from descentlab.data.readers.grid import Declaration, Grid, Record, take_head
from descentlab.data.table import ColumnKind, normalize_text

_SIGNATURE = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|[a-z]+)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|[^,\s%{{}}]+|[,%{{}}]")
_SPECIAL_CHARACTER = re.compile(r"""['"%{]""")
_WEIGHT = re.compile(r"(?:,|(?<=\}))\s*\{\s*[0-9.eE+-]+\s*\}\s*(?:%[^'\"]*)?$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = dict.fromkeys(("numeric", "real", "integer"), ColumnKind.NUMBER) | {
    "{": ColumnKind.CATEGORY,
    "date": ColumnKind.DATE,
    "string": None,
}


def is_arff(data: bytes) -> bool:
    return _SIGNATURE.match(data) is not None


def split_arff(data: bytes) -> Grid:
    texts = enumerate(map(str.strip, Tokenizer(data, Dialect()).iterate_lines()), 1)
    lines = ((line, text) for line, text in texts if text and not text.startswith("%"))
    declarations = _parse_header(lines)
    # The last attribute is the class by convention, unless another one is named so.
    names = [declaration.name.lower() for declaration in declarations]
    target_index = names.index("class") if "class" in names else -1
    if declarations[target_index].kind in (ColumnKind.NUMBER, ColumnKind.CATEGORY):
        declarations[target_index] = replace(declarations[target_index], is_target=True)
    sparse_defaults = [next(iter(item.labels.values()), "0") for item in declarations]
    grid_diagnostics: list[object] = []

    def iterate_records() -> Iterator[Record]:
        for line, text in lines:
            if "{" in text and (weight := _WEIGHT.search(text)):
                text, grid_diagnostics[:] = text[: weight.start()], [diagnostics.IgnoredWeights()]
            yield Record(line, _split_row(line, text, sparse_defaults))

    records = iterate_records()
    head, settings = take_head(records), ReadOptions(decimal=".")
    line_count = data.count(b"\n") + 1
    return Grid(
        head, records, line_count, settings, ".", declarations, diagnostics=grid_diagnostics
    )


def _parse_header(lines: Iterator[tuple[int, str]]) -> list[Declaration]:
    declarations: list[Declaration] = []
    for line, text in lines:
        if text.lower().startswith("@data") and declarations:
            return declarations
        if text.lower().startswith(("@relation", "@input", "@output")):  # KEEL adds the last two.
            continue
        match = _ATTRIBUTE.match(text)
        if match is None or match[2].lower() not in _KINDS:
            raise errors.ArffSyntaxError(line, text)
        if len(declarations) == MAX_COLUMNS:
            raise errors.TooLargeError(errors.LimitKind.COLUMNS, MAX_COLUMNS)
        labels = _split_values(text[match.end() :]) if match[2] == "{" else []
        name, kind = normalize_text(_unquote(match[1])), _KINDS[match[2].lower()]
        declarations.append(Declaration(name, kind, {label: label for label in labels if label}))
    raise errors.EmptyTableError


def _split_row(line: int, text: str, sparse_defaults: list[str]) -> list[str]:
    if not _SPECIAL_CHARACTER.search(text):
        cells = map(str.strip, text.split("," if "," in text else None))
        return ["" if cell == "?" else cell for cell in cells]
    if not text.startswith("{"):
        return _split_values(text)
    if "}" not in text:
        raise errors.ArffSyntaxError(line, text)
    row = sparse_defaults.copy()
    for index, *values in filter(None, _split_fields(text[1:])):
        if len(values) != 1 or not re.fullmatch("[0-9]{1,9}", index) or int(index) >= len(row):
            raise errors.ArffSyntaxError(line, text)
        row[int(index)] = values[0]
    return row


def _split_values(text: str) -> list[str]:
    fields = _split_fields(text)
    return fields[0] if len(fields) == 1 else [" ".join(field) for field in fields]


def _split_fields(text: str) -> list[list[str]]:
    """Return the tokens between commas, up to a comment or a closing brace."""
    fields: list[list[str]] = [[]]
    for token in _TOKEN.findall(text):
        if token in ("%", "}"):
            break
        if token == ",":
            fields.append([])
        else:
            fields[-1].append("" if token == "?" else _unquote(token))  # A quoted '?' is a value.
    return fields


def _unquote(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(
            r"""\\([nrt'"\\%])""", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1]
        )
    return token
