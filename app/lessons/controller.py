"""The current lesson and step, and the student's progress. It outlives the dock's widgets."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from descentlab.app.lessons.host import LessonHost
from descentlab.app.lessons.tab_schemas import (
    TAB_SCHEMAS,
    has_disallowed_changes,
    list_changed_keys,
)
from descentlab.app.lessons.user_lessons import UserLessons
from descentlab.data.lessons import loader
from descentlab.data.lessons.lesson import Goal, Lesson, Step, TabState
from descentlab.data.lessons.settings import flatten_state

_POLL_INTERVAL_MS = 100


@dataclass
class StepProgress:
    """In a step with goals, the answer is a prediction: it is graded once they are met."""

    step: Step
    answer: float | None = None
    answer_count: int = 0
    has_met_goals: bool = False  # Stays true, so that the student can go on exploring.
    is_hint_shown: bool = False
    # For the record. These outlast a restart of the lesson.
    first_answer: float | None = None
    written_answer: str = ""
    was_done: bool = False
    was_hint_shown: bool = False

    def restart(self) -> StepProgress:
        return StepProgress(
            self.step,
            first_answer=self.first_answer,
            written_answer=self.written_answer,
            was_done=self.is_done,
            was_hint_shown=self.was_hint_shown or self.is_hint_shown,
        )

    @property
    def needs_answer(self) -> bool:
        return self.step.question is not None and self.answer is None

    @property
    def has_pending_goals(self) -> bool:
        return bool(self.step.goals) and not self.needs_answer and not self.has_met_goals

    @property
    def is_incorrect(self) -> bool:
        question = self.step.question
        if question is None or self.answer is None or self.has_pending_goals:
            return False
        return not question.is_correct(self.answer)

    @property
    def is_done(self) -> bool:
        return not (self.needs_answer or self.has_pending_goals or self.is_incorrect)


class LessonController(QObject):
    step_changed = Signal()  # To another step, or to the list of lessons.
    progressed = Signal()
    record_requested = Signal()

    def __init__(self, host: LessonHost, parent: QObject) -> None:
        super().__init__(parent)
        self._host = host
        self.builtin_lessons = loader.load_builtin_lessons(TAB_SCHEMAS)
        self.user_lessons = UserLessons(host.preferences)
        self._opened_lessons: dict[Path, Lesson] = {}
        self.lesson: Lesson | None = None
        self.step_index = 0
        self.goal_values: dict[str, object] | None = None  # None while results are outdated.
        self.has_disallowed_changes = False
        self._initial_metrics: Mapping[str, object] | None = None
        self._has_acted = False
        self.error: Exception | None = None
        self._progress: dict[Lesson, list[StepProgress]] = {}
        self._timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._check_goals)

    @staticmethod
    def load_lesson(path: Path) -> Lesson:
        return loader.load_lesson(path, TAB_SCHEMAS)

    @property
    def steps(self) -> list[StepProgress]:
        assert self.lesson is not None
        return self._progress[self.lesson]

    @property
    def current_step(self) -> StepProgress:
        return self.steps[self.step_index]

    @property
    def state(self) -> TabState:
        """That of the lesson's tab, as the student has left it."""
        assert self.lesson is not None
        return self._host.get_view(self.lesson.tab).model.state

    @property
    def metric_keys(self) -> Collection[str]:
        assert self.lesson is not None
        return TAB_SCHEMAS[self.lesson.tab].metrics.keys()

    @property
    def next_lesson(self) -> Lesson | None:
        return (
            None if self.lesson is None else dict(pairwise(self.builtin_lessons)).get(self.lesson)
        )

    def is_finished(self, lesson: Lesson) -> bool:
        if lesson in self.builtin_lessons:
            return lesson.name in self._get_finished_names()
        return lesson in self._progress and all(step.is_done for step in self._progress[lesson])

    def get_opened_lesson(self, path: Path) -> Lesson | None:
        return self._opened_lessons.get(path)

    def start_user_lesson(self, path: Path, lesson: Lesson) -> None:
        self._opened_lessons[path] = lesson
        self.user_lessons.add_entry(path, lesson)
        self.start_lesson(lesson)

    def remove_user_lesson(self, path: Path) -> None:
        self._opened_lessons.pop(path, None)
        self.user_lessons.remove_entry(path)
        self.step_changed.emit()

    def is_goal_met(self, goal: Goal) -> bool:
        if self.goal_values is None or self.has_disallowed_changes or not self._has_acted:
            return False
        return goal.is_met(self.goal_values)

    def start_lesson(self, lesson: Lesson) -> None:
        """Resume `lesson` at its first unfinished step, or restart it if all are done."""
        if lesson not in self._progress:
            drafts = self._get_written_answers()
            self._progress[lesson] = [
                StepProgress(step, written_answer=str(drafts.get(_get_draft_key(lesson, step), "")))
                for step in lesson.steps
            ]
        elif all(step.is_done for step in self._progress[lesson]):
            self._progress[lesson] = [step.restart() for step in self._progress[lesson]]
        was_in_lesson = self.lesson is not None
        self.lesson, self.step_index, self.goal_values = lesson, 0, None
        if not was_in_lesson:
            self._host.enter_lesson_mode(lesson.tab)
        is_started = any(step.answer_count or step.has_met_goals for step in self.steps)
        self.go_to_step([step.is_done for step in self.steps].index(False) if is_started else 0)
        self._timer.start()

    def exit_lesson(self) -> None:
        if self.lesson is not None:
            self.lesson = None
            self._timer.stop()
            self._host.exit_lesson_mode()
            self.step_changed.emit()

    def go_to_step(self, index: int) -> None:
        assert self.lesson is not None
        self.step_index, self.goal_values, self.has_disallowed_changes = index, None, False
        # A step of format 1 may rely on a goal that its setup already meets.
        self._initial_metrics, self._has_acted = None, self.lesson.version < 2
        # The state is reset, so an unfinished step must meet its goals again.
        self.current_step.has_met_goals &= self.current_step.is_done
        self._host.show_state(self.lesson.tab, self.current_step.step.state)
        self.step_changed.emit()
        self._record_progress()

    def submit_answer(self, answer: float) -> None:
        if self.current_step.first_answer is None:
            self.current_step.first_answer = answer
        self.current_step.answer = answer
        self.current_step.answer_count += 1
        self._record_progress()

    def set_written_answer(self, text: str) -> None:
        """Keep `text` between launches too, since it is the student's own work."""
        assert self.lesson is not None
        self.current_step.written_answer = text
        key = _get_draft_key(self.lesson, self.current_step.step)
        self._host.preferences.set("written_answers", self._get_written_answers() | {key: text})

    def show_hint(self) -> None:
        self.current_step.is_hint_shown = True
        self.progressed.emit()

    def _check_goals(self) -> None:
        assert self.lesson is not None
        tab, progress = self.lesson.tab, self.current_step
        view = self._host.get_view(tab)
        state, metrics = view.model.state, view.get_metrics()
        self.goal_values = None if metrics is None else {**flatten_state(state), **metrics}
        self.error = view.model.error
        self.has_disallowed_changes = has_disallowed_changes(progress.step, state, tab)
        # A page or a threshold is not in the state, so only the metrics show that it changed.
        self._initial_metrics = self._initial_metrics or metrics
        has_new_metrics = metrics is not None and metrics != self._initial_metrics
        self._has_acted |= has_new_metrics or bool(list_changed_keys(progress.step, state))
        # A value that a slider only passes during a drag does not meet a goal.
        is_dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        if progress.has_pending_goals and not is_dragging:
            progress.has_met_goals = all(map(self.is_goal_met, progress.step.goals))
        self._record_progress()

    def _record_progress(self) -> None:
        assert self.lesson is not None
        if all(step.is_done for step in self.steps) and not self.is_finished(self.lesson):
            names = [*self._get_finished_names(), self.lesson.name]
            self._host.preferences.set("finished_lessons", names)
        self.progressed.emit()

    def _get_finished_names(self) -> list[str]:
        return self._host.preferences.get("finished_lessons", list[str]())

    def _get_written_answers(self) -> dict[str, object]:
        return self._host.preferences.get("written_answers", dict[str, object]())


def _get_draft_key(lesson: Lesson, step: Step) -> str:
    """Use the prompt, not the step's index, which changes when a lecturer edits the lesson."""
    prompt = step.writing_prompt
    return f"{lesson.name}: {prompt.get_translation('en') if prompt else ''}"
