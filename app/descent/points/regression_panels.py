"""The data panels of a regression, by its number of inputs."""

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points import data_tools as tools
from descentlab.app.descent.points.curve_plot import get_optimum_symbol
from descentlab.app.descent.points.model_overlay import get_boundary_color
from descentlab.app.descent.points.point_panel import PointPanel
from descentlab.app.descent.points.point_plot import PointPlot
from descentlab.app.descent.points.regression_plots import (
    PredictionPlot,
    RegressionCurvePlot,
    RegressionPlanePlot,
)
from descentlab.app.descent.run_styles import get_path_style, get_run_letter
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.plotting.colors import get_class_colormap
from descentlab.app.plotting.legend import ColorBar, LegendItem
from descentlab.app.plotting.symbols import LINE, Symbol
from descentlab.app.widgets.controls import ComboBox, init_widget
from descentlab.app.widgets.theme import get_theme
from descentlab.data.experiments.descent_state import ViewConfig

_MAX_TITLE_LENGTH = 24


class _RegressionPanel[PlotT: PointPlot](PointPanel[PlotT]):
    def get_score_templates(self) -> tuple[str, str]:
        return (
            _(
                "Training, {rows} rows: RMSE {rmse} (baseline {baseline_rmse}),"
                " R² {r_squared} ({baseline_r_squared})."
            ),
            _(
                "Test, {rows} rows: RMSE {rmse} ({baseline_rmse}),"
                " R² {r_squared} ({baseline_r_squared})."
            ),
        )


class _ResidualPanel[PlotT: PointPlot](_RegressionPanel[PlotT]):
    def add_own_tools(self) -> None:
        spec = ViewConfig.get_specs()["residuals"]
        options = [(key, _(title)) for key, title in spec.choice_titles.items()]
        self._residual_combo = init_widget(ComboBox(options), spec.key, _(spec.label), _(spec.help))
        self._residual_combo.value_selected.connect(self._select_residuals)
        self.add_tool(self._residual_combo, control=spec.key)

    def show_snapshot(self) -> None:
        super().show_snapshot()
        self._residual_combo.set_value(self._controller.snapshot.state.view.residuals)

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        color = get_theme().error
        items: dict[str, list[LegendItem]] = {
            "lines": [(Symbol(LINE, color, 1.2, opacity=0.7), _("Residual"))],
            "squares": [(Symbol("square", color, 4, opacity=0.35), _("Squared residual"))],
        }
        return items.get(snapshot.state.view.residuals, []) if self.plot.shows_model else []

    def _select_residuals(self, style: str) -> None:
        self._controller.session.update_view({"residuals": style})


class RegressionCurvePanel(_ResidualPanel[RegressionCurvePlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _("Click to predict a new example; drag a point or the line to move it.")
        super().__init__(controller, _("Data and model"), RegressionCurvePlot(controller), tooltip)

    def list_tools(self, snapshot: PlaybackSnapshot) -> list[tuple[str, str]]:
        return [
            (tools.POINTER, _("Predict, drag")),
            (tools.ADD_TOOLS[0], _("Add points")),
            (tools.ERASE, _("Erase")),
        ]

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        items = super().list_legend_items(snapshot)
        if self.plot.shows_model:
            items.insert(0, (Symbol(LINE, get_boundary_color(snapshot), 2), "f(x)"))
        return [*items, (get_optimum_symbol(), _("Optimum"))] if self.plot.shows_optimum else items


class RegressionPlanePanel(_RegressionPanel[RegressionPlanePlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _("Click to predict a new example; drag a point to move it.")
        super().__init__(controller, _("Data and model"), RegressionPlanePlot(controller), tooltip)

    def list_tools(self, snapshot: PlaybackSnapshot) -> list[tuple[str, str]]:
        return [
            (tools.POINTER, _("Predict, drag")),
            (tools.ADD_TOOLS[0], _("Add low values")),
            (tools.ADD_TOOLS[1], _("Add high values")),
            (tools.ERASE, _("Erase")),
        ]

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        colors, middle = get_theme(), format_number(self.plot.scatter.space.middle, 3)
        symbol = Symbol("circle", colors.surface, 4.4, edge_color=colors.text)
        items: list[LegendItem] = [(symbol, _("Actual value"))]
        if self.plot.shows_model:
            items.append((Symbol(LINE, get_boundary_color(snapshot), 1.3), f"f = {middle}"))
        return items

    def get_test_row_symbol(self) -> Symbol:
        return Symbol("square", get_theme().surface, 4, edge_color=get_theme().text)

    def create_color_bar(self, snapshot: PlaybackSnapshot) -> ColorBar:
        low, high = (format_number(each, 3) for each in self.plot.scatter.space.target_range)
        name = translate_name(snapshot.data_problem.dataset.target_name)
        title = name if len(name) <= _MAX_TITLE_LENGTH else "y"
        return ColorBar(title, (f"≤ {low}", "", f"≥ {high}"), get_class_colormap(get_theme()))


class PredictionPanel(_ResidualPanel[PredictionPlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _("Hover to read a row; drag a point sideways to change its actual value.")
        super().__init__(controller, _("Predicted and actual"), PredictionPlot(controller), tooltip)

    def list_tools(self, snapshot: PlaybackSnapshot) -> list[tuple[str, str]]:
        return [(tools.POINTER, _("Drag")), (tools.ERASE, _("Erase"))]

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        if not self.plot.shows_model:
            return []
        items = [
            (get_optimum_symbol(), _("Perfect prediction")),
            *super().list_legend_items(snapshot),
        ]
        for compared in snapshot.comparison.runs[1:]:
            style = get_path_style(compared)
            items.append((Symbol(style.dot_shape, style.color, 3.5), get_run_letter(compared)))
        return items
