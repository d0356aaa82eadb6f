"""Translated descriptions of a network's failure and of its remedy."""

import math

from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.core.descent.analysis.network_failures import FailureCause, NetworkFailure, Remedy
from descentlab.core.descent.config import RunConfig, TrainingConfig


def describe_failure(failure: NetworkFailure, config: TrainingConfig) -> str:
    """Return the cause, whose first words are the status's title, and then the remedy."""
    templates = {
        FailureCause.SYMMETRY: _(
            "Unbroken symmetry: the units of layer {layer} start equal and get equal gradients, so"
            " they never differ."
        ),
        FailureCause.LINEAR_LAYERS: _(
            "Linear layers: without a nonlinear activation, they add up to one linear model."
        ),
        FailureCause.DEAD_UNITS: _(
            "Dead ReLUs: {count} of the {units} units of layer {layer} are 0 on every row, so they"
            " get no gradient."
        ),
        FailureCause.SATURATION: _(
            "Saturation: {share} of the activations of layer {layer} are at a flat end of the"
            " curve, which passes almost no gradient."
        ),
        FailureCause.VANISHING_GRADIENTS: _(
            "Vanishing gradients: at layer 1, the gradient is only {ratio} times that at the"
            " output."
        ),
        FailureCause.EXPLODING_GRADIENTS: _(
            "Exploding gradients: the run diverged as the gradient of layer {layer} grew {ratio}"
            " times larger."
        ),
        FailureCause.STRONG_PENALTY: _(
            "Penalty too strong: it has pulled the weights almost to 0, so the output is nearly"
            " constant."
        ),
    }
    units = (*config.hidden_sizes, 1)[failure.layer]
    cause = templates[failure.cause].format(
        layer=failure.layer + 1,
        units=units,
        count=format_number(failure.measure * units),
        share=format_percent(min(failure.measure, 1.0), 0),
        ratio=format_number(failure.measure, 2),
    )
    return f"{cause} {_describe_remedy(failure.remedy, config)}"


def explain_failure(cause: FailureCause) -> str:
    """Return what `cause` means in plain language, for a tooltip."""
    return {
        FailureCause.SYMMETRY: _(
            "Units with the same weights compute the same thing and are corrected in the same way,"
            " so a whole layer acts as one unit at most. Random starting weights set them apart."
        ),
        FailureCause.LINEAR_LAYERS: _(
            "A weighted sum of weighted sums is another weighted sum. Only a nonlinear activation"
            " lets more layers do more than one."
        ),
        FailureCause.DEAD_UNITS: _(
            "A ReLU is flat below 0. Once a large step leaves a unit there for every row, no"
            " gradient can bring it back."
        ),
        FailureCause.SATURATION: _(
            "Far from 0, this activation is flat. Large weights or inputs push the units there,"
            " and then changing a weight hardly changes the loss."
        ),
        FailureCause.VANISHING_GRADIENTS: _(
            "On its way back, the gradient is multiplied by each layer's weights and slopes. When"
            " those are small, the first layers hardly learn."
        ),
        FailureCause.EXPLODING_GRADIENTS: _(
            "On its way back, the gradient is multiplied by each layer's weights. A long step"
            " enlarges those, which makes the next step longer still."
        ),
        FailureCause.STRONG_PENALTY: _(
            "Large weights cost more here than wrong predictions do, so the network gives up"
            " fitting the rows."
        ),
    }[cause]


def format_remedy(remedy: Remedy, config: TrainingConfig) -> str:
    """Return the settings in which `remedy` differs from `config`, as a short list."""
    remedied = RunConfig(training=config).apply_settings(remedy.settings).training
    parts = []
    if "activation" in remedy.settings:
        parts.append(get_choice_title(remedied, "activation"))
    if not remedy.settings.keys().isdisjoint(("init", "start")):
        parts.append(_("{name} weights").format(name=get_choice_title(remedied, "init")))
    if "optimizer" in remedy.settings:
        parts.append(get_choice_title(remedied, "optimizer"))
    if "strength" in remedy.settings:
        parts.append(f"λ\u00a0=\u00a0{format_number(remedied.penalty_strength)}")
    if remedied.learning_rate != config.learning_rate or not parts:
        parts.append(f"η\u00a0=\u00a0{format_number(remedied.learning_rate)}")
    return ", ".join(parts)


def _describe_remedy(remedy: Remedy | None, config: TrainingConfig) -> str:
    if remedy is None:
        return _("No remedy that was tried lowered the loss much.")
    if remedy.epoch_count < config.epochs:
        template = _("With {remedy}, a trial run of {epochs} epochs reached a loss of {loss}")
    else:
        template = _("With {remedy}, a trial run reached a loss of {loss}")
    text = template.format(
        remedy=format_remedy(remedy, config),
        epochs=format_count(remedy.epoch_count),
        loss=format_number(remedy.loss, 3),
    )
    if math.isfinite(remedy.failed_loss):
        text = _("{trial}, against {loss} here").format(
            trial=text, loss=format_number(remedy.failed_loss, 3)
        )
    return text + "."
