"""Translated texts for presets: their errors, and published numbers beside live ones."""

import math
from typing import TYPE_CHECKING

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.registry import format_message
from descentlab.data.presets.errors import PresetNeedsFileError, WrongPresetFileError

if TYPE_CHECKING:
    from descentlab.data.presets.preset import PublishedValue

_MAX_FIXED_MAGNITUDE = 1e9
_MAX_DIGITS = 11  # Later ones depend on the order of the sums.


@format_message.register
def _describe_missing_file(error: PresetNeedsFileError) -> str:
    return _(
        "The preset “{key}” needs your copy of the course's {file}, which cannot be distributed"
        " with this app. Give it as FILE."
    ).format(key=error.key, file=error.file_name)


@format_message.register
def _describe_wrong_file(error: WrongPresetFileError) -> str:
    return _("{name} is not the course's {file}, whose columns are: {columns}.").format(
        name=error.table_name, file=error.file_name, columns=", ".join(error.columns)
    )


def format_published_label(published: PublishedValue) -> str:
    if published.run_index:
        template = _("{quantity}, run {number}")
        return template.format(quantity=_(published.label), number=published.run_index)
    return _(published.label)


def format_like_published(value: float, published: PublishedValue) -> str:
    """Format `value` with the decimals of `published`, as far as they are reproducible."""
    reference = abs(float(published.text))
    if not max(abs(value), reference) < _MAX_FIXED_MAGNITUDE or math.isnan(value):
        return format_number(value, 6)
    if not published.decimal_count:
        return format_number(round(value, _MAX_DIGITS), _MAX_DIGITS)
    decimals = min(published.decimal_count, _MAX_DIGITS - len(str(int(reference))))
    return f"{value:z.{decimals}f}".replace("-", "−")


def format_published(published: PublishedValue) -> str:
    return format_like_published(float(published.text), published)
