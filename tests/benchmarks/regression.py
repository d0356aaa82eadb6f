"""Regression by SGD against scikit-learn's `SGDRegressor`, on the same rows, loss and epochs."""

import numpy as np
from benchmarks.measure import Measurement, measure_interleaved, measure_median_ms
from sklearn.linear_model import SGDRegressor
from threadpoolctl import threadpool_limits

from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.data.datasets.generators import generate_dataset
from support.descent import load_backend, run_training

# With an epsilon of 0, the epsilon-insensitive loss is the absolute loss.
PEER_LOSSES = {
    "squared": {"loss": "squared_error"},
    "absolute": {"loss": "epsilon_insensitive", "epsilon": 0.0},
    "huber": {"loss": "huber", "epsilon": 1.0},
}
LEARNING_RATE = 0.005
CASES = [
    ("line", 100, 500),
    ("line", 1000, 50),
    ("line", 100_000, 10),
    ("plane", 100_000, 10),
    ("sparse", 100_000, 10),
]


def compare_with_scikit_learn(problem, loss, epochs, label):
    """Time a whole run, including each epoch's loss, which the peer does not compute."""
    config = TrainingConfig(loss=loss, mode="sgd", learning_rate=LEARNING_RATE, epochs=epochs)
    features, backend = np.ascontiguousarray(problem.train.design_matrix[:, 1:]), load_backend()
    peer = SGDRegressor(
        **PEER_LOSSES[loss],
        penalty=None,
        learning_rate="constant",
        eta0=LEARNING_RATE,
        max_iter=epochs,
        tol=None,
    )
    our_ms, peer_ms = measure_interleaved(
        lambda: run_training(problem, config, backend),
        lambda: peer.fit(features, problem.train.targets),
        repeat_count=15,
    )
    return Measurement(f"SGD regression, {label}", our_ms, "ms", peer_ms, "SGDRegressor", "2×")


@threadpool_limits.wrap(limits=1, user_api="blas")  # As in the app.
def run():
    rows = []
    for shape, row_count, epochs in CASES:
        problem = build_problem(generate_dataset(shape, row_count), PreprocessingConfig())
        for loss in PEER_LOSSES:
            size = f"{loss}, {row_count:,} rows × {problem.inputs.shape[1]} features"
            rows.append(
                compare_with_scikit_learn(problem, loss, epochs, f"{size} × {epochs} epochs")
            )
            if shape == "line":
                find_minimum = problem.create_objective(
                    TrainingConfig(loss=loss)
                ).find_global_minimum
                rows.append(Measurement(f"Optimum, {size}", measure_median_ms(find_minimum, 3)))
    return rows
