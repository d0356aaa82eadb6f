"""Turns the current lesson's progress into a record, with the student's name and comment."""

import math
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from descentlab.app.lessons.controller import LessonController, StepProgress
from descentlab.app.lessons.question import WrittenAnswerField
from descentlab.app.lessons.widgets import localize_text
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import create_label, init_widget
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import encode_document
from descentlab.data.lessons.record import LessonRecord, StepRecord


class RecordDialog(QDialog):
    record_created = Signal(object)

    def __init__(self, parent: QWidget, controller: LessonController) -> None:
        super().__init__(parent)
        self._controller = controller
        self.setWindowTitle(_("Hand in this lesson"))
        self.setMinimumWidth(460)
        note = _(
            "The record holds your name, your first answer to each question, what you wrote, "
            "which steps you finished, and the tab as it is now."
        )
        tooltip = _("As your lecturer knows you.")
        self._name_field = init_widget(QLineEdit(), "record_name", _("Name"), tooltip)
        self._comment_field = WrittenAnswerField("record_comment", _("What did you learn?"))
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Save | standard.Cancel)
        self._save_button = buttons.button(standard.Save)
        layout = QFormLayout(self)
        layout.addRow(create_label(note, wrap=True))
        layout.addRow(_("Name"), self._name_field)
        layout.addRow(_("What did you learn?"), self._comment_field)
        layout.addRow(buttons)
        self._name_field.textChanged.connect(self._update_save_button)
        self._update_save_button()
        buttons.accepted.connect(self._create_record)
        buttons.rejected.connect(self.reject)

    def _update_save_button(self) -> None:
        self._save_button.setEnabled(bool(self._name_field.text().strip()))

    def _create_record(self) -> None:
        controller, lesson = self._controller, self._controller.lesson
        assert lesson is not None
        state = controller.state
        if isinstance(state, DescentState):
            experiment = Experiment(state, None, lesson.tab)
        else:
            experiment = Experiment(None, state, lesson.tab)
        keys = (*controller.current_step.step.controls, *controller.metric_keys)
        values = controller.goal_values or {}
        record = LessonRecord(
            format="descentlab-record",
            version=1,
            student=self._name_field.text().strip(),
            lesson=lesson.name,
            title=localize_text(lesson.title),
            saved_at=datetime.now().astimezone().isoformat(timespec="seconds"),
            comment=self._comment_field.toPlainText(),
            steps=tuple(map(_create_step_record, controller.steps)),
            final_values={key: _to_cell(values[key]) for key in keys if key in values},
            final_state=encode_document(experiment),
        )
        self.record_created.emit(record)


def _create_step_record(progress: StepProgress) -> StepRecord:
    question, answer = progress.step.question, progress.first_answer
    text, is_correct = "", None
    if question is not None and answer is not None:
        text = (
            localize_text(question.choices[int(answer) - 1])
            if question.choices
            else f"{answer:.12g}"
        )
        is_correct = question.is_correct(answer)
    return StepRecord(
        question=localize_text(question.text) if question else "",
        first_answer=text,
        is_first_answer_correct=is_correct,
        is_done=progress.is_done or progress.was_done,
        used_hint=progress.is_hint_shown or progress.was_hint_shown,
        written_answer=progress.written_answer,
    )


def _to_cell(value: object) -> str | float | bool | None:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value if isinstance(value, int | None) else str(value)
