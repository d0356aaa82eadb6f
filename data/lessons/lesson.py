"""A lesson as an immutable value: steps that set up a tab, ask a question and check goals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from descentlab.core.hyperparameters import SettingValue
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.experiments.descent_state import DescentState

type TabState = DescentState | ComparisonState
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class LocalizedText:
    translations: Mapping[str, str]  # By language code.
    is_markdown: bool = False

    def get_translation(self, language: str) -> str:
        return self.translations.get(language) or next(iter(self.translations.values()))


class Interval(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    minimum: float = msgspec.field(default=-math.inf, name="min")
    maximum: float = msgspec.field(default=math.inf, name="max")


@dataclass(frozen=True)
class Goal:
    text: LocalizedText
    conditions: Mapping[str, SettingValue | Interval]  # By the key of a setting or a metric.

    def is_met(self, values: Mapping[str, object]) -> bool:
        return all(_is_match(values[key], expected) for key, expected in self.conditions.items())


@dataclass(frozen=True)
class Question:
    text: LocalizedText
    choices: tuple[LocalizedText, ...]  # Empty if the answer is a typed number.
    answer: float  # The number, or the position of the correct choice, counted from 1.
    tolerance: float

    def is_correct(self, answer: float) -> bool:
        return abs(answer - self.answer) <= self.tolerance + _RELATIVE_TOLERANCE * abs(self.answer)


@dataclass(frozen=True)
class Step:
    state: TabState
    controls: tuple[str, ...]
    panels: tuple[str, ...]
    text: LocalizedText
    question: Question | None = None
    goals: tuple[Goal, ...] = ()
    hint: LocalizedText | None = None
    explanation: LocalizedText | None = None
    writing_prompt: LocalizedText | None = None  # Asks for an answer in words, which is not graded.

    def collect_texts(self) -> dict[str, LocalizedText]:
        """Return the step's texts, by their paths in its table of the file."""
        texts = {"text": self.text, "hint": self.hint, "explanation": self.explanation}
        texts["writing"] = self.writing_prompt
        if self.question is not None:
            texts["question.text"] = self.question.text
            for position, choice in enumerate(self.question.choices, 1):
                texts[f"question.choices[{position}]"] = choice
        for position, goal in enumerate(self.goals, 1):
            texts[f"goal[{position}].text"] = goal.text
        return {path: text for path, text in texts.items() if text is not None}


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str  # The file name, without its suffix.
    tab: str
    title: LocalizedText
    summary: LocalizedText | None
    steps: tuple[Step, ...]
    version: int  # Of the file format.


def _is_match(actual: object, expected: object) -> bool:
    if isinstance(expected, Interval):
        return isinstance(actual, int | float) and expected.minimum <= actual <= expected.maximum
    if isinstance(expected, tuple) and isinstance(actual, tuple):
        return len(actual) == len(expected) and all(map(_is_match, actual, expected, strict=True))
    if isinstance(expected, float) and isinstance(actual, int | float):
        absolute_tolerance = 1e-12 if expected == 0 else 0
        return math.isclose(
            actual, expected, rel_tol=_RELATIVE_TOLERANCE, abs_tol=absolute_tolerance
        )
    return actual == expected
