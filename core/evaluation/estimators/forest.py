"""A random forest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Any

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.estimators.base import (
    Estimator,
    EstimatorSpec,
    Parameters,
    TrainingData,
)
from descentlab.core.evaluation.estimators.settings import MAX_DEPTH, MIN_LEAF_SIZE, TREE_COUNT
from descentlab.core.evaluation.parallel import map_in_threads
from descentlab.core.i18n import N_
from descentlab.core.progress import Progress

_TREE_BATCH_SIZE = 10
_MAX_INT32 = 2**31 - 1


def _import_class() -> Estimator:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier


@dataclass(frozen=True, eq=False)
class _Forest:
    trees: Sequence[Any]  # scikit-learn's `Tree`s.

    def predict_proba(self, columns: FloatArray) -> FloatArray:
        rows = columns.astype(np.float32)
        return np.asarray(sum(tree.predict(rows) for tree in self.trees) / len(self.trees))

    def predict_permuted(
        self, columns: FloatArray, blocks: Sequence[slice], orders: IntArray
    ) -> Iterator[FloatArray]:
        """A `PermutationPredictor`. Only the trees that split on a feature predict again."""
        original = columns.astype(np.float32)
        rows = np.tile(original, (len(orders), 1))
        votes = [tree.predict(original) for tree in self.trees]
        is_used = np.zeros((columns.shape[1], len(self.trees)), dtype=bool)
        for index, tree in enumerate(self.trees):
            is_used[tree.feature[tree.feature >= 0], index] = True
        for block in blocks:
            rows[:, block] = original[orders.ravel(), block]
            total = np.zeros(votes[0].shape)  # It gains an axis for the orders at the first change.
            changes = is_used[block].any(axis=0).tolist()
            for tree, vote, is_changed in zip(self.trees, votes, changes, strict=True):
                total = total + (
                    tree.predict(rows).reshape(-1, *vote.shape) if is_changed else vote
                )
            rows[:, block] = np.tile(original[:, block], (len(orders), 1))
            outputs = np.broadcast_to(total / len(self.trees), (len(orders), *votes[0].shape))
            yield outputs.reshape(len(rows), -1)


def _build_trees(
    forest: Estimator, data: TrainingData, columns: FloatArray, seeds: Sequence[int]
) -> list[Any]:
    """Return the trees that `forest.fit` builds from `seeds`, where `columns` are its input.

    On a few hundred rows, `fit` spends seven eighths of its time cloning and validating.
    """
    from sklearn.tree import _criterion, _splitter, _tree
    from sklearn.utils.class_weight import compute_sample_weight

    (row_count, column_count), class_counts = columns.shape, np.array([data.class_count], np.intp)
    probabilities = None
    if data.is_balanced:
        weights = compute_sample_weight("balanced", data.labels)
        probabilities = weights / weights.sum()
    targets, leaf_size = data.labels.astype(float)[:, None], forest.min_samples_leaf
    feature_count, depth = int(np.sqrt(column_count)), forest.max_depth or _MAX_INT32
    generator, trees = np.random.RandomState(), []
    for seed in seeds:
        generator.seed(seed)
        counts = np.bincount(
            generator.choice(row_count, row_count, p=probabilities), None, row_count
        )
        generator.seed(seed)
        criterion = _criterion.Gini(1, class_counts)
        splitter = _splitter.BestSplitter(criterion, feature_count, leaf_size, 0, generator, None)
        builder = _tree.DepthFirstTreeBuilder(splitter, 2 * leaf_size, leaf_size, 0, depth, 0)
        tree = _tree.Tree(column_count, class_counts, 1, np.full(column_count, -1, np.intp))
        builder.build(tree, columns, targets, counts.astype(float), None)
        trees.append(tree)
    return trees


class _ForestSpec(EstimatorSpec):
    def fit_estimator(self, data: TrainingData, tuned: Parameters, progress: Progress) -> Estimator:
        """Build the trees in batches, so that threads share them and `progress` can cancel."""
        forest, trees = self.create_estimator(data, tuned), []
        seeds = np.random.RandomState(data.seed).randint(_MAX_INT32, size=forest.n_estimators)
        build = partial(_build_trees, forest, data, np.asfortranarray(data.columns, np.float32))
        batches = batched(seeds.tolist(), _TREE_BATCH_SIZE, strict=False)
        for batch in map_in_threads(build, batches, progress):
            trees += batch
            progress.report(len(trees) / len(seeds))
        return _Forest(trees)


ESTIMATOR = _ForestSpec(
    key="forest",
    title=N_("Random forest"),
    description=N_("Averages many decision trees, each grown on a resample of the rows."),
    sort_order=30,
    import_class=_import_class,
    settings=(MIN_LEAF_SIZE, MAX_DEPTH, TREE_COUNT),
    predict_permuted=_Forest.predict_permuted,
    max_row_count=50_000,  # Its memory grows with the rows.
    accepts_class_weight=True,
    accepts_seed=True,
)
