"""The features' distributions, odds ratios and permutation importance."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QHBoxLayout

from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.classifiers.histograms import Histograms
from descentlab.app.classifiers.page import (
    ClassComboBox,
    FocusComboBox,
    Page,
    create_caption,
    get_model_color,
    list_class_swatches,
)
from descentlab.app.classifiers.row_chart import Axis, ChartRow, RowChart
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.export.redaction import redact_distribution, redact_odds_ratios
from descentlab.app.messages import evaluation_odds as odds_text
from descentlab.app.messages.evaluation import format_class_names, format_name
from descentlab.app.messages.evaluation_methods import describe_importance
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.redaction import LabelsWithheld
from descentlab.app.plotting.legend import Legend, LegendItem
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.core.evaluation.odds_ratios import OddsRatio
from descentlab.core.evaluation.results import Comparison
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

_MAX_AXIS_RATIO = 1e12  # The number beside a bar is never clipped.
_MAX_AXIS_END = 1e3  # An interval that ends beyond this runs off the axis.


class FeaturesPage(Page):
    inspection_kinds = (TaskKind.DISTRIBUTIONS, TaskKind.ODDS_RATIOS, TaskKind.IMPORTANCE)

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self._odds_source: object = None
        self._importance_source: object = None
        self.histograms = init_widget(
            Histograms(),
            "compare_distributions",
            _("Each feature by class"),
            _("A feature helps where the classes' shapes differ."),
        )
        self.odds = init_widget(
            RowChart(),
            "compare_odds",
            _("Odds ratios"),
            _("Above 1, more of the feature makes the class likelier."),
        )
        self.importance = init_widget(
            RowChart(),
            "compare_importance",
            _("Importance"),
            _("Permutation importance: how much worse the model ranks without each feature."),
        )
        self.focus = FocusComboBox(model, "compare_importance_model")
        self.class_choice = ClassComboBox("compare_odds_class")
        self.class_choice.value_selected.connect(self.update_view)
        self.legend = Legend()
        self.odds_caption, self.importance_caption = create_caption(), create_caption()
        panels = []
        for key, body, label in (
            ("distributions", self.histograms, self.legend),
            ("odds", self.odds, self.odds_caption),
            ("importance", self.importance, self.importance_caption),
        ):
            panels.append(Panel(key, body.accessibleName()))
            panels[-1].set_body(body, label)
        panels[1].add_tool(self.class_choice)
        panels[2].add_tool(self.focus)
        bottom_row = QHBoxLayout()
        bottom_row.addWidget(panels[1], 4)
        bottom_row.addWidget(panels[2], 3)
        self.main_layout.addWidget(panels[0], 1)
        self.main_layout.addLayout(bottom_row, 1)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        classes = format_class_names(snapshot.comparison.dataset)
        outcome = self.model.controller.get_inspections(TaskKind.DISTRIBUTIONS).get(None)
        distributions = outcome if isinstance(outcome, list) else []
        if snapshot.label_codes:
            distributions = [redact_distribution(item, snapshot) for item in distributions]
        self.histograms.show_distributions(distributions, classes)
        self.legend.set_items(_list_legend_items(classes))
        self.focus.show_focus(snapshot, self.model.state.focused_model)
        self._show_odds(snapshot)
        self._show_importance(snapshot.comparison)

    def _show_odds(self, snapshot: ComparisonSnapshot) -> None:
        comparison = snapshot.comparison
        outcomes = self.model.controller.get_inspections(TaskKind.ODDS_RATIOS)
        model, outcome = next(iter(outcomes.items()), ("", None))
        if not isinstance(outcome, list):
            message = format_message(outcome) if outcome else self.get_placeholder_text()
            if comparison.config.linear_model is None:
                message = _("Logistic regression is not among the models. Tick it under Models.")
            self.odds.show_message(message)
            self.odds_caption.clear()
            self.class_choice.hide()
            self._odds_source = None
            return
        classes = format_class_names(comparison.dataset)
        indices = sorted({odds.class_index for odds in outcome})
        self.class_choice.show_classes(classes, comparison.threshold_class, indices)
        self.class_choice.setVisible(len(classes) > 2)
        source = (comparison.linear_result, self.class_choice.value())
        if source == self._odds_source:
            return
        self._odds_source = source
        ratios = [
            odds
            for odds in redact_odds_ratios(outcome, snapshot)
            if odds.class_index == self.class_choice.value()
        ]
        rows = sorted(
            (_create_odds_row(odds, get_model_color(model)) for odds in ratios),
            key=lambda row: -abs(row.bar or 0),
        )
        # The interval of a sparse ratio may be far wider than all others.
        ends = [end for odds in ratios if not odds.is_sparse for end in odds.interval]
        extents = [
            *(row.bar or 0 for row in rows),
            *(_to_axis(end) for end in ends if 1 / _MAX_AXIS_END < end < _MAX_AXIS_END),
        ]
        limit = 1.1 * max([0.1, *map(abs, extents)])
        title = odds_text.format_odds_title(ratios[0], classes) if ratios else ""
        self.odds.show_rows(rows, Axis(title, -limit, limit, logarithmic=True, reference=0.0))
        withheld = (
            item for item in snapshot.prepared.diagnostics if isinstance(item, LabelsWithheld)
        )
        sentences = [
            odds_text.describe_odds_ratios(comparison, ratios),
            *map(format_message, withheld),
        ]
        self.odds_caption.setText(" ".join(sentences))

    def _show_importance(self, comparison: Comparison) -> None:
        model, outcome = next(
            iter(self.model.controller.get_inspections(TaskKind.IMPORTANCE).items()), (None, None)
        )
        if model is None or outcome is None or isinstance(outcome, Exception):
            self.importance.show_message(
                format_message(outcome) if outcome else self.get_placeholder_text()
            )
            self.importance_caption.clear()
            return
        if outcome is self._importance_source and self.importance.rows:
            return
        self._importance_source = outcome
        means, deviations = outcome.importances.mean(axis=1), outcome.importances.std(axis=1)
        rows = [
            ChartRow(
                format_name(comparison.dataset.features[index].name),
                format_number(round(means[index], 3)),
                get_model_color(model),
                means[index],
                (means[index] - deviations[index], means[index] + deviations[index]),
            )
            for index in np.argsort(-means, kind="stable")
        ]
        lowest, highest = (
            min(0.0, (means - deviations).min()),
            max(0.05, (means + deviations).max()),
        )
        title = _("AUC lost, ± one standard deviation")
        self.importance.show_rows(rows, Axis(title, 1.05 * lowest, 1.05 * highest, reference=0.0))
        self.importance_caption.setText(describe_importance(outcome))


def _list_legend_items(classes: Sequence[str]) -> list[LegendItem]:
    if len(classes) == 2:
        template = _(
            "Above the line: “{positive}”. Below: “{negative}”. "
            "Each bar is a share of its own class, over all rows in use."
        )
        return [(None, template.format(positive=classes[1], negative=classes[0]))]
    note = _("From top to bottom. Each bar is a share of its own class, over all rows in use.")
    return [*list_class_swatches(classes), (None, note)]


def _to_axis(ratio: float) -> float:
    return math.log10(min(max(ratio, 1 / _MAX_AXIS_RATIO), _MAX_AXIS_RATIO))


def _create_odds_row(odds: OddsRatio, color: str) -> ChartRow:
    low, high = odds.interval
    return ChartRow(
        odds_text.format_odds_label(odds),
        odds_text.format_odds_ratio(odds),
        theme.get_theme().border if odds.is_sparse else color,
        _to_axis(odds.ratio),
        None if math.isnan(low) else (_to_axis(low), _to_axis(high)),
    )
