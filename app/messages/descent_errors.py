"""Translated messages for the errors of a descent problem and its settings."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.templates import truncate_text
from descentlab.core.descent import errors
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.errors import UnknownChoiceError


@format_message.register
def _describe_unknown_choice(error: UnknownChoiceError) -> str:
    return _("{setting} must be one of {choices}, not “{value}”.").format(
        setting=error.setting,
        choices=", ".join(error.choices),
        value=truncate_text(str(error.value)),
    )


@format_message.register
def _describe_wrong_length(error: errors.WrongLengthError) -> str:
    if error.setting == "start":
        template = _("The start needs {needed} weights, bias first, not {given}.")
    else:
        template = _("The number of this optimizer's parameters is {needed}, not {given}.")
    return template.format(needed=error.expected_length, given=error.length)


@format_message.register
def _describe_newton_needs_batch(_error: errors.NewtonNeedsBatchError) -> str:
    return _("Newton's method needs the curvature of all rows at once. Use the batch mode.")


@format_message.register
def _describe_newton_needs_curvature(_error: errors.NewtonNeedsCurvatureError) -> str:
    return _(
        "Newton's method needs curvature, and this loss is made of flat pieces."
        " Use the squared or the logistic loss."
    )


@format_message.register
def _describe_newton_with_l1(_error: errors.NewtonNeedsSmoothPenaltyError) -> str:
    return _(
        "Newton's method needs curvature, and the L1 penalty has a corner at 0 that its steps"
        " jump across. Use the L2 penalty or another optimizer."
    )


@format_message.register
def _describe_too_many_weights(error: errors.TooManyParametersError) -> str:
    if error.is_newton_limit:
        template = _(
            "Newton's method takes up to {limit} weights, and this model has {weights}."
            " Use fewer features or another optimizer."
        )
    else:
        template = _(
            "The model would have {weights} weights, and the limit is {limit}. Use fewer features."
        )
    return template.format(
        weights=format_count(error.parameter_count), limit=format_count(error.limit)
    )


@format_message.register
def _describe_problem_too_large(error: errors.ProblemTooLargeError) -> str:
    return _(
        "{rows} rows with {weights} weights make more than {limit} numbers."
        " Use fewer rows or features."
    ).format(
        rows=format_count(error.shape[0]),
        weights=format_count(error.shape[1]),
        limit=format_count(error.limit),
    )


@format_message.register
def _describe_values_too_large(error: errors.ValuesTooLargeError) -> str:
    return _(
        "A feature reaches {largest}, and above {limit} the loss cannot be computed."
        " Standardize the features, or check the table for a mistyped value."
    ).format(largest=format_number(error.magnitude, 3), limit=format_number(error.limit))


@format_message.register
def _describe_target_too_large(error: errors.TargetTooLargeError) -> str:
    return _(
        "The target reaches {largest}, and above {limit} the loss cannot be computed."
        " Give it in a larger unit, or check the table for a mistyped value."
    ).format(largest=format_number(error.magnitude, 3), limit=format_number(error.limit))


@format_message.register
def _describe_too_few_training_rows(error: errors.TooFewTrainingRowsError) -> str:
    return _(
        "Training needs at least 2 rows and has {rows}. Add rows or lower the test size."
    ).format(rows=error.row_count)


@format_message.register
def _describe_unordered_rate_changes(error: errors.UnorderedRateChangesError) -> str:
    return _(
        "The steps of the rate changes must increase, from 1 to 10¹⁵, and they are {steps}."
    ).format(steps=", ".join(map(str, error.steps)))


@format_message.register
def _describe_invalid_hidden_layers(error: errors.InvalidHiddenLayersError) -> str:
    if len(error.sizes) > error.max_layers:
        template = _("A network can have up to {limit} hidden layers, not {count}.")
        return template.format(limit=error.max_layers, count=format_count(len(error.sizes)))
    size = next(size for size in error.sizes if not 1 <= size <= error.max_units)
    template = _("A hidden layer can have from 1 to {limit} units, not {count}.")
    return template.format(limit=error.max_units, count=format_count(size))


@format_message.register
def _describe_network_with_newton(_error: errors.NetworkNeedsFirstOrderError) -> str:
    return _(
        "Newton's method seeks any point with a zero gradient, and for a network most of those are"
        " saddles. Use another optimizer."
    )


@format_message.register
def _describe_not_in_pytorch(error: errors.NotInPyTorchError) -> str:
    if error.setting == "model":
        return _("A PyTorch script is only for a neural network. Export the NumPy script.")
    template = _("PyTorch has no counterpart of this run's “{setting}”. Export the NumPy script.")
    return template.format(setting=_(TrainingConfig.get_specs()[error.setting].label))
