"""Every registered loss of one output, in loops that are vectorized when compiled."""

from collections.abc import Callable

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.kernels.dispatch import create_dispatcher, jitable, with_parameter
from descentlab.core.descent.kernels.linear import COMPILED_LOSSES
from descentlab.core.descent.kernels.portable import make_portable
from descentlab.core.descent.losses.base import ParametricFunction, SampleFunction


def create_loss_loop(original: SampleFunction) -> Callable[[FloatArray, FloatArray, float], None]:
    """Return a function of (outputs, targets, parameter) that applies `original` in place."""
    function: Callable[[Real, Real, float], Real]
    if isinstance(original, ParametricFunction):
        function = make_portable(original.function)
    else:
        function = jitable(with_parameter(make_portable(original)))

    def apply_loss(outputs: FloatArray, targets: FloatArray, parameter: float) -> None:
        for j in range(len(outputs)):
            outputs[j] = function(outputs[j], targets[j], parameter)

    return apply_loss


# (index, (f, y, parameter)): overwrites f with each sample's loss.
apply_loss = create_dispatcher([create_loss_loop(loss.value) for loss in COMPILED_LOSSES])


def write_losses(
    loss_index: int, outputs: FloatArray, targets: FloatArray, parameter: float
) -> None:
    """Overwrite `outputs`, of shape (vector_count, len(targets)), with each sample's loss."""
    for index in range(len(outputs)):  # Numba would iterate over rows of an unknown stride.
        apply_loss(loss_index, (outputs[index], targets, parameter))
