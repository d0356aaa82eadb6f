import json
import time
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from descentlab.core.descent import errors
from descentlab.core.descent.activations import ACTIVATIONS
from descentlab.core.descent.analysis.interpolation import interpolate_solutions
from descentlab.core.descent.analysis.planes import create_axis_basis, slice_objective
from descentlab.core.descent.analysis.snapshot import create_step_snapshot
from descentlab.core.descent.config import RunConfig
from descentlab.core.descent.losses import LOSSES
from descentlab.core.descent.objectives.network import risk as network_risk
from descentlab.core.descent.training.replay import Replay
from descentlab.core.progress import CancelledError, Progress, current_progress
from support.descent import make_config
from support.network import (
    compute_network_loss,
    make_network_risk,
    make_network_run,
    make_random_problem,
    make_task_problem,
)

REFERENCE = json.loads((Path(__file__).parent / "networks.json").read_text())


@pytest.mark.parametrize("case", REFERENCE["runs"], ids=lambda case: case["loss"])
def test_run_matches_pytorch(case):
    task = case["task"]
    problem = make_task_problem(task, REFERENCE["X"], REFERENCE["targets"][task], standardize=False)
    settings = {key: case[key] for key in ("activation", "loss", "optimizer", "rate", "epochs")}
    settings |= {key: tuple(case[key]) for key in ("hidden", "start")}
    run = make_network_run(problem, reduction="mean", **settings)
    np.testing.assert_allclose(run.weights, case["weights"], rtol=0, atol=1e-9)
    assert run.losses[-1] == pytest.approx(case["final_loss"], abs=1e-9)


@pytest.mark.parametrize(("activation", "loss"), list(product(ACTIVATIONS, LOSSES)))
def test_gradient_passes_finite_differences(activation, loss):
    rng = np.random.default_rng([*activation.encode(), *loss.encode()])
    problem = make_random_problem(
        rng.choice(LOSSES[loss].tasks), rng.integers(2, 120), rng.integers(1, 6)
    )
    settings = {
        "hidden": tuple(rng.integers(1, 11, rng.integers(1, 4)).tolist()),
        "activation": activation,
        "loss": loss,
        "delta": 0.7,
        "penalty": str(rng.choice(["none", "l1", "l2"])),
        "reduction": str(rng.choice(["sum", "mean"])),
    }
    risk, config = make_network_risk(problem, **settings), make_config(**settings)
    weights = 0.6 * rng.normal(size=risk.parameter_count)

    def compute_loss(point):
        return compute_network_loss(problem.train, config, point)

    assert risk.compute_loss(weights) == pytest.approx(compute_loss(weights), rel=1e-12)
    gradient = risk.compute_gradient(weights)
    for direction in rng.normal(size=(4, len(weights))):
        difference = compute_loss(weights + 1e-7 * direction) - compute_loss(
            weights - 1e-7 * direction
        )
        tolerance = 1e-6 * np.linalg.norm(gradient)
        assert gradient @ direction == pytest.approx(difference / 2e-7, abs=tolerance)
    layers = risk.trace_samples(weights, np.arange(risk.sample_count))[1]
    traced = risk.sample_weight * np.concatenate([layer.gradient.ravel() for layer in layers])
    np.testing.assert_allclose(
        traced + risk.penalty.compute_gradient(weights), gradient, atol=1e-11
    )


@pytest.mark.parametrize(
    ("init", "deviation"),
    [("xavier", (2 / 104) ** 0.5), ("he", (2 / 64) ** 0.5), ("small", 0.01), ("zeros", 0)],
)
def test_initialization_has_its_deviation_and_zero_biases(init, deviation):
    problem = make_random_problem("binary")
    first, again, other = (
        make_network_risk(problem, hidden=(64, 40), init=init, init_seed=seed) for seed in (3, 3, 4)
    )
    weights = first.initialize_parameters()
    assert first.model.split_layers(weights)[1][:, 1:].std() == pytest.approx(deviation, rel=0.05)
    assert not weights[~first.model.layout.penalty_mask].any()
    assert np.array_equal(weights, again.initialize_parameters())
    assert np.array_equal(weights, other.initialize_parameters()) == (init == "zeros")
    assert first == other  # One surface.


def test_dropout_is_unbiased_and_changes_with_the_step_and_the_seed():
    problem, rows = make_random_problem("binary"), np.arange(500)
    network, other = (
        make_network_risk(problem, hidden=(9, 30), dropout=0.3, init_seed=seed).model
        for seed in (0, 1)
    )
    masks = [np.hstack(model.draw_dropout_scales(step, rows)) for model, step in
             ((network, 1), (network, 2), (other, 1))]  # fmt: skip
    assert set(masks[0].ravel()) == {0, 1 / 0.7}
    assert np.mean(masks, axis=(1, 2)) == pytest.approx(1, abs=0.02)
    assert np.abs(np.corrcoef(np.reshape(masks, (3, -1))) - np.eye(3)).max() < 0.03


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_any_step_with_dropout_replays_exactly_and_can_be_redone_by_hand(task):
    problem = make_random_problem(task, 130)
    loss = "softmax" if task == "multiclass" else "logistic"
    settings = {"mode": "minibatch", "batch_size": 55, "epochs": 40, "rate": 0.01, "dropout": 0.25}
    run = make_network_run(problem, hidden=(5, 3), loss=loss, **settings)
    for step in (120, 61, 60, 2, 1):
        trace = create_step_snapshot(Replay(run), step).trace
        before = trace.before.parameters
        assert np.array_equal(trace.after.parameters, run.path[step])
        assert np.array_equal(before - 0.01 * trace.gradient, run.path[step])
        layers = run.objective.trace_samples(before, trace.sample_indices, step)[1]
        by_hand = np.concatenate([layer.gradient.ravel() for layer in layers])
        np.testing.assert_allclose(trace.gradient, by_hand, atol=1e-12)
        assert not np.allclose(
            by_hand, run.objective.compute_gradient(before, trace.sample_indices)
        )


