"""Each model's decision region on two features."""

import contourpy
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.classifiers.page import Page, create_caption
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import (
    format_class_names,
    format_name,
    get_model_name,
    order_classes,
)
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.app.plotting.drawing import create_pen, draw_segments, with_alpha
from descentlab.app.plotting.layer import CachedLayer
from descentlab.app.plotting.legend import Legend
from descentlab.app.plotting.plot import Plot
from descentlab.app.plotting.symbols import LINE, Symbol, draw_symbols, get_class_symbol
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import ComboBox, create_label, create_tool_button, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.inspection_results import DecisionRegion
from descentlab.core.evaluation.metrics import list_scored_classes
from descentlab.data.experiments import comparison_edits as edits
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import list_plottable_features

_REGION_OPACITY = 0.2


class RegionPlot(Plot):
    def __init__(self) -> None:
        super().__init__(movable=False)
        self.region: DecisionRegion | None = None
        self._classes: tuple[str, ...] = ()
        self._layer = CachedLayer()

    def show_region(self, region: DecisionRegion | None, classes: tuple[str, ...]) -> None:
        self.region, self._classes = region, classes
        if region is not None:
            self.set_bounds(
                (region.x_grid[0], region.x_grid[-1], region.y_grid[0], region.y_grid[-1])
            )
        self.redraw()

    def draw(self, painter: QPainter) -> None:
        if self.region is not None:
            self._layer.draw(painter, self.view_transform, self.region, self._draw_region)

    def _draw_region(self, painter: QPainter) -> None:
        region, colors, frame = self.region, theme.get_theme(), self.view_transform
        assert region is not None
        predictions = region.scores.argmax(axis=-1).astype(np.uint8)
        height, width = predictions.shape
        pixel_bytes = predictions[::-1].tobytes()
        image = QImage(pixel_bytes, width, height, width, QImage.Format.Format_Indexed8)
        image.setColorTable([with_alpha(color, _REGION_OPACITY).rgba() for color in colors.classes])
        # The outer samples lie on the frame, so half of each outer pixel is beyond it.
        inner = QRectF(QPointF(0.5, 0.5), QPointF(width - 0.5, height - 0.5))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(frame.rect, image.copy(), inner)
        for class_index in list_scored_classes(len(self._classes)):
            rival_scores = np.delete(region.scores, class_index, axis=-1).max(axis=-1)
            margins = region.scores[..., class_index] - rival_scores
            for line in contourpy.contour_generator(region.x_grid, region.y_grid, margins).lines(0):
                pixels = frame.to_pixels(np.asarray(line))
                segments = np.hstack([pixels[:-1], pixels[1:]])
                draw_segments(painter, segments, create_pen(colors.text))
        # Rare classes are drawn last, on top.
        for class_index in np.argsort(-np.bincount(region.labels), kind="stable").tolist():
            points = frame.to_pixels(region.points[region.labels == class_index])
            draw_symbols(painter, get_class_symbol(class_index), points, frame)

    def get_hover_text(self, pixel: FloatArray) -> str:
        if (region := self.region) is None:
            return ""
        x, y = self.view_transform.to_data(pixel)
        scores = region.scores[
            np.abs(region.y_grid - y).argmin(), np.abs(region.x_grid - x).argmin()
        ]
        return f"{format_number(x)}, {format_number(y)}: {self._classes[scores.argmax()]}"


