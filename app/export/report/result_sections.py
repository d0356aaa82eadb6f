"""How well the models do: their metrics, tests, curves and cross-validation."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from descentlab.app.export.report import figures
from descentlab.app.export.report.blocks import Block, Figure, Grid, Paragraph, Section
from descentlab.app.export.report.svg import Axes, LineStyle
from descentlab.app.messages import evaluation_decisions as decisions
from descentlab.app.messages import evaluation_methods as methods
from descentlab.app.messages import evaluation_results as result_text
from descentlab.app.messages import evaluation_tables as tables
from descentlab.app.messages.evaluation import (
    format_class_names,
    get_metric_name,
    get_model_name,
    order_classes,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_count
from descentlab.core.evaluation.estimates import Performance
from descentlab.core.evaluation.fold_results import count_wins
from descentlab.core.evaluation.metrics import list_scored_classes
from descentlab.core.evaluation.reliability import compute_calibration_bins
from descentlab.core.evaluation.results import Comparison, ModelResult
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

_SUMMARY_METRICS = ("accuracy", "balanced_accuracy", "auc", "brier")


def build_results_section(snapshot: ComparisonSnapshot) -> Section:
    comparison = snapshot.comparison
    metric, title = comparison.main_metric, result_text.get_chart_title(comparison)
    estimates = {model: each.metrics[metric] for model, each in comparison.performances.items()}
    caption = _("{title}, with 95% intervals. The dashed line is the baseline.").format(title=title)
    main, extra = tables.list_main_columns(comparison), tables.list_extra_tables(comparison)
    notes = " ".join(tables.list_table_notes(comparison, list(chain(main, *extra))))
    main_caption = f"{_('Main results')}. {methods.describe_main_estimate(comparison)}"
    blocks: list[Block] = [
        Figure(caption, [figures.draw_estimates(metric, estimates, title)]),
        _build_metric_table(comparison, main_caption, main, notes),
        _build_metric_table(comparison, _("Overall metrics"), extra[0]),
        *(_build_metric_table(comparison, _("Metrics by class"), each) for each in extra[1:]),
    ]
    if comparison.candidate_performances:
        blocks.append(_build_test_table(comparison))
    if comparison.candidates:
        blocks += [_build_confusion_table(comparison), *_describe_thresholds(snapshot)]
    if any(not math.isnan(result.auc) for result in comparison.candidates):
        blocks += [_build_roc_figure(comparison), *_build_calibration_figures(comparison)]
    return Section(_("Results"), blocks)


def build_validation_section(comparison: Comparison) -> Section:
    blocks: list[Block] = []
    if validations := comparison.validations:
        performances = {model: each.performance for model, each in validations.items()}
        metric = comparison.fold_metric
        wins = count_wins({model: each.scores[metric] for model, each in validations.items()})
        table = _summarize_performances(_("Cross-validated results"), performances)
        note = _("First places count the folds in which a model has the best score: {metric}.")
        blocks += [
            Paragraph(methods.describe_cross_validation(next(iter(validations.values())))),
            Grid(
                table.caption,
                [*table.header, _("First places")],
                [
                    [*row, format_count(count)]
                    for row, count in zip(table.rows, wins.values(), strict=True)
                ],
                note.format(metric=get_metric_name(metric)),
            ),
        ]
    if comparison.config.summary.is_cross_validated:
        caption = f"{_('Results on the test rows')}. {methods.describe_split(comparison)}"
        blocks.append(_summarize_performances(caption, comparison.other_performances))
    return Section(_("Cross-validation"), blocks)


def _summarize_performances(caption: str, performances: Mapping[str, Performance]) -> Grid:
    rows = [
        [
            get_model_name(model),
            *(tables.format_estimate(each.metrics[key], 3) for key in _SUMMARY_METRICS),
        ]
        for model, each in performances.items()
    ]
    return Grid(caption, [_("Model"), *map(get_metric_name, _SUMMARY_METRICS)], rows)


def _build_metric_table(
    comparison: Comparison, caption: str, columns: Sequence[tables.ResultColumn], note: str = ""
) -> Grid:
    rows = [
        [get_model_name(model), *(column.create_cell(result).text for column in columns)]
        for model, result in comparison.results.items()
    ]
    return Grid(caption, [_("Model"), *(column.title for column in columns)], rows, note)


def _build_test_table(comparison: Comparison) -> Grid:
    tests = comparison.significance.beats_baseline, comparison.significance.beats_chance
    rows = [
        [
            get_model_name(model),
            *(
                result_text.format_p_value(test.p_values[model]) if model in test.p_values else DASH
                for test in tests
            ),
        ]
        for model in comparison.candidate_performances
    ]
    header = [_("Model"), _("Accuracy against the baseline"), _("AUC against chance")]
    return Grid(_("Adjusted p-values"), header, rows, result_text.describe_correction(comparison))


def _build_confusion_table(comparison: Comparison) -> Grid:
    classes = format_class_names(comparison.dataset)
    order, rows = order_classes(classes), []
    for result in comparison.candidates:
        rows.append([get_model_name(result.model), *[""] * len(classes)])
        rows += (
            [
                f"\u2003{classes[actual]}",
                *(format_count(int(result.confusion.counts[actual, index])) for index in order),
            ]
            for actual in order
        )
    caption = _(
        "Confusion matrices of the test rows. Actual classes go down, and predicted ones across"
    )
    return Grid(caption, ["", *(classes[index] for index in order)], rows)


def _describe_thresholds(snapshot: ComparisonSnapshot) -> list[Paragraph]:
    comparison, state = snapshot.comparison, snapshot.state
    texts = [
        decisions.describe_chosen_threshold(comparison, each) for each in comparison.candidates
    ]
    if state.threshold is not None and (result := comparison.results.get(state.focused_model)):
        index = comparison.threshold_class
        rates = comparison.estimate_rates(result.predict_at(state.threshold, index), index)
        sensitivity, specificity = map(tables.format_estimate, rates)
        class_name = format_class_names(comparison.dataset)[index]
        outcome = _(
            "Its sensitivity is then {sensitivity} and its specificity {specificity}. This "
            "threshold was set by hand on the test rows, so both are optimistic."
        ).format(sensitivity=sensitivity, specificity=specificity)
        texts.append(
            f"{decisions.describe_threshold(result, state.threshold, class_name)} {outcome}"
        )
    return [Paragraph(text) for text in texts if text]


def _draw_by_class(comparison: Comparison, draw: Callable[[int], Axes]) -> list[Axes]:
    """Call `draw` for each scored class that has test rows."""
    test = comparison.split.test
    return [
        draw(index) for index in list_scored_classes(test.class_count) if test.class_counts[index]
    ]


def _build_roc_figure(comparison: Comparison) -> Figure:
    classes = format_class_names(comparison.dataset)

    def draw_curves(index: int) -> Axes:
        axes = figures.create_unit_axes(classes[index], _("1 − specificity"), _("Sensitivity"))
        for result in comparison.candidates:
            curve = result.curves[index]
            pixels = axes.to_pixels(curve.false_positive_rate, curve.sensitivity)
            axes.add_line(pixels, figures.get_model_style(result.model), 1.6)
        return axes

    plots = _draw_by_class(comparison, draw_curves)
    if len(plots) == 1:
        plots[0].enlarge(1.5)
    return Figure(
        _("ROC curves on the test rows, for the class named against the rest."),
        plots,
        figures.draw_model_legend(result.model for result in comparison.candidates),
    )


def _build_calibration_figures(comparison: Comparison) -> list[Figure]:
    """Two classes get a plot for each model, with intervals. More get a plot for each class."""
    results = [result for result in comparison.candidates if result.fitted.gives_probabilities]
    classes, split = format_class_names(comparison.dataset), comparison.split

    def draw_bins(title: str, index: int, drawn: Sequence[ModelResult]) -> Axes:
        axes = figures.create_unit_axes(title, _("Predicted probability"), _("Observed share"))
        for result in drawn:
            bins = compute_calibration_bins(
                split.test_design, result.scores[:, index], split.test.y == index
            )
            style = figures.get_model_style(result.model)
            pixels = axes.to_pixels(
                [each.mean_probability for each in bins],
                [each.observed_share.value for each in bins],
            )
            for each in bins if len(drawn) == 1 else ():
                ends = axes.to_pixels([each.mean_probability] * 2, each.observed_share.interval)
                axes.add_line(ends, LineStyle(style.color), 0.7)
            axes.add_line(pixels, LineStyle(style.color) if len(classes) == 2 else style, 1.6)
            axes.add_points(pixels, style.color)
        return axes

    if not results:
        return []
    if len(classes) == 2:
        caption = _(
            "Calibration for “{name}” on the test rows, in bins of equal size, with 95% intervals."
        )
        plots = [draw_bins(get_model_name(result.model), 1, [result]) for result in results]
        return [Figure(caption.format(name=classes[1]), plots)]
    return [
        Figure(
            _("Calibration for each class on the test rows, in bins of equal size."),
            _draw_by_class(comparison, lambda index: draw_bins(classes[index], index, results)),
            figures.draw_model_legend(result.model for result in results),
        )
    ]
