"""The data panel of a classifier."""

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.points import data_tools as tools
from descentlab.app.descent.points.data_plot import DataPlot
from descentlab.app.descent.points.model_overlay import COLOR_LIMIT, get_boundary_color
from descentlab.app.descent.points.point_panel import PointPanel
from descentlab.app.descent.points.point_plot import PointPlot
from descentlab.app.descent.points.scatter import get_error_symbol, get_support_symbol
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.plotting.colors import get_class_colormap, get_lead_colormaps
from descentlab.app.plotting.drawing import DASHED
from descentlab.app.plotting.legend import ColorBar, LegendItem
from descentlab.app.plotting.symbols import LINE, Symbol, get_class_symbol
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import escape_tooltip
from descentlab.core.descent.analysis.decision_region import has_boundary_equation


class ClassifierPanel[PlotT: PointPlot](PointPanel[PlotT]):
    """The tools and scores of any plot of classes."""

    def list_tools(self, snapshot: PlaybackSnapshot) -> list[tuple[str, str]]:
        additions = [_("Add {name}").format(name=name) for name in _list_class_names(snapshot)]
        return [
            (tools.POINTER, _("Classify, drag")),
            *zip(tools.ADD_TOOLS, [*additions, _("New class")], strict=False),
            (tools.RELABEL, _("Relabel")),
            (tools.ERASE, _("Erase")),
        ]

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        items = list_class_items(snapshot, _list_class_names(snapshot))
        return (
            [*items, (get_error_symbol(), _("Misclassified"))] if self.plot.shows_model else items
        )

    def get_score_templates(self) -> tuple[str, str]:
        return (
            _("Accuracy {accuracy} on {rows} training rows (baseline {baseline_accuracy})."),
            _("On {rows} test rows, {accuracy} (baseline {baseline_accuracy})."),
        )


class DataPanel(ClassifierPanel[DataPlot]):
    def __init__(self, controller: DescentController) -> None:
        tooltip = _get_tooltip(controller.snapshot)
        super().__init__(controller, _("Data and boundary"), DataPlot(controller), tooltip)
        self._tooltip = tooltip
        self.subscribe(controller.snapshot_changed, self._update_tooltip)

    @property
    def legend_follows_playhead(self) -> bool:
        return self.plot.shows_margin

    def _update_tooltip(self) -> None:
        if (tooltip := _get_tooltip(self._controller.snapshot)) != self._tooltip:
            self._tooltip = tooltip
            self.plot.setToolTip(escape_tooltip(tooltip))

    def list_legend_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        items = super().list_legend_items(snapshot)
        return items + self._list_model_items(snapshot) if self.plot.shows_model else items

    def create_color_bar(self, snapshot: PlaybackSnapshot) -> ColorBar | None:
        has_bar = self.plot.shows_model and not self.plot.shows_margin  # Its lines give the scale.
        return _create_color_bar(snapshot, _list_class_names(snapshot)) if has_bar else None

    def _list_model_items(self, snapshot: PlaybackSnapshot) -> list[LegendItem]:
        scatter = self.plot.scatter
        items: list[LegendItem] = []
        if self.plot.shows_margin:
            text = _("Support vectors")
            if not scatter.is_subsampled:
                text += f": {len(scatter.find_support_vectors(snapshot.current.weights))}"
            items.append((get_support_symbol(), text))
            items.append((Symbol(LINE, get_boundary_color(snapshot), 1.1, style=DASHED), "f = ±1"))
        if snapshot.data_problem.expansion.input_count > 2:
            items.append((None, _("A slice: the other columns are at their means.")))
        return items


def _get_tooltip(snapshot: PlaybackSnapshot) -> str:
    if has_boundary_equation(snapshot.risk.model):
        return _("Click to classify a new example; drag a point or the boundary to move it.")
    return _("Click to classify a new example; drag a point to move it.")


def _list_class_names(snapshot: PlaybackSnapshot) -> list[str]:
    return [translate_name(name) for name in snapshot.data_problem.dataset.class_names]


def list_class_items(snapshot: PlaybackSnapshot, names: list[str]) -> list[LegendItem]:
    """Return each class's marker and name, with its value of y."""
    labels = list(enumerate(map(str, range(len(names)))))
    if len(names) == 2:
        labels = labels[::-1] if snapshot.risk.loss.link else [(1, "+1"), (0, "−1")]
    return [
        (get_class_symbol(index), y if names[index] == y else f"{names[index]} ({y})")
        for index, y in labels
    ]


def _create_color_bar(snapshot: PlaybackSnapshot, names: list[str]) -> ColorBar:
    if len(names) > 2:
        colors = get_lead_colormaps(theme.get_theme())[-1]
        return ColorBar(_("P(1st) − P(2nd)"), ("0", "", "1"), colors)
    colors = get_class_colormap(theme.get_theme())
    if snapshot.risk.loss.link is not None:
        return ColorBar(f"P({names[1]})", ("0", "0.5", "1"), colors)
    limit = format_number(COLOR_LIMIT)
    return ColorBar("f(x)", (f"≤ −{limit}", "0", f"≥ {limit}"), colors)
