"""The two matrix products of a network's passes. `simd.py` gives the same digits in machine code.

A matrix is a flat array and the index of its first element. A product's shape is its row count,
the number of terms in each sum, and its column count.
"""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.kernels.dispatch import jitable

VECTOR_WIDTH = 4

type Matrix = tuple[FloatArray, int]


@jitable
def pad_to_vector(count: int) -> int:
    """Return the smallest multiple of `VECTOR_WIDTH` that is at least `count`."""
    return (count + VECTOR_WIDTH - 1) & -VECTOR_WIDTH


def multiply_matrices(
    left: Matrix,
    right: Matrix,
    result: Matrix,
    left_strides: tuple[int, int],
    shape: tuple[int, int, int],
) -> None:
    """Write `left` @ `right` to `result`, whose column count is a multiple of `VECTOR_WIDTH`.

    `left_strides` lead to the next row and to the next column. The others are in row-major order.
    """
    row_count, depth, column_count = shape
    total = np.zeros((row_count, column_count))
    for k, terms in enumerate(_get_rows(right, depth, column_count)):
        indices = left[1] + np.arange(row_count) * left_strides[0] + k * left_strides[1]
        total += np.outer(left[0][indices], terms)
    _get_rows(result, row_count, column_count)[:] = total


def add_row_products(
    left: Matrix, right: Matrix, result: Matrix, shape: tuple[int, int, int]
) -> None:
    """Add `left` @ `right`ᵀ to `result`. The number of terms is a multiple of `VECTOR_WIDTH`."""
    row_count, depth, column_count = shape
    terms = _get_rows(left, row_count, depth)[:, None] * _get_rows(right, column_count, depth)
    lanes = np.zeros((row_count, column_count, VECTOR_WIDTH))
    for k in range(0, depth, VECTOR_WIDTH):
        lanes += terms[..., k : k + VECTOR_WIDTH]
    first, second, third, fourth = np.moveaxis(lanes, -1, 0)
    _get_rows(result, row_count, column_count)[:] += (first + second) + (third + fourth)


def _get_rows(matrix: Matrix, row_count: int, column_count: int) -> FloatArray:
    return matrix[0][matrix[1] :][: row_count * column_count].reshape(row_count, column_count)
