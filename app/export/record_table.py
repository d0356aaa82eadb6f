"""A directory of lesson records as one table, with a row for each file."""

from dataclasses import dataclass
from pathlib import Path

from descentlab.app.export.text import CsvFormat, write_csv
from descentlab.app.messages import records as _messages  # noqa: F401  Registers its errors.
from descentlab.app.messages.formatter import format_message
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.lessons import RECORD_SUFFIX
from descentlab.data.lessons.record import LessonRecord, NoRecordsError, load_record

type Row = dict[str, object]
_LEADING_COLUMNS = (
    *("file", "student", "lesson", "saved_at", "steps_done", "steps"),
    *("first_answers_correct", "questions", "comment", "problem"),
)


@dataclass(frozen=True)
class RecordTable:
    rows: list[Row]

    @property
    def problems(self) -> list[str]:
        """A message for each file that could not be read. Such a file still has a row."""
        return [str(row["problem"]) for row in self.rows if "problem" in row]

    def write_csv(self, path: Path, csv_format: CsvFormat) -> None:
        names = {name: None for row in self.rows for name in row if name not in _LEADING_COLUMNS}
        header = [*_LEADING_COLUMNS, *sorted(names, key=_get_column_rank)]
        write_csv(
            path, header, ([row.get(name) for name in header] for row in self.rows), csv_format
        )


def collect_records(directory: Path, progress: Progress) -> RecordTable:
    """Read subdirectories too: a course site gives each student's upload its own."""
    paths = sorted(directory.rglob(f"*{RECORD_SUFFIX}", case_sensitive=False))
    # macOS adds a "._" file of attributes beside each file in a zip.
    paths = [path for path in paths if path.is_file() and not path.name.startswith("._")]
    if not paths:
        raise NoRecordsError(directory)
    rows = []
    for index, path in enumerate(paths):
        progress.report(index / len(paths))
        try:
            row = _flatten_record(load_record(path))
        except (DescentLabError, OSError) as error:
            row = {"problem": format_message(error)}
        rows.append({"file": path.relative_to(directory).as_posix(), **row})
    return RecordTable(rows)


def _flatten_record(record: LessonRecord) -> Row:
    steps = record.steps
    row: Row = {
        "student": record.student,
        "lesson": record.lesson,
        "saved_at": record.saved_at,
        "steps_done": sum(step.is_done for step in steps),
        "steps": len(steps),
        "first_answers_correct": sum(bool(step.is_first_answer_correct) for step in steps),
        "questions": sum(bool(step.question) for step in steps),
        "comment": record.comment,
    }
    for number, step in enumerate(steps, 1):
        cells: Row = {"done": step.is_done, "hint": step.used_hint}
        if step.question:
            cells |= {"first_answer": step.first_answer, "correct": step.is_first_answer_correct}
        if step.written_answer:
            cells["written_answer"] = step.written_answer
        row |= {f"step_{number}_{name}": value for name, value in cells.items()}
    return row | {f"final_{key}": value for key, value in record.final_values.items()}


def _get_column_rank(name: str) -> float:
    """Group each step's columns, in order, before those of the final state."""
    return int(name.split("_")[1]) if name.startswith("step_") else float("inf")
