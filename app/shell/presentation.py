"""Presentation mode's replacement for a tab's sidebar."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from descentlab.app.descent.controls.control_strip import ControlStrip
from descentlab.app.descent.tab import DescentTab
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import create_icon_button

if TYPE_CHECKING:
    from descentlab.app.classifiers.tab import ClassifiersTab


class PresentationBar(QWidget):
    """Hides the sidebar of `view`, and shows a button that restores it and a one-row substitute."""

    def __init__(self, view: DescentTab | ClassifiersTab) -> None:
        super().__init__()
        tooltip = _("Show or hide the sidebar, with all the controls.")
        self.sidebar_button = create_icon_button("sidebar", "sidebar", _("All controls"), tooltip)
        self.sidebar_button.setCheckable(True)
        self.sidebar_button.toggled.connect(view.sidebar.setVisible)
        view.sidebar.hide()
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 4, 0)
        row.addWidget(self.sidebar_button, 0, Qt.AlignmentFlag.AlignTop)
        if isinstance(view, DescentTab):
            strip = ControlStrip(view.model)
            strip.open_requested.connect(view.open_requested)
            strip.preview_requested.connect(view.preview_requested)
            row.addWidget(strip, 1)
        else:
            from descentlab.app.classifiers.selection_label import SelectionLabel

            row.addWidget(SelectionLabel(view.model), 1)
            split_button = view.pages["results"].change_split_button  # type: ignore[attr-defined]
            split_button.pressed.connect(self._show_sidebar)

    def _show_sidebar(self) -> None:
        self.sidebar_button.setChecked(True)
