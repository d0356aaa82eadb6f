"""The verdict's error rate and power on grouped and serially dependent rows.

PYTHONPATH=tests python -m simulations.dependence [SEEDS [NAME_FILTER]]

Five nearest neighbors replace the forest: they memorize rows as it does, and fit much faster.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation.comparison import evaluate_model
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.core.evaluation.inference import compute_inference
from descentlab.core.evaluation.results import SignificanceResult
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress
from support.comparisons import make_dataset

FEATURE_COUNT = 3
NEIGHBOR_COUNT = 5


def generate_groups(rng, sizes, outcome_noise=0.0, effect=0.0, threshold=0.0):
    """Features and a latent outcome with group effects. `outcome_noise` varies it within groups."""
    sizes = sizes(rng) if callable(sizes) else sizes
    groups = np.repeat(np.arange(len(sizes)), sizes)
    centers = rng.normal(size=(len(sizes), FEATURE_COUNT + 1))[groups]
    values = centers[:, 1:] + 0.3 * rng.normal(size=(len(groups), FEATURE_COUNT))
    latent = centers[:, 0] + outcome_noise * rng.normal(size=len(groups))
    latent += effect * (values[:, 0] if outcome_noise else centers[:, 1])
    return replace(make_dataset(values, latent > threshold), groups=groups, group_name="patient")


def generate_autoregression(rng, shape, coefficient):
    """AR(1) columns of unit variance. A `coefficient` of 1 gives random walks."""
    series = lfilter([1], [1, -coefficient], rng.normal(size=shape), axis=0)
    return (series - series.mean(axis=0)) / series.std(axis=0)


def generate_series(rng, row_count, coefficient, effect=0.0, noise=0.0, quantile=0.5, ties=1):
    """Rows in random storage order, with `ties` rows for each timestamp."""
    series = generate_autoregression(rng, (row_count // ties, FEATURE_COUNT + 1), coefficient)
    series = np.repeat(series, ties, axis=0)
    series += noise * rng.normal(size=series.shape)
    latent = series[:, 0] + effect * series[:, 1]
    return create_dated_dataset(rng, series[:, 1:], latent > np.quantile(latent, quantile), ties)


def generate_seasons(rng, row_count):
    """Noisy sinusoids. The target's period differs from those of the features."""
    periods = np.array([30, 12, 52, 90])
    angles = 2 * np.pi * (np.arange(row_count)[:, None] / periods + rng.random(len(periods)))
    series = np.sin(angles) + 0.3 * rng.normal(size=angles.shape)
    return create_dated_dataset(rng, series[:, 1:], series[:, 0] > 0)


