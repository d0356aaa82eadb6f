"""The curves, and one model's confusion matrix and classes, tied to one threshold."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from descentlab.app.classifiers.confusion import ConfusionMatrixView
from descentlab.app.classifiers.curves import CurvePlot, StyledCurve
from descentlab.app.classifiers.page import Page, create_caption, get_model_color
from descentlab.app.classifiers.rows_view import RowsView
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.text_table import Cell, TextTable
from descentlab.app.classifiers.threshold_controls import ThresholdControls
from descentlab.app.export.image_layout import EXPANDS_ONLY_ALONE
from descentlab.app.messages import evaluation_tables as tables
from descentlab.app.messages.evaluation import (
    describe_metric,
    format_class_names,
    get_metric_name,
    get_model_name,
    order_classes,
)
from descentlab.app.messages.evaluation_decisions import (
    describe_chosen_threshold,
    describe_threshold,
)
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.app.plotting.legend import Legend
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import ComboBox, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.core.arrays import IntArray
from descentlab.core.evaluation.metrics import ConfusionMatrix
from descentlab.core.evaluation.results import Comparison, ModelResult
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot


class ThresholdPage(Page):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self._listed_rows_key: object = None
        self.controls = ThresholdControls(model)
        drag_tip = _("Drag along the curve to move the threshold.")
        self.roc_plot = init_widget(CurvePlot(is_roc=True), "compare_roc", _("ROC curve"), drag_tip)
        self.pr_plot = init_widget(
            CurvePlot(is_roc=False), "compare_pr", _("Precision-recall curve"), drag_tip
        )
        self.curve_choice = init_widget(
            ComboBox([("models", _("All models")), ("classes", _("All classes"))], min_chars=13),
            "compare_curves",
            _("Curves"),
            _("Draw every model's curve for this class, or every class's curve for this model."),
        )
        self.legend, self.matrix = Legend(), ConfusionMatrixView()
        self.class_table = init_widget(
            TextTable(), "compare_classes", _("Each class"), _("Recall and precision by class.")
        )
        self.rows_view = init_widget(
            RowsView(), "compare_cell_rows", _("Rows"), _("The test rows in the selected cell.")
        )
        self.rows_view.setProperty(EXPANDS_ONLY_ALONE, True)
        self.roc_caption, self.recall_caption, self.metrics, self.rows_caption = (
            create_caption() for _each in range(4)
        )
        self.rule, self.class_caption = create_caption(), create_caption()
        self._create_layout()
        self.roc_plot.threshold_dragged.connect(model.set_threshold)
        self.pr_plot.threshold_dragged.connect(model.set_threshold)
        self.matrix.selected.connect(self.update_view)
        self.curve_choice.value_selected.connect(self.update_view)

    def _create_layout(self) -> None:
        def create_panel(key: str, title: str, body: QWidget, caption: QWidget) -> Panel:
            panel = Panel(key, title)
            panel.set_body(body, caption)
            return panel

        roc = Panel("roc", _("ROC curve"))
        roc.set_plot(self.roc_plot, self.legend, self.roc_caption)
        roc.add_tool(self.curve_choice)
        top_row, bottom_row, table_body = QHBoxLayout(), QHBoxLayout(), QWidget()
        top_row.addWidget(roc, 6)
        title = _("Precision-recall curve")
        top_row.addWidget(
            create_panel("precision_recall", title, self.pr_plot, self.recall_caption), 5
        )
        top_row.addWidget(
            create_panel("confusion", _("Confusion matrix"), self.matrix, self.metrics), 6
        )
        column = QVBoxLayout(table_body)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.class_table)
        column.addStretch()
        table_area = VerticalScrollArea(table_body)
        bottom_row.addWidget(
            create_panel("classes", _("Each class"), table_area, self.class_caption), 1
        )
        title = _("Rows in the selected cell")
        bottom_row.addWidget(create_panel("cell_rows", title, self.rows_view, self.rows_caption), 1)
        self.main_layout.addWidget(self.controls)
        self.main_layout.addWidget(self.rule)
        self.main_layout.addLayout(top_row, 2)
        self.main_layout.addLayout(bottom_row, 1)

    def restrict_controls(self, controls: Collection[str]) -> None:
        for key, widget in self.controls.settings.widgets.items():
            widget.setEnabled(key in controls)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        comparison, result = snapshot.comparison, self.model.focused_result
        classes, class_index = format_class_names(comparison.dataset), comparison.threshold_class
        self.controls.show_snapshot(snapshot)
        self.curve_choice.setVisible(len(classes) > 2)
        for plot in (self.roc_plot, self.pr_plot):
            plot.show_classes(classes, class_index)
        if result is None:
            self._show_missing_result(snapshot, classes)
            return
        predicted = result.predict_at(self.model.threshold, class_index)
        confusion = ConfusionMatrix.from_predictions(
            predicted, comparison.split.test.y, len(classes)
        )
        self.matrix.show_counts(confusion, classes)
        self._show_threshold(comparison, result, confusion)
        self._show_curves(comparison, result, confusion)
        self._show_classes(comparison, result, predicted)
        self._show_cell_rows(snapshot, result, predicted)
        self.metrics.setText(
            f"{get_metric_name('accuracy')} {format_percent(confusion.accuracy)}. "
            f"{get_metric_name('balanced_accuracy')} "
            f"{tables.format_score(confusion.balanced_accuracy)}."
        )

    def _show_missing_result(self, snapshot: ComparisonSnapshot, classes: Sequence[str]) -> None:
        self.rule.setText(self.get_placeholder_text())
        for label in (self.roc_caption, self.recall_caption, self.metrics, self.rows_caption):
            label.clear()
        self.class_caption.clear()
        self.controls.show_threshold(None)
        self.legend.set_items([])
        for plot in (self.roc_plot, self.pr_plot):
            plot.show_curves((), None)
        self.matrix.show_counts(None, classes)
        self.class_table.show_cells((), ())
        self._listed_rows_key = None
        self.rows_view.show_rows(snapshot.state, np.empty(0, dtype=np.int64), [])

    def _show_threshold(
        self, comparison: Comparison, result: ModelResult, confusion: ConfusionMatrix
    ) -> None:
        class_index, custom_threshold = comparison.threshold_class, self.model.threshold
        threshold = result.fitted.own_threshold if custom_threshold is None else custom_threshold
        positive_count = int(confusion.counts[:, class_index].sum())
        self.controls.show_threshold(result.curves[class_index], threshold, positive_count)
        if threshold is None:
            template = _(
                "{model} predicts the class with the highest score, "
                "so its point may lie off the curves."
            )
            self.rule.setText(template.format(model=get_model_name(result.model)))
            return
        class_name = format_class_names(comparison.dataset)[class_index]
        rule = describe_threshold(result, threshold, class_name)
        if custom_threshold is None:
            self.rule.setText(describe_chosen_threshold(comparison, result) or rule)
            return
        caution = _(
            "A threshold picked on test rows gives optimistic scores, so the verdict ignores it."
        )
        self.rule.setText(f"{rule} {caution}")

    def _show_curves(
        self, comparison: Comparison, result: ModelResult, confusion: ConfusionMatrix
    ) -> None:
        classes, class_index = format_class_names(comparison.dataset), comparison.threshold_class
        if len(classes) > 2 and self.curve_choice.value() == "classes":
            colors, focus_index = theme.get_theme().classes, class_index
            sources = list(zip(classes, result.curves, colors, strict=False))
        else:
            results = [
                each
                for each in comparison.results.values()
                if each.model == result.model or not each.spec.is_baseline
            ]
            focus_index = [each.model for each in results].index(result.model)
            sources = [
                (get_model_name(each.model), each.curves[class_index], get_model_color(each.model))
                for each in results
            ]
        curves = [
            StyledCurve(*source, index, index == focus_index)
            for index, source in enumerate(sources)
        ]
        self.legend.set_items([(curve.symbol, curve.label) for curve in curves])
        for plot in (self.roc_plot, self.pr_plot):
            plot.show_curves(curves, confusion.isolate_class(class_index))

        auc = result.performance.class_metrics["auc"][class_index]
        average_precision = result.curves[class_index].average_precision
        template = _("{metric} {value}. The dashed line is chance.")
        undefined = tables.describe_undefined("recall", classes[class_index])
        if math.isnan(average_precision):
            self.roc_caption.setText(undefined)
            self.recall_caption.setText(undefined)
            return
        self.roc_caption.setText(
            template.format(metric=get_metric_name("auc"), value=tables.format_estimate(auc))
            if auc.is_defined
            else tables.describe_single_class()
        )
        label = tables.format_metric_label("average_precision", classes, class_index)
        value = tables.format_score(average_precision)
        self.recall_caption.setText(template.format(metric=label, value=value))

    def _show_classes(
        self, comparison: Comparison, result: ModelResult, predicted: IntArray
    ) -> None:
        classes, split = format_class_names(comparison.dataset), comparison.split
        estimates = {
            **result.performance.class_metrics,
            **split.test_design.estimate_class_rates(predicted, split.test.y, len(classes)),
        }
        metrics = ["recall", "precision", *["auc"] * (len(classes) > 2)]
        binary_names = {
            "recall": (get_metric_name("specificity"), get_metric_name("sensitivity")),
            "precision": (_("NPV"), _("PPV")),
        }
        rows, reasons = [], []
        for index in order_classes(classes):
            rows.append([Cell(classes[index], color=theme.get_theme().classes[index])])
            for metric in metrics:
                reason = tables.describe_undefined(metric, classes[index])
                cell = tables.create_estimate_cell(estimates[metric][index], reason)
                tooltip = describe_metric(metric.replace("auc", "class_auc"), classes, index)
                name = f"{binary_names[metric][index]} " if len(classes) == 2 else ""
                rows[-1].append(Cell(name + cell.text, cell.undefined_reason or tooltip))
                reasons.append(cell.undefined_reason)
        titles = [_("Class"), *map(get_metric_name, metrics)]
        self.class_table.show_cells(list(map(Cell, titles)), rows)
        notes = [_("In parentheses: 95% intervals.")]
        if len(classes) == 2:
            notes += dict.fromkeys(filter(None, reasons))
        self.class_caption.setText(" ".join(notes))

    def _show_cell_rows(
        self, snapshot: ComparisonSnapshot, result: ModelResult, predicted: IntArray
    ) -> None:
        comparison, (actual, predicted_class) = snapshot.comparison, self.matrix.selected_cell
        test, class_index = comparison.split.test, comparison.threshold_class
        indices = np.flatnonzero((test.y == actual) & (predicted == predicted_class))
        key = (
            snapshot.state.table,
            result,
            class_index,
            actual,
            predicted_class,
            indices.tobytes(),
        )
        if key == self._listed_rows_key:
            return
        self._listed_rows_key = key
        indices = indices[np.argsort(test.indices[indices])]
        heading = _("Probability") if result.fitted.gives_probabilities else _("Decision value")
        scores = result.scores[indices, class_index].tolist()
        score = (heading, lambda row: format_number(scores[row]))
        self.rows_view.show_rows(
            snapshot.state, snapshot.prepared.row_indices[test.indices[indices]], [score]
        )
        classes = format_class_names(comparison.dataset)
        self.rows_caption.setText(
            ngettext(
                "{count} test row is “{actual}” and is predicted as “{called}”.",
                "{count} test rows are “{actual}” and are predicted as “{called}”.",
                len(indices),
            ).format(
                count=format_count(len(indices)),
                actual=classes[actual],
                called=classes[predicted_class],
            )
        )
