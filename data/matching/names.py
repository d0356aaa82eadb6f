"""Matching column names and category labels across two tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from descentlab.data.readers.labels import get_merge_key
from descentlab.data.readers.units import remove_unit_from_name
from descentlab.data.table import format_float, normalize_label, normalize_name

type _KeyFunction = Callable[[str], str]

_BOOLEAN_KEYS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "si", "s", "verdadero"), "1"),
    **dict.fromkeys(("0", "no", "n", "false", "f", "falso"), "0"),
}


def match_column_names(names: Sequence[str], reference_names: Sequence[str]) -> dict[str, str]:
    """Return the reference name for each of `names` that has one. No two share it.

    Letter case, accents, separators and a trailing unit are ignored, where that is unambiguous.
    """
    matches: dict[str, str] = {}
    for get_key in (str, normalize_label, normalize_name, _get_unitless_key):
        matched = set(matches.values())
        sources = _index_unique((name for name in names if name not in matches), get_key)
        targets = _index_unique((name for name in reference_names if name not in matched), get_key)
        matches |= {name: targets[key] for key, name in sources.items() if key in targets}
    return matches


def match_labels(labels: Sequence[str], reference_labels: Sequence[str]) -> dict[str, str]:
    """Return the reference label for each of `labels` that has one. Several may share it."""
    key_functions: list[_KeyFunction] = [str, _get_number_key, get_merge_key, _get_word_key]
    if sorted(map(_get_boolean_key, reference_labels)) == ["0", "1"]:
        key_functions.append(_get_boolean_key)
    matches: dict[str, str] = {}
    for get_key in key_functions:
        targets = _index_unique(reference_labels, get_key)
        keys = {label: get_key(label) for label in labels if label not in matches}
        matches |= {label: targets[key] for label, key in keys.items() if key in targets}
    return matches


def _index_unique(texts: Iterable[str], get_key: _KeyFunction) -> dict[str, str]:
    """Return each text by its key, except those with an empty or a shared key."""
    groups = defaultdict(list)
    for text in texts:
        groups[get_key(text)].append(text)
    return {key: group[0] for key, group in groups.items() if key and len(group) == 1}


def _get_unitless_key(name: str) -> str:
    return normalize_name(remove_unit_from_name(name))


def _get_number_key(label: str) -> str:
    try:
        return format_float(float(label.replace(",", ".")))
    except ValueError:
        return ""


def _get_word_key(label: str) -> str:
    """Ignore accents and separators, except where they carry meaning: `1-2`, `1.2`, `A-`."""
    is_word = label[:1].isalpha() and label[-1:].isalpha() and not any(map(str.isdigit, label))
    return normalize_name(label) if is_word else ""


def _get_boolean_key(label: str) -> str:
    return _BOOLEAN_KEYS.get(_get_number_key(label) or get_merge_key(label), "")
