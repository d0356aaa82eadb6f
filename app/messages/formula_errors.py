"""Translated messages that point at the fault in a typed formula."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.text import replace_unprintable
from descentlab.core.descent.formulas.errors import MAX_LENGTH, Fault, FormulaError

_MAX_EXCERPT_LENGTH = 30


@format_message.register
def _describe_formula_error(error: FormulaError) -> str:
    templates = {
        Fault.EMPTY: _("Type a formula, such as x^2 + 2y^2."),
        Fault.TOO_LONG: _("A formula can have up to {limit} characters."),
        Fault.TOO_COMPLEX: _("The formula has too many terms or is nested too deeply."),
        Fault.UNKNOWN_CHARACTER: _("“{text}” at position {position} cannot be part of a formula."),
        Fault.UNKNOWN_NAME: _(
            "“{text}” at position {position} is not a known function or variable."
        ),
        Fault.AMBIGUOUS_NUMBER: _(
            "“{text}” at position {position} is ambiguous. Write it without the comma."
        ),
        Fault.MISSING_OPERAND: _(
            "A number or a variable is missing before “{text}” at position {position}."
        ),
        Fault.MISSING_OPERATOR: _(
            "An operator, such as * or ^, is missing before “{text}” at position {position}."
        ),
        Fault.UNCLOSED_BRACKET: _("“{text}” at position {position} is never closed."),
        Fault.UNEXPECTED_TOKEN: _("“{text}” at position {position} does not belong there."),
        Fault.ARGUMENT_COUNT: _(
            "“{text}” at position {position} has the wrong number of arguments: max, min and pow"
            " take two, and the other functions one."
        ),
        Fault.NOT_FINITE: _("“{text}” at position {position} is undefined or too large."),
        Fault.NO_VARIABLE: _("The formula needs a variable, such as x."),
        Fault.TOO_MANY_VARIABLES: _(
            "“{text}” at position {position} would be a third variable. Use at most two, and"
            " numbers for the rest."
        ),
        Fault.UNDECLARED_VARIABLE: _(
            "“{text}” at position {position} is not among the variables before the equals sign."
        ),
    }
    template = templates[error.fault]
    if error.fault is Fault.MISSING_OPERAND and not error.excerpt:
        template = _(
            "The formula ends too soon: a number or a variable is missing at position {position}."
        )
    text = replace_unprintable(error.excerpt[:_MAX_EXCERPT_LENGTH])
    message = template.format(text=text, position=error.begin + 1, limit=MAX_LENGTH)
    if error.suggestion:
        message += " " + _("Did you mean “{name}”?").format(name=error.suggestion)
    return message
