"""The dialog in which a lecturer marks what to ask of each scene."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.exercises.generation import DEFAULT_VARIANT_COUNT, ExerciseSource
from descentlab.app.exercises.outputs import OUTPUTS
from descentlab.app.messages.exercises import describe_exclusion, get_question_title
from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import truncate_text
from descentlab.app.widgets.controls import create_label, escape_tooltip, init_widget
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.exercises.questions import MAX_VARIANTS, Question

_MAX_LIST_HEIGHT = 320
_MAX_SEED = 2**31 - 1  # Of a spin box.


class ExerciseDialog(QDialog):
    """It stays open after a save, so that the sheet and its key get the same settings."""

    save_requested = Signal(str)  # A key of `OUTPUTS`.

    def __init__(
        self, parent: QWidget, sources: Sequence[ExerciseSource], marked_number: int
    ) -> None:
        """The questions of the source whose number is `marked_number` start marked."""
        super().__init__(parent)
        self.setWindowTitle(_("Exercises"))
        self._boxes: dict[tuple[ExerciseSource, Question], QCheckBox] = {}
        column = QVBoxLayout(self)
        column.setSpacing(10)
        column.addWidget(create_label(_("Mark what to ask.")))
        column.addWidget(self._create_list(sources, marked_number), 1)
        row = QHBoxLayout()
        tooltip = _("How many versions of each question to make.")
        self.variant_field = _add_spin_box(row, "variants", _("Variants"), tooltip)
        self.variant_field.setRange(1, MAX_VARIANTS)
        self.variant_field.setValue(DEFAULT_VARIANT_COUNT)
        tooltip = _("The same seed gives the same variants.")
        self.seed_field = _add_spin_box(row, "exercise_seed", _("Seed"), tooltip)
        self.seed_field.setRange(0, _MAX_SEED)
        row.addStretch()
        column.addLayout(row)
        note = _(
            "Each variant has a few rounded rows and a model small enough to work by hand. Rows of"
            " your own tables are never printed: random ones take their place."
        )
        column.addWidget(create_label(note, get_theme().muted, wrap=True))
        self.status_label = create_label(wrap=True)
        column.addWidget(self.status_label)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.save_buttons = {
            key: buttons.addButton(f"{_(output.title)}…", QDialogButtonBox.ButtonRole.ActionRole)
            for key, output in OUTPUTS.items()
        }
        for key, button in self.save_buttons.items():
            button.clicked.connect(partial(self.save_requested.emit, key))
        for button in buttons.findChildren(QPushButton):
            button.setAutoDefault(False)  # Enter in a field must not close the dialog.
        column.addWidget(buttons)
        self._update_buttons()

    def get_questions(self) -> dict[ExerciseSource, list[Question]]:
        questions: dict[ExerciseSource, list[Question]] = {}
        for (source, question), box in self._boxes.items():
            if box.isChecked():
                questions.setdefault(source, []).append(question)
        return questions

    def _create_list(self, sources: Sequence[ExerciseSource], marked_number: int) -> QScrollArea:
        content, center = QWidget(), Qt.AlignmentFlag.AlignCenter
        grid = QGridLayout(content)
        grid.setHorizontalSpacing(18)
        grid.setColumnStretch(0, 1)
        grid.setRowStretch(len(sources) + 1, 1)
        for column, question in enumerate(Question, 1):
            grid.addWidget(create_label(get_question_title(question)), 0, column, center)
        for row, source in enumerate(sources, 1):
            grid.addWidget(create_label(truncate_text(source.title)), row, 0)
            for column, question in enumerate(Question, 1):
                cell = self._create_cell(source, question, source.number == marked_number)
                grid.addWidget(cell, row, column, center)
        area, size = QScrollArea(widgetResizable=True), content.sizeHint()
        area.setWidget(content)
        scroll_bar_width = area.verticalScrollBar().sizeHint().width()
        area.setMinimumSize(
            size.width() + scroll_bar_width + 4, min(size.height() + 4, _MAX_LIST_HEIGHT)
        )
        return area

    def _create_cell(self, source: ExerciseSource, question: Question, is_marked: bool) -> QWidget:
        key = f"ask_{source.number}_{question}"
        name = f"{source.title}: {get_question_title(question)}"
        if exclusion := source.find_exclusion(question):
            label = init_widget(create_label("–", get_theme().muted), key, name, "")
            label.setToolTip(escape_tooltip(describe_exclusion(exclusion)))
            label.setContentsMargins(12, 0, 12, 0)
            return label
        box = self._boxes[source, question] = init_widget(QCheckBox(), key, name, "")
        box.setChecked(is_marked)
        box.toggled.connect(self._update_buttons)
        return box

    def _update_buttons(self) -> None:
        for button in self.save_buttons.values():
            button.setEnabled(bool(self.get_questions()))


def _add_spin_box(row: QHBoxLayout, key: str, name: str, tooltip: str) -> QSpinBox:
    box = init_widget(QSpinBox(), key, name, tooltip)
    row.addWidget(create_label(name))
    row.addWidget(box)
    row.addSpacing(12)
    return box
