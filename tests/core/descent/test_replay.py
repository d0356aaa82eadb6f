import tracemalloc
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from descentlab.core.descent.analysis.snapshot import create_step_snapshot
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.descent.training.replay import Replay
from descentlab.core.progress import CancelledError, Progress
from support.descent import (
    compute_total_loss,
    get_risk_spec,
    load_backend,
    make_noisy_problem,
    make_run,
    run_training,
)

METHODS = [
    (optimizer, mode)
    for optimizer, mode in product(OPTIMIZERS, TrainingConfig.get_specs()["mode"].choices)
    if mode == "batch" or not OPTIMIZERS[optimizer].uses_hessian
]


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(("optimizer", "mode"), METHODS)
def test_every_step_replays_exactly_in_any_order(optimizer, mode, schedule):
    problem = make_noisy_problem(11, test_share=0.2)
    config = TrainingConfig(loss="logistic", mode=mode, optimizer=optimizer, schedule=schedule)
    config = replace(config, learning_rate=0.05, epochs=12, batch_size=4, penalty="l2", half_life=3)
    reference_run = run_training(problem, config)
    # Small chunks give a short run many checkpoints and segments.
    run = run_training(problem, config, replace(load_backend(), operations_per_ms=20))
    assert len(run.checkpoints) > 5
    assert (run.path == reference_run.path).all()
    replay, steps = Replay(run), list(range(0, run.step_count + 1, 1 + run.step_count // 20))
    for step in steps + steps[::-1]:
        snapshot = create_step_snapshot(replay, step)
        trace = snapshot.trace
        assert (snapshot.weights == reference_run.path[step]).all()
        assert trace.before.parameters - trace.update == pytest.approx(
            trace.after.parameters, abs=1e-12
        )
        expected = compute_total_loss(problem.train, get_risk_spec(config), snapshot.weights)
        assert snapshot.loss == pytest.approx(expected)


def test_batches_follow_the_permutation_and_the_last_is_short():
    replay = Replay(make_run(mode="minibatch", batch_size=30, epochs=3000, seed=5))
    rng = np.random.default_rng(5)
    order = [rng.permutation(100) for _ in range(2500)][-1]
    batches = [replay.get_sample_indices(4 * 2499 + step, Progress()) for step in (1, 2, 3, 4)]
    assert list(map(len, batches)) == [30, 30, 30, 10]
    assert (np.concatenate(batches) == order).all()


def test_subsampled_path_matches_the_replay():
    problem = make_noisy_problem(25_000)
    run = make_run(problem, mode="sgd", optimizer="momentum", rate=1e-4, epochs=14)
    assert len(run.path) < 5000
    assert run.path_steps[[0, -1]].tolist() == [0, 350_000]
    replay = Replay(run)
    for index in (-1, 3900, 2000, 1):
        snapshot = create_step_snapshot(replay, int(run.path_steps[index]))
        assert (snapshot.weights == run.path[index]).all()


def test_sample_gradients_sum_to_the_full_gradient():
    run = make_run(loss="logistic", penalty="l2", reduction="mean")
    snapshot = create_step_snapshot(Replay(run), 20)
    for group_count in (7, 1000):
        assert snapshot.compute_sample_gradients(group_count).sum(axis=0) == pytest.approx(
            snapshot.gradient
        )


def test_long_run_uses_bounded_memory_and_cancels_immediately():
    problem, backend, partial_runs, kernel_calls = make_noisy_problem(1000), load_backend(), [], []

    def record_kernel_call(*arguments):
        kernel_calls.append((progress.is_cancelled, arguments[-1] - arguments[-2]))
        backend.run_linear_steps(*arguments)

    def on_progress(_fraction, partial_run):
        partial_runs.append(partial_run)
        progress.is_cancelled = len(partial_runs) == 2

    progress = Progress(on_progress)
    config = TrainingConfig(mode="sgd", epochs=1_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(CancelledError):
            run_training(
                problem, config, replace(backend, run_linear_steps=record_kernel_call), progress
            )
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 30e6
    assert not any(is_cancelled or step_count > 1e6 for is_cancelled, step_count in kernel_calls)
    partial_run = partial_runs[-1]
    assert not partial_run.is_finished
    snapshot = create_step_snapshot(Replay(partial_run), partial_run.step_count)
    assert (snapshot.weights == partial_run.weights).all()
