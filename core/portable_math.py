"""Elementary functions whose digits are the same on every processor and operating system.

The last digit of the system's `exp` or `tanh` depends on the library and on fused multiply-add,
and a network's training can amplify it. These use only operations that IEEE 754 defines exactly.
They take floats or arrays, and have no branches, so that a compiled loop over them is vectorized.
"""

import math

import numpy as np
from numpy.typing import NDArray

from descentlab.core.arrays import BoolArray

type Real = float | NDArray[np.floating]

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k·_LN2_HIGH is exact.
_LOG2_E = 1.4426950408889634
_HALF_PI_LOW = 6.123233995736766e-17  # π/2 − `math.pi`/2.
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
# Adding this rounds to an integer k, and leaves k + the bias in the mantissa's lowest bits.
_ROUNDING_SHIFT = 1.5 * 2**_MANTISSA_BITS + _EXPONENT_BIAS
_EXPONENT_BITS = 40  # Of `power`: a trillion steps.

# Polynomial coefficients, from the highest power.
_ATANH_SERIES = tuple(2 / n for n in range(21, 1, -2))
_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, 0, -1))
_COSINE_SERIES = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))
# The Chebyshev approximation of exp(x²)·erfc(x) on [0, 6], in u = (2x − 3) / (x + 3).
_SCALED_ERFC_FIT = (
    *(-4.411755308833207e-11, 1.9929712439813907e-11, 9.296190395513445e-10),
    *(9.0135199241524e-10, -1.4446019547538735e-08, -3.487594946416519e-08),
    *(2.275343313717048e-07, 8.11846189379633e-07, -4.532602861489355e-06),
    *(-1.5153813043135906e-05, 0.00012716419793240742, 7.012531582712087e-05),
    *(-0.003956151636311382, 0.023308261232412288, -0.08162684513404354),
    *(0.2014388568192339, -0.3681515648982601, 0.32158541645431743),
)


def select(condition: bool | np.bool_ | BoolArray, if_true: Real, if_false: Real) -> Real:
    """`numpy.where` that returns a scalar for scalars."""
    return np.where(condition, if_true, if_false)[()]


def maximum(x: Real, y: Real) -> Real:
    """Return the larger value, or `x` if either is NaN."""
    return select(x < y, y, x)


def minimum(x: Real, y: Real) -> Real:
    """Return the smaller value, or `x` if either is NaN."""
    return select(y < x, y, x)


def sqrt(x: Real) -> Real:
    """Return the square root, which IEEE 754 defines exactly. Compiled, it is one instruction."""
    return np.sqrt(x)


def exp(x: Real) -> Real:
    """Return eˣ; 0 below −708.7 and infinity above 709.4."""
    scale, even, odd = _reduce_exponent(_clip(x, -709.0, 710.0))
    return scale * (1 + 2 * odd / (even - odd))


def tanh(x: Real) -> Real:
    """Return (e²ˣ − 1) / (e²ˣ + 1), with one division and no cancellation near 0."""
    scale, even, odd = _reduce_exponent(_clip(2 * x, -40.0, 40.0))
    below, above = scale - 1, scale + 1
    return (below * even + above * odd) / (above * even + below * odd)


def erf(x: Real) -> Real:
    """Return the error function, with an absolute error under 1e-15."""
    size = _clip(np.abs(x), 0.0, 6.0)
    scaled = _evaluate_polynomial(_SCALED_ERFC_FIT, (2 * size - 3) / (size + 3))
    complement = exp(-size * size) * scaled
    return select(x < 0, complement - 1, 1 - complement)


def log1p(x: Real) -> Real:
    """Return ln(1 + x) for x > −1."""
    total = 1 + x
    bits = np.float64(total).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)  # From √½ to √2.
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = ratio * square * _evaluate_polynomial(_ATANH_SERIES, square)
    rounding = (x - (total - 1)) / total
    result = exponent * _LN2_HIGH + (2 * ratio + (series + (exponent * _LN2_LOW + rounding)))
    return select(x < math.inf, result, x)


def power(base: Real, exponent: Real) -> Real:
    """Return `base` to a whole, non-negative `exponent`, by repeated squaring."""
    result: Real = 1.0
    bits = np.int64(exponent)
    for bit in range(_EXPONENT_BITS):  # A constant count, so that a compiled loop can hoist it.
        result = result * select((bits >> bit) & 1 == 1, base, 1.0)
        base = base * base
    return result


def sin(x: Real) -> Real:
    """Return the sine, with an absolute error under 2e-16 + 4e-17·|x|."""
    return _compute_shifted_sine(x, 0)


def cos(x: Real) -> Real:
    """Return the cosine, as accurately as `sin`."""
    return _compute_shifted_sine(x, 1)


def _clip(x: Real, low: float, high: float) -> Real:
    return select(x > high, high, select(x < low, low, x))


def _reduce_exponent(x: Real) -> tuple[Real, Real, Real]:
    """Return (2ᵏ, q, p) with eˣ = 2ᵏ·(q + p) / (q − p), the Padé approximant of order 6."""
    shifted = x * _LOG2_E + _ROUNDING_SHIFT
    exponent = shifted - _ROUNDING_SHIFT
    remainder = x - exponent * _LN2_HIGH - exponent * _LN2_LOW
    square = remainder * remainder
    scale = np.int64(np.float64(shifted).view(np.int64) << _MANTISSA_BITS).view(np.float64)
    even = ((square + 840) * square + 75600) * square + 665280
    return scale, even, ((42 * square + 10080) * square + 332640) * remainder


def _evaluate_polynomial(coefficients: tuple[float, ...], x: Real) -> Real:
    value: Real = coefficients[0]
    for index in range(1, len(coefficients)):
        value = value * x + coefficients[index]
    return value


def _compute_shifted_sine(x: Real, quarter_turns: int) -> Real:
    angle = np.fmod(x, 2 * math.pi)
    quadrant = np.rint(angle / (math.pi / 2))
    angle = angle - quadrant * (math.pi / 2) - quadrant * _HALF_PI_LOW
    square, quadrant = angle * angle, (quadrant + quarter_turns) % 4
    sine = angle + angle * square * _evaluate_polynomial(_SINE_SERIES, square)
    value = select(quadrant % 2 == 0, sine, _evaluate_polynomial(_COSINE_SERIES, square))
    return select(quadrant < 2, value, -value)
