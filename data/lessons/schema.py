"""Lesson formats 1 and 2. Each field's name is a public key."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from descentlab.data.lessons.validation import Integer, TypesByKey

RawTable = dict[str, object]  # Its keys depend on the lesson's tab.
_Paragraphs = Annotated[str, Meta(title="text", pattern=r"\S", max_length=3000)]


@dataclass(frozen=True)
class TabSchema:
    """What a tab offers to lessons besides its settings. The application declares it."""

    controls: Collection[str]
    panels: tuple[str, ...]
    default_panels: tuple[str, ...]
    metrics: TypesByKey
    fraction_keys: frozenset[str]  # The metrics and settings that range from 0 to 1.
    auxiliary_panels: tuple[str, ...] = ()  # A step cannot show only these.


class Translations(Struct, forbid_unknown_fields=True):
    en: _Paragraphs | None = None
    es: _Paragraphs | None = None

    def __post_init__(self) -> None:
        if not (self.en or self.es):
            raise ValueError("at least one language is required")


Text = _Paragraphs | Translations


class QuestionTable(Struct, forbid_unknown_fields=True):
    text: Text
    answer: float
    choices: Annotated[tuple[Text, ...], Meta(max_length=8)] = ()
    tolerance: object = None  # A number. It is ignored if there are choices.


class StepTable(Struct, forbid_unknown_fields=True):
    text: Text
    setup: RawTable = {}
    controls: tuple[str, ...] | None = None
    panels: tuple[str, ...] | None = None
    question: QuestionTable | None = None
    goal: Annotated[tuple[RawTable, ...], Meta(max_length=6)] = ()
    hint: Text | None = None
    explanation: Text | None = None
    writing: Text | None = None


class LessonFile(Struct, forbid_unknown_fields=True):
    title: Text
    step: Annotated[tuple[StepTable, ...], Meta(min_length=1, max_length=50)]
    version: Integer = 1
    summary: Text | None = None
    tab: Literal["descent", "classifiers"] = "descent"
    experiment: str | None = None
