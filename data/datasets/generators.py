"""Seeded synthetic datasets with two features. With two classes, `signs` are the ±1 labels."""

from collections.abc import Callable
from string import ascii_uppercase

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import MAX_CLASS_COUNT, Dataset, Feature
from descentlab.core.errors import check_range
from descentlab.core.portable_math import cos, sin
from descentlab.data.datasets.multiclass import sample_classes
from descentlab.data.datasets.regression import REGRESSION_GENERATORS, generate_regression_dataset

MIN_ROWS, MAX_ROWS = 4, 1_000_000
_DIAGONAL = np.array([1.0, 1.0]) / np.sqrt(2)
_ANTIDIAGONAL = np.array([1.0, -1.0]) / np.sqrt(2)
_MINORITY_FRACTION = 0.1


def _sample_noise(rng: np.random.Generator, signs: FloatArray, scale: float) -> FloatArray:
    return rng.normal(0, scale, (len(signs), 2))


def _convert_polar(radius: FloatArray, angle: FloatArray) -> FloatArray:
    return np.column_stack([radius * cos(angle), radius * sin(angle)])


def _convert_diagonal_basis(diagonal: FloatArray, antidiagonal: FloatArray) -> FloatArray:
    return np.asarray(np.outer(diagonal, _DIAGONAL) + np.outer(antidiagonal, _ANTIDIAGONAL))


def _make_blobs(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    return np.outer(1.5 * signs, _DIAGONAL) + _sample_noise(rng, signs, 0.5 + 1.5 * noise)


def _make_separable(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    """Return linearly separable points. `noise` narrows the margin but never closes it."""
    distance = 0.05 + 0.6 * (1 - noise) + np.abs(rng.normal(0, 0.8, len(signs)))
    antidiagonal = rng.normal(0, 1.2, len(signs))
    return _convert_diagonal_basis(signs * distance, antidiagonal)


def _make_overlapping(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    return np.outer(0.7 * signs, _DIAGONAL) + _sample_noise(rng, signs, 0.8 + noise)


def _make_outlier(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    """Return blobs with one correctly classified outlier, which biases only the squared loss."""
    points = _make_blobs(rng, signs, noise / 2)
    points[signs.argmax()] = (16, 3)
    return points


def _make_badly_scaled(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    return np.asarray(_make_blobs(rng, signs, noise) * (1.0, 100.0))


def _make_correlated(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    antidiagonal = 0.25 * signs + rng.normal(0, 0.1 + 0.4 * noise, len(signs))
    return _convert_diagonal_basis(rng.normal(0, 2, len(signs)), antidiagonal)


def _make_moons(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    arcs = _convert_polar(-signs, rng.uniform(0, np.pi, len(signs)))
    return arcs + np.outer(signs, (0.5, 0.25)) + _sample_noise(rng, signs, 0.5 * noise)


def _make_circles(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    rings = _convert_polar(np.where(signs > 0, 0.45, 1.0), rng.uniform(0, 2 * np.pi, len(signs)))
    return rings + _sample_noise(rng, signs, 0.35 * noise)


def _make_xor(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    side = rng.choice((-1.0, 1.0), len(signs))
    quadrant = np.column_stack([side, side * -signs])
    offsets = rng.uniform(0.1, 1, (len(signs), 2))
    return np.asarray(quadrant * offsets + _sample_noise(rng, signs, 0.4 * noise))


def _make_spiral(rng: np.random.Generator, signs: FloatArray, noise: float) -> FloatArray:
    radius = np.sqrt(rng.uniform(0.01, 1, len(signs)))
    arms = _convert_polar(signs * radius, 2.5 * np.pi * radius)
    return arms + _sample_noise(rng, signs, 0.15 * noise)


_SAMPLERS: dict[str, Callable[[np.random.Generator, FloatArray, float], FloatArray]] = {
    "blobs": _make_blobs,
    "separable": _make_separable,
    "overlapping": _make_overlapping,
    "imbalanced": _make_blobs,
    "outlier": _make_outlier,
    "badly_scaled": _make_badly_scaled,
    "correlated": _make_correlated,
    "moons": _make_moons,
    "circles": _make_circles,
    "xor": _make_xor,
    "spiral": _make_spiral,
}
GENERATORS = (*_SAMPLERS, *REGRESSION_GENERATORS)


def generate_dataset(
    key: str, row_count: int = 200, noise: float = 0.3, seed: int = 0, class_count: int = 2
) -> Dataset:
    """Generate the dataset `key`. For a fixed `seed`, `noise` rescales the same random draws."""
    check_range("rows", row_count, MIN_ROWS, MAX_ROWS)
    check_range("noise", noise, 0, 1)
    check_range("seed", seed, 0, 2**63)
    check_range("classes", class_count, 2, MAX_CLASS_COUNT)
    rng = np.random.default_rng(seed)
    if key in REGRESSION_GENERATORS:
        return generate_regression_dataset(key, rng, row_count, noise)
    if class_count > 2:
        values, labels = sample_classes(key, rng, row_count, class_count, noise)
    else:
        positive_fraction = _MINORITY_FRACTION if key == "imbalanced" else 0.5
        positive = rng.permutation(row_count) < max(1, round(positive_fraction * row_count))
        values = _SAMPLERS[key](rng, np.where(positive, 1.0, -1.0), noise)
        labels = positive.astype(np.int64)
    features = (Feature("x₁"), Feature("x₂"))
    return Dataset(key, values, features, labels, tuple(ascii_uppercase[:class_count]))
