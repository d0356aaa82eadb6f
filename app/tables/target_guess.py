"""The notice that the target is a guess, with a button for each alternative."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QToolButton, QVBoxLayout, QWidget

from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import format_name
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import create_label, create_tool_button, escape_tooltip
from descentlab.data.selection import Selection
from descentlab.data.selection.targets import MAX_ALTERNATIVES, list_alternative_targets
from descentlab.data.table import Table


class TargetGuessNotice(QWidget):
    target_selected = Signal(str)

    def __init__(self, prefix: str = "") -> None:
        super().__init__()
        self._names: tuple[str, ...] = ()
        self.label = create_label(color=theme.get_theme().warning, wrap=True)
        self.label.setMinimumWidth(1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 4)
        layout.setSpacing(2)
        layout.addWidget(self.label)
        self.buttons: list[QToolButton] = []  # The first one confirms the guess.
        tooltip = _("The column that the classifier predicts.")
        for index in range(1 + MAX_ALTERNATIVES):
            button = create_tool_button(f"{prefix}target_candidate_{index}", _("Target"), tooltip)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
            # A long name must not widen the side bar.
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.clicked.connect(partial(self._select_candidate, index))
            layout.addWidget(button)
            self.buttons.append(button)

    def show_selection(self, table: Table, selection: Selection) -> None:
        self._names = ()
        if selection.is_target_guessed:
            self._names = (selection.target, *list_alternative_targets(table, selection.target))
        target_name = format_name(selection.target)
        self.label.setText(_("The target “{column}” is a guess.").format(column=target_name))
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(self._names))
            if index < len(self._names):
                template = _("Predict “{column}”") if index else _("Keep “{column}”")
                text = template.format(column=format_name(self._names[index]))
                button.setText(text.replace("&", "&&"))
                button.setAccessibleName(text)
                button.setToolTip(escape_tooltip(text))

    def _select_candidate(self, index: int) -> None:
        if index < len(self._names):
            self.target_selected.emit(self._names[index])
