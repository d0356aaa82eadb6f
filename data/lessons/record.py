"""A student's record of one lesson: `.record` files. Each field's name is a public key."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from descentlab.core.errors import DescentLabError
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import decode_document
from descentlab.data.experiments.serialization import Schema, Text, convert
from descentlab.data.files import write_user_file

_MAX_BYTES = 200_000_000


@dataclass(eq=False)
class NotARecordError(DescentLabError):
    template = "{name} is not a lesson record of format 1"
    name: str


@dataclass(eq=False)
class NoRecordsError(DescentLabError):
    template = "{directory} contains no .record file"
    directory: Path


class StepRecord(Schema):
    question: Text  # Empty, like the answers, if the step asks nothing.
    first_answer: Text
    is_first_answer_correct: bool | None  # None if there is no answer.
    is_done: bool
    used_hint: bool
    written_answer: Text


class LessonRecord(Schema, kw_only=True):
    format: Literal["descentlab-record"]
    version: Literal[1]
    student: Text
    lesson: Text  # The lesson's file name, which is the same in every language.
    title: Text
    saved_at: Text  # ISO 8601, by the student's clock.
    comment: Text
    steps: Annotated[tuple[StepRecord, ...], msgspec.Meta(max_length=50)]
    final_values: dict[Text, Text | float | bool | None]  # Metrics and settings, by lesson key.
    final_state: dict[str, object]  # The document of a saved experiment.


def save_record(record: LessonRecord, path: Path) -> None:
    with write_user_file(path) as temporary_path:
        temporary_path.write_bytes(msgspec.json.format(msgspec.json.encode(record)))


def load_record(path: Path) -> LessonRecord:
    try:
        with path.open("rb") as file:
            return convert(json.loads(file.read(_MAX_BYTES)), LessonRecord)
    except ValueError, RecursionError, DescentLabError:
        raise NotARecordError(path.name) from None


def load_final_state(path: Path) -> Experiment:
    return decode_document(load_record(path).final_state, path.name)
