"""The classes of a target column: which are real, and which is positive by default."""

import re

import numpy as np

from descentlab.data.errors import SingleClassError, TooFewRowsError
from descentlab.data.roles import apgar
from descentlab.data.roles.column_names import TermPattern, normalize_name
from descentlab.data.selection.config import ThresholdRule
from descentlab.data.table import Column, ColumnKind, normalize_label

_MAX_CLASSES = 30
_MAX_NUMERIC_CLASSES = 10
_MAX_OFFERED_CLASSES = 200
_SAMPLE_SIZE = 2000
_MAX_AMBIGUOUS_CODE_FRACTION = 0.25
_MISSING_CODE = re.compile(r"-(1|[789]|9{2,}|88+|77+)|9+[789]?|8+|7+")
_MISSING_LABEL = TermPattern(
    """unknown unk not_(known|sure|stated|recorded|reported|available|applicable|specified|assessed)
    (dont|do_not|doesnt)_know dk unsure missing no_(data|answer|response|information) unspecified
    undetermined prefer_not_to_(say|answer) lost_to_follow_up n_a n_d desconocid[oa] se_desconoce
    no_(se|sabe|consta|contesta|responde|disponible|aplica) no_sabe_no_(contesta|responde) ns_n[cr]
    sin_(datos?|informacion|respuesta|especificar) ignorad[oa] desconhecid[oa]
    sem_(dados|informacao) nao_(sei|sabe|informado) inconnue? ne_sait_pas unbekannt sconosciuto"""
)
_REFUSAL = TermPattern("refused declined pending pendiente")
_AFFIRMATIVE = re.compile(
    r"y|yes|s[ií]|sim|oui|ja|да|是|true|verdadero|\+|>.*|(.*[\W_])?pos(itiv[eoa])?"
)
_NEGATIVE = re.compile(
    r"n|nein|нет|否|false|falso|-|(not?|non|sin|sem|n[aã]o|without)([\W_].*)?|.*[\W_]free"
    r"|(.*[\W_])?neg(ativ[eoa])?"
)
_EVENT = TermPattern(
    r"""cancer\w* carcinoma tumou?r malign\w* diseased? sick ill infected affected abnormal
    pat(h)?ologic\w* cases? patients? dead died deaths? deceased relapsed? recurrence present
    presence event fraud\w* spam default(ed)? churn(ed)? defective faulty failure anomal\w* attack
    enferm\w* doente doenca casos? pacientes? anormal muert[oae] fallecid[oa] morto obito
    presente"""
)
_NON_EVENT = TermPattern(
    r"""healthy health well normal benign\w* controls? controle placebo alive living survived
    survivor censored absent absence none unaffected uninfected ham legit\w* genuine ok san[oa]s?
    saludable saudavel sadio viv[oa] ausente gesund sain"""
)


def count_classes(column: Column) -> int:
    """Return the number of classes in `column`, or 0 for a measurement or free text."""
    if column.kind is ColumnKind.CATEGORY:
        return len(column.labels) if len(column.labels) <= _MAX_CLASSES else 0
    if column.kind is not ColumnKind.NUMBER:
        return 0
    # The sample avoids sorting every measurement.
    if len(np.unique(column.values[:_SAMPLE_SIZE])) > _MAX_NUMERIC_CLASSES + 1:
        return 0
    distinct, counts = column.value_counts
    is_whole = (distinct == np.round(distinct)).all()
    has_repeats = counts.sum() >= 2 * len(distinct) or len(distinct) == 2
    is_discrete = is_whole and has_repeats and len(distinct) <= _MAX_NUMERIC_CLASSES
    return len(distinct) if is_discrete else 0


def list_offered_classes(column: Column) -> tuple[str, ...]:
    """Return the most frequent labels of `column`, or none for a measurement."""
    distinct, counts = column.value_counts
    if column.kind is ColumnKind.NUMBER and len(distinct) > _MAX_CLASSES:
        return ()
    indices = np.sort(np.argsort(-counts, kind="stable")[:_MAX_OFFERED_CLASSES])
    return tuple(column.format_value(value) for value in distinct[indices] if not np.isinf(value))


