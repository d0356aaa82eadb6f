"""Resizable rows of panels, which the user rearranges by dragging titles or through menus."""

from collections.abc import Collection

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSplitter, QVBoxLayout

from descentlab.app.messages.i18n import _
from descentlab.app.widgets.panel import Panel, PanelArea, set_maximized_panels
from descentlab.app.widgets.panel_drag import PanelDragHandler
from descentlab.data.experiments.arrangement import Arrangement, PanelCell, PanelRow, Placement

_HANDLE_WIDTH = 4
_TOTAL_SIZE = 10_000  # More than any window: a splitter scales its sizes down in proportion.


class PanelGrid(PanelArea):
    """It only reports the user's edits. Its owner applies them with `set_arrangement`."""

    edited = Signal(object)  # The new `Arrangement`, or None for the default.

    def __init__(self) -> None:
        super().__init__()
        self.panels: dict[str, Panel] = {}
        self.arrangement = Arrangement(())
        self.unavailable_keys: Collection[str] = ()  # Panels that the menu cannot show now.
        self._column = self._create_splitter(Qt.Orientation.Vertical)
        self._rows: list[QSplitter] = []
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._column)
        self._drag_handler = PanelDragHandler(self)
        self._drag_handler.dropped.connect(self._move_panel)
        self._is_locked = False

    def add_panel(self, panel: Panel) -> None:
        """Take ownership of `panel`, which is hidden until an arrangement lists it."""
        self.panels[panel.key] = panel
        panel.setParent(self)
        panel.hide()
        panel.header.set_menu_required(not self._is_locked)
        panel.header.menu.aboutToShow.connect(self._populate_header_menu)
        self._drag_handler.set_draggable(panel, not self._is_locked)

    def remove_panel(self, key: str) -> Panel:
        """Detach the panel `key` and schedule its deletion."""
        panel = self.panels.pop(key)
        panel.maximize_button.setChecked(False)
        panel.header.menu.close()
        self._drag_handler.set_draggable(panel, False)
        panel.setParent(None)
        panel.deleteLater()
        return panel

    def lock_arrangement(self) -> None:
        """Disable hiding and moving panels. Resizing remains possible, and is not reported."""
        self._is_locked = True
        for panel in self.panels.values():
            panel.header.set_menu_required(False)
            self._drag_handler.set_draggable(panel, False)

    def set_arrangement(self, arrangement: Arrangement) -> None:
        """Show `arrangement`. A maximized panel stays maximized if it is still shown."""
        maximized = [panel for panel in self.panels.values() if panel.maximize_button.isChecked()]
        for panel in maximized:
            panel.maximize_button.setChecked(False)
        self.arrangement = arrangement
        while len(self._rows) < len(arrangement.rows):
            self._rows.append(self._create_splitter(Qt.Orientation.Horizontal))
            self._column.addWidget(self._rows[-1])
        for key, panel in self.panels.items():
            if key not in arrangement.keys:
                panel.hide()
                panel.setParent(self)
        for splitter, row in zip(self._rows, arrangement.rows, strict=False):
            for index, cell in enumerate(row.cells):
                splitter.insertWidget(index, self.panels[cell.key])
        for index, splitter in enumerate(self._rows):
            splitter.setVisible(index < len(arrangement.rows))
        for key in arrangement.keys:
            self.panels[key].show()
        _set_sizes(self._column, [row.height for row in arrangement.rows])
        for splitter, row in zip(self._rows, arrangement.rows, strict=False):
            _set_sizes(splitter, [cell.width for cell in row.cells])
        for panel in maximized:
            panel.maximize_button.setChecked(panel.key in arrangement.keys)

    def populate_menu(self, menu: QMenu) -> None:
        """Append a check box for each panel, a submenu that moves each, and a reset."""
        shown_keys = self.arrangement.keys
        for key, panel in self.panels.items():
            is_shown = key in shown_keys
            edit = self.arrangement.hide_panel if is_shown else self.arrangement.show_panel
            action = self._add_edit(menu, f"show_{key}", panel.title, edit(key))
            action.setCheckable(True)
            action.setChecked(is_shown)
            if not is_shown and key in self.unavailable_keys:
                action.setEnabled(False)
        menu.addSeparator()
        move_menu = menu.addMenu(_("Move"))
        move_menu.setEnabled(len(shown_keys) > 1 and not self._is_locked)
        for key in shown_keys:
            self._add_move_menus(move_menu.addMenu(self.panels[key].title), key)
        self._add_edit(menu, "reset_layout", _("Reset the layout"), None)

    def _populate_header_menu(self) -> None:
        panel = next(panel for panel in self.panels.values() if panel.header.menu is self.sender())
        menu = panel.header.menu
        clear_menu(menu, start=1)  # The first action holds the header's tools.
        if not self._is_locked:
            menu.addSeparator()
            arrangement = self.arrangement.hide_panel(panel.key)
            self._add_edit(menu, f"hide_{panel.key}", _("Hide this panel"), arrangement)
            self._add_move_menus(menu, panel.key)
            menu.addSeparator()
            self.populate_menu(menu.addMenu(_("Panels")))

    def _add_move_menus(self, menu: QMenu, key: str) -> None:
        titles: dict[Placement, str] = {
            "swap": _("Swap with"),
            "left": _("Move to the left of"),
            "right": _("Move to the right of"),
            "above": _("Move above"),
            "below": _("Move below"),
        }
        targets = [target for target in self.arrangement.keys if target != key]
        for placement, title in titles.items():
            submenu = menu.addMenu(title)
            submenu.setEnabled(bool(targets))
            for target in targets:
                arrangement = self.arrangement.move_panel(key, target, placement)
                name = f"move_{key}_{placement}_{target}"
                self._add_edit(submenu, name, self.panels[target].title, arrangement)

    def _add_edit(
        self, menu: QMenu, name: str, label: str, arrangement: Arrangement | None
    ) -> QAction:
        action = menu.addAction(label)
        action.setObjectName(name)
        action.setData(arrangement)
        action.setEnabled(not self._is_locked and (arrangement is None or bool(arrangement.rows)))
        action.triggered.connect(self._apply_action)
        return action

    def _apply_action(self) -> None:
        action = self.sender()
        assert isinstance(action, QAction)
        arrangement = action.data()
        set_maximized_panels(self, ())  # Otherwise the edit would have no visible effect.
        self.edited.emit(arrangement)

    def _move_panel(self, key: str, target: str, placement: Placement) -> None:
        self.edited.emit(self.arrangement.move_panel(key, target, placement))

    def _create_splitter(self, orientation: Qt.Orientation) -> QSplitter:
        splitter = QSplitter(orientation)
        splitter.setChildrenCollapsible(False)
        splitter.setHandleWidth(_HANDLE_WIDTH)
        splitter.splitterMoved.connect(self._read_sizes)
        return splitter

    def _read_sizes(self) -> None:
        rows = []
        heights = self._column.sizes()
        for row, splitter, height in zip(self.arrangement.rows, self._rows, heights, strict=False):
            widths = zip(row.cells, splitter.sizes(), strict=True)
            rows.append(PanelRow(tuple(PanelCell(cell.key, size) for cell, size in widths), height))
        self.arrangement = Arrangement(tuple(rows))
        if not self._is_locked:
            self.edited.emit(self.arrangement)


def clear_menu(menu: QMenu, start: int = 0) -> None:
    """Delete the actions from index `start`, with their submenus, which `QMenu.clear` retains."""
    for action in menu.actions()[start:]:
        menu.removeAction(action)
        if action.parent() is menu:
            action.deleteLater()
    for submenu in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
        submenu.deleteLater()


def _set_sizes(splitter: QSplitter, sizes: list[int]) -> None:
    splitter.refresh()  # Shows the handles now. Otherwise the panels are laid out twice.
    for index in range(splitter.count()):
        splitter.setStretchFactor(index, 1)
    scaled_sizes = [max(1, _TOTAL_SIZE * size // sum(sizes)) for size in sizes]
    splitter.setSizes(scaled_sizes + [0] * (splitter.count() - len(sizes)))
