"""The progress row and the error banner."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from descentlab.app.api.comparison_tasks import Task, TaskKind
from descentlab.app.classifiers.page import create_paragraph
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import format_name, get_disclaimer, get_model_name
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import create_pen, with_alpha
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import (
    create_label,
    create_tool_button,
    get_small_font,
    init_widget,
)
from descentlab.app.widgets.single_line_label import SingleLineLabel


class ErrorBanner(QWidget):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__()
        self.model = model
        self.label = create_paragraph()
        self.label.setObjectName("compare_error")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 6, 10, 6)
        layout.addWidget(self.label)
        self.hide()
        model.results_changed.connect(self.update_view)

    def update_view(self) -> None:
        error, snapshot = self.model.error, self.model.controller.snapshot
        sentences = [] if error is None else [f"⚠ {format_message(error)}"]
        if error is not None and snapshot is not None and not self.model.controller.is_current:
            stale_notice = _("The results below are the previous ones, of {table}.")
            sentences.append(stale_notice.format(table=format_name(snapshot.state.table.name)))
        self.label.setText(" ".join(sentences))
        self.setVisible(error is not None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(create_pen(theme.get_theme().error))
            painter.setBrush(with_alpha(theme.get_theme().error, 0.12))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)


class StatusRow(QWidget):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__()
        self.model = model
        self.label = SingleLineLabel()
        self.progress_bar = init_widget(
            QProgressBar(), "compare_progress", _("Progress"), _("How far this job is.")
        )
        self.progress_bar.setTextVisible(False)
        self.progress_bar.setFixedSize(
            round(160 * theme.get_theme().scale), round(10 * theme.get_theme().scale)
        )
        self.cancel_button = create_tool_button(
            "compare_cancel", _("Cancel"), _("Stop computing, and keep what has finished.")
        )
        self.resume_button = create_tool_button(
            "compare_resume", _("Resume"), _("Compute what is missing.")
        )
        note = create_label(get_disclaimer(), theme.get_theme().muted)
        note.setFont(get_small_font(note.font()))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 4, 0)
        layout.addWidget(self.label, 1)
        for widget in (self.progress_bar, self.cancel_button, self.resume_button):
            layout.addWidget(widget)
        layout.addSpacing(12)
        layout.addWidget(note)
        self.setFixedHeight(self.cancel_button.sizeHint().height())
        self.cancel_button.clicked.connect(model.cancel)
        self.resume_button.clicked.connect(model.controller.resume)
        model.progressed.connect(self.update_view)
        model.results_changed.connect(self.update_view)

    def update_view(self) -> None:
        model, active_task = self.model, self.model.controller.active_task
        is_paused = bool(model.controller.cancelled_tasks) and active_task is None
        self.progress_bar.setVisible(active_task is not None)
        self.cancel_button.setVisible(active_task is not None)
        self.resume_button.setVisible(is_paused)
        if active_task is not None:
            self.progress_bar.setMaximum(100 if active_task[1] else 0)  # 0 is indeterminate.
            self.progress_bar.setValue(round(100 * active_task[1]))
        if model.export_executor.is_busy:
            text = _("Exporting…")
        elif active_task is not None:
            text = _describe_task(active_task[0])
        elif model.exported_path is not None:
            text = _("Exported to {path}.").format(path=model.exported_path)
        elif model.load_executor.is_busy:
            text = _("Preparing the rows…")
        else:
            text = _("Cancelled. What had finished is kept.") if is_paused else ""
        self.label.setText(text)


def _describe_task(task: Task) -> str:
    if task.kind is TaskKind.FIT and task.search_space and task.search_space.uses_grid:
        return _("Searching for the SVM's C and gamma…")
    return {
        TaskKind.SPLIT: _("Preparing the rows…"),
        TaskKind.FIT: _("Fitting: {model}…"),
        TaskKind.CROSS_VALIDATION: _("Cross-validating: {model}…"),
        TaskKind.REGION: _("Refitting on two features: {model}…"),
        TaskKind.IMPORTANCE: _("Shuffling features: {model}…"),
        TaskKind.ODDS_RATIOS: _("Computing…"),
        TaskKind.DISTRIBUTIONS: _("Counting values…"),
        TaskKind.PREDICTION: _("Predicting…"),
        TaskKind.TABLE_PREDICTION: _("Predicting…"),
        TaskKind.LEARNING_CURVE: _("Refitting on fewer rows: {model}…"),
    }[task.kind].format(model=get_model_name(task.model) if task.model else "")
