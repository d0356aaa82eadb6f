"""How often each 95% interval covers the true value.

PYTHONPATH=tests python -m simulations.coverage [SEEDS [test|cv|odds [NAME_FILTER]]]

The true value is the fitted linear model's score on many new rows. For cross-validation it is
the mean of that score over the seeds, for a model that is fitted on as many rows as a fold's. A
true odds ratio is that of an unpenalized fit on the new rows.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
from simulations.populations import POPULATIONS, draw_independent
from simulations.stand_ins import use_stand_ins
from sklearn.linear_model import LogisticRegression

from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation.comparison import evaluate_model
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.cross_validation import cross_validate
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.odds_ratios import compute_odds_ratios
from descentlab.core.evaluation.reliability import compute_calibration_bins
from descentlab.core.evaluation.splits import create_folds, split_dataset
from descentlab.core.progress import Progress

CORRELATION = 0.7  # Of the signal and the outcome. It gives an AUC of about 0.85.
REFERENCE_ROW_COUNT = 20_000
CONFIG = EvaluationConfig()


@cache
def draw_reference(name):
    """Every population has the same distribution of one row, given its class shares."""
    shares, rng = POPULATIONS[name].keywords["shares"], np.random.default_rng(10**6)
    row_count = int(max(REFERENCE_ROW_COUNT, 1000 / min(shares)))
    return draw_independent(rng, row_count=row_count, shares=shares, correlation=CORRELATION)


def iterate_splits(name, seed_count):
    for seed in range(seed_count):
        dataset = POPULATIONS[name](np.random.default_rng(seed), correlation=CORRELATION)
        try:
            yield split_dataset(dataset, CONFIG.split)
        except DescentLabError:
            continue


def score_reference(fitted, reference):
    return fitted.estimator.predict_proba(fitted.encoder.transform(reference.X))


def compute_true_values(scores, reference):
    """Return the scores by (metric, class index or None), computed without the app's formulas."""
    y, predicted, values = reference.y, scores.argmax(axis=1), {}
    classes = range(scores.shape[1])
    for index in classes:
        count, is_predicted = (y == index).sum(), predicted == index
        rank_sum = (1 + np.flatnonzero(y[scores[:, index].argsort()] == index)).sum()
        values["auc", index] = (rank_sum - count * (count + 1) / 2) / count / (len(y) - count)
        values["recall", index] = is_predicted[y == index].mean()
        values["precision", index] = (y[is_predicted] == index).sum() / max(is_predicted.sum(), 1)
    squared_error = ((scores - np.eye(len(classes))[y]) ** 2).sum(axis=1).mean()
    return values | {
        ("accuracy", None): (predicted == y).mean(),
        ("balanced_accuracy", None): np.mean([values["recall", index] for index in classes]),
        ("auc", None): np.mean([values["auc", index] for index in classes]),
        ("brier", None): squared_error / 2 if len(classes) == 2 else squared_error,
    }


def record_coverage(outcomes, performance, true_values):
    for (metric, index), value in true_values.items():
        estimate = (
            performance.metrics[metric]
            if index is None
            else performance.class_metrics[metric][index]
        )
        if estimate.is_defined:
            key = "class_auc" if metric == "auc" and index is not None else metric
            outcomes[key, index].append(estimate.low - 1e-9 <= value <= estimate.high + 1e-9)


def summarize(outcomes, seed_count):
    """Return by metric the lowest coverage of a class whose estimate is usually defined."""
    rates = defaultdict(list)
    for (metric, _index), hits in outcomes.items():
        if len(hits) >= seed_count / 2:
            rates[metric].append(np.mean(hits))
    return {metric: min(values) for metric, values in rates.items()}


@use_stand_ins
def measure_test_coverage(name, seed_count):
    outcomes, reference = defaultdict(list), draw_reference(name)
    for split in iterate_splits(name, seed_count):
        result = evaluate_model("logistic", split, CONFIG, Progress())
        if len(result.fitted.class_indices) < split.full.class_count:
            continue
        reference_scores = score_reference(result.fitted, reference)
        record_coverage(
            outcomes, result.performance, compute_true_values(reference_scores, reference)
        )
        # The highest bin of the calibration plot of the first class.
        scores = result.scores[:, 0]
        top_bin = compute_calibration_bins(split.test_design, scores, split.test.y == 0)[-1]
        edge = np.sort(scores)[-top_bin.row_count - 1]
        in_bin = reference_scores[:, 0] > edge
        low, high = top_bin.observed_share.interval
        outcomes["calibration", None].append(low <= (reference.y[in_bin] == 0).mean() <= high)
    return summarize(outcomes, seed_count)


@use_stand_ins
def measure_fold_coverage(name, seed_count):
    outcomes, performances, true_values = defaultdict(list), [], []
    reference = draw_reference(name)
    for split in iterate_splits(name, seed_count):
        if folds := create_folds(split.full, 5, 1):
            performances.append(
                cross_validate("logistic", split.full, CONFIG, Progress()).performance
            )
            train = folds[len(performances) % len(folds)][0]
            fitted = fit_model("logistic", train, CONFIG, Progress())
            if len(fitted.class_indices) == split.full.class_count:
                true_values.append(
                    compute_true_values(score_reference(fitted, reference), reference)
                )
    means = {key: np.mean([each[key] for each in true_values]) for key in true_values[0]}
    for performance in performances:
        record_coverage(outcomes, performance, means)
    return summarize(outcomes, seed_count)


def measure_odds_coverage(name, seed_count):
    outcomes, reference = defaultdict(list), draw_reference(name)
    weights = (
        LogisticRegression(alpha=0.0, tol=1e-8, max_iter=1000).fit(reference.X, reference.y).coef_
    )
    weights = np.vstack([0 * weights, weights]) if len(weights) == 1 else weights
    for split in iterate_splits(name, seed_count):
        for is_balanced in (False, True):
            config = replace(CONFIG, balance_classes=is_balanced)
            for odds in compute_odds_ratios(fit_model("logistic", split.train, config, Progress())):
                slopes = weights[odds.class_index] - weights[odds.reference_class_index]
                ratio = np.exp(slopes[int(odds.feature[1:])] * odds.step)
                key = ("noise" if odds.feature == "x2" else "signal") + "_balanced" * is_balanced
                outcomes[key, None].append(odds.interval[0] <= ratio <= odds.interval[1])
    return summarize(outcomes, seed_count)


MEASUREMENTS = {
    "test": measure_test_coverage,
    "cv": measure_fold_coverage,
    "odds": measure_odds_coverage,
}

if __name__ == "__main__":
    seed_count = int(sys.argv[1]) if sys.argv[1:] else 400
    for kind in sys.argv[2:3] or MEASUREMENTS:
        for name in POPULATIONS:
            if "".join(sys.argv[3:4]) in name:
                rates = MEASUREMENTS[kind](name, seed_count)
                cells = " ".join(f"{key} {100 * rate:.0f}" for key, rate in sorted(rates.items()))
                print(f"{kind} | {name} | {cells}", flush=True)
