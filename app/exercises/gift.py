"""Exercises as numerical questions in Moodle's GIFT format."""

import html
import re

from descentlab.app.exercises.blocks import format_given, render_html
from descentlab.app.exercises.generation import Exercise, ExerciseSet
from descentlab.app.exercises.solution import describe_solution
from descentlab.app.exercises.statement import describe_setup, describe_task, format_graded_sum
from descentlab.app.messages.exercises import describe_faults, get_question_title
from descentlab.app.messages.i18n import _
from descentlab.core.descent.exercises.variants import Variant

_MAX_TITLE_LENGTH = 80  # Moodle cuts a name at 255 characters.


def format_gift(exercise_set: ExerciseSet) -> str:
    """Each exercise has a category, from which a quiz can draw a random variant."""
    entries = []
    for exercise in exercise_set.exercises:
        entries.append(f"$CATEGORY: {_format_category(exercise_set, exercise)}")
        title = html.escape(exercise.source.title[:_MAX_TITLE_LENGTH], quote=False)
        width = len(str(len(exercise.variants)))  # Moodle sorts names as text.
        for number, variant in enumerate(exercise.variants, 1):
            name = f"{get_question_title(exercise.question)} {number:0{width}} ({title})"
            entries.append(_format_question(name, variant))
    return "\n\n".join(entries) + "\n"


def _format_category(exercise_set: ExerciseSet, exercise: Exercise) -> str:
    """Moodle does not unescape a category, and splits it at "/", so punctuation is left out."""
    source = exercise.source
    names = (
        exercise_set.title,
        f"{source.number} {source.title}" if source.number else source.title,
        get_question_title(exercise.question),
    )
    words = (re.findall(r"\w[\w.-]*", name[:_MAX_TITLE_LENGTH]) for name in names)
    return "/".join(" ".join(each) or "-" for each in words)


def _escape_gift(text: str) -> str:
    return re.sub(r"[\\~=#{}:]", r"\\\g<0>", text)


def _format_question(name: str, variant: Variant) -> str:
    grading, question = variant.grading, variant.instance.question

    def format_answer(credit: str, value: float, tolerance: float, feedback: list[str]) -> str:
        numbers = (f"{each:z.{grading.decimal_count + 1}f}" for each in (value, tolerance))
        return f"={credit}{':'.join(numbers)}#{_escape_gift(render_html(feedback))}"

    request = _("Enter {quantity}, to within {tolerance}.").format(
        quantity=format_graded_sum(variant), tolerance=format_given(grading.tolerance)
    )
    text = render_html([*describe_setup(variant.instance), describe_task(variant), request])
    lines = [
        f"::{_escape_gift(name)}::[html]{_escape_gift(text)}{{#",
        format_answer("", grading.answer, grading.tolerance, [_("That is right.")]),
        *(
            format_answer("%0%", value, tolerance, describe_faults(codes, question))
            for codes, value, tolerance in grading.wrong_answers
        ),
        f"####{_escape_gift(render_html(describe_solution(variant)))}",
        "}",
    ]
    return "\n".join(lines)
