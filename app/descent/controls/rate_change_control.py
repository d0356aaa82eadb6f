"""The current run's rate changes: a button that adds one at the playhead, and their editors."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QVBoxLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.form import Form
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.widgets.controls import (
    NumberField,
    create_label,
    create_tool_button,
    discard_pending_edit,
    init_widget,
)
from descentlab.app.widgets.slider import LogSlider
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, MAX_RATE_CHANGES, MAX_STEP
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.experiments.descent_state import DescentState

_KEY = "rate_changes"


class _ChangeEditor(QWidget):
    """Edits element `index` of the run's rate changes."""

    def __init__(self, controller: DescentController, index: int) -> None:
        super().__init__()
        self._controller, self._index = controller, index
        self._step_field = NumberField(1, MAX_STEP, is_integer=True)
        tooltip = _("The first step that uses this learning rate.")
        init_widget(self._step_field, f"rate_change_step_{index}", _("From step"), tooltip)
        self.rate_field = NumberField(*LEARNING_RATE_BOUNDS)
        self._slider = LogSlider(*LEARNING_RATE_BOUNDS)
        identity = _("Changed learning rate"), _("The earlier steps stay as they are.")
        init_widget(self.rate_field, f"rate_change_{index}", *identity)
        init_widget(self._slider, f"rate_change_slider_{index}", *identity)
        button = create_tool_button(f"remove_rate_change_{index}", "×", _("Remove this change."))
        button.setAccessibleName(_("Remove this change."))
        button.setAutoRaise(True)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        widgets = create_label(_("From step")), self._step_field, create_label("η"), self.rate_field
        for column, widget in enumerate((*widgets, button)):
            grid.addWidget(widget, 0, column)
        grid.addWidget(self._slider, 1, 0, 1, 5)
        self.setMaximumWidth(self.fontMetrics().horizontalAdvance("0" * 40))
        self._step_field.edited.connect(self._move_change)
        self.rate_field.edited.connect(self._apply_rate)
        self._slider.edited.connect(lambda rate: self._apply_rate(rate, self._slider.objectName()))
        button.clicked.connect(lambda: self._apply_rate(None))

    def show_change(self, step: int, rate: float) -> None:
        exponents = self._controller.snapshot.comparison.rate_exponents
        self._step_field.set_value(step)
        self.rate_field.set_value(rate)
        self._slider.set_bounds(*(10.0**exponent for exponent in exponents))
        self._slider.set_number(rate)

    def _apply_rate(self, rate: float | None, merge_key: str | None = None) -> None:
        config = self._controller.state.training
        edited = config.change_rate(config.rate_changes[self._index][0], rate)
        self._controller.session.apply_settings({_KEY: edited.rate_changes}, merge_key)

    def _move_change(self, step: int) -> None:
        config = self._controller.state.training
        old_step, rate = config.rate_changes[self._index]
        edited = config.change_rate(old_step, None).change_rate(step, rate)
        self._controller.session.apply_settings({_KEY: edited.rate_changes})


class _UnmanagedCell(QWidget):
    """Holds `child` without a layout, so that a new text does not lay out the whole sidebar."""

    def __init__(self, child: QWidget) -> None:
        super().__init__()
        self._child = child
        child.setParent(self)
        self.setAutoFillBackground(True)  # So that a new text repaints no ancestor.
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return self._child.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._child.minimumSizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._child.resize(event.size())


class RateChangeControl(QWidget):
    """Empty unless the run has a change, or the playhead rests inside the run.

    A strip passes `offers_change=False`: the button would add a line whenever playback pauses.
    """

    def __init__(self, controller: DescentController, offers_change: bool) -> None:
        super().__init__()
        self._controller, self._offers_change = controller, offers_change
        self._editors: list[_ChangeEditor] = []
        self._next_step: int | None = None
        tooltip = _("Keep the steps so far, and take the rest with another learning rate.")
        self._button = create_tool_button("change_rate", _("Change η from here on"), tooltip)
        self._button.clicked.connect(self._add_change)
        self._button_cell = _UnmanagedCell(self._button)
        self._button_cell.hide()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(2)
        self._layout.addWidget(self._button_cell)
        controller.snapshot_changed.connect(self._follow_playhead)
        controller.player.changed.connect(self._follow_playhead)

    def show_state(self, state: DescentState, _values: SettingValues) -> None:
        changes = state.training.rate_changes
        for index in range(len(self._editors), len(changes)):
            self._editors.append(_ChangeEditor(self._controller, index))
            self._layout.insertWidget(index, self._editors[index])
        for index, editor in enumerate(self._editors):
            if index < len(changes):
                editor.show_change(*changes[index])
            else:
                discard_pending_edit(editor)
            editor.setVisible(index < len(changes))
        self._follow_playhead()

    def _follow_playhead(self) -> None:
        controller, current = self._controller, self._controller.snapshot.current
        step = None
        is_resting = self._offers_change and not controller.player.is_playing
        if is_resting and 0 < current.step < current.run.step_count:
            changes = dict(controller.state.training.rate_changes)
            is_available = current.step + 1 not in changes and len(changes) < MAX_RATE_CHANGES
            step = current.step + 1 if is_available else None
        if step != self._next_step:
            self._next_step = step
            self._button_cell.setVisible(step is not None)
            text = _("Change η from step {step} on").format(step=format_count(step or 0))
            if len(text) != len(self._button.text()):
                self._button_cell.updateGeometry()
            self._button.setText(text)

    def _add_change(self) -> None:
        """Halve the rate, so that the change shows at once, and offer the number for typing."""
        config, step = self._controller.state.training, self._next_step
        assert step is not None
        rate = max(float(config.get_base_rates(step)) / 2, LEARNING_RATE_BOUNDS[0])
        changes = config.change_rate(step, rate).rate_changes
        self._controller.session.apply_settings({_KEY: changes})
        field = self._editors[changes.index((step, rate))].rate_field
        field.setFocus()
        field.selectAll()


def add_rate_change_row(form: Form) -> None:
    if form.includes_key(_KEY):
        control = RateChangeControl(form.controller, offers_change=not form.is_horizontal)
        form.add_row(_KEY, "", control, control.show_state)
