"""Neural networks against JAX and PyTorch, and the window's response with one.

`DESCENTLAB_PEER_PYTHON` names an interpreter that has both libraries. They may use every core.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement, measure_ms

from descentlab.app.runtime.kernel_cache import load_network_backend
from descentlab.core.descent.analysis.planes import compute_principal_basis, slice_objective
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from descentlab.data.datasets.generators import generate_dataset

PEER_SCRIPT = Path(__file__).parent / "peers" / "network_peers.py"
PEER_NAMES = {"jax": "JAX", "torch": "PyTorch"}
TUNED_NETWORKS = [((4, 2), "tanh"), ((8, 8), "tanh"), ((8,) * 6, "tanh")]
UNTUNED_NETWORKS = [((7, 5, 3), "tanh"), ((13, 6), "relu")]
LEARNING_RATE = 0.03


def create_case(hidden_sizes, activation, row_count=250, batch_size=10, epochs=500):
    config = TrainingConfig(
        model="network",
        hidden_sizes=hidden_sizes,
        activation=activation,
        loss="logistic",
        reduction="mean",
        mode="minibatch",
        batch_size=batch_size,
        epochs=epochs,
        learning_rate=LEARNING_RATE,
    )
    problem = build_problem(generate_dataset("spiral", row_count), PreprocessingConfig())
    return problem.create_objective(config), config


def compare_with_peer(label, action, peer, risk, config, target, repeat_count=5, **extra):
    """Time `action`, which returns a loss, and check that the peer computes the same one."""
    loss = action()
    our_ms = min(measure_ms(action) for _ in range(repeat_count))
    label += f", {'-'.join(map(str, config.hidden_sizes))} {config.activation}"
    if not (python := os.environ.get("DESCENTLAB_PEER_PYTHON")):
        return Measurement(label, our_ms, target=target)
    case = {
        "peer": peer,
        "X": risk.data.design_matrix[:, 1:].tolist(),
        "y": risk.data.targets.tolist(),
        "sizes": risk.model.layer_sizes,
        "start": risk.initialize_parameters().tolist(),
        "activation": config.activation,
        "rate": config.learning_rate,
        "epochs": config.epochs,
        "batch_size": config.batch_size,
        "repeat_count": repeat_count,
        **extra,
    }
    output = subprocess.check_output([python, PEER_SCRIPT], input=json.dumps(case), text=True)
    seconds, peer_loss = json.loads(output)
    if abs(peer_loss - loss) > 1e-6 * loss:
        label += f" (chaotic: loss {loss:.3g} against {peer_loss:.3g})"
    return Measurement(label, our_ms, "ms", 1000 * seconds, PEER_NAMES[peer], target)


def measure_training(label, peer, risk, config, target, repeat_count=5):
    backend = load_network_backend(Progress())

    def train():
        return run_optimization(risk, config, backend).losses[-1]

    return compare_with_peer(label, train, peer, risk, config, target, repeat_count)


def measure_grid(risk, config):
    """On the path's principal plane, where every weight varies."""
    run = run_optimization(risk, config, load_network_backend(Progress()))
    basis = compute_principal_basis(run.path)[0]
    plane, ticks = slice_objective(risk, basis, run.weights), np.linspace(-3, 3, 64)
    vectors = create_grid_points(ticks, ticks) @ basis.T + plane.origin

    def compute_grid():
        return list(plane.iterate_loss_grids(ticks, ticks, Progress()))[-1].losses.mean()

    label = "A 64 × 64 loss grid with its preview"
    return compare_with_peer(
        label, compute_grid, "jax", risk, config, "2×", vectors=vectors.tolist()
    )


def run():
    cases = [create_case(*network) for network in TUNED_NETWORKS + UNTUNED_NETWORKS]
    label = "Training 250 rows × 500 epochs"
    rows = [measure_training(label, "jax", *case, "2×, aiming at 4×") for case in cases]
    wide_case = create_case((64, 64), "tanh", 10_000, batch_size=32, epochs=3)
    rows.append(measure_training("Training 10,000 rows × 3 epochs", "torch", *wide_case, "2×", 3))
    return rows + [measure_grid(*case) for case in cases]
