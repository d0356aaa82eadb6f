"""A reader of numerical GIFT questions, with the rules of Moodle's importer and grader."""

import re
from typing import NamedTuple


class Answer(NamedTuple):
    fraction: float
    value: float
    tolerance: float
    feedback: str


class GiftQuestion(NamedTuple):
    category: str
    name: str
    text: str
    answers: list[Answer]
    general_feedback: str

    def grade_response(self, response):
        """Return the first answer whose interval holds `response`, or None."""
        return next((x for x in self.answers if abs(response - x.value) <= x.tolerance), None)


def parse_gift(text):
    questions, category = [], ""
    for entry in re.split(r"\n\s*\n", text.strip()):
        assert not re.search(r"^\s*//", entry, re.MULTILINE), "the importer drops comment lines"
        if entry.startswith("$CATEGORY:"):
            category = entry.removeprefix("$CATEGORY:").strip()
        else:
            questions.append(_parse_question(category, entry))
    return questions


def _parse_question(category, entry):
    # Escaped characters move to a private-use plane, so that each remaining symbol is syntax.
    entry = re.sub(r"\\([\\:#={}~])", lambda match: chr(0xF0000 + ord(match[1])), entry)
    plain = r"[^\\:#={}~]*"
    pattern = rf"::({plain})::\[html\]({plain})\{{#([^{{}}~]*)####({plain})\}}"
    name, text, body, general = re.fullmatch(pattern, entry).groups()
    first, *items = body.split("=")
    assert items and not first.strip()
    answers = []
    for item in items:
        pattern = rf"(?:%(\d\d?)%)?(-?[\d.]+):([\d.]+)#({plain})"
        weight, value, tolerance, feedback = re.fullmatch(pattern, item).groups()
        fraction = int(weight or 100) / 100
        answers.append(Answer(fraction, float(value), float(tolerance), _unescape(feedback)))
    return GiftQuestion(category, _unescape(name), _unescape(text), answers, _unescape(general))


def _unescape(text):
    return "".join(chr(ord(each) % 0xF0000) for each in text).strip()
