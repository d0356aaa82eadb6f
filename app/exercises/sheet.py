"""The printable sheet and its worked key, each as one self-contained HTML page."""

import hashlib
from pathlib import Path

from descentlab.app.exercises.blocks import format_given, render_html
from descentlab.app.exercises.generation import Exercise, ExerciseSet
from descentlab.app.exercises.solution import describe_solution
from descentlab.app.exercises.statement import (
    describe_setup,
    describe_task,
    format_component,
    format_graded_sum,
    list_requested_indices,
)
from descentlab.app.export.html_template import render_template
from descentlab.app.messages.exercises import (
    describe_adaptation,
    get_fault_name,
    get_question_title,
)
from descentlab.app.messages.i18n import _
from descentlab.core.descent.exercises.variants import Variant

_TEMPLATE = Path(__file__).with_name("sheet.html.jinja")


def format_sheet(exercise_set: ExerciseSet) -> str:
    """Each variant number begins a page, which holds that variant of every exercise."""
    return _render_page(exercise_set, is_key=False)


def format_key(exercise_set: ExerciseSet) -> str:
    return _render_page(exercise_set, is_key=True)


def _render_page(exercise_set: ExerciseSet, is_key: bool) -> str:
    exercises = exercise_set.exercises
    pages = [
        [_describe_item(each, each.variants[index], is_key) for each in exercises]
        for index in range(len(exercises[0].variants))
    ]
    # It pairs a sheet with its key. The seed would let a student with the file make the key.
    answers = [f"{each.grading.answer:.6g}" for exercise in exercises for each in exercise.variants]
    digest = hashlib.sha256(" ".join(answers).encode()).hexdigest()[:6]
    notes = dict.fromkeys(describe_adaptation(x) for each in exercises for x in each.adaptations)
    title = exercise_set.title
    return render_template(
        _TEMPLATE,
        title=_("{title}: worked key").format(title=title) if is_key else title,
        pages=pages,
        is_key=is_key,
        notes=[_("Seed {seed}.").format(seed=exercise_set.seed), *notes] if is_key else [],
        format_variant=lambda number: _("Variant {number}, set {digest}").format(
            number=number, digest=digest
        ),
        name_label=_("Name"),
    )


def _describe_item(exercise: Exercise, variant: Variant, is_key: bool) -> dict[str, object]:
    item: dict[str, object] = {
        "heading": get_question_title(exercise.question),
        "scene": exercise.source.title if exercise.source.number else "",
        "statement": render_html([*describe_setup(variant.instance), describe_task(variant)]),
    }
    grading, total = variant.grading, format_graded_sum(variant)
    if not is_key:
        blanks = [format_component(variant.instance, i) for i in list_requested_indices(variant)]
        return item | {"blanks": list(dict.fromkeys([*blanks, total]))}
    tolerance = _("Accept {quantity} to within {tolerance}.").format(
        quantity=total, tolerance=format_given(grading.tolerance)
    )
    return item | {
        "solution": render_html([*describe_solution(variant), tolerance]),
        "fault_caption": _("Known faults give these values:"),
        "faults": [
            (
                f"{each.value:z.{grading.decimal_count}f}".replace("-", "−"),
                "; ".join(get_fault_name(code, exercise.question) for code in each.codes),
            )
            for each in grading.wrong_answers
        ],
    }
