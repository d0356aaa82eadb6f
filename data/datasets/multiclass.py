"""The generators' shapes for three or more classes. `labels` are indices below `count`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.portable_math import cos, sin

type _Points = NDArray[np.complex128]  # x₁ + i·x₂.

_DIAGONAL = np.sqrt(0.5) * (1 + 1j)
_MINORITY_SHARE = 0.2  # The last class's size, relative to that of any other.


def _sample_noise(rng: np.random.Generator, labels: IntArray, scale: float) -> _Points:
    return np.asarray(rng.normal(0, scale, (len(labels), 2)) @ np.array([1, 1j]))


def _get_unit_vectors(angles: FloatArray) -> _Points:
    """A network amplifies the last digit, which NumPy's complex functions do not keep portable."""
    return np.asarray(cos(angles) + 1j * sin(angles))


def _get_direction(positions: FloatArray | IntArray, count: int) -> _Points:
    """Return the unit vectors at `positions` of `count` equal steps around the circle."""
    return -_get_unit_vectors(np.pi / 4 + 2 * np.pi * positions / count)


def _get_centers(labels: IntArray, count: int, spacing: float) -> _Points:
    """Return the corners of a regular polygon whose sides have the length `spacing`."""
    return np.asarray(_get_direction(labels, count) * spacing / (2 * sin(np.pi / count)))


def _make_blobs(rng: np.random.Generator, labels: IntArray, count: int, noise: float) -> _Points:
    return _get_centers(labels, count, 3.0) + _sample_noise(rng, labels, 0.5 + 1.5 * noise)


def _make_separable(
    rng: np.random.Generator, labels: IntArray, count: int, noise: float
) -> _Points:
    """Return wedges that are moved apart. `noise` narrows the gaps but never closes them."""
    wedges = _get_direction(labels + rng.uniform(-0.5, 0.5, len(labels)), count)
    centers = _get_centers(labels, count, 0.1 + 1.2 * (1 - noise))
    return np.asarray(centers + wedges * rng.rayleigh(1.0, len(labels)))


def _make_overlapping(
    rng: np.random.Generator, labels: IntArray, count: int, noise: float
) -> _Points:
    return _get_centers(labels, count, 1.4) + _sample_noise(rng, labels, 0.8 + noise)


def _make_outlier(rng: np.random.Generator, labels: IntArray, count: int, noise: float) -> _Points:
    """Return blobs with one distant point, which lies on its own class's side."""
    points = _make_blobs(rng, labels, count, noise / 2)
    points[0] = 16 * _get_direction(labels[:1], count)[0]
    return points


def _make_badly_scaled(
    rng: np.random.Generator, labels: IntArray, count: int, noise: float
) -> _Points:
    points = _make_blobs(rng, labels, count, noise)
    return np.asarray(points.real + 100j * points.imag)


def _make_correlated(
    rng: np.random.Generator, labels: IntArray, count: int, noise: float
) -> _Points:
    across = 0.5 * (labels - (count - 1) / 2) + rng.normal(0, 0.1 + 0.4 * noise, len(labels))
    return np.asarray(_DIAGONAL * rng.normal(0, 2, len(labels)) - 1j * _DIAGONAL * across)


def _make_moons(rng: np.random.Generator, labels: IntArray, count: int, noise: float) -> _Points:
    signs = np.where(labels % 2, 1, -1)
    arcs = -signs * _get_unit_vectors(rng.uniform(0, np.pi, len(labels)))
    centers = 1.2 * (labels - (count - 1) / 2) + 0.2j * signs
    return np.asarray(arcs + centers + _sample_noise(rng, labels, 0.3 * noise))


def _make_circles(rng: np.random.Generator, labels: IntArray, count: int, noise: float) -> _Points:
    rings = (1 - labels / count) * _get_unit_vectors(rng.uniform(0, 2 * np.pi, len(labels)))
    return np.asarray(rings + _sample_noise(rng, labels, 0.6 * noise / count))


def _make_xor(rng: np.random.Generator, labels: IntArray, count: int, noise: float) -> _Points:
    """Return sectors, of which two opposite ones share each class."""
    sectors = labels + count * rng.integers(2, size=len(labels))
    rays = _get_direction(sectors + rng.uniform(-0.4, 0.4, len(labels)), 2 * count)
    radii = np.sqrt(rng.uniform(0.05, 1.5, len(labels)))
    return np.asarray(radii * rays + _sample_noise(rng, labels, 0.6 * noise / count))


def _make_spiral(rng: np.random.Generator, labels: IntArray, count: int, noise: float) -> _Points:
    radii = np.sqrt(rng.uniform(0.01, 1, len(labels)))
    arms = radii * _get_direction(labels + 2.5 * radii, count)
    return np.asarray(arms + _sample_noise(rng, labels, 0.3 * noise / np.sqrt(2 * count)))


_SAMPLERS: dict[str, Callable[[np.random.Generator, IntArray, int, float], _Points]] = {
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


def sample_classes(
    key: str, rng: np.random.Generator, row_count: int, class_count: int, noise: float
) -> tuple[FloatArray, IntArray]:
    """Return points of shape (`row_count`, 2), and their class indices."""
    positions = rng.permutation(row_count)
    labels = positions % class_count
    if key == "imbalanced":
        share = _MINORITY_SHARE / (class_count - 1 + _MINORITY_SHARE)
        is_minority = positions < max(1, round(share * row_count))
        labels = np.where(is_minority, class_count - 1, positions % (class_count - 1))
    points = _SAMPLERS[key](rng, labels, class_count, noise)
    return np.column_stack([points.real, points.imag]), labels
