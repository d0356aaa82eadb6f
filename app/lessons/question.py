"""A step's question: choices, or a field for a number."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.lessons.widgets import (
    Button,
    CaptionedButton,
    create_paragraph,
    localize_text,
    show_text,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import parse_number
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import init_widget
from descentlab.data.lessons.lesson import Question


class WrittenAnswerField(QPlainTextEdit):
    def __init__(self, key: str, prompt: str, text: str = "") -> None:
        super().__init__(text)
        init_widget(self, key, prompt, _("Your own words. They go in the record that you hand in."))
        self.setTabChangesFocus(True)
        self.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 12)


class AnswerForm(QWidget):
    answered = Signal(float)

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._choice_group = QButtonGroup(self)
        self._field: QLineEdit | None = None
        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(5)
        for position, choice in enumerate(question.choices, 1):
            name, tooltip = localize_text(choice), _("Choose this answer.")
            radio = init_widget(QRadioButton(), f"lesson_choice_{position}", name, tooltip)
            self._choice_group.addButton(radio, position)
            column.addWidget(CaptionedButton(radio, create_paragraph(choice)))
        if not question.choices:
            tooltip = _("Type a number, with a decimal point or comma.")
            name = localize_text(question.text)
            self._field = init_widget(QLineEdit(), "lesson_number", name, tooltip)
            self._field.setPlaceholderText(_("A number"))
            row.addWidget(self._field, 1)
        self.setFocusProxy(self._field or self._choice_group.button(1))
        submit_button = Button("lesson_answer", _("Answer"), _("Give this answer (key: Enter)."))
        submit_button.clicked.connect(self._submit_answer)
        row.addWidget(submit_button, 0, Qt.AlignmentFlag.AlignLeft)
        column.addLayout(row)
        self._error_label = create_paragraph()
        self._error_label.setObjectName("lesson_input_error")
        self._error_label.hide()
        column.addWidget(self._error_label)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._submit_answer()
        else:
            super().keyPressEvent(event)

    def _submit_answer(self) -> None:
        answer = self._read_answer()
        message = _("Choose an answer first.")
        if self._field is not None:
            message = _("Type just a number, such as 0.25 or 0,25.")
        show_text(self._error_label, message if answer is None else "", theme.get_theme().warning)
        if answer is not None:
            self.answered.emit(answer)

    def _read_answer(self) -> float | None:
        if self._field is None:
            return self._choice_group.checkedId() if self._choice_group.checkedButton() else None
        try:
            return parse_number(self._field.text().strip().removesuffix("%"))
        except ValueError:
            return None
