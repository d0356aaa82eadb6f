"""Translated messages for a printed run that cannot be checked."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.registry import format_message
from descentlab.core.descent.check import errors


@format_message.register
def _describe_no_numbers(_error: errors.NoNumbersError) -> str:
    return _(
        "There are no numbers to check. Give the weights or the losses that your code printed."
    )


@format_message.register
def _describe_ragged_row(error: errors.RaggedRowError) -> str:
    return _("Row {row} of your run has {count} numbers, and the others have {expected}.").format(
        row=format_count(error.row), count=error.count, expected=error.expected_count
    )


@format_message.register
def _describe_omitted_columns(_error: errors.OmittedColumnsError) -> str:
    return _(
        "NumPy replaced some weights with “...”. Save the history with numpy.save or numpy.savetxt."
    )


@format_message.register
def _describe_not_numeric(error: errors.NotNumericArrayError) -> str:
    return _(
        "Your run must be an array of real numbers, with rows of equal length and without pickled"
        " objects ({reason})."
    ).format(reason=error.reason.rstrip("."))


@format_message.register
def _describe_too_large(error: errors.RunTooLargeError) -> str:
    return _("Your run is longer than {limit} characters. Check its first steps.").format(
        limit=format_count(error.limit)
    )


@format_message.register
def _describe_wrong_column_count(error: errors.WrongColumnCountError) -> str:
    return _(
        "Each row of your run has {count} numbers, and this model has {weights} weights, counting"
        " the bias. Choose the same data and features as your code. Name a column of losses “loss”."
    ).format(count=error.column_count, weights=error.parameter_count)


@format_message.register
def _describe_random_gradient(_error: errors.RandomGradientError) -> str:
    return _(
        "With dropout or gradient noise, your code draws other random numbers than the app."
        " Turn it off in both to check the run."
    )


@format_message.register
def _describe_too_long(error: errors.TooLongToCheckError) -> str:
    return _(
        "Your first row comes after {step} steps, and here at most {limit} can be replayed."
        " Print earlier steps too."
    ).format(step=format_count(error.step), limit=format_count(error.limit))
