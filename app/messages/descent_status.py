"""Translated descriptions of a run's outcome."""

import math

import numpy as np

from descentlab.app.messages.descent_names import get_status_name
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.local_status import describe_local_status, explain_local_status
from descentlab.app.messages.network_status import describe_failure, explain_failure
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.core.descent.analysis.convergence import RELATIVE_TOLERANCE, Diagnosis
from descentlab.core.descent.analysis.divergence import DivergenceCause, identify_divergence_cause
from descentlab.core.descent.analysis.rate_estimates import is_rate_invariant
from descentlab.core.descent.analysis.run_analysis import RunAnalysis
from descentlab.core.descent.errors import NewtonNeedsSmoothPenaltyError
from descentlab.core.descent.losses import LOSSES
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.softmax.risk import SoftmaxRisk
from descentlab.core.descent.training.run import Run


def describe_status(analysis: RunAnalysis) -> str:
    """Return the status, followed by the cautions that qualify it."""
    return " ".join([_describe_status(analysis), *_list_qualifications(analysis)])


def explain_status(analysis: RunAnalysis) -> str:
    """Return what the run's status means in plain language, for a tooltip."""
    if analysis.failure is not None:
        return explain_failure(analysis.failure.cause)
    if analysis.optimum is None and (text := explain_local_status(analysis.diagnosis.status)):
        return text
    if (
        isinstance(analysis.run.objective, SoftmaxRisk)
        and analysis.diagnosis.status != "no_optimum"
    ):
        return f"{_explain_diagnosis(analysis)} {describe_softmax_optimum(analysis.run.objective)}"
    return _explain_diagnosis(analysis)


def describe_softmax_optimum(risk: EmpiricalRisk) -> str:
    """Return which of the equally good minimizers is reported."""
    if risk.penalty.l1:
        return _(
            "Adding one number to every class's bias changes no probability. The optimum shown is"
            " the one whose biases sum to zero."
        )
    return _(
        "Adding the same weights to every class changes no probability. The optimum shown is the"
        " one whose weights sum to zero over the classes."
    )


def _explain_diagnosis(analysis: RunAnalysis) -> str:
    explanations = {
        "converged": _(
            "The loss, which says how wrong the model is, has reached almost its lowest possible"
            " value and stays there, so more epochs would change little."
        ),
        "descending": _(
            "The loss, which says how wrong the model is, has not yet settled at its lowest"
            " possible value. More epochs, or another learning rate, can take it further."
        ),
        "oscillating": _(
            "The loss, which says how wrong the model is, goes up and down instead of settling,"
            " because the steps keep jumping past the best weights."
        ),
        "diverged": _(
            "The loss, which says how wrong the model is, became huge instead of falling, so these"
            " weights are useless. The usual cause is a learning rate that is too large."
        ),
        "no_optimum": _(
            "The loss says how wrong the model is. Here larger weights always lower it a little"
            " more, so no weights are the best and training never finishes by itself."
        ),
    }
    return explanations[analysis.diagnosis.status]


def list_run_cautions(analysis: RunAnalysis) -> list[str]:
    """Return the parts of `describe_status` that warn against relying on the final weights."""
    is_benign = analysis.diagnosis.status in ("converged", "descending", "local_minimum")
    is_benign &= analysis.failure is None
    return [*([] if is_benign else [_describe_status(analysis)]), *_list_qualifications(analysis)]


def _describe_status(analysis: RunAnalysis) -> str:
    if analysis.failure is not None:
        return describe_failure(analysis.failure, analysis.run.config)
    if analysis.diagnosis.status == "diverged":
        return _describe_divergence(analysis)
    if analysis.optimum is None:
        return describe_local_status(analysis.run, analysis.diagnosis)
    return _describe_diagnosis(analysis.diagnosis, analysis.run, analysis.optimum)


