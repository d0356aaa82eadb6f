"""SGD against scikit-learn's, and the other computations that a slider move triggers."""

import numpy as np
from benchmarks.measure import Measurement, measure_interleaved, measure_median_ms
from sklearn.linear_model import SGDClassifier
from threadpoolctl import threadpool_limits

from descentlab.app.library import fit
from descentlab.core.descent.analysis.planes import create_axis_basis, slice_objective
from descentlab.core.descent.analysis.rate_search import sweep_learning_rates
from descentlab.core.descent.analysis.snapshot import create_step_snapshot
from descentlab.core.descent.analysis.surface import iterate_surfaces
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.training.replay import Replay
from descentlab.core.progress import Progress
from support.descent import load_backend, make_iris_problem, make_noisy_problem, run_training

PEER_LOSSES = {
    "squared": "squared_error",
    "logistic": "log_loss",
    "hinge": "hinge",
    "perceptron": "perceptron",
}
LEARNING_RATE = 0.005


def create_peer(loss, epochs):
    options = {"learning_rate": "constant", "eta0": LEARNING_RATE, "max_iter": epochs, "tol": None}
    return SGDClassifier(PEER_LOSSES[loss], penalty=None, **options)


def compare_python_api(problem, loss, epochs):
    """Time `fit`, which also prepares the data, finds the optimum and diagnoses the run."""
    features, targets = problem.train.design_matrix[:, 1:].copy(), problem.train.targets
    our_ms, peer_ms = measure_interleaved(
        lambda: fit(features, targets, loss=loss, mode="sgd", rate=LEARNING_RATE, epochs=epochs),
        lambda: create_peer(loss, epochs).fit(features, targets),
        repeat_count=3,
    )
    label = f"`dl.fit`, {loss}, {len(targets):,} rows × {epochs:,} epochs"
    return Measurement(label, our_ms, "ms", peer_ms, "SGDClassifier", "3×")


def compare_with_scikit_learn(problem, loss, epochs, size_label, target):
    """Time a whole run, including each epoch's loss, which the peer does not compute."""
    config = TrainingConfig(loss=loss, mode="sgd", learning_rate=LEARNING_RATE, epochs=epochs)
    features, backend = np.ascontiguousarray(problem.train.design_matrix[:, 1:]), load_backend()
    peer = create_peer(loss, epochs)
    our_ms, peer_ms = measure_interleaved(
        lambda: run_training(problem, config, backend),
        lambda: peer.fit(features, problem.train.targets),
        repeat_count=21 if epochs * len(features) < 100_000 else 7,
    )
    return Measurement(f"SGD, {loss}, {size_label}", our_ms, "ms", peer_ms, "SGDClassifier", target)


def measure_slider_jobs(problem, loss, epochs, size_label):
    config = TrainingConfig(loss=loss, mode="sgd", learning_rate=LEARNING_RATE, epochs=epochs)
    run, bounds = run_training(problem, config), (-5, 5, -5, 5)
    risk = run.objective
    plane = slice_objective(risk, create_axis_basis(risk.parameter_count, 1, 2), run.weights)
    jobs = {
        "First surface": lambda: next(iterate_surfaces(plane, bounds, Progress())),
        "Final surface": lambda: list(iterate_surfaces(plane, bounds, Progress())),
        "Optimum": risk.find_global_minimum,
        "Learning rate sweep": lambda: sweep_learning_rates(risk, config, run.backend, Progress()),
        "Jump to any step": lambda: create_step_snapshot(Replay(run), run.step_count // 2 + 1),
    }
    return [
        Measurement(f"{job}, {loss}, {size_label}", measure_median_ms(action, 3))
        for job, action in jobs.items()
    ]


@threadpool_limits.wrap(limits=1, user_api="blas")  # As in the app.
def run():
    cases = [
        (make_iris_problem(), 500, "100 rows × 500 epochs", "3×"),
        (make_noisy_problem(100_000), 10, "100,000 rows × 10 epochs", "3×"),
        (make_noisy_problem(100_000, 10), 10, "100,000 rows × 10 epochs, 10 features", ""),
    ]
    rows = []
    for problem, epochs, size_label, target in cases:
        for loss in PEER_LOSSES:
            rows.append(compare_with_scikit_learn(problem, loss, epochs, size_label, target))
    for problem, epochs, _size_label, _target in cases[:2]:
        rows += [compare_python_api(problem, loss, 10 * epochs) for loss in PEER_LOSSES]
    for problem, epochs, _size_label, _target in cases[:2]:
        for loss in ("squared", "logistic", "hinge"):
            rows += measure_slider_jobs(problem, loss, epochs, f"{len(problem.train):,} rows")
    return rows
