"""Column names that denote an outcome or a follow-up time."""

from enum import IntEnum

from descentlab.data.roles.column_names import TermPattern, normalize_name


class TargetName(IntEnum):
    """The kinds of conventional target names. A lower value has precedence."""

    EXPLICIT = 0
    Y = 1
    EVENT = 2
    CLASS = 3
    RESULT = 4
    PRICE = 5
    GROUP = 6


_TARGET_NAMES = {
    TargetName.EXPLICIT: TermPattern(
        "target(_(class|variable))? labels? outcome objetivo etiqueta desenlace desfecho alvo"
    ),
    TargetName.Y: TermPattern("y"),
    TargetName.EVENT: TermPattern(
        "survived sobrevivio churn(ed)? attrition exited admit(ted)? default died death(_event)?"
    ),
    TargetName.CLASS: TermPattern(
        "(class|clase|classe)_(e?s|label|name)? diagnos(is|tico) species especie"
    ),
    TargetName.RESULT: TermPattern("results? resultado response respuesta"),
    TargetName.PRICE: TermPattern(
        """((sale|selling|sold|house|home|list|monthly)_)?(price|rent)(_(usd|eur))? medv
        (precio|preco|alquiler|aluguel)(_(de_)?(venta|venda|mensual))?
        (median_)?(house|home|property)_value"""
    ),
    TargetName.GROUP: TermPattern("group grupo status quality"),
}
_FATAL_EVENTS = r"""died death dead deceased mortality surviv\w* event status censor\w* relapse
    recurrence muerte muerto fallec\w* obito exitus evento estado"""
_FATAL_EVENT = TermPattern(_FATAL_EVENTS)
_OUTCOME = TermPattern(
    rf"""{_FATAL_EVENTS.replace("status", "").replace("estado", "")} outcome target label class
    result resultado diagnos\w* disease enfermedad doenca cancer malignan\w* pre_eclampsia
    eclampsia stroke sepsis infarct\w* complicat\w* complicac\w* readmi\w* reingreso preterm
    prematur\w* stillbirth cured remission fraud\w* churn\w* default\w* spam fail\w* success
    passed approved aprobado purchased bought sold clicked converted subscribed"""
)
_HISTORY = TermPattern(r"previous prior history family antecedentes? previ[oa]s?")
_FOLLOW_UP = TermPattern(
    r"""follow_up\w* fu_(time|days|months|years) surv(ival)?_(time|days|months|years) survival
    (time|days|weeks|months|years)_(to|until) (os|pfs|dfs|rfs)_(time|days|months|years) tte
    (event|censor\w*|observation)_time (days|months|years)_(alive|survived|observed) length_of_stay
    seguimiento seguimento acompanhamento supervivencia sobrevida sobrevivencia
    (tiempo|tempo|dias|meses)_(hasta|ate)"""
)
_DURATION = TermPattern("time tiempo tempo days dias months meses duration os pfs dfs")


def classify_target_name(name: str) -> TargetName | None:
    text = normalize_name(name)
    return next((kind for kind, pattern in _TARGET_NAMES.items() if pattern.fullmatch(text)), None)


def is_outcome_name(name: str) -> bool:
    text = normalize_name(name)
    return bool(_OUTCOME.search(text)) and not _HISTORY.search(text)


def is_follow_up_name(name: str, target: str) -> bool:
    """Return whether `name` is a time that ends when the event in column `target` occurs."""
    text = normalize_name(name)
    is_event_time = _DURATION.fullmatch(text) and _FATAL_EVENT.search(normalize_name(target))
    return bool(is_event_time or _FOLLOW_UP.search(text))
