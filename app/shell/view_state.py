"""Expanded sections, current pages and focus, restored in a rebuilt view."""

from dataclasses import dataclass

from PySide6.QtWidgets import QAbstractButton, QTabWidget, QWidget

from descentlab.app.widgets.collapsible_section import CollapsibleSection


@dataclass(frozen=True)
class ViewState:
    """Only what no model stores. Restoring any other widget would count as an edit."""

    expanded_sections: dict[str, bool]
    page_indices: dict[str, int]
    focused_name: str

    @classmethod
    def from_view(cls, view: QWidget) -> ViewState:
        focused = view.focusWidget()
        return cls(
            {button.objectName(): button.isChecked() for button in _find_toggle_buttons(view)},
            {tabs.objectName(): tabs.currentIndex() for tabs in view.findChildren(QTabWidget)},
            focused.objectName() if focused is not None else "",
        )

    def apply_to(self, view: QWidget) -> None:
        for tabs in view.findChildren(QTabWidget):
            tabs.setCurrentIndex(self.page_indices.get(tabs.objectName(), tabs.currentIndex()))
        for button in _find_toggle_buttons(view):
            button.setChecked(self.expanded_sections.get(button.objectName(), button.isChecked()))
        if (
            self.focused_name
            and (focused := view.findChild(QWidget, self.focused_name)) is not None
        ):
            focused.setFocus()


def _find_toggle_buttons(view: QWidget) -> list[QAbstractButton]:
    return [section.toggle_button for section in view.findChildren(CollapsibleSection)]
