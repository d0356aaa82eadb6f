"""How often the verdict names a winner, on noise and on a real signal.

PYTHONPATH=tests python -m simulations.verdict [SEEDS [NAME_FILTER]]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import norm
from simulations.populations import POPULATIONS

from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig, SplitConfig
from descentlab.core.evaluation.search_grid import SearchGrid, coarsen_grid
from support.comparisons import load_search_kernel, make_gaussians, repeat_rows

AUC_08 = np.sqrt(2) * norm.ppf(0.8)
CASES = {
    "noise, 80% normal, lab's split": (
        lambda seed: make_gaussians(223, 8, 0.8, 0, seed),
        LAB_SPLIT,
    ),
    "noise, even classes, stratified": (
        lambda seed: make_gaussians(223, 8, 0.5, 0, seed),
        SplitConfig(),
    ),
    "noise, each row three times": (
        lambda seed: repeat_rows(make_gaussians(75, 8, 0.5, 0, seed), 3),
        SplitConfig(),
    ),
    "noise, three classes": (
        lambda seed: POPULATIONS["300 rows, 78:14:8"](np.random.default_rng(seed), correlation=0),
        SplitConfig(),
    ),
    "AUC 0.8, 80% normal, lab's split": (
        lambda seed: make_gaussians(223, 8, 0.8, AUC_08, seed),
        LAB_SPLIT,
    ),
}


def measure_win_rates(case, seeds, config):
    """Of seeds in which some model beats the baseline, and in which some model beats chance."""
    make, split = CASES[case]
    verdicts = (
        compare_models(make(seed), replace(config, split=split)).significance
        for seed in range(seeds)
    )
    wins = [
        (each.beats_baseline.significant_models, each.beats_chance.significant_models)
        for each in verdicts
    ]
    return tuple(sum(map(bool, column)) / seeds for column in zip(*wins, strict=True))


if __name__ == "__main__":
    load_search_kernel()
    count = int(sys.argv[1]) if sys.argv[1:] else 400
    for name in [name for name in CASES if "".join(sys.argv[2:3]) in name]:
        baseline, chance = measure_win_rates(
            name, count, EvaluationConfig(grid=coarsen_grid(SearchGrid()))
        )
        print(f"{name:36} beats baseline {baseline:6.1%}  beats chance {chance:6.1%}", flush=True)