def _list_qualifications(analysis: RunAnalysis) -> list[str]:
    run, optimum, config = analysis.run, analysis.optimum, analysis.run.config
    sentences = (
        [format_message(NewtonNeedsSmoothPenaltyError())] if config.is_newton_with_l1 else []
    )
    if analysis.diagnosis.status == "diverged":
        return sentences
    has_risen = (
        run.losses[-1] > run.losses[0] + RELATIVE_TOLERANCE * abs(run.losses[0])
        and not analysis.diagnosis.ends_within_tolerance
    )
    if has_risen and not run.objective.is_scale_invariant:
        template = _("This run raised the loss from {start} to {loss}.")
        start, loss = format_number(run.losses[0]), format_number(run.losses[-1])
        sentences.append(template.format(start=start, loss=loss))
    sentences += _list_stability_warnings(analysis)
    if run.is_finished and run.epoch_count < config.epochs:
        template = _("The tolerance stopped it after epoch {epoch}.")
        sentences.append(template.format(epoch=format_count(run.epoch_count)))
    if isinstance(run.objective, SoftmaxRisk):
        return sentences  # Its optimum is never unique, which is a convention and no caution.
    if optimum is not None and optimum.point is not None and not optimum.is_unique:
        sentences.append(_("The optimum is not unique: other weights reach the same loss."))
    elif run.objective.is_scale_invariant:
        sentences.append(_("Only zero weights reach that loss, and they separate nothing."))
    return sentences


def get_status_title(analysis: RunAnalysis) -> str:
    """Return the first words of `describe_status`."""
    if analysis.optimum is None:
        return _describe_status(analysis).partition(":")[0]
    if analysis.diagnosis.status == "descending":
        return _get_descending_texts(analysis.diagnosis, analysis.run)[0]
    return get_status_name(analysis.diagnosis.status)


def _list_stability_warnings(analysis: RunAnalysis) -> list[str]:
    limit = analysis.stable_rate_limit
    if limit is None or analysis.run.max_base_rate <= limit:
        return []
    return [
        _("Learning rates above 2/λmax = {limit} are unstable.").format(limit=format_number(limit))
    ]


def _describe_divergence(analysis: RunAnalysis) -> str:
    run, cause = analysis.run, identify_divergence_cause(analysis.run)
    if cause is DivergenceCause.INITIAL_OVERFLOW:
        return _("Diverged: the loss overflows at the starting weights. Start nearer to zero.")
    if cause is DivergenceCause.UNDEFINED_START:
        return _("Undefined: the function has no value at the start. Move the start.")
    if cause is DivergenceCause.UNDEFINED_POINT:
        return _(
            "Diverged: by step {step}, the run reached a point where the function or its"
            " derivative is undefined."
        ).format(step=format_count(run.step_count))
    if cause is DivergenceCause.UNBOUNDED_BELOW:
        return _(
            "Diverged: the loss kept falling until it overflowed in epoch {epoch}. The function may"
            " have no minimum."
        ).format(epoch=format_count(run.epoch_count))
    reasons = {
        DivergenceCause.OVERSHOOT: _("each step overshoots"),
        DivergenceCause.MINIBATCH_OVERSHOOT: _("a step overshoots on the rows that it uses"),
        DivergenceCause.MOMENTUM_OVERSHOOT: _("with their momentum, the steps overshoot"),
        DivergenceCause.PENALTY_OVERSHOOT: _("the steps overshoot on the L2 penalty alone"),
        DivergenceCause.NORMALIZED_STEP: _(
            "this optimizer's steps do not shrink with the gradient and are too long for these"
            " features"
        ),
        DivergenceCause.VANISHING_CURVATURE: _(
            "Newton's step overshot where the loss has almost no curvature"
        ),
        DivergenceCause.ILL_CONDITIONED_HESSIAN: _(
            "the Hessian is nearly singular and Newton's step magnifies rounding errors"
        ),
    }
    if math.isfinite(run.losses[-1]):
        template = _("Diverged: {reason}, so the loss grew from {start} to {loss}.")
    else:
        template = _("Diverged: {reason}, and the loss overflowed in epoch {epoch}.")
    start, loss = format_number(run.losses[0]), format_number(run.losses[-1])
    epoch = format_count(run.epoch_count)
    sentences = [template.format(reason=reasons[cause], start=start, loss=loss, epoch=epoch)]
    sentences += _list_stability_warnings(analysis)
    if (rate := analysis.stable_learning_rate) is not None:
        sentences.append(_("A learning rate of {rate} works.").format(rate=format_number(rate)))
    return " ".join(sentences)


