"""How often a verdict or a paired comparison errs, with several classes and in cross-validation.

PYTHONPATH=tests python -m simulations.false_winners [SEEDS [KIND [NAME_FILTER]]]

KIND is test or cv, with the prefix paired_ for two models that are equally good, or power_.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
from simulations.populations import POPULATIONS
from simulations.stand_ins import use_stand_ins

from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation.comparison import evaluate_model
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.cross_validation import cross_validate
from descentlab.core.evaluation.estimates import MAIN_METRICS
from descentlab.core.evaluation.ranking import rank_models
from descentlab.core.evaluation.results import Comparison
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress

MODELS = ("logistic", "forest")


def create_comparison(splits, estimate):
    """`splits` has the split, and the classifier to fit on it, by the model's key."""
    config = EvaluationConfig(models=MODELS).apply_settings({"estimate": estimate})
    results, validations = {}, {}
    for key, (split, model) in splits.items():
        if config.summary.is_cross_validated:
            validations[key] = cross_validate(model, split.full, config, Progress())
        else:
            results[key] = evaluate_model(model, split, config, Progress())
    return Comparison(split, config, results, validations)


def find_winners(split, estimate):
    tests = create_comparison({model: (split, model) for model in MODELS}, estimate).significance
    return {
        "baseline": bool(tests.beats_baseline.significant_models),
        "chance": bool(tests.beats_chance.significant_models),
    }


def find_leaders(split, estimate):
    """Compare two linear models that each get one of two equally informative features."""
    splits = {}
    for index, key in enumerate(MODELS):
        dataset = split.full.dataset
        dataset = replace(dataset, X=dataset.X[:, [index]], features=dataset.features[:1])
        names = ("full", "train", "test")
        subsets = {name: replace(getattr(split, name), dataset=dataset) for name in names}
        splits[key] = replace(split, **subsets), "logistic"
    comparison = create_comparison(splits, estimate)
    rankings = {metric: rank_models(comparison, metric) for metric in MAIN_METRICS}
    return {metric: bool(each and not each.tied_models) for metric, each in rankings.items()}


@use_stand_ins
def measure_rates(find, estimate, correlation, name, seed_count):
    outcomes = []
    for seed in range(seed_count):
        dataset = POPULATIONS[name](np.random.default_rng(seed), correlation=correlation)
        try:
            outcomes.append(find(split_dataset(dataset, EvaluationConfig().split), estimate))
        except DescentLabError:
            continue
    return {key: np.mean([each[key] for each in outcomes]) for key in outcomes[0]}


MEASUREMENTS = {
    prefix + kind: partial(measure_rates, find, estimate, correlation)
    for kind, estimate in (("test", "test"), ("cv", "cross_validation"))
    for prefix, find, correlation in (
        ("", find_winners, 0.0),
        ("paired_", find_leaders, 0.8),
        ("power_", find_winners, 0.5),
    )
}

if __name__ == "__main__":
    seed_count = int(sys.argv[1]) if sys.argv[1:] else 400
    for kind in sys.argv[2:3] or MEASUREMENTS:
        for name in POPULATIONS:
            if "".join(sys.argv[3:4]) in name:
                rates = MEASUREMENTS[kind](name, seed_count)
                cells = " ".join(f"{key} {rate:.1%}" for key, rate in rates.items())
                print(f"{kind} | {name} | {cells}", flush=True)
