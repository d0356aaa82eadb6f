"""Repeated cross-validation: the models' scores and ranks in each fold."""

from descentlab.app.api.comparison_tasks import TaskKind, find_error
from descentlab.app.classifiers.page import Page, create_caption, get_model_color
from descentlab.app.classifiers.row_chart import Axis, ChartRow, RowChart
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import get_metric_name, get_model_name
from descentlab.app.messages.evaluation_methods import describe_cross_validation
from descentlab.app.messages.evaluation_tables import format_metric
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import ComboBox, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.core.evaluation.estimates import MAIN_METRICS
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.fold_results import count_wins
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot


class StabilityPage(Page):
    inspection_kinds = (TaskKind.CROSS_VALIDATION,)

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self._default_metric = ""
        title = _("How much the ranking owes to the split")
        self.chart = init_widget(
            RowChart(), "compare_stability", title, _("Each dot is a model's score in one fold.")
        )
        self.metric_choice = init_widget(
            ComboBox([(metric, get_metric_name(metric)) for metric in MAIN_METRICS], min_chars=17),
            "compare_stability_metric",
            _("Metric"),
            _("The score by which the models are ranked."),
        )
        self.metric_choice.value_selected.connect(self.update_view)
        self.note = create_caption()
        panel = Panel("stability", title)
        panel.add_tool(self.metric_choice)
        legend = _(
            "Each dot is one fold, and ◇ is the split on the Results page. The line is the folds' "
            "mean, with a 95% interval that allows for their shared rows. Tied models all count as "
            "first."
        )
        panel.set_body(self.chart, create_caption(legend), self.note)
        self.main_layout.addWidget(panel)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        if (default_metric := snapshot.comparison.fold_metric) != self._default_metric:
            self._default_metric = default_metric
            self.metric_choice.set_value(default_metric)
        outcomes, metric = (
            self.model.controller.get_inspections(TaskKind.CROSS_VALIDATION),
            self.metric_choice.value(),
        )
        error = find_error(outcomes.values())
        if error is not None or not outcomes:
            self.chart.show_message(format_message(error) if error else self.get_placeholder_text())
            self.note.clear()
            return
        compared = snapshot.comparison.config.all_models
        scores = {model: item.scores[metric] for model, item in outcomes.items()}
        win_counts, rows = count_wins(scores), []
        for model in compared:
            if model not in scores:
                rows.append(
                    ChartRow(
                        get_model_name(model),
                        self.get_placeholder_text(TaskKind.CROSS_VALIDATION, model),
                    )
                )
                continue
            mean = float(scores[model].mean())
            text = format_metric(metric, mean)
            if len(scores) == len(compared):
                text = _("{mean}, first in {wins} of {folds}").format(
                    mean=text, wins=win_counts[model], folds=len(scores[model])
                )
            dots, test_score = (
                tuple(scores[model].tolist()),
                _get_test_score(snapshot, model, metric),
            )
            rows.append(
                ChartRow(
                    get_model_name(model),
                    text,
                    get_model_color(model),
                    None,
                    outcomes[model].performance.metrics[metric].interval,
                    dots,
                    mean,
                    test_score,
                )
            )
        values = [
            item
            for row in rows
            for item in (*row.dots, *(row.error_bar or ()), row.diamond)
            if item is not None
        ]
        lowest, highest = max(0.0, min(values) - 0.06), min(1.0, max(values) + 0.06)
        self.chart.show_rows(
            rows, Axis(get_metric_name(metric), lowest, highest, metric == "accuracy")
        )
        self.note.setText(describe_cross_validation(outcomes[BASELINE]))


def _get_test_score(snapshot: ComparisonSnapshot, model: str, metric: str) -> float | None:
    if (result := snapshot.comparison.results.get(model)) is None:
        return None
    estimate = result.performance.metrics[metric]
    return estimate.value if estimate.is_defined else None