def _describe_diagnosis(diagnosis: Diagnosis, run: Run, optimum: Optimum) -> str:
    if diagnosis.status == "no_optimum":
        template = _get_no_optimum_template(run, optimum)
    elif diagnosis.status == "converged":
        template = _get_converged_template(diagnosis, run, optimum)
    elif diagnosis.status == "descending":
        template = _get_descending_texts(diagnosis, run)[1]
    elif is_rate_invariant(run.objective, run.config):
        template = _(
            "Oscillating {gap} above the best possible loss: the perceptron moves for as long as"
            " any row is misclassified. If no boundary separates the classes, use the hinge or"
            " the logistic loss."
        )
    elif run.steps_per_epoch > 1:
        template = _(
            "Oscillating {gap} above the best possible loss: each step follows only some of the"
            " rows. Lower the learning rate, or let a schedule lower it."
        )
    elif LOSSES[run.config.loss].kink is not None:
        template = _(
            "Oscillating {gap} above the best possible loss: the steps jump across a corner of"
            " the loss. Lower the learning rate, or let a schedule lower it."
        )
    else:
        template = _(
            "Oscillating {gap} above the best possible loss: the steps jump across the valley."
            " Lower the learning rate."
        )
    return template.format(
        gap=format_number(diagnosis.gap, 2),
        best=format_number(optimum.loss),
        jitter=format_number(diagnosis.jitter, 2),
    )


def _get_no_optimum_template(run: Run, optimum: Optimum) -> str:
    if isinstance(run.objective, EmpiricalRisk) and not np.ptp(run.objective.data.targets):
        return _("No optimum: all rows are of one class, so the loss falls as the bias grows.")
    if isinstance(run.objective, SoftmaxRisk) and run.objective.has_empty_class:
        return _(
            "No optimum: a class has no training rows, so the loss falls toward {best} for as"
            " long as that class's bias decreases."
        )
    if optimum.loss == 0:
        return _(
            "No optimum: the classes can be separated, so the loss falls toward 0 for as long as"
            " the weights grow. A penalty gives it a minimum."
        )
    return _(
        "No optimum: some rows can be separated from the rest, so the loss falls toward {best}"
        " for as long as the weights grow. A penalty gives it a minimum."
    )


def _get_converged_template(diagnosis: Diagnosis, run: Run, optimum: Optimum) -> str:
    if optimum.loss <= diagnosis.absolute_tolerance:
        return _("Converged: the loss has all but reached 0, the best possible.")
    if run.steps_per_epoch > 1 and diagnosis.jitter > 0:
        return _(
            "Converged: within 1% of the best possible loss, {best}. It still jitters by {jitter},"
            " because each step follows only some of the rows."
        )
    return _("Converged: within 1% of the best possible loss, {best}.")


def _get_descending_texts(diagnosis: Diagnosis, run: Run) -> tuple[str, str]:
    """Return the title and the sentence template of a run that has not converged."""
    if diagnosis.ends_within_tolerance:
        return _("Almost converged"), _(
            "Almost converged: within 1% of the best possible loss, {best}, but not yet for the"
            " whole last tenth of the epochs."
        )
    if run.losses[-1] >= run.losses[-2]:
        return _("Not settled"), _(
            "Not settled: {gap} above the best possible loss, and the last epoch gained nothing."
        )
    return get_status_name("descending"), _("Still descending: {gap} above the best possible loss.")
