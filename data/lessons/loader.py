"""Reading `.lesson` files. They are TOML and contain only values, so nothing in them can run."""

import math
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec.structs import asdict

from descentlab import resources
from descentlab.core.errors import DescentLabError, OutOfRangeError, check_range
from descentlab.data.experiments import experiment_file
from descentlab.data.experiments.comparison_state import create_initial_state
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.lessons.formulas import FormulaError, estimate_cost, typeset_formula
from descentlab.data.lessons.lesson import (
    Goal,
    Interval,
    Lesson,
    LocalizedText,
    Question,
    Step,
    TabState,
)
from descentlab.data.lessons.markup import list_formulas
from descentlab.data.lessons.schema import (
    LessonFile,
    QuestionTable,
    RawTable,
    StepTable,
    TabSchema,
    Text,
)
from descentlab.data.lessons.settings import SETTING_TYPES, apply_setup
from descentlab.data.lessons.validation import (
    Integer,
    MissingEntryError,
    ValidationError,
    WrongTypeError,
    attach_error_path,
    convert_table,
    convert_value,
    create_choice_type,
)

VERSION = 2
MAX_BYTES = 100_000
_MAX_TOTAL_FORMULA_COST = 50_000  # About a thousand short formulas.
_MAX_DOTS_PER_LINE = 100  # tomllib's memory grows as the square of a dotted key's length.
_MAX_REASON_LENGTH = 100


@dataclass(eq=False)
class InvalidLessonError(DescentLabError):
    template = "cannot load the lesson {name!r}: {cause}"
    name: str
    cause: Exception


@dataclass(eq=False)
class TomlSyntaxError(DescentLabError):
    template = "invalid TOML (line {line}): {reason}"
    line: int | None
    reason: str


class NotUtf8Error(DescentLabError):
    template = "the file is not valid UTF-8"


@dataclass(eq=False)
class LessonTooLargeError(DescentLabError):
    template = "the file is larger than {limit} bytes"
    limit: int


@dataclass(eq=False)
class LessonVersionError(DescentLabError):
    template = "lesson format {version} is not supported"
    version: int


def load_builtin_lessons(schemas: Mapping[str, TabSchema]) -> list[Lesson]:
    """Their formulas are checked by a test, so that the list opens without typesetting them."""
    paths = sorted((resources.DIRECTORY / "lessons").glob("*.lesson"))
    return [_create_lesson(_parse_toml(path.read_bytes()), path, schemas) for path in paths]


