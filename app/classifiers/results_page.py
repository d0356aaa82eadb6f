"""The first view: the verdict, the main chart, and how many of each class were found."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QVBoxLayout, QWidget

from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.classifiers.page import (
    SPACING,
    Page,
    create_caption,
    create_paragraph,
    get_model_color,
)
from descentlab.app.classifiers.row_chart import Axis, ChartRow, RowChart
from descentlab.app.classifiers.setting_controls import SettingControls
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.text_table import Cell, TextTable
from descentlab.app.messages import evaluation_methods as methods
from descentlab.app.messages import evaluation_results as result_text
from descentlab.app.messages import evaluation_tables as tables
from descentlab.app.messages.evaluation import get_metric_name, get_model_name, get_model_summary
from descentlab.app.messages.evaluation_decisions import describe_decisions
from descentlab.app.messages.i18n import _
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import (
    ComboBox,
    create_check_box,
    create_tool_button,
    escape_tooltip,
    init_widget,
    set_text_color,
)
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.core.evaluation.estimates import MAIN_METRICS
from descentlab.core.evaluation.estimators import BASELINE
from descentlab.core.evaluation.results import Comparison
from descentlab.data.experiments import comparison_edits as edits
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot


class VerdictPanel(Panel):
    def __init__(self) -> None:
        super().__init__("verdict", _("Verdict"))
        colors, body = theme.get_theme(), QWidget()
        grid = QGridLayout(body)
        grid.setContentsMargins(6, 0, 6, 3)
        grid.setHorizontalSpacing(24)
        grid.setVerticalSpacing(2)
        self.questions = [create_paragraph(), create_paragraph()]
        self.answers = [create_paragraph(), create_paragraph()]
        self.evidence = [create_paragraph(color=colors.muted), create_paragraph(color=colors.muted)]
        for row, labels in enumerate((self.questions, self.answers, self.evidence)):
            for column, label in enumerate(labels):
                grid.addWidget(label, row, column)
                grid.setColumnStretch(column, 1)
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
        for label in self.answers:
            font = label.font()
            font.setPixelSize(round(16 * colors.scale))
            font.setBold(True)
            label.setFont(font)
        self.cautions = create_paragraph(color=colors.warning)
        self.cautions.setContentsMargins(0, 4, 0, 0)
        grid.addWidget(self.cautions, 3, 0, 1, 2)
        grid.setRowStretch(4, 1)
        self.set_body(body)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        colors, comparison = theme.get_theme(), snapshot.comparison
        for column, verdict_text in enumerate(result_text.describe_verdict(comparison)):
            self.questions[column].setText(verdict_text.question)
            self.answers[column].setText(verdict_text.answer)
            set_text_color(
                self.answers[column], colors.success if verdict_text.is_significant else colors.text
            )
            self.evidence[column].setText(verdict_text.evidence)
            self.evidence[column].setToolTip(
                escape_tooltip(result_text.describe_correction(comparison))
            )
        cautions = result_text.list_cautions(snapshot)
        self.cautions.setText("\n".join(f"⚠ {caution}" for caution in cautions))
        self.cautions.setVisible(bool(cautions))


class ScoresTable(TextTable):
    def show_comparison(
        self,
        comparison: Comparison,
        columns: Sequence[tables.ResultColumn],
        placeholders: Mapping[str, str],
    ) -> None:
        rows = []
        for model in comparison.config.all_models:
            row = [Cell(get_model_name(model), get_model_summary(model), get_model_color(model))]
            if (result := comparison.results.get(model)) and model in comparison.performances:
                cells = ((column.create_cell(result), column.tooltip) for column in columns)
                row += [Cell(cell.text, cell.undefined_reason or tip) for cell, tip in cells]
            else:
                row += [Cell(placeholders[model]), *[Cell("")] * (len(columns) - 1)]
            rows.append(row)
        titles = (Cell(column.title, column.tooltip) for column in columns)
        self.show_cells([Cell(_("Model")), *titles], rows)


class ResultsPage(Page):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.verdict_panel = VerdictPanel()
        self.chart_panel = self._create_chart_panel()
        tip = _("Each model's scores on the test rows.")
        self.table = init_widget(ScoresTable(), "compare_scores", _("Results"), tip)
        self.extra_table = init_widget(ScoresTable(), "compare_extra_scores", _("All metrics"), tip)
        self.table_caption = create_caption()
        self.all_metrics = create_check_box(
            "compare_all_metrics",
            _("All metrics"),
            _("Add balanced accuracy, F1, the Brier score, and each class's recall and precision."),
        )
        self.all_metrics.toggled.connect(self.update_view)
        scores = Panel("scores", _("Scores"))
        scores.add_tool(self.all_metrics)
        scores.set_body(self.table, self.extra_table, self.table_caption)
        scores.main_layout.addStretch()
        self.extra_table.hide()
        self._build_layout(scores)

    def _create_chart_panel(self) -> Panel:
        self.chart = init_widget(
            RowChart(),
            "compare_chart",
            _("Main chart"),
            _("Each bar is a model's score, with its 95% interval."),
        )
        self.chart.setMinimumHeight(10 * self.fontMetrics().height())
        self.chart.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.metric_choice = init_widget(
            ComboBox([(metric, get_metric_name(metric)) for metric in MAIN_METRICS], min_chars=17),
            "compare_metric",
            _("Metric"),
            _("The score that the main chart shows."),
        )
        self.metric_choice.value_selected.connect(self._set_metric)
        self.settings = SettingControls(self.model, "summary", ["estimate"])
        self.change_split_button = create_tool_button(
            "compare_change_split", _("Change the split"), _("Choose the group and time columns.")
        )
        self.split_caption = create_caption()
        panel = Panel("accuracy", _("Accuracy on the test rows"))
        panel.add_tool(self.metric_choice)
        panel.add_tool(self.settings.widgets["estimate"], "estimate")
        panel.add_tool(self.change_split_button)
        self.change_split_button.hide()
        panel.set_body(self.chart, self.split_caption)
        return panel

    def _build_layout(self, scores: Panel) -> None:
        """The page scrolls only if a large font or many cautions leave the chart no height."""
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(SPACING)
        column.addWidget(self.verdict_panel)
        column.addWidget(self.chart_panel, 1)
        column.addWidget(scores)
        self.main_layout.addWidget(VerticalScrollArea(body))

    def _set_metric(self, metric: str) -> None:
        self.model.apply_edit(edits.apply_settings, {"metric": metric})

    def restrict_controls(self, controls: Collection[str]) -> None:
        self.chart_panel.restrict_controls(controls)

    def show_placeholder(self) -> None:
        self.chart.show_message(self.get_placeholder_text())

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        comparison, selection = snapshot.comparison, snapshot.state.selection
        is_cross_validated = comparison.config.summary.is_cross_validated
        kind = TaskKind.CROSS_VALIDATION if is_cross_validated else TaskKind.FIT
        placeholders = {
            item: self.get_placeholder_text(kind, item) for item in comparison.config.all_models
        }
        self.verdict_panel.show_snapshot(snapshot)
        has_split_choice = (
            selection.group_column or selection.time_column or comparison.split.uses_row_order
        )
        self.change_split_button.setVisible(bool(has_split_choice))
        self.settings.show_config(self.model.state.config)
        self._show_chart(comparison, placeholders)

        columns = tables.list_main_columns(comparison)
        self.table.show_comparison(comparison, columns, placeholders)
        self.extra_table.setVisible(self.all_metrics.isChecked())
        if self.all_metrics.isChecked():
            extra_columns = list(chain(*tables.list_extra_tables(comparison)))
            self.extra_table.show_comparison(comparison, extra_columns, placeholders)
            columns += extra_columns
        self.table_caption.setText(" ".join(tables.list_table_notes(comparison, columns)))

    def _show_chart(self, comparison: Comparison, placeholders: Mapping[str, str]) -> None:
        metric = comparison.main_metric
        self.metric_choice.set_value(metric)
        self.chart_panel.set_title(result_text.get_chart_title(comparison))
        axis_title = _("{metric}, with its 95% interval").format(metric=get_metric_name(metric))
        if comparison.other_performances:
            is_cross_validated = comparison.config.summary.is_cross_validated
            other_name = _("Test rows") if is_cross_validated else _("Cross-validation")
            axis_title += f".   ◇ {other_name}"
        reference, reference_label = None, ""
        baseline = comparison.performances.get(BASELINE)
        if baseline is not None and baseline.metrics[metric].is_defined:
            reference = baseline.metrics[metric].value
            text = tables.format_metric(metric, reference)
            reference_label = _("baseline {accuracy}").format(accuracy=text)
        self.chart.show_rows(
            [
                _create_chart_row(comparison, model, metric, placeholders[model])
                for model in comparison.config.all_models
            ],
            Axis(
                axis_title,
                percent=metric == "accuracy",
                reference=reference,
                reference_label=reference_label,
            ),
        )
        sentences = [
            methods.describe_main_estimate(comparison),
            *describe_decisions(comparison),
            result_text.describe_correction(comparison),
        ]
        if metric == "balanced_accuracy":  # The verdict ranks by the other two.
            sentences.append(result_text.describe_leader(comparison, metric))
        self.split_caption.setText(" ".join(sentences))


def _create_chart_row(
    comparison: Comparison, model: str, metric: str, placeholder: str
) -> ChartRow:
    name, color = get_model_name(model), get_model_color(model)
    if (performance := comparison.performances.get(model)) is None:
        return ChartRow(name, placeholder)
    estimate, diamond = performance.metrics[metric], None
    text = tables.format_metric(metric, estimate.value)
    other = comparison.other_performances.get(model)
    if other is not None and other.metrics[metric].is_defined:
        diamond = other.metrics[metric].value
        text += f"   ◇ {tables.format_metric(metric, diamond)}"
    if not estimate.is_defined:
        return ChartRow(name, text, color, diamond=diamond)
    return ChartRow(name, text, color, estimate.value, estimate.interval, diamond=diamond)
