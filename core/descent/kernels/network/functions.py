"""Every registered activation, loss and update rule, in portable form and called by index."""

from collections.abc import Callable

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.activations import ACTIVATIONS, Activation
from descentlab.core.descent.kernels.dispatch import create_dispatcher, jitable
from descentlab.core.descent.kernels.linear import COMPILED_LOSSES
from descentlab.core.descent.kernels.losses import create_loss_loop
from descentlab.core.descent.kernels.multi_output import COMPILED_MULTI_OUTPUT_LOSSES
from descentlab.core.descent.kernels.portable import make_portable
from descentlab.core.descent.kernels.update import (
    COMPILED_RULES,
    OptimizerState,
    RuleArguments,
    RuleDispatcher,
    UpdateArguments,
    apply_update,
)
from descentlab.core.descent.optimizers import Update, UpdateRule

COMPILED_ACTIVATIONS = list(ACTIVATIONS.values())

# The loops are inside the dispatch, so that each is vectorized.


def _create_activation_loop(
    activation: Activation,
) -> Callable[[FloatArray, FloatArray, bool], None]:
    function, derivative = make_portable(activation.function), make_portable(activation.derivative)

    def activate(sums: FloatArray, activations: FloatArray, needs_slopes: bool) -> None:
        for j in range(len(sums)):
            activations[j] = function(sums[j])
        if needs_slopes:
            for j in range(len(sums)):
                sums[j] = derivative(sums[j], activations[j])

    return activate


def _create_update_loop(
    rule: UpdateRule,
) -> Callable[[UpdateArguments, OptimizerState, float, float], None]:
    call_rule = create_dispatcher([make_portable(rule)])

    def run_rule(update: UpdateArguments, state: OptimizerState, rate: float, step: float) -> None:
        apply_update(call_rule, update, state, rate, step)

    return run_rule


# (index, (z, a, needs_slopes)): writes a, and if `needs_slopes` overwrites z with ∂a/∂z.
activate = create_dispatcher([_create_activation_loop(each) for each in COMPILED_ACTIVATIONS])
# (index, (f, y, parameter)): overwrites f with the derivative of each sample's loss.
apply_loss_derivative = create_dispatcher(
    [create_loss_loop(loss.derivative) for loss in COMPILED_LOSSES]
)
# (index, (f, y)) and (index, (f, y, derivatives)), for one sample with several outputs.
compute_multi_output_loss = create_dispatcher(
    [make_portable(loss.value) for loss in COMPILED_MULTI_OUTPUT_LOSSES]
)
write_multi_output_derivatives = create_dispatcher(
    [make_portable(loss.write_derivative) for loss in COMPILED_MULTI_OUTPUT_LOSSES]
)
_dispatch_rule = create_dispatcher([make_portable(rule) for rule in COMPILED_RULES])
_dispatch_update = create_dispatcher([_create_update_loop(rule) for rule in COMPILED_RULES])


@jitable
def run_update(
    _call_rule: RuleDispatcher,
    update: UpdateArguments,
    state: OptimizerState,
    rate: float,
    step: float,
) -> None:
    _dispatch_update(update.rule_index, (update, state, rate, step))


@jitable
def call_portable_rule(index: int, arguments: RuleArguments) -> Update:
    return _dispatch_rule(index, arguments)
