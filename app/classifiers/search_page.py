"""The SVM's search: a progressively updated heat map, and the grid's controls."""

from collections.abc import Collection
from dataclasses import astuple, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGridLayout, QWidget

from descentlab.app.classifiers.page import Page, create_paragraph
from descentlab.app.classifiers.setting_controls import SettingControls
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import get_metric_name
from descentlab.app.messages.evaluation_methods import describe_search
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number, format_percent
from descentlab.app.plotting.colors import get_score_colormap, to_colormap_index
from descentlab.app.plotting.drawing import create_pen
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.legend import ColorBar, Legend
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import (
    NumberField,
    create_label,
    create_tool_button,
    init_widget,
)
from descentlab.app.widgets.panel import Panel
from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.diagnostics import NotTuned
from descentlab.core.evaluation.results import GridSearchResult
from descentlab.core.evaluation.search_grid import (
    LogRange,
    SearchGrid,
)
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot


def _create_best_symbol() -> Symbol:
    return Symbol("star", theme.get_theme().text, 6)


def _compute_cell_edges(values: FloatArray) -> FloatArray:
    """Return the base-10 logarithms of the edges of the cells centered on `values`."""
    centers = np.log10(values)
    half = (centers[1] - centers[0]) / 2 if len(values) > 1 else 0.5
    return np.append(centers - half, centers[-1] + half)


