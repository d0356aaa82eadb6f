"""How often the learning curve gives each answer, where the true gain is known.

The true gain is that of fitting on half and on all of a fold's training rows, over many seeds,
measured on a large independent sample.
"""

import sys
from collections import Counter

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.learning_curve import compute_learning_curve
from descentlab.core.evaluation.learning_results import LearningTrend
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress
from support.comparisons import make_gaussians

CASES = {  # Rows, features, and the distance between the classes.
    "Noise, 223 rows": (223, 8, 0.0),
    "Signal in 2 features, 1,500 rows": (1500, 2, 1.2),
    "Signal in 60 features, 400 rows": (400, 60, 1.5),
}


def estimate_true_gain(row_count, column_count, distance):
    test, gains = make_gaussians(5000, column_count, distance=distance, seed=10_000), []
    for seed in range(200):
        train = make_gaussians(round(0.56 * row_count), column_count, distance=distance, seed=seed)
        models = (GaussianNB().fit(train.X[::step], train.y[::step]) for step in (1, 2))
        full, half = (roc_auc_score(test.y, each.predict_proba(test.X)[:, 1]) for each in models)
        gains.append(full - half)
    return float(np.mean(gains))


def simulate_case(case, seed_count):
    config, true_gain, counts = EvaluationConfig(), estimate_true_gain(*case), Counter()
    for seed in range(seed_count):
        dataset = make_gaussians(*case[:2], distance=case[2], seed=seed)
        train = split_dataset(dataset, config.split).train
        fitted = fit_model("bayes", train, config, Progress())
        curve = compute_learning_curve(fitted, train, config, Progress())
        counts[curve.trend] += 1
        counts["covered"] += abs(curve.gain - true_gain) <= curve.gain_margin
    shares = (f"{counts[key] / seed_count:.0%}" for key in (*LearningTrend, "covered"))
    return [f"{true_gain:.3f}", *shares]


if __name__ == "__main__":
    print("| Data | True gain | Probably | Probably not | Unclear | Coverage |")
    for label, case in CASES.items():
        print("|", " | ".join([label, *simulate_case(case, int(sys.argv[1]))]), "|", flush=True)
