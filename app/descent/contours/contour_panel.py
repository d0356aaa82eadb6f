"""The contour panel: the slice in 2-D or 3-D, with its legend, caption and tools."""

import math
from functools import lru_cache, partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import CURRENT_SLOT
from descentlab.app.api.slice_plane import place_axis_weight
from descentlab.app.api.slices import Slice
from descentlab.app.descent.contours import contour_overlays as overlays
from descentlab.app.descent.contours.contour_arrows import list_arrow_items
from descentlab.app.descent.contours.contour_plot import ContourPlot
from descentlab.app.descent.contours.surface_view import SurfaceView
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.run_styles import get_run_letter, get_run_symbol
from descentlab.app.messages.descent_labels import format_run_label
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.plotting.colors import get_loss_colormap
from descentlab.app.plotting.legend import ColorBar, Legend, LegendItem
from descentlab.app.widgets import theme
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.controls import (
    ComboBox,
    create_icon_button,
    create_tool_button,
    init_widget,
)
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.planes import Bounds
from descentlab.core.descent.config import RunConfig, TrainingConfig
from descentlab.core.hyperparameters import SettingValues

_PRINCIPAL_PLANE = -1
_MAX_LISTED_WEIGHTS = 200  # A network's diagram selects the others.


class ContourPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("contour_panel", _("Loss contours and path"))
        self._controller = controller
        self._format_single_label = lru_cache(1)(_format_single_run_label)  # One for each language.
        tooltip = _("Click or drag to set the start; scroll to zoom, and drag with Shift to pan.")
        self.plot = init_widget(ContourPlot(controller), "contour_plot", self.title, tooltip)
        self.surface_view = SurfaceView(controller, self.plot)
        tooltip = _("Drag, or press Ctrl and an arrow, to turn the surface.")
        init_widget(self.surface_view, "surface_view", _("Loss surface"), tooltip)
        self.legend, self.caption = Legend(), SingleLineLabel(muted=True, line_count=2)
        self.set_plot(_create_stack(self.plot, self.surface_view), self.legend, self.caption)
        self._add_tools()
        self._is_updating = False
        self._setup_detector = ChangeDetector()
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self.subscribe(controller.slices.changed, self._show_slice)
        self.subscribe(controller.transition.changed, self._redraw_views)
        self.subscribe(controller.highlight.changed, self._redraw_views)
        self._show_snapshot()

    def _add_tools(self) -> None:
        self._x_combo, self._y_combo = ComboBox(min_chars=1), ComboBox(min_chars=1)
        tooltip = _(
            "The weight on the horizontal axis, or the plane that the path stays closest to."
        )
        init_widget(self._x_combo, "weight_across", _("Horizontal weight"), tooltip)
        tooltip = _("The weight on the vertical axis.")
        init_widget(self._y_combo, "weight_up", _("Vertical weight"), tooltip)
        tooltip = _("Show the loss as a surface that you can turn.")
        self._3d_button = create_tool_button("three_d", _("3-D"), tooltip, checkable=True)
        tooltip = _("Bring the whole run into view.")
        fit_button = create_icon_button("contour_fit", "fit", _("Fit the run"), tooltip)
        self._x_combo.value_selected.connect(partial(self._select_axis_weight, 0))
        self._y_combo.value_selected.connect(partial(self._select_axis_weight, 1))
        session = self._controller.session
        self._3d_button.clicked.connect(lambda is_3d: session.update_view({"three_d": is_3d}))
        fit_button.clicked.connect(self.plot.fit_view)
        for widget in (self._x_combo, self._y_combo, self._3d_button):
            self.add_tool(widget, control="three_d")
        self.add_tool(fit_button)

    def _select_axis_weight(self, axis: int, index: int) -> None:
        values: SettingValues = {"principal_plane": True, "bounds": None}
        if index != _PRINCIPAL_PLANE:
            values = place_axis_weight(self.plot.plane, axis, index)
        self._controller.session.update_view(values)

    def set_outcome_visible(self, is_visible: bool) -> None:
        self.plot.label_layout.shows_outcome = is_visible
        self.plot.redraw()
        for widget in (self.legend, self.caption):
            policy = widget.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            widget.setSizePolicy(policy)
            widget.setVisible(is_visible)

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        self._is_updating = True
        self.plot.show_snapshot()  # First: the surface view reads its plane when it is shown.
        if self._setup_detector.detect_change(
            snapshot.objective_key, self.plot.plane.weight_indices
        ):
            self._show_setup(snapshot)
        self._is_updating = False
        self._show_slice()

    def _show_setup(self, snapshot: PlaybackSnapshot) -> None:
        is_3d = snapshot.state.view.is_3d
        self._3d_button.setChecked(is_3d)
        self.surface_view.setVisible(is_3d)
        self.plot.setVisible(not is_3d)
        max_count = _MAX_LISTED_WEIGHTS if snapshot.run.config.is_network else math.inf
        listed = range(int(min(snapshot.parameter_count, max_count)))
        indices = sorted({*listed, *(self.plot.plane.weight_indices or ())})
        weights = [
            (index, format_weight_symbol(snapshot.run.objective, index)) for index in indices
        ]
        self._x_combo.set_options([(_PRINCIPAL_PLANE, _("The path's plane")), *weights])
        self._y_combo.set_options(weights)
        x_index, y_index = self.plot.plane.weight_indices or (_PRINCIPAL_PLANE, None)
        self._x_combo.set_value(x_index)
        self._y_combo.set_value(y_index)
        is_slice = snapshot.parameter_count > 2
        self._x_combo.setVisible(is_slice)
        self._y_combo.setVisible(is_slice and y_index is not None)
        length = 1 if snapshot.parameter_count <= 3 else 3
        self._x_combo.setMinimumContentsLength(length if y_index is not None else 12)
        self._y_combo.setMinimumContentsLength(length)

    def _redraw_views(self) -> None:
        self.plot.redraw()
        self.surface_view.update()

    def _show_slice(self) -> None:
        if self._is_updating:
            return
        snapshot, loss_slice = self._controller.snapshot, self.plot.slice
        self._redraw_views()
        color_bar = None
        if loss_slice is not None and not snapshot.state.view.is_3d:
            losses = map(loss_slice.denormalize_loss, (0, 1))
            low, high = (format_number(loss, 3) for loss in losses)
            colormap = get_loss_colormap(theme.get_theme())
            color_bar = ColorBar(_("Loss scale:"), (low, "", f"≥ {high}"), colormap)
        self.legend.set_items(self._list_legend_items(snapshot, loss_slice), color_bar)
        captions = self._list_captions(snapshot, loss_slice) if loss_slice else []
        self.caption.setText(" ".join(captions))

    def _list_legend_items(
        self, snapshot: PlaybackSnapshot, loss_slice: Slice | None
    ) -> list[LegendItem]:
        current, run_items = (
            snapshot.comparison.current,
            self.plot.run_legend.get_items(snapshot.comparison),
        )
        is_race = len(run_items) > 1
        name = run_items[CURRENT_SLOT][1]
        if not is_race:
            name = self._format_single_label(current.config, snapshot.state.has_setting("mode"))
        text = _("{run} · loss: {loss}").format(run=name, loss=format_number(snapshot.current.loss))
        items: list[LegendItem] = [(get_run_symbol(current), text)]
        slots = [compared.slot for compared, _step in snapshot.runs_on_surface[::-1]]
        labeled_slots = {CURRENT_SLOT, *self.plot.get_direct_labels()}
        items += [run_items[slot] for slot in slots if slot not in labeled_slots]
        if snapshot.state.view.is_3d:
            items += overlays.list_reference_items(snapshot, loss_slice)
        else:
            items += list_arrow_items(snapshot) + overlays.list_hessian_items(snapshot, loss_slice)
        if absent := [
            get_run_letter(run) for run in snapshot.comparison.runs if run.slot not in slots
        ]:
            items.append((None, _("On another surface: {runs}").format(runs=", ".join(absent))))
        return items

    def _list_captions(self, snapshot: PlaybackSnapshot, loss_slice: Slice) -> list[str]:
        request, plane, weights = loss_slice.request, self.plot.plane, snapshot.current.weights
        optimum = request.optimum_weights
        if request.step is not None:
            step = request.step if self._controller.slices.is_lagging else snapshot.current.step
            position = _("as at step {step}").format(step=format_count(step))
        elif snapshot.state.view.slice_mode == "fixed":
            position = _("as typed")
        elif optimum is not None and np.array_equal(request.point, optimum):
            position = _("as at the optimum")
        else:
            position = _("as at the start")
        if plane.weight_indices is not None and len(request.point) == 3:
            hidden, point = 3 - sum(plane.weight_indices), request.point.tolist()
            is_significant = abs(point[hidden]) > 1e-13 * max(map(abs, point))
            value = point[hidden] if is_significant else 0  # Otherwise rounding error.
            description = _("Slice at {weight} = {value}, {place}.").format(
                weight=format_weight_symbol(snapshot.run.objective, hidden),
                value=format_number(value),
                place=position,
            )
        else:
            description = _("Slice with the other directions {place}.").format(place=position)
        sentences = [description] if snapshot.parameter_count > 2 else []
        if not (loss_slice.surface.is_finite or loss_slice.surface.is_convex):
            is_3d = snapshot.state.view.is_3d
            sentences.append(
                _("Gaps: undefined or too large.")
                if is_3d
                else _("Hatched: undefined or too large.")
            )
        if plane.weight_indices is None:
            template = _("{share} of the path's spread is off this plane.")
            sentences.insert(0, template.format(share=format_percent(plane.residual_ratio)))
        if not loss_slice.surface.is_final:
            sentences.append(_("Rough; refining…"))
        if not _is_in_view(plane.project(weights), request.bounds):
            sentences.append(_("The current point is out of view."))
        if optimum is not None:
            if not _is_in_view(plane.project(optimum), request.bounds):
                with np.errstate(all="ignore"):
                    distance = float(np.linalg.norm(optimum - weights))
                template = _("The optimum is out of view, at a distance of {distance}.")
                sentences.append(template.format(distance=format_number(distance, 3)))
            elif not loss_slice.is_near_optimum:
                template = _("The cross is the optimum's projection; the loss there is {loss}.")
                loss = format_number(loss_slice.projected_optimum_loss, 3)
                sentences.append(template.format(loss=loss))
        return sentences


def _format_single_run_label(config: RunConfig, has_mode: bool) -> str:
    """Return any mode, the rate and, unless it is the default, the optimizer."""
    label = format_run_label(config, [config])
    if not has_mode:
        label = label.removeprefix(get_choice_title(config.training, "mode") + ", ")
    if config.training.optimizer == TrainingConfig.optimizer:
        return label
    return f"{get_choice_title(config.training, 'optimizer')}, {label}"


def _is_in_view(point: FloatArray, bounds: Bounds) -> bool:
    (left, right, bottom, top), (x, y) = bounds, point.tolist()
    return bool(left <= x <= right and bottom <= y <= top)


def _create_stack(*widgets: QWidget) -> QWidget:
    """Overlay `widgets`. Each retains its size while hidden, so the slice always has bounds."""
    stack = QWidget()
    grid = QGridLayout(stack)
    grid.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        policy.setRetainSizeWhenHidden(True)
        widget.setSizePolicy(policy)
        grid.addWidget(widget, 0, 0)
    return stack
