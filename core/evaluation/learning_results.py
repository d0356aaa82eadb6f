"""Learning curves, validation curves and drawn trees. Does not import scikit-learn."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.results import FittedModel, GridSearchResult
from descentlab.core.progress import Progress

NEGLIGIBLE_GAIN = 0.02  # Of AUC.
DRAWN_TREE_DEPTH = 4  # Its 16 leaves are as many as fit across a page.


class LearningTrend(StrEnum):
    RISING = "rising"
    LEVEL = "level"
    UNCERTAIN = "uncertain"


@dataclass(frozen=True, eq=False)
class LearningCurve:
    row_counts: FloatArray  # Per size: the mean over folds.
    train_scores: FloatArray  # Size × fold: the AUC on the rows of the fit.
    scores: FloatArray  # Size × fold: the AUC on the held-out rows.
    gain: float  # The held-out AUC gained from half of the rows to all. NaN if undefined.
    gain_margin: float  # Half the width of its 90% interval: each end is a one-sided test at 5%.
    sample_count: int  # The training rows that the folds divide.
    train_count: int

    @property
    def trend(self) -> LearningTrend:
        if self.gain + self.gain_margin < NEGLIGIBLE_GAIN:
            return LearningTrend.LEVEL
        return LearningTrend.RISING if self.gain > self.gain_margin else LearningTrend.UNCERTAIN


@dataclass(frozen=True, eq=False)
class ValidationCurve:
    """A search's scores along one hyperparameter, with the others at their best values."""

    setting: str
    values: FloatArray | IntArray
    train_scores: FloatArray | None  # Value × fold. None if the search did not compute them.
    scores: FloatArray  # Value × fold, on the held-out rows.
    best_index: int
    metric: str


def list_validation_curves(search: GridSearchResult | None) -> list[ValidationCurve]:
    """Return a curve for each hyperparameter of the finished `search` that has several values."""
    if search is None or search.fold_scores is None or (best := search.best_index) is None:
        return []
    curves = []
    for axis, (setting, values) in enumerate(search.candidates.items()):
        line: tuple[int | slice, ...] = (*best[:axis], slice(None), *best[axis + 1 :])
        train_scores = None if search.train_scores is None else search.train_scores[line]
        if len(values) > 1:
            scores = search.fold_scores[line]
            curves.append(
                ValidationCurve(setting, values, train_scores, scores, best[axis], search.metric)
            )
    return curves


@dataclass(frozen=True, eq=False)
class TreeNode:
    """A node of a decision tree. A question sends a row to `children[0]` if its answer is yes."""

    class_counts: IntArray  # Of the training rows that reach it, by class index.
    predicted_class: int
    feature_index: int = -1  # Negative for a leaf.
    threshold: float | None = None  # For "is it at most this?", in the feature's own units.
    category: int | None = None  # For "is it this category?".
    children: tuple[TreeNode, ...] = ()  # Empty for a leaf, and at the depth limit.

    @property
    def is_truncated(self) -> bool:
        return self.feature_index >= 0 and not self.children


def extract_tree(fitted: FittedModel, max_depth: int) -> TreeNode:
    """Return the first `max_depth` levels of questions of `fitted`, whose spec `has_tree`."""
    tree, encoder, subset = fitted.estimator.tree_, fitted.encoder, fitted.subset
    values = encoder.encode_unscaled(X := subset.X)

    def extract_node(node: int, rows: IntArray, depth: int) -> TreeNode:
        counts = np.bincount(subset.y[rows], minlength=subset.class_count)
        if tree.children_left[node] < 0:  # `predict` applies any recalibration and threshold.
            return TreeNode(counts, int(fitted.predict(X[rows[:1]], Progress())[1][0]))
        predicted = int(fitted.class_indices[tree.value[node, 0].argmax()])
        column = tree.feature[node]
        feature_index, category = (
            int(codes[column]) for codes in (encoder.feature_indices, encoder.category_codes)
        )
        if depth == max_depth:
            return TreeNode(counts, predicted, feature_index)
        column_values = values[rows, column]
        scaled = (column_values - encoder.mean[column]) / encoder.scale[column]
        is_left = scaled.astype(np.float32) <= tree.threshold[node]
        left = extract_node(tree.children_left[node], rows[is_left], depth + 1)
        right = extract_node(tree.children_right[node], rows[~is_left], depth + 1)
        if category >= 0:
            return TreeNode(counts, predicted, feature_index, None, category, (right, left))
        threshold = _round_midpoint(column_values[is_left].max(), column_values[~is_left].min())
        return TreeNode(counts, predicted, feature_index, threshold, None, (left, right))

    return extract_node(0, np.arange(len(subset)), 0)


def _round_midpoint(low: float, high: float) -> float:
    """Return the midpoint of `low` and `high`, rounded by at most a twentieth of their gap."""
    midpoint = low / 2 + high / 2
    candidates = (float(f"{midpoint:.{digits}g}") for digits in range(1, 18))
    return next(each for each in candidates if abs(each - midpoint) <= (high - low) / 20)


@dataclass(frozen=True)
class PlacedNode:
    node: TreeNode
    x: float  # From 0 to 1. Leaves are evenly spaced, and a question is above its answers.
    depth: int
    parent_x: float | None


def lay_out_tree(root: TreeNode) -> list[PlacedNode]:
    """Return every node of `root` with its position, parents first."""

    def count_leaves(node: TreeNode) -> int:
        return sum(map(count_leaves, node.children)) or 1

    def list_nodes(
        node: TreeNode, start: int, depth: int, parent_x: float | None
    ) -> list[PlacedNode]:
        x = (start + count_leaves(node) / 2) / leaf_count
        placed = [PlacedNode(node, x, depth, parent_x)]
        for child in node.children:
            placed += list_nodes(child, start, depth + 1, x)
            start += count_leaves(child)
        return placed

    leaf_count = count_leaves(root)
    return list_nodes(root, 0, 0, None)