class RegionsPage(Page):
    inspection_kinds = (TaskKind.REGION,)

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.plots: dict[str, RegionPlot] = {}
        self.titles: dict[str, SingleLineLabel] = {}
        self._cards: dict[str, QWidget] = {}
        self._visible_models: tuple[str, ...] = ()
        body = QWidget()
        for item in list(ESTIMATORS)[1:]:
            self._cards[item] = self._create_card(item, body)
        self._grid, self.legend, self.note = QGridLayout(body), Legend(), create_caption()
        self._grid.setContentsMargins(0, 0, 0, 0)
        panel = Panel("regions", _("Decision regions, refitted on these two features"))
        panel.set_plot(body, self.legend, self.note)
        self.main_layout.addLayout(self._build_controls())
        self.main_layout.addWidget(panel, 1)

    def _create_card(self, model: str, parent: QWidget) -> QWidget:
        self.titles[model] = SingleLineLabel(bold=True)
        self.plots[model] = init_widget(
            RegionPlot(),
            f"compare_region_{model}",
            get_model_name(model),
            _("Where this model, given only these two features, answers each class."),
        )
        card = QWidget(parent)
        card.hide()
        layout = QVBoxLayout(card)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.titles[model])
        layout.addWidget(self.plots[model], 1)
        return card

    def _build_controls(self) -> QHBoxLayout:
        self.x_feature = init_widget(
            ComboBox(min_chars=16),
            "compare_pair_x",
            _("x-axis"),
            _("The horizontal axis's feature."),
        )
        self.y_feature = init_widget(
            ComboBox(min_chars=16), "compare_pair_y", _("y-axis"), _("The vertical axis's feature.")
        )
        self.send_button = create_tool_button(
            "compare_send_pair",
            _("Send to the Descent tab"),
            _("Watch a linear classifier learn this target from these two features."),
        )
        self.x_feature.value_selected.connect(self._apply_pair)
        self.y_feature.value_selected.connect(self._apply_pair)
        self.send_button.clicked.connect(self.model.send_feature_pair)
        row = QHBoxLayout()
        row.setContentsMargins(6, 0, 0, 0)
        for choice in (self.x_feature, self.y_feature):
            row.addWidget(create_label(choice.accessibleName()))
            row.addWidget(choice)
            row.addSpacing(12)
        row.addStretch()
        row.addWidget(self.send_button)
        return row

    def _apply_pair(self) -> None:
        pair = self.x_feature.value(), self.y_feature.value()
        self.model.apply_edit(edits.set_pair, self.model.feature_pair, pair)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        pair, classes = snapshot.feature_pair, format_class_names(snapshot.comparison.dataset)
        for index, choice in enumerate((self.x_feature, self.y_feature)):
            choice.set_options(
                (name, format_name(name)) for name in list_plottable_features(snapshot.state)
            )
            choice.set_value(pair[index] if pair else None)
        for control in (self.x_feature, self.y_feature, self.send_button):
            control.setEnabled(pair is not None and self.model.controller.is_current)
        self._build_layout(snapshot.comparison.config.all_models[1:] if pair else ())
        if pair is None:
            self.legend.set_items([])
            self.note.setText(_("A decision region needs two numeric features."))
            return
        self.note.clear()
        for model in self._visible_models:
            self.plots[model].set_labels(format_name(pair[0]), format_name(pair[1]))
            self._show_region(
                model, self.model.controller.get_inspections(TaskKind.REGION).get(model), classes
            )
        legend_items = [
            (get_class_symbol(index), classes[index]) for index in order_classes(classes)
        ]
        self.legend.set_items(
            [*legend_items, (Symbol(LINE, theme.get_theme().text, 1), _("boundary"))]
        )

    def _show_region(self, model: str, outcome: object, classes: tuple[str, ...]) -> None:
        self.plots[model].show_region(
            outcome if isinstance(outcome, DecisionRegion) else None, classes
        )
        if isinstance(outcome, DecisionRegion):
            status = _("accuracy {accuracy}").format(accuracy=format_percent(outcome.accuracy))
            self.note.setText(
                _(
                    "Not the models of the Results page: each is refitted on these two features of "
                    "{train} training rows. The points and accuracies are of {test} test rows, "
                    "on which the baseline scores {baseline}."
                ).format(
                    train=format_count(outcome.train_count),
                    test=format_count(len(outcome.points)),
                    baseline=format_percent(outcome.baseline),
                )
            )
        else:
            status = (
                self.get_placeholder_text(TaskKind.REGION, model)
                if outcome is None
                else format_message(outcome)
            )
        self.titles[model].setText(f"{get_model_name(model)}: {status}")

    def _build_layout(self, models: tuple[str, ...]) -> None:
        if models != self._visible_models:
            self._visible_models = models
            for model, card in self._cards.items():
                self._grid.removeWidget(card)
                if model in models:
                    self._grid.addWidget(card, *divmod(models.index(model), 2))
                card.setVisible(model in models)
