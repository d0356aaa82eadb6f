"""The Descent tab's controls: the main ones, and collapsible sections."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.control_sections import add_controls
from descentlab.app.descent.controls.form import Form
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.collapsible_section import CollapsibleSection, create_form_layout
from descentlab.app.widgets.scroll_area import VerticalScrollArea

_WIDTH = 246


class Sidebar(VerticalScrollArea):
    open_requested = Signal()
    preview_requested = Signal()

    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self._controller = controller
        self._sections: list[tuple[QWidget, Form]] = []
        self._rate_detector, self._others_detector = ChangeDetector(), ChangeDetector()
        content = QWidget()
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(2, 2, 0, 0)
        self._column.setSpacing(4)
        main = self._add_form(QWidget())
        add_controls(main, self._add_section, self.open_requested.emit, self.preview_requested.emit)
        self._column.addStretch(1)
        self.setWidget(content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedWidth(round(_WIDTH * theme.get_theme().scale))
        controller.state_changed.connect(self._show_state)
        self._show_state()

    @property
    def keys(self) -> set[str]:
        return {key for _section, form in self._sections for key in form.keys}

    def _add_section(self, key: str, title: str, tooltip: str) -> Form:
        return self._add_form(CollapsibleSection(f"{key}_options", title, tooltip))

    def _add_form(self, section: QWidget) -> Form:
        layout = (
            section.form if isinstance(section, CollapsibleSection) else create_form_layout(section)
        )
        form = Form(self._controller, layout)
        self._column.addWidget(section)
        self._sections.append((section, form))
        return form

    def _show_state(self) -> None:
        state = self._controller.state
        values = state.collect_values()
        # A move of the rate's slider affects only the main form, which is the first.
        is_new_rate = self._rate_detector.detect_change(values["rate"])
        others = values | {"rate": None}, state.source, self._controller.error
        is_rate_edit = not self._others_detector.detect_change(*others) and is_new_rate
        for section, form in self._sections[:1] if is_rate_edit else self._sections:
            section.setVisible(form.show_state(state, values))
            if isinstance(section, CollapsibleSection):
                section.set_changes(form.format_changes(state, values).values())
