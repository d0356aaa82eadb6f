"""Apgar scores, the measurements that follow them, and the Apgar lab's choice of columns."""

import re
from dataclasses import dataclass, replace

import numpy as np

from descentlab.data.diagnostics import Caution
from descentlab.data.roles.column_names import TermPattern, normalize_name
from descentlab.data.table import ApgarScores, Column, ColumnKind, ExclusionReason, Table

LAB_CUTOFF = 7  # Normal is a score above this.
CLINICAL_CUTOFF = 6
CLASS_NAMES = ("low score", "normal")
SIMULATED_HOSPITAL = "Simulated"
LEADING_COLUMN_COUNT = 4
_LAB_COLUMN_COUNT = 12
_MAX_SCORE = 10
_MINUTES = {
    1: TermPattern("0?1 one first primero? primeiro um uno"),
    5: TermPattern("0?5 five fifth cinco quinto"),
    10: TermPattern("10 ten tenth diez dez decimo"),
}
_MINUTE_WORD = TermPattern("m mins? minutes? minutos?")
_SCORE_FILLER = TermPattern(
    "apgar(score)? score total test indice puntaje puntuacion nota at al a los de do no o st th er"
)
_POSTNATAL_NAME = TermPattern(
    r"""(cord|ua|uv|art|ven)?ph(a|v|art|ven|au)? [sa]?be be_ecf bd(_ecf)? eb base_(excess|deficit)
    (exces+o|deficit)_(de_)?bases? p_a?_c?o_2 h_co_3 bicarbonat[eo] lactat[eo]s? lactic[oa]? lac
    acidosis acidose acidemia asphyxia asfixia gasometria blood_gas cord cordon cordao umbilical
    nicu\w* scbu ucin utin uci uti icu neonat\w* newborn recien_nacido recem_nascido rn
    post_natal pos_natal post_partum pos_?parto birth_(weight|wt|length) b_wt? lbw
    (weight|length)_at_birth nacer nascer (peso|talla)_(de_|al_|ao_|do_)?nas?c\w*
    (baby|infant)_(weight|length) head_circ\w* perimetro_cefalico placenta\w*_weight
    resus\w* reanima\w* intuba\w* entuba\w* ventila\w* cpap seizures? convuls\w* hie ehi
    encephalopathy encefalopatia hypothermia hipotermia bilirr?ubina? jaundice ictericia
    death died dead stillbirth mortality muerte obito exitus outcome desenlace desfecho
    discharge length_of_stay"""
)
_PRENATAL_NAME = TermPattern(
    r"""matern\w* mothers? madre mae scalp calota fetal estimated estimado antenatal prenatal
    previous prior previ[oa]s? anterior(es)? history doppler pi ri gain ganancia ganho"""
)
_CORD_NAME = TermPattern("cord cordon cordao")
_SIZE_NAME = TermPattern("weight wt peso length talla comprimento")
_NEWBORN_SIZE_RANGES = ((0.5, 6), (500, 6000))  # Kilograms and grams.


@dataclass(frozen=True)
class InvalidScores(Caution):
    """Values outside 0–10, which were set to missing."""

    column: str
    count: int
    values: tuple[float, ...]  # The lowest few.


def is_apgar_name(name: str) -> bool:
    """Return whether `name` is a score or is derived from one, as `low_apgar` is."""
    return "apgar" in name.casefold()


def is_score_column(column: Column) -> bool:
    if column.kind is not ColumnKind.NUMBER or not is_apgar_name(column.name):
        return False
    text = normalize_name(column.name)
    for pattern in (_SCORE_FILLER, _MINUTE_WORD, *_MINUTES.values()):
        text = pattern.sub("", text)
    return not text.strip()


def get_score_minute(column: Column) -> int | None:
    """Return the minute of the score in `column`, or None if it is no score or names none."""
    if not is_score_column(column):
        return None
    text = normalize_name(column.name)
    default = 1 if _MINUTE_WORD.search(text) else None  # "Apgar al minuto".
    return next((minute for minute, pattern in _MINUTES.items() if pattern.search(text)), default)


def is_measured_after_birth(column: Column) -> bool:
    # Camel case splits `pH` and `pCO2`, so the name is also tested in lower case.
    texts = [normalize_name(column.name), normalize_name(column.name.casefold())]
    texts.append(re.sub(r"\bp h\b", "ph", texts[0]))
    if _PRENATAL_NAME.search(texts[0]) and not _CORD_NAME.search(texts[0]):
        return False
    if any(map(_POSTNATAL_NAME.search, texts)):
        return True
    if column.kind is not ColumnKind.NUMBER or not _SIZE_NAME.search(texts[0]):
        return False
    mean = column.mean or 0
    if re.search("weight|wt|peso", texts[0]):
        return any(low <= mean <= high for low, high in _NEWBORN_SIZE_RANGES)
    return 40 <= mean <= 56 and not re.search("record|trace|min", texts[0])  # Centimeters.


def apply_lab_defaults(table: Table) -> Table:
    """Return `table` with its scores validated and marked, and the lab's roles if they apply."""
    table = _remove_invalid_scores(table)
    columns = list(table.columns)
    if len(columns) != _LAB_COLUMN_COUNT:  # Otherwise an unnamed first column is one of the lab's.
        columns = [
            column for column in columns if column.exclusion_reason is not ExclusionReason.INDEX
        ]
    one_minute = _find_score(columns, 1)
    if one_minute is None:
        return table
    leading_names = [column.name for column in columns[:LEADING_COLUMN_COUNT]]
    has_lab_shape = len(columns) == _LAB_COLUMN_COUNT and one_minute in leading_names
    if has_lab_shape:
        roles = (_assign_lab_role(column, column.name in leading_names) for column in table.columns)
        table = replace(table, columns=tuple(roles))
    return replace(
        table,
        apgar=ApgarScores(one_minute, _find_score(columns, 5), has_lab_shape),
        # The simulated table says so in its first column, and so does any copy of it.
        is_simulated=columns[0].labels == (SIMULATED_HOSPITAL,),
    )


def _assign_lab_role(column: Column, is_leading: bool) -> Column:
    if column.exclusion_reason is ExclusionReason.MOSTLY_EMPTY:
        return column
    if is_score_column(column):
        return replace(column, exclusion_reason=ExclusionReason.APGAR_SCORE)
    if is_leading:
        return replace(
            column, exclusion_reason=column.exclusion_reason or ExclusionReason.APGAR_RECIPE
        )
    is_constant_number = (
        column.kind is ColumnKind.NUMBER and column.exclusion_reason is ExclusionReason.CONSTANT
    )
    return replace(column, exclusion_reason=None) if is_constant_number else column


def _remove_invalid_scores(table: Table) -> Table:
    columns, diagnostics = list(table.columns), []
    for index, column in enumerate(columns):
        if not is_score_column(column):
            continue
        is_invalid = (column.values < 0) | (column.values > _MAX_SCORE)
        if is_invalid.any():
            examples = tuple(np.unique(column.values[is_invalid])[:5].tolist())
            diagnostics.append(InvalidScores(column.name, int(is_invalid.sum()), examples))
            columns[index] = replace(column, values=np.where(is_invalid, np.nan, column.values))
    if not diagnostics:
        return table
    return replace(table, columns=tuple(columns), diagnostics=(*table.diagnostics, *diagnostics))


def _find_score(columns: list[Column], minute: int) -> str | None:
    return next((column.name for column in columns if get_score_minute(column) == minute), None)
