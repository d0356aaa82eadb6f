"""The Descent tab's panels, and the rules for which of them are shown."""

from collections.abc import Collection
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QToolButton

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.panel_specs import (
    ARITHMETIC,
    CHECK,
    DEFAULT_ARRANGEMENTS,
    HIDDEN,
    LAYERS,
    NETWORK,
    PANEL_SPECS,
    PRESENTATION_ARRANGEMENTS,
    RACE,
    PanelSpec,
    select_panel_specs,
)
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import create_tool_button
from descentlab.app.widgets.panel import Panel, set_maximized_panels
from descentlab.app.widgets.panel_grid import PanelGrid
from descentlab.app.widgets.wrapping import reset_heights
from descentlab.core.i18n import N_
from descentlab.data.experiments.arrangement import Arrangement, create_row
from descentlab.data.experiments.tab_layout import TabLayout

# The panels that share a cell, each with the key, text and tooltip of the button that shows it.
_PAGES = {
    HIDDEN: ("show_hidden", N_("Layer's view"), N_("Show the data as a hidden layer sees it.")),
    LAYERS: ("show_layers", N_("By layer"), N_("Show each layer's gradients and idle units.")),
    ARITHMETIC: ("show_arithmetic", N_("Arithmetic"), N_("Show this step's arithmetic here.")),
    RACE: ("show_race", N_("Race"), N_("Show the table of the runs here.")),
}


@dataclass
class UserLayout:
    page: str  # The panel in the shared cell.
    arrangement: Arrangement | None = None
    presentation_arrangement: Arrangement | None = None


