"""A network's values for pictures, in float32 wherever that draws the same picture."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.network import Network

_CHECKED_ROW_COUNT = 13  # A prime, so that on a grid the rows do not share a column.
_MIN_ROW_COUNT = 400  # With fewer, the check costs more than float32 saves.
_TOLERANCE = 1e-4  # Of the values' range.


@np.errstate(all="ignore")
def evaluate_for_drawing(
    evaluate: Callable[[Network, FloatArray, FloatArray], FloatArray],
    network: Network,
    parameters: FloatArray,
    design_matrix: FloatArray,
) -> FloatArray:
    """Return `evaluate(network, parameters, design_matrix)`, of shape (row_count, column_count).

    The result is float32, which is several times faster, if it matches float64 on a few rows. It
    does not after an overflow, or where a signal has vanished into a constant's last digits.
    """
    if len(design_matrix) >= _MIN_ROW_COUNT:
        arguments: list[Any] = [each.astype(np.float32) for each in (parameters, design_matrix)]
        values = evaluate(_approximate_network(network), *arguments)
        rows = np.s_[:: len(design_matrix) // _CHECKED_ROW_COUNT]
        expected = evaluate(network, parameters, design_matrix[rows])
        max_error = _TOLERANCE * (expected.max(axis=0) - expected.min(axis=0)).max()
        if np.abs(values[rows] - expected).max() <= max_error and np.isfinite(values).all():
            return values
    return evaluate(network, parameters, design_matrix)


@lru_cache(maxsize=16)
def _approximate_network(network: Network) -> Network:
    activation = network.activation
    function = activation.approximation or activation.function
    return replace(network, activation=replace(activation, function=function))
