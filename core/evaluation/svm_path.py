"""An SVM's solutions for increasing values of C, each warm-started from the previous.

The dual problem is: minimize ½ βᵀKβ − yᵀβ with Σβ = 0 and 0 ≤ yβ ≤ C·weight. From one C to the
next only a few rows join or leave the margin, so an active-set method needs a few dozen steps
where libsvm, starting from zero, needs up to hundreds of thousands.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from descentlab.core.arrays import FloatArray, IntArray

_TOLERANCE = 5e-5  # A twentieth of libsvm's.
_RIDGE = 4e-7  # Keeps the factor positive definite. It affects the steps, not the solution.
_MAX_UNCERTAIN_DECISION = 0.5  # Beyond it, libsvm's sign always agrees.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_SIGNATURE = "void(f8[:,::1], f8[:,::1], f8[::1], f8[::1], f8[::1], f8[::1], f8[:,::1], f8[:,::1])"
_CACHE = bool(numba.config.CACHE_DIR)  # type: ignore[attr-defined]
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # Compiles sooner.


def _kernel[F: Callable[..., object]](function: F) -> F:
    return cast(F, numba.njit(function, **_INNER, **_OPTIONS))


@_kernel
def _dot(first: FloatArray, second: FloatArray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += first[i] * second[i]
    return total


@_kernel
def _add_multiple(target: FloatArray, factor: float, source: FloatArray, size: int) -> None:
    for i in range(size):
        target[i] += factor * source[i]


@_kernel
def _solve_cholesky(factor: FloatArray, size: int, vector: FloatArray) -> None:
    """Overwrite `vector` with x, where factor · factorᵀ · x = vector."""
    for i in range(size):
        vector[i] = (vector[i] - _dot(factor[i], vector, i)) / factor[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] /= factor[i, i]
        _add_multiple(vector, -vector[i], factor[i], i)


@_kernel
def _append_factor_row(
    factor: FloatArray, free: IntArray, size: int, kernel_row: FloatArray, row: int
) -> None:
    """Extend the Cholesky factor of the free rows' kernel matrix by one row."""
    new = factor[size]
    for i in range(size):
        new[i] = (kernel_row[free[i]] - _dot(factor[i], new, i)) / factor[i, i]
    new[size] = np.sqrt(max(kernel_row[row] + _RIDGE - _dot(new, new, size), _RIDGE / 4))
    free[size] = row


@_kernel
def _delete_factor_row(factor: FloatArray, free: IntArray, size: int, index: int) -> None:
    """Delete row `index` of the Cholesky factor, and retriangularize it by Givens rotations."""
    for i in range(index, size - 1):
        free[i] = free[i + 1]
        for j in range(i + 2):
            factor[i, j] = factor[i + 1, j]
    for j in range(index, size - 1):
        length = np.sqrt(factor[j, j] ** 2 + factor[j, j + 1] ** 2)
        cosine, sine = factor[j, j] / length, factor[j, j + 1] / length
        for i in range(j, size - 1):
            left, right = factor[i, j], factor[i, j + 1]
            factor[i, j] = cosine * left + sine * right
            factor[i, j + 1] = cosine * right - sine * left


@_kernel
def _solve_with_sum(
    factor: FloatArray, size: int, vector: FloatArray, total: float, ones: FloatArray
) -> None:
    """`_solve_cholesky`, but up to a constant in `vector`, chosen so that x adds up to `total`."""
    for i in range(size):
        ones[i] = 1.0
    _solve_cholesky(factor, size, ones)
    _solve_cholesky(factor, size, vector)
    excess, weight = -total, 0.0
    for i in range(size):
        excess += vector[i]
        weight += ones[i]
    _add_multiple(vector, -excess / weight, ones, size)


