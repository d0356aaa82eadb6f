"""A learning curve: a model's score on held-out folds, against the number of training rows."""

import math

import numpy as np
from scipy import stats

from descentlab.core.arrays import FloatArray
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.errors import ConstantFeaturesError, NoValidFoldsError
from descentlab.core.evaluation.fitting import refit_model
from descentlab.core.evaluation.learning_results import LearningCurve
from descentlab.core.evaluation.metrics import compute_curves, compute_mean_auc
from descentlab.core.evaluation.parallel import map_in_threads
from descentlab.core.evaluation.results import FittedModel
from descentlab.core.evaluation.splits import Fold, create_folds
from descentlab.core.evaluation.subset import Subset
from descentlab.core.progress import Progress

_FRACTIONS = (0.125, 0.25, 0.5, 0.75, 1.0)
_FOLD_COUNT = 5
_REPEAT_COUNT = 3  # For at most `_SMALL_ROW_COUNT` rows, whose folds are noisy.
_SMALL_ROW_COUNT = 1000
_MAX_ROW_COUNT = 10_000
_MAX_SCORED_ROW_COUNT = 2000


def compute_learning_curve(
    fitted: FittedModel, train: Subset, config: EvaluationConfig, progress: Progress
) -> LearningCurve:
    """Refit `fitted`, with its hyperparameters, on growing parts of each fold of `train`."""
    seed = config.split.seed
    sample = train.subsample(min(_MAX_ROW_COUNT, fitted.spec.max_row_count or len(train)), seed)
    repeat_count = _REPEAT_COUNT if len(sample) <= _SMALL_ROW_COUNT else 1
    folds = create_folds(sample, _FOLD_COUNT, repeat_count, seed)
    if len(folds) < 2:
        raise NoValidFoldsError
    child_progress = progress.create_child(None)

    def score_fold(job: tuple[int, Fold]) -> FloatArray:
        """Return the row count, the training AUC and the held-out AUC for each fraction."""
        fold_index, (fold_train, held_out) = job
        points = np.full((len(_FRACTIONS), 3), np.nan)
        for index, part in enumerate(_take_nested_parts(fold_train, [seed, fold_index])):
            points[index, 0] = len(part)
            if not part.second_class_count:
                continue
            try:
                model = refit_model(fitted, part, config, child_progress)
            except ConstantFeaturesError:
                continue
            for column, rows in ((1, part), (2, held_out)):
                rows = rows.subsample(_MAX_SCORED_ROW_COUNT, seed)
                scores = model.predict(rows.X, child_progress)[0]
                points[index, column] = compute_mean_auc(compute_curves(scores, rows.y))
        return points

    by_fold = []
    for points in map_in_threads(score_fold, enumerate(folds), progress):
        by_fold.append(points)
        progress.report(len(by_fold) / len(folds))
    row_counts, train_scores, scores = np.array(by_fold).T
    is_complete = ~np.isnan(scores).any(axis=1)  # A size at which a fold has one class is dropped.
    if not is_complete.any():
        raise NoValidFoldsError
    gains = scores[-1] - scores[_FRACTIONS.index(0.5)]
    size_ratio = float(np.mean([len(held_out) / len(rows) for rows, held_out in folds]))
    return LearningCurve(
        row_counts.mean(axis=1)[is_complete],
        train_scores[is_complete],
        scores[is_complete],
        float(gains.mean()),
        _compute_gain_margin(gains, size_ratio),
        len(sample),
        len(train),
    )


def _take_nested_parts(subset: Subset, seed: list[int]) -> list[Subset]:
    """Return nested parts of `subset`, one for each of `_FRACTIONS`.

    A part is the latest period of serial rows. Otherwise it is whole groups, drawn so that the
    classes keep their shares.
    """
    if subset.time_ranks is not None:
        starts = np.quantile(subset.time_ranks, [1 - each for each in _FRACTIONS], method="lower")
        return [subset.take(np.flatnonzero(subset.time_ranks >= start)) for start in starts]
    indices = np.random.default_rng(seed).permutation(subset.group_first_indices)
    quantiles, labels = np.empty(len(indices)), subset.labels[indices]
    for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
        quantiles[labels == label] = np.arange(count) / count
    return [subset.select_groups(np.sort(indices[quantiles < each])) for each in _FRACTIONS]


def _compute_gain_margin(gains: FloatArray, size_ratio: float) -> float:
    """Return half the 90% interval of the mean of `gains`, by Nadeau and Bengio's correction.

    `size_ratio` is that of held-out to training rows.
    """
    variance = gains.var(ddof=1) * (1 / len(gains) + size_ratio)
    return float(stats.t.isf(0.05, len(gains) - 1)) * math.sqrt(variance)