def find_missing_labels(column: Column) -> tuple[str, ...]:
    """Return the labels of `column` that mean "not known", if two or more classes remain."""
    if not count_classes(column) or apgar.is_score_column(column):
        return ()
    counts = _count_labels(column)
    missing = [label for label in counts if _MISSING_LABEL.fullmatch(normalize_name(label))]
    # "Refused" is a missing answer beside yes and no, but a class beside "approved".
    if any(_AFFIRMATIVE.fullmatch(normalize_label(label)) for label in counts):
        missing += [label for label in counts if _REFUSAL.fullmatch(normalize_name(label))]
    missing += _find_missing_codes({key: counts[key] for key in counts if key not in missing})
    return tuple(missing) if len(counts) - len(missing) >= 2 else ()


def compute_median_rule(column: Column, missing_labels: tuple[str, ...] = ()) -> ThresholdRule:
    """Return the rule that comes closest to halving the numeric `column`."""
    distinct, counts = column.value_counts
    if missing_labels:
        is_known = [column.format_value(value) not in missing_labels for value in distinct]
        distinct, counts = distinct[is_known], counts[is_known]
    imbalance = np.abs(np.cumsum(counts) - counts.sum() / 2)
    is_finite = np.isfinite(distinct)
    if not is_finite.any():
        return ThresholdRule(">", 0.0)
    return ThresholdRule(">", float(distinct[is_finite][imbalance[is_finite].argmin()]))


def select_positive_class(
    column: Column, negative: str | None, missing_labels: tuple[str, ...]
) -> ThresholdRule | str:
    """Return the default positive class of `column`: the event, where its labels name one."""
    distinct = column.value_counts[0]
    if not len(distinct):
        raise TooFewRowsError(0, len(column.values))
    if column.kind is ColumnKind.NUMBER and negative is None:
        # A column named Apgar that holds 0 and 1 is already a class.
        if apgar.is_score_column(column) and distinct[-1] > 2:
            return ThresholdRule(">", apgar.LAB_CUTOFF)
        if len(distinct) - len(missing_labels) > 2:
            return compute_median_rule(column, missing_labels)
    counts = _count_labels(column)
    labels = [label for label in reversed(counts) if label not in (negative, *missing_labels)]
    if not labels:
        raise SingleClassError(column.name, negative or "")
    if column.kind is ColumnKind.NUMBER:
        return labels[0]
    if sorted(labels) == ["B", "M"]:  # Benign and malignant.
        return "M"
    if sorted(labels) == ["0", "1"]:
        return "1"
    keys = {normalize_label(label): label for label in labels}
    for key, label in keys.items():
        if len(keys) == 2 and {f"not{key}", f"non{key}", f"no{key}"} & keys.keys():
            return label  # `ckd` against `notckd`.
    # Without an event: the rarer of two classes, or the most frequent of several.
    sign = -1 if len(labels) == 2 else 1
    return max(labels, key=lambda label: (_score_event(label), sign * counts[label]))


def _count_labels(column: Column) -> dict[str, int]:
    return {
        column.format_value(value): int(count)
        for value, count in zip(*column.value_counts, strict=True)
    }


def _find_missing_codes(counts: dict[str, int]) -> list[str]:
    """Return the conventional codes that lie apart from classes numbered from 0 or 1."""
    codes = [label for label in counts if _MISSING_CODE.fullmatch(label)]
    classes = [label for label in counts if label not in codes]
    if not any(re.fullmatch(r"-?\d+", label) for label in classes):
        return codes  # Numbers among words.
    if not all(re.fullmatch(r"\d{1,2}", label) for label in classes):
        return []
    values = sorted(map(int, classes))
    is_consecutive = values[0] <= 1 and values[-1] - values[0] + 1 == len(values)

    def is_missing_code(code: str) -> bool:
        if abs(int(code)) >= 77:
            return values[-1] <= _MAX_NUMERIC_CLASSES
        # -1, 0, 1 and 0, 1, 7 may be three real classes, which would be of similar size.
        is_rare = counts[code] < _MAX_AMBIGUOUS_CODE_FRACTION * sum(counts.values())
        is_apart = int(code) < 0 or int(code) >= values[-1] + 4
        return is_consecutive and is_apart and (is_rare or abs(int(code)) == 9 or values[0] == 1)

    return [code for code in codes if is_missing_code(code)]


def _score_event(label: str) -> int:
    """Return a positive score if `label` names an event, and a negative one for its absence."""
    key, text = normalize_label(label), normalize_name(label)
    if _NEGATIVE.fullmatch(key):
        return -2
    if _AFFIRMATIVE.fullmatch(key):
        return 2
    return -1 if _NON_EVENT.search(text) else int(bool(_EVENT.search(text)))
