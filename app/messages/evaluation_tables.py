"""A comparison's tables of metrics as text, for the window, the terminal and the report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from descentlab.app.messages.evaluation import (
    describe_metric,
    format_class_names,
    get_metric_name,
    order_classes,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_count, format_percent
from descentlab.core.evaluation.estimates import CLASS_METRICS, Estimate, Performance
from descentlab.core.evaluation.results import Comparison, ModelResult

_MAX_LEADING_CLASS_COUNT = 3  # The columns of more classes would push AUC out of view.


@dataclass(frozen=True)
class TableCell:
    text: str
    undefined_reason: str = ""


@dataclass(frozen=True)
class ResultColumn:
    title: str
    tooltip: str
    create_cell: Callable[[ModelResult], TableCell]


def format_score(score: float, min_decimals: int = 2) -> str:
    """Format `score` with `min_decimals`, or more if it would round to 0 or 1."""
    if math.isnan(score):
        return DASH
    texts = (f"{score:.{decimals}f}" for decimals in range(min_decimals, 8))
    return next((text for text in texts if 0 < float(text) < 1), f"{score:.{min_decimals}f}")


def format_metric(metric: str, value: float) -> str:
    """Format `value`, which is a `metric` of `MAIN_METRICS`."""
    return format_percent(value) if metric == "accuracy" else format_score(value)


def format_estimate(estimate: Estimate, decimals: int = 2) -> str:
    """Format the value, followed by its interval if it is uncertain."""
    value = format_score(estimate.value, decimals)
    if not estimate.low < estimate.high:
        return value
    return f"{value} ({estimate.low:.{decimals}f}–{estimate.high:.{decimals}f})"


def format_metric_label(metric: str, classes: Sequence[str], class_index: int = 1) -> str:
    """Return the name of `metric`, with the class `class_index` if it is about one class."""
    templates = {
        "sensitivity": _("Sensitivity (“{positive}” found)"),
        "recall": _("Recall (“{positive}”)"),
        "precision": _("Precision (“{positive}”)"),
        "class_auc": _("AUC (“{positive}”)"),
        "average_precision": _("Average precision (“{positive}”)"),
        "false_positive_rate": _("1 − specificity"),
    }
    if len(classes) == 2:
        templates |= {
            "specificity": _("Specificity (“{negative}” found)"),
            "false_positive_rate": _("1 − specificity (“{negative}” missed)"),
            "npv": _("NPV (“{negative}”)"),
            "f1": _("F1 (“{positive}”)"),
        }
    if metric not in templates:
        return get_metric_name(metric)
    return templates[metric].format(negative=classes[0], positive=classes[class_index])


def describe_undefined(metric: str, class_name: str) -> str:
    """Return why `metric`, one of `CLASS_METRICS`, has no value for the class `class_name`."""
    if metric == "precision":
        return _("Undefined: no row is predicted as “{positive}”.").format(positive=class_name)
    return _("Undefined: no test row is “{positive}”.").format(positive=class_name)


def describe_single_class() -> str:
    return _("The test rows hold only one class, so there is nothing to rank.")


def create_estimate_cell(estimate: Estimate, undefined_reason: str, decimals: int = 2) -> TableCell:
    return TableCell(
        format_estimate(estimate, decimals), undefined_reason * (not estimate.is_defined)
    )


def _create_column(
    comparison: Comparison,
    title: str,
    tooltip: str,
    create_cell: Callable[[Performance], TableCell],
) -> ResultColumn:
    """Return a column of the main estimate, which is blank while a model's is missing."""

    def create_main_cell(result: ModelResult) -> TableCell:
        performance = comparison.performances.get(result.model)
        return TableCell("") if performance is None else create_cell(performance)

    return ResultColumn(title, tooltip, create_main_cell)


def _create_metric_column(comparison: Comparison, metric: str) -> ResultColumn:
    reason, decimals = describe_single_class(), 2
    if metric == "brier":
        reason, decimals = _("The SVM has no Brier score unless it is recalibrated."), 3
    return _create_column(
        comparison,
        get_metric_name(metric),
        describe_metric(metric, format_class_names(comparison.dataset)),
        lambda performance: create_estimate_cell(performance.metrics[metric], reason, decimals),
    )


