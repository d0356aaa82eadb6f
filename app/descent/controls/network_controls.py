"""The sidebar's rows for the model: its kind, and a network's layers."""

from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QToolTip

from descentlab.app.descent.controls.form import Form
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import parse_counts
from descentlab.app.widgets.controls import create_tool_button, escape_tooltip, init_widget
from descentlab.core.descent.config import TrainingConfig
from descentlab.data.experiments.descent_state import DescentState


class LayerSizesField(QLineEdit):
    """Edits a list of unit counts. Text that is no such list is reverted with a tooltip."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._sizes: tuple[int, ...] = ()
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 6))
        self.setPlaceholderText(_("no hidden layer"))
        self.editingFinished.connect(self._commit_edit)

    def set_value(self, sizes: tuple[int, ...]) -> None:
        if sizes != self._sizes or not self.isModified():
            self._sizes = sizes
            self.setText(", ".join(map(str, sizes)))
            self.setCursorPosition(0)

    def _commit_edit(self) -> None:
        if not self.isModified():
            return
        text = self.text()
        self.setModified(False)
        self.set_value(self._sizes)
        try:
            self.edited.emit(parse_counts(text))
        except ValueError as error:
            position = self.mapToGlobal(self.rect().bottomLeft())
            QToolTip.showText(position, escape_tooltip(str(error)), self)


def add_model_rows(form: Form) -> None:
    specs, session = TrainingConfig.get_specs(), form.controller.session
    form.add_setting(specs["model"])
    spec = specs["hidden"]
    field = init_widget(LayerSizesField(), spec.key, _(spec.label), _(spec.help))
    field.edited.connect(lambda sizes: session.apply_settings({spec.key: sizes}))
    form.add_row(
        spec.key,
        _(spec.label),
        field,
        lambda _state, values: field.set_value(cast(tuple[int, ...], values[spec.key])),
        lambda _state, values: spec.applies_to(values),
    )
    form.add_setting(specs["activation"])


def add_initialization_rows(form: Form) -> None:
    form.add_group("initialization")
    tooltip = _("Go back to the weights that the initialization and the seed give.")
    button = create_tool_button("reset_start", _("Discard the edited start"), tooltip)
    button.clicked.connect(lambda: form.controller.session.apply_settings({"start": ()}))

    def has_edited_start(state: DescentState, _values: object) -> bool:
        return state.training.is_network and bool(state.training.initial_weights)

    form.add_row("start", "", button, None, has_edited_start, lambda *_args: _("Edited start"))
