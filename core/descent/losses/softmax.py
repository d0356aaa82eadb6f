"""The softmax loss: the cross-entropy of one output per class, computed stably."""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import Real, exp
from descentlab.core.descent.losses.base import MultiOutputLoss
from descentlab.core.i18n import N_


def find_largest(outputs: FloatArray) -> Real:
    largest = outputs[0]
    for k in range(1, len(outputs)):
        largest = np.maximum(largest, outputs[k])
    return largest  # type: ignore[no-any-return]


def softmax_loss(outputs: FloatArray, target: Real) -> Real:
    """−ln softmax(f)[y], arranged so that it cannot overflow and a tiny loss keeps its digits."""
    largest, others, own = find_largest(outputs), 0.0, 0.0
    for k in range(len(outputs)):
        shifted = outputs[k] - largest
        others = others + np.exp(shifted) * (target != k)
        own = own + shifted * (target == k)
    return np.log1p(others + (np.exp(own) - 1)) - own  # type: ignore[no-any-return]


def write_softmax(outputs: FloatArray, probabilities: FloatArray) -> None:
    """Write pₖ = exp(fₖ) / Σ exp(f). Subtracting the largest output prevents overflow."""
    largest, total = find_largest(outputs), 0.0
    for k in range(len(outputs)):
        probabilities[k] = exp(outputs[k] - largest)
        total = total + probabilities[k]
    for k in range(len(outputs)):
        probabilities[k] /= total


def write_softmax_derivative(outputs: FloatArray, target: Real, derivatives: FloatArray) -> None:
    """Write each class's probability, minus 1 for the class `target`."""
    write_softmax(outputs, derivatives)
    for k in range(len(outputs)):
        derivatives[k] -= 1.0 * (target == k)


def softmax(outputs: FloatArray) -> FloatArray:
    probabilities = np.empty(outputs.shape)
    write_softmax(outputs, probabilities)
    return probabilities


def softmax_derivative(outputs: FloatArray, target: Real) -> FloatArray:
    derivatives = np.empty(outputs.shape)
    write_softmax_derivative(outputs, target, derivatives)
    return derivatives


def softmax_second_derivative(outputs: FloatArray, target: Real) -> FloatArray:
    """diag(p) − ppᵀ, on the first two axes."""
    probabilities = softmax(outputs)
    curvatures = -probabilities[:, None] * probabilities
    for k in range(len(outputs)):
        curvatures[k, k] = 0.0
        curvatures[k, k] = -curvatures[k].sum(axis=0)  # pₖ·(1 − pₖ) without cancellation.
    return curvatures


LOSS = MultiOutputLoss(
    "softmax",
    N_("Softmax"),
    sort_order=8,
    value=softmax_loss,
    derivative=softmax_derivative,
    second_derivative=softmax_second_derivative,
    formula="E = −ln softmax(f)[y]",
    derivative_formula="eₖ = pₖ − [y = k]",
    tasks=(Task.MULTICLASS,),
    link=softmax,
    curvature_bound=0.5,
    attains_minimum=False,
    write_derivative=write_softmax_derivative,
    helpers=(find_largest, write_softmax),
)