def _create_class_column(
    comparison: Comparison, metric: str, class_index: int, label: str | None = None
) -> ResultColumn:
    """`label` is the key of a name that the metric has for one of two classes."""
    classes = format_class_names(comparison.dataset)
    key = label or ("class_auc" if metric == "auc" else metric)
    named_index = 1 if label else class_index
    reason = describe_undefined(metric, classes[class_index])
    if metric == "auc" and comparison.split.test.class_counts[class_index]:
        reason = describe_single_class()
    return _create_column(
        comparison,
        format_metric_label(key, classes, named_index),
        describe_metric(key, classes, named_index),
        lambda each: create_estimate_cell(each.class_metrics[metric][class_index], reason),
    )


def _create_count_column(classes: Sequence[str], index: int) -> ResultColumn:
    return ResultColumn(
        _("“{name}” found").format(name=classes[index]),
        _("How many of the “{name}” test rows are classified correctly.").format(
            name=classes[index]
        ),
        lambda result: TableCell(
            _("{found} of {total}").format(
                found=format_count(int(result.confusion.counts[index, index])),
                total=format_count(int(result.confusion.supports[index])),
            )
        ),
    )


def list_main_columns(comparison: Comparison) -> list[ResultColumn]:
    classes = format_class_names(comparison.dataset)

    def create_interval_cell(performance: Performance) -> TableCell:
        low, high = map(format_percent, performance.metrics["accuracy"].interval)
        return TableCell(_("{low} to {high}").format(low=low, high=high))

    def create_other_auc_cell(result: ModelResult) -> TableCell:
        performance = comparison.other_performances.get(result.model)
        return TableCell(format_score(performance.metrics["auc"].value) if performance else "")

    create_class_column: Callable[[int], ResultColumn] = partial(_create_count_column, classes)
    other_title = _("Cross-validated AUC")
    other_tooltip = _("The mean over repeated folds of all rows, which varies less than one split.")
    if comparison.config.summary.is_cross_validated:
        create_class_column = partial(_create_class_column, comparison, "recall")
        other_title, other_tooltip = _("Test AUC"), _("The AUC on the test rows of one split.")
    class_columns = list(map(create_class_column, order_classes(classes)))
    auc_columns = [_create_metric_column(comparison, "auc")]
    if comparison.other_performances:
        auc_columns.append(ResultColumn(other_title, other_tooltip, create_other_auc_cell))
    return [
        _create_column(
            comparison,
            get_metric_name("accuracy"),
            describe_metric("accuracy", classes),
            lambda performance: TableCell(format_percent(performance.metrics["accuracy"].value)),
        ),
        _create_column(
            comparison,
            _("95% interval"),
            _("The accuracies on new cases that these test rows are compatible with."),
            create_interval_cell,
        ),
        *(
            auc_columns + class_columns
            if len(classes) > _MAX_LEADING_CLASS_COUNT
            else class_columns + auc_columns
        ),
    ]


def list_extra_tables(comparison: Comparison) -> list[list[ResultColumn]]:
    """Return the columns of **All metrics**, in groups that each fit the width of a page."""
    classes = format_class_names(comparison.dataset)
    overall = [
        ResultColumn(
            _("Training accuracy"),
            _("On the rows it was fitted on; far above the test accuracy means overfitting."),
            lambda result: TableCell(format_percent(result.train_accuracy)),
        ),
        _create_metric_column(comparison, "balanced_accuracy"),
        _create_column(
            comparison,
            format_metric_label("f1", classes),
            describe_metric("f1", classes),
            lambda performance: TableCell(format_score(performance.f1)),
        ),
        _create_metric_column(comparison, "brier"),
    ]
    create_column = partial(_create_class_column, comparison)
    if len(classes) > 2:
        indices = range(len(classes))
        return [
            overall,
            *([create_column(key, index) for key in CLASS_METRICS] for index in indices),
        ]
    by_class = [
        create_column("recall", 1, "sensitivity"),
        create_column("recall", 0, "specificity"),
        create_column("precision", 1, "precision"),
        create_column("precision", 0, "npv"),
    ]
    return [overall, by_class]


def list_table_notes(comparison: Comparison, columns: Sequence[ResultColumn]) -> list[str]:
    """Return how to read `columns`, and the reason for each undefined metric."""
    cells = (
        column.create_cell(result) for column in columns for result in comparison.results.values()
    )
    reasons = dict.fromkeys(cell.undefined_reason for cell in cells if cell.undefined_reason)
    classes = format_class_names(comparison.dataset)
    subject = _("AUC is the mean over the classes, each against the rest.")
    if len(classes) == 2:
        subject = _("The positive class is “{name}”.").format(name=classes[1])
    intervals = _("In parentheses: 95% intervals.")
    return [subject, intervals, *(f"{DASH} {reason}" for reason in reasons)]
