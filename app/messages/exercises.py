"""The translated names, notes and feedback of exercises."""

from collections.abc import Sequence

from descentlab.app.messages.check import FAULT_TEXTS
from descentlab.app.messages.i18n import _
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.templates import truncate_text
from descentlab.core.descent.exercises.questions import Exclusion, NoVariantError, Question
from descentlab.core.descent.exercises.samplers import Adaptation
from descentlab.core.i18n import N_

# In place of the entries of `FAULT_TEXTS` that speak of a step or a gradient.
_LOSS_FAULT_TEXTS = {
    "gradient_sign": (N_("wrong sign"), N_("The loss is minus the log-likelihood.")),
    "mean_instead_of_sum": (
        N_("mean instead of sum"),
        N_("This loss is the sum over the rows. Do not divide by their number."),
    ),
    "sum_instead_of_mean": (
        N_("sum instead of mean"),
        N_("This loss is the mean over the rows. Divide by their number."),
    ),
    "doubled_gradient": (N_("missing ½"), N_("Each row's squared error is divided by 2.")),
    "missing_penalty": (N_("missing penalty"), N_("The loss includes the penalty.")),
}
_FAULT_TEXTS_BY_QUESTION = {
    Question.WEIGHTS: FAULT_TEXTS,
    Question.LOSS: FAULT_TEXTS | _LOSS_FAULT_TEXTS,
    Question.GRADIENT: FAULT_TEXTS
    | {
        "gradient_sign": (
            N_("wrong sign"),
            N_("The gradient points uphill; this is its negative."),
        ),
        "doubled_gradient": (N_("doubled gradient"), N_("Check the factors, such as a ½.")),
    },
    Question.RATE: FAULT_TEXTS
    | _LOSS_FAULT_TEXTS
    | {
        "doubled_gradient": (
            N_("half the limit"),
            N_("The limit is 2/λmax. This is 1/λmax, or comes from a doubled Hessian."),
        ),
        "frozen_bias": (N_("frozen bias"), N_("The Hessian has a row and a column for the bias.")),
    },
}


def get_question_title(question: Question) -> str:
    return {
        Question.WEIGHTS: _("Next weights"),
        Question.LOSS: _("Loss"),
        Question.GRADIENT: _("Gradient"),
        Question.RATE: _("Largest stable rate"),
    }[question]


def get_fault_name(code: str, question: Question) -> str:
    return _(_FAULT_TEXTS_BY_QUESTION[question][code][0])


def describe_faults(codes: Sequence[str], question: Question) -> list[str]:
    """Return one paragraph of feedback for each of `codes`."""
    texts = (_FAULT_TEXTS_BY_QUESTION[question][code] for code in codes)
    template = _("Possible cause: {name}. {advice}")
    return [template.format(name=_(name), advice=_(advice)) for name, advice in texts]


def describe_exclusion(exclusion: Exclusion) -> str:
    return {
        Exclusion.NO_DESCENT: _("This scene shows the Classifiers tab, which has no descent."),
        Exclusion.NOT_QUADRATIC: _(
            "Only a quadratic bowl has one largest stable rate, such as the squared loss of a"
            " linear model without an L1 penalty."
        ),
        Exclusion.NOT_PLAIN_BATCH: _(
            "The limit 2/λmax holds only for plain gradient descent in batch mode, without a line"
            " search."
        ),
        Exclusion.SINGULAR_HESSIAN: _(
            "The Hessian of softmax is singular, so Newton's step has no single answer."
        ),
    }[exclusion]


def describe_adaptation(adaptation: Adaptation) -> str:
    return {
        Adaptation.SYNTHETIC_ROWS: _("Random rows take the place of your own data."),
        Adaptation.SMALLER_MODEL: _("Some questions use a smaller model than their scene."),
        Adaptation.STANDARDIZED: _("Columns that do not suit one decimal were standardized."),
        Adaptation.NO_RANDOMNESS: _("Dropout and gradient noise are left out."),
    }[adaptation]


@format_message.register
def _describe_no_variant(error: NoVariantError) -> str:
    return _(
        "“{title}” gives no variant {number} of “{question}” that is new, well defined and tells"
        " the known faults from the right answer. Ask for fewer variants, or another question."
    ).format(
        title=truncate_text(error.title),
        number=error.variant_number,
        question=get_question_title(error.question),
    )