class HeatMap(Plot):
    def __init__(self) -> None:
        super().__init__(movable=False, margin=58)
        self.search: GridSearchResult | None = None
        self._layer = CachedLayer()
        self.set_labels(_("gamma"), "C")
        for axis in self.axes:
            axis.is_logarithmic = True

    def show_search(self, search: GridSearchResult | None) -> None:
        self.search = search
        if search is not None:
            x, y = _compute_cell_edges(search.gamma_values), _compute_cell_edges(search.c_values)
            self.set_bounds((x[0], x[-1], y[0], y[-1]))
        self.redraw()

    def draw(self, painter: QPainter) -> None:
        if self.search is not None and self.search.best_index is not None:
            self._layer.draw(painter, self.view_transform, self.search, self._draw_cells)

    def _draw_cells(self, painter: QPainter) -> None:
        search, colors = self.search, theme.get_theme()
        assert search is not None and search.best_index is not None
        x, y = _compute_cell_edges(search.gamma_values), _compute_cell_edges(search.c_values)
        corners = self.view_transform.to_pixels(np.stack(np.meshgrid(x, y), axis=-1)).round()

        def get_cell_rect(row: int, column: int) -> QRectF:
            return QRectF(QPointF(*corners[row + 1, column]), QPointF(*corners[row, column + 1]))

        lowest, highest = np.nanmin(search.scores), np.nanmax(search.scores)
        cell_colors = get_score_colormap(colors)[
            to_colormap_index((search.scores - lowest) / (highest - lowest or 1))
        ]
        for row, column in np.argwhere(~np.isnan(search.scores)).tolist():
            painter.fillRect(
                get_cell_rect(row, column), QColor.fromRgb(int(cell_colors[row, column]))
            )
        best = get_cell_rect(*search.best_index)
        painter.setPen(create_pen(colors.text, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(best)
        draw_symbols(
            painter, _create_best_symbol(), np.array([best.center().x(), best.center().y()])
        )

    def get_hover_text(self, pixel: FloatArray) -> str:
        if (search := self.search) is None:
            return ""
        x, y = self.view_transform.to_data(pixel)
        row = np.abs(np.log10(search.c_values) - y).argmin()
        column = np.abs(np.log10(search.gamma_values) - x).argmin()
        return _("C = {cost}, gamma = {gamma}: {score}").format(
            cost=format_number(search.c_values[row]),
            gamma=format_number(search.gamma_values[column]),
            score=format_percent(search.scores[row, column]),
        )


class _RangeFields:
    def __init__(self, key: str, name: str) -> None:
        self.fields = [
            init_widget(
                NumberField(*spec.bounds, is_integer=spec.value_type is int),
                f"compare_{key}_{spec.key}",
                _(spec.label).format(setting=name),
                _(spec.help),
            )
            for spec in LogRange.get_specs().values()
            if spec.bounds
        ]

    def get_range(self) -> LogRange:
        *bounds, size = (field.value() for field in self.fields)
        return LogRange(min(bounds), max(bounds), int(size))

    def show_range(self, log_range: LogRange) -> None:
        for field, value in zip(self.fields, astuple(log_range), strict=True):
            field.set_value(value)


class SearchPage(Page):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.heat_map = init_widget(
            HeatMap(),
            "compare_heat_map",
            _("SVM search"),
            _("The cross-validated accuracy of each C and gamma, on training rows only."),
        )
        self.legend, self.summary = Legend(), create_paragraph()
        self.summary.setContentsMargins(6, 4, 6, 4)
        panel = Panel("search", _("SVM search"))
        panel.set_plot(self.heat_map, self.legend)
        panel.main_layout.addWidget(self.summary)
        self.grid_controls = QWidget()
        self.grid_controls.setLayout(self._build_controls())
        self.main_layout.addWidget(self.grid_controls)
        self.main_layout.addWidget(panel, 1)
        self._show_grid()
        model.state_changed.connect(self._show_grid)
        model.progressed.connect(self._update_partial_search)

    def _build_controls(self) -> QGridLayout:
        self.c_fields, self.gamma_fields = _RangeFields("c", "C"), _RangeFields("gamma", _("gamma"))
        self.settings = SettingControls(self.model, "search")
        folds = self.settings.widgets["folds"]
        self.reset = create_tool_button(
            "compare_grid_reset", _("Reset"), _("Go back to the lab's grid.")
        )
        grid = QGridLayout()
        grid.setContentsMargins(6, 0, 0, 0)
        grid.setVerticalSpacing(4)
        for row, (name, range_fields) in enumerate(
            (("C", self.c_fields), (_("gamma"), self.gamma_fields))
        ):
            grid.addWidget(create_label(name), row, 0)
            for index, label in enumerate((_("from"), _("to"), _("values"))):
                grid.addWidget(create_label(label, theme.get_theme().muted), row, 1 + 2 * index)
                grid.addWidget(range_fields.fields[index], row, 2 + 2 * index)
        fields = [*self.c_fields.fields, *self.gamma_fields.fields]
        for field in fields:
            field.edited.connect(self._apply_ranges)
        for widget in (*fields, folds):
            widget.setFixedWidth(round(70 * theme.get_theme().scale))
        grid.setColumnMinimumWidth(7, 20)
        grid.addWidget(create_label(_("Folds")), 0, 8)
        grid.addWidget(folds, 0, 9)
        grid.addWidget(self.settings.widgets["exhaustive"], 1, 8, 1, 3)
        grid.setColumnStretch(10, 1)
        grid.addWidget(self.reset, 0, 11)
        self.reset.clicked.connect(self._reset_grid)
        return grid

    def restrict_controls(self, controls: Collection[str]) -> None:
        self.grid_controls.setEnabled("grid" in controls)

    def _apply_ranges(self) -> None:
        config = self.model.state.config
        c_range, gamma_range = self.c_fields.get_range(), self.gamma_fields.get_range()
        grid = replace(config.grid, c_range=c_range, gamma_range=gamma_range)
        self.model.set_config(replace(config, grid=grid))
        self._show_grid()

    def _reset_grid(self) -> None:
        self.model.set_config(replace(self.model.state.config, grid=SearchGrid()))

    def _show_grid(self) -> None:
        grid = self.model.state.config.grid
        self.c_fields.show_range(grid.c_range)
        self.gamma_fields.show_range(grid.gamma_range)
        self.settings.show_config(self.model.state.config)
        self.reset.setEnabled(grid != SearchGrid())

    def _update_partial_search(self) -> None:
        if self.model.controller.search is not self.heat_map.search:
            self.update_view()

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        search, comparison = self.model.controller.search, snapshot.comparison
        self.heat_map.show_search(search)
        if search is not None:
            self.summary.setText(" ".join(describe_search(search)))
        elif (model := comparison.config.grid_model) is None:
            self.summary.setText(_("The SVM is not among the models. Tick it under Models."))
        elif model in comparison.results:
            self.summary.setText(format_message(NotTuned(model)))
        else:
            self.summary.setText(self.get_placeholder_text(model=model))
        if search is None or search.best_index is None:
            self.legend.set_items([])
            return
        lowest, highest = np.nanmin(search.scores), np.nanmax(search.scores)
        ticks = (
            format_percent(lowest),
            format_percent((lowest + highest) / 2),
            format_percent(highest),
        )
        bar = ColorBar(get_metric_name(search.metric), ticks, get_score_colormap(theme.get_theme()))
        self.legend.set_items(
            [(_create_best_symbol(), _("best") if search.is_complete else _("best so far"))], bar
        )