@pytest.mark.parametrize(
    "values", [{"hidden": (8,) * 7}, {"hidden": (65,)}, {"hidden": (4, 0)}, {"optimizer": "newton"}]
)
def test_network_past_the_limits_is_refused(values):
    with pytest.raises((errors.InvalidHiddenLayersError, errors.NetworkNeedsFirstOrderError)):
        RunConfig().apply_settings({"model": "network", **values})


def test_another_architecture_discards_a_typed_start():
    config = RunConfig().apply_settings({"model": "network", "hidden": (1,), "start": (1.0,) * 5})
    assert config.apply_settings({"activation": "relu"}).training.initial_weights
    for values in ({"hidden": (2,)}, {"init_seed": 1}, {"init": "he"}, {"model": "linear"}):
        assert not config.apply_settings(values).training.initial_weights


def test_long_step_is_cancellable_and_has_the_same_digits(monkeypatch):
    problem = make_random_problem("binary", 300)
    settings = {"mode": "minibatch", "batch_size": 170, "epochs": 3, "dropout": 0.2}
    settings |= {"hidden": (64,) * 4, "optimizer": "adam", "penalty": "l2", "reduction": "mean"}
    expected = make_network_run(problem, **settings)
    monkeypatch.setattr(network_risk, "_CHUNK_OPERATIONS", 1)
    assert np.array_equal(make_network_run(problem, **settings).path, expected.path)
    cancelled = Progress()
    cancelled.is_cancelled = True
    with current_progress.set(cancelled), pytest.raises(CancelledError):
        expected.objective.compute_gradient(expected.weights)


def test_largest_network_streams_in_bounded_memory_and_replays(monkeypatch):
    clock, partial_runs = iter(np.arange(0, 1e3, 0.002)), []
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    progress = Progress(lambda _fraction, run: partial_runs.append(run.epoch_count))
    problem = make_random_problem("binary", 48)
    run = make_network_run(problem, progress, hidden=(64,) * 6, epochs=300, rate=1e-4)
    assert partial_runs and max(partial_runs) < 300
    states = [array for checkpoint in run.checkpoints for array in checkpoint.state]
    assert run.path.nbytes + sum(array.nbytes for array in states) < 50e6
    snapshot = create_step_snapshot(Replay(run), int(run.path_steps[-3]))
    assert np.array_equal(snapshot.weights, run.path[-3])


def test_slice_previews_come_first_and_the_final_grid_is_the_true_loss():
    problem, config = make_random_problem("binary", 700), make_config(hidden=(60, 60))
    risk = make_network_risk(problem, hidden=(60, 60))
    weights, basis = risk.initialize_parameters(), create_axis_basis(risk.parameter_count, 1, 200)
    xs, ys = np.linspace(-1, 1, 7), np.linspace(-2, 3, 7)
    grids = list(slice_objective(risk, basis, weights).iterate_loss_grids(xs, ys, Progress()))
    assert [(len(grid.losses), grid.is_final) for grid in grids] == [(3, 0), (3, 0), (7, 1)]
    np.testing.assert_allclose(grids[0].losses, grids[1].losses, rtol=0.25)
    for row, column in ((0, 0), (3, 6), (2, 5)):
        weights[[1, 200]] = xs[column], ys[row]
        expected = compute_network_loss(problem.train, config, weights)
        assert grids[-1].losses[row, column] == pytest.approx(expected, rel=1e-12)


def test_line_between_two_solutions_has_their_losses_and_a_barrier():
    problem = make_random_problem("binary", 60)
    settings = {"optimizer": "adam", "rate": 0.05, "epochs": 200}
    first, second = (make_network_run(problem, init_seed=seed, **settings) for seed in (0, 1))
    line = interpolate_solutions(first.objective, first.weights, second.weights, Progress())
    assert line.end_losses.tolist() == [first.losses[-1], second.losses[-1]]
    middle = compute_network_loss(problem.train, first.config, (first.weights + second.weights) / 2)
    assert line.losses[line.fractions == 0.5] == pytest.approx(middle) and line.has_barrier
    same = interpolate_solutions(first.objective, first.weights, first.weights, Progress())
    assert not same.has_barrier


def test_chosen_terms_are_playgrounds_inputs():
    terms = {"squares": True, "product": True, "sines": True}
    problem = make_random_problem("binary", expansion="chosen", **terms)
    a, b = problem.inputs.T
    expected = np.column_stack([a, b, a * a, b * b, a * b, np.sin(3 * a), np.sin(3 * b)])
    np.testing.assert_allclose(problem.train.design_matrix[:, 1:], expected, atol=1e-15)
    assert problem.term_names[3:] == ["x₁²", "x₂²", "x₁x₂", "sin 3x₁", "sin 3x₂"]
