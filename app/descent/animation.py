"""Records a run as a GIF or a web page: the UI thread draws frames, and a worker encodes them."""

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QProgressDialog, QWidget

from descentlab.app.descent.controls.playback_bar import format_position
from descentlab.app.descent.tab import DescentTab
from descentlab.app.export.figure_options import Canvas, compute_pixel_size
from descentlab.app.export.gif import write_gif
from descentlab.app.export.images import capture_frame, locate_panels
from descentlab.app.export.player import PlayerPage, PlayerPanel, write_player
from descentlab.app.messages.descent_labels import format_run_label
from descentlab.app.messages.descent_status import describe_status
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.analysis.snapshot import StepSnapshot
from descentlab.core.progress import Progress

_MAX_FRAMES = 61


def select_frame_steps(length: int) -> list[int]:
    """Return up to `_MAX_FRAMES` steps from 0 to `length`, densest near the start."""
    if length < _MAX_FRAMES:
        return list(range(length + 1))
    last = _MAX_FRAMES - 1
    return [frame + round((length - last) * (frame / last) ** 3) for frame in range(_MAX_FRAMES)]


def _format_frame_label(step: StepSnapshot) -> str:
    position = format_position(step.step, step.run.step_count, step.epoch)
    return _("{position}. Loss {loss}").format(position=position, loss=format_number(step.loss, 6))


class AnimationRecorder(QObject):
    progressed = Signal(int)  # Percent.
    finished = Signal(object)  # The error, or None.

    def __init__(self, tab: DescentTab, path: Path, canvas: Canvas | None = None) -> None:
        super().__init__(tab.model)
        self._canvas = canvas
        self._controller, self._path = tab.model, path
        # Weak: as the tab's last owner, a recorder would get `destroyed` in its own destructor.
        self._area = weakref.ref(tab.panel_area)
        self._initial_position = self._controller.position
        self._positions = select_frame_steps(self._controller.snapshot.timeline.length)
        self._frames: list[QImage] = []
        self._labels: list[str] = []
        self._executor = LatestTaskExecutor(self)
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._capture_next_frame)
        tab.destroyed.connect(self.cancel)
        if tab.testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen):
            # Qt would still paint each step, at a scale that evicts the frames' cached layers.
            tab.setAttribute(Qt.WidgetAttribute.WA_Mapped, False)
        self._controller.player.seek(0)
        self._timer.start()

    def cancel(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._controller.seek(self._initial_position)
        self._executor.cancel()
        self._frames = []

    def _capture_next_frame(self) -> None:
        frames, area = self._frames, self._area()
        if area is None or self._controller.is_busy:
            return
        self._controller.transition.finish()
        frames.append(capture_frame(area, self._canvas))
        self._labels.append(_format_frame_label(self._controller.snapshot.current))
        self.progressed.emit(50 * len(frames) // len(self._positions))
        if len(frames) < len(self._positions):
            self._controller.seek(self._positions[len(frames)])
            return
        self.cancel()
        self._executor.submit(
            self._create_player_writer(frames, area)
            if self._path.suffix.lower() == ".html"
            else self._create_gif_writer(frames),
            self.finished.emit,
            lambda fraction, _partial: self.progressed.emit(50 + int(49 * fraction)),
            self.finished.emit,
        )

    def _create_gif_writer(self, frames: list[QImage]) -> Callable[[Progress], None]:
        theme = get_theme()
        marks = (theme.gradient, theme.momentum, *theme.series)
        snapshot = self._controller.snapshot
        class_count = len(snapshot.data_problem.dataset.class_names) if snapshot.task else 0
        colors = [theme.surface, theme.text, *theme.classes[:class_count], *marks]
        return partial(write_gif, frames, self._path, colors=colors)

    def _create_player_writer(
        self, frames: list[QImage], area: QWidget
    ) -> Callable[[Progress], None]:
        snapshot = self._controller.snapshot
        current, length = snapshot.comparison.current, snapshot.timeline.length
        notes = [describe_status(current.analysis)] if current.analysis else []
        if len(frames) <= length:
            template = _("This page shows {shown} of the {steps} steps, most of them early ones.")
            notes.append(template.format(shown=len(frames) - 1, steps=format_count(length)))
        rects = locate_panels(area, frames[-1])
        panels = [PlayerPanel(panel.accessibleName(), rect) for panel, rect in rects.items()]
        label = format_run_label(current.config, [current.config])
        title = f"{translate_name(snapshot.problem.name)}: {label}"
        page = PlayerPage(title, notes, panels, get_theme())
        return partial(write_player, page, frames, self._labels, self._path)


def record_with_dialog(
    parent: QWidget,
    figure: AbstractContextManager[tuple[DescentTab, Canvas]],
    path: Path,
    on_finished: Callable[[Exception | None], None],
) -> QProgressDialog:
    """Record `figure`, which stays open until the recording ends or is cancelled."""
    with ExitStack() as stack:
        tab, canvas = stack.enter_context(figure)
        compute_pixel_size(canvas.width_cm, canvas.height_cm, canvas.dpi, is_animation=True)
        recorder = AnimationRecorder(tab, path, canvas)
        stack.callback(recorder.cancel)
        cleanup = stack.pop_all()
    dialog = QProgressDialog(_("Recording the animation…"), _("Cancel"), 0, 100, parent)
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    # Queued, because a modal progress dialog runs the event loop whenever its value is set,
    # and because closing the dialog deletes the recorder.
    recorder.progressed.connect(dialog.setValue, Qt.ConnectionType.QueuedConnection)
    recorder.finished.connect(on_finished)
    recorder.finished.connect(dialog.reject, Qt.ConnectionType.QueuedConnection)
    for signal in (dialog.canceled, dialog.finished):
        signal.connect(lambda: cleanup.close())
        signal.connect(dialog.deleteLater)
    dialog.show()
    return dialog
