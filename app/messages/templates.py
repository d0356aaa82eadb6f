"""Message templates whose placeholders are the fields of an error or diagnostic."""

from collections.abc import Callable, Mapping, Sequence

from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.table_names import translate_name
from descentlab.app.messages.text import replace_unprintable

# The values are functions, because a template is translated only when it is shown.
type Templates = Mapping[type, Callable[[], str]]
type PluralTemplates = Mapping[type, Callable[[int], str]]  # The argument is the field `count`.

_MAX_TEXT_LENGTH = 60


def truncate_text(text: str) -> str:
    """Return `text` truncated, with spaces in place of line breaks and control characters."""
    text = replace_unprintable(text[: _MAX_TEXT_LENGTH + 1])
    return text if len(text) <= _MAX_TEXT_LENGTH else text[: _MAX_TEXT_LENGTH - 1] + "…"


def format_name(name: str) -> str:
    return truncate_text(translate_name(name))


def format_list(items: Sequence[object], max_items: int = 20) -> str:
    texts = [truncate_text(str(item)) for item in items[:max_items]]
    return ", ".join(texts + ["…"] * (len(items) > max_items))


def fill_template(template: str, subject: object, /, **overrides: object) -> str:
    """Fill `template` with the formatted fields of `subject`, and with `overrides` as given."""
    fields = {name: _format_field(name, value) for name, value in vars(subject).items()}
    return template.format_map(fields | overrides)


def register_templates(
    templates: Templates, plural_templates: PluralTemplates, translates_column: bool = False
) -> None:
    """Register the keys of both mappings with `format_message`."""

    def format_subject(subject: object) -> str:
        key, fields = type(subject), vars(subject)
        template = templates[key]() if key in templates else plural_templates[key](fields["count"])
        if translates_column and "column" in fields:
            return fill_template(template, subject, column=format_name(fields["column"]))
        return fill_template(template, subject)

    for subject_type in (*templates, *plural_templates):
        format_message.register(subject_type, format_subject)


def _format_field(name: str, value: object) -> object:
    if isinstance(value, int) and name.endswith(("count", "maximum")):
        return format_count(value)
    if isinstance(value, tuple):
        return format_list(value)
    return truncate_text(value) if isinstance(value, str) else value
