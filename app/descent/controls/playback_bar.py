"""The playback buttons, the playhead's slider and the speed selector."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QHBoxLayout,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.player import AUTO_SPEED, SPEEDS
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import (
    ComboBox,
    create_icon_button,
    fill_background,
    init_widget,
)
from descentlab.app.widgets.icons import create_icon
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.app.widgets.slider import Slider
from descentlab.core.descent.training.run import Run

_MAX_SLIDER_STEPS = 100_000
_END_POSITION = 10**18


class PlaybackBar(QWidget):
    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self._controller, player = controller, controller.player
        fill_background(self, theme.get_theme().window)
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(2)
        add_button = self._add_button
        add_button("first", _("First step"), "Home", partial(player.seek, 0))
        add_button("epoch_back", _("One epoch back"), "PgUp", partial(player.step_epoch, -1))
        add_button("step_back", _("One step back"), "Left", partial(player.step_by, -1))
        self.play_button = add_button(
            "play", _("Play or pause"), "Space", player.toggle, self._on_space_pressed
        )
        self.play_button.setAutoRaise(False)
        self.play_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.play_button.setFixedWidth(round(92 * theme.get_theme().scale))
        add_button("step_forward", _("One step forward"), "Right", partial(player.step_by, 1))
        add_button("epoch_forward", _("One epoch forward"), "PgDown", partial(player.step_epoch, 1))
        add_button("last", _("Last step"), "End", partial(player.seek, _END_POSITION))
        for key in "+=":
            QShortcut(QKeySequence(key), self, player.increase_speed)
        QShortcut(QKeySequence("-"), self, player.decrease_speed)

        tooltip = _("Drag to go to any step.")
        self.slider = init_widget(Slider(1), "scrubber", _("Playhead"), tooltip)
        self.slider.moved.connect(self._on_slider_moved)
        self.position_label = SingleLineLabel()
        self.position_label.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._run: Run | None = None
        speeds = [(speed, _format_speed(speed)) for speed in SPEEDS]
        self.speed = ComboBox([(AUTO_SPEED, _("Speed: automatic")), *speeds], min_chars=15)
        tooltip = _("How many steps are played in a second (keys: + and −).")
        init_widget(self.speed, "speed", _("Speed"), tooltip)
        self.speed.value_selected.connect(player.set_speed)
        self._layout.addSpacing(8)
        self._layout.addWidget(self.slider, 1)
        self._layout.addWidget(self.position_label)
        self._layout.addWidget(self.speed)
        player.changed.connect(self._show_player)
        controller.snapshot_changed.connect(self._show_snapshot)
        self._show_player()
        self._show_snapshot()

    def _add_button(
        self,
        icon_name: str,
        name: str,
        key: str,
        action: Callable[[], None],
        on_key: Callable[[], None] | None = None,
    ) -> QToolButton:
        sequence = QKeySequence(key)
        key_text = sequence.toString(QKeySequence.SequenceFormat.NativeText)
        tooltip = _("{action} (key: {key}).").format(action=name, key=key_text)
        button = create_icon_button(icon_name, icon_name, name, tooltip)
        button.clicked.connect(lambda: action())
        QShortcut(sequence, self, on_key or action)
        self._layout.addWidget(button)
        return button

    def _on_space_pressed(self) -> None:
        """Click the focused button, if there is one; otherwise toggle playback."""
        focused = QApplication.focusWidget()
        if isinstance(focused, QAbstractButton):
            focused.click()
        else:
            self._controller.player.toggle()

    def _on_slider_moved(self, value: int) -> None:
        length = self._controller.snapshot.timeline.length
        self._controller.player.seek(length * value // self.slider.maximum())

    def _show_player(self) -> None:
        player = self._controller.player
        self.play_button.setIcon(create_icon("pause" if player.is_playing else "play"))
        self.play_button.setText(_("Pause") if player.is_playing else _("Play"))
        self.speed.set_value(player.speed)

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        step, length = snapshot.current, snapshot.timeline.length
        maximum = min(length, _MAX_SLIDER_STEPS)
        self.slider.set_value_silently(-(-self._controller.position * maximum // length), maximum)
        text = format_position(step.step, snapshot.run.step_count, step.epoch)
        self.position_label.setText(text)
        if snapshot.run is not self._run:
            # Reserve the width of the run's longest label, so that the slider keeps its size.
            self._run = run = snapshot.run
            longest = format_position(run.step_count, run.step_count, run.epoch_count + 0.25)
            width = self.position_label.fontMetrics().horizontalAdvance(longest)
            self.position_label.setFixedWidth(width + 14)


def format_position(step: int, step_count: int, epoch: float) -> str:
    counts = {"step": format_count(step), "steps": format_count(step_count)}
    epoch_text = f"{epoch:.2f}".removesuffix(".00")
    return _("Step {step} of {steps}, epoch {epoch}").format(epoch=epoch_text, **counts)


def _format_speed(speed: int) -> str:
    return ngettext("{steps} step/s", "{steps} steps/s", speed).format(steps=format_count(speed))
