"""The Descent tab: controls on the left, the panels, and the playback bar below."""

import math
from collections.abc import Collection

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from descentlab.app.descent.contours.contour_panel import ContourPanel
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.playback_bar import PlaybackBar
from descentlab.app.descent.controls.sidebar import Sidebar
from descentlab.app.descent.controls.status import StatusRow
from descentlab.app.descent.panel_area import DescentPanelArea
from descentlab.app.widgets.panel import Panel, get_maximized_panels, set_maximized_panels
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.core.hyperparameters import SettingValue
from descentlab.data.experiments.descent_state import resize_weights
from descentlab.data.experiments.tab_layout import TabLayout


class DescentTab(QWidget):
    open_requested = Signal()
    preview_requested = Signal()
    camera_changed = Signal(bool)  # Whether the user rotated the 3-D view.

    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self.model = controller
        self.sidebar = Sidebar(controller)
        self.sidebar.open_requested.connect(self.open_requested)
        self.sidebar.preview_requested.connect(self.preview_requested)
        self.panel_area = DescentPanelArea(controller)
        self.playback_bar, self.status_row = PlaybackBar(controller), StatusRow(controller)
        self._is_outcome_visible = True
        self.panel_area.panel_added.connect(self._init_panel)
        for panel in self.panels.values():
            self._init_panel(panel)

        middle = QHBoxLayout()
        middle.setSpacing(4)
        middle.addWidget(self.sidebar)
        middle.addWidget(self.panel_area, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 2, 4, 1)
        column.setSpacing(1)
        column.addLayout(middle, 1)
        column.addWidget(self.playback_bar)
        column.addWidget(self.status_row)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()
        self._column = column
        self.preset_strip: QWidget | None = None
        controller.snapshot_changed.connect(self._add_preset_strip)
        self._add_preset_strip()

    @property
    def panels(self) -> dict[str, Panel]:
        """Those that apply to the snapshot, by key."""
        return self.panel_area.panels

    @property
    def contour_panel(self) -> ContourPanel | None:
        """None for a function of one variable."""
        panel = self.panels.get("contour_panel")
        return panel if isinstance(panel, ContourPanel) else None

    def get_layout(self) -> TabLayout:
        layout, contours = self.panel_area.user_layout, self.contour_panel
        camera = contours.surface_view.camera if contours else None
        arrangements = (layout.arrangement, layout.presentation_arrangement)
        return TabLayout(layout.page, get_maximized_panels(self), camera, *arrangements)

    def apply_layout(self, layout: TabLayout) -> None:
        area = self.panel_area
        area.restore_layout(layout)
        shown_keys = tuple(key for key in layout.maximized_panels if key in area.arrangement.keys)
        set_maximized_panels(self, shown_keys)
        if self.contour_panel is not None:
            self.contour_panel.surface_view.set_camera(layout.camera)

    def set_outcome_visible(self, is_visible: bool) -> None:
        """Show or hide the texts that state how the run ends, which would answer a prediction."""
        self._is_outcome_visible = is_visible
        self.status_row.set_outcome_visible(is_visible)
        for panel in self.panels.values():
            panel.set_outcome_visible(is_visible)

    def restrict_view(self, controls: Collection[str], panels: Collection[str]) -> None:
        """Show only `panels` and the tools for `controls`, until the tab is rebuilt."""
        self.sidebar.hide()  # The lesson shows the step's controls beside its text.
        self.panel_area.restrict_panels(controls, panels)
        for widget in (self.playback_bar, self.status_row):
            widget.setVisible("playback" in panels)

    def _add_preset_strip(self) -> None:
        if self.preset_strip is None and self.model.snapshot.state.preset:
            from descentlab.app.descent.controls.preset_strip import PresetStrip

            self.preset_strip = PresetStrip(self.model, self)
            self._column.insertWidget(1, self.preset_strip)

    def _init_panel(self, panel: Panel) -> None:
        if not self._is_outcome_visible:
            panel.set_outcome_visible(False)
        panel.maximize_button.toggled.connect(self.panel_area.layout_changed)
        if isinstance(panel, ContourPanel):
            panel.surface_view.camera_changed.connect(self.camera_changed)

    def get_metrics(self) -> dict[str, SettingValue] | None:
        """Return the results on screen by lesson key, or None while they lag behind the state."""
        snapshot, state = self.model.snapshot, self.model.state
        analysis, current = snapshot.comparison.current.analysis, snapshot.current
        is_current = self.model.is_run_current and snapshot.position == self.model.position
        if analysis is None or not is_current:
            return None
        training, problem = state.training, snapshot.problem
        return {
            "start": resize_weights(training.initial_weights, snapshot.parameter_count),
            "parameters": tuple(training.optimizer_values.values()),
            "total_loss": current.loss,
            "accuracy": current.metrics.get("accuracy", math.nan),
            "test_accuracy": current.test_metrics.get("accuracy", math.nan),
            "rmse": current.metrics.get("rmse", math.nan),
            "test_rmse": current.test_metrics.get("rmse", math.nan),
            "r_squared": current.metrics.get("r_squared", math.nan),
            "step": current.step,
            "epoch": current.epoch,
            "status": analysis.diagnosis.status,
            "epochs_to_close": analysis.diagnosis.convergence_epoch,
            "rows": len(problem.dataset) if isinstance(problem, DataProblem) else 0,
            "run_matches": getattr(snapshot.comparison.check, "verdict", None) == "match",
            "pinned_runs": len(state.pinned_runs),
        }
