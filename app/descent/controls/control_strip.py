"""A few of the sidebar's controls, for presentation mode and beside a lesson's text."""

from collections.abc import Collection

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.control_sections import add_controls
from descentlab.app.descent.controls.form import Form
from descentlab.app.widgets.collapsible_section import create_form_layout
from descentlab.app.widgets.flow_layout import FlowLayout
from descentlab.core.hyperparameters import WhenChoice

_SECONDARY_KEYS = {"move_all_starts"}  # Main controls that would cost the strip a second line.


class ControlStrip(QWidget):
    """Shows the controls with `keys`, ignoring keys that have none in the sidebar.

    Without `keys` it shows the main controls, and each other one from the time at which it differs
    from its default. That one then stays, so that it does not vanish under the pointer.
    """

    open_requested = Signal()
    preview_requested = Signal()

    def __init__(
        self,
        controller: DescentController,
        keys: Collection[str] | None = None,
        orientation: Qt.Orientation = Qt.Orientation.Horizontal,
    ) -> None:
        super().__init__()
        self._controller = controller
        is_horizontal = orientation == Qt.Orientation.Horizontal
        layout = FlowLayout(self) if is_horizontal else create_form_layout(self)
        self._main_form = Form(controller, layout, keys)
        self._main_form.labels_choices = False
        self._other_form = Form(controller, layout, keys)
        self._shown_keys = set(keys or ())
        add_controls(
            self._main_form,
            lambda _key, _title, _tooltip: self._other_form,
            self.open_requested.emit,
            self.preview_requested.emit,
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        controller.state_changed.connect(self._show_state)
        self._show_state()

    @property
    def keys(self) -> set[str]:
        """The keys of its controls, including those that do not apply to the current state."""
        return self._main_form.keys | self._other_form.keys

    def _show_state(self) -> None:
        state = self._controller.state
        values = state.collect_values()
        self._shown_keys.update(self._other_form.format_changes(state, values))
        self._shown_keys |= _SECONDARY_KEYS & self._main_form.format_changes(state, values).keys()
        for key, spec in state.collect_specs().items():  # A penalty brings its strength along.
            if isinstance(spec.condition, WhenChoice) and spec.condition.key in self._shown_keys:
                self._shown_keys.add(key)
        main_keys = self._main_form.keys - (_SECONDARY_KEYS - self._shown_keys)
        self._main_form.show_state(state, values, main_keys)
        self._other_form.show_state(state, values, self._shown_keys)
