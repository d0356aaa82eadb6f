"""Translated names of built-in datasets, column kinds and exclusion reasons."""

import re
from functools import cache

from descentlab.app.messages.i18n import _, get_language, pgettext
from descentlab.data.table import ColumnKind, ExclusionReason


def get_source_title(key: str) -> str:
    """Return the title of the built-in table or generator `key`."""
    return {
        "iris": _("Iris"),
        "breast_cancer": _("Breast cancer"),
        "wine": _("Wine"),
        "apgar_simulated": _("Apgar (simulated)"),
        "blobs": _("Blobs"),
        "separable": _("Separable"),
        "overlapping": _("Overlapping"),
        "imbalanced": _("Imbalanced"),
        "outlier": _("An outlier"),
        "badly_scaled": _("Badly scaled"),
        "correlated": _("Correlated"),
        "moons": _("Moons"),
        "circles": _("Circles"),
        "xor": _("XOR"),
        "spiral": _("Spiral"),
        "line": _("A line"),
        "line_outliers": _("A line with outliers"),
        "wave": _("A wave"),
        "plane": _("A plane"),
        "sparse": _("Few useful features"),
    }[key]


def translate_name(text: str) -> str:
    """Translate a name that the app itself gave to a column or class. Others are unchanged."""
    if match := re.fullmatch(r"column (\d+)((?: [=≠<>≤≥] .*)?)", text):
        return _("column {position}").format(position=match[1]) + match[2]
    return _get_name_translations(get_language()).get(text, text)


@cache
def _get_name_translations(_language: str) -> dict[str, str]:
    return {
        "sepal length (cm)": _("sepal length (cm)"),
        "sepal width (cm)": _("sepal width (cm)"),
        "petal length (cm)": _("petal length (cm)"),
        "petal width (cm)": _("petal width (cm)"),
        "species": _("species"),
        "Breast cancer": _("Breast cancer"),
        "diagnosis": _("diagnosis"),
        "malignant": _("malignant"),
        "benign": _("benign"),
        "Wine": _("Wine"),
        "Pasted cells": _("Pasted cells"),
        "cultivar": _("cultivar"),
        "normal": _("normal"),
        "low score": _("low score"),
        "Record": _("Record"),
        "Duration": _("Duration"),
        "Baseline": pgettext("heart rate", "Baseline"),
        "Accelerations": _("Accelerations"),
        "Decelerations": _("Decelerations"),
    }


def get_kind_name(kind: ColumnKind) -> str:
    return {
        ColumnKind.NUMBER: _("number"),
        ColumnKind.CATEGORY: _("category"),
        ColumnKind.TEXT: _("text"),
        ColumnKind.DATE: _("date"),
    }[kind]


def describe_exclusion(reason: ExclusionReason) -> str:
    return {
        ExclusionReason.INDEX: _("row index"),
        ExclusionReason.IDENTIFIER: _("identifier"),
        ExclusionReason.TEXT: _("free text"),
        ExclusionReason.DATE: _("date or time"),
        ExclusionReason.CONSTANT: _("constant"),
        ExclusionReason.MOSTLY_EMPTY: _("mostly empty"),
        ExclusionReason.MANY_CATEGORIES: _("too many categories"),
        ExclusionReason.APGAR_SCORE: _("an Apgar score"),
        ExclusionReason.APGAR_RECIPE: _("not in the lab's recipe"),
        ExclusionReason.BY_USER: _("your choice"),
        ExclusionReason.DECLARED: _("marked so in the file"),
        ExclusionReason.GROUP: _("repeating identifier"),
        ExclusionReason.AFTER_BIRTH: _("measured after birth"),
    }[reason]
