"""The translated report on a checked run: its verdict, causes, notes and arithmetic."""

from typing import NamedTuple

import numpy as np

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.check.result import Note, NoteKind, RunCheck
from descentlab.core.descent.preprocessing.problem import DataProblem, Problem
from descentlab.core.i18n import N_

_MAX_LISTED_ROWS = 12

# By code: a short name, and what the code does and should do.
FAULT_TEXTS = {
    "gradient_sign": (
        N_("wrong sign"),
        N_("The step goes uphill. Subtract η·g, with the error f − y; or add it, with y − f."),
    ),
    "mean_instead_of_sum": (
        N_("mean instead of sum"),
        N_("The gradient is divided by the number of rows, and this loss is their sum."),
    ),
    "sum_instead_of_mean": (
        N_("sum instead of mean"),
        N_("The gradient is not divided by the number of rows, and this loss is their mean."),
    ),
    "doubled_gradient": (
        N_("doubled gradient"),
        N_("Each step is twice as long, as with a squared loss that has no ½, or twice the rate."),
    ),
    "frozen_bias": (N_("frozen bias"), N_("The bias is never updated. Its input is always 1.")),
    "sequential_update": (
        N_("sequential update"),
        N_(
            "A weight is changed before the next one's gradient is computed. Compute the whole"
            " gradient first, and then update every weight."
        ),
    ),
    "not_standardized": (
        N_("features not standardized"),
        N_("The raw features are used. Subtract each mean and divide by each standard deviation."),
    ),
    "sample_standard_deviation": (
        N_("sample standard deviation"),
        N_("The standard deviation divides by n − 1, as pandas does. Use std(ddof=0)."),
    ),
    "labels_zero_one": (
        N_("labels 0 and 1"),
        N_("The labels are 0 and 1, and this formula needs −1 and +1."),
    ),
    "gradient_not_reset": (
        N_("gradient not reset"),
        N_("Earlier gradients are still in the sum. Set it to zero before each step."),
    ),
    "off_by_one": (
        N_("off by one"),
        N_(
            "A loop or an index is off by one: a row is skipped or gets its neighbor's label, or"
            " the steps are miscounted. Check each range()."
        ),
    ),
    "labels_plus_minus_one": (
        N_("labels −1 and +1"),
        N_("The error σ(f) − y needs the labels 0 and 1, and gets −1 and +1."),
    ),
    "missing_sigmoid": (N_("missing sigmoid"), N_("The error is f − y, and should be σ(f) − y.")),
    "sigmoid_sign": (
        N_("wrong sign in the sigmoid"),
        N_("The sigmoid is 1 / (1 + exp(f)), and should be 1 / (1 + exp(−f))."),
    ),
    "extra_sigmoid_derivative": (
        N_("extra sigmoid derivative"),
        N_("The error is multiplied by σ(1 − σ). In the cross-entropy that factor cancels."),
    ),
    "thresholded_prediction": (
        N_("predicted class in the error"),
        N_("The error uses the predicted class. It needs the output before the threshold."),
    ),
    "softmax_wrong_axis": (
        N_("softmax over the wrong axis"),
        N_("The exponentials are summed across rows. Sum over the classes of each row."),
    ),
    "labels_not_one_hot": (
        N_("labels not one-hot"),
        N_("The class number is subtracted from every probability. Subtract 1 from its own only."),
    ),
    "missing_softmax": (
        N_("missing softmax"),
        N_("The error uses the raw outputs, and needs their probabilities."),
    ),
    "softmax_not_normalized": (
        N_("softmax not normalized"),
        N_("The exponentials are not divided by their sum."),
    ),
    "sigmoid_instead_of_softmax": (
        N_("sigmoid instead of softmax"),
        N_("Each class has its own sigmoid, so the probabilities do not add up to 1."),
    ),
    "double_softmax": (
        N_("softmax applied twice"),
        N_("A loss that applies softmax itself is given probabilities. Give it the raw outputs."),
    ),
    "missing_activation_derivative": (
        N_("missing activation derivative"),
        N_("The error passes back through a hidden layer without the activation's derivative."),
    ),
    "derivative_at_wrong_value": (
        N_("derivative at the wrong value"),
        N_("The activation's derivative gets the activation a in place of z, or z in place of a."),
    ),
    "missing_transpose": (
        N_("missing transpose"),
        N_("The error passes back through a square matrix that is not transposed."),
    ),
    "frozen_hidden_layers": (
        N_("frozen hidden layers"),
        N_("Only the output layer is updated."),
    ),
    "penalized_bias": (
        N_("penalized bias"),
        N_("The penalty is applied to the bias too. Leave the bias out of it."),
    ),
    "missing_penalty": (N_("missing penalty"), N_("The gradient lacks the penalty's term.")),
    "missing_bias_correction": (
        N_("no bias correction"),
        N_("Adam's averages are not divided by 1 − β₁ᵗ and 1 − β₂ᵗ."),
    ),
    "history_not_copied": (
        N_("history not copied"),
        N_("Every row is the same array, changed in place. Append w.copy(), and check again."),
    ),
}

