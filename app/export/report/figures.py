"""The report's plots. Models differ by dash pattern too, for a page printed in gray."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from descentlab.app.export.report.svg import (
    BORDER,
    CHARACTER_WIDTH,
    GRID,
    MUTED,
    TEXT,
    Axes,
    LineStyle,
    Scale,
    Svg,
    format_points,
    shorten_text,
)
from descentlab.app.messages.evaluation import get_metric_name, get_model_name
from descentlab.app.messages.evaluation_tables import format_metric
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.trees import format_node
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.estimates import Estimate
from descentlab.core.evaluation.estimators import BASELINE, ESTIMATORS
from descentlab.core.evaluation.learning_results import TreeNode, lay_out_tree
from descentlab.core.evaluation.results import GridSearchResult

WIDTH = 800
REFERENCE = LineStyle(MUTED, "4 3")
_MODEL_STYLES = (
    LineStyle("#c71859"),
    LineStyle("#08415e", "8 3"),
    LineStyle("#6e2603", "3 2"),
    LineStyle("#1a2fd6", "10 3 2 3"),
    LineStyle("#74700b", "6 6"),
    LineStyle("#04776a", "1 3"),
    LineStyle("#aa0491", "12 2"),
    LineStyle(TEXT, "6 2 1 2 1 2"),
)
_MIN_SCORE_SPAN = 0.1


def get_model_style(model: str) -> LineStyle:
    if model == BASELINE:
        return REFERENCE
    return _MODEL_STYLES[(list(ESTIMATORS).index(model) - 1) % len(_MODEL_STYLES)]


def draw_legend(styles: Mapping[str, LineStyle]) -> Svg:
    """`styles` are by label."""
    column_count, column_width = 4, WIDTH / 4
    svg = Svg(WIDTH, 18 * -(-len(styles) // column_count) + 2, ", ".join(styles))
    for index, (label, style) in enumerate(styles.items()):
        x, y = column_width * (index % column_count), 10 + 18 * (index // column_count)
        svg.add_line([(x, y), (x + 28, y)], style, 2)
        svg.add_text(x + 34, y, label, "start")
    return svg


def draw_model_legend(models: Iterable[str]) -> Svg:
    return draw_legend({get_model_name(model): get_model_style(model) for model in models})


def draw_estimates(metric: str, estimates: Mapping[str, Estimate], title: str) -> Svg:
    """Draw each model's `metric` as a bar with its interval, and the baseline's as a line."""
    left, length, bottom = 170, 570, 30 * len(estimates) + 6
    svg = Svg(WIDTH, bottom + 22, title)
    for tick in np.linspace(0, 1, 6).tolist():
        svg.add_line([(left + length * tick, 0), (left + length * tick, bottom)], LineStyle(GRID))
        label = f"{tick:.0%}" if metric == "accuracy" else f"{tick:.1f}"
        svg.add_text(left + length * tick, bottom + 12, label, fill=MUTED)
    for index, (model, estimate) in enumerate(estimates.items()):
        y = 30 * index + 18
        svg.add_text(left - 10, y, get_model_name(model), "end")
        svg.add_text(left + length + 10, y, format_metric(metric, estimate.value), "start")
        if not estimate.is_defined:
            continue
        color, end = get_model_style(model).color, left + length * estimate.value
        svg.add_element(
            "rect", x=left, y=y - 10, width=end - left, height=20, fill=color, fill_opacity=0.45
        )
        low, high = (left + length * limit for limit in estimate.interval)
        whisker = [(low, y - 5), (low, y + 5), (low, y), (high, y), (high, y - 5), (high, y + 5)]
        svg.add_line(whisker, LineStyle(TEXT), 1.3)
        if model == BASELINE:
            svg.add_line([(end, 0), (end, bottom)], LineStyle(TEXT, "5 3"))
    return svg


def create_unit_axes(title: str, x_title: str, y_title: str) -> Axes:
    """Return axes from 0 to 1, with their diagonal."""
    axes = Axes(title, Scale(x_title, -0.03, 1.03), Scale(y_title, -0.03, 1.03))
    axes.add_line(axes.to_pixels([0, 1], [0, 1]), REFERENCE)
    return axes


def draw_score_curves(
    model: str,
    x_scale: tuple[str, FloatArray, bool],
    metric: str,
    scores: tuple[FloatArray, FloatArray | None],
    chosen_index: int | None = None,
) -> Axes:
    """Draw a validation or a learning curve.

    `x_scale` is the title, the values and whether the axis is logarithmic. `scores` are the
    held-out and the training scores, by value and fold.
    """
    (x_title, values, is_logarithmic), (held_out, train_scores) = x_scale, scores
    x, color = np.log10(values) if is_logarithmic else values, get_model_style(model).color
    mean, deviation = held_out.mean(axis=1), held_out.std(axis=1)
    low, high = np.maximum(mean - deviation, 0), np.minimum(mean + deviation, 1)
    train_mean = mean if train_scores is None else train_scores.mean(axis=1)
    bottom, top = float(np.nanmin([low, train_mean])), float(np.nanmax([high, train_mean]))
    x_margin = 0.05 * (float(np.ptp(x)) or 1.0)
    y_margin = max(0.05 * (top - bottom), (_MIN_SCORE_SPAN - top + bottom) / 2)
    axes = Axes(
        get_model_name(model),
        Scale(x_title, x[0] - x_margin, x[-1] + x_margin, is_logarithmic),
        Scale(get_metric_name(metric), bottom - y_margin, min(top + y_margin, 1.01)),
    )
    band = np.vstack([axes.to_pixels(x, low), axes.to_pixels(x, high)[::-1]])
    axes.add_element("polygon", points=format_points(band), fill=color, fill_opacity=0.15)
    if train_scores is not None:
        axes.add_line(axes.to_pixels(x, train_mean), REFERENCE, 1.5)
    pixels = axes.to_pixels(x, mean)
    axes.add_line(pixels, LineStyle(color), 2)
    axes.add_points(pixels, color)
    if chosen_index is not None:
        center_x, center_y = pixels[chosen_index].tolist()
        axes.add_element("circle", cx=center_x, cy=center_y, r=6, fill="none", stroke=TEXT)
    return axes


def draw_search(search: GridSearchResult) -> Svg:
    """Draw the scores by gamma (across) and C (upward), with the best cell outlined."""
    size, left, top = Axes.SIZE, 66, 26
    svg = Svg(left + size + 24, top + size + 42, _("SVM search"))
    svg.add_text(left + size / 2, 10, _("SVM search"), font_weight="600")
    height, width = (size / count for count in search.scores.shape)
    shades = (search.scores - search.scores.min()) / (np.ptp(search.scores) or 1)

    def add_cell(row: int, column: int, **style: str | float) -> None:
        x, y = left + column * width, top + size - (row + 1) * height
        svg.add_element("rect", x=x, y=y, width=width, height=height, **style)

    for (row, column), shade in np.ndenumerate(shades):
        add_cell(row, column, fill="#2459c7", fill_opacity=shade, shape_rendering="crispEdges")
    svg.add_element("rect", x=left, y=top, width=size, height=size, fill="none", stroke=BORDER)
    row, column = search.best_index or (0, 0)
    add_cell(row, column, fill="none", stroke="#000", stroke_width=2)
    for values, is_across in ((search.gamma_values, True), (search.c_values, False)):
        for index in {0, (len(values) - 1) // 2, len(values) - 1}:
            label = format_number(values[index], 3)
            if is_across:
                svg.add_text(left + (index + 0.5) * width, top + size + 11, label, fill=MUTED)
            else:
                svg.add_text(
                    left - 5, top + size - (index + 0.5) * height, label, "end", fill=MUTED
                )
    svg.add_text(left + size / 2, top + size + 30, _("gamma"))
    svg.add_text(8, top + size / 2, "C")
    return svg


def draw_tree(root: TreeNode, dataset: Dataset, withheld_features: Sequence[int]) -> Svg:
    """Draw the tree from left to right, which leaves room for long names. Yes goes up."""
    nodes = lay_out_tree(root)
    height = 50 * sum(not placed.node.children for placed in nodes)
    step = WIDTH / (1 + max(placed.depth for placed in nodes))
    box_width = min(step - 34, 200)
    svg = Svg(WIDTH, height, _("Decision tree"))
    for placed in nodes:
        node, left, y = placed.node, placed.depth * step + 1, placed.x * height
        if placed.parent_x is not None:
            parent_y, corner = placed.parent_x * height, left - 26
            edge = [(left - step + box_width, parent_y), (corner, parent_y), (corner, y), (left, y)]
            svg.add_line(edge, LineStyle(MUTED))
            answer = _("yes") if y < parent_y else _("no")
            svg.add_text(corner + 13, y - 8, answer, fill=MUTED, font_size=11)
        fill = "#fff" if node.children else "#eef1f5"
        svg.add_element(
            "rect", x=left, y=y - 22, width=box_width, height=44, rx=4, fill=fill, stroke=BORDER
        )
        first, second = format_node(node, dataset)
        if node.children and node.threshold is not None and node.feature_index in withheld_features:
            second = "≤ …"
        line_length = int(box_width / CHARACTER_WIDTH)
        wrapped = textwrap.wrap(first, line_length) or [""]
        rest = [shorten_text(" ".join(wrapped[1:]), box_width)] if len(wrapped) > 1 else []
        lines = [wrapped[0], *rest, shorten_text(second, box_width)]
        for index, line in enumerate(lines):
            svg.add_text(
                left + box_width / 2, y + 13 * index - 6.5 * (len(lines) - 1), line, font_size=11
            )
    return svg
