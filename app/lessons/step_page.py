"""The page of one step: its text, question, goals and explanation."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QWidget

from descentlab.app.lessons.controller import LessonController
from descentlab.app.lessons.question import AnswerForm, WrittenAnswerField
from descentlab.app.lessons.tab_schemas import TAB_SCHEMAS
from descentlab.app.lessons.widgets import (
    DONE_MARK,
    PENDING_MARK,
    WRONG_MARK,
    Button,
    LessonPage,
    create_paragraph,
    localize_text,
    show_text,
)
from descentlab.app.messages.descent_names import get_status_name
from descentlab.app.messages.evaluation import get_simulated_notice
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import DASH, format_number, format_percent
from descentlab.app.widgets import theme
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.lessons.lesson import Goal, Interval, Lesson, LocalizedText

_OUTCOME_WIDGET_NAMES = ("rate_map", "rate_map_caption")  # They show how each rate ends.


class StepPage(LessonPage):
    def __init__(self, controller: LessonController, lesson: Lesson, controls: QWidget) -> None:
        super().__init__()
        self._controller, self._progress = controller, controller.current_step
        self._index = index = controller.step_index
        self._is_last_step = index == len(lesson.steps) - 1
        self._fraction_keys = TAB_SCHEMAS[lesson.tab].fraction_keys
        step, colors = self._progress.step, theme.get_theme()
        position = _("Step {step} of {steps}").format(step=index + 1, steps=len(lesson.steps))
        self._add_label(
            "title", create_paragraph(localize_text(lesson.title), bold=True, font_size=15)
        )
        self._add_label("position", create_paragraph(position, colors.muted, font_size=11))
        if isinstance(step.state, ComparisonState) and step.state.table.is_simulated:
            notice = create_paragraph(get_simulated_notice(), colors.warning, font_size=11)
            self._add_label("notice", notice)
        self._add_label("text", create_paragraph(step.text))
        self._form: AnswerForm | None = None
        if step.question is not None:
            self._add_heading(_("Predict") if step.goals else _("Question"))
            self._add_label("question", create_paragraph(step.question.text))
            self._form = AnswerForm(step.question)
            self._form.answered.connect(controller.submit_answer)
            self.content_layout.addWidget(self._form)
        self._feedback = self._add_label("verdict", create_paragraph(bold=True))
        self._goals_heading = self._add_heading(_("Do it"))
        self._goal_labels = [
            self._add_label(f"goal_{i + 1}", create_paragraph()) for i in range(len(step.goals))
        ]
        self.content_layout.addWidget(controls)
        self._warning = self._add_label("warning", create_paragraph())
        self._hint = self._add_label("hint_text", create_paragraph())
        self._explanation_heading = self._add_heading(_("Why"))
        self._explanation = self._add_label("explanation", create_paragraph())
        self._writing_widgets = self._add_writing()
        self._summary = self._add_label("ending", create_paragraph(bold=True))
        self._record_button = Button(
            "lesson_record", _("Hand in…"), _("Save a record of this lesson for your lecturer.")
        )
        self._record_button.clicked.connect(controller.record_requested)
        self.content_layout.addWidget(self._record_button)
        self._record_button.setVisible(self._is_last_step)
        self.content_layout.addStretch()
        self._add_buttons()
        self.setFocusProxy(
            self._form if self._form and self._progress.needs_answer else self.scroll_area
        )
        self._phase = self._get_phase()
        controller.progressed.connect(self._show_progress)
        self._show_progress()

    def _add_label(self, key: str, label: QLabel) -> QLabel:
        label.setObjectName(f"lesson_{key}")
        self.content_layout.addWidget(label)
        return label

    def _add_heading(self, text: str) -> QLabel:
        heading = create_paragraph(text, theme.get_theme().accent, bold=True)
        heading.setContentsMargins(0, 4, 0, 0)
        self.content_layout.addWidget(heading)
        return heading

    def _add_writing(self) -> list[QWidget]:
        if (prompt := self._progress.step.writing_prompt) is None:
            return []
        heading = self._add_heading(_("In your own words"))
        label = self._add_label("writing_prompt", create_paragraph(prompt))
        text = self._progress.written_answer
        self._writing_field = WrittenAnswerField("lesson_writing", localize_text(prompt), text)
        self._writing_field.textChanged.connect(self._store_written_answer)
        self.content_layout.addWidget(self._writing_field)
        return [heading, label, self._writing_field]

    def _store_written_answer(self) -> None:
        self._controller.set_written_answer(self._writing_field.toPlainText())

    def _add_buttons(self) -> None:
        controller, index = self._controller, self._index
        self._hint_button = Button("lesson_hint", _("Hint"), _("Show a hint for this step."))
        self._hint_button.clicked.connect(controller.show_hint)
        reset_button = Button(
            "lesson_reset", _("Reset step"), _("Set this step up again as it began.")
        )
        reset_button.clicked.connect(lambda: controller.go_to_step(index))
        help_row = QHBoxLayout()
        help_row.addWidget(self._hint_button)
        help_row.addWidget(reset_button)
        self.main_layout.insertLayout(1, help_row)

        tooltip = _("Go back to the list of lessons, and to your own work.")
        exit_button = Button("lesson_leave", _("All lessons"), tooltip)
        exit_button.clicked.connect(controller.exit_lesson)
        back_button = Button("lesson_back", _("Back"), _("Go to the step before (Alt+Left)."))
        back_button.clicked.connect(lambda: controller.go_to_step(index - 1))
        QShortcut(QKeySequence("Alt+Left"), self, back_button.click)
        back_button.setEnabled(index > 0)
        self._next_button = Button("lesson_next", _("Skip"), _("Go on (Alt+Right)."))
        QShortcut(QKeySequence("Alt+Right"), self, self._next_button.click)
        self._next_button.clicked.connect(self._advance_step)
        for button in (exit_button, back_button, self._next_button):
            self.button_layout.addWidget(button)

    def _advance_step(self) -> None:
        controller = self._controller
        if not self._is_last_step:
            controller.go_to_step(self._index + 1)
        elif controller.next_lesson is not None:
            controller.start_lesson(controller.next_lesson)
        else:
            controller.exit_lesson()

    def _get_phase(self) -> tuple[int, bool, bool, bool]:
        """Return the values whose change adds text to the page."""
        progress, has_warning = self._progress, self._controller.has_disallowed_changes
        return progress.answer_count, progress.has_met_goals, progress.is_hint_shown, has_warning

    def _show_progress(self) -> None:
        controller, progress, colors = self._controller, self._progress, theme.get_theme()
        step = progress.step
        if controller.lesson is None or controller.current_step is not progress:
            return  # This page is about to be deleted.
        self._show_answer()
        for name in _OUTCOME_WIDGET_NAMES:
            for widget in self.findChildren(QWidget, name):
                widget.setVisible(not progress.needs_answer)
        self._goals_heading.setVisible(bool(step.goals) and not progress.needs_answer)
        for label, goal in zip(self._goal_labels, step.goals, strict=True):
            self._show_goal(label, goal)
        warning = ""
        if controller.error:  # The tab's own status row may be hidden.
            warning = format_message(controller.error)
        elif controller.has_disallowed_changes and not progress.is_done:
            warning = _(
                "Something that this step does not ask for has changed. Undo it (Ctrl+Z) or press "
                "Reset step."
            )
        show_text(self._warning, warning, colors.warning)
        hint = None if progress.is_done else step.hint
        show_text(self._hint, hint if progress.is_hint_shown else "", colors.muted)
        self._hint_button.setEnabled(bool(hint) and not progress.is_hint_shown)
        explanation = step.explanation if progress.is_done else None
        show_text(self._explanation, explanation)
        self._explanation_heading.setVisible(bool(explanation))
        for widget in self._writing_widgets:
            widget.setVisible(not progress.needs_answer)  # The prompt may reveal the outcome.
        self._update_navigation()
        if self._phase != self._get_phase():
            self._phase = self._get_phase()
            QTimer.singleShot(0, self, self._scroll_to_feedback)

    def _show_answer(self) -> None:
        progress, colors = self._progress, theme.get_theme()
        question, text, color = progress.step.question, "", colors.text
        answer: str | LocalizedText = ""
        if question is not None and progress.answer is not None:
            if progress.has_pending_goals:
                text = _("Your prediction: {answer}")
            elif not progress.is_incorrect:
                text, color = DONE_MARK + " " + _("Right: {answer}"), colors.success
            else:
                text = _("“{answer}” is not right. Try again.")
                if progress.step.goals:
                    text = _("“{answer}” is not what happened. Look, and answer again.")
                text, color = f"{WRONG_MARK} {text}", colors.error
            answer = format_number(progress.answer, 8)
            if question.choices:
                answer = question.choices[int(progress.answer) - 1]
        prefix, _placeholder, suffix = text.partition("{answer}")
        show_text(self._feedback, answer, color, prefix, suffix)
        if self._form is not None:
            is_asking = progress.needs_answer or progress.is_incorrect
            if not is_asking and self._form.isAncestorOf(QApplication.focusWidget() or self):
                self.scroll_area.setFocus()  # Otherwise Reset step gets it, and Space resets.
            self._form.setVisible(is_asking)

    def _show_goal(self, label: QLabel, goal: Goal) -> None:
        progress, values, colors = self._progress, self._controller.goal_values, theme.get_theme()
        if progress.needs_answer:
            show_text(label, "")
        elif progress.has_met_goals:
            show_text(label, goal.text, colors.success, f"{DONE_MARK} ")
        elif values is not None:
            is_met = self._controller.is_goal_met(goal)
            mark, color = (DONE_MARK, colors.success) if is_met else (PENDING_MARK, colors.text)
            suffix = ""
            if current := _format_current_values(goal, values, self._fraction_keys):
                suffix = "\n" + _("Now: {values}").format(values=current)
            show_text(label, goal.text, color, f"{mark} ", suffix)
        elif not label.text():
            show_text(label, goal.text, prefix=f"{PENDING_MARK} ")

    def _update_navigation(self) -> None:
        controller, colors, is_done = self._controller, theme.get_theme(), self._progress.is_done
        text = _("Next") if is_done else _("Skip")
        summary, color = "", colors.success
        if self._is_last_step and is_done:
            text = _("Next lesson") if controller.next_lesson else _("Finish")
            summary = DONE_MARK + " " + _("Lesson finished.")
            if skipped := [
                str(i) for i, step in enumerate(controller.steps, 1) if not step.is_done
            ]:
                summary = ngettext(
                    "Step {steps} is not done yet. Press Back to go to it.",
                    "Steps {steps} are not done yet. Press Back to go to them.",
                    len(skipped),
                ).format(steps=", ".join(skipped))
                color = colors.warning
        show_text(self._summary, summary, color)
        self._next_button.setText(text)
        self._next_button.setAccessibleName(text)
        self._next_button.setDefault(is_done)

    def _scroll_to_feedback(self) -> None:
        scroll_bar = self.scroll_area.verticalScrollBar()
        target: QWidget = self._form if self._form and self._form.isVisible() else self._feedback
        needs_attention = target.isVisible() and not self._progress.is_done
        scroll_bar.setValue(target.y() if needs_attention else scroll_bar.maximum())


def _format_current_values(
    goal: Goal, values: Mapping[str, Any], fraction_keys: Collection[str]
) -> str:
    """Format those `values` that `goal` compares with an interval or a status."""
    texts = []
    for key, expected in goal.conditions.items():
        if key == "status":
            texts.append(get_status_name(values[key]))
        elif isinstance(expected, Interval):
            format_value = format_percent if key in fraction_keys else format_number
            texts.append(DASH if values[key] is None else format_value(values[key]))
    return ", ".join(texts)