_NOTE_TEXTS = {
    NoteKind.REORDERED_COLUMNS: N_("Your columns were reordered to put each bias first."),
    NoteKind.MISSING_START: N_("Your rows begin after the start."),
    NoteKind.OWN_START: N_("Your first row was taken as the start."),
    NoteKind.WRONG_START: N_("Your run has another start. From there, its steps are right."),
    NoteKind.FINAL_VALUES_ONLY: N_(
        "Only the end of the run was given, so no single step could be checked. Faulty code can"
        " reach the same optimum: print every step to be sure."
    ),
    NoteKind.LOSSES_ONLY: N_("Only losses were given, so the weights could not be checked."),
    NoteKind.LOSS_SCALE: N_(
        "Your losses are {value} times the app's, as without the ½ or with a mean for a sum."
    ),
    NoteKind.OMITTED_ROWS: N_("NumPy omitted the rows at “...”, so they could not be checked."),
    NoteKind.PRINT_INTERVAL: N_("Your rows were taken to be {value} steps or epochs apart."),
    NoteKind.OTHER_LENGTH: N_(
        "Your run ends at step {value}, which is not the last step of these settings."
    ),
    NoteKind.PARTLY_CHECKED: N_("The run is long, and was checked up to step {value}."),
    NoteKind.SINGLE_PRECISION: N_("The differences are those of single precision (float32)."),
    NoteKind.AMPLIFIED_ROUNDING: N_(
        "This run magnifies rounding errors, so from step {value} on it was compared only loosely."
    ),
    NoteKind.OTHER_ORDER: N_("Your code takes the rows in another order, which is no fault."),
    NoteKind.REPEATED_ROWS: N_("Step {value} uses a row that its epoch has already used."),
    NoteKind.AMBIGUOUS_ROWS: N_(
        "From step {value} on, several rows can explain a step. More digits would settle it."
    ),
    NoteKind.UNKNOWN_ORDER: N_(
        "The order of your rows is unknown, so single steps cannot be checked: your numbers were"
        " only compared with the spread of other shuffles. For an exact check, print every step of"
        " SGD, or do not shuffle."
    ),
    NoteKind.OTHER_RATE: N_("Correct code prints these numbers at the learning rate {value}."),
    NoteKind.FAULTS_NOT_REPLAYED: N_(
        "The known faults were not replayed for so many steps. Print the first steps too."
    ),
}


class ArithmeticTable(NamedTuple):
    caption: str
    columns: list[tuple[str, FloatArray]]  # One row for each weight, or one for the loss.
    differs: list[bool]  # By row.


def describe_verdict(check: RunCheck) -> str:
    if check.mismatch is None:
        if check.verdict == "consistent":
            return _("Nothing contradicts your run, but it could not be checked exactly.")
        return _("Your run matches, to the digits that it printed.")
    if check.reading.is_final:
        return _("The end of your run differs.")
    if not check.mismatch.step:
        return _("Your run differs at the start.")
    is_exact = check.reading.loss_scale is None and check.mismatch.before is not None
    template = (
        _("Your run first differs at step {step}.")
        if is_exact
        else _("Your run differs by step {step}.")
    )
    return template.format(step=format_count(check.mismatch.step))


def list_causes(check: RunCheck) -> list[str]:
    """Return the sentences on why the run differs; none if it matches."""
    if check.matches or NoteKind.WRONG_START in (note.kind for note in check.notes):
        return []
    if not check.explanations:
        return [_("No known fault prints these numbers. Check that the settings are your code's.")]
    causes = [" ".join(_(FAULT_TEXTS[code][1]) for code in codes) for codes in check.explanations]
    names = [" + ".join(_(FAULT_TEXTS[code][0]) for code in codes) for codes in check.explanations]
    if len(causes) == 1:
        return [_("Cause: {name}. {advice}").format(name=names[0], advice=causes[0])]
    heading = _("These causes all print your numbers, so they cannot be told apart:")
    return [heading, *(f"• {name}: {cause}" for name, cause in zip(names, causes, strict=True))]


def list_check_notes(check: RunCheck) -> list[str]:
    notes = list(map(_describe_note, check.notes))
    if check.undetectable_faults:
        names = ", ".join(_(FAULT_TEXTS[code][0]) for code in check.undetectable_faults)
        notes.append(_("These numbers cannot rule out: {names}.").format(names=names))
    return notes


def _describe_note(note: Note) -> str:
    is_count = isinstance(note.value, int)
    value = format_count(int(note.value)) if is_count else format_number(note.value, 6)
    return _(_NOTE_TEXTS[note.kind]).format(value=value)


@np.errstate(all="ignore")
def create_arithmetic_table(check: RunCheck, problem: Problem) -> ArithmeticTable | None:
    """Return the first differing step as correct code takes it, beside the user's."""
    if (step := check.mismatch) is None:
        return None
    differs = (~(np.abs(step.expected - step.actual) <= step.tolerances)).tolist()
    caption = _("After step {step}:").format(step=format_count(step.step))
    columns = [(_("correct"), step.expected), (_("yours"), step.actual)]
    if step.before is None or step.gradient is None or step.rate is None:
        difference = (_("difference"), step.actual - step.expected)
        return ArithmeticTable(caption, [*columns, difference], differs)
    caption = _("Step {step}, with η = {rate}:")
    rows = ""
    if step.samples is not None and isinstance(problem, DataProblem):
        numbers = (problem.train_indices[step.samples] + 1).tolist()
        rows = ", ".join(
            [*map(str, numbers[:_MAX_LISTED_ROWS]), *"…" * (len(numbers) > _MAX_LISTED_ROWS)]
        )
        caption = _("Step {step}, with η = {rate}, on row {rows}:")
    columns = [
        (_("before"), step.before),
        ("g", step.gradient),
        (_("change"), step.expected - step.before),
        columns[0],
        (_("your change"), step.actual - step.before),
        columns[1],
    ]
    values = {"step": format_count(step.step), "rate": format_number(step.rate, 6), "rows": rows}
    return ArithmeticTable(caption.format(**values), columns, differs)
