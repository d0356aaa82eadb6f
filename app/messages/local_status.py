"""Translated descriptions of a run whose objective has no known global minimum."""

import numpy as np

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.core.descent.analysis.convergence import Diagnosis, Status
from descentlab.core.descent.analysis.divergence import is_running_away
from descentlab.core.descent.analysis.local_diagnosis import has_random_steps
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.run import Run


def describe_local_status(run: Run, diagnosis: Diagnosis) -> str:
    """Return the sentences for any status except "diverged". Their first words are the title."""
    geometry = diagnosis.geometry
    return _get_template(run, diagnosis).format(
        loss=format_number(run.losses[-1]),
        gradient=format_number(geometry.gradient_norm if geometry else np.nan, 2),
        jitter=format_number(diagnosis.jitter, 2),
    )


def explain_local_status(status: Status) -> str | None:
    """Return what `status` means without a known minimum, or None if it means the same with one."""
    explanations = {
        "local_minimum": _(
            "No small change lowers the loss any further. Another start may end somewhere lower:"
            " the lowest point of this surface is not known."
        ),
        "saddle": _(
            "The gradient is zero here, so the steps stop, but this is not a minimum: in some"
            " direction the loss falls. A slightly different start, or noise, leads away from it."
        ),
        "plateau": _(
            "The surface is almost flat here, so the gradient is tiny and the steps barely move,"
            " although it may be lower elsewhere."
        ),
        "descending": _(
            "The loss has not yet settled at a minimum. More epochs, or another learning rate, can"
            " take it further."
        ),
        "oscillating": _(
            "The loss no longer falls, but the steps keep jumping from side to side instead of"
            " settling."
        ),
    }
    return explanations.get(status)


def _get_template(run: Run, diagnosis: Diagnosis) -> str:
    if diagnosis.status == "local_minimum":
        return _(
            "Local minimum: the loss is {loss}, and no nearby point is lower. A lower one may lie"
            " elsewhere."
        )
    if diagnosis.status == "saddle":
        return _get_saddle_template(run, diagnosis)
    if diagnosis.status == "plateau":
        return _(
            "Plateau: the surface is almost flat at a loss of {loss}. The gradient's length is"
            " only {gradient}, so the steps barely move."
        )
    if diagnosis.status == "oscillating":
        if has_random_steps(run):
            return _(
                "Oscillating near a loss of {loss}: each step follows a noisy gradient. Lower the"
                " learning rate, or let a schedule lower it."
            )
        return _(
            "Oscillating near a loss of {loss}: the steps jump across the valley. Lower the"
            " learning rate."
        )
    if run.losses[-1] >= run.losses[-2]:
        return _(
            "Not settled: the loss is {loss}, and the last epoch gained nothing. The gradient's"
            " length is {gradient}."
        )
    if is_running_away(run):
        return _(
            "Still descending: the loss is {loss} and falls ever faster. It may have no minimum."
        )
    return _("Still descending: the loss is {loss}, and the gradient's length is {gradient}.")


def _get_saddle_template(run: Run, diagnosis: Diagnosis) -> str:
    if diagnosis.geometry and diagnosis.geometry.kind == "local_maximum":
        template = _(
            "Local maximum: the gradient vanishes at a loss of {loss}, but every nearby point is"
            " lower."
        )
    else:
        template = _(
            "Saddle point: the gradient vanishes at a loss of {loss}, but the surface still falls"
            " in some direction."
        )
    if OPTIMIZERS[run.config.optimizer].uses_hessian:
        return template + " " + _("Newton's method seeks any point with a zero gradient.")
    return template + " " + _("Move the start a little to leave it.")
