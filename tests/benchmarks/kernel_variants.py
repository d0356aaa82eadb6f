"""An SGD run with and without each low-level optimization of the kernels."""

import importlib.util
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from benchmarks.measure import Measurement, measure_interleaved

from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.kernels import linear
from descentlab.core.descent.kernels.dispatch import JITABLE_FUNCTIONS
from descentlab.core.descent.training.shuffling import Shuffler
from support.descent import load_backend, make_noisy_problem, run_training

# (row_count, feature_count, epochs)
SIZES = ((100, 2, 500), (100_000, 2, 10), (100_000, 10, 10), (1_000_000, 2, 5), (1_000_000, 10, 5))


def compile_without_prefetch(backend):
    """Return `backend` with its step kernel compiled from a copy whose `prefetch` does nothing."""
    from numba import njit
    from numba.extending import register_jitable

    from descentlab.core.descent.kernels.compilation import _OPTIONS

    first_index = len(JITABLE_FUNCTIONS)
    module = importlib.util.module_from_spec(linear.__spec__)
    linear.__spec__.loader.exec_module(module)
    for function in (module.prefetch, *JITABLE_FUNCTIONS[first_index:]):
        register_jitable(**_OPTIONS, forceinline=True)(function)
    return replace(backend, run_linear_steps=njit(nogil=True, **_OPTIONS)(module.run_linear_steps))


def train_with_numpy_shuffle(problem, config, backend):
    """Train with the same orders from `Generator.permuted`, on the same threads."""
    rng = np.random.default_rng(config.seed)

    def permute(_shuffler, _state, epoch_count):
        orders = np.tile(np.arange(len(problem.train)), (epoch_count, 1))
        return rng.permuted(orders, axis=1, out=orders), None

    with patch.object(Shuffler, "_permute", permute):
        return run_training(problem, config, backend)


def run(sizes=SIZES):
    backend = load_backend()
    variants = {
        "no prefetch": partial(run_training, backend=compile_without_prefetch(backend)),
        "NumPy's shuffle": partial(train_with_numpy_shuffle, backend=backend),
    }
    for row_count, feature_count, epochs in sizes:
        problem = make_noisy_problem(row_count, feature_count)
        config = TrainingConfig(mode="sgd", learning_rate=0.005, epochs=epochs)
        label = f"SGD, {row_count:,} rows × {epochs} epochs, {feature_count} features"
        train_default = partial(run_training, problem, config, backend)
        for name, train_variant in variants.items():
            assert (train_variant(problem, config).path == train_default().path).all()
            default_ms, variant_ms = measure_interleaved(
                train_default, partial(train_variant, problem, config), repeat_count=9
            )
            yield Measurement(label, default_ms, "ms", variant_ms, name)