class DescentPanelArea(PanelGrid):
    """Holds the panels that apply to the snapshot, and replaces them before any is updated.

    The pages share a cell, unless the user shows several or none. Networks have a layout of their
    own, since one that was made for another model would lack the diagram.
    """

    layout_changed = Signal()
    panel_added = Signal(object)

    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self._controller = controller
        self._layouts = {False: UserLayout(ARITHMETIC), True: UserLayout(HIDDEN)}  # By is_network.
        self._has_failure = False
        self._is_presenting = False
        self._lesson_arrangement: Arrangement | None = None
        self._is_cell_shared = True
        self._requested_arrangement: Arrangement | None = None
        self._pinned_count = len(controller.state.pinned_runs)
        self._comparison = controller.snapshot.comparison
        self._specs: dict[str, PanelSpec] = {}
        self._lesson_controls: Collection[str] | None = None
        self._page_buttons: dict[str, dict[str, QToolButton]] = {}  # By panel, then by page.
        self.edited.connect(self._apply_edit)
        self._setup_detector, self._state_detector = ChangeDetector(), ChangeDetector()
        controller.state_changed.connect(self._show_state)
        controller.snapshot_changed.connect(self._show_snapshot)  # Before any panel's slot.
        controller.panel_requested.connect(self._reveal_panel)
        self._update_panels()

    @property
    def user_layout(self) -> UserLayout:
        """That of the state's model, which may be newer than the one on screen."""
        return self._layouts[self._controller.state.training.is_network]

    @property
    def page(self) -> str:
        pages, page = self._list_available_pages(), self._shown_layout.page
        return page if page in pages else pages[0]

    @property
    def _shown_layout(self) -> UserLayout:
        return self._layouts[NETWORK in self.panels]

    def set_presenting(self, is_presenting: bool) -> None:
        self._is_presenting = is_presenting
        self._update_arrangement()

    def restore_layout(self, layout: TabLayout) -> None:
        self.user_layout.arrangement = layout.arrangement
        self.user_layout.presentation_arrangement = layout.presentation_arrangement
        if layout.page in _PAGES:
            self.user_layout.page = layout.page
        self._update_arrangement()

    def restrict_panels(self, controls: Collection[str], lesson_keys: Collection[str]) -> None:
        """Show only the panels that `lesson_keys` names, and their tools for `controls`."""
        set_maximized_panels(self, ())
        self.lock_arrangement()
        self._lesson_controls = controls
        for panel in self.panels.values():
            panel.restrict_controls(controls)
        keys = list({spec.key: None for spec in PANEL_SPECS if spec.lesson_key in lesson_keys})
        self._is_cell_shared = ARITHMETIC in keys and RACE in keys
        self.user_layout.page = RACE if RACE in keys else ARITHMETIC
        if self._is_cell_shared:
            keys.remove(RACE)
        column_count = 2 if len(keys) <= 4 else 3
        rows = (
            create_row(height, **dict.fromkeys(row_keys, 50))
            for height, row_keys in ((56, keys[:column_count]), (44, keys[column_count:]))
            if row_keys
        )
        self._lesson_arrangement = Arrangement(tuple(rows))
        self._update_arrangement()

    def _update_panels(self) -> None:
        controller = self._controller
        self.is_simulated = controller.snapshot.problem.is_simulated
        if (specs := select_panel_specs(controller.snapshot)) == self._specs:
            return
        outdated_keys = [key for key, spec in self._specs.items() if specs.get(key) is not spec]
        self._specs = specs  # Already, since hiding a panel ends its drag, which edits the state.
        self._remove_panels([self.panels[key] for key in outdated_keys])
        added = [
            spec.create_panel(controller) for key, spec in specs.items() if key not in self.panels
        ]
        for panel in added:
            self.add_panel(panel)
            self._add_page_buttons(panel)
            if self._lesson_controls is not None:
                panel.restrict_controls(self._lesson_controls)
        self._requested_arrangement = None
        for panel in added:
            self.panel_added.emit(panel)
        self._update_arrangement()

    def _remove_panels(self, panels: list[Panel]) -> None:
        """They cannot draw the new snapshot, so all are disconnected and hidden first.

        Removing one resizes the others, and clears the highlight.
        """
        receivers = [each for panel in panels for each in (panel, *panel.findChildren(QObject))]
        for sender in (self._controller, *self._controller.findChildren(QObject)):
            for receiver in receivers:
                sender.disconnect(receiver)
        for panel in panels:
            panel.hide()
        # A maximized one goes last, since removing it shows the others.
        for panel in sorted(panels, key=lambda each: each.maximize_button.isChecked()):
            self._page_buttons.pop(panel.key, None)
            self.remove_panel(panel.key)
            self._controller.highlight.clear()  # It may name a weight of the previous model.

    def _add_page_buttons(self, panel: Panel) -> None:
        if panel.key not in _PAGES:
            return
        buttons = self._page_buttons[panel.key] = {
            page: create_tool_button(key, _(text), _(tooltip))
            for page, (key, text, tooltip) in _PAGES.items()
            if page != panel.key
        }
        for index, (page, button) in enumerate(buttons.items()):
            button.setProperty("page", page)
            button.clicked.connect(self._on_page_button_clicked)
            panel.header.add_tool(button, None, index)

    def _list_available_pages(self) -> list[str]:
        pages = _PAGES if self._lesson_arrangement is None else (ARITHMETIC, RACE)
        return [key for key in pages if key in self.panels and key not in self.unavailable_keys]

    def _select_default(self, arrangements: tuple[Arrangement, ...]) -> Arrangement:
        complete = (each for each in arrangements if self.panels.keys() >= set(each.keys))
        return next(complete, arrangements[-1]).filter_panels(self.panels)

    def _select_arrangement(self) -> Arrangement:
        """Presentation mode follows the user's choice of panels until it is edited itself."""
        default = self._select_default(DEFAULT_ARRANGEMENTS)
        arrangement = self._shown_layout.arrangement or default
        if self._is_presenting:
            keys = arrangement.rename_panels(dict.fromkeys(_PAGES, ARITHMETIC)).keys
            needs_arithmetic = NETWORK in self.panels and self._controller.state.view.is_by_hand
            if keys == default.keys and not needs_arithmetic:
                arrangement = self._select_default(PRESENTATION_ARRANGEMENTS)
            arrangement = self._shown_layout.presentation_arrangement or arrangement
        arrangement = (self._lesson_arrangement or arrangement).filter_panels(self.panels)
        arrangement = arrangement if arrangement.rows else default  # A file may name unknown ones.
        lacks_check = CHECK in self.panels and CHECK not in arrangement.keys
        if lacks_check and self._lesson_arrangement is None:
            return _insert_check_panel(arrangement)
        return arrangement

    def _update_arrangement(self) -> None:
        state = self._controller.state
        is_racing = bool(state.pinned_runs or state.checked_run) or state.view.shows_both_modes
        self.unavailable_keys = () if is_racing else (RACE,)
        if not is_racing and self.user_layout.page == RACE:
            self.user_layout.page = HIDDEN if state.training.is_network else ARITHMETIC
        arrangement = self._select_arrangement()
        has_shared_cell = self._is_cell_shared and len(_list_pages(arrangement)) == 1
        if has_shared_cell:
            arrangement = arrangement.rename_panels(dict.fromkeys(_PAGES, self.page))
        elif self._is_cell_shared and not is_racing:
            arrangement = arrangement.hide_panel(RACE)
        pages = self._list_available_pages() if has_shared_cell else []
        for buttons in self._page_buttons.values():
            for page, button in buttons.items():
                button.setVisible(page in pages)
        # Compared with the last request, so that a lesson's resized panels keep their sizes.
        if arrangement != self._requested_arrangement:
            self._requested_arrangement = arrangement
            self.set_arrangement(arrangement)
            self.layout_changed.emit()

    def _apply_edit(self, arrangement: Arrangement | None) -> None:
        layout = self._shown_layout
        if arrangement is None:
            layout.arrangement = layout.presentation_arrangement = None
        elif self._is_presenting:
            layout.presentation_arrangement = arrangement
        else:
            layout.arrangement = arrangement
        if arrangement is not None and len(pages := _list_pages(arrangement)) == 1:
            layout.page = pages[0]
        if arrangement is self.arrangement:  # A splitter has moved, and is already up to date.
            self._requested_arrangement = arrangement
        self._update_arrangement()
        self.layout_changed.emit()

    def _on_page_button_clicked(self) -> None:
        self._show_page(self.sender().property("page"))

    def _show_page(self, page: str) -> None:
        is_maximized = self.panels[self.page].maximize_button.isChecked()
        self._shown_layout.page = page
        self._update_arrangement()
        if is_maximized and page in self.arrangement.keys:
            self.panels[page].maximize_button.setChecked(True)

    def _reveal_panel(self, key: str) -> None:
        """Show the panel `key`, unless a lesson has chosen the panels."""
        if self._lesson_arrangement is not None or key in self.arrangement.keys:
            return
        if key in _PAGES and len(_list_pages(self.arrangement)) == 1:
            self._show_page(key)
        else:
            self._apply_edit(self.arrangement.show_panel(key))

    def _show_state(self) -> None:
        state = self._controller.state
        inputs = state.pinned_runs, state.checked_run, state.view, state.training.is_network
        if not self._state_detector.detect_change(inputs):
            return
        pinned_count = len(state.pinned_runs)
        if pinned_count > self._pinned_count:
            self.user_layout.page = RACE
        self._pinned_count = pinned_count
        self._update_arrangement()

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        if not self._setup_detector.detect_change(snapshot.setup_key):
            return
        self._update_panels()
        if (analysis := snapshot.comparison.current.analysis) is not None:
            had_failure, self._has_failure = self._has_failure, analysis.failure is not None
            if self._has_failure and not had_failure and self.page == HIDDEN:
                self._show_page(LAYERS)
        if snapshot.comparison is not self._comparison:
            self._comparison = snapshot.comparison
            reset_heights(self)


def _insert_check_panel(arrangement: Arrangement) -> Arrangement:
    """The check needs a wide cell, so it takes the loss curve's, which moves up if it can."""
    *upper_rows, last_row = arrangement.rows
    if not upper_rows or len(upper_rows[-1].cells) > 2 or last_row.cells[0].key != "loss_panel":
        return arrangement.move_panel(
            CHECK, last_row.cells[0].key, "left" if upper_rows else "below"
        )
    renamed = arrangement.rename_panels({"loss_panel": CHECK})
    return renamed.move_panel("loss_panel", upper_rows[-1].cells[-1].key, "right")


def _list_pages(arrangement: Arrangement) -> list[str]:
    return [key for key in arrangement.keys if key in _PAGES]
