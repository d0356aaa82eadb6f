"""The step loop, which joins an objective's gradient, the update and the recording."""

from collections.abc import Callable
from typing import NamedTuple

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.recording import Recorder, copy_to_row, record_state
from descentlab.core.descent.kernels.update import (
    OptimizerState,
    RuleDispatcher,
    UpdateArguments,
    apply_proximal_update,
    apply_update,
    solve_in_place,
)


class Batch(NamedTuple):
    """The samples `order[begin:end]`, or those from `begin` to `end` if `order` is empty."""

    order: IntArray
    begin: int
    end: int
    step: int  # The number, from 1, of the step that uses the batch.


class EpochBlock(NamedTuple):
    """Consecutive epochs. Each array has one row for each."""

    first_epoch: int
    sample_count: int
    batch_size: int
    learning_rates: FloatArray
    sample_orders: IntArray  # No columns in batch mode.
    end_parameters: FloatArray  # Output: the parameters after each epoch.


# (objective, update, epochs, state, recorder, steps already taken, step to stop after)
type StepKernel[ObjectiveT] = Callable[
    [ObjectiveT, UpdateArguments, EpochBlock, OptimizerState, Recorder, int, int], None
]


def create_step_kernel[ObjectiveT](
    write_gradient: Callable[[ObjectiveT, FloatArray, Batch, FloatArray], None],
    write_hessian: Callable[[ObjectiveT, FloatArray, FloatArray], None] | None,
    call_rule: RuleDispatcher,
    run_plain_sgd: Callable[[ObjectiveT, FloatArray, Batch, float], None] | None = None,
    run_update: Callable[
        [RuleDispatcher, UpdateArguments, OptimizerState, float, float], None
    ] = apply_update,
) -> StepKernel[ObjectiveT]:
    """Return the step loop for one kind of objective.

    Args:
        write_gradient: Writes the gradient of (objective, parameters, batch) to its last argument.
        write_hessian: Writes the Hessian of (objective, parameters) to its last argument.
            None if Newton's method does not apply.
        call_rule: Calls the update rule with the given index.
        run_plain_sgd: Takes one plain step for each sample of a batch, at the given rate.
        run_update: `apply_update`, or a faster equivalent.
    """

    def run_steps(
        objective: ObjectiveT,
        update: UpdateArguments,
        epochs: EpochBlock,
        state: OptimizerState,
        recorder: Recorder,
        step: int,
        last_step: int,
    ) -> None:
        sample_count, batch_size = epochs.sample_count, epochs.batch_size
        steps_per_epoch = (sample_count + batch_size - 1) // batch_size
        epoch = step // steps_per_epoch - epochs.first_epoch
        begin = step % steps_per_epoch * batch_size
        record_index = recorder.next_index
        while step < last_step:
            order, learning_rate = epochs.sample_orders[epoch], epochs.learning_rates[epoch]
            is_recording = record_index < len(recorder.steps)
            record_step = recorder.steps[record_index] if is_recording else last_step
            if update.is_plain_sgd and run_plain_sgd is not None:
                end = min(begin + min(last_step, record_step) - step, sample_count)
                batch = Batch(order, begin, end, step + 1)
                run_plain_sgd(objective, state.parameters, batch, learning_rate)
                step += end - begin
            else:
                end = min(begin + batch_size, sample_count)
                batch = Batch(order, begin, end, step + 1)
                write_gradient(objective, state.parameters, batch, update.gradient)
                if write_hessian is not None and len(update.hessian):
                    write_hessian(objective, state.parameters, update.hessian)
                    solve_in_place(update.hessian, update.gradient)
                step += 1
                if len(update.l1_strengths):
                    fraction = (end - begin) / sample_count
                    apply_proximal_update(
                        call_rule, update, state, learning_rate, float(step), fraction
                    )
                else:
                    run_update(call_rule, update, state, learning_rate, float(step))
            if is_recording and step == record_step:
                record_state(state, recorder.history, record_index)
                record_index += 1
            begin = end
            if end == sample_count:
                copy_to_row(state.parameters, epochs.end_parameters, epoch)
                epoch, begin = epoch + 1, 0

    return run_steps
