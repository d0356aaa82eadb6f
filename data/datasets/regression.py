"""Seeded synthetic datasets with a continuous target."""

from collections.abc import Callable

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Dataset, Feature
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.portable_math import sin

type _Samples = tuple[FloatArray, FloatArray]  # X, and y without noise.

_OUTLIER_FRACTION = 0.08
_SPARSE_WEIGHTS = np.array([3.0, -2.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])


def _sample_line(rng: np.random.Generator, row_count: int) -> _Samples:
    x = rng.uniform(0, 2, (row_count, 1))
    return x, 4 + 3 * x[:, 0]


def _sample_line_with_outliers(rng: np.random.Generator, row_count: int) -> _Samples:
    """The rightmost rows lie far below the line, which tilts only the squared loss's fit."""
    x, y = _sample_line(rng, row_count)
    y[np.argsort(-x[:, 0])[: max(1, round(_OUTLIER_FRACTION * row_count))]] -= 14
    return x, y


def _sample_wave(rng: np.random.Generator, row_count: int) -> _Samples:
    x = rng.uniform(-1, 1, (row_count, 1))
    return x, np.asarray(2 * sin(np.pi * x[:, 0]))


def _sample_plane(rng: np.random.Generator, row_count: int) -> _Samples:
    x = rng.uniform(0, 2, (row_count, 2))
    return x, 1 + 3 * x[:, 0] - 2 * x[:, 1]


def _sample_sparse(rng: np.random.Generator, row_count: int) -> _Samples:
    """Only three of eight features affect the target, as the lasso should find."""
    x = rng.normal(0, 1, (row_count, len(_SPARSE_WEIGHTS)))
    return x, np.sum(x * _SPARSE_WEIGHTS, axis=1)


_SAMPLERS: dict[str, Callable[[np.random.Generator, int], _Samples]] = {
    "line": _sample_line,
    "line_outliers": _sample_line_with_outliers,
    "wave": _sample_wave,
    "plane": _sample_plane,
    "sparse": _sample_sparse,
}
REGRESSION_GENERATORS = tuple(_SAMPLERS)


def generate_regression_dataset(
    key: str, rng: np.random.Generator, row_count: int, noise: float
) -> Dataset:
    """Generate the dataset `key`, with normal errors whose standard deviation is 2·`noise`."""
    x, y = _SAMPLERS[key](rng, row_count)
    names = [format_subscript("x", index + 1) for index in range(x.shape[1])]
    return Dataset(key, x, tuple(map(Feature, names)), y + rng.normal(0, 2 * noise, row_count), ())