def load_lesson(path: Path, schemas: Mapping[str, TabSchema]) -> Lesson:
    """Load the lesson at `path`, given the `schemas` by tab, or raise `InvalidLessonError`."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        lesson = _create_lesson(_parse_toml(content), path, schemas)
        _check_formulas(lesson)
    except DescentLabError as error:
        raise InvalidLessonError(path.name, error) from None
    return lesson


def _check_formulas(lesson: Lesson) -> None:
    formulas = [
        (f"step[{position}].{path}", formula)
        for position, step in enumerate(lesson.steps, 1)
        for path, text in step.collect_texts().items()
        if text.is_markdown
        for markdown in text.translations.values()
        for formula in list_formulas(markdown)
    ]
    total_cost = 0
    for path, formula in formulas:  # The cheap checks of all precede the typesetting of any.
        with attach_error_path(path):
            total_cost += estimate_cost(formula)
            if total_cost > _MAX_TOTAL_FORMULA_COST:
                raise FormulaError(formula.source, "count")
    for path, formula in formulas:
        with attach_error_path(path):
            typeset_formula(formula)


def _parse_toml(content: bytes) -> RawTable:
    if len(content) > MAX_BYTES:
        raise LessonTooLargeError(MAX_BYTES)
    try:
        text = content.decode("utf-8-sig")
        for line_number, line in enumerate(text.split("\n"), 1):
            if line.count(".") > _MAX_DOTS_PER_LINE:
                reason = f"More than {_MAX_DOTS_PER_LINE} dots in one line"
                raise TomlSyntaxError(line_number, reason)
        return tomllib.loads(text, parse_float=_parse_float)
    except UnicodeDecodeError:
        raise NotUtf8Error from None
    except tomllib.TOMLDecodeError as error:
        raise TomlSyntaxError(error.lineno, error.msg[:_MAX_REASON_LENGTH]) from None
    except (ValueError, RecursionError) as error:
        raise TomlSyntaxError(None, str(error)[:_MAX_REASON_LENGTH]) from None


def _parse_float(literal: str) -> object:
    """Make `1e3` valid as an integer, and `nan` and `inf` invalid as any type."""
    number = float(literal)
    if not math.isfinite(number):
        return object()
    return int(number) if number.is_integer() else number


def _create_lesson(document: RawTable, path: Path, schemas: Mapping[str, TabSchema]) -> Lesson:
    # The version comes first, since a newer format may have other keys.
    if (version := convert_value(document.get("version", VERSION), Integer, "version")) > VERSION:
        raise LessonVersionError(version)
    file: LessonFile = convert_value(document, LessonFile, "")
    schema, title = schemas[file.tab], _create_text(file.title)
    state = _load_initial_state(file, path)
    if file.version < 2 and isinstance(state, DescentState):  # Its texts refer to the table.
        state = replace(state, view=replace(state.view, shows_step_table=True))
    step, steps = Step(state, (), schema.default_panels, title), []
    for position, table in enumerate(file.step, 1):
        step = _create_step(table, step, file, schema, f"step[{position}]")
        steps.append(step)
    summary = _create_optional_text(file.summary)
    return Lesson(path.stem, file.tab, title, summary, tuple(steps), file.version)


def _load_initial_state(file: LessonFile, path: Path) -> TabState:
    name, is_descent = file.experiment, file.tab == "descent"
    if name is None:
        return DescentState() if is_descent else create_initial_state()
    with attach_error_path("experiment"):
        # An untrusted lesson must not read from other directories or hosts.
        if not re.fullmatch(r"[^/\\:\0]{1,200}", name) or not experiment_file.is_experiment(
            Path(name)
        ):
            raise WrongTypeError("file")
        load = (
            experiment_file.load_descent_state
            if is_descent
            else experiment_file.load_comparison_state
        )
        return load(path.with_name(name))


def _create_step(
    table: StepTable, previous: Step, file: LessonFile, schema: TabSchema, path: str
) -> Step:
    """The state, controls and panels default to those of the `previous` step."""
    controls, panels, is_markdown = previous.controls, previous.panels, file.version >= 2
    if table.controls is not None:
        controls = _check_choices(table.controls, schema.controls, f"{path}.controls")
    if table.panels is not None:
        panels = _check_choices(table.panels, schema.panels, f"{path}.panels")
    if set(panels).issubset(schema.auxiliary_panels):
        raise ValidationError(f"{path}.panels", WrongTypeError("panels"))
    return Step(
        apply_setup(previous.state, table.setup, f"{path}.setup"),
        controls,
        panels,
        _create_text(table.text, is_markdown),
        _create_question(table.question, f"{path}.question", is_markdown)
        if table.question
        else None,
        tuple(
            _create_goal(goal, file.tab, schema, f"{path}.goal[{position}]", is_markdown)
            for position, goal in enumerate(table.goal, 1)
        ),
        _create_optional_text(table.hint, is_markdown),
        _create_optional_text(table.explanation, is_markdown),
        _create_optional_text(table.writing, is_markdown),
    )


def _check_choices(keys: tuple[str, ...], choices: Collection[str], path: str) -> tuple[str, ...]:
    for key in keys:
        convert_value(key, create_choice_type(*choices), path)
    return keys


def _create_question(table: QuestionTable, path: str, is_markdown: bool) -> Question:
    text, answer = _create_text(table.text, is_markdown), table.answer
    if table.choices:
        with attach_error_path(f"{path}.answer"):
            if not answer.is_integer():
                raise WrongTypeError("integer")
            check_range("answer", answer, 1, len(table.choices))
        choices = tuple(_create_text(choice, is_markdown) for choice in table.choices)
        return Question(text, choices, int(answer), 0.0)
    tolerance = abs(answer) / 100 if table.tolerance is None else table.tolerance
    tolerance = convert_value(tolerance, float, f"{path}.tolerance")
    with attach_error_path(f"{path}.tolerance"):
        check_range("tolerance", tolerance, 0, math.inf)
    return Question(text, (), answer, tolerance)


def _create_goal(
    table: RawTable, tab: str, schema: TabSchema, path: str, is_markdown: bool
) -> Goal:
    types = {
        key: value_type | Interval if value_type in (Integer, float) else value_type
        for key, value_type in {**SETTING_TYPES[tab], **schema.metrics}.items()
    }
    conditions = convert_table(table, {"text": Text, **types}, path)
    text = conditions.pop("text", None)
    if not conditions:
        raise ValidationError(path, WrongTypeError("condition"))
    if text is None:
        raise ValidationError(f"{path}.text", MissingEntryError())
    for key, value in conditions.items():
        with attach_error_path(f"{path}.{key}"):
            minimum = value.minimum if isinstance(value, Interval) else value
            if isinstance(value, Interval) and (value == Interval() or minimum > value.maximum):
                raise WrongTypeError("range")
            if key in schema.fraction_keys and minimum > 1:  # 90 for 90% could never be met.
                raise OutOfRangeError(key, minimum, 0, 1)
    return Goal(_create_text(text, is_markdown), conditions)


def _create_text(text: Text, is_markdown: bool = False) -> LocalizedText:
    translations = {"en": text} if isinstance(text, str) else asdict(text)
    normalize = str.strip if is_markdown else _unwrap_lines
    texts = {code: normalize(raw) for code, raw in translations.items() if raw}
    return LocalizedText(texts, is_markdown)


def _create_optional_text(text: Text | None, is_markdown: bool = False) -> LocalizedText | None:
    return None if text is None else _create_text(text, is_markdown)


def _unwrap_lines(text: str) -> str:
    """A blank line starts a paragraph. Any other line break becomes a space."""
    paragraphs = re.split(r"\n[ \t]*\n\s*", text.strip())
    return "\n\n".join(re.sub(r"[ \t\n]+", " ", paragraph) for paragraph in paragraphs)
