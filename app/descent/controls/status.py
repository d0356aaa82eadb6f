"""The status line: the run's outcome or progress, and the last input error."""

import time
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.descent_status import describe_status, explain_status
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.network_status import format_remedy
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.app.runtime import kernel_cache
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_tool_button, escape_tooltip, fill_background
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.descent.analysis.run_analysis import RunAnalysis
from descentlab.core.hyperparameters import SettingValues

_PROGRESS_DELAY_MS = 150  # A faster run shows no progress text, which would flicker.


class StatusRow(QWidget):
    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self._controller = controller
        fill_background(self, theme.get_theme().window)
        self._describe_outcome = lru_cache(1)(_describe_outcome)  # One for each language.
        self.label = SingleLineLabel(bold=True, line_count=2)
        self.label.setObjectName("status")
        self.use_rate_button = create_tool_button(
            "use_rate",
            _("Use a stable learning rate"),
            _("Use the settings that a trial run has verified."),
        )
        self.use_rate_button.clicked.connect(self._apply_remedy)
        self._delay_timer = QTimer(self, singleShot=True, interval=_PROGRESS_DELAY_MS)
        self._delay_timer.timeout.connect(self._show_status)
        self.error_line = SingleLineLabel(bold=True, line_count=2)
        self.error_line.setObjectName("rejected_input")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.error_line, 0, 0, 1, 2)
        grid.addWidget(self.use_rate_button, 1, 0)
        grid.addWidget(self.label, 1, 1)
        grid.setColumnStretch(1, 1)
        self._is_outcome_visible = True
        self._shown_analysis: RunAnalysis | None = None  # Whose outcome the label describes.
        self._earlier_step: int | None = None  # The step shown, unless it is the last.
        controller.status_changed.connect(self._show_status)
        controller.snapshot_changed.connect(self._follow_playhead)
        self._follow_playhead()
        self._show_status()

    def set_outcome_visible(self, is_visible: bool) -> None:
        self._is_outcome_visible = is_visible
        self._show_status()

    def _follow_playhead(self) -> None:
        step = self._controller.snapshot.current
        earlier_step = step.step if step.step < step.run.step_count else None
        if earlier_step == self._earlier_step:
            return
        self._earlier_step, analysis = (
            earlier_step,
            self._controller.snapshot.comparison.current.analysis,
        )
        if earlier_step is not None and analysis is not None and analysis is self._shown_analysis:
            self._set_text(self._format_preview(analysis, earlier_step), theme.get_theme().muted)
        else:
            self._show_status()

    def _format_preview(self, analysis: RunAnalysis, step: int) -> str:
        return _("Showing step {step} of {steps}. How the run will end: “{status}”").format(
            step=format_count(step),
            steps=format_count(analysis.run.step_count),
            status=self._describe_outcome(analysis)[0],
        )

    def _set_text(self, text: str, color: str) -> None:
        self.label.setText(text, color)
        if not self._controller.player.is_playing:
            self.label.reset_height()

    def _apply_remedy(self) -> None:
        analysis = self._controller.snapshot.comparison.current.analysis
        if analysis and (remedy := _get_remedy(analysis)):
            self._controller.session.apply_settings(remedy.values)

    def _show_status(self) -> None:
        controller, colors = self._controller, theme.get_theme()
        analysis, remedy = controller.snapshot.comparison.current.analysis, None
        message = "" if controller.error is None else format_message(controller.error)
        self.error_line.setText(message, colors.error)
        elapsed_ms = 1000 * (time.monotonic() - (controller.task_start_time or time.monotonic()))
        self.error_line.setVisible(controller.error is not None)
        tooltip, self._shown_analysis = "", None
        if not self._is_outcome_visible:
            text, color = "", colors.muted
        elif controller.is_run_current and analysis is not None:
            remedy, self._shown_analysis = _get_remedy(analysis), analysis
            text, tooltip = self._describe_outcome(analysis)
            by_status = {
                "converged": colors.success,
                "local_minimum": colors.success,
                "diverged": colors.error,
                "descending": colors.text,
            }
            color = by_status.get(analysis.diagnosis.status, colors.warning)
            color = colors.warning if analysis.failure and color == colors.text else color
            if self._earlier_step is not None:
                text, color = self._format_preview(analysis, self._earlier_step), colors.muted
        elif controller.error is not None and controller.task_start_time is None:
            text, color = _("The panels still show the previous run."), colors.muted
            if analysis is not None:
                template = _("The panels still show the previous run, which ends: “{status}”")
                text = template.format(status=describe_status(analysis))
        elif elapsed_ms < _PROGRESS_DELAY_MS:
            self._delay_timer.start()
            return
        elif kernel_cache.is_compiling("network") and controller.state.training.is_network:
            text, color = _("Preparing neural networks for this computer, only once…"), colors.muted
            self._delay_timer.start()
        else:
            text = _("Computing, {share}…").format(share=format_percent(controller.progress, 0))
            color = colors.muted
        self._set_text(text, color)
        if tooltip != self.label.toolTip():
            self.label.setToolTip(tooltip)
        self.use_rate_button.setVisible(remedy is not None)
        if remedy is not None:
            self.use_rate_button.setText(remedy.text)


class _Remedy(NamedTuple):
    text: str
    values: SettingValues


def _get_remedy(analysis: RunAnalysis) -> _Remedy | None:
    """Return the change that a trial run has verified, if there is one."""
    if analysis.failure and (remedy := analysis.failure.remedy):
        text = format_remedy(remedy, analysis.run.config)
        return _Remedy(_("Use {remedy}").format(remedy=text), remedy.settings)
    if (rate := analysis.stable_learning_rate) is None:
        return None
    text = _("Use η = {rate}").format(rate=format_number(rate))
    return _Remedy(text, {"rate": rate, "rate_changes": ()})


def _describe_outcome(analysis: RunAnalysis) -> tuple[str, str]:
    """Return the status text and its tooltip."""
    return describe_status(analysis), escape_tooltip(explain_status(analysis))
