"""Why a network fails, by layer: the size of its gradients, and the units that cannot learn."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout, QWidget

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.network.diagram_edges import draw_text
from descentlab.app.descent.network.row_trace import get_network_risk
from descentlab.app.descent.network.unit_names import format_layer_name
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number, format_percent
from descentlab.app.plotting.drawing import with_alpha
from descentlab.app.plotting.legend import Legend
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import Symbol, draw_symbols
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.layer_statistics import (
    LayerStatistics,
    compute_layer_statistics,
)
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.training.run import Run

_BAR_WIDTH, _MAX_BAR_PIXELS = 0.7, 44
_EXPONENT_LIMIT = 300


class Series(NamedTuple):
    """One value for each layer. A square stands for bars, and any other symbol for itself."""

    symbol: Symbol
    name: str
    values: FloatArray


class LayerPlot(Plot):
    """Sizes on a log scale, or else fractions as percentages."""

    def __init__(self, controller: DescentController, is_logarithmic: bool) -> None:
        super().__init__(movable=False, margin=42)
        self._controller = controller
        self.series: list[Series] = []
        self.shows_outcome = True  # False while a lesson asks for a prediction.
        self.axes[0].is_integer = True
        self.set_logarithmic(is_logarithmic)
        controller.highlight.changed.connect(self.redraw)

    def show_series(self, series: list[Series], limits: tuple[float, float]) -> None:
        self.series = series
        self.set_bounds((0.4, len(series[0].values) + 0.6, *limits))
        self.redraw()

    @np.errstate(all="ignore")
    def draw(self, painter: QPainter) -> None:
        transform, theme = self.view_transform, get_theme()
        spacing, bottom = transform.pixels_per_unit[0], transform.rect.bottom()
        if (layer := self._find_highlighted_layer()) is not None:
            left = transform.to_pixels(np.array([layer + 0.5, 0]))[0]
            band = QRectF(left, transform.top, spacing, transform.height)
            painter.fillRect(band, with_alpha(theme.accent, 0.12))
        bar_count = sum(each.symbol.shape == "square" for each in self.series)
        width = min(_BAR_WIDTH * spacing / bar_count, _MAX_BAR_PIXELS * theme.scale)
        for index, (symbol, _name, values) in enumerate(self.series * self.shows_outcome):
            heights = np.log10(values) if self.axes[1].is_logarithmic else 100 * values
            points = np.column_stack([1.0 + np.arange(len(values)), heights])
            pixels = transform.to_pixels(points.astype(float))
            if symbol.shape != "square":
                draw_symbols(painter, symbol, pixels, transform)
                continue
            for (x, y), value in zip(pixels.tolist(), values.tolist(), strict=True):
                left, top = x + (index - bar_count / 2) * width, max(y, transform.top)
                if value > 0:
                    bar = QRectF(left, top, width - 1, bottom - top)
                    painter.fillRect(bar, with_alpha(symbol.color, symbol.opacity))
                else:  # A missing bar would look like missing data.
                    center = QPointF(left + width / 2, bottom - 0.6 * self.fontMetrics().height())
                    draw_text(painter, center, format_number(value), symbol.color)

    def on_hover(self, pixel: FloatArray | None) -> None:
        layer = None if pixel is None else self._find_layer(pixel)
        self._controller.highlight.set_target(HighlightTarget(layer_index=layer))

    def get_hover_text(self, pixel: FloatArray) -> str:
        layer, network = self._find_layer(pixel), get_network_risk(self._controller.snapshot).model
        format_value = format_number if self.axes[1].is_logarithmic else format_percent
        lines = (f"{name}: {format_value(values[layer])}" for _symbol, name, values in self.series)
        return "\n".join([format_layer_name(network, layer), *lines]) * self.shows_outcome

    def _find_layer(self, pixel: FloatArray) -> int:
        number = round(float(self.view_transform.to_data(pixel)[0]))
        return min(max(number, 1), len(self.series[0].values)) - 1

    def _find_highlighted_layer(self) -> int | None:
        snapshot, target = self._controller.snapshot, self._controller.highlight.target
        if target.weight_index is not None and target.weight_index < snapshot.parameter_count:
            return get_network_risk(snapshot).model.get_position(target.weight_index).layer
        return target.layer_index if target.unit is None else target.unit[0]


class LayerPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("layer_panel", _("Learning by layer"))
        self._controller = controller
        self._run: Run | None = None
        tooltip = _("Root mean squares. A layer with a tiny gradient hardly learns.")
        self.gradient_plot = LayerPlot(controller, is_logarithmic=True)
        init_widget(self.gradient_plot, "layer_gradients", _("Gradient size"), tooltip)
        self.gradient_plot.set_labels(_("layer; the last is the output"), _("gradient size"))
        tooltip = _("A dead or saturated unit passes almost no gradient. A duplicate adds nothing.")
        self.unit_plot = LayerPlot(controller, is_logarithmic=False)
        init_widget(self.unit_plot, "layer_units", _("Units that cannot learn"), tooltip)
        self.unit_plot.set_labels(_("hidden layer"), _("% of the layer"))
        plots, self.legend = QWidget(), Legend()
        row = QHBoxLayout(plots)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.gradient_plot, 4)
        row.addWidget(self.unit_plot, 3)
        self.set_plot(plots, self.legend)
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    def set_outcome_visible(self, is_visible: bool) -> None:
        for plot in (self.gradient_plot, self.unit_plot):
            plot.shows_outcome = is_visible
            plot.redraw()

    def _show_snapshot(self) -> None:
        snapshot, theme = self._controller.snapshot, get_theme()
        risk, run = get_network_risk(snapshot), snapshot.run
        if run is not self._run:
            self._run = run
            self._start, self._end = (compute_layer_statistics(risk, run.path[i]) for i in (0, -1))
        current = compute_layer_statistics(risk, snapshot.current.weights)
        gradients = [
            Series(Symbol("square", theme.gradient, opacity=0.75), "∂E/∂z", current.delta_sizes),
            Series(
                Symbol("circle", theme.text, 4.5, is_hollow=True),
                _("At the start"),
                self._start.delta_sizes,
            ),
            Series(Symbol("diamond", theme.text, 3.4), "∂E/∂w", current.gradient_sizes),
        ]
        self.gradient_plot.show_series(gradients, _find_exponents(self._start, self._end, current))
        units = self._list_unit_series(risk.model, current)
        self.unit_plot.setVisible(bool(units))
        if units:
            self.unit_plot.show_series(units, (0, 105))
        self.legend.set_items([(each.symbol, each.name) for each in gradients + units])

    def _list_unit_series(self, network: Network, current: LayerStatistics) -> list[Series]:
        """Return the fractions that the activation and the start make possible."""
        theme, sizes, activation = get_theme(), network.hidden_sizes, network.activation
        duplicates = 1 - current.distinct_unit_counts[:-1] / sizes
        has_duplicates = (self._start.distinct_unit_counts[:-1] < sizes).any()
        candidates = (
            (activation.can_die, theme.error, _("Dead"), current.dead_fractions[:-1]),
            (
                activation.output_range,
                theme.warning,
                _("Saturated"),
                current.saturated_fractions[:-1],
            ),
            (has_duplicates, theme.muted, _("Duplicates"), duplicates),
        )
        return [
            Series(Symbol("square", color, opacity=0.85), name, values)
            for is_possible, color, name, values in candidates
            if is_possible and sizes
        ]


def _find_exponents(*statistics: LayerStatistics) -> tuple[float, float]:
    """Return whole powers of ten around every size, so that the axis rarely changes."""
    sizes = np.ravel([(each.delta_sizes, each.gradient_sizes) for each in statistics])
    exponents = np.log10(sizes[(sizes > 0) & np.isfinite(sizes)])
    exponents = exponents.clip(-_EXPONENT_LIMIT, _EXPONENT_LIMIT) if len(exponents) else np.zeros(1)
    return float(np.floor(exponents.min() - 0.5)), float(np.ceil(exponents.max() + 0.1))
