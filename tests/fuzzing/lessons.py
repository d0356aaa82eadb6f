"""The built-in lessons with a changed value, key, line or character."""

import re

from descentlab import resources
from descentlab.app.lessons.tab_schemas import TAB_SCHEMAS
from descentlab.app.messages import lessons as _messages  # noqa: F401  Registers its errors.
from descentlab.data.lessons.loader import load_lesson
from descentlab.data.lessons.settings import SETUP_TYPES
from support.input_files import FIXTURES

VALUES = [
    *("0", "-1", "1", "2.5", "1e308", "-1e308", "inf", "nan", "9" * 400, "9" * 5000, "true"),
    *('""', '"end"', '"sgd"', '"adam"', '"xor"', '"\\u0000"', "1979-05-27", "07:32:00", "[]", "{}"),
    *("[[]]", "[{}]", "[1, 2]", '["svm"]', "[true]", "{ min = 1 }", "{ max = nan }", "{ en = 1 }"),
]

FORMULA_FRAGMENTS = [*"{}^_&$", "x^{", r"\\sqrt{", r"\\frac", r"\\left(", r"\\begin{matrix}"]


def mutate_text(rng, text):
    names = [key for tab in TAB_SCHEMAS for key in (*SETUP_TYPES[tab], *TAB_SCHEMAS[tab].metrics)]
    for _change in range(rng.randint(1, 2)):
        position, value, name = rng.randrange(len(text)), rng.choice(VALUES), rng.choice(names)
        pattern, replacement = rng.choice(
            [
                (r'(?<== )("[^"\n]+"|[-\d.e]+|\[[^\]\n]*\]|true|false)', value),
                (r"(?<=setup = \{)", f" {name} = {value},"),
                (r"(?<=\[\[step.goal\]\]\n)", f"{name} = {value}\n"),
                (r"(?m)^.*\n", ""),
                (r"\w+(?= =)", name),
                (r"(?<=\$)[^$]", rng.choice(FORMULA_FRAGMENTS) * rng.choice([1, 1, 30])),
                (r"(?s).", rng.choice("[]{}\"'=.,#\n\0é")),
            ]
        )
        if match := re.compile(pattern).search(text, position):
            text = text[: match.start()] + replacement + text[match.end() :]
    return text


def check_lesson(rng, directory):
    originals = [*(resources.DIRECTORY / "lessons").glob("*.lesson"), *FIXTURES.glob("*.lesson")]
    text = rng.choice(sorted(originals)).read_text(encoding="utf-8")
    path = directory / "input.lesson"
    path.write_text(mutate_text(rng, text), encoding="utf-8")
    load_lesson(path, TAB_SCHEMAS)
