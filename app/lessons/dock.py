"""The lessons' side panel. It outlives the window's views, and rebuilds its page with them."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QWidget

from descentlab.app.lessons.controller import LessonController
from descentlab.app.lessons.host import LessonHost
from descentlab.app.lessons.list_page import LessonListPage
from descentlab.app.lessons.step_page import StepPage
from descentlab.app.lessons.tab_schemas import allows_start_drag
from descentlab.app.lessons.widgets import create_paragraph
from descentlab.app.messages import lessons as _messages  # noqa: F401  Registers its errors.
from descentlab.app.messages.i18n import _
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_tool_button

_MIN_STEP_WIDTH, _MIN_LIST_WIDTH = 290, 245
_MIN_WINDOW_FRACTION, _MAX_WINDOW_FRACTION = 0.18, 0.27


class LessonDock(QDockWidget):
    open_requested = Signal()
    close_requested = Signal()

    def __init__(self, window: QMainWindow, host: LessonHost) -> None:
        super().__init__(window)
        self._host = host
        self.controller = LessonController(host, self)
        self.controller.progressed.connect(self._update_outcome_visibility)
        self.setObjectName("lesson_panel")
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.toggleViewAction().setVisible(False)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        self.hide()

    def show_page(self) -> None:
        """Show the current step, or the list of lessons, and give it the focus."""
        self.show()
        page = self.rebuild_page()
        page.show()
        page.setFocus()

    def rebuild_page(self) -> QWidget:
        window_width, lesson = self.window().width(), self.controller.lesson
        min_width = _MIN_LIST_WIDTH if lesson is None else _MIN_STEP_WIDTH
        width = max(min_width * theme.get_theme().scale, _MIN_WINDOW_FRACTION * window_width)
        self.setFixedWidth(round(max(min_width, min(width, _MAX_WINDOW_FRACTION * window_width))))
        self.setWindowTitle(_("Lessons"))
        for widget in filter(None, (self.titleBarWidget(), self.widget())):
            widget.hide()
            widget.setParent(None)
            widget.deleteLater()
        self.setTitleBarWidget(self._create_title_bar())
        if lesson is None:
            page: QWidget = LessonListPage(
                self.controller, self.open_requested.emit, self._host.open_lesson
            )
        else:
            step = self.controller.current_step.step
            controls = self._host.create_controls(lesson.tab, step.controls)
            page = StepPage(self.controller, lesson, controls)
            self._host.set_start_draggable(allows_start_drag(step))
            self._host.get_view(lesson.tab).restrict_view(step.controls, step.panels)
        self.setWidget(page)
        self._update_outcome_visibility()
        return page

    def _update_outcome_visibility(self) -> None:
        if self.controller.lesson is not None:
            self._host.set_outcome_visible(not self.controller.current_step.needs_answer)

    def _create_title_bar(self) -> QWidget:
        title_bar, tooltip = QWidget(), _("Close the lessons and go back to your own work.")
        close_button = create_tool_button("lesson_close", _("Close"), tooltip)
        close_button.setAutoRaise(True)
        close_button.clicked.connect(self.close_requested)
        row = QHBoxLayout(title_bar)
        row.setContentsMargins(8, 2, 0, 2)
        row.addWidget(create_paragraph(_("Lessons"), bold=True), 1, Qt.AlignmentFlag.AlignVCenter)
        row.addWidget(close_button)
        return title_bar
