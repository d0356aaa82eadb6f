"""The list of lessons."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout

from descentlab.app.lessons.controller import LessonController
from descentlab.app.lessons.user_lessons import UserLessonEntry
from descentlab.app.lessons.widgets import (
    DONE_MARK,
    Button,
    CaptionedButton,
    LessonPage,
    create_paragraph,
    localize_text,
)
from descentlab.app.messages.i18n import _
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_tool_button
from descentlab.data.lessons.lesson import Lesson


class LessonListPage(LessonPage):
    def __init__(
        self,
        controller: LessonController,
        choose_file: Callable[[], None],
        open_lesson: Callable[[Path], None],
    ) -> None:
        super().__init__()
        self._controller, self._open_lesson = controller, open_lesson
        self._buttons: list[Button] = []
        self.content_layout.setSpacing(10)
        introduction = _(
            "Pick a lesson; each takes a few minutes. Your own work is set aside, and comes back "
            "when you leave."
        )
        self.content_layout.addWidget(create_paragraph(introduction))
        for lesson in controller.builtin_lessons:
            start_lesson = partial(controller.start_lesson, lesson)
            row = self._create_row(lesson, controller.is_finished(lesson), start_lesson)
            self.content_layout.addWidget(row)
        for entry in controller.user_lessons.list_entries():
            self._add_user_lesson(entry)
        self.content_layout.addStretch()
        unfinished_indices = (
            index
            for index, lesson in enumerate(controller.builtin_lessons)
            if not controller.is_finished(lesson)
        )
        self.setFocusProxy(self._buttons[next(unfinished_indices, 0)])
        tooltip = _("Open a lesson that a lecturer has written.")
        open_button = Button("lesson_open", _("Open a lesson file…"), tooltip)
        open_button.clicked.connect(lambda: choose_file())
        self.button_layout.addWidget(open_button)

    def _add_user_lesson(self, entry: UserLessonEntry) -> None:
        controller, path = self._controller, Path(entry.path)
        if (lesson := controller.get_opened_lesson(path)) is not None:
            start_lesson = partial(controller.start_lesson, lesson)
            row = self._create_row(lesson, controller.is_finished(lesson), start_lesson)
        else:
            warning = _("The file {name} is missing.").format(name=path.name)
            warning = "" if path.is_file() else warning
            row = self._create_row(entry, False, partial(self._open_lesson, path), warning)
        tooltip = _("Remove {path} from this list. The file is not deleted.").format(path=path)
        remove_button = create_tool_button(f"lesson_remove_{len(self._buttons)}", "×", tooltip)
        remove_button.setAccessibleName(_("Remove"))
        remove_button.setAutoRaise(True)
        remove_button.clicked.connect(lambda: controller.remove_user_lesson(path))
        layout = QHBoxLayout()
        layout.addWidget(row, 1)
        layout.addWidget(remove_button, 0, Qt.AlignmentFlag.AlignTop)
        self.content_layout.addLayout(layout)

    def _create_row(
        self,
        lesson: Lesson | UserLessonEntry,
        is_finished: bool,
        start_lesson: Callable[[], None],
        warning: str = "",
    ) -> CaptionedButton:
        colors, title = theme.get_theme(), localize_text(lesson.title)
        number = len(self._buttons) + 1
        tooltip = _("Start the lesson “{title}”.").format(title=title)
        button = Button(f"lesson_{number}", str(number), tooltip)
        button.setFixedWidth(round(32 * colors.scale))
        button.clicked.connect(lambda: start_lesson())
        self._buttons.append(button)
        if is_finished:
            button.setAccessibleName(_("{title} (finished)").format(title=title))
            lines = [create_paragraph(f"{title}\u00a0{DONE_MARK}", colors.success, bold=True)]
        else:
            button.setAccessibleName(title)
            lines = [create_paragraph(title, bold=True)]
        if warning:
            lines.append(create_paragraph(warning, colors.warning, font_size=12))
            lines[-1].setObjectName(f"lesson_missing_{number}")
        elif lesson.summary is not None:
            lines.append(create_paragraph(lesson.summary, colors.muted, font_size=12))
        return CaptionedButton(button, *lines)
