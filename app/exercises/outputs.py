"""The files that a set of exercises is written to."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from descentlab.app.exercises.generation import ExerciseSet
from descentlab.app.exercises.gift import format_gift
from descentlab.app.exercises.sheet import format_key, format_sheet
from descentlab.core.i18n import N_
from descentlab.data.files import write_user_file


class Output(NamedTuple):
    title: str
    suffix: str
    format_text: Callable[[ExerciseSet], str]

    def write_file(self, exercise_set: ExerciseSet, path: Path) -> None:
        text = self.format_text(exercise_set)
        with write_user_file(path) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8")


OUTPUTS = {
    "gift": Output(N_("Moodle questions (GIFT)"), ".gift", format_gift),
    "sheet": Output(N_("Printable sheet"), ".html", format_sheet),
    "key": Output(N_("Worked key"), ".html", format_key),
}
