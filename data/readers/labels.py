"""Convert the cells of a categorical, text or date column to labels."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import compress

import numpy as np

from descentlab.core.arrays import BoolArray
from descentlab.data import diagnostics
from descentlab.data.read_options import ReadOptions
from descentlab.data.readers.column_cells import ColumnCells
from descentlab.data.readers.grid import Declaration
from descentlab.data.table import Column, ColumnKind, normalize_text

_REGION_CODES = {"EU", "APAC", "EMEA", "LATAM", "LAC", "MEA", "APJ", "AF", "OC", "OCE", "EUW", "JP"}
_REGION_NAME = re.compile(
    r"regi[oó]n|continent|countr|pa[ií]s|territor|market|\biso", re.IGNORECASE
)
_ANSWER_WORD = re.compile("yes|no|si|true|false|male|pos|neg|low|high|ok")
_ANSWER_LETTERS = ("yn", "sn", "tf", "vf", "mf", "hm", "mw", "abo")


def convert_labels(
    cells: ColumnCells,
    kind: ColumnKind,
    declaration: Declaration,
    options: ReadOptions,
    uses_na: bool,
) -> Column:
    """`uses_na` is whether a numeric column of the same file writes `NA` for missing values."""
    is_label = ~(cells.is_missing | cells.is_error)
    codes = np.full(len(cells.cells), math.nan)
    cells.report_invalid(cells.is_error)
    if cells.is_free_text and kind is not ColumnKind.CATEGORY:
        labels = tuple(cells.texts if is_label.all() else compress(cells.texts, is_label.tolist()))
        codes[is_label] = np.arange(len(labels))
        return Column(cells.name, kind, cells.expand(codes), labels)
    if declaration.labels:
        keys = texts = _apply_declared_labels(cells, declaration, is_label)
    else:
        is_label |= _find_na_labels(cells, is_label, options, uses_na)
        keys = texts = {index: cells.texts[index] for index in np.flatnonzero(is_label).tolist()}
        if kind is ColumnKind.CATEGORY:
            is_exact = True if declaration.kind else None
            case_sensitive = is_exact if options.case_sensitive is None else options.case_sensitive
            keys = _compute_keys(cells, texts, case_sensitive)
    groups = _group_spellings(cells, texts, keys)
    order = sorted(groups, key=lambda key: (key.casefold(), key))
    codes_by_key = {key: code for code, key in enumerate(order)}
    codes[list(keys)] = [codes_by_key[key] for key in keys.values()]
    if merged := [tuple(sorted(groups[key])) for key in order if len(groups[key]) > 1]:
        cells.diagnostics.append(diagnostics.MergedLabels(cells.name, merged[0], len(merged)))
    labels = tuple(max(sorted(groups[key]), key=groups[key].__getitem__) for key in order)
    return Column(cells.name, kind, cells.expand(codes), labels)


def get_merge_key(text: str, case_sensitive: bool = False) -> str:
    """Return a key that ignores character width, a final period and optionally letter case."""
    key = unicodedata.normalize("NFKC", text).removesuffix(".") or text
    if case_sensitive:
        return key
    return "si" if key.casefold() == "sí" else key.casefold()  # Often typed without its accent.


def _group_spellings(
    cells: ColumnCells, texts: dict[int, str], keys: dict[int, str]
) -> dict[str, Counter[str]]:
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    counts = cells.counts.tolist()
    for index, text in texts.items():
        groups[keys[index]][text] += int(counts[index])
    return groups


def _compute_keys(
    cells: ColumnCells, texts: dict[int, str], case_sensitive: bool | None
) -> dict[int, str]:
    texts = {
        index: text.removesuffix(".0") if cells.is_number[index] else text
        for index, text in texts.items()
    }
    keys = {index: get_merge_key(text, bool(case_sensitive)) for index, text in texts.items()}
    if case_sensitive is not None or len(set(keys.values())) == len(set(texts.values())):
        return keys
    exact_keys = {index: get_merge_key(text, True) for index, text in texts.items()}
    groups = _group_spellings(cells, exact_keys, keys)
    for key, spellings in sorted(groups.items()):
        if len(spellings) > 1 and _is_case_significant(key, spellings, groups.keys()):
            cells.diagnostics.append(
                diagnostics.CaseSensitiveLabels(cells.name, tuple(sorted(spellings)))
            )
            return exact_keys
    return keys


def _is_case_significant(key: str, spellings: Counter[str], all_keys: Collection[str]) -> bool:
    """Distinguish codes (`AA`, `Aa`; `hid`, `hId`) from inconsistent typing (`Yes`, `yes`)."""
    if _ANSWER_WORD.fullmatch(key):
        return False
    if re.fullmatch(r"(([a-z])[/|]?\2 ?)+", key):  # Pairs of alleles.
        return (
            any(not (text.islower() or text.isupper()) for text in spellings) or len(all_keys) == 1
        )
    if len(key) == 1:
        is_answer = (
            any(set(letters) <= set(all_keys) for letters in _ANSWER_LETTERS) and len(all_keys) <= 4
        )
        return not is_answer and min(spellings.values()) >= max(2, 0.25 * spellings.total())
    has_inner_capital = (
        re.match(r"[a-z]+[A-Z]", text) and count > 1 for text, count in spellings.items()
    )
    return len(key) <= 4 and any(has_inner_capital)


def _find_na_labels(
    cells: ColumnCells, is_label: BoolArray, options: ReadOptions, uses_na: bool
) -> BoolArray:
    """Return a mask of `NA` where it is a code like the other labels: North America, Namibia."""
    is_na = cells.match_texts(("NA", "Na")) & ~cells.is_declared_missing
    labels = set(compress(cells.texts, is_label))
    if not is_na.any() or not labels:
        return is_na & False
    if "NA" not in cells.texts:  # Sodium, among the symbols of other elements.
        return is_na & all(re.fullmatch("[A-Z][a-z]?", label) for label in labels)
    is_geographic = bool(_REGION_NAME.search(cells.name)) or (
        len(labels & _REGION_CODES) >= min(2, len(labels)) and len(labels) < 15
    )
    if not all(re.fullmatch("[A-Z]{2,5}", label) for label in labels):
        return is_na & False
    if options.missing_values is not None:
        return is_na & (is_geographic or not options.missing_values)
    if is_geographic or (not uses_na and all(len(label) == 2 for label in labels)):
        cells.diagnostics.append(diagnostics.AmbiguousMissingLabel(cells.name, not is_geographic))
    return is_na & is_geographic


def _apply_declared_labels(
    cells: ColumnCells, declaration: Declaration, is_label: BoolArray
) -> dict[int, str]:
    """Return the label of each cell. Declared labels are never merged or taken as missing."""
    label_counts = Counter(map(normalize_text, declaration.labels.values()))
    texts, is_undeclared = {}, np.zeros(len(cells.cells), dtype=bool)
    for index, (cell, text) in enumerate(zip(cells.cells, cells.texts, strict=True)):
        label = normalize_text(declaration.labels.get(cell, ""))
        if label and not cells.is_declared_missing[index]:
            texts[index] = (
                label if label_counts[label] == 1 or label == text else f"{label} ({text})"
            )
        elif is_label[index]:
            texts[index], is_undeclared[index] = text, text not in label_counts
    if declaration.kind is ColumnKind.CATEGORY:
        cells.report_example(diagnostics.UndeclaredLabel, is_undeclared)
    return texts