@_kernel
def _solve_active_set(
    kernel: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    beta: FloatArray,
    gradient: FloatArray,
    factor: FloatArray,
    free: IntArray,
    size: int,
) -> tuple[int, float]:
    """Improve `beta` in place. Returns the number of free rows and the bias, NaN if unsolved."""
    rows = len(beta)
    direction, scratch, change = np.empty(rows), np.empty(rows), np.empty(rows)
    blocked = False
    for _ in range(200 + 2 * rows):
        bias = 0.0
        for i in range(size):
            bias -= gradient[free[i]] / size
        residual = 0.0
        for i in range(size):
            residual = max(residual, abs(gradient[free[i]] + bias))
        if size == 1 or not blocked:
            worst, violation = -1, max(_TOLERANCE, 2 * residual)
            for row in range(rows):
                residual_gradient = -(gradient[row] + bias)
                if (
                    abs(residual_gradient) > violation
                    and beta[row] != (upper_bounds if residual_gradient > 0 else lower_bounds)[row]
                ):
                    worst, violation = row, abs(residual_gradient)
            if worst >= 0:
                _append_factor_row(factor, free, size, kernel[worst], worst)
                size += 1
            elif residual <= _TOLERANCE:
                return size, bias

        for i in range(size):
            direction[i] = -(gradient[free[i]] + bias)
        _solve_with_sum(factor, size, direction, 0.0, scratch)
        for row in range(rows):
            change[row] = 0.0
        for i in range(size):
            _add_multiple(change, direction[i], kernel[free[i]], rows)
        slope, curvature = 0.0, 0.0
        for i in range(size):
            slope += direction[i] * (gradient[free[i]] + bias)
            curvature += direction[i] * change[free[i]]
        step, blocker = -slope / curvature if curvature > 0 else np.inf, -1
        for i in range(size):
            slack = (upper_bounds if direction[i] > 0 else lower_bounds)[free[i]] - beta[free[i]]
            if direction[i] != 0 and slack / direction[i] < step:
                step, blocker = slack / direction[i], i
        if not step < np.inf:
            break
        for i in range(size):
            beta[free[i]] += step * direction[i]
        _add_multiple(gradient, step, change, rows)
        blocked = blocker >= 0
        if blocked:
            beta[free[blocker]] = (upper_bounds if direction[blocker] > 0 else lower_bounds)[
                free[blocker]
            ]
            _delete_factor_row(factor, free, size, blocker)
            size -= 1
    return size, np.nan


@numba.njit(_SIGNATURE, nogil=True, cache=_CACHE, **_OPTIONS)
def solve_path(
    kernel: FloatArray,
    held_out: FloatArray,
    labels: FloatArray,
    weights: FloatArray,
    costs: FloatArray,
    beta: FloatArray,
    decisions: FloatArray,
    leverage: FloatArray,
) -> None:
    """Fill `decisions` and `leverage` (costs × held-out rows), from `beta`, solved for costs[0].

    Leverage is how far a decision value moves if every margin moves by one: it converts a
    solver's tolerance into an error bound. Unsolved rows are not written.
    """
    rows = len(beta)
    lower_bounds, upper_bounds, gradient = np.empty(rows), np.empty(rows), np.empty(rows)
    factor, free, size = np.empty((rows, rows)), np.empty(rows, np.int64), 0
    influence, scratch = np.empty(rows), np.empty(rows)
    for row in range(rows):
        gradient[row] = _dot(kernel[row], beta, rows) - labels[row]
        if 0 < abs(beta[row]) < costs[0] * weights[row] or (size == 0 and row == rows - 1):
            _append_factor_row(factor, free, size, kernel[row], row)
            size += 1

    for index in range(len(costs)):
        previous_cost, cost = costs[max(index - 1, 0)], costs[index]
        growth = 1.0
        for row in range(rows):
            if abs(beta[row]) >= previous_cost * weights[row]:
                growth = cost / previous_cost
        if index and growth == 1.0 and not np.isnan(decisions[index - 1, 0]):
            # No row is at its bound, so a larger C changes nothing.
            for row in range(len(held_out)):
                decisions[index, row] = decisions[index - 1, row]
                leverage[index, row] = leverage[index - 1, row]
            continue
        for row in range(rows):
            limit = labels[row] * cost * weights[row]
            lower_bounds[row], upper_bounds[row] = min(limit, 0.0), max(limit, 0.0)
            beta[row] = (
                limit if abs(beta[row]) >= previous_cost * weights[row] else growth * beta[row]
            )
            gradient[row] = growth * (gradient[row] + labels[row]) - labels[row]
        size, bias = _solve_active_set(
            kernel, lower_bounds, upper_bounds, beta, gradient, factor, free, size
        )
        # With no row well inside its bounds, the bias is any value in a range.
        max_slack = 0.0
        for i in range(size):
            slack = min(
                upper_bounds[free[i]] - beta[free[i]], beta[free[i]] - lower_bounds[free[i]]
            )
            max_slack = max(max_slack, slack)
        if np.isnan(bias) or max_slack < min(0.01 * cost, 0.1):
            continue
        for row in range(len(held_out)):
            decisions[index, row] = _dot(held_out[row], beta, rows) + bias
            leverage[index, row] = 0.0
            if abs(decisions[index, row]) < _MAX_UNCERTAIN_DECISION:
                for i in range(size):
                    influence[i] = held_out[row, free[i]]
                _solve_with_sum(factor, size, influence, 1.0, scratch)
                leverage[index, row] = np.sqrt(_dot(influence, influence, size))
