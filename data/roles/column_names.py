"""What the name of a column indicates about its values."""

import re
import unicodedata
from enum import IntEnum
from functools import cached_property, lru_cache

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]+|\d+|#")


def normalize_name(text: str) -> str:
    """Return the words of `text` in lower case, without accents, joined by single spaces."""
    return _normalize_name(text[:200])


@lru_cache(maxsize=8192)
def _normalize_name(text: str) -> str:
    text = re.sub(r"[º°ª]", "o", _CAMEL_CASE_BOUNDARY.sub(" ", text))
    text = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", text)))


class TermPattern:
    """Matches any of `terms` as whole words of a normalized name.

    `terms` are regular expressions separated by whitespace. `_` matches an optional space.
    They are compiled on first use, which keeps dozens of patterns out of the launch.
    """

    def __init__(self, terms: str) -> None:
        self._alternatives = "|".join(terms.split()).replace("_", " ?")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\S)(?:{self._alternatives})(?!\S)")

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._pattern.fullmatch(text)

    def sub(self, replacement: str, text: str) -> str:
        return self._pattern.sub(replacement, text)


class IdentifierName(IntEnum):
    """How strongly a name indicates an identifier."""

    NONE = 0
    POSSIBLE = 1  # `mother`, `name` or `store_id`, which may hold an age or a category.
    CERTAIN = 2  # `patient_id`, `MRN`.


_SUBJECTS = """patiente?n? pacient[ea]? pacjent paziente pasient hasta pat pt subject subj sujet
    suje[i]?to soggetto proband versuchsperson participante? partecipante teilnehmer deelnemer
    respondent encuestado individu(al|o) volunteer voluntario пациент испытуемыи участник
    患者 病人 被试 被験者 受试者 환자 مريض المريض ασθενης"""
_ENTITIES = """persona? pessoa personne mother mom madre mae mere mutter gestante father padre
    baby child nino crianca infant twin family familia household hogar customer cliente? kunde
    user usuario student alumn[oa] aluno estudiante employee empleado member donor donante player
    jugador athlete speaker writer author driver doctor physician surgeon medico animal mouse rat
    dog cow bird chick litter plant tree device machine engine case caso sample muestra amostra
    specimen record registro recording passenger account episode episodio admission chart cluster
    accession invoice factura encounter ticket transaction клиент 客户 用户 学生"""
_NAME_WORDS = """((first|last|full|sur|given|family|user)_)?name nombres? apellidos? nome
    sobrenome cognome nom prenom (vor|nach)name naam imie nazwisko initials iniciales e_mail
    completo имя фамилия фио 姓名 氏名 名前 이름"""
_ID_WORDS = """id ids uuid guid identifier identificador identificacion identificacao
    identifiant kennung идентификатор 编号 編號 番号 번호"""
_NUMBER_WORDS = "# n no nr nro num number numero nummer code codigo cod key номер код"
_RECORD_NAMES = """[psuecr]id (u?subj|pt|pat|hh|case|rec)id seqn mrn dni nif nie nhc nhs ssn cpf
    curp rut folio historia(_clinica)? expediente prontuario matricula cedula (tele)?phone
    telefono serial"""
