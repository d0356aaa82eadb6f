"""`descentlab exercises`: seeded variants of an experiment's scenes, for Moodle or for paper."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.progress_bar import (
    show_progress,
    show_reading_progress,
    show_saving_progress,
)
from descentlab.app.cli.text_table import format_table
from descentlab.app.exercises.generation import (
    DEFAULT_VARIANT_COUNT,
    Exercise,
    ExerciseSource,
    generate_exercises,
    list_sources,
)
from descentlab.app.exercises.outputs import OUTPUTS
from descentlab.app.exercises.statement import format_graded_sum
from descentlab.app.messages.exercises import (
    describe_adaptation,
    describe_exclusion,
    get_question_title,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import truncate_text
from descentlab.app.runtime.console import print_json
from descentlab.core.descent.exercises.questions import Question
from descentlab.data.experiments.experiment_file import load_experiment
from descentlab.data.output_paths import check_output_path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="X.descent", help=_("a saved experiment"))
    parser.add_argument(
        "--ask",
        type=_parse_questions,
        action="extend",
        metavar="QUESTIONS",
        help=_("a list from weights,loss,gradient,rate (all that apply)"),
    )
    parser.add_argument(
        "--scene",
        type=_parse_scene,
        action="append",
        metavar="N[:QUESTIONS]",
        help=_(
            "a scene's number, or 0 for the saved view, with its own questions if given; can be"
            " repeated (every scene)"
        ),
    )
    parser.add_argument(
        "--variants",
        type=int,
        default=DEFAULT_VARIANT_COUNT,
        metavar="N",
        help=_("How many versions of each question to make."),
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help=_("The same seed gives the same variants.")
    )
    for key, output in OUTPUTS.items():
        parser.add_argument(
            f"--{key}", type=Path, metavar=f"X{output.suffix}", help=_(output.title)
        )


def run_command(args: Namespace) -> int:
    paths = {key: path for key in OUTPUTS if (path := getattr(args, key))}
    _check_paths(paths, args.file)
    with show_reading_progress(args.file):
        sources = list_sources(load_experiment(args.file), _("Current view"))
    questions, notes = _select_questions(sources, args)
    with show_progress(_("Making the variants…")) as progress:
        exercise_set = generate_exercises(
            args.file.stem, questions, args.variants, args.seed, progress
        )
    for key, path in paths.items():
        with show_saving_progress(path):
            OUTPUTS[key].write_file(exercise_set, path)
    exercises = exercise_set.exercises
    notes += dict.fromkeys(describe_adaptation(x) for each in exercises for x in each.adaptations)
    if args.json:
        items = list(map(_serialize_exercise, exercises))
        print_json({"seed": args.seed, "exercises": items, "notes": notes})
        return 0
    rows = [
        [truncate_text(each.source.title), get_question_title(each.question), str(args.variants)]
        for each in exercises
    ]
    table = format_table([[_("Scene"), _("Question"), _("Variants")], *rows], text_column_count=2)
    results = [_("Saved {name}.").format(name=path) for path in paths.values()]
    results = results or [_("Nothing was saved: add --gift, --sheet or --key.")]
    print(*table, "", *notes, *results, sep="\n")
    return 0


def _parse_questions(text: str) -> list[Question]:
    try:
        return [Question(name.strip().lower()) for name in text.split(",")]
    except ValueError:
        message = _("“{text}” is not a list from {choices}")
        raise ArgumentTypeError(message.format(text=text, choices=",".join(Question))) from None


def _parse_scene(text: str) -> tuple[int, list[Question]]:
    number, separator, questions = text.partition(":")
    return int(number), _parse_questions(questions) if separator else []


def _check_paths(paths: dict[str, Path], input_path: Path) -> None:
    for key, path in paths.items():
        if path.suffix.lower() != (suffix := OUTPUTS[key].suffix):
            message = _("The name after --{option} must end in {suffix}.")
            raise UsageError(message.format(option=key, suffix=suffix))
        check_output_path(path, [input_path])
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise UsageError(_("The sheet and its key need different files."))


def _select_questions(
    sources: list[ExerciseSource], args: Namespace
) -> tuple[dict[ExerciseSource, list[Question]], list[str]]:
    """Return the questions that apply, with notes on the others.

    Raises:
        UsageError: If a scene or a question that `args` names would get no exercise.
    """
    scenes = args.scene or [(source.number, []) for source in sources[1:] or sources]
    selected: dict[ExerciseSource, list[Question]] = {}
    omitted: dict[tuple[ExerciseSource, Question], str] = {}
    for number, own_questions in scenes:
        if not 0 <= number < len(sources):
            message = _("There is no scene {number}: this file has {count}.")
            raise UsageError(message.format(number=number, count=len(sources) - 1))
        source, requested = sources[number], own_questions or args.ask or list(Question)
        questions = selected.setdefault(source, [])
        for question in requested:
            if exclusion := source.find_exclusion(question):
                omitted[source, question] = _("“{title}” has no “{question}”. {reason}").format(
                    title=truncate_text(source.title),
                    question=get_question_title(question),
                    reason=describe_exclusion(exclusion),
                )
                if own_questions:
                    raise UsageError(omitted[source, question])
            elif question not in questions:
                questions.append(question)
    asked = {question for questions in selected.values() for question in questions}
    for (source, question), message in omitted.items():
        is_unasked = question not in asked and (args.ask or not asked)
        if is_unasked or (args.scene and not selected[source]):
            raise UsageError(message)
    return selected, list(omitted.values())


def _serialize_exercise(exercise: Exercise) -> dict[str, object]:
    variants = [
        {
            "values": variant.values,
            "quantity": format_graded_sum(variant),
            "answer": variant.grading.answer,
            "tolerance": variant.grading.tolerance,
            "wrong_answers": [each._asdict() for each in variant.grading.wrong_answers],
        }
        for variant in exercise.variants
    ]
    return {
        "scene": exercise.source.number,
        "title": exercise.source.title,
        "question": exercise.question,
        "variants": variants,
    }
