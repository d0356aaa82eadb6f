"""Permutation importance and decision regions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.decision_config import DecisionConfig
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.inspection_results import (
    DecisionRegion,
    PermutationImportance,
)
from descentlab.core.evaluation.metrics import compute_mean_aucs
from descentlab.core.evaluation.results import FittedModel, TrainTestSplit
from descentlab.core.evaluation.splits import check_class_counts
from descentlab.core.evaluation.subset import Subset, encode_features
from descentlab.core.progress import Progress

_MAX_ROW_COUNT = 2000
_SHUFFLE_COUNT = 10
_SHUFFLED_ROW_BOUNDS = (100, 1000)
_SHUFFLE_BUDGET = 50_000_000  # Rows × features × columns.
_MIN_WIDE_COLUMN_COUNT = 30
_GRID_SIZE = 120
_MARGIN = 0.06


def compute_permutation_importance(
    fitted: FittedModel, test: Subset, seed: int, progress: Progress
) -> PermutationImportance:
    """Return scikit-learn's permutation importances, with one prediction call per feature."""
    row_limit = _SHUFFLE_BUDGET // (len(test.dataset.features) * len(fitted.encoder.column_names))
    test = test.subsample(int(np.clip(row_limit, *_SHUFFLED_ROW_BOUNDS)), seed)
    check_class_counts(test, 1)
    rng = np.random.RandomState(np.random.RandomState(seed).randint(2**31, dtype=np.int64))
    order, orders = np.arange(len(test)), [np.arange(len(test))]
    for _ in range(_SHUFFLE_COUNT):
        rng.shuffle(order)
        orders.append(orders[-1][order])

    def compute_aucs(scores: FloatArray) -> FloatArray:
        return compute_mean_aucs(scores.reshape(-1, len(test), test.class_count), test.y)

    values, auc_losses = test.X, []
    original_aucs = compute_aucs(fitted.predict(values, progress)[0])
    for scores in _predict_permuted(fitted, values, np.array(orders[1:]), progress):
        auc_losses.append(original_aucs - compute_aucs(scores))
        progress.report(len(auc_losses) / values.shape[1])
    return PermutationImportance(np.array(auc_losses), len(test))


def _predict_permuted(
    fitted: FittedModel, values: FloatArray, orders: IntArray, progress: Progress
) -> Iterator[FloatArray]:
    """Yield for each feature the scores of `values`, with that feature in each of `orders`."""
    encoder, predict = fitted.encoder, fitted.spec.predict_permuted
    if predict is not None and len(encoder.column_names) >= _MIN_WIDE_COLUMN_COUNT:
        columns = encode_features(encoder, values)
        outputs = predict(fitted.estimator, columns, encoder.feature_slices, orders)
        yield from map(fitted.convert_outputs, outputs)
        return
    copies = np.tile(values, (len(orders), 1))
    for index, column in enumerate(values.T):
        copies[:, index] = column[orders.ravel()]
        yield fitted.predict(copies, progress)[0]
        copies[:, index] = np.tile(column, len(orders))


def compute_decision_region(
    model: str,
    split: TrainTestSplit,
    pair: tuple[int, int],
    config: EvaluationConfig,
    progress: Progress,
) -> DecisionRegion:
    """Refit `model` on the two features with the indices `pair`, and score a grid of points."""
    dataset, child_progress = split.full.dataset, progress.create_child(None)
    features = tuple(dataset.features[index] for index in pair)
    pair_dataset = replace(dataset, X=dataset.X[:, pair], features=features)
    train, test = (
        replace(sample, dataset=pair_dataset).subsample(_MAX_ROW_COUNT, config.split.seed)
        for sample in (split.train, split.test)
    )
    config = replace(config, decision=DecisionConfig())  # The highest score wins.
    fitted = fit_model(model, train, config, child_progress, coarse_search=True)
    filled = fitted.encoder.encode_unscaled(np.concatenate([train.X, test.X]))
    x, y = map(_create_axis, filled.T)
    scores = fitted.predict(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2), child_progress)[0]
    accuracy = float((fitted.predict(test.X, child_progress)[1] == test.y).mean())
    scores = scores.reshape(len(y), len(x), -1)
    points, baseline = filled[len(train) :], float((test.y == split.majority_class).mean())
    return DecisionRegion(x, y, scores, points, test.y, accuracy, baseline, len(train))


def _create_axis(values: FloatArray) -> FloatArray:
    margin = _MARGIN * (np.ptp(values) or abs(values[0]) or 1.0)
    return np.linspace(values.min() - margin, values.max() + margin, _GRID_SIZE)