_SUBJECT = TermPattern(_SUBJECTS)
_ENTITY = TermPattern(_ENTITIES)
_NAME_WORD = TermPattern(_NAME_WORDS)
_ID_WORD = TermPattern(_ID_WORDS)
_NUMBER_WORD = TermPattern(_NUMBER_WORDS)
_RECORD_NAME = TermPattern(_RECORD_NAMES)
_FILLER = TermPattern("de del da do du la of the s unique study anon medical hospital")
_NUMBER_PREFIX = re.compile(r"n\.?[º°]|no\.|(nro|n[uú]mero|c[oó]d(igo)?)[\W_]", re.IGNORECASE)
_ROW_NAME = TermPattern("index indice idx row fila obs observation seq")
# Suffixes that are written without a separator, as in `patientid` and `患者编号`.
_JOINED_SUFFIX = re.compile(
    rf"(?<!\S)({'|'.join((_SUBJECTS + ' ' + _ENTITIES).split())})"
    r"(id|no|nr|num|number|nummer|code|name|编号|編號|番号|번호|姓名)(?!\S)"
)
_QUANTITY = TermPattern(
    """age edad idade alter weight peso gewicht height altura talla length width depth area size
    volume mass bmi imc income ingresos? renda salary salario wage price precio preco cost amount
    balance total count population poblacion score dose dosis rate pressure presion [sd]?bp
    temperature temp glucose chol(esterol)? platelets distance speed duration duracion revenue
    sales value valor hours horas years anos days dias weeks semanas months meses kg cm mm mg x y"""
)
_CATEGORY = TermPattern(
    """type tipo category categoria class clase classe label target outcome status estado state
    sex sexo gender genero race ethnicity education occupation ocupacion job profession country
    pais city ciudad cidade town region province provincia county district neighbou?rhood zip
    postal postcode department departamento brand marca make model breed species especie variety
    genre language colou?r diagnos(is|tico) icd drug treatment product industry level grade
    manufacturer fabricante publisher"""
)
_TIME_UNITS = (
    TermPattern("year yr ano anio annee anno jahr год 年 年份"),
    TermPattern("quarter trimestre"),
    TermPattern("month mon mes mois mese monat месяц 月"),
    TermPattern("week wk semana semaine settimana woche неделя 周"),
    TermPattern("day dia jour giorno tag день 日"),
    TermPattern("hour hora heure stunde"),
)
_TIME_WORD = TermPattern(
    """t time tiempo tempo temps zeit время 时间 時間 日期 date fecha data datum дата date_time
    time_stamp ts period periodo time_step step tick epoch instant frame cycle second seconds sec
    minute minutes minuto min hours days weeks months dias"""
)
_TIME_FILLER = TermPattern(
    f"{_NUMBER_WORDS} id index idx de del of the study calendar fiscal trading elapsed unix s ms h"
)


def classify_identifier_name(name: str) -> IdentifierName:
    text = _JOINED_SUFFIX.sub(lambda match: f"{match[1]} id", normalize_name(name))
    remainder = text
    for pattern in (_NAME_WORD, _RECORD_NAME, _SUBJECT, _ENTITY, _ID_WORD, _NUMBER_WORD, _FILLER):
        remainder = pattern.sub("", remainder)
    if remainder.strip():
        is_possible = _ID_WORD.search(text) and not is_category_name(name)
        return IdentifierName.POSSIBLE if is_possible else IdentifierName.NONE
    if _ID_WORD.search(text) or _RECORD_NAME.search(text):
        return IdentifierName.CERTAIN
    has_entity = _SUBJECT.search(text) or _ENTITY.search(text)
    # A leading number word may denote a count: `num_child`.
    if has_entity and (_NAME_WORD.search(text) or _NUMBER_WORD.fullmatch(text.split()[-1])):
        return IdentifierName.CERTAIN
    is_possible_name = has_entity or _NAME_WORD.search(text)
    return IdentifierName.POSSIBLE if is_possible_name else IdentifierName.NONE


def is_subject_name(name: str) -> bool:
    """Return whether `name` mentions the subjects of a study, as `patient` does."""
    return bool(_SUBJECT.search(normalize_name(name)))


def is_record_number_name(name: str) -> bool:
    """Return whether distinct whole numbers under `name` would number the records."""
    text = normalize_name(name)
    if classify_identifier_name(name) or _ROW_NAME.fullmatch(text):
        return True
    if not text or is_quantity_name(name):
        return False
    last_word = text.split()[-1]
    # `Nº de hijos` and `n` are counts.
    has_prefix = bool(_NUMBER_PREFIX.match(name)) and not last_word.endswith("s")
    has_suffix = last_word != "n" and bool(_NUMBER_WORD.fullmatch(last_word))
    return has_prefix or has_suffix or text == "hospital"


def is_quantity_name(name: str) -> bool:
    return bool(_QUANTITY.search(normalize_name(name)))


def is_category_name(name: str) -> bool:
    return bool(_CATEGORY.search(normalize_name(name)))


def get_time_unit_rank(name: str) -> int | None:
    """Return 0 if `name` is a year, and higher ranks for finer calendar units, else None."""
    text = _TIME_FILLER.sub("", normalize_name(name)).strip()
    return next((rank for rank, unit in enumerate(_TIME_UNITS) if unit.fullmatch(text)), None)


def is_time_name(name: str) -> bool:
    text = _TIME_FILLER.sub("", normalize_name(name)).strip()
    return get_time_unit_rank(name) is not None or bool(_TIME_WORD.fullmatch(text))
