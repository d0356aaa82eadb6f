"""Why a lesson file cannot be opened."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.registry import format_message
from descentlab.data.lessons import formulas, loader, validation

_MAX_QUOTED_LENGTH = 60


@format_message.register
def _format_invalid_lesson(error: loader.InvalidLessonError) -> str:
    cause = " ".join(format_message(error.cause).split())  # It may quote line breaks from the file.
    return _("{name} was not opened. {cause}").format(name=error.name, cause=cause)


@format_message.register
def _format_syntax_error(error: loader.TomlSyntaxError) -> str:
    if error.line is None:
        return _("It is not valid TOML ({reason}).").format(reason=error.reason)
    return _("Line {line} is not valid TOML ({reason}).").format(
        line=error.line, reason=error.reason
    )


@format_message.register
def _format_encoding_error(_error: loader.NotUtf8Error) -> str:
    return _("It is not UTF-8 text. Save it again with the encoding UTF-8.")


@format_message.register
def _format_too_large(error: loader.LessonTooLargeError) -> str:
    return _("A lesson file may have up to {limit} bytes.").format(limit=format_count(error.limit))


@format_message.register
def _format_version_error(error: loader.LessonVersionError) -> str:
    return _("It is a lesson in format {version}. Update the app to open it.").format(
        version=error.version
    )


@format_message.register
def _format_validation_error(error: validation.ValidationError) -> str:
    return _("Entry “{entry}”: {cause}").format(entry=error.path, cause=format_message(error.cause))


@format_message.register
def _format_formula_error(error: formulas.FormulaError) -> str:
    template = {
        "syntax": _("the formula “{formula}” is not valid LaTeX. Check its braces and arguments."),
        "command": _("the formula “{formula}” uses {command}, which lessons do not support."),
        "size": _("the formula “{formula}” is too long or too deeply nested. Split it."),
        "count": _("at “{formula}”, the lesson has too many formulas. Split the lesson."),
        "escape": _(
            "the formula “{formula}” has lost a backslash. Put the text in single quotes, which"
            " keep backslashes."
        ),
    }[error.reason]
    source = "".join(char if char.isprintable() else " " for char in error.source)
    source = source[:_MAX_QUOTED_LENGTH] + "…" * (len(source) > _MAX_QUOTED_LENGTH)
    return template.format(formula=source.strip(), command=error.command)


@format_message.register
def _format_missing_entry(_error: validation.MissingEntryError) -> str:
    return _("it is needed, and is missing.")


@format_message.register
def _format_unknown_entry(error: validation.UnknownEntryError) -> str:
    if error.suggestion is None:
        return _("no entry of that name belongs here.")
    return _("no entry of that name belongs here. Did you mean “{name}”?").format(
        name=error.suggestion
    )


@format_message.register
def _format_too_long(error: validation.TooLongError) -> str:
    return _("it is longer than the limit of {limit}.").format(limit=format_count(error.limit))


@format_message.register
def _format_wrong_type(error: validation.WrongTypeError) -> str:
    return {
        "string": _("it must be a word in quotes."),
        "boolean": _("it must be true or false, without quotes."),
        "integer": _("it must be a whole number, without quotes."),
        "number": _("it must be a number, with a decimal point and without quotes."),
        "strings": _('it must be a list in quotes and brackets, such as ["a", "b"].'),
        "numbers": _("it must be a list of numbers, such as [0, 0.6, 1]."),
        "text": _("it must be some text in quotes, or one text for each language."),
        "table": _("it must be a table of names and values."),
        "tables": _("it must be a list of tables, each under a heading in double brackets."),
        "range": _("it needs a min, a max or both, and the min cannot be above the max."),
        "condition": _("a goal needs at least one setting or measure to check."),
        "panels": _("it must name at least one panel with a picture or a table."),
        "generated": _("it applies only to generated data."),
        "file": _("it must be the name of a .descent file in the lesson's own folder."),
    }[error.expected]
