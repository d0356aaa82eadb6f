"""Softmax training, optima, surfaces and playback frames, beside those of two classes."""

import statistics

from benchmarks.measure import Measurement, measure_interleaved
from benchmarks.sgd import LEARNING_RATE, measure_slider_jobs
from benchmarks.window_driver import WindowDriver
from sklearn.linear_model import LogisticRegression, SGDClassifier
from threadpoolctl import threadpool_limits

from descentlab.core.descent.config import TrainingConfig
from descentlab.data.experiments.descent_state import GeneratedData
from support.descent import load_backend, run_training
from support.multiclass import load_multiclass_problem, make_cluster_problem, make_softmax_risk


def run():
    with threadpool_limits(1):
        rows = [
            *_measure_problem(load_multiclass_problem(), 500, "wine"),
            *_measure_problem(make_cluster_problem(20_000, 10), 3, "20,000 rows, 10 classes"),
        ]
    return [*rows, *_measure_frames()]


def _measure_problem(problem, epochs, label):
    """scikit-learn's SGD has no softmax, so it trains one logistic model for each class."""
    config = TrainingConfig(loss="softmax", mode="sgd", learning_rate=LEARNING_RATE, epochs=epochs)
    inputs, labels, backend = problem.inputs, problem.dataset.y, load_backend()
    settings = {"learning_rate": "constant", "eta0": LEARNING_RATE, "max_iter": epochs, "tol": None}
    our_ms, peer_ms = measure_interleaved(
        lambda: run_training(problem, config, backend),
        lambda: SGDClassifier("log_loss", penalty=None, **settings).fit(inputs, labels),
    )
    yield Measurement(f"SGD, softmax, {label}", our_ms, "ms", peer_ms, "SGDClassifier")
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    our_ms, peer_ms = measure_interleaved(
        make_softmax_risk(problem, penalty="l2").find_global_minimum,
        lambda: peer.fit(inputs, labels),
        repeat_count=1,
    )
    yield Measurement(f"Softmax optimum, L2, {label}", our_ms, "ms", peer_ms, "LogisticRegression")
    yield from measure_slider_jobs(problem, "softmax", epochs, label)


def _measure_frames():
    driver, rows = WindowDriver(), []
    for class_count in (2, 3, 10):
        source = GeneratedData(shape="overlapping", class_count=class_count)
        loss = "softmax" if class_count > 2 else "logistic"
        driver.load_settings(source=source, loss=loss, rate=0.001)
        frame_ms = statistics.median(driver.measure_frame_times(50))
        rows.append(Measurement(f"Playback frame, {class_count} classes", frame_ms))
    driver.close()
    return rows
