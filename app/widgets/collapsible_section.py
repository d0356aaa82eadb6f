"""A collapsible section of a sidebar."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QSizePolicy, QVBoxLayout, QWidget

from descentlab.app.widgets.controls import create_label, create_tool_button, get_small_font
from descentlab.app.widgets.theme import get_theme


def create_form_layout(parent: QWidget) -> QFormLayout:
    form = QFormLayout(parent)
    form.setContentsMargins(0, 0, 0, 0)
    form.setHorizontalSpacing(6)
    form.setVerticalSpacing(5)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


class CollapsibleSection(QWidget):
    """Initially collapsed. Add rows to `form`. While collapsed, it lists what was changed."""

    def __init__(self, key: str, title: str, tooltip: str) -> None:
        super().__init__()
        self.toggle_button = create_tool_button(key, title, tooltip, checkable=True)
        self.toggle_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle_button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.toggle_button.setAutoRaise(True)
        self.toggle_button.toggled.connect(self._set_expanded)
        self.changes_label = create_label(color=get_theme().accent, wrap=True)
        self.changes_label.setFont(get_small_font(self.font()))
        self.changes_label.setContentsMargins(self.toggle_button.iconSize().width() + 6, 0, 0, 2)
        self.changes_label.setMinimumWidth(1)  # A long column name must not widen the sidebar.
        self.body = QWidget()
        self.form = create_form_layout(self.body)
        self.form.setContentsMargins(4, 2, 0, 6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.toggle_button)
        layout.addWidget(self.changes_label)
        layout.addWidget(self.body)
        self._set_expanded(False)

    def set_changes(self, texts: Iterable[str]) -> None:
        """Set the texts of the settings that differ from their defaults; empty ones are skipped."""
        self.changes_label.setText(" · ".join(filter(None, texts)))
        self._set_expanded(self.toggle_button.isChecked())

    def _set_expanded(self, is_expanded: bool) -> None:
        arrow_type = Qt.ArrowType.DownArrow if is_expanded else Qt.ArrowType.RightArrow
        self.toggle_button.setArrowType(arrow_type)
        self.body.setVisible(is_expanded)
        self.changes_label.setVisible(not is_expanded and bool(self.changes_label.text()))