def create_dated_dataset(rng, values, positive, ties=1):
    order = rng.permutation(len(values))
    dataset = make_dataset(values[order], positive[order])
    return replace(dataset, timestamps=(order // ties).astype(float), time_name="date")


def generate_undated_series(rng, *arguments, **options):
    dataset = generate_series(rng, *arguments, **options)
    order = np.argsort(dataset.timestamps)
    return make_dataset(dataset.X[order], dataset.is_positive[order])


def generate_drifting_series(rng, row_count, effect=0.0):
    """Undated AR(1) columns, each plus a weaker random walk."""
    shape = (row_count, FEATURE_COUNT + 1)
    series = generate_autoregression(rng, shape, 0.8) + 0.5 * generate_autoregression(rng, shape, 1)
    return make_dataset(series[:, 1:], series[:, 0] + effect * series[:, 1] > 0)


def generate_panel(rng, group_count, period_count, common_weight, effect=0.0, coefficient=1.0):
    """One series for each group, plus `common_weight` times a series that all groups share."""
    shape = (period_count, group_count + 1, FEATURE_COUNT + 1)
    series = generate_autoregression(rng, shape, coefficient)
    series = (series[:, 1:] + common_weight * series[:, :1]).reshape(-1, FEATURE_COUNT + 1)
    timestamps, groups = np.divmod(np.arange(len(series)), group_count)
    dataset = make_dataset(series[:, 1:], series[:, 0] + effect * series[:, 1] > 0)
    return replace(
        dataset, groups=groups, group_name="site", timestamps=1.0 * timestamps, time_name="date"
    )


def draw_unequal_sizes(rng, group_count=40):
    return np.ceil(rng.lognormal(1, 1.2, group_count)).astype(int)


def bind(generate, *arguments, **options):
    return lambda seed: generate(np.random.default_rng(seed), *arguments, **options)


NULL_CASES = {
    "40 groups of 5": bind(generate_groups, [5] * 40),
    "40 groups of 5, outcome varies": bind(generate_groups, [5] * 40, 0.7),
    "60 groups of 5, rare outcome varies": bind(generate_groups, [5] * 60, 0.7, threshold=1.4),
    "40 unequal groups": bind(generate_groups, draw_unequal_sizes),
    "40 unequal groups, outcome varies": bind(generate_groups, draw_unequal_sizes, 0.7),
    "1 group of 150 and 50 of 3, outcome varies": bind(generate_groups, [150] + [3] * 50, 0.7),
    "8 groups of 30, outcome varies": bind(generate_groups, [30] * 8, 0.7),
    "20 groups of 15": bind(generate_groups, [15] * 20),
    "random walks, 200 rows": bind(generate_series, 200, 1.0),
    "random walks, 1,500 rows": bind(generate_series, 1500, 1.0),
    "noisy random walks, 400 rows": bind(generate_series, 400, 1.0, noise=1.0),
    "random walks, 5 rows a date": bind(generate_series, 400, 1.0, noise=0.3, ties=5),
    "AR(1) 0.5, 300 rows": bind(generate_series, 300, 0.5),
    "AR(1) 0.9, 300 rows": bind(generate_series, 300, 0.9),
    "AR(1) 0.9, 1,000 rows, rare outcome": bind(generate_series, 1000, 0.9, quantile=0.85),
    "seasonal, 400 rows": bind(generate_seasons, 400),
    "dated independent rows": bind(generate_series, 200, 0.0),
    "undated random walks": bind(generate_undated_series, 200, 1.0),
    "undated noisy random walks": bind(generate_undated_series, 400, 1.0, noise=0.7),
    "undated AR(1) 0.5": bind(generate_undated_series, 300, 0.5),
    "undated AR(1) 0.8": bind(generate_undated_series, 300, 0.8),
    "undated random walks, 2,000 rows": bind(generate_undated_series, 2000, 1.0),
    "undated noisy random walks, 1,000 rows": bind(generate_undated_series, 1000, 1.0, noise=1.0),
    "undated AR(1) 0.8, 600 rows": bind(generate_undated_series, 600, 0.8),
    "undated AR(1) 0.9, 1,000 rows": bind(generate_undated_series, 1000, 0.9),
    "undated AR(1) 0.95, 2,000 rows": bind(generate_undated_series, 2000, 0.95),
    "undated AR(1) 0.9, 2,000 rows, rare outcome": bind(
        generate_undated_series, 2000, 0.9, quantile=0.85
    ),
    "undated AR(1) 0.8 with drift, 1,000 rows": bind(generate_drifting_series, 1000),
    "panel of 30 × 20, separate walks": bind(generate_panel, 30, 20, 0.0),
    "panel of 30 × 20, shared walks": bind(generate_panel, 30, 20, 1.5),
}
SIGNAL_CASES = {
    "signal, 60 groups of 5": bind(generate_groups, [5] * 60, effect=2),
    "signal, 40 unequal groups, outcome varies": bind(
        generate_groups, draw_unequal_sizes, 0.7, effect=2
    ),
    "signal, AR(1) 0.5, 300 rows": bind(generate_series, 300, 0.5, effect=1),
    "signal, AR(1) 0.9, 400 rows": bind(generate_series, 400, 0.9, effect=2),
    "signal, random walks, 400 rows": bind(generate_series, 400, 1.0, effect=2, noise=0.3),
    "signal, undated AR(1) 0.8": bind(generate_undated_series, 300, 0.8, effect=2),
    "signal, undated AR(1) 0.8 with drift": bind(generate_drifting_series, 1000, effect=2),
    "signal, panel of 30 × 20, shared AR(1) 0.5": bind(generate_panel, 30, 20, 1.0, 2, 0.5),
}


def find_winners(split):
    """Return whether any model beats the baseline, and whether any beats chance."""
    logistic = evaluate_model("logistic", split, EvaluationConfig(), Progress())
    distances = cdist(split.test.X, split.train.X)
    neighbors = np.argpartition(distances, NEIGHBOR_COUNT, axis=1)[:, :NEIGHBOR_COUNT]
    scores = np.eye(split.train.class_count)[split.train.y[neighbors]].mean(axis=1)
    results = {
        "logistic": logistic.performance,
        "forest": compute_inference(split, scores, scores.argmax(axis=1)),
    }
    return [
        bool(
            SignificanceResult.from_holm_correction(
                {key: getattr(each, name) for key, each in results.items()}, 2
            ).significant_models
        )
        for name in ("p_baseline", "p_chance")
    ]


def measure_rates(generate, seed_count):
    """Return the rates of both kinds of winner, of time and block splits, and the refusals."""
    outcomes = []
    for seed in range(seed_count):
        try:
            split = split_dataset(generate(seed), SplitConfig())
        except DescentLabError:
            continue
        outcomes.append([*find_winners(split), split.is_chronological, split.is_blocked])
    return *np.mean(outcomes, axis=0), seed_count - len(outcomes)


if __name__ == "__main__":
    seed_count = int(sys.argv[1]) if sys.argv[1:] else 400
    for name, generate in (NULL_CASES | SIGNAL_CASES).items():
        if "".join(sys.argv[2:3]) in name:
            baseline, chance, chronological, blocked, refusal_count = measure_rates(
                generate, seed_count
            )
            rates = f"{baseline:.1%} | {chance:.1%} | {chronological:.0%} | {blocked:.0%}"
            print(f"| {name} | {rates} | {refusal_count} refused", flush=True)
