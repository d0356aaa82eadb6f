"""Synchronizes a tab's widgets with its `TabLayout` in the document."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from descentlab.app.descent.tab import DescentTab
from descentlab.app.shell.document import Document
from descentlab.app.widgets.panel import Panel, get_maximized_panels, set_maximized_panels
from descentlab.data.experiments.tab_layout import TabLayout

if TYPE_CHECKING:
    from descentlab.app.classifiers.tab import ClassifiersTab


class LayoutBinding(QObject):
    """A child of `view`, and deleted with it."""

    def __init__(self, view: DescentTab | ClassifiersTab, tab: str, document: Document) -> None:
        super().__init__(view)
        self._view, self._tab, self._document = view, tab, document
        self._is_applying = False
        self._apply_layout()
        document.layouts_restored.connect(self._apply_layout)
        if isinstance(view, DescentTab):
            view.camera_changed.connect(self._store_camera)
            view.panel_area.layout_changed.connect(self._store_layout)
        else:
            for panel in view.findChildren(Panel):
                panel.maximize_button.toggled.connect(self._store_layout)
            view.tab_widget.currentChanged.connect(self._store_layout)

    def _apply_layout(self) -> None:
        view, layout = self._view, self._document.layouts[self._tab]
        self._is_applying = True
        if isinstance(view, DescentTab):
            view.apply_layout(layout)
        else:
            if layout.page in view.pages:
                view.show_page(layout.page)
            set_maximized_panels(view, layout.maximized_panels)
        self._is_applying = False
        self._store_layout()

    def _store_layout(self) -> None:
        if not self._is_applying:
            self._document.set_layout(self._tab, self._get_layout())

    def _store_camera(self, is_rotated_by_user: bool) -> None:
        if not self._is_applying:
            self._document.set_layout(self._tab, self._get_layout(), is_rotated_by_user)

    def _get_layout(self) -> TabLayout:
        view = self._view
        if isinstance(view, DescentTab):
            return view.get_layout()
        current_page = view.tab_widget.currentWidget()
        key = next((key for key, page in view.pages.items() if page is current_page), None)
        return TabLayout(key, get_maximized_panels(view))
