"""Detection of columns and category labels that may identify a person."""

import re
import unicodedata

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.data.table import Column, ColumnKind, ExclusionReason

RECORD_REASONS = (ExclusionReason.IDENTIFIER, ExclusionReason.INDEX, ExclusionReason.GROUP)
MIN_LABEL_ROWS = 10
MIN_LABEL_GROUPS = 3  # The rows of one or two persons are not an aggregate, however many.
_MAX_LABELS = 20
_MIN_NEAR_UNIQUE_LABELS = 6
_PERSON_WORDS = frozenset(
    """surname firstname lastname fullname username initials email address person patient
    mother father parent baby child subject participant customer client student user owner
    employee doctor dr physician clinician surgeon obstetrician gynecologist pediatrician
    anesthetist anaesthetist anesthesiologist radiologist consultant attending resident gp
    provider practitioner therapist dentist midwife nurse staff operator technician reviewer rater
    examiner interviewer observer teacher tutor instructor professor supervisor manager agent
    author driver by apellido apellidos correo direccion persona paciente madre padre
    sujeto participante cliente alumno alumna estudiante usuario empleado doctora dra medico
    medica cirujano cirujana obstetra ginecologo ginecologa pediatra matrona partera enfermero
    enfermera profesional responsable profesor profesora docente operador vendedor por""".split()  # noqa: SIM905
)
_NAME_WORDS = _PERSON_WORDS | {"name", "nombre"}  # Also of a species or a diagnosis.
_COMMON_LABELS = frozenset(
    """yes no y n true false none unknown other male female m f man woman boy girl low medium
    high normal abnormal positive negative mild moderate severe case control patient healthy
    si verdadero falso ninguno desconocido otro masculino femenino hombre mujer bajo medio alto
    anormal positivo negativo leve moderado grave caso paciente sano""".split()  # noqa: SIM905
)
_TITLE_OR_EMAIL = re.compile(r"\b(dra?|doctora?|prof|mrs?|ms|miss|sra?|srta)(\.\s*|[\s_])\w|\w@\w")
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def has_person_names(column: Column) -> bool:
    """Return whether `column` clearly holds persons. This stricter test applies to a target."""
    labels, words = _get_uncommon_labels(column), _split_header(column)
    return bool(labels) and (
        any(_TITLE_OR_EMAIL.search(label.casefold()) for label in labels)
        or not _PERSON_WORDS.isdisjoint(words[-1:])
        or (not _NAME_WORDS.isdisjoint(words) and all(map(_is_full_name, labels)))
    )


def is_identifying(column: Column, rows: IntArray) -> bool:
    """Return whether no value of the feature `column` may be exported. `rows` are those in use."""
    if column.exclusion_reason in RECORD_REASONS:
        return True
    labels, words = _get_uncommon_labels(column), _split_header(column)
    if not labels:
        return False
    counts = _count_labels(column, column.values[rows])
    counts = counts[counts > 0]
    return (
        len(counts) > _MAX_LABELS
        or (len(counts) >= _MIN_NEAR_UNIQUE_LABELS and float(np.median(counts)) < MIN_LABEL_ROWS)
        or 2 * sum(map(_is_full_name, labels)) >= len(labels)
        or not _NAME_WORDS.isdisjoint(words[-1:])
        or (not _NAME_WORDS.isdisjoint(words) and all(label[:1].isupper() for label in labels))
        or has_person_names(column)
    )


def find_rare_labels(column: Column, rows: IntArray, groups: IntArray) -> set[str]:
    """Return the labels that occur in too few of `rows`, or of their `groups` (one per row)."""
    if column.kind is ColumnKind.NUMBER:
        return set()
    values = column.values[rows]
    known = ~np.isnan(values)
    pairs = np.unique(groups[known] * len(column.labels) + values[known].astype(np.int64))
    group_counts = _count_labels(column, pairs % len(column.labels))
    is_rare = (_count_labels(column, values) < MIN_LABEL_ROWS) | (group_counts < MIN_LABEL_GROUPS)
    return {column.labels[code] for code in np.flatnonzero(is_rare)}


def _count_labels(column: Column, codes: FloatArray | IntArray) -> IntArray:
    return np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(column.labels))


def _get_uncommon_labels(column: Column) -> list[str]:
    return [label for label in column.labels if _normalize(label) not in _COMMON_LABELS]


def _is_full_name(label: str) -> bool:
    """Match "Ana Ruiz", "RUIZ, Ana" and "A. Ruiz", but not "Type A" or "Very High"."""
    words = [word for word in _WORD.findall(label) if word[0].isupper()]
    return len(words) > 1 and len(words[-1]) > 2 and _normalize(words[-1]) not in _COMMON_LABELS


def _normalize(text: str) -> str:
    """Return `text` in lower case and without accents."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def _split_header(column: Column) -> list[str]:
    return _WORD.findall(_normalize(_CAMEL_CASE_BOUNDARY.sub(" ", column.name)))
