"""Inverted dropout whose masks are a hash of the step, so that any step can be replayed alone."""

import numpy as np
from numpy.typing import NDArray

type Key = np.uint64 | NDArray[np.uint64]


def mix_key(key: Key, index: int | NDArray[np.int64]) -> Key:
    """Return output number `index` + 1 of the SplitMix64 generator seeded with `key`."""
    x = key + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def compute_dropout_scale(key: Key, probability: float) -> float | NDArray[np.float64]:
    """Return 0 for a fraction `probability` of the keys, and 1 / (1 − probability) for the rest."""
    is_kept = np.int64(key >> np.uint64(11)) >= probability * 2.0**53
    return is_kept * (1 / (1 - probability))


@np.errstate(over="ignore")
def compute_dropout_scales(
    seed: int, step: int, samples: NDArray[np.int64], unit_count: int, probability: float
) -> NDArray[np.float64]:
    """Return the factors of all hidden units, in shape (len(samples), unit_count)."""
    sample_keys = mix_key(mix_key(np.uint64(seed), step), samples[:, None])
    keys = mix_key(sample_keys, np.arange(unit_count))
    return np.asarray(compute_dropout_scale(keys, probability))
