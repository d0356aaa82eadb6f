"""Grid search over a classifier's `SearchSpace`, with `GridSearchCV`'s scores."""

from dataclasses import replace
from itertools import product

import numpy as np
from sklearn import config_context

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators.base import EstimatorSpec
from descentlab.core.evaluation.metrics import compute_curves, compute_mean_auc
from descentlab.core.evaluation.parallel import map_in_threads
from descentlab.core.evaluation.results import FittedModel, GridSearchResult
from descentlab.core.evaluation.search_grid import FULL_SEARCH_ROWS, coarsen_grid
from descentlab.core.evaluation.splits import create_folds
from descentlab.core.evaluation.subset import Subset, encode_features
from descentlab.core.progress import Progress

_MAX_MAJORITY_SHARE = 0.75


def run_grid_search(
    spec: EstimatorSpec,
    train: Subset,
    config: EvaluationConfig,
    progress: Progress,
    max_row_count: int = FULL_SEARCH_ROWS,
) -> GridSearchResult | None:
    """Score every candidate of `spec.search_space` on folds of `train`.

    Above `max_row_count` rows, the search uses a subsample and a coarse grid. `progress` receives
    partial results. Return None if no fold has two classes.
    """
    space, grid, subset = spec.search_space, config.grid, train
    assert space is not None
    if len(train) > max_row_count and not grid.is_exhaustive:
        grid, subset = coarsen_grid(grid), train.subsample(max_row_count, config.split.seed)
    folds = create_folds(subset, grid.fold_count)
    if not folds:
        return None
    min_row_count = min(len(fold_train) for fold_train, _held_out in folds)
    candidates = spec.filter_candidates(space.list_values(grid), min_row_count)
    shape = (*map(len, candidates.values()), len(folds))
    scores, train_scores = np.full((2, *shape), np.nan)
    metric = _select_metric(spec, subset, config)
    majority = np.full((1, len(subset)), subset.majority_class)
    result = GridSearchResult(
        candidates,
        scores.mean(axis=-1),
        metric,
        0.5 if metric == "auc" else _compute_accuracies(majority, subset.y, metric).item(),
        tuple((fold_train.indices, held_out.indices) for fold_train, held_out in folds),
        grid.fold_count,
        subset.indices,
        len(train),
    )
    progress.report(0.0, result)
    training_data = [fold_train.encode(config) for fold_train, _held_out in folds]
    path_predictors = [
        space.create_path_predictor(data, encode_features(data.encoder, held_out.X))
        for data, (_fold_train, held_out) in zip(training_data, folds, strict=True)
        if space.create_path_predictor is not None
    ]
    (first_name, first_values), *other_candidates = candidates.items()
    fit_progress = progress.create_child(None)

    def score_path(job: tuple[int, ...]) -> FloatArray:
        """Score all `first_values` on one fold, at one index of each other hyperparameter.

        Return the held-out and the training scores, of shape (2, value_count).
        """
        *indices, fold = job
        data, (fold_train, held_out) = training_data[fold], folds[fold]
        fixed = {
            name: values[index].item()
            for (name, values), index in zip(other_candidates, indices, strict=True)
        }
        path_scores = np.full((2, len(first_values)), np.nan)
        if path_predictors:
            labels = path_predictors[fold](first_values, fixed, fit_progress)
            path_scores[0] = _compute_accuracies(data.class_indices[labels], held_out.y, metric)
            return path_scores
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for index, value in enumerate(first_values.tolist()):
                fit_progress.check_cancelled()
                tuned = {first_name: value, **fixed}
                estimator = spec.fit_estimator(data, tuned, fit_progress)
                fitted = FittedModel(
                    spec, fold_train, data.encoder, data.class_indices, estimator, tuned, None, ()
                )
                path_scores[:, index] = [
                    _score_model(fitted, rows, metric, fit_progress)
                    for rows in (held_out, fold_train)
                ]
        return path_scores

    jobs = list(product(*map(range, shape[1:])))
    for job_index, path_scores in enumerate(map_in_threads(score_path, jobs, progress)):
        line = (slice(None), *jobs[job_index])
        scores[line], train_scores[line] = path_scores
        is_last_fold = jobs[job_index][-1] == len(folds) - 1
        if is_last_fold:
            result = replace(result, scores=scores.mean(axis=-1))
        progress.report((job_index + 1) / len(jobs), result if is_last_fold else None)
    return replace(
        result, fold_scores=scores, train_scores=None if path_predictors else train_scores
    )


def _select_metric(spec: EstimatorSpec, subset: Subset, config: EvaluationConfig) -> str:
    """Return AUC where one class is so common that most candidates have the same accuracy."""
    is_imbalanced = np.bincount(subset.y).max() > _MAX_MAJORITY_SHARE * len(subset)
    if is_imbalanced and not (config.balance_classes or spec.uses_grid):
        return "auc"
    return config.tuning_metric


def _score_model(fitted: FittedModel, rows: Subset, metric: str, progress: Progress) -> float:
    scores, predictions = fitted.predict(rows.X, progress)
    if metric == "auc":
        return compute_mean_auc(compute_curves(scores, rows.y))
    return float(_compute_accuracies(predictions[None], rows.y, metric).item())


def _compute_accuracies(predictions: IntArray, y: IntArray, metric: str) -> FloatArray:
    is_correct = predictions == y
    if metric == "accuracy":
        return np.asarray(is_correct.mean(axis=1))
    recalls = np.column_stack([is_correct[:, y == index].mean(axis=1) for index in np.unique(y)])
    return np.asarray(recalls.mean(axis=1))
