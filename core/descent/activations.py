"""Activation functions, with PyTorch's definitions and defaults.

A function takes the pre-activation z, and its derivative z and the activation a, as floats or as
arrays. The kernels compile them, NumPy code calls them on arrays, and exported scripts quote them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from descentlab.core.descent.elementwise import Real
from descentlab.core.i18n import N_
from descentlab.core.portable_math import erf

# The least-squares fit of artanh(erf(z/√2)) / z on [0, 5.5], in z², from the highest power.
_GELU_FIT = (-5.88943e-8, 2.86663e-6, -4.795435e-5, -5.502479e-5, 0.03636116, 0.7978746)


def tanh(z: Real) -> Real:
    return np.tanh(z)


def tanh_derivative(z: Real, a: Real) -> Real:
    return 1 - a * a


def relu(z: Real) -> Real:
    return np.maximum(z, 0.0)


def relu_derivative(z: Real, a: Real) -> Real:
    return np.where(z > 0, 1.0, 0.0)


def leaky_relu(z: Real) -> Real:
    return np.maximum(z, 0.01 * z)


def leaky_relu_derivative(z: Real, a: Real) -> Real:
    return np.where(z > 0, 1.0, 0.01)


def sigmoid(z: Real) -> Real:
    odds: Real = np.exp(-z)
    return 1 / (1 + odds)


def sigmoid_derivative(z: Real, a: Real) -> Real:
    return a * (1 - a)


def gelu(z: Real) -> Real:
    return z * (1 + erf(z * np.sqrt(0.5))) / 2


def approximate_gelu(z: Real) -> Real:
    """Return `gelu` within 1e-6, in the precision of `z`."""
    square = np.minimum(z * z, 25.0)
    series = _GELU_FIT[0] * square
    for coefficient in _GELU_FIT[1:-1]:
        series = (series + coefficient) * square
    return z * (0.5 + 0.5 * np.tanh(z * (series + _GELU_FIT[-1])))


def gelu_derivative(z: Real, a: Real) -> Real:
    density: Real = np.exp(-z * z / 2) * np.sqrt(0.5 / np.pi)
    return (1 + erf(z * np.sqrt(0.5))) / 2 + z * density


def identity(z: Real) -> Real:
    return z


def identity_derivative(z: Real, a: Real) -> Real:
    return 0 * z + 1.0


@dataclass(frozen=True)
class Activation:
    """Other code asks for these properties, never for the key."""

    title: str
    function: Callable[[Real], Real]
    derivative: Callable[[Real, Real], Real]
    formula: str
    derivative_formula: str
    torch_module: str  # Its class in `torch.nn`.
    output_range: tuple[float, float] | None = None  # If it saturates at both ends.
    can_die: bool = False  # Its derivative is exactly 0 on a whole side.
    has_kink: bool = False  # At z = 0.
    is_linear: bool = False
    approximation: Callable[[Real], Real] | None = None  # For float32, if `function` is slow in it.


ACTIVATIONS = {
    "tanh": Activation("tanh", tanh, tanh_derivative, "tanh(z)", "1 − a²", "Tanh", (-1.0, 1.0)),
    "relu": Activation(
        "ReLU", relu, relu_derivative, "max(0, z)", "[z > 0]", "ReLU", can_die=True, has_kink=True
    ),
    "leaky_relu": Activation(
        N_("Leaky ReLU"),
        leaky_relu,
        leaky_relu_derivative,
        "max(0.01z, z)",
        "[z > 0] + 0.01·[z ≤ 0]",
        "LeakyReLU",
        has_kink=True,
    ),
    "sigmoid": Activation(
        N_("Sigmoid"), sigmoid, sigmoid_derivative, "σ(z)", "a(1 − a)", "Sigmoid", (0.0, 1.0)
    ),
    "gelu": Activation(
        "GELU",
        gelu,
        gelu_derivative,
        "z·Φ(z)",
        "Φ(z) + z·φ(z)",
        "GELU",
        approximation=approximate_gelu,
    ),
    "linear": Activation(
        N_("None (linear)"), identity, identity_derivative, "z", "1", "Identity", is_linear=True
    ),
}
